import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from seamline.processor.checkup.intake import traces_in
from seamline.processor.checkup.limits import limits
from seamline.processor.checkup.support import HANDOFFS, OPT_IN, support
from seamline.processor.checkup.survey import survey
from seamline.processor.detectors.catalogue import DETECTORS
from tests.support.story import Story

BRIEF = "Please refund order A-1001 to the card that it was paid with."
OPENAI_V2 = "opentelemetry.instrumentation.openai_v2"


def refund(**options):
    desk = Story(**{"user": "ann", "conversation": "c1"} | options).agent("desk", BRIEF)
    billing = desk.transfer("billing").tool("issue_refund", {"order": "A-1001"}, {"ok": True})
    return billing.say("Refunded.").story


def sent(story, scope="app", keep=lambda span: True):
    request = story.request(list(filter(keep, story.spans)))
    request.resource_spans[0].scope_spans[0].scope.name = scope
    return request


def logs(story, body):
    records = [
        {"trace_id": s.trace_id, "span_id": s.span_id, "event_name": "gen_ai.user.message", "body": body}
        for s in story.spans
        if s.name.startswith("chat")
    ]
    return ExportLogsServiceRequest(resource_logs=[{"scope_logs": [{"log_records": records}]}])


def examine(*requests):
    """The notices by kind, and the level of each check that is not fully supported."""
    found = survey(traces_in(requests))
    notices = limits(found)
    rows = support(found, notices)
    assert all(row.limited_by for row in rows if row.level != "yes"), "a check is ruled out with no cause"
    return {n.kind: n for n in notices}, {row.check: row.level for row in rows if row.level != "yes"}


def rewrite(story, key, change):
    for pair in (pair for span in story.spans for pair in span.attributes if pair.key == key):
        pair.value.string_value = change(pair.value.string_value)
    return story


def test_whole_telemetry_supports_every_check():
    assert examine(sent(refund())) == ({}, {})


def test_every_detector_has_a_row():
    assert sorted([*(row.check for row in support(survey([]), [])), *OPT_IN]) == sorted(
        [HANDOFFS, *DETECTORS]
    )


def test_it_counts_by_instrumentation_and_a_doubled_span_once():
    request = sent(refund(), "lib")
    found = survey(traces_in([request, request]))
    scope = found.scopes["lib"]
    assert (scope.services, scope.agents) == ({"app"}, {"desk", "billing"})
    assert (scope.spans, scope.model_calls, scope.tool_calls) == (8, 3, 2)
    assert (found.runs, found.tool_calls, found.handoffs, found.compared) == (1, 1, 1, 1)


def test_spans_with_no_agent_support_nothing():
    story = Story()
    story.span("GET /", story.root)
    notices, levels = examine(sent(story))
    assert (list(notices), set(levels.values()), len(levels)) == (
        ["no_agent_spans"],
        {"no"},
        1 + len(DETECTORS) - len(OPT_IN),
    )


def test_logs_alone_need_their_traces():
    assert list(examine(logs(refund(), {"string_value": "hi"}))[0]) == ["no_spans"]


@pytest.mark.parametrize(
    ("scope", "package"),
    [
        ("opentelemetry.instrumentation.genai.openai_agents", "opentelemetry-instrumentation-genai-openai "),
        ("openinference.instrumentation.crewai", "openinference-instrumentation-openai "),
        ("autogen-core", "opentelemetry-instrumentation-openai-v2"),
    ],
)
def test_agents_without_model_calls_name_the_missing_instrumentation(scope, package):
    notices, levels = examine(sent(refund(), scope, lambda span: not span.name.startswith("chat")))
    assert (package in notices["no_model_spans"].fix, levels["context_loss"]) == (True, "no")


def test_model_calls_without_agents_say_so():
    story = rewrite(refund(), "gen_ai.operation.name", lambda name: name.replace("invoke_agent", "work"))
    assert "agents_unnamed" in examine(sent(rewrite(story, "gen_ai.agent.name", lambda _: "")))[0]


