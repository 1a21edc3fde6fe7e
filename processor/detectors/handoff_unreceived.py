"""`handoff_unreceived`: a handoff was sent, or a contract's next phase was due, and it never started.

This file holds the contracts' part, and `untaken.py` what needs none.
With a deadline and no next phase, it is the receiver that must start. Time spent waiting for a person does
not count, and a request that ends in such a wait has not failed.

Bad: outreach is drafted, and follow-up never runs.
Good: the agent asks the user a question, and follow-up runs after the answer.
"""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from seamline.contracts import Contract
from seamline.processor.detectors.accusation import Accusation, Case
from seamline.processor.detectors.covering import (
    SECOND,
    agreed,
    duration,
    sent_at,
    stops,
    taken_at,
    undelivered,
)
from seamline.processor.detectors.milestones import Milestones
from seamline.processor.detectors.untaken import untaken
from seamline.processor.facts.words import ends_as_a_question
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Handoff, Request, answering
from seamline.processor.steps import Ending, Step

_KIND = FindingKind.HANDOFF_UNRECEIVED
_LATEST = 2**63 - 1
# Two machines' clocks can put the next phase a little before the handoff.
_SKEW = SECOND // 20


class _Promise(NamedTuple):
    contract: Contract
    edge: tuple[str, str]
    step: Step
    sent: int
    handoff: Handoff | None


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        yield from stops(request, _KIND)
    yield from _against_contracts(case)
    yield from untaken(case)


def ends_a_loop(found: Accusation, loops: list[Accusation]) -> bool:
    """A cycle that is cut off leaves its last transfer in the air."""
    return found.handoff is None and any(
        loop.step.trace_id == found.step.trace_id
        and loop.step.start <= found.step.start
        and (set(loop.edge) == set(found.edge or ()) if loop.edge else not loop.subject)
        for loop in loops
    )


def shown_again(accusations: list[Accusation]) -> set[int]:
    """The ids of the false successes about work that nobody took up, which is where they start."""
    alarms = [each for each in accusations if each.severity is not Severity.INFO]
    silent = {(each.agent, each.subject) for each in alarms if each.kind == _KIND}
    lies = (each for each in alarms if each.kind == FindingKind.FALSE_SUCCESS)
    return {id(each) for each in lies if (each.agent, each.subject) in silent}


def _against_contracts(case: Case) -> Iterator[Accusation]:
    milestones = Milestones(case.run)
    for request in case.run.requests:
        told: set[object] = set()
        for promise in _promises(case, request):
            keys = {(promise.edge, promise.contract.next_phase), promise.handoff or promise.step}
            if not keys & told and (found := _judged(case, promise, milestones)):
                told |= keys
                yield found


def _promises(case: Case, request: Request) -> Iterator[_Promise]:
    made = [
        _Promise(contract, handoff.edge, handoff.anchors[0], sent_at(handoff), handoff)
        for handoff, contracts, *_ in agreed(case, request)
        for contract in contracts
    ]
    made += [
        _Promise(contract, (turn.agent, sending.recipient), sending.step, sending.step.start, None)
        for turn, sending, contracts in undelivered(case, request)
        for contract in contracts
    ]
    return (each for each in made if each.contract.next_phase or each.contract.deadline_seconds is not None)


def _judged(case: Case, promise: _Promise, milestones: Milestones) -> Accusation | None:
    contract, (sender, receiver), step, sent, handoff = promise
    phase, deadline = contract.next_phase or receiver, contract.deadline_seconds
    began = _began(promise, milestones)
    rows = [Evidence("deadline", "", duration(deadline))] if deadline is not None else []
    if began is None:
        if _ends_with_a_person(case, sent, milestones):
            return None
        is_sure = deadline is not None and not case.run.open_traces
        severity = Severity.ERROR if is_sure else Severity.WARNING
        message = f"{phase} never started after {sender} handed over to {receiver}."
        fix = f"look at what should start {phase}, and that its spans carry this run's correlation ID."
        if not handoff and phase == receiver:
            message = f"{sender} sent a message to {receiver}, which never took it up."
    else:
        took = milestones.worked(sent, began) / SECOND
        answered = any(sent < each.turns[0].start <= began for each in case.run.requests if each.said)
        if deadline is None or took <= deadline or answered:
            return None
        severity, message = (
            Severity.WARNING,
            f"{phase} started late after {sender} handed over to {receiver}.",
        )
        fix = f"look at what holds {phase} up, or allow it more time."
        rows.append(Evidence("started after", "", duration(took)))
    due = 0
    if began is None and deadline:
        until = sent + int(min(deadline * SECOND, _LATEST))
        due = min(_LATEST, until + (until - sent - milestones.worked(sent, until)))
    return Accusation(
        _KIND,
        severity,
        receiver if handoff else sender,
        step,
        message,
        (*rows, Evidence("contract", "", contract.name)),
        fix,
        handoff=handoff,
        edge=promise.edge,
        subject=phase,
        due=due,
    )


def _began(promise: _Promise, milestones: Milestones) -> int | None:
    handoff, phase = promise.handoff, promise.contract.next_phase
    if not phase:
        return taken_at(handoff) if handoff else None
    starts = milestones.named(phase)
    if handoff and any(step is handoff.receiver.step for _, step in starts):
        return taken_at(handoff)
    at = bisect_left(starts, promise.sent - _SKEW, key=lambda each: each[0])
    later = (
        began
        for began, step in starts[at:]
        if began >= promise.sent or step.trace_id != promise.step.trace_id
    )
    return next(later, None)


def _ends_with_a_person(case: Case, sent: int, milestones: Milestones) -> bool:
    """The run was paused or cancelled, a reviewer said no, or its last word is a question."""
    last = answering(case.run.requests[-1])
    reviews = [each for each in milestones.checkpoints if each.step.end >= sent]
    if ends_as_a_question(last.answer) and not last.sendings:
        return True
    if reviews and reviews[-1].outcome.lower() == "rejected":
        return True
    since = max(sent, last.start)
    return any(s.ending in (Ending.PAUSED, Ending.CANCELLED) and s.end >= since for s in case.run.tree.steps)
