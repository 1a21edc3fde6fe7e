"""What a run has changed in the world, and so what is safe to do about it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from seamline.processor.diagnostic import edge, name
from seamline.processor.display import counted
from seamline.processor.inquiry.course import Course
from seamline.processor.inquiry.divergence import Divergence
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.inquiry.fault_side import IN_THE_MESSAGE, Side
from seamline.processor.inquiry.quoting import Quoter
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import FindingKind, HandoffReport
from seamline.processor.runs.effects import may_act, named_to_read
from seamline.processor.runs.model import Action, Turn
from seamline.processor.settings import Content
from seamline.processor.steps import Ending, StepKind

# The caller gave up, which says nothing of whether the other side did.
_NO_ANSWER = lazy_regex(
    r"time[d _-]{0,2}out|deadline.?exceeded|connection.?(?:reset|closed|aborted)|broken.?pipe|\b504\b", re.I
)
_MAY_ONLY_READ = "it may only read"
_ERROR_LENGTH = 400
_MOST_NAMED = 3
# The sender's work stands, and only its message has to go again.
_RESENT = IN_THE_MESSAGE | {
    FindingKind.MISDELIVERY,
    FindingKind.UNRECORDED_WORK,
    FindingKind.UNSUPPORTED_CLAIM,
}


class Outcome(StrEnum):
    DONE = "done"
    PARTIAL = "partial"
    FAILED = "failed"
    UNKNOWN = "unknown"
    NOT_RUN = "not_run"


class Rerun(StrEnum):
    """What running it all again would do."""

    SAFE = "safe"
    REPEATS = "repeats"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class SideEffect:
    tool: str
    agent: str
    outcome: Outcome
    why: str
    """How the outcome is known. Ours, and never content."""
    arguments: str
    result: str
    after_divergence: bool
    """It came of work that had already gone wrong."""
    repeated_on_resume: bool
    span_id: str
    time: int


@dataclass(frozen=True)
class Recovery:
    rerun: Rerun
    summary: str
    resume_hop: int | None
    """None where there is no divergence, or no hop before it."""
    advice: tuple[str, ...]
    side_effects: tuple[SideEffect, ...]
    read_only_tools: tuple[str, ...]
    """Those that were taken to change nothing."""


_MAY_STAND = (Outcome.DONE, Outcome.PARTIAL, Outcome.UNKNOWN)


def outcome(action: Action, content: Content) -> tuple[Outcome, str]:
    if action.confirmation:
        if action.confirmation.confirmed:
            return Outcome.DONE, "the application confirmed it"
        return Outcome.FAILED, "the application looked, and it had not happened"
    ending = action.step.ending if action.step.kind is StepKind.TOOL else Ending.OK
    if ending is Ending.PAUSED:
        return Outcome.NOT_RUN, "it waits for a person"
    if ending is Ending.CANCELLED:
        return Outcome.UNKNOWN, "it was cancelled while it ran"
    if not action.ran:
        return Outcome.UNKNOWN, "it was asked for, and not seen to run"
    if content is not Content.FULL and ending is not Ending.FAILED:
        return Outcome.UNKNOWN, "the record no longer holds its result"
    if failure := action.failure:
        if failure.partial:
            return Outcome.PARTIAL, "some of its items failed"
        if is_side_effect(action) and _NO_ANSWER.search(failure.cause[:_ERROR_LENGTH]):
            return Outcome.UNKNOWN, "no answer came, so it may have gone through"
        return Outcome.FAILED, ""
    if not action.result:
        return Outcome.UNKNOWN, "it ran, and its result is not in the telemetry"
    return Outcome.DONE, "" if action.is_known_to_act else _MAY_ONLY_READ


def is_side_effect(action: Action) -> bool:
    if action.ran or action.hands_over or action.step.transfer:
        # A detector needs reason to think that a tool acts. Advice needs reason to think that it does not.
        is_open = action.step.side_effect is None and not action.hands_over
        acts = action.has_effect or (is_open and may_act(action.tool, action.arguments))
        return acts and not action.step.transfer
    declared = action.step.side_effect
    return not named_to_read(action.tool, action.arguments) if declared is None else declared


def recovery(course: Course, divergence: Divergence | None, shown: Quoter) -> Recovery:
    dossier = course.dossier
    requests = dossier.run.requests if dossier.run else []
    actions = [action for request in requests for action in request.actions if not action.hands_over]
    hop = None
    swayed: dict[Turn, int] = {}
    redone: dict[Turn, int] = {}
    turn = dossier.turn(divergence.span_id) if divergence else None
    if divergence and turn:
        swayed = _swayed(course, divergence, turn)
        if not _is_untaken(divergence):
            hop, redone = _resumption(course, divergence, turn)

    def effect(action: Action) -> SideEffect:
        result, why = outcome(action, dossier.content)
        return SideEffect(
            action.tool,
            action.turn.agent,
            result,
            why,
            shown(action.arguments),
            shown.result(action),
            _is_in(action, swayed),
            _is_in(action, redone) and result in _MAY_STAND,
            action.step.span_id,
            action.start,
        )

    effects = tuple(effect(action) for action in actions if is_side_effect(action))
    acting = {each.tool for each in effects}
    rerun, summary = _rerun(dossier, effects)
    return Recovery(
        rerun,
        summary,
        hop.hop if hop else None,
        (*_checks(dossier, effects), *([_way_on(divergence, hop, effects)] if divergence and turn else [])),
        effects,
        tuple(dict.fromkeys(action.tool for action in actions if action.tool not in acting)),
    )


def _is_untaken(divergence: Divergence) -> bool:
    """Work was never started, so nothing has to be done again."""
    finding = divergence.finding
    return finding.kind == FindingKind.HANDOFF_UNRECEIVED and bool(finding.edge) and not finding.handoff_id


def _is_in(action: Action, since: dict[Turn, int]) -> bool:
    return action.turn in since and action.start >= since[action.turn]


def _swayed(course: Course, divergence: Divergence, turn: Turn) -> dict[Turn, int]:
    if divergence.side is Side.NEITHER:
        return {}
    # A bad brief sways its receiver, and not the others who were briefed in the same breath.
    hop = course.hop_of(divergence.finding)
    if hop and divergence.finding.kind in IN_THE_MESSAGE and (handoff := course.dossier.handoff(hop)):
        return course.downstream(handoff.receiver, course.arrival(hop))
    return course.downstream(turn, divergence.time)


def _resumption(
    course: Course, divergence: Divergence, turn: Turn
) -> tuple[HandoffReport | None, dict[Turn, int]]:
    """The hop to take up again, and the work that would be done again with it."""
    dossier, finding, time = course.dossier, divergence.finding, divergence.time
    hop = course.hop_of(finding) if finding.kind in _RESENT else None
    if finding.kind == FindingKind.LOOP and divergence.hop:
        hop = dossier.report.handoffs[divergence.hop - 1]
    if finding.kind == FindingKind.FALSE_SUCCESS:
        # The work that was called done has yet to be done, and may be another agent's.
        request = next(each for each in dossier.run.requests if turn in each.turns) if dossier.run else None
        failed = [
            each for each in (request.actions if request else ()) if each.failure and each.start <= time
        ]
        if named := [each for each in failed if each.tool in finding.message]:
            turn, time = named[-1].turn, named[-1].start
    hop = hop or next(reversed(course.into(turn, time)), None)
    if hop and (handoff := dossier.handoff(hop)):
        return hop, course.downstream(handoff.receiver, course.arrival(hop))
    return None, course.downstream(turn, 0)


def _unseen(dossier: Dossier) -> str:
    """Why the telemetry may not show every side effect."""
    run = dossier.run
    if not run:
        return "the run's steps cannot be read"
    if dossier.report.running or run.open_traces:
        return "the run has not ended, or some of its spans never came"
    if any(
        call.wants_tool and not turn.actions and call not in request.sent_at
        for request in run.requests
        for turn in request.turns
        for call in turn.calls
    ):
        return "a model asked for a tool that the telemetry does not show"
    return ""


def _rerun(dossier: Dossier, effects: Sequence[SideEffect]) -> tuple[Rerun, str]:
    done, guessed = _happened(effects), [each for each in effects if each.why == _MAY_ONLY_READ]
    unsure = [each for each in effects if each.outcome is Outcome.UNKNOWN]
    reads = f" It would also call {_tools(guessed)} again, which may only read." if guessed else ""
    if done:
        maybe = f" It may also repeat {_tools(unsure)}." if unsure else ""
        return Rerun.REPEATS, f"A rerun from the top would repeat {_tools(done)}.{maybe}{reads}"
    if unsure:
        return Rerun.UNKNOWN, f"A rerun from the top may repeat {_tools(unsure)}.{reads}"
    if guessed:
        return Rerun.UNKNOWN, f"A rerun from the top would call {_tools(guessed)} again, which may only read."
    if reason := _unseen(dossier):
        return Rerun.UNKNOWN, f"Whether a rerun would repeat a side effect is unknown: {reason}."
    seen = "none went through" if effects else "none was seen"
    return Rerun.SAFE, f"A rerun from the top would repeat no side effect: {seen}."


def _checks(dossier: Dossier, effects: Sequence[SideEffect]) -> Iterator[str]:
    if unsure := [each for each in effects if each.outcome is Outcome.UNKNOWN]:
        yield f"Look up whether {_tools(unsure)} went through."
    if reason := _unseen(dossier):
        yield f"Look for side effects that are not listed: {reason}."
    if partial := [each for each in effects if each.outcome is Outcome.PARTIAL]:
        yield f"Redo only the items of {_tools(partial)} that failed."
    if swayed := [each for each in _happened(effects) if each.after_divergence]:
        yield f"Check what {_tools(swayed)} did after the run had diverged, and undo what is wrong."
    if guessed := [each for each in effects if each.why == _MAY_ONLY_READ]:
        yield f"Find out whether {_tools(guessed)} changed anything: the telemetry does not say."


def _happened(effects: Sequence[SideEffect]) -> list[SideEffect]:
    done = (each for each in effects if each.outcome in (Outcome.DONE, Outcome.PARTIAL))
    return [each for each in done if each.why != _MAY_ONLY_READ]


def _way_on(divergence: Divergence, hop: HandoffReport | None, effects: Sequence[SideEffect]) -> str:
    finding = divergence.finding
    if finding.edge and _is_untaken(divergence):
        return f"Make sure that {name(finding.edge[1])} has not started, and hand it the work again."
    if hop:
        is_resent = hop.hop == divergence.hop and finding.kind in _RESENT
        how = "Correct the message" if is_resent else "Fix the cause"
        resume = f"{how}, and resume from hop {hop.hop} ({edge(hop.sender, hop.receiver)})."
    else:
        resume = "Fix the cause, and start the request again: no hop comes before the fault."
    if again := [each for each in effects if each.repeated_on_resume]:
        return f"{resume} That can run {_tools(again)} again."
    return f"{resume} That repeats no side effect that was seen."


def _tools(effects: Sequence[SideEffect]) -> str:
    calls: dict[str, int] = {}
    for each in effects:
        calls[each.tool] = calls.get(each.tool, 0) + 1
    names = [name(tool) + (f" ({count:,} calls)" if count > 1 else "") for tool, count in calls.items()]
    names[_MOST_NAMED:] = [counted(len(names) - _MOST_NAMED, "more tool")] if names[_MOST_NAMED:] else []
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
