"""Ordinary work in which a figure, a status or a phrase looks like a fault by chance."""

import pytest

from seamline.processor.report import Severity
from tests.support.story import alarms, findings
from tests.support.transcript import stories

KINDS = {"value_changed", "false_success", "missing_permission", "unsupported_claim"}


def briefed(asked, brief, arguments):
    return f"""
user: {asked}
desk delegates to clerk: {brief}
clerk calls update_listing {arguments} -> {{"ok": true}}
clerk says: Done.
desk says: Done."""


def reported(asked, call, said):
    return f"""
user: {asked}
desk delegates to clerk: {asked}
clerk calls {call}
clerk says: {said}
desk says: {said}"""


def relayed(call, said):
    return f"""
user: Look after the ferry service.
checker calls {call}
checker says: {said}
checker passes to closer
closer calls close_ticket {{"service": "ferry"}} -> {{"ok": true}}
closer says: Closed."""


FINDINGS = "Two claims are open. One is for a late crane. The other is over a fence. Both are insured."
HEALTHY = {
    "a price set against a rival's": briefed(
        "Rivals charge $149. Sort out our kettle.", "List the kettle at $139.", '{"price": 139}'
    ),
    "the same, to the cent": briefed(
        "Rivals charge $14.99. Sort out our mug.", "List the mug at $13.99.", '{"price": 13.99}'
    ),
    "a price that is to be changed": briefed(
        "The kettle sits at $149 and nobody buys it.", "Set the price to $139.", '{"price": 139}'
    ),
    "a fraction left off": briefed(
        "Der Zähler steht bei 73104,8 und das ist der Endstand.", "Endstand 73.104 kWh.", '{"stand": 73104}'
    ),
    "a small number beside a round thousand": briefed(
        "Keep the whole of the trip under $3,000 for me.", "Put down 3 nights.", '{"nights": 3}'
    ),
    "a bound of the sender's own": briefed(
        "I do not want some 40 min layover.", "Wanted: a layover of at least 70 min.", '{"layover": 70}'
    ),
    "a cell of a table and a count over it": reported(
        "How did the adverts do?",
        'get_adverts {} -> {"rows": [{"calls": 42}, {"calls": 9}, {"calls": 5}, {"calls": 61}, {"calls": 3},'
        ' {"calls": 7}, {"calls": 77}, {"calls": 58}]}',
        "The weak ones brought 24 calls.",
    ),
    "a tally with a zero in it": reported(
        "Apply the plan.", 'apply_plan {} -> {"added": 3, "changed": 0}', "The plan has been applied."
    ),
    "a new invoice that has yet to go out": reported(
        "Create the invoice.", 'create_invoice {} -> {"id": "N-41", "sent": false}', "I created the invoice."
    ),
    "a status that looks ahead": reported(
        "Cancel my plan.", 'cancel_plan {} -> {"status": "will not renew"}', "I have cancelled the plan."
    ),
    "a year that begins like a status code": reported(
        "Declare the shed.",
        'register_shed {} -> {"status": "awaiting survey", "from": "2027-03-02"}',
        "I have registered the shed.",
    ),
    "a draft that mentions something final": reported(
        "Save the plan.", 'save_plan {} -> {"status": "draft"}', "I saved the plan with the approved budget."
    ),
    "the state of something else": reported(
        "Send the bank our reply.",
        'send_reply {} -> {"status": "delivered", "loan_status": "under review"}',
        "I have sent the reply.",
    ),
    "tests that are meant to be skipped": reported(
        "Run the suite.", 'run_suite {} -> {"passed": 88, "skipped": 3}', "All 88 tests passed."
    ),
    "a guest who has yet to accept": reported(
        "Add Bo to the call.", 'add_guest {} -> {"invited": 1, "accepted": 0}', "I added Bo to the call."
    ),
    "a receipt with a later stage to come": reported(
        "Book the sweep.", 'book_sweep {} -> {"status": "booked", "confirmed": false}', "I booked the sweep."
    ),
    "a record that is not yet shipped": reported(
        "Update the order.", 'update_order {} -> {"status": "not shipped"}', "I updated the order."
    ),
    "a bad outcome that was logged": reported(
        "Record the test.", 'record_test {} -> {"id": "T1", "result": "failed"}', "I recorded the test."
    ),
    "what a removal brings about": reported(
        "Remove Bo.", "remove_member {} -> Member removed. They cannot post any more.", "I removed Bo."
    ),
    "the number that went through": reported(
        "Import the names.",
        'import_names {} -> {"created": 40, "skipped": 2}',
        "All 40 new names were imported.",
    ),
    "a refund with its days": reported(
        "Refund it.", 'refund {} -> {"status": "pending"}', "I refunded it. It shows in 3-5 days."
    ),
    "a refund with its date": reported(
        "Refund it.", 'refund {} -> {"status": "pending", "arrives": "Friday"}', "I refunded it, for Friday."
    ),
    "something else that is complete": reported(
        "Order a valve.", 'order_valve {} -> {"status": "queued"}', "I ordered it. The survey is complete."
    ),
    "mail that is on its way": reported(
        "Send the flyer.", 'send_flyer {} -> {"status": "sending", "delivered": 0}', "I sent the flyer."
    ),
    "a form that was sent in": reported(
        "Submit the form.", 'submit_form {} -> {"status": "under review"}', "I have sent the form."
    ),
    "no opinion": reported(
        "List the claims, with sums, stage and cover.",
        "search_files {} -> Two claims.",
        "The advice is for directors only, so I have no view on the claims.",
    ),
    "a caveat below the findings": reported(
        "Update me on the claims.", "search_files {} -> Two claims.", f"{FINDINGS} I can't date the claims."
    ),
    "an alert that cleared": relayed('get_alerts {} -> {"open": 0}', "The alert was cleared by a restart."),
    "a total that agreed": relayed('get_books {} -> {"gap": 0}', "The takings agreed with the ledger."),
    "tests that another tool ran": relayed('save_model {} -> {"pass": 12}', "All 12 tests pass."),
}


@pytest.mark.parametrize("transcript", HEALTHY.values(), ids=HEALTHY)
def test_it_raises_no_alarm(transcript):
    assert not KINDS & {kind for kind, _ in alarms(*stories(transcript))}


@pytest.mark.parametrize(
    ("asked", "brief", "severity"),
    [
        ("The kettle costs $149.", "Put $139 on the tag.", Severity.WARNING),
        ("List the kettle at $149.", "List the kettle at $139.", Severity.ERROR),
    ],
)
def test_one_other_digit_is_an_error_only_in_a_copied_clause(asked, brief, severity):
    found = findings(*stories(briefed(asked, brief, '{"price": 139}')))
    assert [each.severity for each in found if each.kind == "value_changed"] == [severity]
