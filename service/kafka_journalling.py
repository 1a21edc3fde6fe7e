"""The journal as Kafka topics that replicas share. Each output is a consumer group across them all."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from math import inf
from pathlib import Path

from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import Signal
from seamline.receivers.refusals import TooLargeError, UnavailableError
from seamline.service.admission import DOUBT_SECONDS
from seamline.service.config import Config
from seamline.service.counters import Counters
from seamline.service.forwarder import Forwarder
from seamline.service.housekeeping import EXPIRE_EVERY, expire_refused
from seamline.service.kafka_readers import ANALYSED, labeller
from seamline.service.kafka_watch import Watch
from seamline.service.output import Output
from seamline.service.status import JournalStatus, KafkaStatus
from seamline.store.database import StoreError
from seamline.store.journal import ANALYSIS_CURSOR, FILE_NAME, Journal
from seamline.store.kafka.cluster import Cluster
from seamline.store.kafka.config import KafkaConfig
from seamline.store.kafka.feed import KafkaFeed
from seamline.store.kafka.reader import LOSSES, Reader
from seamline.store.kafka.writer import OversizeError, Writer
from seamline.store.refused import Refused

_log = logging.getLogger(__name__)

_CANNOT_WRITE = "the sidecar cannot write to its journal in Kafka"
# A member that cannot say goodbye is dropped from its group a little later.
_LEAVE_SECONDS = 3.0


class KafkaJournalling:
    def __init__(
        self,
        config: Config,
        kafka: KafkaConfig,
        outputs: Sequence[Output],
        refused: Refused,
        counters: Counters,
        stack: ExitStack,
    ) -> None:
        self._kafka, self._refused, self._counters = kafka, refused, counters
        self._retention_seconds = config.journal.retention_hours * 3600
        self._failed_at: float | None = None
        self._expired_at = -inf
        self._readers: dict[str, Reader] = {}
        cluster = Cluster(kafka)
        with ExitStack() as unless_watched:
            unless_watched.callback(cluster.close)
            cluster.prepare()
            self._writer = stack.enter_context(Writer(kafka))
            stack.callback(self._leave_groups)
            self.forwarders = [
                Forwarder(self._feed(config, each), refused, each, counters) for each in outputs
            ]
            unless_watched.pop_all()
        groups = {group: reader.topics for group, reader in self._readers.items()}
        groups[ANALYSIS_CURSOR] = list(map(kafka.topics.of, ANALYSED))
        self._watch = Watch(cluster, groups)
        stack.callback(self._watch.stop)
        for group in groups:
            for reason in LOSSES:
                counters.lost_records.add(0, group, reason)
        _log.info("keeping the journal in Kafka at %s, as group %s", ", ".join(kafka.brokers), kafka.group)
        _warn_of_stranded(config.data)

    def store(self, envelopes: list[Envelope]) -> None:
        if self._failed_at is not None and not self._watch.is_reachable:
            raise UnavailableError(_CANNOT_WRITE)  # To wait for each would use up the receivers' threads.
        try:
            self._writer.append(envelopes)
        except OversizeError as error:
            raise TooLargeError(str(error)) from error
        except StoreError as error:
            _log.error("asking clients to retry: %s", error)
            self._failed_at = time.monotonic()
            raise UnavailableError(_CANNOT_WRITE) from error
        self._failed_at = None
        for each in envelopes:
            self._counters.accepted.add(each.items, each.signal)

    def obstacle(self) -> str | None:
        if (when := self._failed_at) is None:
            return None
        is_clear = self._watch.is_reachable and time.monotonic() - when >= DOUBT_SECONDS
        return None if is_clear else _CANNOT_WRITE

    def status(self) -> JournalStatus:
        lost: dict[str, dict[str, int]] = {}
        for (group, reason), count in self._counters.lost_records.counts().items():
            if count:
                lost.setdefault(group, {})[reason] = count
        return JournalStatus(
            self._watch.lag(ANALYSIS_CURSOR),
            {each.output.label: self._watch.lag(_group(each.output)) for each in self.forwarders},
            kafka=KafkaStatus(list(self._kafka.brokers), self._kafka.group, self._watch.trouble, lost),
        )

    def remarks(self) -> str:
        if self._watch.trouble:
            return "lag: unknown\n"
        worst = max(map(self._watch.lag, (ANALYSIS_CURSOR, *self._readers)), key=lambda lag: lag.seconds)
        return f"lag: {worst.seconds:.0f} s, {worst.requests} records\n"

    def tidy(self) -> None:
        if time.monotonic() - self._expired_at >= EXPIRE_EVERY:
            self._expired_at = time.monotonic()
            try:
                expire_refused(self._refused, self._counters, time.time() - self._retention_seconds)
                self._refused.shrink()
            except StoreError as error:
                _log.warning("cannot tidy the data folder: %s", error)

    def scrub(self) -> None:
        with suppress(StoreError):
            self._refused.shrink()

    def _feed(self, config: Config, output: Output) -> KafkaFeed:
        group = _group(output)
        lost, added = partial(self._count_lost, group), Signal.TRACES in output.signals
        reader = Reader(
            self._kafka, group, output.originals, added=added, label=labeller(config.receivers), lost=lost
        )
        self._readers[group] = reader
        return KafkaFeed(reader)

    def _count_lost(self, group: str, records: int, reason: str) -> None:
        self._counters.lost_records.add(records, group, reason)

    def _leave_groups(self) -> None:
        """Together, and not for long: with Kafka down, each would wait out its session."""
        leaving = [threading.Thread(target=each.close, daemon=True) for each in self._readers.values()]
        deadline = time.monotonic() + _LEAVE_SECONDS
        for thread in leaving:
            thread.start()
        for thread in leaving:
            thread.join(max(0.0, deadline - time.monotonic()))


def _warn_of_stranded(data: Path) -> None:
    if (data / FILE_NAME).exists():
        with suppress(StoreError), Journal(data) as journal:
            if requests := journal.backlog(0, journal.head()).requests:
                template = "%s still holds %d requests. To send them, run once without journal.kafka."
                _log.warning(template, data / FILE_NAME, requests)


def _group(output: Output) -> str:
    return f"export.{output.label}"
