"""Short runs from many trades, in which work is not taken up, not allowed, or done on old facts."""

from pathlib import Path

import pytest

from tests.support.story import alarms
from tests.support.transcript import stories

KINDS = {"handoff_unreceived", "missing_permission", "stale_context"}


def cases(name, kinds=KINDS):
    text = (Path(__file__).parent / "transcripts" / f"{name}.txt").read_text(encoding="utf-8")
    for block in text.strip().split("\n\n"):
        title, _, transcript = block.partition("\n")
        yield pytest.param(transcript, kinds & {name}, id=f"{name}: {title.removeprefix('# ')}")


@pytest.mark.parametrize(
    ("transcript", "expected"), [each for name in (*sorted(KINDS), "near_misses") for each in cases(name)]
)
def test_each_raises_the_alarm_that_its_file_names(transcript, expected):
    assert {kind for kind, _ in alarms(*stories(transcript))} & KINDS == expected
