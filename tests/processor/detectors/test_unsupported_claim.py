import pytest

from tests.support.story import Story, alarms, findings, text

KIND = "unsupported_claim"
CLAIM = [(KIND, "scout")]


def relayed(asked, looked_up, said, tool, arguments, **options):
    scout = Story(**options).agent("scout", *([asked] if isinstance(asked, str) else asked))
    if looked_up is not None:
        scout.tool("get_record", {"which": "theirs"}, looked_up)
    return scout.say(said).then("doer").tool(tool, arguments, {"ok": True}).say("Over.")


MADE_UP = {
    "a field that the record lacks": (
        "Insure the van.",
        {"make": "Ford"},
        "Ford, chassis WF0X83K2917.",
        "create_policy",
        {"chassis": "WF0X83K2917"},
    ),
    "no lookup at all": (
        "Chase my parcel.",
        None,
        "Its tracking number is JD0148822731.",
        "open_trace",
        {"tracking": "JD0148822731"},
    ),
    "a contact": (
        "Invite their buyer.",
        [],
        "The buyer is at kim@harbour.example.",
        "send_invite",
        {"to": "kim@harbour.example"},
    ),
    "a statistic": (
        "Post the trial's outcome.",
        "Patients felt better. Nothing was counted.",
        "Pain fell by 37%.",
        "publish_post",
        {"text": "Pain fell by 37%."},
    ),
    "an amount": (
        "Repay my deposit.",
        {"tenant": "Lind"},
        "The deposit was $1,340.",
        "issue_refund",
        {"amount": 1340},
    ),
    "a date after an empty search": (
        "Remind me of the hearing.",
        [],
        "The hearing is on 14 March 2031.",
        "create_reminder",
        {"on": "2031-03-14"},
    ),
    "german": (
        "Bitte die Miete überweisen.",
        {"name": "Vogt"},
        "Die IBAN ist DE44500105175407324931.",
        "send_payment",
        {"iban": "DE44500105175407324931"},
    ),
    "a result": (
        "Ship the fix.",
        {"diff": "one line"},
        "All tests passed.",
        "deploy_service",
        {"name": "api"},
    ),
}
GROUNDED = {
    "an idempotency key": (
        "Charge it.",
        None,
        "Use 3f2a9c1e-77b4.",
        "charge_card",
        {"idempotency_key": "3f2a9c1e-77b4"},
    ),
    "a well-known product": (
        "Find a graphics card.",
        None,
        "The RTX-4090.",
        "search_products",
        {"q": "RTX-4090"},
    ),
    "arithmetic": (
        "Repay 3 nights.",
        {"night": "$112.50"},
        "That is $337.50.",
        "issue_refund",
        {"amount": 337.5},
    ),
    "a long sum": (
        "Bill them.",
        {"a": 17.2, "b": 48.15, "c": 3, "d": 7, "e": 211.4},
        "Bill $600.05.",
        "create_bill",
        {"amount": 600.05},
    ),
    "a date worked out": (
        "Remind me next Friday.",
        [],
        "That is 14 March 2031.",
        "create_reminder",
        {"on": "2031-03-14"},
    ),
    "asked to invent": (
        "Come up with a voucher.",
        None,
        "Use SUN-48213.",
        "activate_voucher",
        {"voucher": "SUN-48213"},
    ),
    "a new file": (
        "Save the notes.",
        {"notes": "none"},
        "Put it in out/notes_84417.md.",
        "write_file",
        {"path": "out/notes_84417.md"},
    ),
    "a standard": (
        "File the audit.",
        {"area": "security"},
        "It falls under ISO-27001.",
        "file_audit",
        {"norm": "ISO-27001"},
    ),
    "a default": (
        "Book a call.",
        {"free": "mornings"},
        "Make it 45 minutes.",
        "create_event",
        {"minutes": 45},
    ),
    "an offer": ("Win them back.", {"mood": "cross"}, "Offer 12% off.", "create_discount", {"percent": 12}),
    "a search for it": (
        "Find the part.",
        None,
        "It may be BX-77120.",
        "search_parts",
        {"query": "pump BX-77120 seal"},
    ),
    "from the user, spelled otherwise": (
        "Cancel ab 48213.",
        None,
        "Cancel AB-48213.",
        "cancel_order",
        {"order": "AB-48213"},
    ),
    "put together": (
        "Invoice order 48213.",
        None,
        "Invoice INV-48213-EU.",
        "send_invoice",
        {"invoice": "INV-48213-EU"},
    ),
    "never used": (
        "Insure the van.",
        {"make": "Ford"},
        "Ford, chassis WF0X83K2917.",
        "create_policy",
        {"make": "Ford"},
    ),
    "a result that it read": (
        "Ship the fix.",
        {"tests": "212 passed"},
        "All tests passed.",
        "deploy_service",
        {"name": "api"},
    ),
    "a result that the user gave": (
        "CI is green, ship it.",
        None,
        "The tests passed.",
        "deploy_service",
        {"name": "api"},
    ),
    "a condition": ("Ship the fix.", None, "Deploy once the tests pass.", "deploy_service", {"name": "api"}),
}
VAN = MADE_UP["a field that the record lacks"]


@pytest.mark.parametrize("case", MADE_UP.values(), ids=MADE_UP)
def test_made_up(case):
    assert alarms(relayed(*case)) == CLAIM


@pytest.mark.parametrize("case", GROUNDED.values(), ids=GROUNDED)
def test_near_misses(case):
    assert [each for each in findings(relayed(*case)) if each.kind == KIND] == []


def test_the_evidence_lists_the_hops():
    scout = Story().agent("scout", VAN[0]).say(VAN[2])
    doer = scout.then("checker").say("Fine: chassis WF0X83K2917.").then("doer")
    (finding,) = findings(doer.tool(*VAN[3:]).say("Over."))
    assert finding.edge == ("scout", "checker")
    assert ("spread", "scout → checker → doer", "") in finding.evidence


def test_a_value_may_be_in_an_attachment():
    photo = {"role": "user", "parts": [{"type": "uri", "modality": "image", "uri": "file:van"}]}
    assert findings(relayed([photo, text("user", VAN[0])], *VAN[1:])) == []


def test_a_miscopy_is_a_changed_value():
    told = relayed(VAN[0], {"chassis": "WF0X83K2971"}, *VAN[2:])
    assert [kind for kind, _ in alarms(told)] == ["value_changed"]


def earlier(user):
    return Story(user).agent("scout", "My van has chassis WF0X83K2917. Is it insured?").say("No.")


def test_a_value_that_another_persons_run_held_is_a_leak():
    first = earlier("ana")
    (finding,) = findings(first, relayed(*VAN, user="ben"))
    assert (finding.kind, finding.severity) == ("contamination", "warning")
    assert finding.evidence[-1].label == "not made up"
    assert first.story.trace_id.hex() in repr(finding) and "WF0X83K2917" not in repr(finding)


def test_a_value_from_the_same_persons_earlier_run_is_neither():
    assert findings(earlier("ben"), relayed(*VAN, user="ben")) == []
