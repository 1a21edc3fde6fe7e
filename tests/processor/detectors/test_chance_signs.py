"""Ordinary runs that have the signs of a fault by chance."""

import pytest

from seamline.processor.detectors.user_conditions import exceeds
from seamline.processor.facts.values import values
from tests.support.story import Story, alarms
from tests.support.transcript import filed, stories


@pytest.mark.parametrize(("transcript", "expected"), list(filed("chance_signs", [])))
def test_none_raises_an_alarm(transcript, expected):
    assert alarms(*stories(transcript)) == expected


@pytest.mark.parametrize("condition", ["It must go to postcode 02139.", "It must arrive before 0900."])
def test_digits_that_open_with_a_zero_crash_no_detector(condition, caplog):
    transcript = f"""
user: Order a desk. {condition}
desk delegates to buyer: Order a desk.
buyer calls place_order {{"item": "desk"}} -> {{"ok": true}}
buyer says: Ordered."""
    alarms(*stories(transcript))
    assert not caplog.records


def test_a_failed_attempt_is_no_second_purchase():
    call = 'buyer calls book_flight {"flight": "VX123", "price": 720}'
    transcript = f"""
user: Get me to Oslo.
desk delegates to buyer: Order a flight for no more than $500.
{call} fails: timeout
{call} -> {{"ok": true}}
buyer says: Booked."""
    assert ("ignored_context", "buyer") in alarms(*stories(transcript))


def test_the_sums_of_a_table_are_not_taken_for_exchanged():
    lead = Story().agent("lead", "Write a memo on our rents.")
    rows = [{"homes": 400, "spend": 4800000}, {"homes": 520, "spend": 8320000}]
    lead.delegate("analyst", "Get the spend.").tool("query_table", {}, rows).say(
        "| 2023/24 | 400 | £4.80m | £12,000 |\n| 2025/26 (provisional) | 520 | £8.32m | £16,000 |"
    )
    figures = "spend £4.80m in 2023/24, £8.32m in 2025/26. Homes 400 to 520; each £12,000 to £16,000."
    writer = lead.delegate("writer", f"Findings (2025/26 provisional): {figures}")
    writer.tool("save_draft", {"body": figures}, {"saved": True}).say("Saved.")
    assert not alarms(lead.say("Saved."))


@pytest.mark.parametrize(("ends", "is_lost"), [("12:40", False), ("16:10", True)])
def test_an_hour_that_the_brief_keeps_to_is_not_lost(ends, is_lost):
    asked = f"Book our class into the schools show, 10:30 to {ends}. The bus must be back by 15:30."
    desk = Story().agent("desk", asked)
    clerk = desk.delegate("clerk", f"Book the class into the schools show, 10:30 to {ends}.")
    clerk.tool("book_seats", {"show": "schools", "method": "invoice"}, {"ok": True}).say("Booked.")
    assert (("context_loss", "clerk") in alarms(desk.say("Booked."))) == is_lost


def test_only_amounts_and_dates_exceed_one_another():
    ours, theirs = (values(f"room {each}")[0] for each in ("RM-2041", "RM-2050"))
    assert exceeds(ours, theirs) is None
