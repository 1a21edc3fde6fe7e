"""Where a copy of a text was cut, whatever became of its layout."""

import re
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.facts.words import UNSPACED, fold, sentences
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text

# In characters. A shorter match may be a stock phrase.
ANCHOR = 30
# A script without spaces says as much in fewer.
_DENSITY = 2.5
_MARK = lazy_regex(r"\.\.\.|…|truncat|omitted|\bsnip|\bcut\b|clipped|trimmed|elided|省略|截断", re.I)
_MARK_REACH = 60
LIST_REACH = 20_000
# All but a lone space, which would be replaced by itself.
_SPACE = lazy_regex(r"(?:\s|\\[nrt]){2,}+|[^\S ]|\\[nrt]")
JSON_PADDING = lazy_regex(r' (?:(?<=": )|(?<=[,{\[] )(?=["{\[])|(?<=["\d}\]el] )(?=[}\]]))')
_ITEM = lazy_regex(r"\s{0,9}(?:[-*•|]|\d{1,3}[.)]) ")
_UNSPACED = lazy_regex(f"[{UNSPACED}]{{4}}")
_HEADING = lazy_regex(r"(第|\b[^\W\d]{2,12} )[\d一二三四五六七八九十]{1,3}(\w{0,2}) ?[:：.,，、–—-]")
# It ends in a mark, or the sender speaks of itself or presents its answer.
_LEADS_UP = lazy_regex(
    r"[:!>\]*#=`-] ?$|\b(?:i|let(?:'s| me)|the user|thanks|je|j'ai|ich|voy|vou)\b|[我私]|以下"
    r"|\b(?:here(?:'s| is| are)|below|sure|voici|aqui|segue|hier (?:ist|sind)|ecco)\b"
)
_OPENS = lazy_regex(r"[#*<\[{`]|[^\W\d]{2,20}(?: [^\W\d]{2,12})?[:：]|(?:so|thus|therefore|in \w{3,12},) ")
_BOUNDARY = ".!?:>。！？\n"


class Cut(NamedTuple):
    head: int
    """Characters kept from the beginning."""
    tail: int
    marked: bool


def sized(length: int, text: str) -> int:
    is_dense = not text.isascii() and _UNSPACED.search(text[:_MARK_REACH])
    return int(length / _DENSITY) if is_dense else length


@by_text
def flattened(text: str) -> str:
    return JSON_PADDING.sub("", _SPACE.sub(" ", text)).strip()


def _common_length(one: str, other: str) -> int:
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low


def find_cut(sent: str, got: str, anchor: int) -> Cut:
    begins, ends = got.find(sent[:anchor]), got.rfind(sent[-anchor:])
    head = _common_length(sent, got[begins:]) if begins >= 0 else 0
    tail = _common_length(sent[head:][::-1], got[: ends + anchor][::-1]) if ends >= 0 else 0
    after_head, before_tail = begins + head, ends + anchor - tail
    if head and tail:
        between = got[after_head:before_tail]
        if len(between) > min(_MARK_REACH * 2, (len(sent) - head - tail) // 2):
            return Cut(0, 0, False)  # The middle was rewritten, not removed.
    else:
        between = got[after_head:][:_MARK_REACH] if head else got[: max(before_tail, 0)][-_MARK_REACH:]
        if not head and between[-1:].isalpha() and between[-1:].lower() == sent[-tail - 1 : -tail].lower():
            return Cut(0, 0, False)  # A capital letter: someone made a new beginning there.
    return Cut(head, tail, bool(_MARK.search(between)))


def is_clean(sent: str, before: str, after: str) -> bool:
    """Whether a cut falls at the end of a sentence or a line."""
    last, first = before.rsplit(None, 1)[-1:], after.split(None, 1)[:1]
    if not last or not first or last[0][-1] in _BOUNDARY or (first[0][0] in _BOUNDARY and len(first[0]) == 1):
        return True
    return (
        re.search(rf"{re.escape(last[0][-ANCHOR:])} ?\r?\n\s{{0,9}}{re.escape(first[0][:ANCHOR])}", sent)
        is not None
    )


def is_conclusion(sent: str, lost: str, kept: str) -> bool:
    """Whether code may have picked this end of a text, and left the musing that led up to it."""
    kept = kept.lstrip(_BOUNDARY + " ")
    if splits_list(sent, kept) or breaks_off_a_series(lost, kept):
        return False
    is_last = len(sentences(kept)) < 2 or flattened(sent.strip().rpartition("\n")[2]) == kept
    is_set_apart = f"\n\n{kept[:ANCHOR]}" in sent or _LEADS_UP.search(fold(lost[-LIST_REACH:]))
    return bool(is_last or is_set_apart or any(_OPENS.match(fold(each[:ANCHOR])) for each in (lost, kept)))


def splits_list(sent: str, lost: str) -> bool:
    """Whether the lines on both sides of a cut are items of one list or table."""
    items = [line.strip() for line in sent.splitlines() if _ITEM.match(line)]
    opening = lost[:LIST_REACH]
    first = next((at for at, item in enumerate(items) if flattened(item) in opening), None)
    if first is None or not lost.lstrip().startswith(flattened(items[first])):
        return False
    return first > 0 or any(flattened(item) not in lost for item in items[: limits.PARTS])


def breaks_off_a_series(kept: str, lost: str) -> bool:
    """`Day 1:` was kept, and what was lost begins with `Day 2:`."""
    heading = _HEADING.search(lost[:ANCHOR])
    earlier = _HEADING.findall(kept[-LIST_REACH:]) if heading else []
    return heading is not None and heading.groups() in earlier
