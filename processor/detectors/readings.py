"""What tools said of things over time, and which of those values a later read or write replaced.

Two calls are about one thing if they name the same id, or are the same call again, and no other argument
tells them apart. A read replaces a read only from a like-named tool: two sources that differ are no update.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.attempts import arguments_of, targets
from seamline.processor.detectors.deeds_and_lookups import is_a_lookup
from seamline.processor.documents import canonical, document, leaves, spell
from seamline.processor.facts import units
from seamline.processor.facts.holdings import same
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import name_stems, name_words, squash, stems, word_count
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action

LONGEST = 20_000
CONTACTS = (ValueKind.ADDRESS, ValueKind.PHONE, ValueKind.EMAIL)
_IN_A_NAME = (ValueKind.NAME, ValueKind.NUMBER, ValueKind.ID)
_LONGEST_PHRASE = 60
_RECORDS = 50
_LOOK_BACK = 8
_UPDATES = frozenset(
    """update set change apply modify edit patch put reschedule move reprice amend adjust rotate rename
    correct reassign rebook revise replace override save modifier changer actualizar cambiar atualizar
    alterar andern aendern aktualisieren aggiorna modifica modificar jour wijzig""".split()
)
_NEW_EACH_TIME = frozenset("next new generate random sample pop receive draw allocate roll now time".split())
_READS = stems(
    """get fetch read look lookup check load query retrieve find show current latest refresh details live
    fresh recheck reload"""
)
_ABOUT_THE_READING = lazy_regex(
    r"(?:^|_)(?:at|time_?stamp|ts|as_of|cursor|page|token_count|elapsed|latency|took|request_id|trace_id"
    r"|status|state|ok|message|note|reason|attempt)$"
)
_TAKES_EFFECT_LATER = lazy_regex(r'"(?:\w*effective\w*|valid_?from|applies_?from|as_?of)":', re.I)
_OF_ONE_THING = lazy_regex(r"version|release|revision|snapshot|quote|etag")
# In a write's answer, `amount` or `date` is the write's own. These are the thing's.
A_STATE = lazy_regex(
    r"(?:^|_)(?:balance|saldo|solde|stock|remaining|available|left|on_hand|head|tip|sha|commit|digest|version"
    r"|revision|rev|etag|primary|leader|owner|assignee|endpoint|host|ip|expires|eta)(?:_|$)"
)
_CHOOSES = frozenset("search find list".split())
PAST = lazy_regex(
    r"(?:^|[._])(?:old|prev|previous|prior|former|original|was|before|from|expected"
    r"|anterior|antes|ancien(?:ne)?|avant|precedente?|vorher|bisher|alte?)(?:[._]|$)|^[原旧]|変更前"
)


@dataclass(eq=False)
class Reading:
    action: Action
    text: str
    """The result, or one record of it."""
    ids: frozenset[str]

    @cached_property
    def is_update(self) -> bool:
        return is_update(self.action.tool)

    @cached_property
    def slots(self) -> dict[str, Value]:
        """Each field or label that has one value. What a write answers counts above what it was asked."""
        asked = _slots(self.action.arguments[:LONGEST]) if self.is_update else {}
        return asked | _slots(self.text)


class Replacement(NamedTuple):
    slot: str
    old: Value
    new: Value
    earlier: Reading
    later: Reading
    is_announced: bool = False


def is_same(one: Value, other: Value) -> bool:
    return not set(one.keys).isdisjoint(other.keys) and same(one, other)


def are_alike(one: Value, other: Value) -> bool:
    if one.kind is not other.kind:
        return False
    if one.kind is ValueKind.NUMBER:
        nouns_agree = bool(one.unit) or not (one.noun and other.noun) or _counted(one) == _counted(other)
        return units.agree(one.unit, other.unit) and nouns_agree and one.identifies == other.identifies
    return one.kind is not ValueKind.ID or _shape(one) == _shape(other)


def _counted(value: Value) -> str:
    """In a script without spaces, the counter is the first character."""
    return value.noun if value.noun.isascii() else value.noun[0]


def _shape(value: Value) -> str:
    """A prefix says what an id is of. A single letter is part of the id, as in a seat or a gate."""
    letters = re.sub(r"\d", "", value.keys[0])
    return "-" if len(letters) == 1 and value.text.isalnum() and len(value.text) < 5 else letters


def is_update(tool: str) -> bool:
    return not _UPDATES.isdisjoint(name_words(tool)) and not PAST.search(tool)


def phrases(text: str) -> Iterator[Value]:
    """Fields of a few words, such as a venue, in which `values` finds only a part."""
    for path, leaf, _ in islice(leaves(document(text)), limits.PARTS):
        if path and isinstance(leaf, str) and len(leaf) < _LONGEST_PHRASE and word_count(stems(leaf)) > 0.9:
            found = values(leaf)
            if found and all(each.text != leaf and each.kind in _IN_A_NAME for each in found):
                yield Value(ValueKind.FIELD, leaf, (squash(leaf),), field=path)


def field_name(value: Value) -> str:
    name = "_".join(name_words(value.field.rpartition(".")[2])).removeprefix("new_").removeprefix("current_")
    return "commit" if name in ("head", "tip", "sha", "head_sha", "commit_sha") else name


def _slots(text: str) -> dict[str, Value]:
    found: dict[str, list[Value]] = {}
    for value in values(text)[: limits.DIFF_FACTS]:
        name = field_name(value)
        if value.spelled or PAST.search(value.field.lower()) or _ABOUT_THE_READING.search(name):
            continue
        name = name or " ".join(sorted(value.label))
        found.setdefault(f"{name} {value.kind}", []).append(value)
    slots = {slot: held[0] for slot, held in found.items() if len(held) == 1}
    # A place may be spelled as a name at one time and as a code at another.
    whole = (
        each
        for each in values(text)[: limits.PARTS]
        if each.kind is ValueKind.NAME and not each.left + each.right
    )
    named = [each for each in (*phrases(text), *whole) if each.field and not PAST.search(each.field.lower())]
    counts = Counter(map(field_name, named))
    for each in named:
        if counts[name := field_name(each)] == 1 and not _ABOUT_THE_READING.search(name):
            slots.setdefault(f"{name} {ValueKind.FIELD}", each)
    return slots


def records(parsed: Any, depth: int = 0) -> Iterator[dict[Any, Any]]:
    """The objects in a result's lists."""
    if isinstance(parsed, list):
        yield from (each for each in parsed[:_RECORDS] if isinstance(each, dict))
    elif isinstance(parsed, dict) and depth < 2:
        for each in parsed.values():
            yield from records(each, depth + 1)


