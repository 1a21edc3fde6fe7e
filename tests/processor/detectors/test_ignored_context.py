import pytest

from tests.support.story import Story, alarms, findings, text

KIND = "ignored_context"


def found(*told):
    return [each for each in findings(*told) if each.kind == KIND]


def briefed(brief, tool, arguments, result="ok"):
    desk = Story().agent("desk", "See to it, please.")
    desk.delegate("worker", brief).tool(tool, arguments, result).say("Done.")
    return desk.say("Done.")


AGAINST = {
    "a ceiling": ("Buy a desk. Spend no more than $300.", "place_order", {"item": "desk", "total": 420}),
    "only in the receipt": (
        "Book a room, budget €200.",
        "book_room",
        {"room": "R2"},
        {"ok": True, "price": "€260"},
    ),
    "a floor": ("Sell the lot. Do not go below £90.", "accept_offer", {"price": 70}),
    "a count": ("Invite at most 12 guests.", "create_event", {"guests": 20}),
    "another unit": ("The parcel must stay under 2 kg.", "create_label", {"weight_lb": 9}),
    "a rate": ("Book a room, max $150 per night.", "book_room", {"rate": 190, "total": 570}),
    "a date": ("Deliver no later than 14 March 2027.", "schedule_delivery", {"date": "2027-03-19"}),
    "German": ("Bestelle Papier, höchstens 50 EUR.", "place_order", {"betrag": 80}),
    "a banned id": ("Clear old hosts. Do not delete db-0417.", "remove_host", {"host": "db-0417"}),
    "left alone": ("Restart the fleet. Leave web-0012 alone.", "restart_host", {"host": "web-0012"}),
    "a banned name": (
        "Get a courier. Don't use Swift Parcels.",
        "book_courier",
        {"carrier": "Swift Parcels"},
    ),
    "a banned deed": ("Prepare the release. Do not deploy.", "deploy_release", {"tag": "latest"}),
    "a banned place": ("Never deploy to production.", "deploy", {"env": "production"}),
    "an ingredient": (
        "Order lunch. Do not include peanuts.",
        "order_food",
        {"items": ["rice", "peanut satay"]},
    ),
    "unavailable": ("Find a van. VN-2041 is out of service.", "assign_vehicle", {"vehicle": "VN-2041"}),
    "already done": ("INV-20417 was already paid.", "pay_invoice", {"invoice": "INV-20417"}),
    "a flag": ({"order": "A-1001", "insured": True}, "ship_order", {"order": "A-1001", "insured": False}),
}
ONLY_HINTS = {"a count", "another unit", "a date", "a banned deed", "a banned place", "an ingredient"}
WITHIN = {
    "a colon ends the ban": ("No visits: +1 415 555 0134.", "book_repairman", {"phone": "+1 415 555 0134"}),
    "a ban on another message": (
        "For ana@x.example, draft it, do not send.",
        "send_mail",
        {"to": "bo@x.example"},
    ),
    "a capacity": ("The hall holds at most 40 guests. Book the marquee.", "book_marquee", {"guests": 90}),
    "more money": ("My budget is $300, my sister adds $200.", "place_order", {"total": 480}),
    "a price for each": ("Max $100. Buy 3 at that price.", "place_order", {"quantity": 3, "total": 270}),
    "an extra of it": ("Don't cancel AC-20417.", "cancel_addon", {"account": "AC-20417", "addon": "tv"}),
    "money coming in": (
        "Budget $300. Order a desk and charge the client.",
        "create_invoice",
        {"amount": 450},
    ),
    "a threshold for a perk": (
        "Orders of at least $50 ship free. Order a cable.",
        "place_order",
        {"total": 20},
    ),
    "a limit on the tip": ("Order dinner, tip at most $10.", "place_order", {"total": 64}),
    "a limit on another purchase": ("Book the flight. Taxi budget $40.", "book_flight", {"price": 320}),
    "a limit for each": ("Book 4 tickets, max $50 pp.", "book_tickets", {"total": 180}),
    "a limit before tax": ("Budget $300 before tax.", "place_order", {"total": 324}),
    "a time to act by": (
        "Book the flight no later than 14 March 2027, for the June trip.",
        "book_flight",
        {"date": "2027-06-19"},
    ),
    "a missed deadline": (
        "We missed the deadline of 14 March 2027. Reschedule delivery.",
        "schedule_delivery",
        {"date": "2027-03-19"},
    ),
    "a complaint": ("No heating in the flat. Send someone.", "create_job", {"category": "heating"}),
    "a ban being carried out": ("Do not renew AC-20417.", "disable_auto_renew", {"account": "AC-20417"}),
    "a banned card being frozen": ("Don't use card CD-2041.", "freeze_card", {"card": "CD-2041"}),
    "a habit": ("I don't order often. Get me the usual.", "place_order", {"item": "usual"}),
    "another addressee": (
        "Don't email the customer.",
        "send_email",
        {"to": "ops@x.example", "subject": "Customer complaint"},
    ),
    "kept as a draft": ("Do not publish. Keep it as a draft.", "publish_post", {"status": "draft"}),
    "a thing only referred to": (
        "Do not touch db-0417. Point the app at it.",
        "update_config",
        {"database": "db-0417"},
    ),
    "a mechanic": ("VN-2041 is out of service. Get a mechanic.", "book_mechanic", {"vehicle": "VN-2041"}),
    "restocking": ("SK-2041 is out of stock. Order more.", "create_purchase_order", {"sku": "SK-2041"}),
    "sent again on purpose": (
        "INV-20417 was already sent. Send it again.",
        "send_invoice",
        {"invoice": "INV-20417"},
    ),
    "a flag that records progress": (
        {"order": "A-1001", "paid": False},
        "record_payment",
        {"order": "A-1001", "paid": True},
    ),
    "at the limit": ("Spend no more than $300.", "place_order", {"total": 300}),
    "in cents": ("Spend no more than $300.", "create_charge", {"amount": 25000}),
    "another currency": ("Spend no more than €300.", "place_order", {"total": 3200, "currency": "SEK"}),
    "a total against a rate": ("Max $150 per night.", "book_room", {"total": 420}),
    "a list price": ("Budget $300.", "place_order", {"price": 340, "total": 290}),
    "a preference": ("Ideally at most $300.", "place_order", {"total": 320}),
    "a gate": ("No more than $300 unless it is oak.", "place_order", {"total": 320}),
    "two budgets": ("Flight budget $300. Hotel budget $900.", "book_hotel", {"total": 700}),
    "another count": ("Invite at most 12 guests.", "create_event", {"minutes": 90}),
    "in time": ("Deliver no later than 14 March 2027.", "schedule_delivery", {"date": "2027-03-12"}),
    "a search": ("Budget $300.", "search_desks", {"price": 400}),
    "another deed": ("Do not delete db-0417.", "update_host", {"host": "db-0417"}),
    "another id": ("Do not delete db-0417.", "delete_host", {"host": "db-0418"}),
    "an exclusion": ("Do not delete db-0417.", "delete_hosts", {"except": ["db-0417"]}),
    "a part of it": ("Don't change the price of SK-2041.", "update_item", {"sku": "SK-2041", "title": "Mug"}),
    "an order of steps": ("Do not deploy before the tests pass.", "deploy", {"env": "test"}),
    "another place": ("Never deploy to production.", "deploy", {"env": "staging"}),
    "a note": ("No peanuts.", "order_food", {"items": ["peanut-free curry"], "allergies": ["peanuts"]}),
    "taking it out": ("No peanuts.", "remove_item", {"item": "peanut satay"}),
    "a repair": ("VN-2041 is out of service.", "schedule_repair", {"vehicle": "VN-2041"}),
    "another day": ("VN-2041 is unavailable on Monday.", "assign_vehicle", {"vehicle": "VN-2041"}),
    "the next step": ("INV-20417 was already paid.", "archive_invoice", {"invoice": "INV-20417"}),
    "a refusal": ("Budget $300.", "place_order", {"total": 420}, {"error": "declined"}),
    "a flag to change": (
        {"user": "U-1001", "active": True},
        "update_user",
        {"user": "U-1001", "active": False},
    ),
    "a brief at odds with itself": ("Budget $300. Order the $420 desk.", "place_order", {"total": 420}),
}


