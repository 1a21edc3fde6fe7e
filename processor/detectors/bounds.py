"""Whether a tool call is beyond a ceiling or a floor that one sentence sets.

Most limits are on some part of the work: the tip, each night, the time left to book. So the words on both
sides of a limit must be accounted for by the call, or the limit is taken to be about something else.
"""

import re
from collections.abc import Iterator

from seamline.processor.detectors.chosen import chosen_record
from seamline.processor.facts import units
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, name_words, ordered_stems, stem, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action

_RECEIPT = 4000
_FILLER = r"(?: (?:is|of|at|to|est|de|es|e|von|ist|a total of))*[ :=]{0,3}$"
_AT_MOST = lazy_regex(
    r"(?:\b(?:at most|max(?:imum)?\.?|budget|cap(?:ped)?|ceiling|no (?:more|later|higher) than|deadline"
    r"|(?:not|n't|never|nothing) (?:\w+ ){0,3}(?:exceed|over|above|past|after|(?:more|later) than)"
    r"|(?:stay|keep|must)(?: \w+){0,3} (?:under|below|within|by|before)|au plus(?: tard)?|pas plus de|maximo"
    r"|no mas de|hochstens|maximal|spatestens|massimo|presupuesto|orcamento)|最多|不超过|最迟|预算)" + _FILLER
)
_AT_LEAST = lazy_regex(
    r"(?:\b(?:at least|minimum|no (?:less|fewer|earlier|lower) than"
    r"|(?:not|n't|never|nothing) (?:\w+ ){0,3}(?:below|under|before|(?:less|earlier) than)|au moins|al menos"
    r"|pelo menos|minimo|mindestens|fruhestens|almeno)|至少|不低于)" + _FILLER
)
_AT_MOST_AFTER = lazy_regex(
    r" (?:at (?:the )?most|max(?:imum|imo|imal)?|tops|or (?:less|under)|au plus|como maximo)\W*$"
)
# `Up to $80` binds where it ends an order to buy. Elsewhere it may be a saving or an offer.
_UP_TO = lazy_regex(
    r"^(?:please )?(?:book|buy|order|hire|rent|spend|pay|bid)\b.{0,80}(?:,| for) (?:up to|under|less than) $"
)
_PER = lazy_regex(r"^\W{0,2}(?:per|an?|each|every|par|por|pro)\b ?(\w*)|^ ?/ ?(\w+)")
_CLAUSE = lazy_regex(r"[,;:.!(，。] ?| (?:and|with) ")
_DESCRIBES = lazy_regex(r"(?<!must )(?<!should )(?<!can )\b(?:ha(?:s|ve|d)|holds|seats|fits|takes|allows)\b")
_ON_TOP = lazy_regex(r"\b(?:before|plus|over|above|under|excl\w*)\b")
_WHOLE = stems("spend pay cost total overall altogether hard strict firm absolute keep stay bid tops")
_PRICES = name_stems(
    "price total amount cost fare spend paid charged bid offer montant importe valor betrag preis prix"
)
_SPENDS = name_stems(
    "order book buy purchase pay payment reserve reservation bid hire rent lease checkout refund transfer"
    " commander reserver reservar comprar pedido bestellen buchen prenota"
)
_SELLS = name_stems("sell sale accept listing")
_ARRIVES = name_stems("arrive arrival deliver delivery eta")
_NOT_THE_DEED = lazy_regex(
    r"\b(?:exclu|except|skip|avoid|keep|without|allerg|omit|ignore|protect|preserve|block|previous|source"
    r"|replac"
    r"|list price|reason|comment|restrict|diet|remove|limit|budget|original|descr|remain|balance|saving"
    r"|untouched|estimat|subject|title|instruction"
    r"|(?:no|not|notes?|ban|banned|old|from|max|min|maximum|minimum)\b)"
)


def anywhere(*beside_a_value: re.Pattern[str]) -> re.Pattern[str]:
    """The same cues without their anchors. A sentence that has none need not be read for its values."""
    return lazy_regex("|".join(each.pattern.removeprefix("^").removesuffix("$") for each in beside_a_value))


MAY_BOUND = anywhere(_AT_MOST, _AT_LEAST, _AT_MOST_AFTER, _UP_TO)


def is_price_paid(field: str, tool: str) -> bool:
    name = name_stems(field.rpartition(".")[2])
    return bool(name & _PRICES and name_stems(tool) & _SPENDS) and not name & name_stems("cents minor")


def is_the_deed(field: str) -> bool:
    """In `exclude` or `reason`, a value is being respected or talked about."""
    return not _NOT_THE_DEED.search(" ".join(name_words(field)))


def bound(value: Value) -> int:
    """1 for a ceiling, -1 for a floor."""
    if value.kind not in (ValueKind.NUMBER, ValueKind.DATE) or value.spelled or value.identifies:
        return 0
    left = fold(value.left)
    is_the_end = value.unit and not value.right.strip(" .!")
    if value.kind is ValueKind.NUMBER and (
        _AT_MOST_AFTER.match(fold(value.right)) or (is_the_end and _UP_TO.search(left))
    ):
        return 1
    return 1 if _AT_MOST.search(left) else -1 if _AT_LEAST.search(left) else 0


