"""Short runs from many trades, in which something is lost, altered or cut between two agents."""

from pathlib import Path

import pytest

from tests.support.story import alarms
from tests.support.transcript import stories

KINDS = {"context_loss", "value_changed", "truncation"}


def cases(name):
    text = (Path(__file__).parent / "transcripts" / f"{name}.txt").read_text(encoding="utf-8")
    for block in text.strip().split("\n\n"):
        title, _, transcript = block.partition("\n")
        yield pytest.param(transcript, KINDS & {name}, id=f"{name}: {title.removeprefix('# ')}")


@pytest.mark.parametrize(
    ("transcript", "expected"), [each for name in (*sorted(KINDS), "kept_intact") for each in cases(name)]
)
def test_each_raises_the_alarm_that_its_file_names(transcript, expected):
    assert {kind for kind, _ in alarms(*stories(transcript))} & KINDS == expected
