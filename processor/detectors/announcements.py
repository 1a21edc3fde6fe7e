"""Changes that a tool or an agent announces: `moved from 14:20 to 16:45`, `"superseded_by": "Q-2"`.

Words or field names say which value is the old one. Failing that, it is the one that an earlier lookup gave.
"""

import re
from collections.abc import Iterator

from seamline.processor import limits
from seamline.processor.detectors.attempts import targets, targets_in
from seamline.processor.detectors.deeds_and_lookups import is_a_lookup
from seamline.processor.detectors.readings import (
    CONTACTS,
    Reading,
    Replacement,
    are_alike,
    field_name,
    is_same,
    stands_out,
)
from seamline.processor.documents import strings
from seamline.processor.facts import cues
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, sentences, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action

_LONGEST = 2000
_RECENT = 8
REPLACES = (
    r"replac(?:e[sd]|ing)|supersed\w+|t(?:aken|akes|ook) over|(?:covering|standing in) for|reassigned|renamed"
    r"|rescheduled|postponed|brought forward|corrected|revised|amended|changed|remplac\w+"
    r"|reporte\w*"
    r"|reemplaz\w+|sustitu\w+|substitu\w+|cambi(?:o|ad[oa]|at[oa])|mudou|alterad[oa]|remarcad[oa]|ersetzt"
    r"|verschoben|verlegt|geandert|ubernommen|ubernimmt|sostitui\w+|vervang\w+|gewijzigd|deplace\w{0,2}"
    r"|decale\w{0,2}|trasladad[oa]|aplazad[oa]|adiad[oa]|spostat[oa]|rinviat[oa]|corrige\w{0,2}|corregid[oa]"
)
_CHANGED = lazy_regex(
    rf"\b(?:{REPLACES}|change|new|moved|updated|delayed|raised|lowered|reduced|increased|now|desormais"
    r"|ahora|agora|(?:up|down) from|rose|risen|cut from|pushed|bumped|switched|swapped|erhoht|gesenkt"
    rf"|jetzt)\b"
    r"|改为|改到|变更为|调整为|推迟到|替换|接替|に変更|交代"
)
_IS_REPLACED = lazy_regex(rf"\b(?:{REPLACES}|instead)\b|改为|变更为|替换|接替|に変更|交代")
_TREND = lazy_regex(r"\b(?:rose|risen|fell|fallen|grew|increased|decreased|(?:up|down) from)\b")
_NOW = lazy_regex(r"\b(?:now|desormais|ahora|agora|jetzt)\b")
_A_SPAN = lazy_regex(r"\b(?:from|between|to|until|and|or|von|bis|de|desde|entre)\b|\d ?[-–] ?\d\d?:")
NOT_YET = lazy_regex(
    r"\b(?:will|would|may|might|could|propos\w+|request\w*|effective(?! (?:now|immediately|today))|starting"
    r"|(?:from|as of) (?:next|\w+day)|next (?:week|month|year)|new (?:customers|orders|bookings)|a partir"
    r"|ab dem"
    r"|(?:not|n't|never) (?:been )?\w+ed)\b|将于|予定"
)
_BEFORE_OLD = lazy_regex(
    r"(?:\b(?:from|was|previously|formerly|instead of|replaces|replacing|supersedes|(?:covering"
    r"|standing in) for"
    r"|statt|von|au lieu de|en (?:lugar|vez) de|em vez de|invece di)|[从由])\W{0,3}(?:[a-z]+ )?$"
)
_BEFORE_NEW = lazy_regex(
    r"(?:\b(?:to|now(?: at| on)?|(?:replaced|superseded) (?:by|with)|auf|durch|par|por|para|naar)|->|→"
    r"|[为到至])"
    r"\W{0,3}(?:[a-z]+ )?$"
)
_OLD_FIELD = lazy_regex(
    r"(?:^|[._])(?:old|previous|prev|former|replaces|supersedes|anterior|antes|ancien(?:ne)?"
    r"|precedente?|vorher|bisher)(?:[._]|$)|^[原旧]|変更前"
)
_MAY_HAVE_OLD_FIELD = lazy_regex(
    r"old|pre[vc]|former|supersede|replace|ante[rs]|ancien|[rs]her|[原旧]|変更前"
)
_NEW_FIELD = lazy_regex(r"(?:superseded|replaced)_?by$")
_PAGING = lazy_regex(r"page|cursor|url|link|close|month|year|week|day\b|period|quarter")