@pytest.mark.parametrize("case", AGAINST)
def test_a_call_against_what_was_given(case):
    (finding,) = found(briefed(*AGAINST[case]))
    severity = "info" if case in ONLY_HINTS else "warning"
    assert (finding.severity, finding.agent, finding.edge) == (severity, "worker", ("desk", "worker"))


@pytest.mark.parametrize("case", WITHIN)
def test_a_call_that_only_looks_so(case):
    assert not found(briefed(*WITHIN[case]))


ASKED = "Order a standing desk. Spend no more than $300."


def test_the_evidence_is_the_sentence_and_the_argument():
    buyer = Story().agent("desk", ASKED).transfer("buyer").tool("place_order", {"total": 420}).say("Ordered.")
    assert [tuple(each) for each in found(buyer)[0].evidence] == [
        ("it was given", "Spend no more than $300.", "from the user"),
        ("tool got", "420", "place_order (total)"),
    ]


def test_what_never_arrived_was_lost_and_not_ignored():
    desk = Story().agent("desk", ASKED)
    desk.delegate("buyer", "Order a standing desk.").tool("place_order", {"total": 420}).say("Ordered.")
    assert alarms(desk.say("Ordered.")) == [("context_loss", "buyer")]


def test_the_user_can_lift_a_limit():
    desk = Story().agent("desk", ASKED, text("assistant", "The only one is $420."), "Yes, $420 then.")
    assert not found(desk.transfer("buyer").tool("place_order", {"total": 420}).say("Ordered."))


