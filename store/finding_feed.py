"""Each finding that comes into the record, once, for a reader in another process.

How this works: a result's row number only grows, except that a run which is judged again has its rows deleted
and written anew, and SQLite then reuses any numbers that were last. So the feed notes some rows, ever further
back from the end, and reads on from a little before the latest of them that is still as it was. What it has
met before, under any number, it passes over.
"""

import sqlite3

from seamline.processor.report import Finding, Report
from seamline.store.record import read_report
from seamline.store.recorded_runs import RecordedRuns

# A rewritten run can put one of its results back in its old row, behind a new one.
_OVERLAP = 256
# Once it has met this many new findings, it forgets those that have left the record.
_FORGET_EVERY = 100_000
_ROW = "SELECT rowid, trace, id FROM results WHERE rowid <= ? ORDER BY rowid DESC LIMIT 1"
_LAST = 2**63 - 1


class FindingFeed:
    def __init__(self, runs: RecordedRuns, *, from_start: bool = False) -> None:
        self._runs = runs
        self._marks: list[tuple[int, int, str]] = []
        self._met: set[int] = set()
        self._new = 0
        if not from_start:
            with runs.reading() as db:
                self._marks, self._met = _marks(db), _all_met(db)

    def news(self) -> list[tuple[int, Report, Finding]]:
        """The findings since the last call, in the order that they came, each with its run."""
        query = """SELECT run, tenant, results.id FROM results CROSS JOIN traces USING (trace)
                   WHERE results.rowid > ? AND is_finding ORDER BY results.rowid"""
        with self._runs.reading() as db:
            held = (mark[0] for mark in self._marks if db.execute(_ROW, mark[:1]).fetchone() == mark)
            fresh: dict[int, set[str]] = {}
            for run, tenant, found in db.execute(query, (next(held, 0) - _OVERLAP,)).fetchall():
                if hash((tenant, found)) not in self._met:
                    self._met.add(hash((tenant, found)))
                    fresh.setdefault(run, set()).add(found)
            news = [
                (run, report, finding)
                for run, ids in fresh.items()
                if (report := read_report(db, run))
                for finding in {each.id: each for each in report.findings if each.id in ids}.values()
            ]
            self._marks = _marks(db)
            self._new += len(news)
            if self._new >= _FORGET_EVERY:
                self._met, self._new = _all_met(db), 0
        return news


def _marks(db: sqlite3.Connection) -> list[tuple[int, int, str]]:
    marks, at, stride = [], _LAST, 1
    while row := db.execute(_ROW, (at,)).fetchone():
        marks.append(row)
        at, stride = row[0] - stride, stride * 2
    return marks


def _all_met(db: sqlite3.Connection) -> set[int]:
    """Handoffs too: the ids are in an index, and telling the two apart would read every result."""
    return set(
        map(hash, db.execute("SELECT tenant, results.id FROM traces CROSS JOIN results USING (trace)"))
    )
