import json
from dataclasses import replace

import pytest

from seamline.cli.json_report import json_report
from seamline.cli.text import Text
from seamline.processor import limits
from seamline.processor.inquiry import moves
from seamline.processor.inquiry.suspects import MOST_SUSPECTS
from seamline.processor.redaction import redacted
from seamline.processor.report import Suspect
from seamline.processor.settings import Content
from seamline.store.report_codec import dump, load, summary_of
from tests.support.story import Story, reports, text
from tests.support.transcript import stories

QUESTION = "How long is the ferry crossing from Dunmore to the island?"
CODE = "Running this.\n```python\nprint(timetable())\n```"
CRASH = "The script ran, then exited with an error (POSIX exit code: 1)\nKeyError: 'route'"


def failed(story):
    (report,) = reports(story, failed=True)
    return report


def played(transcript):
    (story,) = stories(f"user: {QUESTION}\n" + "\n".join(map(str.strip, transcript.strip().splitlines())))
    return failed(story)


def chat(*replies, question=QUESTION):
    """A group chat with no model spans, where each agent is shown the message before."""
    story, heard = Story(), question
    for name, words in replies:
        attributes = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": name,
            "gen_ai.input.messages": [text("user", heard)],
            "gen_ai.output.messages": [text("assistant", words)],
        }
        story.span(f"invoke_agent {name}", story.root, attributes)
        heard = words
    return failed(story)


def accused(report, words):
    return [each.agent for each in report.suspects if words in each.reason]


def test_a_value_from_nowhere_is_blamed_on_its_author_and_not_on_the_last_agent():
    report = played("""
        scout says: The crossing takes 95 minutes.
        scout passes to writer
        writer says: Allow 95 minutes for the crossing.
    """)
    first = report.suspects[0]
    assert (first.agent, [row.value for row in first.evidence]) == ("scout", ["95 minutes"])
    assert "first appeared in this step" in first.reason
    assert accused(report, "no tool result or user message") == ["scout"]


@pytest.mark.parametrize("result", ['{"minutes": 95}', '{"minutes": 94.8}', '{"out": 40, "back": 55}'])
def test_a_value_that_a_tool_accounts_for_is_supported(result):
    report = played(f"""
        scout calls get_timetable {{}} -> {result}
        scout says: The crossing takes 95 minutes.
        scout passes to writer
        writer says: Allow 95 minutes for the crossing.
    """)
    assert accused(report, "no tool result or user message") == []


def test_an_answer_that_was_fetched_leads_to_the_call_that_fetched_it():
    report = played("""
        scout calls get_weather {} -> {"wind_knots": 14}
        scout says: Over to the clerk.
        scout passes to clerk
        clerk calls get_timetable {} -> {"minutes": 95}
        clerk says: It takes 95 minutes.
    """)
    assert accused(report, "first appeared in the result of its call to tool get_timetable") == ["clerk"]
    assert accused(report, "get_weather") == []


@pytest.mark.parametrize(
    "words",
    ["Is it the 95 minutes one?", "I will look for the 95 minutes one.", "Step 12: read the timetable."],
)
def test_a_question_a_plan_or_a_list_number_asserts_nothing(words):
    assert accused(chat(("scout", words), ("clerk", words + " Agreed.")), "It stated") == []


def test_code_that_another_agent_ran_counts_against_its_author():
    report = chat(("coder", CODE), ("shell", CRASH), ("lead", "That failed, so I cannot say."))
    assert report.suspects[0].agent == "coder"
    assert "Its code failed, and no later try worked." in report.suspects[0].reason
    assert "shell" not in [each.agent for each in report.suspects]


def test_an_agent_that_only_talks_of_an_exit_code_ran_nothing():
    report = chat(("coder", "Any idea?"), ("lead", "Exit code 1 means that it crashed."))
    assert accused(report, "Its code") == []


@pytest.mark.parametrize(("output", "blamed"), [("[]", ["coder"]), ("", ["coder"]), ("['Dunmore']", [])])
def test_code_that_prints_nothing_gave_nothing_back(output, blamed):
    report = chat(("coder", CODE), ("shell", f"exit status 0\nOutput: {output}"))
    assert accused(report, "gave nothing back") == blamed


