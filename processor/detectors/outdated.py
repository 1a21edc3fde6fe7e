"""`stale_context` with no contract: a value went into an action after it had been replaced, or had expired.

The old value must be there and the new one not, and nothing else may account for the old one: another field
that still holds it, a user who asked for it, or an action that is about the past, such as undoing it.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.attempts import arguments_of, targets
from seamline.processor.detectors.corrections import corrections
from seamline.processor.detectors.covering import SECOND, duration
from seamline.processor.detectors.expiries import Lease, leases
from seamline.processor.detectors.paths import reached
from seamline.processor.detectors.readings import (
    LONGEST,
    PAST,
    Replacement,
    field_name,
    is_same,
    replacements,
    stands_out,
)
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_words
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
_RENEWS = frozenset(
    "renew extend refresh reissue requote replace reactivate flag mark ticket update set".split()
)
_BOUND = re.compile(
    r"(?:^|_)(peak|max|min|first|initial|opening|base|baseline|offset|since|after|parent|limit"
    r"|threshold)(?:_|$)"
)
_MAKES = frozenset("create new request generate issue".split())
_LOOKS_BACK = re.compile(
    r"\b(?:revert\w*|roll\w* ?back|restor\w+|undo|back to|(?:put|set|change|switch) (?:\w+ ){1,3}back"
    r"|honou?r\w*|original\w*|previous\w*|former\w*|old|earlier|used to|was|no longer|baseline|locked"
    r"|grandfather\w*|ancien\w*|anterior\w*|antig[ou]\w*|vorher\w*|bisherig\w*|alten?|precedent\w*)\b|原来"
    r"|原价|之前|恢复|旧|以前|元の"
)
_GOES_BACK = re.compile(r"\b(?:first|keep|stick|after all|never ?mind|as before)\b")
_TELLS_OF_CHANGE = re.compile(
    r"\b(?:delayed|moved|changed|cancel+ed|postponed|rescheduled|replaced|raised|lowered|rose|fell|dropped"
    r"|reached)\b"
)


class _Stale(NamedTuple):
    used: Value
    since: int
    rows: tuple[Evidence, ...]
    new: Value | None = None
    severity: Severity = Severity.WARNING


class _Past:
    """What a run has replaced, by the old value's key."""

    def __init__(self, case: Case, done: list[Action]) -> None:
        self.run, self.done = case.run, done
        self.replaced: dict[str, list[Replacement]] = {}
        for each in replacements(done):
            self.replaced.setdefault(each.old.keys[0], []).append(each)
        self.corrected = {each.old.keys[0]: each for each in corrections(case)}
        self.leased: dict[str, list[Lease]] = {}
        for lease in leases(done):
            self.leased.setdefault(lease.value.keys[0], []).append(lease)

    @cached_property
    def holders(self) -> dict[str, list[tuple[Action, Value]]]:
        """Each call whose result, or whose arguments if it is a write, has a value that is in question."""
        wanted = self.replaced.keys() | self.leased.keys() | self.corrected.keys()
        found: dict[str, list[tuple[Action, Value]]] = {}
        for action in self.done:
            for value in values(action.result) + (values(action.arguments) if action.has_effect else ()):
                if value.keys[0] in wanted:
                    found.setdefault(value.keys[0], []).append((action, value))
        return found

    def held_before(self, key: str, action: Action) -> list[tuple[Action, Value]]:
        held = self.holders.get(key, [])
        at = bisect_right(held, action.start, key=lambda each: each[0].step.end)
        return [each for each in held[max(0, at - limits.LOOK_BACK) : at] if each[0] is not action]

    def said_since(self, moment: int, until: int) -> Holdings:
        requests = self.run.requests
        last = bisect_right(requests, until, key=lambda each: each.turns[0].start)
        recent = requests[max(0, last - limits.LOOK_BACK) : last]
        return Holdings(text for each in recent if each.turns[0].start > moment for text in each.said)


def outdated(case: Case) -> Iterator[Accusation]:
    requests = case.run.requests
    if not any(turn.effects for request in requests for turn in request.turns):
        return
    worked = (a for each in requests for a in each.actions if a.ran and not a.hands_over and not a.failure)
    past = _Past(case, sorted(worked, key=lambda action: action.step.end))
    if not (past.replaced or past.corrected or past.leased):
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
                    or _expired(past, action, value)
                )
                if found and not _was_put_right(
                    request.actions[position + 1 : position + 1 + limits.LOOK_AHEAD], action, found
                ):
                    told.update(each.keys[0] for each in action.given.values)
                    yield _accuse(briefs, action, found)


