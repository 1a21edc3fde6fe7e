"""Asks the brokers about our topics, and about how far behind a consumer group is."""

import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import astuple
from typing import NamedTuple

from confluent_kafka import Consumer, ConsumerGroupTopicPartitions, KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource, NewTopic, OffsetSpec

from seamline.store.database import StoreError
from seamline.store.kafka.client import PATIENCE_SECONDS, connect, failing_as
from seamline.store.kafka.config import KafkaConfig
from seamline.store.kafka.membership import Partition

# To learn when a record arrived, it has to be fetched. So each look fetches only a few.
_PEEKS = 8
_BROKERS_DEFAULT = -1


class Behind(NamedTuple):
    records: int = 0
    since: float | None = None
    """When the oldest of them arrived."""


Extents = Mapping[Partition, range]
"""The offsets that each partition holds."""


class Cluster:
    """For one thread at a time. Its methods raise StoreError."""

    def __init__(self, config: KafkaConfig) -> None:
        self._config = config
        self._admin = connect(AdminClient, config, {})
        # It joins no group and commits nothing.
        peeking = {"enable.auto.commit": False, "fetch.wait.max.ms": 10, "max.partition.fetch.bytes": 1024}
        peeking |= {"queued.min.messages": 1}
        self._peeker = connect(Consumer, config, {**peeking, "group.id": config.group_id("analysis")})
        self._waiting: dict[str, dict[tuple[Partition, int], float | None]] = {}

    def close(self) -> None:
        self._peeker.close()

    def partitions(self) -> list[Partition]:
        """Of all our topics."""
        try:
            with failing_as(f"reach Kafka at {', '.join(self._config.brokers)}", self._config):
                known = self._admin.list_topics(timeout=PATIENCE_SECONDS).topics
        finally:
            self._admin.poll(0)  # Logs the cause, such as a wrong password.
        ours = (name for name in astuple(self._config.topics) if name in known)
        return [(name, number) for name in ours for number in known[name].partitions]

    def prepare(self) -> None:
        """Create the topics that are missing, and check that each takes our records."""
        for name in self._missing():
            self._create(name)
        # Brokers hear of a topic a moment later. A reader that came first would not look again for a while.
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._missing() and time.monotonic() < deadline:
            time.sleep(0.1)
        for name in astuple(self._config.topics):
            self._check_limit(name)

    def extents(self, partitions: Collection[Partition]) -> Extents:
        starts, ends = (self._offsets(partitions, at) for at in (OffsetSpec.earliest(), OffsetSpec.latest()))
        return {each: range(starts[each], ends[each]) for each in partitions}

    def behind(self, group: str, topics: Collection[str], extents: Extents) -> Behind:
        """By what the group has committed, so it speaks for all replicas."""
        wanted = [TopicPartition(*each) for each in extents if each[0] in topics]
        if not wanted:
            return Behind()
        with failing_as(f"read the offsets of {group}", self._config):
            question = ConsumerGroupTopicPartitions(self._config.group_id(group), wanted)
            (answer,) = self._admin.list_consumer_group_offsets(
                [question], request_timeout=PATIENCE_SECONDS
            ).values()
            committed = {
                (each.topic, each.partition): each.offset for each in answer.result().topic_partitions
            }
        unread = {key: range(max(at, extents[key].start), extents[key].stop) for key, at in committed.items()}
        counts = {(key, offsets.start): len(offsets) for key, offsets in unread.items() if offsets}
        before = self._waiting.get(group, {})
        waiting = self._waiting[group] = {each: before.get(each) for each in counts}
        # Those that have not moved come first, since a stuck partition may hold only a little.
        unknown = [each for each, arrival in waiting.items() if arrival is None]
        for each in sorted(unknown, key=lambda each: (each not in before, -counts[each]))[:_PEEKS]:
            waiting[each] = self._arrival(*each)
        return Behind(sum(counts.values()), min(filter(None, waiting.values()), default=None))

    def _missing(self) -> list[str]:
        present = {name for name, _ in self.partitions()}
        return [name for name in astuple(self._config.topics) if name not in present]

    def _create(self, name: str) -> None:
        # With one partition, one replica sees every finding, and a webhook groups them as one sidecar would.
        count = 1 if name == self._config.topics.added else _BROKERS_DEFAULT
        with failing_as(f"create the missing Kafka topic {name}", self._config):
            try:
                topic = NewTopic(name, count, _BROKERS_DEFAULT)
                self._admin.create_topics([topic], request_timeout=2 * PATIENCE_SECONDS)[name].result()
            except KafkaException as error:
                if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:  # Another replica was quicker.
                    raise

    def _check_limit(self, name: str) -> None:
        with suppress(KafkaException, KeyError):  # We may not be allowed to ask.
            topic = ConfigResource(ConfigResource.Type.TOPIC, name)
            settings = self._admin.describe_configs([topic], request_timeout=PATIENCE_SECONDS)[topic].result()
            if (kib := int(settings["max.message.bytes"].value) // 1024) < self._config.max_record_kib:
                raise StoreError(
                    f"the Kafka topic {name} takes records of only {kib} KiB. "
                    "Raise its max.message.bytes, or lower journal.kafka.max_record_kib"
                )

    def _offsets(self, partitions: Collection[Partition], at: OffsetSpec) -> dict[Partition, int]:
        if not partitions:
            return {}
        with failing_as("read the topics' offsets", self._config):
            question = {TopicPartition(*each): at for each in partitions}
            answers = self._admin.list_offsets(question, request_timeout=PATIENCE_SECONDS)
            return {(each.topic, each.partition): answer.result().offset for each, answer in answers.items()}

    def _arrival(self, partition: Partition, offset: int) -> float | None:
        with failing_as("read from Kafka", self._config):
            self._peeker.assign([TopicPartition(*partition, offset)])
            message = self._peeker.poll(1.0)
            self._peeker.unassign()
        if message is None or message.error() is not None:
            return None
        return max(message.timestamp()[1], 0) / 1000 or None
