"""One way to `definition_conflict`: a grade passes between agents whose scales run differently."""

from collections.abc import Iterator
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation
from seamline.processor.detectors.conventions import misread
from seamline.processor.detectors.holders import sets_rules, sources
from seamline.processor.facts.words import fold, prose, sentences, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Request, Turn

_LONGEST = 20_000
_NAME = (
    r"(priori|severi|sev(?=\W?\d)|urgen|risk|risque|riesgo|risiko|score|rating|grade|level|nive[al]|tier"
    r"|confiden"
    r"|gravi|stufe|acuity|categor|class|band|rank|grad[ou]|livello|rischio|risco|dringlich|p(?=\d\b)"
    r"|优先级|等级|级别|優先度|重要度|緊急度|レベル)"
)
_SAME_NAMES = (
    ("priori", "p", "优先级", "優先度"),
    ("severi", "sev", "gravi", "重要度"),
    ("urgen", "dringlich", "緊急度"),
    ("risk", "risque", "riesgo", "risiko", "rischio", "risco"),
    ("level", "nivea", "nivel", "livello", "stufe", "等级", "级别", "レベル"),
)
_SCALE = lazy_regex(rf"(?<![a-z]){_NAME}")
_GRADE = lazy_regex(
    rf"(?<![a-z]){_NAME}[a-z]*[\\\"': =为は]{{0,6}}(?:is |of |de )?(\d+(?:\.\d+)?)(?![a-z\d])(?! ?(?:/|%"
    r"|out of|sur|von))"
)
_RANGE = lazy_regex(r"\b[01] ?(?:-|–|to|a|bis|and) ?(\d{1,3})\b|\bout of (\d{1,3})\b")
_GLOSS = lazy_regex(
    r"(?:(?<![a-z\d])|(?<=\bp)|(?<=\bsev))(\d{1,3})(?: (?:means|is|being|for|est|es|e|ist|bedeutet|signifie"
    r"|significa)\b"
    r"| ?[=:(]| [-–] | ?级?(?:为|表示|是|が|は|(?=最)))([^\d.;\n]{2,60})"
)
_SLIGHT = lazy_regex(
    r"\b(?:low(?:est)?|least|cosmetic|minor|trivial|routine|can wait|safe\w*|negligible|(?:not|non)[ -]\w+"
    r"|faible|basse|mineur\w*|moins|baj[ao]|baix[ao]|menos|leve|niedrig\w*|gering\w*|bass[ao]|lieve|mild\w*"
    r"|informational"
    r"|harmless|unkritisch)\b|最低|低|轻微|軽微|最轻"
)
_GRAVE = lazy_regex(
    r"\b(?:high(?:est)?|most|top|urgent\w*|criti\w+|outage|severe\w*|stopped|down|emergenc\w+|immediate\w*"
    r"|danger\w*"
    r"|life|blocker|haute?|alt[ao]|maxim\w+|grave|hochste?\w?|kritisch|dringend\w*|notfall|serious|imminent"
    r"|major)\b|最高|高|紧急|严重|緊急|重大"
)
_GOOD = lazy_regex(
    r"\b(?:best|excellent\w*|outstanding|meilleur\w*|mejor|melhor|beste?|sehr gut|ottim[oa])\b|最好|优秀|最良"
)
_BAD = lazy_regex(
    r"\b(?:worst|poor\w*|terrible|fail\w*|pire|peor|pior|schlecht\w*|mangelhaft|pessim[oa])\b|最差|最悪"
)
_OF_HARM = frozenset("priori severi urgen risk".split())
# `The most urgent is 1`, and `a higher number is worse`.
_GLOSS_FIRST = lazy_regex(r"([a-z][a-z ]{2,30}?)(?: is | ?= ?| \()(\d{1,3})(?=[,.;)]| and |$)")
_DIRECTION = lazy_regex(
    r"\b(higher|larger|bigger|lower|smaller)(?: the)?(?: [a-z]+){0,2}?(?: is| are| means?|, the"
    r"| =) ([a-z ]{3,30})"
)
_WORSE = lazy_regex(r"^(?:more (?:urgent|severe|serious|risk\w*)|worse|riskier)")


class _Scale(NamedTuple):
    names: frozenset[str]
    top: int
    rises: frozenset[tuple[str, bool]]
    """For `gravity` and for `merit`, whether a greater number has more of it."""
    ends: tuple[frozenset[str], frozenset[str]]
    """What is said of its least grade alone, and of its greatest."""
    text: str


