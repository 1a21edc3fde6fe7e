"""Prints how the CPU time of analysing agent spans is shared among its stages, by sampling the stack."""

import signal
import time
from collections import Counter
from itertools import islice
from types import FrameType

from benchmarks.scale import analyse
from benchmarks.speed.subjects import scratch
from benchmarks.traffic import BATCH_SPANS, agent_batches

_WARM_UP_BATCHES, _BATCHES = 2, 10
_SAMPLE_SECONDS = 0.002
# A sample goes to the innermost module on the stack whose name starts with one of these.
_STAGES = {
    "Reading spans, and dialects": ("processor.reading", "processor.spans", "processor.dialects"),
    "Masking": ("processor.masking",),
    "Runs, turns and snapshots": ("processor.runs", "processor.snapshots"),
    "Facts and lineage": ("processor.facts", "processor.lineage"),
    "Detectors": ("processor.detectors",),
    "Reports, cost and added spans": ("processor.reporting", "processor.cost", "processor.added"),
    "The record": ("store",),
}


def main() -> None:
    bodies = [batch.body for batch in islice(agent_batches(), _WARM_UP_BATCHES + _BATCHES)]
    samples: Counter[str] = Counter()
    signal.signal(signal.SIGPROF, lambda _, frame: samples.update([_stage(frame)]))
    with scratch() as folder:
        analyse(bodies[:_WARM_UP_BATCHES], folder)
        began = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, _SAMPLE_SECONDS, _SAMPLE_SECONDS)
        analyse(bodies[_WARM_UP_BATCHES:], folder)
        signal.setitimer(signal.ITIMER_PROF, 0)
        seconds = time.process_time() - began
    print(f"{seconds / _BATCHES / BATCH_SPANS * 1e6:,.0f} µs a span\n\n| Stage | Share |\n|---|---|")
    for stage, count in samples.most_common():
        print(f"| {stage} | {count / samples.total():.0%} |")


def _stage(frame: FrameType | None) -> str:
    while frame:
        module = frame.f_globals["__name__"].removeprefix("seamline.")
        for stage, modules in _STAGES.items():
            if module.startswith(modules):
                return stage
        frame = frame.f_back
    return "The rest"


if __name__ == "__main__":
    main()
