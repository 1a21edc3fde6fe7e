"""The goal that each correlation ID started with, for as long as this process has room."""

import os
import threading
from collections import OrderedDict
from hashlib import sha256
from typing import NamedTuple

_MAX_GOALS = 10_000
_MAX_CHARACTERS = 8_000_000


class Goal(NamedTuple):
    text: str | None
    """None where only the digest has reached this process."""
    digest: str
    user: str = ""

    @staticmethod
    def of(text: str, user: str = "") -> "Goal":
        return Goal(text, sha256(text.encode()).hexdigest(), user)


class _Goals:
    def __init__(self) -> None:
        self._goals: OrderedDict[str, Goal] = OrderedDict()
        self._characters = 0
        self.unlock()

    def unlock(self) -> None:
        self._lock = threading.Lock()

    def get(self, correlation: str) -> Goal | None:
        return self._goals.get(correlation)

    def freeze(self, correlation: str, goal: Goal) -> Goal:
        """The goal that stands, which is this one only if it is the first."""
        with self._lock:
            if first := self._goals.get(correlation):
                self._goals.move_to_end(correlation)
                return first
            self._goals[correlation] = goal
            self._characters += len(goal.text or "")
            while len(self._goals) > _MAX_GOALS or self._characters > _MAX_CHARACTERS:
                self._characters -= len(self._goals.popitem(last=False)[1].text or "")
            return goal


known = _Goals()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=known.unlock)
