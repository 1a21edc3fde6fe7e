"""Where two texts differ, and where in a text a finding's values stand."""

import re

from rapidfuzz.distance import Indel

from seamline.processor.diff_text import entries
from seamline.processor.facts.words import UNSPACED
from seamline.processor.report import HandoffReport

_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
# Comparing words takes memory by the product of the two counts.
_MOST_WORDS = 20_000


def fault_texts(hop: HandoffReport) -> tuple[list[str], list[str]]:
    accused = [each for each in entries(hop.diff) if each.accused]
    # A value that the sender miswrote is on its own side too.
    had = [fact.text for each in accused if each.change != "added" for fact in each.facts]
    return had, [each.facts[-1].text for each in accused if each.change != "dropped"]


def fault_places(text: str, faults: list[str]) -> list[tuple[int, int]]:
    patterns = (r"\s+".join(map(re.escape, each.rstrip("…").split())) for each in faults if each.strip("… "))
    return [found.span() for each in patterns for found in re.finditer(rf"(?<!\d){each}(?!\d)", text)]


def differing(one: str, other: str) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """On each side, where the words are that the other lacks."""
    ours, theirs = (list(_WORD.finditer(text)) for text in (one, other))
    words = [[each[0] for each in side] for side in (ours, theirs)]
    same = next(
        (at for at, pair in enumerate(zip(*words, strict=False)) if pair[0] != pair[1]), min(map(len, words))
    )
    edits = Indel.editops(words[0][same : same + _MOST_WORDS], words[1][same : same + _MOST_WORDS])
    return (
        [ours[same + each.src_pos].span() for each in edits if each.tag == "delete"],
        [theirs[same + each.dest_pos].span() for each in edits if each.tag == "insert"],
    )
