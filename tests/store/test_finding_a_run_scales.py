"""Counts SQLite's own steps, which a busy machine does not change."""

import sqlite3
from contextlib import closing

import pytest

from benchmarks.explain import IDS, build, explained, run_id
from seamline.store.record_schema import FILE_NAME

SIZES = (10, 300)


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    folders = [tmp_path_factory.mktemp("record") for _ in SIZES]
    for folder, runs in zip(folders, SIZES, strict=True):
        build(folder, runs)
    return folders


@pytest.fixture
def steps_to_explain(monkeypatch):
    connect, steps = sqlite3.connect, []

    def counting(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_progress_handler(lambda: steps.append(1), 1)
        return connection

    def count(folder, kind):
        steps.clear()
        assert f"run {run_id('correlation', 7)}" in explained(folder, run_id(kind, 7)[:8])
        return len(steps)

    monkeypatch.setattr(sqlite3, "connect", counting)
    return count


@pytest.mark.parametrize("kind", IDS)
def test_no_lookup_grows_with_the_record(records, steps_to_explain, kind):
    small, large = (steps_to_explain(folder, kind) for folder in records)
    # One pass over any table would take at least a step for each further run.
    assert small > 0 and large - small < (SIZES[1] - SIZES[0]) / 10


@pytest.mark.parametrize("index", ["traces_by_id", "labels_by_label", "results_by_run"])
def test_the_count_would_show_a_scan(tmp_path, steps_to_explain, index):
    build(tmp_path, SIZES[1])
    indexed = steps_to_explain(tmp_path, "trace")
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.execute(f"DROP INDEX {index}")
    assert steps_to_explain(tmp_path, "trace") - indexed > SIZES[1]


def test_every_table_that_a_run_writes_to_has_grown(records):
    with closing(sqlite3.connect(records[1] / FILE_NAME)) as db:
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]
        rows = {name: db.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables}
        assert not db.execute("PRAGMA foreign_key_check").fetchall()
    grown = {name for name, count in rows.items() if count >= SIZES[1]}
    assert grown == {name for name, count in rows.items() if count} - {"state"}
    assert grown >= {"traces", "steps", "texts", "labels", "runs", "results", "receipts", "sightings"}
