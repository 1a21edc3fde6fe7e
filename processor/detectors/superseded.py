"""`stale_context` where a value had been replaced: by a tool, or by a newer source.

The old value must be there and the new one not, and nothing else may account for the old one: another field
that still holds it, a user who asked for it, or an action that is about the past.
"""

import re
from bisect import bisect_right

from seamline.processor import limits
from seamline.processor.detectors.accusation import quote
from seamline.processor.detectors.attempts import arguments_of, targets, wording
from seamline.processor.detectors.corrections import GOES_BACK
from seamline.processor.detectors.deeds_and_lookups import is_a_lookup
from seamline.processor.detectors.deliberate import (
    accounts,
    chooser,
    is_not_yet_in_force,
    names_both,
    starts_later,
)
from seamline.processor.detectors.past import Past, Stale, never_saw, source_of
from seamline.processor.detectors.readings import (
    A_STATE,
    ANY_SLOT,
    BOUND,
    CONTACTS,
    LONGEST,
    PAST,
    Replacement,
    field_name,
    is_a_label,
    is_a_phrase,
    is_dated_before,
    is_same,
    stands_out,
)
from seamline.processor.detectors.recollections import days_in
from seamline.processor.documents import strings
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import fold, name_stems, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, Severity
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action, Handoff, Request

_RECENT = 8
LOOKS_BACK = lazy_regex(
    r"\b(?:revert\w*|roll\w* ?back|restor\w+|undo|back to|(?:put|set|change|switch|roll) (?:\w+ ){1,3}back"
    r"|honou?r\w*|original\w*|previous\w*|former\w*|(?<!year.)(?<!years.)old"
    r"|earlier|used to|(?:it|price|rate) was|was \W?\d+|no longer|baseline|locked|grandfather\w*"
    r"|ancien\w*|(?<!noite )(?<!noche )anterior\w*|antig[ou]\w*|vorher\w*|bisherig\w*"
    r"|alten?|precedent\w*|back.?(?:pay|dat)\w*|retroactiv\w*|historic\w*|at the time|back (?:on|at)"
    r"|in force (?:when|on|at|in|then)|then in force|a l'epoque|damal\w+|(?:en su|na|all')\W?(?:momento"
    r"|epoca)|pinned|before the)\b|原来|原价|之前|恢复|回滚|回退|戻[しす]|旧|以前|元の|当[时時]"
)
_NEW = lazy_regex(r"\b(?:new|nov[oa]|nuev[oa]|nuov[oa]|nouve(?:au|l|lle)|neue[nrs]?)\b|新")
_SENDS = lazy_regex(r"(?!.*\bfrom\b)(?:please )?(?:send|ship|deliver|post|envi|envoy|exped|livr|liefer)")
_TELLS_OF_CHANGE = lazy_regex(
    r"\b(?:delayed|moved|changed|cancel+ed|postponed|rescheduled|replaced|raised|lowered|rose|fell|dropped"
    r"|reached|reassigned|removed|(?:are|is|re|taken) off)\b"
)


