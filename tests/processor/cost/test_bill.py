import json
from dataclasses import fields, replace
from pathlib import Path

import orjson
import pytest

from seamline.cli.main import main
from seamline.processor.cost.figures import Spend
from seamline.processor.cost.price import Price
from seamline.processor.settings import Settings
from seamline.store.report_codec import load, summary_of
from tests.support.metered import Metered, one_call
from tests.support.story import Story, reports

RECORDINGS = sorted((Path(__file__).parents[2] / "recordings").glob("*.jsonl.gz"))
PRICED = Settings(prices=(Price("*", 10, 20),))


def fan_out():
    trace = Metered()
    trace.call(None, 0, 1, (7, 0))
    desk = trace.turn("desk", 1, 12)
    trace.call(desk, 1, 2, (100, 0))
    for name, end, tokens in (("flights", 6, 20), ("hotels", 10, 30)):
        trace.call(trace.turn(name, 2, end, trace.tool(desk, f"ask_{name}", 2, end)), 2, end, (tokens, 0))
    trace.call(desk, 11, 12, (100, 0))
    return trace


def check(capsys, *words):
    with pytest.raises(SystemExit):
        main(["check", *map(str, words)])
    return capsys.readouterr().out


def test_parallel_work_shares_its_time_and_a_waiting_caller_has_none():
    cost = fan_out().report().cost
    assert cost.total.seconds == 12
    assert {a.agent: a.spend.seconds for a in cost.agents} == {"desk": 3, "flights": 2, "hotels": 6, "": 1}


def test_an_edge_costs_what_its_receiver_did():
    cost = fan_out().report().cost
    assert {(e.sender, e.receiver): e.spend.tokens for e in cost.edges} == {
        ("desk", "flights"): 20,
        ("desk", "hotels"): 30,
    }
    assert {a.agent: a.spend.tokens for a in cost.agents} == {"desk": 200, "flights": 20, "hotels": 30, "": 7}


def test_each_request_has_its_own_cost_and_the_pause_between_them_is_nobodys():
    first = one_call(conversation="chat")
    second = one_call((50, 5), conversation="chat", began=first.began + 600)
    (report,) = reports(first, second)
    assert [each.spend.tokens for each in report.cost.requests] == [1100, 55]
    assert report.cost.total.seconds == 2


def test_a_wait_for_a_person_is_no_work():
    trace = Metered()
    desk = trace.turn("desk", 0, 103)
    trace.call(desk, 0, 1)
    trace.tool(desk, "refund", 1, 2, error="ApprovalRequired")
    trace.call(desk, 102, 103)
    assert trace.report().cost.total.seconds == 3


def test_retries_count_beside_a_failed_call_and_inside_one():
    trace = Metered()
    desk = trace.turn("desk", 0, 5)
    trace.call(desk, 0, 1, (), error="503")
    call = trace.call(desk, 1, 4)
    for at, error in ((1, "503"), (2, "503"), (3, None)):
        trace.timed("POST", call, at, at + 1, error=error)
    trace.call(desk, 4, 5)
    assert trace.report().cost.total.retries == 3


def test_a_spiral_wastes_its_repeats_and_not_the_work_between_them():
    agent = Story().agent("desk", "Refund order A-1001.")
    for n in range(5):
        agent.tool("refund", {"order": "A-1001"}, error="permission denied")
        agent.tool("get_policy", {"page": n}, f"Page {n}")
    (report,) = reports(agent.say("I could not refund it."), settings=PRICED)
    (finding,) = (each for each in report.findings if each.kind == "retry_spiral")
    wasted = report.cost.wasted
    assert (wasted.model_calls, wasted.tokens, wasted.usd, wasted.retries) == (4, 600, 0.008, 4)
    assert finding.evidence[-1] == (
        "wasted",
        "600 tokens",
        "$0.008, in 4 model calls and 0.8 s after the first try",
    )


def test_a_loop_wastes_nothing_from_before_it_began():
    agent = Story().agent("desk", "My router is broken.").transfer("billing")
    for _ in range(4):
        agent = agent.transfer("tech", "It is technical.").transfer("billing", "It is billing.")
    (report,) = reports(agent.say("Sorry."))
    assert [each.kind for each in report.findings] == ["loop"]
    assert (report.model_calls, report.cost.wasted.model_calls) == (10, 8)
    assert [row[:2] for row in report.findings[0].evidence if "tokens" in row.value] == [
        ("wasted", "1,200 tokens")
    ]


def test_a_healthy_run_wastes_nothing():
    assert fan_out().report().cost.wasted is None


def test_agents_and_requests_add_up_to_the_run_in_every_recording(capsys):
    runs = json.loads(check(capsys, *RECORDINGS, "--format", "json"))["runs"]
    assert len(runs) > 5
    for cost in (run["cost"] for run in runs):
        for name in {each.name for each in fields(Spend)} - {"usd"} | {"usd_at_least"}:
            for parts in (cost["agents"], cost["requests"]):
                assert sum(each[name] or 0 for each in parts) == pytest.approx(cost[name] or 0, abs=1e-5)
            assert sum(each[name] or 0 for each in cost["edges"]) <= (cost[name] or 0) + 1e-5


def test_an_unknown_price_is_unknown_in_json_and_in_text(capsys, tmp_path):
    trace = Metered()
    trace.call(trace.turn("desk", 0, 1), 0, 1, more={"operation.cost": 2.0})
    trace.call(trace.turn("writer", 1, 2), 1, 2, model="ours\x1b[2J")
    (path := tmp_path / "trace.pb").write_bytes(trace.request().SerializeToString())
    cost = json.loads(check(capsys, path, "--format", "json"))["runs"][0]["cost"]
    assert [(each["usd"], each["usd_at_least"]) for each in (cost, *cost["agents"])] == [
        (None, 2),
        (2, 2),
        (None, None),
    ]
    lines = [" ".join(line.split()) for line in check(capsys, path, "--cost").splitlines()]
    assert lines[0].endswith("2,200 tokens, at least $2.00")
    assert "agent writer 1 1,100 unknown 0 1.00" in lines
    assert r"no price for ours\x1b[2J (1 call): set one in analysis.prices" in lines


def test_the_record_keeps_a_cost_and_reads_a_report_from_before_there_were_any():
    report = fan_out().report(prices=PRICED.prices)
    assert load(summary_of(report), ()).cost == report.cost
    old = orjson.loads(summary_of(report))
    del old["cost"]
    assert load(orjson.dumps(old), ()).cost is None
    assert load(summary_of(report, [orjson.dumps(old)]), ()).cost == report.cost


@pytest.mark.parametrize("later", [None, one_call((1, 1)).report().cost])
def test_a_reading_of_part_of_a_run_does_not_lower_its_cost(later):
    report = fan_out().report()
    assert load(summary_of(replace(report, cost=later), [summary_of(report)]), ()).cost == report.cost
