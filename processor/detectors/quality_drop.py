"""An evaluation in the telemetry fails an agent's work, or scores it far below the work that it came from.

Each result is given to a turn, and compared with those of its name that led up to it. A low score that a
later one makes good is a draft. Of low scores along a chain of agents, the first is the fault.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.grading import Grade
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Handoff, Request, Run, Turn
from seamline.processor.scores import Score, scores_of
from seamline.processor.steps import Step, StepKind

_SHOWN = 3


@dataclass(eq=False)
class _Mark:
    grade: Grade
    step: Step
    turn: Turn
    after: list["_Mark"] = field(default_factory=list)
    """Those of its name that led up to it, oldest first."""
    fell_from: "_Mark | None" = None

    @property
    def is_low(self) -> bool:
        return self.grade.fails or self.fell_from is not None

    @property
    def is_answer(self) -> bool:
        return self.step.kind not in (StepKind.TOOL, StepKind.RETRIEVAL)


def detect(case: Case) -> Iterator[Accusation]:
    scored = [step for step in case.run.tree.steps if step.scores]
    if not scored:
        return
    marks = _marks(case, scored)
    for request in case.run.requests:
        own = sorted((mark for turn in request.turns for mark in marks.get(turn, ())), key=_when)
        incoming: dict[Turn, list[Handoff]] = {}
        for handoff in request.handoffs if own else ():
            incoming.setdefault(handoff.receiver, []).append(handoff)
        series: dict[tuple[str, bool], list[_Mark]] = {}
        for mark in own:
            _place(mark, series.setdefault((mark.grade.score.name.casefold(), mark.is_answer), []), incoming)
        faults: dict[Turn, list[_Mark]] = {}
        for mark in (mark for alike in series.values() for mark in _faults(alike)):
            faults.setdefault(mark.turn, []).append(mark)
        for turn, low in faults.items():
            yield _accusation(case.run, request, low, own, incoming.get(turn, []))


def _when(mark: _Mark) -> int:
    return mark.step.end


def _marks(case: Case, scored: list[Step]) -> dict[Turn, list[_Mark]]:
    subjects = _Subjects(case.run)
    kept: dict[tuple[Step, str], _Mark] = {}
    for step in scored:
        for score in scores_of(step):
            if (grade := Grade.of(score, case.settings.quality)) and (subject := subjects.of(step, score)):
                mark = _Mark(grade, *subject)
                key = mark.step, score.name.casefold()
                # Where judges of one answer disagree, it has the benefit of the doubt.
                kept[key] = max(kept.get(key, mark), mark, key=_merit)
    marks: dict[Turn, list[_Mark]] = {}
    for mark in kept.values():
        marks.setdefault(mark.turn, []).append(mark)
    return marks


def _merit(mark: _Mark) -> tuple[int, float]:
    passes = mark.grade.verdict[0]
    return {True: 2, False: 1, None: 0}[passes], (mark.grade.score.value or 0) * (mark.grade.sign or 1)


class _Subjects:
    """The step and the turn that a result is about."""

    def __init__(self, run: Run) -> None:
        self._tree = run.tree
        self._owners = {
            step: turn
            for turn in run.turns
            for step in (turn.step, *turn.calls, *turn.tool_steps, *turn.retrievals)
        }
        self._answers = sorted(
            ((step, turn) for turn in run.turns for step in turn.calls or [turn.step]),
            key=lambda each: each[0].end,
        )

    def of(self, step: Step, score: Score) -> tuple[Step, Turn] | None:
        if score.of == "whole":
            return self._latest(None, step.links or (step.trace_id,))
        if score.of == "before" and step.judged:
            trace_id, _, span_id = step.judged.partition(":")
            target = self._tree.by_id.get((trace_id, span_id))
            return self.of(target, score._replace(of="")) if target else None
        around = next((each for each in (step, *self._tree.ancestors(step)) if each in self._owners), None)
        if around and around.kind is not StepKind.AGENT and around is not self._owners[around].step:
            return (around, self._owners[around]) if around is step or around.kind is StepKind.MODEL else None
        moment = step.start if score.of == "before" else step.end
        if around:
            turn = self._owners[around]
            calls = [call for call in turn.calls if call.end <= moment]
            if calls or not turn.calls or around is step:
                return (calls or turn.calls or [turn.step])[-1], turn
            if score.of != "before":
                return None
        return self._latest(moment, (step.trace_id,), within=None if score.of else step)

    def _latest(
        self, moment: int | None, traces: tuple[str, ...], within: Step | None = None
    ) -> tuple[Step, Turn] | None:
        answers = self._answers
        at = len(answers) if moment is None else bisect_right(answers, moment, key=lambda each: each[0].end)
        for step, turn in reversed(answers[max(0, at - limits.LOOK_AHEAD) : at]):
            if step.trace_id in traces and (not within or within in self._tree.ancestors(step)):
                return step, turn
        return None


def _place(mark: _Mark, earlier: list[_Mark], incoming: dict[Turn, list[Handoff]]) -> None:
    """Add a mark to its series."""
    reached = {mark.turn: mark.step.end}
    ahead = [mark.turn] if earlier else []
    while ahead and len(reached) < limits.LOOK_BACK:
        turn = ahead.pop()
        for handoff in incoming.get(turn, [])[-limits.LOOK_AHEAD :]:
            if reached.get(handoff.sender, -1) < (sent := handoff.anchors[0].end) <= reached[turn]:
                reached[handoff.sender] = sent
                ahead.append(handoff.sender)
    mark.after = [
        each
        for each in earlier[-limits.LOOK_BACK :]
        if each.step.start <= reached.get(each.turn, -1)
        or (each.turn.agent == mark.turn.agent and each.step.end <= mark.step.start)
    ]
    others = (each for each in reversed(mark.after) if each.turn is not mark.turn and mark.is_answer)
    mark.fell_from = next((each for each in others if mark.grade.fell_from(each.grade)), None)
    earlier.append(mark)


def _faults(series: list[_Mark]) -> list[_Mark]:
    mended = {
        earlier
        for mark in series
        for earlier in mark.after
        if not mark.is_low or earlier.turn.agent == mark.turn.agent
    }
    standing = {mark for mark in series if mark.is_low and mark not in mended}
    return [mark for mark in series if mark in standing and standing.isdisjoint(mark.after)]


def _severity(run: Run, request: Request, mark: _Mark, marks: list[_Mark], hop: Handoff | None) -> Severity:
    turn, grade = mark.turn, mark.grade
    namesakes = (each for each in request.turns if each.agent == turn.agent)
    # It may have been revised and not scored again, or be one of several candidates.
    is_redone = any(each.start >= mark.step.end for each in namesakes) or (
        mark.step in turn.calls[:-1] or (not mark.is_answer and not grade.rule)
    )
    has_rival = any(
        each.turn.agent == turn.agent
        and each.grade.score.name == grade.score.name
        and not each.is_low
        and each.step.start < mark.step.end
        and mark.step.start < each.step.end
        for each in marks
    )
    if is_redone or has_rival or mark.step.trace_id in run.open_traces:
        return Severity.INFO
    if grade.fails or (grade.rule and grade.rule.max_drop is not None):
        return Severity.WARNING
    # Two workers of one supervisor may have had different tasks.
    is_chain = hop or (mark.fell_from and mark.fell_from.turn.caller is turn.caller is None)
    return Severity.WARNING if grade.sign and is_chain else Severity.INFO


def _accusation(
    run: Run, request: Request, low: list[_Mark], marks: list[_Mark], incoming: list[Handoff]
) -> Accusation:
    def hop_of(mark: _Mark) -> Handoff | None:
        return next(
            (each for each in incoming if mark.fell_from and each.sender is mark.fell_from.turn), None
        )

    severities = {mark: _severity(run, request, mark, marks, hop_of(mark)) for mark in low}
    low = sorted(low, key=lambda mark: (severities[mark] is Severity.INFO, mark.grade.score.name))
    mark, shown = low[0], low[:_SHOWN]
    agent, name = mark.turn.agent, mark.grade.score.name
    if before := mark.fell_from:
        message = f"The {name} score got worse from {before.turn.agent} to {agent}."
    else:
        message = f"The work of {agent} failed its {name} evaluation."
    followers = (each.turn.agent for each in marks if each.is_low and mark in each.after)
    later = ", ".join(list(dict.fromkeys(followers))[:_SHOWN])
    is_logged = any(each.grade.score.from_logs and each.grade.score.explanation for each in shown)
    return Accusation(
        FindingKind.QUALITY_DROP,
        severities[mark],
        agent,
        replace(mark.step, from_logs=True) if is_logged else mark.step,
        message,
        tuple(row for each in shown for row in _rows(each)),
        f"compare what {agent} was given with what it made, and send work that scores low back for revision.",
        f"It stayed low at {later}." if later else "",
        handoff=hop_of(mark),
        subject=name.casefold(),
    )


def _rows(mark: _Mark) -> Iterator[Evidence]:
    def result(each: _Mark) -> str:
        score = each.grade.score
        return ", ".join(filter(None, ("" if score.value is None else f"{score.value:g}", score.label)))

    name = mark.grade.score.name
    if mark.fell_from:
        yield Evidence(f"{name} of {mark.fell_from.turn.agent}", result(mark.fell_from))
    note = mark.grade.verdict[1] if mark.grade.fails else "lower is better" if mark.grade.sign < 0 else ""
    yield Evidence(f"{name} of {mark.turn.agent}", result(mark), note)
    if mark.grade.score.explanation:
        yield Evidence("evaluator said", quote(mark.grade.score.explanation))
