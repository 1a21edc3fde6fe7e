"""Values from memory, a cache or a withdrawn document, used while the run held the current one.

Two sources that differ are no update by themselves. Something must show which is the older: a date, a mark
of a cache or of withdrawal, a record that says that it was changed, or a user who says so.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.attempts import targets
from seamline.processor.detectors.deeds_and_lookups import is_a_lookup
from seamline.processor.detectors.new_details import (
    has_moved,
    may_be_news,
    may_measure_again,
    new_detail,
    replaces_by_name,
    replaces_contact,
)
from seamline.processor.detectors.readings import (
    ANY_SLOT,
    BOUND,
    CONTACTS,
    LONGEST,
    PAST,
    are_alike,
    are_near,
    field_name,
    is_a_label,
    is_same,
    is_update,
    phrases,
    records,
)
from seamline.processor.documents import document, spell, strings
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import own_words
from seamline.processor.facts.units import is_money
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, name_words, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action, Run, texts

_RECENT = 8
_REMEMBERS = frozenset(
    "memory memories memoire memoria remember recall gedachtnis cache cached snapshot scratchpad".split()
)
_CACHED = lazy_regex(
    r'"(?:from_?)?cached?(?:_?hit)?": ?(?:true|"hit")|"cached_?at"|"source": ?"(?:cache|snapshot)'
)
_WITHDRAWN = lazy_regex(
    r"\b(?:superseded|obsolete|outdated|withdrawn|deprecated|no longer (?:valid|in force)|perime"
    r"|obsolet[oa]|veraltet"
    r"|derogad[oa]|revogad[oa])\b(?!\w*\W{1,4}(?:false|null))|\"(?:is_)?(?:current|latest)\": ?false|已废止"
    r"|已作废|旧版"
)
_WAS_CHANGED = lazy_regex(
    r"update|change|revised|modifi|amended|reduced|increased|actualiz|atualiz|geandert|aggiornat"
    r"|gewijzigd|更新|変更"
)
_NOTES = frozenset("note notes notebook handover notas notizen".split())
_AS_OF = lazy_regex(
    r"(?:\b\w{1,20} ){0,4}(?:[Aa]s of|[Ll]ast updated|[Ss]aved|[Nn]oted|[Cc]ached|[Ss]napshot"
    r"|Stand)\b[^\n\d]{0,20}"
    r"(?:\d\d?[ ./]){0,2}(?:[A-Z][a-z]{2,8} )?20\d\d\b.{0,500}"
)
_PREFERS = lazy_regex(
    r"\b(?:prefer\w*|always|asked|wants?|agreed|negotiated|exception|overrid\w+|discount\w*|contract\w*"
    r"|agreement|policy|terms)\b"
)
_AN_ADDRESS = lazy_regex(r"add?ress|anschrift|direccion|domicil|endereco|morada|indirizzo")
_FETCHES = frozenset("collect collection pickup pick redirect forward disconnect".split())
_OF_THE_USER = frozenset("customer profile account member patient user subscriber client".split())


@dataclass(eq=False)
class Source:
    at: int
    name: str
    text: str
    is_remembered: bool
    action: Action | None = None

    @cached_property
    def by_key(self) -> dict[str, Value]:
        return {key: each for each in values(self.text) for key in each.keys}

    def holds(self, value: Value) -> bool:
        if is_a_label(value):
            return value.text in self.text
        return any(key in self.by_key and is_same(value, self.by_key[key]) for key in value.keys)


class Outlived(NamedTuple):
    old: Source
    new: Source
    value: Value
    """The current one."""
    is_sure: bool = True


class Recollections:
    def __init__(self, run: Run, done: list[Action]) -> None:
        self.sources = sorted(_sources(run, done), key=lambda each: each.at)
        remembers = any(each.is_remembered for each in self.sources)
        said = ((each.turns[0].start, text[:LONGEST]) for each in run.requests for text in each.said)
        self.moves = [
            Source(at, "the user", own_words(text), False)
            for at, text in (said if self.sources else ())
            if has_moved(text) or (remembers and may_be_news(text))
        ]
        self.matter = remembers or bool(self.moves)

    def outlived(self, action: Action, used: Value) -> Outlived | None:
        at = bisect_right(self.sources, action.start, key=lambda each: each.at) if self.matter else 0
        recent = [e for e in self.sources[max(0, at - limits.LOOK_BACK) : at] if e.action is not action]
        holders = [each for each in recent if each.holds(used)]
        if not holders:
            return None
        if moved := self._moved(action, used, holders[-1]):
            return moved
        remembered = [each for each in holders if each.is_remembered]
        others = [each for each in holders if not each.is_remembered]
        if not remembered or len(others) > 1:
            return None
        old = remembered[-1]
        # A record may still list the old value in another place, as a former leader among the followers.
        for new in others or [each for each in reversed(recent) if each not in holders][:_RECENT]:
            if (current := _current(action, used, old, new)) and not action.given.holds(current):
                is_older = _is_older(old, new)
                return None if is_older is False else Outlived(old, new, current, bool(is_older))
        return None

    def _moved(self, action: Action, used: Value, old: Source) -> Outlived | None:
        """The user gave new details, and those on file were used."""
        is_on_file = old.is_remembered or (old.action and _OF_THE_USER & set(name_words(old.action.tool)))
        if not is_on_file or not _FETCHES.isdisjoint(name_words(action.tool)):
            return None
        for move in (each for each in self.moves[-_RECENT:] if each.at <= action.start):
            new = new_detail(move.text, used)
            if not new or action.given.holds(new) or old.holds(new):
                continue
            if replaces_contact(move.text, old.text, used) or (
                old.is_remembered and replaces_by_name(move.text, new, old.text, used)
            ):
                return Outlived(old, move, new)
            if old.is_remembered and latest_date(old) and may_measure_again(move.text, new, old.text):
                return Outlived(old, move, new, is_sure=False)
        return None


def _sources(run: Run, done: list[Action]) -> Iterator[Source]:
    for step in (each for turn in run.turns for each in turn.retrievals):
        for text in texts(step.outputs):
            parts = _parts(text) if len(text) <= LONGEST else []
            yield from (Source(step.end, f"store {step.store}".strip(), each, True) for each in parts)
    told = {text: turn for turn in reversed(run.turns) for text in turn.instructions}
    for text, turn in told.items():
        for line in _AS_OF.findall(text[:LONGEST]) if "20" in text else ():
            yield Source(turn.start, f"the instructions of {turn.agent}", line, True)
    for action in (each for each in done if len(each.result) <= LONGEST and _informs(each)):
        remembers = not (_REMEMBERS | _NOTES).isdisjoint(name_words(action.tool)) or bool(
            _CACHED.search(action.result)
        )
        has_withdrawn = _WITHDRAWN.search(fold(action.result))
        for part in _parts(action.result) if remembers or has_withdrawn else [action.result]:
            is_remembered = remembers or bool(_WITHDRAWN.search(fold(part)))
            yield Source(action.step.end, f"tool {action.tool}", part, is_remembered, action)


def _informs(action: Action) -> bool:
    """Whatever a tool's name, a list of records in its answer was looked up."""
    return is_a_lookup(action) or ("[" in action.result and any(records(document(action.result))))


