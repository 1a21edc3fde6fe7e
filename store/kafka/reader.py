"""Reads the journal as one member of a consumer group.

Partitions have no common order, so a reader numbers entries as it hands them out. Those positions mean
nothing to another reader. An offset is committed only once all before it in its partition is done with, so
whoever owns the partition next repeats some work and misses none.
"""

import logging
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self, cast

from confluent_kafka import Message, TopicPartition

from seamline.otlp.envelope import Entry, Envelope
from seamline.otlp.signals import MalformedError, Signal
from seamline.store.kafka.client import PATIENCE_SECONDS
from seamline.store.kafka.config import KafkaConfig
from seamline.store.kafka.membership import Claim, Membership, Partition, partition_of
from seamline.store.kafka.records import Labeller, envelopes_of, sound_part, unlabelled

_log = logging.getLogger(__name__)

LOSSES = ("retention", "malformed")


@dataclass(frozen=True, slots=True)
class Fetched:
    entry: Entry
    partition: Partition
    offset: int
    """A record that holds several tenants gives several entries, always in one poll."""


class Reader:
    """Its methods raise StoreError. It stays in its group however long its owner is away."""

    def __init__(
        self,
        config: KafkaConfig,
        group: str,
        signals: Collection[Signal],
        *,
        added: bool = False,
        label: Labeller = unlabelled,
        lost: Callable[[int, str], None] = lambda records, reason: None,
    ) -> None:
        """Read the originals of `signals`, and the added spans if asked. `group` is such as "analysis".

        `lost` hears how many records will never be read, and which of LOSSES is why.
        """
        self._group, self._label, self._lost = group, label, lost
        self._added_topic = config.topics.added
        self._signals = {config.topics.of(each): each for each in signals}
        if added:
            self._signals[self._added_topic] = Signal.TRACES
        # Beyond those of any earlier reader here, which a stage may have saved.
        self._position = time.time_ns() // 1000
        self._member = Membership(config, group, self.topics)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._member.close()

    @property
    def topics(self) -> list[str]:
        return list(self._signals)

    @property
    def forfeits(self) -> int:
        """It grows whenever entries that are in hand become another member's to read."""
        return self._member.forfeits

    def wait(self, timeout: float) -> None:
        """Until there may be something to poll."""
        with self._member.present():
            self._member.fetch(timeout)

    def poll(self, timeout: float, max_bytes: int = 4 << 20, max_entries: int = 1000) -> list[Fetched]:
        """The next entries, up to the record that reaches a limit. It may return early with none."""
        member, size = self._member, 0
        fetched: list[Fetched] = []
        with member.present():
            member.fetch(timeout)
            while member.inbox and size < max_bytes and len(fetched) < max_entries:
                # Taken out only once it is accounted for, so that an error cannot skip it.
                message = member.inbox[0]
                if fetched and self._follows_gap(message):
                    break  # Asking about the gap can fail, which must not cost what is in hand.
                fetched += self._take(message)
                size += len(member.inbox.popleft())
            member.store_offsets()
        return fetched

    def commit(self, fetched: Iterable[Fetched]) -> None:
        """Be done with these, and with all before them in their partitions. Kafka hears within a second."""
        self._finish({each.partition: each.entry.position for each in fetched})

    def commit_through(self, position: int) -> None:
        with self._member.present():
            owned = dict.fromkeys(self._member.claims, position)
        self._finish(owned)

    def rewind(self) -> None:
        """Read again, under new positions, all that is not committed."""
        with self._member.present():
            self._member.rewind()

    def progress(self) -> dict[Partition, float | None]:
        """For each of its partitions, when the last entry read arrived: 0 before any, None at the end."""
        with self._member.present():
            return {key: None if c.is_at_end else c.arrival for key, c in self._member.claims.items()}

    def partitions(self) -> list[Partition]:
        """Of its topics, whoever owns them. It asks a broker."""
        with self._member.present():
            ask = self._member.consumer.list_topics
            found = {topic: ask(topic, PATIENCE_SECONDS).topics[topic].partitions for topic in self._signals}
        return sorted((topic, number) for topic, numbers in found.items() for number in numbers)

    def _finish(self, through: dict[Partition, int]) -> None:
        with self._member.present():
            for partition, claim in self._member.claims.items():
                while claim.pending and claim.pending[0][0] <= through.get(partition, 0):
                    claim.pending.popleft()
            self._member.store_offsets()

    def _follows_gap(self, message: Message) -> bool:
        expected = self._member.claims[partition_of(message)].next
        return expected is not None and (message.offset() or 0) > expected

    def _take(self, message: Message) -> list[Fetched]:
        partition, offset = partition_of(message), message.offset() or 0
        claim = self._member.claims[partition]
        if self._follows_gap(message):
            self._count_gap(partition, claim, offset)
        claim.is_at_end = message.error() is not None
        if claim.is_at_end:
            claim.next = offset
            return []
        # A writer's clock that runs ahead must not time runs out.
        now, stamp = time.time(), message.timestamp()[1] / 1000
        claim.arrival = stamp if 0 < stamp < now else now
        fetched = []
        for envelope in self._open(message):
            self._position += 1
            claim.pending.append((self._position, offset))
            fetched.append(Fetched(Entry(self._position, claim.arrival, envelope), partition, offset))
        claim.next = offset + 1
        return fetched

    def _open(self, message: Message) -> list[Envelope]:
        topic, number = partition_of(message)
        body, added = message.value() or b"", topic == self._added_topic
        signal = self._signals[topic]
        try:
            return envelopes_of(signal, body, _headers(message), self._label, added=added)
        except MalformedError as error:
            self._lost(1, "malformed")
            template = "%s passes over what it cannot read of the record at offset %d of %s[%d]: %s"
            _log.error(template, self._group, message.offset(), topic, number, error)
        with suppress(MalformedError):
            return envelopes_of(signal, sound_part(signal, body), _headers(message), self._label, added=added)
        return []

    def _count_gap(self, partition: Partition, claim: Claim, offset: int) -> None:
        """Transactions leave gaps too, so only what lies before the partition's start is lost."""
        ask = self._member.consumer.get_watermark_offsets
        start, _ = ask(TopicPartition(*partition), PATIENCE_SECONDS) or (offset, offset)
        if (records := min(start, offset) - (claim.next or 0)) > 0:
            self._lost(records, "retention")
            template = "%s will never get %d records of %s[%d]: Kafka deleted them before they were read"
            _log.error(template, self._group, records, *partition)


def _headers(message: Message) -> dict[str, str]:
    try:
        pairs = cast(list[tuple[str, bytes | None]], message.headers() or [])
    except (UnicodeDecodeError, SystemError):  # Native code may wrap the first in the second.
        raise MalformedError("the name of one of its headers is not UTF-8") from None
    values: dict[str, list[str]] = {}
    for name, value in pairs:
        values.setdefault(name.lower(), []).append((value or b"").decode(errors="replace"))
    return {name: ", ".join(each) for name, each in values.items()}
