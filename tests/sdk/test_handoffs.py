import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from hashlib import sha256

import pytest
from opentelemetry import baggage
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF, Decision, StaticSampler

from benchmarks.sdk import lead, measure
from seamline import sdk
from seamline.sdk import goals
from seamline.semconv import attributes as keys
from tests.support.story import analysed


def test_two_lines_declare_a_handoff_and_set_no_correlation_id(traced):
    handoff = sdk.send("outreach", {"seats": 40, "lead": "L-204"}, reason="Qualified")
    sdk.receive(handoff, {"lead": "L-204"})
    sent, got = traced.all()
    assert dict(sent.attributes) == {
        keys.OPERATION_NAME: "send",
        keys.MESSAGE_ID: handoff.id,
        keys.SENDER_NAME: "application",
        keys.MESSAGE_RECIPIENT: "outreach",
        keys.MESSAGE_PAYLOAD: '{"lead":"L-204","seats":40}',
        keys.MESSAGE_DIGEST: sha256(b'{"lead":"L-204","seats":40}').hexdigest(),
        keys.REASON: "Qualified",
    }
    assert dict(got.attributes) == {
        keys.OPERATION_NAME: "receive",
        keys.MESSAGE_ID: handoff.id,
        keys.SENDER_NAME: "application",
        keys.RECEIVER_NAME: "outreach",
        keys.RECEIVER_STATE: '{"lead":"L-204"}',
    }
    assert got.parent.span_id == sent.context.span_id


@pytest.mark.parametrize("seats, verdict", [(40, "intact"), ("40", "broken")])
def test_analysis_reads_what_the_sdk_writes(traced, seats, verdict):
    traced.configure(
        contracts=[sdk.Contract("* -> *", schema={"properties": {"seats": {"type": "integer"}}})]
    )
    with sdk.task("lead", goal="Book a demo.", id="lead-204"):
        with sdk.agent("enrich"):
            handoff = sdk.send("outreach", {"lead": "L-204", "seats": 40})
        with sdk.agent("outreach", handoff, {"lead": "L-204", "seats": seats}):
            pass
    [report] = analysed([traced.request()])
    assert [(h.sender, h.receiver, h.verdict) for h in report.handoffs] == [("enrich", "outreach", verdict)]


def test_a_commitment_and_a_scope_are_recorded_and_an_empty_grant_stays(traced):
    promise = sdk.Commitment(
        "Enrich", "A profile", "done", ["crm:1"], "Domain", ["Size"], ["Budget"], "me", "Go"
    )
    scope = sdk.Scope(tools=["mail"], permissions=[])
    sdk.send("b", "Hi", commitment=promise, scope=scope, mode="delegate", instructions="Be brief", state=[1])
    found = traced.one("send").attributes
    assert sum(key.startswith("handoff.commitment.") for key in found) == 9
    assert found[keys.COMMITMENT_VERIFIED] == ("Domain",)
    assert (found[keys.SCOPE_TOOLS], found[keys.SCOPE_PERMISSIONS]) == (("mail",), ())
    assert keys.SCOPE_MEMORY_STORES not in found
    assert (found[keys.MESSAGE_PAYLOAD], found[keys.SENDER_STATE], found[keys.MODE]) == (
        "Hi",
        "[1]",
        "delegate",
    )


def test_a_scope_too_long_to_list_limits_nothing(traced, logged):
    sdk.send("b", scope=sdk.Scope(tools=[f"t{n}" for n in range(65)]))
    assert keys.SCOPE_TOOLS not in traced.one("send").attributes
    assert "over 64 tools" in logged()[0]


