"""Values that the user gave, and replaced in a later message."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.accusation import Case
from seamline.processor.detectors.readings import (
    LONGEST,
    is_same,
)
from seamline.processor.facts import cues, units
from seamline.processor.facts.statements import own_words
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold

_CORRECTS = re.compile(
    r"\b(?:make (?:it|that)|change (?:it|that|the \w+) to|(?:has|have|'s|'ve) (?:moved|changed)|(?:is|are"
    r"|'s) now|wrong|errado|rather|not \W?\w*\d)"
)
_ADDS = re.compile(
    r"\b(?:also|too|as well|another|second|both|add|plus|aussi|tambien|tambem|auch|anche)\b|也|还|再"
)


class Correction(NamedTuple):
    at: int
    old: Value
    new: Value


def corrections(case: Case) -> Iterator[Correction]:
    """A later message that corrects, and has one new value where the user had given one of that sort."""
    standing: list[Value] = []
    for request in case.run.requests if len(case.run.requests) > 1 else ():
        said = own_words("\n".join(request.said)[:LONGEST])
        given = [each for each in values(said) if not each.spelled and each.kind is not ValueKind.NAME]
        folded = fold(said)
        is_plain = cues.CORRECTION.search(folded) or cues.REVISION.search(folded) or _CORRECTS.search(folded)
        fresh = [each for each in given[: limits.PARTS] if not any(is_same(each, old) for old in standing)]
        for new in fresh if standing and is_plain and not _ADDS.search(folded) else ():
            olds = {each.keys[0]: each for each in standing if _are_alike(each, new)}
            if len(olds) == 1 and sum(_are_alike(each, new) for each in fresh) == 1:
                (old,) = olds.values()
                again = [each for each in given if is_same(each, old)]
                if all(cues.NEGATION.search(fold(each.left[-16:])) for each in again):
                    standing = [each for each in standing if not is_same(each, old)]
                    yield Correction(request.turns[0].start, old, new)
        standing = [*standing, *fresh][-limits.PARTS :]


def _are_alike(one: Value, other: Value) -> bool:
    if one.kind is not other.kind:
        return False
    if one.kind is ValueKind.NUMBER:
        nouns_agree = bool(one.unit) or not (one.noun and other.noun) or one.noun == other.noun
        return units.agree(one.unit, other.unit) and nouns_agree and one.identifies == other.identifies
    return one.kind is not ValueKind.ID or re.sub(r"\d", "", one.keys[0]) == re.sub(r"\d", "", other.keys[0])
