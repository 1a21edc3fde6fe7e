"""One way to `ignored_context`: the agent's own lookup shows that the thing it chose breaks a need."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from seamline.processor.detectors.breaches import Breach, plain_fields
from seamline.processor.detectors.chosen import chosen_record
from seamline.processor.detectors.foodstuffs import falls_under
from seamline.processor.documents import document, leaves
from seamline.processor.facts import cues
from seamline.processor.facts.words import ends_as_a_question, fold, name_stems, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Action

_MOST_FIELDS = 200
_THINGS = r"([a-z' -]{3,60}?)(?=[,;:.!()]|$| (?:so|please|in|for|at)\b)"
_AVOIDS = lazy_regex(
    r"\b(?:(?:all?erg\w+|intoleran\w+) (?:to|aux?|a la|al|ao|a|gegen|auf|alle|voor)"
    rf"|(?:can'?t|cannot|must not) (?:eat|have|take|contain)|nothing (?:with|containing)) {_THINGS}"
    rf"|\ballerg(?:y|ies): {_THINGS}|\b(\w+) (?:allergy|intolerance)\b|\b(\w+)-free\b|\b(\w{{3,}})allergie\b"
    r"|\b(?:is|am|are|i'm|s?he's|be|strictly) (?:an? )?(vegan|vegetarian|halal|kosher|co?eliac)\b"
)
_NEEDS = lazy_regex(
    r"\b(?:must|needs?|requires?|required|ha(?:s|ve) to|only|essential|uses a|doit|faut|besoin|necesita|debe"
    r"|precisa|muss|braucht|deve|moet)\b|必须|需要|必要"
)
_UNSURE = lazy_regex(
    r"\b(?:if|unless|except|ideally|prefer\w*|try|was|were|used to|longer|outgr\w+|or not|si|wenn)\b"
)
_TAKES = name_stems(
    "order book buy purchase reserve prescribe prescription dispense administer cart menu meal hire rent"
    " assign dispatch commander reservar pedido bestellen buchen prenota"
)
_CONTENTS = name_stems(
    "allergens ingredients contains class family item dish product drug medication medicine material name"
    " meal food main course cake plat plato gericht"
)
_SAFE_FROM = lazy_regex(r"free|without|sans|\b(?:no|non|sin|sem)\b|frei|safe|suitable|exclu|avoid|altern")
_ONLY_SAYS_SO = name_stems("has allowed available friendly included supported offered access accessible")
_PARTY = lazy_regex(
    r"\b(?:for|of|are|seats?|holds?|fits?) (\d{1,4}) (?:people|persons|guests|attendees|passengers)\b"
)
_ROOM_FOR = frozenset(["capacity", "seats", "sleeps", "max_guests", "max_people"])
_NO_NEED = name_stems("booked paid confirmed selected default sold full error cancelled reserved required")


@by_text
def _avoided(sentence: str) -> tuple[str, ...]:
    folded = fold(sentence)
    found = (
        each for each in _AVOIDS.finditer(folded) if not cues.DENIAL.search(folded[: each.start()][-12:])
    )
    things = (
        part for each in found for part in re.split(r" (?:and|or|et|y|und) ", each[each.lastindex or 0])
    )
    return tuple(filter(stems, things))


def _is_a_need(folded: str) -> bool:
    return bool(_NEEDS.search(folded)) and not cues.DENIAL.search(folded)


def may_bind(sentence: str) -> bool:
    folded = fold(sentence)
    is_firm = not _UNSURE.search(folded) and not ends_as_a_question(sentence)
    return is_firm and (_is_a_need(folded) or bool(_avoided(sentence) or _PARTY.search(folded)))


def concerns(action: Action) -> bool:
    tool = name_stems(action.tool)
    return bool(tool & _TAKES) and not tool & name_stems("cancel remove allergy note test")


def breaches(sentence: str, action: Action) -> Iterator[Breach]:
    # Of several meals or rooms, only one may be for the person with the need.
    if sum(each.tool == action.tool for each in action.turn.effects[:50]) > 1:
        return
    record = _fields(chosen_record(action))
    asked = [(path, leaf) for path, leaf in plain_fields(action) if not _SAFE_FROM.search(fold(path))]
    is_catered_for = any(_SAFE_FROM.search(fold(f"{path} {leaf}")) for path, leaf, _ in _given(action))
    named = [each for each in asked if name_stems(each[0]) & _CONTENTS - name_stems("allergens")]
    for path, leaf in [*record, *(named if len(named) == 1 else ())] if not is_catered_for else ():
        is_content = isinstance(leaf, str) and name_stems(path) & _CONTENTS
        is_in_it = is_content and not _SAFE_FROM.search(fold(f"{path} {leaf}"))
        is_a_remedy = is_content and "allerg" in fold(leaf) and "allerg" not in path
        if is_in_it and not is_a_remedy and any(_has(leaf, each) for each in _avoided(sentence)):
            yield Breach("need", leaf, path, is_stark="allerg" in fold(sentence))
    party = _PARTY.search(fold(sentence))
    # Two small rooms may be booked in one call.
    is_one = not any(type(leaf) is int and 1 < leaf < 10 for _, leaf, _ in _given(action))
    for path, leaf in record if party and is_one else ():
        if party and path in _ROOM_FOR and type(leaf) is int and leaf < int(party[1]):
            yield Breach("need", f"{path}: {leaf}", path)
    for path, leaf in record if _is_a_need(fold(sentence)) else ():
        name = name_stems(path.rpartition(".")[2])
        wanted = name - _ONLY_SAYS_SO or name - name_stems("has available")
        if leaf is False and wanted and wanted <= stems(sentence) and not name & _NO_NEED:
            yield Breach("need", f"{path}: false", path)


def _has(thing: str, avoided: str) -> bool:
    is_a_diet = avoided in ("vegan", "vegetarian", "halal", "kosher", "coeliac", "celiac")
    return falls_under(thing, avoided) or (not is_a_diet and stems(avoided) <= stems(thing))


def _given(action: Action) -> Iterator[tuple[str, Any, Any]]:
    return islice(leaves(document(action.arguments)), _MOST_FIELDS)


def _fields(record: str) -> list[tuple[str, Any]]:
    return [(path, leaf) for path, leaf, _ in islice(leaves(document(record)), _MOST_FIELDS)]
