"""`stale_context` with no contract: a value went into an action after it had been replaced, or had expired.

The old value must be there and the new one not, and nothing else may account for the old one: another field
that still holds it, a user who asked for it, or an action that is about the past, such as undoing it.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.attempts import arguments_of, targets, wording
from seamline.processor.detectors.corrections import GOES_BACK
from seamline.processor.detectors.lapses import expired, refused_as_old
from seamline.processor.detectors.past import Past, Stale, source_of
from seamline.processor.detectors.paths import reached
from seamline.processor.detectors.readings import (
    A_STATE,
    LONGEST,
    PAST,
    Replacement,
    field_name,
    is_same,
    stands_out,
)
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.units import is_money
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import fold, name_words, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action, Handoff, Request, Turn, texts
from seamline.processor.steps import Mode, Role

REPLACED = "a replaced value"

_RECENT = 8
_UNDOES = frozenset(
    """cancel delete remove release revoke rollback revert restore undo refund void archive free unassign
    deactivate disable purge retire log audit close expire invalidate stop terminate destroy drain
    decommission detach unsubscribe backup copy clone deletion removal cancellation
    annuler cancelar stornieren""".split()
)
_BOUND = lazy_regex(
    r"(?:^|_)(peak|max|min|first|initial|opening|base|baseline|offset|since|after|parent|limit"
    r"|threshold)(?:_|$)"
)
_LOOKS_BACK = lazy_regex(
    r"\b(?:revert\w*|roll\w* ?back|restor\w+|undo|back to|(?:put|set|change|switch) (?:\w+ ){1,3}back"
    r"|honou?r\w*|original\w*|previous\w*|former\w*|old|earlier|used to|was|no longer|baseline|locked"
    r"|grandfather\w*|ancien\w*|anterior\w*|antig[ou]\w*|vorher\w*|bisherig\w*|alten?|precedent\w*)\b|原来"
    r"|原价|之前|恢复|旧|以前|元の|\b(?:back.?(?:pay|dat)\w*|retroactiv\w*|historic\w*|at the time"
    r"|back (?:on|at)"
    r"|in force (?:when|on|at|in)|pinned|before the)\b"
)
_TELLS_OF_CHANGE = lazy_regex(
    r"\b(?:delayed|moved|changed|cancel+ed|postponed|rescheduled|replaced|raised|lowered|rose|fell|dropped"
    r"|reached)\b"
)


def outdated(case: Case) -> Iterator[Accusation]:
    requests = case.run.requests
    if not any(
        turn.actions if request.handoffs else turn.effects for request in requests for turn in request.turns
    ):
        return
    worked = (a for each in requests for a in each.actions if a.ran and not a.hands_over and not a.failure)
    past = Past(case, sorted(worked, key=lambda action: action.step.end))
    was_refused = any(each.failure for request in requests for turn in request.turns for each in turn.effects)
    if not (past.replaced or past.corrected or past.leased or past.recollections.matter or was_refused):
        return
    told: set[str] = set()
    for request in requests:
        briefs = {each.receiver: each for each in request.handoffs if each.mode is not Mode.RETURN}
        for position, action in enumerate(request.actions):
            if not action.has_effect or not _UNDOES.isdisjoint(name_words(action.tool)):
                continue
            for value in action.given.values[: limits.PARTS]:
                if value.keys[0] in told or value.spelled or PAST.search(value.field.lower()):
                    continue
                found = (
                    _replaced(past, request, briefs.get(action.turn), action, value)
                    or _corrected(past, request, action, value)
                    or expired(past, action, value)
                    or _outlived(past, request, briefs.get(action.turn), action, value)
                    or refused_as_old(past, briefs.get(action.turn), action, value)
                )
                if found and not _was_put_right(
                    request.actions[position + 1 : position + 1 + limits.LOOK_AHEAD], action, found
                ):
                    told.update(each.keys[0] for each in action.given.values)
                    yield _accuse(briefs, action, found)
        if not told and past.replaced:
            yield from islice(_told_to_the_user(past, request, briefs), 1)


def _told_to_the_user(past: Past, request: Request, briefs: dict[Turn, Handoff]) -> Iterator[Accusation]:
    """A brief carried the old value after the change, and the last answer gives it without the new."""
    last = max(request.turns, key=lambda turn: turn.end)
    answer = Holdings([last.answer[:LONGEST]])
    for turn, brief in islice(reversed(briefs.items()), _RECENT):
        if turn.effects or not turn.answer or "?" in last.answer:
            continue
        said = Action(turn, "send", turn.exchanges[-1], None, turn.answer[:LONGEST])
        for value in filter(stands_out, said.given.values[: limits.PARTS]):
            # A gauge moves between any two looks, and an id may be named for what it was.
            is_firm = is_money(value.unit) or value.kind in (
                ValueKind.DATE,
                ValueKind.TIME,
                ValueKind.ADDRESS,
            )
            found = (
                _replaced(past, request, brief, said, value) if is_firm and brief.sent.holds(value) else None
            )
            if not found or not found.new or found.since > brief.sent_by.end or brief.sent.holds(found.new):
                continue
            if answer.holds(value) and not answer.holds(found.new):
                row = Evidence("agent said", quote(turn.answer), turn.agent)
                yield replace(
                    _accuse(briefs, said, found),
                    evidence=(*found.rows, row),
                    consequence="It then reached the user.",
                )


def _replaced(
    past: Past, request: Request, brief: Handoff | None, action: Action, value: Value
) -> Stale | None:
    known = past.replaced.get(value.keys[0], [])
    at = bisect_right(known, action.start, key=lambda each: each.later.action.step.end)
    known = known[max(0, at - _RECENT) : at]
    if not known:
        return None
    slot, old, new, earlier, later, is_announced = known[-1]
    source, since = later.action, later.action.step.end
    if (
        source is action
        or (action.asked_by and action.asked_by is source.asked_by)
        or not is_same(old, value)
    ):
        return None
    has_its_name = bool(slot) and field_name(value) == slot
    is_about_it = bool(earlier.ids & targets(action) - {value.keys[0]})
    if value.kind is ValueKind.NAME and is_announced:
        # Somebody who was replaced can still be written to, by whoever knows of it.
        news = stems(later.text) - stems(earlier.text) - stems(" ".join(request.said)) - wording(source)
        if (
            earlier.action is source
            or value.left
            or value.right
            or news & stems(action.arguments) - _keys(action)
        ):
            return None
    elif not (stands_out(value) or (has_its_name and (is_about_it or not earlier.ids))):
        return None
    if any(is_same(new, each) for each in action.given.values) or _is_of_another(
        earlier.action, action, value
    ):
        return None
    if _is_meant(known[-1], action, value, is_about_it):
        return None
    if (
        value.kind is ValueKind.EMAIL
        and source.has_effect
        and source.turn is action.turn
        and only_tells(action.tool)
    ):
        return None  # The old address is told of the change.
    gone = {(each.earlier.action, each.old.field) for each in known}
    for holder, held in past.held_before(value.keys[0], action):
        is_history = PAST.search(held.field.lower()) or (holder, held.field) in gone
        is_history = is_history or any(each.is_announced and each.later.action is holder for each in known)
        is_echo = (
            holder.step.end <= since and field_name(held) == field_name(old) and targets(holder) & earlier.ids
        )
        if not is_history and not (is_echo and not holder.has_effect):
            return None
    if _looks_back(request, brief, action):
        return None
    # Whoever was told both, and took the old one, had a use for it.
    if (is_announced or (not later.is_update and source.has_effect)) and brief and brief.sent.holds(new):
        return None
    told = Holdings(texts(action.turn.exchanges[0].inputs, Role.SYSTEM))
    if past.said_since(earlier.action.step.end, action.start).holds(value) or told.holds(value):
        return None
    if Holdings(request.said).holds(value) and not has_its_name:
        return None
    rows = (
        Evidence("old value", quote(old.text), source_of(earlier.action, old)),
        Evidence("replaced by", quote(new.text), source_of(source, new)),
    )
    return Stale(value, since, rows, new)


def _keys(action: Action) -> frozenset[str]:
    return stems(" ".join(key for key, _ in arguments_of(action)))


def _looks_back(request: Request, brief: Handoff | None, action: Action) -> bool:
    words = [*request.said, *(brief.prose if brief else ()), action.arguments]
    return any(_LOOKS_BACK.search(fold(text[:LONGEST])) for text in words)


def _is_meant(change: Replacement, action: Action, used: Value, is_about_it: bool) -> bool:
    """The old value is wanted for what it was."""
    if only_tells(action.tool) and _TELLS_OF_CHANGE.search(fold(action.arguments[:LONGEST])):
        return True
    if (bound := _BOUND.search(field_name(used))) and bound[1] not in change.slot:
        return True
    source, new, before = change.later.action, change.new, Holdings([change.earlier.text])
    named = [each for each in action.given.values[: limits.PARTS] if each.identifies and each is not used]
    if not source.has_effect:
        return any("quote" in each.field and before.holds(each) for each in named)
    has_same_fields = dict(arguments_of(source)).keys() == dict(arguments_of(action)).keys()
    is_set_back = source.tool == action.tool and (has_same_fields or source.turn.agent == action.turn.agent)
    is_moved_out = new.kind is ValueKind.NUMBER and not re.search("[1-9]", new.text)
    is_slot = used.kind in (ValueKind.DATE, ValueKind.TIME, ValueKind.ID) and not A_STATE.search(change.slot)
    goes_to_another = is_slot and not is_about_it and bool(named) and not any(map(before.holds, named))
    return is_set_back or is_moved_out or goes_to_another


def _is_of_another(read: Action, action: Action, value: Value) -> bool:
    theirs = dict(arguments_of(read))
    return any(theirs.get(key, each) != each for key, each in arguments_of(action) if key != value.field)


def _corrected(past: Past, request: Request, action: Action, value: Value) -> Stale | None:
    found = past.corrected.get(value.keys[0])
    if not found or found.at > action.start or not is_same(found.old, value):
        return None
    at, old, new = found
    if (
        not stands_out(value)
        and value.kind is not ValueKind.FIELD
        and (value.left or value.right or len(value.text) < 2)
        and not old.label & value.label
    ):
        return None
    since = past.said_since(at, action.start)
    if any(cue.search(fold(text[:LONGEST])) for text in since.texts for cue in (_LOOKS_BACK, GOES_BACK)):
        return None
    if since.holds(value) or _LOOKS_BACK.search(fold(action.arguments[:LONGEST])):
        return None
    # If the new value was acted on too, there were two things. If the old one was before, this is its sequel.
    if any(each.given.holds(new) for each in request.actions[: limits.LOOK_AHEAD] if each.has_effect):
        return None
    held = past.held_before(value.keys[0], action)
    if any(each.has_effect or (each.start > at and not each.given.holds(value)) for each, _ in held):
        return None
    rows = (
        Evidence("old value", quote(old.text), "from the user"),
        Evidence("replaced by", quote(new.text), "from the user's later correction"),
    )
    return Stale(value, at, rows, new)


def _outlived(
    past: Past, request: Request, brief: Handoff | None, action: Action, value: Value
) -> Stale | None:
    is_telling = stands_out(value) or (value.kind is ValueKind.NUMBER and not value.left and not value.right)
    found = past.recollections.outlived(action, value) if is_telling else None
    if not found or _looks_back(request, brief, action) or past.said_since(-1, action.start).holds(value):
        return None
    if only_tells(action.tool) and _TELLS_OF_CHANGE.search(fold(action.arguments[:LONGEST])):
        return None
    rows = (
        Evidence("old value", quote(value.text), f"from {found.old.name}"),
        Evidence("current value", quote(found.value.text), f"from {found.new.name}"),
    )
    return Stale(value, found.new.at, rows, found.value, Severity.WARNING if found.is_sure else Severity.INFO)


def _was_put_right(later: list[Action], action: Action, found: Stale) -> bool:
    again = (each for each in later if each.ran and not each.failure and not each.hands_over)
    if action.failure:
        return any(each.tool == action.tool for each in again)
    return any(found.new and each.has_effect and each.given.holds(found.new) for each in again)


def _accuse(briefs: dict[Turn, Handoff], action: Action, found: Stale) -> Accusation:
    # The fault starts at the first hop that passed the value on once it was out of date.
    last = briefs.get(action.turn)
    carrier = last if last and last.received.holds(found.used) else None
    start, hop = None, carrier
    for _ in range(limits.LOOK_BACK):
        if not hop or hop.sent_by.end < found.since or not hop.sent.holds(found.used):
            break
        start, hop = hop, briefs.get(hop.sender)
    handoff = start or carrier
    agent, field = action.turn.agent, found.used.field
    return Accusation(
        FindingKind.STALE_CONTEXT,
        found.severity,
        handoff.receiver.agent if handoff else agent,
        start.sent_by if start else action.step,
        f"{agent} acted on a value that had {'been replaced' if found.new else 'expired'}.",
        (*found.rows, Evidence("tool got", quote(action.arguments), f"{action.tool}, called by {agent}")),
        "read the value again just before acting on it, or pass its id and let the receiver read it.",
        reached(action, field),
        handoff,
        subject=REPLACED if found.new else "an expired value",
    )
