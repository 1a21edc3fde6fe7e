"""Added spans as the SDK's exporters take them."""

from collections.abc import Iterator

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, Status, StatusCode, TraceFlags, TraceState

from seamline.processor.spans import plain_attributes


def readable_spans(request: ExportTraceServiceRequest) -> Iterator[ReadableSpan]:
    for group in request.resource_spans:
        resource = Resource(plain_attributes(group.resource.attributes))
        for scope in group.scope_spans:
            ours = InstrumentationScope(scope.scope.name, scope.scope.version)
            for span in scope.spans:
                values = plain_attributes(span.attributes)
                yield ReadableSpan(
                    span.name,
                    _context(span, span.span_id),
                    _context(span, span.parent_span_id) if span.parent_span_id else None,
                    resource,
                    {key: tuple(each) if isinstance(each, list) else each for key, each in values.items()},
                    status=Status(StatusCode(span.status.code), span.status.message or None),
                    start_time=span.start_time_unix_nano,
                    end_time=span.end_time_unix_nano,
                    instrumentation_scope=ours,
                )


def _context(span: Span, span_id: bytes) -> SpanContext:
    state = TraceState.from_header([span.trace_state] if span.trace_state else [])
    return SpanContext(
        int.from_bytes(span.trace_id), int.from_bytes(span_id), False, TraceFlags(TraceFlags.SAMPLED), state
    )
