"""What is being looked for in a run's texts: a value in any spelling, a phrase, or a field's flag."""

import re
from functools import cached_property
from typing import NamedTuple

from seamline.processor.documents import document, leaves, spell, strings
from seamline.processor.facts import cues, units
from seamline.processor.facts.holdings import Holdings, same
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import UNSPACED, fold, sentences, share, squash, stems
from seamline.processor.lazy_regex import lazy_regex

_PIECE = lazy_regex(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_LETTER = rf"[^\W_{UNSPACED}]"
_MOST_PIECES = 400
_REWORDED_SHARE = 0.66
# `One` and `two` are too often idiom.
_LEAST_SPELLED = 3
_MEASURES = (ValueKind.NUMBER, ValueKind.DATE, ValueKind.TIME)


class Hit(NamedTuple):
    text: str
    """As it is spelled there."""
    field: str = ""
    exact: bool = True
    """False if it is rounded, converted or reworded."""


class Needle:
    """A phrase, whatever its case, accents, spacing and punctuation."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._hits: dict[tuple[str, bool], Hit | None] = {}

    def find(self, text: str, *, loosely: bool = False) -> Hit | None:
        # A history is replayed at every model call.
        if (text, loosely) not in self._hits:
            self._hits[text, loosely] = (
                (self.find(text) or self._loose(text)) if loosely else self._exact(text)
            )
        return self._hits[text, loosely]

    def among(self, texts: list[str] | tuple[str, ...]) -> Hit | None:
        """The latest exact mention, or else the latest loose one."""
        hits = (self.find(text, loosely=loosely) for loosely in (False, True) for text in reversed(texts))
        return next(filter(None, hits), None)

    @cached_property
    def _pattern(self) -> re.Pattern[str] | None:
        if not (pieces := _PIECE.findall(fold(self.text))[:_MOST_PIECES]):
            return None
        ends = (rf"(?<!{_LETTER})", rf"(?!{_LETTER})")
        start, end = (
            edge if re.match(_LETTER, pieces[at]) else "" for edge, at in zip(ends, (0, -1), strict=True)
        )
        return re.compile(start + r"[\W_]*+".join(map(re.escape, pieces)) + end)

    def _exact(self, text: str) -> Hit | None:
        for path, leaf, _ in leaves(document(text)) if self._pattern else ():
            plain = spell(leaf).replace("\\n", "  ")
            if self._pattern and (found := self._pattern.search(folded := fold(plain))):
                is_whole = len(folded) == len(plain) and squash(found[0]) != squash(self.text)
                return Hit(plain[found.start() : found.end()] if is_whole else self.text, path)
        return None

    def _loose(self, text: str) -> Hit | None:
        wanted = stems(self.text)
        if len(wanted) < 2 or share(wanted, stems(text)) < _REWORDED_SHARE:
            return None
        for sentence in (each for part in strings(text) for each in sentences(part)):
            if share(wanted, stems(sentence)) >= _REWORDED_SHARE and _is_like(self.text, sentence):
                return Hit(sentence, exact=False)
        return None


class ValueNeedle(Needle):
    def __init__(self, value: Value) -> None:
        super().__init__(_signed(value))
        self.value = value

    def _exact(self, text: str) -> Hit | None:
        for each in values(text):
            if self._is(each):
                return Hit(_signed(each), each.field)
        # An id can sit inside a path, and a name can open a sentence.
        return None if self.value.kind in _MEASURES else super()._exact(text)

    def _is(self, other: Value) -> bool:
        own = self.value
        if own.keys[0] not in other.keys and other.keys[0] not in own.keys:
            return False
        if own.kind in _MEASURES and other.kind not in (own.kind, ValueKind.ID):
            return False
        if other.spelled and not own.spelled and other.amounts[0] < _LEAST_SPELLED:
            return False
        return same(own, other) and units.agree(own.unit, other.unit)

    def _loose(self, text: str) -> Hit | None:
        # A bare number is near too many others.
        if not self.value.unit or not Holdings([text]).holds(self.value):
            return None
        for each in values(text):
            if each.unit and each.keys != self.value.keys and Holdings([each.text]).holds(self.value):
                return Hit(each.text, each.field, exact=False)
        return None


class FlagNeedle(Needle):
    """`true` means nothing away from its field."""

    def __init__(self, field: str, text: str) -> None:
        super().__init__(text)
        self._name = field.rpartition(".")[2]

    def _exact(self, text: str) -> Hit | None:
        for path, leaf, _ in leaves(document(text)):
            if is_field(self._name, path) and spell(leaf).lower() == self.text:
                return Hit(self.text, path)
        return None


def needle(text: str, field: str = "") -> Needle:
    """For a value if that is all that the text is, or else for a phrase."""
    if field and text.lower() in ("true", "false"):
        return FlagNeedle(field, text.lower())
    found = values(text) if isinstance(document(text), str) else ()
    if len(found) == 1 and squash(found[0].text) == squash(text):
        return ValueNeedle(found[0])
    return Needle(text)


def is_field(name: str, path: str) -> bool:
    """`total`, `order.total` and `Order.Total` all name `result.order.total`; `orderId` names `order_id`."""
    asked = [squash(part) for part in name.split(".")]
    return all(asked) and [squash(part) for part in path.split(".")[-len(asked) :]] == asked


def _signed(value: Value) -> str:
    return "-" + value.text if value.negative and value.kind is ValueKind.NUMBER else value.text


def _is_like(phrase: str, sentence: str) -> bool:
    """The same words say something else with another number, or without their `not`."""
    held = Holdings([sentence])
    keeps_sense = not cues.NEGATION.search(fold(phrase)) or bool(cues.NEGATION.search(fold(sentence)))
    return keeps_sense and all(held.holds(value) for value in values(phrase) if not value.spelled)
