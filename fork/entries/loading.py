"""From `module:name` to the agent, graph or entry point that it stands for."""

import asyncio
import atexit
import contextvars
import functools
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager, contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from seamline.fork.entries.reach import instances
from seamline.fork.entries.wording import described
from seamline.fork.errors import ForkError

R = TypeVar("R")

_TAKES_STATE = ("state", "payload")


def load(entry: str) -> object:
    place, _, name = entry.rpartition(":")
    if not place or not all(part.isidentifier() for part in name.split(".")):
        raise ForkError(f"an entry is module:name or file.py:name, and not {entry!r}")
    with _as_setting_up(f"importing {place}"):
        module = _from_file(Path(place)) if place.endswith(".py") else _from_path(place)
    try:
        return functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        raise ForkError(f"{place} has no {name}") from None


def _from_path(name: str) -> ModuleType:
    _search(Path.cwd())
    return importlib.import_module(name)


def _from_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise ForkError(f"there is no file {path}")
    path = path.resolve()
    top = path.parent
    while (top / "__init__.py").is_file() and top != top.parent:
        top = top.parent
    _search(top)
    # Under its own name, so that its neighbours share it. If that is taken, under its path.
    for name in (".".join(path.relative_to(top).with_suffix("").parts), str(path)):
        if name in sys.modules and vars(sys.modules[name]).get("__file__") == str(path):
            return sys.modules[name]
        if name not in sys.modules:
            break
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _search(folder: Path) -> None:
    """As `python` does for a program. It stays, since the user's code may import at any time."""
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()


@contextmanager
def _as_setting_up(doing: str) -> Iterator[None]:
    try:
        yield
    except ForkError:
        raise
    except (Exception, SystemExit) as error:
        advice = "\n  Seamline has to be installed in the application's own environment"
        is_missing = isinstance(error, ModuleNotFoundError)
        raise ForkError(f"{doing} failed: {described(error)}{advice * is_missing}") from error


def use(entry: object, act: Callable[[Any], R | Awaitable[R]]) -> R:
    """Opens the entry, gives `act` what it stands for, and closes it.

    Only what is async runs in the event loop, since the rest may start a loop of its own.
    """
    with _as_setting_up("the entry"):
        return _use(entry, act)


def _use(entry: Any, act: Callable[[Any], R | Awaitable[R]]) -> R:
    entry = _made(entry)
    if inspect.isawaitable(entry) or isinstance(entry, AbstractAsyncContextManager):
        return _in_the_loop(_use_async(entry, act))
    if isinstance(entry, AbstractContextManager):
        with entry as target:
            return _acted(act(target))
    return _acted(act(entry))


async def _use_async(entry: Any, act: Callable[[Any], R | Awaitable[R]]) -> R:
    async def acted(target: Any) -> R:
        outcome = await asyncio.to_thread(act, target)
        return await outcome if isinstance(outcome, Awaitable) else outcome

    if inspect.isawaitable(entry):
        return await acted(await entry)
    async with entry as target:
        return await acted(target)


def _acted(outcome: R | Awaitable[R]) -> R:
    return _in_the_loop(outcome) if isinstance(outcome, Awaitable) else outcome


def _made(entry: Any) -> Any:
    """A function that needs no argument makes the entry."""
    if hasattr(entry, "_recreate_cm"):  # What `contextmanager` returns can be entered only once.
        return entry._recreate_cm()
    if not callable(entry) or instances([entry], "langchain_core.runnables", "Runnable"):
        return entry
    signature = inspect.signature(entry)
    if next(iter(signature.parameters), "") in _TAKES_STATE:
        return entry
    try:
        signature.bind()
    except TypeError:
        return entry
    return entry()


@functools.cache
def _loop() -> asyncio.Runner:
    """One for all attempts: a client that the user's module keeps is tied to the loop that first used it."""
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    atexit.register(runner.close)
    return runner


def _in_the_loop(work: Awaitable[R]) -> R:
    async def to_the_end() -> R:
        return await work

    if is_in_a_loop():
        getattr(work, "close", lambda: None)()
        raise ForkError("a fork runs an event loop of its own. From async code, use asyncio.to_thread")
    return _loop().run(to_the_end(), context=contextvars.copy_context())


def is_in_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
