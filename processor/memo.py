"""Caching by text. History repeats in every model call, so work should follow new text only.

All caches share one budget, in estimated bytes, since one message can be megabytes long and yield more. They
turn over together, in two generations, so that what is in use outlives a turnover.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, TypeVar
from weakref import WeakValueDictionary

Result = TypeVar("Result")

BUDGET = 12 << 20
"""For one generation."""
_WIDEST_BUDGET = 32 << 20
_BUDGET_PER_BYTE = 8
# While runs are analysed, a result this large stays until they are done: it would take seconds to get again.
_LARGE = 1 << 20
_LARGE_BUDGET = 256 << 20
_ENTRY_BYTES = 150
_ITEM_BYTES: dict[type, int] = {tuple: 500, frozenset: 100}
_DOCUMENT_BYTES_PER_CHARACTER = 6
_RECENT_AT_LEAST = 8
_RECENT_CHARACTERS = 500_000


class _Cache(dict[str, Any]):
    """Itself the young generation, so that a hit runs no Python code."""

    def __init__(self, function: Callable[[str], Any]) -> None:
        self.function = function
        self.old: dict[str, Any] = {}
        self.large: dict[str, Any] = {}

    def __missing__(self, text: str) -> Any:
        if text in self.large:
            return self.large[text]
        result = self.old[text] if text in self.old else self.function(text)
        _pool.keep(self, text, result)
        return result


class _Pool:
    def __init__(self) -> None:
        self.caches: WeakValueDictionary[int, _Cache] = WeakValueDictionary()
        self.budget = BUDGET
        self.used = 0
        self.room_for_large = 0
        self.is_overdrawn = False

    def keep(self, cache: _Cache, text: str, result: Any) -> None:
        weight = _weight(text, result)
        if _LARGE <= weight <= self.room_for_large:
            self.room_for_large -= weight
            cache.large[text] = result
            return
        if self.used > self.budget:
            self.turn_over()
        self.used += weight
        self.is_overdrawn |= self.used > BUDGET and self.budget > BUDGET
        cache[text] = result

    def turn_over(self) -> None:
        for cache in list(self.caches.values()):
            cache.old = cache.copy()
            cache.clear()
        self.used = 0


_pool = _Pool()
_recent: list[dict[Any, Any]] = []


def by_text(function: Callable[[str], Result]) -> Callable[[str], Result]:
    cache = _Cache(function)
    _pool.caches[id(cache)] = cache
    return cache.__getitem__


def by_texts(function: Callable[[tuple[str, ...]], Result]) -> Callable[[tuple[str, ...]], Result]:
    """Only the latest few are kept: the sides of a long run's handoffs mostly repeat each other."""
    kept: dict[tuple[str, ...], tuple[Result, int]] = {}
    _recent.append(kept)

    @wraps(function)
    def remembered(texts: tuple[str, ...]) -> Result:
        if entry := kept.pop(texts, None):
            kept[texts] = entry
            return entry[0]
        entry = kept[texts] = function(texts), sum(map(len, texts))
        excess = sum(size for _, size in list(kept.values())) - _RECENT_CHARACTERS
        while excess > 0 and len(kept) > _RECENT_AT_LEAST:
            excess -= kept.pop(next(iter(kept)))[1]
        return entry[0]

    return remembered


@contextmanager
def room_for(size: int) -> Iterator[None]:
    """A wider budget while this many bytes of runs are analysed. What it held is let go afterwards."""
    _pool.budget = min(_WIDEST_BUDGET, BUDGET + size * _BUDGET_PER_BYTE)
    _pool.room_for_large = _LARGE_BUDGET
    try:
        yield
    finally:
        _pool.budget, _pool.room_for_large = BUDGET, 0
        for kept in (*_recent, *(cache.large for cache in _pool.caches.values())):
            kept.clear()
        if _pool.is_overdrawn:
            forget()


def forget() -> None:
    _pool.is_overdrawn = False
    _pool.turn_over()
    _pool.turn_over()


def _weight(text: str, result: Any) -> int:
    weight = _ENTRY_BYTES + text.__sizeof__()
    kind = type(result)
    if kind is str:
        return weight if result is text else weight + int(result.__sizeof__())
    if kind in _ITEM_BYTES:
        return weight + len(result) * _ITEM_BYTES[kind]
    return weight * _DOCUMENT_BYTES_PER_CHARACTER if kind in (dict, list, set) else weight
