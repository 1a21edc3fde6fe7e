"""Takes content out of added spans, for an exporter that is to see less of it.

A span is built anew from a list of what is known to be safe, so an attribute that this module has never heard
of is left out. The text for people is written anew too, since its columns hold bare values.
"""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import ScopeSpans, Span, Status

from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import Signal
from seamline.processor.added import any_value
from seamline.processor.display import one_line
from seamline.processor.redaction import WITHHELD, evidence_value, fact_text
from seamline.processor.settings import Content
from seamline.processor.spans import Attributes, plain_attributes
from seamline.processor.stand_ins import field_name, masked_text, plain_sentence
from seamline.semconv import attributes as keys

_NAMES = (
    keys.SENDER_NAME,
    keys.RECEIVER_NAME,
    keys.FINDING_AGENT,
    keys.SCOPE_TOOLS,
    keys.DIFF_TOOLS_GAINED,
    keys.DIFF_TOOLS_LOST,
)
_STRUCTURE = {
    *_NAMES,
    keys.OPENINFERENCE_SPAN_KIND,
    keys.CORRELATION_ID,
    keys.HANDOFF_ID,
    keys.HOP,
    keys.MESSAGE_ID,
    keys.COMMITMENT_STATE,
    keys.MODE,
    keys.VERDICT,
    keys.UNKNOWN_CAUSE,
    keys.SCOPE_PERMISSIONS,
    keys.SCOPE_ENVIRONMENT_VARIABLES,
    keys.SENDER_SNAPSHOT_SPAN_ID,
    keys.SENDER_SNAPSHOT_CHARACTERS,
    keys.RECEIVER_SNAPSHOT_SPAN_ID,
    keys.RECEIVER_SNAPSHOT_CHARACTERS,
    keys.DIFF_KEPT,
    keys.DIFF_CHANGED,
    keys.DIFF_DROPPED,
    keys.DIFF_ADDED,
    keys.DIFF_USED,
    keys.FINDING_KIND,
    keys.FINDING_SEVERITY,
    keys.FINDING_SPAN_ID,
    keys.FINDING_FIX,
    keys.FINDING_FINGERPRINT,
    keys.ERROR_TYPE,
}
_PROSE = (keys.REASON, keys.PAYLOAD, keys.RECEIVER_INSTRUCTIONS, keys.INPUT_VALUE)
_MESSAGES = (keys.SENDER_SNAPSHOT_MESSAGES, keys.RECEIVER_SNAPSHOT_MESSAGES)

_SIGNS = {"changed": "!", "dropped": "-", "added": "+", "kept": " "}
_MOST_ROWS = 8
_EVIDENCE = re.compile(r"([^:]*): (.*?)(?: \(((?:from|first written by|in|which|altered) .{0,300})\))?", re.S)
_ORIGIN = re.compile(r"from the user|from the other run's \w+|(?:from tool|first written by) .+")
_SUMMARY = re.compile(r"(BROKEN: )?(.*?)( \(and [\d,]+ more findings?\))?")


def with_content(envelope: Envelope, level: Content) -> Envelope:
    if level is Content.FULL or not envelope.added or envelope.signal is not Signal.TRACES:
        return envelope
    request = ExportTraceServiceRequest.FromString(envelope.body)
    ours = [
        s for group in request.resource_spans for s in group.scope_spans if s.scope.name == keys.SCOPE_NAME
    ]
    for scope in ours:
        names = _names(scope)
        for span in scope.spans:
            span.CopyFrom(reduced(span, level, names))
    return replace(envelope, body=request.SerializeToString()) if ours else envelope


def reduced(span: Span, level: Content, names: Collection[str] = ()) -> Span:
    """An added span at `masked` or `none`. `names` are agents and tools, which are not taken for values."""
    old = plain_attributes(span.attributes)
    names = {*names, *_named(old)}
    if old.get(keys.CONTENT_WITHHELD):
        level = Content.NONE
    facts = [_fact(each, level) for each in _items(old.get(keys.DIFF_FACTS))]
    new: dict[str, Any] = {
        keys.FINDING_MESSAGE: plain_sentence(old.get(keys.FINDING_MESSAGE, ""), names),
        keys.SCOPE_MEMORY_STORES: [plain_sentence(each) for each in old.get(keys.SCOPE_MEMORY_STORES, ())],
    }
    if level is Content.MASKED:
        new |= _masked(old, facts, names)
    elif keys.INPUT_VALUE in old:
        new[keys.INPUT_VALUE] = WITHHELD
    lines = old.get(keys.OUTPUT_VALUE, "").split("\n")
    if keys.FINDING_KIND in old:
        new[keys.OUTPUT_VALUE] = "\n".join(_diagnostic(lines, new.get(keys.FINDING_EVIDENCE, ()), names))
    else:
        new[keys.OUTPUT_VALUE] = _summary(lines[0], names) + _fenced(list(_diff(facts, old)))

    attributes = [pair for pair in span.attributes if pair.key in _STRUCTURE]
    attributes += [KeyValue(key=key, value=any_value(key, value)) for key, value in new.items() if value]
    if level is Content.NONE:
        attributes.append(KeyValue(key=keys.CONTENT_WITHHELD, value=AnyValue(bool_value=True)))
    status = Status(code=span.status.code, message=plain_sentence(span.status.message, names))
    return Span(
        trace_id=span.trace_id,
        span_id=span.span_id,
        parent_span_id=span.parent_span_id,
        trace_state=span.trace_state,
        flags=span.flags,
        name=span.name,
        kind=span.kind,
        start_time_unix_nano=span.start_time_unix_nano,
        end_time_unix_nano=span.end_time_unix_nano,
        attributes=attributes,
        status=status if span.HasField("status") else None,
    )


