"""The shape of a run: requests, turns, actions and the handoffs between turns."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from seamline.processor.declarations import (
    Arrival,
    Authorization,
    Checkpoint,
    Confirmation,
    MemoryView,
    Sending,
)
from seamline.processor.dialects.gaps import has_content
from seamline.processor.documents import strings
from seamline.processor.facts.holdings import Holdings
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import changes_things, named_to_act
from seamline.processor.runs.outcomes import Failure, failure, is_as_asked
from seamline.processor.runs.tree import Tree
from seamline.processor.snapshots import FieldDiff, compare_sides, has_stubs, readable
from seamline.processor.steps import Ending, Gap, Message, Mode, Role, Step, StepKind

# These report no rows changed when they work.
_SCHEMA_CHANGE = lazy_regex(r"\b(?:ALTER|CREATE|DROP|GRANT|TRUNCATE) [A-Z]{2,}|IF (?:NOT )?EXISTS", re.I)
_FOLLOW_UPS = 30

About = ParamSpec("About")
Answer = TypeVar("Answer")


def texts(messages: tuple[Message, ...], *roles: Role) -> list[str]:
    return [message.text for message in messages if message.text and (not roles or message.role in roles)]


@dataclass(eq=False)
class Action:
    """One use of a tool, put together from its span and from the messages around it."""

    turn: Turn
    tool: str
    step: Step
    """The tool's span or, where it has none, the model call that asked for it."""
    asked_by: Step | None = None
    arguments: str = ""
    result: str = ""
    seen: str | None = None
    """The result as the model was then given it."""
    hands_over: bool = False
    confirmation: Confirmation | None = None

    @property
    def decided_in(self) -> Step:
        """The model call that asked for it, or failing that the start of its turn."""
        return self.asked_by or self.turn.exchanges[0]

    @property
    def start(self) -> int:
        return self.step.start if self.step.kind is StepKind.TOOL else self.step.end

    @property
    def ran(self) -> bool:
        has_span = self.step.kind is StepKind.TOOL
        return self.step.ending is not Ending.PAUSED if has_span else self.seen is not None

    @cached_property
    def has_effect(self) -> bool:
        if self.step.side_effect is not None:
            return self.ran and self.step.side_effect
        # A refusal says nothing of what the tool would have answered.
        answer = "" if self.step.ending is Ending.FAILED else self.result
        return self.ran and not self.hands_over and changes_things(self.tool, self.arguments, answer)

    @property
    def is_known_to_act(self) -> bool:
        """It is declared or named so. A tool's answer alone is a weaker sign."""
        return bool(self.step.side_effect) or named_to_act(self.tool, self.arguments)

    @cached_property
    def failure(self) -> Failure | None:
        if self.confirmation and self.confirmation.confirmed:
            return None
        if self.confirmation and self.step.ending is not Ending.FAILED:
            return Failure("its side effect was looked for, and had not happened")
        if self.step.kind is StepKind.TOOL and self.step.ending is Ending.FAILED:
            return Failure(self.step.error if len(self.step.error) > len(self.result) else self.result)
        if not self.ran:
            return None
        found = failure(
            self.result, has_effect=self.has_effect, counts_rows=not _SCHEMA_CHANGE.search(self.arguments)
        )
        if found and is_as_asked(self.result, self.tool, self.arguments):
            return None
        return found or (self._failed_later() if self.has_effect else None)

    def _failed_later(self) -> Failure | None:
        """A job can be accepted, and the last look at it then show that it failed."""
        handles = [
            value
            for value in Holdings([self.result]).values
            if value.identifies and not self.given.holds(value)
        ]
        after = self.turn.positions[self] + 1 if handles else len(self.turn.actions)
        later = self.turn.actions[after : after + _FOLLOW_UPS]
        looks = [each for each in later if any(map(each.given.holds, handles[:3]))]
        return failure(looks[-1].result, has_effect=True) if looks and not looks[-1].has_effect else None

    @cached_property
    def given(self) -> Holdings:
        return Holdings([self.arguments])


