from seamline.contracts import Contract
from seamline.processor.detectors import handoff_unreceived
from seamline.processor.extension import Extensions
from seamline.processor.settings import Settings
from tests.support.contracted import delayed, told
from tests.support.declaring import Task
from tests.support.story import Story, reports

EDGE = ("enrich", "draft")
TERMS = {"edge": "enrich -> draft", "next_phase": "follow_up", "deadline_seconds": 60}


def drafted(words="Drafted."):
    return Story().agent("enrich", "Work the lead.").say("Enriched.").then("draft").say(words)


def test_a_next_phase_is_an_agent_or_a_tool_that_starts_in_time():
    assert told(drafted().then("follow_up").say("Sent."), **TERMS) == []
    assert told(drafted().tool("follow_up", {}), **TERMS) == []
    assert told(drafted(), **TERMS) == [("handoff_unreceived", "error", EDGE)]


def test_one_that_ran_only_before_does_not_count():
    draft = (
        Story().agent("enrich", "Work it.").tool("follow_up", {}).say("Enriched.").then("draft").say("Ok.")
    )
    assert told(draft, **TERMS) == [("handoff_unreceived", "error", EDGE)]


def test_a_late_start_is_a_warning():
    last = drafted().then("follow_up").say("Sent.")
    assert told(delayed(last, last.span, 90), **TERMS) == [("handoff_unreceived", "warning", EDGE)]


def test_waiting_for_a_person_is_no_failure():
    assert told(drafted("Shall I send it?"), **TERMS) == []
    draft = Task().agent("enrich").hand("draft", {"a": 1})
    draft.declare("checkpoint", checkpoint_name="review", checkpoint_outcome="approved")
    review = draft.story.spans[-1]
    last = delayed(draft.hand("follow_up", {"a": 1}), review, 3600)
    assert told(last, **TERMS) != []
    review.start_time_unix_nano -= 3600 * 10**9
    assert told(last, **TERMS) == []


def test_a_message_that_nobody_takes_up_is_due_at_its_deadline():
    enrich, dues = Task().agent("enrich"), []
    enrich.send("draft", {"a": 1}, contract_terms=[{"edge": "* -> draft", "deadline_seconds": 30}])

    def watch(case):
        dues.extend(each.due for each in handoff_unreceived.detect(case))
        return iter(())

    settings = Settings(contracts=(Contract("x -> y", deadline_seconds=1),))
    reports(enrich, settings=settings, extensions=Extensions(detectors={"watch": watch}))
    assert set(dues) == {enrich.sent.start_time_unix_nano + 30 * 10**9}
