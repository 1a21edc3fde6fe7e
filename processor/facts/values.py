"""Finding the values in a text.

The finders run from the most specific to the least, and each blanks what it takes, so the digits of a
date or an address are not read again as numbers. A JSON document is read field by field.
"""

import math
import re
from collections.abc import Callable, Iterator
from itertools import islice
from operator import itemgetter
from typing import Any

from seamline.processor import limits
from seamline.processor.documents import document, leaves
from seamline.processor.facts.dates import dates, times
from seamline.processor.facts.numbers import Found, is_suffix, number, numerals, spelled_numbers
from seamline.processor.facts.units import PERCENT, is_money, unit_named
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import FUNCTION_WORDS, fold, name_words, squash
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text

_CONTEXT = 40
_MAX_FIELD_WORDS = 4
_WIDEST_RECORD = 100
_PLACE = itemgetter(0, 1)

_DIGIT = lazy_regex(r"\d")
_SECRET = lazy_regex(r"\[secret [0-9a-f]{8}\]")
_EMAIL = lazy_regex(r"[\w.+-]\*\*\*[0-9a-f]{8}@[A-Za-z0-9.-]{1,253}[A-Za-z]")
_PATH = lazy_regex(
    r"https?://[^\s\"'<>)\]]{1,2000}(?<![.,;:!?])"
    r"|(?<![\w/.-])(?:~|\.{1,2}"
    r"|[\w.-]{1,80}:/)?/?(?:[\w.-]{1,80}/){1,20}[\w-]{1,80}(?:\.[A-Za-z][A-Za-z0-9]{0,7}){1,2}\b"
    r"|(?<![\w/.<-])(?:/[\w.-]{1,80}){2,20}(?<!\.)",
    re.A,
)
_PHONE = lazy_regex(
    r"(?<![\w.-])(?:\+\d{1,3}[ .-]?(?:\(?\d{1,4}\)?[ .-]?){1,5}\d{2,4}|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}"
    r"|0\d{1,4}(?:[ .-]\d{2,4}){2,4})(?![\w-])",
    re.A,  # In a script without spaces, letters touch the number.
)
_STREET_TYPES = (
    "Road|Rd|Street|St|Avenue|Ave|Lane|Ln|Drive|Way|Close|Court|Row|Place|Square|Terrace|Crescent|Boulevard"
    "|Blvd|Quay|Mews|Gardens|Hill|Walk|Grove|Parade|Wharf|Highway|Circle"
)
_ADDRESS = lazy_regex(
    rf"\b\d{{1,5}}[A-Za-z]? (?:[A-Z][a-z'’-]{{1,20}} ){{1,3}}(?:{_STREET_TYPES})\b"
    r"|\b\d{1,4},? (?i:rue|avenue|boulevard|impasse|allée|chemin|quai"
    r"|place) (?:[a-z'’]{1,4} ){0,2}[A-ZÉ][\w'’-]{1,30}"
    r"|\b(?:Rua|Avenida|Calle|Carrer|Via|Viale|Plaza|Praça|Piazza) (?:[^\W\d]{1,20},? ){1,4}\d{1,4}\b"
    r"|\b[A-Z][^\W\d]{2,25}(?:straße|strasse|weg|gasse|platz|allee|straat|laan|gatan|vej) \d{1,4}[a-z]?\b"
)
_TOKEN = lazy_regex(
    r"(?<![A-Za-z0-9])(?![A-Za-z]{1,100}+(?![A-Za-z0-9_-]))"  # Most are plain words, which are no ids.
    r"[A-Za-z0-9]{1,100}(?:(?:[-_]|(?<=\d)\.(?=\d))[A-Za-z0-9]{1,100}){0,12}"
)
_QUANTITY = lazy_regex(r"\d+(?:\.\d+)?(?:-\d{1,3})?-?([A-Za-z]*)(?:-[a-z]+)*")
_NAME = lazy_regex(r"\b[A-ZÀ-Þ][a-zß-ÿĀ-ž]{1,25}(?:[ -](?:Mc|O')?[A-ZÀ-Þ][a-zß-ÿĀ-ž]{1,25}){1,3}\b")
_SHARES = {"pct", "percent", "percentage"}
_AMOUNTS = {"amount", "total", "price", "cost", "value", "fee", "balance", "subtotal", "sum", "budget"}
_AMOUNTS |= {"montant", "prix", "monto", "importe", "precio", "valor", "preco", "betrag", "preis", "importo"}
_CURRENCY_FIELDS = frozenset("currency devise moneda moeda waehrung währung valuta".split())
_UNIT_FIELDS = frozenset("unit units uom unite unité unidad unidade einheit unita".split())
_NAMING = frozenset("name venue place location site company nom nombre nome lieu lugar local ort".split())
_COUNTS = {"id", "count", "year", "number", "no", "version", "qty"}


