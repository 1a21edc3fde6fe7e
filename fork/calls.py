"""A fork's tool calls, beside the recording's."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from seamline.fork.guard import Call, Handling, same_arguments
from seamline.fork.point import RecordedCall
from seamline.processor.documents import leaves, parse, spell
from seamline.processor.facts.values import values
from seamline.processor.runs.effects import named_to_read

_PROSE_WORDS = 7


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

    @property
    def matters(self) -> bool:
        """A model words its prose anew each time, so in prose only the values count."""
        if self.likeness is not Likeness.CHANGED or not self.before or not self.after:
            return self.likeness is not Likeness.SAME
        return _gist(self.before.arguments) != _gist(self.after.arguments)

    @property
    def acts(self) -> bool:
        """It changes something or hands over, as against looking something up."""
        if self.before:
            return is_act(self.before)
        assert self.after
        return self.after.handling is Handling.HANDS_OVER or not named_to_read(
            self.after.tool, self.after.arguments
        )

    def repeats(self, value: str) -> bool:
        """Both calls have this value in the same argument."""
        if not self.before or not self.after:
            return False
        wanted = {key for each in values(value) for key in each.keys} | {value}
        return bool(_holding(self.before.arguments, wanted) & _holding(self.after.arguments, wanted))


def is_act(call: RecordedCall) -> bool:
    return call.has_effect or bool(call.hands_to)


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


def _holding(arguments: str, wanted: set[str]) -> set[str]:
    """The paths that have one of these texts or normal forms."""
    found = ((path, spell(leaf)) for path, leaf, _ in leaves(parse(arguments)))
    return {
        path for path, text in found if wanted & {text, *(key for each in values(text) for key in each.keys)}
    }


def _gist(arguments: str) -> set[tuple[str, object]]:
    gist: set[tuple[str, object]] = set()
    for path, leaf, _ in leaves(parse(arguments)):
        if isinstance(leaf, str) and len(leaf.split()) >= _PROSE_WORDS:
            gist |= {(path, value.keys[0]) for value in values(leaf)}
        else:
            gist.add((path, leaf))
    return gist
