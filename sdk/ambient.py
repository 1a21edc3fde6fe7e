"""Where the running code stands: in which task, and as which agent.

That is a `Frame`, kept in OpenTelemetry's own context, so whatever carries a span to a thread carries it too.
The baggage beside it repeats the task's ids, for other processes. Baggage that came with no frame, or that
names another task, was put there by a server's instrumentation, and a frame is made from it.
"""

import contextvars
import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec, TypeVar

from opentelemetry import baggage, context
from opentelemetry.context import Context

from seamline.contracts import Budget
from seamline.sdk import mishaps, text
from seamline.sdk.carriers import OWN_KEYS
from seamline.sdk.ledger import Ledger
from seamline.semconv import attributes as keys

if TYPE_CHECKING:
    from seamline.sdk.messages import Inbox

P = ParamSpec("P")
R = TypeVar("R")

_FRAME = context.create_key("seamline.sdk")


class Frame(NamedTuple):
    ledger: Ledger
    task: str = ""
    """The name of the task, if this process started it."""
    budgets: tuple[Budget, ...] = ()
    agent: str = ""
    instance: str = ""
    tool: str = ""
    inbox: "Inbox | None" = None
    blocks: tuple[object, ...] = ()
    """Those that are open here, outermost first."""
    turn: object = None
    """The block in which `agent` took over."""

    def moved_to(self, ledger: Ledger) -> "Frame":
        return self if ledger is self.ledger else self._replace(ledger=ledger, task="")


def own_frame(within: Context) -> Frame | None:
    frame = within.get(_FRAME)
    return frame if isinstance(frame, Frame) else None


def frame_of(within: Context) -> Frame:
    frame, carried = own_frame(within), baggage.get_all(within)
    if frame is None:
        return Frame(ledger_from(carried))
    correlation = carried.get(keys.CORRELATION_ID)
    if not correlation or text.name(correlation) == frame.ledger.correlation:
        return frame
    return frame.moved_to(ledger_from(carried))


def current() -> Frame:
    return frame_of(context.get_current())


def ledger_from(carried: Mapping[str, object]) -> Ledger:
    correlation = text.name(carried.get(keys.CORRELATION_ID, ""))
    return Ledger.continued(correlation, text.cut(carried.get(keys.GOAL_DIGEST, ""), 64), hop_in(carried))


def hop_in(carried: Mapping[str, object]) -> int:
    hop = text.cut(carried.get(keys.HOP, ""), 12)
    return int(hop) if hop.isdecimal() else 0


def task_baggage(ledger: Ledger, hops: int) -> dict[str, str]:
    entries = {}
    if ledger.correlation:
        entries[keys.CORRELATION_ID] = ledger.correlation
    if ledger.goal:
        entries[keys.GOAL_DIGEST] = ledger.goal.digest
    if hops:
        entries[keys.HOP] = str(hops)
    return entries


def placed(frame: Frame, within: Context, entries: Mapping[str, str] | None = None) -> Context:
    """A context with this frame. Of our baggage it has only `entries`, or else the task's own."""
    wanted = task_baggage(frame.ledger, frame.ledger.hops) if entries is None else entries
    carried = baggage.get_all(within)
    for key in OWN_KEYS:
        if key not in wanted and key in carried:
            within = baggage.remove_baggage(key, within)
        elif key in wanted and carried.get(key) != wanted[key]:
            within = baggage.set_baggage(key, wanted[key], within)
    return context.set_value(_FRAME, frame, within)


def leave(token: Any, *, is_current: bool = False) -> None:
    """A generator can go on, or be closed, in another thread or coroutine, where `detach` logs an error."""
    if not isinstance(token, contextvars.Token):
        context.detach(token)
        return
    try:
        token.var.reset(token)
    except (ValueError, RuntimeError):
        if is_current:
            context.attach(token.old_value if isinstance(token.old_value, Context) else Context())


def goal() -> str | None:
    """The text that the current task started with. None if it has none, or this process was not given it."""
    try:
        found = current().ledger.goal
    except Exception as error:
        mishaps.failed("read the goal", error)
        return None
    return found.text if found else None


def correlation_id() -> str | None:
    """The id of the current task, or None outside one."""
    try:
        return current().ledger.correlation or None
    except Exception as error:
        mishaps.failed("read the correlation ID", error)
        return None


def carry(function: Callable[P, R]) -> Callable[P, R]:
    """The function, bound to the current task, agent and span, for a thread or a pool of threads."""
    captured = contextvars.copy_context()

    @functools.wraps(function)
    def carried(*args: P.args, **kwargs: P.kwargs) -> R:
        # Only one thread at a time can enter a context.
        return captured.copy().run(function, *args, **kwargs)

    return carried