@by_text
def values(text: str) -> tuple[Value, ...]:
    """It stops just past `limits.RUN_VALUES`. No run that has such a text is judged by its facts."""
    parsed = document(text)
    if isinstance(parsed, str):
        return _in_prose(text)
    found = (value for path, leaf, holder in leaves(parsed) for value in _in_field(path, leaf, holder))
    return tuple(islice(found, limits.RUN_VALUES + 1))


def _in_field(path: str, leaf: Any, holder: dict[Any, Any]) -> Iterator[Value]:
    found: tuple[Value, ...] = ()
    if isinstance(leaf, str):
        found = values(leaf) if isinstance(document(leaf), str) else _in_prose(leaf)
        if len(found) == 1 and found[0].kind is ValueKind.NAME and _is_all_a_name(path, leaf):
            found = (Value(ValueKind.NAME, leaf, (squash(leaf),)),)
    elif type(leaf) in (int, float) and abs(leaf) < 1e40 and math.isfinite(leaf):
        shown = repr(abs(leaf)).removesuffix(".0")
        found = (number(shown, (float(abs(leaf)),), 10.0 ** -len(shown.partition(".")[2])),)
        found[0].negative = leaf < 0
    for value in found:
        alone = value.kind is ValueKind.NUMBER and not value.unit and not value.left and not value.right
        yield value.in_field(path, _field_unit(path, holder) if alone else value.unit)
    is_short = isinstance(leaf, bool) or (
        isinstance(leaf, str) and len(leaf.split(None, 5)) <= _MAX_FIELD_WORDS
    )
    if is_short and path and all(value.spelled for value in found) and (key := squash(str(leaf))):
        yield Value(
            ValueKind.FIELD, str(leaf).lower() if isinstance(leaf, bool) else leaf, (key,), field=path
        )


def _is_all_a_name(path: str, leaf: str) -> bool:
    """In prose, the first word of a sentence has its capital anyway. In a field for a name, it is a part."""
    is_for_a_name = not _NAMING.isdisjoint(name_words(path)[-1:])
    return is_for_a_name and bool(_NAME.fullmatch(leaf)) and fold(leaf.split()[0]) not in FUNCTION_WORDS


def _field_unit(path: str, holder: dict[Any, Any]) -> str:
    """A number's unit is often in its field's name, or in a field beside it."""
    words = name_words(path.rpartition(".")[2])
    last = words[-1] if words else ""
    if last in _SHARES:
        return PERCENT
    if len(last) > 1 and last not in ("min", "day", "month", "year", "hour") and (named := unit_named(last)):
        return named
    currency, unit = _beside(holder, _CURRENCY_FIELDS), _beside(holder, _UNIT_FIELDS)
    if isinstance(currency, str) and last in _AMOUNTS and is_money(named := unit_named(currency)):
        return named
    if isinstance(unit, str) and last not in _COUNTS | (_AMOUNTS - {"amount", "value"}):
        fields = holder.values() if len(holder) <= _WIDEST_RECORD else ()
        numeric = [
            v
            for v in fields
            if type(v) in (int, float) or (type(v) is str and v.replace(".", "").isdecimal())
        ]
        return unit_named(unit) if len(numeric) == 1 or last in ("amount", "value", "quantity") else ""
    return ""


