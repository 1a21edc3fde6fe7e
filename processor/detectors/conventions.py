"""One way to `definition_conflict`: a bare figure passes between agents that are told to read it differently.

One counts in cents and the other in dollars, or one writes the day first and the other the month.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.memory_versions import FIX
from seamline.processor.facts import units
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, sentences, stems, words
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Handoff, Request, Turn

_LONGEST = 20_000
_MONEY = stems(
    "amount price total cost fee sum figure money refund balance budget montant prix importe betrag"
)
_IN_UNIT = lazy_regex(r"^(.{3,80}?) (?:in|en|em) (?:whole |integer |us )?(\w+)(?: of \w+)?(?=[.,;(]| \(|$)")
_MULTIPLES = ("thousands", "millions")
# `Gross margin` and `net 30` say nothing of tax.
_ALONE = r"\b(?= ?[.,;:()]|$| (?:amounts?|prices?|figures?|sums?|totals?|and|unless)\b)"
_READINGS = {
    "zone": {
        "utc": r"\b(?:utc|gmt|zulu)\b",
        "local": r"\blocal\b|heure locale|ortszeit|\b(?:[cemp][sd]t|ces?t|jst|ist|aest|eastern|pacific)\b",
    },
    "order": {
        "day": r"\b(?:dd|jj|tt)[/.-]mm\b|day[ -]first|day/month",
        "month": r"(?<!y[/.-])\bmm[/.-]dd\b|month[ -]first|month/day",
    },
    "tax": {
        "gross": r"\b(?:inclu\w+|incl\.?|with|after)(?: of)? (?:sales )?(?:vat|tax|gst)"
        rf"|\bgross{_ALONE}|\bttc\b|brutto|iva incluido|con iva",
        "net": r"\b(?:exclu\w+|excl?\.?|without|before|net)(?: of)? (?:sales )?(?:vat|tax|gst)"
        rf"|\bnet{_ALONE}|\bht\b|netto|sin iva|hors taxes?",
    },
}
_SUBJECTS = {
    "zone": stems("time timestamp heure hora zeit zeiten"),
    "order": stems("date fecha datum"),
    "tax": _MONEY,
}
_KINDS = {"zone": ValueKind.TIME, "order": ValueKind.DATE}


class _Convention(NamedTuple):
    axis: str
    reading: str
    subject: frozenset[str]
    sentence: str


def rules_of(turn: Turn) -> str:
    return "\n".join(turn.instructions)[:_LONGEST]


def misread(
    handoff: Handoff, ours: str, theirs: str, passed: str, subject: str, holder: Turn | None = None
) -> Accusation:
    sender, receiver = (holder or handoff.sender).agent, handoff.receiver.agent
    return Accusation(
        FindingKind.DEFINITION_CONFLICT,
        Severity.WARNING,
        receiver,
        handoff.opened_by,
        f"{sender} and {receiver} are told to read one value in different ways.",
        (
            Evidence(f"{sender} holds", quote(ours), "from its instructions"),
            Evidence(f"{receiver} holds", quote(theirs), "from its instructions"),
            Evidence("it was sent", quote(passed), "with nothing to say which is meant"),
        ),
        FIX,
        edge=(sender, receiver),
        subject=subject,
    )


def _readings(axis: str, folded: str) -> set[str]:
    if axis in _READINGS:
        return {name for name, pattern in _READINGS[axis].items() if re.search(pattern, folded)}
    return {_unit(word) for word in words(folded)} - {""}


def _unit(word: str) -> str:
    return word if word in _MULTIPLES else "cent" if word in ("minor", "centimes") else units.unit_named(word)


@by_text
def _conventions(text: str) -> tuple[_Convention, ...]:
    found = []
    for sentence in sentences(text):
        folded, about = fold(sentence), stems(sentence)
        if "whether" in folded or any(units.is_money(each.unit) for each in values(sentence)):
            continue  # It sets a limit or asks for a label, and says nothing of how figures are read.
        for axis, subject in _SUBJECTS.items():
            if about & subject and len(readings := _readings(axis, folded)) == 1:
                found.append(_Convention(axis, readings.pop(), subject, sentence))
        if (said := _IN_UNIT.search(folded)) and (unit := _unit(said[2])):
            subject = stems(said[1]) - stems("given expressed stated always report work tool")
            found.append(
                _Convention("unit", unit, subject | _MONEY if subject & _MONEY else subject, sentence)
            )
    return tuple(found[: limits.LOOK_BACK])


def conventions_apart(request: Request) -> Iterator[Accusation]:
    for handoff in request.handoffs[: limits.LOOK_AHEAD]:
        told = rules_of(handoff.sender), rules_of(handoff.receiver)
        pairs = ((a, b) for a in _conventions(told[0]) for b in _conventions(told[1]))
        for ours, theirs in pairs if not handoff.gap else ():
            if ours.axis != theirs.axis or not ours.subject & theirs.subject or not _clash(ours, theirs):
                continue
            # Whoever is told of both readings can convert.
            if theirs.reading in _readings(ours.axis, fold(told[0])):
                continue
            if ours.reading in _readings(ours.axis, fold("\n".join([told[1], *handoff.payload]))):
                continue
            if passed := _taken_as_it_stands(request, handoff, ours):
                yield misread(handoff, ours.sentence, theirs.sentence, passed.text, ours.axis)
                return


def _clash(ours: _Convention, theirs: _Convention) -> bool:
    if ours.axis != "unit" or {ours.reading, theirs.reading} & {*_MULTIPLES}:
        return ours.reading != theirs.reading
    return not units.agree(ours.reading, theirs.reading) and units.comparable(ours.reading, theirs.reading)


def _taken_as_it_stands(request: Request, handoff: Handoff, ours: _Convention) -> Value | None:
    receiver = handoff.receiver
    later = (each.arguments for each in receiver.actions if each.start >= handoff.opened_by.start)
    made, asked = Holdings([receiver.answer, *later]), Holdings(request.said)
    if ours.reading in _readings(ours.axis, fold("\n".join(made.texts))):
        return None
    if ours.axis != "unit" and _readings(ours.axis, fold("\n".join(handoff.payload))):
        return None
    used = {each.keys[0] for each in made.values}
    for value in handoff.sent.values[: limits.LOOK_BACK]:
        if value.kind is not _KINDS.get(ours.axis, ValueKind.NUMBER) or value.spelled or value.identifies:
            continue
        if ours.axis == "order":
            parts = re.match(r"(\d\d?)[/.-](\d\d?)\b", value.text)
            if parts and parts[1] != parts[2] and max(map(int, parts.groups())) <= 12:
                first, second = (f"{int(each):02}" for each in parts.groups())
                wrong = f"{first}-{second}" if ours.reading == "day" else f"{second}-{first}"
                if any(each.keys == (wrong,) or each.text == value.text for each in made.values):
                    return value
        elif _is_bare(value, ours) and not asked.holds(value) and value.keys[0] in used:
            return value
    return None


def _is_bare(value: Value, ours: _Convention) -> bool:
    if ours.axis == "zone":
        return not re.search(r"Z$|[+-]\d\d:", value.text)
    is_about_it = bool((value.label | name_stems(value.field)) & ours.subject)
    if ours.axis == "tax":
        return units.is_money(value.unit) or (is_about_it and not value.unit)
    return is_about_it and not value.unit
