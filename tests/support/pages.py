"""Plays an example from a page of the rule book."""

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from seamline import sdk
from tests.support.transcript import stories


def requests_of(rule, example):
    if rule.language != "python":
        return [story.request() for story in stories(example)]
    provider, spans = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    sdk.configure(tracer_provider=provider)
    try:
        exec(example, {"sdk": sdk})
    finally:
        sdk.configure()
    return [encode_spans(spans.get_finished_spans())]
