"""CPU per span, for Seamline and its peers, on the same spans."""

from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

from benchmarks.speed import subjects
from benchmarks.speed.table import Row
from benchmarks.speed.wire import IncompleteError, Sink
from benchmarks.speed.workloads import TRAFFIC, Supply, Workload
from benchmarks.traffic import Batch

PEERS = {
    "Collector": subjects.running_collector,
    "rotel": subjects.running_rotel,
    "Phoenix": subjects.running_phoenix,
}
_SPANS = {
    Workload("agent", False): 8192,
    Workload("plain", False): 153_600,
    Workload("mixed", False): 15_360,
    Workload("agent", True): 2048,
    Workload("plain", True): 4096,
    Workload("mixed", True): 3072,
}
_TARGETS = {
    (Workload("plain", False), "Collector"): 1.0,
    **{
        (Workload("agent", is_small), peer): limit
        for is_small in (False, True)
        for peer, limit in (("Collector", 3.0), ("rotel", 10.0), ("Phoenix", 1 / 30))
    },
}
_WARM_UP_SPANS = 512
# It takes seconds for these, which hold every recording once.
_PHOENIX_SPANS = 512
_PHOENIX_WARM_UP_SPANS = 64


def measure(peers: Collection[str] = tuple(PEERS), traffic: Collection[str] = TRAFFIC) -> Iterator[Row]:
    supply = Supply()
    warm_up = supply.take(Workload("agent", True), _WARM_UP_SPANS)
    loads = {each: supply.take(each, spans) for each, spans in _SPANS.items() if each.traffic in traffic}
    ours = _costs("Seamline", warm_up, loads)
    theirs = {peer: _costs(peer, warm_up, loads) for peer in peers}
    for each in loads:
        if not peers:
            yield Row(f"CPU per {each}", ours[each], "µs")
        for peer, costs in theirs.items():
            yield Row(f"CPU per {each}", ours[each], "µs", (peer, costs[each]), _TARGETS.get((each, peer)))


def _costs(name: str, warm_up: Sequence[Batch], loads: dict[Workload, list[Batch]]) -> dict[Workload, float]:
    if name == "Phoenix":
        warm_up = _first(warm_up, _PHOENIX_WARM_UP_SPANS)
        loads = {each: _first(batches, _PHOENIX_SPANS) for each, batches in loads.items()}
    costs = {}
    with Sink() as sink, PEERS.get(name, subjects.running_seamline)(sink) as subject:
        subject.work(warm_up)
        for each, batches in loads.items():
            sink.added.clear()
            costs[each] = subject.work(batches).microseconds
            if name == "Seamline" and each.traffic != "plain" and not sink.added:
                raise IncompleteError(f"analysis added nothing to {each.traffic} traffic")
    return costs


def _first(batches: Sequence[Batch], spans: int) -> list[Batch]:
    before = accumulate((batch.spans for batch in batches), initial=0)
    return [batch for batch, count in zip(batches, before, strict=False) if count < spans]
