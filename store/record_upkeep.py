"""Keeps the record within its size and its retention, and takes content out once analysis is done with it.

Each step is bounded, since analysis waits for it. In SQLite, deleted rows are overwritten with zeros, and
the write-ahead log, which still holds their earlier pages, is emptied a few seconds later. In PostgreSQL, one
process at a time does this, and passes over traces that another is writing to.
"""

import logging
import time
from collections.abc import Iterable
from math import inf

import orjson

from seamline.processor.settings import Content, Settings
from seamline.store.connection import Connection
from seamline.store.database import transaction
from seamline.store.receipt_upkeep import ReceiptUpkeep
from seamline.store.receipts import HashKey
from seamline.store.record_schema import Stage
from seamline.store.record_space import Space
from seamline.store.sealing import STAGES, seal
from seamline.store.step_codec import Codec
from seamline.store.waits import AWAITED

_log = logging.getLogger(__name__)

_TRACES_AT_ONCE = 500
_DELETED_AT_ONCE = 32 << 20
_MASKED_AT_ONCE = 1_000_000
_EXPIRE_EVERY = 60.0
_SEAL_EVERY = 1.0
_EMPTY_LOG_EVERY = 5.0
# Masking is slow and a shutdown is short. After this many seconds, the other traces lose their text whole.
_MASKING_AT_SHUTDOWN = 3.0

# How many times `idle_seconds` a settled trace waits for the rest of its run. One with no root is running.
_WAIT = {True: 2, False: 30}

# Shares of the cap. The rest is for the write-ahead log, and for what comes between two steps.
_FULL, _RELIEVED = 0.875, 0.85
_SMALLEST_CAP = 1 << 20
# One trace that left for want of room is remembered for each this many bytes of the cap.
_BYTES_PER_GONE = 1024
# Beyond retention, however short: a trace must stay out for as long as it may still be running.
_GONE_SECONDS = 24 * 3600

_FREE = " /* FOR UPDATE SKIP LOCKED */"


