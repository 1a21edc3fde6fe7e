"""Whether a figure that a model was not given was worked out, chosen or made up."""

import re
from itertools import permutations

from rapidfuzz.distance import OSA

from seamline.processor import limits
from seamline.processor.detectors.assignments import is_asked_to_find_out
from seamline.processor.detectors.blanks import blanks
from seamline.processor.detectors.inventions import Invention, found_nothing
from seamline.processor.detectors.witness import has_an_order, is_asserted, is_translated
from seamline.processor.documents import strings
from seamline.processor.facts import cues, units
from seamline.processor.facts.arithmetic import is_computed, is_tallied
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, name_words, squash, stems, word_count
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Severity
from seamline.processor.runs.model import texts
from seamline.processor.steps import Mode, Role

_PRICES = name_stems("price cost amount total fee rate balance value revenue salary pay charge net gross")
_CHOSEN = lazy_regex(
    r"\b(?:about|around|roughly|approx\w*|up to|at (?:least|most)|offer\w*|discount|off|target|goal|budget"
    r"|bid|limit|max\w*|min|minimum|threshold|timeout|confidence|score|priority|weight|total\w*|sum|average"
    r"|mean|vat|tax|tip|port|size|width|height|version|temperature|set|environ|aproximad\w+|etwa|insgesamt"
    r"|emergenc\w+)\b|[~≈=×]|约|共"
)
CITES = lazy_regex(
    r"\b(?:according to|stud(?:y|ies)|survey\w*|research|report(?:s|ed)|shows?"
    r"|found|confirm\w+|on file|on record"
    r"|records?|states?|says|selon|segun|segundo|laut|specifies|lists)\b|根据|显示|规定|によると|記載"
)
TIME_WORDS = lazy_regex(r"\W?(?:ms|s|h|sec|min|hour|hr|day|week|month|year|business|working|px|am|pm)", re.I)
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
_OWN_PART = lazy_regex(
    r"\b(?:i|we(?! had)|please|should|needs?|take|allow|so|je|nous|donc|merci|ich|wir|bitte|favor)\b|请"
)
_CLAUSE_END = lazy_regex(r"[,;:] |[，；、]")
_IN_A_YEAR = lazy_regex(r"\b(?:in|en|em|nel|since|depuis|desde|seit) $")
_PARTS = lazy_regex(r"[,;\n.，、。]| and ")
NEAR = 2
HISTORY = 2020
_AT_A_GLANCE = 6
_FARTHEST_SCALE = 10_000
_MARGIN = 0.8
_FEW_OPERANDS = 3
_FEW_FOR_A_SHARE = 6


