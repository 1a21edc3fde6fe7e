"""Seamline inside an application: a span processor and an exporter for the OpenTelemetry SDK.

`docs/plugin.md` is the manual.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any, Unpack

from opentelemetry.context import Context
from opentelemetry.sdk.trace import ReadableSpan, Span, SpanProcessor
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult
from opentelemetry.trace import get_tracer_provider

from seamline.exporters.plugin.outlet import Outlet
from seamline.exporters.plugin.sdk_logs import LogRecordProcessor
from seamline.exporters.plugin.watch import Watch
from seamline.service.plugin_config import Arguments, exporter_maker, options_from

__all__ = ["SeamlineExporter", "SeamlineLogProcessor", "SeamlineSpanProcessor"]


class _Plugin:
    def __init__(
        self, exporter: SpanExporter | None, arguments: Arguments, flush_originals: Callable[[], object]
    ) -> None:
        options = options_from(arguments)
        if exporter is None:
            make = exporter_maker("traces")
            self._outlet = Outlet(make(), make) if make else None
        elif callable(getattr(exporter, "export", None)) and not isinstance(exporter, type):
            self._outlet = Outlet(exporter)
        else:
            raise TypeError(f"give Seamline an instance of SpanExporter, not {type(exporter).__name__}")
        self._watch = Watch(options, self._outlet, flush_originals)

    @property
    def shed(self) -> dict[str, int]:
        """What analysis has given up in this process, by reason."""
        return self._watch.shed

    @property
    def crashes(self) -> dict[str, int]:
        """How often each part of analysis, or a callback, has failed in this process."""
        return self._watch.crashes

    def _flush(self, deadline: float) -> bool:
        is_analysed = self._watch.flush(max(0.0, deadline - time.monotonic()))
        left = max(0, int((deadline - time.monotonic()) * 1000))
        return (not self._outlet or self._outlet.force_flush(left)) and is_analysed

    def _close(self) -> None:
        self._watch.finish()
        if self._outlet:
            self._outlet.shutdown()


class SeamlineExporter(_Plugin, SpanExporter):
    """Passes spans to `exporter` as they are, and later adds one for each handoff and finding.

    With no exporter, the environment chooses one.
    """

    def __init__(self, exporter: SpanExporter | None = None, **arguments: Unpack[Arguments]) -> None:
        super().__init__(exporter, arguments, _flush_global_provider)

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        self._offer(spans)
        return self._outlet.export(spans) if self._outlet else SpanExportResult.SUCCESS

    def force_flush(self, timeout_millis: int = 30000) -> bool:
        return self._flush(time.monotonic() + timeout_millis / 1000)

    def shutdown(self) -> None:
        self._close()

    def _offer(self, spans: Sequence[ReadableSpan]) -> None:
        for span in spans:
            self._watch.ended(span)


class SeamlineSpanProcessor(_Plugin, SpanProcessor):
    """Stands in for `BatchSpanProcessor(exporter)`, and adds a span for each handoff and finding.

    With no exporter, the environment chooses one.
    """

    def __init__(self, exporter: SpanExporter | None = None, **arguments: Unpack[Arguments]) -> None:
        self._batches = SpanProcessor()
        super().__init__(exporter, arguments, lambda: self._batches.force_flush())
        if self._outlet:
            self._batches = BatchSpanProcessor(_LeftOpen(self._outlet))

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        self._watch.started(span)

    def on_end(self, span: ReadableSpan) -> None:
        self._batches.on_end(span)
        self._watch.ended(span)

    def force_flush(self, timeout_millis: int = 30000) -> bool:
        deadline = time.monotonic() + timeout_millis / 1000
        is_sent = self._batches.force_flush(timeout_millis) is not False
        return self._flush(deadline) and is_sent

    def shutdown(self) -> None:
        self._batches.shutdown()
        self._close()


class SeamlineLogProcessor(LogRecordProcessor):  # type: ignore[misc]
    """Shows a plugin the messages that some frameworks put in log records. It exports nothing."""

    def __init__(self, plugin: SeamlineSpanProcessor | SeamlineExporter) -> None:
        self._watch = plugin._watch

    def on_emit(self, log_record: Any) -> None:
        self._watch.logged(log_record)

    def emit(self, log_data: Any) -> None:
        """The name in older SDKs."""
        self.on_emit(log_data)

    def force_flush(self, timeout_millis: int = 30000) -> bool:
        return True

    def shutdown(self, timeout_millis: float = 30000) -> None:
        """Analysis ends with the spans, so the two providers can shut down in either order."""


class _LeftOpen(SpanExporter):
    """The outlet outlives the batching, since the last added spans follow the last originals."""

    def __init__(self, outlet: Outlet) -> None:
        self._outlet = outlet

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        return self._outlet.export(spans)


def _flush_global_provider() -> None:
    """An exporter cannot reach the processor that batches for it."""
    if flush := getattr(get_tracer_provider(), "force_flush", None):
        flush()
