from collections import Counter

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

from benchmarks.replay import play
from seamline.service.plugin import SeamlineSpanProcessor
from tests.support.plots import retyped
from tests.support.sidecar import SidecarProcess
from tests.support.sink import HttpSink


def test_a_sidecar_behind_the_plugin_neither_analyses_nor_doubles_its_spans(tmp_path):
    story = retyped()
    with HttpSink() as sink, SidecarProcess(tmp_path, "--export", sink.url) as sidecar:
        plugin = SeamlineSpanProcessor(OTLPSpanExporter(f"http://{sidecar.http_address}/v1/traces"))
        play(plugin, [story.request()])
        plugin.shutdown()
        sidecar.stop()
        assert sidecar.log().count("[value_changed]") == 1
    assert list(Counter(span.span_id for span in sink.spans()).values()) == [1] * (len(story.spans) + 3)
