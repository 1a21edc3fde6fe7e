"""One run of a fork."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from opentelemetry.sdk.trace import ReadableSpan

from seamline.fork.errors import ForkError
from seamline.fork.guard import Call, Guard
from seamline.fork.point import Point
from seamline.fork.runner import Allowance, Coverage, Result, Runner
from seamline.fork.telemetry import forked
from seamline.receivers.files import Telemetry


@dataclass(frozen=True)
class Terms:
    """What the user has said of the tools."""

    allowed: Collection[str] = ()
    results: Mapping[str, str] = field(default_factory=dict)
    allow_unguarded: bool = False


@dataclass(frozen=True)
class Attempt:
    run_id: str
    trace_id: str
    result: Result
    calls: tuple[Call, ...]
    model_calls: int
    requests: Sequence[Telemetry]
    unsent: Sequence[ReadableSpan]
    """The spans that no exporter of the application's was given."""


def require_guarded(coverage: Coverage, terms: Terms, way_out: str) -> None:
    """A tool that the user allows by name needs no guard."""
    unguarded = [f"  {tool}: {why}" for tool, why in coverage.unguarded if tool not in terms.allowed]
    if unguarded and not terms.allow_unguarded:
        raise ForkError(
            "\n".join([f"these tools cannot be guarded, and would really run. {way_out}", *unguarded])
        )


def runs_real_tools(coverage: Coverage, terms: Terms) -> bool:
    return bool(terms.allowed or (terms.allow_unguarded and coverage.unguarded))


def attempt(
    point: Point,
    edits: Sequence[str],
    runner: Runner,
    terms: Terms,
    allowance: Allowance,
    resource: bytes = b"",
    mask: Callable[[str], str] = str,
) -> Attempt:
    """`edits` describes those that `point` has had."""
    guard, used = Guard(point, terms.allowed, terms.results, mask), allowance.used
    with forked(point.origin, edits, resource) as fork:
        result = runner.run(point, guard, allowance, fork.tracer)
    return Attempt(
        fork.run_id,
        fork.trace_id,
        result,
        tuple(guard.calls),
        allowance.used - used,
        fork.requests,
        fork.unsent,
    )
