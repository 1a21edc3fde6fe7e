"""One run's report, beside the run itself as far as its steps can still be read.

The report is what analysis said at the time, with other runs in view, and is never judged again here. The
two are joined by the ids of original spans.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from seamline.processor.lineage import Lineage
from seamline.processor.report import Finding, HandoffReport, Report
from seamline.processor.reporting import added_span_id
from seamline.processor.runs.assembly import assemble
from seamline.processor.runs.joining import Group, split
from seamline.processor.runs.model import Handoff, Run, Turn
from seamline.processor.settings import Content
from seamline.processor.steps import Step


@dataclass(frozen=True)
class Dossier:
    report: Report
    run: Run | None
    """None if it is past a limit of analysis, or none of its turns is left."""
    content: Content = Content.FULL
    """The least that the record has kept of any of its traces."""
    steps: tuple[Step, ...] = ()
    """As they were read. The run's own are mended copies."""

    @cached_property
    def lineage(self) -> Lineage | None:
        return Lineage(self.run) if self.run else None

    def handoff(self, hop: HandoffReport) -> Handoff | None:
        return self._handoffs.get(hop.id)

    def findings_at(self, hop: HandoffReport) -> list[Finding]:
        return self._findings.get(hop.id, [])

    def step(self, span_id: str) -> Step | None:
        return self._steps.get(span_id)

    def turn(self, span_id: str) -> Turn | None:
        """Whose work a span is."""
        step = self.step(span_id)
        chain = [step, *self.run.tree.ancestors(step)] if step and self.run else []
        return next((self._turns[each.span_id] for each in chain if each.span_id in self._turns), None)

    @cached_property
    def _handoffs(self) -> dict[str, Handoff]:
        made = self.run.handoffs if self.run else []
        return {added_span_id(f"handoff.{each.mode}", *each.anchors): each for each in made}

    @cached_property
    def _findings(self) -> dict[str | None, list[Finding]]:
        found: dict[str | None, list[Finding]] = {}
        for finding in self.report.findings:
            found.setdefault(finding.handoff_id, []).append(finding)
        return found

    @cached_property
    def _steps(self) -> dict[str, Step]:
        return {step.span_id: step for step in self.run.tree.steps} if self.run else {}

    @cached_property
    def _turns(self) -> dict[str, Turn]:
        return {
            step.span_id: turn
            for turn in (self.run.turns if self.run else ())
            for step in (turn.step, *turn.calls, *turn.exchanges, *turn.tool_steps, *turn.retrievals)
        }


def dossier(report: Report, traces: Iterable[Iterable[Step]], content: Content = Content.FULL) -> Dossier:
    """`traces` holds the steps of each of the report's traces. Another user's part of one is left out."""
    if not report.checked:
        return Dossier(report, None, content)
    pieces = [piece for steps in traces for piece in split(steps) if piece.user in ("", report.user)]
    run = assemble(Group(pieces, report.user)) if pieces else None
    steps = tuple(step for piece in pieces for step in piece.steps)
    return Dossier(report, run if run and run.turns else None, content, steps)
