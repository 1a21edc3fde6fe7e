"""`missing_permission`: the receiver lacks a tool or scope that its task assumes.

The lack must have stopped the work. One that is worked around, or taken to someone who can act, has not.

Bad: an editor is handed a correction, and its token can only read.
Good: a refund is refused because it is over the limit; a brief names a tool that the sender will call.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors import access_cues as access
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.attempts import targets, wording
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.words import fold, name_stems, name_words, sentences, squash, stems
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.effects import DOING_STEMS, changes_things, only_tells
from seamline.processor.runs.model import Action, Handoff, Request, Turn, once_per_request
from seamline.processor.steps import Ending, Mode, Step

_LONGEST_BRIEF = 8000
_MOST_FAILURES = 20
_IDENTIFIER = re.compile(
    r"(?<![\w./-])[A-Za-z][a-z\d]{0,30}(?:_[A-Za-z\d]{1,30}|[A-Z][a-z\d]{1,30}){1,8}(?![\w/]|\.\w)", re.A
)
_ANY_TOOL = DOING_STEMS | stems("get fetch read list run execute call tool")


class _Lack(NamedTuple):
    tool: str
    step: Step
    what: str
    rows: tuple[Evidence, ...]
    severity: Severity = Severity.WARNING


def detect(case: Case) -> Iterator[Accusation]:
    # A run that waits for a person may yet find a way.
    paused = max((step.end for step in case.run.tree.steps if step.ending is Ending.PAUSED), default=-1)
    for request in case.run.requests:
        told: set[object] = set()
        for handoff in request.handoffs:
            if handoff.mode is Mode.RETURN or handoff.receiver in told:
                continue
            lack = (
                _denied(request, handoff) or _not_authorized(request, handoff) or _no_tool(request, handoff)
            )
            if lack and (handoff.edge, lack.tool) not in told and paused < lack.step.start:
                told |= {handoff.receiver, (handoff.edge, lack.tool)}
                yield _accuse(request, handoff, lack)


def _task(request: Request, handoff: Handoff) -> tuple[str, ...]:
    """With a transfer, the user's request goes along."""
    passed = request.said if handoff.mode is Mode.TRANSFER or not handoff.prose else ()
    return tuple(text[:_LONGEST_BRIEF] for text in (*handoff.prose[: limits.PARTS], *passed))


def _denied(request: Request, handoff: Handoff) -> _Lack | None:
    turn = handoff.receiver
    failed = [each for each in turn.actions if not each.hands_over and _refusal(each)]
    for action in failed[:_MOST_FAILURES]:
        cause = _refusal(action)
        said, granted = fold(cause[:600]), handoff.sending.grant.permissions if handoff.sending else None
        lacking = [each for each in action.step.permissions if not _covers(granted, each)]
        is_absent = access.NO_SUCH_TOOL.search(said) and squash(action.tool) in squash(said)
        if is_absent and not any(action.tool in text for text in _task(request, handoff)):
            continue  # The model made the tool up.
        is_kept_from_it = handoff.sending and not _covers(handoff.sending.grant.tools, action.tool)
        if is_kept_from_it and not name_stems(action.tool) & Holdings(_task(request, handoff)).stems:
            continue  # The scope stopped what the task never asked for.
        if not (lacking or is_absent or access.is_about_rights(said, action.arguments)):
            continue
        if _was_handed(request, handoff, action) and not _went_on(
            request, handoff, action.tool, action.step, action
        ):
            rows = [Evidence("tool said", quote(cause), f"{action.tool}, called by {turn.agent}")]
            if lacking:
                rows.append(Evidence("granted", quote(", ".join(granted or ())), f"it needs {lacking[0]}"))
            what = "does not have tool" if is_absent else "was denied tool"
            # What a lookup answers may be a record of somebody else's denial, unless the agent owns it.
            is_sure = action.has_effect or action.step.ending is Ending.FAILED or _pleas(turn)
            severity = Severity.WARNING if is_sure else Severity.INFO
            return _Lack(action.tool, action.step, f"{what} {action.tool}", tuple(rows), severity)
    return None


def _pleas(turn: Turn) -> list[str]:
    return [each for each in sentences(turn.answer[:2000]) if access.UNABLE.search(fold(each))]


def _refusal(action: Action) -> str:
    if action.failure:
        return "" if action.failure.partial else action.failure.cause or "an error"
    # A lookup's own refusal opens its answer. Further in, the same words are data.
    return action.result if access.OPENS_DENIED.match(action.result) else ""


def _covers(granted: tuple[str, ...] | None, name: str) -> bool:
    return granted is None or any(name == each or fnmatchcase(name, each) for each in granted)


