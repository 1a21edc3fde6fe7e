"""Text that may be JSON, or Python's way of printing the same thing."""

import ast
import warnings
from collections.abc import Iterator
from typing import Any

import orjson

from seamline.processor import limits
from seamline.processor.memo import by_text

MAX_DEPTH = 32
"""Fields are read this far down. What is deeper is read as text."""

# What orjson will write, and well within what Python can print or compare. A deeper document is only text.
_DEEPEST = 254
# Python's parser is slow, and a repr this long is a dump rather than a message.
_MAX_REPR = 50_000
_CONTAINER = (dict, list)


def parse(value: Any) -> Any:
    """The object or array that a string spells. Anything else comes back as it is."""
    if not isinstance(value, str) or value.lstrip()[:1] not in ("{", "["):
        return value
    try:
        parsed = orjson.loads(value)
        if len(value) > 2 * _DEEPEST and value.count("[") + value.count("{") > _DEEPEST:
            orjson.dumps(parsed)
        return parsed
    except orjson.JSONDecodeError:
        pass
    except orjson.JSONEncodeError:
        return value
    if "'" not in value or len(value) > _MAX_REPR:
        return value
    try:
        with warnings.catch_warnings(action="ignore"):
            literal = ast.literal_eval(value.strip())
        repr(literal)  # A number can be too long to print.
    except (ValueError, OverflowError, SyntaxError, TypeError, RecursionError, MemoryError):
        return value
    return literal if isinstance(literal, _CONTAINER) else value


@by_text
def document(text: str) -> Any:
    """Like `parse`, and also sees through a Markdown fence. The result is shared: do not change it."""
    body = text.strip()
    if body.startswith("```") and body.endswith("```"):
        inner = parse(body[:-3].partition("\n")[2])
        return text if isinstance(inner, str) else inner
    return parse(text)


def spell(value: Any, *, sort: bool = False) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    options = orjson.OPT_NON_STR_KEYS | (orjson.OPT_SORT_KEYS if sort else 0)
    try:
        return orjson.dumps(value, default=str, option=options).decode()
    except orjson.JSONEncodeError:
        return ascii(value)


def leaves(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any, dict[Any, Any]]]:
    """Each scalar with its path and the object around it. JSON inside a string is opened too."""
    if depth > MAX_DEPTH:
        value = spell(value)
    if isinstance(value, dict):
        above = f"{path}." if path else ""
        children = ((above + str(key)[: limits.NAME], item, value) for key, item in value.items())
    elif isinstance(value, list):
        children = ((path, item, {}) for item in value)
    else:
        yield path, value, {}
        return
    for child_path, item, holder in children:
        opened = parse(item)
        if isinstance(opened, _CONTAINER):
            yield from leaves(opened, child_path, depth + 1)
        else:
            yield child_path, item, holder


@by_text
def strings(text: str) -> tuple[str, ...]:
    """The text itself, or the strings inside it if it is a document."""
    return tuple(leaf for _, leaf, _ in leaves(document(text)) if isinstance(leaf, str) and leaf)


@by_text
def canonical(text: str) -> str:
    """Equal for two spellings of one document."""
    return " ".join(spell(document(text), sort=True).split())
