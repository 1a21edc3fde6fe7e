"""What analysis says about a run.

A report is plain data, safe to show: secrets and email addresses in it are masked. Times are Unix
nanoseconds, and ids are lowercase hex.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from seamline.processor.cost.figures import Cost
from seamline.processor.declarations import Commitment
from seamline.processor.steps import Mode, Source


class Verdict(StrEnum):
    INTACT = "intact"
    """Every fact that the sender had reached the receiver."""
    CHANGED = "changed"
    """Facts were dropped or changed, with no sign of harm. Any good summary is `changed`."""
    BROKEN = "broken"
    """A warning or an error starts at this handoff."""
    UNKNOWN = "unknown"
    """The telemetry does not show both sides."""


class Severity(StrEnum):
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


class FindingKind(StrEnum):
    CONTEXT_LOSS = "context_loss"
    VALUE_CHANGED = "value_changed"
    TRUNCATION = "truncation"
    LOOP = "loop"
    RETRY_SPIRAL = "retry_spiral"
    FALSE_SUCCESS = "false_success"
    CONTAMINATION = "contamination"
    HANDOFF_UNRECEIVED = "handoff_unreceived"
    STALE_CONTEXT = "stale_context"
    EXCESS_PRIVILEGE = "excess_privilege"
    MISDELIVERY = "misdelivery"
    CONTRACT_VIOLATION = "contract_violation"
    UNRECORDED_WORK = "unrecorded_work"
    MISSED_CHECKPOINT = "missed_checkpoint"
    BUDGET_EXCEEDED = "budget_exceeded"
    GOAL_DRIFT = "goal_drift"
    DEFINITION_CONFLICT = "definition_conflict"
    MISSING_PERMISSION = "missing_permission"
    HIDDEN_INSTRUCTION = "hidden_instruction"
    UNSUPPORTED_CLAIM = "unsupported_claim"
    IGNORED_CONTEXT = "ignored_context"
    QUALITY_DROP = "quality_drop"
    WRITE_RACE = "write_race"
    DEADLOCK = "deadlock"
    RATE_LIMIT = "rate_limit"


@dataclass(frozen=True)
class Place:
    """Where an added span goes."""

    trace_id: str
    parent_span_id: str
    start: int
    end: int
    source: Source
    sampled: bool = True
    """False under a span that was marked as not sampled. No span is then added."""
    trace_state: str = ""


@dataclass(frozen=True)
class Fact:
    kind: str
    """`statement`, or the kind of a value: `id`, `number`, `date`, `email` and so on."""
    text: str
    field: str
    """The JSON path that held it, or empty."""
    origin: str
    """In words: `the user`, `tool lookup_order`, `agent triage` or `unobserved`."""
    accused: bool = False
    """A finding is about this fact."""
    used_in: str = ""
    """Where the receiver went on to use a fact that was kept: `tool NAME`, `handoff to NAME` or `answer`."""


class Change(NamedTuple):
    before: Fact
    after: Fact


@dataclass(frozen=True)
class Diff:
    """Each list has accused facts first, then the user's, then the rest."""

    kept: tuple[Fact, ...] = ()
    changed: tuple[Change, ...] = ()
    dropped: tuple[Fact, ...] = ()
    added: tuple[Fact, ...] = ()
    tools_gained: tuple[str, ...] = ()
    tools_lost: tuple[str, ...] = ()

    @property
    def used(self) -> tuple[Fact, ...]:
        return tuple(fact for fact in self.kept if fact.used_in)


@dataclass(frozen=True)
class Snapshot:
    """One side of a handoff."""

    span_id: str
    """The original span that holds it in full."""
    digest: str
    characters: int
    messages: tuple[tuple[str, str], ...]
    """(role, text) of the latest messages, each clipped."""


@dataclass(frozen=True)
class Notice:
    """A remark on the telemetry itself. It is never an alarm."""

    kind: str
    message: str
    fix: str


@dataclass(frozen=True)
class HandoffReport:
    id: str
    """Also the id of its added span."""
    hop: int
    """Its position in the run, from 1."""
    sender: str
    receiver: str
    mode: Mode
    verdict: Verdict
    reason: str
    payload: str
    instructions: str
    tools: tuple[str, ...]
    memory_stores: tuple[str, ...]
    had: Snapshot | None
    got: Snapshot | None
    diff: Diff
    unknown: Notice | None
    """Why the two sides could not be compared."""
    restricted: bool
    """Its content came in logs alone, so an added span may show only counts and field names."""
    place: Place
    input_digest: str = ""
    """The SHA-256 of the whole payload, as the sender declared it if it did."""
    message_id: str = ""
    """Set, like the rest, only if the handoff was declared."""
    commitment: Commitment | None = None
    permissions: tuple[str, ...] = ()
    environment_variables: tuple[str, ...] = ()
    sent_at: int = 0
    received_at: int = 0
    used_at: int = 0
    """0 if none of its facts was seen to be used."""
    unusual: tuple[str, ...] = ()
    """How it departs from earlier runs on its edge. These name fields and versions, never content."""


class Evidence(NamedTuple):
    """One row under a finding: `sender had`, `$1,250.00`, `from tool lookup_order (total)`."""

    label: str
    value: str
    """The only column that can hold content."""
    note: str = ""


@dataclass(frozen=True)
class Finding:
    id: str
    """Also the id of its added span."""
    kind: str
    """A `FindingKind`, or the kind of a detector from another package."""
    severity: Severity
    agent: str
    edge: tuple[str, str] | None
    handoff_id: str | None
    span_id: str
    """The original span at fault."""
    message: str
    """One sentence. Like `consequence` and `fix`, it names agents, tools and fields, never content."""
    evidence: tuple[Evidence, ...]
    consequence: str
    fix: str
    fingerprint: str
    """The same for the same fault in any run."""
    restricted: bool
    place: Place


@dataclass(frozen=True)
class Suspect:
    agent: str
    span_id: str
    reason: str
    """It names agents, tools and fields, never content."""
    evidence: tuple[Evidence, ...] = ()


@dataclass(frozen=True)
class Report:
    id: str
    """The correlation ID."""
    tenant: str
    trace_ids: tuple[str, ...]
    start: int
    end: int
    agents: tuple[str, ...]
    model_calls: int
    total_tokens: int
    handoffs: tuple[HandoffReport, ...]
    findings: tuple[Finding, ...]
    suspects: tuple[Suspect, ...]
    notices: tuple[Notice, ...]
    user: str = ""
    """A keyed hash of the user's key, if the telemetry has one."""
    running: bool = False
    """The run has not settled. Only the findings that cannot wait are here, and no handoffs."""
    checked: bool = True
    """False if the run is past a limit. A notice says which, and there are no findings."""
    cost: Cost | None = None
    """None if the run was too large to load or was recorded before costs were, or `report_cost` is off."""
    forked_from: str = ""
    """The trace that it is a fork of, if it is one."""
