"""Who was seen at work in a run, and whether an agent that was not would have been."""

import re
from bisect import bisect_left
from functools import cached_property

from seamline.processor import limits
from seamline.processor.detectors.accusation import Case
from seamline.processor.detectors.addressing import (
    field_names,
    is_person,
)
from seamline.processor.detectors.covering import SECOND
from seamline.processor.facts.words import squash
from seamline.processor.runs.model import Action, Turn, texts
from seamline.processor.steps import Ending, Step

_LATEST = 2**63 - 1


class Sight:
    """What a run shows of who worked when. Each part is worked out only if a handoff is in doubt."""

    def __init__(self, case: Case) -> None:
        self.case, self.run = case, case.run

    @cached_property
    def used(self) -> set[Step | None]:
        made = {each.action.step for each in self.run.handoffs if each.action}
        sends = (each.step for turn in self.run.turns for each in turn.sendings)
        around = {self.run.tree.parent.get(step) for step in sends}
        return {turn.via for turn in self.run.turns} | made | around

    @cached_property
    def turns(self) -> list[Turn]:
        return sorted(self.run.turns, key=lambda turn: turn.start)

    @cached_property
    def actions(self) -> list[Action]:
        return sorted((a for each in self.run.requests for a in each.actions), key=lambda each: each.start)

    @cached_property
    def last_seen(self) -> dict[str, int]:
        seen: dict[str, int] = {}
        for step in self.run.tree.steps:
            if step.agent:
                seen[core_name(step.agent)] = max(step.end, seen.get(core_name(step.agent), 0))
        for turn in self.run.turns:
            seen[core_name(turn.agent)] = max(turn.end, seen.get(core_name(turn.agent), 0))
        return seen

    @cached_property
    def is_partial(self) -> bool:
        tree = self.run.tree
        return bool(self.run.open_traces or tree.unsampled) or any(
            (step.parent_id and not tree.parent[step]) or re.search(r"th:0*[1-9a-f]", step.trace_state)
            for step in tree.steps
        )

    @cached_property
    def last_pause(self) -> int:
        paused = (s.end for s in self.run.tree.steps if s.ending in (Ending.PAUSED, Ending.CANCELLED))
        return max(paused, default=0)

    @cached_property
    def written(self) -> set[str]:
        return {squash(text) for step in self.run.tree.steps for text in texts(step.outputs)}

    def after(self, moment: int) -> list[Turn]:
        at = bisect_left(self.turns, moment, key=lambda turn: turn.start)
        return self.turns[at : at + limits.LOOK_AHEAD]

    def has_peers(self, action: Action) -> bool:
        """Other calls that its agent made, with the same fields, did start agents."""
        form = field_names(action)
        others = action.turn.actions[: limits.PARTS]
        return any(each.step in self.used and field_names(each) == form for each in others)

    def is_excused(self, name: str, step: Step) -> bool:
        started = self.last_seen.get(core_name(name), -1) >= step.start
        return started or self.is_partial or self.last_pause >= step.start or is_person(name)

    def due(self, step: Step) -> int:
        return min(_LATEST, step.end + int(min(self.case.settings.handoff_grace_seconds * SECOND, _LATEST)))

    def would_be_seen(self, name: str) -> bool:
        return not self.case.settings.one_process or core_name(name) in self.last_seen


def core_name(name: str) -> str:
    return squash(name).removesuffix("agent") or squash(name)
