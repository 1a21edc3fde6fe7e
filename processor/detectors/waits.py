"""Who waits, and who could end each wait, at each moment of a run."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from math import inf
from typing import NamedTuple

from seamline.processor import declarations, limits
from seamline.processor.runs.tree import Tree
from seamline.processor.sharing import ACCESSES, WAITS, Actor, Declared, declared, ended, name_key
from seamline.processor.steps import Gap, Operation, Step, StepKind
from seamline.semconv import attributes as keys


@dataclass(eq=False)
class Wait:
    said: Declared
    end: float = inf
    outcome: str = ""
    """Empty if no `resume` came."""
    since: float = 0
    """When the agent's wait before this one ended."""

    @property
    def actor(self) -> Actor:
        return self.said.actor

    @property
    def aim(self) -> object:
        return self.actor, self.said.resource, self.said.texts(keys.WAIT_AGENTS)


class Blocker(NamedTuple):
    actor: Actor
    resource: str = ""
    until: float = inf
    """When it lets go of that."""


class _Message(NamedTuple):
    sent: int
    received: float


class Scene:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        said = declared(tree, (*WAITS, *ACCESSES))
        is_whole = not any(step.operation in WAITS and step.gap is Gap.DROPPED for step in tree.declarations)
        self.waits = _blocking(tree, _waits(said)) if is_whole else []
        self._said = said
        self._now = 0
        self._waiting: dict[Actor, list[Wait]] = {}
        self._holders: dict[str, list[Blocker]] = {}
        self._running: dict[str, dict[Actor, float]] = {}
        self._messages: dict[tuple[str, str], list[_Message]] = {}

    def replay(self) -> Iterator[Wait]:
        """Each wait as it begins. The other methods answer for that moment."""
        self._messages = _messages(self._tree)
        holds = sorted(_holds(self._said), key=lambda each: -each[0])
        lives = sorted(_lives(self._tree, self._said), key=lambda each: -each[0])
        for wait in self.waits:
            now = self._now = wait.said.time
            while holds and holds[-1][0] <= now:
                hold = holds.pop()[1]
                self._holders.setdefault(hold.resource, []).append(hold)
            while lives and lives[-1][0] <= now:
                _, actor, end = lives.pop()
                for name in {name_key(actor.name), name_key(actor.instance)} - {""}:
                    self._running.setdefault(name, {})[actor] = end
            self._waiting[wait.actor] = [*self.waiting(wait.actor)[-limits.LOOK_BACK :], wait]
            if wait.end > now:
                yield wait

    def waiting(self, actor: Actor) -> list[Wait]:
        return [wait for wait in self._waiting.get(actor, ()) if wait.end > self._now]

    def needs(self, wait: Wait) -> list[list[Blocker]]:
        """The wait cannot end while all of any one of these groups are stuck."""
        groups = [self._named(name, wait) for name in wait.said.texts(keys.WAIT_AGENTS)]
        if resource := wait.said.resource:
            holders = [each for each in self._holders.get(resource, ()) if each.until > self._now]
            self._holders[resource] = holders
            groups.append([each for each in holders if each.actor != wait.actor])
        if wait.said.flag(keys.WAIT_ANY):
            groups = [[each for group in groups for each in group]] if all(groups) else []
        return [group for group in groups if 0 < len(group) < limits.LOOK_AHEAD]

    def is_met_later(self, wait: Wait) -> bool:
        """Its agent waited for the same thing again, and got it."""
        return self._last_met.get(wait.aim, -1) >= wait.end

    @cached_property
    def _last_met(self) -> dict[object, float]:
        return {wait.aim: wait.said.time for wait in self.waits if wait.outcome == "ok"}

    def _named(self, name: str, wait: Wait) -> list[Blocker]:
        """Any agent of that name could answer. None is needed if the answer is on its way."""
        running = self._running.get(name_key(name), {})
        for actor in [each for each, end in islice(running.items(), limits.LOOK_AHEAD) if end <= self._now]:
            del running[actor]
        others = [actor for actor in islice(running, limits.LOOK_AHEAD + 1) if actor != wait.actor]
        for sender in {name_key(actor.name) for actor in others}:
            messages = self._messages.get((sender, name_key(wait.actor.name)), ())
            if any(wait.since <= each.sent <= self._now < each.received for each in messages):
                return []
        return [Blocker(actor) for actor in others]


