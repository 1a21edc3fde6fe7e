"""Giving each declaration to the turn that made it.

That is the turn around it or, where a framework does not pass the context on, the turn of that name at
that time. An application with no agent spans gets its turns from its declarations alone.
"""

from bisect import bisect_right, insort

from seamline.processor import declarations, limits
from seamline.processor.declarations import Arrival
from seamline.processor.facts.words import squash
from seamline.processor.runs.model import Turn
from seamline.processor.runs.tree import Tree
from seamline.processor.steps import Mode, Operation, Step, StepKind


def same_name(one: str, other: str) -> bool:
    return one == other or squash(one) == squash(other) != ""


def self_briefed(tree: Tree) -> set[Step]:
    """The spans of agents that one of the same name sent for. Each is a turn, even inside that one's span."""
    ends = [step for step in tree.declarations if step.operation in (Operation.SEND, Operation.RECEIVE)]
    receives = [(step, declarations.arrival(step)) for step in ends if step.operation is Operation.RECEIVE]
    found: set[Step] = set()
    sends = (step for step in ends if step.operation is Operation.SEND)
    briefs = {each.id: each for each in map(declarations.sending, sends) if each.mode is not Mode.RETURN}
    for step, arrival in receives:
        span, brief = tree.parent[step], briefs.get(arrival.id)
        is_later = span and brief and span.kind is StepKind.AGENT and span is not tree.parent[brief.step]
        if span and brief and is_later and same_name(brief.sender, span.agent):
            found.add(span)
    return found


def declaring_spans(tree: Tree, apart: set[Step]) -> set[Step]:
    """The spans of the agents that declare something. Such an agent is never a mere container."""
    around: dict[Step | None, Step | None] = {None: None}
    found: set[Step] = set()
    for step in tree.steps if tree.declarations else ():
        outer = around[tree.parent[step]]
        is_new = step in apart or (step.agent and not (outer and outer.agent == step.agent))
        around[step] = step if is_new else outer
        if outer and _is_spoken(step) and same_name(declarations.speaker(step) or outer.agent, outer.agent):
            found.add(outer)
    return found


def with_declarations(turns: list[Turn], tree: Tree) -> list[Turn]:
    # On a clock that counts milliseconds, an agent can receive and send in one tick.
    spoken = sorted(
        filter(_is_spoken, tree.declarations), key=lambda step: (step.start, step.operation is Operation.SEND)
    )
    if not spoken:
        return turns
    speakers = _Speakers(turns, tree, spoken)
    for step in spoken:
        if turn := speakers.of(step):
            _give(turn, step)
    for turn in (*turns, *speakers.made):
        turn.arrivals = _each_once(turn.arrivals)
    _adopt_tools(speakers.made, turns, tree)
    for turn in speakers.made:
        insort(turns, turn, key=_window)
    return turns


def _each_once(arrivals: list[Arrival]) -> list[Arrival]:
    """One turn may declare a message twice: as it starts, and again as it binds its state."""
    kept: list[Arrival] = []
    for each in arrivals:
        last = kept[-1] if kept else None
        if not (last and each.id and (last.id, last.stopped) == (each.id, each.stopped)):
            kept.append(each)
        elif each.state and not last.state:
            kept[-1] = each
    return kept


def _is_spoken(step: Step) -> bool:
    return step.operation is not None and step.operation is not Operation.TASK


def _window(turn: Turn) -> tuple[int, int]:
    steps = [turn.step, *turn.calls[:1], *turn.calls[-1:], *turn.tool_steps[-1:]]
    return min(step.start for step in steps), max(step.end for step in steps)


