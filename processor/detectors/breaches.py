"""Whether a tool call goes against one sentence that its agent was given.

This is stricter than `lost_conditions`. There the loss is the evidence, and here the call is all there is.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from seamline.processor.detectors.bounds import MAY_BOUND, anywhere, bound, is_the_deed, overstepped
from seamline.processor.documents import document, leaves
from seamline.processor.facts import cues, units
from seamline.processor.facts.deeds import Deed, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import (
    ends_as_a_question,
    fold,
    name_stems,
    name_words,
    stem,
    stems,
    words,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action

_SHORT_FIELD = 6
_SOFT = lazy_regex(
    r"\b(?:if|unless|until|till|once|when|while|except|without|ideally|prefer\w*|try|about|around|roughly"
    r"|flexible|usually|normally|(?:was|were)(?! already)|despite|might|maybe|approv\w+"
    r"|otherwise|but|si|sauf|salvo|wenn|falls|bis"
    r"|jusqu|hasta|sans|ohne)\b|如果|除非|尽量"
)
_IN_ORDER = lazy_regex(r"\b(?:before|after|first|twice|again|more than|other|others|else|both|all|every)\b")
_BAN = lazy_regex(
    r"(?:(?:^\W{0,3}|[,;:] |\b(?:please|and|so|just) )(?:do not|don'?t|never|avoid|skip|exclude|leave out)"
    r"|\b(?:must|should) ?(?:not|n't)"
    r"|(?:^|, |please )(?:no|not|pas de|keine?n?|nada de))\b(?! (?:need|problem|rush|worr|forget|hesitate))"
    r" ((?:[^,;:.!()]|[.:]\w)*)"
    r"|\b(?:leave|keep) ((?:\S+ ){1,5})(?:alone|untouched|unchanged|as (?:it )?is)\b"
)
_BANS_A_VERB = lazy_regex(r"\W*(?:(?:please|and|so|just) )?(?:do|never|must|should)")
_ERASING = frozenset("delete remove purge erase wipe destroy drop".split())
_UNUSABLE = lazy_regex(
    r"^\W{0,2} ?(?:is|are|has been|has|was|est|esta|ist)? ?(?:now |currently |already |fully )?(?:unavailable"
    r"|not available|out of (?:stock|service|order)|sold out|discontinued|recalled|suspended|blacklisted"
    r"|quarantined|expired|decommissioned|blocked|on (?:sick |annual )?leave|off sick"
    r"|sanctioned|closed|frozen|booked up|on (?:legal )?hold|indisponible|agotad[oa]|esgotad[oa]|gesperrt)\b"
)
_NUMBERED = lazy_regex(r"\b(?:room|bed|table|van|truck|bay|dock|gate|unit|line|lot|batch) $")
_ALREADY = lazy_regex(r"^\W{0,2} ?(?:(?:was|is|has|have|been) ){0,3}already (?:been )?(\w+)")
_MAY_STATE = anywhere(_UNUSABLE, _ALREADY)
_PAST = {"paid": "pay", "sent": "send", "bought": "buy", "sold": "sell"}
_USES = name_stems(
    "book reserve order buy purchase pay payment ship assign schedule dispatch charge transfer"
)
_TAKES = name_stems("book reserve assign dispatch ship schedule")
_FOR_GOOD = lazy_regex(r"discontinued|recalled|blacklisted|sanctioned|quarantined|decommissioned|leave|sick")
_LIGHT_VERBS = frozenset("send issue make process place do run".split())
_ITEMS = name_stems("item dish product ingredient topping extra menu meal material")
_ORDERS = name_stems("order buy purchase cart")
_HELD_BACK = lazy_regex(r'"(?:draft|preview|test)"|false')
_MENDS = name_stems(
    "cancel release restock reorder repair maintenance ticket waitlist backorder remove"
    " disposal return renewal renew replace replacement cover absence leave inspection test"
)
_ANY_DOING = stems("use touch include choose pick select change modify alter anything")


class Breach(NamedTuple):
    subject: str
    shown: str
    """What the tool got, or answered."""
    field: str = ""
    is_sure: bool = True
    is_stark: bool = False
    """It is an alarm by itself. Any other breach is one only where the sentence was lost on the way."""


def may_bind(sentence: str) -> bool:
    """Cheap, and asked before any call is looked at."""
    folded = fold(sentence)
    beside_cues = values(sentence) if MAY_BOUND.search(folded) or _MAY_STATE.search(folded) else ()
    is_set = _BAN.search(folded) or any(bound(each) or _state(each) for each in beside_cues)
    return bool(is_set) and is_firm(sentence)


def is_firm(sentence: str) -> bool:
    folded = fold(sentence)
    return not (ends_as_a_question(sentence) or _SOFT.search(folded) or cues.ABOUT_THE_TALK.search(folded))


def breaches(sentence: str, action: Action) -> Iterator[Breach]:
    for kind in (_limits, _bans, _states):
        yield from kind(sentence, action)


def _limits(sentence: str, action: Action) -> Iterator[Breach]:
    # A date or a count is too often of another part of the work.
    is_money = any(units.is_money(each.unit) for each in values(sentence) if bound(each))
    for each in overstepped(sentence, action):
        yield Breach("limit", each.text, each.field, is_stark=is_money and bool(each.amounts))


def _bans(sentence: str, action: Action) -> Iterator[Breach]:
    for ban in _BAN.finditer(fold(sentence)):
        banned = ban[1] or f"touch {ban[2]}"
        things = [each for each in values(sentence) if fold(each.text) in banned]
        if _IN_ORDER.search(banned) or not all(map(names_a_thing, things)):
            continue
        verb = "".join(words(banned)[:1]) if ban[2] or _BANS_A_VERB.match(ban[0]) else ""
        banned = banned.removeprefix(verb)
        fields = [(path, leaf) for path, leaf in plain_fields(action) if is_the_deed(path)]
        if verb in ("touch", "change", "modify", "alter"):
            if deeds_of(action.tool) & {Deed.CHANGE, Deed.REMOVE, Deed.RUN}:
                targets = [each for each in fields if is_target(each[0], action)]
                yield from _named_in(targets, action, banned, things)
        elif verb and verb != "use" and stem(verb) not in _ANY_DOING:
            if not _does(action, verb):
                continue
            # `cancel_addon` does not cancel the account that it is given.
            is_whole = name_stems(" ".join(name_words(action.tool)[1:][-1:])) <= stems(f"{verb} {banned}")
            targets = [each for each in fields if is_whole or is_target(each[0], action)]
            yield from _named_in(targets, action, banned, things)
            is_the_one = (is_whole or not stems(banned)) and not _unmet(fields, action, banned)
            # In `save a draft, do not send, to X`, the ban is of what the rest of the sentence names.
            is_the_one = is_the_one and all(action.given.holds(e) for e in values(sentence) if e.identifies)
            if not things and is_the_one and not _HELD_BACK.search(action.arguments):
                yield Breach("ban", action.arguments)
        elif _uses(action) and things:
            # `Not X` may be said of any part of the work.
            yield from (e._replace(is_stark=bool(verb)) for e in _named_in(fields, action, banned, things))
        elif _uses(action) and name_stems(action.tool) & _ORDERS and (wanted := stems(banned) - _ANY_DOING):
            # `No toner` may as well say what has run out.
            is_sure = bool(verb or cues.NEED.search(fold(sentence)))
            for path, leaf in fields:
                if name_stems(path) & _ITEMS and wanted <= stems(leaf):
                    yield Breach("ban", leaf, path, is_sure, is_stark=bool(cues.NEED.search(fold(sentence))))


def _does(action: Action, verb: str) -> bool:
    """`send_email` emails, but `disable_auto_renew` does not renew."""
    first, *rest = name_words(action.tool) or [""]
    if first in _LIGHT_VERBS and [stem(verb)] == [*map(stem, rest)]:
        return True
    return stem(first) == stem(verb) or {first, verb} <= _ERASING


def _uses(action: Action) -> bool:
    tool = name_stems(action.tool)
    is_mending = tool & _MENDS or name_words(action.tool)[:1] in (["update"], ["set"], ["mark"], ["hold"])
    return bool(tool & _USES) and not is_mending and not only_tells(action.tool)


def is_target(field: str, action: Action) -> bool:
    """The tool acts on this. `book_mechanic` only mentions its `vehicle`."""
    name = name_stems(field.rpartition(".")[2]) - name_stems("ids name target ref path number code")
    return name <= name_stems(action.tool)


def _unmet(fields: list[tuple[str, str]], action: Action, banned: str) -> frozenset[str]:
    """The words of a ban that the call has no sign of."""
    shown = (stems(f"{path} {leaf}") for path, leaf in fields)
    return stems(banned).difference(_ANY_DOING, name_stems(action.tool), *shown)


def _named_in(
    fields: list[tuple[str, str]], action: Action, banned: str, things: list[Value]
) -> Iterator[Breach]:
    unmet = _unmet(fields, action, banned) - Holdings(each.text for each in things).stems
    # `Server X` is X. `The price of X` leaves the rest of X free, and `X to Y` is only that pair.
    is_part = re.search(r" (?:of|on|for|in|to|from)\b|'s\b", banned)
    is_met = not unmet and all(map(action.given.holds, things)) if is_part else len(unmet) <= 1
    for path, leaf in fields if is_met else ():
        if any(map(Holdings([leaf]).holds, things)):
            yield Breach("ban", leaf, path, is_stark=True)


def names_a_thing(value: Value) -> bool:
    return value.identifies or value.kind is ValueKind.NAME


def plain_fields(action: Action) -> Iterator[tuple[str, str]]:
    """Arguments that name a thing. Longer ones are prose, where a mention proves nothing."""
    for path, leaf, _ in leaves(document(action.arguments)):
        if type(leaf) not in (str, int) or len(str(leaf).split(None, _SHORT_FIELD)) > _SHORT_FIELD:
            continue
        if not cues.NEGATION.search(fold(str(leaf)).replace("_", " ")) and "non" not in words(str(leaf)):
            yield path, str(leaf)


def _is_numbered(value: Value) -> bool:
    """A small number names a thing after its noun, as in `room 204`."""
    return value.text.isdecimal() and not value.unit and bool(_NUMBERED.search(fold(value.left)))


def _state(value: Value) -> re.Match[str] | None:
    if not names_a_thing(value) and not _is_numbered(value):
        return None
    right = fold(value.right)
    return _ALREADY.search(right) or _UNUSABLE.search(right)


def _states(sentence: str, action: Action) -> Iterator[Breach]:
    tool = name_stems(action.tool)
    for thing in values(sentence):
        if not (state := _state(thing)) or tool & _MENDS:
            continue
        is_for_good = bool(_FOR_GOOD.search(state[0]))
        if state.re.pattern == _ALREADY.pattern:
            applies = _does(action, _PAST.get(state[1], state[1]))
        else:
            applies = _uses(action) and (is_for_good or bool(tool & _TAKES))
        # `Closed on Monday` and `refunded $20` leave room for another day, or the rest of the money.
        is_partial = cues.WHEN.search(fold(sentence)) or any(
            not names_a_thing(each) and not action.given.holds(each) for each in values(sentence)
        )
        for path, leaf in plain_fields(action) if applies and not is_partial else ():
            is_used = is_for_good or is_target(path, action)
            if is_used and is_the_deed(path) and Holdings([leaf]).holds(thing):
                yield Breach("state", leaf, path, is_stark=thing.identifies)
