"""`stale_context` under any names of tools and fields, and the healthy runs that meet its terms by chance."""

import pytest

from tests.support.story import alarms
from tests.support.transcript import filed, stories


@pytest.mark.parametrize(
    ("transcript", "is_stale"), [*filed("replaced_and_lapsed", True), *filed("still_current", False)]
)
def test_only_the_use_of_an_old_value_raises_the_alarm(transcript, is_stale):
    assert any(kind == "stale_context" for kind, _ in alarms(*stories(transcript))) == is_stale
