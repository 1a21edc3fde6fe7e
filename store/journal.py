"""The journal: every accepted request, in order, until each reader is past it.

An entry's position only grows and is never reused. A reader has a named cursor, the position of the last
entry that it is done with. It reads after that position, and advances once the work is safe elsewhere,
so a crash repeats work and loses none. Any number of threads and processes may use one journal.

Appends are synced to disk before they return. Cursor moves are not: losing one to a power cut only repeats
a delivery.

A full journal takes nothing more, and never makes room by itself: that is for its readers to agree to.
"""

import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import NamedTuple, Self

import orjson

from seamline.otlp.envelope import Entry, Envelope
from seamline.otlp.signals import Signal
from seamline.store.database import (
    Format,
    FullError,
    StoreError,
    disk_room,
    file_usage,
    give_back,
    open_database,
    transaction,
)

FILE_NAME = "journal.db"
ANALYSIS_CURSOR = "analysis"

_PAGE_BYTES = 65536

_FORMAT = Format(
    name="journal",
    magic=b"SLjr",
    version=1,
    schema=(
        # The body comes last, so that a reader can pass over an entry without loading it.
        """CREATE TABLE entries (
            position INTEGER PRIMARY KEY AUTOINCREMENT,
            arrival REAL NOT NULL,
            signal TEXT NOT NULL,
            added INTEGER NOT NULL,
            items INTEGER NOT NULL,
            tenant TEXT NOT NULL,
            headers BLOB NOT NULL,
            body BLOB NOT NULL
        )""",
        "CREATE TABLE cursors (name TEXT PRIMARY KEY, position INTEGER NOT NULL, originals TEXT)",
        "CREATE TABLE rewrites (edition INTEGER PRIMARY KEY)",
    ),
    # Writing a large request costs a third of what it does with 4 KB pages.
    page_size=_PAGE_BYTES,
)

# Free pages kept for the next entries, 64 MiB. The rest goes back to the file system.
_SPARE_PAGES = 1024
# The write-ahead log is copied into the file at this size, or sooner under a small cap or on a small disk.
_LOG_BYTES = 16 << 20
# The rest is a reserve, so that a backlog stops neither analysis nor the signals that have no part in it.
_SHARE_FOR_ORIGINALS = 0.9
# Measuring the room costs as much as a small append. Far from any limit, one measure does for a moment.
_AMPLE_BYTES, _AMPLE_SECONDS = 256 << 20, 0.05


class Backlog(NamedTuple):
    requests: int
    items: int
    bytes: int


@dataclass(frozen=True, slots=True)
class Page:
    entries: list[Entry]

    end: int
    """The last position looked at. It is past the last entry where others were filtered out."""


@dataclass
class _Commit:
    """The appends that share one disk sync."""

    rows: list[tuple[float, str, bool, int, str, bytes, bytes]] = field(default_factory=list)
    size: int = 0
    done: bool = False
    error: BaseException | None = None


