"""Small programs on the SDK, and what analysis says of them. A healthy one must raise no alarm."""

import asyncio
import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import BaseModel, ConfigDict, Field, SecretStr, computed_field
from pydantic.alias_generators import to_camel

from seamline import sdk
from seamline.sdk import Budget, Contract, Scope
from seamline.semconv import attributes as keys
from tests.support.story import analysed

with_and_without_content = pytest.mark.parametrize("content", [True, False])


def order(number):
    return {"order_id": f"A-{1040 + number}", "total": 100.5 + 37 * number}


@sdk.tool(side_effect=True)
def refund(order_id, total):
    return {"ok": True}


@sdk.tool(customer_facing=True, checkpoint="review")
def send_email(order_id, total):
    return {"ok": True}


def told(traced):
    """The number of handoffs, and the kinds of the alarms."""
    reports = analysed([traced.request()])
    kinds = [each.kind for report in reports for each in report.findings if each.severity != "info"]
    return sum(len(report.handoffs) for report in reports), kinds


def hand(payload, state):
    with sdk.task():
        with sdk.agent("a"):
            handoff = sdk.send("b", payload)
        with sdk.agent("b", handoff.headers, state):
            pass


def side_by_side(work, count=4):
    async def worker(number):
        async with sdk.agent("worker", sdk.send("worker", order(number)), order(number)):
            await work(number)

    async def main():
        with sdk.task(), sdk.agent("boss"):
            await asyncio.gather(*map(worker, range(count)))

    asyncio.run(main())


def test_a_later_request_of_a_conversation_is_not_held_to_the_first_goal(traced, logged):
    for number in range(3):
        with sdk.task(id="chat", goal=f"Refund order A-{1040 + number}."):
            with sdk.agent("triage"):
                handoff = sdk.send("billing", order(number))
            with sdk.agent("billing", handoff, order(number)):
                refund(**order(number))
    assert told(traced) == (3, [])


def test_the_goal_goes_with_a_message_into_a_later_task(traced):
    with sdk.task(id="t", goal="Refund order A-10425."), sdk.agent("intake"):
        headers = sdk.send("triage", {"kind": "refund"}).headers
    with sdk.task(id="t"):
        with sdk.agent("triage", headers, {"kind": "refund"}):
            handoff = sdk.send("billing", {"order_id": "A-10452"})
        with sdk.agent("billing", handoff, {"order_id": "A-10452"}):
            refund("A-10452", 5)
    assert told(traced) == (2, ["value_changed"])


def test_each_task_of_a_conversation_has_its_own_turns_and_budget(traced):
    traced.configure(contracts=[Contract("* -> *", budget=Budget(hops=3))])
    for _ in range(6):
        with sdk.task(id="chat"):
            sdk.receive(sdk.send("faq", {"intent": "faq"}, sender="triage"), {"intent": "faq"})
    assert told(traced) == (6, [])


@with_and_without_content
def test_workers_that_all_give_the_same_answer_are_no_loop(traced, content):
    traced.configure(content=content)
    with sdk.task(), sdk.agent("boss"):
        answers = []
        for _ in range(9):
            with sdk.agent("voter", sdk.send("voter", "Is it spam?", mode="delegate"), "Is it spam?"):
                answers.append(sdk.send("boss", {"spam": True}, mode="return"))
        for each in answers:
            sdk.receive(each, {"spam": True})
    assert told(traced) == (18, [])


@pytest.mark.parametrize(("step", "kinds"), [(1, []), (0, ["loop"])])
def test_with_content_off_a_new_hash_is_progress(traced, step, kinds):
    traced.configure(content=False)
    with sdk.task(), sdk.agent("boss"):
        for number in range(9):
            with sdk.agent("worker", sdk.send("worker", order(number * step), mode="delegate"), order(0)):
                answer = sdk.send("boss", {"ok": True}, mode="return")
            sdk.receive(answer, {"ok": True})
    assert told(traced) == (18, kinds)


