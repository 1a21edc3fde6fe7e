"""Values that a tool gave out for a limited time."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.covering import SECOND
from seamline.processor.detectors.readings import (
    A_STATE,
    CONTACTS,
    LONGEST,
    field_name,
    is_update,
    records,
    stands_out,
)
from seamline.processor.documents import document, leaves, spell
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.units import is_money
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_words
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action
from seamline.processor.steps import StepKind

_HOUR = 3600
_A_SENTENCE = 200
# Clocks differ a little.
_SLACK = 5
# A time with no zone is over everywhere this much later.
_WESTMOST = 12 * _HOUR
# Further back than this, the data's calendar may not be the spans': a replay, a test, an archive.
_LATELY = 45 * 24 * _HOUR * SECOND

_HINT = lazy_regex(
    r"xpir|alid|alable|ltig|geldig|ttl|TTL|ntil|h[eo]ld|stale|venc|scad|caduc|blauf|hift|ends|_by|_thr"
    r"|ive_to|有[效効]|过期|失效"
)
_WITHDRAWN = lazy_regex(r"(?:is_?)?(?:superseded|obsolete|withdrawn)(?:_?(?:by|on|at))?|replaced_?by", re.I)
_SUCCESSOR = lazy_regex(r"(?i)supersed|replac|successor|new|current|latest|use_|instead|alternat")
_UNTIL = (
    r"expir(?:es|y|ation|e|ed|a)(?: (?:at|on|date|time|le|em|el))?|(?:valid|good|held|hold|locked|effective)"
    r" (?:until|till|to|through|thru)|valid[oa] (?:ate|hasta|fino al?)|valable jusqu.?au|gu?e?ltig bis"
    r"|geldig tot|validade|validite|vence(?: el| em)?|vencimi?ento|caduca|caducidad|scade(?:nza| il)?"
    r"|ablauf(?:datum|zeit)?|(?:accept|book|use) by|有效期[至到]?|[过失][期效]时间|有効期限"
    r"|(?:on.?call|on duty|guaranteed|firm|reserved) (?:until|till)|(?:shift|offer|hold|sale) ends?(?: at)?"
)
_UNTIL_FIELD = lazy_regex(rf"(?:\w+ ){{0,2}}(?:{_UNTIL}|until)(?: utc| local)?")
_FOR_FIELD = lazy_regex(
    r"(?:\w+ )?(?:expires in|ttl|valid(?: for|ity)?|h[eo]ld(?: for)?(?= [smh]))(?: (s|sec|secs|seconds|min"
    r"|mins|minutes|hours|days))?"
)
_STAMP = r"\d{4}-\d\d-\d\d(?:[t ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:z| utc|[+-]\d\d:\d\d)?)?"
_A_DAY = r"(?:\d\d?[^\d:]{1,16}|[a-z]{3,9} \d\d?\D{1,4}|\d\d?[./]\d\d?[./])20\d\d|20\d\d年\d\d?月\d\d?日"
_UNTIL_PROSE = lazy_regex(rf"(?:{_UNTIL}):? ?(?:on |the |el |[a-z]{{3,6}}day,? )?({_STAMP}|{_A_DAY})")
_UNTIL_HOUR = lazy_regex(rf"(?:{_UNTIL}):? ?(\d\d?):(\d\d) ?(?:utc|gmt|z)\b")
_FOR_UNSPACED = lazy_regex(r"(\d{1,5}) ?(秒|分|小时|時間)[钟間]?内?有[效効]|有效期:?(\d{1,5}) ?(秒|分|小时)")
_ISSUED = lazy_regex(r"(?:quoted|issued|created|fetched|generated|retrieved) at|as of|timestamp|now")
_FOR_PROSE = lazy_regex(
    r"\b(?:(?:valid|good|held|locked|guaranteed) for|expires in|valable(?: pendant)?|valid[oa] (?:por"
    r"|durante|per)|gu?e?ltig(?: fur)?) (\d{1,5}) ?(sec|seg|min|h|day|dia|jour|giorn|tag|stund|or[ae])"
)
# All of such an answer lapses with it. Of a card or a contract, the holder and the terms live on.
PERISHABLE = lazy_regex(
    r"quot|offer|hold|rate|price|fare|token|lock|lease|cache|coupon|promo|voucher|url|link|session|reserv"
    r"|devis|cota[cz]|cotiz|angebot|报价|汇率|价格|見積"
)
_OF_THE_WHOLE = lazy_regex(r"val[ia]|good|effec|gu?e?ltig|geldig|有[效効]")
_OWN_NAMES = ("", "id", "ref", "reference", "code")
_MOMENTS = (ValueKind.DATE, ValueKind.TIME)
_A_PERSON = lazy_regex(r"name|handle|user|login|owner|contact|on_?call|primary|assignee|engineer")


class Lease(NamedTuple):
    value: Value
    action: Action
    ends: int
    term: str
    """As the tool put it."""
    is_sure: bool
    is_flagged: bool


def leases(actions: list[Action]) -> Iterator[Lease]:
    for action in actions:
        yield from _withdrawn(action)
        if len(action.result) > LONGEST or not _HINT.search(action.result):
            continue
        parsed = document(action.result)
        for record in list(records(parsed)) or [parsed]:
            if found := _end(record, action.step.end):
                yield from _of_record(action, spell(record), *found)


def _withdrawn(action: Action) -> Iterator[Lease]:
    """A record that is marked as replaced: its version and figures were over as it was read."""
    parsed = document(action.result) if _WITHDRAWN.search(action.result[:LONGEST]) else None
    if not isinstance(parsed, dict) or any(records(parsed)) or is_update(action.tool):
        return
    marks = (
        f"{key}: {leaf}"
        for key, leaf in parsed.items()
        if leaf and (_WITHDRAWN.fullmatch(str(key)) or (isinstance(leaf, str) and _WITHDRAWN.fullmatch(leaf)))
    )
    term = next(marks, "")
    for value in values(action.result)[: limits.PARTS] if term else ():
        is_version = re.fullmatch(r"rev|revision|version|edition|issue", field_name(value))
        is_figure = value.kind is ValueKind.NUMBER and stands_out(value) and not value.identifies
        if (is_version or is_figure) and not _SUCCESSOR.search(value.field) and not action.given.holds(value):
            # Nothing shows for sure whether a figure is its own or its successor's.
            yield Lease(value, action, action.step.end, term, bool(is_version), True)


def _of_record(action: Action, text: str, ends: int, term: str, is_flagged: bool) -> Iterator[Lease]:
    is_sure = ends > action.step.end - _LATELY or _knows_the_day(action)
    found = [each for each in values(text)[: limits.PARTS] if not each.spelled and each.text not in term]
    figures = [each for each in found if each.identifies or (each.amounts and stands_out(each))]
    answered = [each for each in figures if not action.given.holds(each)]
    if action.step.kind is StepKind.RETRIEVAL:
        # A document speaks of many things besides the one that runs out.
        covered = _covered_by(term, fold(text))
        lent = [e for e in figures if e.identifies and PERISHABLE.search(fold(e.left[-16:]))]
        lent += [e for e in figures if is_money(e.unit) and e.text.lower() in covered]
    elif PERISHABLE.search(fold(f"{action.tool} {text}")) or (is_flagged and "stale" in term):
        # What the call was about outlives the answer, unless it is the quote or the hold itself.
        is_cached = "cache" in action.tool and not is_flagged
        lent = [e for e in answered if not e.identifies or e.field in _OWN_NAMES or is_cached]
        lent += [each for each in figures if PERISHABLE.search(fold(each.field))]
    elif ends > action.step.end:
        # Of any lookup that held when it was made, such as who is on duty, all that it found out.
        timeless = (e for e in found if e.kind not in _MOMENTS and not action.given.holds(e))
        lent = [e for e in timeless if stands_out(e) or e.kind is ValueKind.NAME or _A_PERSON.search(e.field)]
    else:
        # It had run out already. Its id stands first, and its one figure is what it was good for.
        own = [each for each in answered if is_sure and each.kind not in CONTACTS]
        rest = [each for each in own if not each.identifies] or own
        is_its_term = len(rest) == 1 and _OF_THE_WHOLE.match(fold(term)) and not A_STATE.search(rest[0].field)
        lent = [e for e in own if (e.identifies and e is found[0]) or (is_its_term and e in rest)]
    return (Lease(each, action, ends, term, is_sure, is_flagged) for each in lent)


def _knows_the_day(action: Action) -> bool:
    """The instructions give the day on which the spans were made."""
    today = datetime.fromtimestamp(action.start // SECOND, UTC).date().isoformat()
    return Holdings(action.turn.instructions).holds(values(today)[0])


def _covered_by(term: str, text: str) -> str:
    """The term's sentence up to it or, where it opens one, the sentence before."""
    before = text.partition(term)[0][-_A_SENTENCE:].removesuffix("offer ").rstrip(". ")
    return before.rpartition(". ")[2]


