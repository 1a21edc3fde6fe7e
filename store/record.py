"""The record: steps, runs, findings hashed facts and receipts, for a retention period.

Steps, results, receipts, the spans to add and the processor's place in the journal all commit together. The
added spans wait in an outbox until the journal has them, so a crash repeats them exactly and loses none.
"""

import logging
import secrets
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson

from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import Signal
from seamline.processor.redaction import redacted
from seamline.processor.report import Finding, HandoffReport, Report
from seamline.processor.settings import Settings
from seamline.store.database import StoreError, format_of, open_database, transaction
from seamline.store.history import StoredHistory, stored_time
from seamline.store.lock import is_held
from seamline.store.receipts import hash_key, receipts_of, write_receipts
from seamline.store.record_schema import FILE_NAME, FORMAT, Stage
from seamline.store.record_upkeep import Upkeep, delete_trace
from seamline.store.report_codec import dump, load, summary_of
from seamline.store.sealing import STAGES
from seamline.store.step_codec import HEADERS_GONE
from seamline.store.waits import StoredWaits

_DEFAULTS = Settings()
_UPGRADE_SECONDS = 5.0

_log = logging.getLogger(__name__)


def open_record(data: Path) -> tuple[sqlite3.Connection, bytes]:
    """A connection that writes, and the record's key. Raises sqlite3.Error too."""
    db = open_database(data / FILE_NAME, FORMAT)
    try:
        db.execute("PRAGMA foreign_keys = ON")
        db.execute("PRAGMA secure_delete = ON")
        # Read first, so that a record can be opened on a full disk.
        query = "SELECT value FROM state WHERE name = 'key'"
        if db.execute(query).fetchone() is None:
            start = "INSERT OR IGNORE INTO state VALUES ('key', ?), ('cursor', 0), ('gap_end', 0)"
            db.execute(start, (secrets.token_bytes(32),))
        return db, db.execute(query).fetchall()[0][0]
    except sqlite3.Error:
        db.close()
        raise


def spare_older_sidecar(data: Path) -> None:
    """For a command that would upgrade the record. An older sidecar would go on writing the old format."""
    deadline = time.monotonic() + _UPGRADE_SECONDS
    while is_held(data) and (data / FILE_NAME).exists():
        with (
            store_errors("open", data),
            closing(open_database(data / FILE_NAME, FORMAT, upgrade=False)) as db,
        ):
            if format_of(db) == FORMAT.latest:
                return
        if time.monotonic() > deadline:
            raise StoreError(
                f"the sidecar on {data} is an older Seamline, or is still upgrading its record. "
                "Restart it with this version or stop it, and try again."
            )
        time.sleep(0.1)


