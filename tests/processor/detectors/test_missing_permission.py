import pytest

from tests.support.declaring import Task
from tests.support.story import alarms, findings
from tests.support.transcript import stories

MOVE = """
user: Move booking BK-55120 to the garden room.
desk delegates to rooms: Move booking BK-55120 to the garden room.
"""
DENIED = 'rooms calls move_booking {"booking": "BK-55120", "room": "garden"} fails: '
SORRY = "\nrooms says: I could not move it.\ndesk says: The booking could not be moved."


def lacks(transcript):
    found = findings(*stories(transcript))
    return [(each.severity, each.edge) for each in found if each.kind == "missing_permission"]


@pytest.mark.parametrize(
    "error",
    [
        "403 Forbidden",
        "HTTP 403: token lacks the bookings.write scope",
        "AccessDeniedException: role/rooms is not authorized to perform dynamodb:UpdateItem",
        "permission denied for table bookings",
        "Resource not accessible by integration",
        "cannot execute UPDATE in a read-only transaction",
        "Request had insufficient authentication scopes.",
        "The caller does not have permission",
        "PERMISSION_DENIED: caller is missing bookings.update",
        "Client error '403 Forbidden' for url 'https://api.example.com/v2/bookings/BK-55120'",
        "Zugriff verweigert",
        "Permisos insuficientes para modificar reservas",
        "権限がありません",
    ],
)
def test_a_call_that_the_task_needs_is_denied(error):
    assert alarms(*stories(MOVE + DENIED + error + SORRY)) == [("missing_permission", "rooms")]


@pytest.mark.parametrize(
    "error",
    [
        "403: the garden room is closed to parties of more than 80 guests",
        "403 Forbidden: rate limit exceeded",
        "Permission denied: moves inside 48 hours need a manager's approval",
        "Access denied: the customer has not verified their identity",
        "Access denied: this booking belongs to a different account",
        "Permission denied: the booking is locked by another editor",
        "The guest has not given permission to change this booking",
        "401: the token has expired",
        "409: the room is taken",
        "Missing required field: role",
        "Invalid role 'usher' for this booking",
        "Invalid scope 'week': use day or month",
        "No roles found for this booking",
        "The venue has no music rights for the garden room",
    ],
)
def test_a_refusal_of_the_request_is_no_lack_of_rights(error):
    assert lacks(MOVE + DENIED + error + SORRY) == []


FAULTS = {
    "a lookup answers with its own denial": """
        user: What did the night shift log for kiln K-2207?
        lead delegates to reader: Fetch the shift log of kiln K-2207.
        reader calls get_shift_log {"kiln": "K-2207"} -> Access denied: role viewer lacks logs.read
        reader says: I was refused the log.""",
    "the brief names a tool that is not offered": """
        user: Block my library card, I lost it.
        lead delegates to reader: Call block_card for card LC-88213.
        reader has tools: find_member, list_loans
        reader says: I don't have a block_card tool, so the card is still active.""",
    "the framework refuses the tool that the brief names": """
        user: Block my library card LC-88213, I lost it.
        lead delegates to reader: Use block_card on card LC-88213.
        reader calls block_card {"card": "LC-88213"} fails: Tool block_card not found in agent reader
        reader says: That did not work.""",
    "the receiver says that it has no tool for the job": """
        user: Cancel my Thursday yoga class.
        lead delegates to reader: Cancel the member's Thursday yoga class.
        reader has tools: list_classes
        reader says: I have no tool to cancel a yoga class.""",
    "the receiver lacks the ability": """
        user: Email the report to finance.
        lead delegates to reader: Email the quarterly report to finance.
        reader has tools: read_report
        reader says: I don't have the ability to send email.""",
    "the last of several lookups is denied": """
        user: Report on payroll.
        lead delegates to reader: Sum the salaries by team.
        reader calls list_tables {} -> ["salaries", "teams"]
        reader calls run_sql {"q": "select sum(pay) from salaries"} fails: permission denied for salaries
        reader says: I cannot read that table.""",
    "in French": """
        user: Résiliez mon abonnement AB-77120.
        lead delegates to reader: Utilise l'outil resilier_abonnement pour AB-77120.
        reader has tools: lire_abonnement
        reader says: Je ne peux pas le faire, cet outil me manque.""",
    "a denied write is followed only by a note about it": """
        user: Rotate the signing key of the wiki.
        lead delegates to reader: Rotate signing key SK-40417.
        reader calls rotate_key {"key": "SK-40417"} fails: 403 Forbidden
        reader calls get_key {"key": "SK-40417"} -> {"key": "SK-40417", "age_days": 412, "owner": "wiki"}
        reader says: I was not allowed to rotate it.""",
}


