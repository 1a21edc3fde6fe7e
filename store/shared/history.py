"""The processor's `History` and `Waits` for one replica of several.

A run is analysed outside any transaction, so that no reader of Kafka waits for it. What it leaves for other
runs is committed at once, where they can see it, and a second try writes the same again. What must happen
only together with its results waits here until they are stored.
"""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import orjson

from seamline.processor.deadlines import Wait
from seamline.processor.history import Book, Note, Sighting
from seamline.processor.settling import TraceKey
from seamline.processor.steps import Step
from seamline.store.connection import Connection
from seamline.store.database import transaction
from seamline.store.history import StoredHistory
from seamline.store.shared.leases import Leases, Phase
from seamline.store.waits import StoredWaits

NOT_DURABLE = "SET LOCAL synchronous_commit = off"
"""For what can be done again. The next commit that does wait for the disk takes it along."""


class SharedHistory(StoredHistory):
    def __init__(self, db: Connection, key: bytes, leases: Leases) -> None:
        super().__init__(db, key)
        self._leases = leases
        self.unwritten: dict[TraceKey, list[Step]] = {}
        """So that each trace is written once for many requests, and all in one order."""
        self.stranded: set[TraceKey] = set()
        """Traces that asked to be judged again if another run shared their rate limit."""

    def keep(self, tenant: str, steps: Sequence[Step], now: float) -> None:
        for step in steps:
            self.unwritten.setdefault((tenant, bytes.fromhex(step.trace_id)), []).append(step)

    def write(self, key: TraceKey, arrival: float) -> None:
        super().keep(key[0], self.unwritten[key], arrival)

    def known(self, keys: Iterable[TraceKey], *, lock: bool = False) -> set[TraceKey]:
        """Those that are in the record. Every writer locks traces first, and in this order."""
        by_tenant: dict[str, list[str]] = {}
        for tenant, trace_id in sorted(keys):
            by_tenant.setdefault(tenant, []).append(trace_id.hex())
        query = "SELECT id FROM traces WHERE tenant = ? AND id IN (SELECT value FROM json_each(?))"
        query += " ORDER BY id FOR NO KEY UPDATE" * lock
        return {
            (tenant, bytes.fromhex(trace_id))
            for tenant, ids in by_tenant.items()
            for (trace_id,) in self._db.execute(query, (tenant, orjson.dumps(ids).decode()))
        }

    def settle(self, tenant: str, trace_id: str, keys: Collection[str], start: int) -> None:
        """The trace stays open until its results are stored."""
        if not keys:
            self._leases.reach(Phase.INDEXED, [self.codec.name(tenant, trace_id)])
        elif (trace := self.row(tenant, trace_id)) is not None:
            with self._at_once():
                self._tie(trace, tenant, sorted(keys), start)

    def withdraw(self, key: TraceKey) -> None:
        """So that no other run is led to a trace that kills whoever reads it."""
        trace = self.row(key[0], key[1].hex())
        with self._at_once():
            for table in ("ties", "sightings", "notes"):
                self._db.execute(f"DELETE FROM {table} WHERE trace = ?", (trace,))

    def tied(self, tenant: str, trace_ids: Collection[str]) -> None:
        self._pass(Phase.TIED, tenant, trace_ids)

    def indexed(self, tenant: str, trace_ids: Collection[str]) -> None:
        self._pass(Phase.INDEXED, tenant, trace_ids)

    def note(
        self, tenant: str, person: str, identity: Collection[str], sightings: Iterable[Sighting]
    ) -> None:
        with self._at_once():
            # Two runs of one person write the same rows, each in an order of its own.
            self._db.execute("SELECT pg_advisory_xact_lock(?)", (self.codec.name(tenant, person),))
            super().note(tenant, person, identity, sightings)

    def jot(self, tenant: str, trace_id: str, book: Book, notes: Collection[Note]) -> None:
        with self._at_once():
            super().jot(tenant, trace_id, book, notes)
        if book is Book.STRANDED and notes:
            self.stranded.add((tenant, bytes.fromhex(trace_id)))

    def _pass(self, phase: Phase, tenant: str, trace_ids: Collection[str]) -> None:
        self._leases.reach(phase, [self.codec.name(tenant, each) for each in trace_ids])
        self._leases.wait_for_earlier(phase, self.codec.name(tenant))

    @contextmanager
    def _at_once(self) -> Iterator[None]:
        with transaction(self._db):
            yield
            self._db.execute(NOT_DURABLE)


class SharedWaits(StoredWaits):
    """A deadline is struck off before its run is judged, and must not die with the worker."""

    def __init__(self, db: Connection) -> None:
        super().__init__(db)
        self.unwritten: dict[TraceKey, dict[str, Wait]] = {}

    def of(self, tenant: str, trace_id: str) -> Mapping[str, Wait]:
        return {**super().of(tenant, trace_id), **self.unwritten.get((tenant, bytes.fromhex(trace_id)), {})}

    def put(self, tenant: str, trace_id: str, user: str, wait: Wait) -> None:
        self.unwritten.setdefault((tenant, bytes.fromhex(trace_id)), {})[user] = wait

    def write(self, keys: Container[TraceKey]) -> None:
        for key, own in self.unwritten.items():
            for user, wait in own.items() if key in keys else ():
                super().put(key[0], key[1].hex(), user, wait)

    def waking(self, clock: float, most: int) -> list[TraceKey]:
        """Settled traces with a deadline that has come."""
        query = """SELECT tenant, id FROM waits JOIN traces USING (trace)
                   WHERE look_at <= ? AND NOT is_open ORDER BY look_at LIMIT ?"""
        return [(tenant, bytes.fromhex(each)) for tenant, each in self._db.execute(query, (clock, most))]