@contextmanager
def store_errors(verb: str, data: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise StoreError(f"cannot {verb} the record {data / FILE_NAME}: {error}") from error


class Record:
    def __init__(self, data: Path, settings: Settings = _DEFAULTS) -> None:
        self._data, self._level = data, settings.record_content
        with store_errors("open", data):
            self._db, key = open_record(data)
            self.history = StoredHistory(self._db, key)
            self.waits = StoredWaits(self._db)
            self._hash_key = hash_key(settings, key)
            self._upkeep = Upkeep(self._db, data, settings, self.history.codec, self._hash_key)
        self._tidied_cursor = self.cursor
        self._is_closed = False

    def close(self) -> None:
        """First, settled traces lose what they were kept with only in case more of their run came."""
        if not self._is_closed:
            self._is_closed = True
            with store_errors("tidy", self._data), closing(self._db):
                self._upkeep.finish()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with store_errors("write to", self._data), transaction(self._db):
            yield

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Inside a transaction: an exception undoes this block's writes alone."""
        self._db.execute("SAVEPOINT part")
        try:
            yield
        except Exception:
            if self._db.in_transaction:  # A full disk has already undone it all.
                self._db.execute("ROLLBACK TO part")
            raise
        finally:
            if self._db.in_transaction:
                self._db.execute("RELEASE part")

    @property
    def cursor(self) -> int:
        """The last journal entry whose steps are here."""
        return int(self._state("cursor"))

    def advance(self, position: int) -> None:
        self._db.execute("UPDATE state SET value = ? WHERE name = 'cursor'", (position,))

    @property
    def gap_end(self) -> float:
        """When the last request that analysis skipped arrived."""
        return float(self._state("gap_end"))

    def note_gap(self, end: float) -> None:
        self._db.execute("UPDATE state SET value = ? WHERE name = 'gap_end'", (end,))

    def bar(self, tenant: str, trace_ids: Iterable[str], now: float) -> None:
        """Forget these traces, and keep the rest of their spans out. Part of one could only mislead."""
        for trace_id in trace_ids:
            if (trace := self.history.row(tenant, trace_id)) is not None:
                delete_trace(self._db, trace)
                self._upkeep.note_deletion()
            name = self.history.codec.name(tenant, trace_id)
            self._db.execute("INSERT OR IGNORE INTO gone VALUES (?, ?, NULL)", (name, now))

    def open_traces(self) -> list[tuple[str, str, float]]:
        """Tenant, id and last arrival of each trace that has steps not yet analysed."""
        return self._read("SELECT tenant, id, arrival FROM traces WHERE is_open ORDER BY trace")

    def save(self, report: Report) -> set[str]:
        """Store a report over what was known of its traces. Returns the ids of the spans not to send."""
        traces = {trace_id: self.history.row(report.tenant, trace_id) for trace_id in report.trace_ids}
        known = [trace for trace in traces.values() if trace is not None]
        earlier = self._runs(known, report.user)
        sealed = "SELECT 1 FROM run_traces JOIN traces USING (trace) WHERE run = ? AND stage >= ? LIMIT 1"
        # What was judged with the whole run in view is not judged again from a part of it.
        is_partial = any(self._db.execute(sealed, (run, Stage.MASKED)).fetchone() for run in earlier)
        kept = redacted(report, self._level)
        run = self._run(kept, earlier, is_partial=is_partial)
        skip, final = set(), set()
        replaced: set[tuple[str, str]] = set()
        for trace_id, trace in traces.items():
            if trace is None:
                continue
            self._db.execute("INSERT OR IGNORE INTO run_traces VALUES (?, ?)", (trace, run))
            skip |= {span for (span,) in self._db.execute("SELECT id FROM sent WHERE trace = ?", (trace,))}
            query = "SELECT stage, is_judged FROM traces WHERE trace = ?"
            ((stage, is_judged),) = self._db.execute(query, (trace,))
            if stage >= Stage.MASKED or (is_partial and is_judged):
                final.add(trace)
            elif not report.running and report.checked:
                query = "DELETE FROM results WHERE trace = ? AND run = ? RETURNING id, is_finding"
                before = self._db.execute(query, (trace, run)).fetchall()
                replaced.update((trace_id, span) for span, is_finding in before if not is_finding)
                self._db.execute("UPDATE traces SET is_judged = 1 WHERE trace = ?", (trace,))
        receipts = [
            each for each in receipts_of(report, self._hash_key) if traces[each.trace_id] not in final
        ]
        replaced -= {(each.trace_id, each.id) for each in receipts}
        if replaced and self._count_traces(run) > len(known):
            # Of a long conversation only the end is read, and what led into that is not in view.
            replaced = {each for each in replaced if each[0] != report.trace_ids[0]}
        write_receipts(self._db, report, receipts, replaced)
        results: list[HandoffReport | Finding] = [*kept.handoffs, *kept.findings]
        for each in results:
            place = traces[each.place.trace_id]
            if place in final:
                skip.add(each.id)
                continue
            row = (place, each.id, run, isinstance(each, Finding), STAGES[self._level], dump(each))
            self._db.execute("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?)", row)
            if each.place.source.headers != HEADERS_GONE:
                self._db.execute("INSERT OR IGNORE INTO sent VALUES (?, ?)", row[:2])
            elif each.id not in skip:
                # Without them it could be refused for ever, or land in someone else's project.
                _log.warning("a late result is recorded but not sent: its trace's request headers are gone")
                skip.add(each.id)
        return skip

    def post(self, envelopes: Sequence[Envelope]) -> None:
        rows = [(each.tenant, orjson.dumps(each.headers), each.items, each.body) for each in envelopes]
        self._db.executemany("INSERT INTO outbox VALUES (?, ?, ?, ?)", rows)

    def outbox(self) -> list[Envelope]:
        rows = self._read("SELECT tenant, headers, items, body FROM outbox ORDER BY rowid")
        return [
            Envelope(Signal.TRACES, body, tuple(map(tuple, orjson.loads(headers))), tenant, True, items)
            for tenant, headers, items, body in rows
        ]

    def clear_outbox(self) -> None:
        self._db.execute("DELETE FROM outbox")
        self._upkeep.note_deletion()

    def tidy(self, now: float) -> bool:
        """Keep within the bounds. Called often, outside any transaction. True if there is more to do."""
        cursor, before = self.cursor, self._tidied_cursor
        self._tidied_cursor = cursor
        with store_errors("tidy", self._data):
            # In a backlog, the rest of a run is still in the journal however old its start is.
            return self._upkeep.step(now, now if cursor == before else min(now, self.history.heard_at))

    def _read(self, query: str, *values: object) -> list[Any]:
        with store_errors("read", self._data):
            return self._db.execute(query, values).fetchall()

    def _state(self, name: str) -> Any:
        return self._read("SELECT value FROM state WHERE name = ?", name)[0][0]

    def _count_traces(self, run: int) -> int:
        return int(self._db.execute("SELECT count(*) FROM run_traces WHERE run = ?", (run,)).fetchone()[0])

    def _runs(self, traces: list[int], user: str) -> list[int]:
        query = "SELECT run FROM run_traces JOIN runs USING (run) WHERE trace = ? AND user IN ('', ?)"
        return sorted({run for trace in traces for (run,) in self._db.execute(query, (trace, user))})

    def _run(self, report: Report, earlier: list[int], *, is_partial: bool) -> int:
        """The row of the run that holds a report. Several become one when a late trace ties them."""
        labels = (report.tenant, report.id, report.user, stored_time(report.start))
        if not earlier:
            insert = "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?)"
            return self._db.execute(insert, (*labels, summary_of(report))).lastrowid or 0
        run, *merged = earlier
        query = "SELECT body FROM runs WHERE run = ?"
        before = [self._db.execute(query, (each,)).fetchone()[0] for each in earlier if is_partial]
        for other in merged:
            self._db.execute("UPDATE OR IGNORE run_traces SET run = ? WHERE run = ?", (run, other))
            self._db.execute("UPDATE results SET run = ? WHERE run = ?", (run, other))
            self._db.execute("DELETE FROM runs WHERE run = ?", (other,))
        update = "UPDATE runs SET tenant = ?, id = ?, user = ?, start = min(start, ?), body = ? WHERE run = ?"
        self._db.execute(update, (*labels, summary_of(report, before), run))
        return run


def read_reports(data: Path) -> list[Report]:
    """What a sidecar has recorded, oldest first. It may still be running."""
    path = data / FILE_NAME
    if not path.exists():
        raise StoreError(f"{data} holds no record. Give the data folder of a sidecar that has run.")
    with store_errors("read", data), closing(open_database(path, FORMAT, upgrade=False)) as db:
        db.execute("BEGIN")
        runs = db.execute("SELECT run FROM runs ORDER BY start, run").fetchall()
        return [report for (run,) in runs if (report := read_report(db, run))]


def read_report(db: sqlite3.Connection, run: int) -> Report | None:
    """Inside a transaction."""
    if not (row := db.execute("SELECT body FROM runs WHERE run = ?", (run,)).fetchone()):
        return None
    query = "SELECT is_finding, body FROM results WHERE run = ? ORDER BY rowid"
    report = load(row[0], db.execute(query, (run,)).fetchall())
    query = "SELECT id FROM run_traces JOIN traces USING (trace) WHERE run = ? ORDER BY trace"
    earlier = [each for (each,) in db.execute(query, (run,)) if each not in report.trace_ids]
    handoffs = tuple(replace(each, hop=hop) for hop, each in enumerate(report.handoffs, 1))
    return replace(report, trace_ids=(*earlier, *report.trace_ids), handoffs=handoffs)
