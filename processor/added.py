"""The spans that Seamline adds to a trace: one for each handoff, and one for each finding.

`docs/conventions.md` is their specification. The same report always gives the same bytes.
"""

from collections.abc import Container, Iterable, Iterator, Mapping
from typing import NamedTuple

import orjson
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, ArrayValue, InstrumentationScope, KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans, ScopeSpans, Span, SpanFlags, Status

from seamline.processor.diagnostic import diagnostic, edge, evidence_sentence, name
from seamline.processor.diff_text import diff_text, entries
from seamline.processor.display import one_line
from seamline.processor.report import Diff, Finding, HandoffReport, Place, Report, Severity, Snapshot
from seamline.processor.settings import Settings
from seamline.processor.steps import Source
from seamline.semconv import attributes as keys

_Value = str | int | bool | tuple[str, ...] | None

# In bytes. Each is well under the limit of the JSON that holds it, so that several items fit.
_MESSAGE_TEXT = 600
_FACT_TEXT = 400

_SAMPLED_LOCAL_PARENT = 0x01 | SpanFlags.SPAN_FLAGS_CONTEXT_HAS_IS_REMOTE_MASK


class _SnapshotKeys(NamedTuple):
    span_id: str
    digest: str
    characters: str
    messages: str


_HAD = _SnapshotKeys(
    keys.SENDER_SNAPSHOT_SPAN_ID,
    keys.SENDER_SNAPSHOT_DIGEST,
    keys.SENDER_SNAPSHOT_CHARACTERS,
    keys.SENDER_SNAPSHOT_MESSAGES,
)
_GOT = _SnapshotKeys(
    keys.RECEIVER_SNAPSHOT_SPAN_ID,
    keys.RECEIVER_SNAPSHOT_DIGEST,
    keys.RECEIVER_SNAPSHOT_CHARACTERS,
    keys.RECEIVER_SNAPSHOT_MESSAGES,
)


def added_spans(
    report: Report, settings: Settings, skip: Container[str] = ()
) -> list[tuple[Source, ExportTraceServiceRequest]]:
    """One request for each source. `skip` holds the ids of the spans that were already sent."""
    alarms: dict[str | None, list[Finding]] = {}
    for finding in sorted(report.findings, key=lambda finding: finding.severity is not Severity.ERROR):
        if finding.severity is not Severity.INFO:
            alarms.setdefault(finding.handoff_id, []).append(finding)
    hops: dict[str | None, int] = {handoff.id: handoff.hop for handoff in report.handoffs}

    requests: dict[Source, ExportTraceServiceRequest] = {}

    def add(source: Source, span: Span) -> None:
        # At once, since a span on its own takes several times the memory that it does in a request.
        if source not in requests:
            requests[source] = _request(source)
        requests[source].resource_spans[0].scope_spans[0].spans.append(span)

    for handoff in report.handoffs:
        if handoff.id not in skip and handoff.place.sampled:
            add(handoff.place.source, _handoff_span(report.id, handoff, alarms.get(handoff.id, []), settings))
    for finding in report.findings:
        if finding.id not in skip and finding.place.sampled:
            add(
                finding.place.source,
                _finding_span(report, finding, hops.get(finding.handoff_id), settings),
            )
    return list(requests.items())


def _request(source: Source) -> ExportTraceServiceRequest:
    scope = InstrumentationScope(name=keys.SCOPE_NAME, version=keys.VERSION)
    group = ResourceSpans(
        resource=Resource.FromString(source.resource), scope_spans=[ScopeSpans(scope=scope)]
    )
    return ExportTraceServiceRequest(resource_spans=[group])


