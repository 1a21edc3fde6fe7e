"""The record's part in an erasure. Analysis may be writing to it meanwhile, between its transactions."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import orjson

from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import Signal
from seamline.processor.settings import Content
from seamline.processor.steps import Step, StepKind
from seamline.store.database import transaction
from seamline.store.history import StoredHistory
from seamline.store.place import Place, Server
from seamline.store.receipts import labelled, of_traces
from seamline.store.record_opening import open_record, open_to_read, spare_older_sidecar, store_errors
from seamline.store.record_schema import Stage
from seamline.store.record_upkeep import delete_trace
from seamline.store.sealing import seal


class TraceName(NamedTuple):
    tenant: str
    id: str


class Recorded(NamedTuple):
    traces: int
    spans: int
    handoffs: int
    findings: int


class RecordEraser:
    """Use it inside `open_eraser`, which turns its errors into StoreError."""

    def __init__(self, place: Place) -> None:
        if isinstance(place, Server):
            open_to_read(place).close()  # With a mistaken URL, finding nothing to erase would be a lie.
        else:
            spare_older_sidecar(place)
        self._db, self.key = open_record(place)
        self._history = StoredHistory(self._db, self.key)

    def close(self) -> None:
        self._db.close()

    def labels(self) -> dict[TraceName, set[str]]:
        found: dict[TraceName, set[str]] = {}
        for tenant, trace_id, label in self._db.execute(
            "SELECT tenant, id, label FROM traces LEFT JOIN labels USING (trace)"
        ):
            found.setdefault(TraceName(tenant, trace_id), set()).update([label] if label else [])
        return found

    def receipted(self, labels: Collection[str], trace_id: str = "") -> Iterator[tuple[TraceName, set[str]]]:
        """The labels that receipts hold of traces with any of these, or this id. The traces may have left."""
        for tenant, found, own in labelled(self._db, labels, trace_id):
            yield TraceName(tenant, found), own

    def count_receipts(self, traces: Collection[TraceName]) -> int:
        return len(of_traces(self._db, traces))

    def in_runs(self, *, user: str | None = None, run: str | None = None) -> set[TraceName]:
        query = """SELECT traces.tenant, traces.id
                   FROM runs JOIN run_traces USING (run) JOIN traces USING (trace)
                   WHERE user = ? OR runs.id = ?"""
        return {TraceName(*row) for row in self._db.execute(query, (user, run))}

    def erased_before(self, subject: str, traces: Collection[TraceName]) -> set[TraceName]:
        """An erasure that was cut short may have taken the only span that said whose a trace is."""
        name = self._history.codec.name
        gone = {
            digest
            for (digest,) in self._db.execute("SELECT digest FROM gone WHERE subject = ?", (name(subject),))
        }
        return {trace for trace in traces if name(*trace) in gone} if gone else set()

    def steps(self, trace: TraceName) -> list[Step]:
        return [step for step in self._history.steps_to_show(*trace) if step.kind is not StepKind.LOG]

    def count(self, traces: Collection[TraceName]) -> Recorded:
        rows = self._rows(traces)
        query = "SELECT is_finding FROM results WHERE trace = ?"
        kinds = [is_finding for row in rows for (is_finding,) in self._db.execute(query, (row,))]
        spans = sum(len(self.steps(trace)) for trace in traces)
        return Recorded(len(rows), spans, len(kinds) - sum(kinds), sum(kinds))

    def quoting(self, traces: Collection[TraceName]) -> set[TraceName]:
        """Other traces whose results show content of these: across a handoff, or where it leaked to."""
        erased, rows = set(traces), self._rows(traces)
        spans = {step.span_id for trace in traces for step in self.steps(trace)}
        found = set()
        beside = """SELECT tenant, traces.id, body FROM results JOIN traces USING (trace)
                    WHERE run IN (SELECT run FROM run_traces
                                  WHERE trace IN (SELECT value FROM json_each(?)))"""
        for tenant, trace_id, body in self._db.execute(beside, (orjson.dumps(rows).decode(),)):
            result = orjson.loads(body)
            sides = (result, result.get("had") or {}, result.get("got") or {})
            if any(side.get("span_id") in spans for side in sides):
                found.add(TraceName(tenant, trace_id))
        members = "SELECT tenant, id FROM run_traces JOIN traces USING (trace) WHERE run = ?"
        for _, run, _ in self._citing(erased):
            # Each later request of that run replays what leaked.
            found |= {TraceName(*row) for row in self._db.execute(members, (run,))}
        return found - erased

    def bar(self, subject: str, traces: Collection[TraceName]) -> None:
        """From now on, analysis neither reads these traces nor takes more of them."""
        name = self._history.codec.name
        with transaction(self._db, alone=True):
            rows = [(name(*trace), time.time(), name(subject)) for trace in traces]
            self._db.executemany("INSERT OR REPLACE INTO gone VALUES (?, ?, ?)", rows)
            for row in self._rows(traces):
                self._db.execute("DELETE FROM texts WHERE trace = ?", (row,))
                self._db.execute("DELETE FROM sightings WHERE trace = ?", (row,))
                self._db.execute("DELETE FROM notes WHERE trace = ?", (row,))
                self._db.execute("DELETE FROM waits WHERE trace = ?", (row,))
                self._db.execute("UPDATE traces SET stage = ? WHERE trace = ?", (Stage.BARE, row))

    def withhold(self, traces: Collection[TraceName]) -> None:
        with transaction(self._db, alone=True):
            for row in self._rows(traces):
                seal(self._db, row, Content.NONE)
            query = "UPDATE receipts SET input_hash = '' WHERE tenant = ? AND trace_id = ?"
            self._db.executemany(query, traces)

    def outbox(self) -> list[Envelope]:
        return [envelope for _, envelope in self._outbox()]

    def rewrite_outbox(self, change: Callable[[Envelope], Envelope | None]) -> None:
        with transaction(self._db, alone=True):
            for row, old in self._outbox():
                if (new := change(old)) is None:
                    self._db.execute("DELETE FROM outbox WHERE rowid = ?", (row,))
                elif new != old:
                    update = "UPDATE outbox SET body = ?, items = ? WHERE rowid = ?"
                    self._db.execute(update, (new.body, new.items, row))

    def delete(self, traces: Collection[TraceName]) -> None:
        erased = set(traces)
        with transaction(self._db, alone=True):
            for row, _, finding in self._citing(erased):
                for evidence in finding["evidence"]:
                    if evidence[1].removeprefix("trace ") in {trace.id for trace in erased}:
                        evidence[1] = "an erased trace"
                self._db.execute("UPDATE results SET body = ? WHERE rowid = ?", (orjson.dumps(finding), row))
            receipts = [(row,) for row in of_traces(self._db, erased)]
            self._db.executemany("DELETE FROM receipts WHERE receipt = ?", receipts)
            for trace in erased:
                if (held := self._history.row(*trace)) is not None:
                    self._leave_runs(held, trace.id)
                    delete_trace(self._db, held)

    def _leave_runs(self, trace: int, trace_id: str) -> None:
        query = "SELECT run, body FROM runs JOIN run_traces USING (run) WHERE trace = ?"
        spans = {span for (span,) in self._db.execute("SELECT span_id FROM steps WHERE trace = ?", (trace,))}
        for run, body in self._db.execute(query, (trace,)).fetchall():
            summary = orjson.loads(body)
            summary["trace_ids"] = [each for each in summary["trace_ids"] if each != trace_id]
            summary["suspects"] = [each for each in summary["suspects"] if each["span_id"] not in spans]
            self._db.execute("UPDATE runs SET body = ? WHERE run = ?", (orjson.dumps(summary), run))

    def _citing(self, erased: set[TraceName]) -> list[tuple[int, int, Any]]:
        """The row, run and body of each finding whose evidence names one of these traces."""
        query = """SELECT results.rowid, run, tenant, body FROM results JOIN traces USING (trace)
                   WHERE is_finding AND instr(body, ?)"""
        findings = ((*row, orjson.loads(body)) for *row, body in self._db.execute(query, (b'"trace ',)))
        return [
            (row, run, finding)
            for row, run, tenant, finding in findings
            if any((tenant, value.removeprefix("trace ")) in erased for _, value, _ in finding["evidence"])
        ]

    def _outbox(self) -> list[tuple[int, Envelope]]:
        rows = self._db.execute("SELECT rowid, tenant, items, body FROM outbox").fetchall()
        return [
            (row, Envelope(Signal.TRACES, body, (), tenant, True, items)) for row, tenant, items, body in rows
        ]

    def _rows(self, traces: Collection[TraceName]) -> list[int]:
        return [row for trace in traces if (row := self._history.row(*trace)) is not None]


@contextmanager
def open_eraser(place: Place) -> Iterator[RecordEraser]:
    with store_errors("erase from", place), closing(RecordEraser(place)) as eraser:
        yield eraser
