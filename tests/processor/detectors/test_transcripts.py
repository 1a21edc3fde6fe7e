"""Short runs from many trades, in which work is not taken up, not allowed, or done on old facts."""

import pytest

from tests.support.story import alarms
from tests.support.transcript import filed, stories

KINDS = {"handoff_unreceived", "missing_permission", "stale_context"}


@pytest.mark.parametrize(
    ("transcript", "expected"),
    [each for name in (*sorted(KINDS), "near_misses") for each in filed(name, KINDS & {name})],
)
def test_each_raises_the_alarm_that_its_file_names(transcript, expected):
    assert {kind for kind, _ in alarms(*stories(transcript))} & KINDS == expected
