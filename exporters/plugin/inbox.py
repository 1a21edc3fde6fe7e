"""Where the application's threads leave spans and log records. It takes no lock, and never waits."""

import threading
import time
from collections import deque
from itertools import count
from typing import Any

_WAKE_AT = 256
_MAX_HOLED = 10_000


class Inbox:
    def __init__(self, capacity: int) -> None:
        self.news = threading.Event()
        self.gap_end = 0.0
        """When something was last turned away whose trace there was no room to note."""
        self._capacity, self._wake_at = capacity, min(_WAKE_AT, capacity)
        self._items: deque[Any] = deque()
        self._holed: set[int] = set()
        self._turned_away, self._readings = count(), count()

    def __len__(self) -> int:
        return len(self._items)

    def put(self, item: object, trace_id: int) -> None:
        waiting = len(self._items)
        if waiting < self._capacity:
            self._items.append(item)
            if waiting + 1 == self._wake_at:
                self.news.set()
            return
        next(self._turned_away)
        if len(self._holed) < _MAX_HOLED:
            self._holed.add(trace_id)
        else:
            self.gap_end = time.time()

    def take(self, most: int) -> list[Any]:
        return [self._items.popleft() for _ in range(min(most, len(self._items)))]

    def take_holed(self) -> list[int]:
        """The traces that have lost something."""
        return [self._holed.pop() for _ in range(len(self._holed))]

    def turned_away(self) -> int:
        # `next` is the one increment that threads can share without a lock, and reading takes one too.
        return next(self._turned_away) - next(self._readings)