def _name(found: str) -> str:
    """A field is often named in English, whatever the language of the instructions."""
    return next((each[0] for each in _SAME_NAMES if found in each), found)


@by_text
def _scale(text: str) -> _Scale | None:
    """None where the instructions have no scale, or more than one."""
    names = frozenset(map(_name, _SCALE.findall(fold(text))))
    marks = (_GLOSS, _RANGE, _GLOSS_FIRST, _DIRECTION)
    said = (
        [each for each in sentences(text) if any(mark.search(fold(each)) for mark in marks)] if names else []
    )
    folded = fold("\n".join(said))
    tops = {int(each[1] or each[2]) for each in _RANGE.finditer(folded)}
    glosses = [(int(each[1]), each[2]) for each in _GLOSS.finditer(folded)]
    glosses = glosses or [(int(each[2]), each[1]) for each in _GLOSS_FIRST.finditer(folded)]
    greatest = max((grade for grade, _ in glosses), default=0)
    ends = [(grade > 1, gloss) for grade, gloss in glosses if grade <= 1 or grade == greatest > 2]
    for found in _DIRECTION.finditer(folded):
        ends.append(
            (
                found[1] not in ("lower", "smaller"),
                "worst" if _WORSE.match(found[2]) else found[2].replace("better", "best"),
            )
        )
    rises = frozenset(
        (axis, is_top == is_much) for is_top, gloss in ends for axis, is_much in _poles(gloss, names)
    )
    if not said or len(tops) > 1 or len(rises) > len(dict(rises)):
        return None
    low, high = (stems(" ".join(gloss for is_top, gloss in ends if is_top is side)) for side in (False, True))
    return _Scale(names, max(tops, default=0), rises, (low - high, high - low), " ".join(said))


def _poles(gloss: str, names: frozenset[str]) -> Iterator[tuple[str, bool]]:
    is_good, is_bad = _GOOD.search(gloss), _BAD.search(gloss)
    if (is_good or is_bad) and not names & _OF_HARM:
        yield "merit", not is_bad
    elif _SLIGHT.search(gloss) or _GRAVE.search(gloss) or is_bad:
        yield "gravity", not _SLIGHT.search(gloss)


def _are_reversed(ours: _Scale, theirs: _Scale) -> bool:
    if ours.rises and theirs.rises and dict(ours.rises).keys() & dict(theirs.rises).keys():
        return not ours.rises & theirs.rises
    # In any words: what one says of the bottom, the other says of the top.
    (low, high), (other_low, other_high) = ours.ends, theirs.ends
    return bool(low & other_high and high & other_low) and not (low & other_low or high & other_high)


def _scale_of(turn: Turn) -> _Scale | None:
    found = (_scale(prose(each.text[:_LONGEST])) for each in sources(turn) if sets_rules(each))
    scales = [each for each in found if each]
    return scales[0] if len({each[1:3] for each in scales}) == 1 else None


def _is_explained(sent: str) -> bool:
    """The grade comes with what it means. Any other number may have words after it too."""
    ends = {each.end(2) for each in _GRADE.finditer(sent)}
    return any(each.end(1) in ends for each in _GLOSS.finditer(sent))


def scales_apart(request: Request) -> Iterator[Accusation]:
    for handoff in request.handoffs[: limits.LOOK_AHEAD]:
        sent = fold("\n".join(handoff.payload)[:_LONGEST])
        ours = _scale_of(handoff.sender) if _GRADE.search(sent) and not handoff.gap else None
        theirs = _scale_of(handoff.receiver) if ours else None
        if not ours or not theirs:
            continue
        is_reversed = _are_reversed(ours, theirs)
        # A `1 to 3` may count anything, so only the usual lengths of a scale are compared.
        is_longer = ours.top != theirs.top and {ours.top, theirs.top} <= {1, 5, 10, 100}
        if not (is_reversed or is_longer) or _RANGE.search(sent) or _is_explained(sent):
            continue
        receiver = handoff.receiver
        made = fold("\n".join([receiver.answer, *(each.arguments for each in receiver.actions)]))
        for grade in _GRADE.finditer(sent):
            name, number = _name(grade[1]), float(grade[2])
            is_converted = any(
                _name(each[1]) in theirs.names and float(each[2]) != number for each in _GRADE.finditer(made)
            )
            is_middle = not is_longer and number * 2 == (ours.top or theirs.top) + 1
            if name in ours.names & theirs.names and not is_converted and not is_middle:
                yield misread(handoff, ours.text, theirs.text, grade[0], "scale")
                return
