"""What it takes for a dropped sentence to be an alarm."""

import pytest

from tests.support.story import Story, alarms, findings

LOST = [("context_loss", "worker")]
RECEIPT = {"id": "K-120"}


def briefed(said, brief, *calls, answer="Done.", system=None):
    desk = Story().agent("desk", said)
    worker = desk.delegate("worker", brief, system=system)
    for call in calls:
        worker.tool(*call)
    worker.say(answer)
    return desk.say("Thank you.")


@pytest.mark.parametrize(
    "remark",
    [
        "Only the usual, naturally.",
        "My aunt wanted tulips, I'd rather not.",
        "Don't phone the caretaker.",
        "My husband has to be in Leeds that day.",
        "It's for the porch (tiny, must get repainted).",
    ],
)
def test_a_remark_in_no_firm_form_is_at_most_noted(remark):
    call = ("place_order", {"item": "FN-20"}, RECEIPT)
    assert alarms(briefed(f"Order a fern. {remark}", "Order a fern.", call)) == []


@pytest.mark.parametrize(("row", "expected"), [("Holm Dairy", LOST), ("Ashe Mill", [])])
def test_a_ban_needs_the_thing_in_the_workers_hands(row, expected):
    calls = (
        ("list_debtors", {}, [{"id": "D-71", "name": row}]),
        ("send_reminders", {"to": ["D-71"]}, RECEIPT),
    )
    assert (
        alarms(briefed("Remind the debtors. Leave out Holm Dairy.", "Remind the debtors.", *calls))
        == expected
    )


@pytest.mark.parametrize(("notifies", "expected"), [(True, LOST), (False, [])])
def test_a_ban_on_telling_bears_on_a_switch_that_tells(notifies, expected):
    call = ("book_courier", {"item": "hamper", "notify": notifies}, RECEIPT)
    assert (
        alarms(briefed("Get the hamper to Ida. Don't text her.", "Get the hamper to Ida.", call)) == expected
    )


def test_a_duty_may_be_on_another_part_of_split_work():
    desk = Story().agent("desk", "Order lunch for the board meeting, and get a room. It must be quiet.")
    desk.delegate("caterer", "Order lunch for the board meeting.").tool("place_order", {"menu": "M-20"}).say(
        "In."
    )
    desk.delegate("porter", "Take B-14.").tool("book_space", {"space": "B-14"}).say("Held.")
    assert alarms(desk.say("Both are done.")) == []


def test_a_note_that_has_the_banned_word_breaks_nothing():
    note = "The spool disk filled overnight and the printer will want a reboot at some point next week."
    call = ("add_comment", {"text": note}, RECEIPT)
    story = briefed("Look into the printer. Don't reboot.", "Look into the printer.", call)
    assert "error" not in [each.severity for each in findings(story)]


def test_a_balance_on_a_receipt_is_not_the_price():
    call = ("place_order", {"item": "kettle"}, {"total": "$35", "balance": "$900"})
    assert alarms(briefed("Order a kettle. Spend at most $50.", "Order a kettle.", call)) == []


@pytest.mark.parametrize(
    ("said", "brief", "call"),
    [
        (
            "Price a van. Don't hire yet.",
            "Price a van.",
            ("fill_form", {"page": "https://hire.vans.example"}),
        ),
        ("The tent came but no pegs.", "Put the tent order right.", ("add_to_order", {"item": "pegs"})),
    ],
)
def test_a_word_after_a_denial_is_not_always_a_thing_turned_down(said, brief, call):
    assert alarms(briefed(said, brief, (*call, RECEIPT))) == []


def test_a_date_that_the_brief_implies_is_no_guess():
    said = "My lease ends on 30 June 2027. Log the gas reading, 4410."
    call = ("save_reading", {"gas": 4410, "date": "2027-03-02"}, RECEIPT)
    assert alarms(briefed(said, "Log the gas reading of 4410 for today.", call)) == []


def test_the_date_in_the_instructions_is_no_guess():
    said = "My lease ends on 30 June 2027. Log the gas reading, 4410."
    call = ("save_reading", {"gas": 4410, "date": "2027-03-02"}, RECEIPT)
    assert alarms(briefed(said, "Log the gas reading of 4410.", call, system="It is 2 March 2027.")) == []


def test_a_closing_offer_asks_for_nothing():
    said = "I move on 30 June 2027. How does mail forwarding work?"
    answer = "It runs for a year. Would you like me to set a start date?"
    assert alarms(briefed(said, "Explain how mail forwarding works.", answer=answer)) == []
