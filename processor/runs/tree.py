"""Steps as a forest. Parents can be missing, and broken telemetry can even make them a cycle."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from seamline.processor.steps import Step


def in_order(step: Step) -> tuple[int, int, str, str]:
    return step.start, -step.end, step.trace_id, step.span_id


class Tree:
    def __init__(self, steps: Iterable[Step]) -> None:
        ordered = sorted(steps, key=in_order)
        self.by_id = {(step.trace_id, step.span_id): step for step in ordered}
        self.parent: dict[Step, Step | None] = {}
        self.children: dict[Step, list[Step]] = {step: [] for step in ordered}
        self.depth: dict[Step, int] = {}
        self.steps: list[Step] = []
        """Depth first: each step after its parent, siblings by start."""
        roots: list[Step] = []
        for step in ordered:
            parent = self.by_id.get((step.trace_id, step.parent_id))
            (self.children[parent] if parent else roots).append(step)
        for step in roots + ordered:
            if step not in self.depth:
                self._descend(step)

    def _descend(self, root: Step) -> None:
        waiting: list[tuple[Step, Step | None]] = [(root, None)]
        while waiting:
            step, parent = waiting.pop()
            self.parent[step] = parent
            self.depth[step] = self.depth[parent] + 1 if parent else 0
            self.steps.append(step)
            self.children[step] = [child for child in self.children[step] if child not in self.depth]
            waiting += [(child, step) for child in reversed(self.children[step])]

    def ancestors(self, step: Step) -> Iterator[Step]:
        current = self.parent[step]
        while current:
            yield current
            current = self.parent[current]

    def above(self, steps: Iterable[Step]) -> set[Step]:
        """Every ancestor of any of these."""
        found: set[Step] = set()
        for step in steps:
            while (parent := self.parent[step]) and parent not in found:
                found.add(step := parent)
        return found

    def common_ancestor(self, one: Step, other: Step) -> Step | None:
        deeper: Step | None = one
        higher: Step | None = other
        while deeper and higher and deeper is not higher:
            if self.depth[deeper] < self.depth[higher]:
                deeper, higher = higher, deeper
            deeper = self.parent[deeper]
        return deeper if deeper is higher else None

    def outer_inputs(self, step: Step) -> list[Step]:
        """The step and its ancestors, outermost first, less those that were given nothing."""
        found = [step]
        while above := self._given_above[found[-1]]:
            found.append(above)
        return found[::-1]

    @cached_property
    def declarations(self) -> list[Step]:
        return [step for step in self.steps if step.operation]

    @cached_property
    def unsampled(self) -> set[Step]:
        """The steps that are marked as not sampled, and all below them."""
        marked: set[Step] = set()
        for step in self.steps:
            if step.unsampled or self.parent[step] in marked:
                marked.add(step)
        return marked

    @cached_property
    def _given_above(self) -> dict[Step, Step | None]:
        nearest: dict[Step, Step | None] = {}
        for step in self.steps:
            parent = self.parent[step]
            nearest[step] = parent if parent is None or parent.inputs else nearest[parent]
        return nearest
