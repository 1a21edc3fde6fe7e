"""Opens the record, wherever it is, and turns its database's errors into ours."""

import secrets
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from seamline.store.connection import ERRORS, CollisionError, Connection, DisconnectedError
from seamline.store.database import ContentionError, StoreError, UnreachableError, format_of, open_database
from seamline.store.lock import is_held
from seamline.store.place import Place, Server
from seamline.store.record_schema import FILE_NAME, FORMAT

_UPGRADE_SECONDS = 5.0
_KINDS: dict[type, type[StoreError]] = {CollisionError: ContentionError, DisconnectedError: UnreachableError}


def open_record(place: Place) -> tuple[Connection, bytes]:
    """A connection that writes, and the record's key. Use it inside `store_errors`."""
    db = _opened(place)
    try:
        if isinstance(place, Path):
            db.execute("PRAGMA foreign_keys = ON")
            db.execute("PRAGMA secure_delete = ON")
        # Read first, so that a record can be opened on a full disk.
        if not record_key(db):
            start = "INSERT OR IGNORE INTO state VALUES ('key', ?), ('cursor', 0), ('gap_end', 0)"
            db.execute(start, (secrets.token_bytes(32),))
        return db, record_key(db)
    except ERRORS:
        db.close()
        raise


def open_to_read(place: Place, *, upgrade: bool = False) -> Connection:
    """A record that is there already. Without `upgrade`, an older file stays as it is.

    An older format lacks only indexes and receipts, and an older sidecar may be writing it.
    """
    if isinstance(place, Server):
        return _connect(place, create=False)
    path = place / FILE_NAME
    try:
        is_there = path.is_file() and path.stat().st_size > 0
    except OSError as error:
        raise StoreError(f"cannot open the record {path}: {error.strerror}") from error
    if not is_there:
        raise StoreError(f"{place} holds no record. Give the data folder of a sidecar that has run.")
    if upgrade:
        spare_older_sidecar(place)
    db = open_database(path, FORMAT, upgrade=upgrade)
    with store_errors("read", place):
        db.execute("PRAGMA query_only = ON")
    return db


def prepare_record(place: Place) -> None:
    """Make or upgrade it, and so learn whether it can be used."""
    _opened(place).close()


def record_key(db: Connection) -> bytes:
    """Empty while a sidecar is only now making the record."""
    rows = db.execute("SELECT value FROM state WHERE name = 'key'").fetchall()
    return bytes(rows[0][0]) if rows else b""


def spare_older_sidecar(data: Path) -> None:
    """For a command that would upgrade the record. An older sidecar would go on writing the old format."""
    deadline = time.monotonic() + _UPGRADE_SECONDS
    while is_held(data) and (data / FILE_NAME).exists():
        with (
            store_errors("open", data),
            closing(open_database(data / FILE_NAME, FORMAT, upgrade=False)) as db,
        ):
            if format_of(db) == FORMAT.latest:
                return
        if time.monotonic() > deadline:
            raise StoreError(
                f"the sidecar on {data} is an older Seamline, or is still upgrading its record. "
                "Restart it with this version or stop it, and try again."
            )
        time.sleep(0.1)


@contextmanager
def store_errors(verb: str, place: Place) -> Iterator[None]:
    try:
        yield
    except ERRORS as error:
        kind = _KINDS.get(type(error), StoreError)
        where = place / FILE_NAME if isinstance(place, Path) else place
        raise kind(f"cannot {verb} the record {where}: {error}") from error


def _opened(place: Place) -> Connection:
    if isinstance(place, Server):
        return _connect(place, create=True)
    return open_database(place / FILE_NAME, FORMAT)


def _connect(server: Server, *, create: bool) -> Connection:
    try:
        from seamline.store.postgres.opening import connect
    except ImportError as error:
        cause = str(error).partition("\n")[0]
        raise StoreError(
            f"a record in PostgreSQL needs psycopg ({cause}). "
            "In a clone of Seamline, run: pip install '.[postgres]'"
        ) from error
    return connect(server, create=create)
