"""How much later a span reaches the sink through a forwarder, at half of the load that Seamline can bear."""

from collections.abc import Iterator, Sequence
from statistics import median

from benchmarks.speed import subjects
from benchmarks.speed.table import Row, p99
from benchmarks.speed.wire import Sink, scoped_spans, send_paced, span_count
from benchmarks.speed.workloads import Supply, Workload
from benchmarks.traffic import Batch

_TARGET = 2.0
# With the spans that find full load, and the requests that are timed.
_LOADS = ((Workload("agent", True), 1536, 600), (Workload("plain", False), 30_720, 300))
_DIRECT_REQUESTS = 50


def measure() -> Iterator[Row]:
    supply = Supply()
    for workload, probing, requests in _LOADS:
        batches = supply.take(workload, requests * (4.5 if workload.is_small else 512))
        warm_up, probe = supply.take(workload, probing / 3), supply.take(workload, probing)
        with (
            Sink() as sink,
            Sink() as peer_sink,
            subjects.running_seamline(sink) as sidecar,
            subjects.running_collector(peer_sink, gathering=False) as collector,
        ):
            sidecar.work(warm_up)
            collector.work(warm_up)
            rate = min(sidecar.work(probe).full_load, collector.work(probe).full_load) / 2
            ours = _delays(sidecar.address, sink, batches, rate)
            sidecar.finish(batches)
            theirs = _delays(collector.address, peer_sink, batches, rate)
        with Sink() as sink:
            direct = median(_delays(sink.address, sink, batches[:_DIRECT_REQUESTS], rate))
        name = f"Added delay, p99, per {workload}, {round(rate, -1):,.0f} spans a second"
        yield Row(name, p99(ours) - direct, "ms", ("Collector", p99(theirs) - direct), _TARGET)


def _delays(address: str, sink: Sink, batches: Sequence[Batch], rate: float) -> list[float]:
    """For each request, the milliseconds until the last of its spans is at the sink."""
    expected = len(sink.originals) + span_count(batches)
    sent = send_paced(address, batches, rate)
    sink.wait_for(expected)
    return [
        1000 * (max(sink.originals[span.span_id] for _, span in scoped_spans(batch.body)) - start)
        for batch, start in zip(batches, sent, strict=True)
    ]
