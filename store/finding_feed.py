"""Each finding that comes into the record, once, for a reader in another process.

How this works: a result's row number only grows, except that a run which is judged again has its rows deleted
and written anew, and SQLite then reuses any numbers that were last. So the feed notes some rows, ever further
back from the end, and reads on from a little before the latest of them that is still as it was. What it has
met before, under any number, it passes over.

In PostgreSQL, numbers commit out of order. There the feed reads what its last snapshot could not see.
"""

from typing import Protocol

from seamline.processor.report import Finding, Report
from seamline.store.connection import Connection
from seamline.store.place import Server
from seamline.store.record import read_report
from seamline.store.recorded_runs import RecordedRuns

# A rewritten run can put one of its results back in its old row, behind a new one.
_OVERLAP = 256
# Once it has met this many new findings, it forgets those that have left the record.
_FORGET_EVERY = 100_000
_ROW = "SELECT rowid, trace, id FROM results WHERE rowid <= ? ORDER BY rowid DESC LIMIT 1"
_LAST = 2**63 - 1
_FINDINGS = """SELECT run, tenant, results.id FROM results CROSS JOIN traces USING (trace)
               WHERE {} AND is_finding ORDER BY results.rowid"""
_IDS = "SELECT tenant, results.id FROM traces CROSS JOIN results USING (trace)"


class _Bookmark(Protocol):
    def move_to_end(self, db: Connection) -> None: ...

    def later(self, db: Connection) -> list[tuple[int, str, str]]:
        """The run, tenant and id of every finding that was written after it, and maybe of others."""

    def all_met(self, db: Connection) -> set[int]: ...


class FindingFeed:
    def __init__(self, runs: RecordedRuns, *, from_start: bool = False) -> None:
        self._runs = runs
        self._bookmark: _Bookmark = _Snapshot() if isinstance(runs.place, Server) else _Rows()
        self._met: set[int] = set()
        self._new = 0
        if not from_start:
            with runs.reading() as db:
                self._bookmark.move_to_end(db)
                self._met = self._bookmark.all_met(db)

    def news(self) -> list[tuple[int, Report, Finding]]:
        """The findings since the last call that returned, in the order that they came, each with its run."""
        with self._runs.reading() as db:
            fresh: dict[int, set[str]] = {}
            met = set()
            for run, tenant, found in self._bookmark.later(db):
                if (name := hash((tenant, found))) not in self._met and name not in met:
                    met.add(name)
                    fresh.setdefault(run, set()).add(found)
            news = [
                (run, report, finding)
                for run, ids in fresh.items()
                if (report := read_report(db, run))
                for finding in {each.id: each for each in report.findings if each.id in ids}.values()
            ]
            is_forgetting = self._new + len(news) >= _FORGET_EVERY
            kept = self._bookmark.all_met(db) if is_forgetting else self._met
            self._bookmark.move_to_end(db)
            kept |= met
            self._met, self._new = kept, 0 if is_forgetting else self._new + len(news)
        return news


class _Rows:
    def __init__(self) -> None:
        self._marks: list[tuple[int, int, str]] = []

    def move_to_end(self, db: Connection) -> None:
        self._marks, at, stride = [], _LAST, 1
        while row := db.execute(_ROW, (at,)).fetchone():
            self._marks.append(row)
            at, stride = row[0] - stride, stride * 2

    def later(self, db: Connection) -> list[tuple[int, str, str]]:
        held = (mark[0] for mark in self._marks if db.execute(_ROW, mark[:1]).fetchone() == mark)
        return db.execute(_FINDINGS.format("results.rowid > ?"), (next(held, 0) - _OVERLAP,)).fetchall()

    def all_met(self, db: Connection) -> set[int]:
        """Handoffs too: the ids are in an index, and telling the two apart would read every result."""
        return set(map(hash, db.execute(_IDS)))


class _Snapshot:
    def __init__(self) -> None:
        self._snapshot = "1:1:"

    def move_to_end(self, db: Connection) -> None:
        ((self._snapshot,),) = db.execute("SELECT pg_current_snapshot()::text")

    def later(self, db: Connection) -> list[tuple[int, str, str]]:
        unseen = """written >= pg_snapshot_xmin(?1::pg_snapshot)
                    AND NOT pg_visible_in_snapshot(written, ?1::pg_snapshot)"""
        # The sum keeps the planner from walking every result in order.
        return db.execute(_FINDINGS.format(unseen) + " + 0", (self._snapshot,)).fetchall()

    def all_met(self, db: Connection) -> set[int]:
        return set(map(hash, db.execute(f"{_IDS} WHERE is_finding")))