def _readings(action: Action) -> Iterator[Reading]:
    parsed = document(action.result)
    listed = list(records(parsed))[:_RECORDS]
    if not listed:
        yield Reading(action, action.result, targets(action))
    elif isinstance(parsed, dict):
        own = {key: each for key, each in parsed.items() if not any(records(each, 1))}
        yield Reading(action, spell(own), targets(action))
    for record in listed:
        first = next(iter(record.values()), None)
        if isinstance(first, str | int) and (named := [v for v in values(str(first)) if v.identifies]):
            yield Reading(
                action, spell(record), targets(Action(action.turn, "", action.step, None, named[0].text))
            )


def replacements(actions: list[Action]) -> Iterator[Replacement]:
    """`actions` worked, and are in the order in which they ended."""
    seen: dict[Hashable, list[Reading]] = {}
    for action in actions:
        if len(action.result) > LONGEST or not _NEW_EACH_TIME.isdisjoint(name_words(action.tool)):
            continue
        for reading in _readings(action):
            if action.has_effect and _TAKES_EFFECT_LATER.search(action.arguments):
                continue
            if action.has_effect and not reading.is_update:
                yield from _left_behind(reading, seen)
                yield from _made_again(reading, seen)
                if is_a_lookup(action):
                    _keep(reading, seen)
                continue
            for earlier in _latest(_keys(reading), seen):
                is_comparable = reading.is_update or earlier.is_update or not earlier.action.has_effect
                if is_comparable and (earlier.text != reading.text or reading.is_update):
                    yield from _compared(earlier, reading)
            _keep(reading, seen)


def _keys(reading: Reading) -> list[Hashable]:
    return [*sorted(reading.ids)[:_LOOK_BACK]] or [_call(reading)]


def _keep(reading: Reading, seen: dict[Hashable, list[Reading]]) -> None:
    for key in {*_keys(reading), *_own_id(reading)}:
        seen.setdefault(key, []).append(reading)


def _latest(keys: Iterable[Hashable], seen: dict[Hashable, list[Reading]]) -> Iterable[Reading]:
    return dict.fromkeys(each for key in keys for each in seen.get(key, [])[-_LOOK_BACK:])


