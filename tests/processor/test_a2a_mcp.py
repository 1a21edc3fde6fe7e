"""Recordings of the real a2a-sdk and mcp packages, whole and with a process left out."""

import copy

import pytest

from seamline.processor.checkup.intake import traces_in
from seamline.processor.dialects import a2a
from seamline.processor.runs.assembly import assemble
from seamline.processor.runs.joining import join, split
from seamline.processor.spans import Span
from seamline.processor.steps import Ending, Step
from tests.support.recordings import NAMES, reports_of, requests_of, spans_in
from tests.support.story import analysed

POLLING = "a2a-mcp.plugin.ok_polling"
MISREAD = "a2a-mcp.plugin.value_changed"


def only(name, *services):
    def service(request):
        attributes = request.resource_spans[0].resource.attributes
        return next(each.value.string_value for each in attributes if each.key == "service.name")

    return [request for request in requests_of(name) if service(request) in services]


def turns_of_billing(requests):
    runs = map(assemble, join(piece for trace in traces_in(requests) for piece in split(trace.steps)))
    return [turn for run in runs for turn in run.turns if turn.agent == "billing"]


def actions_of_billing(requests):
    return [action for turn in turns_of_billing(requests) for action in turn.actions]


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("a2a-mcp.")])
def test_an_mcp_call_with_three_spans_is_one_tool_call(name):
    assert [action.tool for action in actions_of_billing(requests_of(name))] == ["charge_deposit"]
    assert [report.agents for report in reports_of(name)] == [("concierge", "kitchen", "billing")]


def test_an_mcp_error_fails_the_call_though_the_framework_says_ok():
    requests = copy.deepcopy(requests_of(POLLING))
    for span in (span for request in requests for span in spans_in(request)):
        if "tools/call" in span.name:
            span.status.code = span.status.STATUS_CODE_ERROR
    assert [action.step.ending for action in actions_of_billing(requests)] == [Ending.FAILED]


def test_an_mcp_server_alone_makes_no_run():
    requests = only(MISREAD, "payments")
    assert requests
    assert analysed(requests) == []


def test_an_agent_that_exports_nothing_is_known_by_its_card_however_often_it_is_polled():
    [report] = analysed(only(POLLING, "front"))
    assert [(each.sender, each.receiver, each.mode, each.verdict) for each in report.handoffs[1:]] == [
        ("kitchen", "Billing Service", "delegate", "unknown"),
        ("Billing Service", "kitchen", "return", "unknown"),
    ]
    assert not report.findings


def test_a_value_that_the_server_alters_is_in_the_diff_of_the_a2a_hop():
    [report] = reports_of(MISREAD)
    [(before, after)] = report.handoffs[1].diff.changed
    assert "$1,480.00" in before.text
    assert "$1.48 " in after.text


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("a2a-mcp.declared.")])
def test_an_agent_marked_by_both_the_sdk_and_its_framework_has_one_turn(name):
    [billing] = turns_of_billing(requests_of(name))
    assert (len(billing.arrivals), len(billing.calls), len(billing.sendings)) == (1, 2, 1)


def test_a_change_that_both_the_state_and_the_prompt_show_is_listed_once_by_its_field():
    [report] = reports_of("a2a-mcp.declared.value_changed")
    diff = report.handoffs[1].diff
    assert [(before.field, after.field) for before, after in diff.changed] == [("task", "task")]
    assert not diff.kept + diff.dropped + diff.added


def test_a_change_between_the_declared_state_and_the_prompt_is_still_found():
    requests = copy.deepcopy(requests_of("a2a-mcp.declared.value_changed"))
    for span in (span for request in requests for span in spans_in(request)):
        for pair in span.attributes if span.name == "receive kitchen" else ():
            pair.value.string_value = pair.value.string_value.replace("$1.48", "$1,480.00")
    [report] = analysed(requests)
    assert [(each.kind, each.edge) for each in report.findings] == [("value_changed", ("kitchen", "billing"))]


@pytest.mark.parametrize(
    ("state", "ending"),
    [("TASK_STATE_REJECTED", "failed"), ("input-required", "paused"), ("TASK_STATE_COMPLETED", "ok")],
)
def test_a_tasks_state_is_how_its_span_ended(state, ending):
    step = Step("", "")
    a2a.read(Span("SendMessage", {"a2a.task.state": state}), step)
    assert step.ending == ending
