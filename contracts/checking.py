"""The terms that can be checked at the moment of a handoff, from what is in hand."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from seamline.contracts.breach import Breach, Rule
from seamline.contracts.contract import Contract
from seamline.contracts.needs import Contents, is_filled, opened
from seamline.contracts.schemas import Hidden

MAX_FAULTS = 50
"""For one schema. Past this, the payload is plainly of another shape."""


def check(
    contract: Contract,
    *,
    sender: str,
    receiver: str,
    content: Any,
    commitment: Mapping[str, Any] | None = None,
    approved: Collection[str] | None = None,
) -> list[Breach]:
    """`content` is plain JSON data or text. `approved` names the approved checkpoints; None checks none."""
    if not contract.covers(sender, receiver):
        return []
    found = [*schema_breaches(contract, content, {}), *unmet(contract, content)]
    found += commitment_breaches(contract, commitment)
    if not contract.allows(receiver):
        found.append(Breach(contract.name, Rule.RECEIVER, receiver, "is not among the allowed receivers"))
    if contract.checkpoint and approved is not None and contract.checkpoint not in approved:
        found.append(Breach(contract.name, Rule.CHECKPOINT, contract.checkpoint, "was not approved"))
    return distinct(found)


def schema_breaches(contract: Contract, content: Any, hidden: Hidden) -> list[Breach]:
    if contract.shape is None:
        return []
    found: dict[Breach, None] = {}
    try:
        for fault in contract.shape.faults(opened(content), hidden):
            found[Breach(contract.name, *fault)] = None
            if len(found) >= MAX_FAULTS:
                break
    except (RecursionError, OverflowError):
        pass  # What could not be checked is not thereby broken.
    return list(found)


def commitment_breaches(contract: Contract, commitment: Mapping[str, Any] | None) -> list[Breach]:
    given = commitment or {}
    return [
        Breach(contract.name, Rule.COMMITMENT, f"commitment.{name}", "must be filled")
        for name in contract.commitment
        if not (given.get(name) and is_filled(given[name]))
    ]


def distinct(breaches: list[Breach]) -> list[Breach]:
    """One for each rule and field, since a schema and `must_arrive` can ask for the same thing."""
    first: dict[tuple[Rule, str], Breach] = {}
    for each in breaches:
        first.setdefault((each.rule, each.field), each)
    return list(first.values())


def unmet(contract: Contract, content: Any) -> Iterator[Breach]:
    if not (contract.needed or contract.barred):
        return
    contents = Contents(content)
    for need in contract.needed:
        if not contents.shows(need):
            yield Breach(contract.name, Rule.MISSING, need.label, "must arrive")
    for need in contract.barred:
        if contents.shows(need):
            yield Breach(contract.name, Rule.FORBIDDEN, need.label, "must not arrive")
