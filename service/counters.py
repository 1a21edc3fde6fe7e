"""Counts by label, with a bound on how many label values there can be."""

import threading
import time
from collections.abc import Callable

OTHER = "(other)"

_MAX_SERIES = 2000
MAX_LABEL = 200
# Without this, the versions and agents of past deploys would use up the room.
_IDLE_SECONDS = 3600.0

Labels = tuple[str, ...]


class Counter:
    """Telemetry chooses some labels. Past the bound, new ones are counted under `(other)`."""

    def __init__(
        self, name: str, brief: str, *labels: str, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.name, self.brief, self.labels = name, brief, labels
        self._clock = clock
        self._lock = threading.Lock()
        # In the order of their last use.
        self._series: dict[Labels, tuple[int, float]] = {}

    def add(self, amount: int, *values: str) -> None:
        key, now = tuple(value[:MAX_LABEL] for value in values), self._clock()
        with self._lock:
            if key not in self._series and len(self._series) >= _MAX_SERIES:
                idlest = next(iter(self._series))
                if now - self._series[idlest][1] >= _IDLE_SECONDS:
                    del self._series[idlest]
                else:
                    key = (OTHER,) * len(key)
            self._series[key] = (self._series.pop(key, (0, now))[0] + amount, now)

    def counts(self) -> dict[Labels, int]:
        with self._lock:
            return {key: count for key, (count, _) in self._series.items()}

    def total(self, *first_values: str) -> int:
        wanted = tuple(value[:MAX_LABEL] for value in first_values)
        return sum(count for key, count in self.counts().items() if key[: len(wanted)] == wanted)


class Counters:
    """All that the sidecar counts. The analysis process names its own by these attributes."""

    def __init__(self) -> None:
        self.accepted = Counter("seamline_accepted_items", "Items acknowledged to clients.", "signal")
        self.turned_away = Counter("seamline_refused_requests", "Requests that a receiver refused.", "reason")
        self.sent = Counter("seamline_sent_items", "Items that a backend took.", "exporter", "signal")
        self.set_aside = Counter(
            "seamline_set_aside_items", "Items that a backend refused for good.", "exporter"
        )
        self.dropped = Counter(
            "seamline_dropped_items", "Items that a backend will never get.", "exporter", "reason"
        )
        self.lost_records = Counter(
            "seamline_lost_records", "Records in Kafka that a reader will never get.", "reader", "reason"
        )
        self.shed_items = Counter("seamline_shed_items", "Items that analysis skipped.", "reason")
        self.shed_traces = Counter("seamline_shed_traces", "Traces that were not analysed in full.", "reason")
        self.restarts = Counter("seamline_analysis_restarts", "Times that analysis died or hung.")
        self.errors = Counter(
            "seamline_analysis_errors", "Exceptions that cost one piece of analysis.", "part"
        )
        service = ("service_name", "service_version")
        self.runs = Counter("seamline_runs", "Runs that gave a new handoff or finding.", *service)
        edge = ("handoff_sender_name", "handoff_receiver_name", "handoff_mode", "handoff_verdict")
        self.handoffs = Counter("handoff_count", "Handoffs, by edge and verdict.", *service, *edge)
        kind = ("handoff_finding_kind", "handoff_finding_severity")
        self.findings = Counter("handoff_finding_count", "Findings, by kind.", *service, *kind)
        self.restarts.add(0)

    def by_name(self) -> dict[str, Counter]:
        return dict(vars(self))
