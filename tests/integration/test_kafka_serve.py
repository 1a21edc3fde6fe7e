"""`seamline serve` behind the real Collector and Kafka, by the shipped configs."""

import re
import subprocess
from types import SimpleNamespace

import yaml

from seamline.otlp.signals import Signal
from tests.integration.components import collector
from tests.integration.components.process import environment
from tests.integration.components.sidecar import SEAMLINE
from tests.support.client import get, send
from tests.support.plots import retyped
from tests.support.sidecar import SidecarProcess
from tests.support.sink import UNAVAILABLE, HttpSink
from tests.support.telemetry import logs, metrics, placed_spans, traces
from tests.support.waiting import eventually

SHIPPED = collector.CONFIGS / "seamline/kafka.yaml"


def replica(folder):
    """As shipped, but quicker to settle a run and to notice a death."""
    config = yaml.safe_load(SHIPPED.read_text()) | {"analysis": {"quiet_seconds": 0.5}}
    config["journal"]["kafka"]["properties"] = {"session.timeout.ms": 3000, "heartbeat.interval.ms": 200}
    folder.mkdir()
    (folder / "seamline.yaml").write_text(yaml.safe_dump(config))
    return SidecarProcess(folder, "--config", "seamline.yaml")


def seamline(folder, *arguments):
    return subprocess.run(
        [SEAMLINE, *arguments], cwd=folder, env=environment(), capture_output=True, text=True
    )


def contents(bodies):
    """The Collector encodes a span anew, and gives it an empty status if it had none."""
    return [
        (resource, span.span_id, span.name, span.attributes) for resource, *_, span in placed_spans(bodies)
    ]


def test_all_arrives_with_its_finding_though_a_replica_is_killed(kafka, postgres, tmp_path, monkeypatch):
    run, large = retyped().request(), traces(*map(str, range(30)), padding=100_000)
    sent = contents(each.SerializeToString() for each in (run, large, traces("direct")))
    with HttpSink() as sink:
        sink.answer = lambda _: UNAVAILABLE
        monkeypatch.setenv("KAFKA_BROKERS", kafka.brokers[0])
        monkeypatch.setenv("RECORD_URL", postgres.new_database())
        monkeypatch.setenv("BACKEND_URL", sink.url)
        with replica(tmp_path / "first") as first, collector.running(tmp_path, "kafka.yaml") as endpoint:
            front = SimpleNamespace(grpc_address=endpoint.removeprefix("http://"))
            for request in (run, large, logs("paid"), metrics(3)):
                send(front, request, headers={"x-project-name": "shop"})
            send(first, traces("direct"), headers={"x-project-name": "shop"})
            eventually(lambda: sink.offered and first.status()["exporters"][0]["lag"]["requests"] >= 7)
            assert b"records" in get(first.http_address, "/healthz").data
            scraped = get(first.http_address, "/metrics").data.decode()
            assert "seamline_kafka_up 1.0" in scraped and "seamline_journal_room_bytes" not in scraped
            assert re.search(r'seamline_exporter_lag_requests\{exporter="backend"\} [1-9]', scraped)
            assert 'seamline_lost_records_total{reader="analysis",reason="retention"} 0.0' in scraped
            assert (
                f"Kafka at {kafka.brokers[0]}, group seamline"
                in seamline(tmp_path / "first", "status").stdout
            )
            first.kill()

        sink.answer = lambda _: None
        with replica(tmp_path / "second") as second:
            sink.wait_for("finding value_changed")
            eventually(
                lambda: {span_id for _, span_id, *_ in sent} <= {each.span_id for each in sink.spans()}
            )
            eventually(lambda: {each.signal for each in sink.taken} == set(Signal))
            second.stop()

    arrived = contents(sink.bodies())
    assert [arrived.count(each) for each in sent] == [1] * len(sent)
    assert {each.headers.get("x-project-name") for each in sink.taken} == {"shop"}
    erased = seamline(tmp_path / "second", "erase", "--config", "seamline.yaml", "--user", "nobody")
    assert "Kafka" in erased.stdout
