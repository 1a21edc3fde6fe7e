"""Changes a value back, however the receiver's texts spell it, and makes a text that was cut whole again."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from seamline.fork.embedded import with_documents, with_leaves, with_scalars
from seamline.processor.documents import parse
from seamline.processor.facts import units
from seamline.processor.facts.holdings import same
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import ordered_stems

_FIGURE = re.compile(r"\d(?:[\d.,' ]*\d)?")
_ISO_DATE = re.compile(r"(\d{4})-\d\d-\d\d")
_ANCHOR = 30
_MARK = (
    r"(?:\.\.\.|…|[\[(<][^\[(<\n]{0,60}"
    r"(?i:truncat|omitted|snip|\bcut\b|clipped|trimmed|elided|\.\.\.|…)[^\])>\n]{0,60}[\])>])"
)
_MARKS_AFTER = re.compile(rf"(?:\s{{0,4}}{_MARK}){{1,3}}")
_MARKS_BEFORE = re.compile(rf"(?:{_MARK}\s{{0,4}}){{1,3}}$")
_MARK_REACH = 200


class Slip(NamedTuple):
    right: Value
    wrong: Value
    in_place: bool = False
    """The wrong value may be right somewhere else, so only its place beside the same words is changed."""


def changed_back(text: str, slips: Sequence[Slip]) -> str:
    """All at once, so that two values that were swapped do not undo each other."""
    in_fields = [slip for slip in slips if slip.in_place and slip.wrong.field]
    elsewhere = [slip for slip in slips if slip not in in_fields]
    text = with_documents(text, lambda document: _in_fields(document, "", slips))
    return with_scalars(text, lambda leaf: _scalar(leaf, elsewhere))


def made_whole(text: str, whole: str) -> str:
    """`text` has the head or the tail of `whole`, or both, plainly or in a string of JSON."""
    inside = with_documents(
        text,
        lambda found: with_leaves(
            found, lambda leaf: _mended(leaf, whole) if isinstance(leaf, str) else leaf
        ),
    )
    if inside != text:
        return inside
    return max((_mended(text, each) for each in _spellings(whole)), key=lambda each: each != text)


def _in_fields(node: Any, key: str, slips: Sequence[Slip]) -> Any:
    """What takes a field's name to find: a value that is wrong only there, and a unit beside its number."""
    if isinstance(node, list):
        return [_in_fields(each, key, slips) for each in node]
    if not isinstance(node, dict):
        own = [slip for slip in slips if slip.in_place and key and slip.wrong.field.rpartition(".")[2] == key]
        return _scalar(node, own) if own else node
    changed = {name: _in_fields(each, str(name), slips) for name, each in node.items()}
    for right, wrong, _ in slips:
        if right.unit and wrong.unit != right.unit and wrong.field.rpartition(".")[2] in node:
            beside = (name for name, each in node.items() if isinstance(each, str))
            changed |= {
                name: right.unit
                for name in beside
                if wrong.unit and units.unit_named(node[name]) == wrong.unit
            }
    return changed


def _scalar(leaf: Any, slips: Sequence[Slip]) -> Any:
    if isinstance(leaf, str):
        return _in_prose(leaf, slips)
    for right, wrong, in_place in slips if type(leaf) in (int, float) else ():
        if wrong.amounts[:1] == (abs(leaf),) and right.amounts and (wrong.field or not in_place):
            amount = -right.amounts[0] if right.negative else right.amounts[0]
            return int(amount) if type(leaf) is int and float(amount).is_integer() else amount
    return leaf


def _in_prose(text: str, slips: Sequence[Slip]) -> str:
    for right, wrong, _ in slips:
        if text == wrong.text:
            return _respelled(wrong, right, is_bare=True)
    pieces, at = [], 0
    for value in values(text) if slips else ():
        start = text.find(value.left + value.text, max(0, at - len(value.left))) + len(value.left)
        slip = next((each for each in slips if _is_mention(value, each)), None)
        if slip and start >= len(value.left):
            before = text[at:start]
            if slip.right.negative != value.negative:
                before = before + "-" if slip.right.negative else re.sub("[-−]$", "", before)
            pieces += [before, _respelled(value, slip.right, is_bare=value.text == text.strip())]
            at = start + len(value.text)
    text = "".join([*pieces, text[at:]])
    for right, wrong, in_place in slips:
        # No finder sees a plain word, or an id inside a path or an address.
        is_apart = wrong.text not in right.text and all(wrong.text != each.right.text for each in slips)
        if (
            is_apart
            and not in_place
            and (wrong.identifies or wrong.kind in (ValueKind.NAME, ValueKind.FIELD))
        ):
            text = re.sub(rf"(?<!\w){re.escape(wrong.text)}(?!\w)", right.text.replace("\\", r"\\"), text)
    return text