def _replaced(
    past: _Past, request: Request, brief: Handoff | None, action: Action, value: Value
) -> _Stale | None:
    known = past.replaced.get(value.keys[0], [])
    at = bisect_right(known, action.start, key=lambda each: each.later.action.step.end)
    known = known[max(0, at - _RECENT) : at]
    if not known:
        return None
    slot, old, new, earlier, later = known[-1]
    source, since = later.action, later.action.step.end
    if (
        source is action
        or (action.asked_by and action.asked_by is source.asked_by)
        or not is_same(old, value)
    ):
        return None
    has_its_name = bool(slot) and field_name(value) == slot
    is_about_it = bool(earlier.ids & targets(action) - {value.keys[0]})
    if not (stands_out(value) or (has_its_name and (is_about_it or not earlier.ids))):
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
        is_echo = (
            holder.step.end <= since and field_name(held) == field_name(old) and targets(holder) & earlier.ids
        )
        if not is_history and not (is_echo and not holder.has_effect):
            return None
    words = [*request.said, *(brief.prose if brief else ()), action.arguments]
    if any(_LOOKS_BACK.search(fold(text[:LONGEST])) for text in words):
        return None
    told = Holdings(texts(action.turn.exchanges[0].inputs, Role.SYSTEM))
    if past.said_since(earlier.action.step.end, action.start).holds(value) or told.holds(value):
        return None
    if Holdings(request.said).holds(value) and not has_its_name:
        return None
    rows = (
        Evidence("old value", quote(old.text), _source(earlier.action, old)),
        Evidence("replaced by", quote(new.text), _source(source, new)),
    )
    return _Stale(value, since, rows, new)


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
    is_slot = used.kind in (ValueKind.DATE, ValueKind.TIME, ValueKind.ID)
    goes_to_another = is_slot and not is_about_it and bool(named) and not any(map(before.holds, named))
    return is_set_back or is_moved_out or goes_to_another


def _source(action: Action, value: Value) -> str:
    return (
        f"from tool {action.tool}"
        + (f" ({value.field})" if value.field else "")
        + f", called by {action.turn.agent}"
    )


def _is_of_another(read: Action, action: Action, value: Value) -> bool:
    theirs = dict(arguments_of(read))
    return any(theirs.get(key, each) != each for key, each in arguments_of(action) if key != value.field)


def _corrected(past: _Past, request: Request, action: Action, value: Value) -> _Stale | None:
    found = past.corrected.get(value.keys[0])
    if not found or found.at > action.start or not is_same(found.old, value):
        return None
    at, old, new = found
    if (
        not stands_out(value)
        and (value.left or value.right or len(value.text) < 2)
        and not old.label & value.label
    ):
        return None
    since = past.said_since(at, action.start)
    if any(cue.search(fold(text[:LONGEST])) for text in since.texts for cue in (_LOOKS_BACK, _GOES_BACK)):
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
    return _Stale(value, at, rows, new)


def _expired(past: _Past, action: Action, value: Value) -> _Stale | None:
    known = past.leased.get(value.keys[0], [])
    at = bisect_right(known, action.start, key=lambda each: each.action.step.end)
    if not at or only_tells(action.tool) or not _RENEWS.isdisjoint(name_words(action.tool)):
        return None
    lease = known[at - 1]
    if lease.action is action or lease.ends >= action.start or not is_same(lease.value, value):
        return None
    words = name_words(action.tool)
    if not _MAKES.isdisjoint(words[:1]) and words[-1:] == name_words(lease.action.tool)[-1:]:
        return None  # A new one is made from it.
    # It was taken up in time, renewed, or confirmed by a later look.
    if any(each.step.end > lease.action.step.end for each, _ in past.held_before(value.keys[0], action)):
        return None
    late = f"at least {duration((action.start - lease.ends) / SECOND)} before it was used"
    rows = (
        Evidence("value", quote(lease.value.text), _source(lease.action, lease.value)),
        Evidence("expired", quote(lease.term), "the tool said so" if lease.is_flagged else late),
    )
    return _Stale(value, lease.ends, rows, None, Severity.WARNING if lease.is_sure else Severity.INFO)


def _was_put_right(later: list[Action], action: Action, found: _Stale) -> bool:
    again = (each for each in later if each.ran and not each.failure and not each.hands_over)
    if action.failure:
        return any(each.tool == action.tool for each in again)
    return any(found.new and each.has_effect and each.given.holds(found.new) for each in again)


def _accuse(briefs: dict[Turn, Handoff], action: Action, found: _Stale) -> Accusation:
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
