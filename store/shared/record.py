"""The record as one replica of several has it."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from math import inf

from seamline.processor.settings import Settings
from seamline.processor.settling import TraceKey
from seamline.store.database import StoreError, transaction
from seamline.store.place import Server
from seamline.store.record import Record
from seamline.store.record_opening import store_errors
from seamline.store.shared.held_spans import HOLD_SECONDS, HeldSpans
from seamline.store.shared.history import NOT_DURABLE, SharedHistory, SharedWaits
from seamline.store.shared.leases import Leases
from seamline.store.shared.open_traces import SharedTraces
from seamline.store.shared.progress import SharedProgress
from seamline.store.shared.strikes import SharedStrikes

_EXPIRE_EVERY = 5.0


class SharedRecord(Record):
    def __init__(
        self, server: Server, settings: Settings, at_stake: set[int], alive: Callable[[], None]
    ) -> None:
        super().__init__(server, settings)
        db = self._db
        self.leases = Leases(db, settings.hang_seconds, alive)
        self.history: SharedHistory = SharedHistory(db, self.history.key, self.leases)
        self.waits: SharedWaits = SharedWaits(db)
        self.traces = SharedTraces(db, self.history.codec, settings)
        self.progress, self.held = SharedProgress(db), HeldSpans(db)
        self.strikes = SharedStrikes(db, at_stake)
        self._hold_seconds = max(HOLD_SECONDS, settings.idle_seconds)
        self._expired_at = -inf
        try:
            self._enter()
        except StoreError:
            db.close()
            raise

    @contextmanager
    def transaction(self, *, alone: bool = False, durable: bool = True) -> Iterator[None]:
        with store_errors("write to", self._place), transaction(self._db, alone=alone):
            yield
            if not durable:
                self._db.execute(NOT_DURABLE)

    def tidy_through(self, now: float, clock: float) -> bool:
        """As `tidy`. One replica at a time does it, and the others pass."""
        if abs(now - self._expired_at) >= _EXPIRE_EVERY:
            if self.held.expire(clock - self._hold_seconds):
                return True
            self.strikes.expire()
            self._expired_at = now
        return self._upkeep.step(now, min(now, clock))

    def ask_revisits(self, keys: Iterable[TraceKey]) -> None:
        rows = [(self.traces.name(key), key[0], key[1].hex()) for key in keys]
        self._db.executemany("INSERT INTO revisits (name, tenant, id) VALUES (?, ?, ?)", rows)

    def revisits(self, most: int) -> dict[int, TraceKey]:
        """Traces whose runs are to be judged once more, by the number of each request for that."""
        query = """SELECT entry, tenant, id FROM revisits
                   WHERE NOT EXISTS (SELECT 1 FROM open_traces WHERE name = revisits.name)
                   AND NOT EXISTS (SELECT 1 FROM leases WHERE name = revisits.name) ORDER BY entry LIMIT ?"""
        return {
            entry: (tenant, bytes.fromhex(each)) for entry, tenant, each in self._db.execute(query, (most,))
        }

    def end_revisits(self, entries: Collection[int]) -> None:
        self._db.executemany("DELETE FROM revisits WHERE entry = ?", [(each,) for each in entries])

    def _enter(self) -> None:
        with store_errors("open", self._place):
            # The locks of a replica that freezes in a transaction would stop all the others.
            self._db.execute("SET idle_in_transaction_session_timeout = '25s'")
            self.claim(None)
            self.strikes.excuse()
