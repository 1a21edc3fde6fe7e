import pytest

from seamline import sdk
from seamline.contracts import Budget, Contract
from seamline.processor.history import MemoryHistory
from seamline.processor.settings import Settings
from seamline.processor.stream import Processor
from tests.support.metered import Metered, one_call
from tests.support.story import Story, findings, reports

DIME = {"operation.cost": 0.1}


def told(report):
    return [(each.kind, each.severity, each.agent) for each in report.findings]


def dimes(last=DIME):
    trace = Metered()
    desk = trace.turn("desk", 0, 2)
    trace.call(desk, 0, 1, more=DIME)
    trace.call(desk, 1, 2, more=DIME)
    trace.call(trace.turn("writer", 2, 3), 2, 3, more=last)
    return trace


def test_a_budget_of_money_names_who_went_over_and_who_used_most():
    (finding,) = dimes().report(budget=Budget(cost=0.25)).findings
    assert (finding.agent, finding.message) == ("writer", "The request went over its budget for cost.")
    assert [row.note for row in finding.evidence] == [
        "$0.30 of $0.25, by analysis.budget",
        "desk, with 67% of the cost",
    ]


def test_a_budget_that_is_met_to_the_cent_is_kept():
    assert not dimes().report(budget=Budget(cost=0.3)).findings


def test_only_the_known_part_of_a_cost_counts():
    assert not dimes(last={}).report(budget=Budget(cost=0.25)).findings
    (finding,) = dimes(last={}).report(budget=Budget(cost=0.15)).findings
    assert finding.evidence[0].note.startswith("at least $0.20 of $0.15")


def test_the_tighter_of_a_contract_and_the_config_holds():
    contract = Contract("desk -> writer", budget=Budget(cost=0.2))
    (finding,) = dimes().report(budget=Budget(cost=5), contracts=(contract,)).findings
    assert finding.evidence[0].note.endswith("by contract desk -> writer")


def test_the_configs_budget_needs_no_handoff_and_no_cost_in_the_report():
    report = one_call(model="gpt-4o").report(budget=Budget(cost=0.0001), report_cost=False)
    assert (told(report), report.cost) == ([("budget_exceeded", "warning", "desk")], None)


def test_each_request_of_a_conversation_starts_afresh():
    first = one_call(conversation="chat")
    second = one_call(conversation="chat", began=first.began + 60)
    assert not findings(first, second, settings=Settings(budget=Budget(tokens=1100)))


def test_it_is_reported_while_the_run_goes_on_and_is_the_same_finding_at_the_end():
    trace = Metered()
    desk = trace.turn("desk", 0, 40)
    calls = [trace.call(desk, at, at + 1, more={"gen_ai.agent.name": "desk"}) for at in range(40)]
    processor = Processor(Settings(budget=Budget(tokens=5000)), MemoryHistory(b"key"))
    processor.add_traces(trace.request(calls[:30]).SerializeToString(), 0)
    (early,) = processor.settle(15)
    processor.add_traces(trace.request([*calls[30:], desk, trace.root]).SerializeToString(), 20)
    (final,) = processor.settle(60)
    assert (early.running, final.running) == (True, False)
    assert [each.id for each in early.findings] == [each.id for each in final.findings]


@pytest.mark.parametrize(
    ("error", "limit"),
    [
        ("Max turns exceeded: {'max_turns': 10}", "turns"),
        ("{'message': 'Max turns exceeded', 'data': {'max_turns': 10}}", "turns"),
        ("GraphRecursionError('Recursion limit of 9 reached without hitting a stop condition.')", "steps"),
        ("UsageLimitExceeded: The next request would exceed the request_limit of 9.", "usage"),
        ("LlmCallsLimitExceededError: Max number of llm calls limit of `10` exceeded", "model calls"),
    ],
)
def test_a_framework_stops_the_task(error, limit):
    trace = Metered()
    trace.call(trace.turn("desk", 0, 2, trace.timed("run", None, 0, 2, error=error), error=error), 0, 1)
    (finding,) = trace.report().findings
    assert (finding.severity, finding.message) == (
        "warning",
        f"The framework stopped desk at its limit of {limit}.",
    )


@pytest.mark.parametrize(
    "error",
    ["RecursionError: maximum recursion depth exceeded", "429 Rate limit exceeded", "Max retries exceeded"],
)
def test_other_errors_are_no_frameworks_limit(error):
    trace = Metered()
    trace.call(trace.turn("desk", 0, 2, error=error), 0, 1)
    assert "budget_exceeded" not in [each.kind for each in trace.report().findings]


def test_the_quota_of_a_service_behind_a_tool_is_not_the_tasks():
    trace = Metered()
    desk = trace.turn("desk", 0, 2, error="UsageLimitExceeded")
    trace.call(desk, 0, 1)
    trace.tool(desk, "search", 1, 2, error="UsageLimitExceeded")
    assert "budget_exceeded" not in [each.kind for each in trace.report().findings]


def stopped_delegate():
    trace = Metered()
    desk = trace.turn("desk", 0, 4)
    first = trace.call(desk, 0, 1)
    digger = trace.turn("digger", 1, 3, trace.tool(desk, "ask_digger", 1, 3), error="Max turns exceeded")
    so_far = [first, digger, trace.call(digger, 1, 2)]
    trace.call(desk, 3, 4)
    return trace, so_far


def test_a_stop_that_the_caller_gets_past_is_a_remark():
    assert told(stopped_delegate()[0].report()) == [("budget_exceeded", "info", "digger")]


def test_a_stop_is_not_judged_while_its_caller_is_open():
    trace, so_far = stopped_delegate()
    trace.spans = so_far
    assert "budget_exceeded" not in [each.kind for each in trace.report().findings]


def test_a_limit_that_ends_a_loop_is_the_loop():
    agent = Story().agent("billing", "My router is broken.")
    for _ in range(4):
        agent = agent.transfer("tech", "It is technical.").transfer("billing", "It is billing.")
    agent.say("Hm.").span.status.code, agent.span.status.message = 2, "Max turns exceeded"
    assert [each.kind for each in reports(agent)[0].findings] == ["loop"]


def test_the_sdk_stops_a_task_at_its_ceiling_of_money():
    with sdk.task("draft", budget=sdk.Budget(cost=0.3)), sdk.agent("desk"):
        for amount in (0.1, 0.1, 0.1, float("nan"), -5, None):
            sdk.spend(cost=amount)
        with sdk.tool("look_up"):
            sdk.spend(10, cost=0.01)
        with pytest.raises(sdk.CeilingError, match="cost"), sdk.tool("look_up"):
            pass
