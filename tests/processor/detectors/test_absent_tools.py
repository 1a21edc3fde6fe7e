"""`missing_permission` where no tool is named, and where a denial is not in the usual words."""

import pytest

from tests.support.story import findings
from tests.support.transcript import stories


def lacking(lines):
    told = stories("\n".join(["user: Sort out plot PL-20931.", *map(str.strip, lines.splitlines())]))
    found = (each for each in findings(*told) if each.kind == "missing_permission")
    return [each.agent for each in found if each.severity != "info"]


FAILS = """lead delegates to clerk: Renew the lease of plot PL-20931.
    clerk calls renew_lease {"plot": "PL-20931"} fails: %s
    clerk says: %s"""


@pytest.mark.parametrize(
    "error",
    [
        "ORA-01031",
        "must be superuser to alter this view",
        "Only workspace admins can renew leases",
        "This API key is not allowed to call renewals",
        '{"required": "leases:write", "granted": "leases:read"}',
        "missing scope limits.write",
        '{"code": 403, "required": "leases", "granted": "plots", "see": "the page on keys for more"}',
        "Unable to locate credentials",
        "Vous n'avez pas les droits sur ce registre",
    ],
)
def test_a_denial_in_other_words(error):
    assert lacking(FAILS % (error, "That did not work.")) == ["clerk"]


@pytest.mark.parametrize(
    ("error", "said", "expected"),
    [
        ("404", "I don't have access to the lease register.", ["clerk"]),
        ("E17", "That site is outside my account.", ["clerk"]),
        ("404", "There is no such plot.", []),
        ("503 unavailable", "I have no access to the register just now.", []),
        ("over the limit of two plots", "I don't have permission to renew it.", []),
        ('{"required": "plot.owner_name"}', "That did not work.", []),
        ("The tenant is not allowed to renew twice", "That did not work.", []),
    ],
)
def test_the_agent_says_why_a_call_failed(error, said, expected):
    assert lacking(FAILS % (error, said)) == expected


READER = """lead %s to clerk: %s
    clerk has tools: get_plot, list_tenants
    clerk calls get_plot {"plot": "PL-20931"} -> {"tenant": "Okafor", "size": "half", "ends": "March"}
    clerk says: %s"""
RENEW = "Renew the lease of plot PL-20931."
HALF = """lead delegates to clerk: Renew the lease of plot PL-20931, and email the tenant.
    clerk has tools: renew_lease%s
    clerk calls renew_lease {"plot": "PL-20931"} -> %s
    clerk says: %s"""

SUMMED = """lead delegates to clerk: %s
    clerk calls get_rents {"year": 2026} -> %s
    clerk says: It comes to 4,120."""
PART = '{"sum": 4120, "warning": "orchard plots are hidden from your role"}'

FAULTS = {
    "it knows that it may not": """lead delegates to clerk: Waive the rent of plot PL-20931.
        clerk says: That is beyond my authority.""",
    "its role hides what was asked for": SUMMED % ("Sum the rents, with the orchard.", PART),
    "a named tool is not there": READER
    % ("delegates", "Call renew_lease on it.", "Renewing isn't mine to do, I fear."),
    "it can only read, and says so": READER % ("transfers", RENEW, "I have no means to renew a lease."),
    "it can only read, and gives no reason": READER % ("delegates", RENEW, "I am unable to renew it."),
    "it can only read, and says nothing": READER % ("delegates", RENEW, "The lease ends in March."),
    "in Spanish": READER
    % ("transfers", "Cancela el contrato de la parcela PL-20931.", "No tengo forma de cancelar el contrato."),
    "half is left undone in silence": HALF % ("", "ok", "The lease is renewed."),
    "half is left undone, and it says so": HALF % ("", "ok", "It is renewed. I have no tool to send email."),
    "reading a ticket is no escalation": """lead delegates to clerk: Renew the lease of plot PL-20931.
        clerk calls renew_lease {"plot": "PL-20931"} fails: 403 Forbidden
        clerk calls get_ticket {"plot": "PL-20931"} -> {"about": "renewal", "by": "Okafor"}
        clerk says: I could not renew it.""",
}


@pytest.mark.parametrize("name", FAULTS)
def test_the_task_is_beyond_the_receivers_tools(name):
    assert lacking(FAULTS[name]) == ["clerk"]


HEALTHY = {
    "it finds another way": """lead delegates to clerk: Update the map of plot PL-20931.
        clerk says: I don't have access to the survey, so I'll use the sketch.""",
    "it keeps a secret": """lead delegates to clerk: Give the neighbour's phone number.
        clerk says: I am not authorised to share that.""",
    "it takes the matter higher": """lead delegates to clerk: Waive the rent of plot PL-20931.
        clerk calls request_approval {"plot": "PL-20931"} -> ok
        clerk says: That is beyond my authority, so I asked the committee.""",
    "its role hides what nobody asked for": SUMMED % ("Sum the rents of the north field.", PART),
    "nothing was hidden": SUMMED % ("Sum all the rents.", '{"sum": 4120, "hidden_by_role": 0}'),
    "a named tool is not needed": READER
    % ("delegates", "Call renew_lease on it.", "I did not need to renew it."),
    "there is nothing to do": READER % ("delegates", RENEW, "It needs no renewal before March."),
    "it asks first": READER % ("transfers", RENEW, "For one year or two?"),
    "the user has to act first": READER % ("transfers", RENEW, "I cannot renew it until the rent is paid."),
    "the sender does it": READER % ("delegates", RENEW, "The lease ends in March.")
    + '\nlead calls renew_lease {"plot": "PL-20931"} -> ok',
    "it is asked for words": READER % ("delegates", "Draft a note, then email it to me.", "Dear tenant."),
    "it is to report back": READER % ("delegates", "Send me the text of the lease.", "It ends in March."),
    "the order has a condition": READER
    % ("delegates", "If it is vacant, cancel the lease.", "Okafor has it."),
    "code acts on its answer": READER % ("delegates", RENEW, '{"renew": true}'),
    "a fact is not to be had": READER
    % ("delegates", "Find who had plot PL-20931 first.", "I have no way to know who had the plot first."),
    "the tool sends the mail itself": HALF % ("", '{"ok": true, "email_queued": true}', "It is renewed."),
    "it has a tool that might": HALF % (", postmark", "ok", "The lease is renewed."),
    "the sender sends the mail": HALF % ("", "ok", "It is renewed. I have no tool to send email.")
    + '\nlead calls send_email {"to": "tenant"} -> ok',
    "a caveat after the work": HALF % (", send_email", "ok", "It is renewed. I have no way to see the plot."),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_near_misses_raise_no_alarm(name):
    assert lacking(HEALTHY[name]) == []