def _names(scope: ScopeSpans) -> set[str]:
    """A loop's message names agents that only the spans beside it list."""
    listed = (plain_attributes(p for p in span.attributes if p.key in _NAMES) for span in scope.spans)
    return {name for each in listed for name in _named(each)}


def _named(attributes: Attributes) -> Iterator[str]:
    for key in _NAMES:
        value = attributes.get(key, [])
        yield from [value] if isinstance(value, str) else value


def _items(array: str | None) -> list[dict[str, Any]]:
    try:
        return list(json.loads(array or "[]"))
    except ValueError:
        return []


def _fact(fact: dict[str, Any], level: Content) -> dict[str, Any]:
    kind, origin = fact.get("kind", ""), fact.get("origin", "")
    fields: dict[str, Any] = {
        "change": fact.get("change"),
        "kind": kind,
        **{side: fact_text(kind, fact[side], level) for side in ("text", "became") if side in fact},
        "field": field_name(fact.get("field", "")),
        "origin": plain_sentence(origin) if origin.startswith("store ") else origin,
        "accused": fact.get("accused"),
        "used_in": fact.get("used_in"),
    }
    return {name: value for name, value in fields.items() if value}


def _masked(old: Attributes, facts: list[dict[str, Any]], names: Collection[str]) -> dict[str, Any]:
    new: dict[str, Any] = {key: masked_text(old[key]) for key in _PROSE if key in old}
    for key in _MESSAGES:
        latest = [{"role": each["role"], "text": masked_text(each["text"])} for each in _items(old.get(key))]
        new[key] = _array(key, latest, lose=0)
    new[keys.DIFF_FACTS] = _array(keys.DIFF_FACTS, facts, lose=-1)
    new[keys.FINDING_EVIDENCE] = [_evidence(row, names) for row in old.get(keys.FINDING_EVIDENCE, ())]
    return new


def _array(key: str, items: list[dict[str, Any]], lose: int) -> str:
    """A stand-in can be longer than its value. JSON is shortened by whole items, from the end `lose`."""
    items = list(items)
    while items:
        text = json.dumps(items, ensure_ascii=False, separators=(",", ":"))
        if len(text.encode()) <= keys.MAX_BYTES[key]:
            return text
        del items[lose]
    return ""


def _evidence(row: str, names: Collection[str]) -> str:
    if not (parts := _EVIDENCE.fullmatch(row)):
        return masked_text(row)
    label, value, note = parts.groups()
    row = f"{plain_sentence(label, names)}: {evidence_value(value, Content.MASKED)}"
    if not note:
        return row
    # What looks like a note may be the end of the value.
    return f"{row} ({plain_sentence(note, names) if _ORIGIN.fullmatch(note) else masked_text(note)})"


def _diagnostic(lines: list[str], evidence: Collection[str], names: Collection[str]) -> Iterator[str]:
    """The heading, and the sentences around the table of evidence."""
    yield lines[0]
    sentences = [line[2:] for line in lines[1:] if line.startswith("  ") and not line.startswith("   ")]
    for at, sentence in enumerate(sentences):
        yield f"  {sentence if at and sentence.startswith('fix: ') else plain_sentence(sentence, names)}"
        if not at:
            yield from (f"    {one_line(row)}" for row in evidence)


def _summary(line: str, names: Collection[str]) -> str:
    parts = _SUMMARY.fullmatch(line)
    if parts and parts[1]:
        return parts[1] + plain_sentence(parts[2], names) + (parts[3] or "")
    return plain_sentence(line, names)


def _diff(facts: list[dict[str, Any]], old: Attributes) -> Iterator[str]:
    for (accused, change), group in groupby(facts, lambda fact: (fact.get("accused"), fact.get("change"))):
        rows = list(dict.fromkeys(_row(fact) for fact in group))
        yield f"@@ {change}{', AT FAULT' if accused else ''} @@"
        yield from (f"{_SIGNS.get(change or '', ' ')} {row}" for row in rows[:_MOST_ROWS])
        if rows[_MOST_ROWS:]:
            yield "  … and more"
    for holder, key in (("receiver", keys.DIFF_TOOLS_GAINED), ("sender", keys.DIFF_TOOLS_LOST)):
        if key in old:
            yield f"@@ tools of the {holder} only @@"
            yield f"  {one_line(', '.join(old[key]))}"


def _row(fact: dict[str, Any]) -> str:
    text = " → ".join(one_line(fact[side], 120) for side in ("text", "became") if side in fact)
    origin = fact.get("origin", "unobserved")
    whence = "origin unobserved" if origin == "unobserved" else f"from {one_line(origin, 80)}"
    return f"{text}   {whence}" + (f" ({one_line(fact['field'], 80)})" if "field" in fact else "")


def _fenced(lines: list[str]) -> str:
    body = "\n".join(lines).encode()[: keys.MAX_BYTES[keys.OUTPUT_VALUE] // 2].decode(errors="ignore")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"\n\n{fence}diff\n{body}\n{fence}" if body else ""
