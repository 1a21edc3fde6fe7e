"""Starting and ending spans. The provider's samplers and processors are the host's code, and may raise."""

import traceback
from collections.abc import Callable, Sequence
from typing import Any

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace import Link, Span, StatusCode

from seamline.sdk import mishaps, text
from seamline.sdk.settings import Output
from seamline.sdk.snapshots import Snapshot
from seamline.semconv import attributes as keys

Attributes = dict[str, Any]
Describe = Callable[[], Attributes]
"""Called only for a span that is recorded, so that one which is not costs no snapshot."""

_CONTENT = frozenset(keys.CONTENT)
_MAX_ERROR_BYTES = 1024
_MAX_STACK_BYTES = 16384


def start(
    output: Output,
    name: str,
    parent: Context,
    describe: Describe,
    links: Sequence[Link] = (),
    at: int | None = None,
) -> Span | None:
    if output.tracer is None:
        return None
    span = None
    try:
        span = output.tracer.start_span(name, parent, links=links, start_time=at)
        if span.is_recording():
            span.set_attributes(describe())
    except Exception as error:
        mishaps.failed("start a span", error)
    return span


def end(span: Span | None, at: int | None = None) -> None:
    try:
        if span is not None:
            span.end(at)
    except Exception as error:
        mishaps.failed("end a span", error)


def under(span: Span | None, within: Context) -> Context:
    return within if span is None else trace.set_span_in_context(span, within)


def put(attributes: Attributes, output: Output, key: str, value: object) -> None:
    """A string, unless it is empty or is content that is turned off."""
    is_wanted = value is not None and (output.content or key not in _CONTENT)
    if is_wanted and (spelt := text.cut(value, keys.MAX_BYTES[key])):
        attributes[key] = spelt


def put_snapshot(attributes: Attributes, output: Output, key: str, snapshot: Snapshot) -> None:
    limit = min(keys.MAX_BYTES[key], output.limit)
    if spelt := snapshot.fitted(limit) if output.content else snapshot.outline(limit):
        attributes[key] = spelt


def fail(span: Span | None, output: Output, cause: object) -> None:
    """An error's text is content: it often quotes the value at fault."""
    try:
        if span is None or not span.is_recording():
            return
        kind = type(cause).__qualname__ if isinstance(cause, BaseException) else "_OTHER"
        message = text.cut(cause, _MAX_ERROR_BYTES) if output.content else ""
        span.set_attribute(keys.ERROR_TYPE, kind)
        if not isinstance(cause, BaseException):
            span.set_status(StatusCode.ERROR, message or None)
            return
        span.set_status(StatusCode.ERROR, f"{kind}: {message}" if message else kind)
        event = {"exception.type": kind}
        if output.content:
            stack = text.cut("".join(traceback.format_exception(cause)), _MAX_STACK_BYTES)
            event |= {"exception.message": message, "exception.stacktrace": stack}
        span.add_event("exception", event)
    except Exception as error:
        mishaps.failed("record an error", error)
