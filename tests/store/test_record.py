import sqlite3
from contextlib import closing
from dataclasses import astuple, replace

import pytest

from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import Signal
from seamline.processor.history import SIGHTINGS_KEPT, MemoryHistory, Sighting, Standing
from seamline.processor.settings import Settings
from seamline.processor.steps import Ending, Gap, Message, Mode, Role, Source, Step, StepKind
from seamline.processor.stream import Processor
from seamline.store.database import StoreError
from seamline.store.record import Record, read_reports
from tests.support.folder import record_bytes, row_counts
from tests.support.plots import leak, retyped
from tests.support.recordings import NAMES, one_by_one, requests_of

LONG = "A message that is long enough to be stored by its hash."
RETENTION = Settings().retention_hours * 3600


@pytest.fixture
def record(tmp_path):
    with closing(Record(tmp_path)) as record:
        yield record


def analysed(record, *requests, now=0.0):
    processor = Processor(Settings(), record.history)
    with record.transaction():
        for request in requests:
            processor.add_traces(request.SerializeToString(), now)
        reports = processor.finish()
        for report in reports:
            record.save(report)
    return reports


def tidied(record, now):
    while record.tidy(now):
        pass


def test_a_step_comes_back_as_it_went_in(record):
    step = Step(
        "aa",
        "bb",
        start=2**64 - 1,
        kind=StepKind.MODEL,
        source=Source(b"\xff\0", (("x-project-name", "shop"),), "app"),
        links=("cc",),
        inputs=(Message(Role.USER, "nul \0 and 😀"), Message(Role.RESULT, LONG, "find", "c1")),
        outputs=(Message(Role.ASSISTANT, LONG + "\0é"),),
        gap=Gap.CUT,
        tools_offered=("find",),
        transfer=Mode.DELEGATE,
        ending=Ending.PAUSED,
        wants_tool=True,
    )
    record.history.keep("", [step], 0)
    (kept,) = record.history.steps("", "aa")
    assert repr(kept) == repr(step)
    assert record.history.steps("other", "aa") == []


def test_a_name_that_utf8_cannot_spell_is_still_stored(record):
    record.history.keep("", [Step("aa", "bb", kind=StepKind.TOOL, tool="find\ud83d")], 0)
    assert [(step.kind, step.tool) for step in record.history.steps("", "aa")] == [(StepKind.TOOL, "find?")]


def test_of_two_steps_with_one_id_the_first_stays(record):
    first = Step("aa", "bb", name="first")
    record.history.keep("", [first], 0)
    record.history.keep("", [replace(first, name="second")], 1)
    assert [astuple(step) for step in record.history.steps("", "aa")] == [astuple(first)]


def test_a_message_that_every_step_repeats_is_stored_once(record, tmp_path):
    record.history.keep("", [Step("aa", f"{n:02}", inputs=(Message(Role.USER, LONG),)) for n in range(9)], 0)
    assert row_counts(tmp_path)["texts"] == 1


def sourceless(report):
    def strip(results):
        return tuple(replace(each, place=replace(each.place, source=Source())) for each in results)

    return replace(report, handoffs=strip(report.handoffs), findings=strip(report.findings))


@pytest.mark.parametrize("name", NAMES)
def test_reports_come_back_as_they_went_in_less_their_sources(record, tmp_path, name):
    reports = analysed(record, *one_by_one(requests_of(name)))
    assert reports
    assert read_reports(tmp_path) == [sourceless(report) for report in reports]


def test_a_run_that_goes_on_stays_one_run_and_says_what_was_sent(record, tmp_path):
    (first,) = analysed(record, retyped(conversation="c").request())
    assert record.save(first) == {each.id for each in (*first.handoffs, *first.findings)}
    (second,) = analysed(record, retyped(conversation="c").request())
    assert len(second.trace_ids) == 2
    assert read_reports(tmp_path) == [sourceless(second)]


def test_both_histories_keep_the_earliest_sighting_for_a_few_people(record):
    record.history.keep("", [Step("aa", "bb")], 0)
    for history in (record.history, MemoryHistory(b"key")):
        for person, time in [*((n, 50) for n in range(9)), (0, 20), (1, 80)]:
            history.note("", f"p{person}", (), [Sighting("d", Standing.SAID, f"p{person}", "aa", time)])
        kept = {each.person: each.time for each in history.sightings("", ["d"])}
        assert kept == {f"p{n}": 50 for n in range(SIGHTINGS_KEPT)} | {"p0": 20}


def test_retention_leaves_nothing_of_a_run(record, tmp_path):
    analysed(record, retyped().request(), *(story.request() for story in leak()), now=100)
    held = row_counts(tmp_path)
    tidied(record, 100 + RETENTION)
    assert row_counts(tmp_path) == held
    tidied(record, 200 + RETENTION)
    assert {name for name, count in row_counts(tmp_path).items() if count} == {"state", "receipts"}
    tidied(record, 200 + Settings().receipt_retention_days * 86400)
    assert {name for name, count in row_counts(tmp_path).items() if count} == {"state"}
    record.close()
    assert b"roofer" not in record_bytes(tmp_path)


def test_retention_spares_newer_runs_and_open_traces(record, tmp_path):
    analysed(record, retyped().request(), now=100)
    (newer,) = analysed(record, retyped().request(), now=200)
    record.history.keep("", [Step("aa", "bb")], 100)
    tidied(record, 150 + RETENTION)
    assert read_reports(tmp_path) == [sourceless(newer)]
    assert record.open_traces() == [("", "aa", 100)]


def test_steps_outbox_and_cursor_commit_together(record):
    with pytest.raises(ZeroDivisionError), record.transaction():
        record.history.keep("", [Step("aa", "bb")], 0)
        record.post([Envelope(Signal.TRACES, b"spans", added=True)])
        record.advance(7)
        raise ZeroDivisionError
    assert (record.open_traces(), record.outbox(), record.cursor) == ([], [], 0)


def test_the_key_and_the_outbox_outlive_the_process(record, tmp_path):
    envelope = Envelope(Signal.TRACES, b"spans", (("x-project-name", "shop"),), "north", added=True)
    record.post([envelope])
    record.close()
    with closing(Record(tmp_path)) as again, closing(Record(tmp_path / "other")) as other:
        assert again.outbox() == [envelope]
        assert again.history.key == record.history.key != other.history.key


@pytest.mark.parametrize("read", [Record, read_reports])
@pytest.mark.parametrize(("version", "age"), [(0, "an older"), (99, "a newer")])
def test_another_format_version_is_refused_and_left_alone(tmp_path, read, version, age):
    Record(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / "record.db")) as db:
        db.execute(f"PRAGMA user_version = {version}")
    before = (tmp_path / "record.db").read_bytes()
    with pytest.raises(StoreError, match=f"record format {version}, from {age} Seamline"):
        read(tmp_path)
    assert (tmp_path / "record.db").read_bytes() == before
