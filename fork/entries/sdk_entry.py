"""An entry point that uses `seamline.sdk`. The fork stands in for the sender, and calls it with the state."""

import asyncio
import contextvars
import copy
import dataclasses
import inspect
from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack
from typing import Any

from opentelemetry import trace

from seamline import sdk
from seamline.fork.chat_request import chat_messages
from seamline.fork.entries.patches import Patches
from seamline.fork.entries.start import Start, require_known
from seamline.fork.entries.values import hints, typed
from seamline.fork.entries.watch import Watch
from seamline.fork.errors import ForkError
from seamline.fork.point import Point
from seamline.fork.runner import Result, Stop
from seamline.sdk import messages, settings, tasks
from seamline.sdk.snapshots import Snapshot
from seamline.semconv import attributes as keys

_BY_NAME = ("handoff", "headers", "receiver", "goal", "instructions", "messages", "scope")
_COLLECTING = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def start(function: Callable[..., Any], options: Mapping[str, Any], point: Point) -> Start:
    require_known(options, ())
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise ForkError("the entry point is a generator. Give a function that reads it to its end")
    taken = [each for each in inspect.signature(function).parameters.values() if each.kind not in _COLLECTING]
    named = [each.name for each in taken if each.name in _BY_NAME]
    others = [each for each in taken if each.name not in _BY_NAME]
    holder = others[0] if others else None
    if missing := [each.name for each in others[1:] if each.default is each.empty]:
        raise ForkError(
            f"a fork has nothing to give the entry point as {missing[0]}.\n"
            f"  It gives the state, and any of these by name: {', '.join(_BY_NAME)}"
        )
    if holder and holder.default is holder.empty and point.state is None:
        raise ForkError(
            f"the recording has no state for {point.origin.receiver}, which the entry point takes.\n"
            "  Declare it with sdk.send(payload=...) or sdk.receive(state=...), or take `messages`"
        )
    if not holder and "messages" not in named:
        raise ForkError("the entry point takes neither the state nor `messages`, so no edit would reach it")
    if point.instructions_replaced and not {"instructions", "messages"} & set(named):
        raise ForkError("the instructions are replaced, but the entry point has no parameter `instructions`")

    def called(handoff: sdk.Handoff) -> Any:
        given = {
            "handoff": handoff,
            "headers": handoff.headers,
            "receiver": point.origin.receiver,
            "goal": point.goal or None,
            "instructions": point.instructions or None,
            "messages": chat_messages(point.messages),
            "scope": _scope(point),
        }
        arguments = {name: given[name] for name in named}
        if holder and point.state is not None:
            arguments[holder.name] = typed(copy.deepcopy(point.state), hints(function).get(holder.name))
        leading = [arguments.pop(each.name) for each in taken if each.kind is each.POSITIONAL_ONLY]
        return function(*leading, **arguments)

    def run(watch: Watch, patches: Patches) -> Result | Awaitable[Result]:
        _trace_with(watch.tracer, patches)
        # The task is opened in a context of its own, so that it can be closed from inside the event loop.
        own, blocks = contextvars.copy_context(), ExitStack()
        try:
            answer = own.run(called, own.run(_handed_over, point, patches, blocks))
        except BaseException:
            own.run(blocks.close)
            raise
        if inspect.isawaitable(answer):
            return _awaited(answer, own, blocks)
        own.run(blocks.close)
        return _answered(answer)

    uncounted = "Model calls are counted only where they go through LangChain or the OpenAI Agents SDK."
    return Start(function, run, (uncounted,))


async def _awaited(answer: Awaitable[Any], own: contextvars.Context, blocks: ExitStack) -> Result:
    try:
        return _answered(await own.run(asyncio.ensure_future, answer))
    finally:
        own.run(blocks.close)


def _handed_over(point: Point, patches: Patches, blocks: ExitStack) -> sdk.Handoff:
    """An `sdk.agent` or `sdk.receive` that is given no handoff finds this one."""
    task = blocks.enter_context(sdk.task("fork", goal=point.goal or None, id=_run_id()))
    handoff = blocks.enter_context(_sent(point))
    _keep_from_origin(point, task.id, handoff, patches)
    return handoff


def _scope(point: Point) -> sdk.Scope:
    return sdk.Scope(None if point.scope is None else sorted(point.scope), point.permissions)


def _answered(answer: object) -> Result:
    return Result(Stop.ANSWERED, "" if answer is None else Snapshot(answer).encoded.decode())


def _run_id() -> str:
    root = trace.get_current_span()
    stamped = (getattr(root, "attributes", None) or {}).get(keys.CORRELATION_ID)
    return str(stamped or sdk.correlation_id() or "")


def _sent(point: Point) -> sdk.Handoff:
    # What a contract asks of the sender, such as a commitment, is not the fork's to give.
    active = settings.active
    settings.active = dataclasses.replace(active, contracts=())
    try:
        return sdk.send(
            point.origin.receiver,
            point.state,
            sender=point.origin.sender,
            mode=point.origin.mode.value,
            instructions=point.instructions if point.instructions_replaced else point.declared_instructions,
            scope=_scope(point),
        )
    finally:
        settings.active = active


def _trace_with(tracer: trace.Tracer, patches: Patches) -> None:
    """Where the application has set up no provider, the SDK would write no span."""

    def forget() -> None:
        settings.active._output = None

    patches.on_undo(forget)
    patches.wrap(settings, "_tracer", lambda original, provider: original(provider) or tracer)
    forget()


def _keep_from_origin(point: Point, run_id: str, handoff: sdk.Handoff, patches: Patches) -> None:
    """A state can hold the headers that it came with, or the task's id. Either would join the origin."""

    def opened(original: Callable[[Any], sdk.Handoff], carrier: Any) -> sdk.Handoff:
        message = original(carrier)
        is_in_trace = f"{message._span.trace_id:032x}" == point.origin.trace_id
        return handoff if is_in_trace or message._ledger.correlation == point.origin.run else message

    def per_call(original: Callable[..., Any], value: Any, call: Any) -> Any:
        given = original(value, call)
        return run_id if given is not None and str(given) == point.origin.run else given

    patches.wrap(messages, "opened", opened)
    patches.wrap(tasks, "per_call", per_call)
