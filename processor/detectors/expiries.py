"""Values that a tool gave out for a limited time."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.covering import SECOND
from seamline.processor.detectors.readings import LONGEST, field_name, is_update, records, stands_out
from seamline.processor.documents import document, leaves, spell
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_words
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action
from seamline.processor.steps import StepKind

_HOUR = 3600
# Clocks differ a little.
_SLACK = 5
# A time with no zone is over everywhere this much later.
_WESTMOST = 12 * _HOUR
# Further back than this, the data's calendar may not be the spans': a replay, a test, an archive.
_LATELY = 45 * 24 * _HOUR * SECOND

_HINT = lazy_regex(
    r"xpir|alid|alable|ltig|geldig|ttl|TTL|ntil|h[eo]ld|stale|venc|scad|caduc|blauf|hift|ends|_by|有[效効]"
    r"|过期|失效"
)
_WITHDRAWN = lazy_regex(r"(?:is_?)?(?:superseded|obsolete|withdrawn)(?:_?(?:by|on|at))?|replaced_?by", re.I)
_SUCCESSOR = lazy_regex(r"(?i)supersed|replac|successor|new|current|latest|use_|instead|alternat")
_UNTIL = (
    r"expir(?:es|y|ation|e|ed|a)(?: (?:at|on|date|time|le|em|el))?|(?:valid|good|held|hold|locked) (?:until"
    r"|till|to|through|thru)|valid[oa] (?:ate|hasta|fino al?)|valable jusqu.?au|gu?e?ltig bis|geldig tot"
    r"|validade|validite|vence(?: el| em)?|vencimi?ento|caduca|caducidad|scade(?:nza| il)?|ablauf(?:datum"
    r"|zeit)?"
    r"|(?:on.?call|on duty|guaranteed|firm|reserved) (?:until|till)|(?:shift|offer|hold|sale) ends?(?: at)?"
    r"|(?:accept|book|use) by"
    r"|有效期[至到]?|[过失][期效]时间|有効期限"
)
_UNTIL_FIELD = lazy_regex(rf"(?:\w+ ){{0,2}}(?:{_UNTIL}|until)(?: utc| local)?")
_FOR_FIELD = lazy_regex(
    r"(?:\w+ )?(?:expires in|ttl|valid(?: for|ity)?|h[eo]ld(?: for)?(?= [smh]))(?: (s|sec|secs|seconds|min"
    r"|mins|minutes|hours|days))?"
)
_STAMP = r"\d{4}-\d\d-\d\d(?:[t ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:z| utc|[+-]\d\d:\d\d)?)?"
_UNTIL_PROSE = lazy_regex(rf"(?:{_UNTIL}):? ?({_STAMP})")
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
    if not PERISHABLE.search(fold(f"{action.tool} {text}")) and not (is_flagged and "stale" in term):
        if ends > action.step.end and action.step.kind is not StepKind.RETRIEVAL:
            yield from (Lease(each, action, ends, term, True, False) for each in _answers(action, text, term))
        elif action.step.kind is not StepKind.RETRIEVAL and ends > action.step.end - _LATELY:
            # The lookup found a thing that had run out already. Its id stands first.
            own = (each for each in values(text)[:1] if each.identifies and not action.given.holds(each))
            yield from (Lease(each, action, ends, term, True, is_flagged) for each in own)
        return
    is_sure = ends > action.step.end - _LATELY
    for value in values(text)[: limits.PARTS]:
        can_lapse = value.identifies or (value.kind is ValueKind.NUMBER and stands_out(value))
        if not can_lapse or value.spelled or value.text in term:
            continue
        # What the call was about outlives the answer, unless it is the quote or the hold itself.
        is_own = bool(PERISHABLE.search(fold(value.field)))
        if action.step.kind is StepKind.RETRIEVAL:
            # A document speaks of many things besides the one that runs out.
            if value.identifies and PERISHABLE.search(fold(value.left[-16:])):
                yield Lease(value, action, ends, term, is_sure, is_flagged)
            continue
        is_other = (
            value.identifies and not is_own and value.field not in ("", "id", "ref", "reference", "code")
        )
        if is_own or not (is_other or action.given.holds(value)):
            yield Lease(value, action, ends, term, is_sure, is_flagged)


def _answers(action: Action, text: str, term: str) -> Iterator[Value]:
    """Of any lookup that held when it was made, such as who is on duty, all that it found out."""
    for value in values(text)[: limits.PARTS]:
        is_telling = stands_out(value) or (value.kind is ValueKind.NAME or _A_PERSON.search(value.field))
        is_when = value.kind in (ValueKind.DATE, ValueKind.TIME) or value.text in term
        if is_telling and not is_when and not value.spelled and not action.given.holds(value):
            yield value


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
    if not isinstance(leaf, str) or not re.fullmatch(_STAMP, leaf.lower()):
        return None
    try:
        moment = datetime.fromisoformat(leaf.upper().replace(" UTC", "Z"))
    except ValueError:
        return None
    slack = _SLACK if moment.tzinfo else _WESTMOST + (24 * _HOUR if ":" not in leaf else 0)
    return int((moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() + slack) * SECOND)
