"""Prints the CPU time and peak memory of analysis at half size and at full size, for runs of extreme shapes.

Each goes through the processor and the SQLite record, in its own process. Linear cost gives a ratio of 2.
"""

import argparse
import multiprocessing
import os
import pickle
import platform
import resource
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks import shapes
from seamline.processor.added import added_spans
from seamline.processor.report import Report
from seamline.processor.settings import Settings
from seamline.processor.stream import Processor
from seamline.store.record import Record

_ROW = "{:<16} {:>19} {:>7} {:>7} {:>6} {:>7} {:>7}  {}"
_WORST_RATIO = 3.0
# Below this, a ratio is mostly noise.
_NOTICEABLE_SECONDS = 1.0


class Shape(NamedTuple):
    name: str
    script: Callable[[int], shapes.Script]
    size: int
    unit: str
    is_watched: bool = False
    """Time passes between its requests, so it is glanced at, or settles trace by trace."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    outcome: str


def _message(text: Callable[[int], str], size: int, *, cut: bool) -> shapes.Script:
    return shapes.handed_over(text(size), cut=cut)


SHAPES = (
    *(Shape(each.__name__, each, 20_000, "spans") for each in shapes.RUNS),
    *(Shape(each.__name__, each, 1000, "handoffs") for each in shapes.HANDOFFS),
    *(
        Shape(each.__name__ + "_cut" * cut, partial(_message, each, cut=cut), 5_000_000, "bytes")
        for each in shapes.MESSAGES
        for cut in (False, True)
    ),
    Shape("running", shapes.tool_calls, 20_000, "spans", is_watched=True),
    Shape("running_session", shapes.one_session, 20_000, "spans", is_watched=True),
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    names = [shape.name for shape in SHAPES]
    parser.add_argument("names", nargs="*", metavar="SHAPE", help=f"default: all of {', '.join(names)}")
    chosen = parser.parse_args().names or names
    if unknown := set(chosen) - set(names):
        parser.error(f"no such shape: {', '.join(sorted(unknown))}")
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} CPUs"
    print(f"{machine}, Python {platform.python_version()}\n")
    print(_ROW.format("shape", "N", "s, N/2", "s, N", "ratio", "MB, N/2", "MB, N", "outcome at N"))
    steep = [shape.name for shape in SHAPES if shape.name in chosen and not _is_linear(shape)]
    if steep:
        print(f"\nCost more than tripled for twice the size: {', '.join(steep)}")
    return int(bool(steep))


def _is_linear(shape: Shape) -> bool:
    half, whole = (_cost(shape, size) for size in (shape.size // 2, shape.size))
    ratio = whole.seconds / half.seconds
    figures = [f"{figure:.1f}" for figure in (half.seconds, whole.seconds, ratio)]
    figures += [f"{cost.megabytes:.0f}" for cost in (half, whole)]
    print(_ROW.format(shape.name, f"{shape.size:,} {shape.unit}", *figures, whole.outcome), flush=True)
    return ratio <= _WORST_RATIO or whole.seconds < _NOTICEABLE_SECONDS


def _cost(shape: Shape, size: int) -> Cost:
    with TemporaryDirectory(prefix="seamline-scale-") as folder:
        apart(_write, shape, size, Path(folder))
        cost: Cost = apart(_measure, Path(folder), shape.is_watched)
        return cost


def apart(function: Callable[..., Any], *arguments: object) -> Any:
    """A child's peak memory starts at its parent's, so even the input is built elsewhere."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _write(shape: Shape, size: int, folder: Path) -> None:
    with (folder / "requests").open("wb") as file:
        for body in shape.script(size).requests():
            pickle.dump(body, file)


def _read(folder: Path) -> Iterator[bytes]:
    with (folder / "requests").open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)


def _measure(folder: Path, is_watched: bool) -> Cost:
    began = time.process_time()
    outcome = analyse(_read(folder), folder, is_watched=is_watched)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.process_time() - began, peak / 1e6, outcome)


def analyse(bodies: Iterable[bytes], data: Path, *, is_watched: bool = False) -> str:
    """What a sidecar does with these requests, less the journal. Returns what came of them, in words."""
    settings = Settings()
    results: dict[str, str] = {}
    with closing(Record(data)) as record:
        processor = Processor(settings, record.history)

        def settle(now: float, *, is_last: bool = False) -> None:
            with record.transaction():
                for report in processor.finish(batch=None) if is_last else processor.settle(now):
                    for _, request in added_spans(report, settings, record.save(report)):
                        request.SerializeToString()
                    results.update(_results(report))

        for position, body in enumerate(bodies):
            now = position * settings.quiet_seconds * 2
            with record.transaction():
                processor.add_traces(body, now)
            if is_watched:
                settle(now + settings.quiet_seconds)
        settle(inf, is_last=True)
    if processor.crashes:
        raise RuntimeError(f"analysis failed: {dict(processor.crashes)}")
    return ", ".join(f"{count:,} {what}" for what, count in Counter(results.values()).items()) or "quiet"


def _results(report: Report) -> dict[str, str]:
    return {
        **{handoff.id: handoff.verdict for handoff in report.handoffs},
        **{finding.id: finding.kind for finding in report.findings},
        **{notice.kind: notice.kind for notice in report.notices},
    }


if __name__ == "__main__":
    sys.exit(main())
