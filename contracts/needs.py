"""The entries of `must_arrive` and `must_not_arrive`, and how to look for one in plain data."""

import json
import re
from collections.abc import Iterator, Mapping
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from seamline.contracts.kinds import KINDS, SECRET_FIELD

_MAX_DEPTH = 64

Path = tuple[str, ...]


class Sort(StrEnum):
    FIELD = "field"
    KIND = "kind"
    PHRASE = "phrase"


class Need(NamedTuple):
    sort: Sort
    text: str
    label: str
    """What a breach calls it. A phrase is content, so it goes by its place in the contract."""


def need(entry: str, place: str) -> Need:
    prefix, colon, rest = entry.partition(":")
    if colon and prefix.strip() in set(Sort):
        sort, text = Sort(prefix.strip()), rest.strip()
    elif len(entry.split()) > 1:
        sort, text = Sort.PHRASE, entry
    elif colon:
        raise ValueError("before a colon, expected field, kind or phrase")
    else:
        sort, text = Sort.FIELD, entry.strip()
    if not text or (sort is Sort.FIELD and not all(map(plain, text.split(".")))):
        raise ValueError(f"expected a {sort}, such as order.id, kind:email or phrase:do not call")
    if sort is Sort.KIND and text not in KINDS:
        raise ValueError(f"the kinds are {', '.join(KINDS)}")
    if sort is Sort.PHRASE:
        return Need(sort, _folded(text), place)
    return Need(sort, text, f"kind:{text}" if sort is Sort.KIND else text)


def plain(name: str) -> str:
    """Equal for `order_id`, `orderId` and `Order ID`."""
    return _plain(name[:256])


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def opened(value: Any) -> Any:
    """The object or array that a string spells, or else the value itself."""
    if not isinstance(value, str) or value[:64].lstrip()[:1] not in ("{", "["):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


def is_filled(value: Any) -> bool:
    """Zero, false and an empty list are answers. Null and blank text are not."""
    return value is not None and not (isinstance(value, str) and not value.strip())


class Contents:
    """Plain data or text, read once for all the needs that are put to it."""

    def __init__(self, content: Any) -> None:
        self._nodes = list(_walk(content, (), 0))

    def values(self, field: str) -> list[Any]:
        """What fills a field at any depth. `order.id` is `id` directly under `order`, or `order_id`."""
        wanted = plain(field)
        return [
            value
            for path, value in self._by_last_letter.get(wanted[-1:], ())
            if _ends_in(path, wanted) and is_filled(value)
        ]

    def shows(self, need: Need) -> bool:
        if need.sort is Sort.FIELD:
            return bool(self.values(need.text)) or self.labels(need.text)
        if need.sort is Sort.PHRASE:
            return self.spells(need.text)
        return KINDS[need.text](self.text) or (need.text == "secret" and self._has_secret_field())

    def labels(self, field: str) -> bool:
        """Whether text has the field as `name: value`."""
        name = r"[ _.-]?".join(map(re.escape, plain(field)))
        return bool(re.search(rf"(?<!\w){name}[\"'*]{{0,3}} ?[:=] ?(?!null|none)\S", self._lower))

    def spells(self, words: str) -> bool:
        """In any case and spacing, and not as part of a longer word."""
        words = _folded(words)
        before, after = (
            (r"(?<!\w)" if _is_word(words[:1]) else ""),
            (r"(?!\w)" if _is_word(words[-1:]) else ""),
        )
        return words in self._lower and bool(re.search(before + re.escape(words) + after, self._lower))

    @cached_property
    def scalars(self) -> list[Any]:
        return [value for _, value in self._nodes if is_filled(value) and not _is_container(value)]

    @cached_property
    def text(self) -> str:
        """Keys count too: a map can be keyed by address."""
        keys = dict.fromkeys(path[-1] for path, _ in self._nodes if path)
        return " |\n".join([*map(str, self.scalars), *keys])

    @cached_property
    def _lower(self) -> str:
        return _folded(self.text)

    @cached_property
    def _by_last_letter(self) -> dict[str, list[tuple[Path, Any]]]:
        found: dict[str, list[tuple[Path, Any]]] = {}
        for path, value in self._nodes:
            if path:
                found.setdefault(plain(path[-1])[-1:], []).append((path, value))
        return found

    def _has_secret_field(self) -> bool:
        return any(
            path and isinstance(value, str) and len(value) > 3 and SECRET_FIELD.search(path[-1])
            for path, value in self._nodes
        )


def _walk(value: Any, path: Path, depth: int) -> Iterator[tuple[Path, Any]]:
    value = opened(value)
    yield path, value
    if depth < _MAX_DEPTH and _is_container(value):
        if isinstance(value, Mapping):
            for key, item in value.items():
                yield from _walk(item, (*path, str(key)), depth + 1)
        else:
            for item in value:
                yield from _walk(item, path, depth + 1)


def _is_container(value: Any) -> bool:
    return not isinstance(value, str | int | float) and isinstance(value, dict | list | tuple | Mapping)


def _ends_in(path: Path, wanted: str) -> bool:
    tail = ""
    for key in reversed(path):
        tail = plain(key) + tail
        if len(tail) >= len(wanted):
            break
    return tail == wanted


def _is_word(letter: str) -> bool:
    # Scripts from Thai upward may have no spaces between words.
    return letter.isalnum() and letter < "\u0e00"


def _folded(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split())
