"""An agent takes over."""

from opentelemetry import baggage, context, trace
from opentelemetry.context import Context

from seamline.sdk import ambient, enforcement, messages, mishaps, settings, spans, text
from seamline.sdk.ambient import Frame
from seamline.sdk.errors import Stopped
from seamline.sdk.goals import Goal
from seamline.sdk.messages import Carrier, Enterable, Handoff, Visit
from seamline.sdk.sending import NAMELESS
from seamline.sdk.snapshots import Snapshot
from seamline.semconv import attributes as keys


class Arrival(Enterable):
    """What `receive` returns. Code in `with arrival:` works as the receiver, in the message's task."""

    __slots__ = ("_frame", "_message", "hop", "id", "receiver", "sender")

    def __init__(self, message: Handoff, receiver: str, frame: Frame | None) -> None:
        self._visits = []
        self.id = message.id
        """Empty if no handoff was found."""
        self.sender = message.sender
        self.receiver = receiver
        self.hop = message.hop
        self._message = message
        self._frame = frame

    @property
    def goal(self) -> str | None:
        found = self._frame and self._frame.ledger.goal
        return found.text if found else None

    def __repr__(self) -> str:
        return f"<Arrival {self.id} {self.sender} -> {self.receiver}, hop {self.hop}>"

    def _context(self, visit: Visit) -> Context:
        within = context.get_current()
        frame = ambient.frame_of(within)
        frame = frame.moved_to(self._frame.ledger) if self._frame else frame
        if self.id and frame.agent != self.receiver:
            frame = frame._replace(agent=self.receiver, instance="", turn=visit)
        within = messages.with_baggage(self._message, messages.continued(self._message, within, always=False))
        return ambient.placed(frame._replace(blocks=(*frame.blocks, visit)), within)


def receive(
    handoff: Carrier | None = None,
    state: object = None,
    *,
    receiver: str | None = None,
    goal: str | None = None,
) -> Arrival:
    """Declares that a handoff has arrived, and that `state` is what the receiver has bound.

    `handoff` is what `send` returned, or its headers. With None, it is the one that the current agent was
    started with, or that instrumentation put in the baggage. `goal` is the goal's text, if it came too.
    Raises `Stopped` if an enforced contract or a ceiling forbids it.
    """
    try:
        within = context.get_current()
        before = ambient.frame_of(within)
        name = (receiver is not None and text.name(receiver)) or before.agent
        message = _awaited(within, before, name) if handoff is None else messages.opened(handoff)
        name = name or message.recipient or NAMELESS
        frame = messages.joined(before, message, within)
        if before.task and frame.ledger is not before.ledger:
            frame = before  # A task that the user opened here is not swapped for the message's.
        stopped = arrive(message, name, frame, within, state, goal)
        _settle_in(message, before, frame, within)
    except Exception as error:
        mishaps.failed("record a receive", error)
        return Arrival(messages.opened(()), "", None)
    if stopped:
        raise stopped
    return Arrival(message, name, frame)


def arrive(
    message: Handoff,
    receiver: str,
    frame: Frame,
    within: Context,
    state: object,
    goal: str | None,
    at: int | None = None,
) -> Stopped | None:
    """Writes the span. With `at`, it is written after the fact, when nothing can be stopped any more."""
    if goal is not None:
        frame.ledger.offer_goal(text.whole(goal))
    if not message.id:
        return None
    if frame.inbox and frame.inbox.message and frame.inbox.message.id == message.id:
        frame.inbox.message = None
    active = settings.active
    output = active.output()
    bound = Snapshot(state) if active.contracts and state is not None else None
    ruling = enforcement.on_receive(active, frame, message.sender, receiver, bound, message._is_return)
    if at is None:
        enforcement.check_hop(active, frame, ruling, message.hop)
    else:
        ruling.breaches, ruling.stopping = ruling.breaches + ruling.stopping, []

    def describe() -> spans.Attributes:
        attributes: spans.Attributes = {
            keys.OPERATION_NAME: "receive",
            keys.MESSAGE_ID: message.id,
            keys.RECEIVER_NAME: receiver,
        }
        if message.sender:
            attributes[keys.SENDER_NAME] = message.sender
        if frame.ledger.correlation:
            attributes[keys.CORRELATION_ID] = frame.ledger.correlation
        if ruling.contracts or ruling.stopping:
            ruling.describe(attributes, output)
        if state is not None:
            spans.put_snapshot(attributes, output, keys.RECEIVER_STATE, bound or Snapshot(state))
        if goal is not None:
            attributes[keys.GOAL_DIGEST] = Goal.of(text.whole(goal)).digest
        return attributes

    if output.tracer is not None:
        here, there = trace.get_current_span(within).get_span_context(), message._span
        links: tuple[trace.Link, ...] = ()
        if here.trace_id != there.trace_id and there.is_valid:
            links = (trace.Link(there),) if here.is_valid else ()
            within = messages.continued(message, within, always=False)
        name = f"receive {message.sender}" if message.sender else "receive"
        spans.end(spans.start(output, name, within, describe, links, at), at)
    return ruling.error(f"the handoff {message.sender} -> {receiver}") if ruling.stopping else None


def is_barred(message: Handoff, receiver: str, frame: Frame) -> bool:
    """Whether it must be stopped, whatever the receiver's state turns out to be."""
    ruling = enforcement.on_receive(
        settings.active, frame, message.sender, receiver, None, message._is_return
    )
    enforcement.check_hop(settings.active, frame, ruling, message.hop)
    return bool(message.id and ruling.stopping)


def _awaited(within: Context, frame: Frame, receiver: str) -> Handoff:
    inbox = messages.inbox_of(frame, within)
    return (inbox.held_for(receiver) if inbox else None) or messages.opened(())


def _settle_in(message: Handoff, before: Frame, frame: Frame, within: Context) -> None:
    """Puts the rest of the enclosing block in the message's task, and the spent message out of the baggage.

    Only where someone else attached a context, since their detach then undoes this too. On a bare thread it
    would outlast the message, and put the next one in this one's task.
    """
    is_spent = bool(message.id) and baggage.get_baggage(keys.MESSAGE_ID, within) == message.id
    if is_spent or (frame.ledger is not before.ledger and frame.blocks):
        context.attach(ambient.placed(frame, messages.with_baggage(message, within)))
