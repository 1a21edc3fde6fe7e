"""`stale_context` and `definition_conflict` in many wordings, and the healthy runs that look like them."""

import pytest

from tests.support.contracted import delayed
from tests.support.story import Story, alarms, findings
from tests.support.transcript import filed, stories

KINDS = {"stale_context", "definition_conflict"}
FILES = {
    "old_values": {"stale_context"},
    "rival_values": {"definition_conflict"},
    "old_and_rival_near_misses": set(),
}


@pytest.mark.parametrize(
    ("transcript", "expected"), [each for name in FILES for each in filed(name, FILES[name])]
)
def test_each_raises_the_alarm_of_its_file(transcript, expected):
    assert {kind for kind, _ in alarms(*stories(transcript))} & KINDS == expected


@pytest.mark.parametrize(("transcript", "severity"), list(filed("old_and_rival_hints", "info")))
def test_what_comes_about_by_chance_in_long_texts_is_no_alarm(transcript, severity):
    assert [each.severity for each in findings(*stories(transcript)) if each.kind in KINDS] == [severity]


ROTA = {"name": "Edda Solheim", "until": "2027-01-15T09:00:00Z"}
OFFER = {"price": 412.5, "offer_ends": "2027-01-15T09:00:00Z"}
LOCAL = {"rate": 7.125, "quoted_at": "2027-01-15 16:00", "valid_until": "2027-01-15 16:30"}


@pytest.mark.parametrize(
    ("found", "tool", "given", "is_stale"),
    [
        (ROTA, "call_warden", {"who": "Edda Solheim"}, True),
        (OFFER, "send_bill", {"amount": 412.5}, True),
        (OFFER, "send_mail", {"text": "The offer of 412.50 has expired."}, False),
        (LOCAL, "place_trade", {"rate": 7.125}, True),
        ("Rate 7.125, good until 08:45 UTC.", "place_trade", {"rate": 7.125}, True),
        ("汇率 7.125，15分钟内有效。", "place_trade", {"rate": 7.125}, True),
    ],
)
@pytest.mark.parametrize("wait", [60, 7200])
def test_an_answer_runs_out_while_the_run_waits(found, tool, given, is_stale, wait):
    desk = Story().agent("desk", "See to it.").tool("get_latest", {}, found)
    pause = desk.story.span("pause", desk.span)
    raised = alarms(delayed(desk.tool(tool, given), pause, wait))
    assert (("stale_context", "desk") in raised) == (is_stale and wait > 60)


@pytest.mark.parametrize("order", [("north", "south"), ("south", "north")])
def test_of_two_workers_at_once_the_one_briefed_later_is_named(order):
    lead = Story().agent("lead", "Price the job.")
    workers = dict(zip(order, lead.fan_out(dict.fromkeys(order, "Price it by the tariff.")), strict=True))
    for name, version, rate in (("north", 2, 310), ("south", 3, 355)):
        workers[name].tool(
            f"read_{name}_copy", {}, {"tariff": "Harbour dues", "version": version, "rate": rate}
        )
        workers[name].say(f"It is {rate}.")
    assert ("definition_conflict", order[1]) in alarms(lead.say("Priced."))