def _waits(said: list[Declared]) -> list[Wait]:
    resumes = {each.text(keys.WAIT_ID): each for each in said if each.step.operation is Operation.RESUME}
    waits: list[Wait] = []
    unended: dict[Actor, list[Wait]] = {}
    woke: dict[Actor, int] = {}
    for each in said:
        if each.step.operation is Operation.WAIT and (name := each.text(keys.WAIT_ID)):
            waits.append(wait := Wait(each, ended(each), since=woke.get(each.actor, 0)))
            if resume := resumes.get(name):
                wait.end, wait.outcome = resume.time, resume.text(keys.WAIT_OUTCOME).lower()
            else:
                unended.setdefault(each.actor, []).append(wait)
        elif each.step.operation is Operation.RESUME:
            woke[each.actor] = each.time
        elif each.step.operation is not Operation.READ:
            # The agent went on, so the span that ended its wait was lost. A read may be a poll within it.
            for wait in unended.pop(each.actor, ()):
                if wait.said.time < each.time:
                    wait.end = min(wait.end, each.time)
                else:
                    unended.setdefault(each.actor, []).append(wait)
    return waits


def _blocking(tree: Tree, waits: list[Wait]) -> list[Wait]:
    """Less those in the background of an agent that went on calling its model."""
    activations: dict[Step, str] = {}
    calls: dict[str, list[int]] = {}
    for step in tree.steps:
        parent = tree.parent[step]
        # The span of an agent that is still running has not come, and is only a parent's id.
        above = activations[parent] if parent else step.parent_id
        activations[step] = step.span_id if step.kind is StepKind.AGENT else above
        if step.kind is StepKind.MODEL and above:
            calls.setdefault(above, []).append(step.start)
    for starts in calls.values():
        starts.sort()

    def is_blocking(wait: Wait) -> bool:
        starts = calls.get(wait.actor.activation, [])
        at = bisect_right(starts, wait.said.time)
        return at == len(starts) or starts[at] >= wait.end

    return list(filter(is_blocking, waits))


def _holds(said: list[Declared]) -> Iterator[tuple[int, Blocker]]:
    held: dict[tuple[str, str, str], list[Declared]] = {}
    for each in said:
        key = (each.resource, *each.actor[:2])
        if each.step.operation is Operation.ACQUIRE:
            held.setdefault(key, []).append(each)
        elif each.step.operation is Operation.RELEASE and (taken := held.get(key)):
            # A lease can be taken in one turn, and given back in the next.
            hold = next((one for one in reversed(taken) if one.actor == each.actor), taken[0])
            taken.remove(hold)
            yield hold.time, Blocker(hold.actor, hold.resource, each.time)
    for hold in (each for taken in held.values() for each in taken):
        yield hold.time, Blocker(hold.actor, hold.resource, ended(hold))


def _lives(tree: Tree, said: list[Declared]) -> Iterator[tuple[int, Actor, float]]:
    """From when to when each agent is known to have run."""
    first = {each.actor: each for each in reversed(said)}
    for actor, each in first.items():
        yield each.span.start if each.span else each.time, actor, ended(each)
    # A framework may mark again an agent that the application has marked.
    spans = {each.span for each in first.values() if each.span}
    spans.update([outer for span in spans for outer in tree.ancestors(span) if outer.agent == span.agent])
    names = {actor.activation: name_key(actor.name) for actor in first if actor.activation}
    for step in tree.steps:
        is_again = step in spans or names.get(step.parent_id) == name_key(step.agent)
        if step.kind is StepKind.AGENT and not is_again:
            yield step.start, Actor(step.agent, step.instance, step.span_id), step.end


def _messages(tree: Tree) -> dict[tuple[str, str], list[_Message]]:
    """By sender and recipient."""
    arrivals = (step for step in reversed(tree.declarations) if step.operation is Operation.RECEIVE)
    received = {declarations.arrival(step).id: step.start for step in arrivals}
    messages: dict[tuple[str, str], list[_Message]] = {}
    for sending in (declarations.sending(s) for s in tree.declarations if s.operation is Operation.SEND):
        if not sending.stopped:
            edge = name_key(sending.sender), name_key(sending.recipient)
            messages.setdefault(edge, []).append(_Message(sending.step.start, received.get(sending.id, inf)))
    return {edge: sorted(each)[-limits.LOOK_AHEAD :] for edge, each in messages.items()}
