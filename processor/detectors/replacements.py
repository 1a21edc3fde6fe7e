"""The values that a later read or write replaced.

Two calls are about one thing if they name the same id, or are the same call again, and no other argument
tells them apart. A read replaces a read only from a like-named tool: two sources that differ are no update.
"""

import re
from collections.abc import Hashable, Iterable, Iterator

from seamline.processor.detectors.announcements import REPLACES
from seamline.processor.detectors.attempts import arguments_of, fields_in, targets, targets_in
from seamline.processor.detectors.deeds_and_lookups import is_a_deed, is_a_lookup
from seamline.processor.detectors.readings import (
    A_STATE,
    ANY_SLOT,
    LONGEST,
    RECORDS,
    Reading,
    Replacement,
    are_alike,
    field_name,
    is_same,
    is_update,
    makes,
    records,
    shape,
)
from seamline.processor.documents import canonical, document, spell
from seamline.processor.facts.units import is_money
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, name_words, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import named_to_act
from seamline.processor.runs.model import Action

_LOOK_BACK = 8
# The key under which every reading is kept.
_ANY = None
_NEW_EACH_TIME = frozenset("next new generate random sample pop receive draw allocate roll now time".split())
_READS = stems(
    """get fetch read look lookup check load query retrieve find show current latest refresh details live
    fresh recheck reload"""
)
_TAKES_EFFECT_LATER = lazy_regex(
    r'"(?:\w{0,20}(?:effective|effet|vigencia|vigor|decorrenza|a_?partir|ltig_?ab|生效|適用)\w{0,20}'
    r'|valid_?from|applies_?from|as_?of)":',
    re.I,
)
_OF_ONE_THING = lazy_regex(r"version|release|revision|snapshot|quote|etag")
_WAS_CHANGED = lazy_regex(rf"\b(?:{REPLACES}|moved|updated|is now|now \w+s)\b|更新|変更|变更")
_A_COUNTER = lazy_regex(r"rev|(?:revis|vers)(?:ione?|ao|ão|ión)")
_OWN_ID = lazy_regex(r"(?:^|_)(?:id|ref|reference|no|number|ticket|job|task|order|item)$|^$")
_CHOOSES = frozenset("search find list available free nearest".split())


def _readings(action: Action) -> Iterator[Reading]:
    parsed = document(action.result)
    listed = list(records(parsed))[:RECORDS]
    if not listed:
        yield Reading(action, action.result, targets(action))
    elif isinstance(parsed, dict):
        own = {key: each for key, each in parsed.items() if not any(records(each, 1))}
        yield Reading(action, spell(own), targets(action))
    for record in listed:
        first = next(iter(record.values()), None)
        if isinstance(first, str | int) and (named := [v for v in values(str(first)) if v.identifies]):
            yield Reading(action, spell(record), targets_in(named[0].text))


def replacements(actions: list[Action]) -> Iterator[Replacement]:
    """`actions` worked, and are in the order in which they ended."""
    seen: dict[Hashable, list[Reading]] = {}
    for action in actions:
        if len(action.result) > LONGEST or not _NEW_EACH_TIME.isdisjoint(name_words(action.tool)):
            continue
        for reading in _readings(action):
            if action.has_effect and _TAKES_EFFECT_LATER.search(action.arguments):
                continue
            if is_a_deed(action) and not is_update(action.tool):
                yield from _left_behind(reading, seen)
                yield from _made_again(reading, seen)
            if reading.is_update or is_a_lookup(action):
                for earlier in _latest(_keys(reading), seen):
                    if earlier.text != reading.text or reading.is_update:
                        yield from _compared(earlier, reading)
                _keep(reading, {*_keys(reading), *_own_id(reading), _ANY}, seen)
            elif makes(action.tool):
                _keep(reading, _own_id(reading), seen)


def _keys(reading: Reading) -> list[Hashable]:
    return [*sorted(reading.ids)[:_LOOK_BACK]] or [_call(reading)]


