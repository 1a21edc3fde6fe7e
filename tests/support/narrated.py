"""A tracer whose spans are kept, and what analysis makes of them."""

from typing import NamedTuple

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from seamline.fork.guard import Guard
from seamline.fork.runner import Allowance, Result
from seamline.processor.history import MemoryHistory
from seamline.processor.offline import KEY, analyse


class Narrated:
    def __init__(self):
        self._kept = InMemorySpanExporter()
        provider = TracerProvider(shutdown_on_exit=False)
        provider.add_span_processor(SimpleSpanProcessor(self._kept))
        self.tracer = provider.get_tracer("tests")

    @property
    def spans(self):
        """In the order that they ended."""
        return self._kept.get_finished_spans()

    def report(self, history=None):
        [report] = analyse([encode_spans(self.spans)], history=history)
        return report

    def steps(self, kind):
        history = MemoryHistory(KEY)
        [trace] = self.report(history).trace_ids
        return [step for step in history.steps("", trace) if step.kind is kind]


class Attempted(NamedTuple):
    result: Result
    calls: list
    narrated: Narrated


def attempted(runner, point, most=50, **terms):
    guard, narrated = Guard(point, **terms), Narrated()
    with narrated.tracer.start_as_current_span("fork"):
        result = runner.run(point, guard, Allowance(most), narrated.tracer)
    return Attempted(result, guard.calls, narrated)
