"""Contracts and breaches as declared spans carry them. Any SDK may have written what is read here."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any

from seamline.contracts.breach import Breach, Rule
from seamline.contracts.contract import Budget, Contract, TermError

# The rest can quote content, and stays in the application.
_CARRIED = "name commitment receivers next_phase deadline_seconds max_age_seconds checkpoint enforce".split()
_LONGEST = 256


def terms(contract: Contract) -> dict[str, Any]:
    """The keys that are set, as they would stand in the config, less those that can quote content."""
    found: dict[str, Any] = {"edge": contract.edge}
    for key in _CARRIED:
        value = getattr(contract, key)
        if value is not False and value not in (None, "", ()):
            found[key] = list(value) if isinstance(value, tuple) else value
    if contract.name == contract.edge:
        del found["name"]
    limits = asdict(contract.budget or Budget())
    if budget := {key: limit for key, limit in limits.items() if limit is not None}:
        found["budget"] = budget
    return found


def read_terms(given: Mapping[str, Any]) -> Contract | None:
    """A malformed term is left out, and the rest stand. Without a sound edge there is no contract."""
    kept = {key: given[key] for key in ("edge", *_CARRIED) if key in given}
    if isinstance(limits := given.get("budget"), dict):
        kept["budget"] = _sound(Budget, {each.name: limits.get(each.name) for each in fields(Budget)})
    contract: Contract | None = _sound(Contract, kept) if "edge" in kept else None
    return contract


def read_breach(given: Mapping[str, Any]) -> Breach | None:
    contract, rule, field, detail = (given.get(key, "") for key in Breach._fields)
    if not all(isinstance(each, str) for each in (contract, rule, field, detail)) or not rule:
        return None
    known = Rule(rule) if rule in set(Rule) else Rule.INVALID
    return Breach(contract[:_LONGEST], known, field[:_LONGEST], detail[:_LONGEST] or f"is {known}")


def _sound(kind: Any, given: dict[str, Any]) -> Any:
    while True:
        try:
            return kind(**given)
        except TermError as error:
            if error.place[0] == "edge":
                return None
            del given[str(error.place[0])]
