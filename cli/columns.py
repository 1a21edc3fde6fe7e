"""Lays text out by the cells that it takes in a terminal, where a Chinese character takes two."""

import shutil
import unicodedata
from collections.abc import Iterator, Sequence

from seamline.cli.terminal import Style, paint

Piece = tuple[str, Style]

_NARROWEST = 40
_GAP = 2
_LEAST_COLUMN = 12


def terminal_width() -> int:
    """`COLUMNS` if it is set. Output that goes to no terminal gets 120."""
    return max(_NARROWEST, shutil.get_terminal_size((120, 24)).columns)


def cells(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_cells, text))


def _cells(character: str) -> int:
    if character == "\ufe0f":
        return 1  # It makes an emoji of the narrow sign before it.
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def padded(text: str, width: int) -> str:
    return text + " " * (width - cells(text))


def clipped(text: str, width: int) -> str:
    return text if cells(text) <= width else text[: _fitting(text, 0, width - 1)] + "…"


def _fitting(text: str, start: int, width: int) -> int:
    """Where the text from `start` stops fitting."""
    for at in range(start, len(text)):
        if (width := width - _cells(text[at])) < 0:
            return at
    return len(text)


def breaks(text: str, width: int) -> Iterator[tuple[int, int]]:
    """The start and end of each line. It breaks at a space, unless that would leave half a line empty."""
    start = 0
    while start < len(text):
        end = max(start + 1, _fitting(text, start, width))
        space = text.rfind(" ", (start + end) // 2, end + 1) if end < len(text) else -1
        end = space if space > start else end
        yield start, end
        start = end + (text[end : end + 1] == " ")


def wrapped(text: str, width: int, indent: str = "") -> list[str]:
    return [indent + text[start:end] for start, end in breaks(text, width - len(indent))]


def table(rows: Sequence[Sequence[Piece]], width: int, *, colour: bool, whole: int = 0) -> list[str]:
    """The widest columns give way until it fits, though never the first `whole`. An empty one is left out.

    Where that is not enough, each row takes several lines.
    """
    sizes = [max(cells(text) for text, _ in column) for column in zip(*rows, strict=True)]
    bands = _bands(sizes, width, whole)
    lines = []
    for row in rows:
        for at, band in enumerate(bands):
            shown = [(clipped(row[column][0], size), row[column][1], size) for column, size in band.items()]
            line = "".join(
                (paint(text, style) if colour else text) + " " * (size - cells(text) + _GAP)
                for text, style, size in shown
            )
            if not at or any(text for text, _, _ in shown):
                lines.append((" " * _GAP * bool(at) + line).rstrip())
    return lines


def _bands(sizes: Sequence[int], width: int, whole: int) -> list[dict[int, int]]:
    """For each line of a row, its columns and their widths. Lines after the first are indented."""
    least = {at: size if at < whole else min(size, _LEAST_COLUMN) for at, size in enumerate(sizes) if size}
    bands: list[dict[int, int]] = [{}]
    for at, size in least.items():
        if bands[-1] and _span([*bands[-1].values(), size]) > width - _GAP * (len(bands) > 1):
            bands.append({})
        bands[-1][at] = size
    for band in bands:
        room = width - _GAP * (band is not bands[0])
        band.update((at, min(sizes[at], room)) for at in band)
        while _span(list(band.values())) > room:
            band[max((at for at in band if band[at] > least[at]), key=band.__getitem__)] -= 1
    return bands


def _span(sizes: Sequence[int]) -> int:
    return sum(sizes) + _GAP * (len(sizes) - 1)
