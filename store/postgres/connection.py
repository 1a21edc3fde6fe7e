"""A connection to PostgreSQL that behaves as one to SQLite does.

How this works:
- `BEGIN` reads one snapshot. `BEGIN IMMEDIATE` writes beside other writers, under READ COMMITTED.
  `BEGIN EXCLUSIVE` waits for them all and keeps them out.
- A failed statement would abort its whole transaction. So a savepoint, the fence, follows each write, and a
  failure rolls back to it. Inside the caller's own savepoint that is left to the caller.
- Inside that savepoint a failure undoes every write anyway. So writes wait there, and travel with the next
  statement whose answer is needed.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Self

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format, TransactionStatus
from psycopg.types.numeric import Int8BinaryDumper

from seamline.store.connection import CollisionError, DisconnectedError, OutageError, ServerError
from seamline.store.postgres.dialect import translated
from seamline.store.postgres.locks import Lock
from seamline.store.postgres.values import restored

_BEGINNINGS = {
    "BEGIN": ["BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"],
    "BEGIN IMMEDIATE": ["BEGIN", f"SELECT pg_advisory_xact_lock_shared({Lock.WRITING})", "SAVEPOINT fence"],
    "BEGIN EXCLUSIVE": ["BEGIN", f"SELECT pg_advisory_xact_lock({Lock.WRITING})", "SAVEPOINT fence"],
}
_FENCE = ["RELEASE fence", "SAVEPOINT fence"]
# A deadlock, a serialization failure, a lock that was not had in time, and a row whose parent has just gone.
_COLLISIONS = ("40", "55P03", "23503")
# Bad data, a broken constraint, and a value that is too large. Any other is no fault of one trace.
_OF_THE_DATA = ("21", "22", "23", "54")
_MOST_WAITING = 5000

_Work = tuple[str, list[list[Any]]]


class _Text(Loader):
    format = Format.BINARY

    def load(self, data: Buffer) -> str | bytes:
        return restored(str(data, "utf-8"))


class _Rows:
    def __init__(self, rows: Iterable[Any] = ()) -> None:
        self._rows = iter(rows)

    def __iter__(self) -> Iterator[Any]:
        return self._rows

    def fetchone(self) -> Any:
        return next(self._rows, None)

    def fetchall(self) -> list[Any]:
        return list(self._rows)

    def close(self) -> None:
        self._rows = iter(())


class ServerConnection:
    def __init__(self, raw: psycopg.Connection[Any]) -> None:
        """`raw` is in autocommit."""
        self._raw = raw
        # Otherwise a statement is prepared once for each size of integer.
        raw.adapters.register_dumper(int, Int8BinaryDumper)
        raw.adapters.register_loader("text", _Text)
        self._cursor, self._asking = psycopg.RawCursor(raw), psycopg.RawCursor(raw)
        self._asking.format = Format.BINARY
        self._waiting: list[_Work] = []
        self._is_open = self._has_fence = False
        self._savepoints = 0
        self.round_trips = 0

    @property
    def in_transaction(self) -> bool:
        return self._is_open

    def execute(self, sql: str, values: Sequence[Any] = (), /) -> _Rows:
        if sql.startswith(("BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT", "RELEASE")):
            self._control(sql)
            return _Rows()
        statement = translated(sql)
        work = (statement.sql, [statement.bound(values)])
        if not statement.gives_rows:
            self._write(work)
            return _Rows()
        return _Rows(self._send(work, then=self._fence() if statement.writes else ())[0])

    def ask_each(self, sql: str, questions: Sequence[Sequence[Any]]) -> list[list[Any]]:
        statement = translated(sql)
        work = (statement.sql, [statement.bound(values) for values in questions])
        return self._send(work, then=self._fence() if statement.writes else ()) if questions else []

    def executemany(self, sql: str, rows: Iterable[Sequence[Any]], /) -> None:
        statement = translated(sql)
        if bound := [statement.bound(row) for row in rows]:
            self._write((statement.sql, bound))

    def close(self) -> None:
        self._raw.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, error: Any, traceback: Any, /) -> None:
        self._control("COMMIT" if kind is None else "ROLLBACK")

    def _write(self, work: _Work) -> None:
        self._waiting.append(work)
        if not self._savepoints or len(self._waiting) >= _MOST_WAITING:
            self._send(then=self._fence())

    def _fence(self) -> Sequence[str]:
        return _FENCE if self._has_fence and not self._savepoints else ()

    def _control(self, sql: str) -> None:
        if sql in _BEGINNINGS:
            self._send(then=_BEGINNINGS[sql])
            self._is_open, self._has_fence = True, sql != "BEGIN"
        elif sql.startswith("SAVEPOINT"):
            self._savepoints += 1
            self._waiting.append((sql, [[]]))
        elif sql.startswith("RELEASE"):
            self._release(sql)
        elif sql.startswith("ROLLBACK TO"):
            if not self._is_failed:
                # The savepoint itself may still be waiting.
                with suppress(ServerError):
                    self._send()
            self._waiting.clear()
            self._send(then=[sql])
        elif sql == "ROLLBACK":
            self._abandon()
        elif not self._is_open:
            raise OutageError("the transaction was rolled back")
        else:
            self._has_fence = False
            self._send(then=[sql])
            self._is_open, self._savepoints = False, 0

    def _release(self, sql: str) -> None:
        """If it fails, the savepoint still stands."""
        if self._waiting == [(sql.replace("RELEASE", "SAVEPOINT"), [[]])]:
            self._waiting.clear()
        else:
            self._send(then=[sql, *(_FENCE if self._has_fence and self._savepoints == 1 else ())])
        self._savepoints -= 1

    @property
    def _is_failed(self) -> bool:
        return self._raw.pgconn.transaction_status == TransactionStatus.INERROR

    def _send(self, question: _Work | None = None, then: Sequence[str] = ()) -> list[list[Any]]:
        """What waits, the question and then these, in one round trip."""
        waiting, self._waiting = self._waiting, []
        self.round_trips += 1
        try:
            if question and len(question[1]) == 1 and not waiting and not then:
                return [self._asking.execute(question[0], question[1][0]).fetchall()]
            with self._raw.pipeline():
                for sql, rows in waiting:
                    self._cursor.executemany(sql, rows)
                asked = [self._ask(question[0], values) for values in question[1]] if question else []
                for sql in then:
                    self._cursor.execute(sql)
            return [cursor.fetchall() for cursor in asked]
        except psycopg.Error as error:
            raise self._recover(error) from None

    def _ask(self, sql: str, values: list[Any]) -> psycopg.RawCursor[Any]:
        return psycopg.RawCursor(self._raw).execute(sql, values, binary=True)

    def _recover(self, error: psycopg.Error) -> ServerError:
        # The rest of the server's message can quote the row.
        message = error.diag.message_primary or " ".join(str(error).split())
        state = error.sqlstate or ""
        if not state.startswith(_OF_THE_DATA) or state.startswith(_COLLISIONS):
            self._abandon()
            if self._raw.closed:
                return DisconnectedError(message)
            return (CollisionError if state.startswith(_COLLISIONS) else OutageError)(message)
        if not self._has_fence:
            self._abandon()
        elif not self._savepoints:
            self._send(then=["ROLLBACK TO fence"])
        return ServerError(message)

    def _abandon(self) -> None:
        self._waiting.clear()
        self._is_open, self._has_fence, self._savepoints = False, False, 0
        if self._raw.pgconn.transaction_status != TransactionStatus.IDLE:
            # Not psycopg's own, which would forget every prepared statement.
            with suppress(psycopg.Error):
                self._raw.pgconn.exec_(b"ROLLBACK")
