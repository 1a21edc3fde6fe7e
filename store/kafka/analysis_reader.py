"""The reader for analysis, which must also know that it has seen everything, and go back for a record."""

from collections.abc import Callable

from confluent_kafka import OFFSET_END, Consumer, KafkaError, TopicPartition

from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import Signal
from seamline.store.database import StoreError
from seamline.store.journal import ANALYSIS_CURSOR
from seamline.store.kafka.client import PATIENCE_SECONDS, cause, connect, failing_as
from seamline.store.kafka.config import KafkaConfig
from seamline.store.kafka.membership import Partition
from seamline.store.kafka.reader import Reader
from seamline.store.kafka.records import Labeller

_ASIDE = {
    "enable.auto.commit": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "error",
    # One record is wanted, at once. The client asks for more bytes if these do not hold it.
    "fetch.wait.max.ms": 5,
    "max.partition.fetch.bytes": 64 << 10,
    "queued.min.messages": 1,
}


class AnalysisReader(Reader):
    def __init__(self, config: KafkaConfig, label: Labeller, lost: Callable[[int, str], None]) -> None:
        def count(records: int, reason: str) -> None:
            self.gaps += reason == "retention"
            lost(records, reason)

        self.gaps = 0
        """How often Kafka had deleted records before they were read."""
        self._config = config
        # It never joins the group.
        self._aside = connect(Consumer, config, {**_ASIDE, "group.id": config.group_id(ANALYSIS_CURSOR)})
        super().__init__(config, ANALYSIS_CURSOR, (Signal.TRACES, Signal.LOGS), label=label, lost=count)

    def close(self) -> None:
        super().close()
        self._aside.close()

    def partitions(self) -> list[Partition]:
        """Of every topic, or the clock would run on without one."""
        found = super().partitions()
        if missing := set(self.topics) - {topic for topic, _ in found}:
            raise StoreError(f"cannot read from Kafka: it lists no partition of {min(missing)}")
        return found

    def exhausted(self) -> list[Partition]:
        """Its partitions of which all has been polled that was there when this was called.

        It asks the brokers. That nothing comes from them could also mean that they are down.
        """
        with self._member.present():
            positions = {
                key: claim.next for key, claim in self._member.claims.items() if claim.next is not None
            }
        if not positions:
            return []
        with failing_as("ask Kafka for its latest offsets", self._config):
            asked = [TopicPartition(*each, OFFSET_END) for each in positions]
            ends = self._aside.offsets_for_times(asked, PATIENCE_SECONDS)
        found = {(each.topic, each.partition): each.offset for each in ends if each.error is None}
        return [key for key, position in positions.items() if found.get(key) == position]

    def read_again(self, partition: Partition, offset: int) -> list[Envelope]:
        """Nothing, if Kafka has deleted it."""
        with failing_as("read from Kafka", self._config):
            self._aside.assign([TopicPartition(*partition, offset)])
            try:
                message = self._aside.poll(PATIENCE_SECONDS)
            finally:
                self._aside.unassign()
        if message is None:
            raise StoreError("cannot read from Kafka: no broker answers")
        if (error := message.error()) is None:
            return self._open(message) if message.offset() == offset else []
        if error.code() in (KafkaError._PARTITION_EOF, KafkaError._AUTO_OFFSET_RESET):
            return []
        raise StoreError(f"cannot read from Kafka: {cause(error, self._config)}")
