"""What agents declare of the things that they share: reads and writes, waits and holds.

These are read from the tree and not from turns, since the spans of agents that are stuck never come.
"""

from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any, NamedTuple

from seamline.processor import limits
from seamline.processor.documents import parse, spell
from seamline.processor.facts.words import squash
from seamline.processor.runs.tree import Tree
from seamline.processor.steps import Gap, Operation, Step, StepKind
from seamline.semconv import attributes as keys

ACCESSES = (Operation.READ, Operation.WRITE)
WAITS = (Operation.WAIT, Operation.RESUME, Operation.ACQUIRE, Operation.RELEASE)

# What a Collector's redaction leaves. All keys would look like one.
_HIDDEN = ("", "redacted", "masked")


def name_key(name: str) -> str:
    return squash(name) or name


class Actor(NamedTuple):
    """One stretch of work by one instance of an agent."""

    name: str
    instance: str
    activation: str


@dataclass(eq=False)
class Declared:
    step: Step
    actor: Actor
    span: Step | None
    """That of the agent, if it has ended."""
    fields: dict[str, Any]

    @property
    def time(self) -> int:
        return self.step.start

    @cached_property
    def resource(self) -> str:
        name = self.text(keys.RESOURCE_NAME)
        return "" if squash(name) in _HIDDEN and name[:1] in "*[<_" else name

    def text(self, key: str) -> str:
        return spell(self.fields.get(key))

    def texts(self, key: str) -> tuple[str, ...]:
        value = parse(self.fields.get(key))
        listed = value if isinstance(value, list) else [value]
        return tuple(filter(None, map(spell, listed[: keys.MAX_ITEMS])))

    def flag(self, key: str) -> bool:
        return self.text(key).lower() == "true"


def declared(tree: Tree, operations: tuple[Operation, ...]) -> list[Declared]:
    """By time, less those that no agent made, or that lost attributes."""
    around: dict[Step | None, Step | None] = {None: None}
    for step in tree.steps:
        outer = around[tree.parent[step]]
        is_new = step.agent and (step.kind is StepKind.AGENT or not outer or outer.agent != step.agent)
        around[step] = step if is_new else outer
    found = []
    for step in tree.declarations:
        fields = parse(step.declaration) if step.operation in operations else None
        if not isinstance(fields, dict) or step.gap is Gap.DROPPED:
            continue
        span, name = around[step], spell(fields.get(keys.AGENT_NAME))[: limits.NAME]
        if span and name and name_key(name) != name_key(span.agent):
            span = None
        activation = spell(fields.get(keys.AGENT_ACTIVATION))
        if activation:
            span = tree.by_id.get((step.trace_id, activation))
        if span:
            actor = Actor(name or span.agent, step.instance or span.instance, span.span_id)
        else:
            actor = Actor(name, step.instance, activation)
        if actor.name:
            found.append(Declared(step, actor, span, fields))
    # On a coarse clock, a lock is waited for, got and let go in one tick.
    return sorted(found, key=lambda each: (each.time, operations.index(each.step.operation)))


def ended(each: Declared) -> float:
    """When its agent's span did, which no wait or hold outlasts."""
    return each.span.end if each.span and each.span.end >= each.time else inf


def same_clock(*steps: Step) -> bool:
    return len({step.source.resource for step in steps}) == 1


def shown(actor: Actor, *others: Actor) -> str:
    """Its name, told apart from the others of that name."""
    if not any(other.name == actor.name and other != actor for other in others):
        return actor.name
    alike = sorted({each for each in (actor, *others) if each.name == actor.name})
    return f"{actor.name} #{alike.index(actor) + 1}"
