"""What came after a handoff, which is where its harm shows."""

from bisect import bisect_left
from heapq import heappop, heappush

from seamline.processor import limits
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value
from seamline.processor.runs.model import Action, Handoff, Request, Turn, once_per_request


def downstream(request: Request, handoff: Handoff, most: float = limits.LOOK_AHEAD) -> list[Turn]:
    """The receiver, and whoever it passed the work on to, short of anyone who had it before."""
    turns = {handoff.receiver: None}
    ahead = list(request.passed_on.get(handoff.receiver, ()))
    while ahead and len(turns) < most:
        position = heappop(ahead)
        receiver = request.handoffs[position].receiver
        if receiver.agent != handoff.sender.agent and receiver not in turns:
            turns[receiver] = None
            for later in request.passed_on.get(receiver, ()):
                if later > position:
                    heappush(ahead, later)
    return list(turns)


def effects(turns: list[Turn]) -> list[Action]:
    return sorted((action for turn in turns for action in turn.effects), key=lambda action: action.start)


def effects_after(request: Request, handoff: Handoff) -> list[Action]:
    """What the receiver, and whoever it passed the work on to, then did."""
    began = handoff.opened_by.start
    later = _effects(request)
    if not later or later[-1].start < began:
        return []
    path = set(downstream(request, handoff))
    ahead = dict.fromkeys(_next(later, began) + _next(handoff.receiver.effects, began))
    return [action for action in ahead if action.turn in path]


@once_per_request
def _effects(request: Request) -> list[Action]:
    return [action for action in request.actions if action.has_effect]


def first_use(request: Request, handoff: Handoff, value: Value) -> tuple[Action, Value] | None:
    """The tool call that a value went into after this hop, one with effects if there is any."""
    uses = []
    began = handoff.opened_by.start
    # Among many workers at once, the receiver's own calls may be far down the list.
    for action in dict.fromkeys(_next(request.actions, began) + _next(handoff.receiver.actions, began)):
        if not action.hands_over and action.given.holds(value):
            held = (each for each in action.given.values if Holdings([each.text]).holds(value))
            uses.append((action, next(held, value)))
            if action.has_effect:
                return uses[-1]
    return uses[0] if uses else None


def _next(actions: list[Action], moment: int) -> list[Action]:
    first = bisect_left(actions, moment, key=lambda action: action.start)
    return actions[first : first + limits.LOOK_AHEAD]


def reached(action: Action, field: str = "") -> str:
    return f"It then reached tool {action.tool}" + (f" ({field})." if field else ".")