def _keep(reading: Reading, keys: Iterable[Hashable], seen: dict[Hashable, list[Reading]]) -> None:
    for key in keys:
        seen.setdefault(key, []).append(reading)


def _latest(keys: Iterable[Hashable], seen: dict[Hashable, list[Reading]]) -> Iterable[Reading]:
    return dict.fromkeys(each for key in keys for each in seen.get(key, [])[-_LOOK_BACK:])


def _own_id(reading: Reading) -> list[str]:
    """A thing that was looked up by its name is then changed by the id that its record starts with."""
    first = values(reading.text)[:1] if not reading.ids or makes(reading.action.tool) else ()
    named = (each.text for each in first if each.field and each.identifies)
    return [key for text in named for key in targets_in(text)]


def _left_behind(write: Reading, seen: dict[Hashable, list[Reading]]) -> Iterator[Replacement]:
    """Any write may answer with the new state of a thing that was read, such as a balance or a version."""
    action = write.action
    told = [each for each in values(write.text)[:RECORDS] if each.field] if seen else []
    names = {field_name(each) for each in told if not write.action.given.holds(each) or _is_a_state(each)}
    held = {each for _, each in arguments_of(action) | fields_in(write.text)} if names else set()
    keys = [*sorted(write.ids)[:_LOOK_BACK], *sorted(held)[:RECORDS], _ANY] if names else []
    for earlier in _latest(keys, seen):
        read = earlier.action
        if read.step.end > action.start or read.tool == action.tool:
            continue
        asked, tool = arguments_of(read), name_words(read.tool)
        is_one_thing = bool(asked) and all(each in held for _, each in asked)
        shared = names & {*tool, *map(field_name, values(earlier.text)[:RECORDS])}
        for slot, old in earlier.slots.items() if shared else ():
            # What `get_primary` answers, under any name, is the primary.
            named = (e for e in write.slots.values() if field_name(e) in tool and are_alike(e, old))
            new = write.slots.get(slot) or next(named, None)
            if not new or is_same(old, new) or read.given.holds(old) or field_name(new) not in shared:
                continue
            is_moved = _is_moved_by(action, old, new)
            if (is_moved and _is_a_state(new)) or (is_one_thing and (is_moved or _sets(write, earlier, new))):
                yield Replacement(slot.rpartition(" ")[0], old, new, earlier, write)


def _is_a_state(value: Value) -> bool:
    return bool(A_STATE.search(field_name(value)))


def _sets(write: Reading, earlier: Reading, new: Value) -> bool:
    """The value is the thing's, and neither the write's own nor a second opinion."""
    action, name = write.action, field_name(new)
    verb = name_words(action.tool)[:1]
    if action.has_effect and (_is_a_state(new) or (name.endswith("total") and verb in (["add"], ["remove"]))):
        return True
    own = name_stems(name) - ANY_SLOT
    if makes(action.tool) or not own or _OWN_ID.search(name) or is_money(new.unit):
        return False
    ours, theirs = _subject(action), _subject(earlier.action)
    is_delegated = action.turn.caller is earlier.action.turn and not ours & theirs
    if not is_delegated and not named_to_act(action.tool, action.arguments):
        return False
    # Either tool is named for it, it was next in line, or the worker tells of a change.
    was_listed = not new.amounts and any(is_same(new, each) for each in earlier.slots.values())
    told = action.turn.answer[:LONGEST] if is_delegated else ""
    return bool(own & (ours | theirs) or was_listed or _WAS_CHANGED.search(fold(told)))


def _subject(action: Action) -> frozenset[str]:
    return name_stems(action.tool) - _READS


def _is_moved_by(write: Action, old: Value, new: Value) -> bool:
    """Under any name, a count that went up or down by what the write was given is the same count."""
    if not old.amounts or not new.amounts or write.given.holds(old) or write.given.holds(new):
        return False
    step = abs(old.amounts[0] - new.amounts[0])
    return any(abs(step - each.amounts[0]) < 0.005 for each in write.given.values[:RECORDS] if each.amounts)


