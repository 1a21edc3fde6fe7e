"""A fork's own spans: a new run that names its origin."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

from opentelemetry.context import Context
from opentelemetry.proto.resource.v1 import resource_pb2
from opentelemetry.sdk import trace as sdk_trace
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import Link, SpanContext, Tracer, format_trace_id

from seamline import __version__
from seamline.fork.point import Origin
from seamline.processor.diagnostic import edge
from seamline.processor.spans import plain_attributes
from seamline.receivers.files import Telemetry
from seamline.semconv import attributes as keys
from seamline.service.capture import Capture

_SCOPE = "seamline.fork"
# In characters, each of which can take four bytes.
_EDIT_LENGTH = keys.MAX_BYTES[keys.FORK_EDITS] // 4


@dataclass
class Forked:
    tracer: Tracer
    run_id: str
    trace_id: str = ""
    requests: Sequence[Telemetry] = ()
    """All that any provider in the process saw, once the fork is over."""
    unsent: list[sdk_trace.ReadableSpan] = field(default_factory=list)
    """The spans that no exporter of the application's was given."""


@contextmanager
def forked(origin: Origin, edits: Sequence[str], resource: bytes = b"") -> Iterator[Forked]:
    """With the origin's serialized `resource`, the fork lands in the same project and tenant."""
    named = plain_attributes(resource_pb2.Resource.FromString(resource).attributes)
    provider = sdk_trace.TracerProvider(ALWAYS_ON, Resource.create(named), shutdown_on_exit=False)
    fork = Forked(provider.get_tracer(_SCOPE, __version__), f"fork-{secrets.token_hex(6)}")
    attributes: dict[str, Any] = {
        keys.CORRELATION_ID: fork.run_id,
        keys.FORK_ORIGIN_RUN: origin.run,
        keys.FORK_ORIGIN_HOP: origin.hop,
    }
    if edits:
        attributes[keys.FORK_EDITS] = [each[:_EDIT_LENGTH] for each in edits[: keys.MAX_ITEMS]]
    link = Link(SpanContext(int(origin.trace_id or "0", 16), int(origin.span_id or "0", 16), is_remote=True))
    title, capture = f"fork at {edge(origin.sender, origin.receiver)}", Capture()
    capture.start()
    try:
        with (
            _stamping(fork, origin),
            fork.tracer.start_as_current_span(title, Context(), attributes=attributes, links=[link]) as root,
        ):
            fork.trace_id = format_trace_id(root.get_span_context().trace_id)
            yield fork
    finally:
        capture.stop()
    fork.requests = capture.requests()


@contextmanager
def _stamping(fork: Forked, origin: Origin) -> Iterator[None]:
    """Every span is marked, since the application may send its own to a sidecar that never gets the root.

    It is done last, so that it also replaces a correlation ID that the application took from the old state.
    """
    end = sdk_trace.Span.end

    def stamped(span: Any, *words: Any, **named: Any) -> None:
        if span.is_recording():
            span.set_attributes(
                {keys.CORRELATION_ID: fork.run_id, keys.FORK_ORIGIN_TRACE_ID: origin.trace_id}
            )
            processors = getattr(getattr(span, "_span_processor", None), "_span_processors", ())
            if not any(hasattr(each, "span_exporter") for each in processors):
                fork.unsent.append(span)
        end(span, *words, **named)

    with patch.object(sdk_trace.Span, "end", stamped):
        yield
