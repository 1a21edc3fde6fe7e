"""The correlation ID on every span, so that a load balancer can keep a run together."""

from typing import Any

from opentelemetry import baggage, context, trace
from opentelemetry.context import Context

from seamline.sdk import ambient, mishaps, text
from seamline.semconv import attributes as keys


class CorrelationSpanProcessor:
    """Give it to `TracerProvider.add_span_processor`. It has that interface without importing the SDK."""

    def on_start(self, span: Any, parent_context: Context | None = None) -> None:
        try:
            current = context.get_current()
            found = _correlation(current if parent_context is None else parent_context)
            if not found and parent_context is not None:
                # Some instrumentations make a parent's context from nothing, which loses its baggage.
                here = trace.get_current_span(current).get_span_context()
                found = _correlation(current) if here.trace_id == span.get_span_context().trace_id else ""
            if found and keys.CORRELATION_ID not in (getattr(span, "attributes", None) or ()):
                span.set_attribute(keys.CORRELATION_ID, found)
        except Exception as error:
            mishaps.failed("stamp a span", error)

    def _on_ending(self, span: Any) -> None:
        pass

    def on_end(self, span: Any) -> None:
        pass

    def shutdown(self) -> None:
        pass

    def force_flush(self, timeout_millis: int = 30_000) -> bool:
        return True


def _correlation(within: Context) -> str:
    if carried := baggage.get_baggage(keys.CORRELATION_ID, within):
        return text.name(carried)
    frame = ambient.own_frame(within)
    return frame.ledger.correlation if frame else ""
