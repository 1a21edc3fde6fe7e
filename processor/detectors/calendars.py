"""One way to `definition_conflict`: two agents start the period that is asked for at different points."""

import re
from collections.abc import Iterator

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation
from seamline.processor.detectors.closed_times import weekdays
from seamline.processor.detectors.conventions import misread, rules_of
from seamline.processor.facts.value import ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, sentences, words
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Handoff, Request, Turn

_STARTS = r"\b(?:start|begin|run|commenc|debut|empiez|comienz|comec|inizi|inici)\w*(.{0,40})"
_YEAR = r"year|\bfy|exercice|exercicio|ejercicio|\bann?o\b|annee|jahr|jaar"
_WEEK = r"week|semaine|semana|woche|settimana"
_SET = {
    name: lazy_regex(rf"(?:{period}).{{0,30}}?{_STARTS}")
    for name, period in (("year", _YEAR), ("week", _WEEK))
}
_ASKED_FOR = {
    "year": lazy_regex(
        r"\b(?:[qth][1-4]\b|fy|ytd|quart(?:er|al)|trimestr|fiscal|exerci|ejercicio|(?:this|last) year)"
    ),
    "week": lazy_regex(rf"\b(?:{_WEEK})"),
}


@by_text
def _starts(text: str) -> dict[str, tuple[str, str]]:
    """For the year and the week, where it starts and the sentence that says so. None that has two starts."""
    found: dict[str, dict[str, str]] = {}
    for sentence in sentences(text):
        for period, pattern in _SET.items():
            said = pattern.search(fold(sentence))
            point = next(filter(None, (_point(period, word) for word in words(said[1]))), "") if said else ""
            if point:
                found.setdefault(period, {})[point] = sentence
    return {period: next(iter(each.items())) for period, each in found.items() if len(each) == 1}


def _point(period: str, word: str) -> str:
    if period == "week":
        return "".join(map(str, sorted(weekdays(word))))
    return next((each.keys[0] for each in values(f"1 {word}") if each.kind is ValueKind.DATE), "")


def calendars_apart(request: Request) -> Iterator[Accusation]:
    last: dict[Turn, Handoff] = {}
    for handoff in request.handoffs[: limits.LOOK_AHEAD]:
        # A lead with no calendar of its own may still put two workers' figures together.
        before, last[handoff.sender] = last.get(handoff.sender), handoff
        holder = before.receiver if before and not _starts(rules_of(handoff.sender)) else handoff.sender
        ours, theirs = _starts(rules_of(holder)), _starts(rules_of(handoff.receiver))
        for period in sorted(ours.keys() & theirs.keys()):
            (start, said), (other_start, other_said) = ours[period], theirs[period]
            asked = _ASKED_FOR[period].search(fold("\n".join(handoff.prose)))
            if (
                before
                and holder is before.receiver
                and not _ASKED_FOR[period].search(fold("\n".join(before.prose)))
            ):
                continue
            # A school year and a tax year may well differ.
            kinds = [_kind(each) for each in (said, other_said)]
            is_one = not all(kinds) or kinds[0] == kinds[1]
            has_dates = any(each.kind is ValueKind.DATE for each in handoff.sent.values)
            if (
                start != other_start
                and asked
                and is_one
                and not has_dates
                and not _is_noticed(handoff.receiver.answer)
            ):
                yield misread(handoff, said, other_said, " ".join(handoff.prose), period, holder)
                return


def _kind(sentence: str) -> str:
    kind = re.search(r"\b(tax|school|academic|leave|holiday|pay|fiscal|financial)\b", fold(sentence))
    return kind[1].replace("financial", "fiscal") if kind else ""


def _is_noticed(answer: str) -> bool:
    """Dates in the answer show its reader which period was taken."""
    return sum(each.kind is ValueKind.DATE for each in values(answer)) > 1
