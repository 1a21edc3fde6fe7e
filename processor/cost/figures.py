"""Cost as a report holds it, and in words."""

from dataclasses import dataclass
from enum import StrEnum


class PriceSource(StrEnum):
    TELEMETRY = "telemetry"
    CONFIG = "config"
    LIBRARY = "library"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Spend:
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    """Both are part of `input_tokens`."""
    reasoning_tokens: int = 0
    """Part of `output_tokens`."""
    embedding_tokens: int = 0
    """No part of `tokens`."""
    unmetered_calls: int = 0
    """They were answered, and do not say what they used."""
    unpriced_calls: int = 0
    """Their cost is not in `usd`."""
    usd: float | None = None
    """None if no part of it is known."""
    retries: int = 0
    seconds: float = 0.0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def is_priced(self) -> bool:
        """`usd` is the whole cost."""
        return self.usd is not None and not self.unpriced_calls


@dataclass(frozen=True)
class AgentCost:
    agent: str
    """Empty for calls outside any agent, such as a router's."""
    spend: Spend


@dataclass(frozen=True)
class EdgeCost:
    """The receiver's own work in the turns that this edge started."""

    sender: str
    receiver: str
    turns: int
    spend: Spend


@dataclass(frozen=True)
class ModelCost:
    model: str
    provider: str
    price_source: PriceSource
    spend: Spend


@dataclass(frozen=True)
class RequestCost:
    trace_id: str
    span_id: str
    """Of its first turn."""
    spend: Spend


@dataclass(frozen=True)
class Cost:
    """The agents add up to the total, and so do the requests."""

    total: Spend
    agents: tuple[AgentCost, ...] = ()
    edges: tuple[EdgeCost, ...] = ()
    models: tuple[ModelCost, ...] = ()
    requests: tuple[RequestCost, ...] = ()
    wasted: Spend | None = None
    """The part of the total that went on loops and spirals."""


def dollars(amount: float) -> str:
    """To the cent or, for less than a dollar, to three digits, so that nothing rounds to zero."""
    if amount >= 1 or not amount:
        return f"${amount:,.2f}"
    places = 2 - int(f"{amount:.2e}".partition("e")[2])
    whole, _, fraction = f"{amount:.{places}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def money(spend: Spend) -> str:
    if spend.usd is None:
        return "cost unknown"
    return dollars(spend.usd) if spend.is_priced else f"at least {dollars(spend.usd)}"
