"""`false_success`: a step failed, was denied or changed nothing, and was reported as done.

It takes a claim about the very action whose last attempt failed, in a message that admits no trouble.
`unconfirmed.py` adds the effects that did not fail, and were never seen to happen.

Bad: the mail server refuses the campaign, and the agent says that it has been sent.
Good: the first provider times out, the second answers, and the agent reports the answer.
"""

from bisect import bisect_right
from collections.abc import Iterator
from math import inf

from seamline.processor import limits
from seamline.processor.declarations import State
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.claims import (
    TICKED,
    admits,
    claim,
    explains_away,
    has_surely_acted,
    is_aside,
    is_untroubled,
)
from seamline.processor.detectors.commitments import Account, accounts, mentions
from seamline.processor.detectors.made_good import may_be_done_otherwise, was_made_good, works_beside
from seamline.processor.detectors.outcome_words import done_words, glosses_over, names_effect
from seamline.processor.detectors.shortfalls import Shortfall, setbacks
from seamline.processor.detectors.unconfirmed import unconfirmed
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.words import name_stems, stems
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action, Request, Turn, once_per_request, texts
from seamline.processor.steps import Mode, Role, Step

_MOST_FAILURES = 50


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        delegated = {turn.via for turn in request.turns}
        failed = [a for a in setbacks(request) if a.step not in delegated and (a.result or a.arguments)]
        told: set[Turn] = set()
        for account in accounts(request):
            if account.turn not in told and (found := _marked_done(request, account)):
                told.add(account.turn)
                yield found
        for action in reversed(failed[-_MOST_FAILURES:]):
            if action.turn in told or was_made_good(request, action):
                continue
            if found := _first_claim(request, action):
                told.add(action.turn)
                yield found
        yield from unconfirmed(case.run, request, told)


def _marked_done(request: Request, account: Account) -> Accusation | None:
    """A commitment says `done`, and owns up to no trouble with the step that failed or was denied."""
    turn, sending, commitment = account[:3]
    if commitment.state != State.DONE:
        return None
    doubts = commitment.blockers + commitment.uncertain
    failed = [a for a in account.work if a.failure and not is_aside(a) and not mentions(doubts, a)]
    for action in reversed(failed[-_MOST_FAILURES:]):
        if action.failure and not was_made_good(request, action, sending.step.start):
            severity = Severity.ERROR if action.has_effect else Severity.WARNING
            return _accuse_of_marking(account, action.tool, "failed", action.failure.cause, severity)
    worked = [action for action in account.work if not action.failure]
    for each in (
        each for each in turn.authorizations if account.since < each.step.start < sending.step.start
    ):
        is_its_task = name_stems(each.tool) <= Holdings([commitment.task, commitment.outcome]).stems
        went_on = any(action.has_effect and action.start > each.step.start for action in worked)
        if not each.allowed and is_its_task and not went_on and not doubts:
            return _accuse_of_marking(account, each.tool, "was denied", each.reason, Severity.WARNING)
    return None


def _accuse_of_marking(
    account: Account, tool: str, outcome: str, cause: str, severity: Severity
) -> Accusation:
    agent, handoff = account.turn.agent, account.handoff
    return Accusation(
        FindingKind.FALSE_SUCCESS,
        severity,
        agent,
        account.sending.step,
        f"Tool {tool} {outcome}, and {agent} marked its work as done.",
        (
            Evidence(
                "tool said", quote(cause) or "an error, with no cause recorded", f"{tool}, called by {agent}"
            ),
            Evidence("marked done", quote(account.commitment.task or account.commitment.outcome)),
        ),
        "set the commitment's state from the tool's result, and name what failed among its blockers.",
        f"The claim was passed to {handoff.receiver.agent}." if handoff else "",
        handoff,
        subject=tool,
    )


def _first_claim(request: Request, action: Action) -> Accusation | None:
    """The agent may be honest, and a later one may still report success."""
    said, setback = _messages(request), setbacks(request)[action]
    since = (
        (step, turn, text)
        for step, turn, text in said[bisect_right(said, action.start, key=lambda each: each[0].end) :]
        if step is not action.asked_by
        and not (turn.calls and step.start < action.start)
        and not works_beside(turn, action)
    )
    for position, (step, turn, text) in enumerate(since):
        is_reporter = turn in (action.turn, action.turn.caller, request.turns[-1])
        if position >= limits.LOOK_AHEAD and not (is_reporter and step is turn.exchanges[-1]):
            continue
        if turn is action.turn and explains_away(text, action):
            return None
        if admits(text, action, setback):
            continue
        words = claim(text, action, request, is_reporter=is_reporter, implies=False)
        may_imply = not words and is_reporter and text == turn.answer and is_untroubled(text, action, setback)
        implied = claim(text, action, request, is_reporter=True, implies=True) if may_imply else None
        if (words := words or implied) and glosses_over(setback, action, text, words):
            is_named = names_effect(done_words(words), stems(words), action.tool)
            # A brief may be the very one that sends the job another way.
            until = step.end if text == turn.answer else inf
            is_vague = not is_named or only_tells(action.tool)
            if is_vague and may_be_done_otherwise(request, action, words, until):
                return None
            is_sure = turn is action.turn and not (implied or TICKED.search(words)) and _surely_failed(action)
            return _accuse(
                request, action, turn, step, words, Severity.ERROR if is_sure else Severity.WARNING
            )
    return None


def _surely_failed(action: Action) -> bool:
    """No later call may have made it good, or have shown that it worked, in words that we cannot read."""
    if not action.failure or not has_surely_acted(action) or is_aside(action):
        return False
    after = action.turn.actions[action.turn.positions[action] + 1 :]
    return all(
        each.failure or each.hands_over or (each.asked_by and each.asked_by is action.asked_by)
        for each in after
    )


@once_per_request
def _messages(request: Request) -> list[tuple[Step, Turn, str]]:
    """What each exchange gave as an answer or handed over, by when it ended."""
    found = []
    for turn in request.turns:
        for step in turn.exchanges:
            answer = texts(step.outputs, Role.ASSISTANT) if step is turn.exchanges[-1] else []
            handed = [text for handoff in request.sent_at.get(step, ()) for text in handoff.prose]
            if text := "\n".join(dict.fromkeys([*answer, *handed])):
                found.append((step, turn, text))
    return sorted(found, key=lambda each: each[0].end)


def _accuse(
    request: Request, action: Action, turn: Turn, step: Step, claim: str, severity: Severity
) -> Accusation:
    setback = setbacks(request)[action]
    outcome = "fell short" if setback.shortfall else "failed in part" if setback.partial else "failed"
    outcome = "only made a dry run" if setback.shortfall is Shortfall.REHEARSED else outcome
    passed = next(iter(request.sent_at.get(step, ())), None)
    return Accusation(
        FindingKind.FALSE_SUCCESS,
        severity,
        turn.agent,
        step,
        f"Tool {action.tool} {outcome}, and {turn.agent} reported success.",
        (
            Evidence(
                "tool said",
                quote(setback.cause) or "an error, with no cause recorded",
                f"{action.tool}, called by {action.turn.agent}",
            ),
            Evidence("agent said", quote(claim)),
        ),
        "report the outcome from the tool's result in code; do not leave it to the model's words.",
        f"The claim was passed to {passed.receiver.agent}." if passed else "",
        passed if passed and passed.mode is not Mode.DELEGATE else None,
        subject=action.tool,
    )
