"""What a set of texts holds, whatever the spelling."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from weakref import ref

from seamline.processor.facts import units
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import name_stems, prose, squash, stems
from seamline.processor.memo import by_texts

# Shorter strings turn up inside others by chance.
_SHORTEST_SUBSTRING = 4
# Looking for a value inside other words costs the length of the text, so it is rationed.
_SEARCH_BUDGET = 200_000_000
# An index of less text than this is cheaper to keep than to share.
_SHARED_FROM = 1000


class _Index:
    def __init__(self, texts: tuple[str, ...]) -> None:
        self.texts = texts
        self.last_quote = 0

    @cached_property
    def stems(self) -> frozenset[str]:
        return stems(self.texts[0]) if len(self.texts) == 1 else frozenset().union(*map(stems, self.texts))

    @cached_property
    def squashed(self) -> str:
        return "|".join(squash(prose(text)) for text in self.texts)

    @cached_property
    def by_key(self) -> dict[str, tuple[Value, ...]]:
        """One value for each unit and year that a key comes with."""
        index: dict[str, tuple[Value, ...]] = {}
        for value in chain.from_iterable(map(values, self.texts)):
            for key in value.keys:
                held = index.get(key, ())
                if not held or not any(each.unit == value.unit and each.year == value.year for each in held):
                    index[key] = (*held, value)
        return index

    @cached_property
    def by_unit(self) -> dict[str, list[tuple[float, float]]]:
        index: dict[str, set[tuple[float, float]]] = {}
        for value in chain.from_iterable(map(values, self.texts)):
            if value.amounts:
                index.setdefault(value.unit, set()).add((value.amounts[0], value.precision))
        return {unit: sorted(amounts) for unit, amounts in index.items()}


_shared_index = by_texts(_Index)


class Holdings:
    """Handoffs keep these for a whole run, so a large index is only borrowed."""

    __slots__ = ("_borrowed", "_own", "_searched", "_values", "texts")

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = tuple(filter(None, dict.fromkeys(texts)))
        self._searched = 0
        self._values: tuple[Value, ...] | None = None
        self._own: _Index | None = None
        self._borrowed: ref[_Index] | None = None

    @property
    def values(self) -> tuple[Value, ...]:
        if self._values is None:
            found = map(values, self.texts)
            self._values = next(found) if len(self.texts) == 1 else tuple(chain.from_iterable(found))
        return self._values

    @property
    def stems(self) -> frozenset[str]:
        return self._index.stems

    @property
    def _index(self) -> _Index:
        if index := self._own or (self._borrowed and self._borrowed()):
            return index
        if sum(map(len, self.texts)) < _SHARED_FROM:
            index = self._own = _Index(self.texts)
        else:
            index = _shared_index(self.texts)
            self._borrowed = ref(index)
        return index

    def quotes(self, text: str) -> bool:
        index, wanted = self._index, squash(prose(text))
        # The parts of one message are asked for in order, so going on from the last keeps that linear.
        at = index.squashed.find(wanted, index.last_quote)
        if at < 0 < index.last_quote:
            at = index.squashed.find(wanted, 0, index.last_quote + len(wanted))
        index.last_quote = index.last_quote if at < 0 else at
        return at >= 0

    def holds(self, value: Value) -> bool:
        for key in value.keys:
            for other in self._index.by_key.get(key, ()):
                if same(value, other):
                    return True
        if value.kind is ValueKind.NUMBER:
            return self._holds_amount(value) or (value.identifies and self._contains(value.keys[0]))
        if value.kind in (ValueKind.DATE, ValueKind.TIME):
            return False
        if value.text in ("true", "false"):
            return bool(name_stems(value.field.rpartition(".")[2]) & self.stems)
        if value.kind in (ValueKind.NAME, ValueKind.FIELD) and (parts := stems(value.text)):
            return parts <= self.stems
        return self._contains(value.keys[0])

    def _contains(self, key: str) -> bool:
        squashed = self._index.squashed
        self._searched += len(squashed)
        if self._searched > _SEARCH_BUDGET or (len(key) < _SHORTEST_SUBSTRING and key.isdecimal()):
            return False
        return key in squashed

    def _holds_amount(self, value: Value) -> bool:
        """In another unit, or rounded: numbers compare at the precision of the coarser one."""
        for unit, amounts in self._index.by_unit.items():
            # `2,150` may be 2.15, but that unlikely reading is not also rounded to 2.
            for amount in value.amounts[:1] if units.agree(value.unit, unit) else value.amounts:
                for wanted, precision in _in_unit(amount, value, unit):
                    at = bisect_left(amounts, (wanted, 0.0))
                    for other, other_precision in amounts[max(0, at - 2) : at + 2]:
                        slack = max(precision, other_precision) / 2
                        if abs(other - wanted) <= min(slack, max(other, wanted) * 0.1) * 1.000001:
                            return True
        return False


def same(one: Value, other: Value) -> bool:
    """For two values that share a key."""
    if one.year and other.year and one.year != other.year:
        return False
    return units.agree(one.unit, other.unit) or not units.comparable(one.unit, other.unit)


def _in_unit(amount: float, value: Value, unit: str) -> list[tuple[float, float]]:
    if units.agree(value.unit, unit):
        readings = [(amount, value.precision)]
        if value.unit == units.PERCENT and not unit:
            readings.append((amount / 100, value.precision / 100))
        elif unit == units.PERCENT and not value.unit and amount < 1:
            readings.append((amount * 100, value.precision * 100))
        return readings
    converted = units.convert(amount, value.unit, unit)
    step = units.convert(amount + value.precision, value.unit, unit)
    return [] if converted is None or step is None else [(converted, abs(step - converted))]