def _end(record: Any, read: int) -> tuple[int, str, bool] | None:
    if isinstance(record, str):
        return _end_in_words(fold(record), read)
    terms = []
    for path, leaf, _ in leaves(record):
        key = path.rpartition(".")[2]
        name, term = " ".join(name_words(key)), f"{key}: {leaf}"
        if leaf is True and name.removeprefix("is ") in ("expired", "stale"):
            return read, term, True
        if (lasts := _FOR_FIELD.fullmatch(name)) and type(leaf) in (int, float) and 0 < leaf < 1e9:
            unit = _seconds_in(lasts[1] or "s")
            terms.append((read + int((leaf * unit + _SLACK) * SECOND), term, False))
        elif _UNTIL_FIELD.fullmatch(name) and (ends := _moment(leaf)):
            terms.append((_by_its_own_clock(record, leaf, ends, read), term, False))
        elif isinstance(leaf, str) and (remark := _end(leaf, read)):
            terms.append(remark)
    # With several, nothing says which value each is for.
    return max(terms, default=None)


def _end_in_words(said: str, read: int) -> tuple[int, str, bool] | None:
    if len(found := list(_UNTIL_PROSE.finditer(said))) == 1 and (ends := _moment(found[0][1])):
        return ends, found[0][0], False
    if not found and len(found := list(_UNTIL_HOUR.finditer(said))) == 1:
        ahead = (int(found[0][1]) * _HOUR + int(found[0][2]) * 60 - read // SECOND) % (24 * _HOUR)
        return read + (ahead + _SLACK) * SECOND, found[0][0], False
    if not found and len(found := [*_FOR_PROSE.finditer(said), *_FOR_UNSPACED.finditer(said)]) == 1:
        count, unit = filter(None, found[0].groups())
        return read + (int(count) * _seconds_in(unit) + _SLACK) * SECOND, found[0][0], False
    return None


def _by_its_own_clock(record: Any, until: Any, ends: int, read: int) -> int:
    """A record that says when it was made gives its lifetime, whatever its zone."""
    made = (leaf for path, leaf, _ in leaves(record) if _ISSUED.fullmatch(" ".join(name_words(path))))
    starts = next((_moment(each) for each in made if ":" in str(each) and ":" in str(until)), None)
    return min(ends, read + ends - starts + _SLACK * SECOND) if starts and starts < ends else ends


def _seconds_in(unit: str) -> int:
    if unit == "stund" or unit[0] in "ho小時":
        return _HOUR
    return {"m": 60, "分": 60, "s": 1, "秒": 1}.get(unit[0], 24 * _HOUR)


def _moment(leaf: Any) -> int | None:
    if type(leaf) in (int, float):
        seconds = leaf / 1000 if 1e12 < leaf < 1e13 else leaf
        return int((seconds + _SLACK) * SECOND) if 1e9 < seconds < 1e10 else None
    if isinstance(leaf, str) and re.fullmatch(_A_DAY, leaf.lower()):
        leaf = max((f"{e.year}-{key}" for e in values(leaf) if e.year for key in e.keys), default="")
    if not isinstance(leaf, str) or not re.fullmatch(_STAMP, leaf.lower()):
        return None
    try:
        moment = datetime.fromisoformat(leaf.upper().replace(" UTC", "Z"))
    except ValueError:
        return None
    slack = _SLACK if moment.tzinfo else _WESTMOST + (24 * _HOUR if ":" not in leaf else 0)
    return int((moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() + slack) * SECOND)