def _handoff_span(run: str, handoff: HandoffReport, alarms: list[Finding], settings: Settings) -> Span:
    restricted = handoff.restricted or any(finding.restricted for finding in alarms)
    withhold = restricted and not settings.show_log_content
    diff = handoff.diff
    values: dict[str, _Value] = {
        keys.OPENINFERENCE_SPAN_KIND: "CHAIN",
        keys.CORRELATION_ID: run,
        keys.HANDOFF_ID: handoff.id,
        keys.HOP: handoff.hop,
        keys.SENDER_NAME: handoff.sender,
        keys.RECEIVER_NAME: handoff.receiver,
        keys.MODE: handoff.mode,
        keys.VERDICT: handoff.verdict,
        keys.REASON: handoff.reason,
        keys.PAYLOAD: handoff.payload,
        keys.RECEIVER_INSTRUCTIONS: handoff.instructions,
        keys.SCOPE_TOOLS: handoff.tools,
        keys.SCOPE_MEMORY_STORES: handoff.memory_stores,
        keys.SCOPE_PERMISSIONS: handoff.permissions,
        keys.SCOPE_ENVIRONMENT_VARIABLES: handoff.environment_variables,
        keys.MESSAGE_ID: handoff.message_id,
        keys.COMMITMENT_STATE: handoff.commitment.state if handoff.commitment else None,
        **_snapshot(_HAD, handoff.had),
        **_snapshot(_GOT, handoff.got),
        # Zeros would say that nothing was dropped, when in truth nobody could look.
        **({keys.UNKNOWN_CAUSE: handoff.unknown.kind} if handoff.unknown else _counts(diff)),
        keys.DIFF_FACTS: _json_array(_fitting(_facts(diff), keys.DIFF_FACTS)),
        keys.DIFF_TOOLS_GAINED: diff.tools_gained,
        keys.DIFF_TOOLS_LOST: diff.tools_lost,
        keys.INPUT_VALUE: _input(handoff, withhold),
        keys.OUTPUT_VALUE: diff_text(handoff, alarms, withhold=withhold),
    }
    span = _span(f"handoff {edge(handoff.sender, handoff.receiver)}", handoff.id, handoff.place)
    _describe(span, values, withhold)
    if alarms:
        _set_status(span, alarms[0], settings)
    return span


def _finding_span(report: Report, finding: Finding, hop: int | None, settings: Settings) -> Span:
    withhold = finding.restricted and not settings.show_log_content
    sender, receiver = finding.edge or (None, None)
    # Not "hop 2 of 3": the run may go on, and the span cannot be revised.
    lines = diagnostic(finding, f"hop {hop}" if hop else "", withhold=withhold)
    values: dict[str, _Value] = {
        keys.OPENINFERENCE_SPAN_KIND: "GUARDRAIL",
        keys.CORRELATION_ID: report.id,
        keys.FORK_ORIGIN_TRACE_ID: report.forked_from,
        keys.FINDING_KIND: finding.kind,
        keys.FINDING_SEVERITY: finding.severity,
        keys.FINDING_AGENT: finding.agent,
        keys.FINDING_SPAN_ID: finding.span_id,
        keys.FINDING_MESSAGE: finding.message,
        keys.FINDING_EVIDENCE: tuple(map(evidence_sentence, finding.evidence)),
        keys.FINDING_FIX: finding.fix,
        keys.FINDING_FINGERPRINT: finding.fingerprint,
        keys.HANDOFF_ID: finding.handoff_id,
        keys.HOP: hop,
        keys.SENDER_NAME: sender,
        keys.RECEIVER_NAME: receiver,
        keys.OUTPUT_VALUE: "\n".join(lines),
    }
    span = _span(f"finding {name(finding.kind)}", finding.id, finding.place)
    _describe(span, values, withhold)
    _set_status(span, finding, settings)
    return span


def _span(title: str, span_id: str, place: Place) -> Span:
    return Span(
        trace_id=bytes.fromhex(place.trace_id),
        span_id=bytes.fromhex(span_id),
        parent_span_id=bytes.fromhex(place.parent_span_id),
        trace_state=place.trace_state,
        flags=_SAMPLED_LOCAL_PARENT,
        name=title,
        kind=Span.SPAN_KIND_INTERNAL,
        start_time_unix_nano=place.start,
        end_time_unix_nano=max(place.start, place.end),
    )


def _set_status(span: Span, finding: Finding, settings: Settings) -> None:
    if finding.severity is Severity.ERROR and settings.error_status:
        span.status.CopyFrom(Status(code=Status.STATUS_CODE_ERROR, message=one_line(finding.message)))
        _describe(span, {keys.ERROR_TYPE: finding.kind}, withhold=False)


