"""A handoff on its way: the ids that go with the application's own message."""

from collections.abc import Iterable, Mapping
from types import TracebackType
from typing import Any, Protocol, Self

from opentelemetry import baggage, context, trace
from opentelemetry.context import Context
from opentelemetry.trace import NonRecordingSpan, SpanContext

from seamline.sdk import ambient, carriers, mishaps, text
from seamline.sdk.ambient import Frame
from seamline.sdk.ledger import Ledger
from seamline.semconv import attributes as keys

RETURN = "return"


class Visit:
    """One stay in a `with` block."""

    __slots__ = ("__weakref__", "owner", "token")

    def __init__(self, owner: object) -> None:
        self.owner = owner
        self.token: object = None


class Enterable:
    """Makes a context current. One object may be open in several threads or coroutines at once."""

    __slots__ = ("_visits",)

    def __init__(self) -> None:
        self._visits: list[Visit] = []

    def _context(self, visit: Visit) -> Context:
        raise NotImplementedError

    def __enter__(self) -> Self:
        visit = Visit(self)
        self._visits.append(visit)
        try:
            visit.token = context.attach(self._context(visit))
        except Exception as error:
            mishaps.failed("enter a block", error)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        depart(self._visits, error)

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        depart(self._visits, error)


def depart(visits: list[Any], error: BaseException | None) -> Any:
    """Leaves the innermost of these visits that is open here, and returns it."""
    frame = ambient.own_frame(context.get_current())
    here = next((each for each in reversed(frame.blocks if frame else ()) if each in visits), None)
    visit: Any = here or visits[-1]
    visits.remove(visit)
    # An abandoned generator is closed at any later time. What was current before it is then long over.
    if visit.token is not None and (here or not isinstance(error, GeneratorExit)):
        ambient.leave(visit.token, is_current=here is not None)
    return visit


class Handoff(Enterable):
    """What `send` returns. Pass it, or its `headers`, to `receive` or `agent`.

    In `with handoff:`, instrumented clients send those headers by themselves.
    """

    __slots__ = ("_baggage", "_is_return", "_ledger", "_span", "hop", "id", "recipient", "sender")

    def __init__(
        self,
        id: str,
        sender: str,
        recipient: str,
        hop: int,
        ledger: Ledger,
        span: SpanContext,
        others: Mapping[str, object],
        is_return: bool = False,
    ) -> None:
        self._visits = []
        self.id = id
        self.sender = sender
        self.recipient = recipient
        self.hop = hop
        self._ledger = ledger
        self._span = span
        self._baggage = others
        self._is_return = is_return

    @property
    def headers(self) -> dict[str, str]:
        """A new dict, for HTTP or queue headers, or A2A's `metadata`. It holds no content."""
        try:
            return carriers.write(self._span, self._entries(), self._baggage)
        except Exception as error:
            mishaps.failed("write headers", error)
            return {}

    def __repr__(self) -> str:
        return f"<Handoff {self.id} {self.sender} -> {self.recipient}, hop {self.hop}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return opened, (self.headers,)

    def _entries(self) -> dict[str, str]:
        entries = ambient.task_baggage(self._ledger, self.hop)
        own = (self.id, self.sender, self.recipient, RETURN if self._is_return else "")
        for key, value in zip(carriers.MESSAGE_KEYS, own, strict=True):
            if value:
                entries[key] = value
        return entries

    def _context(self, visit: Visit) -> Context:
        within = context.get_current()
        frame = ambient.frame_of(within).moved_to(self._ledger)
        if self._span.is_valid:
            within = trace.set_span_in_context(NonRecordingSpan(self._span), within)
        return ambient.placed(frame._replace(blocks=(*frame.blocks, visit)), within, self._entries())


class _HasItems(Protocol):
    def items(self) -> Iterable[tuple[Any, Any]]: ...


Carrier = Handoff | _HasItems | Iterable[tuple[Any, Any]]


class Inbox:
    """A message until it is received. A block takes it out of the baggage, so that it goes no further."""

    __slots__ = ("holder", "message")

    def __init__(self, message: Handoff | None, holder: str = "") -> None:
        self.message = message
        self.holder = holder
        """The agent that the application gave it to. Empty if it was found in the baggage."""

    def held_for(self, agent: str) -> Handoff | None:
        """Baggage goes on through services that know nothing of it, so a message for another may be stale."""
        message = self.message
        if message is None or not agent or agent == self.holder or not message.recipient:
            return message
        return message if message.recipient.casefold() == agent.casefold() else None


def opened(carrier: Any) -> Handoff:
    """Its id is empty if the carrier holds no handoff."""
    if isinstance(carrier, Handoff):
        return carrier
    try:
        return _handoff(*carriers.read(carrier))
    except Exception as error:
        mishaps.failed("read a carrier; expected a Handoff, a mapping of headers or a list of pairs", error)
        return _handoff(trace.INVALID_SPAN_CONTEXT, {})


def inbox_of(frame: Frame, within: Context) -> Inbox | None:
    carried = baggage.get_all(within)
    if keys.MESSAGE_ID not in carried:
        return frame.inbox
    return Inbox(_handoff(trace.get_current_span(within).get_span_context(), carried))


def joined(frame: Frame, message: Handoff, within: Context) -> Frame:
    """The frame, in the message's task."""
    ours, theirs = frame.ledger, message._ledger
    if ours is theirs:
        return frame
    # A reply may name no task. A worker's next message may name none either, and is no part of the last.
    is_reply = not theirs.correlation and (
        frame.task
        or trace.get_current_span(within).get_span_context().trace_id == message._span.trace_id != 0
    )
    if ours.correlation and (is_reply or theirs.correlation == ours.correlation):
        with ours.lock:
            ours.hops = max(ours.hops, message.hop)
            ours.goal = ours.goal or theirs.goal
        return frame
    return frame.moved_to(theirs) if theirs.correlation or message.id else frame


def continued(message: Handoff, within: Context, *, always: bool) -> Context:
    """In the message's trace: `always`, or only where there is no other."""
    here, there = trace.get_current_span(within).get_span_context(), message._span
    if there.is_valid and here.trace_id != there.trace_id and (always or not here.is_valid):
        return trace.set_span_in_context(NonRecordingSpan(there), within)
    return within


def with_baggage(message: Handoff, within: Context) -> Context:
    """The application's own baggage goes on with the message."""
    for key, value in message._baggage.items():
        if key not in carriers.OWN_KEYS:
            within = baggage.set_baggage(key, value, within)
    return within


def _handoff(span: SpanContext, carried: Mapping[str, object]) -> Handoff:
    ledger = ambient.ledger_from(carried)
    return Handoff(
        text.cut(carried.get(keys.MESSAGE_ID, ""), keys.MAX_BYTES[keys.MESSAGE_ID]),
        text.name(carried.get(keys.SENDER_NAME, "")),
        text.name(carried.get(keys.MESSAGE_RECIPIENT, "")),
        ledger.hops,
        ledger,
        span,
        carried,
        carried.get(keys.MODE) == RETURN,
    )
