"""Opens an SQLite file of ours, brings it up to the present format, and refuses any other."""

import logging
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from pathlib import Path

from seamline.store.connection import Connection

# How long to wait for another process's write. Each is one short transaction.
_BUSY_SECONDS = 30.0
_GIVEN_BACK_AT_ONCE = 32 << 20
# SQLite needs free disk even to delete. A store that took the last of it could never drain.
_DISK_RESERVE = 256 << 20
_DISK_RESERVE_SHARE = 0.2

Migration = Sequence[str | Callable[[sqlite3.Connection], None]]
"""The statements and functions that take a file from one format to the next."""

_log = logging.getLogger(__name__)


class StoreError(Exception):
    """A store cannot be opened, read or written. The message says why."""


class FullError(StoreError):
    """A store has no room until some of what it holds has gone."""


class UnreachableError(StoreError):
    """A store's server does not answer, for now."""


class ContentionError(StoreError):
    """Another writer was in the way. Nothing of the transaction was stored, and it can be tried again."""


@dataclass(frozen=True)
class Format:
    name: str
    """What a message calls this kind of file."""

    magic: bytes
    """Four bytes, kept as SQLite's application id, that tell this kind of file from others."""

    version: int
    """The format that `schema` gives."""

    schema: Sequence[str]
    """The statements that make an empty file into one of this kind."""

    page_size: int = 4096

    migrations: Sequence[Migration] = ()
    """Each raises the format by one."""

    @property
    def latest(self) -> int:
        return self.version + len(self.migrations)


def open_database(
    path: Path, format: Format, *, durable: bool = True, upgrade: bool = True
) -> sqlite3.Connection:
    """Open or create `path`. The connection commits each statement outside a `transaction`.

    Without `durable`, a commit outlives the process but maybe not the machine, and costs no disk sync.
    Without `upgrade`, an older file stays as it is, for a reader that needs only what every format has.
    """
    try:
        # These files hold prompts. SQLite gives its side files the mode of the main one.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        connection = sqlite3.connect(path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    except (OSError, sqlite3.Error) as error:
        raise StoreError(f"cannot open the {format.name} {path}: {error}") from error
    try:
        _prepare(connection, path, format, upgrade=upgrade)
        connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
    except sqlite3.Error as error:
        connection.close()
        if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
            raise _foreign(path, format) from error
        raise StoreError(f"cannot open the {format.name} {path}: {error}") from error
    except StoreError:
        connection.close()
        raise
    return connection


@contextmanager
def transaction(connection: Connection, *, alone: bool = False) -> Iterator[None]:
    """All of the block's writes or none. It takes the write lock first, so it never fails to upgrade.

    In PostgreSQL, other writers go on meanwhile, unless it is `alone`.
    """
    connection.execute("BEGIN EXCLUSIVE" if alone else "BEGIN IMMEDIATE")
    with connection:
        yield


def disk_room(folder: Path, *, reserved: float = 1.0) -> float:
    """What may still be written, with this share of the reserve left free."""
    try:
        disk = shutil.disk_usage(folder)
    except OSError as error:
        raise StoreError(f"cannot use the data folder {folder}: {error}") from error
    reserve = min(_DISK_RESERVE, disk.total * _DISK_RESERVE_SHARE) * reserved
    # Each byte goes first to the write-ahead log, and then to the file.
    return (disk.free - reserve) / 2 if disk.total else inf


def file_usage(connection: sqlite3.Connection) -> tuple[int, int]:
    """The bytes of the file's pages that are in use, and of those that are free."""
    query = "SELECT * FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    ((pages, free, page_bytes),) = connection.execute(query)
    return (pages - free) * page_bytes, free * page_bytes


def give_back(connection: sqlite3.Connection, spare_pages: int, *, empty_log: bool) -> bool:
    """Return free pages to the file system, in a bounded step since writers wait. True if more are left."""
    excess: int = connection.execute("PRAGMA freelist_count").fetchone()[0] - spare_pages
    step = _GIVEN_BACK_AT_ONCE // int(connection.execute("PRAGMA page_size").fetchone()[0])
    if excess > 0:
        # Only a script runs this pragma to its end.
        connection.executescript(f"PRAGMA incremental_vacuum({min(excess, step)})")
    if not empty_log:
        return excess > step
    # It has to wait for readers, and writers would wait with it.
    connection.execute("PRAGMA busy_timeout = 100")
    try:
        is_busy = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    finally:
        connection.execute(f"PRAGMA busy_timeout = {int(_BUSY_SECONDS * 1000)}")
    return excess > step or bool(is_busy)


def format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _prepare(connection: sqlite3.Connection, path: Path, format: Format, *, upgrade: bool) -> None:
    application_id = int.from_bytes(format.magic, signed=True)
    if _is_blank(connection):
        connection.execute(f"PRAGMA page_size = {format.page_size}")
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
        _use_log(connection)
        with transaction(connection):
            if _is_blank(connection):  # Another process may have been quicker.
                for statement in format.schema:
                    connection.execute(statement)
                connection.execute(f"PRAGMA application_id = {application_id}")
                _migrate(connection, format, format.version)
    if connection.execute("PRAGMA application_id").fetchone()[0] != application_id:
        raise _foreign(path, format)
    if upgrade and format.version <= format_of(connection) < format.latest:
        _upgrade(connection, path, format)
    version = format_of(connection)
    if not format.version <= version <= format.latest:
        age = "a newer" if version > format.latest else "an older"
        raise StoreError(
            f"{path} has {format.name} format {version}, from {age} Seamline; this one reads format "
            f"{format.latest}. Run that version, or choose another data folder."
        )


def _use_log(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for a lock on this one change, and another process may be making the file too."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return


def _upgrade(connection: sqlite3.Connection, path: Path, format: Format) -> None:
    """In one transaction, so that a failure or a kill leaves the file as it was."""
    try:
        with transaction(connection):
            # Another process may have been quicker.
            if (version := format_of(connection)) < format.latest:
                _log.info("upgrading the %s from format %d to %d", format.name, version, format.latest)
                _migrate(connection, format, version)
    except (sqlite3.Error, ValueError, LookupError) as error:
        raise StoreError(
            f"cannot upgrade the {format.name} {path} to format {format.latest}: {error}. It is unchanged."
        ) from error


def _migrate(connection: sqlite3.Connection, format: Format, version: int) -> None:
    for migration in format.migrations[version - format.version :]:
        for step in migration:
            if isinstance(step, str):
                connection.execute(step)
            else:
                step(connection)
    connection.execute(f"PRAGMA user_version = {format.latest}")


def _is_blank(connection: sqlite3.Connection) -> bool:
    return connection.execute("SELECT 1 FROM sqlite_master").fetchone() is None


def _foreign(path: Path, format: Format) -> StoreError:
    return StoreError(f"{path} is not a Seamline {format.name}. Move it away, or choose another data folder.")
