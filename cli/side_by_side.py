"""Two snapshots in two columns, with the words that differ marked and what is the same folded."""

from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

from seamline.cli.columns import breaks, cells, clipped, padded
from seamline.cli.screen import Screen
from seamline.cli.terminal import Style
from seamline.cli.word_marks import differing, fault_places
from seamline.processor.display import counted, one_line
from seamline.processor.inquiry.facing import Pairing, Row, Said

# As `sdiff` has them.
_SIGNS = {Pairing.SAME: "=", Pairing.CHANGED: "|", Pairing.DROPPED: "<", Pairing.ADDED: ">"}
_MOST_LINES = {Pairing.SAME: 2, Pairing.CHANGED: 10, Pairing.DROPPED: 4, Pairing.ADDED: 4}
_LONGEST_STRETCH = {Pairing.SAME: 2, Pairing.CHANGED: 8, Pairing.DROPPED: 6, Pairing.ADDED: 2}


class _Line(NamedTuple):
    painted: str
    width: int
    differs: bool = False
    at_fault: bool = False


_BLANK = _Line("", 0)


def side_by_side(
    view: Screen,
    titles: tuple[str, str],
    rows: Sequence[Row],
    faults: tuple[list[str], list[str]],
    *,
    full: bool,
) -> Iterator[str]:
    """`faults` are the texts on each side that a finding is about. They are never folded away."""
    width = (view.width - 5) // 2
    left, right = (clipped(title, width) for title in titles)
    yield f"  {view.paint(padded(left, width), Style.BOLD)}   {view.paint(right, Style.BOLD)}"
    yield "  " + view.paint(f"{'-' * width}   {'-' * width}", Style.DIM)
    for pairing, group in groupby(rows, key=lambda row: row.pairing):
        stretch = list(group)
        # The latest messages are the likeliest to matter.
        early = 0 if full else len(stretch) - _LONGEST_STRETCH[pairing]
        shown = [row for at, row in enumerate(stretch) if early < 2 or at >= early or _has_fault(row, faults)]
        if skipped := len(stretch) - len(shown):
            how = "the same" if pairing is Pairing.SAME else pairing
            yield from view.prose(f"… {counted(skipped, 'message')} {how}", Style.DIM, "  ")
        for row in shown:
            yield from _row(view, row, faults, width, full=full)


def _has_fault(row: Row, faults: tuple[list[str], list[str]]) -> bool:
    sides = zip((row.had, row.got), faults, strict=True)
    return any(fault_places(_safe(said), own) for said, own in sides)


def _row(
    view: Screen, row: Row, faults: tuple[list[str], list[str]], width: int, *, full: bool
) -> Iterator[str]:
    texts = [_safe(said) for said in (row.had, row.got)]
    marks = differing(*texts) if row.pairing is Pairing.CHANGED else ([], [])
    sides: list[list[_Line]] = []
    for said, text, marked, own, style in zip(
        (row.had, row.got), texts, marks, faults, (Style.RED, Style.GREEN), strict=True
    ):
        if said is None:
            sides.append([])
            continue
        lines = list(_lines(view, text, marked, fault_places(text, own), style, width - 2))
        role = clipped(one_line(said.role), width)
        sides.append(
            [
                _Line(view.paint(role, Style.DIM), cells(role)),
                *(lines if full else _window(view, lines, _MOST_LINES[row.pairing])),
            ]
        )
    for number, (left, right) in enumerate(zip_longest(*sides, fillvalue=_BLANK)):
        is_signed = row.pairing is not Pairing.CHANGED or left.differs or right.differs or not number
        sign = _SIGNS[row.pairing] if is_signed else " "
        sign = view.paint("!", Style.RED) if left.at_fault or right.at_fault else sign
        yield f"  {left.painted}{' ' * (width - left.width)} {sign} {right.painted}".rstrip()


def _safe(said: Said | None) -> str:
    lines = said.text.replace("\t", " ").replace("\r\n", "\n").split("\n") if said else []
    return "\n".join(one_line(line, 12 * len(line)) for line in lines if line.strip())


def _lines(
    view: Screen,
    text: str,
    marked: list[tuple[int, int]],
    faults: list[tuple[int, int]],
    style: Style,
    width: int,
) -> Iterator[_Line]:
    differs = bytearray(len(text))
    for level, places in ((b"\1", marked), (b"\2", faults)):
        for start, end in places:
            differs[start:end] = level * (end - start)
    offset = 0
    for line in text.split("\n"):
        for start, end in breaks(line, width):
            flags = differs[offset + start : offset + end]
            runs = groupby(zip(line[start:end], flags, strict=True), key=lambda each: each[1])
            painted = "".join(
                view.paint("".join(c for c, _ in run), style if flag else Style.PLAIN) for flag, run in runs
            )
            yield _Line("  " + painted, 2 + cells(line[start:end]), any(flags), 2 in flags)
        offset += len(line) + 1


def _window(view: Screen, lines: list[_Line], most: int) -> list[_Line]:
    """From just before the first fault, or else the first difference."""
    if len(lines) <= most + 1:
        return lines
    first = min(range(len(lines)), key=lambda at: (not lines[at].at_fault, not lines[at].differs))
    start = max(0, min(first - 1, len(lines) - most))

    def gap(count: int) -> list[_Line]:
        text = f"  … {counted(count, 'line')}"
        return [_Line(view.paint(text, Style.DIM), len(text))] if count else []

    return [*gap(start), *lines[start : start + most], *gap(len(lines[start + most :]))]
