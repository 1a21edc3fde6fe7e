"""Prints what a span costs with the plugin, as a ratio to `BatchSpanProcessor` alone.

Both encode every span as OTLP and send it nowhere. The time is CPU time, the least of several rounds.
"""

import gc
import time
from collections.abc import Callable, Sequence
from itertools import islice

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.trace import INVALID_SPAN_CONTEXT, NonRecordingSpan, set_span_in_context

from benchmarks.replay import sdk_spans
from benchmarks.traffic import agent_batches, plain_batches
from seamline.otlp.signals import Signal
from seamline.service.plugin import SeamlineExporter, SeamlineSpanProcessor

_ROUNDS = 9
_ROW = "{:<7} {:<22} {:>20} {:>22}"


class _Encoder(SpanExporter):
    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        encode_spans(spans).SerializeToString()
        return SpanExportResult.SUCCESS


_SUBJECTS: dict[str, Callable[[], SpanProcessor]] = {
    "BatchSpanProcessor": lambda: BatchSpanProcessor(_Encoder()),
    "SeamlineSpanProcessor": lambda: SeamlineSpanProcessor(_Encoder()),
    "SeamlineExporter": lambda: BatchSpanProcessor(SeamlineExporter(_Encoder())),
}


def main() -> None:
    print(_ROW.format("traffic", "", "app thread µs/span", "whole process µs/span"))
    for traffic, batches in (("agent", agent_batches), ("plain", plain_batches)):
        best: dict[str, tuple[float, ...]] = {}
        source = batches()
        for _ in range(_ROUNDS):
            for name, subject in _SUBJECTS.items():
                # New text each time, or the caches would do the work.
                spans = sdk_spans(Signal.TRACES.request_type.FromString(b.body) for b in islice(source, 2))
                cost = _cost(subject(), spans)
                best[name] = tuple(map(min, cost, best.get(name, cost)))
        for name, cost in best.items():
            cells = (
                f"{own:.0f} ({own / base:.2f}x)"
                for own, base in zip(cost, best["BatchSpanProcessor"], strict=True)
            )
            print(_ROW.format(traffic, name, *cells))


def _cost(processor: SpanProcessor, spans: Sequence[ReadableSpan]) -> tuple[float, float]:
    """Makes the spans again through a real tracer, under their own ids."""
    ids, provider = _Ids(), TracerProvider(shutdown_on_exit=False)
    provider.id_generator = ids
    provider.add_span_processor(processor)
    plans = [
        (
            provider.get_tracer(each.instrumentation_scope.name or "app"),
            each,
            set_span_in_context(NonRecordingSpan(each.parent)) if each.parent else None,
            dict(each.attributes),
        )
        for each in spans
    ]
    gc.collect()
    thread, process = time.thread_time(), time.process_time()
    for tracer, each, parent, attributes in plans:
        ids.context = each.context
        tracer.start_span(each.name, parent, attributes=attributes, start_time=each.start_time).end(
            each.end_time
        )
    thread = time.thread_time() - thread
    provider.shutdown()
    return thread / len(spans) * 1e6, (time.process_time() - process) / len(spans) * 1e6


class _Ids(IdGenerator):
    context = INVALID_SPAN_CONTEXT

    def generate_span_id(self) -> int:
        return self.context.span_id

    def generate_trace_id(self) -> int:
        return self.context.trace_id


if __name__ == "__main__":
    main()
