from dataclasses import replace

import pytest

from seamline.processor.cost.figures import Cost, Spend, money
from seamline.processor.inquiry.overview import Answer, Tally, overview
from seamline.processor.report import FindingKind, Severity, Verdict
from tests.support.crowds import sound
from tests.support.plots import bounced, retyped
from tests.support.story import reports

[GOOD], [UNSEEN], [RETYPED], [LOOP] = map(reports, (sound(), sound(content=False), retyped(), bounced(9)))
UNCHECKED = replace(GOOD, handoffs=(), checked=False)


def summed(*runs, most=10, failed=False):
    return overview(enumerate(runs), most, failed=failed)


def with_finding(report, **changes):
    return replace(report, findings=(replace(RETYPED.findings[0], **changes),))


@pytest.mark.parametrize(
    ("report", "full_input", "kept_goal", "named_cause"),
    [
        (GOOD, Tally(yes=2), Tally(yes=1), Tally()),
        (RETYPED, Tally(yes=1, no=1), Tally(no=1), Tally(yes=1)),
        (UNSEEN, Tally(unknown=2), Tally(unknown=1), Tally()),
        (LOOP, Tally(yes=9), Tally(unknown=1), Tally(yes=1)),
        (UNCHECKED, Tally(unknown=1), Tally(unknown=1), Tally(unknown=1)),
        (replace(GOOD, handoffs=(), running=True), Tally(unknown=1), Tally(unknown=1), Tally()),
        (with_finding(RETYPED, severity=Severity.INFO), Tally(yes=1, unknown=1), Tally(unknown=1), Tally()),
        (with_finding(RETYPED, evidence=()), Tally(yes=1, no=1), Tally(no=1), Tally(no=1)),
        (
            with_finding(UNSEEN, kind=FindingKind.LOOP, handoff_id=None),
            *(Tally(unknown=2), Tally(unknown=1), Tally(unknown=1)),
        ),
        (
            with_finding(GOOD, kind=FindingKind.HANDOFF_UNRECEIVED, handoff_id=None),
            *(Tally(yes=2, no=1), Tally(unknown=1), Tally(yes=1)),
        ),
    ],
)
def test_the_three_questions(report, full_input, kept_goal, named_cause):
    found = summed(report)
    assert (found.full_input, found.kept_goal, found.named_cause) == (full_input, kept_goal, named_cause)


def test_one_unknown_keeps_the_answer_from_being_yes():
    assert summed(GOOD, GOOD).full_input.answer is Answer.YES
    assert summed(*[GOOD] * 50, UNSEEN).full_input.answer is Answer.UNKNOWN
    assert summed(UNSEEN, RETYPED).full_input.answer is Answer.NO


def test_a_failed_run_with_no_finding_has_no_named_cause():
    found = summed(GOOD, RETYPED, failed=True)
    assert (found.named_cause, found.kept_goal) == (Tally(yes=1, no=1), Tally(no=1, unknown=1))


def test_edges_are_ranked_by_failures():
    first, *rest = summed(LOOP, GOOD, RETYPED, RETYPED).edges
    assert (first.ends, first.failures, first.handoffs) == (("desk", "clerk"), 2, 3)
    assert first.verdicts == {Verdict.BROKEN: 2, Verdict.INTACT: 1}
    assert [each.failures for each in rest] == [1, 0, 0]


def test_a_common_fault_does_not_crowd_out_a_rare_one():
    rare = with_finding(RETYPED, kind=FindingKind.TRUNCATION, severity=Severity.WARNING)
    found = summed(GOOD, rare, *[RETYPED] * 3000, most=3)
    assert (found.runs, found.failing_runs, found.worst) == (3002, 3001, (3001, 3000, 1))


def test_a_sum_with_an_unknown_price_is_not_the_whole_cost():
    priced = replace(GOOD, cost=Cost(Spend(model_calls=1, usd=0.25)))
    assert money(summed(priced, priced).spend) == "$0.50"
    assert money(summed(priced, replace(GOOD, cost=None)).spend) == "at least $0.25"
    assert money(summed(GOOD).spend) == "cost unknown"
