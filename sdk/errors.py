"""The errors that enforcement raises, when the user has asked for it."""

from collections.abc import Iterable

from seamline.contracts import Breach


class Stopped(Exception):
    """A handoff or a tool call did not happen. Its text holds no value of the payload."""

    def __init__(self, what: str, breaches: Iterable[Breach]) -> None:
        self.what = what
        self.breaches = tuple(breaches)
        super().__init__(what, self.breaches)

    def __str__(self) -> str:
        return f"{self.what} was stopped: " + "; ".join(f"{each} [{each.contract}]" for each in self.breaches)


class ContractError(Stopped):
    """A contract with `enforce` was broken."""


class CeilingError(Stopped):
    """A task has used up a budget."""
