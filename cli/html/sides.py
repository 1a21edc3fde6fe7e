"""A handoff's two snapshots as a page shows them: differences marked, and the long or repeated cut short."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from seamline.cli.word_marks import differing, fault_places, fault_texts
from seamline.processor.inquiry.facing import Pairing, Row, Said
from seamline.processor.report import HandoffReport

_MOST_CHARACTERS = {Pairing.SAME: 300, Pairing.CHANGED: 1600, Pairing.DROPPED: 480, Pairing.ADDED: 480}
_LONGEST_STRETCH = {Pairing.SAME: 2, Pairing.CHANGED: 6, Pairing.DROPPED: 6, Pairing.ADDED: 4}
_MOST_ROWS = 24
_MOST_FAULTS = 8
_LEAD = 120
_LINE = 60
_SPACE = re.compile(r"\s")
_MARKS = ("", "differs", "fault")


class Piece(NamedTuple):
    text: str
    mark: str = ""
    """`differs`, `fault`, or `gap` for words of ours in place of what was left out."""


class Side(NamedTuple):
    role: str
    pieces: list[Piece]


class Pair(NamedTuple):
    pairing: Pairing
    had: Side | None
    got: Side | None


class Fold(NamedTuple):
    messages: int
    pairing: Pairing | None


def sides(hop: HandoffReport, rows: Sequence[Row]) -> list[Pair | Fold]:
    """The latest messages of each stretch are shown, and the first that hold what a finding is about."""
    faults = [each[:_MOST_FAULTS] for each in fault_texts(hop)]
    at_fault = [at for at, row in enumerate(rows) if any(_faults_in(row, faults))][:_MOST_FAULTS]
    latest: list[int] = []
    for pairing, group in groupby(range(len(rows)), key=lambda at: rows[at].pairing):
        stretch, most = list(group), _LONGEST_STRETCH[pairing]
        latest += stretch if len(stretch) <= most + 1 else stretch[-most:]
    shown = {*at_fault, *latest[-_MOST_ROWS:]}
    found: list[Pair | Fold] = []
    for is_shown, group in groupby(range(len(rows)), key=shown.__contains__):
        own = [rows[at] for at in group]
        if is_shown:
            found += [_pair(row, faults) for row in own]
        else:
            found.append(Fold(len(own), own[0].pairing if len({row.pairing for row in own}) == 1 else None))
    return found


def _faults_in(row: Row, faults: Sequence[list[str]]) -> list[list[tuple[int, int]]]:
    both = zip((row.had, row.got), faults, strict=True)
    return [fault_places(said.text, own) if said else [] for said, own in both]


def _pair(row: Row, faults: Sequence[list[str]]) -> Pair:
    is_changed = row.pairing is Pairing.CHANGED
    marks = differing(row.had.text, row.got.text) if is_changed and row.had and row.got else ([], [])
    had, got = (
        said and Side(said.role, list(_pieces(said, marked, places, _MOST_CHARACTERS[row.pairing])))
        for said, marked, places in zip((row.had, row.got), marks, _faults_in(row, faults), strict=True)
    )
    return Pair(row.pairing, had, got)


def _pieces(
    said: Said, marked: list[tuple[int, int]], faults: list[tuple[int, int]], most: int
) -> Iterator[Piece]:
    text, levels = said.text, bytearray(len(said.text))
    before = None
    for start, end in marked:
        start = before if before is not None and text[before:start] == " " else start
        levels[start:end], before = b"\1" * (end - start), end
    for start, end in faults:
        levels[start:end] = b"\2" * (end - start)
    # The name of a field that wraps a brief is a difference, and never the one to look at.
    telling = [each for each in marked if text[each[1] - 1] != ":"]
    start, end = _window(text, min(faults or telling or [(0, 0)]), most)
    if start:
        yield Piece(f"{start:,} characters …", "gap")
    for level, group in groupby(range(start, end), key=levels.__getitem__):
        own = list(group)
        yield Piece(text[own[0] : own[-1] + 1], _MARKS[level])
    if text[end:]:
        yield Piece(f"… {len(text) - end:,} more characters", "gap")


def _window(text: str, focus: tuple[int, int], most: int) -> tuple[int, int]:
    """Whole words from a little before `focus`. A line counts as at least `_LINE` characters."""
    lines = most // _LINE
    if len(text) <= most + _LEAD and text.count("\n") <= lines + 2:
        return 0, len(text)
    start = focus[0] - _LEAD if focus[0] > 2 * _LEAD else 0
    if start and (space := _SPACE.search(text, start, focus[0])):
        start = space.end()
    after = text[focus[0] : focus[0] + most].split("\n")[:lines]
    end = focus[0] + len("\n".join(after))
    if space := _SPACE.search(text, end, end + _LINE):
        end = space.start()
    return start, end if len(text) - end > _LINE else len(text)
