"""Decides what becomes of each tool call in a fork. By default no tool runs.

A call that the recording cannot answer is held, and the fork ends there. A result that we made up would make
all that follows from it fiction.
"""

import threading
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum

from seamline.fork.point import Point, RecordedCall
from seamline.processor.documents import parse


class Handling(StrEnum):
    RECORDED = "recorded"
    """It matches a recorded call, and gets that result."""
    SUPPLIED = "supplied"
    ALLOWED = "allowed"
    """The real tool runs."""
    HANDS_OVER = "hands_over"
    """It passes work to an agent, whose own tools are guarded in turn."""
    OUT_OF_SCOPE = "out_of_scope"
    """It gets a refusal, as an error."""
    HELD = "held"


@dataclass(frozen=True)
class Call:
    agent: str
    tool: str
    arguments: str
    handling: Handling
    result: str | None = None
    """What to answer in the tool's place."""
    failed: bool = False
    """`result` is an error."""


class Guard:
    """One for each attempt. Any thread may ask it."""

    def __init__(
        self,
        point: Point,
        allowed: Collection[str] = (),
        results: Mapping[str, str] | None = None,
        mask: Callable[[str], str] = str,
    ) -> None:
        """`mask` made the point's stand-ins, if it has any. Code and models still write the real values."""
        self.calls: list[Call] = []
        self._point = point
        self._allowed = allowed
        self._results = results or {}
        self._mask = mask
        self._answered: Counter[RecordedCall] = Counter()
        self._lock = threading.Lock()

    @property
    def held(self) -> list[Call]:
        return [call for call in self.calls if call.handling is Handling.HELD]

    def hands_to(self, tool: str) -> str:
        """The agent that the recording shows this tool handing over to, if any."""
        recorded = (*self._point.later, *self._point.earlier)
        return next((call.hands_to for call in recorded if call.tool == tool and call.hands_to), "")

    def ask(self, agent: str, tool: str, arguments: str, *, hands_over: bool = False) -> Call:
        """The caller runs the tool only if the answer is `ALLOWED` or `HANDS_OVER`."""
        with self._lock:
            self.calls.append(call := self._decide(agent, tool, arguments, hands_over=hands_over))
        return call

    def _decide(self, agent: str, tool: str, arguments: str, *, hands_over: bool) -> Call:
        scope = self._point.scope
        if scope is not None and agent == self._point.origin.receiver and tool not in scope:
            refusal = f"Permission denied: {tool} is not in this agent's scope."
            return Call(agent, tool, arguments, Handling.OUT_OF_SCOPE, refusal, failed=True)
        is_over = bool(self.held)
        if hands_over and tool not in self._results:
            return Call(agent, tool, arguments, Handling.HELD if is_over else Handling.HANDS_OVER)
        if not hands_over and (recorded := self._match(tool, arguments)):
            return Call(agent, tool, arguments, Handling.RECORDED, recorded.result, recorded.failed)
        if tool in self._results:
            return Call(agent, tool, arguments, Handling.SUPPLIED, self._results[tool])
        is_allowed = tool in self._allowed and not is_over
        return Call(agent, tool, arguments, Handling.ALLOWED if is_allowed else Handling.HELD)

    def _match(self, tool: str, arguments: str) -> RecordedCall | None:
        """A call that was made again gets its results in turn, as polling needs, and then the last."""
        spellings = {arguments, self._mask(arguments)}
        for recorded in (self._point.later, self._point.earlier[::-1]):
            same = [
                call
                for call in recorded
                if call.tool == tool and call.result is not None
                if any(same_arguments(call.arguments, each) for each in spellings)
            ]
            if same and recorded is not self._point.later:
                return same[0]
            if same:
                self._answered[same[0]] += 1
                return same[min(self._answered[same[0]], len(same)) - 1]
        return None


def same_arguments(one: str, other: str) -> bool:
    """Spacing and the order of keys do not matter, and 40 is 40.0."""
    return _same(parse(one.strip() or "{}"), parse(other.strip() or "{}"))


def _same(one: object, other: object) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(value, other[key]) for key, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return one == other and isinstance(one, bool) == isinstance(other, bool)