def overstepped(sentence: str, action: Action) -> Iterator[Value]:
    bounds = [each for each in values(sentence) if bound(each)]
    for limit in bounds if not only_tells(action.tool) else ():
        if sum(bound(each) == bound(limit) and each.unit == limit.unit for each in bounds) > 1:
            continue  # Each is for its own part of the work.
        if not _is_about(limit, sentence, action):
            continue
        beside = {each.text for each in values(sentence) if not each.unit and not bound(each)}
        # A booking is often made by id, and only its receipt or the listing has the price.
        for held in map(values, (action.arguments, action.result[:_RECEIPT], chosen_record(action))):
            alike = [each for each in held if is_the_deed(each.field) and _measures(each, limit, sentence)]
            # In `lot 64, at most $90`, the lot is beside the limit and is no price.
            alike = [each for each in alike if each.text not in beside]
            gaps = [_beyond(each, limit) * bound(limit) for each in alike]
            if gaps and min(gaps) > 0 and not Holdings([sentence]).holds(alike[0]):
                yield alike[0]
            if gaps:
                break


def _is_about(limit: Value, sentence: str, action: Action) -> bool:
    tool = name_stems(action.tool)
    call = tool | action.given.stems
    left, right = fold(limit.left), fold(limit.right)
    after = _CLAUSE.split(_PER.sub("", _AT_MOST_AFTER.sub("", right)))[0]
    left = re.sub(r"(?:up to|under|less than) $", "at most ", left) if _UP_TO.search(left) else left
    if limit.kind is ValueKind.DATE:
        # `Book it by Friday` says when to act, and nothing of the day that is booked.
        about = (call - stems(" ".join(name_words(action.tool)[:1]))) | (
            _ARRIVES if (call | stems(chosen_record(action))) & _ARRIVES else set()
        )
        return (
            not stems(right)
            and not about.isdisjoint(ordered_stems(left)[-4:])
            and not _is_when_to_act(left, action)
        )
    if not units.is_money(limit.unit):
        return not re.search(r"\b(?:per|each|every)\b", fold(sentence)) and not _DESCRIBES.search(left)
    if sum(each.unit == limit.unit for each in values(sentence)) > 1 or _may_be_for_each(
        limit, sentence, action
    ):
        return False
    if not tool & (_SPENDS if bound(limit) > 0 else _SELLS) or _ON_TOP.search(after):
        return False
    before = _CLAUSE.split((_AT_MOST if bound(limit) > 0 else _AT_LEAST).sub("", left))[-1]
    # In `a flight to Oslo for at most $400` the limit is on the whole, and in `taxi budget $40` it is not.
    part = [] if before.split()[-1:] in (["for"], ["pour"], ["por"], ["fur"]) else ordered_stems(before)[-1:]
    is_for_each = re.match(r" ?(?:pp|ea)\b", after)
    return not is_for_each and {*part, *stems(after)} <= call | _WHOLE


def _may_be_for_each(limit: Value, sentence: str, action: Action) -> bool:
    counts = (each for each in action.given.values if name_stems(each.field) & name_stems("quantity qty"))
    is_for_all = stems(sentence) & stems("total budget spend overall") or _PER.search(fold(limit.right))
    return not is_for_all and any(each.amounts > (1,) for each in counts)


def _is_when_to_act(left: str, action: Action) -> bool:
    return stems(" ".join(left.split()[:1])) == stems(" ".join(name_words(action.tool)[:1]))


def _measures(value: Value, limit: Value, sentence: str) -> bool:
    if value.kind is not limit.kind or value.spelled or value.identifies or not value.field:
        return False
    name = name_stems(value.field.rpartition(".")[2])
    if limit.kind is ValueKind.DATE:
        return bool(name & stems(sentence)) or name <= name_stems("date day on") | _ARRIVES
    if value.left or value.right:
        return False
    if per := _PER.search(fold(limit.right)):
        if not name & {stem(per[1] or per[2] or "unit"), *name_stems("rate unit each")}:
            return False
    elif re.search(r"\b(?:per|each|every)\b", fold(sentence)):
        return False
    if units.is_money(limit.unit):
        is_price = name & _PRICES or name & limit.label or per
        return bool(is_price) and units.agree(value.unit, limit.unit) and not name & name_stems("cents minor")
    if limit.unit and value.unit:
        is_alike = value.unit == limit.unit or units.comparable(value.unit, limit.unit)
        is_named = bool(name & stems(sentence)) or name <= name_stems(
            f"{value.unit} weight duration percent pct"
        )
        return is_alike and is_named
    counted = name - name_stems("count number num")
    return not value.unit and bool(counted) and counted <= limit.label


def _beyond(value: Value, limit: Value) -> float:
    if limit.kind is ValueKind.DATE:
        # With no year, January is as likely to follow December as to come before it.
        ours, theirs = ((each.year or value.year or limit.year, each.keys[0]) for each in (value, limit))
        is_clear = len(limit.keys) == len(value.keys) == 1 and (
            (value.year and limit.year) or abs(_month(value) - _month(limit)) < 6
        )
        return (ours > theirs) - (ours < theirs) if is_clear else 0
    amount = value.amounts[0]
    if value.unit != limit.unit and (converted := units.convert(amount, value.unit, limit.unit)) is not None:
        amount = converted
    # A payment API may count in cents, and not say so.
    in_cents = units.is_money(limit.unit) and amount > limit.amounts[0] * 20
    is_unclear = in_cents or value.negative or limit.negative
    return 0 if is_unclear else round(amount - limit.amounts[0], 6)


def _month(date: Value) -> int:
    return int(re.findall(r"\d+", date.keys[0])[-2])
