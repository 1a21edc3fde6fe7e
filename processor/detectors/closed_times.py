"""One way to `ignored_context`: something is booked for a day or an hour that a sentence rules out."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from seamline.processor.detectors.bounds import is_the_deed
from seamline.processor.detectors.breaches import Breach, plain_fields
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import ends_as_a_question, fold, name_stems, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action

_DAY_NAMES = (
    "monday|lundi|lunes|segundas?-feira|montag|lunedi|maandag",
    "tuesday|mardi|martes|tercas?-feira|dienstag|martedi|dinsdag",
    "wednesday|mercredi|miercoles|quartas?-feira|mittwoch|mercoledi|woensdag",
    "thursday|jeudi|jueves|quintas?-feira|donnerstag|giovedi|donderdag",
    "friday|vendredi|viernes|sextas?-feira|freitag|venerdi|vrijdag",
    "saturday|samedi|sabado|samstag|sabato|zaterdag",
    "sunday|dimanche|domingo|sonntag|domenica|zondag",
)
_DAYS = {
    **{
        frozenset([day]): rf"\b(?:{names})s?\b|(?:周|星期){'一二三四五六日'[day]}|{'月火水木金土日'[day]}曜"
        for day, names in enumerate(_DAY_NAMES)
    },
    frozenset([5, 6]): r"\b(?:week-?ends?|fi[nm]e?s? de semana|wochenenden?|fine settimana)\b|周末|週末",
    frozenset(range(5)): r"\b(?:weekdays?|werktags|en semaine|entre semana|dias uteis)\b|工作日|平日",
}
_DAY = lazy_regex("|".join(f"({pattern})" for pattern in _DAYS.values()))
_SHUT = lazy_regex(
    r"\b(?:closed|shut|away|unavailable|absent|on (?:leave|holiday|vacation)|out of (?:the )?office|(?:is|am"
    r"|are) off|fully booked|(?:change|code|release) freeze|blackout|avoid|except|never|can'?t|cannot|(?:is"
    r"|are|do|does|wo|must)(?: not|n't)"
    r"|fermee?s?|absente?|sauf|jamais|cerrad[oa]s?|cierran?|fechad[oa]s?|fecha as|ausente|excepto|exceto"
    r"|nunca|geschlossen|ruhetag|abwesend|ausser|chius[oa]|tranne|gesloten|behalve|indisponi\w+)\b"
    r"|^(?:please )?(?:no|not|nothing|nobody|pas|nao|nicht|keine?|non|niet|geen)\b|不营业|休息|不在|定休"
    r"|休み|休業"
)
_EXCEPT = lazy_regex(
    r"\b(?:except\w*|other than|apart from|save for|barring|sauf|salvo|exceto|ausser|tranne|behalve"
    r"|emergenc\w+)\b"
)
_ONLY = lazy_regex(
    r"\b(?:only|uniquement|seulement|solo|solamente|somente|apenas|nur|soltanto|alleen)\b|只|のみ"
)
_CLAUSE = lazy_regex(r"[;，；(]|: | - |,? (?:but|so|mais|pero|mas|aber) |, (?!\w+days?\b|\d{4})")
_UNSURE = lazy_regex(
    r"\b(?:if|unless|ideally|prefer\w*|try|usually|normally|might|maybe|was|were|mind|matter|problem|forget"
    r"|then|that day|ideal|best|good|while|longer|si|wenn|falls|se)\b|如果|尽量"
    # One's own day off is the best day for an errand.
    r"|\bcan(?:'?t|not) wait\b"
    r"|\b(?:i|we|my (?:son|daughter|kids?)) (?:(?:am|is|are) off|do(?: not|n't) work)\b"
)
_PART_OF_DAY = lazy_regex(
    r"\b(?:mornings?|afternoons?|evenings?|nights?|lunch\w*|early|late|before|after|until|till|by|since|this"
    r"|next|last|matin|midi|soir|avant|apres|manana|tarde|manha|noche|noite|antes|hasta|ate|\w*mittags?"
    r"|abends?|vor|bis)\b|上午|下午|午前|午後"
)
_THROUGH = lazy_regex(
    r"(?:[-–]|\b(?:to|through|until|till|au|al|a|bis|hasta|ate|tot))(?: the| el)? ?$|[至到]$"
)
_NOT = (
    r"\b(?:no|not|nothing|never|can'?t|cannot|\w+n't|pas|rien|nada|nao|nicht|keine?|non|niet)\b(?: \S+){0,4} "
)
_EARLIER = r"(?:before|earlier than|avant|antes d\w+(?: las?)?|vor|prima d\w+|voor)"
_LATER = r"(?:after|later than|past|apres|despues de las?|depois d\w+|nach|dopo le|na)"
_ONWARDS = r"(?:ab|a partir d\w{1,3}(?: las?)?|dalle|vanaf)"
_JUST = r"\b(?:only|nur|erst|seulement|uniquement|solo|somente|alleen)(?: \S+){0,3} "
_FROM = lazy_regex(rf"(?:{_NOT}{_EARLIER}|{_JUST}(?:{_LATER}|{_ONWARDS})|\bfruhestens(?: um)?) $")
_UP_TO = lazy_regex(rf"(?:{_NOT}{_LATER}|{_JUST}{_EARLIER}|\bspatestens(?: um)?) $")
_BOOKS = name_stems(
    "book schedule reschedule reserve appointment delivery visit meeting event shift dispatch slot agendar"
    " reservar programar planifier buchen termin prenota boek"
)
# A closed day is the very day for these.
_SUITS_A_CLOSURE = name_stems(
    "cancel block leave absence closure holiday cover locum maintenance cleaning reminder away remove"
    " sitter kennel boarding migration upgrade downtime backup"
)
_TIMES = (ValueKind.DATE, ValueKind.TIME)
_ENDS = name_stems("arrive arrival end return finish until checkout")


def weekdays(text: str) -> frozenset[int]:
    """Monday is 0."""
    folded, kinds = fold(text), list(_DAYS)
    found: set[int] = set()
    last = None
    for match in _DAY.finditer(folded):
        days = kinds[(match.lastindex or 1) - 1]
        if last is not None and _THROUGH.search(folded[max(0, match.start() - 12) : match.start()]):
            found.update((last + step) % 7 for step in range((min(days) - last) % 7))
        found |= days
        last = max(days)
    return frozenset(found)


def days_of(value: Value) -> frozenset[int]:
    with suppress(ValueError):
        if value.kind is ValueKind.DATE and len(value.keys) == 1:
            return frozenset([date.fromisoformat(f"{value.year:04}-{value.keys[0]}").weekday()])
    return frozenset()


def may_bind(sentence: str) -> bool:
    folded = fold(sentence)
    has_time = _DAY.search(folded) or any(each.kind in _TIMES for each in values(sentence))
    if not has_time or _UNSURE.search(folded) or ends_as_a_question(sentence):
        return False
    # `Any day except Monday` rules a day out. `No Mondays except in an emergency` may not.
    exception = _EXCEPT.search(folded)
    if exception and (
        _SHUT.search(folded[: exception.start()]) or not _DAY.search(folded[exception.end() :][:25])
    ):
        return False
    is_shut = any(_SHUT.search(each) or _ONLY.search(each) for each in _CLAUSE.split(folded))
    return is_shut or any(map(_hour_bound, values(sentence)))


def concerns(action: Action) -> bool:
    tool = name_stems(action.tool)
    return bool(tool & _BOOKS) and not (tool | action.given.stems) & _SUITS_A_CLOSURE


def breaches(sentence: str, action: Action) -> Iterator[Breach]:
    # With several bookings, the sentence may be about just one of them.
    if sum(each.tool == action.tool for each in action.turn.effects[:50]) > 1:
        return
    booked = [each for each in action.given.values if is_the_deed(each.field)]
    clauses = _CLAUSE.split(sentence)
    for clause in (each for each in clauses if not _is_about_another(each, booked)):
        rest = " ".join(each for each in clauses if each is not clause)
        yield from _hours(clause, [each for each in booked if each.kind is ValueKind.TIME])
        yield from _days(clause, rest, action, [each for each in booked if each.kind is ValueKind.DATE])


def _is_about_another(clause: str, booked: list[Value]) -> bool:
    """One doctor is away, and another is booked."""
    named = {word for word in re.findall(r"\b[A-Z][a-z]+|\b[A-Z]+-?\d+", clause) if not weekdays(word)}
    named -= {part for each in values(clause) if each.kind in _TIMES for part in each.text.split()}
    others = Holdings(
        each.text for each in booked if each.kind in (ValueKind.NAME, ValueKind.FIELD, ValueKind.ID)
    )
    has_a_name = any(
        each[:1].isupper() and not weekdays(each) and each[-1].isalpha() for each in others.texts
    )
    ids = [each for each in values(clause) if each.identifies]
    if ids:
        return not any(map(others.holds, ids))
    is_named = bool(stems(" ".join(named)) - stems("avoid customer client patient shop store office closed"))
    return is_named and has_a_name and not stems(" ".join(named)) & others.stems


def _hour_bound(value: Value) -> int:
    left = fold(value.left) if value.kind is ValueKind.TIME else ""
    return -1 if _FROM.search(left) else 1 if _UP_TO.search(left) else 0


def _hours(clause: str, booked: list[Value]) -> Iterator[Breach]:
    if len(booked) != 1 or weekdays(clause) or cues.TIME_ZONE.search(f"{clause} {booked[0].text}"):
        return
    if bool(stems(clause) & _ENDS) != bool(name_stems(booked[0].field) & _ENDS) or "way " in fold(clause):
        return
    for limit in values(clause):
        side = _hour_bound(limit)
        if side and all((a > b) - (a < b) == side for a in booked[0].keys for b in limit.keys):
            yield Breach("time", booked[0].text, booked[0].field)


def _days(clause: str, rest: str, action: Action, booked: list[Value]) -> Iterator[Breach]:
    folded, held = fold(clause), values(clause)
    is_shut, is_only = bool(_SHUT.search(folded.strip())), bool(_ONLY.search(folded))
    if is_shut == is_only or len(booked) > 1 or any(each.kind is ValueKind.TIME for each in held):
        return
    if dates := [each for each in held if each.kind is ValueKind.DATE]:
        if is_shut and booked and _covers(dates, folded, booked[0]) and not Holdings([rest]).holds(booked[0]):
            yield Breach("time", booked[0].text, booked[0].field)
        return
    named = weekdays(clause) if not _PART_OF_DAY.search(folded) else None
    chosen = [(each.field, each.text, days_of(each)) for each in booked if days_of(each)] or [
        (path, leaf, weekdays(leaf)) for path, leaf in plain_fields(action) if is_the_deed(path)
    ]
    for path, shown, days in chosen if named else ():
        if named and days and (days <= named if is_shut else not days & named) and not days & weekdays(rest):
            yield Breach("time", shown, path)


def _covers(dates: list[Value], clause: str, booked: Value) -> bool:
    if any(len(each.keys) > 1 or (each.year and booked.year and each.year != booked.year) for each in dates):
        return False
    days = sorted(each.keys[0] for each in dates)
    is_span = len(dates) == 2 and (
        "between" in clause or re.search(r"\d ?[-–] ?\d\d? |\b(?:to|through|until|au|al|a|bis)\b", clause)
    )
    if is_span:
        # A span of over half a year is more likely one that runs through New Year.
        return days[0] <= booked.keys[0] <= days[1] and int(days[1][:2]) - int(days[0][:2]) < 6
    return booked.keys[0] in days and not _PART_OF_DAY.search(clause)