@dataclass(eq=False)
class Turn:
    """One agent's work from when it takes control. It waits while agents that it calls take theirs."""

    agent: str
    step: Step
    """The span around the turn, or its first model call."""
    caller: Turn | None = None
    via: Step | None = None
    """The tool call that it runs in."""
    named: bool = True
    calls: list[Step] = field(default_factory=list)
    tool_steps: list[Step] = field(default_factory=list)
    retrievals: list[Step] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    closing: Step | None = None
    """The span that holds its answer, where its model wrote code and the code gave the answer."""
    sendings: list[Sending] = field(default_factory=list)
    arrivals: list[Arrival] = field(default_factory=list)
    memory: list[MemoryView] = field(default_factory=list)
    authorizations: list[Authorization] = field(default_factory=list)
    confirmations: list[Confirmation] = field(default_factory=list)
    checkpoints: list[Checkpoint] = field(default_factory=list)
    stand_ins: list[Step] = field(default_factory=list)
    """Its sends and receives, as exchanges."""

    @cached_property
    def exchanges(self) -> list[Step]:
        """The steps that show what the agent was given and what it said."""
        silent = not any(has_content(call.inputs + call.outputs) for call in self.calls)
        if silent and self.stand_ins:
            return self.stand_ins
        if not self.calls or (silent and has_content(self.step.inputs) and has_content(self.step.outputs)):
            return [self.step]
        return [*self.calls, self.closing] if self.closing else self.calls

    @cached_property
    def start(self) -> int:
        return min(step.start for step in self.calls or [self.step])

    @cached_property
    def end(self) -> int:
        """When its own work ended. The span around it can stay open into the next turn."""
        return max(step.end for step in self.calls or [self.step])

    @cached_property
    def positions(self) -> dict[Action, int]:
        return {action: position for position, action in enumerate(self.actions)}

    @cached_property
    def asked_at(self) -> dict[Step | None, list[Action]]:
        asked: dict[Step | None, list[Action]] = {}
        for action in self.actions:
            asked.setdefault(action.asked_by, []).append(action)
        return asked

    @cached_property
    def last_actions(self) -> list[Action]:
        """Those that its last two model calls asked for."""
        last_calls: list[Step | None] = [*self.calls[-2:]] or [None]
        return [action for action in self.actions if action.asked_by in last_calls]

    @cached_property
    def effects(self) -> list[Action]:
        return [action for action in self.actions if action.has_effect]

    @cached_property
    def results(self) -> list[str]:
        """What its tools answered, less the agents that it called."""
        return [action.result for action in self.actions if not action.hands_over]

    @cached_property
    def stores(self) -> tuple[str, ...]:
        seen = (segment.store for view in self.memory for segment in view.segments if segment.store)
        return tuple(dict.fromkeys([*(step.store for step in self.retrievals), *seen]))

    @cached_property
    def errors(self) -> frozenset[str]:
        return frozenset(action.result for action in self.actions if action.failure)

    def exchanges_until(self, moment: int) -> int:
        """How many of its exchanges had begun by then."""
        return bisect_right(self.exchanges, moment, key=lambda step: step.start)

    @property
    def instructions(self) -> list[str]:
        return texts(self.exchanges[0].inputs, Role.SYSTEM)

    @cached_property
    def opening(self) -> Holdings:
        return Holdings(texts(self.exchanges[0].inputs))

    @cached_property
    def answer(self) -> str:
        said = texts(self.exchanges[-1].outputs, Role.ASSISTANT)
        return "\n".join(said if self.exchanges is self.calls else said[-1:])


