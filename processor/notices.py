"""Remarks on the telemetry: what could not be checked, and the setting that would change that."""

from seamline.processor.dialects.capture import capture_setting
from seamline.processor.report import Notice
from seamline.processor.runs.model import Handoff, Run
from seamline.processor.steps import Gap

GAP_NOTICES = {
    Gap.NOT_CAPTURED: ("Message content was not captured.", ""),
    Gap.REDACTED: ("Message content was redacted.", ""),
    Gap.DROPPED: (
        "The SDK dropped attributes or events from a span, so its messages are not all there.",
        "raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT (or OTEL_ATTRIBUTE_COUNT_LIMIT) and "
        "OTEL_SPAN_EVENT_COUNT_LIMIT from 128, say to 4096.",
    ),
    Gap.CUT: (
        "The SDK cut long attribute values, so the messages are not whole.",
        "unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT and OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT.",
    ),
    Gap.PROVIDER_HELD: (
        "The model provider holds the history, so the trace shows only what was new.",
        "send the history with each call, in place of previous_response_id.",
    ),
    Gap.EXTERNAL: (
        "The messages were uploaded elsewhere, and the span holds only a reference.",
        "also record them on spans, with OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY.",
    ),
    Gap.TOO_LARGE: (
        "A span held more than 8 million characters of messages.",
        "pass large documents by reference.",
    ),
    Gap.CAPPED: (
        "A declared snapshot holds stubs in place of values, so not every field could be compared.",
        "turn the SDK's content capture on, and pass large documents by reference.",
    ),
    Gap.NOT_DECLARED: (
        "One side of a declared handoff has no snapshot.",
        "give the payload to send, and the receiver's state to receive.",
    ),
    Gap.SPANS_MISSING: (
        "The span that would show one side never came.",
        "flush the tracer provider before the process exits.",
    ),
}


def gap_notice(handoff: Handoff) -> Notice | None:
    gap = handoff.gap
    if fields := handoff.fields:
        gap = Gap.CAPPED if fields.unknown and not (fields.changed or fields.dropped) else None
    if gap is None:
        return None
    message, fix = GAP_NOTICES[gap]
    return Notice(gap.value, message, fix or capture_setting(handoff.opened_by.instrumentation))


def notices(run: Run) -> tuple[Notice, ...]:
    found = [notice for handoff in run.handoffs if (notice := gap_notice(handoff))]
    if run.joined_by_content:
        message = "Trace context was lost between two agents, so their traces were joined by content."
        found.append(
            Notice(
                "broken_propagation",
                message,
                "send the W3C traceparent header with each call to another agent.",
            )
        )
    if run.open_traces:
        message = "A trace has no root span. It is still running, or its end was lost."
        found.append(Notice("root_missing", message, "flush the tracer provider before the process exits."))
    return tuple(dict.fromkeys(found))
