"""What a user can tune about analysis. Each field is a key of the config's `analysis` section."""

from dataclasses import dataclass, field
from enum import StrEnum

from seamline.contracts import Budget, Contract
from seamline.contracts.edges import edge_ends as edge_ends
from seamline.processor.cost.price import Price

_KEY_LENGTH = 16


class Level(StrEnum):
    OFF = "off"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


class Content(StrEnum):
    """How much of what was said is kept or shown. Secrets and email addresses are masked at every level."""

    FULL = "full"
    MASKED = "masked"
    NONE = "none"


@dataclass(frozen=True)
class Rule:
    """Changes the findings that match all of `kind`, `agent` and `edge`. `*` stands for any text."""

    kind: str = "*"
    agent: str = "*"

    edge: str = ""
    """`sender -> receiver`."""

    severity: Level | None = None

    min_repeats: int | None = None
    """A loop or a spiral with fewer rounds than this is not reported."""

    def __post_init__(self) -> None:
        if self.edge:
            edge_ends(self.edge)
        if self.severity is None and self.min_repeats is None:
            raise ValueError("a rule needs `severity` or `min_repeats`")


@dataclass(frozen=True)
class RateLimit:
    """What all of a tenant's runs together may ask of a model or a tool. `*` stands for any text."""

    model: str = ""
    provider: str = ""
    tool: str = ""
    requests_per_minute: int | None = None
    tokens_per_minute: int | None = None

    def __post_init__(self) -> None:
        if bool(self.tool) == bool(self.model or self.provider):
            raise ValueError("a rate limit needs either `tool`, or `model`, `provider` or both")
        given = [each for each in (self.requests_per_minute, self.tokens_per_minute) if each is not None]
        if not given:
            raise ValueError("a rate limit needs `requests_per_minute` or `tokens_per_minute`")
        if min(given) < 1:
            raise ValueError("a rate limit must be one or more a minute")
        if self.tool and self.tokens_per_minute:
            raise ValueError("a tool uses no tokens: give it `requests_per_minute`")


@dataclass(frozen=True)
class Threshold:
    """What the results of the evaluations of one name must be. `*` stands for any text."""

    name: str
    min: float | None = None
    max: float | None = None

    max_drop: float | None = None
    """By how much a score may get worse from one agent to a later one."""

    lower_is_better: bool | None = None
    failing_labels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if (self.min, self.max, self.max_drop, self.lower_is_better) == (
            None,
        ) * 4 and not self.failing_labels:
            raise ValueError("it needs `min`, `max`, `max_drop`, `lower_is_better` or `failing_labels`")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min must not be over max")
        if self.max_drop is not None and not self.max_drop >= 0:
            raise ValueError("max_drop must be zero or more")


@dataclass(frozen=True)
class Settings:
    quiet_seconds: float = 10.0
    """A run whose roots have ended settles after this much silence. SDKs batch for 5 s."""

    idle_seconds: float = 120.0
    """A run with a root still open, or lost, settles after this much silence."""

    handoff_grace_seconds: float = 180.0
    """How long a receiver has to show up, where no contract sets a deadline."""

    one_process: bool = False
    """Only one process's spans come here, so a receiver that is never seen may be at work in another."""

    retention_hours: float = 72.0
    """How long the record keeps runs. A leak from an older run is not found."""

    record_mib: float = 2048.0
    """Past this size, the oldest runs leave the record early."""

    record_content: Content = Content.FULL
    """How much content the record keeps of a run that has been analysed."""

    deadlines_keep_content: bool = False
    """Under `masked` and `none`, a run that waits for a deadline keeps its content until that is checked."""

    receipt_retention_days: float = 90.0
    """How long the record keeps a receipt."""

    receipt_mib: float = 512.0
    """Room for receipts, beside `record_mib`. Past it, the oldest leave early."""

    receipt_key: str = field(default="", repr=False)
    """A secret for the hashes in receipts, in place of the key that is in the record."""

    max_open_traces: int = 50_000
    """Past this many, those that were opened first settle early."""

    max_run_spans: int = 50_000
    """A larger run is not compared, and says so."""

    max_lag_seconds: float = 3600.0
    """When analysis is further behind than this, it skips ahead."""

    hang_seconds: float = 120.0
    """Analysis that spends longer than this on one piece of work is restarted."""

    error_status: bool = True
    """Give `error` findings the span status ERROR. Dashboards then count the whole trace as failed."""

    show_log_content: bool = False
    """Let added spans quote content that came only in logs, which may have fewer readers than traces."""

    rules: tuple[Rule, ...] = ()
    """Where several match a finding, the last one wins."""

    history_filters: tuple[str, ...] = ()
    """Edges that drop history on purpose. There, a loss is reported only once it has plainly done harm."""

    accepted: tuple[str, ...] = ()
    """Fingerprints of known findings, which are then `info`."""

    rate_limits: tuple[RateLimit, ...] = ()
    """Each is summed over all the runs of a tenant."""

    quality: tuple[Threshold, ...] = ()
    """Where several match an evaluation's name, the last one wins."""

    contracts: tuple[Contract, ...] = ()
    """Every one that covers a handoff applies to it."""

    budget: Budget | None = None
    """For every request of every run."""

    prices: tuple[Price, ...] = ()
    """For calls whose spans give no cost. Where several match, the last one wins."""

    price_library: bool = True
    """Take list prices from genai-prices, where neither the telemetry nor `prices` has one."""

    report_cost: bool = True
    """Add up each run's cost for its report. Findings say what was spent either way."""

    def __post_init__(self) -> None:
        for edge in self.history_filters:
            edge_ends(edge)
        for name in ("quiet_seconds", "idle_seconds", "retention_hours", "receipt_retention_days"):
            if not getattr(self, name) >= 0:
                raise ValueError(f"{name} must be zero or more")
        for name in ("record_mib", "max_open_traces", "max_run_spans", "max_lag_seconds", "hang_seconds"):
            if not getattr(self, name) >= 1:
                raise ValueError(f"{name} must be one or more")
        if not self.handoff_grace_seconds >= 0:
            raise ValueError("handoff_grace_seconds must be zero or more")
        if not self.receipt_mib >= 1:
            raise ValueError("receipt_mib must be one or more")
        if 0 < len(self.receipt_key) < _KEY_LENGTH:
            raise ValueError(f"receipt_key must have {_KEY_LENGTH} characters or more")
