"""The contracts that cover a handoff, and what the application itself said of them.

Contracts come from the config, and from the terms that declared spans carry. A handoff that the application
stopped is one finding, whatever it broke: `stops` gives it, and `agreed` leaves it out.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from seamline.contracts import Breach, Contract, Rule
from seamline.contracts.wire import read_breach, read_terms
from seamline.processor import limits
from seamline.processor.declarations import Arrival, Sending
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Handoff, Request, Turn, once_per_request

SECOND = 10**9
_NAMES_SHOWN = 12

# Of a stopped handoff's breaches, the first one here gives the kind. Any other is a contract_violation.
_KINDS = {
    Rule.BUDGET: FindingKind.BUDGET_EXCEEDED,
    Rule.RECEIVER: FindingKind.MISDELIVERY,
    Rule.CHECKPOINT: FindingKind.MISSED_CHECKPOINT,
    Rule.STALE: FindingKind.STALE_CONTEXT,
    Rule.DEADLINE: FindingKind.HANDOFF_UNRECEIVED,
}


class Agreement(NamedTuple):
    handoff: Handoff
    contracts: list[Contract]
    at_send: list[Breach]
    """What the application found as it sent."""
    at_arrival: list[Breach]

    def declared(self, kind: FindingKind) -> list[Breach]:
        return [each for each in dict.fromkeys(self.at_send + self.at_arrival) if kind_of(each) == kind]


def kind_of(breach: Breach) -> FindingKind:
    return _KINDS.get(breach.rule, FindingKind.CONTRACT_VIOLATION)


def agreed(case: Case, request: Request) -> list[Agreement]:
    """The handoffs that took place under some contract, in order."""
    if not case.settings.contracts and not case.run.tree.declarations:
        return []
    return _agreed(request, case.settings.contracts)


@once_per_request
def _agreed(request: Request, configured: tuple[Contract, ...]) -> list[Agreement]:
    found = []
    for handoff in request.handoffs:
        sending, arrival = handoff.sending, handoff.arrival
        if not (arrival and arrival.stopped):
            contracts = covering(configured, handoff.edge, sending, arrival)
            found.append(Agreement(handoff, contracts, _breaches(sending), _breaches(arrival)))
    return [each for each in found if each.contracts or each.at_send or each.at_arrival]


def covering(
    configured: Iterable[Contract], edge: tuple[str, str], *ends: Sending | Arrival | None
) -> list[Contract]:
    carried = (read_terms(each) for end in ends if end for each in end.terms[: limits.PARTS])
    return [each for each in dict.fromkeys([*configured, *carried]) if each and each.covers(*edge)]


def undelivered(case: Case, request: Request) -> Iterator[tuple[Turn, Sending, list[Contract]]]:
    """Messages that were sent and that no agent took up, with their contracts."""
    for turn, sending in request.unreceived:
        if not sending.stopped:
            yield turn, sending, covering(case.settings.contracts, (turn.agent, sending.recipient), sending)


def found_at_send(sending: Sending, kind: FindingKind) -> list[Breach]:
    return [each for each in _breaches(sending) if kind_of(each) == kind]


def _breaches(end: Sending | Arrival | None) -> list[Breach]:
    return [breach for each in end.breaches[: limits.PARTS] if (breach := read_breach(each))] if end else []


def stops(request: Request, kind: FindingKind) -> Iterator[Accusation]:
    """The stopped handoffs that fall under this kind. One that is tried again and again is told once."""
    ends: list[tuple[Turn, Sending | Arrival, tuple[str, str], Handoff | None]] = [
        (turn, each, (turn.agent, each.recipient), None) for turn, each in request.unreceived if each.stopped
    ]
    ends += [(h.receiver, h.arrival, h.edge, h) for h in request.handoffs if h.arrival and h.arrival.stopped]
    told = set()
    for turn, end, edge, handoff in ends:
        breaches = _breaches(end)
        fields = sorted({each.field or "the payload" for each in breaches})
        if _kind_of_stop(end, breaches) == kind and (key := (edge, *fields)) not in told:
            told.add(key)
            cause = f" for {listed(fields)}" if fields else ""
            yield Accusation(
                kind,
                Severity.WARNING,
                turn.agent,
                end.step,
                f"The application stopped the handoff from {edge[0]} to {edge[1]}{cause}.",
                tuple(map(row_for, breaches[:_NAMES_SHOWN])),
                "make the handoff meet its terms, or change them if they are too strict.",
                f"{edge[1]} did not take up the work.",
                handoff,
                edge,
                subject="stopped",
            )


def _kind_of_stop(end: Sending | Arrival, breaches: list[Breach]) -> FindingKind:
    if not breaches and not end.terms:
        return FindingKind.BUDGET_EXCEEDED  # With no contract, only a ceiling stops a handoff.
    rules = {each.rule for each in breaches}
    return next((kind for rule, kind in _KINDS.items() if rule in rules), FindingKind.CONTRACT_VIOLATION)


def row_for(breach: Breach) -> Evidence:
    """The application wrote the detail, so it goes where content may."""
    return Evidence(breach.rule.value, quote(str(breach)), "found by the application")


def sent_at(handoff: Handoff) -> int:
    return handoff.sending.step.start if handoff.sending else min(handoff.sent_by.end, taken_at(handoff))


def taken_at(handoff: Handoff) -> int:
    if handoff.arrival:
        return handoff.arrival.step.start
    # A caller with no model calls has one exchange, which began before the agent that it called.
    began = handoff.opened_by.start
    return began if began >= handoff.sender.start else max(began, handoff.sender.end)


def listed(names: Iterable[str]) -> str:
    shown = [quote(each, 80) for each in dict.fromkeys(names)]
    if len(shown) > _NAMES_SHOWN:
        shown[_NAMES_SHOWN:] = [f"{len(shown) - _NAMES_SHOWN} more"]
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f}".removesuffix(".0") + f" {unit}"
    return f"{seconds:.3g} s"
