"""What all the ways to `missing_permission` ask: what the task was, and whether the work stopped."""

import re
from bisect import bisect_left
from fnmatch import fnmatchcase
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors import access_cues as access
from seamline.processor.detectors.accusation import quote
from seamline.processor.detectors.attempts import same_aim, targets
from seamline.processor.detectors.equipment import keeps_notes, only_reads
from seamline.processor.detectors.pleas import BEYOND, LONGEST_ANSWER, Blames, blame_of, pleas_of
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.words import (
    ends_as_a_question,
    fold,
    name_stems,
    name_words,
    sentences,
    squash,
    stems,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.report import Evidence, Severity
from seamline.processor.runs.effects import DOING_STEMS, named_to_read, only_tells
from seamline.processor.runs.model import Action, Handoff, Request, Turn
from seamline.processor.steps import Mode, Step

LONGEST_BRIEF = 8000
MOST_FAILURES = 20
_ONE_REMARK = 400
_LAST_CALLS = 3
_OPENS_FALSE = lazy_regex(r'\{\s?"([^"]{1,40})": ?false')
_OPENS_EMPTY = lazy_regex(r'\{\s?"(?!err|warn)[^"]{1,40}": ?(?:null|""|\[\])')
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


def blames_its_rights(turn: Turn) -> bool:
    if blame_of(turn) < Blames.RIGHTS or access.RULE.search(said_by(turn)):
        return False
    # To state one's bound, beside work that was done, is no complaint.
    last = turn.actions[-_LAST_CALLS:]
    told = (fold(each.result[:_ONE_REMARK]) for each in last)
    if (
        cues.DENIAL.search(said_by(turn))
        or any(each.failure or _came_to_nothing(each) for each in last)
        or any(map(cues.REFUSAL.search, told))
    ):
        return True
    return bool(BEYOND.search(said_by(turn))) or not (turn.effects or blame_of(turn) is Blames.CEILING)


def _came_to_nothing(action: Action) -> bool:
    """It gave no error, and its answer opens with an empty field, or with its own verb as `false`."""
    undone = _OPENS_FALSE.match(action.result)
    if undone and action.is_known_to_act:
        return any(undone[1].startswith(word[:4]) for word in name_words(action.tool))
    return bool(_OPENS_EMPTY.match(action.result))


def said_by(turn: Turn) -> str:
    return fold(turn.answer[:LONGEST_ANSWER])


def says_no(turn: Turn) -> bool:
    return _is_negative(said_by(turn)) or bool(pleas_of(turn))


def opens_with_a_no(turn: Turn) -> bool:
    opening = sentences(said_by(turn))[:1]
    return any(cues.DENIAL.search(each.partition(",")[0]) for each in opening) and says_no(turn)


@by_text
def _is_negative(said: str) -> bool:
    if not (cues.DENIAL.search(said) or cues.FAILURE.search(said)):
        return False
    rest = cues.NO_TROUBLE.sub(" ", cues.REASSURANCE.sub(" ", said))
    return bool(cues.DENIAL.search(rest) or cues.FAILURE.search(rest))


def ends_undone(handoff: Handoff) -> bool:
    """The last word on the task is a no: the sender's, if it waited and spoke."""
    if handoff.mode is Mode.DELEGATE and handoff.sender.answer:
        return says_no(handoff.sender)
    last = sentences(said_by(handoff.receiver))[-1:]
    return handoff.mode is Mode.DELEGATE or any(map(cues.DENIAL.search, last))


def refusal(action: Action) -> str:
    if action.failure:
        return "" if action.failure.partial else action.failure.cause or "an error"
    # A lookup's own refusal opens its answer. Further in, the same words are data.
    if access.OPENS_DENIED.match(action.result):
        return action.result
    turn = action.turn
    if action not in turn.actions[-_LAST_CALLS:] or len(action.result) > _ONE_REMARK:
        return ""
    said = fold(action.result)
    is_in_vain = action is turn.actions[-1] and _came_to_nothing(action)
    if is_in_vain and (_OPENS_FALSE.match(said) or pleas_of(turn)) and access.names_a_right(said):
        return action.result
    if not says_no(turn):
        return ""
    if action is turn.actions[-1] and action.has_effect:
        # A command's output has no status of its own.
        is_a_command = not {"run", "shell", "bash", "exec", "execute"}.isdisjoint(name_words(action.tool))
        is_a_no = _OPENS_FALSE.match(said) or (cues.DENIAL.search(said) and not cues.SUCCESS.search(said))
        if (is_a_command and re.search(r"fatal|error", said)) or (is_a_no and blames_its_rights(turn)):
            return action.result
    is_own = blames_its_rights(turn) or (
        (not only_reads(action.tool) or blame_of(turn))
        and access.limits_the_caller(said, action.tool + action.arguments)
    )
    return action.result if is_own and access.is_about_rights(said, action.arguments) else ""


def covers(granted: tuple[str, ...] | None, name: str) -> bool:
    return granted is None or any(name == each or fnmatchcase(name, each) for each in granted)


def went_on(request: Request, handoff: Handoff, tool: str, step: Step, denied: Action | None = None) -> bool:
    """Somebody did it after all, did it another way, or took it to a person."""
    turn, is_write = handoff.receiver, denied.has_effect if denied else not named_to_read(tool)
    at = bisect_left(request.actions, step.start, key=lambda action: action.start)
    for later in request.actions[at : at + limits.LOOK_AHEAD]:
        if later is denied or not later.ran or refusal(later):
            continue
        if escalates(later) and later.tool != tool:
            return True
        if later.hands_over or (denied and denied.asked_by and later.asked_by is denied.asked_by):
            continue
        is_same = squash(later.tool).endswith(squash(tool))
        # A tool that runs anything may be used again only to see what went wrong.
        is_stuck = _still_pleads(handoff, is_write) or (is_same and is_write and opens_with_a_no(turn))
        if denied and later.turn is turn and is_stuck and not only_tells(later.tool):
            if is_same and same_aim(denied, later):
                return True
            continue
        if is_same or not is_write:
            return True
        if only_notes(later) and not (denied and only_notes(denied)):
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


def _still_pleads(handoff: Handoff, is_write: bool) -> bool:
    """So whatever it did after the denial was no way round."""
    turn = handoff.receiver
    is_stuck = blames_its_rights(turn) and not access.ANOTHER_WAY.search(said_by(turn))
    return is_stuck and (is_write or ends_undone(handoff))


def only_notes(action: Action) -> bool:
    """A note on the record does no work, and reaches nobody."""
    return action.has_effect and keeps_notes(action.tool)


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


def ends_in_a_question(handoff: Handoff) -> bool:
    waits = handoff.mode is Mode.DELEGATE and not pleas_of(handoff.receiver)
    answers = (handoff.receiver.answer, handoff.sender.answer if waits else "")
    return any(map(ends_as_a_question, answers))


def was_taken_on(request: Request, handoff: Handoff) -> bool:
    """The receiver escalated, or somebody else did the work."""
    turn = handoff.receiver
    if any(
        escalates(each) or (each.has_effect and access.SENT_UP.search(fold(each.result[:_ONE_REMARK])))
        for each in turn.actions
    ):
        return True
    return went_on(request, handoff, "update", turn.exchanges[-1] if turn.effects else handoff.opened_by)


def tools_offered(handoff: Handoff) -> tuple[str, ...] | None:
    """None where the telemetry does not say."""
    turn = handoff.receiver
    lists = dict.fromkeys(step.tools_offered for step in (turn.step, *turn.calls))
    if tools := tuple(dict.fromkeys(tool for each in lists for tool in each)):
        return tools
    same_eyes = handoff.sent_by.instrumentation == handoff.opened_by.instrumentation
    has_none = handoff.sent_by.tools_offered and same_eyes and turn.calls and not turn.actions
    return () if has_none and not handoff.opened_by.gap else None


def tools_row(tools: tuple[str, ...]) -> Evidence:
    return Evidence("its tools", quote(", ".join(tools)), "" if tools else "none")