@dataclass(eq=False)
class Handoff:
    sender: Turn
    receiver: Turn
    mode: Mode
    sent_by: Step
    """The sender's exchange as it let go."""
    opened_by: Step
    """The receiver's next exchange."""
    action: Action | None = None
    """The tool call that made it or, for a return, the one that it answers."""
    sending: Sending | None = None
    arrival: Arrival | None = None
    """With `sending`, what the two sides declared. Either can be there alone."""

    @property
    def edge(self) -> tuple[str, str]:
        return self.sender.agent, self.receiver.agent

    @cached_property
    def payload(self) -> tuple[str, ...]:
        """What the sender wrote for the receiver."""
        if self.sending and (self.sending.payload or self.sending.instructions):
            return tuple(filter(None, (readable(self.sending.payload), self.sending.instructions)))
        if self.action is None or self.mode is Mode.RETURN:
            outputs = self.sent_by.outputs
            written = [self.sender.answer] if self.sent_by is self.sender.exchanges[-1] else texts(outputs)
            return tuple(filter(None, written)) or tuple(texts(outputs, Role.CALL, Role.RESULT))
        beside = texts(self.sent_by.outputs, Role.ASSISTANT) if self.mode is Mode.TRANSFER else []
        arguments = [self.action.arguments] if self.action.arguments not in ("", "{}") else []
        return (*beside, *arguments)

    @cached_property
    def prose(self) -> tuple[str, ...]:
        """The payload's strings, less those that only name the receiver."""
        name = self.receiver.agent.casefold()
        return tuple(part for text in self.payload for part in strings(text) if part.casefold() != name)

    @cached_property
    def had(self) -> tuple[Message, ...]:
        """The sender's snapshot. Its instructions are its own, and are not meant to be passed on."""
        held = [message for message in self.sent_by.inputs if message.role is not Role.SYSTEM]
        if self.sent_by.kind is not StepKind.MODEL:
            work = [action for action in self.sender.actions if not action.hands_over]
            work = [action for action in work if not self.sending or action.start <= self.sending.step.start]
            held += [Message(Role.RESULT, action.result, action.tool) for action in work]
        return (*held, *(Message(Role.ASSISTANT, text) for text in self.payload))

    @cached_property
    def got(self) -> tuple[Message, ...]:
        """The receiver's snapshot."""
        inputs = self.opened_by.inputs
        if self.mode is Mode.RETURN and self.action and self.action.seen is None and self.action.result:
            return (*inputs, Message(Role.RESULT, self.action.result, self.action.tool))
        return inputs

    @property
    def anchors(self) -> tuple[Step, Step]:
        """The original spans that its id is made from."""
        sending, arrival = self.sending, self.arrival
        return sending.step if sending else self.sent_by, arrival.step if arrival else self.opened_by

    @cached_property
    def fields(self) -> FieldDiff | None:
        """The exact diff, where both sides declared a snapshot that has fields."""
        sending, arrival = self.sending, self.arrival
        if not sending or not arrival or sending.step.gap or arrival.step.gap:
            return None
        return compare_sides(sending.payload, sending.state, arrival.state)

    @property
    def is_exact(self) -> bool:
        """Its fields say all that there is to know of the way between the two sides."""
        if self.fields is None or self.opened_by.kind is StepKind.DECLARATION:
            return self.fields is not None
        # A model that was given the whole of the declared state only shows the same change again.
        state = Holdings([readable(self.arrival.state)]) if self.arrival and self.fields.changed else None
        return (
            state is not None
            and all(self.received.quotes(part) for text in state.texts for part in strings(text))
            and all(map(self.received.holds, state.values))
        )

    @cached_property
    def sent(self) -> Holdings:
        return Holdings(self.payload)

    @cached_property
    def received(self) -> Holdings:
        return Holdings(texts(self.got))

    @cached_property
    def gap(self) -> Gap | None:
        """Why the two sides cannot be compared."""
        if self.opened_by.gap:
            return self.opened_by.gap
        if not has_content(self.got):
            return Gap.NOT_CAPTURED
        if self.sending and has_stubs(self.sending.payload):
            return Gap.CAPPED
        if self.sending and not self.payload and self.sent_by.kind is StepKind.DECLARATION:
            return Gap.NOT_DECLARED
        if self.mode is Mode.RETURN and self.opened_by.start < self.sender.start:
            # The caller never took up the result, so only the tool's span can show what came back.
            return None if self.action and self.action.result and self.payload else Gap.SPANS_MISSING
        if not has_content(self.had) or not (self.sent_by.outputs or self.action):
            return self.sent_by.gap or Gap.NOT_CAPTURED
        return self.sent_by.gap if self.sent_by.gap is not Gap.PROVIDER_HELD else None


