"""One way to `truncation`: a list arrives without its last, first or middle items, however it is laid out."""

from collections.abc import Iterator
from itertools import groupby, islice
from typing import Any

from seamline.processor import limits
from seamline.processor.documents import MAX_DEPTH, document, leaves
from seamline.processor.facts.holdings import Holdings
from seamline.processor.lazy_regex import lazy_regex

_FEWEST_KEPT = 2
_LATEST = 3
_SHORTEST, _LONGEST = 4, 200
_MORE = lazy_regex(
    r"[,;\n] {0,9}(?:\.\.\.|…)|\d (?:more|others|autres|más|mais|weitere|altri)\b|truncated|omitted|省略"
)


def cut_lists(sent: str, received: Holdings) -> Iterator[tuple[str, list[str], int]]:
    """Which part of a list was lost, its items, and how many the list had."""
    for key, items in islice(_lists(document(sent)), limits.PARTS):
        names = _names(items) if _SHORTEST <= len(items) <= _LONGEST else []
        runs = [(is_kept, list(run)) for is_kept, run in groupby(names, received.quotes)]
        lost = [run for is_kept, run in runs if not is_kept]
        # Items that are gone here and there were filtered out, as a single one may be.
        is_cut = len(lost) == 1 and 1 < len(lost[0]) <= len(names) - _FEWEST_KEPT
        if is_cut and any(_is_the_list(text, key, items) for text in received.texts[-_LATEST:]):
            yield "middle" if len(runs) == 3 else "tail" if runs[0][0] else "head", lost[0], len(names)


def _is_the_list(got: str, key: str, items: list[Any]) -> bool:
    """It stands for the whole list, by its name or by a mark. A mention of some items does not."""
    named = (each for name, each in _lists(document(got)) if name == key and each)
    return any(each[0] in items or each[-1] in items for each in named) or bool(_MORE.search(got))


def _lists(parsed: Any, key: str = "", depth: int = 0) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(parsed, list):
        yield key, parsed
    elif isinstance(parsed, dict) and depth < MAX_DEPTH:
        for name, each in parsed.items():
            yield from _lists(each, name, depth + 1)


def _names(items: list[Any]) -> list[str]:
    """The first field that tells all the items apart."""
    columns: dict[str, list[str]] = {}
    for path, leaf, _ in leaves(items):
        if len(str(leaf)) >= (2 if isinstance(leaf, str) else _SHORTEST):
            columns.setdefault(path, []).append(str(leaf))
    return next((each for each in columns.values() if len(each) == len(set(each)) == len(items)), [])
