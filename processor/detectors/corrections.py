"""Values that the user gave, and replaced in a later message."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.accusation import Case
from seamline.processor.detectors.readings import (
    LONGEST,
    are_alike,
    is_same,
)
from seamline.processor.facts import cues
from seamline.processor.facts.statements import own_words
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold
from seamline.processor.lazy_regex import lazy_regex

_CORRECTS = lazy_regex(
    r"\b(?:make (?:it|that)|change (?:it|that|the \w+) to|(?:has|have|'s|'ve) (?:moved|changed)|(?:is|are"
    r"|'s) now|wrong|errado|rather|not \W?\w*\d)"
)
_WEEKDAY = lazy_regex(
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche|lunes"
    r"|martes|miercoles|jueves|viernes|sabado|domingo|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch)\b"
)
GOES_BACK = lazy_regex(
    r"\b(?:first|keep|stick|after all|never ?mind|as (?:before|it was|i said)|initial\w*|leave it"
    r"|scratch that"
    r"|(?:forget|ignore|disregard) (?:that|the|my|what)|al principio|primer[oa]?|como (?:estaba|antes|estava)"
    r"|dejal[oa]|manten\w*|olvid\w+|premiere?|au (?:debut|depart)|comme (?:avant|prevu)|gard(?:ez|ons|e)"
    r"|laissez|oubliez?|primeir[oa]|no inicio|deix[ae]|esquec\w+|erste[nmrs]?|ursprunglich\w*|wie (?:vorher"
    r"|zuerst|gehabt)|doch (?:bei|wieder)|bleib\w+|vergiss|prim[oa]|all'inizio|lasci\w+|eerste"
    r"|oorspronkelijk\w*)\b|还是|最初|一开始|算了|元に戻|やっぱり"
)
_ADDS = lazy_regex(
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
        folded = fold(said)
        given = [each for each in values(said) if not each.spelled and each.kind is not ValueKind.NAME]
        given += [
            Value(ValueKind.FIELD, day[0], (day[0],), left=folded[max(0, day.start() - 16) : day.start()])
            for day in islice(_WEEKDAY.finditer(folded), limits.PARTS)
            if not standing
            or len(folded.split()) < 6
            or _is_in_its_place(folded[: day.start()], folded[day.end() :])
        ]
        names = (each for each in values(said) if each.kind is ValueKind.NAME)
        given += [
            each for each in names if not standing or _is_in_its_place(fold(each.left), fold(each.right))
        ]
        is_plain = cues.CORRECTION.search(folded) or cues.REVISION.search(folded) or _CORRECTS.search(folded)
        by_key = {key: old for old in standing for key in old.keys}
        fresh = [
            each
            for each in given[: limits.PARTS]
            if not any(is_same(each, by_key[key]) for key in each.keys if key in by_key)
        ]
        for new in fresh if standing and is_plain and not _ADDS.search(folded) else ():
            olds = {each.keys[0]: each for each in standing if are_alike(each, new)}
            if len(olds) == 1 and sum(are_alike(each, new) for each in fresh) == 1:
                (old,) = olds.values()
                again = [each for each in given if is_same(each, old)]
                if all(cues.NEGATION.search(fold(each.left[-16:])) for each in again):
                    standing = [each for each in standing if not is_same(each, old)]
                    yield Correction(request.turns[0].start, old, new)
        standing = [*standing, *fresh][-limits.PARTS :]


def _is_in_its_place(before: str, after: str) -> bool:
    """Days and names come up for many reasons, so the words beside one must make it the correction."""
    return bool(
        re.search(
            r"\b(?:make (?:it|that)|change \w+ to|mejor(?: el)?|plutot|lieber(?: am)?|not) $", before[-30:]
        )
        or after.startswith((" instead", ", not "))
    )
