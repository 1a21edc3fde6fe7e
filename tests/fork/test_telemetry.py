import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from seamline.fork.attempt import Attempt
from seamline.fork.exporting import Outlet
from seamline.fork.point import Origin
from seamline.fork.runner import Result, Stop
from seamline.fork.telemetry import forked
from seamline.processor.added import added_spans
from seamline.processor.settings import Settings
from seamline.processor.spans import plain_attributes
from seamline.processor.steps import Mode
from tests.support.plots import as_fork, leak, retyped
from tests.support.sink import INVALID, HttpSink
from tests.support.story import Story, alarms, reports

ORIGIN = Origin("c1", 2, "desk", "clerk", Mode.DELEGATE, "ab" * 16, "cd" * 8)


def spans_of(fork):
    groups = fork.requests[0].resource_spans
    return {
        span.name: (span, group) for group in groups for scope in group.scope_spans for span in scope.spans
    }


def test_every_span_names_the_fork_and_its_root_the_origin():
    theirs, sent = TracerProvider(), InMemorySpanExporter()
    theirs.add_span_processor(SimpleSpanProcessor(sent))
    resource = Story(service="desk").request().resource_spans[0].resource.SerializeToString()
    with forked(ORIGIN, ["set seats to 40"], resource) as fork:
        theirs.get_tracer("app").start_span("work", attributes={"handoff.correlation.id": "c1"}).end()
    theirs.get_tracer("app").start_span("later").end()
    (root, group), _ = spans_of(fork)["fork at desk → clerk"], spans_of(fork)["work"]
    marks = {"handoff.correlation.id": fork.run_id, "handoff.fork.origin.trace_id": ORIGIN.trace_id}
    assert [dict(each.attributes) for each in sent.get_finished_spans()] == [marks, {}]
    assert plain_attributes(root.attributes) == marks | {
        "handoff.fork.origin.run": "c1",
        "handoff.fork.origin.hop": 2,
        "handoff.fork.edits": ["set seats to 40"],
    }
    assert [(each.trace_id.hex(), each.span_id.hex()) for each in root.links] == [("ab" * 16, "cd" * 8)]
    assert plain_attributes(group.resource.attributes)["service.name"] == "desk"
    assert [each.name for each in fork.unsent] == [root.name]


def test_a_fork_joins_no_run_by_link_session_or_content():
    origin = retyped("The roof of the old mill was mended on the third of March.", conversation="c1")
    brief = "Pay the roofer $125.00. The roof of the old mill was mended on the third of March."
    again = Story(conversation="c1").agent("clerk", brief).say("Entered.").story
    found = reports(origin, as_fork(again, origin))
    assert [(each.id, each.forked_from) for each in found] == [("c1", ""), ("fork-1", origin.trace_id.hex())]


@pytest.mark.parametrize("which", [0, 1], ids=["source", "victim"])
def test_a_fork_is_neither_end_of_a_leak(which):
    stories = leak()
    assert alarms(*stories) == [("contamination", "nurse")]
    as_fork(stories[which], stories[1 - which])
    assert alarms(*stories) == []


def test_a_finding_in_a_fork_says_so():
    origin = retyped()
    [report] = reports(as_fork(retyped(), origin))
    [(_, request)] = added_spans(report, Settings())
    finding = request.resource_spans[0].scope_spans[0].spans[-1]
    assert plain_attributes(finding.attributes)["handoff.fork.origin.trace_id"] == origin.trace_id.hex()


@pytest.mark.parametrize("way", ["flag", "variables"])
def test_a_fork_goes_where_the_flag_or_the_standard_variables_say(way, monkeypatch):
    with forked(ORIGIN, []) as fork:
        pass
    made = Attempt(fork.run_id, fork.trace_id, Result(Stop.ANSWERED), (), 0, fork.requests, fork.unsent)
    with HttpSink() as sink:
        if way == "variables":
            monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", sink.url)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf")
        outlet = Outlet([sink.url] if way == "flag" else [])
        assert outlet.send(made) == []
        [post] = sink.taken
        assert fork.run_id.encode() in post.body
        sink.answer = lambda _: INVALID
        assert ["not exported" in each for each in outlet.send(made) + outlet.send(made)] == [True]
        outlet.close()
