"""The configs in collector-config/, run by the real Collector."""

import pytest

from tests.integration.components import collector, examples, sidecar
from tests.integration.components.process import free_ports
from tests.integration.expected import assert_enriched

RUNS = [("openai-agents", "retyped-amount"), ("langgraph", "dropped-constraint")]


def test_every_shipped_config_has_a_test():
    shipped = {path.name for path in collector.CONFIGS.glob("*.yaml")}
    elsewhere = {"kafka.yaml", "remote.yaml", "tail-sampling.yaml", "alerts.yaml", "alerts.test.yaml"}
    assert shipped - {"compose.yaml"} - elsewhere == {"in-line.yaml", "tee.yaml"}


@pytest.mark.parametrize(("example", "scenario"), RUNS)
def test_in_line_delivers_originals_and_added_spans(backends, tmp_path, example, scenario):
    exports = "--export", backends["phoenix"].otlp_grpc, "--export", backends["jaeger"].otlp_http
    with (
        sidecar.running(tmp_path, *exports) as seamline,
        collector.running(tmp_path, "in-line.yaml", SEAMLINE_URL=seamline.http) as endpoint,
    ):
        sent = examples.run(example, scenario, endpoint)
        # A Collector that is stopping may drop what it still holds.
        backends["jaeger"].wait_for(sent.id, sent.span_count)

    for backend in backends.values():
        assert_enriched(backend, sent, scenario)


@pytest.mark.parametrize("name", ["jaeger", "phoenix"])
@pytest.mark.parametrize(("example", "scenario"), RUNS)
def test_tee_delivers_each_original_once_and_the_added_spans(backends, tmp_path, name, example, scenario):
    backend = backends[name]
    config = tmp_path / "seamline.yaml"
    config.write_text("analysis:\n  quiet_seconds: 1\n")
    with (
        sidecar.running(
            tmp_path, "--config", config, "--only-added", "--export", backend.otlp_grpc
        ) as seamline,
        collector.running(
            tmp_path, "tee.yaml", SEAMLINE_URL=seamline.http, BACKEND_URL=backend.otlp_http
        ) as endpoint,
    ):
        sent = examples.run(example, scenario, endpoint)
        backend.wait_for(sent.id, sent.span_count + 1)

    assert_enriched(backend, sent, scenario)


def test_tee_delivers_originals_while_seamline_is_down(backends, tmp_path):
    jaeger = backends["jaeger"]
    [unused] = free_ports(1)
    urls = {"SEAMLINE_URL": f"http://127.0.0.1:{unused}", "BACKEND_URL": jaeger.otlp_http}
    with collector.running(tmp_path, "tee.yaml", **urls) as endpoint:
        sent = examples.run("openai-agents", "healthy", endpoint)
        assert len(jaeger.wait_for(sent.id, sent.span_count)) == sent.span_count