def _made_again(write: Reading, seen: dict[Hashable, list[Reading]]) -> Iterator[Replacement]:
    """A file is made from a thing, the thing is updated, and the same call makes the file again."""
    made = seen.setdefault(("made", write.action.tool, canonical(write.action.arguments)), [])
    for earlier in made[-1:]:
        since = _latest(sorted(write.ids)[:_LOOK_BACK], seen)
        if any(each.is_update and each.action.start > earlier.action.start for each in since):
            for slot, old in earlier.slots.items():
                if old.kind is ValueKind.PATH and (new := write.slots.get(slot)) and not is_same(old, new):
                    yield Replacement(slot.rpartition(" ")[0], old, new, earlier, write)
    made.append(write)


def _call(reading: Reading) -> Hashable:
    """A thing with no id goes by the first argument: a city, a currency pair, a key."""
    parsed = document(reading.action.arguments)
    first = next(iter(parsed.values()), None) if isinstance(parsed, dict) else None
    return first if isinstance(first, str) else (reading.action.tool, canonical(reading.action.arguments))


def _compared(earlier: Reading, later: Reading) -> Iterator[Replacement]:
    one, other = earlier.action, later.action
    if one is other or one.step.end > other.start or (one.asked_by and one.asked_by is other.asked_by):
        return
    then, now = _revision(earlier), _revision(later)
    if 0 < now < then:
        return
    is_revised = 0 < then < now
    if not earlier.is_update and not later.is_update:
        if _subject(one) != _subject(other) and not is_revised:
            return
        is_asked_again = sorted(e for _, e in arguments_of(one)) == sorted(e for _, e in arguments_of(other))
        if not is_asked_again and not (is_revised and earlier.ids & later.ids):
            return
        may_be_another = one.has_effect or not earlier.ids or _CHOOSES & set(name_words(one.tool))
        if may_be_another and _have_other_ids(earlier, later):
            return
    before, after = dict(arguments_of(one)), dict(arguments_of(other))
    differing = {key for key in before.keys() & after.keys() if before[key] != after[key]}
    for slot, old in earlier.slots.items():
        new = later.slots.get(slot)
        if old.identifies and "quote" in old.field:
            continue  # A new quote does not withdraw the last.
        if new and not is_same(old, new) and differing <= {old.field, new.field, "reason", "note"}:
            is_its_name = old.identifies and targets(one) != targets(other) and old.field in before
            if not (is_its_name and len(earlier.ids) < 2):
                yield Replacement(slot.rpartition(" ")[0] if old.field else "", old, new, earlier, later)


def _revision(reading: Reading) -> float:
    counters = (e for e in values(reading.text)[:RECORDS] if e.amounts and _A_COUNTER.fullmatch(e.field))
    return next((each.amounts[0] for each in counters if each.text.isdecimal()), 0)


def _have_other_ids(earlier: Reading, later: Reading) -> bool:
    """The same question found another thing, such as the next mail or a new offer."""
    pairs = [(old, new) for slot, old in earlier.slots.items() if (new := later.slots.get(slot))]
    ids = [old for old, new in pairs if old.kind is ValueKind.ID and not is_same(old, new)]
    is_named = arguments_of(later.action) and _CHOOSES.isdisjoint(name_words(later.action.tool))
    return any(not _OF_ONE_THING.search(e.field) and not (is_named and _is_a_part(e, earlier)) for e in ids)


def _is_a_part(value: Value, reading: Reading) -> bool:
    """A gate or a commit belongs to the thing that was asked about. The mail of `get_mail` is the thing."""
    is_made = reading.action.has_effect and value in values(reading.text)[:1]
    is_its_own = is_made or name_stems(value.field) & _subject(reading.action)
    return not _OWN_ID.search(field_name(value)) and (
        shape(value) == "-" or _is_a_state(value) or not is_its_own
    )
