"""The room that the record takes, and how it is given back."""

import shutil
import sqlite3
from contextlib import AbstractContextManager, nullcontext
from math import inf
from pathlib import Path
from typing import Protocol

from seamline.store.connection import Connection
from seamline.store.database import disk_room, file_usage, give_back, transaction
from seamline.store.place import Place
from seamline.store.record_schema import FORMAT

_LOG_SHARE = 1 / 16
_LOG_BYTES = 8 << 20


class Space(Protocol):
    def turn(self) -> AbstractContextManager[bool]:
        """False while another process is doing the upkeep."""

    def used(self) -> int:
        """In bytes, less the receipts, which have room of their own."""

    def receipts(self) -> int:
        """Their bytes, by an estimate that errs on the high side."""

    def room(self) -> float:
        """How large the whole record could be on its disk."""

    def give_back(self, spare: int) -> bool:
        """Return some of the free room beyond these bytes. True if more is left."""

    def clear_remains(self) -> bool:
        """Lose the bytes of deleted rows. True if some may be left, and another try could help."""


def space_of(db: Connection, place: Place, cap: float) -> Space:
    if isinstance(db, sqlite3.Connection) and isinstance(place, Path):
        return _FileSpace(db, place, cap)
    from seamline.store.postgres.space import ServerSpace

    return ServerSpace(db)


class _FileSpace:
    def __init__(self, db: sqlite3.Connection, data: Path, cap: float) -> None:
        self._db, self._data = db, data
        log_bytes = int(min(_LOG_BYTES, cap * _LOG_SHARE, shutil.disk_usage(data).total / 64 or inf))
        db.execute(f"PRAGMA wal_autocheckpoint = {log_bytes // FORMAT.page_size}")
        db.execute(f"PRAGMA journal_size_limit = {log_bytes}")

    def turn(self) -> AbstractContextManager[bool]:
        return nullcontext(True)

    def used(self) -> int:
        return max(0, file_usage(self._db)[0] - self.receipts())

    def receipts(self) -> int:
        return int(self._db.execute("SELECT value FROM state WHERE name = 'receipt_bytes'").fetchone()[0])

    def room(self) -> float:
        # It never takes the disk that the journal needs in order to drain.
        return sum(file_usage(self._db)) + disk_room(self._data, reserved=0.5)

    def give_back(self, spare: int) -> bool:
        return give_back(self._db, spare // FORMAT.page_size, empty_log=False)

    def clear_remains(self) -> bool:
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
        return give_back(self._db, 0, empty_log=True)
