"""Batches by kind of traffic and size. No span comes twice, whichever workloads are drawn."""

from dataclasses import dataclass

from benchmarks.traffic import Batch, agent_runs, batches, mixed, plain_traces

TRAFFIC = ("agent", "plain", "mixed")


@dataclass(frozen=True)
class Workload:
    traffic: str
    is_small: bool

    def __str__(self) -> str:
        return f"{self.traffic} span, batches of {'1 to 8' if self.is_small else 512}"


class Supply:
    def __init__(self) -> None:
        self.runs, self._traces = agent_runs(), plain_traces()

    def take(self, workload: Workload, spans: float) -> list[Batch]:
        """Whole batches, of at least this many spans together."""
        sources = {"agent": self.runs, "plain": self._traces, "mixed": mixed(self.runs, self._traces)}
        taken = []
        source = batches(sources[workload.traffic], small=workload.is_small)
        while spans > 0:
            taken.append(next(source))
            spans -= taken[-1].spans
        return taken
