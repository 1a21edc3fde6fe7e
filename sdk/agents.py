"""An agent's work."""

import time
from collections.abc import Callable
from typing import Any, overload

from seamline.sdk import ambient, messages, receiving, spans, text
from seamline.sdk.blocks import Block, F, Invocation, Work, block_or_wrapper, entered, per_call
from seamline.sdk.messages import Carrier, Inbox
from seamline.sdk.sending import NAMELESS
from seamline.semconv import attributes as keys

_Text = str | Callable[..., object] | None


class Agent(Work):
    name = ""
    _last_call: Callable[[], object] | None = None

    def _ending(self, error: BaseException | None) -> None:
        if self._last_call:
            self._last_call()
            self._last_call = None


@overload
def agent(name: F, /) -> F: ...
@overload
def agent(
    name: str | None = None,
    handoff: Carrier | Callable[..., Carrier | None] | None = None,
    state: object = None,
    *,
    instance: _Text = None,
    goal: _Text = None,
) -> Block[Agent]: ...
def agent(
    name: Any = None, handoff: Any = None, state: object = None, *, instance: _Text = None, goal: _Text = None
) -> Any:
    """Marks an agent's work. With a `handoff` or its headers, the agent goes on with that task and trace.

    Give its `state` here, or call `receive` once that is bound. `goal` is as for `receive`.
    """

    def begin(given: object, work: Agent, call: Invocation | None) -> None:
        within, carrier = work._context, per_call(handoff, call)
        message = None if carrier is None else messages.opened(carrier)
        frame = ambient.frame_of(within)
        title = text.name(given) or (text.name(call.name) if call else "")
        title = work.name = title or (message.recipient if message else "") or NAMELESS
        own = text.name(per_call(instance, call))
        if message is not None:
            within = messages.with_baggage(message, messages.continued(message, within, always=True))
            inbox: Inbox | None = Inbox(message, title)
        else:
            inbox = messages.inbox_of(frame, within)
            message = inbox.held_for(title) if inbox else None
        if message is not None:
            frame = messages.joined(frame, message, work._context)
        frame = frame._replace(agent=title, instance=own, tool="", inbox=inbox, turn=work)

        def describe() -> spans.Attributes:
            attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": title}
            if own:
                attributes["gen_ai.agent.id"] = own
            if frame.ledger.correlation:
                attributes[keys.CORRELATION_ID] = frame.ledger.correlation
            return attributes

        entered(work, frame, within)
        work._span = spans.start(work._output, "invoke_agent " + title, work._context, describe)
        inside = work._context = spans.under(work._span, work._context)
        bound, request = per_call(state, call), per_call(goal, call)
        if message is not None and (bound is not None or receiving.is_barred(message, title, frame)):
            if stopped := receiving.arrive(message, title, frame, inside, bound, request):
                raise stopped
            return
        if request is not None:
            frame.ledger.offer_goal(text.whole(request))
        if message is not None and inbox is not None:
            taken, started = message, time.time_ns()
            # The agent did take over, even if it never says with what state.
            work._last_call = lambda: (
                inbox.message is taken
                and receiving.arrive(taken, title, frame, inside, None, request, started)
            )

    return block_or_wrapper(name, lambda given: Block(Agent, lambda work, call: begin(given, work, call)))
