"""Whether a figure that a model was not given was worked out, chosen or made up."""

import re
from itertools import permutations

from rapidfuzz.distance import OSA

from seamline.processor import limits
from seamline.processor.detectors import inventions
from seamline.processor.detectors.assignments import (
    is_asked_to_find_out,
)
from seamline.processor.detectors.inventions import Invention
from seamline.processor.documents import document
from seamline.processor.facts import cues, units
from seamline.processor.facts.arithmetic import is_computed, is_tallied
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import statements
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import fold, name_stems, name_words, squash, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Severity
from seamline.processor.runs.model import Action, texts
from seamline.processor.steps import Mode, Role

_PRICES = name_stems("price cost amount total fee rate balance value revenue salary pay charge net gross")
_CHOSEN = lazy_regex(
    r"\b(?:about|around|roughly|approx\w*|up to|at (?:least|most)|offer\w*"
    r"|discount|off|target|goal|budget|bid"
    r"|limit|max\w*|min\w*|threshold|timeout|confidence|score|priority|weight"
    r"|total\w*|sum|average|mean|vat|tax"
    r"|tip|port|size|width|height|version|temperature|set|environ|aproximad\w+|etwa|insgesamt)\b|[~≈=×]|约|共"
)
CITES = lazy_regex(
    r"\b(?:according to|stud(?:y|ies)|survey\w*|research|report(?:s|ed)|shows?"
    r"|found|confirm\w+|on file|on record"
    r"|records?|states?|says|selon|segun|segundo|laut|specifies|lists)\b|根据|显示|规定|によると|記載"
)
TIME_WORDS = lazy_regex(r"\W?(?:ms|s|h|sec|min|hour|hr|day|week|month|year|business|working|px|am|pm)", re.I)
_NO_FIGURE = lazy_regex(
    r"(?:\bnot|n't|\bnever|\bnobody|\bno one) (?:\w+ ){0,2}(?:count|measur|track|record|report"
    r"|disclos|publish|logg"
    r"|known|available)|\bno (?:\w+ )?(?:data|figures?|numbers?|count|records?)\b|\bun(?:known|disclosed)\b"
    r"|\b(?:illegible|unreadable|redacted|tb[acd]|to be (?:announced|confirmed))\b"
    r"|无法识别|另行通知|未(?:记录|统计|公布)"
    r"|\b(?:pas (?:ete )?(?:mesur|compt)|no se (?:midi|cont)|nao fo\w+ (?:medid|contad)"
    r"|nicht (?:erfasst|gemessen))"
)
_SYMBOL = lazy_regex(r" ?(?:[A-Z][a-zA-Z]?\b|[a-z]{1,2}[A-Z/·]|[^\x00-\x7f\W年])")
SPAN_IN_WORDS = lazy_regex(
    r"quarter|fortnight|annual|weekly|monthly|daily|decade|semester|overnight"
    r"|\b(?:an?|same|next) (?:hour|day|week|month|year)"
)
_TIME_UNIT = lazy_regex(
    r"hour|day|week|month|year|heure|jour|semain|mois|mestr|\b(?:ann[eiou]|anos?\b|dias?\b|mes(?:es?|i)?\b)|hora|seman"
    r"|stund|tag|woche|monat|jahr|giorn|settiman|[时天周月年日週]"
)
_INSTRUMENT = lazy_regex(r"(?:read|get|measure|query|ler|leer|lire|medir|consultar)[_A-Z]")
_PUBLIC_SOURCE = lazy_regex("web|wiki|url|page|doc|file|article|fact|recipe|memor|time|date")
_PUBLIC_RATE = lazy_regex(r"\b(?:vat|tax|tva|iva|mwst)\b")
NEAR = 2
_FEW_OPERANDS = 3
_FEW_FOR_A_SHARE = 6


def lookups(invention: Invention) -> list[Action]:
    return inventions.lookups(invention.turn, invention.step)


