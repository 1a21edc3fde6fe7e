"""Short runs from many trades, in which something is lost, altered or cut between two agents."""

import pytest

from tests.support.story import alarms
from tests.support.transcript import filed, stories

KINDS = {"context_loss", "value_changed", "truncation"}


@pytest.mark.parametrize(
    ("transcript", "expected"),
    [each for name in (*sorted(KINDS), "kept_intact") for each in filed(name, KINDS & {name})],
)
def test_each_raises_the_alarm_that_its_file_names(transcript, expected):
    assert {kind for kind, _ in alarms(*stories(transcript))} & KINDS == expected