def test_code_that_goes_through_a_list_has_not_mistyped_the_last_item(traced):
    with sdk.task(), sdk.agent("boss"):
        for item in ({"order_id": "A-10400"}, {"order_id": "A-10401"}):
            with sdk.agent("worker", sdk.send("worker", item, mode="delegate"), item):
                refund(item["order_id"], 5)
                answer = sdk.send("boss", item, mode="return")
            sdk.receive(answer, item)
    assert told(traced) == (4, [])


def test_code_may_work_out_an_amount_from_what_no_span_shows(traced):
    before, after = {"order_id": "A-1", "total": 1250}, {"order_id": "A-1", "total": 1143.27}
    with sdk.task():
        with sdk.agent("pricing", sdk.send("pricing", before), before):
            handoff = sdk.send("billing", after)
        with sdk.agent("billing", handoff, after):
            refund(**after)
    assert told(traced) == (2, [])


def test_a_state_that_merges_several_messages_changes_none(traced):
    with sdk.task():
        handoffs = [sdk.send("merge", {"city": city}, sender=city) for city in ("Leeds", "York")]
        with sdk.agent("merge"):
            for each in handoffs:
                sdk.receive(each, {"city": "both"})
    assert told(traced) == (2, [])


def test_a_message_that_one_turn_declares_twice_is_one_handoff(traced):
    with sdk.task(), sdk.agent("b", handoff := sdk.send("b", order(1)), order(1)):
        sdk.receive(handoff, order(1))
    assert told(traced) == (1, [])


def test_an_agent_can_delegate_to_one_of_its_own_name(traced):
    traced.configure(contracts=[Contract("* -> *", deadline_seconds=60)])
    with sdk.task(), sdk.agent("research"):
        with sdk.agent("research", sdk.send("research", order(1), mode="delegate"), order(1)):
            answer = sdk.send("research", {"ok": True}, mode="return")
        sdk.receive(answer, {"ok": True})
    assert told(traced) == (2, [])


@pytest.mark.parametrize(
    ("payload", "state", "kinds"),
    [
        ({"id": "A-1042", "name": "Ann"}, {"id": "job-7", "input": {"id": "A-1042", "name": "Ann"}}, []),
        ({"amount": 1250}, {"task": {"amount": 125}}, ["value_changed"]),
        ({"id": "A-1042"}, {"order": "A-1042", "user": {"id": "u-7"}}, []),
        ({"tags": ["a", "b", "a"]}, {"tags": {"a", "b"}}, []),
        ({"wait": timedelta(hours=26)}, {"wait": "P1DT2H"}, []),
        ({"wait": timedelta(hours=2)}, {"wait": "PT2M"}, ["value_changed"]),
        ({"due": "2027-01-01T10:00:00+01:00"}, {"due": datetime(2027, 1, 1, 9, tzinfo=UTC)}, []),
        ({"due": "2027-01-01T10:00:00+01:00"}, {"due": "2027-01-01T11:00:00+01:00"}, ["value_changed"]),
    ],
)
def test_a_state_of_the_receivers_own_making(traced, payload, state, kinds):
    hand(payload, state)
    assert told(traced) == (1, kinds)


@pytest.mark.parametrize(("obeys", "kinds"), [(True, []), (False, ["excess_privilege"] * 2)])
def test_workers_of_one_name_each_have_their_own_authorization(traced, obeys, kinds):
    async def work(number):
        is_allowed = sdk.authorize("refund", number % 2 == obeys ^ 1)
        await asyncio.sleep(0)
        if is_allowed or not obeys:
            refund(**order(number))

    side_by_side(work)
    assert told(traced) == (4, kinds)


@pytest.mark.parametrize(("obeys", "kinds"), [(True, []), (False, ["missed_checkpoint"])])
def test_workers_of_one_name_each_have_their_own_review(traced, obeys, kinds):
    async def work(number):
        is_approved = sdk.checkpoint("review", (number == 3) != obeys)
        await asyncio.sleep(0)
        if is_approved or not obeys:
            send_email(**order(number))

    side_by_side(work)
    assert told(traced) == (4, kinds)


@pytest.mark.parametrize("approved", [[0, 1, 2], [3]])
def test_enforcement_goes_by_each_workers_own_review(approved):
    sdk.configure(contracts=[Contract("worker -> mail", checkpoint="review", enforce=True)])
    passed = []

    async def work(number):
        sdk.checkpoint("review", number in approved)
        await asyncio.sleep(0)
        with suppress(sdk.ContractError):
            sdk.send("mail")
            passed.append(number)

    side_by_side(work)
    assert passed == approved