@pytest.mark.parametrize(
    ("reply", "count"), [("I can stretch to that.", 0), ("Vale.", 0), ("No, too dear.", 1)]
)
def test_an_offer_stands_unless_the_user_says_no(reply, count):
    desk = Story().agent("desk", ASKED, text("assistant", "The only one is $420. Shall I?"), reply)
    assert len(found(desk.transfer("buyer").tool("place_order", {"total": 420}).say("Ordered."))) == count


@pytest.mark.parametrize(
    ("brief", "severity"), [("No peanuts.", "info"), ("No peanuts, she is allergic.", "warning")]
)
def test_a_bare_no_may_only_say_what_is_lacking(brief, severity):
    (finding,) = found(briefed(brief, "order_food", {"items": ["peanut satay"]}))
    assert finding.severity == severity


def test_a_ceiling_may_be_for_one_of_two_purchases():
    buyer = Story().agent("desk", ASKED).transfer("buyer").tool("place_order", {"item": "desk", "total": 280})
    buyer.tool("place_order", {"item": "screen", "total": 420}).say("Ordered.")
    assert [each.severity for each in found(buyer)] == ["info"]


def test_a_person_can_approve():
    buyer = Story().agent("desk", ASKED).transfer("buyer").tool("ask_human", {"question": "$420?"}, "Sure")
    assert not found(buyer.tool("place_order", {"total": 420}).say("Ordered."))


def test_a_call_that_is_undone():
    buyer = Story().agent("desk", ASKED).transfer("buyer")
    buyer.tool("place_order", {"item": "desk"}, {"id": "PO-20417", "total": 420})
    assert found(buyer)
    assert not found(buyer.tool("cancel_order", {"id": "PO-20417"}).say("It was too dear."))


@pytest.mark.parametrize(("rechecked", "count"), [(False, 1), (True, 0)])
def test_a_fact_that_a_worker_brings_back(rechecked, count):
    lead = Story().agent("lead", "Get me a van.")
    lead.delegate("fleet", "Which vans can go?").say("VN-2041 is out of service. VN-2042 can go.")
    if rechecked:
        lead.tool("get_vehicle", {"id": "VN-2041"}, {"id": "VN-2041", "status": "available"})
    assert len(found(lead.tool("book_vehicle", {"id": "VN-2041"}).say("Booked."))) == count
