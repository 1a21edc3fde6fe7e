"""What a tool said of a thing, and how its values compare with others."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from seamline.processor import limits
from seamline.processor.documents import document, leaves
from seamline.processor.facts import units
from seamline.processor.facts.holdings import same
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import name_words, squash, stems, word_count
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import named_to_read
from seamline.processor.runs.model import Action

LONGEST = 20_000
CONTACTS = (ValueKind.ADDRESS, ValueKind.PHONE, ValueKind.EMAIL)
ANY_SLOT = stems("amount total value date time quantity qty number count id code")
_IN_A_NAME = (ValueKind.NAME, ValueKind.NUMBER, ValueKind.ID, ValueKind.ADDRESS)
_LONGEST_PHRASE = 60
RECORDS = 50
_UPDATES = frozenset(
    """update set change apply modify edit patch put reschedule move reprice amend adjust rotate rename
    correct reassign rebook revise replace override save modifier changer actualizar cambiar atualizar
    alterar andern aendern aktualisieren aggiorna modifica modificar jour wijzig switch swap
    definir guardar salvar salva enregistrer speichern mover""".split()
)
_NEW = lazy_regex(r"^(?:(?:new|current|nov[oa]|nuev[oa]|nuov[oa]|nouve(?:au|l|lle)|neue[rs]?)_|新的?(?=.))")
_SHOWS_A_CHANGE = lazy_regex(
    r'"(?:(?:new|old|nov[oa]|nuev[oa]|nuov[oa]|nouve\w+|neue[rs]?)_|[新原旧])[^"]{1,30}":'
)
_MAKES = frozenset(
    """create new request generate issue add book send place order open reserve schedule copy clone creer
    crear criar crea""".split()
)
_ABOUT_THE_READING = lazy_regex(
    r"(?:^|_)(?:at|time_?stamp|ts|as_of|cursor|page|token_count|request_id|trace_id"
    r"|(?:elapsed|latency|took)(?:_m?s)?"
    r"|status|state|ok|message|note|reason|attempt|stage|phase|progress|percent)$"
)
_A_MONTH = lazy_regex(r"(?<![\w-])20\d\d-[01]\d(?![\w-])")
_MAY_BE_A_MONTH = lazy_regex(r"(?<!\d )(?<!\d\w\w )(?<!\d\. )\b[^\W\d]{4,10}\b(?! \d\d?(?!\d))(?: 20\d\d)?")
# In a write's answer, `amount` or `date` is the write's own. These are the thing's.
A_STATE = lazy_regex(
    r"(?:^|_)(?:balance|saldo|solde|stock|remaining|available|left|on_hand|head|tip|sha|commit|digest|version"
    r"|revision|rev|etag|primary|leader|owner|assignee|endpoint|host|ip|expires|eta)(?:_|$)"
)
BOUND = lazy_regex(
    r"(?:^|_)(peak|max|min|first|initial|opening|base|baseline|offset|since|after|parent|limit"
    r"|threshold)(?:_|$)"
)
PAST = lazy_regex(
    r"(?:^|[._])(?:old|prev|previous|prior|former|original|was|before|from|expected"
    r"|anterior|antes|ancien(?:ne)?|avant|precedente?|vorher|bisher|alte?)(?:[._]|$)|^[原旧]|変更前"
)


@dataclass(eq=False)
class Reading:
    action: Action
    text: str
    """The result, or one record of it."""
    ids: frozenset[str]

    @cached_property
    def is_update(self) -> bool:
        """It is named so, or is a worker's deed that answers with what is new or old."""
        tool = self.action.tool
        shows_a_change = self.action.turn.caller and _SHOWS_A_CHANGE.search(self.text)
        return is_update(tool) or bool(shows_a_change and not named_to_read(tool) and not makes(tool))

    @cached_property
    def slots(self) -> dict[str, Value]:
        """Each field or label that has one value. What a write answers counts above what it was asked."""
        asked = _slots(self.action.arguments[:LONGEST]) if self.is_update or makes(self.action.tool) else {}
        return asked | _slots(self.text)


class Replacement(NamedTuple):
    slot: str
    old: Value
    new: Value
    earlier: Reading
    later: Reading
    is_announced: bool = False


def is_same(one: Value, other: Value) -> bool:
    return not set(one.keys).isdisjoint(other.keys) and same(one, other)


def are_alike(one: Value, other: Value) -> bool:
    if one.kind is not other.kind:
        return False
    if one.kind is ValueKind.NUMBER:
        nouns_agree = bool(one.unit) or not (one.noun and other.noun) or _counted(one) == _counted(other)
        return units.agree(one.unit, other.unit) and nouns_agree and one.identifies == other.identifies
    return one.kind is not ValueKind.ID or shape(one) == shape(other)


def are_near(one: Value, other: Value) -> bool:
    return (
        bool(one.amounts and other.amounts) and one.amounts[0] / 2 <= other.amounts[0] <= one.amounts[0] * 2
    )


