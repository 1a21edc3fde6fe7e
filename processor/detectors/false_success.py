"""`false_success`: a step failed, was denied or changed nothing, and was reported as done.

It takes a claim about the very action whose last attempt failed, in a message that admits no trouble.
`unconfirmed.py` adds the effects that did not fail, and were never seen to happen.

Bad: the mail server refuses the campaign, and the agent says that it has been sent.
Good: the first provider times out, the second answers, and the agent reports the answer.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import takewhile
from math import inf

from seamline.processor import limits
from seamline.processor.declarations import State
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.assignments import is_asked_to_test
from seamline.processor.detectors.attempts import same_aim, targets, wording
from seamline.processor.detectors.claims import (
    admits,
    changes,
    claim,
    explains_away,
    is_aside,
    is_kept_out,
    is_known_to_act,
    restatement,
    subject_of,
)
from seamline.processor.detectors.commitments import Account, accounts, mentions
from seamline.processor.detectors.outcome_words import glosses_over
from seamline.processor.detectors.shortfalls import Shortfall, differs, setbacks, task_of
from seamline.processor.detectors.unconfirmed import unconfirmed
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.words import (
    fold,
    likeness,
    name_stems,
    name_words,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action, Request, Turn, once_per_request, texts
from seamline.processor.runs.outcomes import is_as_asked
from seamline.processor.steps import Mode, Role, Step

_MOST_FAILURES = 50
_STATUS_CODE = lazy_regex(r"\b[45]\d\d\b")
_EXPECTS = lazy_regex(r"\b(?:should|expect|must|doit|debe|deve|soll|erwart|attend|esper)|应|预期|はず")
_CHECKS = lazy_regex(r"\b(?:confirm|verify|check|prove|test|make sure)\b")
_MEANT_TO_FAIL = lazy_regex(
    r"\b(?:should|must|expect\w{0,3})(?: \w{1,12}){0,4} (?:refus|deni|reject|fail|an error)"
    rf"|{_CHECKS.pattern}[^.]{{0,100}}\b(?:can't|cannot|(?:is|are"
    r"|gets) (?:refus|deni|reject))"
)
_BAD_COMMAND = lazy_regex("syntax|command not found|not installed|usage:")
_ALTERNATIVE = lazy_regex(
    r"\b(?:or|if|else|otherwise|fail\w{0,3}|backup|ou|o|oder|si|se|sinon|sonst)\b|[或否如若]"
)
_REMOVES = frozenset("delete remove drop destroy purge unlink rm".split())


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
            if action.turn in told or _was_made_good(request, action):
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
        if action.failure and not _was_made_good(request, action, sending.step.start):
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


def _was_made_good(request: Request, action: Action, until: float = inf) -> bool:
    """The action was not needed, was tried again, or reached its end another way."""
    setback = setbacks(request)[action]
    cause = fold(setback.cause[:1000])
    if cues.ALREADY_SO.search(cause) and not cues.TAKEN.search(cause):
        return True
    if action.failure and _was_foreseen(action, cause):
        return True
    if cues.NOT_FOUND.search(cause) and not _REMOVES.isdisjoint(name_words(action.tool)):
        return True
    after = bisect_right(request.actions, action.start, key=lambda each: each.start)
    for later in takewhile(lambda each: each.start <= until, request.actions[after:]):
        if later.hands_over or not later.ran:
            continue
        together = _were_planned_together(action, later)
        is_mended = later.tool == action.tool and _BAD_COMMAND.search(cause)
        if changes(action) and not changes(later) and not is_mended:
            if action.failure and not later.failure and _shows_it_done(later, action, cause):
                return True
        elif later.tool == action.tool:
            aims = targets(action), targets(later)
            # A bad id is retried with a good one, so only a call made alongside is for another item.
            if same_aim(action, later) or (
                not together
                and not later.failure
                and not _is_next_item(action, later)
                and (setback.partial or len(aims[0]) < 2 or aims[0] & aims[1])
            ):
                return True
        elif not later.failure and not together and later.has_effect >= action.has_effect:
            alike = name_stems(later.tool) & name_stems(action.tool)
            verbs_match = name_words(later.tool)[:1] == name_words(action.tool)[:1]
            same_content = likeness(wording(later), wording(action)) >= 0.5 and bool(wording(action))
            # A message that announces the action is no substitute for it.
            is_other_way = (
                same_content
                and len(wording(action)) > 2
                and only_tells(later.tool) == only_tells(action.tool)
                and (only_tells(later.tool) or not _was_asked_for(later))
            )
            if (
                (action.failure and not action.has_effect)
                or (alike and (verbs_match or same_content))
                or is_other_way
            ):
                return True
    return False


def _were_planned_together(action: Action, later: Action) -> bool:
    """One model call asked for both, or for both their agents, so neither is the other's fallback."""
    is_one_call = later.asked_by is not None and later.asked_by is action.asked_by
    return is_one_call or _works_beside(later.turn, action)


