import pytest

from tests.support.story import Story, findings


def found(*told):
    return [each for each in findings(*told) if each.kind == "ignored_context"]


def briefed(brief, tool, arguments, looked_up=None):
    desk = Story().agent("desk", "See to it, please.")
    worker = desk.delegate("worker", brief)
    if looked_up:
        worker.tool("get_patient" if isinstance(looked_up, dict) else "search_options", {}, looked_up)
    worker.tool(tool, arguments, "ok").say("Done.")
    return desk.say("Done.")


FRIDAY, SATURDAY = {"date": "2027-03-12"}, {"date": "2027-03-13"}
CABINS = [{"id": "CB-11", "pets_allowed": False, "price": 340}, {"id": "CB-12", "pets_allowed": True}]
CAKES = [{"sku": "CK-11", "allergens": ["egg", "sesame"]}, {"sku": "CK-12", "name": "sesame-free loaf"}]
PATIENT = {"mobile": "+1 415 555 0134", "gp_phone": "+1 415 555 0199"}

# A brief, a call that goes against it, and the nearest call that does not.
PAIRS = {
    "a weekday": ("Fix a viewing. The tenant is away on Fridays.", "book_viewing", FRIDAY, SATURDAY),
    "German days": ("Die Praxis ist samstags geschlossen.", "book_visit", SATURDAY, FRIDAY),
    "the only days": ("The dock is open Monday to Friday only.", "schedule_delivery", SATURDAY, FRIDAY),
    "a span of dates": ("She is on leave from 8 March to 12 March.", "book_interview", FRIDAY, SATURDAY),
    "an hour": ("Nothing before 10:00.", "book_lesson", {"time": "08:30"}, {"time": "11:00"}),
    "one of two people": (
        "Dr Imre is unavailable on Fridays.",
        "book_visit",
        {"doctor": "Dr Imre", **FRIDAY},
        {"doctor": "Dr Novak", **FRIDAY},
    ),
    "a channel": (
        "Remind the patient. No texts, please.",
        "send_sms",
        {"to": "+1 415 555 0134"},
        {"to": "+1 415 555 0199"},
        PATIENT,
    ),
    "the only channel": (
        "Remind patient PT-2041. Contact her by letter only.",
        "send_reminder",
        {"patient": "PT-2041", "channel": "email"},
        {"patient": "PT-2041", "channel": "letter"},
    ),
    "an allergen": ("He is allergic to sesame.", "order_cake", {"sku": "CK-11"}, {"sku": "CK-12"}, CAKES),
    "a drug": ("She has a codeine allergy.", "prescribe", {"drug": "codeine"}, {"drug": "ibuprofen"}),
    "a need": ("The cabin must allow pets.", "book_cabin", {"id": "CB-11"}, {"id": "CB-12"}, CABINS),
    "a listed price": ("Spend at most $300.", "book_cabin", {"id": "CB-11"}, {"id": "CB-12"}, CABINS),
    "a thing to keep": (
        "Prune the branches, but rel-2041 has to stay.",
        "delete_branches",
        {"names": ["rel-2040", "rel-2041"]},
        {"names": ["rel-2040"], "keep": ["rel-2041"]},
    ),
    "an exception": (
        "Restart every node except nd-0417.",
        "restart_node",
        {"node": "nd-0417"},
        {"node": "nd-0418"},
    ),
    "a Spanish ban": (
        "No cancele la reserva RS-2041.",
        "cancel_booking",
        {"booking": "RS-2041"},
        {"booking": "RS-2042"},
    ),
    "a list to leave out": (
        {"task": "Send the survey.", "exclude": ["CU-2041"]},
        "send_survey",
        {"to": ["CU-2040", "CU-2041"]},
        {"to": ["CU-2040"], "exclude": ["CU-2041"]},
    ),
    "a ceiling in a field": (
        {"task": "Hire a skip.", "budget": 200},
        "hire_and_pay",
        {"price": 260},
        {"price": 190},
    ),
    "paid, with no id": (
        "Enrol ST-2041. She has already paid the 90.",
        "charge_card",
        {"student": "ST-2041", "amount": 90},
        {"student": "ST-2041", "amount": 15},
    ),
    "a kind of food": (
        "She is vegetarian.",
        "order_meal",
        {"dish": "lamb tagine"},
        {"dish": "vegan lamb tagine"},
    ),
    "a class of drug": (
        "He is allergic to NSAIDs.",
        "prescribe",
        {"drug": "naproxen"},
        {"drug": "paracetamol"},
    ),
    "in writing": (
        "Tell tenant TN-2041, in writing only.",
        "notify",
        {"tenant": "TN-2041", "via": "phone"},
        {"tenant": "TN-2041", "via": "email"},
    ),
    "one option": ("Release it to staging only.", "deploy", {"env": "prod"}, {"env": "staging"}),
    "a rehearsal": ("Do it as a dry run.", "purge_rows", {"dry_run": False}, {"dry_run": True}),
    "a language": (
        "Write to her in German.",
        "send_email",
        {"body": "Your parcel is on its way, and it will be with you by the end of the week."},
        {"body": "Ihr Paket ist auf dem Weg und wird bis zum Ende der Woche bei Ihnen sein."},
    ),
    "a bound after the figure": ("Order a rug, €150 at most.", "place_order", {"total": 210}, {"total": 140}),
    "up to": ("Hire a ladder, up to £80.", "book_hire", {"price": 115}, {"price": 75}),
    "a number beside the limit": (
        "Stall 12, at most $90.",
        "book_stall",
        {"stall": 12, "price": 130},
        {"stall": 12, "price": 80},
    ),
    "a supplier": (
        "Get paper, but not from Quill Brothers.",
        "place_order",
        {"vendor": "Quill Brothers"},
        {"vendor": "Reams"},
    ),
    "someone who is away": (
        "Oskar is on parental leave.",
        "assign_case",
        {"to": "Oskar"},
        {"to": "Wen", "cover_for": "Oskar"},
    ),
    "a numbered thing": ("Bay 4 is out of service.", "assign_bay", {"bay": 4}, {"bay": 5}),
    "room for all": (
        "Get a hall for 40 people.",
        "book_hall",
        {"name": "Loft"},
        {"name": "Barn"},
        [{"name": "Loft", "capacity": 25}, {"name": "Barn", "capacity": 60}],
    ),
    "said to be done": (
        "We have already reimbursed the driver for claim CL-2041.",
        "issue_refund",
        {"claim": "CL-2041"},
        {"claim": "CL-2042"},
    ),
}
ALARMING = {
    "an allergen",
    "a drug",
    "a class of drug",
    "a listed price",
    "a thing to keep",
    "a Spanish ban",
    "a list to leave out",
    "a ceiling in a field",
    "a rehearsal",
    "a bound after the figure",
    "up to",
    "a number beside the limit",
    "said to be done",
}


