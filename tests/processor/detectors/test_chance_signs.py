"""Ordinary runs that have the signs of a fault by chance."""

import pytest

from tests.support.story import alarms
from tests.support.transcript import filed, stories


@pytest.mark.parametrize(("transcript", "expected"), list(filed("chance_signs", [])))
def test_none_raises_an_alarm(transcript, expected):
    assert alarms(*stories(transcript)) == expected
