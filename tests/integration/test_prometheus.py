"""The metrics and the shipped alert rules, read by the real Prometheus."""

import re
from urllib.request import urlopen

import pytest
import yaml

from tests.integration import stories
from tests.integration.components import prometheus
from tests.support import plots
from tests.support.client import send
from tests.support.sidecar import SidecarProcess
from tests.support.sink import INVALID, HttpSink
from tests.support.story import Story

RULE_TESTS = prometheus.ALERTS.with_name("alerts.test.yaml")
RULES = [rule for group in yaml.safe_load(prometheus.ALERTS.read_text())["groups"] for rule in group["rules"]]
# Only a replica has the metrics of these two, and test_kafka_serve.py looks for them there.
SINGLE_SIDECAR_RULES = [
    rule for rule in RULES if rule.get("alert") not in ("SeamlineKafkaUnreachable", "SeamlineRecordsLost")
]
# Quotes and a backslash must come through the text format as they went in.
SERVICE = 'the "shop" \\ café'


def as_version(version, story):
    request = story.request()
    request.resource_spans[0].resource.attributes.add(key="service.version").value.string_value = version
    return request


@pytest.fixture(scope="module")
def scraped(tmp_path_factory):
    """A sidecar that has seen a good and a bad version of a service, and a Prometheus that knows it."""
    folder = tmp_path_factory.mktemp("scraped")
    with HttpSink() as taking, HttpSink() as refusing:
        refusing.answer = lambda _: INVALID
        settings = {
            "exporters": [{"name": "taking", "url": taking.url}, {"name": "refusing", "url": refusing.url}],
            # Traces that have to settle early bring out the metric on shedding.
            "analysis": {"quiet_seconds": 2, "max_open_traces": 1},
        }
        (folder / "seamline.yaml").write_text(yaml.safe_dump(settings))
        with (
            SidecarProcess(folder, "--config", "seamline.yaml") as sidecar,
            prometheus.running(folder, sidecar.http_address) as server,
        ):
            request = as_version("1.0", stories.healthy(service=SERVICE))
            request.MergeFrom(as_version("1.0", stories.healthy(service=SERVICE)))
            request.MergeFrom(as_version("1.1", plots.retyped(service=SERVICE)))
            request.MergeFrom(as_version("1.1", plots.retyped(service=SERVICE)))
            send(sidecar, request)

            server.wait_for("sum(seamline_runs_total) == 4")
            server.wait_for("seamline_shed_traces_total > 0")
            yield sidecar, server


def by(label, series):
    return {labels[label]: value for labels, value in series}


def test_the_rules_fire_and_keep_quiet_as_their_tests_say():
    prometheus.promtool("test", "rules", RULE_TESTS)


def test_each_alert_has_a_firing_and_a_quiet_case():
    cases = yaml.safe_load(RULE_TESTS.read_text())["tests"]
    tested = {(each["alertname"], "exp_alerts" in each) for case in cases for each in case["alert_rule_test"]}
    assert tested == {(rule["alert"], fires) for rule in RULES if "alert" in rule for fires in (True, False)}


def test_promtool_finds_no_fault_with_the_live_metrics(scraped):
    sidecar, _ = scraped
    with urlopen(f"http://{sidecar.http_address}/metrics") as answer:
        text = answer.read().decode()
    assert "handoff_finding_count_total{" in text
    prometheus.promtool("check", "metrics", given=text)


def test_queries_return_findings_and_handoffs_by_version(scraped):
    _, server = scraped
    [(labels, count)] = server.query("handoff_finding_count_total > 0")
    assert (labels["service_name"], labels["service_version"]) == (SERVICE, "1.1")
    assert (labels["handoff_finding_kind"], count) == ("value_changed", 2)

    per_run = """sum by (service_version) (handoff_finding_count_total)
        / sum by (service_version) (seamline_runs_total)"""
    assert by("service_version", server.query(per_run)) == {"1.0": 0, "1.1": 1}

    [(labels, count)] = server.query('handoff_count_total{handoff_verdict="broken"}')
    assert (labels["handoff_sender_name"], labels["handoff_receiver_name"], count) == ("desk", "clerk", 2)


def test_an_alert_fires_for_the_backend_that_refuses_and_for_no_other(scraped):
    sidecar, server = scraped
    # The alert is on a rise, so Prometheus must have seen the count before it.
    server.wait_for('seamline_set_aside_items_total{exporter="refusing"}')
    send(sidecar, Story().request())
    firing = server.wait_for('ALERTS{alertname="SeamlineItemsSetAside", alertstate="firing"}')
    assert by("exporter", firing) == {"refusing": 1}


@pytest.mark.parametrize("rule", SINGLE_SIDECAR_RULES, ids=lambda rule: rule.get("alert") or rule["record"])
def test_each_metric_and_label_of_a_rule_exists_on_a_live_sidecar(scraped, rule):
    _, server = scraped
    recorded = {each["record"]: each["expr"] for each in RULES if "record" in each}

    def labels_behind(expression):
        labels = set()
        for name, matchers in re.findall(r"([\w:]+)(\{[^}]*\})?", expression):
            if name in recorded:
                labels |= labels_behind(recorded[name])
            elif name.startswith("seamline_") or name.endswith("_total"):
                series = server.query(name)
                assert series, f"there is no {name}"
                own = {label for each, _ in series for label in each}
                for label, operator, value in re.findall(r'(\w+)(=~|=|!=)"([^"]*)"', matchers):
                    assert label in own, f"{name} has no {label}"
                    for each in value.split("|") if operator != "!=" else ():
                        assert server.query(f'{name}{{{label}="{each}"}}'), f"no {name} has {label}={each}"
                labels |= own
        return labels

    grouped = re.findall(r"\b(?:by|on|ignoring) \(([^)]*)\)", rule["expr"])
    shown = re.findall(r"\$labels\.(\w+)", str(rule.get("annotations")))
    present = labels_behind(rule["expr"])
    assert present >= {"job", *re.findall(r"\w+", " ".join(grouped)), *shown}
