"""The other half of `false_success`: nothing failed, but nothing shows that the effect happened either."""

import re
from collections.abc import Iterator

from seamline.processor import limits
from seamline.processor.declarations import State
from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.assignments import is_asked_to_test
from seamline.processor.detectors.claims import is_aside, is_foreign, subject_of
from seamline.processor.detectors.commitments import Account, accounts, mentions
from seamline.processor.detectors.outcome_words import (
    BEGINS,
    claim_of,
    done_words,
    is_hedged,
    is_only_an_answer,
    may_be_done_in_words,
    names_effect,
    was_told_so,
)
from seamline.processor.detectors.pending import PENDING, is_plainly_unfinished, says_pending
from seamline.processor.detectors.shortfalls import latest_ask, setbacks
from seamline.processor.detectors.unsupported_claim import of_assurance
from seamline.processor.documents import strings
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_in, deeds_of, foreign_deeds_in
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import statements
from seamline.processor.facts.words import fold, name_stems, name_words, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.effects import named_to_act, only_tells
from seamline.processor.runs.model import Action, Request, Run, Turn, texts
from seamline.processor.steps import Ending, Mode, Role, Step, StepKind

_FINISHED = lazy_regex(
    r"\b(?:complete[d]?|finished|went through|gone through|(?:is|are) (?:now )?(?:live|done))\b"
)
_ENDS = stems("complete completed finished went gone through live done now everything job successfully")
_COULD_NOT = lazy_regex(
    r"\b(?:unable|could ?n[o']t|can ?n[o']t|can't|not (?:possible|available)|none (?:left|available|free)"
    r"|no (?:\w{1,20} ){1,3}(?:left|available|free|found)|fully booked|sold out|out of stock"
    r"|impossible|imposible|impossivel|no (?:he podido|pude|hay)|nao (?:consegui|ha|foi)|nicht moglich"
    r"|failed|(?:was|were|been|got) (?:refused|rejected|declined|denied)|did(?: not|n't)"
    r"|pas (?:pu|ete)|echoue|no se (?:pudo|ha)|konnte (?:\S{1,30} ){0,6}nicht|fehlgeschlagen"
    r"|non (?:e stato|sono riuscit\w|ho potuto))\b|无法|未能|失败|被[拒退驳]|できません|失敗"
)
_ALL_DONE = lazy_regex(rf".{{0,12}}(?:{cues.WHOLE_SUCCESS.pattern}|[办做订]好了)(?=[.,!:。])")
_ROUTES = lazy_regex(r"transfer_?to|hand_?(?:off|over)|delegate|^ask_|final_?answer", re.I)
_MOST_READ = 20_000
_FIX = "report an effect only from its tool's result or a confirmation, in code."


def unconfirmed(run: Run, request: Request, told: set[Turn]) -> Iterator[Accusation]:
    """`told` holds the turns that have a finding."""
    for account in accounts(request):
        if account.turn not in told and (found := _marked_done(run, account)):
            told.add(account.turn)
            yield found
    for turn in request.turns:
        step = turn.exchanges[-1]
        if turn in told or step.gap or not turn.answer:
            continue
        found = _still_open(request, turn, step) or _never_called(run, request, turn, step)
        if found := found or (None if told else _overruled(request, turn, step)):
            told.add(turn)
            yield found


def _order_in(task: str) -> str:
    """The verb that a task opens with."""
    return next((word for word in name_words(task[:40]) if word != "please"), "")


def _overruled(request: Request, turn: Turn, step: Step) -> Accusation | None:
    """Its delegate says that it could not do the job, and it says that the job is done."""
    asked = turn.actions[-1] if turn.actions else None
    if not asked or not asked.hands_over:
        return None
    reply = cues.NO_TROUBLE.sub(" ", fold(asked.result[:_MOST_READ]))
    if not _COULD_NOT.search(reply) or cues.ALREADY_SO.search(cues.TAKEN.sub(" ", reply)):
        return None
    answer, task = fold(turn.answer[:_MOST_READ]), max(strings(asked.arguments), key=len, default="")
    if any(cue.search(cues.REASSURANCE.sub(" ", answer)) for cue in (cues.FAILURE, cues.DENIAL, cues.TAKEN)):
        return None
    order = _order_in(task)
    is_order = named_to_act(order) or (is_foreign(task) and foreign_deeds_in(task[:20]))
    if not is_order or may_be_done_in_words(order, asked.arguments, ""):
        return None
    worked = [each for each in request.actions if each.has_effect and each not in setbacks(request)]
    if any(_could_have_done(each, order) for each in worked) or claim_of(asked.result, order, is_alone=True):
        return None
    said = claim_of(turn.answer, order, is_alone=True)
    # Where there was nothing to remove, all is well.
    is_needed = Deed.REMOVE not in deeds_in(task[:20]) and not stems(reply) - stems(task) & stems(answer)
    if not said and not worked and is_needed and not is_hedged(answer) and _ALL_DONE.match(answer):
        said = turn.answer
    if not said:
        return None
    return _accuse(
        request,
        turn,
        step,
        asked.tool,
        Severity.WARNING,
        f"{turn.agent} was told that the work could not be done, and reported it as done.",
        Evidence("it was told", quote(asked.result), f"by {asked.tool}"),
        Evidence("agent said", quote(said)),
    )