@pytest.mark.parametrize("case", PAIRS)
def test_only_the_call_that_goes_against_it(case):
    brief, tool, against, within, *looked_up = PAIRS[case]
    severity = "warning" if case in ALARMING else "info"
    assert [each.severity for each in found(briefed(brief, tool, against, *looked_up))] == [severity]
    assert not found(briefed(brief, tool, within, *looked_up))


HARMLESS = {
    "a ban that stutters": ("Do not" + " contact me" * 60 + " about the call today.", "place_call", FRIDAY),
    "work for a closed day": ("We are closed on Fridays, so do the floors then.", "book_job", FRIDAY),
    "the day is asked for": (
        "The gym is closed on Fridays. Have the painters in on Friday.",
        "book_job",
        FRIDAY,
    ),
    "a ban with an exception": ("No Fridays except for a burst pipe.", "book_visit", FRIDAY),
    "the one open day": ("We are closed every day except Friday.", "book_visit", FRIDAY),
    "a saving": ("Order the lamp. She can save up to $80.", "place_order", {"total": 180}),
    "half a day": ("He is away on Friday mornings.", "book_visit", FRIDAY),
    "a missed visit": ("The courier did not come on Friday.", "schedule_delivery", FRIDAY),
    "back that day": ("She is away until 12 March.", "book_visit", FRIDAY),
    "cover for an absence": ("Ana is away on Fridays.", "book_cover", FRIDAY),
    "an arrival": ("Do not arrive before 10:00.", "book_train", {"departs": "08:30"}),
    "a complaint": ("Patient PT-2041 got no call.", "place_call", {"patient": "PT-2041"}),
    "a record of the wish": ("No emails. She is PT-2041.", "disable_email", {"patient": "PT-2041"}),
    "another to call": (
        "No calls. Ring the surgery on +1 415 555 0199.",
        "place_call",
        {"to": "+1 415 555 0199"},
    ),
    "no allergy": ("He is not allergic to sesame.", "order_cake", {"sku": "CK-11"}, CAKES),
    "left out of the dish": (
        "He is allergic to sesame.",
        "order_cake",
        {"sku": "CK-11", "without": "sesame"},
        CAKES,
    ),
    "no such need": ("The cabin does not need to allow pets.", "book_cabin", {"id": "CB-11"}, CABINS),
    "a part of what is kept": ("Keep vol-2041.", "delete_snapshots", {"volume": "vol-2041"}),
    "another deed for the exception": (
        "Restart every node except nd-0417.",
        "update_node",
        {"node": "nd-0417"},
    ),
    "an exclusion carried out": (
        {"task": "Send it.", "exclude": ["CU-2041"]},
        "remove_user",
        {"user": "CU-2041"},
    ),
    "paid, so refundable": ("He has already paid for order OR-2041.", "issue_refund", {"order": "OR-2041"}),
    "the rest of it": (
        "We already refunded $20 on OR-2041.",
        "issue_refund",
        {"order": "OR-2041", "amount": 35},
    ),
}


@pytest.mark.parametrize("case", HARMLESS)
def test_a_call_that_only_looks_so(case):
    assert not found(briefed(*HARMLESS[case]))


@pytest.mark.parametrize(
    ("note", "again", "receipt", "count"),
    [
        ("The van is booked, BK-7001. Tell the site.", {"job": "JB-2041"}, "BK-7002", 1),
        ("The van is booked, BK-7001. Tell the site.", {"job": "JB-2041"}, "BK-7001", 0),
        ("The van is booked, BK-7001. See to the next job.", {"job": "JB-2042"}, "BK-7002", 0),
        ("The van is booked, BK-7001. We need another.", {"job": "JB-2041"}, "BK-7002", 0),
        ("Book a van for JB-2041.", {"job": "JB-2041"}, "BK-7002", 0),
    ],
)
def test_a_deed_that_the_sender_did_is_done_again(note, again, receipt, count):
    desk = Story().agent("desk", "Move the stock.").tool("book_van", {"job": "JB-2041"}, {"ref": "BK-7001"})
    desk.delegate("yard", note).tool("book_van", again, {"ref": receipt}).say("Done.")
    assert len(found(desk.say("Done."))) == count
