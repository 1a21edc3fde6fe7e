import random
import sqlite3
from contextlib import closing

import pytest

from seamline.processor.settings import Content, Settings
from seamline.processor.steps import Message, Role, Step
from seamline.store.database import StoreError
from seamline.store.record import Record, read_reports
from tests.support.folder import holding, record_size

SMALL = Settings(record_mib=2)
CAP = 2 << 20


def keep(record, number, now, *, settled=True, size=20_000):
    trace = f"{number:032x}"
    # PostgreSQL would compress mere dots to nothing.
    filler = random.Random(number).randbytes(size // 2).hex() if size > 10_000 else ""
    text = f"<{number}>......{filler}".ljust(size, ".")[:size]
    with record.transaction():
        record.history.keep("", [Step(trace, "aa", inputs=(Message(Role.USER, text),))], now)
        if settled:
            record.history.settle("", trace, (), 0)
    return trace


def tidy(record, now):
    while record.tidy(now):
        pass


def test_under_steady_traffic_the_files_stay_under_the_cap_and_the_oldest_go(tmp_path, caplog):
    with closing(Record(tmp_path, SMALL)) as record:
        waiting = keep(record, 0, 0, settled=False)
        sizes = []
        for number in range(1, 250):
            keep(record, number, number / 10)
            record.tidy(number / 10)
            sizes.append(record_size(tmp_path))
        assert 0.7 * CAP < min(sizes[150:]) <= max(sizes) <= CAP
        assert record.open_traces() == [("", waiting, 0)]
        tidy(record, 50)
        assert {text for _, text in holding(tmp_path, *(f"<{n}>" for n in (*range(150), 220, 249)))} == {
            "<0>",
            "<220>",
            "<249>",
        }
    assert "the oldest runs leave it early" in caplog.text


def test_open_traces_go_only_if_they_alone_are_too_large_and_their_rest_stays_out(tmp_path, caplog):
    with closing(Record(tmp_path, SMALL)) as record:
        traces = [keep(record, number, number, settled=False, size=200_000) for number in range(20)]
        tidy(record, 20)
        assert record_size(tmp_path) <= CAP
        keep(record, 0, 21, settled=False)
        held = [trace for _, trace, _ in record.open_traces()]
        assert held == traces[-len(held) :] != traces
    assert "open traces leave it unanalysed" in caplog.text


def test_retention_gives_the_disk_back_while_the_record_is_open(tmp_path):
    with closing(Record(tmp_path, Settings(retention_hours=1))) as record:
        for number in range(40):
            keep(record, number, 0, size=1_000_000)
        assert record.tidy(3601), "one step is bounded"
        tidy(record, 3601)
        tidy(record, 3610)
        assert record_size(tmp_path) < 400_000
        assert not holding(tmp_path, "......")


def test_a_reader_does_not_keep_upkeep_busy(tmp_path):
    with closing(Record(tmp_path)) as record, closing(sqlite3.connect(tmp_path / "record.db")) as reader:
        keep(record, 1, 0)
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM traces").fetchall()
        assert not record.tidy(10**6)
        reader.rollback()
        tidy(record, 10**6 + 10)
        assert not holding(tmp_path, "<1>")


def test_no_scrap_of_text_is_left_once_every_trace_is_sealed(tmp_path):
    chance = random.Random(4)
    with closing(Record(tmp_path, Settings(record_content=Content.NONE))) as record:
        for number in range(300):
            keep(record, number, number - chance.randrange(200), size=chance.choice([30, 300, 3000, 9000]))
            record.tidy(number)
        tidy(record, 2000)
        assert not holding(tmp_path, "......")


@pytest.mark.parametrize("use", [Record.outbox, Record.open_traces, lambda record: record.tidy(10**9)])
def test_a_damaged_record_is_a_store_error(tmp_path, use):
    record = Record(tmp_path)
    with closing(sqlite3.connect(tmp_path / "record.db")) as db:
        db.executescript("DROP TABLE outbox; DROP TABLE traces; DROP TABLE runs")
    for attempt in (lambda: use(record), lambda: read_reports(tmp_path), record.close):
        with pytest.raises(StoreError, match=r"record\.db: no such table"):
            attempt()
