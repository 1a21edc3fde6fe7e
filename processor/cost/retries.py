"""The steps that try again what had failed."""

from itertools import pairwise
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.attempts import same_aim
from seamline.processor.runs.model import Action, Request, Turn, once_per_request
from seamline.processor.runs.tree import Tree
from seamline.processor.steps import Ending, Step


class Retry(NamedTuple):
    step: Step
    turn: Turn


@once_per_request
def retries(request: Request, tree: Tree) -> list[Retry]:
    """A tool call after a failed one with the same aim, and a model call after one that failed."""
    found = []
    for turn in request.turns:
        for before, call in pairwise(turn.calls):
            if before.ending is Ending.FAILED and before.end <= call.start:
                found.append(Retry(call, turn))
        for call in (each for each in turn.calls if tree.children[each]):
            found += [Retry(call, turn)] * _within(call, tree)
    failed: dict[str, list[Action]] = {}
    for action in (each for each in request.actions if each.ran):
        earlier = failed.setdefault(action.tool, [])
        ended = (each for each in earlier[-limits.LOOK_BACK :] if each.step.end <= action.start)
        if tried := next((each for each in ended if same_aim(each, action)), None):
            earlier.remove(tried)
            found.append(Retry(action.step, action.turn))
        if action.failure:
            earlier.append(action)
    return found


def _within(call: Step, tree: Tree) -> int:
    """A client retries inside the call's span. Each failed request there with another after it is one."""
    count, waiting = 0, [call]
    while waiting:
        children = tree.children[waiting.pop()]
        count += sum(one.ending is Ending.FAILED and one.end <= two.start for one, two in pairwise(children))
        waiting += children
    return count