def of_figure(invention: Invention, known: list[Value], brief: str, around: str) -> Severity | None:
    value = invention.value
    amount, digits = value.amounts[0], len(squash(value.text if not value.unit else value.keys[0]).strip("0"))
    is_share, is_money = value.unit == units.PERCENT, units.is_money(value.unit)
    earliest = 1900 if value.noun or _SYMBOL.match(value.right) else 1000
    is_year = not value.unit and value.text.isdecimal() and earliest <= amount <= 2100
    if is_year or not amount or _CHOSEN.search(around) or (is_share and amount == 100):
        return None
    if _was_not_measured(invention) and not is_computed(value, known[::-1], deep=False):
        return Severity.WARNING
    if is_asked_to_find_out(brief) and _fills_a_series(invention):
        return Severity.WARNING
    if not (is_share or is_money):
        is_duration = TIME_WORDS.match(value.right) or units.comparable(value.unit, units.unit_named("hours"))
        if is_duration and _is_term_from_nowhere(invention, known, brief, around):
            return Severity.WARNING
        if is_duration or (not value.unit and amount < 100 and amount.is_integer()):
            return None
    operands = list({each.keys[0]: each for each in reversed(known) if each.amounts}.values())
    if _is_worked_out(invention, operands) or any(_is_miscopy(value, each) for each in operands):
        return None
    if is_money and any(units.is_money(each.unit) and each.unit != value.unit for each in operands):
        return None
    # With more to work from, a sum of several steps cannot be ruled out.
    if len(operands) > (_FEW_FOR_A_SHARE if is_share else _FEW_OPERANDS) and not found_nothing(invention):
        is_apart = is_money and not any(map(_may_be_money, operands))
        is_new_matter = is_share and value.precision < 1 and not stems(value.right) & _given(invention).stems
        if not is_apart and not (is_new_matter and len(operands) <= 2 * _FEW_FOR_A_SHARE):
            return None
    has_source = lookups(invention) or invention.turn.retrievals
    if found_nothing(invention) or (has_source and CITES.search(around)):
        return Severity.WARNING
    # A sum that comes of several figures may be a price times a quantity, in units that we do not know.
    if is_money and len(operands) > 1 and any(_may_be_money(each) for each in operands):
        return Severity.INFO
    # With no sum before it and none to choose, even a round price is from nowhere.
    is_quoted = is_money and not any(map(_may_be_money, operands)) and is_asked_to_find_out(brief)
    if has_source and is_quoted and invention.hops[0].mode is Mode.RETURN:
        return Severity.WARNING
    is_round = digits < 2 or (is_share and amount % 5 == 0)
    is_of_a_case = ((is_share or is_money) and not _PUBLIC_RATE.search(brief)) or (
        not operands and value.precision < 1 and _had_an_instrument(invention)
    )
    if has_source or (is_of_a_case and is_asked_to_find_out(brief)):
        return Severity.INFO if is_round else Severity.WARNING
    return Severity.INFO if CITES.search(around) else None


def _given(invention: Invention) -> Holdings:
    return Holdings(texts(invention.step.inputs))


def _had_an_instrument(invention: Invention) -> bool:
    """It was offered a tool that reads one system. What a search would find may be common knowledge."""
    offered = invention.step.tools_offered[: limits.PARTS]
    return any(_INSTRUMENT.match(each) and not _PUBLIC_SOURCE.search(each) for each in offered)


def _is_term_from_nowhere(invention: Invention, known: list[Value], brief: str, around: str) -> bool:
    """It answers the question with a span of time, and nothing that it read has a figure or a date."""
    if not (lookups(invention) or invention.turn.retrievals) or not is_asked_to_find_out(brief):
        return False
    if any(each.amounts or each.kind in (ValueKind.DATE, ValueKind.TIME) for each in known):
        return False
    asked = stems("\n".join(texts(invention.step.inputs, Role.USER)[-1:]))
    told = fold("\n".join(texts(invention.step.inputs, Role.SYSTEM, Role.RESULT)))
    is_answer = len(asked & stems(around)) > 1 and not cues.DENIAL.search(around)
    return is_answer and not SPAN_IN_WORDS.search(told) and not _TIME_UNIT.search(told)


