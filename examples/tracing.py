"""Plain OpenTelemetry set-up, steered by the standard OTEL_* variables."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter as GrpcExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as HttpExporter
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor


class _Tally(SpanProcessor):
    def __init__(self) -> None:
        self.spans_by_trace: Counter[int] = Counter()

    def on_end(self, span: ReadableSpan) -> None:
        self.spans_by_trace[span.context.trace_id] += 1


@contextmanager
def exporting(service: str = "catering") -> Iterator[TracerProvider]:
    """Yield a provider. On exit, flush it and print the trace ids to look for."""
    os.environ.setdefault("OTEL_SERVICE_NAME", service)
    over_grpc = os.environ.get("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc") == "grpc"
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(GrpcExporter() if over_grpc else HttpExporter()))
    provider.add_span_processor(tally := _Tally())
    try:
        yield provider
    finally:
        provider.shutdown()
        for trace_id, count in tally.spans_by_trace.items():
            print(f"trace {trace_id:032x} has {count} spans")
