"""Agents that saw more than their spans record.

Without model calls, an agent's span may hold only the message that addressed it, while the agent also reads
a shared chat or state. That shows when it repeats what others had and it was never given.
"""

from seamline.processor.facts.value import ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import ordered_stems
from seamline.processor.runs.model import Request, Turn, once_per_request, texts

# A value or a stock phrase can be met again by chance.
_FEWEST_REPEATS = 3
_LONGEST_READ = 20_000
_FEWEST_DIGITS = 3


def saw_more(request: Request, turn: Turn) -> bool:
    """Whether a thing that is missing from this turn's input may still have been before it."""
    if turn.calls or turn.arrivals:
        return False
    readers = _readers_of_shared_context(request)
    # Two such agents show how the whole application is recorded.
    return turn.agent in readers or len(readers) > 1


@once_per_request
def _readers_of_shared_context(request: Request) -> set[str]:
    in_run = _marks([*request.said, *request.history])
    had: dict[str, set[str]] = {}
    repeated: dict[str, set[str]] = {}
    for turn in request.turns:
        given = [text for step in turn.exchanges for text in texts(step.inputs)]
        given += [action.result for action in turn.actions]
        given += [text for step in turn.retrievals for text in texts(step.outputs)]
        written = _marks([text for step in turn.exchanges for text in texts(step.outputs)])
        own = had.setdefault(turn.agent, set())
        own |= _marks(given)
        if not turn.calls and given:
            repeated.setdefault(turn.agent, set()).update((written & in_run) - own)
        own |= written
        in_run |= written
    return {agent for agent, marks in repeated.items() if len(marks) >= _FEWEST_REPEATS}


def _marks(said: list[str]) -> set[str]:
    """The values and the runs of words that are too particular to turn up by chance."""
    spoken = (ordered_stems(text[:_LONGEST_READ]) for text in said)
    phrases = {" ".join(each) for row in spoken for each in zip(row, row[1:], row[2:], strict=False)}
    return phrases | {
        value.keys[0]
        for text in said
        for value in values(text)
        if value.identifies
        or value.kind in (ValueKind.NAME, ValueKind.DATE)
        or (value.amounts and len(value.keys[0].strip("0")) >= _FEWEST_DIGITS)
    }
