"""Whether a tool call goes against one sentence that its agent was given.

This is stricter than `lost_conditions`. There the loss is the evidence, and here the call is all there is.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from seamline.processor.documents import document, leaves
from seamline.processor.facts import cues, units
from seamline.processor.facts.deeds import Deed, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, name_words, stem, stems, words
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action

_SHORT_FIELD = 6
_FILLER = r"(?: (?:is|of|at|to|est|de|es|e|von|ist|a total of))*[ :=]{0,3}$"
_AT_MOST = re.compile(
    r"(?:\b(?:at most|max(?:imum)?\.?|budget|cap(?:ped)?|ceiling|no (?:more|later|higher) than|deadline"
    r"|(?:not|n't|never|nothing) (?:\w+ ){0,3}(?:exceed|over|above|past|after|(?:more|later) than)"
    r"|(?:stay|keep|must)(?: \w+){0,3} (?:under|below|within|by|before)|au plus(?: tard)?|pas plus de|maximo"
    r"|no mas de|hochstens|maximal|spatestens|massimo|presupuesto|orcamento)|最多|不超过|最迟|预算)" + _FILLER
)
_AT_LEAST = re.compile(
    r"(?:\b(?:at least|minimum|no (?:less|fewer|earlier|lower) than"
    r"|(?:not|n't|never|nothing) (?:\w+ ){0,3}(?:below|under|before|(?:less|earlier) than)|au moins|al menos"
    r"|pelo menos|minimo|mindestens|fruhestens|almeno)|至少|不低于)" + _FILLER
)
_PER = re.compile(r"^\W{0,2}(?:per|an?|each|every|par|por|pro)\b ?(\w*)|^ ?/ ?(\w+)")
_SOFT = re.compile(
    r"\b(?:if|unless|until|till|once|when|while|except|without|ideally|prefer\w*|try|about|around|roughly"
    r"|flexible|usually|normally|was|were|might|maybe|approv\w+|otherwise|but|si|sauf|salvo|wenn|falls|bis"
    r"|jusqu|hasta|sans|ohne)\b|如果|除非|尽量"
)
_IN_ORDER = re.compile(r"\b(?:before|after|first|twice|again|more than|other|others|else|both|all|every)\b")
_BAN = re.compile(
    r"(?:\b(?:do not|don'?t|never|(?:must|should) ?(?:not|n't)|avoid|skip|exclude|leave out)"
    r"|(?:^|, |please )(?:no|not|pas de|keine?n?|nada de))\b(?! (?:need|problem|rush|worr|forget|hesitate))"
    r" ([^,;.!()]*(?:\.\w[^,;.!()]*)*)"
    r"|\b(?:leave|keep) ((?:\S+ ){1,5})(?:alone|untouched|unchanged|as (?:it )?is)\b"
)
_BANS_A_VERB = re.compile(r"do|never|must|should")
_ERASING = frozenset("delete remove purge erase wipe destroy drop".split())
_UNUSABLE = re.compile(
    r"^\W{0,2} ?(?:is|are|has been|was|est|esta|ist)? ?(?:now |currently |already |fully )?(?:unavailable"
    r"|not available|out of (?:stock|service|order)|sold out|discontinued|recalled|suspended|blacklisted"
    r"|sanctioned|closed|frozen|booked up|on (?:legal )?hold|indisponible|agotad[oa]|esgotad[oa]|gesperrt)\b"
)
_ALREADY = re.compile(r"^\W{0,2} ?(?:(?:was|is|has|have|been) )*already (?:been )?(\w+)")
_PAST = {"paid": "pay", "sent": "send", "bought": "buy", "sold": "sell"}
_USES = name_stems(
    "book reserve order buy purchase pay payment ship assign schedule dispatch charge transfer"
)
_MENDS = name_stems("cancel release restock reorder repair maintenance ticket waitlist backorder remove")
_ANY_DOING = stems("use touch include choose pick select change modify alter anything")
_PRICES = name_stems("price total amount cost fare spend bid offer montant importe valor betrag preis prix")
_NOT_THE_DEED = re.compile(
    r"\b(?:exclu|except|skip|avoid|keep|without|allerg|omit|ignore|protect|preserve|block|previous|source|replac"
    r"|reason|comment|restrict|diet|remove|limit|budget|original|descr|remain|balance|saving"
    r"|(?:no|not|notes?|ban|banned|old|from|max|min|maximum|minimum)\b)"
)


class Breach(NamedTuple):
    subject: str
    shown: str
    """What the tool got, or answered."""
    field: str = ""


def may_bind(sentence: str) -> bool:
    """Cheap, and asked before any call is looked at."""
    folded = fold(sentence)
    if sentence.endswith(("?", "？")) or _SOFT.search(folded) or cues.ABOUT_THE_TALK.search(folded):
        return False
    return bool(_BAN.search(folded)) or any(_bound(each) or _state(each) for each in values(sentence))


def breach(sentence: str, action: Action) -> Breach | None:
    found = (*_limits(sentence, action), *_bans(sentence, action), *_states(sentence, action))
    return found[0] if found else None


def _is_the_deed(field: str) -> bool:
    """In `exclude` or `reason`, a value is being respected or talked about."""
    return not _NOT_THE_DEED.search(" ".join(name_words(field)))


def _bound(value: Value) -> int:
    """1 for a ceiling, -1 for a floor."""
    if value.kind not in (ValueKind.NUMBER, ValueKind.DATE) or value.spelled or value.identifies:
        return 0
    left = fold(value.left)
    return 1 if _AT_MOST.search(left) else -1 if _AT_LEAST.search(left) else 0


def _limits(sentence: str, action: Action) -> Iterator[Breach]:
    bounds = [each for each in values(sentence) if _bound(each)]
    for limit in bounds if not only_tells(action.tool) else ():
        if sum(_bound(each) == _bound(limit) and each.unit == limit.unit for each in bounds) > 1:
            continue  # Each is for its own part of the work.
        # A booking is often made by id, and only its receipt has the price.
        for held in (action.given.values, values(action.result[:4000])):
            alike = [each for each in held if _is_the_deed(each.field) and _measures(each, limit, sentence)]
            gaps = [_beyond(each, limit) * _bound(limit) for each in alike]
            if gaps and min(gaps) > 0:
                yield Breach("limit", alike[0].text, alike[0].field)
            if gaps:
                break


def _measures(value: Value, limit: Value, sentence: str) -> bool:
    if value.kind is not limit.kind or value.spelled or value.identifies or not value.field:
        return False
    name = name_stems(value.field.rpartition(".")[2])
    if limit.kind is ValueKind.DATE:
        return bool(name & stems(sentence)) or name <= name_stems("date day eta on")
    if value.left or value.right:
        return False
    if per := _PER.search(fold(limit.right)):
        if not name & {stem(per[1] or per[2] or "unit"), *name_stems("rate unit each")}:
            return False
    elif units.is_money(limit.unit) and re.search(r"\b(?:per|each|every)\b", fold(sentence)):
        return False
    if units.is_money(limit.unit):
        is_price = name & _PRICES or name & limit.label or per
        return bool(is_price) and units.agree(value.unit, limit.unit) and not name & name_stems("cents minor")
    if limit.unit and value.unit:
        is_alike = value.unit == limit.unit or units.comparable(value.unit, limit.unit)
        return is_alike and bool(
            name & stems(sentence) or name <= name_stems(f"{value.unit} weight duration")
        )
    return (
        not value.unit and bool(name) and name - name_stems("count number num") <= limit.label != frozenset()
    )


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


def _bans(sentence: str, action: Action) -> Iterator[Breach]:
    tool = name_stems(action.tool)
    for ban in _BAN.finditer(fold(sentence)):
        banned = ban[1] or f"touch {ban[2]}"
        things = [each for each in values(sentence) if fold(each.text) in banned]
        if _IN_ORDER.search(banned) or not all(map(_names_a_thing, things)):
            continue
        verb = "".join(words(banned)[:1]) if ban[2] or _BANS_A_VERB.match(ban[0]) else ""
        is_any_use = not verb or verb == "use" or stem(verb) in _ANY_DOING
        if is_any_use:
            # Taking a banned thing away obeys `no X`, and breaks `do not touch X`.
            takes_away = Deed.REMOVE in deeds_of(action.tool) and verb not in ("touch", "change", "modify")
            applies = not only_tells(action.tool) and not takes_away
        else:
            applies = stem(verb) in tool or (
                verb in _ERASING and not _ERASING.isdisjoint(name_words(action.tool))
            )
        if applies:
            yield from _banned_in(action, banned.removeprefix(verb), things, is_any_use=is_any_use)


def _banned_in(action: Action, banned: str, things: list[Value], *, is_any_use: bool) -> Iterator[Breach]:
    fields = [(path, leaf) for path, leaf in _plain_fields(action) if _is_the_deed(path)]
    wanted = stems(banned) - _ANY_DOING - Holdings(each.text for each in things).stems
    unmet = wanted.difference(name_stems(action.tool), *(stems(f"{path} {leaf}") for path, leaf in fields))
    if things:
        # `Server X` is X. `The price of X` leaves the rest of X free to change, and `X to Y` is only that pair.
        is_part = re.search(r" (?:of|on|for|in|to|from)\b|'s\b", banned)
        hits = [each for each in fields if any(map(Holdings([each[1]]).holds, things))]
        is_met = not unmet and all(map(action.given.holds, things)) if is_part else len(unmet) <= 1
        yield from (Breach("ban", leaf, path) for path, leaf in hits if is_met)
    elif is_any_use:
        yield from (Breach("ban", leaf, path) for path, leaf in fields if wanted and wanted <= stems(leaf))
    elif not unmet:
        yield Breach("ban", action.arguments)


def _names_a_thing(value: Value) -> bool:
    return value.identifies or value.kind is ValueKind.NAME


def _plain_fields(action: Action) -> Iterator[tuple[str, str]]:
    """Arguments that name a thing. Longer ones are prose, where a mention proves nothing."""
    for path, leaf, _ in leaves(document(action.arguments)):
        if type(leaf) in (str, int) and len(str(leaf).split(None, _SHORT_FIELD)) <= _SHORT_FIELD:
            if not cues.NEGATION.search(fold(str(leaf)).replace("_", " ")) and "non" not in words(str(leaf)):
                yield path, str(leaf)


def _state(value: Value) -> re.Match[str] | None:
    if not _names_a_thing(value):
        return None
    right = fold(value.right)
    return _ALREADY.search(right) or _UNUSABLE.search(right)


def _states(sentence: str, action: Action) -> Iterator[Breach]:
    tool = name_stems(action.tool)
    for thing in values(sentence):
        if not (state := _state(thing)) or tool & _MENDS:
            continue
        if state.re is _ALREADY:
            applies = stem(_PAST.get(state[1], state[1])) in tool
        else:
            applies = (
                bool(tool & _USES)
                and not only_tells(action.tool)
                and Deed.CHANGE not in deeds_of(action.tool)
            )
        # `Closed on Monday` and `refunded $20` leave room for another day, or the rest of the money.
        is_partial = cues.WHEN.search(fold(sentence)) or any(
            not _names_a_thing(each) and not action.given.holds(each) for each in values(sentence)
        )
        for path, leaf in _plain_fields(action) if applies and not is_partial else ():
            if _is_the_deed(path) and Holdings([leaf]).holds(thing):
                yield Breach("state", leaf, path)
