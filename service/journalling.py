"""What a sidecar needs of its journal, be that a file of its own or Kafka."""

from collections.abc import Sequence
from contextlib import ExitStack
from importlib.util import find_spec
from typing import Protocol

from seamline.otlp.envelope import Envelope
from seamline.service.config import Config
from seamline.service.counters import Counters
from seamline.service.forwarder import Forwarder
from seamline.service.local_journalling import LocalJournalling
from seamline.service.output import Output
from seamline.service.status import JournalStatus
from seamline.store.database import StoreError
from seamline.store.refused import Refused


class Journalling(Protocol):
    @property
    def forwarders(self) -> Sequence[Forwarder]:
        """One for each output, not yet started."""

    def store(self, envelopes: list[Envelope]) -> None:
        """Return once all of them are durable, or raise one of a receiver's refusals."""

    def obstacle(self) -> str | None:
        """Why the last request was turned away, for as long as another like it would be."""

    def status(self) -> JournalStatus:
        """Raises StoreError."""

    def remarks(self) -> str:
        """Lines for /healthz, which anyone may read. It never blocks."""

    def tidy(self) -> None:
        """Called about once a second."""

    def scrub(self) -> None:
        """At shutdown, leave nothing in our files that has been delivered."""


def open_journalling(
    config: Config, outputs: Sequence[Output], refused: Refused, counters: Counters, stack: ExitStack
) -> Journalling:
    """Pushes its own stop. Raises StoreError."""
    if config.journal.kafka is None:
        return LocalJournalling(config, outputs, refused, counters, stack)
    if config.record.url is None:
        raise StoreError("journal.kafka needs a record that replicas can share: set record.url to PostgreSQL")
    if find_spec("confluent_kafka") is None:
        raise StoreError(
            "journal.kafka needs confluent-kafka. In a clone of Seamline, run: pip install '.[kafka]'"
        )
    from seamline.service.kafka_journalling import KafkaJournalling

    return KafkaJournalling(config, config.journal.kafka, outputs, refused, counters, stack)
