"""The rows that the parts of the benchmark give, as text or as Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, log10

_HEADINGS = ("Measure", "Seamline", "Against", "Ratio", "Target", "Result")


@dataclass(frozen=True)
class Row:
    measure: str
    figure: float
    unit: str

    against: tuple[str, float] | None = None
    """What the figure is compared with, and that one's figure."""

    limit: float | None = None
    """The target: for the ratio if there is one, else for the figure."""

    @property
    def judged(self) -> float:
        return self.figure / self.against[1] if self.against else self.figure

    @property
    def is_missed(self) -> bool:
        return self.limit is not None and self.judged > self.limit

    def cells(self) -> tuple[str, ...]:
        against = ratio = target = result = ""
        if self.against:
            against, ratio = f"{self.against[0]}: {_number(self.against[1])} {self.unit}", _ratio(self.judged)
        if self.limit is not None:
            target = f"≤ {_ratio(self.limit)}" if self.against else f"≤ {self.limit:g} {self.unit}"
            result = "missed" if self.is_missed else "met"
        return self.measure, f"{_number(self.figure)} {self.unit}", against, ratio, target, result


def as_markdown(rows: Sequence[Row]) -> str:
    heading, *lines = ("| " + " | ".join(cells) + " |" for cells in _cells(rows))
    return "\n".join([heading, "|---" * len(_HEADINGS) + "|", *lines])


def as_text(rows: Sequence[Row]) -> str:
    table = _cells(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table)


def p99(samples: Sequence[float]) -> float:
    """By nearest rank, so of fewer than a hundred it is the largest."""
    return sorted(samples)[ceil(len(samples) * 0.99) - 1]


def _cells(rows: Sequence[Row]) -> list[tuple[str, ...]]:
    """A measure is named once, above its comparisons."""
    table: list[tuple[str, ...]] = [_HEADINGS]
    for before, row in zip([None, *rows], rows, strict=False):
        is_same = before is not None and before.measure == row.measure
        table.append(("", "", *row.cells()[2:]) if is_same else row.cells())
    return table


def _number(figure: float) -> str:
    """Three digits, which is more than the noise allows."""
    places = 2 - floor(log10(abs(figure))) if figure else 0
    text = f"{round(figure, places):,.{max(places, 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _ratio(ratio: float) -> str:
    return f"1/{_number(1 / ratio)}" if 0 < ratio < 0.2 else f"{_number(ratio)}×"
