"""What both ways to `missing_permission` ask: what the task was, and whether the work stopped."""

import re
from bisect import bisect_left
from fnmatch import fnmatchcase
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors import access_cues as access
from seamline.processor.detectors.attempts import targets
from seamline.processor.detectors.equipment import (
    only_reads,
)
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.words import fold, name_stems, name_words, sentences, squash, stems
from seamline.processor.report import Evidence, Severity
from seamline.processor.runs.effects import DOING_STEMS, changes_things, only_tells
from seamline.processor.runs.model import Action, Handoff, Request, Turn
from seamline.processor.steps import Mode, Step

LONGEST_BRIEF = 8000
MOST_FAILURES = 20
_ONE_REMARK = 300
ANY_TOOL = DOING_STEMS | stems("get fetch read list run execute call tool")


class Lack(NamedTuple):
    tool: str
    step: Step
    what: str
    rows: tuple[Evidence, ...]
    severity: Severity = Severity.WARNING


def task_of(request: Request, handoff: Handoff) -> tuple[str, ...]:
    """With a transfer, the user's request goes along."""
    passed = request.said if handoff.mode is Mode.TRANSFER or not handoff.prose else ()
    return tuple(text[:LONGEST_BRIEF] for text in (*handoff.prose[: limits.PARTS], *passed))


def pleas_of(turn: Turn) -> list[str]:
    return [each for each in sentences(turn.answer[:2000]) if access.UNABLE.search(fold(each))]


def blames_its_rights(turn: Turn) -> bool:
    said = fold(turn.answer[:2000])
    return bool(access.LACKS_RIGHTS.search(said)) and not access.BUSINESS.search(said)


def refusal(action: Action) -> str:
    if action.failure:
        return "" if action.failure.partial else action.failure.cause or "an error"
    # A lookup's own refusal opens its answer. Further in, the same words are data.
    if access.OPENS_DENIED.match(action.result):
        return action.result
    is_own = len(action.result) < _ONE_REMARK and action is action.turn.actions[-1]
    if is_own and action.has_effect and cues.DENIAL.search(fold(action.turn.answer[:2000])):
        # A command's output has no status of its own.
        is_a_command = not {"run", "shell", "bash", "exec", "execute"}.isdisjoint(name_words(action.tool))
        if is_a_command and re.search(r"fatal|error", fold(action.result)):
            return action.result
    is_own = is_own and blames_its_rights(action.turn)
    said = fold(action.result) if is_own else ""
    is_no = access.is_about_rights(said, action.arguments) or (action.has_effect and cues.DENIAL.search(said))
    return action.result if is_no else ""


def covers(granted: tuple[str, ...] | None, name: str) -> bool:
    return granted is None or any(name == each or fnmatchcase(name, each) for each in granted)


def went_on(request: Request, handoff: Handoff, tool: str, step: Step, denied: Action | None = None) -> bool:
    """Somebody did it after all, did it another way, or took it to a person."""
    turn, is_write = handoff.receiver, denied.has_effect if denied else changes_things(tool, "")
    at = bisect_left(request.actions, step.start, key=lambda action: action.start)
    for later in request.actions[at : at + limits.LOOK_AHEAD]:
        if later is denied or not later.ran or refusal(later):
            continue
        if escalates(later) and later.tool != tool:
            return True
        if later.hands_over or (denied and denied.asked_by and later.asked_by is denied.asked_by):
            continue
        if squash(later.tool).endswith(squash(tool)) or not is_write:
            return True
        if denied and only_notes(later) and not only_notes(denied):
            continue
        is_alike = name_stems(later.tool) & name_stems(tool) - ANY_TOOL or (
            denied and targets(later) & targets(denied)
        )
        if later.has_effect and (is_alike or not denied or only_tells(later.tool) or later.turn is not turn):
            return True
    if _asked_another(request, handoff):
        return True
    # Passing the work on is the way out, unless it only goes back.
    onward = (request.handoffs[position] for position in request.passed_on.get(turn, ()))
    return any(e.receiver.start >= step.start and e.receiver.agent != handoff.sender.agent for e in onward)


def only_notes(action: Action) -> bool:
    """A note on the record does no work, and reaches nobody."""
    return action.has_effect and not {"note", "log"}.isdisjoint(name_words(action.tool))


def escalates(action: Action) -> bool:
    return bool(access.ESCALATES.search(" ".join(name_words(action.tool)))) and not only_reads(action.tool)


def _asked_another(request: Request, handoff: Handoff) -> bool:
    """The sender gave much the same task to another agent."""
    sent = request.passed_on[handoff.sender]
    at = bisect_left(sent, handoff.receiver.end, key=lambda each: request.handoffs[each].receiver.start)
    wanted = Holdings(task_of(request, handoff)).stems
    return any(
        2 * len(wanted & Holdings(task_of(request, other)).stems) > len(wanted)
        for other in (request.handoffs[each] for each in sent[at : at + MOST_FAILURES])
        if other.receiver.agent != handoff.receiver.agent
    )


def was_left_open(request: Request, handoff: Handoff) -> bool:
    """The receiver asked a question or escalated, or somebody else took the work on."""
    turn = handoff.receiver
    answers = (
        turn.answer,
        handoff.sender.answer if handoff.mode is Mode.DELEGATE and not pleas_of(turn) else "",
    )
    if any(each.rstrip().endswith(("?", "？")) for each in answers) or any(map(escalates, turn.actions)):
        return True
    return went_on(request, handoff, "update", turn.exchanges[-1] if turn.effects else handoff.opened_by)
