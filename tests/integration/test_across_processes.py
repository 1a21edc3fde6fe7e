"""examples/across_processes, live: three processes on the real a2a-sdk and mcp packages, and a sidecar."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pytest

from seamline.processor.spans import plain_attributes
from seamline.semconv import attributes as keys
from tests.integration.components import examples, sidecar
from tests.integration.components.process import PATIENCE_SECONDS, environment
from tests.support.sink import GrpcSink
from tests.support.telemetry import placed_spans

HEALTHY = "healthy --context http --mcp http"
MISREAD = "misread-amount"
UNLINKED = "retyped-amount --context none --instrumentation genai"
DECLARED = "misread-amount --declare"
DECLARED_UNLINKED = "retyped-amount --declare --context none"
DECLARED_MCP = "healthy --declare --billing mcp"
CHARGED = {
    HEALTHY: None,
    MISREAD: "$1.48",
    UNLINKED: "$1,840.00",
    DECLARED: "$1.48",
    DECLARED_UNLINKED: "$1,840.00",
    DECLARED_MCP: None,
}
"""Each command line, and the wrong amount that it charges."""


@dataclass(frozen=True)
class Span:
    service: str
    trace_id: bytes
    name: str
    attributes: dict


@dataclass(frozen=True)
class Outcome:
    originals: list[Span]
    handoffs: list[dict]
    findings: list[dict]
    baggage: dict[str, dict[str, str]]
    """What each server found in its request's `metadata` or `_meta`."""

    def named(self, name):
        [span] = [span for span in self.originals if span.name == name]
        return span


def only_the_sdk(folder):
    """A path from which the example can import the SDK, and none of the sidecar."""
    package = folder / "seamline"
    package.mkdir()
    (package / "__init__.py").symlink_to(import_module("seamline").__file__)
    for name in ("sdk", "contracts", "semconv"):
        (package / name).symlink_to(Path(import_module(f"seamline.{name}").__file__).parent)
    return folder


