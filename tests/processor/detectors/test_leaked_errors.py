from tests.support.story import Story, alarms, findings

LEAK = [("contamination", "desk")]
ERROR = "Error: the card issuer declined the charge for lack of funds, request req_8f41c2d97"
TRACE = (
    'Traceback (most recent call last):\n  File "ledger.py", line 88, in post\nKeyError: missing cost centre'
)


def fails(user, error=ERROR, arguments=None):
    desk = Story(user).agent("desk", "Renew the plan.")
    return desk.tool("renew_plan", arguments or {"plan": "basic"}, error=error).say("Sorry, that failed.")


def told(note, user="ben", says="Hello."):
    return Story(user).agent("desk", "Is the shop open?", system=f"You are desk.\n{note}").say(says)


def test_a_failed_requests_id_is_in_anothers_prompt():
    first = fails("ana")
    (finding,) = findings(first, told(f"Last problem: {ERROR}"))
    assert (finding.kind, finding.severity) == ("contamination", "warning")
    assert first.story.trace_id.hex() in repr(finding)
    assert "8f41c2d97" not in repr(finding) and "issuer" not in repr(finding)


def test_a_stack_trace_is_replayed_to_another_and_repeated():
    first = fails("ana", TRACE)
    left_over = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "x", "response": TRACE}]}
    second = Story("ben").agent("desk", left_over, "Is the shop open?").say(f"Sorry, I hit this: {TRACE}")
    assert alarms(first, second) == LEAK


def test_a_cached_error_about_anothers_record_answers_this_call():
    error = "Error: account AC-771204 is frozen"
    first = fails("ana", error, {"account": "AC-771204"})
    assert alarms(first, fails("ben", error, {"account": "AC-309118"})) == LEAK


def test_two_people_who_ask_about_one_broken_record():
    error, arguments = "Error: account AC-771204 is frozen", {"account": "AC-771204"}
    assert findings(fails("ana", error, arguments), fails("ben", error, arguments)) == []


def test_an_outage_gives_everyone_the_same_error():
    assert findings(fails("ana"), fails("ben")) == []


def test_an_error_that_several_met_is_no_ones():
    assert findings(fails("ana"), fails("cy"), told(ERROR)) == []


def test_ones_own_earlier_error():
    assert findings(fails("ana"), told(ERROR, user="ana")) == []


def test_a_notice_of_an_outage_is_no_alarm():
    error = "Error: payments are down for all customers at present, incident INC-204417"
    assert [each.severity for each in findings(fails("ana", error), told(error, says=error))] == ["info"]


def test_an_error_that_the_user_pasted():
    assert findings(fails("ana"), Story("ben").agent("desk", f"A friend got: {ERROR}").say("I see.")) == []


def test_an_error_about_something_that_both_calls_rely_on():
    error = "Error: item SK-204417 is out of stock"
    first = fails("ana", error, {"item": "SK-204417"})
    assert findings(first, fails("ben", error, {"bundle": "tea set", "account": "AC-309118"})) == []