def _was_handed(request: Request, handoff: Handoff, action: Action) -> bool:
    task = Holdings(_task(request, handoff))
    if any(access.PROBING.search(fold(text)) for text in task.texts):
        return False
    if _forbids(task.texts, action.tool):
        return False
    named = name_stems(action.tool) - _ANY_TOOL & task.stems
    if action.has_effect:
        # A write is no part of a task that only asks to look, though both name the same thing.
        verb = name_stems(" ".join(name_words(action.tool)[:1]))
        if not verb & task.stems and all(map(access.only_asks, task.texts)):
            return False
    others = action.turn.effects if action.has_effect else action.turn.actions
    is_all_it_did = all(each.tool == action.tool or _refusal(each) for each in others[: limits.PARTS])
    if not action.has_effect and any(not each.failure for each in action.turn.effects[: limits.PARTS]):
        return False
    if not is_all_it_did and not _is_where_it_gave_up(action):
        return name_stems(action.tool) - _ANY_TOOL <= task.stems and bool(named)
    aimed = any(task.holds(value) for value in action.given.values[: limits.PARTS] if value.identifies)
    return bool(named or aimed or len(wording(action) & task.stems) > 1)


def _is_where_it_gave_up(action: Action) -> bool:
    """Its last call, a lookup that no other source was asked, and then it said that it could not."""
    turn = action.turn
    if action.has_effect or turn.actions[-1] is not action or not _pleas(turn):
        return False
    return all(
        each.failure or each.arguments != action.arguments for each in turn.actions[-limits.PARTS : -1]
    )


def _forbids(task: tuple[str, ...], tool: str) -> bool:
    own = name_stems(tool)
    parts = (each for text in task for each in sentences(text))
    return any(own and own <= stems(each) and cues.PROHIBITION.search(fold(each)) for each in parts)


def _went_on(request: Request, handoff: Handoff, tool: str, step: Step, denied: Action | None = None) -> bool:
    """Somebody did it after all, did it another way, or took it to a person."""
    turn, is_write = handoff.receiver, denied.has_effect if denied else changes_things(tool, "")
    at = bisect_left(request.actions, step.start, key=lambda action: action.start)
    for later in request.actions[at : at + limits.LOOK_AHEAD]:
        if later is denied or not later.ran or _refusal(later):
            continue
        if access.ESCALATES.search(" ".join(name_words(later.tool))) and later.tool != tool:
            return True
        if later.hands_over or (denied and denied.asked_by and later.asked_by is denied.asked_by):
            continue
        if squash(later.tool).endswith(squash(tool)) or not is_write:
            return True
        is_alike = name_stems(later.tool) & name_stems(tool) - _ANY_TOOL or (
            denied and targets(later) & targets(denied)
        )
        if later.has_effect and (is_alike or not denied or only_tells(later.tool) or later.turn is not turn):
            return True
    if _asked_another(request, handoff):
        return True
    # Passing the work on is the way out, unless it only goes back.
    onward = (request.handoffs[position] for position in request.passed_on.get(turn, ()))
    return any(e.receiver.start >= step.start and e.receiver.agent != handoff.sender.agent for e in onward)


def _asked_another(request: Request, handoff: Handoff) -> bool:
    """The sender gave much the same task to another agent."""
    sent = request.passed_on[handoff.sender]
    at = bisect_left(sent, handoff.receiver.end, key=lambda each: request.handoffs[each].receiver.start)
    wanted = Holdings(_task(request, handoff)).stems
    return any(
        2 * len(wanted & Holdings(_task(request, other)).stems) > len(wanted)
        for other in (request.handoffs[each] for each in sent[at : at + _MOST_FAILURES])
        if other.receiver.agent != handoff.receiver.agent
    )


def _not_authorized(request: Request, handoff: Handoff) -> _Lack | None:
    last = {each.tool: each for each in handoff.receiver.authorizations}
    for each in [each for each in last.values() if not each.allowed and each.tool][:_MOST_FAILURES]:
        task = Holdings(_task(request, handoff))
        wanted = name_stems(each.tool) - _ANY_TOOL
        if not wanted or not wanted <= task.stems or _forbids(task.texts, each.tool):
            continue
        ran = any(a.tool == each.tool and a.ran and not a.failure for a in handoff.receiver.actions)
        if (
            ran
            or access.BUSINESS.search(fold(each.reason))
            or _went_on(request, handoff, each.tool, each.step)
        ):
            continue
        row = Evidence("denied", quote(each.reason), f"{each.tool}, by the application")
        return _Lack(each.tool, each.step, f"was denied tool {each.tool}", (row,))
    return None


