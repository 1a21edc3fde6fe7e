"""A run in three answers: what was supposed to happen, what happened, and what is safe to do next.

All text in it is masked and clipped. It may still hold markup and control characters, as it came.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from seamline.processor.diagnostic import edge, name
from seamline.processor.dialects.capture import capture_setting
from seamline.processor.dialects.gaps import has_content
from seamline.processor.display import counted
from seamline.processor.inquiry.course import Course
from seamline.processor.inquiry.divergence import Divergence, first_divergence
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.inquiry.expectations import Expectation, expectations
from seamline.processor.inquiry.quoting import Quoter
from seamline.processor.inquiry.scope import Scope, scope_at
from seamline.processor.inquiry.side_effects import Recovery, recovery
from seamline.processor.inquiry.suspects import ranked
from seamline.processor.inquiry.timeline import Moment, timeline
from seamline.processor.inquiry.veil import Veil
from seamline.processor.notices import GAP_NOTICES
from seamline.processor.report import Finding, Notice, Report, Suspect
from seamline.processor.steps import Gap


@dataclass(frozen=True)
class Explanation:
    headline: str
    """Where the run first diverged, or that nothing was found."""
    divergence: Divergence | None
    other_findings: tuple[Finding, ...]
    suspects: tuple[Suspect, ...]
    """Only of a run that is said to have failed."""
    requests: tuple[Expectation, ...]
    timeline: tuple[Moment, ...]
    scope: Scope | None
    """At the divergence, or else at the first suspect."""
    recovery: Recovery
    notices: tuple[Notice, ...]


def explain(dossier: Dossier, *, failed: bool = False, veil: Veil | None = None) -> Explanation:
    report, course, veil = dossier.report, Course(dossier), veil or Veil(dossier)
    shown = Quoter(veil)
    divergence = first_divergence(course)
    suspects: tuple[Suspect, ...] = ()
    if failed and dossier.run and dossier.lineage:
        suspects = tuple(ranked(dossier.run, dossier.lineage, quotes=not veil.is_drawn))
    at = divergence.span_id if divergence else suspects[0].span_id if suspects else ""
    return Explanation(
        _where(report, divergence) if divergence else _nothing_found(report),
        divergence and replace(divergence, finding=veil.finding(divergence.finding)),
        tuple(veil.finding(f) for f in report.findings if not divergence or f is not divergence.finding),
        suspects,
        tuple(expectations(dossier, at, shown)),
        timeline(course, divergence, shown),
        scope_at(course, at, shown),
        recovery(course, divergence, shown),
        tuple({each.kind: each for each in (*veil.notices, *_notices(dossier))}.values()),
    )


def _where(report: Report, divergence: Divergence) -> str:
    def hop(number: int) -> str:
        each = report.handoffs[number - 1]
        return f"hop {number} of {len(report.handoffs)} ({edge(each.sender, each.receiver)})"

    if divergence.hop:
        return f"The run first diverged at {hop(divergence.hop)}."
    after = f", after {hop(divergence.after_hop)}" if divergence.after_hop else ""
    return f"The run first diverged in {name(divergence.agent)}{after}."


def _nothing_found(report: Report) -> str:
    if not report.checked:
        return "The run was not checked, so whether it diverged is unknown."
    if report.running:
        return "No fault has been found so far. The run has not settled, so its handoffs are not checked yet."
    if unknown := sum(hop.unknown is not None for hop in report.handoffs):
        hops = counted(len(report.handoffs), "hop")
        return f"No fault was found, but {unknown:,} of {hops} could not be checked."
    return "No fault was found."


def _notices(dossier: Dossier) -> Iterator[Notice]:
    calls = [call for turn in (dossier.run.turns if dossier.run else ()) for call in turn.calls]
    # A run with no handoff has no hop to say so.
    if calls and not dossier.report.handoffs and not any(has_content(s.inputs + s.outputs) for s in calls):
        gap = calls[0].gap or Gap.NOT_CAPTURED
        message, fix = GAP_NOTICES[gap]
        yield Notice(gap.value, message, fix or capture_setting(calls[0].instrumentation))
    yield from dossier.report.notices