def replaced(
    past: Past, request: Request, brief: Handoff | None, action: Action, value: Value
) -> Stale | None:
    known = past.replaced.get(value.keys[0], [])
    at = bisect_right(known, action.start, key=lambda each: each.later.action.step.end)
    known = known[max(0, at - _RECENT) : at]
    if not known:
        return None
    slot, old, new, earlier, later, is_announced = known[-1]
    source, since = later.action, later.action.step.end
    is_at_once = source is action or (action.asked_by and action.asked_by is source.asked_by)
    if is_at_once or not is_same(old, value):
        return None
    job = [*(brief.prose if brief else ()), action.arguments]
    is_called_so = _is_called(slot, value, job)
    has_its_name = is_called_so or (bool(slot) and field_name(value) == slot)
    is_about_it = bool((earlier.ids | later.ids) & targets(action) - {value.keys[0]})
    if value.kind is ValueKind.NAME and is_announced:
        # Somebody who was replaced can still be written to, by whoever knows of it.
        news = stems(later.text) - stems(earlier.text) - stems(" ".join(request.said)) - wording(source)
        knows = news & stems(action.arguments) - _keys(action)
        if knows or value.left or value.right or (earlier.action is source and only_tells(action.tool)):
            return None
    elif not _is_no_chance(known[-1], brief, action, value, is_called_so):
        return None
    has_new = any(is_same(new, each) for each in action.given.values)
    if has_new or (is_a_phrase(old) and action.given.quotes(new.text)):
        return None
    if is_of_another(earlier.action, action, value) or _is_meant(known[-1], action, value, is_about_it):
        return None
    is_own_email = value.kind is ValueKind.EMAIL and source.has_effect and source.turn is action.turn
    if is_own_email and only_tells(action.tool):
        return None  # The old address is told of the change.
    gone = {(each.earlier.action, each.old.field) for each in known}
    for holder, held in past.held_before(value.keys[0], action):
        is_history = PAST.search(held.field.lower()) or (holder, held.field) in gone
        is_history = is_history or any(each.is_announced and each.later.action is holder for each in known)
        # The write that made the change may show both ends of it.
        is_history = is_history or (
            is_announced and holder.has_effect and Holdings([holder.result]).holds(new)
        )
        is_echo = (
            holder.step.end <= since and field_name(held) == field_name(old) and targets(holder) & earlier.ids
        )
        # It has another place in the newer answer, and is still called by the one that it had.
        is_history = is_history or (is_called_so and holder is source)
        if not is_history and not (is_echo and is_a_lookup(holder)):
            return None
    if _looks_back(request, brief, action, is_called_so) or _is_owned(request, brief, action, value, new):
        return None
    if is_not_yet_in_force(known[-1], action):
        return None
    # Whoever was told both, and took the old one, had a use for it.
    if (is_announced or (not later.is_update and source.has_effect)) and brief and brief.sent.holds(new):
        return None
    if past.said_since(earlier.action.step.end, action.start).holds(value):
        return None
    if wants_the_old(past.said_since(since, action.start)):
        return None
    # Instructions may set a value for good. Those about the thing that was changed are a copy of it.
    told = Holdings(action.turn.instructions)
    is_a_copy = later.is_update and (
        old.kind in CONTACTS or any(told.holds(e) for e in source.given.values if e.identifies)
    )
    if told.holds(value) and not is_a_copy:
        return None
    asked = Holdings(request.said)
    if asked.holds(value) and not has_its_name and not (is_about_it and asked.holds(new)):
        return None
    rows = (
        Evidence("old value", quote(old.text), source_of(earlier.action, old)),
        Evidence("replaced by", quote(new.text), source_of(source, new)),
    )
    # Who has just written the new value has a use for the old, unless they miscall it or send things there.
    is_its_own = source.turn is chooser(brief, action, value) and later.is_update and source.given.holds(new)
    is_sent = is_a_phrase(old) and any(_SENDS.match(fold(each[:400])) for each in job)
    is_meant = is_its_own and not is_called_so and not is_sent
    # So, mostly, has one who can see the new value.
    is_miscalled = has_its_name or bool(not slot and old.label & value.label)
    is_meant = is_meant or not (is_miscalled or is_sent or is_announced or never_saw(action, new))
    return Stale(value, since, rows, new, Severity.INFO if is_meant else Severity.WARNING)


def _is_no_chance(
    change: Replacement, brief: Handoff | None, action: Action, used: Value, is_called_so: bool
) -> bool:
    """A word or a small number must have its name, or come in a job that is about the same thing."""
    earlier, later = change.earlier, change.later
    if stands_out(used) or (is_a_phrase(used) and later.is_update):
        return True
    job = Holdings([action.arguments, *(brief.prose if brief else ())])
    is_about_it = bool((earlier.ids | later.ids) & targets(action) - {used.keys[0]})
    asked = strings(earlier.action.arguments)[:1]
    is_its_job = is_about_it or any(len(each) > 2 and job.quotes(each) for each in asked)
    is_whole = len(used.text) > 1 and not used.left + used.right
    if change.slot and field_name(used) == change.slot and (is_about_it or not earlier.ids):
        return True
    if not used.amounts:
        return is_its_job and (is_called_so or (is_whole and not used.text.islower()))
    was_given = is_whole and bool(brief and brief.received.holds(used))
    is_its_count = is_whole and is_about_it and bool(A_STATE.search(change.slot))
    return is_called_so or is_its_count or (was_given and (is_its_job or used.text[-1] not in "05"))


