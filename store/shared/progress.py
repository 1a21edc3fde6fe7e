"""How far each partition has been read into the record, and the clock that follows from that.

The clock is the least progress of any partition. All that arrived before it is stored, whichever replica read
it, so silence up to the clock is real. A partition that lags, or that nobody owns, holds it back.
"""

from collections.abc import Collection, Mapping
from math import inf
from typing import NamedTuple

from seamline.store.connection import Connection

Partition = tuple[str, int]

# Replicas that write no progress for this long are all down, or cut off from Kafka.
_AWAY_SECONDS = 5.0


class Progress(NamedTuple):
    next: int = 0
    """The offset after the last record that is stored."""
    stamp: float = 0.0
    """The latest timestamp of any of those records."""
    through: float = 0.0
    """All that was in the partition at this time is stored."""

    def covers(self, offset: int, stamp: float) -> bool:
        """By its time too, since offsets start again in a topic that is made anew."""
        return offset < self.next and stamp <= self.stamp


class Pauses(NamedTuple):
    """As in `OpenTraces`."""

    rooted_from: float
    rootless_from: float
    gap_end: float


class SharedProgress:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def read(self) -> dict[Partition, Progress]:
        rows = self._db.execute("SELECT topic, part, next, stamp, through FROM progress")
        return {(topic, part): Progress(*rest) for topic, part, *rest in rows}

    def clock(self, partitions: Collection[Partition]) -> float:
        known = self.read()
        return min((known.get(each, Progress()).through for each in partitions), default=0.0)

    def advance(self, reached: Mapping[Partition, Progress], now: float) -> None:
        # A partition's last owner may still be writing.
        self._db.executemany(
            """INSERT INTO progress VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (topic, part) DO UPDATE
               SET next = CASE WHEN excluded.stamp < progress.stamp
                          THEN progress.next ELSE excluded.next END,
                   stamp = greatest(progress.stamp, excluded.stamp),
                   through = greatest(progress.through, excluded.through),
                   written_at = excluded.written_at""",
            [(*partition, *progress, now) for partition, progress in sorted(reached.items())],
        )

    def pauses(self, clock: float = inf) -> Pauses:
        """A clock that is just short of a pause's end is that of a replica whose own runs a little behind."""
        *ends, gap_end = self._db.execute("SELECT rooted_from, rootless_from, gap_end FROM pauses").fetchone()
        return Pauses._make([*(clock if 0 < end - clock < _AWAY_SECONDS else end for end in ends), gap_end])

    def note_joining(self, now: float) -> None:
        """If no replica was at work, clients may have had nowhere to send to. Their silence ends no run."""
        self._db.execute(
            """UPDATE pauses SET joined_at = ?1, rooted_from = ?1, rootless_from = ?1
               WHERE joined_at < ?2 AND (SELECT max(written_at) FROM progress) < ?2""",
            (now, now - _AWAY_SECONDS),
        )

    def note_refusal(self, now: float) -> None:
        self._db.execute("UPDATE pauses SET rootless_from = greatest(rootless_from, ?)", (now,))

    def note_gap(self, end: float) -> None:
        self._db.execute("UPDATE pauses SET gap_end = greatest(gap_end, ?)", (end,))
