"""What one task has done so far, as far as this process knows. Its threads and coroutines share it."""

import threading
import time
from collections.abc import Mapping
from weakref import WeakKeyDictionary

from seamline.contracts import Breach, Budget, Rule
from seamline.sdk import goals, mishaps
from seamline.sdk.goals import Goal


class Ledger:
    def __init__(self, correlation: str = "", goal: Goal | None = None, hops: int = 0) -> None:
        self.correlation = correlation
        """Empty where no task was started, so that a framework's conversation id still names the run."""
        self.goal = goal
        self.hops = hops
        self.tokens = 0
        self.cost = 0.0
        self.retries = 0
        self.failing: set[str] = set()
        """The tools whose last attempt failed."""
        self.approved: set[str] = set()
        self._reviewed_in: dict[str, str] = {}
        """For each checkpoint, the agent that last recorded it."""
        self._reviews: WeakKeyDictionary[object, dict[str, bool]] | None = None
        self.ceilings: dict[str, Budget] = {}
        """The budgets of enforced contracts on the edges that the task has crossed."""
        self.started = time.monotonic()
        self.lock = threading.Lock()

    @staticmethod
    def continued(correlation: str, digest: str, hops: int) -> "Ledger":
        """Of a task that another process started."""
        goal = goals.known.get(correlation)
        is_known = goal is not None and goal.digest == digest
        return Ledger(correlation, goal if is_known else Goal(None, digest) if digest else None, hops)

    def offer_goal(self, text: str | None, user: str = "") -> None:
        """Sets the goal if there is none, and fills in its text if the digest agrees."""
        offered = None if text is None else Goal.of(text, user)
        with self.lock:
            if self.goal is None:
                first = goals.known.get(self.correlation)
                if offered and self.correlation:
                    first = goals.known.freeze(self.correlation, offered)
                # An id that is used again for someone else must not show them the first user's request.
                is_theirs = first and not (first.user and user and first.user != user)
                self.goal = first if is_theirs else offered
            elif offered and self.goal.text is None and offered.digest == self.goal.digest:
                self.goal = offered
                goals.known.freeze(self.correlation, offered)
        if offered and self.goal and offered.digest != self.goal.digest:
            mishaps.warn("a goal is frozen when its task starts; another text for it was ignored")

    def review(self, name: str, is_approved: bool, agent: str, turn: object) -> None:
        with self.lock:
            (self.approved.add if is_approved else self.approved.discard)(name)
            self._reviewed_in[name] = agent
            if turn is not None:
                self._reviews = self._reviews or WeakKeyDictionary()
                self._reviews.setdefault(turn, {})[name] = is_approved

    def approved_for(self, agent: str, turn: object) -> set[str]:
        """Another agent of the same name is at work on another item, so its review replaces no own one."""
        with self.lock:
            own = self._reviews.get(turn, {}) if self._reviews and turn is not None else {}
            own = {name: outcome for name, outcome in own.items() if self._reviewed_in[name] == agent}
            return {name for name in (*self.approved, *own) if own.get(name, True)}

    def passed(self, budgets: Mapping[str, Budget], *, hops: int = 0, retries: int = 0) -> list[Breach]:
        """The ceilings that the task would be over. Hops and retries stop only what would add to them."""
        seconds = time.monotonic() - self.started
        used = {
            "hops": hops,
            "retries": retries,
            "tokens": self.tokens,
            "seconds": seconds,
            "cost": self.cost,
        }
        return [
            Breach(name, Rule.BUDGET, unit, f"would pass the limit of {limit}")
            for name, budget in budgets.items()
            for unit, amount in used.items()
            if (limit := getattr(budget, unit)) is not None and amount > limit
        ]
