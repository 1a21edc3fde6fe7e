"""What a detector is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from hashlib import sha256

from seamline.processor.facts.value import Value
from seamline.processor.lineage import Lineage
from seamline.processor.people import Ledger
from seamline.processor.report import Change, Evidence, Fact, Severity
from seamline.processor.runs.model import Handoff, Run
from seamline.processor.settings import Settings
from seamline.processor.steps import Step
from seamline.processor.traffic import Traffic

_QUOTE_LENGTH = 200
_DEFAULTS = Settings()


@dataclass(frozen=True)
class Case:
    run: Run
    lineage: Lineage
    ledger: Ledger
    settings: Settings = _DEFAULTS
    traffic: Traffic | None = None
    """Its calls of models and tools, beside those of other runs."""
    is_arriving: bool = False
    """The run is still going and has not been quiet, so its latest spans may be in a client's batch."""

    def accused(self, value: Value) -> Fact:
        return replace(self.lineage.fact(value), accused=True)


@dataclass(frozen=True)
class Accusation:
    """A finding, still tied to the run's own objects. Content goes only in `Evidence.value` and in facts."""

    kind: str
    severity: Severity
    agent: str
    step: Step
    """The span at fault. With the kind, it gives the finding its id."""
    message: str
    evidence: tuple[Evidence, ...]
    fix: str
    consequence: str = ""
    handoff: Handoff | None = None
    """The hop that it breaks."""
    edge: tuple[str, str] | None = None
    """For a fault that is between two agents and at no one hop."""
    subject: str = ""
    """What tells it from other faults of its kind at this place, in any run: a tool or a kind of value."""
    lost: tuple[Fact, ...] = ()
    changed: tuple[Change, ...] = ()
    until: int = 0
    """When a fault that lasts was last seen."""
    repeats: int = 0
    due: int = 0
    """For something that has not happened: it is a fault only if that is still so at this time."""
    is_shared: bool = False
    """It is one fault of its subject, whichever agent meets it."""

    @property
    def between(self) -> tuple[str, str] | None:
        return self.handoff.edge if self.handoff else self.edge

    @property
    def fingerprint(self) -> str:
        ends = sorted(self.between) if self.between and self.repeats else [self.agent, *(self.between or ())]
        ends = [] if self.is_shared else ends
        return sha256("\n".join([self.kind, *ends, self.subject]).encode(errors="replace")).hexdigest()[:12]


Detector = Callable[[Case], Iterator[Accusation]]


def quote(text: str, length: int = _QUOTE_LENGTH) -> str:
    line = " ".join(text[: length * 4].split())
    return line if len(line) <= length else line[: length - 1] + "…"