@pytest.mark.parametrize(("second", "for_good"), [("fails: boom", True), ('-> {"route": "north"}', False)])
def test_a_failure_that_a_retry_mends_counts_for_less(second, for_good):
    report = played(f"""
        scout calls get_timetable {{"port": "a"}} fails: boom
        scout calls get_timetable {{"port": "b"}} {second}
        scout says: I could not find it.
    """)
    assert "Its call to tool get_timetable failed" in report.suspects[0].reason
    assert bool(accused(report, "no later try worked")) is for_good


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("The crossing is short.", "it went on with no retry and no word of that"),
        ("I could not get the timetable. It must be near Carrig Head.", "it gave values of its own"),
        ("I could not get the timetable.", None),
    ],
)
def test_going_on_after_an_error(reply, reason):
    report = chat(("coder", CODE), ("shell", CRASH), ("lead", reply), ("clerk", "Fine."), ("coder", "Bye."))
    assert accused(report, f"After code failed, {reason or ''}") == ["lead"] * bool(reason)


@pytest.mark.parametrize(
    ("question", "words", "blamed"),
    [
        (QUESTION, "I will use simulated timetable data.", ["scout"]),
        (QUESTION, "We must not use simulated timetable data.", []),
        ("Draw a timetable from simulated data.", "I will use simulated timetable data.", []),
    ],
)
def test_data_that_is_admitted_to_be_made_up(question, words, blamed):
    assert accused(chat(("scout", words), ("clerk", "Fine."), question=question), "made-up data") == blamed


@pytest.mark.parametrize(
    ("lookup", "blamed"), [("", ["scout"]), ("scout calls get_timetable {} -> short\n", [])]
)
def test_a_lookup_that_is_claimed_and_was_never_made(lookup, blamed):
    report = played(f"{lookup}scout says: I have checked the timetable, and it is short.")
    assert accused(report, "says that it looked something up") == blamed


@pytest.mark.parametrize(
    ("second", "blamed"),
    [
        ("Again, find the winter ferry timetable for Dunmore.", ["scout"]),
        ("Now price a car with two adults.", []),
    ],
)
def test_a_reply_after_which_the_same_brief_comes_again(second, blamed):
    first = "Find the winter ferry timetable for Dunmore."
    report = chat(("lead", first), ("scout", "Buses run daily."), ("lead", second), ("scout", "Done."))
    assert accused(report, "asked for the same thing again") == blamed


@pytest.mark.parametrize(
    ("opening", "blamed"), [("", ["lead"]), ("On the Dunmore island ferry crossing: ", [])]
)
def test_a_first_brief_that_is_about_something_else(opening, blamed):
    brief = (
        "Review the payroll script and find why it rounds overtime badly. Read each function, add unit tests "
        "for weekends, holidays and night shifts, compare totals against the ledger, fix every defect, tidy "
        "the imports, update the changelog, and send a short summary to the finance team for approval."
    )
    report = chat(("lead", opening + brief), ("coder", "Done."))
    assert accused(report, "something other than the request") == blamed


@pytest.mark.parametrize(("more", "blamed"), [("", ["desk"]), (" It must allow bicycles on deck.", [])])
def test_a_condition_that_goes_no_further(more, blamed):
    desk = (
        Story().agent("desk", "Find me a ferry. It must allow bicycles on deck.").say(f"Find a ferry.{more}")
    )
    report = failed(desk.then("scout").say("Take the morning one."))
    assert (
        accused(replace(report, suspects=report.suspects[len(report.findings) :]), "left a condition")
        == blamed
    )


@pytest.mark.parametrize(("finish", "is_cut"), [("length", True), ("stop", False)])
def test_a_reply_that_stopped_at_the_token_limit(finish, is_cut):
    report = failed(Story().agent("scout", QUESTION).say("The crossing takes about", finish))
    assert ("token limit" in report.suspects[0].reason) is is_cut


