"""Our place in one consumer group: the partitions that we own, and how far we are in each.

Kafka takes a member that stops polling for dead, and holds up every rebalance until it has. So while the
owner is away, waiting for a backend perhaps, a thread pauses the partitions and polls in its stead.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from seamline.store.database import StoreError
from seamline.store.kafka.client import PATIENCE_SECONDS, cause, connect, failing_as
from seamline.store.kafka.config import KafkaConfig

_log = logging.getLogger(__name__)

Partition = tuple[str, int]

_AWAY_SECONDS = 1.0
_STAND_IN_EVERY = 0.25
_AT_ONCE = 1000
_SETTINGS = {
    # The client commits in the background, and as it gives a partition up, but only what we have stored.
    "enable.auto.offset.store": False,
    "auto.commit.interval.ms": 500,
    "auto.offset.reset": "earliest",
    "enable.partition.eof": True,
    # How long a killed replica's partitions go unread.
    "session.timeout.ms": 15_000,
    "fetch.wait.max.ms": 200,
    "fetch.queue.backoff.ms": 20,
    "fetch.max.bytes": 8 << 20,
    "queued.max.messages.kbytes": 8 << 10,
}


@dataclass
class Claim:
    """One partition, for as long as we own it."""

    next: int | None
    """The offset that should come next. None in a new group, before anything has come."""

    pending: deque[tuple[int, int]] = field(default_factory=deque)
    """The position and offset of each entry that is handed out and not done with."""

    arrival: float = 0.0
    is_at_end: bool = False
    stored: int | None = None

    @property
    def resume_at(self) -> int | None:
        return self.pending[0][1] if self.pending else self.next


class Membership:
    """All but `close` is for use inside `present`."""

    def __init__(self, config: KafkaConfig, group: str, topics: Sequence[str]) -> None:
        self.claims: dict[Partition, Claim] = {}
        self.inbox: deque[Message] = deque()
        """Records, and notices of a partition's end, in order."""
        self.forfeits = 0
        """How often a partition was taken away with some of it in hand."""
        self._config, self._group = config, group
        # A sticky assignment evens out only the total, and may give one replica every partition of spans.
        # It suits a webhook, whose memory of what it has told stays on one replica.
        strategy = "cooperative-sticky" if list(topics) == [config.topics.added] else "roundrobin"
        own = {"group.id": config.group_id(group), "partition.assignment.strategy": strategy}
        self.consumer = connect(Consumer, config, _SETTINGS | own)
        self.consumer.subscribe(list(topics), on_assign=self._claim, on_revoke=self._give_up)
        self._lock = threading.Lock()
        self._fetched_at = time.monotonic()
        self._paused: set[Partition] = set()
        self._closed = threading.Event()
        threading.Thread(target=self._stand_in, name=f"kafka {group}", daemon=True).start()

    @contextmanager
    def present(self) -> Iterator[None]:
        with self._lock, failing_as("read from Kafka", self._config):
            if self._closed.is_set():
                raise StoreError("cannot read from Kafka: the reader is closed")
            yield

    def close(self) -> None:
        """Commit, and hand the partitions over at once."""
        if not self._closed.is_set():
            self._closed.set()
            with self._lock, suppress(KafkaException):
                self.consumer.close()

    def fetch(self, timeout: float) -> None:
        """Fill the inbox, if it is empty."""
        if self.inbox:
            return
        if self._paused:
            self.consumer.resume([TopicPartition(*each) for each in self._paused])
            self._paused.clear()
        # `consume` would wait until it had them all.
        if (first := self.consumer.poll(timeout)) is not None:
            self._receive([first])
            self._receive(self.consumer.consume(_AT_ONCE, 0))
        self._fetched_at = time.monotonic()

    def store_offsets(self) -> None:
        for partition, claim in self.claims.items():
            if (offset := claim.resume_at) is not None and offset != claim.stored:
                with suppress(KafkaException):  # It is being taken away, and its next owner repeats a little.
                    self.consumer.store_offsets(offsets=[TopicPartition(*partition, offset)])
                    claim.stored = offset

    def rewind(self) -> None:
        """Fetch again all that is pending."""
        for partition, claim in self.claims.items():
            if claim.pending:
                offset = claim.pending[0][1]
                self.consumer.seek(TopicPartition(*partition, offset))
                self.claims[partition] = Claim(offset)
                self._discard(partition)

    def _receive(self, messages: Sequence[Message]) -> None:
        for message in messages:
            error = message.error()
            if error is not None and error.code() != KafkaError._PARTITION_EOF:
                _log.warning("%s cannot read from Kafka: %s", self._group, cause(error, self._config))
            elif partition_of(message) in self.claims:
                self.inbox.append(message)

    def _discard(self, partition: Partition) -> None:
        self.inbox = deque(each for each in self.inbox if partition_of(each) != partition)

    def _claim(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        offsets = {}
        if partitions:
            with suppress(KafkaException):  # They only serve to count what retention took.
                committed = consumer.committed(partitions, PATIENCE_SECONDS)
                offsets = {
                    (each.topic, each.partition): each.offset for each in committed if each.offset >= 0
                }
        for each in partitions:
            self.claims[each.topic, each.partition] = Claim(offsets.get((each.topic, each.partition)))

    def _give_up(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        for each in partitions:
            partition = each.topic, each.partition
            claim = self.claims.pop(partition, None)
            self.forfeits += bool(claim and claim.pending)
            self._discard(partition)
            if partition in self._paused:  # Or it would still be paused if it came back.
                self._paused.remove(partition)
                consumer.resume([each])

    def _stand_in(self) -> None:
        while not self._closed.wait(_STAND_IN_EVERY):
            with suppress(StoreError), self.present():
                if time.monotonic() - self._fetched_at < _AWAY_SECONDS:
                    continue
                if running := self.claims.keys() - self._paused:
                    self.consumer.pause([TopicPartition(*each) for each in running])
                    self._paused |= running
                    for partition in running:
                        self.claims[partition].is_at_end = False
                if (message := self.consumer.poll(0)) is not None:
                    self._receive([message])


def partition_of(message: Message) -> Partition:
    return message.topic() or "", message.partition() or 0
