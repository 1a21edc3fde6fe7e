"""formats/1.tar.xz holds the stores of a data folder as the release with format 1 wrote them.

It has five settled runs, one that is open (chat-open), a request that analysis has not read (chat-unread),
and a refused one. Its clock stands at 1022.
"""

import sqlite3
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from threading import Barrier

import pytest

from seamline.processor.settings import Content, Settings
from seamline.service.erasure import erase
from seamline.service.erasure_scope import Kind, Subject
from seamline.store import record_opening
from seamline.store.database import Format, StoreError, format_of, open_database
from seamline.store.lock import hold_folder
from seamline.store.record import read_reports
from seamline.store.record_schema import FORMAT
from seamline.store.recorded_traces import recorded_traces
from seamline.store.refused import Refused
from tests.service.test_analysis import Bench
from tests.support.folder import holding, receipts

FIRST = Format("store", b"test", 1, ["CREATE TABLE notes (text)", "INSERT INTO notes VALUES ('one')"])
SECOND = replace(FIRST, migrations=[["INSERT INTO notes VALUES ('two')"]])
BRIEF = sha256(b'{"task":"Pay the roofer $125.00. "}').hexdigest()


@pytest.fixture
def old(tmp_path):
    with tarfile.open(Path(__file__).parent / "formats/1.tar.xz") as archive:
        for member in archive:
            (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    return tmp_path


def state(path, form, **options):
    with closing(open_database(path, form, **options)) as db:
        return format_of(db), [text for (text,) in db.execute("SELECT text FROM notes")]


def version(data):
    with closing(sqlite3.connect(data / "record.db")) as db:
        return format_of(db)


def test_each_migration_runs_once_and_a_new_file_gets_them_all(tmp_path):
    def three(db):
        db.execute("INSERT INTO notes VALUES ('three')")

    third = replace(SECOND, migrations=[*SECOND.migrations, [three]])
    assert state(tmp_path / "old", SECOND) == (2, ["one", "two"])
    for name in ("old", "old", "new"):
        assert state(tmp_path / name, third) == (3, ["one", "two", "three"])


def test_a_migration_that_fails_changes_nothing(tmp_path):
    state(tmp_path / "db", FIRST)
    with pytest.raises(StoreError, match=r"cannot upgrade .* no such table: gone\. It is unchanged"):
        state(tmp_path / "db", replace(SECOND, migrations=[*SECOND.migrations, ["DROP TABLE gone"]]))
    assert state(tmp_path / "db", FIRST) == (1, ["one"])


def test_a_kill_in_the_middle_changes_nothing(old):
    script = """if True:
        import dataclasses, os, pathlib, sys
        from seamline.store.database import open_database
        from seamline.store.record_schema import FORMAT
        dying = dataclasses.replace(FORMAT, migrations=[*FORMAT.migrations, [lambda _: os._exit(9)]])
        open_database(pathlib.Path(sys.argv[1]), dying)"""
    assert subprocess.run([sys.executable, "-c", script, old / "record.db"], check=False).returncode == 9
    assert version(old) == 1
    assert len(receipts(old)) == 6


@pytest.mark.parametrize("is_there", [True, False])
def test_many_can_open_it_at_once(tmp_path, is_there):
    if is_there:
        state(tmp_path / "db", FIRST)
    start = Barrier(8)

    def opener(_):
        start.wait()
        return state(tmp_path / "db", SECOND)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(opener, range(8))) == [(2, ["one", "two"])] * 8


def test_a_newer_format_is_refused(tmp_path):
    state(tmp_path / "db", SECOND)
    with pytest.raises(StoreError, match="format 2, from a newer Seamline; this one reads format 1"):
        state(tmp_path / "db", FIRST)


def test_the_first_format_opens_whole_and_its_work_goes_on(old):
    before = read_reports(old)
    with closing(Bench(old)) as bench:
        assert read_reports(old) == before
        sent = len(bench.findings())
        bench.work(1040)
        assert len(bench.findings()) == sent + 2
    assert version(old) == FORMAT.latest
    runs = ["chat-long", "chat-ida", "chat-north", "chat-open", "chat-unread"]
    assert [each.run for each in receipts(old)] == [run for run in runs for _ in range(2)]
    with Refused(old) as refused:
        assert len(refused.listed()) == 1


def test_its_handoffs_get_receipts_like_those_of_today(old):
    with closing(Bench(old)) as bench:
        bench.work(1040)
    found = {each.run: each for each in receipts(old) if each.mode == "delegate"}
    said = [(each.verdict, each.findings, each.input_hash) for each in found.values()]
    # The record had only the start of the first one's payload.
    assert said == [("intact", "", ""), *[("broken", "value_changed", f"sha256:{BRIEF}")] * 4]
    assert found["chat-north"].tenant == "north"


def test_under_a_stricter_setting_their_hashes_do_not_stay_plain(old):
    with closing(Bench(old, Settings(record_content=Content.NONE))) as bench:
        bench.work(1040)
    assert holding(old, BRIEF) == set()


def test_they_can_be_erased_after_their_run_has_left(old):
    with closing(Bench(old)) as bench:
        for now in (1040, 80 * 3600):
            bench.work(now)
    assert read_reports(old) == []
    assert erase(old, Subject(Kind.USER, "ida-77")).receipts == 2


def test_it_is_not_upgraded_under_an_older_sidecar(old, monkeypatch):
    monkeypatch.setattr(record_opening, "_UPGRADE_SECONDS", 0)
    with hold_folder(old):
        assert len(list(recorded_traces(old, 100))) == 6
        for command in (receipts, lambda data: erase(data, Subject(Kind.USER, "ida-77"))):
            with pytest.raises(StoreError, match="is an older Seamline"):
                command(old)
    assert version(old) == 1
