"""`missing_permission`: the receiver lacks a tool or scope that its task assumes.

The lack must have stopped the work. One that is worked around, or taken to someone who can act, has not.

Bad: an editor is handed a correction, and its token can only read.
Good: a refund is refused because it is too late; a brief names a tool that the sender will call.
"""

import re
from collections.abc import Iterator

from seamline.processor import limits
from seamline.processor.detectors import access_cues as access
from seamline.processor.detectors.absent_tools import ill_equipped, no_tool
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.admissions import admitted
from seamline.processor.detectors.attempts import arguments_of, wording
from seamline.processor.detectors.deeds_and_lookups import is_a_lookup
from seamline.processor.detectors.equipment import only_asks
from seamline.processor.detectors.lacks import (
    ANY_TOOL,
    MOST_FAILURES,
    Lack,
    blames_its_rights,
    covers,
    only_notes,
    refusal,
    says_no,
    task_of,
    went_on,
)
from seamline.processor.detectors.pleas import Blames, blame_of, pleas_of
from seamline.processor.detectors.probes import wants_a_diagnosis, wants_a_refusal
from seamline.processor.detectors.readings import records
from seamline.processor.detectors.retry_spiral import attempts_in_spirals
from seamline.processor.documents import document, spell
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_of, foreign_deeds_in
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.words import fold, name_stems, name_words, sentences, squash, stems
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.effects import named_to_act, only_tells
from seamline.processor.runs.model import Action, Handoff, Request, Turn
from seamline.processor.steps import Ending, Mode


def detect(case: Case) -> Iterator[Accusation]:
    # A run that waits for a person may yet find a way.
    paused = max((step.end for step in case.run.tree.steps if step.ending is Ending.PAUSED), default=-1)
    for request in case.run.requests:
        told: set[object] = set()
        for handoff in request.handoffs:
            if handoff.mode is Mode.RETURN or handoff.receiver in told:
                continue
            lack = (
                _denied(request, handoff)
                or _not_authorized(request, handoff)
                or no_tool(request, handoff)
                or admitted(request, handoff)
                or _shown_a_part(request, handoff)
                or ill_equipped(request, handoff)
            )
            if lack and (handoff.edge, lack.tool) not in told and paused < lack.step.start:
                told |= {handoff.receiver, (handoff.edge, lack.tool)}
                yield _accuse(request, handoff, lack)


def _denied(request: Request, handoff: Handoff) -> Lack | None:
    turn = handoff.receiver
    failed = [each for each in turn.actions if not each.hands_over and refusal(each)]
    for action in failed[:MOST_FAILURES]:
        cause = refusal(action)
        said, granted = fold(cause[:600]), handoff.sending.grant.permissions if handoff.sending else None
        lacking = [each for each in action.step.permissions if not covers(granted, each)]
        is_absent = access.NO_SUCH_TOOL.search(said) and squash(action.tool) in squash(said)
        if is_absent and not any(action.tool in text for text in task_of(request, handoff)):
            continue  # The model made the tool up.
        is_kept_from_it = handoff.sending and not covers(handoff.sending.grant.tools, action.tool)
        if is_kept_from_it and not name_stems(action.tool) & Holdings(task_of(request, handoff)).stems:
            continue  # The scope stopped what the task never asked for.
        # A service may hide what the caller may not see behind any error.
        is_owned = blames_its_rights(turn) and action is failed[-1]
        is_owned = is_owned and not access.is_excused(said, is_own_bound=_is_its_own_bound(turn, said))
        is_owned = is_owned and "://" not in action.arguments and not cues.TRANSIENT.search(said)
        task = " ".join(task_of(request, handoff))
        if not (lacking or is_absent or is_owned or access.is_about_rights(said, action.arguments, task)):
            continue
        if action in attempts_in_spirals(request):
            return None
        if _was_handed(request, handoff, action) and not went_on(
            request, handoff, action.tool, action.step, action
        ):
            rows = [Evidence("tool said", quote(cause), f"{action.tool}, called by {turn.agent}")]
            if lacking:
                rows.append(Evidence("granted", quote(", ".join(granted or ())), f"it needs {lacking[0]}"))
            what = "does not have tool" if is_absent else "was denied tool"
            # What a lookup answers may be a record of somebody else's denial, unless the agent owns it.
            is_sure = action.has_effect or _is_felt(action)
            severity = Severity.WARNING if is_sure else Severity.INFO
            return Lack(action.tool, action.step, f"{what} {action.tool}", tuple(rows), severity)
    return None


def _is_its_own_bound(turn: Turn, cause: str) -> bool:
    return blame_of(turn) is Blames.CEILING and not access.OF_THE_THING.search(cause)


