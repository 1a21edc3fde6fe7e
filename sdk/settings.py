"""What holds for the whole process, and where spans go."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field

from opentelemetry import trace

from seamline import __version__
from seamline.contracts import Budget, Contract
from seamline.sdk import mishaps

_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_LIMITS = ("OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT", "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT")


@dataclass(frozen=True, slots=True)
class Output:
    provider: trace.TracerProvider
    tracer: trace.Tracer | None
    """None where spans would go nowhere."""
    content: bool
    limit: int
    """The provider cuts any longer string."""


@dataclass(slots=True)
class Settings:
    contracts: tuple[Contract, ...] = ()
    budget: Budget | None = None
    content: bool | None = None
    provider: trace.TracerProvider | None = None
    _output: Output | None = field(default=None, init=False)

    def output(self) -> Output:
        """The global provider, and the environment with it, may be set up long after the import."""
        provider = self.provider or trace.get_tracer_provider()
        if self._output is None or self._output.provider is not provider:
            is_on = os.environ.get(_CAPTURE, "").strip().lower() not in ("false", "no_content", "0")
            content = is_on if self.content is None else self.content
            self._output = Output(provider, _tracer(provider), content, _limit(provider))
        return self._output


active = Settings()


def configure(
    *,
    contracts: Iterable[Contract] = (),
    budget: Budget | None = None,
    content: bool | None = None,
    tracer_provider: trace.TracerProvider | None = None,
) -> None:
    """Replaces all of the SDK's settings. Without a call, each has the default shown here.

    `budget` is a ceiling for every task. `content=False` records field names and types alone.
    """
    global active
    listed = (contracts,) if isinstance(contracts, Contract) else tuple(contracts)
    # A guard that is silently off is worse than a start that fails.
    if not all(isinstance(each, Contract) for each in listed):
        raise TypeError("contracts: expected Contracts; for a file, use seamline.config.load_contracts")
    if not isinstance(budget, Budget | None):
        raise TypeError("budget: expected a Budget")
    if not isinstance(content, bool | None):
        raise TypeError("content: expected True or False")
    active = Settings(listed, budget, content, tracer_provider)


def _tracer(provider: trace.TracerProvider) -> trace.Tracer | None:
    if isinstance(provider, trace.ProxyTracerProvider | trace.NoOpTracerProvider):
        return None
    try:
        return provider.get_tracer("seamline.sdk", __version__)
    except Exception as error:
        mishaps.failed("get a tracer", error)
        return None


def _limit(provider: trace.TracerProvider) -> int:
    # The API has no way to ask, and a limit that is set in code shows nowhere else.
    own = getattr(getattr(provider, "_span_limits", None), "max_span_attribute_length", None)
    if type(own) is int:
        return own
    given = (os.environ.get(name, "").strip() for name in _LIMITS)
    return next((int(each) for each in given if each.isdecimal()), sys.maxsize)