@dataclass(eq=False)
class Request:
    """One thing that the user asked for, and all the work that followed from it."""

    said: tuple[str, ...]
    """The user's new messages."""
    history: tuple[str, ...]
    """Earlier user messages that were replayed beside them. They need not be this user's."""
    turns: list[Turn] = field(default_factory=list)
    handoffs: list[Handoff] = field(default_factory=list)
    goal: str = ""
    """As the application froze it."""
    unreceived: list[tuple[Turn, Sending]] = field(default_factory=list)
    """Declared messages that became no handoff: they were stopped, or no agent took them up."""
    answers: dict[Hashable, Any] = field(default_factory=dict)
    """For `once_per_request`."""

    @cached_property
    def sent_at(self) -> dict[Step, list[Handoff]]:
        """The handoffs that each exchange made."""
        made: dict[Step, list[Handoff]] = {}
        for handoff in self.handoffs:
            made.setdefault(handoff.sent_by, []).append(handoff)
        return made

    @cached_property
    def passed_on(self) -> dict[Turn, list[int]]:
        """Where in `handoffs` each turn passes work on."""
        made: dict[Turn, list[int]] = {}
        for position, handoff in enumerate(self.handoffs):
            if handoff.mode is not Mode.RETURN:
                made.setdefault(handoff.sender, []).append(position)
        return made

    @cached_property
    def actions(self) -> list[Action]:
        return sorted((action for turn in self.turns for action in turn.actions), key=lambda each: each.start)


def once_per_request(
    function: Callable[Concatenate[Request, About], Answer],
) -> Callable[Concatenate[Request, About], Answer]:
    """For what takes a pass over a request, and would be asked again at each handoff. Answers are shared."""

    @wraps(function)
    def remembered(request: Request, /, *about: About.args, **named: About.kwargs) -> Answer:
        key = (function, *about, *named.items())
        if key not in request.answers:
            request.answers[key] = function(request, *about, **named)
        answer: Answer = request.answers[key]
        return answer

    return remembered


@once_per_request
def answering(request: Request) -> Turn:
    """The turn that ended last."""
    return max(request.turns, key=lambda turn: turn.end)


@dataclass(eq=False)
class Run:
    id: str
    user: str
    tree: Tree
    turns: list[Turn]
    requests: list[Request]
    joined_by_content: bool = False
    """Trace context was lost between two of its agents."""
    shared_with_others: bool = False
    """Another user's work has the same correlation ID or trace."""

    @cached_property
    def handoffs(self) -> list[Handoff]:
        return [handoff for request in self.requests for handoff in request.handoffs]

    @cached_property
    def trace_ids(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(step.trace_id for step in self.tree.steps))

    @cached_property
    def forked_from(self) -> str:
        """The trace that it is a fork of, if it is one."""
        return next((step.forked_from for step in self.tree.steps if step.forked_from), "")

    @cached_property
    def last_failure(self) -> int | None:
        """When the last span that failed ended."""
        return max((step.end for step in self.tree.steps if step.ending is Ending.FAILED), default=None)

    @cached_property
    def open_traces(self) -> frozenset[str]:
        """Traces whose root has not come: they are still running, or were cut short."""
        return frozenset(self.trace_ids) - {step.trace_id for step in self.tree.steps if not step.parent_id}
