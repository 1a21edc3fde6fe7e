"""One way to `definition_conflict`: a grade passes between agents whose scales run differently."""

from collections.abc import Iterator
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation
from seamline.processor.detectors.conventions import instructions, misread
from seamline.processor.facts.words import fold, sentences
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Request

_NAME = (
    r"(priori|severi|sev(?=\W?\d)|urgen|risk|risque|riesgo|risiko|score|rating|grade|level|nive[al]|tier"
    r"|confiden"
    r"|gravi|stufe|acuity|categor|p(?=\d\b))"
)
_SCALE = lazy_regex(rf"\b{_NAME}")
_GRADE = lazy_regex(
    rf"\b{_NAME}[a-z]*[\"': =]{{0,4}}(?:is |of |de )?(\d+(?:\.\d+)?)\b(?! ?(?:/|%|out of|sur|von))"
)
_RANGE = lazy_regex(r"\b[01] ?(?:-|–|to|a|bis|and) ?(\d{1,3})\b|\bout of (\d{1,3})\b")
_GLOSS = lazy_regex(
    r"(?:\b|(?<=\bp)|(?<=\bsev))(\d{1,3})(?: (?:means|is|being|for|est|es|e|ist|bedeutet|signifie"
    r"|significa)\b"
    r"| ?[=:(])([^\d.;\n]{2,60})"
)
_SLIGHT = lazy_regex(
    r"\b(?:low(?:est)?|least|cosmetic|minor|trivial|routine|can wait|safe\w*|negligible|(?:not|non)[ -]\w+"
    r"|poor"
    r"|faible|basse|mineur\w*|moins|baj[ao]|baix[ao]|menos|leve|niedrig\w*|gering\w*)\b"
)
_GRAVE = lazy_regex(
    r"\b(?:high(?:est)?|most|top|urgent\w*|criti\w+|outage|severe\w*|stopped|down|emergenc\w+|immediate\w*"
    r"|danger\w*"
    r"|life|blocker|haute?|alt[ao]|maxim\w+|grave|hochste?\w?|kritisch|dringend\w*|notfall)\b"
)


class _Scale(NamedTuple):
    names: frozenset[str]
    top: int
    rises: bool | None
    """A greater number is the graver one."""
    text: str


def _name(found: str) -> str:
    return {"p": "priori", "sev": "severi"}.get(found, found)


@by_text
def _scale(text: str) -> _Scale | None:
    """None where the instructions have no scale, or more than one."""
    said = [each for each in sentences(text) if _GLOSS.search(fold(each)) or _RANGE.search(fold(each))]
    folded = fold("\n".join(said))
    names = frozenset(map(_name, _SCALE.findall(fold(text)))) if said else frozenset()
    tops = {int(each[1] or each[2]) for each in _RANGE.finditer(folded)}
    ends = [(int(each[1]), each[2]) for each in _GLOSS.finditer(folded)]
    rises = {
        (grade > 1) != bool(_SLIGHT.search(gloss))
        for grade, gloss in ends
        if (_SLIGHT.search(gloss) or _GRAVE.search(gloss)) and (grade <= 1 or grade == max(ends)[0] > 2)
    }
    if not names or len(tops) > 1 or len(rises) > 1:
        return None
    return _Scale(names, max(tops, default=0), next(iter(rises), None), " ".join(said))


def scales_apart(request: Request) -> Iterator[Accusation]:
    for handoff in request.handoffs[: limits.LOOK_AHEAD]:
        ours, theirs = _scale(instructions(handoff.sender)), _scale(instructions(handoff.receiver))
        if not ours or not theirs or handoff.gap:
            continue
        is_reversed = {ours.rises, theirs.rises} == {True, False}
        # A `1 to 3` may count anything, so only the usual lengths of a scale are compared.
        is_longer = ours.top != theirs.top and {ours.top, theirs.top} <= {1, 5, 10, 100}
        sent = fold("\n".join(handoff.payload))
        if not (is_reversed or is_longer) or _RANGE.search(sent) or _GLOSS.search(sent):
            continue
        receiver = handoff.receiver
        made = fold("\n".join([receiver.answer, *(each.arguments for each in receiver.actions)]))
        for grade in _GRADE.finditer(sent):
            name, number = _name(grade[1]), float(grade[2])
            is_converted = any(
                _name(each[1]) == name and float(each[2]) != number for each in _GRADE.finditer(made)
            )
            is_middle = not is_longer and number * 2 == (ours.top or theirs.top) + 1
            if name in ours.names & theirs.names and not is_converted and not is_middle:
                yield misread(handoff, ours.text, theirs.text, grade[0], "scale")
                return
