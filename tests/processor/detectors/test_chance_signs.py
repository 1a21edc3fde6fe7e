"""Ordinary runs that have the signs of a fault by chance."""

import pytest

from tests.support.story import alarms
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