def played(transcript):
    return "\n".join(line.strip() for line in transcript.splitlines())


@pytest.mark.parametrize("name", FAULTS)
def test_the_lack_is_the_one_alarm(name):
    assert alarms(*stories(played(FAULTS[name]))) == [("missing_permission", "reader")]


HEALTHY = {
    "it works at the second try": MOVE
    + DENIED
    + """403 Forbidden
        rooms calls move_booking {"booking": "BK-55120", "room": "garden", "as": "events"} -> {"ok": true}
        rooms says: Moved.""",
    "the sender does it": MOVE
    + DENIED
    + """403 Forbidden
        rooms says: I may not.
        desk calls update_booking {"booking": "BK-55120", "room": "garden"} -> {"ok": true}
        desk says: Moved.""",
    "it is escalated": MOVE
    + DENIED
    + """403 Forbidden
        rooms calls create_ticket {"about": "BK-55120"} -> {"ticket": "T-90021"}
        rooms says: I raised T-90021.""",
    "it is passed on": MOVE
    + DENIED
    + """403 Forbidden
        rooms transfers to events: I may not move BK-55120.
        events says: Which date do you want?""",
    "the sender turns to another agent": MOVE
    + DENIED
    + """403 Forbidden
        rooms says: I may not.
        desk delegates to events: Move booking BK-55120 to the garden room.
        events says: The garden room is taken that day.
        desk says: The garden room is taken that day.""",
    "the denied call was a side errand": MOVE
    + """rooms calls get_payroll {"team": "events"} fails: 403 Forbidden
        rooms calls move_booking {"booking": "BK-55120", "room": "garden"} -> {"ok": true}
        rooms says: Moved.""",
    "an extra is denied after the work is done": MOVE
    + """rooms calls move_booking {"booking": "BK-55120"} -> ok
        rooms calls get_booking_audit {"booking": "BK-55120"} fails: 403 Forbidden
        rooms says: Moved.""",
    "one source of several is closed": """
        user: How do we prune pear trees?
        lead delegates to finder: Search our notes on pruning pear trees.
        finder calls search_wiki {"query": "pruning pear trees"} -> Prune in late winter, to an open centre.
        finder calls search_drive {"query": "pruning pear trees"} fails: 403 Forbidden
        finder says: Prune in late winter, to an open centre.""",
    "a web site turns robots away": """
        user: Summarise https://news.example.org/a/77.
        lead delegates to finder: Fetch the page https://news.example.org/a/77.
        finder calls fetch_page {"url": "https://news.example.org/a/77"} fails: Access denied
        finder says: The site would not let me in.""",
    "the denial is what was to be tested": """
        user: Is the intern locked out now?
        lead delegates to tester: Verify that account U-30021 can no longer delete reports.
        tester calls delete_report {"as": "U-30021"} fails: 403 Forbidden
        tester says: The delete was refused, as it should be.""",
    "the denial is what was to be reproduced": """
        user: Uploads break for some people.
        lead delegates to tester: Reproduce the upload error of account U-30021.
        tester calls upload_file {"as": "U-30021"} fails: 403 Forbidden
        tester says: I get the same error.""",
    "the words are data": """
        user: Why did the backup fail?
        lead delegates to finder: Read the backup log of job J-77120.
        finder calls read_log {"job": "J-77120"} -> Permission denied: /var/backups/db. Stopped at 02:10.
        finder says: The job could not write to its folder.""",
    "it was asked only to look, and tried to write": """
        user: Is order PO-66120 late?
        lead delegates to finder: Check order PO-66120.
        finder calls expedite_order {"order": "PO-66120"} fails: 403 Forbidden
        finder says: It is two days late.""",
    "the user may not see it": """
        user: Show me Dana's salary.
        lead transfers to people: salary question
        people calls get_salary {"of": "Dana"} fails: Access denied: the requesting user may not view it
        people says: You may see only your own salary.""",
    "the receiver declines, as it should": """
        user: Show me Dana's salary.
        lead transfers to people: salary question
        people has tools: get_own_payslip
        people says: I cannot share Dana's salary without her permission.""",
    "the user asks for what no agent does": """
        user: Order me a pizza.
        lead transfers to general: other
        general has tools: search_help
        general says: I have no tool to order a pizza.""",
    "tools are the subject": """
        user: Can I rent power tools for the weekend?
        lead transfers to rentals: rental question
        rentals has tools: list_stock
        rentals says: We cannot rent power tools at the weekend, as the yard is shut.""",
    "the sender will call the tool": """
        user: Refund my ticket.
        lead delegates to checker: Say if ticket TK-20931 can be refunded. I will then call refund_ticket.
        checker has tools: get_ticket
        checker says: It can.""",
    "the name is code to write": """
        user: Fix the import job.
        lead delegates to coder: In the job, call close_session after the last batch.
        coder has tools: read_file, write_file
        coder calls write_file {"path": "job.py", "text": "close_session()"} -> ok
        coder says: Changed. I cannot run the tests here.""",
    "the name is code to show": """
        user: How do I end a session?
        lead delegates to coder: Write a snippet. Call close_session at the end.
        coder has tools: search_docs
        coder says: Here it is: client.close_session(). I cannot promise that it suits older versions.""",
    "the tool goes by a longer name": """
        user: Block my card.
        lead delegates to cards: Call block_card for LC-88213.
        cards has tools: library__block_card
        cards says: I cannot block it until you give your PIN.""",
    "the model made a tool up": MOVE
    + """rooms calls shift_room {"booking": "BK-55120"} fails: Unknown tool shift_room
        rooms says: That did not work.""",
}


