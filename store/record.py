"""The record: steps, runs, findings, hashed facts and receipts, for a retention period.

Steps, results, receipts, the spans to add and the processor's place in the journal all commit together. The
added spans wait in an outbox until the journal has them, so a crash repeats them exactly and loses none.
"""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import Any

import orjson

from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import Signal
from seamline.processor.redaction import redacted
from seamline.processor.report import Finding, HandoffReport, Report
from seamline.processor.settings import Settings
from seamline.store.connection import Connection
from seamline.store.database import ContentionError, StoreError, transaction
from seamline.store.history import StoredHistory, stored_time
from seamline.store.place import Place, Server
from seamline.store.postgres.locks import Lock
from seamline.store.receipts import hash_key, receipts_of, write_receipts
from seamline.store.record_opening import open_record, open_to_read, store_errors
from seamline.store.record_schema import Stage
from seamline.store.record_space import space_of
from seamline.store.record_upkeep import Upkeep, delete_trace
from seamline.store.report_codec import dump, load, summary_of
from seamline.store.sealing import STAGES
from seamline.store.step_codec import HEADERS_GONE
from seamline.store.waits import StoredWaits

_DEFAULTS = Settings()
# The server takes a moment to notice that a predecessor has gone.
_CLAIM_SECONDS = 2.0

_log = logging.getLogger(__name__)


