"""The runner for the user's own code, whichever kind of entry it has."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from opentelemetry.trace import Tracer

from seamline.fork.entries import agents_entry, graph_entry, interception, sdk_entry
from seamline.fork.entries.coverage import mcp_servers, served_tools, survey
from seamline.fork.entries.interception import Interception, intercepting
from seamline.fork.entries.loading import use
from seamline.fork.entries.reach import instances
from seamline.fork.entries.start import Start
from seamline.fork.entries.watch import Watch
from seamline.fork.entries.wording import described
from seamline.fork.errors import ForkError
from seamline.fork.guard import Guard
from seamline.fork.point import Point
from seamline.fork.runner import Allowance, Coverage, Result, Stop

R = TypeVar("R")

_REFUSED = (401, 403)


@dataclass(frozen=True)
class EntryRunner:
    entry: object
    """A factory or a context manager is opened anew each time, so that attempts share nothing."""

    def coverage(self, point: Point) -> Coverage:
        with intercepting():
            return use(self.entry, lambda target: _surveyed(target, point, lambda _, coverage: coverage))

    def run(self, point: Point, guard: Guard, allowance: Allowance, tracer: Tracer) -> Result:
        with intercepting() as guarding:

            def attempt(start: Start, coverage: Coverage) -> Result | Awaitable[Result]:
                return _attempt(start, Watch(point, coverage, guard, allowance, tracer), guarding)

            return use(self.entry, lambda target: _surveyed(target, point, attempt))


def _surveyed(
    target: Any, point: Point, then: Callable[[Start, Coverage], R | Awaitable[R]]
) -> R | Awaitable[R]:
    start = _start(target, point)

    async def with_servers(servers: list[Any]) -> R:
        outcome = then(start, survey(start, point, await served_tools(servers)))
        return await outcome if isinstance(outcome, Awaitable) else outcome

    servers = mcp_servers(start)
    return with_servers(servers) if servers else then(start, survey(start, point, []))


def _start(target: Any, point: Point) -> Start:
    has_options = isinstance(target, tuple) and len(target) == 2 and isinstance(target[1], Mapping)
    target, options = target if has_options else (target, {})
    if instances([target], "agents", "Agent"):
        return agents_entry.start(target, options, point)
    if instances([target], "langgraph.graph.state", "StateGraph"):
        target = target.compile()
    if graph_entry.graphs_among([target]):
        return graph_entry.start(target, options, point)
    if callable(target):
        return sdk_entry.start(target, options, point)
    raise ForkError(
        f"the entry gives a value of type {type(target).__name__}.\n"
        "  A fork runs an OpenAI Agents SDK agent, a LangGraph graph, or a function that takes the state"
    )


def _attempt(start: Start, watch: Watch, guarding: Interception) -> Result | Awaitable[Result]:
    def closed(own: Result) -> Result:
        # A thread that was left running may yet call a tool.
        guarding.is_quiet(interception.STRAGGLER_SECONDS)
        return watch.close(own)

    async def awaited(outcome: Awaitable[Result]) -> Result:
        before = asyncio.all_tasks()
        try:
            own = await outcome
        except BaseException as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            own = _failure(error)
        # A task that is left over would wake in the next attempt.
        left = asyncio.all_tasks() - before
        for each in left:
            each.cancel()
        if left:
            await asyncio.wait(left, timeout=interception.STRAGGLER_SECONDS)
        return closed(own)

    guarding.start(watch)
    try:
        outcome = start.run(watch, guarding.patches)
    except BaseException as error:
        outcome = _failure(error)
    return awaited(outcome) if isinstance(outcome, Awaitable) else closed(outcome)


def _failure(error: BaseException) -> Result:
    if isinstance(error, KeyboardInterrupt | ForkError):
        raise error
    if getattr(error, "status_code", None) in _REFUSED and hasattr(error, "body"):
        raise ForkError(f"the model's server refused the application's key: {described(error)}") from error
    return Result(Stop.FAILED, error=described(error))
