"""All that the record asks of a database. An `sqlite3.Connection` is one as it stands.

There is one body of SQL, in SQLite's dialect. `postgres/dialect.py` holds what PostgreSQL says otherwise.
Several processes may write there at once, so a statement that must hold its rows says so in a comment that
SQLite passes over: `/* FOR UPDATE */`.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol


class Rows(Protocol):
    def __iter__(self) -> Iterator[Any]: ...

    def fetchone(self) -> Any: ...

    def fetchall(self) -> list[Any]: ...

    def close(self) -> None: ...


class Connection(Protocol):
    """Outside a transaction each call commits. As a context it commits the open one, or rolls it back."""

    @property
    def in_transaction(self) -> bool: ...

    def execute(self, sql: str, values: Sequence[Any] = ..., /) -> Rows: ...

    def executemany(self, sql: str, rows: Iterable[Sequence[Any]], /) -> object: ...

    def close(self) -> None: ...

    def __enter__(self) -> object: ...

    def __exit__(self, kind: Any, error: Any, traceback: Any, /) -> bool | None: ...


def answers(db: Connection, sql: str, questions: Sequence[Sequence[Any]]) -> list[list[Any]]:
    """The rows that a statement gives for each of these values. A server is asked in one round trip."""
    if ask := getattr(db, "ask_each", None):
        return list(ask(sql, questions))
    return [db.execute(sql, values).fetchall() for values in questions]


class ServerError(Exception):
    """PostgreSQL refused a statement. Unless it is an outage, the transaction can go on without it."""


class OutageError(ServerError):
    """The server is at fault, and not what was written. The whole transaction is to be tried again."""


class DisconnectedError(OutageError):
    """The connection is lost for good."""


class CollisionError(OutageError):
    """Another writer was in the way."""


ERRORS = (sqlite3.Error, ServerError)
OUTAGES = (sqlite3.OperationalError, OutageError)
