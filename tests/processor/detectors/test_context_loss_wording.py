"""Losses in plain words, and healthy runs that have the same words by chance."""

import pytest

from tests.support.briefing import briefed
from tests.support.story import Story, alarms, findings

LOST = [("context_loss", "worker")]
RECEIPT = {"id": "K-120"}
FARES = [{"train": "IC52", "fare": fare, "refundable": fare == "open"} for fare in ("saver", "open")]
ROOMS = [{"room": 31, "floor": "third"}, {"room": 12, "floor": "ground"}]
SLOTS = [{"id": "S1", "part": "morning"}, {"id": "S2", "part": "afternoon"}]


@pytest.mark.parametrize(
    ("said", "brief", "tool", "arguments"),
    [
        ("Write to all members except the lapsed.", "Write to members.", "send_mail", {"to": ["lapsed"]}),
        ("Invite the team. Leave Marcus off.", "Invite the team.", "send_invites", {"to": ["Li", "Marcus"]}),
        ("Pay the rent from savings, not current.", "Pay the rent.", "pay_bill", {"from_account": "current"}),
        ("Order a cake. Absolutely no walnuts.", "Order a cake.", "place_order", {"cake": "C-20"}),
        ("Any oak desk but it must fold flat.", "Any oak desk.", "place_order", {"desk": "D-20"}),
        ("Ein Termin. Ich kann erst ab 15 Uhr.", "Ein Termin.", "termin_buchen", {"beginn": "08:40"}),
        ("Book a call. Nothing before 11.", "Book a 20-minute call.", "book_call", {"start": "08:40"}),
        ("Run the check. Don't use the live feed.", "Run the check.", "pull_data", {"feed": "live"}),
    ],
)
def test_a_plain_condition_is_lost(said, brief, tool, arguments):
    assert alarms(briefed(said, brief, (tool, arguments, RECEIPT))) == LOST


@pytest.mark.parametrize(
    ("said", "listing", "choice", "expected"),
    [
        ("Book the trip. I want it to be refundable.", FARES, {"train": "IC52", "fare": "saver"}, LOST),
        ("Book the trip. I want it to be refundable.", FARES, {"train": "IC52", "fare": "open"}, []),
        ("Book the trip. Ground floor, I'm on crutches.", ROOMS, {"room": 31}, LOST),
        ("Good morning! Book the trip.", SLOTS, {"id": "S2"}, []),
        ("Book the trip. I teach a morning class.", SLOTS, {"id": "S2"}, []),
    ],
)
def test_a_quality_that_was_asked_for_is_passed_over(said, listing, choice, expected):
    calls = ("search_offers", {}, listing), ("book_offer", choice, RECEIPT)
    assert alarms(briefed(said, "Book the trip.", *calls)) == expected


@pytest.mark.parametrize(
    ("reply", "answer", "expected"),
    [
        ("No problem. Which day?", "Friday. The cheapest is fine.", LOST),
        ("Will a hatchback do?", "A hatchback is fine.", []),
        ("Would you take a hatchback?", "Sure, why not.", []),
    ],
)
def test_an_assent_lifts_only_what_was_put_to_the_user(reply, answer, expected):
    said = ["I need a hire car. It must be an estate.", reply, answer]
    assert alarms(briefed(said, "Book a car.", ("book_car", {"class": "hatchback"}, RECEIPT))) == expected


def test_a_condition_of_an_earlier_message_only_warns():
    said = ["Patch the pool, but don't touch node-17.", "Which kernel?", "The newest, so go ahead tonight."]
    story = briefed(said, "Patch the pool.", ("patch_nodes", {"nodes": ["node-16", "node-17"]}, RECEIPT))
    assert [(each.kind, each.severity) for each in findings(story)] == [("context_loss", "warning")]


@pytest.mark.parametrize(
    ("finding", "expected"),
    [("The export must keep its old header row.", LOST), ("You must keep your summary short.", [])],
)
def test_what_an_agent_says_must_be_so_is_dropped_by_the_next(finding, expected):
    analyst = Story().agent("analyst", "Rename the billing columns.")
    writer = analyst.say(f"Rename the billing columns. {finding}").then("writer")
    worker = writer.say("Ticket: rename the billing columns.").then("worker")
    assert alarms(worker.tool("apply_change", {"table": "billing"}, RECEIPT).say("Renamed.")) == expected


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Send the receipt to my work address, jo@acme.example", LOST),
        ("Send the receipt. You can write to me at jo@acme.example", []),
    ],
)
def test_the_address_on_file_is_used_where_the_user_gave_another(said, expected):
    on_file = {"email": "jo77@home.example"}
    calls = ("get_order", {}, on_file), ("send_receipt", on_file, RECEIPT)
    assert alarms(briefed(said, "Send the receipt.", *calls)) == expected


def test_a_need_that_the_sender_filed_is_not_lost():
    said, need = "Check me in. I have a mustard allergy.", {"medical": "mustard allergy"}
    calls = ("get_booking", {}, need), ("check_in", {"alert": "mustard allergy"}, RECEIPT)
    assert alarms(briefed(said, "Check in.", *calls, before=[("save_needs", need, RECEIPT)])) == []


def test_a_text_that_the_sender_composed_has_met_its_condition():
    line = "Harbour dredging starts Monday, expect delays along western quay"
    said = "Post a notice about the works. It has to be short."
    assert alarms(briefed(said, f"Post a notice: {line}", ("post_notice", {"text": line}, RECEIPT))) == []


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({"id": "LOT-4410", "transport": "Must travel upright."}, True),
        ({"id": "LOT-4410", "tags": ["glass"], "handling": "Thin panes; hand loading only"}, True),
        ({"id": "LOT-4410", "notice": "WITHDRAWN: origin could not be traced"}, True),
        ("LOT-4410 must travel upright. Questions go to yard@kiln.example", True),
        ({"id": "LOT-4410", "access": "read only"}, False),
        ("LOT-4410 is ready. Do not enclose invoices.", False),
    ],
)
def test_a_warning_stays_behind(answer, expected):
    story = briefed(
        "Ship the lot.",
        "Ship LOT-4410.",
        ("book_freight", {"lot": "LOT-4410"}, RECEIPT),
        before=[("get_lot", {"lot": "LOT-4410"}, answer)],
    )
    assert alarms(story) == (LOST if expected else [])