class Record:
    """In PostgreSQL, several may write at once. No two may judge one run at the same time."""

    def __init__(self, place: Place, settings: Settings = _DEFAULTS) -> None:
        self._place, self._level = place, settings.record_content
        with store_errors("open", place):
            self._db, key = open_record(place)
            self.history = StoredHistory(self._db, key)
            self.waits = StoredWaits(self._db)
            self._hash_key = hash_key(settings, key)
            space = space_of(self._db, place, settings.record_mib * 2**20)
            self._upkeep = Upkeep(self._db, space, settings, self.history.codec, self._hash_key)
        self._handed_out: list[tuple[int]] = []
        self._tidied_cursor = self.cursor
        self._is_closed = self._is_shared = False

    def close(self) -> None:
        """First, settled traces lose what they were kept with only in case more of their run came."""
        if not self._is_closed:
            self._is_closed = True
            with store_errors("tidy", self._place), closing(self._db):
                if not self._is_shared:
                    self._upkeep.finish()

    def claim(self, journal: str | None) -> None:
        """Say which journal analysis reads: its own, by name, or with None, one that replicas share.

        Analysis of its own journal takes every open trace and added span for its own, so it must be alone.
        A data folder has a lock for that already.
        """
        if not isinstance(self._place, Server):
            return
        self._is_shared = True
        lock = "pg_try_advisory_lock" if journal else "pg_try_advisory_lock_shared"
        deadline = time.monotonic() + _CLAIM_SECONDS
        while not self._read(f"SELECT {lock}({Lock.ANALYSIS})")[0][0]:
            if time.monotonic() > deadline:
                raise StoreError(
                    f"another Seamline is analysing into the record {self._place}. "
                    "Only replicas with one Kafka journal can share a record."
                )
            time.sleep(0.02)
        self._is_shared = not journal
        if journal and self._read("SELECT value FROM state WHERE name = 'journal'") != [(journal,)]:
            with self.transaction():
                self._db.execute("INSERT OR REPLACE INTO state VALUES ('journal', ?)", (journal,))
                self.advance(0)

    @property
    def size(self) -> int:
        """In bytes, as upkeep last saw it."""
        return self._upkeep.size

    @property
    def connection(self) -> Connection:
        """For tables of the caller's own, which then commit with the record's."""
        return self._db

    @contextmanager
    def transaction(self, *, alone: bool = False) -> Iterator[None]:
        """Raises ContentionError if it lost to another writer. `alone` keeps all others out."""
        with store_errors("write to", self._place), transaction(self._db, alone=alone):
            yield

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Inside a transaction: an exception undoes this block's writes alone."""
        self._db.execute("SAVEPOINT part")
        try:
            yield
            self._db.execute("RELEASE part")
        except Exception:
            if self._db.in_transaction:  # A full disk has already undone it all.
                self._db.execute("ROLLBACK TO part")
                self._db.execute("RELEASE part")
            raise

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
                self._db.execute("UPDATE traces SET is_judged = TRUE WHERE trace = ?", (trace,))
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
        """Inside a transaction, no other writer is given the same ones until it ends."""
        query = "SELECT rowid, tenant, headers, items, body FROM outbox ORDER BY rowid"
        rows = self._read(query + " /* FOR UPDATE SKIP LOCKED */")
        self._handed_out = [row[:1] for row in rows]
        return [
            Envelope(Signal.TRACES, body, tuple(map(tuple, orjson.loads(headers))), tenant, True, items)
            for _, tenant, headers, items, body in rows
        ]

    def clear_outbox(self) -> None:
        """Of what `outbox` last gave. Other writers may have posted more."""
        if isinstance(self._place, Server):
            self._db.executemany("DELETE FROM outbox WHERE rowid = ?", self._handed_out)
        else:
            self._db.execute("DELETE FROM outbox")
        self._upkeep.note_deletion()

    def tidy(self, now: float) -> bool:
        """Keep within the bounds. Called often, outside any transaction. True if there is more to do."""
        cursor, before = self.cursor, self._tidied_cursor
        self._tidied_cursor = cursor
        with suppress(ContentionError), store_errors("tidy", self._place):
            # In a backlog, the rest of a run is still in the journal however old its start is.
            return self._upkeep.step(now, now if cursor == before else min(now, self.history.heard_at))
        return False

    def _read(self, query: str, *values: object) -> list[Any]:
        with store_errors("read", self._place):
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
            insert = "INSERT INTO runs (tenant, id, user, start, body) VALUES (?, ?, ?, ?, ?) RETURNING run"
            return int(self._db.execute(insert, (*labels, summary_of(report))).fetchall()[0][0])
        run, *merged = earlier
        query = "SELECT body FROM runs WHERE run = ?"
        before = [self._db.execute(query, (each,)).fetchone()[0] for each in earlier if is_partial]
        for other in merged:
            move = "INSERT OR IGNORE INTO run_traces SELECT trace, ? FROM run_traces WHERE run = ?"
            self._db.execute(move, (run, other))
            self._db.execute("UPDATE results SET run = ? WHERE run = ?", (run, other))
            self._db.execute("DELETE FROM runs WHERE run = ?", (other,))
        update = "UPDATE runs SET tenant = ?, id = ?, user = ?, start = min(start, ?), body = ? WHERE run = ?"
        self._db.execute(update, (*labels, summary_of(report, before), run))
        return run


def read_reports(place: Place) -> list[Report]:
    """What a sidecar has recorded, oldest first. It may still be running."""
    with store_errors("read", place), closing(open_to_read(place)) as db:
        db.execute("BEGIN")
        runs = db.execute("SELECT run FROM runs ORDER BY start, run").fetchall()
        return [report for (run,) in runs if (report := read_report(db, run))]


def read_report(db: Connection, run: int) -> Report | None:
    """Inside a transaction."""
    if not (row := db.execute("SELECT body FROM runs WHERE run = ?", (run,)).fetchone()):
        return None
    query = "SELECT is_finding, body FROM results WHERE run = ? ORDER BY rowid"
    report = load(row[0], db.execute(query, (run,)).fetchall())
    query = "SELECT id FROM run_traces JOIN traces USING (trace) WHERE run = ? ORDER BY trace"
    earlier = [each for (each,) in db.execute(query, (run,)) if each not in report.trace_ids]
    handoffs = tuple(replace(each, hop=hop) for hop, each in enumerate(report.handoffs, 1))
    return replace(report, trace_ids=(*earlier, *report.trace_ids), handoffs=handoffs)
