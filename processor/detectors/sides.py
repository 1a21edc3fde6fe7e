"""The two sides of a handoff as a contract sees them: what was held, what was sent, and what arrived."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from seamline.contracts.needs import Contents
from seamline.processor import limits
from seamline.processor.detectors.covering import sent_at
from seamline.processor.documents import document, spell, strings
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import share, squash, stems
from seamline.processor.runs.model import Handoff, Request, Turn, once_per_request, texts
from seamline.processor.snapshots import fields_of, has_stubs, is_stub, readable, type_of
from seamline.processor.steps import Mode, Role, StepKind

_PROSE_WORDS = 5
# Of the words of a sentence, this many must come through for it to count as reworded and not lost.
_REWORDED = 0.5
# Anything shorter turns up by chance.
_DISTINCT_LENGTH = 4


class Side:
    """Some texts, to be searched by a field's name or by its value."""

    def __init__(self, found: Iterable[str]) -> None:
        self.texts = tuple(filter(None, dict.fromkeys(found)))

    @cached_property
    def named(self) -> Contents:
        """A stub still shows that its field is there."""
        return Contents([document(text) for text in self.texts])

    @cached_property
    def legible(self) -> Contents:
        return Contents([document(readable(text)) for text in self.texts]) if self.has_stubs else self.named

    @cached_property
    def holdings(self) -> Holdings:
        return Holdings(map(readable, self.texts))

    @cached_property
    def has_stubs(self) -> bool:
        return any(map(has_stubs, self.texts))

    @cached_property
    def hides_fields(self) -> bool:
        fields = (each for text in self.texts if has_stubs(text) for each in fields_of(document(text)))
        return any(
            is_stub(value) and (not path or type_of(value) in ("object", "array")) for path, value in fields
        )

    @cached_property
    def is_structured(self) -> bool:
        return bool(self.texts) and not any(isinstance(document(text), str) for text in self.texts)

    @cached_property
    def has_prose(self) -> bool:
        return not self.is_structured or any(is_prose(part) for text in self.texts for part in strings(text))

    def holds(self, field: str, value: Any) -> bool:
        """In any spelling. The benefit of a doubt goes to yes."""
        if isinstance(value, dict | list):
            inside = [each for each in fields_of(value) if each.path][: limits.PARTS]
            return all(
                self.holds(_last_name(path, field), leaf) for path, leaf in inside if not is_stub(leaf)
            )
        if value is None or value in self.named.values(field)[: limits.PARTS]:
            return True
        text, facts = spell(value), facts_in(field, value)
        if self.is_structured and not self.has_prose and not is_distinct(value):
            return text.casefold() in (spell(each).casefold() for each in self.named.values(field))
        if self.legible.spells(text):
            return True
        if is_prose(text) and share(stems(text), self.holdings.stems) < _REWORDED:
            return False
        return all(map(self.holdings.holds, facts))

    def plainly_holds(self, field: str, value: Any) -> bool:
        """The benefit of a doubt goes to no."""
        if not is_distinct(value):
            return False
        facts = facts_in(field, value)
        if len(facts) == 1 and (facts[0].identifies or facts[0].kind in (ValueKind.NUMBER, ValueKind.DATE)):
            key, unit = facts[0].keys[0], facts[0].unit
            return any(key in each.keys and unit in ("", each.unit) for each in self.holdings.values)
        return len(spell(value).split()) > 1 and self.legible.spells(spell(value))


def facts_in(field: str, value: Any) -> list[Value]:
    return [each for each in values(spell({field: value})) if not each.spelled]


def is_prose(text: str) -> bool:
    return len(text.split(None, _PROSE_WORDS)) >= _PROSE_WORDS


def is_distinct(value: Any) -> bool:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return False
    return len(squash(spell(value).removesuffix(".0"))) >= _DISTINCT_LENGTH


def _last_name(path: tuple[str | int, ...], default: str) -> str:
    return next((step for step in reversed(path) if isinstance(step, str)), default)


