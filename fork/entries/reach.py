"""Finds the agents, graphs and tools that an entry refers to, without running any of it.

It follows fields, closures, and the globals that the user's functions name. What it misses is still guarded
when it is called. It only cannot be listed beforehand.
"""

import gc
import inspect
import sys
import sysconfig
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

_MAX_OBJECTS = 200_000
_PLAIN = (str, bytes, int, float, bool, type(None))
# An object of any other library, such as an HTTP client, leads to everything in the process.
_HOLDERS = ("builtins", "collections", "functools", "types", "agents", "langchain", "langgraph", "deepagents")
_NOT_OWN = (
    sysconfig.get_path("stdlib"),
    str(Path(__file__).resolve().parents[1]),
    str(Path(__file__).resolve().parents[2] / "sdk"),
)


@cache
def is_own_file(path: str) -> bool:
    """It is the user's code, and not a library's."""
    if not path or path.startswith("<frozen") or {"site-packages", "dist-packages"} & set(Path(path).parts):
        return False
    return not path.startswith(_NOT_OWN) and not str(Path(path).resolve()).startswith(_NOT_OWN)


def instances(found: list[Any], module: str, name: str) -> list[Any]:
    """Those of a framework's class. There are none if nobody has imported it."""
    kind = getattr(sys.modules.get(module), name, None)
    # `isinstance` would ask a lazy proxy for its class, which runs it.
    return [each for each in found if issubclass(type(each), kind)] if isinstance(kind, type) else []


def reach(root: object, *, stop_at: Callable[[Any], bool] = lambda _: False) -> list[Any]:
    """The nearest first. What `stop_at` picks is listed, and not looked into."""
    home = _package(root) if isinstance(root, FunctionType) else ""
    found, waiting = {id(root): root}, deque([root])
    while waiting and len(found) < _MAX_OBJECTS:
        holder = waiting.popleft()
        for each in () if stop_at(holder) else _held_by(holder, home):
            if type(each) not in _PLAIN and id(each) not in found:
                found[id(each)] = each
                waiting.append(each)
    return list(found.values())


def _held_by(holder: Any, home: str) -> Iterator[Any]:
    kind = type(holder)
    if kind is FunctionType:
        yield from _used_by(holder, home)
    elif issubclass(kind, type):
        if _is_own(holder, home):
            yield from (*vars(holder).values(), *holder.__bases__)
    elif issubclass(kind, ModuleType) or kind.__name__ in (
        "frame",
        "traceback",
        "builtin_function_or_method",
    ):
        return
    elif _is_own(kind, home) or any(_package(each).startswith(_HOLDERS) for each in kind.__mro__[:-1]):
        yield from gc.get_referents(holder)
    elif wrapped := inspect.getattr_static(holder, "__wrapped__", None):
        yield wrapped


def _used_by(function: FunctionType, home: str) -> Iterator[Any]:
    yield from (*(function.__closure__ or ()), function.__defaults__, function.__kwdefaults__, vars(function))
    if not is_own_file(function.__code__.co_filename) and _package(function) != home:
        return
    names = list(dict.fromkeys(_names(function.__code__)))
    # A module that is imported inside the function is in no global.
    spaces = deque([function.__globals__, sys.modules])
    spaces += [vars(each) for each in _enclosed(function) if type(each) is ModuleType]
    seen = set()
    while spaces:
        space = spaces.popleft()
        for value in (space[name] for name in names if name in space):
            if type(value) is not ModuleType:
                yield value
            elif value not in seen and _is_own(value, home):
                seen.add(value)
                spaces.append(vars(value))


def _enclosed(function: FunctionType) -> Iterator[Any]:
    return (each for cell in function.__closure__ or () for each in gc.get_referents(cell))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _is_own(thing: Any, home: str) -> bool:
    module = thing if type(thing) is ModuleType else sys.modules.get(str(thing.__module__))
    if module is None:
        return True
    return module.__name__.partition(".")[0] == home or is_own_file(vars(module).get("__file__") or "")


def _package(thing: Any) -> str:
    return str(thing.__module__).partition(".")[0]
