"""A job that says the same at every run, in a record that holds its earlier runs."""

from collections import Counter

import pytest

from seamline.processor import lookalikes
from seamline.processor.history import Extent
from seamline.processor.lookalikes import Lookalike, Lookalikes
from seamline.processor.runs.joining import Piece
from seamline.processor.steps import Step
from tests.processor.test_damage import (
    RIGHT,
    WRONG,
    apart,
    assert_read_as_if_whole,
    lose_context,
    payment,
    skew,
)
from tests.support.histories import opened, served
from tests.support.story import Story

HOUR = 3600


def job(hour, amount=RIGHT):
    """The sender's trace and the receiver's, tied only by the message."""
    story, clerks = payment(amount)
    lose_context(clerks)
    skew(story.spans, hour * HOUR)
    return apart(story, clerks)


@pytest.fixture
def history(tmp_path):
    with opened("record", tmp_path) as history:
        yield history


def test_an_earlier_run_is_not_loaded_again_for_each_later_one(history, monkeypatch):
    loads, steps = Counter(), history.steps
    monkeypatch.setattr(history, "steps", lambda *trace: loads.update([trace]) or steps(*trace))
    reports = served(history, [trace for hour in range(20) for trace in job(hour)])
    assert [len(report.trace_ids) for report in reports] == [2] * 20
    assert max(loads.values()) <= 3


def test_a_trace_that_was_no_part_of_one_run_is_read_whole_when_it_is_part_of_another(history):
    (sender, receiver), other = job(0, WRONG), job(1, WRONG)
    reports = served(history, [sender, *other, receiver])
    assert len(reports) == 2
    for report in reports:
        assert_read_as_if_whole(report, WRONG)


def test_a_trace_that_has_grown_since_is_read_again(history):
    story, clerks = payment(RIGHT)
    lose_context(clerks)
    sending = [span for span in story.spans if span not in clerks and span.name.startswith("execute_tool")]
    # It shares its request with the next run, and has sent nothing yet.
    early = story.request([span for span in story.spans if span not in clerks + sending])
    asker = (
        Story().agent("desk", "Hello.").delegate("desk", "Pay invoice INV-20418 from the roofer, $1,250.00.")
    )
    skew(asker.story.spans, HOUR)
    requests = [early, asker.story, story.request(sending), apart(story, clerks)[1]]
    [report] = [each for each in served(history, requests) if story.trace_id.hex() in each.trace_ids]
    assert_read_as_if_whole(report, RIGHT)


def test_the_oldest_are_let_go(monkeypatch):
    monkeypatch.setattr(lookalikes, "_MOST_CHARACTERS", 10_000)
    kept = Lookalikes()
    for number in [*range(20), 19, 19]:
        kept.keep("", str(number), Lookalike(Extent(), [Piece([Step("aa", "")], "")], set()))
    assert [number for number in range(20) if kept.get("", str(number))] == [*range(14, 20)]