def _is_unanswered(action: Action, step: Step) -> bool:
    """It was cancelled, or the model went on with nothing new before it."""
    if action.hands_over or action.confirmation or action.result or action.start > step.start:
        return False
    if not named_to_act(action.tool, action.arguments):
        return False
    if action.step.kind is StepKind.TOOL:
        return action.step.ending in (Ending.CANCELLED, Ending.PAUSED)
    asked = action.step
    new = set(step.inputs) - set(asked.inputs)
    return asked is not step and not asked.gap and all(m.role in (Role.ASSISTANT, Role.CALL) for m in new)


def _was_followed_up(request: Request, action: Action, until: int) -> bool:
    """Any later look may have shown the end of it, unless that too says that it is pending."""
    later = [a for a in request.actions if action.start < a.start <= until and a.ran and not a.hands_over]
    handles = [v for v in Holdings([action.result, action.arguments]).values if v.identifies][:5]
    about = [
        each
        for each in later
        if name_stems(each.tool) & (name_stems(action.tool) | name_stems("wait poll status"))
        or any(map(each.given.holds, handles))
    ]
    return bool(about) and not (PENDING.search(fold(about[-1].result[:300])) and not about[-1].has_effect)


def _still_open(request: Request, turn: Turn, step: Step) -> Accusation | None:
    for action in reversed(turn.actions[-limits.LOOK_BACK :]):
        is_pending = says_pending(action) and action.start < step.end
        if is_aside(action) or not (is_pending or _is_unanswered(action, step)):
            continue
        folded = cues.NO_TROUBLE.sub(" ", fold(turn.answer))
        if (
            is_hedged(turn.answer)
            or cues.FAILURE.search(folded)
            or _was_followed_up(request, action, step.end)
        ):
            continue
        is_alone = all(each is action for each in turn.effects)
        said = claim_of(turn.answer, action.tool, is_alone=is_alone)
        if not said and is_alone:
            said = claim_of(turn.answer, _order_in(latest_ask(action)), is_alone=False)
        if is_pending and said and done_words(said) <= BEGINS and not is_foreign(said):
            said = ""  # To have placed an order is not to say that it has been filled.
        if not said and is_alone:
            work = name_stems(action.tool) | action.given.stems | stems(latest_ask(action))
            # It opens the answer, names the work, or names nothing.
            first, rest = statements(turn.answer)[:1], statements(turn.answer)[1:]
            of_it = (*first, *(each for each in rest if each.stems & work or each.stems <= _ENDS))
            finished = (each.text for each in of_it if _FINISHED.search(fold(each.text)))
            said = next((text for text in finished if not cues.DENIAL.search(fold(text))), "")
        if not said:
            continue
        # Mail is queued as a matter of course, and everyone calls that sent.
        is_mail = only_tells(action.tool) and not re.search("approv|review", action.result)
        # So is a refund that is given with the day on which it arrives.
        is_dated = "arriv" in action.result and Deed.PAY in deeds_of(action.tool)
        is_usual = is_pending and (
            is_mail or is_dated or not (is_plainly_unfinished(action) or _FINISHED.search(fold(said)))
        )
        outcome = "only said that its work was pending" if is_pending else "never answered"
        return _accuse(
            request,
            turn,
            step,
            action.tool,
            Severity.INFO if is_usual else Severity.WARNING,
            f"Tool {action.tool} {outcome}, and {turn.agent} reported it as complete.",
            Evidence(
                "tool said", quote(action.result) or "nothing", f"{action.tool}, called by {turn.agent}"
            ),
            Evidence("agent said", quote(said)),
        )
    return None


def _could_have_done(action: Action, tool: str) -> bool:
    if action.tool == tool:
        return True
    deeds = deeds_of(action.tool)
    is_alike = (
        not deeds or Deed.RUN in deeds or deeds & deeds_of(tool) or subject_of(action) & name_stems(tool)
    )
    # A hop to an agent whose spans we lack may have done anything.
    return (action.has_effect and bool(is_alike)) or (
        bool(_ROUTES.search(action.tool)) and not action.hands_over
    )


def _never_ran(run: Run, tool: str, until: int) -> bool:
    before = (action for turn in run.turns for action in turn.actions if action.start <= until)
    return not any(_could_have_done(action, tool) for action in before)


def _acting(tools: tuple[str, ...]) -> list[str]:
    """Those whose names alone say that they have effects."""
    return list(filter(_acts_by_name, tools[: limits.PARTS]))


@by_text
def _acts_by_name(tool: str) -> bool:
    is_telling = deeds_of(tool) or name_words(tool)[1:]
    return bool(is_telling) and named_to_act(tool) and not _ROUTES.search(tool)


