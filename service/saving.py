"""What analysis does with its results, whether it works alone or as one replica of several."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from seamline.otlp.envelope import Entry, Envelope
from seamline.otlp.signals import Signal, item_count, trace_ids
from seamline.processor.added import added_spans
from seamline.processor.report import Report, Severity
from seamline.processor.settings import Settings
from seamline.processor.settling import TraceKey
from seamline.processor.stream import Processor
from seamline.service.tally import Tally, tally
from seamline.store.record import Record

_log = logging.getLogger("seamline.service.analysis")


class Saver:
    """All but `take_counts` is for use inside a transaction."""

    def __init__(self, record: Record, processor: Processor, settings: Settings) -> None:
        self._record, self._processor, self._settings = record, processor, settings
        self.counts: Tally = Counter()
        """Add to it only what has been committed."""
        self._told: Tally = Counter()

    def take_counts(self) -> Tally:
        counts, self.counts = self.counts, Counter()
        totals: Tally = Counter({("errors", part): count for part, count in self._processor.crashes.items()})
        totals.update({("shed_traces", reason): count for reason, count in self._processor.shed.items()})
        counts.update(totals - self._told)
        self._told = totals
        return counts

    @contextmanager
    def alone(self, part: str) -> Iterator[None]:
        """A failure here would come again at each restart, so it costs this one piece of work instead."""
        try:
            with self._record.savepoint():
                yield
        except self._record.history.outage:
            raise
        except Exception:
            self._processor.crashed(part)

    def save(self, reports: list[Report]) -> Tally:
        """Store them, and post the spans that are new."""
        counts: Tally = Counter()
        for report in reports:
            with self.alone("saving a report"):
                counts.update(self._save(report))
        return counts

    def bar(self, entry: Entry) -> None:
        """For a request that could not be read. Without its logs, a span's content is known to be missing."""
        envelope = entry.envelope
        if envelope.signal is Signal.TRACES:
            self._record.bar(
                envelope.tenant, {each.hex() for each in trace_ids(envelope.body)}, entry.arrival
            )

    def abandon(self, key: TraceKey) -> None:
        trace_id = key[1].hex()
        _log.error("analysis keeps dying on trace %s, and skips it", trace_id, extra={"trace_id": trace_id})
        self._processor.abandon(key, "crash")

    def _save(self, report: Report) -> Tally:
        sent = self._record.save(report)
        self._record.post(
            [
                Envelope(
                    Signal.TRACES,
                    added.SerializeToString(),
                    source.headers,
                    report.tenant,
                    True,
                    item_count(added),
                )
                for source, added in added_spans(report, self._settings, sent)
            ]
        )
        for each in report.findings:
            if each.id not in sent and each.severity is not Severity.INFO:
                details = {"kind": each.kind, "agent": each.agent, "trace_id": each.place.trace_id}
                details |= {"severity": each.severity, "fingerprint": each.fingerprint}
                _log.info(
                    "%s[%s] at %r in trace %s",
                    each.severity,
                    each.kind,
                    each.agent,
                    each.place.trace_id,
                    extra=details,
                )
        return tally(report, sent)


def add_entry(processor: Processor, entry: Entry) -> None:
    envelope = entry.envelope
    if envelope.signal is Signal.TRACES:
        processor.add_traces(envelope.body, entry.arrival, envelope.tenant, envelope.headers)
    else:
        processor.add_logs(envelope.body, entry.arrival, envelope.tenant)
