"""One output's view of the journal, whichever kind that is."""

import threading
import time
from collections.abc import Collection
from typing import NamedTuple, Protocol

from seamline.otlp.envelope import Entry
from seamline.otlp.signals import Signal
from seamline.store.journal import Journal


class Stretch(NamedTuple):
    entries: list[Entry]

    end: int
    """The position to read on from."""

    now: float
    """In a backlog, time is that of the journal, or everything held would seem to be overdue."""


class Feed(Protocol):
    """Its methods raise StoreError."""

    start: int
    """The position of the last entry that was done with, when it was opened."""

    def read(self, after: int, max_bytes: int) -> Stretch:
        """What follows the end of the last stretch or, to go back, the last position advanced to."""

    def wait(self, news: threading.Event, seconds: float) -> None:
        """Until there may be more to read. Our own receivers set `news`."""

    def advance(self, position: int) -> None:
        """All up to here is done with."""

    def edition(self) -> int:
        """What was read under an earlier one is not to be sent."""


class LocalFeed:
    def __init__(self, journal: Journal, name: str, signals: Collection[Signal], *, only_added: bool) -> None:
        """Registers the cursor `name`."""
        self._journal, self._name, self._signals = journal, name, signals
        self._added = True if only_added else None
        self.start = journal.cursor(name, originals=() if only_added else signals)

    def read(self, after: int, max_bytes: int) -> Stretch:
        page = self._journal.read(after, signals=self._signals, added=self._added, max_bytes=max_bytes)
        now = page.entries[-1].arrival if page.entries else self._journal.first_arrival(page.end)
        return Stretch(page.entries, page.end, now or time.time())

    def wait(self, news: threading.Event, seconds: float) -> None:
        news.wait(seconds)

    def advance(self, position: int) -> None:
        self._journal.advance(self._name, position)

    def edition(self) -> int:
        return self._journal.edition()
