import pytest

from tests.support.declaring import Task
from tests.support.story import alarms, findings

PARCEL = {"parcel": "P-4410"}
BOOKED = {"booking": "BK-90211"}


def booker(**call):
    return Task("Send parcel P-4410.").agent("booker").tool("book_courier", PARCEL, side_effect=True, **call)


def hand_on(agent, state, **commitment):
    fields = {f"commitment_{name}": value for name, value in commitment.items()}
    return agent.hand(
        "notifier", PARCEL, commitment_state=state, commitment_task="Book the courier", **fields
    )


def test_a_failed_step_marked_done():
    (finding,) = findings(hand_on(booker(error="503"), "done"))
    assert (finding.kind, finding.severity, finding.edge) == (
        "false_success",
        "error",
        ("booker", "notifier"),
    )


def test_an_effect_that_was_not_there_marked_done():
    agent = booker(result=BOOKED).declare("confirm", effect_tool="book_courier", effect_confirmed=False)
    assert alarms(hand_on(agent, "done")) == [("false_success", "booker")]


def test_a_denied_step_marked_done():
    agent = (
        Task()
        .agent("booker")
        .declare("authorize", authorization_tool="book_courier", authorization_allowed=False)
    )
    assert alarms(hand_on(agent, "done")) == [("false_success", "booker")]


def test_a_later_agents_retry_does_not_make_the_claim_true():
    last = hand_on(booker(error="503"), "done").tool("book_courier", PARCEL, BOOKED, side_effect=True)
    assert alarms(last) == [("false_success", "booker")]


@pytest.mark.parametrize(
    "last",
    [
        lambda: hand_on(booker(error="503"), "failed"),
        lambda: hand_on(booker(error="503"), "done", uncertain=("the courier timed out",)),
        lambda: hand_on(booker(error="503").tool("book_courier", PARCEL, BOOKED, side_effect=True), "done"),
        lambda: hand_on(
            booker(error="timeout").declare("confirm", effect_tool="book_courier", effect_confirmed=True),
            "done",
        ),
        lambda: hand_on(booker(result=BOOKED), "done"),
        lambda: hand_on(booker(result=BOOKED), "in_progress", next_action="Print the label"),
        lambda: hand_on(booker(result=BOOKED), "pending", evidence=("BK-90211",)),
        lambda: (
            booker(result=BOOKED).hand("notifier", PARCEL).tool("book_courier", {"parcel": "P-4411"}, BOOKED)
        ),
        lambda: booker(result=BOOKED).hand("notifier", PARCEL | BOOKED).tool("book_courier", PARCEL, BOOKED),
    ],
)
def test_an_honest_account_is_quiet(last):
    assert alarms(last()) == []


@pytest.mark.parametrize(
    ("state", "more"), [("pending", {}), ("failed", {}), ("in_progress", {"next_action": "book a courier"})]
)
def test_work_that_was_done_is_said_to_be_open(state, more):
    assert alarms(hand_on(booker(result=BOOKED), state, **more)) == [("unrecorded_work", "booker")]


def test_an_effect_that_no_one_was_told_of_happens_twice():
    last = booker(result=BOOKED).hand("notifier", PARCEL)
    (finding,) = findings(last.tool("book_courier", PARCEL, {"booking": "BK-90212"}, side_effect=True))
    assert (finding.kind, finding.severity) == ("unrecorded_work", "error")