def _own_id(reading: Reading) -> list[str]:
    """A thing that was looked up by its name is then changed by the id that its record starts with."""
    first = values(reading.text)[:1] if not reading.ids else ()
    named = (each.text for each in first if each.field and each.identifies)
    return [
        key
        for text in named
        for key in targets(Action(reading.action.turn, "", reading.action.step, None, text))
    ]


def _left_behind(write: Reading, seen: dict[Hashable, list[Reading]]) -> Iterator[Replacement]:
    """Any write may answer with the new state of a thing that was read, such as a balance or a version."""
    action = write.action
    if not seen or not any(_may_be_a_state(each, action) for each in values(write.text)[:_RECORDS]):
        return
    fields = arguments_of(action) | arguments_of(Action(action.turn, "", action.step, None, write.text))
    keys = [*sorted(write.ids)[:_LOOK_BACK], *sorted(each for _, each in fields)[:_RECORDS]]
    held = {each for _, each in fields}
    for earlier in _latest(keys, seen):
        read = earlier.action
        is_before = read.step.end <= action.start and read.tool != action.tool
        if not is_before or not all(each in held for _, each in arguments_of(read)):
            continue
        for slot, old in earlier.slots.items():
            # What `get_primary` answers, under any name, is the primary.
            named = (
                e
                for e in write.slots.values()
                if field_name(e) in name_words(read.tool) and are_alike(e, old)
            )
            new = write.slots.get(slot) or next(named, None)
            if not new or is_same(old, new) or read.given.holds(old):
                continue
            if A_STATE.search(field_name(new)) or _is_moved_by(action, old, new):
                yield Replacement(slot.rpartition(" ")[0], old, new, earlier, write)


def _may_be_a_state(value: Value, write: Action) -> bool:
    is_a_count = value.amounts and not value.identifies and not write.given.holds(value)
    return bool(is_a_count or A_STATE.search(field_name(value)))


def _is_moved_by(write: Action, old: Value, new: Value) -> bool:
    """Under any name, a count that went up or down by what the write was given is the same count."""
    if not old.amounts or not new.amounts or write.given.holds(old) or write.given.holds(new):
        return False
    step = abs(old.amounts[0] - new.amounts[0])
    return any(abs(step - each.amounts[0]) < 0.005 for each in write.given.values[:_RECORDS] if each.amounts)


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
    if not earlier.is_update and not later.is_update:
        if name_stems(one.tool) - _READS != name_stems(other.tool) - _READS:
            return
        if sorted(each for _, each in arguments_of(one)) != sorted(each for _, each in arguments_of(other)):
            return
        if (not earlier.ids or _CHOOSES & set(name_words(one.tool))) and _have_other_ids(earlier, later):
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


def _have_other_ids(earlier: Reading, later: Reading) -> bool:
    """The same question found another thing, such as the next mail or a new offer."""
    pairs = [(old, new) for slot, old in earlier.slots.items() if (new := later.slots.get(slot))]
    ids = [old for old, new in pairs if old.kind is ValueKind.ID and not is_same(old, new)]
    # Asked of a thing by its name, a gate or a bay is where that thing is.
    is_named = arguments_of(later.action) and _CHOOSES.isdisjoint(name_words(later.action.tool))
    return any(not _OF_ONE_THING.search(old.field) and not (is_named and _shape(old) == "-") for old in ids)


def stands_out(value: Value) -> bool:
    """Meeting it again, under whatever name, is no coincidence."""
    if value.kind is ValueKind.NUMBER:
        digits = re.sub(r"\D", "", value.text).lstrip("0")
        return bool(value.unit) or (len(digits) >= 3 and len(digits.rstrip("0")) >= 2)
    return value.kind not in (ValueKind.FIELD, ValueKind.NAME)


def is_a_phrase(value: Value) -> bool:
    return (
        value.kind in (ValueKind.FIELD, ValueKind.NAME)
        and not value.text.islower()
        and word_count(stems(value.text)) > 0.9
        and " " in value.text
    )


def is_dated_before(texts: list[str], day: str) -> bool:
    """They name an earlier day, and so may be about what held then. Without a year, it is one of late."""
    year, month_and_day = int(day[:4]), day[5:]
    dates = (each for text in texts for each in values(text[:LONGEST]) if each.kind is ValueKind.DATE)
    return any(
        (each.year, each.keys[0]) < (year, month_and_day)
        if each.year
        else each.keys[0] < month_and_day or int(each.keys[0][:2]) > int(day[5:7]) + 8
        for each in dates
    )
