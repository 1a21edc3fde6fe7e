"""A task: one correlation ID, and a goal that cannot be rewritten."""

import os
from collections.abc import Callable
from typing import Any, overload

from seamline.contracts import Budget
from seamline.sdk import ambient, messages, mishaps, spans, text
from seamline.sdk.blocks import Block, F, Invocation, Work, block_or_wrapper, entered, per_call
from seamline.sdk.ledger import Ledger
from seamline.semconv import attributes as keys

_Text = str | Callable[..., object] | None


class Task(Work):
    _ledger: Ledger | None = None

    @property
    def id(self) -> str:
        """The correlation ID."""
        return self._ledger.correlation if self._ledger else ""

    @property
    def goal(self) -> str | None:
        return self._ledger.goal.text if self._ledger and self._ledger.goal else None


@overload
def task(name: F, /) -> F: ...
@overload
def task(
    name: str | None = None,
    *,
    goal: _Text = None,
    id: _Text = None,
    user: _Text = None,
    budget: Budget | None = None,
) -> Block[Task]: ...
def task(
    name: Any = None,
    *,
    goal: _Text = None,
    id: _Text = None,
    user: _Text = None,
    budget: Budget | None = None,
) -> Any:
    """Starts a task. Without an `id`, it is part of the task around it, or else gets a new one.

    `budget` is a ceiling: past it, handoffs and tool calls raise `CeilingError`.
    """

    def begin(given: object, work: Task, call: Invocation | None) -> None:
        title = text.name(given) or (text.name(call.name) if call else "task")
        frame = ambient.frame_of(work._context)
        inbox = messages.inbox_of(frame, work._context)
        correlation = text.name(per_call(id, call)) or frame.ledger.correlation or os.urandom(16).hex()
        if correlation != frame.ledger.correlation:
            # A task around the handling of a message goes on with that message's count.
            hops = frame.ledger.hops if inbox and inbox.message else 0
            frame = frame._replace(ledger=Ledger(correlation, hops=hops))
        ledger = work._ledger = frame.ledger
        person = text.name(per_call(user, call))
        offered = text.whole(per_call(goal, call)) or None
        ledger.offer_goal(offered, person)
        if isinstance(budget, Budget):
            frame = frame._replace(budgets=(*frame.budgets, budget))
        elif budget is not None:
            mishaps.warn("a task's budget was ignored: expected a Budget")

        def describe() -> spans.Attributes:
            attributes = {keys.OPERATION_NAME: "task", keys.CORRELATION_ID: correlation}
            if ledger.goal:
                attributes[keys.GOAL_DIGEST] = ledger.goal.digest
                # Under a conversation's id, a later task may be another request, and is not held to this one.
                if offered == ledger.goal.text:
                    spans.put(attributes, work._output, keys.GOAL_TEXT, offered)
            if person:
                attributes["user.id"] = person
            return attributes

        entered(work, frame._replace(task=title, inbox=inbox), work._context)
        work._span = spans.start(work._output, "task " + title, work._context, describe)
        work._context = spans.under(work._span, work._context)

    return block_or_wrapper(name, lambda given: Block(Task, lambda work, call: begin(given, work, call)))
