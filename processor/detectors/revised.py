"""`stale_context` where the user replaced a value, and the first one was acted on.

Often a worker still has the first in its own history, and is only told to go ahead.
"""

from bisect import bisect_left, bisect_right

from seamline.processor import limits
from seamline.processor.detectors.accusation import quote
from seamline.processor.detectors.corrections import ADDS, Correction
from seamline.processor.detectors.deliberate import starts_later
from seamline.processor.detectors.past import Past, Stale, never_saw
from seamline.processor.detectors.readings import (
    ANY_SLOT,
    CONTACTS,
    LONGEST,
    PAST,
    field_name,
    is_same,
    is_update,
    stands_out,
)
from seamline.processor.detectors.superseded import LOOKS_BACK, is_of_another, wants_the_old
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems
from seamline.processor.report import Evidence, Severity
from seamline.processor.runs.model import Action


def corrected(past: Past, action: Action, value: Value) -> Stale | None:
    found = _said(past, value) or _recorded(past, action, value) or _made_before(past, action, value)
    if not found or found.at > action.start or action.given.holds(found.new):
        return None
    at, old, new, is_plain = found
    since = past.said_since(at, action.start)
    if wants_the_old(since) or since.holds(old) or LOOKS_BACK.search(fold(action.arguments[:LONGEST])):
        return None
    if new.kind is not ValueKind.DATE and any(
        starts_later(text, action) for text in past.said_since(at - 1, at).texts
    ):
        return None
    is_unaware = never_saw(action, new)
    # If the new value was acted on too, there were two things, unless it was only put on record.
    for other in (each for each in _effects_since(past, at) if each.given.holds(new)):
        is_on_record = is_update(other.tool) or (is_unaware and _has_in_the_same_field(other, new, value))
        if not is_on_record or other.tool == action.tool:
            return None
    holders = past.held_before(old.keys[0], action)
    # To read back what was saved before the correction confirms nothing.
    was_saved = any(holder.start < at and holder.given.holds(old) for holder, _ in holders)
    for holder, held in holders:
        is_confirmed = holder.start > at and not holder.given.holds(old) and not PAST.search(held.field)
        # What was done with the old value has its sequels, for one who knows of the new.
        is_done = holder.has_effect and not is_unaware and not is_update(holder.tool)
        if is_done or (is_confirmed and not was_saved):
            return None
    rows = (
        Evidence("old value", quote(old.text), "from earlier in the conversation"),
        Evidence("replaced by", quote(new.text), "from the user's later correction"),
    )
    return Stale(value, at, rows, new, Severity.WARNING if is_plain else Severity.INFO)


def _effects_since(past: Past, moment: int) -> list[Action]:
    first = bisect_left(past.done, moment, key=lambda each: each.step.end)
    return [each for each in past.done[first : first + limits.LOOK_AHEAD] if each.has_effect]


def _has_in_the_same_field(action: Action, new: Value, used: Value) -> bool:
    held = (each for each in action.given.values[: limits.PARTS] if Holdings([new.text]).holds(each))
    return any(name_stems(field_name(each)) & name_stems(field_name(used)) for each in held)


def _said(past: Past, value: Value) -> Correction | None:
    found = past.corrected.get(value.keys[0])
    if not found or not is_same(found.old, value):
        return None
    is_whole = not value.left and not value.right and len(value.text) > 1
    is_telling = stands_out(value) or value.kind in (ValueKind.FIELD, ValueKind.NAME) or is_whole
    return found if is_telling or found.old.label & value.label else None


def _recorded(past: Past, action: Action, value: Value) -> Correction | None:
    """With no word of correction: another agent wrote the user's later value into the field of this name."""
    name = field_name(value)
    is_in_a_text = (value.left or value.right) and value.kind not in CONTACTS
    if not past.updates or is_in_a_text or name_stems(name) <= ANY_SLOT:
        return None
    for write in reversed(past.updates[-limits.LOOK_BACK :]):
        named = [each for each in write.given.values[: limits.PARTS] if field_name(each) == name]
        new = next((each for each in named if each.kind is value.kind), named[0] if named else None)
        if not new or write.step.end > action.start or write.turn.agent == action.turn.agent:
            continue
        if is_same(new, value) or is_of_another(write, action, value) or not never_saw(action, new):
            return None
        requests = past.run.requests
        asked = requests[
            max(0, bisect_right(requests, write.start, key=lambda each: each.turns[0].start) - 1)
        ]
        at, said = asked.turns[0].start, Holdings(asked.said)
        before = past.said_since(-1, at - 1)
        is_added = any(ADDS.search(fold(text[:LONGEST])) for text in asked.said)
        is_revised = said.holds(new) and before.holds(value) and not before.holds(new) and not is_added
        return Correction(at, value, new) if is_revised else None
    return None


def _made_before(past: Past, action: Action, value: Value) -> Correction | None:
    """The id of a draft that was made with the old value, and never made again."""
    for found in list(past.corrected.values())[-limits.LOOK_BACK :] if value.kind is ValueKind.ID else ():
        for made, _ in past.held_before(found.old.keys[0], action):
            is_its_id = not made.given.holds(value) and any(is_same(e, value) for e in values(made.result))
            if is_its_id and made.has_effect and made.start < found.at and not is_update(action.tool):
                return found if never_saw(action, found.new) else None
    return None
