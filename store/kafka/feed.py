"""A consumer group as an output's feed."""

import threading
import time
from math import inf

from seamline.store.feed import Stretch
from seamline.store.kafka.reader import Reader


class KafkaFeed:
    start = 0

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._end: float = self.start

    def read(self, after: int, max_bytes: int) -> Stretch:
        if after < self._end:
            self._reader.rewind()
        self._end = inf  # If the poll fails halfway, what it had taken is read again.
        entries = [each.entry for each in self._reader.poll(0, max_bytes)]
        self._end = end = entries[-1].position if entries else after
        return Stretch(entries, end, entries[-1].arrival if entries else time.time())

    def wait(self, news: threading.Event, seconds: float) -> None:
        self._reader.wait(seconds)

    def advance(self, position: int) -> None:
        self._reader.commit_through(position)

    def edition(self) -> int:
        return self._reader.forfeits
