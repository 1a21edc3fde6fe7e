"""Sends a fork's telemetry on. A failure to do so is told, and costs no result."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from seamline.exporters.exporter import Exporter, RefusedError, RetryableError, UnsupportedError
from seamline.fork.attempt import Attempt
from seamline.fork.errors import ForkError
from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import Signal
from seamline.otlp.split import split
from seamline.semconv.attributes import FORK_ORIGIN_RUN

_REQUEST_BYTES = 4 << 20
_SPANS_AT_ONCE = 64
_ENDPOINTS = ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT")
_PROTOCOLS = ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL")


class Outlet:
    """To each of `urls` or, with none, to where the standard variables say. One that fails is given up."""

    def __init__(self, urls: Sequence[str]) -> None:
        self._exporters = dict(map(_opened, urls))
        self._standard = None if urls else _standard_exporter()

    def send(self, attempt: Attempt) -> list[str]:
        """Returns what went wrong."""
        problems = []
        for label, exporter in list(self._exporters.items()):
            try:
                _send(exporter, attempt)
            except (RetryableError, RefusedError) as error:
                problems.append(f"the fork was not exported to {label}: {error}")
                self._exporters.pop(label).close()
        for start in range(0, len(attempt.unsent), _SPANS_AT_ONCE):
            batch = attempt.unsent[start : start + _SPANS_AT_ONCE]
            if self._standard and self._standard.export(batch) is not SpanExportResult.SUCCESS:
                problems.append(f"the fork was not exported to the endpoint in {_ENDPOINTS[1]}.")
                self._standard = None
        return problems

    def close(self) -> None:
        for exporter in self._exporters.values():
            exporter.close()
        if self._standard:
            self._standard.shutdown()


def only_root(attempt: Attempt) -> Attempt:
    """For a run with a leak. A sidecar looks for none in a fork, and would show its text in full."""
    roots = [span for span in attempt.unsent if FORK_ORIGIN_RUN in (span.attributes or {})]
    return replace(attempt, requests=[encode_spans(roots)], unsent=roots)


def _send(exporter: Exporter, attempt: Attempt) -> None:
    for request in attempt.requests:
        signal = Signal.TRACES if isinstance(request, ExportTraceServiceRequest) else Signal.LOGS
        for body in split(signal, request.SerializeToString(), _REQUEST_BYTES):
            # Many backends take no logs.
            with suppress(*[UnsupportedError] if signal is Signal.LOGS else []):
                exporter.send(Envelope(signal, body))


def _opened(url: str) -> tuple[str, Exporter]:
    # Imported only now, since they load gRPC and pydantic.
    from seamline.otlp.address import Destination
    from seamline.service.backends import open_exporter
    from seamline.service.config import ExporterConfig

    try:
        config = ExporterConfig(url=Destination.parse(url))
        return config.label, open_exporter(config)
    except (ValueError, OSError) as error:
        raise ForkError(f"--export: {error}") from None


def _standard_exporter() -> SpanExporter | None:
    if not any(map(os.environ.get, _ENDPOINTS)) or os.environ.get("OTEL_TRACES_EXPORTER") == "none":
        return None
    if next(filter(None, map(os.environ.get, _PROTOCOLS)), "grpc").startswith("http"):
        from opentelemetry.exporter.otlp.proto.http import trace_exporter as over_http

        return over_http.OTLPSpanExporter()
    from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as over_grpc

    return over_grpc.OTLPSpanExporter()
