"""A broken term."""

from enum import StrEnum
from typing import NamedTuple


class Rule(StrEnum):
    MISSING = "missing"
    MISTYPED = "mistyped"
    INVALID = "invalid"
    FORBIDDEN = "forbidden"
    COMMITMENT = "commitment"
    RECEIVER = "receiver"
    CHECKPOINT = "checkpoint"
    DEADLINE = "deadline"
    STALE = "stale"
    BUDGET = "budget"


class Breach(NamedTuple):
    """It travels in telemetry and in exceptions, so it holds no value of the payload."""

    contract: str
    rule: Rule
    field: str
    """Empty for the payload as a whole."""
    detail: str
    """Reads on from the field's name: `is required`."""

    def __str__(self) -> str:
        return f"{self.field or 'the payload'} {self.detail}"