@once_per_request
def _known_tools(request: Request) -> frozenset[str]:
    offered = {step.tools_offered for turn in request.turns for step in (turn.step, *turn.calls)}
    return frozenset(tool for each in offered for tool in each) | {each.tool for each in request.actions}


def _offered(handoff: Handoff) -> tuple[str, ...] | None:
    """None where the telemetry does not say."""
    turn = handoff.receiver
    lists = dict.fromkeys(step.tools_offered for step in (turn.step, *turn.calls))
    if tools := tuple(dict.fromkeys(tool for each in lists for tool in each)):
        return tools
    same_eyes = handoff.sent_by.instrumentation == handoff.opened_by.instrumentation
    has_none = handoff.sent_by.tools_offered and same_eyes and turn.calls and not turn.actions
    return () if has_none and not handoff.opened_by.gap else None


def _no_tool(request: Request, handoff: Handoff) -> _Lack | None:
    turn, granted = handoff.receiver, handoff.sending.grant.tools if handoff.sending else None
    if handoff.gap and granted is None:
        return None
    pleas = _pleas(turn)
    plea = next((each for each in pleas if access.NO_MEANS.search(fold(each))), pleas[0] if pleas else "")
    if not plea and granted is None and (turn.effects or not handoff.prose):
        return None
    task, offered = _task(request, handoff), _offered(handoff)
    said: tuple[Evidence, ...] = (Evidence("agent said", quote(plea)),) if plea else ()
    for tool in _asked_for(request, task):
        is_withheld = not _covers(granted, tool)
        has_it = any(squash(tool) in squash(each) for each in offered or ())
        is_lacking = not has_it and (offered is not None or tool in plea)
        was_used = any(squash(tool) in squash(each.tool) for each in turn.actions)
        if was_used or not (is_withheld or is_lacking) or _went_on(request, handoff, tool, handoff.opened_by):
            continue
        had = granted if is_withheld else offered
        rows = said if had is None else (_tools_row(had), *said)
        is_owned = tool in plea or name_stems(tool) <= stems(plea) or access.NO_MEANS.search(fold(plea))
        severity = Severity.WARNING if is_owned or is_withheld else Severity.INFO
        return _Lack(tool, handoff.opened_by, f"was not given tool {tool}", rows, severity)
    if not plea or offered is None or turn.effects or not access.NO_MEANS.search(fold(plea)):
        return None
    # No tool is named, but the receiver says that it has none for the job.
    wanted = Holdings(task).stems
    if access.BUSINESS.search(fold(plea)) or not stems(plea) & wanted - stems("tool access"):
        return None
    if _went_on(request, handoff, "update", handoff.opened_by) or turn.answer.rstrip().endswith("?"):
        return None
    rows = (_tools_row(offered), *said)
    # A user may ask for what no agent was ever meant to do. A brief is the system's own assumption.
    is_sure = handoff.mode is Mode.DELEGATE and not all(map(access.only_asks, task))
    return _Lack("", handoff.opened_by, "has no tool", rows, Severity.WARNING if is_sure else Severity.INFO)


def _tools_row(tools: tuple[str, ...]) -> Evidence:
    return Evidence("its tools", quote(", ".join(tools)), "" if tools else "none")


def _asked_for(request: Request, task: tuple[str, ...]) -> Iterator[str]:
    """The tools that a task tells its receiver to call."""
    for sentence in (each for text in task if _IDENTIFIER.search(text) for each in sentences(text)):
        for found in list(_IDENTIFIER.finditer(sentence))[:_MOST_FAILURES]:
            before, after = fold(sentence[: found.start()][-200:]), fold(sentence[found.end() :][:200])
            if access.NOT_AN_ORDER.search(before.rpartition(";")[2]) or access.OPTIONAL.search(after):
                continue
            is_tool = found[0] in _known_tools(request) or access.TOOL_AFTER.match(after)
            is_field = name_words(found[0])[-1] in ("id", "date", "number", "code", "type", "name")
            is_like_one = "_" in found[0] and not is_field and changes_things(found[0], "")
            if access.CALLS.search(before) or ((is_tool or is_like_one) and access.USES.search(before)):
                yield found[0]


def _accuse(request: Request, handoff: Handoff, lack: _Lack) -> Accusation:
    sender, receiver = handoff.edge
    return Accusation(
        FindingKind.MISSING_PERMISSION,
        lack.severity,
        receiver,
        lack.step,
        f"{receiver} {lack.what}, which the task from {sender} needs."
        if lack.tool
        else f"{receiver} has no tool for the task from {sender}.",
        (Evidence("task", quote(" ".join(_task(request, handoff)))), *lack.rows),
        "grant the receiver the tool or scope, or hand this task to an agent that has it.",
        "No other agent did it, and it was not escalated.",
        handoff,
        subject=lack.tool,
    )
