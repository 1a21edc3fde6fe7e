"""One way to `context_loss`: the user lists several like things, and only some of them are passed on."""

from seamline.processor import limits
from seamline.processor.detectors.lost_conditions import unheard_words
from seamline.processor.detectors.paths import downstream, effects
from seamline.processor.detectors.slips import shape
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import own_words, statements
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, words
from seamline.processor.runs.model import Handoff, Request, once_per_request, texts

_LONGEST_LIST = 50
_MOST_LISTS = 30
_JOINS = frozenset("and et y e und en".split())


def lost_items(request: Request, handoff: Handoff) -> list[Value]:
    is_retold = handoff.sender is request.turns[0] and unheard_words(request, handoff)
    lists = _listed(request) if is_retold else []
    done = effects(downstream(request, handoff)) if lists else []
    for items in lists if done else ():
        passed = [item for item in items if any(action.given.holds(item) for action in done)]
        if not 0 < len(passed) < len(items):
            continue
        # Built anew, so that each use has its whole ration of searching.
        spoken, found = map(Holdings, _mentioned(request))
        lost = [
            item
            for item in items
            if not (handoff.received.holds(item) or spoken.holds(item) or found.holds(item))
        ]
        if lost and passed and len(passed) + len(lost) == len(items) and len(passed) >= len(lost):
            return lost
    return []


@once_per_request
def _listed(request: Request) -> list[list[Value]]:
    return [each for text in request.said for each in _lists(own_words(text))][:_MOST_LISTS]


@once_per_request
def _mentioned(request: Request) -> tuple[set[str], set[str]]:
    """Any later word of an item, a lookup or an apology, shows that it was left out on purpose."""
    spoken = (text for turn in request.turns for step in turn.exchanges for text in texts(step.outputs))
    return set(spoken), {action.result for action in request.actions}


def _lists(text: str) -> list[list[Value]]:
    """Ids of one shape in a row, with nothing but commas and `and` between them."""
    if sum(each.identifies for each in values(text)) < 2:
        return []
    if cues.REVISION.search(fold(text)) or cues.CHOICE.search(fold(text)):
        return []
    found: list[list[Value]] = []
    for each in statements(text)[: limits.DIFF_FACTS]:
        if cues.NEGATION.search(fold(each.text)):
            continue
        row: list[Value] = []
        for value in (v for v in values(each.text) if v.identifies and v.kind is not ValueKind.SECRET):
            between = value.left.rpartition(row[-1].text) if row else ("", "", "")
            is_like = bool(row) and (
                shape(row[-1].text) == shape(value.text) or row[-1].kind is value.kind is ValueKind.EMAIL
            )
            if not (is_like and between[1] and _JOINS.issuperset(words(between[2]))):
                row = []
                found.append(row)
            row.append(value)
    return [row for row in found if 1 < len(row) <= _LONGEST_LIST]
