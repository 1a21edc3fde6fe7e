"""Plain OpenTelemetry in JavaScript declares the same handoff as `seamline.sdk` does in Python."""

import copy
import json
import subprocess
from dataclasses import dataclass
from hashlib import sha256

import pytest
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from seamline import sdk
from seamline.semconv import attributes as keys
from tests.integration.components import javascript, sidecar
from tests.integration.components.process import PATIENCE_SECONDS, environment
from tests.support.sink import HttpSink

# The scenario of examples/javascript/handoff.mjs.
COMPANY = {"name": "Müller & Søn 株式会社", "seats": 40, "address": {"city": "Zürich", "postcode": "CH-8001"}}
TRANSCRIPT = "Grüezi 👋 we would like a demo. " * 2000
PAYLOAD = {
    "lead": "L-204",
    "company": COMPANY,
    "score": 0.87,
    "tags": ["enterprise", "café"],
    "transcript": TRANSCRIPT,
}
TRANSCRIPT_DIGEST = sha256(TRANSCRIPT.encode()).hexdigest()

in_each_language = pytest.mark.parametrize("language", ["javascript", "python"])


def run_in_python(_folder, endpoint):
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{endpoint}/v1/traces")))
    sdk.configure(tracer_provider=provider, content=True)
    try:
        with sdk.task("outreach", goal="Book a demo with lead L-204."):
            with sdk.agent("enrich"):
                handoff = enrich()
            with sdk.agent("draft"):
                draft(handoff)
    finally:
        sdk.configure()
        provider.shutdown()


def enrich():
    with sdk.tool("lookup_company", {"lead": "L-204"}, side_effect=False) as call:
        call.returned(COMPANY)
    commitment = sdk.Commitment(
        task="Enrich lead L-204", state="done", evidence=["lookup_company"], next_action="Draft a first email"
    )
    scope = sdk.Scope(tools=["write_email"], permissions=["crm:read"])
    return sdk.send("draft", PAYLOAD, commitment=commitment, scope=scope)


def draft(handoff):
    state = copy.deepcopy(PAYLOAD) | {"tone": "friendly"}
    del state["company"]["address"]["postcode"]
    state["company"]["seats"] = "40"
    sdk.receive(handoff, state)


@dataclass(frozen=True)
class Outcome:
    send: dict
    """The attributes of the application's `send` span."""
    handoff: dict
    """The attributes of the span that the sidecar added."""
    report: dict
    """The run, from `seamline check` on the sidecar's export. Only this shows the input digest."""


def outcome_of(run, folder):
    export = folder / "run.jsonl"
    with HttpSink() as sink:
        with sidecar.running(folder, "--export", sink.url, "--export", f"file:{export}") as seamline:
            run(folder, seamline.http)
        [send] = [span for span in sink.spans() if span.name == "send draft"]
        [handoff] = [span for span in sink.spans() if span.name == "handoff enrich → draft"]
    command = [sidecar.SEAMLINE, "check", export, "--format", "json", "--fail-on", "never"]
    printed = subprocess.check_output(command, cwd=folder, env=environment(), timeout=PATIENCE_SECONDS)
    [report] = json.loads(printed)["runs"]
    return Outcome(attributes_of(send), attributes_of(handoff), report)


def attributes_of(span):
    def plain(value):
        kind = value.WhichOneof("value")
        return [*map(plain, value.array_value.values)] if kind == "array_value" else getattr(value, kind)

    return {each.key: plain(each.value) for each in span.attributes}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    runs = {"javascript": javascript.run, "python": run_in_python}
    return {language: outcome_of(run, tmp_path_factory.mktemp(language)) for language, run in runs.items()}


@in_each_language
def test_the_diff_names_each_field(outcomes, language):
    facts = json.loads(outcomes[language].handoff[keys.DIFF_FACTS])
    assert sorted((fact["change"], fact["field"], fact["text"], fact.get("became")) for fact in facts) == [
        ("added", "tone", '"friendly"', None),
        ("changed", "company.seats", "40", '"40"'),
        ("dropped", "company.address.postcode", '"CH-8001"', None),
        ("kept", "company.address.city", '"Zürich"', None),
        ("kept", "company.name", '"Müller & Søn 株式会社"', None),
        ("kept", "lead", '"L-204"', None),
        ("kept", "score", "0.87", None),
        ("kept", "tags[0]", '"enterprise"', None),
        ("kept", "tags[1]", '"café"', None),
        ("kept", "transcript", f"(string, length 62,000, hash {TRANSCRIPT_DIGEST[:8]})", None),
    ]


def test_both_trace_each_fact_to_the_same_origin(outcomes):
    def facts(language):
        # They come in the order of the payload's keys, which only the Python SDK sorts.
        return {fact["field"]: fact for fact in json.loads(outcomes[language].handoff[keys.DIFF_FACTS])}

    assert facts("javascript") == facts("python")
    assert facts("javascript")["company.address.postcode"]["origin"] == "tool lookup_company"
    assert facts("javascript")["company.address.city"]["origin"] == "tool lookup_company"


@in_each_language
def test_the_handoff_is_changed_and_nobody_is_accused(outcomes, language):
    assert outcomes[language].handoff[keys.VERDICT] == "changed"
    assert outcomes[language].report["findings"] == []


@in_each_language
def test_the_input_digest_covers_the_payload_before_any_stub(outcomes, language):
    whole = json.dumps(PAYLOAD, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    [handoff] = outcomes[language].report["handoffs"]
    assert handoff["input_digest"] == sha256(whole.encode()).hexdigest()


@in_each_language
def test_only_the_long_string_becomes_a_stub(outcomes, language):
    stub = {"$type": "string", "$length": 62_000, "$digest": TRANSCRIPT_DIGEST}
    assert json.loads(outcomes[language].send[keys.MESSAGE_PAYLOAD]) == PAYLOAD | {"transcript": stub}


@in_each_language
def test_the_commitment_and_scope_reach_the_handoff_span(outcomes, language):
    handoff = outcomes[language].handoff
    assert handoff[keys.COMMITMENT_STATE] == "done"
    assert (handoff[keys.SCOPE_TOOLS], handoff[keys.SCOPE_PERMISSIONS]) == (["write_email"], ["crm:read"])
