"""A contract held against a receiver's state, where the payload itself is not at hand.

A state is the receiver's own. It may keep the payload under a key, beside fields of its own, or in a prompt.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from seamline.contracts.breach import Breach, Rule
from seamline.contracts.checking import distinct, schema_breaches, unmet
from seamline.contracts.contract import Contract
from seamline.contracts.needs import Sort, opened

_PARTS = 200
_ABOUT_OTHER_KEYS = ("breaks `maxProperties`", "breaks `unevaluatedProperties`")


def state_breaches(contract: Contract, state: Any) -> list[Breach]:
    """Of the terms about content."""
    state = opened(state)
    found = [*_off_schema(contract, state), *unmet(contract, state)]
    if isinstance(state, str):  # Prose can hold a field's value without its name.
        fields = {each.label for each in contract.needed if each.sort is Sort.FIELD}
        found = [each for each in found if each.rule is not Rule.MISSING or each.field not in fields]
    return distinct(found)


def _off_schema(contract: Contract, state: Any) -> list[Breach]:
    found = _own(contract, state)
    if not found or isinstance(state, str):
        return [] if _is_another_type(found) else found
    missing = [each.field for each in found if each.rule is Rule.MISSING and "." not in each.field]
    if len(missing) == 1 and not _own(contract, {missing[0]: state}) and _own(contract, {missing[0]: {}}):
        return []  # It kept what the payload's one key held.
    faulted = {each.field.partition(".")[0] for each in found}
    best = found
    for part in islice(_parts(state), _PARTS):
        if _is_another_type(found) or (isinstance(part, dict) and not faulted.isdisjoint(part)):
            best = min(best, _own(contract, part), key=lambda each: (_is_another_type(each), len(each)))
            if not best:
                break
    return best


def _own(contract: Contract, content: Any) -> list[Breach]:
    """Less what is only about keys that the schema does not know."""
    return [
        each
        for each in schema_breaches(contract, content, {})
        if each.rule is not Rule.FORBIDDEN and not each.detail.startswith(_ABOUT_OTHER_KEYS)
    ]


def _is_another_type(breaches: list[Breach]) -> bool:
    return any(each.rule is Rule.MISTYPED and not each.field for each in breaches)


def _parts(state: Any) -> Iterator[Any]:
    """Outermost first, and of a list the latest first."""
    level = [state]
    while level:
        holders = (each for each in level if isinstance(each, dict | list))
        inside = (
            item for each in holders for item in (each.values() if isinstance(each, dict) else each[::-1])
        )
        level = [opened(each) for each in islice(inside, _PARTS)]
        yield from level