@pytest.mark.parametrize(
    ("scope", "setting"),
    [
        ("gcp.vertex.agent", "CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"),
        ("agent_framework", "ENABLE_SENSITIVE_DATA=true"),
        ("openinference.instrumentation.openai", "OPENINFERENCE_HIDE_INPUTS"),
        ("opentelemetry.instrumentation.genai.openai", "CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"),
        ("traceloop.tracer", "TRACELOOP_TRACE_CONTENT=true"),
        ("pydantic-ai", "include_content=True"),
        ("strands.telemetry.tracer", "gen_ai_unredacted_attributes"),
        ("", "the framework's page"),
    ],
)
def test_content_that_is_off_gets_the_instrumentations_own_setting(scope, setting):
    notices, levels = examine(sent(refund(content=False), scope))
    assert (list(notices), setting in notices["content_not_captured"].fix) == (["content_not_captured"], True)
    assert (levels["value_changed"], levels["loop"], HANDOFFS in levels) == ("no", "partly", False)


def test_logs_that_are_missing_are_told_from_logs_that_are_empty():
    story = refund(content=False)
    assert list(examine(sent(story, OPENAI_V2))[0]) == ["content_in_logs"]
    assert list(examine(sent(story, OPENAI_V2), logs(story, {}))[0]) == ["content_not_captured"]


def test_logs_of_other_runs_are_pointed_out():
    assert list(examine(sent(refund()), logs(refund(), {"string_value": "hi"}))[0]) == ["logs_without_spans"]


def test_redacted_content():
    notices, levels = examine(sent(rewrite(refund(), "gen_ai.input.messages", lambda _: "__REDACTED__")))
    assert ("content_redacted" in notices, levels["context_loss"]) == (True, "no")


def test_values_cut_by_the_sdk():
    story = refund()
    for key in ("gen_ai.input.messages", "gen_ai.output.messages"):
        rewrite(story, key, lambda text: text[:100])
    notices, levels = examine(sent(story))
    assert ("VALUE_LENGTH_LIMIT" in notices["attributes_cut"].fix, levels["context_loss"]) == (True, "no")


def test_a_limit_on_some_runs_leaves_a_check_partly_supported():
    damaged = refund(conversation="c2")
    for span in damaged.spans:
        span.dropped_attributes_count = 1
    notices, levels = examine(sent(refund()), sent(damaged))
    assert notices["attributes_dropped"].message.startswith("3 of 6 model calls")
    assert "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT" in notices["attributes_dropped"].fix
    assert levels["context_loss"] == "partly"


def test_a_tool_span_with_no_arguments():
    billing = Story("ann", "c1").agent("desk", BRIEF).transfer("billing").say("Refunded.")
    billing.story.span("execute_tool pay", billing.span, {"gen_ai.operation.name": "execute_tool"})
    notices, levels = examine(sent(billing.story))
    assert (list(notices), levels["false_success"]) == (["no_tool_arguments"], "no")


def test_missing_ids():
    notices, levels = examine(sent(refund(user=None, conversation=None), "strands.telemetry.tracer"))
    assert (list(notices), levels) == (["no_user_key", "no_conversation_id"], {"contamination": "partly"})
    assert "trace_attributes" in notices["no_user_key"].fix


def test_a_missing_root():
    assert "root_missing" in examine(sent(refund(), keep=lambda span: span.parent_span_id))[0]


def test_a_single_agent_still_supports_the_checks_on_its_own_work():
    desk = Story("ann", "c1").agent("desk", BRIEF).tool("issue_refund", {"order": "A-1001"}).say("Done.")
    notices, levels = examine(sent(desk.story))
    assert list(notices) == ["single_agent"]
    between = "context_loss value_changed truncation goal_drift definition_conflict"
    between += " missing_permission ignored_context"
    assert levels.keys() == {HANDOFFS, *between.split()}


@pytest.mark.parametrize(
    ("arrives", "kind"), [(BRIEF, "broken_propagation"), ("Refund.", "agents_never_meet")]
)
def test_context_that_is_not_propagated(arrives, kind):
    desk = Story().agent("desk", "I want my money back.").say(BRIEF)
    billing = Story(service="billing").agent("billing", arrives).say("Done.")
    assert "traceparent" in examine(sent(desk.story), sent(billing.story))[0][kind].fix
