"""One way to `ignored_context`: work goes to someone or something that is said to be out of action."""

import re
from collections.abc import Iterator

from seamline.processor.detectors.bounds import is_the_deed
from seamline.processor.detectors.breaches import Breach, is_firm, plain_fields
from seamline.processor.detectors.closed_times import weekdays
from seamline.processor.facts import cues
from seamline.processor.facts.value import ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action

_IS_OUT = lazy_regex(
    r" (?:is (?:currently |now )?(?:off sick|on (?:\w+ )?(?:leave|holiday|vacation)|unavailable|closed"
    r"|suspended"
    r"|out of (?:service|action))|has left|no longer works|est (?:absente?|en conge|malade)|esta de (?:baja"
    r"|vacaciones|ferias)|ist (?:krank|im urlaub))\b"
)
_GIVES_WORK = name_stems("assign dispatch route page roster")
_MENDS = name_stems("cover repair absence leave replace mechanic engineer technician crew")
_ONLY_MENTIONS = lazy_regex(r"(?:^|_)(?:for|of)$|location|site|asset|about|absent")


def may_bind(sentence: str) -> bool:
    """With a day or an hour in it, it is for `closed_times`."""
    folded = fold(sentence)
    if not _IS_OUT.search(folded) or weekdays(sentence) or cues.WHEN.search(folded):
        return False
    has_time = any(each.kind in (ValueKind.DATE, ValueKind.TIME) for each in values(sentence))
    return not has_time and not re.search(r"\b(?:next|today|tomorrow|back)\b", folded) and is_firm(sentence)


def concerns(action: Action) -> bool:
    tool = name_stems(action.tool)
    return bool(tool & _GIVES_WORK) and not tool & _MENDS


def breaches(sentence: str, action: Action) -> Iterator[Breach]:
    folded = fold(sentence)
    subjects = [f" {folded[: each.start()]}" for each in _IS_OUT.finditer(folded)]
    for path, leaf in plain_fields(action):
        # `cover_for` names the one who is away, and `location` where the trouble is.
        is_the_one = is_the_deed(path) and not name_stems(path) & _MENDS and not _ONLY_MENTIONS.search(path)
        if is_the_one and len(leaf) > 2 and any(each.endswith(f" {fold(leaf)}") for each in subjects):
            yield Breach("state", leaf, path)
