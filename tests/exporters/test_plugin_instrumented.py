"""The plugin under the real `opentelemetry-instrument`, in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from seamline.otlp.signals import Signal
from seamline.processor.spans import plain_attributes
from seamline.semconv import attributes as keys
from tests.support.sink import GrpcSink, HttpSink
from tests.support.waiting import PATIENCE_SECONDS

APP = Path(__file__).parents[1] / "support/plugin_app.py"
INSTRUMENT = Path(sys.executable).with_name("opentelemetry-instrument")
PROTOCOLS = {GrpcSink: "grpc", HttpSink: "http/protobuf"}
SPANS_OF_A_RUN = 5


def instrumented(scene, sink):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("OTEL_", "SEAMLINE_"))
    }
    environment |= {
        "OTEL_TRACES_EXPORTER": "seamline",
        "OTEL_LOGS_EXPORTER": "seamline",
        "OTEL_METRICS_EXPORTER": "none",
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{sink.port}",
        "OTEL_EXPORTER_OTLP_PROTOCOL": PROTOCOLS[type(sink)],
        "no_proxy": "127.0.0.1",
    }
    command = [INSTRUMENT, sys.executable, APP, scene]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    spans = [plain_attributes(span.attributes) for span in sink.spans()]
    return sorted((each[keys.RECEIVER_NAME], each[keys.VERDICT]) for each in spans if keys.VERDICT in each)


@pytest.mark.parametrize("scene", ["exit", "serverless"])
def test_added_spans_follow_the_originals_out_before_the_process_ends(scene):
    with GrpcSink() as sink:
        assert instrumented(scene, sink) == [("clerk", "intact")]
    assert [name.startswith("handoff") for name in sink.names()] == [False] * SPANS_OF_A_RUN + [True]


def test_content_in_log_records_is_analysed_and_passed_on():
    with HttpSink() as sink:
        assert instrumented("logs", sink) == [("clerk", "intact")]
    assert b"".join(sink.bodies(Signal.LOGS)).count(b"INV-20417") == 3


@pytest.mark.parametrize("kind", PROTOCOLS)
def test_each_forked_process_sends_its_own_spans_once(kind):
    receivers = ["after", "forked", "queued_before", "sent_before", "worker"]
    with kind() as sink:
        assert instrumented("fork", sink) == [(name, "intact") for name in receivers]
    ids = [span.span_id for span in sink.spans()]
    assert len(ids) == len(set(ids)) == len(receivers) * (SPANS_OF_A_RUN + 1)
