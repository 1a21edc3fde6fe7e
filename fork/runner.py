"""The seam between a fork and whatever runs it: a chat endpoint, or the user's own code."""

import threading
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from opentelemetry.trace import Tracer

from seamline.fork.guard import Guard
from seamline.fork.point import Point


class Stop(StrEnum):
    ANSWERED = "answered"
    HANDED_OVER = "handed_over"
    """With no user code, the next agent cannot be run."""
    HELD = "held"
    CAPPED = "capped"
    """The allowance of model calls ran out."""
    PAUSED = "paused"
    """It waits for a person."""
    FAILED = "failed"


@dataclass(frozen=True)
class Result:
    stop: Stop
    answer: str = ""
    error: str = ""
    """Why it failed."""
    notes: tuple[str, ...] = ()
    """What else bears on how far to trust it."""


@dataclass(frozen=True)
class Coverage:
    """What is known of the tools before anything runs."""

    guarded: tuple[str, ...] = ()
    handing_over: tuple[str, ...] = ()
    """Their code runs, since it starts another agent."""
    unguarded: tuple[tuple[str, str], ...] = ()
    """Each with the reason why it cannot be intercepted."""
    notes: tuple[str, ...] = ()


class Allowance:
    """The cap on model calls, which all the attempts of one command share."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.used = 0
        self._lock = threading.Lock()

    def take(self) -> bool:
        with self._lock:
            is_left = self.used < self.most
            self.used += is_left
        return is_left


class Runner(Protocol):
    def coverage(self, point: Point) -> Coverage:
        """Runs no agent. Raises ForkError if it cannot start from this point."""

    def run(self, point: Point, guard: Guard, allowance: Allowance, tracer: Tracer) -> Result:
        """One attempt, under the fork's root span, which is current.

        Where no instrumentation of the user's describes the work, it does so itself with `tracer`. It raises
        ForkError only for what no further attempt could get past, such as a key that is refused.
        """
