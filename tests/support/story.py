"""A builder of small multi-agent traces in the GenAI conventions, so that a case fits on a screen.

desk = Story().agent("desk", "Refund order A-1001.")
billing = desk.delegate("billing", "Refund A-1001.")
billing.tool("issue_refund", {"order": "A-1001"}, {"ok": True})
billing.say("Done.")
"""

import itertools
import json
from unittest import TestCase

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from seamline.processor.offline import analyse

_ids = itertools.count(1)


def new_clock():
    """It starts on 2027-01-15 at 08:00 UTC, and each reading is a tenth of a second later."""
    return itertools.count(1_800_000_000 * 10**9, 10**8)


clock = new_clock()


def spelled(value):
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def text(role, content):
    return {"role": role, "parts": [{"type": "text", "content": spelled(content)}]}


def set_attributes(span, attributes):
    for key, value in attributes.items():
        if value is not None:
            held = AnyValue(int_value=value) if type(value) is int else AnyValue(string_value=spelled(value))
            span.attributes.append(KeyValue(key=key, value=held))


class Story:
    """One trace."""

    def __init__(self, user=None, conversation=None, content=True, service="app"):
        self.trace_id = next(_ids).to_bytes(16)
        self.content, self.service = content, service
        self.spans, self.parents = [], {}
        self.root = self.span(
            "invoke_workflow app",
            None,
            {
                "gen_ai.operation.name": "invoke_workflow",
                "user.id": user,
                "gen_ai.conversation.id": conversation,
            },
        )

    def span(self, name, parent, attributes=()):
        span = Span(
            name=name,
            trace_id=self.trace_id,
            span_id=next(_ids).to_bytes(8),
            parent_span_id=parent.span_id if parent is not None else b"",
            start_time_unix_nano=next(clock),
        )
        set_attributes(span, dict(attributes))
        self.spans.append(span)
        self.parents[span.span_id] = parent
        now, above = next(clock), span
        while above is not None:
            above.end_time_unix_nano, above = now, self.parents[above.span_id]
        return span

    def agent(self, name, *given, system=None, parent=None):
        """`given` are messages, where a plain string is the user's."""
        messages = [
            each if isinstance(each, dict) and "parts" in each else text("user", each) for each in given
        ]
        return Agent(self, name, messages, system, parent if parent is not None else self.root)

    def request(self, spans=None):
        request = ExportTraceServiceRequest()
        resource_spans = request.resource_spans.add()
        set_attributes(resource_spans.resource, {"service.name": self.service})
        resource_spans.scope_spans.add().spans.extend(self.spans if spans is None else spans)
        return request


class Agent:
    def __init__(self, story, name, messages, system, parent):
        self.story, self.name, self.messages, self.parent = story, name, messages, parent
        self.system = system or f"You are {name}."
        self.span = story.span(
            f"invoke_agent {name}",
            parent,
            {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name},
        )
        self.answer = self.on_answer = None

    def say(self, words, finish="stop", arrives=None):
        """`arrives` is what a waiting caller is given, if not the same words."""
        self._chat([{"type": "text", "content": spelled(words)}], finish)
        self.answer = words
        if self.on_answer:
            self.on_answer(words if arrives is None else arrives)
        return self

    def tool(self, name, arguments, result="ok", error=None):
        (span, call_id), *_ = self._call([(name, arguments)])
        if error:
            span.status.CopyFrom(Status(code=Status.STATUS_CODE_ERROR, message=error))
        self._answered(span, call_id, error or result)
        return self

    def delegate(self, name, brief, arrives=None, system=None):
        return self.fan_out({name: brief}, arrives, system)[0]

    def fan_out(self, briefs, arrives=None, system=None):
        calls = [
            (f"ask_{n}", brief if isinstance(brief, dict) else {"task": brief}) for n, brief in briefs.items()
        ]
        workers = []
        for (name, brief), (span, call_id) in zip(briefs.items(), self._call(calls), strict=True):
            worker = self.story.agent(name, brief if arrives is None else arrives, system=system, parent=span)
            worker.on_answer = lambda words, span=span, call_id=call_id: self._answered(span, call_id, words)
            workers.append(worker)
        return workers

    def transfer(self, name, note=None, gets=None, beside=None, system=None):
        """The receiver gets the whole history, unless `gets` lists other messages."""
        (span, call_id), *_ = self._call([(f"transfer_to_{name}", {"reason": note} if note else {})], beside)
        self._answered(span, call_id, "Transferred.")
        return self.story.agent(
            name, *(self.messages if gets is None else gets), system=system, parent=self.parent
        )

    def then(self, name, gets=None, system=None):
        """The next stage of a pipeline, given this one's answer."""
        return self.story.agent(
            name, self.answer if gets is None else gets, system=system, parent=self.parent
        )

    def _chat(self, parts, finish):
        reply = {"role": "assistant", "parts": parts}
        content = {
            "gen_ai.system_instructions": [{"type": "text", "content": self.system}],
            "gen_ai.input.messages": self.messages,
            "gen_ai.output.messages": [reply],
        }
        self.last_call = self.story.span(
            "chat model",
            self.span,
            {
                "gen_ai.operation.name": "chat",
                "gen_ai.response.finish_reasons": [finish],
                "gen_ai.usage.input_tokens": 100,
                "gen_ai.usage.output_tokens": 50,
                **(content if self.story.content else {}),
            },
        )
        self.messages = [*self.messages, reply]

    def _call(self, calls, beside=None):
        parts = [{"type": "tool_call", "id": f"c{next(_ids)}", "name": n, "arguments": a} for n, a in calls]
        self._chat(([{"type": "text", "content": beside}] if beside else []) + parts, "tool_call")
        spans = []
        for part in parts:
            attributes = {
                "gen_ai.operation.name": "execute_tool",
                "gen_ai.tool.name": part["name"],
                "gen_ai.tool.call.id": part["id"],
                "gen_ai.tool.call.arguments": part["arguments"] if self.story.content else None,
            }
            spans.append((self.story.span(f"execute_tool {part['name']}", self.span, attributes), part["id"]))
        return spans

    def _answered(self, span, call_id, result):
        if self.story.content:
            set_attributes(span, {"gen_ai.tool.call.result": result})
        part = {"type": "tool_call_response", "id": call_id, "response": result}
        self.messages = [*self.messages, {"role": "tool", "parts": [part]}]


def analysed(requests, **options):
    # A detector that crashes is quiet too, and must not pass for one that found nothing.
    with TestCase().assertNoLogs("seamline.processor"):
        return analyse(requests, **options)


def reports(*stories, **options):
    """Each argument is a story, or any agent in one."""
    return analysed([getattr(each, "story", each).request() for each in stories], **options)


def findings(*stories, **options):
    return [finding for report in reports(*stories, **options) for finding in report.findings]


def alarms(*stories, **options):
    """(kind, agent) of each warning and error."""
    return [(each.kind, each.agent) for each in findings(*stories, **options) if each.severity != "info"]


def hops(*stories):
    return [(h.sender, h.receiver, h.mode.value) for report in reports(*stories) for h in report.handoffs]