@pytest.mark.parametrize(
    ("opening", "blamed"), [("https://ferries.example/times", []), ("I recall", ["reader"])]
)
def test_a_page_that_an_agent_shows_is_not_its_own_claim(opening, blamed):
    page = f"{opening}\n{'Sailings depend on the weather. ' * 20}The crossing takes 95 minutes."
    report = chat(("lead", "Look it up."), ("reader", page), ("lead", "It is 95 minutes."))
    assert accused(report, "It stated") == blamed
    assert report.suspects[0].agent == "reader"


def test_a_briefing_ranks_below_the_work():
    report = chat(("lead", f"Team, answer this: {QUESTION}"), ("scout", "It is short."), ("clerk", "Agreed."))
    assert [each.agent for each in report.suspects] == ["scout", "clerk"]


def test_findings_come_first_and_a_step_is_named_once():
    desk = Story().agent("desk", "Refund order A-1001.").tool("lookup_order", {}, {"total": "$1,250.00"})
    billing = desk.delegate("billing", "Refund $125.00 on order A-1001.")
    billing.tool("issue_refund", {"order": "A-1001", "amount": 125}, {"ok": True}).say("Refunded $125.00.")
    report = failed(desk.say("I refunded $125.00."))
    assert report.suspects[0].reason == report.findings[0].message
    spans = [each.span_id for each in report.suspects]
    assert len(spans) == len(set(spans)) > 1


def test_a_run_with_no_content_still_has_a_suspect_and_no_claim_about_content():
    scout = Story(content=False).agent("scout", QUESTION).tool("get_timetable", {}).say("It is short.")
    reasons = {each.reason for each in failed(scout).suspects}
    assert reasons == {"It did the first piece of work.", "It gave the last answer."}


def test_a_run_that_is_not_said_to_have_failed_has_none():
    (report,) = reports(Story().agent("scout", QUESTION).say("It takes 95 minutes."))
    assert report.suspects == ()


def test_values_are_evidence_alone_and_go_with_the_content():
    report = chat(("scout", "It takes 95 minutes."), ("clerk", "So, 95 minutes."))
    assert "95 minutes" in Text(suspects=True).run(report)
    assert json.loads(json_report([report]))["runs"][0]["suspects"][0]["evidence"] == [
        "in the answer: 95 minutes"
    ]
    assert load(summary_of(report), []).suspects == report.suspects
    kept = redacted(report, Content.MASKED).suspects
    assert kept == tuple(replace(each, evidence=()) for each in report.suspects)
    assert "95" not in kept[0].reason


def test_a_suspect_that_was_stored_without_evidence_still_opens():
    summary = json.loads(summary_of(chat(("scout", "Short."))))
    summary["suspects"] = [{"agent": "scout", "span_id": "ab", "reason": "It spoke."}]
    assert load(dump(summary), []).suspects == (Suspect("scout", "ab", "It spoke."),)


@pytest.mark.parametrize(("at", "is_read"), [(2, True), (30, False), (57, True)])
def test_of_a_long_run_only_the_two_ends_are_read(monkeypatch, at, is_read):
    monkeypatch.setattr(moves, "MOST_MOVES", 30)
    scout = Story().agent("scout", QUESTION)
    for number in range(60):
        scout.tool("get_port", {"port": number}, "[]" if number == at else "open")
    assert bool(accused(failed(scout.say("Done.")), "gave nothing back")) is is_read


@pytest.mark.parametrize(("before", "after", "is_read"), [(0, 2, True), (1, 1, False), (2, 0, True)])
def test_of_a_long_message_only_the_two_ends_are_read(before, after, is_read):
    filler = "and so on " * moves.MOST_READ
    report = chat(("scout", f"{filler * before}. I will use simulated data. {filler * after}"))
    assert bool(accused(report, "made-up data")) is is_read


def test_only_so_many_steps_are_named():
    scout = Story().agent("scout", QUESTION)
    for number in range(MOST_SUSPECTS * 2):
        scout.tool("get_port", {"port": number}, "[]")
    assert len(failed(scout.say("Nothing.")).suspects) == MOST_SUSPECTS


def test_no_facts_are_read_from_a_run_past_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "RUN_TEXT", 10)
    report = chat(("coder", CODE), ("shell", CRASH), ("lead", "It takes 95 minutes."))
    assert (report.checked, accused(report, "Its code failed")) == (False, ["coder"])
    assert accused(report, "It stated") == []
