import asyncio

import pytest
from pydantic import BaseModel

from seamline import sdk
from seamline.fork.errors import ForkError
from seamline.fork.runner import Result, Stop
from seamline.semconv import attributes as keys
from tests.fork.entries.attempts import ORIGIN_TRACE, attempt, coverage, point

LEAD = point(state={"seats": 40}, goal="Book a demo.")


class Lead(BaseModel):
    seats: int


def plain(state):
    with sdk.agent("worker", state=state):
        return [state, sdk.goal()]


async def awaiting(state, handoff):
    await asyncio.sleep(0)
    with sdk.receive(handoff, state, receiver="worker"):
        return [state, sdk.goal()]


@pytest.mark.parametrize("entry", [plain, awaiting])
def test_it_has_the_state_and_the_goal_and_receives_the_forks_own_message(entry):
    outcome = attempt(entry, LEAD)
    assert outcome.result == Result(Stop.ANSWERED, '[{"seats":40},"Book a demo."]')
    sent, received = outcome.span("send worker"), outcome.span("receive sender")
    assert received.attributes[keys.MESSAGE_ID] == sent.attributes[keys.MESSAGE_ID]
    assert len({span.context.trace_id for span in outcome.spans}) == 1
    assert outcome.span("task fork").end_time >= received.end_time


def test_headers_and_ids_of_the_origin_do_not_lead_back_to_it():
    headers = {
        "traceparent": f"00-{ORIGIN_TRACE}-{'cd' * 8}-01",
        "baggage": f"{keys.CORRELATION_ID}=origin-run,{keys.MESSAGE_ID}=old",
    }

    def entry(ticket):
        with sdk.task(id=ticket["id"]), sdk.agent("worker", ticket["headers"], ticket):
            return sdk.goal()

    outcome = attempt(entry, point(state={"id": "origin-run", "headers": headers}, goal="Book a demo."))
    assert outcome.result.answer == "Book a demo."
    assert len({span.context.trace_id for span in outcome.spans}) == 1
    assert "origin-run" not in {span.attributes.get(keys.CORRELATION_ID) for span in outcome.spans}
    assert not any(span.links for span in outcome.spans)


def test_each_attempt_has_its_own_copy_of_the_state():
    def entry(state):
        return state.pop("seats")

    assert [attempt(entry, LEAD).result.answer for _ in range(2)] == ["40", "40"]


def test_a_model_is_built_from_the_state_and_plain_data_is_not_coerced():
    def modelled(lead: Lead):
        return lead.seats

    def annotated(lead: dict[str, int]):
        return lead

    assert attempt(modelled, LEAD).result.answer == "40"
    assert attempt(annotated, point(state={"seats": "40"})).result.answer == '{"seats":"40"}'


def test_replaced_instructions_are_given_or_refused():
    replaced = point(said="Hello", state={}, instructions_replaced=True)
    assert attempt(lambda state, instructions: instructions, replaced).result.answer == "Recorded orders."
    with pytest.raises(ForkError, match="no parameter `instructions`"):
        coverage(plain, replaced)


def test_the_fork_is_not_held_to_what_a_contract_asks_of_the_sender():
    sdk.configure(contracts=[sdk.Contract("sender -> worker", commitment=("task",), enforce=True)])
    assert attempt(plain, LEAD).result.stop is Stop.ANSWERED


def test_an_error_ends_the_attempt_with_its_place_and_no_email():
    def entry(state):
        raise LookupError("no account for ann@northwind.example")

    result = attempt(entry, LEAD).result
    assert result.stop is Stop.FAILED
    assert result.error.startswith("LookupError: no account for ")
    assert "test_sdk_entry.py:" in result.error and "ann@" not in result.error


@pytest.mark.parametrize(
    ("entry", "start", "cause"),
    [
        (lambda state, client: None, LEAD, "nothing to give the entry point as client"),
        (plain, point(said="Hello"), "has no state for worker"),
        (lambda handoff: None, LEAD, "no edit would reach it"),
        (lambda state: (yield), LEAD, "is a generator"),
        (lambda: (plain, {"context": 1}), LEAD, "does not pass on the option context"),
        (lambda: None, LEAD, "gives a value of type NoneType"),
    ],
)
def test_an_entry_that_cannot_start_is_refused(entry, start, cause):
    with pytest.raises(ForkError, match=cause):
        coverage(entry, start)


@pytest.mark.parametrize("first", ["sender", "greeter"])
def test_an_entry_that_starts_upstream_is_stopped_before_that_agent_runs(first):
    ran = []

    def pipeline(state):
        for name in (first, "worker"):
            with sdk.agent(name):
                ran.append(name)

    with pytest.raises(ForkError, match=f"stopped before {first} could run again"):
        attempt(pipeline, point(state={}, upstream=("greeter",)))
    assert ran == []


def test_work_may_come_back_to_the_sender():
    def entry(state, handoff):
        sdk.receive(handoff, state, receiver="worker")
        with sdk.agent("sender"):
            return "Back."

    assert attempt(entry, LEAD).result.stop is Stop.ANSWERED
