"""Looks at a data folder as someone with the disk would."""

import sqlite3
import subprocess
from contextlib import closing

from seamline.store import record_opening
from seamline.store.postgres.schema import TABLES
from seamline.store.receipt_reader import Selection, stored_receipts


def receipts(data):
    with stored_receipts(data, Selection()) as (found, _):
        return list(found)


def rows(data, query):
    with closing(record_opening.open_to_read(data)) as db:
        return db.execute(query).fetchall()


def tables(data):
    with closing(record_opening.open_to_read(data)) as db:
        if not isinstance(db, sqlite3.Connection):
            return list(TABLES)
        return [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]


def row_counts(data):
    counts = ", ".join(f"(SELECT count(*) FROM {name})" for name in tables(data))
    return dict(zip(tables(data), rows(data, f"SELECT {counts}")[0], strict=True))


def contents(data):
    # In another process, since closing a file here would drop this one's SQLite locks on it.
    return {
        path.name: subprocess.run(["cat", path], capture_output=True, check=False).stdout
        for path in data.iterdir()
    }


def record_bytes(data):
    return b"".join(content for name, content in contents(data).items() if name.startswith("record.db"))


def holding(data, *needles):
    """(file, needle) for each of these texts that is in the raw bytes of a file."""
    return {
        (name, each)
        for name, content in contents(data).items()
        for each in needles
        if each.encode() in content
    }


def record_size(data):
    return sum(path.stat().st_size for path in data.glob("record.db*") if not path.name.endswith("-shm"))
