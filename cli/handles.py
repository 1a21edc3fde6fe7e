"""The least that has to be typed to name a run."""

import re
from bisect import bisect_left
from typing import NamedTuple

from seamline.processor.report import Report
from seamline.service.archive import Archive

_SHORTEST = 8
# An id of up to this length is shown whole: people know `ticket-8841`, and not `ticket-8`.
_LONGEST = 20
_PLAIN = re.compile(r"\w[\w.:/+=@-]*", re.A)
_MOST_NAMESAKES = 10_000


class Handle(NamedTuple):
    name: str
    pick: int | None = None
    """For a run that shares each of its ids, as two users' runs in one trace do."""


def handle(archive: Archive, key: int, report: Report) -> Handle:
    """It is unique in the whole archive, and not only among the runs that are listed."""
    own = [report.id] if _PLAIN.fullmatch(report.id) else []
    if own and len(report.id) <= _LONGEST and archive.named(report.id, 2, whole=True) == [key]:
        return Handle(report.id)
    starts = (_unique_start(archive, key, each) for each in [*own, *report.trace_ids[:1]])
    found = [each for each in starts if each]
    if found:
        return Handle(next((each for each in found if len(each) <= _LONGEST), min(found, key=len)))
    for name in [*own, *report.trace_ids]:
        if (keys := archive.named(name, _MOST_NAMESAKES, whole=True)) == [key]:
            return Handle(name)
    return Handle(name, keys.index(key) + 1) if report.trace_ids and key in keys else Handle(report.id)


def _unique_start(archive: Archive, key: int, name: str) -> str:
    def is_unique(length: int) -> bool:
        return archive.named(name[:length], 2, whole=False) == [key]

    if is_unique(_SHORTEST):
        return name[:_SHORTEST]
    length = bisect_left(range(len(name) + 1), True, min(_SHORTEST, len(name)), key=is_unique)
    return name[:length] if length <= len(name) else ""
