"""A fork's tool calls, beside the recording's."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from seamline.fork.guard import Call, same_arguments
from seamline.fork.point import RecordedCall


class Likeness(StrEnum):
    SAME = "same"
    CHANGED = "changed"
    """The same tool, with other arguments."""
    NEW = "new"
    NOT_MADE = "not_made"


@dataclass(frozen=True)
class CallPair:
    likeness: Likeness
    before: RecordedCall | None
    after: Call | None


def paired(
    recorded: Sequence[RecordedCall], made: Sequence[Call], due: Iterable[tuple[str, str]]
) -> list[CallPair]:
    """In the fork's order. `due` has the agent and tool of each recorded call that it could have made."""
    left, owed = list(recorded), Counter(due)
    twins: dict[int, CallPair] = {}
    for likeness in (Likeness.SAME, Likeness.CHANGED):
        for at, call in enumerate(made):
            fitting = (
                each
                for each in left
                if each.tool == call.tool
                and (likeness is Likeness.CHANGED or same_arguments(each.arguments, call.arguments))
            )
            if at not in twins and (twin := next(fitting, None)):
                left.remove(twin)
                owed[twin.agent, twin.tool] -= 1
                twins[at] = CallPair(likeness, twin, call)
    pairs = [twins.get(at, CallPair(Likeness.NEW, None, call)) for at, call in enumerate(made)]
    for each in left:
        if owed[each.agent, each.tool] > 0:
            owed[each.agent, each.tool] -= 1
            pairs.append(CallPair(Likeness.NOT_MADE, each, None))
    return pairs
