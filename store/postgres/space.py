"""The room that the record takes in PostgreSQL: its live rows. Dead ones are left to autovacuum."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import inf

from seamline.store.connection import Connection, OutageError
from seamline.store.postgres.locks import Lock

_SIZE = """SELECT (coalesce(sum(bytes), 0) + coalesce(pending(?1), 0))::bigint FROM sizes WHERE part = ?1"""
_FOLD = """WITH old AS (DELETE FROM sizes WHERE (SELECT count(*) FROM sizes) > 16 RETURNING part, bytes)
           INSERT INTO sizes (part, bytes) SELECT part, sum(bytes) FROM old GROUP BY part RETURNING 1"""


class ServerSpace:
    def __init__(self, db: Connection) -> None:
        self._db = db

    @contextmanager
    def turn(self) -> Iterator[bool]:
        if not self._db.execute(f"SELECT pg_try_advisory_lock({Lock.UPKEEP})").fetchone()[0]:
            yield False
            return
        try:
            self._db.execute(_FOLD)
            yield True
        finally:
            with suppress(OutageError):  # The lock has gone with the connection.
                self._db.execute(f"SELECT pg_advisory_unlock({Lock.UPKEEP})")

    def used(self) -> int:
        return int(self._db.execute(_SIZE, ("runs",)).fetchone()[0])

    def receipts(self) -> int:
        return int(self._db.execute(_SIZE, ("receipts",)).fetchone()[0])

    def room(self) -> float:
        return inf

    def give_back(self, spare: int) -> bool:
        return False

    def clear_remains(self) -> bool:
        return False
