"""Strings that a text must hold for a pattern to match in it.

Python's engine tries a pattern at every character, unless it starts with a literal, and most of ours start
at a word's edge. Looking for a few substrings first is several times faster, and most texts have none. The
source is skimmed here, since `re` takes longer to parse it than a short command can spare.
"""

import re
from collections.abc import Iterator
from math import inf
from operator import itemgetter

Hints = frozenset[str]
_Choice = tuple[float, list[str]]
"""Hints, and the chance that a text holds one."""

# The chance that a text of a few sentences holds a hint, by the hint's length, if that is in common letters.
_CHANCE = {1: 1.0, 2: 0.4, 3: 0.06, 4: 0.015}
_RARE = 0.005
_COMMON = frozenset("abcdefghijklmnopqrstuvwxyz0123456789 .,:-\"'")
_NONE: _Choice = (inf, [])
_TOKEN = re.compile(
    r"(?:(?P<words>[^\\\[().?*+{^$]+)"
    r"|(?P<opening>\((?:\?(?:[:>]|<?[=!]|P<\w+>|-?i:)|(?!\?)))"
    r"|(?P<other>[).^$]|\[\^?\]?+(?:[^\]\\]|\\.)*+\]|\\(?:u....|x..|[1-9](?!\d)|[^UN\d]))"
    r"|(?P<unknown>.))"
    r"(?P<repeat>(?:[?*+]|\{(?=[\d,])\d*,?\d*\})[?+]?)?",
    re.DOTALL,
)
_PROVING_NOTHING = ("(?!", "(?<!", "(?i:")


class _UnknownSyntaxError(Exception):
    pass


def hints(source: str, flags: int = 0) -> Hints:
    """Every match has one of these in or beside it. Empty if none is known that would save time."""
    if flags & (re.IGNORECASE | re.VERBOSE):
        return frozenset()
    try:
        (chance, found), _ = _of_group(iter(_TOKEN.findall(source)))
    except _UnknownSyntaxError:
        return frozenset()
    return frozenset(found if chance < 1 else ())


def _of_group(tokens: Iterator[tuple[str, ...]]) -> tuple[_Choice, str]:
    """Reads up to the group's end, and gives how it repeats too.

    Each part of a branch has to match, so the hints of any one will do. Any branch may, so all are needed.
    """
    branches = [_NONE]
    for words, opening, other, unknown, repeat in tokens:
        if words:
            first, *rest = (words[:-1] if _is_optional(repeat) else words).split("|")
            branches[-1] = min(branches[-1], _of_text(first), key=itemgetter(0))
            branches += map(_of_text, rest)
            continue
        if unknown:
            raise _UnknownSyntaxError
        if other == ")":
            break
        part, times = _of_group(tokens) if opening else (_of_symbol(other), repeat)
        if part[0] < branches[-1][0] and opening not in _PROVING_NOTHING and not _is_optional(times):
            branches[-1] = part
    else:
        repeat = ""
    return (sum(map(itemgetter(0), branches)), [hint for _, found in branches for hint in found]), repeat


def _is_optional(repeat: str) -> bool:
    return repeat.startswith(("?", "*", "{0", "{,"))


def _of_symbol(symbol: str) -> _Choice:
    if symbol[0] == "\\":
        return _NONE if symbol[1].isalnum() else _of_text(symbol[1])
    members = symbol[1:-1]
    if not members or members[0] == "^" or "\\" in members or "-" in members[1:-1]:
        return _NONE
    return sum(_of_text(each)[0] for each in members), list(members)


def _of_text(text: str) -> _Choice:
    if not text:
        return _NONE
    # Text of one script is passed over at once for a hint in another.
    chance = _CHANCE.get(len(text), _RARE) * (1 if _COMMON.issuperset(text) else 0.3) if text.isascii() else 0
    return chance, [text]