class Upkeep:
    def __init__(
        self, db: Connection, space: Space, settings: Settings, codec: Codec, key: HashKey | None = None
    ) -> None:
        self._db, self._space, self._settings, self._codec = db, space, settings, codec
        self._receipts = ReceiptUpkeep(db, settings, key)
        # Under `full`, all that a trace keeps for longer is its headers.
        self._holds = settings.record_content is Content.FULL or settings.deadlines_keep_content
        self._cap = settings.record_mib * 2**20
        self._expired_at = self._sealed_at = self._emptied_at = -inf
        self._is_crowded = False
        self.size = 0
        # A process that was killed may have left some.
        self._has_remains = True

    def note_deletion(self) -> None:
        self._has_remains = True

    def step(self, now: float, reading: float) -> bool:
        """`reading` is the time that analysis has reached. True if there is more to do."""
        with self._space.turn() as is_ours:
            return is_ours and self._step(now, reading)

    def _step(self, now: float, reading: float) -> bool:
        is_more = self._make_room(now) | self._changed(self._receipts.key_plain_hashes())
        if abs(now - self._expired_at) >= _EXPIRE_EVERY:
            is_expiring = self._expire(now - self._settings.retention_hours * 3600)
            if self._changed(self._receipts.expire(now)) or is_expiring:
                is_more = True
            else:
                self._release()
                self._expired_at = now
        if abs(reading - self._sealed_at) >= _SEAL_EVERY:
            if self._seal(reading, self._settings.record_content):
                is_more = True
            else:
                self._sealed_at = reading
        if self._has_remains and abs(now - self._emptied_at) >= _EMPTY_LOG_EVERY:
            if self._space.give_back(0):
                return True
            self._emptied_at = now
            self._has_remains = self._space.clear_remains()
        return is_more

    def finish(self) -> None:
        level, deadline = self._settings.record_content, time.monotonic() + _MASKING_AT_SHUTDOWN
        self._release()
        while self._seal(inf, level, hurry=time.monotonic() > deadline):
            pass
        while time.monotonic() < deadline and self._receipts.key_plain_hashes():
            pass
        self._space.clear_remains()

    def _changed(self, receipts: int) -> bool:
        self._has_remains |= receipts > 0
        return receipts > 0

    def _release(self) -> None:
        """Let traces be sealed whose runs no longer wait for a deadline."""
        self._db.execute(
            f"UPDATE traces SET stage = ? WHERE stage = ? AND NOT is_open AND NOT (? AND {AWAITED})",
            (Stage.WARM, Stage.HELD, self._holds),
        )

    def _make_room(self, now: float) -> bool:
        room, receipts = self._space.room(), self._space.receipts()
        if self._changed(self._receipts.make_room(receipts, max(room / 2, _SMALLEST_CAP))):
            return True
        on_disk = (room - receipts) / _FULL
        self._cap = min(self._settings.record_mib * 2**20, max(on_disk, _SMALLEST_CAP))
        self.size = (used := self._space.used()) + receipts
        if used <= self._cap * (_RELIEVED if self._is_crowded else _FULL):
            self._is_crowded = False
            return False
        query = "SELECT trace FROM traces WHERE is_open = ? ORDER BY arrival LIMIT ?" + _FREE
        with transaction(self._db):
            settled = self._db.execute(query, (False, _TRACES_AT_ONCE)).fetchall()
            oldest = settled or self._db.execute(query, (True, _TRACES_AT_ONCE)).fetchall()
            left = self._delete((trace for (trace,) in oldest), self._cap * _RELIEVED)
            # What comes later of such a trace would be read as if it were all of it.
            rows = [(self._codec.name(*each), now) for each in left]
            self._db.executemany("INSERT OR IGNORE INTO gone VALUES (?, ?, NULL)", rows)
            self._db.execute(
                "DELETE FROM gone WHERE rowid <= (SELECT max(rowid) FROM gone) - ? AND subject IS NULL",
                (self._cap // _BYTES_PER_GONE,),
            )
        if left:
            which = "the oldest runs leave it early" if settled else "open traces leave it unanalysed"
            limit = self._settings.record_mib
            fix = (
                "Free some disk" if self._cap < limit * 2**20 else f"Raise analysis.record_mib from {limit:g}"
            )
            _log.warning("the record is full, so %s. %s.", which, fix, extra={"traces": len(left)})
        self._is_crowded = bool(left) and self._space.used() > self._cap * _RELIEVED
        # Free pages within the cap are kept for what comes next.
        spare = max(0, int(self._cap * _FULL) - self._space.used())
        return self._space.give_back(spare) or self._is_crowded

    def _expire(self, before: float) -> bool:
        with transaction(self._db):
            query = "SELECT trace FROM traces WHERE arrival < ? AND NOT is_open LIMIT ?" + _FREE
            old = self._db.execute(query, (before, _TRACES_AT_ONCE)).fetchall()
            left = self._delete((trace for (trace,) in old), 0)
            self._db.execute("DELETE FROM gone WHERE time < ?", (before - _GONE_SECONDS,))
        return len(left) == _TRACES_AT_ONCE or len(left) < len(old)

    def _delete(self, traces: Iterable[int], down_to: float) -> list[tuple[str, str]]:
        """Until the record is this small, or the step is large enough."""
        down_to = max(down_to, self._space.used() - _DELETED_AT_ONCE)
        left = []
        for trace in traces:
            if self._db.execute(
                "SELECT 1 FROM waits WHERE trace = ? AND look_at IS NOT NULL", (trace,)
            ).fetchone():
                _log.warning(
                    "a deadline goes unchecked: its run leaves the record first. "
                    "See analysis.retention_hours and analysis.record_mib."
                )
            left.append(delete_trace(self._db, trace))
            self._has_remains = True
            if self._space.used() <= down_to:
                break
        return left

    def _seal(self, now: float, level: Content, *, hurry: bool = False) -> bool:
        query = """SELECT trace FROM traces
                   WHERE stage = ? AND has_root = ? AND arrival < ? AND NOT is_open LIMIT ?"""
        due = [
            trace
            for stage in range(STAGES[level])
            for has_root, times in _WAIT.items()
            for (trace,) in self._db.execute(
                query, (stage, has_root, now - times * self._settings.idle_seconds, _TRACES_AT_ONCE)
            ).fetchall()
        ]
        if not due:
            return False
        work = 0
        with transaction(self._db):
            # Another writer may have opened some again.
            query = "SELECT trace FROM traces WHERE trace IN (SELECT value FROM json_each(?)) AND NOT is_open"
            listed = orjson.dumps(due[:_TRACES_AT_ONCE]).decode()
            free = self._db.execute(query + _FREE, (listed,)).fetchall()
            hold = f"UPDATE traces SET stage = ? WHERE trace = ? AND stage = ? AND {AWAITED} RETURNING 1"
            for (trace,) in free:
                if self._holds and self._db.execute(hold, (Stage.HELD, trace, Stage.WARM)).fetchall():
                    continue
                work += seal(self._db, trace, Content.NONE if hurry and level is Content.MASKED else level)
                if work >= _MASKED_AT_ONCE:
                    break
        self._has_remains = True
        return work >= _MASKED_AT_ONCE or len(free) >= _TRACES_AT_ONCE


def delete_trace(db: Connection, trace: int) -> tuple[str, str]:
    """With it goes each run of which it was the last. Returns its tenant and id."""
    runs = db.execute("SELECT run FROM run_traces WHERE trace = ?", (trace,)).fetchall()
    ((tenant, trace_id),) = db.execute("DELETE FROM traces WHERE trace = ? RETURNING tenant, id", (trace,))
    db.executemany(
        "DELETE FROM runs WHERE run = ?1 AND NOT EXISTS (SELECT 1 FROM run_traces WHERE run = ?1)", runs
    )
    return tenant, trace_id
