"""A run as a list of moves: what an agent wrote at one step, and what came of it.

A tool's result and the output of an agent that only runs code are both outcomes of the move that asked for
them, so nothing after this module tells the two apart.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from seamline.processor.facts.words import prose, squash
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action, Request, Run, Turn, texts
from seamline.processor.steps import Role, Step

MOST_MOVES = 1000
"""Of a longer run, the two ends are read."""
MOST_READ = 12_000
"""Characters of one message. Of a longer one, the two ends are read."""
_MOST_OUTCOMES = 50

_CODE = lazy_regex(r"```.*?(?:```|\Z)", re.S)
_EXIT_STATUS = lazy_regex(r"(?:exit(?:ed with)?|return)[ _]?(?:code|status)\W{0,3}?(-?\d{1,3})\b", re.I)
_OUTPUT_LABEL = lazy_regex(r"\A[^\n:]{0,30}(?:output|stdout)[^\n:]{0,10}:", re.I)
_NOTHING = lazy_regex(r"\W*(?:(?:none|null|no (?:results?|matches|output)(?: found)?)\W*)?", re.I)
_LINK = lazy_regex(r"\b(?:https?|file)://[^\s)\]>\"']{1,60}")
_OPENING = 400
_SHORTEST_PAGE = 600


class Outcome(NamedTuple):
    tool: str
    """Empty for code that another agent ran."""
    text: str
    failed: bool
    empty: bool

    @property
    def is_usable(self) -> bool:
        return not self.failed and not self.empty

    @property
    def attempt(self) -> str:
        return f"call to tool {self.tool}" if self.tool else "code"


@dataclass(eq=False)
class Move:
    request: Request
    turn: Turn
    step: Step
    said: str
    arguments: str
    """Of the tools that it called."""
    outcomes: list[Outcome] = field(default_factory=list)
    relays: bool = False
    """Its agent shows pages or files that it opens with tools that have no spans."""

    @property
    def agent(self) -> str:
        return self.turn.agent

    @cached_property
    def written(self) -> str:
        return "\n".join(filter(None, (self.said, prose(self.arguments))))

    @cached_property
    def words(self) -> str:
        """What it said, less any code."""
        return _CODE.sub("\n", self.said)

    @cached_property
    def brief(self) -> str:
        """What its turn was last told."""
        return clipped("".join(texts(self.turn.exchanges[0].inputs, Role.USER)[-1:]))

    @cached_property
    def asked(self) -> str:
        """The user's request."""
        return clipped("\n".join(self.request.said))

    @cached_property
    def is_briefing(self) -> bool:
        """It quotes the whole request and runs nothing: it sets the work out for others."""
        return not self.outcomes and bool(self.asked) and squash(self.asked) in squash(self.written)


def clipped(text: str) -> str:
    half = MOST_READ // 2
    return text if len(text) <= MOST_READ else f"{text[:half]}\n{text[-half:]}"


def moves(run: Run) -> list[Move]:
    """In the order in which they were made."""
    steps = [
        (request, turn, step) for request in run.requests for turn in request.turns for step in turn.exchanges
    ]
    steps.sort(key=lambda each: each[2].end)
    if len(steps) > MOST_MOVES:
        steps = steps[: MOST_MOVES // 2] + steps[-MOST_MOVES // 2 :]
    made: list[Move] = []
    executors: set[str] = set()
    coder: Move | None = None
    for request, turn, step in steps:
        said = clipped("\n".join(texts(step.outputs, Role.ASSISTANT)))
        arguments = clipped("\n".join(texts(step.outputs, Role.CALL)))
        if coder and (outcome := _execution(turn, said)):
            coder.outcomes.append(outcome)
            executors.add(turn.agent)
            coder = None
        elif turn.agent not in executors:
            made.append(Move(request, turn, step, said, arguments, list(_results(turn, step))))
            coder = made[-1] if "```" in said else coder
    _mark_relays(made)
    return made


def _mark_relays(made: list[Move]) -> None:
    """An agent is a reader if its first reply is a page: long, and opening with a new address."""
    is_reader: dict[str, bool] = {}
    known: set[str] = set()
    for move in made:
        if not move.turn.calls and not move.outcomes and not move.is_briefing:
            link = _LINK.search(move.said)
            is_new = link is not None and link.start() < _OPENING and link[0] not in known
            move.relays = is_reader.setdefault(move.agent, is_new and len(move.said) >= _SHORTEST_PAGE)
        elif move.outcomes:
            is_reader.setdefault(move.agent, False)
        for text in (move.asked, *(each.text for each in move.outcomes)):
            known.update(_LINK.findall(text))


def _execution(turn: Turn, said: str) -> Outcome | None:
    """An agent that runs code has no model, and opens its reply with the exit status."""
    first, _, rest = said.lstrip().partition("\n")
    status = None if turn.calls or turn.actions else _EXIT_STATUS.search(first[:_OPENING])
    if not status:
        return None
    output = _OUTPUT_LABEL.sub("", rest)
    return Outcome("", output, failed=int(status[1]) != 0, empty=_is_nothing(output))


def _results(turn: Turn, step: Step) -> Iterator[Outcome]:
    actions: list[Action] = turn.asked_at.get(step, [])[:_MOST_OUTCOMES]
    if step is turn.exchanges[0]:
        actions = (actions + turn.asked_at.get(None, []))[:_MOST_OUTCOMES]
    for action in actions:
        if action.failure or (action.ran and not action.hands_over):
            # A write has nothing to say, and a result that was not captured is not known to be empty.
            is_empty = bool(action.result) and not action.has_effect and _is_nothing(action.result)
            yield Outcome(action.tool, clipped(action.result), bool(action.failure), is_empty)


def _is_nothing(output: str) -> bool:
    return len(output) <= _OPENING and bool(_NOTHING.fullmatch(output))
