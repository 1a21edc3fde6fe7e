"""An agent hands over."""

import os
from typing import Literal

from opentelemetry import baggage, context, trace

from seamline.sdk import ambient, enforcement, mishaps, settings, spans, text
from seamline.sdk.commitment import Commitment, Scope, describe_commitment, describe_scope, fields_of
from seamline.sdk.ledger import Ledger
from seamline.sdk.messages import RETURN, Handoff
from seamline.sdk.snapshots import Snapshot
from seamline.semconv import attributes as keys

NAMELESS = "application"


def send(
    recipient: str,
    payload: object = None,
    *,
    reason: str | None = None,
    instructions: str | None = None,
    mode: Literal["transfer", "delegate", "return"] | None = None,
    scope: Scope | None = None,
    commitment: Commitment | None = None,
    state: object = None,
    sender: str | None = None,
) -> Handoff:
    """Declares that `payload` goes to `recipient`. Delivering it is still up to the caller.

    `state` is all that the sender had. Raises `Stopped` if an enforced contract or a ceiling forbids it.
    """
    try:
        active, within = settings.active, context.get_current()
        output, frame = active.output(), ambient.frame_of(within)
        ledger, message = frame.ledger, os.urandom(8).hex()
        speaker = (sender is not None and text.name(sender)) or frame.agent or frame.task or NAMELESS
        addressee = text.name(recipient) or NAMELESS
        promised = None if commitment is None else fields_of(commitment)
        sent = Snapshot(payload) if active.contracts and payload is not None else None
        is_return = mode is not None and text.whole(mode) == RETURN
        ruling = enforcement.on_send(active, frame, speaker, addressee, sent, promised, is_return)
        hop = enforcement.count_hop(active, frame, ruling)

        def describe() -> spans.Attributes:
            attributes: spans.Attributes = {
                keys.OPERATION_NAME: "send",
                keys.MESSAGE_ID: message,
                keys.SENDER_NAME: speaker,
                keys.MESSAGE_RECIPIENT: addressee,
            }
            if ledger.correlation:
                attributes[keys.CORRELATION_ID] = ledger.correlation
            if ruling.contracts or ruling.stopping:
                ruling.describe(attributes, output)
            if payload is not None:
                snapshot = sent or Snapshot(payload)
                spans.put_snapshot(attributes, output, keys.MESSAGE_PAYLOAD, snapshot)
                attributes[keys.MESSAGE_DIGEST] = snapshot.digest
            if state is not None:
                spans.put_snapshot(attributes, output, keys.SENDER_STATE, Snapshot(state))
            if ledger.goal:
                attributes[keys.GOAL_DIGEST] = ledger.goal.digest
            spans.put(attributes, output, keys.REASON, reason)
            spans.put(attributes, output, keys.MESSAGE_INSTRUCTIONS, instructions)
            spans.put(attributes, output, keys.MODE, mode)
            if scope is not None:
                describe_scope(attributes, scope)
            if promised is not None:
                describe_commitment(attributes, output, promised)
            return attributes

        span = spans.start(output, "send " + addressee, within, describe)
        spans.end(span)
        if not ruling.stopping:
            origin = (span or trace.get_current_span(within)).get_span_context()
            return Handoff(
                message, speaker, addressee, hop, ledger, origin, baggage.get_all(within), is_return
            )
    except Exception as error:
        mishaps.failed("record a send", error)
        return Handoff("", "", "", 0, Ledger(), trace.INVALID_SPAN_CONTEXT, {})
    raise ruling.error(f"the handoff {speaker} -> {addressee}")
