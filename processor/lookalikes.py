"""Traces that were loaded for sharing a message with a run, and proved to be no part of it.

A job that runs again and again says the same each time, so each of its runs would load the same earlier
ones. Only what joining reads of them is kept, for a while.
"""

from typing import NamedTuple

from seamline.processor.history import Extent
from seamline.processor.runs.joining import Piece

_MOST_CHARACTERS = 4 << 20
_ENTRY_CHARACTERS = 1500
_KEY_CHARACTERS = 150
_HEAVIEST = _MOST_CHARACTERS // 16


class Lookalike(NamedTuple):
    extent: Extent
    """If the trace has another by now, it has changed."""
    sketches: list[Piece]
    keys: set[str]

    @property
    def weight(self) -> int:
        texts = [text for each in self.sketches for text in (*each.starts_from, *dict(each.sends))]
        entries = len(self.sketches) + len(texts)
        return sum(map(len, texts)) + entries * _ENTRY_CHARACTERS + len(self.keys) * _KEY_CHARACTERS


class Lookalikes:
    def __init__(self) -> None:
        self._kept: dict[tuple[str, str], Lookalike] = {}
        self._weight = 0

    def get(self, tenant: str, trace_id: str) -> Lookalike | None:
        return self._kept.get((tenant, trace_id))

    def keep(self, tenant: str, trace_id: str, lookalike: Lookalike) -> None:
        if earlier := self._kept.pop((tenant, trace_id), None):
            self._weight -= earlier.weight
        if lookalike.weight > _HEAVIEST:
            return
        self._kept[tenant, trace_id] = lookalike
        self._weight += lookalike.weight
        while self._weight > _MOST_CHARACTERS:
            self._weight -= self._kept.pop(next(iter(self._kept))).weight