def _input(handoff: HandoffReport, withhold: bool) -> str:
    if withhold:
        return "[withheld: the content came only in logs]"
    if handoff.payload.strip() not in ("", "{}"):
        return handoff.payload
    return "[not captured]" if handoff.unknown else "[no message of its own was sent with this handoff]"


def _snapshot(side: _SnapshotKeys, snapshot: Snapshot | None) -> dict[str, _Value]:
    if snapshot is None:
        return {}
    latest = ({"role": role, "text": _cut(text, _MESSAGE_TEXT)} for role, text in reversed(snapshot.messages))
    return {
        side.span_id: snapshot.span_id,
        side.digest: snapshot.digest,
        side.characters: snapshot.characters,
        side.messages: _json_array(_fitting(latest, side.messages)[::-1]),
    }


def _counts(diff: Diff) -> dict[str, _Value]:
    return {
        keys.DIFF_KEPT: len(diff.kept),
        keys.DIFF_CHANGED: len(diff.changed),
        keys.DIFF_DROPPED: len(diff.dropped),
        keys.DIFF_ADDED: len(diff.added),
        keys.DIFF_USED: len(diff.used),
    }


def _facts(diff: Diff) -> Iterator[dict[str, object]]:
    for entry in entries(diff):
        fact, *after = entry.facts
        fields = {
            "change": entry.change,
            "kind": _cut(fact.kind, _FACT_TEXT),
            "text": _cut(fact.text, _FACT_TEXT),
            "became": _cut(after[0].text, _FACT_TEXT) if after else "",
            "field": _cut(fact.field, _FACT_TEXT),
            "origin": _cut(fact.origin, _FACT_TEXT),
            "accused": entry.accused,
            "used_in": _cut(fact.used_in, _FACT_TEXT),
        }
        yield {key: value for key, value in fields.items() if value}


def _fitting(items: Iterable[Mapping[str, object]], key: str) -> list[str]:
    """As many of the first items, each as JSON, as fit in an array within the attribute's limit."""
    room = keys.MAX_BYTES[key] - 1
    fitting = []
    for item in items:
        encoded = orjson.dumps(item)
        room -= len(encoded) + 1
        if room < 0:
            break
        fitting.append(encoded.decode())
    return fitting


def _json_array(items: list[str]) -> str:
    return f"[{','.join(items)}]" if items else ""


def _describe(span: Span, values: dict[str, _Value], withhold: bool) -> None:
    """Every attribute passes through here, so none escapes its limit or the rule on content."""
    if withhold:
        values = {key: value for key, value in values.items() if key not in keys.CONTENT}
        values[keys.CONTENT_WITHHELD] = True
    for key, value in values.items():
        if value and isinstance(value, str):
            # In place, since most are text, and a message that is made apart has to be copied in.
            span.attributes.add(key=key).value.string_value = _cut(value, keys.MAX_BYTES[key])
        elif value is not None and value not in ("", ()):
            span.attributes.append(KeyValue(key=key, value=any_value(key, value)))


def any_value(key: str, value: str | int | tuple[str, ...] | list[str]) -> AnyValue:
    """Within the attribute's limits."""
    if isinstance(value, str):
        return AnyValue(string_value=_cut(value, keys.MAX_BYTES[key]))
    if isinstance(value, tuple | list):
        items = [any_value(key, item) for item in value[: keys.MAX_ITEMS]]
        return AnyValue(array_value=ArrayValue(values=items))
    return AnyValue(bool_value=value) if isinstance(value, bool) else AnyValue(int_value=value)


def _cut(text: str, limit: int) -> str:
    """At most `limit` bytes that any backend can store: PostgreSQL takes no NUL, and UTF-8 no surrogate."""
    if len(text) <= limit and text.isascii() and "\0" not in text:
        return text
    raw = text[: limit + 1].replace("\0", "\ufffd").encode(errors="replace")
    return raw.decode() if len(raw) <= limit else raw[: limit - 3].decode(errors="ignore") + "…"
