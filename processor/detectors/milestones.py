"""What a contract can name in a run: an agent, a tool or a span. Also the times when a person was awaited."""

from bisect import bisect_right
from functools import cached_property

from seamline.contracts.edges import fits
from seamline.processor import declarations
from seamline.processor.declarations import Checkpoint
from seamline.processor.runs.model import Run
from seamline.processor.runs.speakers import same_name
from seamline.processor.steps import Ending, Operation, Step, StepKind


class Milestones:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._named: dict[str, list[tuple[int, Step]]] = {}

    def named(self, name: str) -> list[tuple[int, Step]]:
        """Each with the time that it began, earliest first."""
        if name not in self._named:
            matches = (
                steps for own, steps in self._by_name.items() if fits(name, own) or same_name(name, own)
            )
            self._named[name] = sorted(
                (each for steps in matches for each in steps), key=lambda each: each[0]
            )
        return self._named[name]

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[int, Step]]]:
        found: dict[str, list[tuple[int, Step]]] = {}
        for turn in self._run.turns:
            # One span can hold several turns, as when an agent is handed back to.
            for moment in {turn.step.start, turn.start, *(each.step.start for each in turn.arrivals)}:
                found.setdefault(turn.agent, []).append((moment, turn.step))
            for action in (each for each in turn.actions if each.ran and each.step.kind is not StepKind.TOOL):
                found.setdefault(action.tool, []).append((action.start, action.step))
        for step in (each for each in self._run.tree.steps if not each.operation):
            for name in {step.name, step.tool} - {""}:
                found.setdefault(name, []).append((step.start, step))
        return found

    @cached_property
    def checkpoints(self) -> list[Checkpoint]:
        """From the tree, since a review can happen where no agent is at work."""
        steps = (each for each in self._run.tree.declarations if each.operation is Operation.CHECKPOINT)
        return sorted(map(declarations.checkpoint, steps), key=lambda each: each.step.end)

    @cached_property
    def waits(self) -> list[tuple[int, int]]:
        """From and to, with no overlap. A pause lasts until an agent next does something."""
        spans = [(each.step.start, each.step.end) for each in self.checkpoints]
        steps = self._run.tree.steps
        paused = [step for step in steps if step.ending is Ending.PAUSED]
        starts = sorted(step.start for step in steps if paused and step.kind is not StepKind.OTHER)
        for step in paused:
            spans += [(step.end, end) for end in starts[bisect_right(starts, step.end) :][:1]]
        merged: list[tuple[int, int]] = []
        for start, end in sorted(spans):
            if merged and start <= merged[-1][1]:
                start, before = merged.pop()
                end = max(end, before)
            merged.append((start, end))
        return merged

    def worked(self, start: int, end: int) -> int:
        """The time between two moments, less what was spent waiting for a person."""
        first = bisect_right(self.waits, start, key=lambda wait: wait[1])
        within = self.waits[first : bisect_right(self.waits, end, key=lambda wait: wait[0])]
        return end - start - sum(max(0, min(end, to) - max(start, since)) for since, to in within)
