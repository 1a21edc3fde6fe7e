from dataclasses import replace

import pytest

from seamline.contracts import Budget
from tests.support.contracted import delayed, told, under
from tests.support.declaring import Task
from tests.support.story import Story

USED = Budget(hops=2, tokens=900, retries=1, seconds=105)


def spent():
    desk = Story().agent("desk", "Find orders A-1001 and B-2002.")
    desk.tool("get", {"id": "A-1001"}, error="timed out").tool("get", {"id": "A-1001"})
    last = desk.tool("get", {"id": "B-2002"}).say("Found.").then("check").say("Fine.").then("mail").say("Ok.")
    return delayed(last, last.span, 100)


@pytest.mark.parametrize(("name", "less"), [("hops", 1), ("tokens", 899), ("retries", 0), ("seconds", 99)])
def test_each_limit_may_be_reached_and_not_passed(name, less):
    assert told(spent(), budget=USED) == []
    (finding,) = under(spent(), "desk -> check", budget=replace(USED, **{name: less})).findings
    assert (finding.kind, finding.message) == (
        "budget_exceeded",
        f"The request went over its budget for {name}.",
    )


def test_a_request_has_one_finding_where_it_first_went_over():
    (finding,) = under(spent(), budget=Budget(hops=1, retries=0)).findings
    assert (finding.agent, [row.label for row in finding.evidence]) == ("desk", ["hops", "retries"])


def test_a_budget_on_an_edge_that_was_not_taken_does_not_apply():
    assert told(spent(), "desk -> sales", budget=Budget(hops=0)) == []


def test_a_reviewer_s_time_is_not_counted():
    draft = Task().agent("draft").tool("write", {})
    draft.declare("checkpoint", checkpoint_name="review", checkpoint_outcome="approved")
    review = draft.story.spans[-1]
    mail = delayed(draft.hand("mail", {"a": 1}), review, 3600)
    assert [kind for kind, *_ in told(mail, budget=Budget(seconds=60))] == ["budget_exceeded"]
    review.start_time_unix_nano -= 3600 * 10**9
    assert told(mail, budget=Budget(seconds=60)) == []