class Sides:
    def __init__(self, request: Request, handoff: Handoff) -> None:
        self.request, self.handoff = request, handoff

    @cached_property
    def declared(self) -> str:
        """The snapshot that was declared as sent, if it is whole."""
        sending = self.handoff.sending
        return (sending.payload or sending.state) if sending and not sending.step.gap else ""

    @cached_property
    def sent(self) -> Side:
        handoff = self.handoff
        if self.declared and handoff.sending:
            return Side([self.declared, handoff.sending.instructions])
        return Side([*handoff.payload, handoff.sender.step.state_out])

    @cached_property
    def held(self) -> Side:
        """By the sender, beside what it sent."""
        handoff, sender, moment = self.handoff, self.handoff.sender, sent_at(self.handoff)
        work = [each.result for each in sender.actions if each.start <= moment and each is not handoff.action]
        states = [each.state for each in sender.arrivals if each.step.start <= moment]
        own = handoff.sending.state if handoff.sending else ""
        latest = [*texts(handoff.had, Role.USER, Role.RESULT), *work, *states][-limits.LOOK_AHEAD :]
        return Side([*latest, sender.step.state_in, own])

    @cached_property
    def upstream(self) -> Side:
        """What earlier agents of the request had, which the sender may never have been given."""
        return Side(reversed(list(self._earlier())[: limits.LOOK_AHEAD]))

    def _earlier(self) -> Iterator[str]:
        """Only along the way that the work came. What a worker beside it looked up is another matter."""
        turn, moment = self.handoff.sender, sent_at(self.handoff)
        for _ in range(limits.LOOK_BACK):
            if not (hop := _briefs(self.request).get(turn)):
                return
            turn, moment = hop.sender, min(moment, sent_at(hop))
            yield from (each.result for each in turn.actions if each.start <= moment and not each.hands_over)
            yield from (hop.sending.payload, hop.sending.state) if hop.sending else hop.payload
            yield turn.step.state_out

    @cached_property
    def _state(self) -> str:
        arrival = self.handoff.arrival
        return arrival.state if arrival and not arrival.step.gap else ""

    @cached_property
    def _sees_messages(self) -> bool:
        """A declaration that stands in for an exchange also holds the goal, which nobody handed over."""
        return not self.handoff.gap and self.handoff.opened_by.kind is not StepKind.DECLARATION

    @cached_property
    def _graph_state(self) -> str:
        is_return = self.handoff.mode is Mode.RETURN
        return "" if is_return or self.handoff.gap else self.handoff.receiver.step.state_in

    @cached_property
    def got(self) -> Side | None:
        """All that the receiver had as it began, or None if the telemetry does not show it."""
        if self._sees_messages:
            is_whole = not any(message.role is Role.ATTACHMENT for message in self.handoff.got)
            return Side([self._state, self._graph_state, *texts(self.handoff.got)]) if is_whole else None
        return Side([self._state]) if self._state else None

    @cached_property
    def brought(self) -> Side:
        """What is known to have come with the handoff: not the receiver's instructions, nor its own work."""
        handoff = self.handoff
        if handoff.mode is Mode.RETURN:
            answer = (handoff.action.seen or handoff.action.result) if handoff.action else ""
            return Side([self.declared or answer] if self.declared or answer else handoff.payload)
        if not self._sees_messages:
            return Side([self.declared, self._state])
        own = _own_results(self.request, handoff.receiver.agent)
        given = texts(handoff.got, Role.USER, Role.ASSISTANT, Role.CALL, Role.RESULT)
        return Side([self.declared, self._state, self._graph_state, *(t for t in given if t not in own)])


@once_per_request
def _briefs(request: Request) -> dict[Turn, Handoff]:
    return {each.receiver: each for each in reversed(request.handoffs) if each.mode is not Mode.RETURN}


@once_per_request
def _own_results(request: Request, agent: str) -> frozenset[str]:
    turns = (turn for turn in request.turns if turn.agent == agent)
    return frozenset(
        text for turn in turns for each in turn.actions for text in (each.result, each.seen) if text
    )
