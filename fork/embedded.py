"""JSON wherever a message holds it: as the whole text, among prose, or inside a string of other JSON.

What is not changed stays as it was written, and what is changed keeps its layout.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from seamline.processor.documents import MAX_DEPTH, parse

_OPENS = re.compile(r"""\{\s*(?:["']|\})|\[\s*\{""")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[{}\[\]]""", re.S)
_INDENT = re.compile(r"[{\[]\r?\n([ \t]+)")
# Each costs a pass over the rest of the text.
_MOST_FALSE_STARTS = 50


def documents_in(text: str, depth: int = 0) -> Iterator[Any]:
    for _, _, found in _spans(text) if depth < MAX_DEPTH else ():
        yield found
        for inner in strings_in(found):
            yield from documents_in(inner, depth + 1)


def with_documents(text: str, change: Callable[[Any], Any], depth: int = 0) -> str:
    """`change` gives a new document, and leaves the one that it is given as it is."""
    pieces, at = [], 0
    for start, end, found in _spans(text) if depth < MAX_DEPTH else ():
        changed = change(with_leaves(found, lambda leaf: _nested(leaf, change, depth + 1)))
        if repr(changed) != repr(found):
            pieces += [text[at:start], _written_like(changed, text[start:end])]
            at = end
    return "".join([*pieces, text[at:]])


def with_scalars(text: str, change: Callable[[Any], Any], depth: int = 0) -> str:
    """`change` is given each stretch of prose, and each string and number of the JSON."""
    pieces, at = [], 0
    for start, end, found in _spans(text) if depth < MAX_DEPTH else ():
        changed = with_leaves(
            found,
            lambda leaf: with_scalars(leaf, change, depth + 1) if isinstance(leaf, str) else change(leaf),
        )
        is_same = repr(changed) == repr(found)
        written = text[start:end]
        pieces += [change(text[at:start]), written if is_same else _written_like(changed, written)]
        at = end
    return "".join([*pieces, change(text[at:])])


def with_text(text: str, old: str, new: str) -> str:
    """`old` may be written plainly, or escaped in a string of JSON."""
    inner = any(old in each for found in documents_in(text) for each in strings_in(found))
    if old in text and not inner:
        return text.replace(old, new)

    def replaced(leaf: Any) -> Any:
        return leaf.replace(old, new) if isinstance(leaf, str) else leaf

    changed = with_scalars(text, replaced)
    return changed if changed != text else with_documents(text, lambda found: with_leaves(found, replaced))


def holds_text(text: str, wanted: str) -> bool:
    return wanted in text or any(wanted in each for found in documents_in(text) for each in strings_in(found))


def with_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: with_leaves(item, change) for key, item in value.items()}
    return [with_leaves(item, change) for item in value] if isinstance(value, list) else change(value)


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)
    elif isinstance(value, str):
        yield value


def _nested(leaf: Any, change: Callable[[Any], Any], depth: int) -> Any:
    return with_documents(leaf, change, depth) if isinstance(leaf, str) else leaf


def _spans(text: str) -> Iterator[tuple[int, int, Any]]:
    if not isinstance(whole := _parsed(text), str):
        yield len(text) - len(text.lstrip()), len(text.rstrip()), whole
        return
    at = false_starts = 0
    while false_starts < _MOST_FALSE_STARTS and (opening := _OPENS.search(text, at)):
        end = _closing(text, opening.start())
        if isinstance(found := _parsed(text[opening.start() : end]), str):
            at, false_starts = opening.start() + 1, false_starts + 1
        else:
            yield opening.start(), end, found
            at = end


def _parsed(text: str) -> Any:
    found = parse(text)
    try:
        # The faster parser rounds a number that is too long for 64 bits.
        return found if isinstance(found, str) else json.loads(text)
    except ValueError:
        return found


def _closing(text: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        if not depth:
            return token.end()
    return start


def _written_like(value: Any, original: str) -> str:
    try:
        json.loads(original)
    except ValueError:
        return repr(value)
    indent = _INDENT.match(original)
    is_tight = not indent and '":' in original and '": ' not in _TOKEN.sub('""', original)
    return json.dumps(
        value,
        indent=indent[1] if indent else None,
        separators=(",", ":") if is_tight else None,
        ensure_ascii=original.isascii() and "\\u" in original,
        default=str,
    )