def _is_next_item(action: Action, later: Action) -> bool:
    """The task names what each call is for, and offers no choice between them."""
    task = task_of(action)
    named = Holdings([task])
    ids = [each for call in (action, later) for each in call.given.values if each.identifies]
    is_other = targets(action) - targets(later) and targets(later) - targets(action)
    return bool(is_other) and all(map(named.holds, ids)) and not _ALTERNATIVE.search(fold(task))


def _works_beside(turn: Turn, action: Action) -> bool:
    """It was sent off by the same lead before the call had ended, so it knows nothing of that."""
    is_sibling = turn is not action.turn and turn.caller is action.turn.caller
    return is_sibling and turn.via is not None and turn.via.start < action.step.end


def _was_foreseen(action: Action, cause: str) -> bool:
    """The task asks for this very outcome, or is a test which the call passes by failing."""
    task = fold(task_of(action))
    codes = _STATUS_CODE.findall(cause[:40])
    if is_as_asked(action.result, task.partition(" ")[0], ""):
        return True
    is_attempt = changes(action) and " and " not in task and cues.NEGATION.search(task)
    if (is_attempt and is_asked_to_test(task)) or (is_kept_out(task, cause, action) and _CHECKS.search(task)):
        return True
    return bool(_MEANT_TO_FAIL.search(task)) or (
        bool(_EXPECTS.search(task)) and any(c in task for c in codes)
    )


def _shows_it_done(look: Action, action: Action, cause: str) -> bool:
    """A call that seemed to fail may have gone through, and a look afterwards can show that."""
    if not wording(look) & wording(action) or differs(action, look.result):
        return False
    if cues.TRANSIENT.search(cause):
        return len(look.result) > 2 and not cues.DENIAL.search(fold(look.result[:500]))
    seen = Holdings([look.result])
    written = [value for value in action.given.values if not look.given.holds(value)]
    is_so = (
        all(map(seen.holds, written)) if written else subject_of(action) - name_stems(look.tool) & seen.stems
    )
    return bool(is_so) and not cues.REFUSAL.search(fold(look.result[:500]))


def _was_asked_for(action: Action) -> bool:
    """It is a step of the task in its own right, and so no substitute for another."""
    return name_stems(action.tool) <= Holdings(texts(action.turn.exchanges[0].inputs, Role.USER)).stems


def _first_claim(request: Request, action: Action) -> Accusation | None:
    """The agent may be honest, and a later one may still report success."""
    said, setback = _messages(request), setbacks(request)[action]
    since = (
        (step, turn, text)
        for step, turn, text in said[bisect_right(said, action.start, key=lambda each: each[0].end) :]
        if step is not action.asked_by
        and not (turn.calls and step.start < action.start)
        and not _works_beside(turn, action)
    )
    for position, (step, turn, text) in enumerate(since):
        is_reporter = turn in (action.turn, action.turn.caller, request.turns[-1])
        if position >= limits.LOOK_AHEAD and not (is_reporter and step is turn.exchanges[-1]):
            continue
        if turn is action.turn and explains_away(text, action):
            return None
        if admits(text, action, setback):
            continue
        words = claim(text, action, request, is_reporter=is_reporter)
        is_answer = is_reporter and text == turn.answer
        implied = restatement(text, action, request) if is_answer and not words else None
        if (words := words or implied) and glosses_over(setback, action.tool, text, words):
            is_sure = turn is action.turn and action.failure and is_known_to_act(action) and not implied
            # A later look, in words that we cannot read, may have shown that it worked.
            is_sure = is_sure and all(changes(each) for each in turn.effects[-1:])
            return _accuse(
                request, action, turn, step, words, Severity.ERROR if is_sure else Severity.WARNING
            )
    return None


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