def test_no_nested_or_later_task_rewrites_the_goal(traced, logged):
    with sdk.task("first", goal="Refund A-1042.", id="t-1"), sdk.task("inner", goal="Upsell.") as inner:
        assert (sdk.goal(), inner.id) == ("Refund A-1042.", "t-1")
    assert (sdk.goal(), sdk.correlation_id()) == (None, None)
    with sdk.task("later", goal="Upsell.", id="t-1") as later, pytest.raises(AttributeError):
        later.goal = "Upsell."
    assert [span.attributes.get(keys.GOAL_TEXT) for span in traced.all()] == [None, "Refund A-1042.", None]
    assert len({span.attributes[keys.GOAL_DIGEST] for span in traced.all()}) == 1
    assert len(logged()) == 1 and "frozen" in logged()[0]


def test_an_id_used_again_does_not_show_one_user_the_goal_of_another(traced):
    with sdk.task(id="t-1", user="ann", goal="Refund A-1042."):
        pass
    with sdk.task(id="t-1", user="bob"):
        assert sdk.goal() is None


def test_goals_are_kept_within_a_bound(monkeypatch):
    monkeypatch.setattr(goals, "_MAX_GOALS", 2)
    for name in "abc":
        with sdk.task(id=name, goal=name):
            pass
    assert [bool(goals.known.get(name)) for name in "abc"] == [False, True, True]


def test_an_agent_that_gives_no_state_has_still_received(traced):
    with sdk.agent("b", sdk.send("b", {"n": 1})), sdk.tool("work"):
        pass
    assert keys.RECEIVER_STATE not in traced.one("receive").attributes
    assert traced.one("receive").end_time <= traced.one("execute_tool").start_time


@pytest.mark.parametrize("named", [True, False])
def test_an_agent_receives_once_when_its_state_comes_later(traced, named):
    headers = sdk.send("b", {"n": 1}).headers
    with sdk.agent("c", headers):
        sdk.receive(headers if named else None, {"n": 2})
        assert not sdk.receive(state={"n": 3}).id
    assert traced.json("receive", keys.RECEIVER_STATE) == {"n": 2}
    assert traced.one("receive").attributes[keys.RECEIVER_NAME] == "c"


def test_decisions_speak_for_the_agent_instance(traced):
    @sdk.tool(side_effect=True, customer_facing=True, checkpoint="review", permissions=["mail:send"])
    def mail():
        sdk.confirm(reference="msg-1")

    with sdk.agent("outreach", instance="o-2"):
        note = sdk.Segment("crm", "L-204", "u-17", 7, written_at=datetime.now(UTC) - timedelta(days=1))
        sdk.memory([note, {"store": "policy", "age_seconds": 3}], decision="offer")
        assert sdk.authorize("mail", True) and sdk.checkpoint("review", True, reviewer="lead")
        mail()
        assert not sdk.checkpoint("legal", "skipped")
        assert not sdk.authorize("mail", False, agent="other", reason="No")
    first, second = traced.json("memory offer", keys.MEMORY_SEGMENTS)
    assert first.pop("age_seconds") >= 86400
    assert first == {"store": "crm", "id": "L-204", "owner": "u-17", "version": "7"}
    assert second == {"store": "policy", "age_seconds": 3}
    speakers = [
        (s.attributes[keys.AGENT_NAME], s.attributes.get(keys.AGENT_INSTANCE)) for s in traced.all("auth")
    ]
    assert speakers == [("outreach", "o-2"), ("other", None)]
    assert traced.one("confirm mail").attributes[keys.EFFECT_CONFIRMED] is True
    assert traced.one("checkpoint review").attributes[keys.CHECKPOINT_OUTCOME] == "approved"
    assert sum(key.startswith("handoff.tool.") for key in traced.one("execute_tool").attributes) == 4