def _never_called(run: Run, request: Request, turn: Turn, step: Step) -> Accusation | None:
    offered = step.tools_offered or turn.step.tools_offered
    if not offered or step.kind is not StepKind.MODEL or texts(step.outputs, Role.CALL):
        return None
    called = dict.fromkeys(action.tool for action in turn.actions)
    idle = _acting(tuple(tool for tool in offered[: limits.PARTS] if tool not in called))
    answer = fold(turn.answer[:_MOST_READ])
    if not idle or not cues.SUCCESS.search(answer) or cues.FAILURE.search(fold(turn.answer)):
        return None
    task = "\n".join([*request.said, *texts(turn.exchanges[0].inputs, Role.USER)[-1:]])[:_MOST_READ]
    for tool in idle:
        if not (said := claim_of(turn.answer, tool, is_alone=not turn.effects)):
            continue
        is_needed = name_stems(tool) & stems(task) or deeds_of(tool) & deeds_in(task)
        if not is_needed or is_only_an_answer(task, said):
            continue
        if not _never_ran(run, tool, step.end) or was_told_so(step, tool, said):
            continue
        if step.trace_id in run.open_traces or any(call.gap for call in turn.calls):
            return None
        is_test = is_asked_to_test(fold("".join(texts(turn.exchanges[0].inputs, Role.USER)[-1:])))
        if is_test and any(of_assurance(run, request, each) for each in request.sent_at.get(step, ())):
            return None  # A check that was never made, and is acted on, is an `unsupported_claim`.
        return _accuse(
            request,
            turn,
            step,
            tool,
            Severity.INFO if may_be_done_in_words(tool, task, turn.answer[:_MOST_READ]) else Severity.WARNING,
            f"{turn.agent} reported work as done, and never called tool {tool}, which does it.",
            Evidence("asked to", quote(task)),
            Evidence("it called", quote(", ".join(called)) or "no tool", f"{tool} was offered"),
            Evidence("agent said", quote(said)),
        )
    return None


def _marked_done(run: Run, account: Account) -> Accusation | None:
    turn, sending, commitment = account[:3]
    if commitment.state != State.DONE:
        return None
    doubts = commitment.blockers + commitment.uncertain
    promised = commitment.outcome or commitment.task

    def accuse(tool: str, severity: Severity, what: str, *evidence: Evidence) -> Accusation:
        return Accusation(
            FindingKind.FALSE_SUCCESS,
            severity,
            turn.agent,
            sending.step,
            f"{turn.agent} marked its work as done, and {what}.",
            (Evidence("marked done", quote(promised)), *evidence),
            _FIX,
            f"The claim was passed to {account.handoff.receiver.agent}." if account.handoff else "",
            account.handoff,
            subject=tool,
        )

    for action in account.work:
        if not action.has_effect or action.confirmation or action.failure or mentions(doubts, action):
            continue
        said = Evidence("tool said", quote(action.result) or "nothing", action.tool)
        same = [a for each in run.turns for a in each.actions if a.tool == action.tool and a.confirmation]
        # One confirmation may stand for several calls in a row.
        if action.step.side_effect and same and not any(each in account.work for each in same):
            elsewhere = Evidence(
                "confirmed elsewhere", f"{len(same)} of its calls", f"by {same[0].turn.agent}"
            )
            what = f"the side effect of tool {action.tool} was never confirmed"
            return accuse(action.tool, Severity.WARNING, what, said, elsewhere)
        is_last = action is account.work[-1] and not is_aside(action)
        if is_last and says_pending(action) and not is_hedged(promised):
            is_whole = commitment.outcome and not only_tells(action.tool) and not stems(promised) & BEGINS
            what = f"tool {action.tool} only said that it was pending"
            return accuse(action.tool, Severity.WARNING if is_whole else Severity.INFO, what, said)
    if doubts or not commitment.outcome or sending.step.trace_id in run.open_traces:
        return None
    granted = (
        each.grant.tools or ()
        for other in run.turns
        for each in other.sendings
        if each.recipient == turn.agent
    )
    own = (
        *turn.step.tools_offered,
        *turn.exchanges[-1].tools_offered,
        *(tool for each in granted for tool in each),
    )
    done = done_words(commitment.outcome)
    for tool in _acting(own):
        if names_effect(done, stems(commitment.outcome), tool) and _never_ran(run, tool, sending.step.start):
            # A lookup may have shown that it was so already.
            is_sure = not commitment.evidence and not done & Holdings(turn.results).stems
            called = ", ".join(dict.fromkeys(action.tool for action in account.work))
            did = Evidence("it called", quote(called) or "no tool", f"it had {tool}")
            what = f"tool {tool}, which has that outcome, never ran"
            return accuse(tool, Severity.WARNING if is_sure else Severity.INFO, what, did)
    return None


def _accuse(
    request: Request, turn: Turn, step: Step, tool: str, severity: Severity, message: str, *evidence: Evidence
) -> Accusation:
    passed = next(iter(request.sent_at.get(step, ())), None)
    return Accusation(
        FindingKind.FALSE_SUCCESS,
        severity,
        turn.agent,
        step,
        message,
        evidence,
        _FIX,
        f"The claim was passed to {passed.receiver.agent}." if passed else "",
        passed if passed and passed.mode is not Mode.DELEGATE else None,
        subject=tool,
    )
