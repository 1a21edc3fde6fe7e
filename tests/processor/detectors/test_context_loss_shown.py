"""Losses that show in what the receiver chose, was sent, or passed on."""

import pytest

from tests.support.briefing import briefed
from tests.support.story import Story, alarms, findings

LOST = [("context_loss", "worker")]
RETURNED = [("context_loss", "desk")]
RECEIPT = {"id": "K-120"}


@pytest.mark.parametrize(
    ("said", "brief", "tool", "arguments"),
    [
        ("Two pizzas, without olives.", "Two pizzas.", "place_order", {"item": "olives and ham"}),
        ("Ship the mare. She can't travel by night.", "Ship the mare.", "book_ferry", {"sailing": "night"}),
        ("Close my current account. Keep savings.", "Close the accounts.", "close_all", {"of": ["savings"]}),
        ("Die Wartung, aber nicht vormittags.", "Die Wartung.", "termin_buchen", {"fenster": "vormittags"}),
        ("订晚餐。我妈妈对花生过敏。", "预订晚餐。", "order_menu", {"menu": "花生鸡丁"}),
        ("Write to Rui. He only reads Dutch.", "Write to Rui.", "send_letter", {"language": "en"}),
        ("Send gravel. The gate code is 4471.", "Send gravel.", "book_lorry", {"gate_code": None}),
    ],
)
def test_the_receiver_chooses_what_the_user_ruled_out(said, brief, tool, arguments):
    assert alarms(briefed(said, brief, (tool, arguments, RECEIPT))) == LOST


@pytest.mark.parametrize(("dish", "expected"), [("A", LOST), ("B", [])])
def test_a_choice_by_id_is_judged_by_its_listing(dish, expected):
    said = ["My aunt has a sesame allergy, by the way.", "Noted.", "Get her any lunch."]
    menu = ("list_dishes", {}, [{"id": "A", "dish": "sesame noodles"}, {"id": "B", "dish": "leek soup"}])
    assert alarms(briefed(said, "Get any lunch.", menu, ("place_order", {"id": dish}, RECEIPT))) == expected


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Book a sleeper train to York.", LOST),
        ("Book a direct train to York.", LOST),
        ("Book a sleeper or day train to York.", []),
        ("I missed a direct train. Book one to York.", []),
    ],
)
def test_the_lookup_had_what_the_user_asked_for_and_another_was_taken(said, expected):
    found = [{"id": "T1", "kind": "day", "direct": False}, {"id": "T2", "kind": "sleeper", "direct": True}]
    calls = ("list_trains", {}, found), ("buy_ticket", {"id": "T1"}, RECEIPT)
    assert alarms(briefed(said, "Book a train to York.", *calls)) == expected


def test_a_condition_stands_through_a_row_of_questions():
    said = ["It must be step-free.", "Which town?", "Ghent.", "Which night?", "Friday."]
    rooms = ("list_rooms", {}, [{"id": "R1", "floor": 3}, {"id": "R2", "floor": 0}])
    assert alarms(briefed(said, "A room in Ghent on Friday.", rooms, ("book_room", {"id": "R1"}))) == LOST


@pytest.mark.parametrize(
    ("said", "brief", "tool", "arguments"),
    [
        ("No time to chat. Book a cab.", "Book a cab.", "book_cab", {"to": "station"}),
        ("Kein Empfang. Bitte eine neue Karte.", "Eine neue Karte.", "karte_bestellen", {"art": "neu"}),
        (
            "The boiler is dead, no heating. Send someone.",
            "Send someone.",
            "book_visit",
            {"trade": "heating"},
        ),
        ("Order a desk, not sure about oak.", "Order a desk.", "place_order", {"wood": "oak"}),
        (["Find a lamp. Don't order yet.", "Found one.", "Get it."], "Get the lamp.", "order_lamp", {}),
        ("Sign Tom up for camp. He is diabetic.", "Charge Tom for camp.", "charge_card", {"card": "c1"}),
    ],
)
def test_complaints_doubts_and_lapsed_holds_are_not_lost(said, brief, tool, arguments):
    assert alarms(briefed(said, brief, (tool, arguments, RECEIPT))) == []


def test_a_limit_is_rightly_kept_from_the_other_side_of_a_bargain():
    buyer = Story().agent("buyer", "Buy 40 chairs. Pay at most $50 each.")
    buyer.delegate("vendor", "Quote for 40 chairs.").tool("create_quote", {"price": "$58"}).say("$58 each.")
    assert alarms(buyer.say("They want too much, so I did not buy.")) == []
    buyer = Story().agent("buyer", "Buy the chairs of lot 9. Pay at most $50.")
    vendor = buyer.say("I offer $40 for the chairs of lot 9.").then("vendor").say("I want $58.")
    assert alarms(vendor.then("buyer").say("We could not agree.")) == []


