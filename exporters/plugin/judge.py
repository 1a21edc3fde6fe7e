"""Runs the processor on the SDK's spans, and sends what it adds. One thread calls it."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from math import inf
from secrets import token_bytes
from typing import Any, TypeVar

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import ReadableSpan

from seamline.exporters.content import with_content
from seamline.exporters.plugin.losses import Losses
from seamline.exporters.plugin.options import Options
from seamline.exporters.plugin.outlet import Outlet
from seamline.exporters.plugin.sdk_logs import encode_logs
from seamline.exporters.plugin.sdk_spans import readable_spans
from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import Signal
from seamline.processor.added import added_spans
from seamline.processor.bounded_history import BoundedHistory
from seamline.processor.report import Finding, FindingKind, HandoffReport, Report, Severity
from seamline.processor.steps import Gap
from seamline.processor.stream import Processor

_log = logging.getLogger("seamline.plugin")

# Traces analysed in one go. Meanwhile, nothing empties the inbox.
_BATCH = 50
# Added spans in one call. They can be 30 KB each, and a gRPC server takes 4 MiB.
_EXPORT_SPANS = 64
# Work that starts a moment later would disprove these.
_ABOUT_WHAT_HAS_NOT_COME = (FindingKind.HANDOFF_UNRECEIVED, FindingKind.UNRECORDED_WORK)

_Given = TypeVar("_Given")


class Judge:
    def __init__(self, options: Options, outlet: Outlet | None, losses: Losses) -> None:
        self._options, self._outlet, self._losses = options, outlet, losses
        self._history = BoundedHistory(token_bytes(32), options.history_mib * 2**20)
        settings = replace(options.settings, one_process=True)
        self.processor = Processor(settings, self._history, options.extensions)
        self._lost_at = -inf

    def read(self, items: Sequence[Any], now: float) -> None:
        spans = [each for each in items if isinstance(each, ReadableSpan)]
        logs = [each for each in items if not isinstance(each, ReadableSpan)]
        self._read(logs, encode_logs, self.processor.add_logs, now)
        self._read(spans, encode_spans, self.processor.add_traces, now)
        self.tidy(now)

    def bar(self, trace_ids: Iterable[int]) -> None:
        """These have lost a span. What is missing from them proves nothing, so they are not judged."""
        for trace_id in trace_ids:
            self._history.forget("", f"{trace_id:032x}")
            self._lost_at = time.time()

    def due(self, now: float) -> list[Report] | None:
        """Analyse one batch of what is due. None if nothing was."""
        settling, running = self.processor.due(now, _BATCH)
        return self.processor.analyse(settling, running) if settling or running else None

    def early(self) -> list[Report]:
        """Analyse all that is open, without waiting for quiet. A run that expects more keeps its timer."""
        unsettled = self._history.unsettled()
        reports = self.processor.analyse([(tenant, bytes.fromhex(each)) for tenant, each in unsettled], [])
        waiting = {trace_id for each in reports if _expects_more(each) for trace_id in each.trace_ids}
        for trace_id in waiting:
            self.processor.resume("", trace_id, unsettled.get(("", trace_id), max(unsettled.values())))
        return [each for each in reports if waiting.isdisjoint(each.trace_ids)]

    def last(self) -> list[Report] | None:
        return self.due(inf)

    def publish(self, reports: Iterable[Report]) -> None:
        spans: list[ReadableSpan] = []
        for report in reports:
            # The other end of its handoff may have been in a trace that was dropped.
            if report.start / 1e9 <= self._lost_at and _expects_more(report):
                self._losses.counts["unproven"] += 1
                continue
            try:
                spans += self._announce(report)
            except Exception:
                self.processor.crashed("adding spans")
        for start in range(0, len(spans), _EXPORT_SPANS):
            self._export(spans[start : start + _EXPORT_SPANS])

    def tidy(self, now: float) -> None:
        self._history.expire(now - self._options.settings.retention_hours * 3600)
        settled, opened = self._history.trim()
        if opened:
            self._lost_at = now
        self._losses.counts["history_full"] += settled
        self._losses.counts["open_history_full"] += opened
        for reason, count in self.processor.shed.items():
            self._losses.counts[reason] = count

    def _read(
        self, items: list[Any], encode: Callable[[Any], Any], add: Callable[[bytes, float], None], now: float
    ) -> None:
        """A batch that fails is halved until the item at fault is alone, so that it costs no other trace."""
        if not items:
            return
        try:
            add(encode(items).SerializeToString(), now)
        except Exception:
            if half := len(items) // 2:
                self._read(items[:half], encode, add, now)
                self._read(items[half:], encode, add, now)
                return
            self.processor.crashed("reading a span or log record")
            self._losses.counts["unreadable"] += 1
            [item] = items
            self.bar([(item.context if isinstance(item, ReadableSpan) else item.log_record).trace_id])

    def _announce(self, report: Report) -> list[ReadableSpan]:
        options = self._options
        results: list[HandoffReport | Finding] = [*report.handoffs, *report.findings]
        sent = {
            each.id for each in results if not self._history.first_sending("", each.place.trace_id, each.id)
        }
        self._call("on_report", options.on_report, report)
        for each in report.findings:
            if each.id not in sent:
                if each.severity is not Severity.INFO:
                    _log.info(
                        "%s[%s] at %r in trace %s", each.severity, each.kind, each.agent, each.place.trace_id
                    )
                self._call("on_finding", options.on_finding, each)
        if not (self._outlet and options.add_spans):
            return []
        spans: list[ReadableSpan] = []
        for _, request in added_spans(report, options.settings, sent):
            shown = with_content(
                Envelope(Signal.TRACES, request.SerializeToString(), added=True), options.content
            )
            spans += readable_spans(request.FromString(shown.body))
        return spans

    def _call(self, name: str, callback: Callable[[_Given], object] | None, given: _Given) -> None:
        try:
            if callback:
                callback(given)
        except BaseException:  # Even `sys.exit`, which would end only this thread.
            self.processor.crashed(f"the {name} callback")

    def _export(self, spans: list[ReadableSpan]) -> None:
        try:
            if self._outlet and self._outlet.export_added(spans):
                return
        except Exception:
            self.processor.crashed("exporting added spans")
        self._losses.counts["export_failed"] += len(spans)


def _expects_more(report: Report) -> bool:
    return any(each.kind in _ABOUT_WHAT_HAS_NOT_COME for each in report.findings) or any(
        each.unknown and each.unknown.kind == Gap.SPANS_MISSING for each in report.handoffs
    )
