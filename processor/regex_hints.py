"""Strings that a text must hold for a pattern to match in it.

Python's engine tries a pattern at every character, unless it starts with a literal, and most of ours start
at a word's edge. Looking for a few substrings first is several times faster, and most texts have none.
"""

import re
from collections.abc import Iterator
from importlib import import_module
from itertools import groupby
from typing import Any

Hints = frozenset[str]

# The chance that a text of a few sentences holds a hint, by the hint's length, if that is in common letters.
_CHANCE = {1: 1.0, 2: 0.4, 3: 0.06, 4: 0.015}
_RARE = 0.005
_COMMON = frozenset("abcdefghijklmnopqrstuvwxyz0123456789 .,:-\"'")


def hints(source: str, flags: int = 0) -> Hints:
    """Every match has one of these in or beside it. Empty if none is known that would save time."""
    try:
        # The parser is not public. Should it change, patterns only go without hints.
        parsed = import_module("re._parser").parse(source, flags)
        found = frozenset() if parsed.state.flags & re.I else _best(parsed)
    except (ImportError, AttributeError, TypeError, ValueError):
        return frozenset()
    needed = frozenset(each for each in found if not any(other in each for other in found - {each}))
    return needed if _cost(needed) < 1 else frozenset()


def _best(sequence: Any) -> Hints:
    return min(filter(None, _choices(sequence)), key=_cost, default=frozenset())


def _choices(sequence: Any) -> Iterator[Hints]:
    """Each part of a sequence has to match, so the hints of any one will do."""
    for is_literal, parts in groupby(sequence, key=lambda part: part[0].name == "LITERAL"):
        if is_literal:
            yield frozenset(["".join(chr(code) for _, code in parts)])
        else:
            yield from (_of_part(operator.name, argument) for operator, argument in parts)


def _of_part(operator: str, argument: Any) -> Hints:
    match operator, argument:
        case "BRANCH", (_, branches) if all(found := list(map(_best, branches))):
            return frozenset().union(*found)
        case "SUBPATTERN", (_, added_flags, _, inner) if not added_flags & re.I:
            return _best(inner)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT", (least, _, inner) if least:
            return _best(inner)
        case "ASSERT", (_, inner):
            return _best(inner)
        case "IN", members if all(kind.name == "LITERAL" for kind, _ in members):
            return frozenset(chr(code) for _, code in members)
    return frozenset()


def _cost(found: Hints) -> float:
    # Text of one script is passed over at once for a hint in another.
    plain = (each for each in found if each.isascii())
    return sum(_CHANCE.get(len(each), _RARE) * (1 if _COMMON.issuperset(each) else 0.3) for each in plain)
