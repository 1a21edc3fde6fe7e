"""Keeps receipts within a retention and a size of their own, in bounded steps."""

import logging

from seamline.processor.settings import Settings
from seamline.store.connection import Connection
from seamline.store.database import transaction
from seamline.store.receipts import PLAIN, HashKey

_AT_ONCE = 2000
_RELIEVED = 0.95

_log = logging.getLogger(__name__)


class ReceiptUpkeep:
    """Each method returns how many receipts it changed. There may be more to do until that is none."""

    def __init__(self, db: Connection, settings: Settings, key: HashKey | None) -> None:
        self._db, self._settings = db, settings
        self._key = key
        self._keyed_through = 0

    def expire(self, now: float) -> int:
        before = now - self._settings.receipt_retention_days * 86400
        query = "SELECT receipt FROM receipts WHERE arrival < ? LIMIT ?"
        return self._delete(self._db.execute(query, (before, _AT_ONCE)).fetchall())

    def make_room(self, size: int, on_disk: float) -> int:
        limit = self._settings.receipt_mib
        cap = min(limit * 2**20, on_disk)
        if size <= cap:
            return 0
        rows = []
        query = "SELECT receipt, size FROM receipts ORDER BY arrival LIMIT ?"
        for row, own in self._db.execute(query, (_AT_ONCE,)).fetchall():
            if size > cap * _RELIEVED:
                rows.append((row,))
                size -= own
        fix = "Free some disk" if cap < limit * 2**20 else f"Raise analysis.receipt_mib from {limit:g}"
        _log.warning("the oldest receipts leave the record early. %s.", fix, extra={"receipts": len(rows)})
        return self._delete(rows)

    def key_plain_hashes(self) -> int:
        """Those that were written under a laxer setting."""
        if self._key is None:
            return 0
        query = """SELECT receipt, id, input_hash FROM receipts WHERE receipt > ? AND input_hash GLOB ?
                   ORDER BY receipt LIMIT ?"""
        rows = self._db.execute(query, (self._keyed_through, f"{PLAIN}*", _AT_ONCE)).fetchall()
        if not rows:
            self._key = None
            return 0
        with transaction(self._db):
            self._db.executemany(
                "UPDATE receipts SET input_hash = ? WHERE receipt = ?",
                [(self._key.keyed(plain, receipt_id), row) for row, receipt_id, plain in rows],
            )
        self._keyed_through = rows[-1][0]
        return len(rows)

    def _delete(self, rows: list[tuple[int]]) -> int:
        if rows:
            with transaction(self._db):
                self._db.executemany("DELETE FROM receipts WHERE receipt = ?", rows)
        return len(rows)