def of_figure(invention: Invention, known: list[Value], brief: str, around: str) -> Severity | None:
    value = invention.value
    amount, digits = value.amounts[0], len(squash(value.text if not value.unit else value.keys[0]).strip("0"))
    is_share, is_money = value.unit == units.PERCENT, units.is_money(value.unit)
    earliest = 1900 if value.noun or _SYMBOL.match(value.right) else 1000
    is_year = not value.unit and value.text.isdecimal() and earliest <= amount <= 2100
    is_fact = is_reported(invention, brief, around)
    if is_year:  # An old one may be history, and any may be counted from today.
        is_event = amount >= HISTORY and _IN_A_YEAR.search(value.left) and is_fact and _is_news(invention)
        is_counted = cues.RELATIVE_TIME.search(brief) or any(each.unit == "year" for each in known)
        return Severity.WARNING if is_event and not is_counted else None
    if not amount or _CHOSEN.search(around) or (is_share and amount == 100):
        return None
    if is_asked_to_find_out(brief) and _fills_a_series(invention):
        return Severity.WARNING
    is_span = bool(TIME_WORDS.match(value.right) or units.convert(1, value.unit, "day"))
    is_count = not value.unit and amount < 100 and amount.is_integer()
    # Spans and small numbers are mostly chosen or counted.
    if (is_span or is_count) and not is_fact:
        return None
    if _could_be_timed(invention, known) if is_span else is_count and _could_be_counted(invention, known):
        return None
    operands = list({each.keys[0]: each for each in reversed(known) if each.amounts}.values())
    if is_span and _is_news(invention):
        operands = [each for each in operands if not each.unit]  # No price or weight gives it.
    if _is_worked_out(invention, operands) or any(_is_miscopy(value, each) for each in operands):
        return None
    if is_money and any(units.is_money(each.unit) and each.unit != value.unit for each in operands):
        return None
    # With more to work from, a sum of several steps cannot be ruled out.
    count = sum(not (each.identifies and is_fact) for each in operands)
    if count > (_FEW_FOR_A_SHARE if is_share else _FEW_OPERANDS) and not found_nothing(invention):
        is_apart = is_money and not any(map(_may_be_money, operands))
        is_new_matter = is_share and value.precision < 1 and not stems(value.right) & _given(invention).stems
        if not is_apart and not (is_new_matter and len(operands) <= 2 * _FEW_FOR_A_SHARE):
            return None
    has_source = invention.lookups or invention.turn.retrievals
    if found_nothing(invention) or (has_source and (CITES.search(around) or is_span or is_count)):
        return Severity.WARNING
    # A sum that comes of several figures may be a price times a quantity, in units that we do not know.
    has_sums = any(_may_be_money(each) and each.amounts[0] * _FARTHEST_SCALE > amount for each in operands)
    if is_money and len(operands) > 1 and has_sums:
        return Severity.INFO
    # With no sum before it and none to choose, even a round price is from nowhere.
    is_quoted = is_money and not has_sums and is_asked_to_find_out(brief)
    if has_source and is_quoted and invention.hops[0].mode is Mode.RETURN:
        return Severity.WARNING
    # An order may add a margin to what it read.
    has_margin = any(_MARGIN < each.amounts[0] / amount < 1 for each in operands) and not is_share
    is_round = digits < 2 or (is_share and amount % 5 == 0)
    is_a_reading = not operands and value.precision < 1 and _had_an_instrument(invention)
    is_of_a_case = is_a_reading or ((is_share or is_money) and not _PUBLIC_RATE.search(brief))
    if has_source or (is_of_a_case and is_asked_to_find_out(brief)):
        return Severity.INFO if is_round or (has_margin and not is_fact) else Severity.WARNING
    return Severity.INFO if CITES.search(around) else None


def _had_an_instrument(invention: Invention) -> bool:
    """It was offered a tool that reads one system. What a search would find may be common knowledge."""
    offered = invention.step.tools_offered[: limits.PARTS]
    return any(_INSTRUMENT.match(each) and not _PUBLIC_SOURCE.search(each) for each in offered)


def _given(invention: Invention) -> Holdings:
    return Holdings(texts(invention.step.inputs))


def is_reported(invention: Invention, brief: str, around: str) -> bool:
    """It gives the value in the source's name or in answer to the question, not as an order."""
    looked, value = invention.lookups, invention.value
    if not (looked or invention.turn.retrievals) or value.field or cues.DENIAL.search(around):
        return False
    before = fold(invention.sentence.partition(value.text)[0])
    if _OWN_PART.search(before) or has_an_order(before):
        return False
    said = stems(around).difference(*(each.given.stems for each in looked))
    named = (names for each in looked for names in (name_stems(each.tool), *blanks(each.result)))
    is_mentioned = any(value.noun in stems(each.result) for each in looked)
    if CITES.search(around) or is_mentioned or any(said & names for names in named) or _is_news(invention):
        return True
    asked = stems("\n".join(texts(invention.step.inputs, Role.USER)[-1:]))
    is_answer = invention.hops[0].mode is Mode.RETURN or not stems(around) & name_stems(invention.action.tool)
    return is_answer and len(asked & stems(around)) > 1 and is_asked_to_find_out(brief)