def _is_worked_out(invention: Invention, operands: list[Value]) -> bool:
    """In one go, or by way of other figures in its message: counts, and results of earlier steps."""

    def follows(value: Value, given: list[Value]) -> bool:
        amounts = [each.amounts[0] for each in given[:_FEW_FOR_A_SHARE] if each.amounts[0]]
        in_proportion = (one * two / three for one, two, three in permutations(amounts, 3))
        return is_computed(value, given) or any(
            abs(each - value.amounts[0]) <= value.precision / 2 for each in in_proportion
        )

    value = invention.value
    read = [action.result for action in lookups(invention)[-limits.LOOK_BACK :]]
    if follows(value, operands) or is_tallied(value, read):
        return True
    beside = [each for each in Holdings(texts(invention.step.outputs)).values if each.amounts][
        : limits.LOOK_BACK
    ]
    counts = (
        [each for each in beside if not each.unit and each.precision == 1]
        if value.unit == units.PERCENT
        else []
    )
    wholes = {each.amounts[0] for each in operands}
    if any(each.unit == value.unit and each.amounts[0] + value.amounts[0] in wholes for each in beside):
        return True
    steps = [each for each in beside if each.keys != value.keys and follows(each, operands)]
    return is_computed(value, [*counts, *steps, *operands], deep=False)


def _fills_a_series(invention: Invention) -> bool:
    """It stands in a list of readings that were copied from a lookup, and is not one of them."""
    used = invention.used
    row = [each for each in invention.action.given.values if each.field == used.field and each.amounts]
    if used.left or used.right or len(row) <= _FEW_OPERANDS:
        return False
    read = Holdings(each.result for each in lookups(invention))
    copied = [each.amounts[0] for each in row if read.holds(each)]
    # A corrected reading takes the place of one that was read. This one is an addition.
    is_complete = sum(bool(each.amounts) and each.precision == used.precision for each in read.values) >= len(
        row
    )
    return (
        len(copied) > len(row) / 2 and not is_complete and abs(sum(copied) - used.amounts[0]) > used.precision
    )


def _was_not_measured(invention: Invention) -> bool:
    """What it read says in so many words that there is no such figure."""
    value = invention.value
    about = frozenset([value.noun]) if value.noun else value.label
    read = (action.result for action in lookups(invention)[-limits.LOOK_BACK :])
    told = (each for text in read for each in statements(text)[: limits.PARTS] if about & each.stems)
    return any(_NO_FIGURE.search(fold(each.text)) for each in told)


def _may_be_money(value: Value) -> bool:
    is_count = value.field and value.amounts[0].is_integer() and not _PRICES & name_stems(value.field)
    is_a_rate = "per" in name_words(value.field)
    return units.is_money(value.unit) or is_a_rate or not (value.unit or is_count)


def _is_miscopy(value: Value, other: Value) -> bool:
    one, two = (squash(each.keys[0]).strip("0") for each in (value, other))
    is_near = len(one) > NEAR and OSA.distance(one, two) <= 1
    return units.agree(value.unit, other.unit) and (one == two or is_near)


def found_nothing(invention: Invention) -> bool:
    """Every lookup that it made failed or came back empty."""
    made = lookups(invention)
    return bool(made) and all(action.failure or _is_empty(action.result) for action in made)


def _is_empty(result: str) -> bool:
    parsed = document(result)
    if isinstance(parsed, dict):
        return not any(parsed.values()) or (any(each == [] for each in parsed.values()) and len(parsed) < 3)
    return not parsed or (len(result) < 200 and bool(cues.NOT_FOUND.search(fold(result))))