class _Speakers:
    def __init__(self, turns: list[Turn], tree: Tree, spoken: list[Step]) -> None:
        self.made: list[Turn] = []
        self._spoken, self._tree = spoken, tree
        self._by_name: dict[str, list[Turn]] = {}
        self._unnamed: list[Turn] = []
        for turn in sorted(turns, key=_window):
            (self._by_name.setdefault(squash(turn.agent), []) if turn.named else self._unnamed).append(turn)
        owners = {turn.step: turn for turn in turns if turn.named}
        self._around: dict[Step | None, Turn | None] = {None: None}
        self._tasks: dict[Step | None, Step | None] = {None: None}
        for step in tree.steps:
            self._around[step] = owners.get(step) or self._around[tree.parent[step]]
            is_task = step.operation is Operation.TASK
            self._tasks[step] = self._tasks[tree.parent[step]] or (step if is_task else None)
        sent = (declarations.sending(step) for step in spoken if step.operation is Operation.SEND)
        self._returns = {each.id for each in sent if each.mode is Mode.RETURN}
        self._spanless: set[Turn] = set()
        self._latest: Turn | None = None

    def of(self, step: Step) -> Turn | None:
        name, around = declarations.speaker(step), self._around[step]
        if around and (not name or same_name(name, around.agent)):
            return around
        if not name:
            return self._latest
        turn = self._named(name, step)
        if not turn and around and step.operation not in (Operation.SEND, Operation.RECEIVE):
            return None  # One agent spoke of another, which never ran.
        self._latest = turn or self._open(name, step)
        return self._latest

    def _named(self, name: str, step: Step) -> Turn | None:
        turns = self._by_name.get(squash(name), [])
        at = bisect_right(turns, step.start, key=lambda turn: _window(turn)[0])
        begun = turns[max(0, at - limits.LOOK_BACK) : at]
        running = [turn for turn in begun if turn not in self._spanless and step.start <= _window(turn)[1]]
        if running:
            return next((turn for turn in running if turn.step.instance == step.instance != ""), running[-1])
        last, following = begun[-1] if begun else None, turns[at] if turns[at:] else None
        if step.operation is Operation.RECEIVE and declarations.arrival(step).id in self._returns:
            return last or following
        if last and last in self._spanless and self._is_later_task(last, step):
            last = None
        if step.operation is not Operation.RECEIVE:
            return last or following
        gathers = last in self._spanless and last and not last.sendings and not last.calls
        return last if gathers else following

    def _is_later_task(self, turn: Turn, step: Step) -> bool:
        """With no span to end it, a turn would go on through every task of a conversation."""
        latest = turn.arrivals[-1].step if turn.arrivals else turn.step
        if latest.trace_id != step.trace_id and not turn.arrivals:
            return True
        tasks = self._tasks[self._tree.by_id[latest.trace_id, latest.span_id]], self._tasks[step]
        return None not in tasks and tasks[0] is not tasks[1]

    def _open(self, name: str, step: Step) -> Turn:
        """Model calls that nothing names are this agent's if no other declaration comes between."""
        at = bisect_right(self._spoken, step.start, key=lambda each: each.start)
        if step.operation is Operation.SEND:
            since = self._spoken[at - 2].start if at > 1 else 0
            calls = [each for each in self._unnamed if since <= _window(each)[0] <= step.start][-1:]
        else:
            ahead = self._spoken[at:] if self._unnamed else []
            until = next((each.start for each in ahead if each.operation is Operation.SEND), None)
            calls = [
                t for t in self._unnamed if step.start <= _window(t)[1] and (not until or t.start < until)
            ]
        if calls:
            turn = calls[0]
            turn.agent, turn.named = name, True
            self._unnamed.remove(turn)
        else:
            turn = Turn(name, step)
            self.made.append(turn)
        self._spanless.add(turn)
        insort(self._by_name.setdefault(squash(name), []), turn, key=lambda each: _window(each)[0])
        return turn


def _give(turn: Turn, step: Step) -> None:
    # The tree's own step goes on to stand for an exchange, and what was declared must stay as it was.
    declared = step.copy()
    if step.operation is Operation.SEND:
        turn.sendings.append(declarations.sending(declared))
    elif step.operation is Operation.RECEIVE:
        turn.arrivals.append(declarations.arrival(declared))
    elif step.operation is Operation.MEMORY:
        turn.memory.append(declarations.memory_view(declared))
    elif step.operation is Operation.AUTHORIZE:
        turn.authorizations.append(declarations.authorization(declared))
    elif step.operation is Operation.CONFIRM:
        turn.confirmations.append(declarations.confirmation(declared))
    elif step.operation is Operation.CHECKPOINT:
        turn.checkpoints.append(declarations.checkpoint(declared))


def _adopt_tools(made: list[Turn], turns: list[Turn], tree: Tree) -> None:
    """With no agent spans, a tool call is the work of whoever last received, or else of who next sends."""
    if not made:
        return
    owned = {step for turn in turns for step in turn.tool_steps}
    marks = [(each.step.start, True, turn) for turn in made for each in turn.arrivals]
    marks += [(each.step.start, False, turn) for turn in made for each in turn.sendings]
    marks.sort(key=lambda mark: mark[0])
    tools = (step for step in tree.steps if step.kind is StepKind.TOOL and step not in owned)
    for step in sorted(tools, key=lambda step: step.start) if marks else ():
        at = bisect_right(marks, step.start, key=lambda mark: mark[0])
        holds_control = at > 0 and (marks[at - 1][1] or at == len(marks))
        marks[at - 1 if holds_control else at][2].tool_steps.append(step)
