"""Reads the record's steps without writing to it. The sidecar may be running."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from seamline.processor.checkup.survey import Trace
from seamline.store.database import StoreError, open_database
from seamline.store.history import StoredHistory
from seamline.store.record_schema import FILE_NAME, FORMAT


def recorded_traces(data: Path, most: int) -> Iterator[Trace]:
    """The traces that were last heard of, latest first, as they all stood at one moment."""
    path = data / FILE_NAME
    try:
        is_there = path.is_file() and path.stat().st_size > 0
    except OSError as error:
        raise StoreError(f"cannot open the record {path}: {error.strerror}") from error
    if not is_there:
        raise StoreError(f"{data} holds no record. Give the data folder of a sidecar that has run.")
    with closing(open_database(path, FORMAT, upgrade=False)) as db:
        try:
            db.execute("PRAGMA query_only = ON")
            db.execute("BEGIN")
            history = StoredHistory(db, key=b"")
            query = "SELECT tenant, id, is_open FROM traces ORDER BY arrival DESC, trace DESC LIMIT ?"
            for tenant, trace_id, is_open in db.execute(query, (most,)).fetchall():
                yield Trace(history.steps_to_show(tenant, trace_id), tenant, bool(is_open))
        except sqlite3.Error as error:
            raise StoreError(f"cannot read the record {path}: {error}") from error
