"""Reads the pages in `kinds/`."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import yaml

_KINDS = Path(__file__).parent / "kinds"

# From Cemri et al., "Why Do Multi-Agent LLM Systems Fail?", 2025.
MAST = {
    "1.1": "Disobey task specification",
    "1.2": "Disobey role specification",
    "1.3": "Step repetition",
    "1.4": "Loss of conversation history",
    "1.5": "Unaware of termination conditions",
    "2.1": "Conversation reset",
    "2.2": "Fail to ask for clarification",
    "2.3": "Task derailment",
    "2.4": "Information withholding",
    "2.5": "Ignored other agent's input",
    "2.6": "Reasoning-action mismatch",
    "3.1": "Premature termination",
    "3.2": "No or incomplete verification",
    "3.3": "Incorrect verification",
}


class Plain(StrEnum):
    """What a kind can do with no contract and no SDK."""

    ALARM = "alarm"
    INFO = "info"
    NOTHING = "nothing"


@dataclass(frozen=True)
class Page:
    kind: str
    summary: str
    finds: list[str]
    quiet: list[str]
    """What looks like it, and is not reported."""
    mast: list[str]
    """Empty where the fault is the system's, which that taxonomy does not cover."""
    plain: Plain
    needs: str
    fix: str
    bad: str
    good: str
    settings: str = ""
    """Those of its own, beyond the rules that tune every kind."""
    config: str = ""
    """YAML that both examples run with."""
    language: str = "transcript"
    """Of the examples. The other is `python`."""

    @property
    def category(self) -> str:
        named = [f"{code} {MAST[code]}" for code in self.mast]
        return "; ".join(named) or "None: the fault is the system's, and not a model's behaviour"


def kinds() -> list[str]:
    return sorted(path.stem for path in _KINDS.glob("*.yaml"))


def page(kind: str) -> Page:
    fields = yaml.safe_load((_KINDS / f"{kind}.yaml").read_bytes())
    return Page(kind, **{**fields, "plain": Plain(fields["plain"])})