@pytest.mark.parametrize("setting", [None, "false", "NO_CONTENT"])
def test_with_content_off_no_span_holds_a_value(traced, monkeypatch, setting):
    if setting:
        monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", setting)
    traced.configure(
        content=None if setting else False, contracts=[sdk.Contract("* -> *", commitment="task")]
    )
    said = "Hafenstrasse"

    @sdk.tool
    def look_up(street):
        raise KeyError(street)

    with sdk.task(goal=said), sdk.agent("a"):
        promise = sdk.Commitment(said, said, "done", [said])
        payload = {"street": said, "n": [1, True, None]}
        sdk.receive(sdk.send("b", payload, reason=said, instructions=said, commitment=promise), said)
        sdk.tool("echo")(lambda street: street)(said)
        with pytest.raises(KeyError):
            look_up(said)
        sdk.memory([sdk.Segment("crm", said, said)])
        sdk.authorize("t", True, reason=said), sdk.confirm("t", reference=said)
        sdk.checkpoint("c", True, reviewer=said)
    assert said.encode() not in traced.request().SerializeToString()
    assert traced.json("send", keys.MESSAGE_PAYLOAD) == {
        "street": {"$type": "string"},
        "n": [{"$type": "number"}, {"$type": "boolean"}, None],
    }
    assert traced.json("send", keys.CONTRACT_TERMS) == [{"edge": "* -> *"}]


@pytest.mark.parametrize("unsampled", [True, False])
def test_a_span_that_goes_nowhere_costs_no_snapshot_and_ids_still_travel(make_traced, unsampled):
    read = []

    class Watched:
        def __str__(self):
            read.append(self)
            return ""

    if unsampled:
        make_traced(sampler=ALWAYS_OFF)
    with sdk.task(id="t-1"), sdk.agent("a"):
        headers = sdk.send("b", Watched()).headers
    with sdk.receive(headers, Watched()) as arrival:
        assert (sdk.correlation_id(), arrival.sender, sdk.send("c").hop) == ("t-1", "a", 2)
    assert not read


def test_a_broken_provider_is_logged_once_and_ceilings_still_hold(make_traced, logged):
    class Broken(StaticSampler):
        def should_sample(self, *args, **kwargs):
            raise RuntimeError("quotes a payload")

    make_traced(sampler=Broken(Decision.DROP))
    with sdk.task(id="t-1", budget=sdk.Budget(hops=2)), sdk.agent("a"):
        assert baggage.get_baggage(keys.CORRELATION_ID) == "t-1"
        assert sdk.tool(lambda: 7)() == 7
        assert [sdk.receive(sdk.send("b", {}), {}).hop for _ in range(2)] == [1, 2]
        with pytest.raises(sdk.CeilingError):
            sdk.send("b")
    [line] = logged()
    assert "RuntimeError" in line and "payload" not in line


@pytest.mark.parametrize(
    "odd", [None, 7, 1.5, b"\xff", "\ud800", "é" * 9000, object(), [[]], {1: 2}], ids=type
)
def test_arguments_of_the_wrong_type_never_raise(traced, logged, odd):
    with (
        sdk.task(odd, goal=odd, id=odd, user=odd, budget=odd),
        sdk.agent(odd, odd, odd, instance=odd, goal=odd),
    ):
        with sdk.send(odd, odd, reason=odd, scope=odd, commitment=odd, state=odd, sender=odd) as handoff:
            assert handoff.id in handoff.headers["baggage"]
        with sdk.receive(odd, odd, receiver=odd, goal=odd), sdk.tool(odd, odd, permissions=odd) as call:
            call.returned(odd), call.failed(odd), sdk.spend(odd)
        (
            sdk.memory(odd, decision=odd),
            sdk.authorize(odd, odd),
            sdk.confirm(odd, odd),
            sdk.checkpoint(odd, True),
        )
    assert traced.all("send") and traced.all("execute_tool")


def test_the_import_loads_only_the_api():
    script = "import sys, json, seamline.sdk; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    heavy = "grpc google.protobuf opentelemetry.sdk opentelemetry.exporter pydantic yaml jsonschema asyncio"
    assert [name for name in loaded if name.startswith((*heavy.split(), "seamline.processor"))] == []


def test_the_benchmark_sends_four_kilobytes_and_checks_that_they_are_exported():
    assert len(json.dumps(lead(), separators=(",", ":"))) >= 4096
    assert {"plain span", "handoff"} <= measure(1).keys()
