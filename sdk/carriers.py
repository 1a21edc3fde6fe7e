"""W3C Trace Context and Baggage, to and from a message's headers.

The application's global propagator is not used: it may leave out baggage, and the conventions fix the format.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote, unquote_plus

from opentelemetry.trace import INVALID_SPAN_CONTEXT, SpanContext, TraceFlags, TraceState

from seamline.sdk.text import whole
from seamline.semconv import attributes as keys

MESSAGE_KEYS = (keys.MESSAGE_ID, keys.SENDER_NAME, keys.MESSAGE_RECIPIENT, keys.MODE)
"""These hold for one hop, and the others for the whole task."""
OWN_KEYS = (keys.CORRELATION_ID, keys.GOAL_DIGEST, keys.HOP, *MESSAGE_KEYS)

_NAMES = frozenset(("traceparent", "tracestate", "baggage"))
_PARENT = re.compile(r"(?!ff)([0-9a-f]{2})-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})(-.*)?")
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII).fullmatch
_UNRESERVED = re.compile(r"[\w.~-]*", re.ASCII).fullmatch
_MAX_BYTES = 8192
_MAX_ENTRIES = 180


def write(span: SpanContext, own: Mapping[str, str], others: Mapping[str, object]) -> dict[str, str]:
    headers = {}
    if span.is_valid:
        headers["traceparent"] = f"00-{span.trace_id:032x}-{span.span_id:016x}-{span.trace_flags:02x}"
        if span.trace_state:
            headers["tracestate"] = span.trace_state.to_header()
    # Ours go first, since a reader drops what is past its limit.
    entries = [f"{key}={value if _UNRESERVED(value) else _quoted(value)}" for key, value in own.items()]
    for key, value in others.items():
        if key not in OWN_KEYS and isinstance(key, str) and _TOKEN(key) and len(entries) < _MAX_ENTRIES:
            entry = f"{key}={quote(whole(value), safe='')}"
            if len(entry) + len(entries) + sum(map(len, entries)) <= _MAX_BYTES:
                entries.append(entry)
    if entries:
        headers["baggage"] = ",".join(entries)
    return headers


def read(carrier: Any) -> tuple[SpanContext, dict[str, str]]:
    found: dict[str, str] = {}
    for key, value in _pairs(carrier):
        name = _text(key).lower()
        if name in _NAMES:
            text = ",".join(map(_text, value)) if isinstance(value, list | tuple) else _text(value)
            found[name] = f"{found[name]},{text}" if name in found and name != "traceparent" else text
    return _span(found.get("traceparent", ""), found.get("tracestate")), _baggage(found.get("baggage", ""))


@lru_cache(maxsize=256)
def _quoted(value: str) -> str:
    return quote(value, safe="")


def _pairs(carrier: Any) -> Any:
    if hasattr(carrier, "model_dump"):  # MCP's `_meta`
        carrier = carrier.model_dump()
    return carrier.items() if hasattr(carrier, "items") else carrier


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    return value.decode(errors="replace") if isinstance(value, bytes | bytearray) else ""


def _span(parent: str, state: str | None) -> SpanContext:
    found = _PARENT.fullmatch(parent.strip())
    if found is None or (found[1] == "00" and found[5]):
        return INVALID_SPAN_CONTEXT
    trace_id, span_id, flags = int(found[2], 16), int(found[3], 16), TraceFlags(int(found[4], 16))
    if state:
        return SpanContext(trace_id, span_id, True, flags, TraceState.from_header([state]))
    return SpanContext(trace_id, span_id, True, flags)


def _baggage(header: str) -> dict[str, str]:
    if len(header) > _MAX_BYTES:
        header = header[: _MAX_BYTES + 1].rpartition(",")[0]
    found = {}
    for entry in header.split(",")[:_MAX_ENTRIES]:
        key, equals, value = entry.partition("=")
        if equals:
            key, value = key.strip(), value.partition(";")[0].strip()
            if "%" in value or "+" in value:
                # Older releases of OpenTelemetry for Python write a space as a plus.
                value = unquote_plus(value) if key in OWN_KEYS else unquote(value)
            found[key] = value
    return found