def announced(actions: list[Action]) -> Iterator[Replacement]:
    """`actions` worked, and are in the order in which they ended."""
    lookups: list[Action] = []
    for action in actions:
        if len(action.result) > _LONGEST:
            continue
        folded, recent = fold(action.result), lookups[-_RECENT:][::-1]
        pairs = list(_in_fields(action)) if _MAY_HAVE_OLD_FIELD.search(folded) else []
        if _CHANGED.search(folded):
            told = (each for text in strings(action.result)[: limits.PARTS] for each in sentences(text))
            pairs += filter(None, (_in_words(each, action, recent) for each in told))
        for old, new in pairs:
            holders = ((each, held) for each in recent for held in values(each.result) if is_same(held, old))
            source, held = next(holders, (action, old))
            # A figure that rose or fell is history, and both ends stay true. A record's own field does not.
            if _TREND.search(fold(new.left)) and (held.left or held.right):
                continue
            earlier, later = (Reading(each, each.result, targets(each)) for each in (source, action))
            yield Replacement(field_name(held), held, new, earlier, later, is_announced=True)
        if is_a_lookup(action):
            lookups.append(action)


def _telling(text: str) -> list[Value]:
    found = (each for each in values(text) if not each.spelled)
    return [each for each in found if stands_out(each) or each.kind is ValueKind.NAME][:_RECENT]


def _in_fields(action: Action) -> Iterator[tuple[Value, Value]]:
    found = _telling(action.result)
    for value in found:
        field = value.field.lower()
        is_old = _OLD_FIELD.search(field) and not _PAGING.search(field)
        # A lookup's previous invoice is still an invoice.
        is_old = is_old and (
            action.has_effect or value.kind in CONTACTS or not re.search("pre[vc]|ante|her", field)
        )
        if is_old or _NEW_FIELD.search(field):
            beside = found if is_old else [*found, *_telling(action.arguments)]
            others = {e.keys[0]: e for e in beside if are_alike(e, value) and not is_same(e, value)}
            if len(others) == 1:
                (other,) = others.values()
                yield (value, other) if is_old else (other, value)


def _in_words(sentence: str, action: Action, recent: list[Action]) -> tuple[Value, Value] | None:
    folded = fold(sentence)
    is_a_change = _CHANGED.search(folded) or " instead" in folded
    if not is_a_change or NOT_YET.search(folded) or cues.HYPOTHETICAL.match(folded):
        return None
    found = _telling(sentence)
    for value in found:
        alike = [each for each in found if are_alike(each, value) and not is_same(each, value)]
        # Money and goods move from one id to another, and both live on.
        if value.kind in (ValueKind.ID, ValueKind.NAME) and alike and not _IS_REPLACED.search(folded):
            continue
        # `Open now from 9:00 to 17:00` is a span of time.
        if alike and _A_SPAN.search(folded) and not _CHANGED.search(_NOW.sub("", folded)):
            continue
        if len(alike) == 1 and _is_the_old(value, alike[0], recent):
            return value, alike[0]
        is_new = not alike and (_BEFORE_NEW.search(fold(value.left)) or _is_news(folded, value))
        if is_new and (old := _it_replaces(value, sentence, action, recent)):
            return old, value
    return None


def _is_the_old(one: Value, other: Value, recent: list[Action]) -> bool:
    ours, theirs = fold(one.left), fold(other.left)
    if _BEFORE_OLD.search(theirs) or _BEFORE_NEW.search(ours):
        return False
    known = [any(is_same(e, value) for each in recent for e in values(each.result)) for value in (one, other)]
    # `Credited with 991 miles, and the balance is now 7,301` has a sum and its part.
    is_known = known == [True, False] and not one.amounts
    return is_known or bool(_BEFORE_OLD.search(ours) or other.right.startswith(" instead."))


def _is_news(sentence: str, value: Value) -> bool:
    is_history = re.search(r"\b(?:\w+ed from|was|previously|formerly)\W+(?:\w+ )?$", fold(value.left))
    return not is_history and bool(
        re.search(r"\bchange[d:]", sentence)
        or (re.search(r"\bnew\b", fold(value.left)) and (value.kind in CONTACTS or len(value.text) > 14))
    )


def _it_replaces(new: Value, sentence: str, action: Action, recent: list[Action]) -> Value | None:
    """The one value of its sort that has its name, in the last lookup of the same thing."""
    named = targets(action) | targets_in(sentence)
    for lookup in recent:
        asked = stems(" ".join(strings(lookup.arguments)))
        is_named = targets(lookup) & named or (asked and asked <= stems(sentence))
        if not is_named or lookup.step.end > action.step.end:
            continue
        alike = [e for e in _telling(lookup.result) if are_alike(e, new) and not lookup.given.holds(e)]
        said = stems(sentence)
        called = [e for e in alike if (name_stems(e.field) | e.label) & said or field_name(e) == "commit"]
        called = called or (alike if name_stems(lookup.tool) & stems(new.left) else [])
        if len(called) == 1:
            return None if is_same(called[0], new) else called[0]
    return None