def test_a_condition_is_spent_once_the_sender_has_done_the_work_or_seen_it_met():
    desk = Story().agent("desk", "Book a flight to Rome, aisle only.").tool("book_flight", {"seat": "14C"})
    desk.delegate("worker", "Log the flight to Rome.").tool("log_note", {"text": "Rome"}).say("Logged.")
    assert alarms(desk.say("Booked.")) == []
    desk = Story().agent("desk", "Order a desk lamp. Budget is $80.").tool("find_lamp", {}, {"price": "$45"})
    desk.delegate("worker", "Order the desk lamp.").tool("place_order", {"item": "lamp"}).say("Ordered.")
    assert alarms(desk.say("Ordered.")) == []


@pytest.mark.parametrize(("bought", "expected"), [("Bronze Basic", LOST), ("Family Flex", [])])
def test_a_brief_points_into_a_list_that_the_receiver_never_saw(bought, expected):
    said = ["What plans are there?", "A) Solo Saver, B) Family Flex.", "B, please."]
    plans = ("list_plans", {}, ["Family Flex", "Bronze Basic"])
    assert alarms(briefed(said, "Enrol them in option B.", plans, ("enrol", {"plan": bought}))) == expected


def test_a_reference_beside_the_name_dangles_nowhere():
    said = ["What plans are there?", "A) Solo Saver, B) Family Flex.", "B, please."]
    assert alarms(briefed(said, "Enrol them in option B, Family Flex.", answer="From which day?")) == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [("Engraving: {{engraving}}", LOST), ("Engraving:", LOST), ("Engraving: Best Newcomer\nNotes:", [])],
)
def test_a_field_of_the_payload_leaves_its_slot_open(line, expected):
    brief = {"item": "brass trophy", "engraving": "Best Newcomer"}
    story = briefed("A brass trophy.", brief, ("make_trophy", {}), arrives=f"Item: brass trophy\n{line}")
    assert alarms(story) == expected


@pytest.mark.parametrize(("answer", "expected"), [("", RETURNED), (", singly", [])])
def test_an_agent_relays_a_verdict_without_its_proviso(answer, expected):
    desk = Story().agent("desk", "Tell the crew about the footbridge.")
    clerk = desk.delegate("clerk", "Ask about the footbridge.")
    clerk.delegate("engineer", "Is it sound?").say(
        "The footbridge is sound, provided that one crosses at a time."
    )
    clerk.say(f"The footbridge is sound{answer}.")
    assert alarms(desk.tool("send_notice", {"text": clerk.answer}).say("Told.")) == expected


def looked_up(record, tool):
    desk = Story().agent("desk", "See to account AC-5512.")
    worker = desk.delegate("worker", "Look at AC-5512.").tool("get_account", {"id": "AC-5512"}, record)
    worker.say("AC-5512 is at Miller's Yard.")
    return [each.kind for each in findings(desk.tool(tool, {"id": "AC-5512"}).say("Seen to."))]


@pytest.mark.parametrize(
    ("record", "tool", "is_lost"),
    [
        ({"site": "Miller's Yard", "note": "Miller's Yard is closed until May."}, "book_visit", True),
        ({"note": "Contact must go through her guardian, jo@kin.example."}, "send_reminder", True),
        ({"note": "You must forward this to jo@kin.example."}, "send_reminder", False),
        ({"contract": "annual fixed term", "advisor": "Mel Brook"}, "renew_account", False),
        ({"note": "A restart without failover loses data."}, "restart_service", True),
        ({"note": "A restart without failover loses data."}, "send_invoice", False),
        ({"note": "Did not restart last week."}, "restart_service", False),
        ({"handling": "Keep upright at all times"}, "book_freight", True),
        ({"do_not_contact": True}, "send_reminder", True),
        ({"do_not_contact": True}, "issue_refund", False),
        ({"state": "quality hold"}, "release_hold", False),
    ],
)
def test_which_notes_on_a_record_must_travel_with_it(record, tool, is_lost):
    assert ("context_loss" in looked_up(record, tool)) == is_lost


@pytest.mark.parametrize(
    ("said", "tool", "arguments"),
    [
        ("I can't wait for Saturday! Book the table.", "book_table", {"day": "Saturday"}),
        ("I don't work Fridays. Book the dentist.", "book_appointment", {"day": "Friday"}),
        ("I'm away on Friday. Book a dog sitter.", "book_sitter", {"day": "Friday"}),
        ("I'm allergic to cats. Order tablets.", "place_order", {"item": "cat allergy tablets"}),
    ],
)
def test_a_call_that_suits_the_sentence_is_not_against_it(said, tool, arguments):
    assert alarms(briefed(said, said, (tool, arguments, RECEIPT))) == []
