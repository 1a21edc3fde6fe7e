"""The last stage of a message's life: which of its facts the receiver went on to use.

A fact is used if it turns up in a tool call, a handoff or an answer of the receiver's. One that only
informed a decision leaves no such trace, so the lack of a use accuses no one.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from seamline.processor.documents import document, spell
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.report import Fact
from seamline.processor.runs.model import Handoff, Request, texts
from seamline.processor.steps import Role

# The receiver's next exchanges and tool calls that are searched.
_REACH = 24
_PLAIN = len("false")


class _Deed(NamedTuple):
    time: int
    name: str
    held: Holdings
    arguments: str = ""


class Uses:
    def __init__(self, request: Request, handoff: Handoff) -> None:
        self._deeds = _deeds(request, handoff)
        self._all = Holdings(text for deed in self._deeds for text in deed.held.texts)
        self.first = 0
        """When a fact that was asked about was first used."""

    def marked(self, fact: Fact, shows: Callable[[Holdings], bool]) -> Fact:
        if not self._deeds or not shows(self._all):
            return self._by_name(fact)
        # A tool call is the use that matters most, so those come first.
        return self._used(fact, next((deed for deed in self._deeds if shows(deed.held)), None))

    def _by_name(self, fact: Fact) -> Fact:
        """A value that is too plain to look for still shows as an argument with its field's name."""
        if not fact.field or len(fact.text) > _PLAIN:
            return fact
        return self._used(fact, self._arguments.get((fact.field.rpartition(".")[2], fact.text.strip('"'))))

    @cached_property
    def _arguments(self) -> dict[tuple[str, str], _Deed]:
        return {
            (name, spell(value)): deed
            for deed in reversed(self._deeds)
            if isinstance(given := document(deed.arguments), dict)
            for name, value in given.items()
            if isinstance(value, str | int)
        }

    def _used(self, fact: Fact, found: _Deed | None) -> Fact:
        if found is None:
            return fact
        self.first = min(self.first or found.time, found.time)
        return replace(fact, used_in=found.name)

    def of_value(self, fact: Fact, value: Value) -> Fact:
        return (
            self.marked(fact, lambda held: held.holds(value))
            if is_distinctive(value)
            else self._by_name(fact)
        )


def is_distinctive(value: Value) -> bool:
    """A flag or a lone digit is in any text by chance."""
    if value.kind is ValueKind.NUMBER:
        return bool(value.unit) or len(value.text) > 1
    return len(value.text) > 2 and value.text not in ("true", "false")


def _deeds(request: Request, handoff: Handoff) -> list[_Deed]:
    turn, since = handoff.receiver, handoff.opened_by.start
    if since < handoff.sent_by.start:
        return []  # The caller never took up the result.
    first = bisect_left(turn.actions, since, key=lambda action: action.start)
    calls = [action for action in turn.actions[first : first + _REACH] if not action.hands_over]
    deeds = [
        _Deed(each.start, f"tool {each.tool}", Holdings([each.arguments]), each.arguments) for each in calls
    ]
    first = turn.exchanges_until(since - 1)
    for step in turn.exchanges[first : first + _REACH]:
        made = request.sent_at.get(step, ())
        deeds += [_Deed(step.end, f"handoff to {each.receiver.agent}", each.sent) for each in made[:_REACH]]
        if not made and (said := texts(step.outputs, Role.ASSISTANT)):
            deeds.append(_Deed(step.end, "answer", Holdings(said)))
    return deeds
