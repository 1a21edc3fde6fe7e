"""The memory of both processes while many runs are open."""

from collections.abc import Iterator

from benchmarks import shapes
from benchmarks.speed import subjects
from benchmarks.speed.table import Row
from benchmarks.speed.wire import Sink
from benchmarks.traffic import Batch
from seamline.otlp.signals import Signal, item_count

_RUNS = 10_000
_TARGET_MEGABYTES = 500


def measure() -> Iterator[Row]:
    parse = Signal.TRACES.request_type.FromString
    batches = [Batch(body, item_count(parse(body))) for body in shapes.unfinished_runs(_RUNS).requests()]
    with Sink() as sink, subjects.running_seamline(sink, open_traces=_RUNS) as sidecar, sidecar.usage:
        sidecar.work(batches)
    yield Row(
        f"Memory with {_RUNS:,} open runs", sidecar.usage.peak_bytes / 1e6, "MB", limit=_TARGET_MEGABYTES
    )
