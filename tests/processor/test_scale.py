"""Work grows in step with the input. It is counted in calls, which no load on the machine can change."""

import sys
from collections import Counter

import pytest

from benchmarks import patterns, scale, shapes
from seamline.processor import limits, memo
from seamline.processor.facts import values as finders


def calls_in(script, data):
    """How often each function is entered, or a generator resumed."""
    bodies, calls = list(script.requests()), Counter()

    def count(frame, event, _):
        if event == "call":
            calls[frame.f_code] += 1

    data.mkdir()
    memo.forget()
    sys.setprofile(count)
    try:
        scale.analyse(bodies, data)
    finally:
        sys.setprofile(None)
    return calls


def steep(small, large):
    """What grew far more than threefold, and enough to matter."""
    return {
        code.co_qualname: (small[code], count)
        for code, count in large.items()
        if count > 5 * small[code]
        and count > large.total() / 100
        # The sums tried for one number level off, but only at a larger size than these.
        # A pattern's hints are found once in a process, and the larger run may be the one to pay.
        and not code.co_filename.endswith(("arithmetic.py", "regex_hints.py"))
    }


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    """Up to these limits a search grows with the run, and the runs here are small."""
    for name in ("LOOK_BACK", "LOOK_AHEAD", "WARNINGS"):
        monkeypatch.setattr(limits, name, 5)
    monkeypatch.setattr("seamline.processor.runs.handoffs._LOOK_BACK", 5)


@pytest.mark.parametrize("shape", shapes.RUNS)
def test_work_follows_the_number_of_spans(shape, tmp_path):
    assert not steep(*(calls_in(shape(size), tmp_path / str(size)) for size in (120, 360)))


@pytest.mark.parametrize("shape", shapes.HANDOFFS)
def test_work_follows_the_number_of_handoffs(shape, tmp_path):
    assert not steep(*(calls_in(shape(size), tmp_path / str(size)) for size in (30, 90)))


@pytest.mark.parametrize("text", shapes.MESSAGES)
def test_work_follows_the_length_of_a_message(text, tmp_path):
    scripts = {size: shapes.handed_over(text(size), cut=True) for size in (6000, 18_000)}
    assert not steep(*(calls_in(script, tmp_path / str(size)) for size, script in scripts.items()))


def test_a_message_larger_than_the_caches_is_read_once(tmp_path, monkeypatch):
    for name in ("BUDGET", "_WIDEST_BUDGET", "_LARGE"):
        monkeypatch.setattr(memo, name, 20_000)
    message, read = shapes.prose(30_000), []
    original = finders._in_prose
    monkeypatch.setattr(finders, "_in_prose", lambda text: read.append(text) or original(text))
    scale.analyse(shapes.handed_over(message).requests(), tmp_path)
    assert read.count(message) == 1


def test_the_search_for_backtracking_finds_the_patterns_and_a_string_that_hurts():
    names = {site.name for site in patterns.sites()}
    assert {"processor/masking._EMAIL", "processor/facts/cues.SUCCESS"} <= names
    assert any(name.startswith("seamline.processor.detectors.truncation:") for name in names)
    assert ("id=", "x") in patterns.attacks(patterns.re.compile("id=(?:x+)+;"))