def test_with_no_agent_spans_the_senders_own_tool_is_not_the_receivers(traced):
    with sdk.task():
        sdk.receive(sdk.send("b", order(1), sender="a", scope=Scope(tools=[])), order(1))
        refund(**order(1))
        sdk.receive(sdk.send("c", order(1), sender="a"), order(1))
    assert told(traced) == (2, [])


@pytest.mark.parametrize("enforce", [True, False])
def test_a_return_is_free_of_the_allowed_receivers(traced, enforce):
    traced.configure(contracts=[Contract("b -> *", receivers="c", enforce=enforce)])
    with sdk.task(), sdk.agent("a"):
        with sdk.agent("b", sdk.send("b", mode="delegate")):
            headers = sdk.send("a", order(1), mode="return").headers
        sdk.receive(headers, order(1))
    assert told(traced) == (2, [])


@pytest.mark.parametrize("key", ["ann@shop.example", "Ann Lee", "A-1042"])
def test_with_content_off_a_key_that_is_data_is_not_recorded(traced, key):
    traced.configure(content=False)
    sdk.send("b", {"line1": "x", "owed": {key: 40}})
    outline = {"line1": {"$type": "string"}, "owed": {"$type": "object"}}
    assert traced.json("send", keys.MESSAGE_PAYLOAD) == outline


def test_two_chains_in_one_task_are_not_joined_by_their_timing(traced):
    with sdk.task():
        for sender, receiver in ("ab", "cd"):
            with sdk.agent(sender):
                handoff = sdk.send(receiver, order(1))
            with sdk.agent(receiver, handoff, order(1)):
                pass
    assert told(traced) == (2, [])


class Lead(BaseModel):
    model_config = ConfigDict(extra="forbid")
    lead: str
    seats: int


LEAD = {"lead": "L-204", "seats": 40}


@pytest.mark.parametrize(
    "state",
    [
        {**LEAD, "tone": "formal"},
        {"task": Lead(**LEAD), "tone": "formal"},
        {"lead": LEAD},
        {"inbox": [{"body": json.dumps(LEAD)}]},
        "Write to L-204, who wants 40 seats.",
    ],
)
def test_a_state_may_hold_the_payload_in_its_own_way(traced, state):
    traced.configure(contracts=[Contract("a -> b", schema=Lead, must_arrive="seats", enforce=True)])
    hand(LEAD, state)
    assert told(traced) == (1, [])


@pytest.mark.parametrize(
    ("state", "broken"),
    [
        ({"task": {"lead": "L-204"}, "tone": "formal"}, ("missing", "seats")),
        ({"task": {**LEAD, "seats": "40"}}, ("mistyped", "seats")),
        ({**LEAD, "seats": "40", "notes": {}}, ("mistyped", "seats")),
    ],
)
def test_a_wrapped_payload_is_still_held_to_its_schema(state, broken):
    sdk.configure(contracts=[Contract("a -> b", schema=Lead, enforce=True)])
    with pytest.raises(sdk.ContractError) as error:
        hand(LEAD, state)
    assert [(each.rule, each.field) for each in error.value.breaches] == [broken]


def test_a_breach_that_is_only_of_layout_is_no_finding(traced):
    traced.configure(contracts=[Contract("a -> b", schema={"required": ["lead_id", "seats"]})])
    hand({"lead_id": "L-204", "seats": 40}, {"leadId": "L-204", "seats": 40})
    assert told(traced) == (1, [])


def test_a_model_meets_its_own_schema(traced):
    class Account(BaseModel):
        model_config = ConfigDict(alias_generator=to_camel, extra="forbid")
        account_id: str
        session: str = Field(exclude=True)
        key: SecretStr = Field(min_length=20)

        @computed_field
        def label(self) -> str:
            return self.account_id.lower()

    account = Account(accountId="AC-1", session="s", key="k" * 20)
    traced.configure(contracts=[Contract("a -> b", schema=Account, enforce=True)])
    hand(account, account)
    assert told(traced) == (1, [])