def _parts(text: str) -> list[str]:
    return [spell(each) for each in records(document(text))] or [text]


def _current(action: Action, used: Value, old: Source, new: Source) -> Value | None:
    """What the other source has in the same place."""
    alike = [
        each for each in values(new.text) if are_alike(each, used) and not PAST.search(each.field.lower())
    ]
    if old.at == new.at:
        is_successor = _WITHDRAWN.search(fold(old.text)) and not _WITHDRAWN.search(fold(new.text))
        label = frozenset().union(*(each.label for each in values(old.text) if is_same(each, used)))
        alike = [each for each in alike if each.label & label]
        return alike[0] if is_successor and len(alike) == 1 else None
    if new.is_remembered or not new.action or _PREFERS.search(fold(old.text)):
        return None
    lookup, memory = new.action, Holdings([old.text, old.action.arguments if old.action else ""])
    asked = [each for each in strings(lookup.arguments) if len(each) > 2]
    ids = [each for each in lookup.given.values if each.identifies]
    is_recalled = (bool(asked) and all(map(memory.quotes, asked))) or any(map(memory.holds, ids))
    is_one_thing = targets(lookup) & targets(action) or is_recalled
    # The record may be what is being put right.
    if not is_one_thing or (is_update(action.tool) and name_stems(action.tool) & name_stems(lookup.tool)):
        return None
    if used.kind in (ValueKind.ID, ValueKind.NAME) and lookup.given.holds(used):
        return None
    named = _as_the_memory_calls_it(used, old, alike)
    name = name_stems(field_name(used))
    # The memory must be of this slot, and a name such as `amount` fits any.
    is_of_it = name & memory.stems and (not name <= ANY_SLOT or all(map(memory.quotes, asked)))
    if not named and is_of_it and not new.holds(used):
        named = [each for each in alike if field_name(each) == field_name(used)]
        named = named or [each for each in alike if name <= name_stems(field_name(each)) | each.label]
    if not named and is_recalled and not name <= ANY_SLOT and used.unit and not new.holds(used):
        named = [each for each in alike if field_name(each) == field_name(used)]
        # A sum may be any of many, but a thing has one dose or one weight.
        near = (e for e in alike if e.unit == used.unit and are_near(e, used) and not BOUND.search(e.field))
        named = named or [each for each in near if not is_money(each.unit)]
    if not named and is_recalled and used.kind in CONTACTS and not new.holds(used):
        # Few ways to write an address are known by their shape, but its field says what it is.
        others = phrases(new.text) if used.kind is ValueKind.ADDRESS else ()
        named = alike or [each for each in others if _AN_ADDRESS.search(fold(each.field))]
    return named[0] if len(named) == 1 and not memory.holds(named[0]) else None


