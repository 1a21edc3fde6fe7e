"""Whether a receiver decided anything. If it only carried out its brief, the sender decided, knowing all."""

from itertools import islice

from seamline.processor import limits
from seamline.processor.detectors.losses import told_to
from seamline.processor.detectors.user_conditions import Condition
from seamline.processor.documents import document, leaves, strings
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import statements
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, ordered_stems, share, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action, Handoff, texts
from seamline.processor.steps import Role

_DICTATED = 0.75
_TERSE_STEMS = 5
_COMPOSED_STEMS = 6
# Said of the thing that is ordered. `I must`, `have to go` and `make sure` are as often about something else.
OBLIGES = lazy_regex(
    r"\b(?<!\bi )(?<!\bwe )(?<!\bich )(?<!\bwir )(?:must|has to|needs to|(?<=\w )have to be|doit|doivent"
    r"|deben?|tienen? que|devem?|tem (?:que|de)|muss|mussen|devono|moet|moeten|required|mandatory)\b"
    r"|必须|务必|一定要|必ず|必須"
)
_OF_THE_READER = lazy_regex(r"\b(?:i|we|your?|vous|tu|sie|du|answer|reply|output|report|must have)\b|你|您")
_BY_DEFAULT = lazy_regex(
    r"\b(?:unless|default\w{0,3}|sauf|defaut|salvo|defecto|padrao|sofern|standardmassig|tenzij)\b|默认|除非|既定"
)


def obliges(text: str) -> bool:
    """In an agent's words, which may also tell the reader how to work or answer."""
    return bool(OBLIGES.search(fold(text))) and not _OF_THE_READER.search(fold(text))


def could_have_mattered(condition: Condition, handoff: Handoff, done: list[Action]) -> bool:
    """A need, an obligation or a terse order bears on whoever does the work. Any other bears on a choice."""
    done = [action for action in done[: limits.LOOK_AHEAD] if not action.failure]
    demand = fold(condition.statement.demand)
    if cues.NEED.search(demand) or (OBLIGES.search(demand) and not _only_copies(condition, handoff, done)):
        return bool(done)
    if _is_terse(condition) and any(action.has_effect for action in done):
        return True
    told = _dictation(handoff)
    return any(_decides(action, told) or _touched(condition, action, told) for action in done)


def _only_copies(condition: Condition, handoff: Handoff, done: list[Action]) -> bool:
    """The sender composed the text that the call carries, and so did the work itself."""
    given = (each for action in done for each in strings(action.arguments)[: limits.LOOK_BACK])
    composed = (each for each in given if len(stems(each) - stems(condition.message)) >= _COMPOSED_STEMS)
    return any(map(handoff.sent.quotes, composed))


def _is_terse(condition: Condition) -> bool:
    """Such as `No marzipan`. One with a figure or a second clause is often for the sender to apply."""
    text = condition.statement.text
    return (
        len(ordered_stems(text)) <= _TERSE_STEMS and {",", "，", "、"}.isdisjoint(text) and not values(text)
    )


def _dictation(handoff: Handoff) -> Holdings:
    """The brief and the standing orders. To fall back on a default is to decide."""
    orders = (each.text for text in texts(handoff.got, Role.SYSTEM) for each in statements(text))
    fixed = (each for each in islice(orders, limits.PARTS) if not _BY_DEFAULT.search(fold(each)))
    return Holdings([*told_to(handoff).texts, *fixed])


def _touched(condition: Condition, action: Action, told: Holdings) -> bool:
    """A sweeping call decides nothing, but its receipt lists the thing that was to be spared."""
    spared = condition.marks.intersection(condition.statement.forbidden) - told.stems
    return share(spared, stems(action.result)) >= 0.5


def _decides(action: Action, told: Holdings) -> bool:
    fields = islice(leaves(document(action.arguments)), limits.PARTS)
    return any(not _was_dictated(str(leaf), told) for _, leaf, _ in fields)


def _was_dictated(text: str, told: Holdings) -> bool:
    if found := values(text):
        return all(map(told.holds, found))
    return share(stems(text), told.stems) >= _DICTATED or (len(text) > 2 and told.quotes(text))