def run(command, folder):
    settings = {"PYTHONPATH": only_the_sdk(folder)} if "--declare" in command else {}
    with GrpcSink() as sink, sidecar.running(folder / "sidecar", "--export", sink.url) as seamline:
        done = subprocess.run(
            [examples.install(), "-m", "across_processes", *command.split()],
            cwd=examples.FOLDER,
            env=environment(OTEL_EXPORTER_OTLP_ENDPOINT=seamline.grpc, **settings),
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
    assert done.returncode == 0, done.stderr
    originals, added = [], []
    for resource, _, scope, _, span in placed_spans(sink.bodies()):
        service = plain_attributes(resource.attributes)["service.name"]
        each = Span(service, span.trace_id, span.name, plain_attributes(span.attributes))
        (added if scope.name == "seamline.analysis" else originals).append(each)
    handoffs = [each.attributes for each in added if each.name.startswith("handoff ")]
    shown = re.findall(r"^(\w+) got the baggage (\S+)$", done.stderr, re.MULTILINE)
    return Outcome(
        originals,
        sorted(handoffs, key=lambda each: each[keys.HOP]),
        [each.attributes for each in added if each.name.startswith("finding ")],
        {service: dict(entry.split("=") for entry in header.split(",")) for service, header in shown},
    )


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    # A sidecar each: with no trace context, two runs that send the same brief at once cannot be told apart.
    folders = [tmp_path_factory.mktemp("across") for _ in CHARGED]
    with ThreadPoolExecutor(2) as pool:
        return dict(zip(CHARGED, pool.map(run, CHARGED, folders), strict=True))


def facts(handoff, *changes):
    return [fact for fact in json.loads(handoff[keys.DIFF_FACTS]) if fact["change"] in changes]


@pytest.mark.parametrize("command", CHARGED)
def test_three_processes_are_one_run_with_each_handoff_once(outcomes, command):
    outcome = outcomes[command]
    assert {span.service for span in outcome.originals} == {"front", "billing", "payments"}
    assert [
        (each[keys.SENDER_NAME], each[keys.RECEIVER_NAME], each[keys.MODE]) for each in outcome.handoffs
    ] == [
        ("concierge", "kitchen", "transfer"),
        ("kitchen", "billing", "delegate"),
        ("billing", "kitchen", "return"),
    ]
    assert len({each[keys.CORRELATION_ID] for each in outcome.handoffs}) == 1


@pytest.mark.parametrize(("command", "linked"), [(HEALTHY, True), (MISREAD, True), (UNLINKED, False)])
def test_trace_context_crosses_a2a_only_where_something_carries_it(outcomes, command, linked):
    outcome = outcomes[command]
    [asked] = [span for span in outcome.originals if span.name.endswith("ask_billing")]
    charged = outcome.named("tools/call charge_deposit")
    assert charged.trace_id == outcome.named("MCP send tools/call charge_deposit").trace_id
    assert (charged.trace_id == asked.trace_id) is linked


@pytest.mark.parametrize("command", [HEALTHY, DECLARED_MCP])
def test_a_healthy_run_has_no_finding(outcomes, command):
    outcome = outcomes[command]
    assert outcome.findings == []
    assert {each[keys.VERDICT] for each in outcome.handoffs} <= {"intact", "changed"}
    assert any("$1,480.00" in fact["text"] for fact in facts(outcome.handoffs[1], "kept"))


@pytest.mark.parametrize("command", [command for command, wrong in CHARGED.items() if wrong])
def test_a_changed_amount_is_found_at_its_hop(outcomes, command):
    transfer, delegation, back = outcomes[command].handoffs
    [finding] = outcomes[command].findings
    assert (finding[keys.FINDING_KIND], finding[keys.FINDING_SEVERITY]) == ("value_changed", "error")
    assert finding[keys.HANDOFF_ID] == delegation[keys.HANDOFF_ID]
    assert [each[keys.VERDICT] for each in (transfer, delegation, back)] == ["intact", "broken", "intact"]
    [change] = facts(delegation, "changed")
    assert "$1,480.00" in change["text"]
    assert CHARGED[command] in change["became"]


def test_a_declared_diff_is_of_the_payload_and_nothing_else(outcomes):
    _, delegation, back = outcomes[DECLARED].handoffs
    every = "kept", "changed", "dropped", "added"
    assert [(fact["change"], fact["field"]) for fact in facts(delegation, *every)] == [("changed", "task")]
    assert [(fact["change"], fact["field"]) for fact in facts(back, *every)] == [("kept", "answer")]


@pytest.mark.parametrize("command", [DECLARED, DECLARED_MCP])
def test_every_span_of_a_declared_run_has_its_correlation_id(outcomes, command):
    outcome = outcomes[command]
    task = outcome.named("task catering")
    # Billing connects to its MCP server as it starts, before there is any task.
    others = {span.name for span in outcome.originals if span.trace_id != task.trace_id}
    assert others == {"MCP send server/discover", "server/discover"}
    stamps = {
        (span.service, span.attributes.get(keys.CORRELATION_ID))
        for span in outcome.originals
        if span.trace_id == task.trace_id
    }
    assert stamps == {
        (each, task.attributes[keys.CORRELATION_ID]) for each in ("front", "billing", "payments")
    }


@pytest.mark.parametrize("command", [DECLARED, DECLARED_UNLINKED, DECLARED_MCP])
def test_ids_and_no_content_travel_with_the_message(outcomes, command):
    outcome = outcomes[command]
    sent = outcome.named("send billing").attributes
    of_task = {
        keys.CORRELATION_ID: sent[keys.CORRELATION_ID],
        keys.GOAL_DIGEST: sent[keys.GOAL_DIGEST],
        keys.HOP: "1",
    }
    of_message = {
        keys.MESSAGE_ID: sent[keys.MESSAGE_ID],
        keys.SENDER_NAME: "kitchen",
        keys.MESSAGE_RECIPIENT: "billing",
    }
    # A tool call is no handoff, so the message's own id stops at billing.
    assert outcome.baggage == {"billing": of_task | of_message, "payments": of_task}
    assert outcome.handoffs[1][keys.MESSAGE_ID] == sent[keys.MESSAGE_ID]
    assert outcome.handoffs[2][keys.MESSAGE_ID] == outcome.named("send kitchen").attributes[keys.MESSAGE_ID]