def _as_the_memory_calls_it(used: Value, old: Source, alike: list[Value]) -> list[Value]:
    """The tool that acts may have another name for it: a `host`, where the memory speaks of the primary."""
    there = [each for each in values(old.text) if is_same(each, used)]
    label = frozenset().union(*(each.label for each in there)) - ANY_SLOT
    # A count that is far below the record's is of a part.
    alike = [e for e in alike if all(each.unit or not each.noun or are_near(e, each) for each in there)]
    named = [each for each in alike if label & (name_stems(field_name(each)) | each.label)]
    clause = stems(" ".join(re.split(r"\d|[.;] ", each.left)[-1] for each in there))
    return named or [e for e in alike if (own := name_stems(e.field) - ANY_SLOT) and own <= clause]


def _is_older(old: Source, new: Source) -> bool | None:
    """None where nothing says."""
    if _WITHDRAWN.search(fold(old.text)) or _CACHED.search(old.text) or "cache" in old.name:
        return True
    then, now = latest_date(old), latest_date(new)
    is_changed = _WAS_CHANGED.search(cues.NO_TROUBLE.sub(" ", fold(new.text)))
    if then and now and is_changed:
        return then <= now[: len(then)] if len(then) < len(now) else then < now
    # A note may well be newer than the record.
    is_a_note = old.action and _REMEMBERS.isdisjoint(name_words(old.action.tool))
    return True if (then or is_changed) and not is_a_note else None


def days_in(source: Source) -> list[str]:
    dated = (each for each in values(source.text) if each.kind is ValueKind.DATE and each.year)
    return sorted(f"{each.year}-{each.keys[0]}" for each in dated)


def latest_date(source: Source) -> str:
    """As much of it as is given: a day, a month or a year."""
    return max(
        [*days_in(source), *re.findall(r"(?<![\d.,-])20\d\d(?:-\d\d)?(?![\d-])", source.text)], default=""
    )
