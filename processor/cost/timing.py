"""Each moment of a run's work, given out once.

Model calls, tools and retrievals that run at the same time share it equally. A tool that only waits for
another agent gets none. A moment with none of those at work goes to the agent whose span opened last, and one
outside every agent's span, or spent waiting for a person, goes to nobody.
"""

from typing import NamedTuple

from seamline.processor.detectors.milestones import Milestones
from seamline.processor.runs.model import Run, Turn
from seamline.processor.steps import Step

_WORK, _TURN, _WAIT = range(3)


class Share(NamedTuple):
    step: Step
    turn: Turn | None
    seconds: float


def shares(run: Run, outside: list[Step]) -> list[Share]:
    """`outside` are the calls that no turn has."""
    hosts = {turn.via for turn in run.turns}
    work: list[tuple[Step, Turn | None]] = [(step, None) for step in outside]
    callers = {turn.caller for turn in run.turns}
    for turn in run.turns:
        own = [step for step in (*turn.calls, *turn.tool_steps, *turn.retrievals) if step not in hosts]
        work += [(step, turn) for step in own or ([] if turn in callers else [turn.step])]
    spans = [
        (_WORK, [(step.start, step.end) for step, _ in work]),
        (_TURN, [(turn.step.start, turn.step.end) for turn in run.turns]),
        (_WAIT, Milestones(run).waits),
    ]
    events = sorted(
        (moment, change, sort, n)
        for sort, listed in spans
        for n, (start, end) in enumerate(listed)
        if start < end
        for moment, change in ((start, 1), (end, -1))
    )
    worked, between = [0.0] * len(work), [0] * len(run.turns)
    # `each` is what one piece of work would have been given, had it run from the start.
    each, previous, busy, waits = 0.0, 0, 0, 0
    open_turns: dict[int, None] = {}
    for moment, change, sort, n in events:
        if busy and not waits:
            each += (moment - previous) / busy
        elif open_turns and not waits:
            between[next(reversed(open_turns))] += moment - previous
        previous = moment
        if sort == _WORK:
            busy += change
            worked[n] -= change * each
        elif sort == _WAIT:
            waits += change
        elif change > 0:
            open_turns[n] = None
        else:
            del open_turns[n]
    return [
        *(Share(step, turn, time / 1e9) for (step, turn), time in zip(work, worked, strict=True)),
        *(Share(turn.step, turn, time / 1e9) for turn, time in zip(run.turns, between, strict=True) if time),
    ]
