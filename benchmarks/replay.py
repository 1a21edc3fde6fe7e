"""Plays recorded OTLP into the plugin, as the SDK's own span and log record objects."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from opentelemetry.attributes import BoundedAttributes
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.util import BoundedList
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import Link, SpanContext, SpanKind, Status, StatusCode, TraceFlags, TraceState

from seamline.exporters.plugin.sdk_logs import logs_module
from seamline.processor.spans import plain_attributes, plain_value
from seamline.receivers.files import Telemetry
from seamline.service.plugin import SeamlineLogProcessor, SeamlineSpanProcessor

_SAMPLED = TraceFlags(TraceFlags.SAMPLED)


def play(plugin: SeamlineSpanProcessor, requests: Sequence[Telemetry], *, flushing: bool = False) -> None:
    """With `flushing`, spans start and end in the order of their times, and a flush follows each end."""
    logs, spans = SeamlineLogProcessor(plugin), sdk_spans(requests)
    for record in sdk_logs(requests):
        logs.on_emit(record)
    if not flushing:
        for span in spans:
            plugin.on_end(span)
        return
    moments = [(span.start_time, False, span) for span in spans]
    moments += [(max(span.start_time, span.end_time), True, span) for span in spans]
    for _, is_end, span in sorted(moments, key=lambda moment: moment[:2]):
        if is_end:
            plugin.on_end(span)
            plugin.force_flush()
        else:
            plugin.on_start(span)


def sdk_spans(requests: Iterable[Telemetry]) -> list[ReadableSpan]:
    return [_span(*each) for each in _placed(requests, "spans", "spans")]


def sdk_logs(requests: Iterable[Telemetry]) -> list[Any]:
    return [_log(*each) for each in _placed(requests, "logs", "log_records")]


def _placed(
    requests: Iterable[Telemetry], signal: str, items: str
) -> Iterator[tuple[Any, Resource, InstrumentationScope]]:
    for group in (group for request in requests for group in getattr(request, f"resource_{signal}", ())):
        resource = Resource(plain_attributes(group.resource.attributes))
        for scope in getattr(group, f"scope_{signal}"):
            library = InstrumentationScope(scope.scope.name, scope.scope.version)
            yield from ((item, resource, library) for item in getattr(scope, items))


def _span(raw: Any, resource: Resource, scope: InstrumentationScope) -> ReadableSpan:
    attributes = BoundedAttributes(attributes=plain_attributes(raw.attributes))
    events = BoundedList.from_seq(
        None,
        [Event(each.name, plain_attributes(each.attributes), each.time_unix_nano) for each in raw.events],
    )
    attributes.dropped, events.dropped = raw.dropped_attributes_count, raw.dropped_events_count
    code = StatusCode(raw.status.code)
    return ReadableSpan(
        raw.name,
        _context(raw.trace_id, raw.span_id, raw.trace_state),
        _context(raw.trace_id, raw.parent_span_id) if any(raw.parent_span_id) else None,
        resource,
        attributes,
        events,
        [
            Link(_context(each.trace_id, each.span_id), plain_attributes(each.attributes))
            for each in raw.links
        ],
        SpanKind(max(raw.kind, 1) - 1),
        status=Status(code, raw.status.message if code is StatusCode.ERROR else None),
        start_time=raw.start_time_unix_nano,
        end_time=raw.end_time_unix_nano,
        instrumentation_scope=scope,
    )


def _log(raw: Any, resource: Resource, scope: InstrumentationScope) -> Any:
    record = logs_module("opentelemetry.{}logs").LogRecord(
        timestamp=raw.time_unix_nano,
        observed_timestamp=raw.observed_time_unix_nano,
        body=plain_value(raw.body),
        attributes=plain_attributes(raw.attributes),
        event_name=raw.event_name,
    )
    record.trace_id, record.span_id = int.from_bytes(raw.trace_id), int.from_bytes(raw.span_id)
    return logs_module("opentelemetry.sdk.{}logs").ReadableLogRecord(record, resource, scope)


def _context(trace_id: bytes, span_id: bytes, state: str = "") -> SpanContext:
    parsed = TraceState.from_header([state] if state else [])
    return SpanContext(int.from_bytes(trace_id), int.from_bytes(span_id), False, _SAMPLED, parsed)