def _beside(holder: dict[Any, Any], names: frozenset[str]) -> Any:
    found = holder.keys() & names
    return holder[min(found)] if found else None


def _in_prose(text: str) -> tuple[Value, ...]:
    rest = text
    found: list[Found] = []
    for finder in _FINDERS if _DIGIT.search(text) else (_paths, _names, spelled_numbers):
        if taken := list(islice(finder(rest), limits.RUN_VALUES + 1 - len(found))):
            taken.sort(key=_PLACE)
            found += taken
            rest = _blank(rest, taken)
    found.sort(key=_PLACE)
    for start, end, value in found:
        value.left, value.right = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
        value.negative = value.left[-1:] in ("-", "−") and not value.left[-2:-1].isalnum()
    return tuple(value for _, _, value in found)


def _blank(text: str, taken: list[Found]) -> str:
    pieces, at = [], 0
    for start, end, _ in taken:
        if end > at:
            pieces += [text[at:start], "\0" * (end - max(start, at))]
            at = end
    return "".join([*pieces, text[at:]])


def _matches(pattern: re.Pattern[str], kind: ValueKind, text: str) -> Iterator[Found]:
    for match in pattern.finditer(text):
        yield match.start(), match.end(), Value(kind, match[0], (squash(match[0]),))


def _masked(text: str) -> Iterator[Found]:
    if "[secret " in text:
        yield from _matches(_SECRET, ValueKind.SECRET, text)
    if "***" in text:
        yield from _matches(_EMAIL, ValueKind.EMAIL, text)


def _paths(text: str) -> Iterator[Found]:
    return _matches(_PATH, ValueKind.PATH, text) if "/" in text else iter(())


def _addresses(text: str) -> Iterator[Found]:
    for start, end, value in _matches(_ADDRESS, ValueKind.ADDRESS, text):
        # `Road` and `Rd` are one street.
        value.keys = (squash(re.sub(rf" (?:{_STREET_TYPES})$", "", value.text)),)
        yield start, end, value


def _phones(text: str) -> Iterator[Found]:
    for start, end, value in _matches(_PHONE, ValueKind.PHONE, text):
        if len(value.keys[0]) >= 9:
            # The same line is written with and without its country code.
            value.keys = (value.keys[0][-9:],)
            yield start, end, value


def _ids(text: str) -> Iterator[Found]:
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token.isalpha() or (token.isdecimal() and token[0] != "0") or not _DIGIT.search(token):
            continue
        if quantity := _QUANTITY.fullmatch(token):
            leading_zero = token[0] == "0" and token.isdecimal() and len(token) > 3
            counted = not quantity[1] or is_suffix(quantity[1]) or f"-{quantity[1].lower()}" in token
            if counted and not leading_zero:
                continue
        if not (token[:3].isupper() and token[3:].isdecimal() and is_money(unit_named(token[:3]))):
            yield match.start(), match.end(), Value(ValueKind.ID, token, (squash(token),))


def _names(text: str) -> Iterator[Found]:
    for match in _NAME.finditer(text):
        start, parts = match.start(), match[0].split(" ")
        opens_sentence = text[max(0, start - 3) : start].strip(" ")[-1:] in ("", ".", "!", "?", "\n")
        while parts and (fold(parts[0]) in FUNCTION_WORDS or (opens_sentence and len(parts) > 2)):
            start, opens_sentence = start + len(parts.pop(0)) + 1, False
        if len(parts) > 1:
            name = " ".join(parts)
            yield start, match.end(), Value(ValueKind.NAME, name, (squash(name),))


_FINDERS: tuple[Callable[[str], Iterator[Found]], ...] = (
    _masked,
    _paths,
    dates,
    times,
    _addresses,
    _phones,
    _ids,
    numerals,
    _names,
    spelled_numbers,
)