def _counted(value: Value) -> str:
    """In a script without spaces, the counter is the first character."""
    return value.noun if value.noun.isascii() else value.noun[0]


def shape(value: Value) -> str:
    """A prefix says what an id is of. A single letter is part of the id, as in a seat or a gate."""
    if re.fullmatch(r"[\da-f]{7,64}", value.text):
        return "hash"
    letters = re.sub(r"\d", "", value.keys[0])
    return "-" if len(letters) == 1 and value.text.isalnum() and len(value.text) < 5 else letters


def is_update(tool: str) -> bool:
    return not _UPDATES.isdisjoint(name_words(tool)) and not PAST.search(tool)


def makes(tool: str) -> bool:
    """What it answers is of a new thing, and not of the one that it was given."""
    return not _MAKES.isdisjoint(name_words(tool)[:1])


def phrases(text: str) -> Iterator[Value]:
    """Fields of a few words, such as a venue, in which `values` finds only a part."""
    for path, leaf, _ in islice(leaves(document(text)), limits.PARTS):
        if path and isinstance(leaf, str) and len(leaf) < _LONGEST_PHRASE and word_count(stems(leaf)) > 0.9:
            found = values(leaf)
            if found and all(each.text != leaf and each.kind in _IN_A_NAME for each in found):
                yield Value(ValueKind.FIELD, leaf, (squash(leaf),), field=path)


def field_name(value: Value) -> str:
    name = _NEW.sub("", "_".join(name_words(value.field.rpartition(".")[2])))
    return "commit" if name in ("head", "tip", "sha", "head_sha", "commit_sha") else name


def _slots(text: str) -> dict[str, Value]:
    found: dict[str, list[Value]] = {}
    for value in values(text)[: limits.DIFF_FACTS]:
        name = field_name(value)
        if value.spelled or PAST.search(value.field.lower()) or _ABOUT_THE_READING.search(name):
            continue
        name = name or " ".join(sorted(value.label))
        exact = Value(ValueKind.ID, value.text, value.keys, field=value.field) if is_a_label(value) else value
        found.setdefault(f"{name} {value.kind}", []).append(exact)
    slots = {slot: held[0] for slot, held in found.items() if len(held) == 1}
    # A place may be spelled as a name at one time and as a code at another.
    whole = (
        each
        for each in values(text)[: limits.PARTS]
        if each.kind in (ValueKind.NAME, ValueKind.ADDRESS) and not each.left + each.right
    )
    distinct = {(each.field, each.text): each for each in (*phrases(text), *whole)}
    named = [each for each in distinct.values() if each.field and not PAST.search(each.field.lower())]
    counts = Counter(map(field_name, named))
    for each in named:
        if counts[name := field_name(each)] == 1 and not _ABOUT_THE_READING.search(name):
            slots.setdefault(f"{name} {ValueKind.FIELD}", each)
    return slots


def records(parsed: Any, depth: int = 0) -> Iterator[dict[Any, Any]]:
    """The objects in a result's lists."""
    if isinstance(parsed, list):
        yield from (each for each in parsed[:RECORDS] if isinstance(each, dict))
    elif isinstance(parsed, dict) and depth < 2:
        for each in parsed.values():
            yield from records(each, depth + 1)


def stands_out(value: Value) -> bool:
    """Meeting it again, under whatever name, is no coincidence."""
    if value.kind is ValueKind.NUMBER:
        digits = re.sub(r"\D", "", value.text).lstrip("0")
        return bool(value.unit) or (len(digits) >= 3 and len(digits.rstrip("0")) >= 2)
    return value.kind not in (ValueKind.FIELD, ValueKind.NAME)


def is_a_label(value: Value) -> bool:
    """The name of a host or a bucket, which has no digit to mark it as an id."""
    return value.kind is ValueKind.FIELD and bool(
        re.fullmatch(r"[a-z]{2,20}(?:[-.][a-z]{1,20}){1,5}", value.text)
    )


def is_a_phrase(value: Value) -> bool:
    return (
        value.kind in (ValueKind.FIELD, ValueKind.NAME)
        and not value.text.islower()
        and word_count(stems(value.text)) > 0.9
        and " " in value.text
    )


def is_dated_before(texts: list[str], day: str) -> bool:
    """They name an earlier day or month, and so may be about what held then. Without a year, one of late."""
    year, month_and_day = int(day[:4]), day[5:]
    texts = [text[:LONGEST] for text in texts]
    if any(each < day[:7] for text in texts for each in _A_MONTH.findall(text)):
        return True
    texts += [f"28 {each}" for text in texts for each in _MAY_BE_A_MONTH.findall(text)[:RECORDS]]
    dates = (each for text in texts for each in values(text) if each.kind is ValueKind.DATE)
    return any(
        (each.year, each.keys[0]) < (year, month_and_day)
        if each.year
        else each.keys[0] < month_and_day or int(each.keys[0][:2]) > int(day[5:7]) + 8
        for each in dates
    )
