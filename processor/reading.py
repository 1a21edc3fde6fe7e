"""OTLP requests in, steps out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1 import trace_pb2

from seamline.processor import limits
from seamline.processor.declarations import with_owners_hashed
from seamline.processor.dialects import Dialect, events, gaps
from seamline.processor.masking import Masker
from seamline.processor.sampling import is_unsampled, sampler_state
from seamline.processor.spans import Attributes, Event, Span, plain_attributes, plain_value
from seamline.processor.steps import Message, Operation, Source, Step, StepKind
from seamline.semconv.attributes import SCOPE_NAME

_TEXT_FIELDS: dict[str, int | None] = {
    **dict.fromkeys(("name", "agent", "tool", "target", "store", "instance", "checkpoint"), limits.NAME),
    **dict.fromkeys(("state_in", "state_out", "declaration", "conversation_id", "correlation_id")),
    **dict.fromkeys(("model", "provider"), limits.NAME),
    **dict.fromkeys(("scores", "score_reasons", "tool_definitions", "model_settings")),
    "error": 500,
}


class Emitter(NamedTuple):
    """What the spans of one scope of one resource have in common."""

    source: Source
    resource: Attributes
    scope: str


def scopes(
    request: ExportTraceServiceRequest, headers: tuple[tuple[str, str], ...]
) -> Iterator[tuple[Emitter, Sequence[trace_pb2.Span]]]:
    """A request's spans by scope, less those that Seamline added."""
    for resource_spans in request.resource_spans:
        resource = plain_attributes(resource_spans.resource.attributes)
        serialized = resource_spans.resource.SerializeToString(deterministic=True)
        source = Source(serialized, headers, str(resource.get("service.name", "")))
        for scope_spans in resource_spans.scope_spans:
            if scope_spans.scope.name != SCOPE_NAME:
                yield Emitter(source, resource, scope_spans.scope.name), scope_spans.spans


class Reader:
    def __init__(self, dialects: Sequence[Dialect], masker: Masker, crashes: Counter[str]) -> None:
        self._dialects = (*dialects, gaps.read)
        self._masker = masker
        self._crashes = crashes

    def step(self, raw: trace_pb2.Span, emitter: Emitter) -> Step:
        span = Span(
            raw.name,
            plain_attributes(raw.attributes),
            emitter.scope,
            emitter.resource,
            tuple(Event(event.name, plain_attributes(event.attributes)) for event in raw.events),
            raw.status.code == trace_pb2.Status.STATUS_CODE_ERROR,
            raw.status.message,
            bool(raw.dropped_attributes_count or raw.dropped_events_count),
        )
        step = Step(
            raw.trace_id.hex(),
            raw.span_id.hex(),
            raw.parent_span_id.hex() if any(raw.parent_span_id) else "",
            raw.name,
            raw.start_time_unix_nano,
            max(raw.start_time_unix_nano, raw.end_time_unix_nano),
            source=emitter.source,
            instrumentation=emitter.scope,
            links=tuple(sorted({link.trace_id.hex() for link in raw.links if link.trace_id != raw.trace_id})),
        )
        step.unsampled = is_unsampled(raw.flags, span.attributes, emitter.resource)
        step.trace_state = sampler_state(raw.trace_state)
        step = self._read(span, step)
        if step.forked_from:
            # Either could join it to its origin, or find it by the origin's name.
            step.links, step.conversation_id = (), ""
        if step.scores and len(raw.links) == 1:
            step.judged = f"{raw.links[0].trace_id.hex()}:{raw.links[0].span_id.hex()}"
        return step

    def log_steps(self, request: ExportLogsServiceRequest) -> Iterator[Step]:
        """The records that hold a span's messages. They may come before or after that span."""
        scopes = (scope for resource in request.resource_logs for scope in resource.scope_logs)
        for position, record in enumerate(record for scope in scopes for record in scope.log_records):
            attributes = plain_attributes(record.attributes)
            # The oldest supported opentelemetry-proto has no such field.
            name = getattr(record, "event_name", "") or str(attributes.get("event.name", ""))
            if record.span_id and record.trace_id and events.is_about_span(name):
                # A record has no id of its own. A hash of it makes a repeat the same step.
                identity = self._masker.digest(record.SerializeToString(deterministic=True).hex())
                time = record.time_unix_nano or record.observed_time_unix_nano
                # Messages of one call can share a clock tick, so `end` keeps their order in the request.
                step = Step(record.trace_id.hex(), identity, record.span_id.hex(), name, time, position)
                fields = {**attributes, "gen_ai.event.content": plain_value(record.body)}
                step.kind, step.from_logs = StepKind.LOG, True
                yield self._read(
                    Span(name, {"user.id": attributes.get("user.id")}, events=(Event(name, fields),)), step
                )

    def _read(self, span: Span, step: Step) -> Step:
        for dialect in self._dialects:
            try:
                dialect(span, step)
            except Exception:
                # The span is still needed for the shape of the tree.
                self._crashes[f"dialect {dialect.__module__}"] += 1
        return self._masked(step)

    def _short(self, key: str) -> str:
        """Open traces are held by these ids. Two that differ only past the cut must still differ."""
        return key if len(key) <= limits.ID else f"{key[: limits.ID - 17]}~{self._masker.digest(key)}"

    def _masked_messages(self, messages: tuple[Message, ...]) -> tuple[Message, ...]:
        mask = self._masker.mask
        return tuple(
            [
                Message(m.role, mask(m.text), m.tool and mask(m.tool)[: limits.NAME], m.call_id)
                for m in messages
            ]
        )

    def _masked(self, step: Step) -> Step:
        mask = self._masker.mask
        if step.operation is Operation.MEMORY:
            step.declaration = with_owners_hashed(step, self._masker.digest)
        step.inputs = step.inputs and self._masked_messages(step.inputs)
        step.inputs_as_sent = step.inputs_as_sent and self._masked_messages(step.inputs_as_sent)
        step.outputs = step.outputs and self._masked_messages(step.outputs)
        for field, longest in _TEXT_FIELDS.items():
            if text := getattr(step, field):
                # Masked before it is cut, or the start of a key would be left.
                setattr(step, field, mask(text).strip()[:longest])
        if step.tools_offered or step.permissions:
            step.tools_offered = tuple(mask(tool)[: limits.NAME] for tool in step.tools_offered)
            step.permissions = tuple(mask(each)[: limits.NAME] for each in step.permissions)
        step.correlation_id = self._short(step.correlation_id)
        step.conversation_id = self._short(step.conversation_id)
        if step.user:
            # Only equality matters, and a user key is often an address or an account number.
            step.user = self._masker.digest(step.user)
        return step