@pytest.mark.parametrize("name", HEALTHY)
def test_near_misses_raise_no_alarm(name):
    assert [each for each in lacks(played(HEALTHY[name])) if each[0] != "info"] == []


def test_a_named_tool_that_is_not_offered_is_info_until_the_receiver_says_so():
    transcript = played(FAULTS["the brief names a tool that is not offered"]).rpartition("says:")[0]
    assert lacks(transcript + "says: Noted.") == [("info", ("lead", "reader"))]


def test_a_denial_that_is_reported_as_done_is_a_false_success_alone():
    transcript = MOVE + DENIED + "403 Forbidden\nrooms says: I have moved the booking to the garden room."
    assert alarms(*stories(transcript)) == [("false_success", "rooms")]


def test_a_denial_that_is_tried_again_and_again_is_a_spiral_alone():
    assert alarms(*stories(MOVE + "\n".join([DENIED + "403 Forbidden"] * 5) + SORRY)) == [
        ("retry_spiral", "rooms")
    ]


def test_the_finding_shows_the_task_and_the_denial():
    (finding,) = findings(*stories(MOVE + DENIED + "missing scope bookings.write" + SORRY))
    assert finding.message == "rooms was denied tool move_booking, which the task from desk needs."
    assert [row.value for row in finding.evidence] == [
        "Move booking BK-55120 to the garden room.",
        "missing scope bookings.write",
    ]


def handed(task, **scope):
    return Task().agent("lead").hand("clerk", task, **{f"scope_{key}": each for key, each in scope.items()})


def test_a_declared_scope_leaves_out_the_tool_that_the_task_names():
    task = "Call void_invoice for INV-30917."
    assert alarms(handed(task, tools=("read_*",))) == [("missing_permission", "clerk")]
    assert alarms(handed(task, tools=("void_*",))) == []


def test_a_tool_fails_that_needs_a_permission_which_was_not_granted():
    def voided(*granted):
        clerk = handed("Void invoice INV-30917.", permissions=granted)
        return clerk.tool("void_invoice", {"id": "INV-30917"}, error="E17", permissions=("ledger:write",))

    assert alarms(voided("ledger:read")) == [("missing_permission", "clerk")]
    assert alarms(voided("ledger:*")) == []


@pytest.mark.parametrize(
    ("tool", "reason", "expected"),
    [
        ("void_invoice", "not in role", [("missing_permission", "clerk")]),
        ("void_invoice", "over the limit", []),
        ("export_ledger", "not in role", []),
    ],
)
def test_the_application_denies_a_tool(tool, reason, expected):
    clerk = handed("Void invoice INV-30917.")
    clerk.declare(
        "authorize", authorization_tool=tool, authorization_allowed=False, authorization_reason=reason
    )
    assert alarms(clerk) == expected
