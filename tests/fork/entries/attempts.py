"""Points made by hand, and one attempt of an entry from them."""

import json
from dataclasses import dataclass

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from seamline.fork.entries import runner_for
from seamline.fork.guard import Guard
from seamline.fork.point import Origin, Point, RecordedCall
from seamline.fork.runner import Allowance, Result
from seamline.processor.steps import Message, Mode, Role

ORIGIN_TRACE = "ab" * 16


def point(receiver="worker", *later, said=None, mode=Mode.TRANSFER, **fields):
    messages = (Message(Role.SYSTEM, "Recorded orders."), Message(Role.USER, said)) if said else ()
    origin = Origin("origin-run", 1, "sender", receiver, mode, ORIGIN_TRACE, "cd" * 8)
    return Point(origin, **{"messages": messages, "later": later, **fields})


def recorded(tool, result, *, failed=False, hands_to="", **arguments):
    return RecordedCall("worker", tool, json.dumps(arguments), result, failed, hands_to=hands_to)


@dataclass(frozen=True)
class Outcome:
    result: Result
    guard: Guard
    model_calls: int
    spans: tuple

    @property
    def calls(self):
        return [(each.tool, each.handling.value) for each in self.guard.calls]

    @property
    def names(self):
        return [span.name for span in sorted(self.spans, key=lambda span: span.start_time)]

    def span(self, name):
        [span] = [each for each in self.spans if each.name == name]
        return span


def attempt(entry, start, *, allowed=(), results=None, most=20, provider=None):
    provider = provider or TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter := InMemorySpanExporter()))
    guard, allowance, tracer = Guard(start, allowed, results), Allowance(most), provider.get_tracer("fork")
    with tracer.start_as_current_span("fork"):
        result = runner_for(entry).run(start, guard, allowance, tracer)
    return Outcome(result, guard, allowance.used, exporter.get_finished_spans())


def coverage(entry, start):
    return runner_for(entry).coverage(start)
