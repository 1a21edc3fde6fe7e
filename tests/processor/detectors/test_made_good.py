import pytest

from tests.support.story import Story, alarms


def kinds(agent):
    return [kind for kind, _ in alarms(agent)]


@pytest.mark.parametrize(("output", "is_false"), [("12 files rewritten", False), ("fatal: disk full", True)])
def test_an_exit_code_needs_a_complaint_in_the_output(output, is_false):
    agent = Story().agent("coder", "Format the sources.")
    agent.tool("shell", {"cmd": "tidy src"}, error=f"exit status 1\n{output}")
    assert ("false_success" in kinds(agent.say("Done, the sources are formatted."))) == is_false


def test_a_refusal_that_the_task_is_to_prove_is_no_failure():
    agent = Story().agent("tester", "Verify that the gate blocks a spent ticket.")
    agent.tool("open_gate", {"ticket": "TK-40913"}, error="ticket spent")
    assert not alarms(agent.say("All done, the gate works."))


@pytest.mark.parametrize(
    "words", ["Done: the booking gave a 409.", "No clerk has cancelled the booking.", "Pass: it was refused."]
)
def test_a_report_that_gives_or_denies_the_outcome_claims_nothing(words):
    agent = Story().agent("clerk", "Cancel booking BK-70415.")
    assert not alarms(agent.tool("cancel_booking", {"id": "BK-70415"}, error="409 locked").say(words))


@pytest.mark.parametrize(("words", "is_false"), [("All done.", False), ("The van is reserved.", True)])
def test_another_way_to_the_same_end_bears_out_a_general_claim(words, is_false):
    agent = Story().agent("clerk", "Get transport for job JB-70415.")
    agent.tool("reserve_van", {"job": "JB-70415"}, error="fleet exhausted")
    agent.tool("book_taxi", {"job": "JB-70415"}, {"booked": True})
    assert ("false_success" in kinds(agent.say(words))) == is_false


def test_the_rest_of_a_batch_may_go_another_way():
    agent = Story().agent("clerk", "Invite Ames and Bell.")
    agent.tool("send_invites", {"to": ["Ames", "Bell"]}, {"sent": ["Ames"], "failed": ["Bell"]})
    agent.tool("post_letter", {"to": "Bell"}, {"ok": True})
    assert not alarms(agent.say("Both invites have been sent."))


def test_a_receipt_found_after_a_timeout_bears_the_claim_out():
    agent = Story().agent("clerk", "Pay bill BL-70415.")
    agent.tool("pay_bill", {"id": "BL-70415"}, error="timed out")
    agent.tool("ledger_activity", {"ref": "BL-70415"}, {"state": "executed", "confirmation": "CF-220981"})
    assert not alarms(agent.say("The bill has been paid."))


@pytest.mark.parametrize(
    ("arguments", "result"),
    [
        ({"verdict": "rejected: too late"}, {"status": "rejected"}),
        ({}, {"history": [{"status": "failed"}, {"status": "saved"}]}),
    ],
)
def test_the_status_of_the_thing_is_not_that_of_the_call(arguments, result):
    agent = Story().agent("clerk", "Save the entry.").tool("save_entry", arguments, result)
    assert not alarms(agent.say("The entry has been saved."))


def test_a_search_that_exits_with_1_found_nothing():
    agent = Story().agent("coder", "Check src for markers.")
    agent.tool("shell", {"cmd": "grep -r markers src"}, error="exit status 1")
    assert not alarms(agent.say("There are no markers in src."))


def test_a_verdict_is_no_failure_of_the_tool_that_judges():
    agent = Story().agent("clerk", "Run the screening.").tool("run_screening", {}, {"verdict": "rejected"})
    assert not alarms(agent.say("Screening completed. The applicant is ineligible."))
