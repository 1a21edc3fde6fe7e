import pickle
from contextlib import suppress

import pydantic
import pytest

from seamline import sdk
from seamline.config import ConfigError, load_contracts
from seamline.sdk import Budget, Contract
from seamline.semconv import attributes as keys
from tests.support.story import analysed


class Lead(pydantic.BaseModel):
    lead: str
    seats: int


def broken(error):
    return [(each.rule, each.field) for each in error.value.breaches]


def test_a_contract_records_its_breaches_and_stops_nothing(traced):
    traced.configure(contracts=[Contract("a -> b", schema=Lead), Contract("x -> b", must_arrive="budget")])
    sdk.send("b", {"lead": "L-204"}, sender="a")
    [breach] = traced.json("send", keys.CONTRACT_BREACHES)
    assert (breach["contract"], breach["rule"], breach["field"]) == ("a -> b", "missing", "seats")
    assert traced.json("send", keys.CONTRACT_TERMS) == [{"edge": "a -> b"}]
    assert keys.MESSAGE_STOPPED not in traced.one("send").attributes


def test_enforcement_stops_a_send_and_leaves_its_span(traced):
    traced.configure(contracts=[Contract("* -> b", schema=Lead, enforce=True)])
    with sdk.task():
        with pytest.raises(sdk.ContractError) as error:
            sdk.send("b", {"lead": "L-204", "seats": "forty"})
        assert sdk.send("b", Lead(lead="L-204", seats=40)).hop == 1
    assert broken(error) == [("mistyped", "seats")] and "forty" not in str(error.value)
    assert str(pickle.loads(pickle.dumps(error.value))) == str(error.value)
    assert [span.attributes.get(keys.MESSAGE_STOPPED) for span in traced.all("send")] == [True, None]


def test_enforcement_stops_a_receiver_before_its_work(traced):
    traced.configure(contracts=[Contract("* -> *", must_arrive="seats", commitment="task", enforce=True)])
    handoff = sdk.send("b", {"seats": 40}, commitment=sdk.Commitment(task="Enrich"))
    sdk.receive(handoff, {"seats": 40})
    sdk.receive(handoff)
    with pytest.raises(sdk.ContractError) as error, sdk.agent("b", handoff, {}):
        pytest.fail("the agent ran")
    assert broken(error) == [("missing", "seats")]
    assert [span.attributes.get(keys.MESSAGE_STOPPED) for span in traced.all("receive")] == [None, None, True]
    assert not traced.one("invoke_agent").status.is_ok


def test_a_message_that_reaches_the_wrong_agent_is_stopped():
    sdk.configure(contracts=[Contract("a -> *", receivers="b", enforce=True)])
    with pytest.raises(sdk.ContractError, match="allowed receivers"):
        sdk.receive(sdk.send("b", sender="a").headers, receiver="c")
    with (
        pytest.raises(sdk.ContractError, match="allowed receivers"),
        sdk.agent("c", sdk.send("b", sender="a")),
    ):
        pytest.fail("the agent ran")


def test_a_checkpoint_must_stand_approved_in_this_task():
    sdk.configure(contracts=[Contract("* -> b", checkpoint="review", enforce=True)])
    with sdk.task():
        sdk.checkpoint("review", "approved")
        sdk.send("b")
        with sdk.task(id="another"), pytest.raises(sdk.ContractError, match="review"):
            sdk.send("b")
        sdk.checkpoint("review", "rejected")
        with pytest.raises(sdk.ContractError, match="review"):
            sdk.send("b")


@pytest.mark.parametrize(
    "settings, own",
    [
        ({}, Budget(hops=3)),
        ({"budget": Budget(hops=3)}, Budget(hops=9)),
        ({"contracts": [Contract("a -> b", budget=Budget(hops=3), enforce=True)]}, None),
    ],
)
def test_a_ceiling_stops_a_loop_in_each_task(traced, settings, own):
    traced.configure(**settings)
    for _ in range(2):
        hops, handoff = [], None
        with pytest.raises(sdk.CeilingError, match="limit of 3"), sdk.task(id="t-1", budget=own):
            for name, other in ["ab", "ba"] * 9:
                with sdk.agent(name, handoff):
                    handoff = sdk.send(other)
                    hops.append(handoff.hop)
        assert hops == [1, 2, 3]
    assert traced.json("send", keys.CONTRACT_BREACHES)[0]["rule"] == "budget"


def test_a_budget_that_is_not_enforced_stops_nothing():
    sdk.configure(contracts=[Contract("* -> *", budget=Budget(hops=0))])
    assert sdk.send("b").hop == 1


def _raises():
    raise OSError


@pytest.mark.parametrize(
    "fail", [_raises, lambda: sdk.confirm(confirmed=False), lambda: sdk.authorize("mail", False)]
)
def test_a_ceiling_stops_a_spiral_and_no_other_tool(traced, fail):
    attempts = []
    mail = sdk.tool("mail")(lambda: (attempts.append(1), fail()))
    with sdk.task(budget=Budget(retries=2)):
        with pytest.raises(sdk.CeilingError, match="the call of mail"):
            for _ in range(9):
                with suppress(OSError):
                    mail()
        assert [sdk.tool("escalate")(lambda: "ok")() for _ in range(5)] == ["ok"] * 5
    assert len(attempts) == 3
    assert traced.all("execute_tool mail")[-1].attributes["error.type"] == "CeilingError"


def test_a_ceiling_stops_asking_for_what_is_denied():
    with sdk.task(budget=Budget(retries=1)):
        assert [sdk.authorize("mail", False), sdk.authorize("mail", False)] == [False, False]
        with pytest.raises(sdk.CeilingError):
            sdk.authorize("mail", False)


def test_tokens_and_seconds_are_ceilings_too():
    with sdk.task(budget=Budget(tokens=100)):
        sdk.spend(100)
        sdk.send("b")
        sdk.spend(1)
        with pytest.raises(sdk.CeilingError, match="tokens"):
            sdk.send("b")
    with sdk.task(budget=Budget(seconds=0)), pytest.raises(sdk.CeilingError, match="seconds"), sdk.tool("t"):
        pass


def test_contracts_come_from_the_sidecars_config(tmp_path):
    path = tmp_path / "seamline.yaml"
    entry = "analysis:\n  contracts:\n    - edge: '* -> b'\n      must_arrive: [seats]\n      enforce: true\n"
    path.write_text(entry + "exporters:\n  - url: ${NOT_SET_HERE}\n")
    sdk.configure(contracts=load_contracts(str(path)))
    with pytest.raises(sdk.ContractError, match="seats"):
        sdk.send("b", {})
    path.write_text(entry.replace("must_arrive", "must_arive"))
    with pytest.raises(ConfigError, match=r"seamline\.yaml:4:.*must_arive"):
        load_contracts(path)
    with pytest.raises(TypeError, match="load_contracts"):
        sdk.configure(contracts=str(path))


def test_analysis_reports_a_ceiling_and_misses_no_stopped_handoff(traced):
    with suppress(sdk.CeilingError), sdk.task(budget=Budget(hops=1)):
        with sdk.agent("a"):
            handoff = sdk.send("b", {"seats": 40})
        with sdk.agent("b", handoff, {"seats": 40}):
            sdk.send("c", {"seats": 40})
    [report] = analysed([traced.request()])
    assert [finding.kind for finding in report.findings] == ["budget_exceeded"]