class Journal:
    def __init__(self, data: Path, max_bytes: float = inf) -> None:
        """Open the journal in the folder `data`, creating both if need be."""
        self._path = data / FILE_NAME
        self._max_bytes = max_bytes
        self._writer = open_database(self._path, _FORMAT)
        self._reader = open_database(self._path, _FORMAT, durable=False)
        # Zeroing freed pages writes every entry twice, and the next entries overwrite them anyway.
        self._reader.execute("PRAGMA secure_delete = FAST")
        log_bytes = min(_LOG_BYTES, max_bytes / 16, shutil.disk_usage(data).total / 32 or inf)
        for connection in (self._writer, self._reader):
            connection.execute(f"PRAGMA wal_autocheckpoint = {int(log_bytes // _PAGE_BYTES) + 1}")
            connection.execute(f"PRAGMA journal_size_limit = {2 * int(log_bytes)}")
        # One lock for all of this process's writes, since SQLite waits for its own by sleeping.
        self._writing = threading.Lock()
        self._reading = threading.Lock()
        self._joining = threading.Lock()
        self._next = self._syncing = _Commit()
        self._swept = dict.fromkeys(Signal, 0)
        self._ample_room = self._ample_until = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._writing, self._reading:
            self._reader.close()
            self._writer.close()

    def append(
        self, envelopes: Sequence[Envelope], arrival: float | None = None, *, reserve: bool = False
    ) -> None:
        """Store all of `envelopes` or none, and return once they are on disk.

        Threads that arrive during one sync share the next. Raises FullError, or another StoreError.
        Added spans may always use the `reserve`.
        """
        size = sum(len(each.body) for each in envelopes)
        with self._joining:
            self._check_room(size, reserve=reserve or all(each.added for each in envelopes))
            stamp = time.time() if arrival is None else arrival
            commit = self._next
            commit.size += size
            commit.rows += [
                (stamp, e.signal.value, e.added, e.items, e.tenant, orjson.dumps(e.headers), e.body)
                for e in envelopes
            ]
        with self._writing:
            if not commit.done:
                with self._joining:
                    self._next, self._syncing = _Commit(), commit
                self._write(commit)
        if commit.error is not None:
            raise StoreError(f"cannot write to the journal {self._path}: {commit.error}") from commit.error

    def _check_room(self, size: int, *, reserve: bool) -> None:
        self._ample_room -= 2 * (size + _PAGE_BYTES)
        if self._ample_room > 0 and time.monotonic() < self._ample_until:
            return
        used, room = self.space(reserve=reserve)
        coming = self._syncing.size + self._next.size
        self._ample_room = 0 if reserve else room - coming - size - _AMPLE_BYTES
        self._ample_until = time.monotonic() + _AMPLE_SECONDS
        # An empty journal always tries, or a request that is larger than the cap would come back for ever.
        if coming + size > room and (coming or self.first_arrival(0) is not None):
            if used + coming + size > self._max_bytes * _SHARE_FOR_ORIGINALS:
                raise FullError(f"the journal {self._path} is full, at {used / 2**20:.0f} MiB")
            raise FullError(f"the disk that holds the journal {self._path} is nearly full")

    def space(self, *, reserve: bool = False) -> tuple[int, float]:
        """The bytes in use, and the room that is left under the cap and on the disk."""
        with self._connection() as connection:
            used, free = file_usage(connection)
        cap = self._max_bytes * (1 if reserve else _SHARE_FOR_ORIGINALS)
        on_disk = disk_room(self._path.parent, reserved=0.5 if reserve else 1) + free
        return used, max(0.0, min(cap - used, on_disk))

    def _write(self, commit: _Commit) -> None:
        commit.done = True
        try:
            with transaction(self._writer):
                self._writer.executemany(
                    "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", commit.rows
                )
        except BaseException as error:
            commit.error = error  # Whatever it was, the other threads must not acknowledge.
            if not isinstance(error, sqlite3.Error):
                raise
        finally:
            commit.rows, commit.size = [], 0

    def read(
        self,
        after: int,
        *,
        signals: Collection[Signal] = tuple(Signal),
        added: bool | None = None,
        max_bytes: int = 4 << 20,
        max_entries: int = 1000,
    ) -> Page:
        """The entries that follow position `after`: as many as fit the limits, and at least one if any.

        `added` keeps only the entries that we made (True), or only the originals (False).
        """
        entries: list[Entry] = []
        end, size = after, 0
        with self._connection() as connection:
            query = """SELECT position, arrival, signal, added, items, tenant, headers, length(body)
                       FROM entries WHERE position > ? ORDER BY position LIMIT ?"""
            with closing(connection.execute(query, (after, max_entries))) as rows:
                for position, arrival, signal, ours, items, tenant, headers, length in rows:
                    if signal in signals and added in (None, ours):
                        size += length
                        if entries and size > max_bytes:
                            break
                        with connection.blobopen("entries", "body", position, readonly=True) as blob:
                            body = blob.read()
                        pairs = tuple((name, value) for name, value in orjson.loads(headers))
                        envelope = Envelope(Signal(signal), body, pairs, tenant, bool(ours), items)
                        entries.append(Entry(position, arrival, envelope))
                    end = position
        return Page(entries, end)

    def head(self) -> int:
        """The position of the last entry ever appended, or 0."""
        with self._connection() as connection:
            row = connection.execute("SELECT seq FROM sqlite_sequence WHERE name = 'entries'").fetchone()
        return int(row[0]) if row else 0

    def first_arrival(self, after: int) -> float | None:
        """When the entry that follows a position arrived, if there is one."""
        with self._connection() as connection:
            query = "SELECT arrival FROM entries WHERE position > ? ORDER BY position LIMIT 1"
            row = connection.execute(query, (after,)).fetchone()
        return float(row[0]) if row else None

    def waiting(self, after: int) -> int:
        """At most this many entries follow a position."""
        with self._connection() as connection:
            query = "SELECT min(position) FROM entries WHERE position > ?"
            ((first,),) = connection.execute(query, (after,))
        return 0 if first is None else self.head() - int(first) + 1

    def backlog(
        self,
        after: int,
        through: int,
        *,
        signals: Collection[Signal] = tuple(Signal),
        added: bool | None = None,
    ) -> Backlog:
        """What `read` would give between two positions."""
        total = Backlog(0, 0, 0)
        for _, _, signal, ours, items, length in self._outline(after, through):
            if signal in signals and added in (None, ours):
                total = Backlog(total.requests + 1, total.items + items, total.bytes + length)
        return total

    def reach(self, after: int, through: int, *, size: float = inf, before: float = inf) -> int:
        """The position at which the entries after `after` come to `size` bytes, or reach a time."""
        for position, arrival, _, _, _, length in self._outline(after, through):
            if size <= 0 or arrival >= before:
                break
            after, size = position, size - length
        return after

    def _outline(self, after: int, through: int) -> Iterator[tuple[int, float, str, bool, int, int]]:
        """Entries without their bodies, a few at a time, so that appends go on meanwhile."""
        query = """SELECT position, arrival, signal, added, items, length(body) FROM entries
                   WHERE position > ? AND position <= ? ORDER BY position LIMIT 500"""
        while True:
            with self._connection() as connection:
                rows = connection.execute(query, (after, through)).fetchall()
            if not rows:
                return
            yield from rows
            after = rows[-1][0]

    def cursors(self) -> dict[str, int]:
        with self._connection() as connection:
            return dict(connection.execute("SELECT name, position FROM cursors"))

    def cursor(self, name: str, *, originals: Collection[Signal] | None = None) -> int:
        """Where the reader `name` stands. A new reader is registered, before the oldest entry held.

        If it names the signals of which it reads `originals`, it holds no others back.
        """
        wanted = None if originals is None else " ".join(originals)
        with self._writing, self._connection() as connection:
            # Read first, so that a sidecar can start on a full disk, and drain.
            query = "SELECT position, originals FROM cursors WHERE name = ?"
            row = connection.execute(query, (name,)).fetchone()
            if row is None or row[1] != wanted:
                register = "INSERT INTO cursors VALUES (?1, 0, ?2) ON CONFLICT DO UPDATE SET originals = ?2"
                connection.execute(register, (name, wanted))
        return int(row[0]) if row else 0

    def advance(self, name: str, position: int) -> None:
        """Move a cursor forward, and delete the entries that every reader is now past."""
        with self._writing, self._connection() as connection, transaction(connection):
            connection.execute(
                """INSERT INTO cursors VALUES (?, ?, NULL)
                   ON CONFLICT DO UPDATE SET position = max(position, excluded.position)""",
                (name, position),
            )
            self._trim(connection)

    def forget(self, name: str) -> None:
        """Remove a reader, so that it holds no entries back."""
        with self._writing, self._connection() as connection, transaction(connection):
            connection.execute("DELETE FROM cursors WHERE name = ?", (name,))
            self._trim(connection)

    def pages(self) -> Iterator[Page]:
        """All that is held now, whatever is appended meanwhile."""
        position, head = 0, self.head()
        while position < head and (page := self.read(position)).entries:
            yield page
            position = page.end

    def rewrite(self, change: Callable[[Envelope], Envelope | None]) -> int:
        """Replace or, for None, delete entries in place. Returns how many were touched."""
        touched = 0
        for page in self.pages():
            changed = [(each, change(each.envelope)) for each in page.entries]
            with self._writing, self._connection() as connection, transaction(connection):
                for entry, new in changed:
                    if new is None:
                        connection.execute("DELETE FROM entries WHERE position = ?", (entry.position,))
                    elif new != entry.envelope:
                        update = "UPDATE entries SET body = ?, items = ? WHERE position = ?"
                        connection.execute(update, (new.body, new.items, entry.position))
                    touched += new != entry.envelope
        with self._writing, self._connection() as connection:
            connection.execute("INSERT INTO rewrites VALUES (NULL)")
        return touched

    def edition(self) -> int:
        """It grows with each `rewrite`. What was read under an earlier one is not to be sent."""
        with self._connection() as connection:
            return int(connection.execute("SELECT coalesce(max(edition), 0) FROM rewrites").fetchone()[0])

    def shrink(self, *, thoroughly: bool = False) -> bool:
        """Give back some of the disk space that a backlog took. True if there is more to do.

        `thoroughly` keeps no spare pages and empties the write-ahead log, so no deleted byte stays in a file.
        """
        with self._writing, self._connection() as connection:
            return give_back(connection, 0 if thoroughly else _SPARE_PAGES, empty_log=thoroughly)

    def _trim(self, connection: sqlite3.Connection) -> None:
        readers = connection.execute("SELECT position, originals FROM cursors").fetchall()
        by_all = min((position for position, _ in readers), default=0)
        connection.execute("DELETE FROM entries WHERE position <= ?", (by_all,))
        for signal in Signal:
            unwanted = min((at for at, wanted in readers if wanted is None or signal in wanted), default=0)
            if unwanted > max(by_all, self._swept[signal]):
                sweep = (
                    "DELETE FROM entries WHERE position > ? AND position <= ? AND signal = ? AND NOT added"
                )
                connection.execute(sweep, (self._swept[signal], unwanted, signal.value))
                self._swept[signal] = unwanted

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with self._reading:
            try:
                yield self._reader
            except sqlite3.Error as error:
                raise StoreError(f"cannot use the journal {self._path}: {error}") from error
