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
_MOST_SHARERS = 8


class Handle(NamedTuple):
    name: str
    pick: int | None = None
    """For a run that shares each of its ids, as two users' runs in one trace do."""


def meant(archive: Archive, name: str, most: int) -> list[int]:
    """A whole id wins over longer ones, and a run's own id over that of a run which only shares its trace."""
    most = max(most, _MOST_SHARERS + 1)
    keys = archive.named(name, most, whole=True) or archive.named(name, most, whole=False)
    if not 1 < len(keys) <= _MOST_SHARERS:
        return keys
    reports = {key: report for key in keys if (report := archive.report(key))}
    start = archive.masker().mask(name)
    owners = {key for key, report in reports.items() if report.id.startswith(start)}
    theirs = {(reports[key].tenant, each) for key in owners for each in reports[key].trace_ids}
    # A trace's own id names all who share it.
    if any(each.startswith(name.lower()) for _, each in theirs):
        return keys
    return [
        key
        for key, report in reports.items()
        if key in owners or theirs.isdisjoint((report.tenant, each) for each in report.trace_ids)
    ]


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
        if (keys := meant(archive, name, _MOST_NAMESAKES)) == [key]:
            return Handle(name)
    return Handle(name, keys.index(key) + 1) if report.trace_ids and key in keys else Handle(report.id)


def _unique_start(archive: Archive, key: int, name: str) -> str:
    def is_unique(length: int) -> bool:
        return archive.named(name[:length], 2, whole=False) == [key]

    if is_unique(_SHORTEST):
        return name[:_SHORTEST]
    length = bisect_left(range(len(name) + 1), True, min(_SHORTEST, len(name)), key=is_unique)
    return name[:length] if length <= len(name) else ""
