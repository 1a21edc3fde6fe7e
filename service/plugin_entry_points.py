"""What `OTEL_TRACES_EXPORTER=seamline` and `OTEL_LOGS_EXPORTER=seamline` load.

The SDK puts a batching processor before each. That passes no flush on, hides which spans are still running,
and drops spans without a word when it is full. So each exporter also adds a small processor to the global
provider, and analysis is fed from there. If that turns out to be another provider, it is fed the batches.
"""

import logging
import os
import threading
import time
from collections.abc import Sequence
from typing import Any, ClassVar

from opentelemetry.context import Context
from opentelemetry.sdk.trace import ReadableSpan, Span, SpanProcessor, TracerProvider
from opentelemetry.trace import get_tracer_provider

from seamline.exporters.plugin.sdk_logs import EXPORTED, LogRecordExporter, get_logger_provider
from seamline.exporters.plugin.watch import Watch
from seamline.service.plugin import SeamlineExporter, SeamlineLogProcessor
from seamline.service.plugin_config import exporter_maker

_log = logging.getLogger("seamline.plugin")


class TracesExporter(SeamlineExporter):
    latest: ClassVar["TracesExporter | None"] = None

    def __init__(self) -> None:
        super().__init__()
        self._tap = None
        if isinstance(provider := get_tracer_provider(), TracerProvider):
            self._tap = _SpanTap(self, self._watch, provider)
            provider.add_span_processor(self._tap)
        TracesExporter.latest = self

    def _offer(self, spans: Sequence[ReadableSpan]) -> None:
        if not (self._tap and self._tap.is_fed):
            super()._offer(spans)


class _SpanTap(SpanProcessor):
    def __init__(self, exporter: SeamlineExporter, watch: Watch, provider: TracerProvider) -> None:
        self.is_fed = False
        self._exporter, self._watch, self._provider = exporter, watch, provider
        self._caller = threading.local()

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        self._watch.started(span)

    def on_end(self, span: ReadableSpan) -> None:
        self.is_fed = True
        self._watch.ended(span)

    def force_flush(self, timeout_millis: int = 30000) -> bool:
        if getattr(self._caller, "is_flushing", False):
            return True
        # This processor stands before the one with the originals, and they must not wait for analysis.
        self._caller.is_flushing = True
        started = time.monotonic()
        try:
            self._provider.force_flush(timeout_millis)
        finally:
            self._caller.is_flushing = False
        return self._exporter.force_flush(timeout_millis - int((time.monotonic() - started) * 1000))


class LogsExporter(LogRecordExporter):  # type: ignore[misc]
    def __init__(self) -> None:
        self._make = exporter_maker("logs")
        self._inner = {os.getpid(): self._make()} if self._make else {}
        self._tap = None
        if TracesExporter.latest is None:
            _log.warning(
                "Seamline only forwards logs: to analyse them, set OTEL_TRACES_EXPORTER=seamline too."
            )
            return
        self._tap = _LogTap(TracesExporter.latest)
        if add := getattr(get_logger_provider(), "add_log_record_processor", None):
            add(self._tap)

    def export(self, batch: Sequence[Any]) -> Any:
        if self._tap and not self._tap.is_fed:
            for each in batch:
                SeamlineLogProcessor.on_emit(self._tap, each)
        if not self._make:
            return EXPORTED
        # A forked child cannot share its parent's connection.
        if os.getpid() not in self._inner:
            self._inner[os.getpid()] = self._make()
        return self._inner[os.getpid()].export(batch)

    def force_flush(self, timeout_millis: int = 30000) -> bool:
        flush = getattr(self._inner.get(os.getpid()), "force_flush", None)
        return not flush or flush(timeout_millis) is not False

    def shutdown(self, timeout_millis: float = 30000) -> None:
        if inner := self._inner.get(os.getpid()):
            inner.shutdown()


class _LogTap(SeamlineLogProcessor):
    is_fed = False

    def on_emit(self, log_record: Any) -> None:
        self.is_fed = True
        super().on_emit(log_record)