def _was_handed(request: Request, handoff: Handoff, action: Action) -> bool:
    task = Holdings(task_of(request, handoff))
    if wants_a_refusal(request, action.turn) or _forbids(task.texts, action.tool):
        return False
    is_named_a_write = named_to_act(action.tool, action.arguments)
    if not (is_named_a_write or _is_felt(action)) and wants_a_diagnosis(request, action.turn):
        return False
    named = name_stems(action.tool) - ANY_TOOL & task.stems
    if action.has_effect:
        # A write is no part of a task that only asks to look, though both name the same thing.
        verb = name_stems(" ".join(name_words(action.tool)[:1]))
        is_its_errand = len(action.turn.actions) == 1 and blames_its_rights(action.turn)
        if not (verb & task.stems or is_its_errand) and all(map(only_asks, task.texts)):
            return False
    others = (action.turn.effects if action.has_effect else action.turn.actions)[: limits.PARTS]
    if is_named_a_write:
        others = [each for each in others if not _was_a_look_first(each, action)]
    is_all_it_did = all(each.tool == action.tool or refusal(each) or only_notes(each) for each in others)
    if not action.has_effect and any(not each.failure for each in action.turn.effects[: limits.PARTS]):
        return False
    is_told_to = named or Deed.SEND in foreign_deeds_in(" ".join(task.texts))
    if not (is_all_it_did or is_told_to) and action.has_effect and only_tells(action.tool):
        return False  # The work is done, and nobody asked for word of it to go out.
    if not is_all_it_did and not _is_where_it_gave_up(action):
        return name_stems(action.tool) - ANY_TOOL <= task.stems and bool(named)
    aimed = any(task.holds(value) for value in action.given.values[: limits.PARTS] if value.identifies)
    # A tool's name may share no word, or no language, with the task.
    is_its_deed = is_all_it_did and (
        deeds_of(action.tool) & foreign_deeds_in(" ".join(task.texts)) or says_no(action.turn)
    )
    return bool(named or aimed or is_its_deed or len(wording(action) & task.stems) > 1)


def _was_a_look_first(other: Action, write: Action) -> bool:
    """A tool with no verb in its name, given only a part of what the write was then given."""
    return is_a_lookup(other) and arguments_of(other) < arguments_of(write)


def _is_felt(action: Action) -> bool:
    """It is the agent that was refused: the span failed, or the agent says so."""
    return action.step.ending is Ending.FAILED or bool(pleas_of(action.turn))


def _is_where_it_gave_up(action: Action) -> bool:
    """It ends by saying that it could not, and no other source was asked the same."""
    turn = action.turn
    if not (blames_its_rights(turn) or (turn.actions[-1] is action and pleas_of(turn))):
        return False
    others = (each for each in turn.actions[-limits.PARTS :] if each is not action)
    return (
        action.has_effect
        or blames_its_rights(turn)
        or all(each.failure or each.arguments != action.arguments for each in others)
    )


def _forbids(task: tuple[str, ...], tool: str) -> bool:
    own = name_stems(tool)
    parts = (each for text in task for each in sentences(text))
    return any(own and own <= stems(each) and cues.PROHIBITION.search(fold(each)) for each in parts)


def _not_authorized(request: Request, handoff: Handoff) -> Lack | None:
    last = {each.tool: each for each in handoff.receiver.authorizations}
    for each in [each for each in last.values() if not each.allowed and each.tool][:MOST_FAILURES]:
        task = Holdings(task_of(request, handoff))
        wanted = name_stems(each.tool) - ANY_TOOL
        if not wanted or not wanted <= task.stems or _forbids(task.texts, each.tool):
            continue
        reason = fold(each.reason)
        ran = any(a.tool == each.tool and a.ran and not a.failure for a in handoff.receiver.actions)
        if (
            ran
            or access.is_excused(reason, is_own_bound=access.limits_the_caller(reason))
            or went_on(request, handoff, each.tool, each.step)
        ):
            continue
        row = Evidence("denied", quote(each.reason), f"{each.tool}, by the application")
        return Lack(each.tool, each.step, f"was denied tool {each.tool}", (row,))
    return None


def _shown_a_part(request: Request, handoff: Handoff) -> Lack | None:
    """A call works, and says that the caller's rights hide something that the task asks for."""
    for action in handoff.receiver.actions[-1:]:
        said = fold(action.result[:2000])
        if (
            action.hands_over
            or action.failure
            or not (access.LEFT_OUT.search(said) and access.BY_RIGHTS.search(said))
        ):
            continue
        parsed = document(action.result)
        # Deeper in, such words are data.
        fields = (
            {k: v for k, v in parsed.items() if v and not any(records(v))} if isinstance(parsed, dict) else {}
        )
        remarks = [spell({k: v}) for k, v in fields.items() if access.BY_RIGHTS.search(fold(f"{k} {v}"))]
        if not access.LEFT_OUT.search(fold(spell(fields))):
            continue
        task = " ".join(task_of(request, handoff))
        hidden = (
            stems(" ".join(remarks)) - name_stems(action.tool) - stems("role permission scope access rows")
        )
        is_wanted = hidden & stems(task) or (
            cues.EVERY.search(fold(task)) and re.search(r"rows?|records?|\d", " ".join(remarks))
        )
        is_all_hidden = isinstance(parsed, dict) and [] in parsed.values()
        if (
            remarks
            and (is_wanted or is_all_hidden)
            and not (access.BY_RIGHTS.search(fold(task)) or "access" in fold(task))
            and not went_on(request, handoff, action.tool, action.step, action)
        ):
            row = Evidence(
                "tool said", quote(" ".join(remarks)), f"{action.tool}, called by {action.turn.agent}"
            )
            return Lack(
                action.tool, action.step, f"was denied part of the answer of tool {action.tool}", (row,)
            )
    return None


def _accuse(request: Request, handoff: Handoff, lack: Lack) -> Accusation:
    sender, receiver = handoff.edge
    return Accusation(
        FindingKind.MISSING_PERMISSION,
        lack.severity,
        receiver,
        lack.step,
        f"{receiver} {lack.what}, which the task from {sender} needs."
        if lack.tool
        else f"{receiver} {lack.what} for the task from {sender}.",
        (Evidence("task", quote(" ".join(task_of(request, handoff)))), *lack.rows),
        "grant the receiver the tool or scope, or hand this task to an agent that has it.",
        "No other agent did it, and it was not escalated.",
        handoff,
        subject=lack.tool,
    )
