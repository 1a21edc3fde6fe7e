"""One attempt, as seen from the model calls and tool calls that are intercepted.

The attempt is ended by a `BaseException`, which no framework turns into a tool's result or tries again. Code
that catches it all the same gets no further, since every later call raises it too.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum
from typing import NoReturn

from opentelemetry.trace import INVALID_SPAN, Tracer

from seamline.fork.entries.storyline import Storyline
from seamline.fork.errors import ForkError
from seamline.fork.guard import Call, Guard, Handling, same_arguments
from seamline.fork.narration import ModelCall, Narrator, ToolCall
from seamline.fork.point import Point, Tool
from seamline.fork.runner import Allowance, Coverage, Result, Stop
from seamline.processor.steps import Message, Role
from seamline.sdk import ambient

# Answers from the recording cost nothing, so the allowance does not end a loop that calls no model.
_MAX_TOOL_CALLS = 1000


class ForkInterrupt(BaseException):
    """Analysis takes an error with "Interrupt" in its name for a pause."""


class Framework(StrEnum):
    SDK = "sdk"
    AGENTS = "agents"
    LANGCHAIN = "langchain"


@dataclass
class ToolUse:
    call: Call
    span: ToolCall

    @property
    def runs(self) -> bool:
        return self.call.handling in (Handling.ALLOWED, Handling.HANDS_OVER)

    @property
    def answer(self) -> str:
        return self.call.result or ""


@dataclass
class _Inside:
    """The real tool whose code is running."""

    call: Call
    framework: Framework
    storyline: Storyline
    has_agent: bool = False


_inside: ContextVar[_Inside | None] = ContextVar("seamline.fork.inside", default=None)


class Watch:
    def __init__(
        self, point: Point, coverage: Coverage, guard: Guard, allowance: Allowance, tracer: Tracer
    ) -> None:
        self.point = point
        self.tracer = tracer
        self.instrumented = {Framework.SDK}
        """Those whose work is described without us."""
        self.owes_instructions = False
        """Replaced instructions have yet to reach a model call of the receiver's."""
        self.has_arrived = False
        """The receiver has started. From then on any agent may run, since work can come back."""
        self._coverage = coverage
        self._guard = guard
        self._allowance = allowance
        self._narrator = Narrator(tracer)
        self._storyline = Storyline(self._narrator)
        self._ending: Result | ForkError | None = None
        self._unasked: list[tuple[str, list[Message]]] = []
        """For each model turn, its agent and the calls that have not reached the guard."""
        self._cut_short: list[tuple[str, list[Message]]] = []
        self._lock = threading.Lock()

    def end(self, ending: Result | ForkError) -> NoReturn:
        self._ending = self._ending or ending
        raise ForkInterrupt

    def go_on(self) -> None:
        if self._ending:
            raise ForkInterrupt

    def close(self, own: Result) -> Result:
        """`own` is how the user's code ended, which counts only if we did not end it."""
        self._storyline.close()
        # A framework drops the other calls of a turn when one raises. They are to be shown too.
        for agent, calls in self._cut_short:
            while calls:
                call = calls.pop(0)
                self._guard.ask(agent, call.tool, call.text, hands_over=self.hands_over(call.tool))
        if isinstance(self._ending, ForkError):
            raise self._ending
        self._ending = self._ending or own
        if self.owes_instructions and self._ending.stop not in (Stop.FAILED, Stop.CAPPED):
            raise ForkError(
                f"the instructions could not be replaced: {self.point.origin.receiver} called no chat model "
                "of LangChain's.\n  Change them in its code"
            )
        return self._ending

    def admit(self, agent: str) -> None:
        """An entry can lead to the receiver by way of the agents before it, which are not to run again."""
        origin, agent = self.point.origin, _or_ambient(agent)
        self.has_arrived |= agent == origin.receiver
        if not self.has_arrived and agent in (origin.sender, *self.point.upstream):
            self.end(
                ForkError(
                    f"the fork stopped before {agent} could run again: the entry starts it ahead of "
                    f"{origin.receiver}.\n  Give an entry that starts at {origin.receiver}, such as its own "
                    "agent, graph or function"
                )
            )

    def is_receiver(self, agent: str) -> bool:
        return _or_ambient(agent) == self.point.origin.receiver

    def may_offer(self, agent: str, tool: str) -> bool:
        return self.point.scope is None or not self.is_receiver(agent) or tool in self.point.scope

    def hands_over(self, tool: str) -> bool:
        return tool in self._coverage.handing_over

    def was_announced(self, tool: str) -> bool:
        """The user was told that it cannot be guarded, and started the fork all the same."""
        return any(tool == name for name, _ in self._coverage.unguarded)

    def is_in_allowed_tool(self) -> bool:
        inside = _inside.get()
        return inside is not None and inside.call.handling is Handling.ALLOWED and not inside.has_agent

    def require_announced(self, tool: str, why: str) -> None:
        if not self.was_announced(tool):
            self.end(
                ForkError(
                    f"the fork stopped before {tool} could run: {why}.\n"
                    "  It was not to be seen before the start. Give it to its agent as the agent is built"
                )
            )

    @contextmanager
    def model_call(
        self, framework: Framework, agent: str, model: str, given: Sequence[Message], tools: Sequence[Tool]
    ) -> Iterator[Callable[[Sequence[Message], int, int], None]]:
        """Its value takes the answer, and the counts of tokens in and out."""
        self.go_on()
        self.admit(agent)
        if not self._allowance.take():
            self.end(Result(Stop.CAPPED))
        self.owes_instructions &= not self.is_receiver(agent)
        if inside := _inside.get():
            inside.has_agent = True
        with ExitStack() as spans:
            span = ModelCall(INVALID_SPAN)
            if framework not in self.instrumented:
                spans.enter_context(self._here().as_agent(agent))
                span = spans.enter_context(self._narrator.model_call(model, given, tools))

            def answered(answer: Sequence[Message], input_tokens: int, output_tokens: int) -> None:
                span.answered(answer, input_tokens, output_tokens)
                with self._lock:
                    calls = [each for each in answer if each.role is Role.CALL]
                    self._unasked.append((_or_ambient(agent), calls))

            yield answered

    @contextmanager
    def tool_call(
        self,
        framework: Framework,
        agent: str,
        tool: str,
        arguments: str,
        call_id: str = "",
        *,
        hands_over: bool = False,
    ) -> Iterator[ToolUse]:
        """The caller runs the tool if `runs`. Else it calls `answer_for`, inside the framework's own span."""
        outer = _inside.get()
        if outer and outer.call.tool == tool and outer.framework is not framework and not outer.has_agent:
            # One function under two decorators.
            self.go_on()
            yield ToolUse(outer.call, ToolCall(INVALID_SPAN))
            return
        self.admit(agent)
        call = self._ask(_or_ambient(agent), tool, arguments, hands_over or self.hands_over(tool))
        with ExitStack() as spans:
            span = ToolCall(INVALID_SPAN)
            if framework not in self.instrumented:
                spans.enter_context(self._here().as_agent(agent))
                span = spans.enter_context(self._narrator.tool_call(tool, arguments, call_id))
            inside = _Inside(call, framework, Storyline(self._narrator))
            spans.callback(inside.storyline.close)
            spans.callback(_inside.reset, _inside.set(inside))
            yield ToolUse(call, span)

    def answer_for(self, use: ToolUse) -> str:
        if use.call.handling is Handling.HELD:
            raise ForkInterrupt
        (use.span.failed if use.call.failed else use.span.returned)(use.answer)
        return use.answer

    def _ask(self, agent: str, tool: str, arguments: str, hands_over: bool) -> Call:
        with self._lock:
            if len(self._guard.calls) >= _MAX_TOOL_CALLS:
                self.end(Result(Stop.FAILED, error=f"it made {_MAX_TOOL_CALLS} tool calls without ending"))
            turn = self._turn_of(agent, tool, arguments)
            # After a hold, only the rest of a model's turn is still of interest.
            if not (turn and self._guard.held):
                self.go_on()
            call = self._guard.ask(agent, tool, arguments, hands_over=hands_over)
            if call.handling is Handling.HELD:
                self._ending = self._ending or Result(Stop.HELD)
                self._cut_short += [turn] if turn else []
        return call

    def _turn_of(self, agent: str, tool: str, arguments: str) -> tuple[str, list[Message]] | None:
        """The model turn that asked for this call, which is struck from it."""
        for turn in reversed(self._unasked):
            named = [each for each in turn[1] if each.tool == tool] if turn[0] == agent else []
            if named:
                turn[1].remove(next((e for e in named if same_arguments(e.text, arguments)), named[0]))
                return turn
        return None

    def _here(self) -> Storyline:
        inside = _inside.get()
        return inside.storyline if inside else self._storyline


def _or_ambient(agent: str) -> str:
    return agent or ambient.current().agent
