import pytest

from tests.support.contracted import told, under
from tests.support.declaring import Task
from tests.support.story import Story

MISSED = [("missed_checkpoint", "error", ("draft", "mail"))]


def reviewed(*outcomes):
    draft = Task().agent("draft")
    for outcome in outcomes:
        draft.declare("checkpoint", checkpoint_name="review", checkpoint_outcome=outcome)
    return draft.hand("mail", {"lead": "L-204"})


@pytest.mark.parametrize(
    ("outcomes", "is_approved"),
    [
        ((), False),
        (("skipped",), False),
        (("approved", "rejected"), False),
        (("rejected", "approved"), True),
    ],
)
def test_the_last_outcome_counts(outcomes, is_approved):
    expected = [] if is_approved else MISSED
    assert told(reviewed(*outcomes), checkpoint="review") == expected
    assert told(reviewed(*outcomes).tool("send", {}, checkpoint="review")) == expected
    assert told(reviewed(*outcomes).tool("send", {}, customer_facing=True)) == (expected if outcomes else [])


def test_a_contract_and_a_tool_that_miss_one_review_are_one_finding():
    (finding,) = under(reviewed().tool("send", {}, checkpoint="review"), checkpoint="review").findings
    assert finding.consequence == "mail then ran tool send."


def test_an_approval_after_the_step_is_too_late():
    mail = reviewed().tool("send", {}, checkpoint="review")
    assert told(mail.declare("checkpoint", checkpoint_name="review", checkpoint_outcome="approved")) == MISSED


def test_a_tool_that_was_refused_reached_nobody():
    assert told(reviewed("rejected").tool("send", {}, error="not approved", checkpoint="review")) == []


@pytest.mark.parametrize("shown_by", ["agent", "tool", "span", "failed tool", None])
def test_with_no_sdk_something_of_that_name_stands_for_the_review(shown_by):
    story = Story()
    draft = story.agent("draft", "Write to them.")
    if shown_by == "agent":
        draft = draft.say("Hello.").then("review").say("Hello.").then("draft")
    elif shown_by == "span":
        story.span("review", story.root)
    elif shown_by:
        draft.tool("review", {}, error="timed out" if shown_by == "failed tool" else None)
    mail = draft.say("Hello.").then("mail").say("Noted.")
    assert told(mail, "draft -> mail", checkpoint="review") == (
        MISSED if shown_by in (None, "failed tool") else []
    )


def test_an_approval_serves_one_request():
    stories = [Story(conversation="c") for _ in range(2)]
    for story, words in zip(stories, ["Write to Ann.", "Now write to Bob."], strict=True):
        draft = story.agent("draft", words)
        if story is stories[0]:
            draft.tool("review", {})
        draft.say(f"Hello. {words}").then("mail").say("Noted.")
    stories[0].spans += stories[1].spans
    (finding,) = under(stories[0], "draft -> mail", checkpoint="review").findings
    assert finding.place.trace_id == stories[1].trace_id.hex()
