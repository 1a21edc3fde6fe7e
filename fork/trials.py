"""A fork made several times, or once for each difference at its hop, and what that says of the failure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from seamline.fork.attempt import Attempt
from seamline.fork.calls import is_act
from seamline.fork.edits import Edit
from seamline.fork.guard import Handling
from seamline.fork.judging import Comparison, Fate, Judge
from seamline.fork.point import Point
from seamline.fork.runner import Stop
from seamline.processor.steps import Mode

# With a few attempts each, a smaller change in a rate is mostly chance.
_FLIP = 0.5


class Basis(StrEnum):
    """What counts as the failure."""

    PATTERN = "pattern"
    FINDINGS = "findings"
    CALLS = "calls"
    """With no finding to go by: it does what the recording did."""


@dataclass(frozen=True)
class Outcome:
    attempt: Attempt
    comparison: Comparison
    failed: bool | None
    """Whether the failure came back. None if the attempt does not show."""


@dataclass(frozen=True)
class Trial:
    point: Point
    edits: tuple[str, ...]
    varied: Edit | None = None
    """The one difference that it tries."""
    outcomes: list[Outcome] = field(default_factory=list)

    @property
    def failures(self) -> tuple[int, int]:
        """How often the failure came back, and out of how many attempts that show."""
        told = [each.failed for each in self.outcomes if each.failed is not None]
        return sum(told), len(told)

    @property
    def departures(self) -> tuple[int, int]:
        """How often the tool calls were not the recorded ones, and out of how many attempts that ran."""
        ran = [each for each in self.outcomes if has_run(each.attempt)]
        return sum(each.comparison.calls_differ for each in ran), len(ran)


def has_run(attempt: Attempt) -> bool:
    return attempt.result.stop not in (Stop.FAILED, Stop.CAPPED)


def basis(judge: Judge, pattern: re.Pattern[str] | None) -> Basis:
    return Basis.PATTERN if pattern else Basis.FINDINGS if judge.judgeable else Basis.CALLS


def outcome(judge: Judge, point: Point, attempt: Attempt, pattern: re.Pattern[str] | None) -> Outcome:
    comparison = judge.compare(point, attempt)
    failed: bool | None
    if pattern:
        said = [attempt.result.answer, *(f"{call.tool} {call.arguments}" for call in attempt.calls)]
        failed = any(map(pattern.search, said)) or (
            False if _got_far_enough(judge, attempt, comparison) else None
        )
    elif judge.judgeable:
        failed = _by_findings(judge, attempt, comparison)
    else:
        failed = _did_as_recorded(judge, attempt, comparison) if comparison.calls else None
    return Outcome(attempt, comparison, failed)


def _by_findings(judge: Judge, attempt: Attempt, comparison: Comparison) -> bool | None:
    wrong = [value for each in judge.judgeable for value in judge.wrong_values(each)]
    if any(pair.acts and pair.repeats(value) for pair in comparison.calls for value in wrong):
        return True
    remaining = [finding for fate, finding in comparison.findings if fate is Fate.REMAINS]
    if remaining:
        # A bad input stays bad whatever the model does, so there it is the calls that tell.
        return not all(map(judge.is_about_input, remaining)) or _did_as_recorded(judge, attempt, comparison)
    return False if comparison.has(Fate.GONE) and not comparison.has(Fate.NOT_REACHED) else None


def _did_as_recorded(judge: Judge, attempt: Attempt, comparison: Comparison) -> bool | None:
    """One more lookup mends nothing, so lookups count only where the recording did nothing else."""
    if not _got_far_enough(judge, attempt, comparison):
        return None
    only_looks = not _acts_due(judge)
    return not any(pair.matters for pair in comparison.calls if only_looks or pair.acts)


def _got_far_enough(judge: Judge, attempt: Attempt, comparison: Comparison) -> bool:
    """Not if it was held at a lookup, with its acts so far as recorded and more to come."""
    if attempt.result.stop is not Stop.HELD:
        return has_run(attempt)
    acts = [pair for pair in comparison.calls if pair.acts and pair.after]
    is_at_an_act = any(pair.matters or (pair.after and pair.after.handling is Handling.HELD) for pair in acts)
    return is_at_an_act or len(acts) >= _acts_due(judge)


def _acts_due(judge: Judge) -> int:
    receiver = judge.recorded.origin.receiver
    return sum(is_act(call) for call in judge.recorded.later if judge.is_whole or call.agent == receiver)


def flips(trial: Trial, plain: Trial) -> tuple[bool, bool]:
    """Whether it turns the failure, and whether the tool calls, against the trial with no difference."""

    def turns(one: tuple[int, int], other: tuple[int, int]) -> bool:
        return bool(one[1] and other[1]) and abs(one[0] / one[1] - other[0] / other[1]) >= _FLIP

    return turns(trial.failures, plain.failures), turns(trial.departures, plain.departures)


def expected_calls(judge: Judge) -> int:
    """The model calls that one attempt makes, if it goes as the recording did."""
    handoff, run = judge.handoff, judge.dossier.run
    start = handoff.anchors[1].start
    turns, last = {handoff.receiver}, 2**64
    for each in run.handoffs if run else ():
        if each.sender in turns and each.sent_by.start >= start:
            if not judge.is_whole:
                last = min(last, each.sent_by.start)
            elif each.mode is not Mode.RETURN or each.receiver.start >= start:
                turns.add(each.receiver)
    return max(
        int(not judge.is_whole), sum(start <= call.start <= last for turn in turns for call in turn.calls)
    )


def labels(edits: Sequence[Edit]) -> tuple[str, ...]:
    return tuple(edit.label for edit in edits)