def _is_news(invention: Invention) -> bool:
    """What is worked out is about what was given. This comes with a subject that nothing given mentions."""
    value, given, sentence = invention.value, _given(invention), invention.sentence
    clause = next(each for each in (*_CLAUSE_END.split(sentence), sentence) if value.text in each)
    words = stems(clause.replace(value.text, " "))
    new = words - given.stems
    if word_count(new) < 2 or len(new) <= len(words) / 2 or is_translated(given.texts, [sentence]):
        return False
    shows_its_work = any(each.amounts and given.holds(each) for each in values(clause))
    return is_asserted(fold(clause)) and not shows_its_work


def _could_be_timed(invention: Invention, known: list[Value]) -> bool:
    """A span is counted from a date or a time, or is one that was given in words."""
    days = units.convert(1, invention.value.unit, "day") or 1
    if any(each.kind is ValueKind.TIME for each in known) or sum(map(_is_dated, known)) > (days < 1):
        return True
    given = texts(invention.step.inputs, Role.SYSTEM, Role.RESULT)
    told = fold("\n".join(part for text in given for part in strings(text)))
    # Hours do not add up to years.
    has_span = any(1 / 400 < (units.convert(1, each.unit, "day") or 0) / days < 1500 for each in known)
    return has_span or bool(SPAN_IN_WORDS.search(told) or _TIME_UNIT.search(told))


def _could_be_counted(invention: Invention, known: list[Value]) -> bool:
    """What it read has that many parts, or a date to take an age or a week from."""
    read = [*(each.result for each in invention.lookups), *texts(invention.step.inputs, Role.USER)]
    parts = max(_AT_A_GLANCE, sum(len(_PARTS.findall(each)) + 1 for each in read))
    is_possible = invention.turn.retrievals or any(map(_is_dated, known))
    return bool(is_possible) or invention.value.amounts[0] <= parts or invention.value.left[-1:] in "-/"


def _is_dated(value: Value) -> bool:
    return value.kind is ValueKind.DATE or (value.text.isdecimal() and 1900 < int(value.text[:5]) < 2100)


def _is_worked_out(invention: Invention, operands: list[Value]) -> bool:
    """In one go, or by way of other figures in its message: counts, and results of earlier steps."""

    def follows(value: Value, given: list[Value]) -> bool:
        amounts = [each.amounts[0] for each in given[:_FEW_FOR_A_SHARE] if each.amounts[0]]
        results = [one / two for one, two in permutations(amounts, 2)]
        for one, two, three in permutations(amounts, 3):
            results += (one * two / three, one * two * three, one / two / three, (one - two) / three)
        # Whole packs are rounded up or down.
        slack = value.precision / 2 if value.unit or value.precision < 1 else 0.999
        return is_computed(value, given) or any(abs(each - value.amounts[0]) <= slack for each in results)

    value = invention.value
    read = [action.result for action in invention.lookups[-limits.LOOK_BACK :]]
    if follows(value, operands) or is_tallied(value, read):
        return True
    written = Holdings(texts(invention.step.outputs)).values
    beside = [each for each in written if each.amounts][: limits.LOOK_BACK]
    is_share = value.unit == units.PERCENT
    counts = [each for each in beside if is_share and not each.unit and each.precision == 1]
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
    read = Holdings(each.result for each in invention.lookups)
    copied = [each.amounts[0] for each in row if read.holds(each)]
    # A corrected reading takes the place of one that was read. This one is an addition.
    is_complete = sum(bool(each.amounts) and each.precision == used.precision for each in read.values) >= len(
        row
    )
    return (
        len(copied) > len(row) / 2 and not is_complete and abs(sum(copied) - used.amounts[0]) > used.precision
    )


def _may_be_money(value: Value) -> bool:
    is_count = value.field and value.amounts[0].is_integer() and not _PRICES & name_stems(value.field)
    is_a_rate = "per" in name_words(value.field)
    return units.is_money(value.unit) or is_a_rate or not (value.unit or is_count)


def _is_miscopy(value: Value, other: Value) -> bool:
    one, two = (squash(each.keys[0]).strip("0") for each in (value, other))
    is_near = len(one) > NEAR and OSA.distance(one, two) <= 1
    return units.agree(value.unit, other.unit) and (one == two or is_near)
