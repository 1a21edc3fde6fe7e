"""Where each of a run's values first came from."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from seamline.processor.documents import strings
from seamline.processor.facts.value import Value
from seamline.processor.facts.values import values
from seamline.processor.report import Fact
from seamline.processor.runs.model import Run, texts
from seamline.processor.steps import Role

USER = "the user"
UNOBSERVED = "unobserved"


class Origin(NamedTuple):
    who: str
    field: str = ""

    def __str__(self) -> str:
        if self.who == UNOBSERVED:
            return "origin not in the telemetry"
        verb = "first written by" if self.who.startswith("agent ") else "from"
        return f"{verb} {self.who.removeprefix('agent ')}" + (f" ({self.field})" if self.field else "")


class Lineage:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._facts: dict[Value, Fact] = {}

    def origin(self, value: Value) -> Origin:
        return self._origins.get((value.keys[0], value.unit)) or Origin(UNOBSERVED)

    def fact(self, value: Value) -> Fact:
        if value not in self._facts:
            self._facts[value] = Fact(value.kind.value, value.text, value.field, self.origin(value).who)
        return self._facts[value]

    def author(self, text: str) -> str:
        """Who first gave exactly this string, as a message or as a field of one."""
        return self._authors.get(text, UNOBSERVED)

    @cached_property
    def _authors(self) -> dict[str, str]:
        return {part: who for text, who in reversed(self._texts) for part in strings(text)}

    @cached_property
    def _texts(self) -> list[tuple[str, str]]:
        """Each text with who first had it, earliest first."""
        earliest: dict[str, tuple[int, str]] = {}
        for time, who, text in self._appearances():
            if text not in earliest or time < earliest[text][0]:
                earliest.pop(text, None)
                earliest[text] = time, who
        return [(text, who) for text, (_, who) in sorted(earliest.items(), key=lambda each: each[1][0])]

    @cached_property
    def _origins(self) -> dict[tuple[str, str], Origin]:
        origins: dict[tuple[str, str], Origin] = {}
        for text, who in self._texts:
            for value in values(text):
                key = value.keys[0]
                origin = origins.get((key, "")) or Origin(who, value.field)
                origins.setdefault((key, value.unit), origin)
                origins.setdefault((key, ""), origin)
        return origins

    def _appearances(self) -> Iterator[tuple[int, str, str]]:
        for request in self._run.requests:
            began = request.turns[0].start - 1
            yield from ((began, USER, text) for text in request.history + request.said)
        for turn in self._run.turns:
            for step in turn.exchanges:
                for message in step.inputs:
                    who = f"the instructions of {turn.agent}" if message.role is Role.SYSTEM else UNOBSERVED
                    yield step.start + 1, who, message.text
                yield from ((step.end, f"agent {turn.agent}", text) for text in texts(step.outputs))
            for action in turn.actions:
                if not action.hands_over:
                    yield action.step.end, f"tool {action.tool}", action.result
            for step in turn.retrievals:
                yield from ((step.end, f"store {step.store}", text) for text in texts(step.outputs))
