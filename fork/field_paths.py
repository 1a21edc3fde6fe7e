"""Dotted paths into JSON data: `order.items[0].sku`, or `order.items.0.sku`. Nothing is changed in place."""

import re
from collections.abc import Iterator
from typing import Any

from seamline.fork.errors import ForkError
from seamline.processor.diagnostic import name
from seamline.processor.documents import MAX_DEPTH
from seamline.processor.snapshots import Field

Path = tuple[str, ...]
"""A list's index is spelled as a key is."""

GONE: Any = object()

_KEY = r"(?:\\.|[^.\[\]\\])+"
_INDEX = r"\[\d{1,9}\]"
_PATH = re.compile(rf"(?:{_KEY}|{_INDEX})(?:\.{_KEY}|{_INDEX})*", re.S)
_PART = re.compile(rf"\[(\d+)\]|({_KEY})", re.S)


def path_of(written: str) -> Path:
    if not _PATH.fullmatch(written.strip()):
        raise ForkError(
            f"'{name(written)}' is not a field's path. Write it as in order.items[0].sku, "
            "with a backslash before a dot that is part of a name."
        )
    parts = _PART.findall(written.strip())
    if len(parts) > MAX_DEPTH:
        raise ForkError(f"a field's path can have at most {MAX_DEPTH} parts.")
    return tuple(str(int(index)) if index else re.sub(r"\\(.)", r"\1", key) for index, key in parts)


def path_text(path: Path) -> str:
    escaped = (re.sub(r"[.\[\]\\]", r"\\\g<0>", part) for part in path)
    return Field(tuple(int(part) if _is_index(part) else part for part in escaped), None).name


def nodes(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Everything in it, at every depth, outermost first."""
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in items if len(path) < MAX_DEPTH else ():
        yield (*path, str(key)), item
        yield from nodes(item, (*path, str(key)))


def value_at(value: Any, path: Path) -> Any:
    """`GONE` if there is none."""
    for part in path:
        if isinstance(value, dict):
            value = value.get(_key(value, part), GONE)
        elif isinstance(value, list) and _is_index(part) and int(part) < len(value):
            value = value[int(part)]
        else:
            return GONE
    return value


def with_value(value: Any, path: Path, new: Any) -> Any:
    """Makes what is missing on the way. `GONE` removes the field."""
    if not path:
        return new
    part, rest = path[0], path[1:]
    if value is GONE or value is None:
        value = [] if part == "0" else {}
    if isinstance(value, dict):
        key = _key(value, part)
        changed = {**value, key: with_value(value.get(key, GONE), rest, new)}
        return {each: item for each, item in changed.items() if item is not GONE}
    if not isinstance(value, list):
        raise ForkError(f"cannot set '{name(part)}' inside a value that is not an object or a list.")
    if not _is_index(part) or int(part) > len(value):
        raise ForkError(f"'{name(part)}' is no index of a list of {len(value):,}. The first is 0.")
    at = int(part)
    items = [*value[:at], with_value(value[at] if value[at:] else GONE, rest, new), *value[at + 1 :]]
    return [item for item in items if item is not GONE]


def _key(holder: dict[Any, Any], part: str) -> Any:
    """Python's way of printing a document can have keys that are numbers."""
    return part if part in holder else next((key for key in holder if str(key) == part), part)


def _is_index(part: str) -> bool:
    return part.isascii() and part.isdecimal() and len(part) < 10
