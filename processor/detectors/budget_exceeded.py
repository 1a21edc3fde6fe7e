"""`budget_exceeded`: a request used more money, tokens, hops, retries or time than it may.

A budget is for the whole request. That of the config always applies, and a contract's once the contract
covers any of the request's handoffs. A request has one finding, at the step where it first went over or, if
it kept to every budget, where its framework stopped it.

Bad: the budget is 6 hops, and two agents pass a ticket back and forth 9 times.
Good: the budget is 60 seconds, and a reviewer takes an hour.
"""

from collections.abc import Callable, Container, Iterator
from dataclasses import asdict
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from seamline.processor.cost.bill import Bill, add_up
from seamline.processor.cost.figures import dollars
from seamline.processor.cost.retries import retries
from seamline.processor.detectors import framework_limits
from seamline.processor.detectors.accusation import Accusation, Case
from seamline.processor.detectors.covering import (
    SECOND,
    agreed,
    duration,
    listed,
    row_for,
    stops,
    undelivered,
)
from seamline.processor.detectors.milestones import Milestones
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Request
from seamline.processor.steps import Step

_KIND = FindingKind.BUDGET_EXCEEDED
_WORDS: dict[str, Callable[[float], str]] = {"seconds": duration, "cost": dollars}


class Reading(NamedTuple):
    """How much had been used by the end of a step."""

    used: float
    step: Step
    agent: str


def detect(case: Case) -> Iterator[Accusation]:
    meter, stopped = Meter(case), framework_limits.stopped(case)
    for request in case.run.requests:
        # A ceiling that held is the finding. What was spent on the way to it is no second one.
        found = list(stops(request, _KIND))[:1] or list(_against_budgets(case, request, meter))
        yield from found or ([stopped[request]] if request in stopped else [])


def _against_budgets(case: Case, request: Request, meter: "Meter") -> Iterator[Accusation]:
    agreements = agreed(case, request)
    contracts = [contract for each in agreements for contract in each.contracts]
    contracts += [contract for *_, own in undelivered(case, request) for contract in own]
    budgets = [(each.budget, f"contract {each.name}") for each in dict.fromkeys(contracts)]
    allowed: dict[str, tuple[float, str]] = {}
    for budget, by in (*budgets, (case.settings.budget, "analysis.budget")):
        for name, most in asdict(budget).items() if budget else ():
            if most is not None and (name not in allowed or most < allowed[name][0]):
                allowed[name] = most, by
    over: dict[str, tuple[Reading, Evidence]] = {}
    for name, (most, by) in allowed.items():
        if past := [each for each in meter.usage(request, name) if each.used > most]:
            used, limit = (_WORDS.get(name, "{:,.0f}".format)(n) for n in (past[-1].used, most))
            if name == "cost" and not add_up(meter.bill.charges_of(request)).is_priced:
                used = f"at least {used}"
            over[name] = past[0], Evidence(name, "", f"{used} of {limit}, by {by}")
    for each in agreements:
        for breach in each.declared(_KIND):
            at = Reading(0, each.handoff.anchors[0], each.handoff.sender.agent)
            over.setdefault(breach.field.removeprefix("budget.") or "a ceiling", (at, row_for(breach)))
    if over:
        first = min((reading for reading, _ in over.values()), key=lambda reading: reading.step.end)
        yield Accusation(
            _KIND,
            Severity.WARNING,
            first.agent,
            first.step,
            f"The request went over its budget for {listed(over)}.",
            (*(row for _, row in over.values()), *meter.largest_share(request, over)),
            "stop the work at a ceiling in the application, or raise the budget if this run is normal.",
            subject=",".join(sorted(over)),
        )


class Meter:
    """Does no work until a budget asks."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self._milestones = Milestones(case.run)

    @cached_property
    def bill(self) -> Bill:
        return Bill(self._case.run, self._case.settings)

    def usage(self, request: Request, name: str) -> list[Reading]:
        """For one of a budget's fields, in order of time."""
        if name == "seconds":
            return _seconds(request, self._milestones)
        spent = sorted(self._spent(request, name), key=lambda each: each.step.end)
        totals = accumulate(each.used for each in spent)
        # Rounded, or ten cents three times would pass a limit of thirty.
        return [each._replace(used=round(total, 12)) for each, total in zip(spent, totals, strict=True)]

    def largest_share(self, request: Request, over: Container[str]) -> Iterator[Evidence]:
        """Who used most, who need not be the agent that went over."""
        for name in [each for each in ("cost", "tokens") if each in over][:1]:
            shares: dict[str, float] = {}
            for each in self._spent(request, name):
                shares[each.agent] = shares.get(each.agent, 0) + each.used
            if len(shares) > 1 and (total := sum(shares.values())):
                agent = max(shares, key=shares.__getitem__)
                yield Evidence("used most", "", f"{agent}, with {shares[agent] / total:.0%} of the {name}")

    def _spent(self, request: Request, name: str) -> list[Reading]:
        if name == "hops":
            return [Reading(1, each.anchors[1], each.receiver.agent) for each in request.handoffs]
        if name == "retries":
            return [Reading(1, step, turn.agent) for step, turn in retries(request, self._case.run.tree)]
        return [
            Reading(
                (each.usd or 0) if name == "cost" else 0 if each.step.embeds else each.tokens,
                each.step,
                (each.turn or request.turns[0]).agent,
            )
            for each in self.bill.charges_of(request)
        ]


def _seconds(request: Request, milestones: Milestones) -> list[Reading]:
    steps = {
        s: turn.agent for turn in request.turns for s in (*turn.exchanges, *turn.calls, *turn.tool_steps)
    }
    began = min(step.start for step in steps)
    ordered = sorted(steps, key=lambda step: step.end)
    return [Reading(milestones.worked(began, step.end) / SECOND, step, steps[step]) for step in ordered]
