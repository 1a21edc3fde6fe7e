"""The stories' clock is in 2027 and the processor's is near zero, so every case has years of skew."""

from math import inf

import pytest

from seamline.processor.history import MemoryHistory
from seamline.processor.settings import Level, Rule, Settings
from seamline.processor.stream import Processor
from tests.support.overdue import EXTENSIONS, promised, review
from tests.support.story import alarms

# A run arrives at 100 and has 600 s. Half of quiet_seconds is added for clients' batches.
DUE = 705.01


def started(*stories, at=100, **settings):
    processor = Processor(Settings(**settings), MemoryHistory(b"key"), EXTENSIONS)
    for story in stories:
        add(processor, story, at)
    return processor


def add(processor, story, at, spans=None):
    processor.add_traces(story.request(spans).SerializeToString(), at)


def kinds(reports):
    return [finding.kind for report in reports for finding in report.findings]


@pytest.mark.parametrize("skew", [0, 4e9])
def test_it_is_left_out_until_it_is_due_and_then_reported_once(skew):
    processor = started(promised(600), at=100 + skew)
    (early,) = processor.settle(110 + skew)
    assert (early.findings, early.suspects, early.handoffs[0].verdict) == ((), (), "intact")
    assert (processor.settle(704.9 + skew), processor.deadlines) == ([], 1)
    (late,) = processor.settle(DUE + skew)
    assert (kinds([late]), late.handoffs[0].verdict) == (["overdue"], "broken")
    assert (processor.settle(9000 + skew), processor.deadlines, processor.shed) == ([], 0, {})


def test_one_that_is_due_by_the_time_the_run_settles_does_not_wait():
    assert kinds(started(promised(3)).settle(110)) == ["overdue"]


def test_files_are_all_there_is():
    assert alarms(promised(600), extensions=EXTENSIONS) == [("overdue", "clerk")]


def test_what_happens_in_time_ends_the_wait():
    processor = started(promised(600, "c"))
    processor.settle(110)
    add(processor, review("c"), 300)
    assert (kinds(processor.settle(310)), processor.deadlines, processor.settle(DUE)) == ([], 0, [])


@pytest.mark.parametrize("is_review", [True, False])
def test_it_waits_for_a_trace_of_its_run_that_is_still_open(is_review):
    processor = started(promised(600, "c"), idle_seconds=300)
    processor.settle(110)
    story = review("c") if is_review else promised(9999, "c")
    story.spans[1].attributes.extend(story.root.attributes[1:])
    add(processor, story, 690, story.spans[1:2])
    assert kinds(processor.settle(DUE) + processor.settle(800)) == []
    add(processor, story, 850)
    assert kinds(processor.settle(860)) == ([] if is_review else ["overdue"])


def test_a_span_that_comes_again_neither_puts_it_off_nor_takes_it_back():
    story = promised(600)
    processor = started(story)
    processor.settle(110)
    add(processor, story, 500)
    assert kinds(processor.settle(510)) == []
    assert kinds(processor.settle(DUE)) == ["overdue"]
    add(processor, story, 800)
    processor.note_pause(801, was_stopped=False)
    assert kinds(processor.settle(810)) == ["overdue"]


@pytest.mark.parametrize("stop", [lambda each: each.settle(inf), lambda each: each.finish()])
def test_a_shutdown_fires_none_early(stop):
    processor = started(promised(600))
    processor.settle(110)
    add(processor, promised(600), 120)
    add(processor, promised(0), 120)
    assert (kinds(stop(processor)), processor.deadlines) == (["overdue"], 2)


def test_clients_that_could_not_send_get_time_to_catch_up():
    processor = started(promised(600))
    processor.settle(110)
    processor.note_pause(700, was_stopped=True)
    assert kinds(processor.settle(DUE) + processor.settle(819)) == []
    assert kinds(processor.settle(820)) == ["overdue"]


def test_after_skipped_requests_nothing_is_known_to_be_missing():
    processor = started(promised(600))
    processor.settle(110)
    processor.note_gap(400)
    assert kinds(processor.settle(DUE)) == []
    assert (processor.deadlines, processor.shed) == (0, {"deadline_unchecked": 1})


def test_a_finding_that_is_turned_off_does_not_wait():
    processor = started(promised(600), rules=(Rule("overdue", severity=Level.OFF),))
    assert (kinds(processor.settle(110)), processor.deadlines) == ([], 0)


def test_only_so_many_wait_in_memory(caplog):
    processor = started(max_open_traces=2)
    for at in (100, 120, 140):
        add(processor, promised(600), at)
        processor.settle(at + 10)
    assert (processor.deadlines, processor.shed) == (2, {"deadline_unchecked": 1})
    assert "a deadline goes unchecked" in caplog.text
    assert kinds(processor.settle(1000)) == ["overdue"] * 2
