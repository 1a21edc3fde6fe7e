"""`budget_exceeded`: a request used more hops, tokens, retries or time than a contract allows.

A budget is for the whole request, and applies once any of its handoffs is covered by the contract. A request
has one finding, at the step where it first went over.

Bad: the budget is 6 hops, and two agents pass a ticket back and forth 9 times.
Good: the budget is 60 seconds, and a reviewer takes an hour.
"""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import accumulate, pairwise
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, Case
from seamline.processor.detectors.attempts import same_aim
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
from seamline.processor.runs.model import Action, Request
from seamline.processor.steps import Ending, Step

_KIND = FindingKind.BUDGET_EXCEEDED


class Reading(NamedTuple):
    """How much had been used by the end of a step."""

    used: float
    step: Step
    agent: str


def detect(case: Case) -> Iterator[Accusation]:
    milestones = Milestones(case.run)
    for request in case.run.requests:
        # A ceiling that held is the finding. What was spent on the way to it is no second one.
        yield from list(stops(request, _KIND))[:1] or _against_contracts(case, request, milestones)


def _against_contracts(case: Case, request: Request, milestones: Milestones) -> Iterator[Accusation]:
    agreements = agreed(case, request)
    contracts = [contract for each in agreements for contract in each.contracts]
    contracts += [contract for *_, own in undelivered(case, request) for contract in own]
    allowed: dict[str, tuple[float, str]] = {}
    for contract in dict.fromkeys(contracts):
        for name, most in asdict(contract.budget).items() if contract.budget else ():
            if most is not None and (name not in allowed or most < allowed[name][0]):
                allowed[name] = most, contract.name
    over: dict[str, tuple[Reading, Evidence]] = {}
    for name, (most, by) in allowed.items():
        if past := [each for each in usage(request, name, milestones) if each.used > most]:
            used, limit = (duration(n) if name == "seconds" else f"{n:,.0f}" for n in (past[-1].used, most))
            over[name] = past[0], Evidence(name, "", f"{used} of {limit}, by contract {by}")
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
            tuple(row for _, row in over.values()),
            "stop the work at a ceiling in the application, or raise the budget if this run is normal.",
            subject=",".join(sorted(over)),
        )


def usage(request: Request, name: str, milestones: Milestones) -> list[Reading]:
    """For one of a budget's fields, in order of time."""
    if name == "seconds":
        return _seconds(request, milestones)
    spent = sorted(_METERS[name](request), key=lambda each: each.step.end)
    totals = accumulate(each.used for each in spent)
    return [each._replace(used=total) for each, total in zip(spent, totals, strict=True)]


def _hops(request: Request) -> list[Reading]:
    return [Reading(1, each.anchors[1], each.receiver.agent) for each in request.handoffs]


def _tokens(request: Request) -> list[Reading]:
    # Agent spans repeat the usage of their model calls, so they count only where there are none.
    metered = {step: turn.agent for turn in request.turns for step in turn.calls}
    metered = metered or {turn.step: turn.agent for turn in request.turns}
    return [Reading(step.input_tokens + step.output_tokens, step, agent) for step, agent in metered.items()]


def _retries(request: Request) -> list[Reading]:
    """A tool call that tries again what had failed, or a model call after one that failed."""
    found = [
        Reading(1, call, turn.agent)
        for turn in request.turns
        for before, call in pairwise(turn.calls)
        if before.ending is Ending.FAILED
    ]
    failed: dict[str, list[Action]] = {}
    for action in (each for each in request.actions if each.ran):
        earlier = failed.setdefault(action.tool, [])
        ended = (each for each in earlier[-limits.LOOK_BACK :] if each.step.end <= action.start)
        if tried := next((each for each in ended if same_aim(each, action)), None):
            earlier.remove(tried)
            found.append(Reading(1, action.step, action.turn.agent))
        if action.failure:
            earlier.append(action)
    return found


def _seconds(request: Request, milestones: Milestones) -> list[Reading]:
    steps = {
        s: turn.agent for turn in request.turns for s in (*turn.exchanges, *turn.calls, *turn.tool_steps)
    }
    began = min(step.start for step in steps)
    ordered = sorted(steps, key=lambda step: step.end)
    return [Reading(milestones.worked(began, step.end) / SECOND, step, steps[step]) for step in ordered]


_METERS = {"hops": _hops, "tokens": _tokens, "retries": _retries}