def _is_mention(value: Value, slip: Slip) -> bool:
    wrong = slip.wrong
    is_other_thing = value.unit and wrong.unit and not units.agree(value.unit, wrong.unit)
    if value.keys[0] != wrong.keys[0] or is_other_thing or not same(value, wrong):
        return False
    # A small bare number is met everywhere.
    is_common = bool(wrong.amounts) and len(wrong.keys[0]) < 3 and not (value.unit and wrong.unit)
    is_there = (value.left, value.right) == (wrong.left, wrong.right) or bool(wrong.field and not value.left)
    return is_there or (not slip.in_place and (not is_common or bool(_beside(value) & _beside(wrong))))


def _beside(value: Value) -> set[str]:
    return {*ordered_stems(" ".join([value.field, *value.left.split()[-1:]]))[-1:], value.noun} - {""}


def _respelled(mention: Value, right: Value, *, is_bare: bool) -> str:
    """The right value, in the form of the mention that it replaces."""
    if right.kind is ValueKind.DATE and (iso := _ISO_DATE.fullmatch(mention.text)):
        return f"{right.year or iso[1]}-{right.keys[0]}"
    if not (right.amounts and mention.amounts):
        return right.text
    figure, own = _FIGURE.search(mention.text), _FIGURE.search(right.text)
    if (
        figure
        and units.agree(mention.unit, right.unit)
        and figure[0].replace(",", "") == _plain(mention, figure[0])
    ):
        written = _plain(right, figure[0]) if is_bare or not own else _grouped(right, figure[0], own[0])
        return mention.text[: figure.start()] + written + mention.text[figure.end() :]
    return right.text + (f" {right.unit}" if right.unit and own and own[0] == right.text else "")


def _plain(value: Value, like: str) -> str:
    return f"{value.amounts[0]:.{_decimals(value, like)}f}"


def _grouped(value: Value, like: str, own: str) -> str:
    return f"{value.amounts[0]:{',' if ',' in like + own else ''}.{_decimals(value, like)}f}"


def _decimals(value: Value, like: str) -> int:
    return max(len(like.partition(".")[2]), len(value.keys[0].partition(".")[2]))


def _spellings(whole: str) -> Iterator[str]:
    yield whole
    if not isinstance(document := parse(whole), str):
        for separators, indent in ((None, None), ((",", ":"), None), (None, 2)):
            yield json.dumps(document, ensure_ascii=False, default=str, separators=separators, indent=indent)
    yield json.dumps(whole, ensure_ascii=False)[1:-1]


def _mended(text: str, whole: str) -> str:
    begins = text.find(whole[:_ANCHOR])
    head_end = begins + Prefix.similarity(whole, text[begins:]) if begins >= 0 else 0
    ends = text.rfind(whole[-_ANCHOR:], head_end)
    if whole in text or max(begins, ends) < 0:
        return text
    tail_start = ends + _ANCHOR - Postfix.similarity(whole, text[: ends + _ANCHOR])
    if begins < 0:
        mark = _MARKS_BEFORE.search(text, max(0, tail_start - _MARK_REACH), tail_start)
        start, end = mark.start() if mark else tail_start, ends + _ANCHOR
    elif ends >= 0 and tail_start - head_end <= _MARK_REACH:
        start, end = begins, ends + _ANCHOR
    else:
        # The dots of a mark can pass for the text's own.
        kept = len(text[:head_end].rstrip(". "))
        mark = _MARKS_AFTER.match(text, kept) or _MARKS_AFTER.match(text, head_end)
        start, end = begins, mark.end() if mark else head_end
    return text[:start] + whole + text[end:]
