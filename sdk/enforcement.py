"""Contracts and ceilings, held against a handoff or a tool call before it happens."""

from collections.abc import Mapping
from typing import Any

from seamline.contracts import Breach, Budget, Contract, Rule, check, terms
from seamline.contracts.states import state_breaches
from seamline.sdk import mishaps
from seamline.sdk.ambient import Frame
from seamline.sdk.errors import CeilingError, ContractError, Stopped
from seamline.sdk.settings import Output, Settings
from seamline.sdk.snapshots import Snapshot, fitting_items
from seamline.sdk.spans import Attributes
from seamline.semconv import attributes as keys

_ANY = "*"


class Ruling:
    __slots__ = ("breaches", "contracts", "stopping")

    def __init__(self) -> None:
        self.contracts: list[Contract] = []
        self.breaches: list[Breach] = []
        self.stopping: list[Breach] = []

    def error(self, what: str) -> Stopped:
        is_ceiling = any(each.rule is Rule.BUDGET for each in self.stopping)
        return (CeilingError if is_ceiling else ContractError)(what, self.stopping)

    def describe(self, attributes: Attributes, output: Output) -> None:
        if self.stopping:
            attributes[keys.MESSAGE_STOPPED] = True
        stated = [terms(each) for each in self.contracts]
        if not output.content:
            # The commitment's fields are left out, and analysis would take them for unfilled.
            stated = [{key: term for key, term in each.items() if key != "commitment"} for each in stated]
        found = [each._asdict() for each in dict.fromkeys(self.stopping + self.breaches)]
        for key, items in ((keys.CONTRACT_TERMS, stated), (keys.CONTRACT_BREACHES, found)):
            if items and (spelt := fitting_items(items, min(keys.MAX_BYTES[key], output.limit))):
                attributes[key] = spelt


def on_send(
    settings: Settings,
    frame: Frame,
    sender: str,
    recipient: str,
    payload: Snapshot | None,
    commitment: Mapping[str, Any] | None,
    is_return: bool = False,
) -> Ruling:
    ruling = _covering(settings, frame, sender, recipient)
    for contract in ruling.contracts:
        # A review in another process is not known here. Analysis sees it, so only enforcement asks.
        approved = frame.ledger.approved_for(frame.agent, frame.turn) if contract.enforce else None
        free = Rule.RECEIVER if is_return else None
        _check(ruling, contract, sender, recipient, payload, free, commitment=commitment, approved=approved)
    return ruling


def on_receive(
    settings: Settings,
    frame: Frame,
    sender: str,
    receiver: str,
    state: Snapshot | None,
    is_return: bool = False,
) -> Ruling:
    ruling = _covering(settings, frame, sender, receiver)
    for contract in ruling.contracts:
        # The commitment does not travel, and a state that is not declared is not thereby empty.
        if state is not None:
            try:
                found = state_breaches(contract, state.data)
                (ruling.stopping if contract.enforce else ruling.breaches).extend(found)
            except Exception as error:
                mishaps.failed("check a contract", error)
        if not is_return:  # A result goes back to whoever asked for it.
            bare = Contract(
                contract.edge, contract.name, receivers=contract.receivers, enforce=contract.enforce
            )
            _check(ruling, bare, sender, receiver, None)
    return ruling


def count_hop(settings: Settings, frame: Frame, ruling: Ruling) -> int:
    """The number of this hop. One that is stopped uses up nothing."""
    ledger, budgets = frame.ledger, _ceilings(settings, frame)
    with ledger.lock:
        hop = ledger.hops + 1
        if budgets:
            ruling.stopping += ledger.passed(budgets, hops=hop)
        if not ruling.stopping:
            ledger.hops = hop
    return hop


def check_hop(settings: Settings, frame: Frame, ruling: Ruling, hop: int) -> None:
    """For a receiver, whose sender may have had no ceiling."""
    if budgets := _ceilings(settings, frame):
        ruling.stopping += frame.ledger.passed(budgets, hops=hop)


def count_call(settings: Settings, frame: Frame, tool: str) -> list[Breach]:
    """The ceilings that stop this call of a tool."""
    ledger, budgets = frame.ledger, _ceilings(settings, frame)
    with ledger.lock:
        retries = ledger.retries + 1 if tool in ledger.failing else 0
        stopping = ledger.passed(budgets, retries=retries) if budgets else []
        if retries and not stopping:
            ledger.retries = retries
    return stopping


def _ceilings(settings: Settings, frame: Frame) -> dict[str, Budget]:
    budgets = dict(frame.ledger.ceilings)
    for contract in settings.contracts:
        if contract.enforce and contract.budget and contract.ends == [_ANY, _ANY]:
            budgets[contract.name] = contract.budget
    if settings.budget:
        budgets["the process's budget"] = settings.budget
    for depth, budget in enumerate(frame.budgets):
        budgets[f"the budget of inner task {depth}" if depth else "the task's budget"] = budget
    return budgets


def _covering(settings: Settings, frame: Frame, sender: str, receiver: str) -> Ruling:
    ruling = Ruling()
    for contract in settings.contracts:
        if contract.covers(sender, receiver):
            ruling.contracts.append(contract)
            if contract.enforce and contract.budget:
                frame.ledger.ceilings[contract.name] = contract.budget
    return ruling


def _check(
    ruling: Ruling,
    contract: Contract,
    sender: str,
    receiver: str,
    content: Snapshot | None,
    ignored: Rule | None = None,
    **known: Any,
) -> None:
    try:
        data = None if content is None else content.data
        found = check(contract, sender=sender, receiver=receiver, content=data, **known)
    except Exception as error:
        mishaps.failed("check a contract", error)
        return
    (ruling.stopping if contract.enforce else ruling.breaches).extend(
        each for each in found if each.rule is not ignored
    )
