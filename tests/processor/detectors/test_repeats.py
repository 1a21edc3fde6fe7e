"""Runs that go round, and healthy ones that repeat or quote."""

import pytest

from tests.support.story import alarms
from tests.support.transcript import filed, stories

KINDS = {"loop", "retry_spiral", "missing_permission", "handoff_unreceived"}


@pytest.mark.parametrize(
    ("transcript", "expected"),
    [
        each
        for name in ("loop", "retry_spiral", "repeats_and_quotations")
        for each in filed(name, KINDS & {name})
    ],
)
def test_each_raises_the_alarm_that_its_file_names(transcript, expected):
    assert {kind for kind, _ in alarms(*stories(transcript))} & KINDS == expected