def _is_called(slot: str, old: Value, texts: list[str]) -> bool:
    """The words beside the old value still give it the name of the place that it has lost."""
    name, spelled = name_stems(slot) - ANY_SLOT, fold(old.text)
    for text in (fold(each[:LONGEST]) for whole in texts if name for each in strings(whole)[:_RECENT]):
        found = re.search(rf"(?<![a-z\d]){re.escape(spelled)}(?![a-z\d]) ?(\w*)", text)
        if found and name <= stems(f"{text[: found.start()][-24:]} {found[1] if old.amounts else ''}"):
            return True
    return False


def _is_owned(request: Request, brief: Handoff | None, action: Action, old: Value, new: Value) -> bool:
    """Whoever took the old value says so, and gives the new one beside it."""
    return any(
        names_both(each, old, new) or (LOOKS_BACK.search(fold(each)) and Holdings([each]).holds(new))
        for each in accounts(request, chooser(brief, action, old))
    )


def wants_the_old(said: Holdings) -> bool:
    return any(cue.search(fold(text[:LONGEST])) for text in said.texts for cue in (LOOKS_BACK, GOES_BACK))


def _keys(action: Action) -> frozenset[str]:
    return stems(" ".join(key for key, _ in arguments_of(action)))


def _looks_back(request: Request, brief: Handoff | None, action: Action, is_called_so: bool = False) -> bool:
    """A user who speaks of the old and the new is telling of the change."""
    asked = (each for each in request.said if not (is_called_so and _NEW.search(fold(each[:LONGEST]))))
    words = [*asked, *(brief.prose if brief else ()), action.arguments]
    return any(LOOKS_BACK.search(fold(text[:LONGEST])) for text in words)


def _is_meant(change: Replacement, action: Action, used: Value, is_about_it: bool) -> bool:
    """The old value is wanted for what it was."""
    if only_tells(action.tool) and _TELLS_OF_CHANGE.search(fold(action.arguments[:LONGEST])):
        return True
    if (bound := BOUND.search(field_name(used))) and bound[1] not in change.slot:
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


def is_of_another(read: Action, action: Action, value: Value) -> bool:
    theirs = dict(arguments_of(read))
    return any(theirs.get(key, each) != each for key, each in arguments_of(action) if key != value.field)


def outlived(
    past: Past, request: Request, brief: Handoff | None, action: Action, value: Value
) -> Stale | None:
    is_telling = (
        stands_out(value)
        or value.kind is ValueKind.NAME
        or is_a_label(value)
        or (value.kind is ValueKind.NUMBER and not value.left and not value.right)
    )
    found = past.recollections.outlived(action, value) if is_telling else None
    if is_telling and not (found and found.is_sure) and (amended := past.amendments.outlived(action, value)):
        found = amended
    # Whoever was told both, and took the old one, had a use for it.
    if not found or (brief and brief.sent.holds(found.value) and brief.sent.holds(value)):
        return None
    if _looks_back(request, brief, action) or past.said_since(-1, action.start).holds(value):
        return None
    if only_tells(action.tool) and _TELLS_OF_CHANGE.search(fold(action.arguments[:LONGEST])):
        return None
    if _is_owned(request, brief, action, value, found.value) or starts_later(found.new.text, action):
        return None
    about = [*request.said, *(brief.prose if brief else ()), action.arguments]
    if any(is_dated_before(about, day) for day in days_in(found.new)[:1]):
        return None
    rows = (
        Evidence("old value", quote(value.text), f"from {found.old.name}"),
        Evidence("current value", quote(found.value.text), f"from {found.new.name}"),
    )
    # The sender took the user's figure for the one that matters, and the receiver went by its memory.
    is_sure = found.is_sure or bool(not found.new.action and brief and brief.sent.holds(found.value))
    return Stale(value, found.new.at, rows, found.value, Severity.WARNING if is_sure else Severity.INFO)
