"""Keeps the record within its size and its retention, and takes content out once analysis is done with it.

Each step is bounded, since analysis waits for it. Deleted rows are overwritten with zeros in the file, and
the write-ahead log, which still holds their earlier pages, is emptied a few seconds later.
"""

import logging
import shutil
import sqlite3
import time
from collections.abc import Iterable
from math import inf
from pathlib import Path

from seamline.processor.settings import Content, Settings
from seamline.store.database import disk_room, file_usage, give_back, transaction
from seamline.store.receipt_upkeep import ReceiptUpkeep
from seamline.store.receipts import HashKey
from seamline.store.record_schema import FORMAT, Stage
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
_FULL, _RELIEVED, _LOG_SHARE = 0.875, 0.85, 1 / 16
_LOG_BYTES = 8 << 20
_SMALLEST_CAP = 1 << 20
# One trace that left for want of room is remembered for each this many bytes of the cap.
_BYTES_PER_GONE = 1024
# Beyond retention, however short: a trace must stay out for as long as it may still be running.
_GONE_SECONDS = 24 * 3600


class Upkeep:
    def __init__(
        self, db: sqlite3.Connection, data: Path, settings: Settings, codec: Codec, key: HashKey | None = None
    ) -> None:
        self._db, self._data, self._settings, self._codec = db, data, settings, codec
        self._receipts = ReceiptUpkeep(db, settings, key)
        # Under `full`, all that a trace keeps for longer is its headers.
        self._holds = settings.record_content is Content.FULL or settings.deadlines_keep_content
        self._cap = settings.record_mib * 2**20
        log_bytes = int(min(_LOG_BYTES, self._cap * _LOG_SHARE, shutil.disk_usage(data).total / 64 or inf))
        db.execute(f"PRAGMA wal_autocheckpoint = {log_bytes // FORMAT.page_size}")
        db.execute(f"PRAGMA journal_size_limit = {log_bytes}")
        self._expired_at = self._sealed_at = self._emptied_at = -inf
        self._is_crowded = False
        # A process that was killed may have left some.
        self._has_remains = True

    def note_deletion(self) -> None:
        self._has_remains = True

    def step(self, now: float, reading: float) -> bool:
        """`reading` is the time that analysis has reached. True if there is more to do."""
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
            if give_back(self._db, 0, empty_log=False):
                return True
            self._emptied_at = now
            self._clear_remains()
        return is_more

    def finish(self) -> None:
        level, deadline = self._settings.record_content, time.monotonic() + _MASKING_AT_SHUTDOWN
        self._release()
        while self._seal(inf, level, hurry=time.monotonic() > deadline):
            pass
        while time.monotonic() < deadline and self._receipts.key_plain_hashes():
            pass
        self._clear_remains()

    def _changed(self, receipts: int) -> bool:
        self._has_remains |= receipts > 0
        return receipts > 0

    def _release(self) -> None:
        """Let traces be sealed whose runs no longer wait for a deadline."""
        self._db.execute(
            f"UPDATE traces SET stage = ? WHERE stage = ? AND NOT is_open AND NOT (? AND {AWAITED})",
            (Stage.WARM, Stage.HELD, self._holds),
        )

    def _clear_remains(self) -> None:
        # Moving rows between pages can leave a copy in a page's unused middle. Emptying a table whole, which
        # SQLite does only with foreign keys off, wipes the last page that it has.
        self._db.execute("PRAGMA foreign_keys = OFF")
        try:
            with transaction(self._db):
                for table in ("texts", "masked", "headers", "results"):
                    if self._db.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone() is None:
                        self._db.execute(f"DELETE FROM {table}")
        finally:
            self._db.execute("PRAGMA foreign_keys = ON")
        self._has_remains = give_back(self._db, 0, empty_log=True)

    def _used(self) -> int:
        """Less the receipts, which have room of their own."""
        return max(0, file_usage(self._db)[0] - self._receipts.size)

    def _make_room(self, now: float) -> bool:
        # It never takes the disk that the journal needs in order to drain.
        used, free = file_usage(self._db)
        room = used + free + disk_room(self._data, reserved=0.5)
        if self._changed(self._receipts.make_room(max(room / 2, _SMALLEST_CAP))):
            return True
        on_disk = (room - self._receipts.size) / _FULL
        self._cap = min(self._settings.record_mib * 2**20, max(on_disk, _SMALLEST_CAP))
        if self._used() <= self._cap * (_RELIEVED if self._is_crowded else _FULL):
            self._is_crowded = False
            return False
        query = "SELECT trace FROM traces WHERE is_open = ? ORDER BY arrival LIMIT ?"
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
        self._is_crowded = bool(left) and self._used() > self._cap * _RELIEVED
        # Free pages within the cap are kept for what comes next.
        spare = max(0, int(self._cap * _FULL) - self._used()) // FORMAT.page_size
        return give_back(self._db, spare, empty_log=False) or self._is_crowded

    def _expire(self, before: float) -> bool:
        with transaction(self._db):
            query = "SELECT trace FROM traces WHERE arrival < ? AND NOT is_open LIMIT ?"
            old = self._db.execute(query, (before, _TRACES_AT_ONCE)).fetchall()
            left = self._delete((trace for (trace,) in old), 0)
            self._db.execute("DELETE FROM gone WHERE time < ?", (before - _GONE_SECONDS,))
        return len(left) == _TRACES_AT_ONCE or len(left) < len(old)

    def _delete(self, traces: Iterable[int], down_to: float) -> list[tuple[str, str]]:
        """Until the record is this small, or the step is large enough."""
        down_to = max(down_to, self._used() - _DELETED_AT_ONCE)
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
            if self._used() <= down_to:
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
            hold = f"UPDATE traces SET stage = ? WHERE trace = ? AND stage = ? AND {AWAITED}"
            for trace in due[:_TRACES_AT_ONCE]:
                if self._holds and self._db.execute(hold, (Stage.HELD, trace, Stage.WARM)).rowcount:
                    continue
                work += seal(self._db, trace, Content.NONE if hurry and level is Content.MASKED else level)
                if work >= _MASKED_AT_ONCE:
                    break
        self._has_remains = True
        return work >= _MASKED_AT_ONCE or len(due) >= _TRACES_AT_ONCE


def delete_trace(db: sqlite3.Connection, trace: int) -> tuple[str, str]:
    """With it goes each run of which it was the last. Returns its tenant and id."""
    runs = db.execute("SELECT run FROM run_traces WHERE trace = ?", (trace,)).fetchall()
    ((tenant, trace_id),) = db.execute("DELETE FROM traces WHERE trace = ? RETURNING tenant, id", (trace,))
    db.executemany(
        "DELETE FROM runs WHERE run = ?1 AND NOT EXISTS (SELECT 1 FROM run_traces WHERE run = ?1)", runs
    )
    return tenant, trace_id
