"""A stretch of work with a span: a `with` block, or each call of a decorated function.

A generator runs in steps, between which its caller does. So its context is made current for each step alone,
and kept in between, with whatever spans the generator itself has open.
"""

import functools
import inspect
import sys
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from types import TracebackType
from typing import Any, Generic, NamedTuple, TypeVar, cast

from opentelemetry import context
from opentelemetry.context import Context
from opentelemetry.trace import Span

from seamline.sdk import ambient, mishaps, settings, spans
from seamline.sdk.errors import Stopped
from seamline.sdk.messages import depart

F = TypeVar("F", bound=Callable[..., Any])


class Invocation(NamedTuple):
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    @property
    def name(self) -> str:
        function = getattr(self.function, "func", self.function)  # A partial has no name.
        return str(getattr(function, "__name__", type(function).__name__))


class Work:
    """One entry into a block."""

    def __init__(self) -> None:
        self.token: object = None
        self._output = settings.active.output()
        self._span: Span | None = None
        self._context = context.get_current()

    def _running(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """What is called for a decorated function. A fork puts its guard in a tool's place here."""
        return function

    def _returned(self, value: object) -> None:
        """A decorated function has returned."""

    def _yielded(self, value: object) -> None:
        """A decorated generator has given an item."""

    def _ending(self, error: BaseException | None) -> None:
        """The span is about to end."""

    def _end(self, error: BaseException | None) -> None:
        # Cancelling, closing and exiting are not failures of the work.
        if isinstance(error, Exception):
            spans.fail(self._span, self._output, error)
        try:
            self._ending(error)
        except Exception as own:
            mishaps.failed("end a block", own)
        spans.end(self._span)

    def __enter__(self) -> None:
        self.token = context.attach(self._context)

    def __exit__(self, *_: object) -> None:
        self._context = context.get_current()
        ambient.leave(self.token)


W = TypeVar("W", bound=Work)


class Block(Generic[W]):
    """Use it in `with` or `async with`, or as a decorator."""

    def __init__(self, kind: Callable[[], W], begin: Callable[[W, Invocation | None], None]) -> None:
        self._kind = kind
        self._begin = begin
        self._open: list[W] = []

    def __enter__(self) -> W:
        work = self._start(None)
        self._open.append(work)
        work.token = context.attach(work._context)
        return work

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        depart(self._open, error)._end(error)

    async def __aenter__(self) -> W:
        return self.__enter__()

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.__exit__(kind, error, trace)

    def __call__(self, function: F) -> F:
        if isinstance(function, staticmethod | classmethod):
            return cast(F, type(function)(self(function.__func__)))
        forms = (function, getattr(type(function), "__call__", None))  # noqa: B004
        if any(map(inspect.isasyncgenfunction, forms)):
            wrapper = self._async_generator(function)
        elif any(map(inspect.isgeneratorfunction, forms)):
            wrapper = self._generator(function)
        elif any(map(inspect.iscoroutinefunction, forms)):
            wrapper = self._coroutine(function)
        else:
            wrapper = self._function(function)
        return cast(F, functools.wraps(function)(wrapper))

    def _start(self, call: Invocation | None) -> W:
        work = self._kind()
        try:
            self._begin(work, call)
        except Stopped as stop:
            spans.fail(work._span, work._output, stop)
            spans.end(work._span)
            raise
        except Exception as error:
            mishaps.failed("start a block", error)
        return work

    def _function(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            work = self._start(Invocation(function, args, kwargs))
            try:
                with work:
                    result = work._running(function)(*args, **kwargs)
            except BaseException as error:
                work._end(error)
                raise
            if inspect.iscoroutine(result):  # Another decorator has hidden that it is async.
                return _awaiting(work, lambda: result)
            return _finish(work, result)

        return wrapper

    def _coroutine(self, function: Callable[..., Any]) -> Callable[..., Any]:
        async def wrapper(*args: Any, **kwargs: Any) -> Any:
            work = self._start(Invocation(function, args, kwargs))
            return await _awaiting(work, lambda: work._running(function)(*args, **kwargs))

        return wrapper

    def _generator(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            work = self._start(Invocation(function, args, kwargs))
            try:
                inner = work._running(function)(*args, **kwargs)
                step, given = inner.send, None
                while True:
                    try:
                        with work:
                            item = step(given)
                    except StopIteration as stop:
                        result = stop.value
                        break
                    work._yielded(item)
                    try:
                        step, given = inner.send, (yield item)
                    except GeneratorExit:
                        with work:
                            inner.close()
                        raise
                    except BaseException as thrown:
                        step, given = inner.throw, thrown
            except BaseException as error:
                work._end(error)
                raise
            return _finish(work, result)

        return wrapper

    def _async_generator(self, function: Callable[..., Any]) -> Callable[..., Any]:
        async def wrapper(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
            work = self._start(Invocation(function, args, kwargs))
            try:
                inner = work._running(function)(*args, **kwargs)
                step, given = _disowned(inner), None
                while True:
                    try:
                        with work:
                            item = await step(given)
                    except StopAsyncIteration:
                        break
                    work._yielded(item)
                    try:
                        step, given = inner.asend, (yield item)
                    except GeneratorExit:
                        with work:
                            await inner.aclose()
                        raise
                    except BaseException as thrown:
                        step, given = inner.athrow, thrown
            except BaseException as error:
                work._end(error)
                raise
            _finish(work, None)

        return wrapper


def _disowned(inner: AsyncGenerator[Any, Any]) -> Callable[[Any], Awaitable[Any]]:
    """Its first step, hidden from the event loop, which would close it and its wrapper at the same time."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _: None)
    try:
        first = inner.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)
    return lambda _: first


async def _awaiting(work: Work, call: Callable[[], Awaitable[Any]]) -> Any:
    try:
        with work:
            result = await call()
    except BaseException as error:
        work._end(error)
        raise
    return _finish(work, result)


def _finish(work: Work, result: Any) -> Any:
    work._returned(result)
    work._end(None)
    return result


def per_call(value: Any, call: Invocation | None) -> Any:
    """On a decorator, a function in place of a value is given each call's arguments."""
    if call is None or not callable(value):
        return value
    try:
        return value(*call.args, **call.kwargs)
    except Exception as error:
        mishaps.failed("work out a decorator's argument from the call", error)
        return None


def block_or_wrapper(name: Any, block: Callable[[Any], Block[Any]]) -> Any:
    """So that `@tool` works as `@tool()` does."""
    is_function = callable(name) or isinstance(name, classmethod)
    return block(None)(name) if is_function else block(name)


def entered(work: Work, frame: ambient.Frame, within: Context) -> None:
    frame = frame._replace(blocks=(*frame.blocks, work))
    work._context = ambient.placed(frame, within)
