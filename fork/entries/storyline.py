"""Spans for agents, where all that we see of them is their calls."""

import contextvars
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from opentelemetry.trace import Span, use_span

from seamline.fork.narration import Narrator


@dataclass
class _Turn:
    span: Span
    context: contextvars.Context
    """The span was made current in this one, so it can be left from any thread or task."""
    leaving: ExitStack
    calls: int = 0


class Storyline:
    """The agents at the top of a fork, or those inside one tool call."""

    def __init__(self, narrator: Narrator) -> None:
        self._narrator = narrator
        self._turns: dict[str, _Turn] = {}
        self._lock = threading.Lock()

    @contextmanager
    def as_agent(self, name: str) -> Iterator[None]:
        """An agent's turn lasts from its first call until another agent starts."""
        if not name:
            yield
            return
        with self._lock:
            if name not in self._turns:
                self._end([other for other, turn in self._turns.items() if not turn.calls])
                context, leaving = contextvars.copy_context(), ExitStack()
                work = context.run(leaving.enter_context, self._narrator.agent(name))
                self._turns[name] = _Turn(work.span, context, leaving)
            turn = self._turns[name]
            turn.calls += 1
        try:
            with use_span(turn.span, record_exception=False, set_status_on_exception=False):
                yield
        finally:
            with self._lock:
                turn.calls -= 1

    def close(self) -> None:
        with self._lock:
            self._end(list(self._turns))

    def _end(self, names: list[str]) -> None:
        for turn in map(self._turns.pop, names):
            turn.context.run(turn.leaving.close)
