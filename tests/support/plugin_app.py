"""An application with no Seamline in it, to run under `opentelemetry-instrument`. Its argument is a scene."""

import json
import multiprocessing
import os
import sys
import warnings

from opentelemetry import trace

tracer = trace.get_tracer("app")


def _text(role, words):
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": words}]}])


def _log(span, name, body):
    warnings.simplefilter("ignore", DeprecationWarning)
    from opentelemetry import _logs

    record = {"body": body, "attributes": {"event.name": name}}
    if hasattr(_logs, "LogRecord") and hasattr(_logs.LogRecord(), "event_name"):
        return _logs.get_logger("app").emit(_logs.LogRecord(**record))
    from opentelemetry.sdk._logs import LogRecord

    ids = span.get_span_context()
    record |= {"trace_id": ids.trace_id, "span_id": ids.span_id, "trace_flags": ids.trace_flags}
    return _logs.get_logger("app").emit(LogRecord(severity_number=_logs.SeverityNumber.INFO, **record))


def agent(name, given, says, in_logs):
    marks = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
    with (
        tracer.start_as_current_span(f"invoke_agent {name}", attributes=marks),
        tracer.start_as_current_span("chat", attributes={"gen_ai.operation.name": "chat"}) as span,
    ):
        if in_logs:
            _log(span, "gen_ai.user.message", {"content": given})
            _log(span, "gen_ai.choice", {"index": 0, "finish_reason": "stop", "message": {"content": says}})
        else:
            span.set_attribute("gen_ai.input.messages", _text("user", given))
            span.set_attribute("gen_ai.output.messages", _text("assistant", says))


def run(name, in_logs=False):
    """Five spans and one handoff, to an agent with this name."""
    with tracer.start_as_current_span("request", attributes={"gen_ai.operation.name": "invoke_workflow"}):
        agent("desk", "Pay invoice INV-20417.", "Please pay invoice INV-20417.", in_logs)
        agent(name, "Please pay invoice INV-20417.", "Paid.", in_logs)


def forks():
    run("sent_before")
    trace.get_tracer_provider().force_flush()
    run("queued_before")
    if not (child := os.fork()):
        run("forked")
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0
    worker = multiprocessing.get_context("fork").Process(target=run, args=["worker"])
    worker.start()
    worker.join()
    assert worker.exitcode == 0
    run("after")


def is_frozen_after_a_flush():
    run("clerk")
    assert trace.get_tracer_provider().force_flush()
    os._exit(0)


if __name__ == "__main__":
    scenes = {"exit": lambda: run("clerk"), "logs": lambda: run("clerk", in_logs=True)}
    {**scenes, "fork": forks, "serverless": is_frozen_after_a_flush}[sys.argv[1]]()
