"""Looks at the running parts, and describes them as a status and as Prometheus metrics."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from seamline import __version__
from seamline.service.counters import MAX_LABEL, Counters
from seamline.service.journalling import Journalling
from seamline.service.status import AnalysisStatus, ExporterStatus, Status
from seamline.service.supervisor import Supervisor
from seamline.store.database import StoreError
from seamline.store.place import FILE_NAME
from seamline.store.refused import Refused


@dataclass(eq=False)
class Monitor:
    data: Path
    journalling: Journalling
    refused: Refused
    supervisor: Supervisor
    counters: Counters
    started: float = field(default_factory=time.time)

    def status(self, obstacle: str | None = None, grpc: str = "", http: str = "") -> Status:
        counters, aside, journal = self.counters, self.refused.items(), self.journalling.status()
        dropped = counters.dropped.counts()
        exporters = [
            ExporterStatus(
                label := each.output.label,
                each.outcomes.failing_since is None,
                each.outcomes.last_error,
                journal.outputs[label],
                counters.sent.total(label),
                aside.get(label, 0),
                {reason: n for (name, reason), n in dropped.items() if n and name == label[:MAX_LABEL]},
            )
            for each in self.journalling.forwarders
        ]
        findings: Counter[str] = Counter()
        for (*_, kind, _), count in counters.findings.counts().items():
            findings[kind] += count
        analysis = AnalysisStatus(
            self.supervisor.is_up,
            journal.analysis,
            self.supervisor.open_traces,
            counters.restarts.total(),
            counters.errors.total(),
            counters.shed_items.total(),
            counters.shed_traces.total(),
            counters.handoffs.total(),
            dict(+findings),
        )
        return Status(
            __version__,
            self.started,
            grpc,
            http,
            obstacle,
            {signal: count for (signal,), count in counters.accepted.counts().items()},
            {reason: count for (reason,), count in counters.turned_away.counts().items() if count},
            journal.bytes,
            journal.room_bytes,
            self._record_bytes(),
            exporters,
            analysis,
            journal.kafka,
        )

    def _record_bytes(self) -> int:
        told = self.supervisor.record_bytes
        return (self.data / FILE_NAME).stat().st_size if told is None else told

    def metrics(self) -> bytes:
        registry = CollectorRegistry(auto_describe=False)
        registry.register(self)
        ProcessCollector(registry=registry)
        return generate_latest(registry)

    def collect(self) -> Iterator[Metric]:
        for counter in self.counters.by_name().values():
            family = CounterMetricFamily(counter.name, counter.brief, labels=counter.labels)
            for labels, count in sorted(counter.counts().items()):
                family.add_metric(labels, count)
            yield family
        # The counts matter most when a store is in trouble.
        with suppress(StoreError, OSError):
            yield from _gauges(self.status())


def _gauges(status: Status) -> Iterator[Metric]:
    analysis, exporters = status.analysis, status.exporters
    journal = [
        ("journal_bytes", "Size of the journal.", status.journal_bytes),
        (
            "journal_room_bytes",
            "What the journal can still take, by its cap and the disk.",
            status.journal_room_bytes,
        ),
    ]
    if status.kafka:
        journal = [
            ("kafka_up", "Whether Kafka answers, and so the lags are fresh.", not status.kafka.trouble)
        ]
    for name, brief, value in (
        *journal,
        ("record_bytes", "Size of the record.", status.record_bytes),
        ("analysis_up", "Whether the analysis process is running.", analysis.is_up),
        ("analysis_lag_seconds", "How long the next request has waited for analysis.", analysis.lag.seconds),
        ("analysis_lag_requests", "Requests that wait for analysis.", analysis.lag.requests),
        ("open_traces", "Traces that have not settled.", analysis.open_traces),
    ):
        yield GaugeMetricFamily(f"seamline_{name}", brief, float(value))
    for name, brief, values in (
        ("up", "Whether the last attempt reached the backend.", [float(each.is_up) for each in exporters]),
        ("lag_seconds", "How long the next request has waited.", [each.lag.seconds for each in exporters]),
        (
            "lag_requests",
            "Requests that wait in the journal.",
            [float(each.lag.requests) for each in exporters],
        ),
        ("refused_items", "Items that are set aside now.", [float(each.refused) for each in exporters]),
    ):
        family = GaugeMetricFamily(f"seamline_exporter_{name}", brief, labels=["exporter"])
        for each, number in zip(exporters, values, strict=True):
            family.add_metric([each.name], number)
        yield family
