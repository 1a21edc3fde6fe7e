"""From the moment that a run is due to settle until its findings are at the sink, at half of full load."""

from collections.abc import Iterator
from itertools import islice

from benchmarks.speed import subjects
from benchmarks.speed.table import Row, p99
from benchmarks.speed.wire import IncompleteError, Sink, scoped_spans, send_paced
from benchmarks.speed.workloads import Supply
from benchmarks.traffic import Batch
from seamline.otlp.signals import item_count
from seamline.semconv.attributes import FINDING_KIND

_TARGET_SECONDS = 1.0
_WARM_UP_RUNS, _PROBING_RUNS, _RUNS = 18, 54, 216


def measure() -> Iterator[Row]:
    supply = Supply()
    warm_up, probe, runs = (
        [Batch(run.SerializeToString(), item_count(run)) for run in islice(supply.runs, count)]
        for count in (_WARM_UP_RUNS, _PROBING_RUNS, _RUNS)
    )
    with Sink() as sink, subjects.running_seamline(sink) as sidecar:
        sidecar.work(warm_up)
        rate = sidecar.work(probe).full_load / 2
        sink.added.clear()
        sent = send_paced(sidecar.address, runs, rate)
        sidecar.finish(runs)
    run_of = {span.trace_id: number for number, run in enumerate(runs) for _, span in scoped_spans(run.body)}
    last_finding = {
        run_of[span.trace_id]: arrival
        for arrival, span in sink.added
        if span.trace_id in run_of and any(each.key == FINDING_KIND for each in span.attributes)
    }
    if not last_finding:
        raise IncompleteError("no finding reached the sink")
    waits = [arrival - sent[run] - subjects.QUIET_SECONDS for run, arrival in last_finding.items()]
    name = f"Settling to findings at the sink, p99, {round(rate, -1):,.0f} spans a second"
    yield Row(name, p99(waits), "s", limit=_TARGET_SECONDS)
