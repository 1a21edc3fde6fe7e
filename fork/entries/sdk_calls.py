"""Guards the tools that are marked with `seamline.sdk`."""

import ast
import inspect
import textwrap
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, suppress
from types import FunctionType
from typing import Any

from seamline import sdk
from seamline.fork.entries.loading import is_in_a_loop
from seamline.fork.entries.patches import Patches
from seamline.fork.entries.reach import is_own_file
from seamline.fork.entries.values import raised_by, returned_by
from seamline.fork.entries.watch import ForkInterrupt, Framework, ToolUse, Watch
from seamline.fork.errors import ForkError
from seamline.fork.guard import Handling
from seamline.sdk import agents, receiving, spans, tools
from seamline.sdk.blocks import Invocation
from seamline.sdk.snapshots import Snapshot

IN_A_BLOCK = "it is a `with sdk.tool(...)` block, whose body cannot be skipped"


def name_of(thing: Any) -> str:
    """Of the tool that it is, if it is one."""
    return str(vars(thing).get(tools.MARK, "")) if type(thing) is FunctionType else ""


def blocks_in(found: list[Any]) -> Iterator[str]:
    """The names in `with sdk.tool("name")`. One that is worked out shows only when it runs."""
    for function in found:
        if type(function) is not FunctionType or not is_own_file(function.__code__.co_filename):
            continue
        with suppress(OSError, SyntaxError):
            for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(function.__code__)))):
                call = node.context_expr if isinstance(node, ast.withitem) else None
                if isinstance(call, ast.Call) and _is_tool(call.func, function):
                    given = [*call.args[:1], *(each.value for each in call.keywords if each.arg == "name")]
                    yield from (str(each.value) for each in given if isinstance(each, ast.Constant))


def _is_tool(called: ast.expr, within: FunctionType) -> bool:
    if isinstance(called, ast.Name):
        return within.__globals__.get(called.id) is sdk.tool
    return isinstance(called, ast.Attribute) and called.attr == "tool"


def intercept(patches: Patches, watched: Callable[[], Watch]) -> None:
    def agent_starts(original: Callable[..., None], work: agents.Agent, *rest: Any) -> None:
        watched().admit(work.name)
        original(work, *rest)

    def message_arrives(original: Callable[..., Any], message: Any, agent: str, *rest: Any) -> Any:
        watched().admit(agent)
        return original(message, agent, *rest)

    patches.wrap(agents, "entered", agent_starts)
    patches.wrap(receiving, "arrive", message_arrives)
    patches.wrap(
        tools.ToolCall, "_running", lambda _, work, function: _Guarded(watched(), work, function).form()
    )
    patches.wrap(tools._ToolBlock, "__enter__", lambda enter, block: _entered(watched(), enter, block))


def _entered(watch: Watch, enter: Callable[[Any], tools.ToolCall], block: Any) -> tools.ToolCall:
    watch.go_on()
    work = enter(block)
    if watch.was_announced(work.name) or watch.is_in_allowed_tool():
        return work
    try:
        with watch.tool_call(Framework.SDK, "", work.name, _recorded_arguments(work) or "{}") as use:
            if use.call.handling is Handling.HELD:
                raise ForkInterrupt
            if not use.runs:
                advice = "Make it a decorated function, or allow it by name"
                watch.end(ForkError(f"{work.name} cannot be answered for: {IN_A_BLOCK}.\n  {advice}"))
    except ForkInterrupt as interrupt:
        spans.fail(work._span, work._output, interrupt)
        block.__exit__(ForkInterrupt, interrupt, None)
        raise
    return work


def _recorded_arguments(work: tools.ToolCall) -> str:
    """As its span spells them, since that is how the recording has them."""
    return str((getattr(work._span, "attributes", None) or {}).get("gen_ai.tool.call.arguments", ""))


class _Guarded:
    """One call of a decorated function."""

    def __init__(self, watch: Watch, work: tools.ToolCall, function: Callable[..., Any]) -> None:
        self._watch = watch
        self._work = work
        self._function = function

    def form(self) -> Callable[..., Any]:
        """A stand-in of the function's own kind."""
        forms = (self._function, type(self._function).__call__)
        if any(map(inspect.isasyncgenfunction, forms)):
            return self._async_generator
        if any(map(inspect.isgeneratorfunction, forms)):
            return self._generator
        if any(map(inspect.iscoroutinefunction, forms)):
            return self._coroutine
        # Under a plain decorator. With no loop running, that decorator is what awaits it.
        is_hidden = inspect.iscoroutinefunction(inspect.unwrap(self._function)) and is_in_a_loop()
        return self._coroutine if is_hidden else self._plain

    def _plain(self, /, *args: Any, **kwargs: Any) -> Any:
        with self._asked(args, kwargs) as use:
            return self._function(*args, **kwargs) if use.runs else self._answer(use)

    async def _coroutine(self, /, *args: Any, **kwargs: Any) -> Any:
        with self._asked(args, kwargs) as use:
            return await self._function(*args, **kwargs) if use.runs else self._answer(use)

    def _generator(self, /, *args: Any, **kwargs: Any) -> Iterator[Any]:
        with self._asked(args, kwargs) as use:
            return self._function(*args, **kwargs) if use.runs else (each for each in self._items(use))

    def _async_generator(self, /, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        async def one_by_one(items: list[Any]) -> AsyncIterator[Any]:
            for item in items:
                yield item

        with self._asked(args, kwargs) as use:
            return self._function(*args, **kwargs) if use.runs else one_by_one(self._items(use))

    def _asked(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> AbstractContextManager[ToolUse]:
        passed = tools._by_name(Invocation(self._function, args, kwargs))
        arguments = _recorded_arguments(self._work) or Snapshot(passed).encoded.decode()
        return self._watch.tool_call(Framework.SDK, "", self._work.name, arguments)

    def _items(self, use: ToolUse) -> list[Any]:
        answer = self._answer(use)
        return answer if isinstance(answer, list) else [answer]

    def _answer(self, use: ToolUse) -> Any:
        try:
            text = self._watch.answer_for(use)
        except ForkInterrupt as interrupt:
            spans.fail(self._work._span, self._work._output, interrupt)
            raise
        if use.call.failed:
            raise raised_by(self._function, use.call)
        return returned_by(self._function, text)
