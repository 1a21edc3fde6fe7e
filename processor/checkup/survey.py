"""Counts of what some telemetry holds, taken from the same steps and runs that analysis would see."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from seamline.processor.dialects.gaps import has_content
from seamline.processor.notices import gap_notice
from seamline.processor.runs.assembly import assemble
from seamline.processor.runs.joining import Piece, join, split
from seamline.processor.runs.model import Run, Turn
from seamline.processor.steps import Ending, Gap, Step, StepKind


class Trace(NamedTuple):
    steps: Sequence[Step]
    tenant: str = ""
    is_open: bool = False
    """A sidecar has not analysed its latest steps."""


@dataclass
class Scope:
    """The spans of one instrumentation."""

    services: set[str] = field(default_factory=set)
    spans: int = 0
    model_calls: int = 0
    tool_calls: int = 0
    agents: set[str] = field(default_factory=set)


@dataclass
class Survey:
    """A `Counter[str]` here is by instrumentation, since the fix depends on it."""

    from_record: bool = False
    scopes: defaultdict[str, Scope] = field(default_factory=lambda: defaultdict(Scope))
    log_records: int = 0
    """Only those that are about a model call's messages."""
    stray_log_records: int = 0
    """Those whose span is not here."""
    traces: int = 0
    """Only those with something of agents in them."""
    open_traces: int = 0
    rootless_traces: int = 0

    runs: int = 0
    unreadable_runs: int = 0
    joined_by_content: int = 0
    without_user: Counter[str] = field(default_factory=Counter)
    without_conversation: Counter[str] = field(default_factory=Counter)
    agents: set[str] = field(default_factory=set)
    unnamed: Counter[str] = field(default_factory=Counter)
    """Runs in which no span names an agent."""
    modelless: Counter[str] = field(default_factory=Counter)
    """Runs with no model call."""

    model_calls: int = 0
    exchanges: int = 0
    """Model calls, and the agent spans that stand in where there are none."""
    readable: int = 0
    """Exchanges that show their content."""
    gaps: Counter[tuple[Gap, str]] = field(default_factory=Counter)
    unlogged: Counter[str] = field(default_factory=Counter)
    """Exchanges with no content, and no log record either."""
    tool_calls: int = 0
    bare_tool_calls: Counter[str] = field(default_factory=Counter)
    """Those whose arguments and result are both unknown."""
    handoffs: int = 0
    declared: int = 0
    compared: int = 0
    one_sided: int = 0
    """Handoffs for which the span of one side is missing."""

    @property
    def spans(self) -> int:
        return sum(scope.spans for scope in self.scopes.values())


def survey(traces: Iterable[Trace], *, from_record: bool = False) -> Survey:
    found = Survey(from_record)
    pieces: dict[str, list[Piece]] = {}
    logged: set[str] = set()
    for trace in traces:
        _count_trace(trace, found)
        logged.update(step.parent_id for step in trace.steps if step.kind is StepKind.LOG and not step.scores)
        pieces.setdefault(trace.tenant, []).extend(split(trace.steps))
    for group in (group for own in pieces.values() for group in join(own)):
        try:
            run = assemble(group)
        except Exception:
            found.unreadable_runs += 1
            continue
        if run.turns:
            _count_run(run, found)
            for turn in run.turns:
                _count_turn(turn, logged, found)
    return found


def _count_trace(trace: Trace, found: Survey) -> None:
    spans = [step for step in trace.steps if step.kind is not StepKind.LOG]
    ids = {step.span_id for step in spans}
    for step in trace.steps:
        if step.kind is StepKind.LOG:
            found.log_records += not step.scores
            found.stray_log_records += not step.scores and step.parent_id not in ids
            continue
        scope = found.scopes[step.instrumentation]
        scope.spans += 1
        scope.services |= {step.source.service} - {""}
        scope.model_calls += step.kind is StepKind.MODEL
        scope.tool_calls += step.kind is StepKind.TOOL
    if any(step.kind is not StepKind.OTHER for step in spans):
        found.traces += 1
        found.open_traces += trace.is_open
        found.rootless_traces += not trace.is_open and all(step.parent_id for step in spans)


def _count_run(run: Run, found: Survey) -> None:
    framework = run.turns[0].step.instrumentation
    found.runs += 1
    found.joined_by_content += run.joined_by_content
    if not run.user:
        found.without_user[framework] += 1
    if not any(step.correlation_id or step.conversation_id for step in run.tree.steps):
        found.without_conversation[framework] += 1
    if not any(turn.named for turn in run.turns):
        found.unnamed[framework] += 1
    if not any(turn.calls or turn.stand_ins for turn in run.turns):
        found.modelless[framework] += 1
    found.handoffs += len(run.handoffs)
    found.declared += sum(handoff.sending is not None for handoff in run.handoffs)
    found.compared += sum(gap_notice(handoff) is None for handoff in run.handoffs)
    found.one_sided += sum(handoff.gap is Gap.SPANS_MISSING for handoff in run.handoffs)


def _count_turn(turn: Turn, logged: set[str], found: Survey) -> None:
    found.agents.add(turn.agent)
    found.scopes[turn.step.instrumentation].agents.add(turn.agent)
    found.model_calls += len(turn.calls)
    for step in turn.exchanges:
        shown = has_content(step.inputs)
        if not shown and not step.gap and (not turn.calls or step.ending is Ending.FAILED):
            continue  # Capture was not the cause: there was no call, or it never got going.
        found.exchanges += 1
        found.readable += shown
        if step.gap or not shown:
            found.gaps[step.gap or Gap.NOT_CAPTURED, step.instrumentation] += 1
        if not shown and not step.gap and step.span_id not in logged:
            found.unlogged[step.instrumentation] += 1
    for action in turn.actions:
        if not action.hands_over:
            found.tool_calls += 1
            if not action.arguments and not action.result:
                found.bare_tool_calls[action.step.instrumentation] += 1
