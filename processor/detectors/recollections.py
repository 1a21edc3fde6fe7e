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
from seamline.processor.detectors.readings import (
    CONTACTS,
    LONGEST,
    PAST,
    are_alike,
    field_name,
    is_same,
    is_update,
    records,
)
from seamline.processor.documents import document, spell, strings
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import own_words
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, name_words, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action, Run, texts
from seamline.processor.steps import Role

_RECENT = 8
_REMEMBERS = frozenset("memory memories memoire memoria recall cache cached snapshot scratchpad".split())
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
    r"updated|changed|revised|modifi|amended|reduced|increased|actualiz|atualiz|geandert|aggiornat"
    r"|gewijzigd|更新|変更"
)
_AS_OF = lazy_regex(r"(?:\b\w{1,20} ){0,4}(?:[Aa]s of|[Ll]ast updated):? \d{4}-\d\d.{0,500}")
_PREFERS = lazy_regex(
    r"\b(?:prefer\w*|always|asked|wants?|agreed|negotiated|exception|overrid\w+|discount\w*|contract\w*"
    r"|agreement|policy|terms)\b"
)
_HAS_MOVED = lazy_regex(
    r"\b(?:(?:i|we)(?:'ve| have)? (?:just |recently )?moved|(?:my|our) new (?:\w+ )?(?:address|number|phone"
    r"|e-?mail)"
    r"|demenage|me (?:he )?mud\w+|mudei|umgezogen|traslocato|verhuisd)\b|搬家|搬到|引っ越"
)
_ANY_SLOT = stems("amount total value date time quantity qty number count id code")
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
        said = ((each.turns[0].start, text[:LONGEST]) for each in run.requests for text in each.said)
        self.moves = [
            Source(at, "the user", own_words(text), False)
            for at, text in said
            if _HAS_MOVED.search(fold(text))
        ]
        self.matter = bool(self.moves) or any(each.is_remembered for each in self.sources)

    def outlived(self, action: Action, used: Value) -> Outlived | None:
        at = bisect_right(self.sources, action.start, key=lambda each: each.at) if self.matter else 0
        recent = self.sources[max(0, at - limits.LOOK_BACK) : at]
        holders = [each for each in recent if each.holds(used)]
        if not holders:
            return None
        if moved := self._moved(action, used, holders):
            return moved
        if not all(each.is_remembered for each in holders):
            return None
        old = holders[-1]
        for new in [each for each in reversed(recent) if each not in holders][:_RECENT]:
            if (current := _current(action, used, old, new)) and not action.given.holds(current):
                is_older = _is_older(old, new)
                return None if is_older is False else Outlived(old, new, current, bool(is_older))
        return None

    def _moved(self, action: Action, used: Value, holders: list[Source]) -> Outlived | None:
        """The user gave new details, and those on file were used."""
        old = holders[-1]
        is_on_file = old.is_remembered or (old.action and _OF_THE_USER & set(name_words(old.action.tool)))
        if (
            used.kind not in CONTACTS
            or not is_on_file
            or sum(e.kind is used.kind for e in values(old.text)) > 1
        ):
            return None
        if not _FETCHES.isdisjoint(name_words(action.tool)):
            return None
        for move in (each for each in self.moves[-_RECENT:] if each.at <= action.start):
            given = [each for each in values(move.text) if each.kind is used.kind]
            if len(given) == 1 and not is_same(given[0], used) and not action.given.holds(given[0]):
                return Outlived(old, move, given[0])
        return None


def _sources(run: Run, done: list[Action]) -> Iterator[Source]:
    for step in (each for turn in run.turns for each in turn.retrievals):
        for text in texts(step.outputs):
            parts = _parts(text) if len(text) <= LONGEST else []
            yield from (Source(step.end, f"store {step.store}".strip(), each, True) for each in parts)
    told = {
        text: turn for turn in reversed(run.turns) for text in texts(turn.exchanges[0].inputs, Role.SYSTEM)
    }
    for text, turn in told.items():
        for line in _AS_OF.findall(text[:LONGEST]):
            yield Source(turn.start, f"the instructions of {turn.agent}", line, True)
    for action in (each for each in done if not each.has_effect and len(each.result) <= LONGEST):
        remembers = not _REMEMBERS.isdisjoint(name_words(action.tool)) or bool(_CACHED.search(action.result))
        has_withdrawn = _WITHDRAWN.search(fold(action.result))
        for part in _parts(action.result) if remembers or has_withdrawn else [action.result]:
            is_remembered = remembers or bool(_WITHDRAWN.search(fold(part)))
            yield Source(action.step.end, f"tool {action.tool}", part, is_remembered, action)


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
    is_one_thing = targets(lookup) & targets(action) or (asked and all(map(memory.quotes, asked)))
    # The record may be what is being put right.
    if not is_one_thing or (is_update(action.tool) and name_stems(action.tool) & name_stems(lookup.tool)):
        return None
    if used.kind is ValueKind.ID and lookup.given.holds(used):
        return None
    name = name_stems(field_name(used))
    # The memory must be of this slot, and a name such as `amount` fits any.
    if not name & memory.stems or (name <= _ANY_SLOT and not all(map(memory.quotes, asked))):
        return None
    named = [each for each in alike if field_name(each) == field_name(used)]
    named = named or [each for each in alike if name and name <= name_stems(field_name(each)) | each.label]
    return named[0] if len(named) == 1 and not memory.holds(named[0]) else None


def _is_older(old: Source, new: Source) -> bool | None:
    """None where nothing says."""
    if _WITHDRAWN.search(fold(old.text)) or _CACHED.search(old.text) or "cache" in old.name:
        return True
    then, now = _latest(old), _latest(new)
    is_changed = _WAS_CHANGED.search(cues.NO_TROUBLE.sub(" ", fold(new.text)))
    if then and now and is_changed:
        return then < now
    return True if then or is_changed else None


def _latest(source: Source) -> str:
    return max(re.findall(r"\b\d{4}-\d\d(?:-\d\d)?", source.text), default="")
