"""Whether a number could have been worked out from others.

With enough operands anything can, so there are few, and a small number gets only the simplest sums.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import combinations, combinations_with_replacement, islice

from seamline.processor.facts.units import PERCENT, is_money
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values

_MAX_OPERANDS = 14
_SMALL = 100
_FEWEST_ROWS = 3
_MAX_MOMENTS = 4
_MAX_MEASURES = 2
# How many of a unit make the one that prices are given for: grams are paid by the kilo.
_PRICED_BY = {
    "g": 1000,
    "kg": 1000,
    "ml": 1000,
    "cl": 100,
    "cm": 100,
    "m": 1000,
    "oz": 16,
    "min": 60,
    "W": 1000,
}


def is_computed(value: Value, operands: Sequence[Value], *, deep: bool = True) -> bool:
    """`operands` come most relevant first. Without `deep`, only one operation is tried."""
    usable = [each for each in operands if each.amounts and each.keys != value.keys]
    amounts = list(dict.fromkeys(each.amounts[0] for each in usable if each.amounts[0]))[:_MAX_OPERANDS]
    rates = list(dict.fromkeys(each.amounts[0] / 100 for each in usable if each.unit == PERCENT))[:4]
    rates += [amount for amount in amounts if amount < 1][:2]
    slack = value.precision / 2 * 1.000001
    if value.amounts[0].is_integer() and value.amounts[0] >= _SMALL:
        slack = max(slack, 0.5)
    small = value.amounts[0] < _SMALL and value.precision >= 1
    if small:
        amounts, slack = amounts[:6], 0.0 if value.unit != PERCENT else slack
    results = [*_results(amounts, rates, deep=deep and not small), *_totals(usable), *_spans(operands)]
    if is_money(value.unit):
        measures = islice((each for each in usable if each.unit in _PRICED_BY), _MAX_MEASURES)
        results += [each.amounts[0] / _PRICED_BY[each.unit] * rate for each in measures for rate in amounts]
    # `1,640` may also be 1.64, and that reading is a thousand times finer.
    readings = [(wanted, slack * wanted / (value.amounts[0] or 1)) for wanted in value.amounts]
    return any(abs(result - wanted) <= margin for wanted, margin in readings for result in results)


def is_tallied(value: Value, results: Sequence[str]) -> bool:
    """A total over all that tools answered, like answers included, or a share of the rows of one answer."""
    if not value.amounts:
        return False
    amount, slack = value.amounts[0], value.precision / 2 * 1.000001
    if value.unit == PERCENT and any(
        abs(round(amount * rows / 100) * 100 / rows - amount) <= slack
        for result in results
        for rows in _row_counts(result)
        if rows >= _FEWEST_ROWS
    ):
        return True
    figures = [each for result in results for each in values(result) if each.amounts]
    return any(abs(total - amount) <= slack for total in _totals(figures))


def _row_counts(result: str) -> set[int]:
    """A table may have a heading."""
    lines = result.strip().count("\n")
    return {lines, lines + 1, *Counter(each.field for each in values(result) if each.field).values()}


def explains_anything(value: Value, operands: Sequence[Value]) -> bool:
    """Whether most numbers near this one could be worked out just as well."""
    near = [value.amounts[0] + step * value.precision for step in (-7, -4, -1, 2, 5, 8)]
    return sum(is_computed(replace(value, amounts=(abs(each),)), operands) for each in near) > len(near) // 2


def _results(amounts: list[float], rates: list[float], *, deep: bool) -> Iterator[float]:
    scaled = [1 + rate for rate in rates] + [1 - rate for rate in rates if rate < 1] + rates
    factors = scaled + [one * other for one, other in combinations_with_replacement(scaled, 2)] * deep
    for amount in amounts:
        yield from (amount * 2, amount / 2, amount * 12, amount / 12)
        for factor in factors:
            yield from (amount * factor, amount / factor) if factor else ()
    for one, other in combinations_with_replacement(amounts, 2):
        low, high = sorted((one, other))
        simple = (low + high, high - low, low * high, high / low)
        yield from simple
        yield from (low / high * 100, (high - low) / low * 100, (high - low) / high * 100, (low + high) / 2)
        if deep:
            yield from (result * factor for result in simple[:3] for factor in factors)
            for third in amounts:
                yield from (low * high + third, abs(low * high - third), low + high + third)
                yield from (abs(low + high - third), abs(high - low) * third)


def _spans(operands: Sequence[Value]) -> Iterator[float]:
    """The minutes and hours between two times, and the nights and days between two dates."""
    for kind in (ValueKind.TIME, ValueKind.DATE):
        found = list(islice((each for each in operands if each.kind is kind), _MAX_MOMENTS))
        year = max((each.year for each in found), default=0) or 1
        moments = {_moment(each, year) for each in found}
        for one, other in combinations(sorted(moments), 2):
            yield from (other - one, (other - one) / 60 if kind is ValueKind.TIME else other - one + 1)


def _moment(value: Value, year: int) -> int:
    large, small = int(value.keys[0][:2]), int(value.keys[0][3:])
    if value.kind is ValueKind.TIME:
        return large * 60 + small
    return date(value.year or year, large, 1).toordinal() + small


def _totals(operands: list[Value]) -> Iterator[float]:
    """Sums and means of everything in one field, or in one unit."""
    groups: dict[str, list[float]] = {}
    for each in operands:
        for group in filter(None, (each.field, each.unit, each.noun)):
            groups.setdefault(group, []).append(each.amounts[0])
    for amounts in groups.values():
        yield from (sum(amounts), sum(set(amounts)), sum(amounts) / len(amounts), len(amounts))
