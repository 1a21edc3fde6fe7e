"""Sees the spans and log records of every OpenTelemetry SDK provider in the process, for a while.

An application makes its provider where it likes, and a processor that is added to one can never be taken
off. So the one method that all spans pass through is wrapped, and put back afterwards.
"""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk import trace as sdk_trace

from seamline.exporters.plugin.sdk_logs import encode_logs, holds_messages, logs_module
from seamline.receivers.files import Telemetry


class Capture:
    def __init__(self) -> None:
        self._spans: list[sdk_trace.ReadableSpan] = []
        self._logs: list[Any] = []
        self._patches = ExitStack()

    def start(self) -> None:
        if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
            trace.set_tracer_provider(sdk_trace.TracerProvider(shutdown_on_exit=False))
        logs = logs_module("opentelemetry.sdk.{}logs._internal")
        api = logs_module("opentelemetry.{}logs._internal")
        if isinstance(api.get_logger_provider(), api.ProxyLoggerProvider):
            api.set_logger_provider(logs.LoggerProvider(shutdown_on_exit=False))
        for kind in ("Synchronous", "Concurrent"):
            self._watch(getattr(sdk_trace, f"{kind}MultiSpanProcessor"), "on_end", self._spans.append)
            fan_out = getattr(logs, f"{kind}MultiLogRecordProcessor")
            self._watch(fan_out, "on_emit" if hasattr(fan_out, "on_emit") else "emit", self._logged)
            # A provider that has no processor would not even make the record.
            self._patches.enter_context(patch.object(fan_out, "enabled", lambda *_, **__: True, create=True))

    def stop(self) -> None:
        self._patches.close()

    def requests(self) -> list[Telemetry]:
        return [encode_spans(list(self._spans)), *([encode_logs(list(self._logs))] if self._logs else [])]

    def _logged(self, entry: Any) -> None:
        if holds_messages(entry.log_record):
            self._logs.append(entry)

    def _watch(self, owner: type, method: str, see: Callable[[Any], None]) -> None:
        original = getattr(owner, method)

        def watched(processor: object, item: object) -> None:
            see(item)
            original(processor, item)

        self._patches.enter_context(patch.object(owner, method, watched))
