"""CPU per span of the processor and the record, with ten times the spans in a run or runs in the record."""

import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from statistics import median

from benchmarks import shapes
from benchmarks.scale import analyse, apart
from benchmarks.speed.subjects import scratch
from benchmarks.speed.table import Row
from benchmarks.traffic import agent_runs
from seamline.otlp.signals import item_count

_TARGET = 1.2
_SHAPES = (
    ("one agent's tool calls", shapes.tool_calls, 500),
    ("a supervisor's handoffs", shapes.supervisor, 50),
)
# Multiples of the number of recordings, so that each stretch has the same mix.
_RECORDED_RUNS, _TIMED_RUNS, _WARM_UP_RUNS = 54, 18, 18
_ROUNDS = 5


def measure() -> Iterator[Row]:
    for name, script, size in _SHAPES:
        (few, small), (many, large) = (apart(_of_one_run, script, each) for each in (size, 10 * size))
        measured = f"CPU per span in a run of {many:,} spans: {name}"
        yield Row(measured, large, "µs", (f"{few:,} spans", small), _TARGET)
    small, large = apart(_as_the_record_fills)
    measured = f"CPU per span with {10 * _RECORDED_RUNS:,} runs in the record"
    yield Row(measured, large, "µs", (f"{_RECORDED_RUNS} runs", small), _TARGET)


def _of_one_run(shape: Callable[[int], shapes.Script], size: int) -> tuple[int, float]:
    """Its spans, and the microseconds for each. Loading and compiling would flatter the larger run."""
    with scratch() as folder:
        analyse([run.SerializeToString() for run in islice(agent_runs(), _WARM_UP_RUNS)], folder)
    script = shape(size)
    bodies = list(script.requests())
    with scratch() as folder:
        began = time.process_time()
        analyse(bodies, folder)
        return len(script.spans), (time.process_time() - began) / len(script.spans) * 1e6


def _as_the_record_fills() -> tuple[float, float]:
    """The two records take turns, so that a busy moment weighs on both."""
    source = agent_runs()

    def add(runs: int, folder: Path) -> float:
        requests = list(islice(source, runs))
        bodies = [each.SerializeToString() for each in requests]
        began = time.process_time()
        analyse(bodies, folder)
        return (time.process_time() - began) / sum(map(item_count, requests)) * 1e6

    with scratch() as small, scratch() as large:
        add(_RECORDED_RUNS, small)
        add(10 * _RECORDED_RUNS, large)
        rounds = [(add(_TIMED_RUNS, small), add(_TIMED_RUNS, large)) for _ in range(_ROUNDS)]
    return median(each for each, _ in rounds), median(each for _, each in rounds)
