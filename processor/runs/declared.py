"""Declared handoffs, and how they mix with inferred ones.

A `send` and the `receive` with its id link two turns. Links correct the shape that the span tree suggests,
and then each takes over the inferred handoff between the same turns, or becomes one. Where an agent shows no
model call, its sends and receives stand in as its exchanges, so that every detector can read it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from seamline.processor.declarations import Arrival, Sending
from seamline.processor.dialects.gaps import has_content
from seamline.processor.facts.words import squash
from seamline.processor.runs.handoffs import call_before, in_order, is_above
from seamline.processor.runs.model import Action, Handoff, Request, Turn, texts
from seamline.processor.runs.speakers import same_name
from seamline.processor.runs.tree import Tree
from seamline.processor.snapshots import has_stubs, readable
from seamline.processor.steps import Gap, Message, Mode, Operation, Role, Step, StepKind

# What an agent with no model calls is taken to remember of what it was sent.
_REMEMBERED = 16


class Link(NamedTuple):
    sender: Turn
    sending: Sending
    receiver: Turn
    arrival: Arrival | None


class Goals:
    def __init__(self, tree: Tree, links: Sequence[Link] = ()) -> None:
        tasks = (step for step in tree.declarations if step.operation is Operation.TASK)
        self._around: dict[Step | None, Step | None] = {None: None}
        self._tasks = sorted(tasks, key=lambda step: step.start)
        for step in tree.steps if self._tasks else ():
            outer = self._around[tree.parent[step]]
            is_first = step.operation is Operation.TASK and not (outer and outer.inputs)
            self._around[step] = step if is_first else outer
        self._handed: dict[Turn, str] = {}
        for each in sorted(links, key=lambda each: each.sending.step.start):
            if each.sending.mode is not Mode.RETURN:
                self._handed.setdefault(each.receiver, self.of(each.sender))

    def of(self, turn: Turn) -> str:
        """That of the outermost task around a turn, or of its sender, or else of the last task before it."""
        if not self._tasks:
            return ""
        task = self._around[turn.step]
        if turn in self._handed and not (task and task.inputs):
            return self._handed[turn]
        if not task and (before := bisect_right(self._tasks, turn.step.start, key=lambda step: step.start)):
            task = self._around[self._tasks[before - 1]]
        return task.inputs[0].text if task and task.inputs else ""


def link(turns: list[Turn]) -> list[Link]:
    sent: dict[str, list[tuple[Turn, Sending]]] = {}
    made = ((turn, each) for turn in turns for each in turn.sendings if each.id and not each.stopped)
    for turn, sending in sorted(made, key=lambda each: each[1].step.start):
        sent.setdefault(sending.id, []).append((turn, sending))
    links = [
        Link(*_latest(sent[each.id], each), turn, each)
        for turn in turns
        for each in turn.arrivals
        if each.id in sent
    ]
    received = {each.sending.id for each in links}
    silent: dict[str, list[Turn]] = {}
    for turn in (turn for turn in turns if sent and not turn.arrivals):
        silent.setdefault(squash(turn.agent), []).append(turn)
    for turn, sending in (each[-1] for each in sent.values()):
        if sending.id not in received and (receiver := _taker(turn, sending, silent)):
            links.append(Link(turn, sending, receiver, None))
    return [each for each in links if each.sender is not each.receiver]


def unreceived(turns: list[Turn], taken: set[str]) -> list[tuple[Turn, Sending]]:
    """`taken` has the ids that arrived anywhere. A copy of such a message, sent again, is not missing."""
    return [(turn, each) for turn in turns for each in turn.sendings if each.stopped or each.id not in taken]


def _latest(sends: list[tuple[Turn, Sending]], arrival: Arrival) -> tuple[Turn, Sending]:
    """An id can be used again, as by an application that takes its ticket's number for one."""
    return sends[max(0, bisect_right(sends, arrival.step.start, key=lambda each: each[1].step.start) - 1)]


def _taker(sender: Turn, sending: Sending, silent: dict[str, list[Turn]]) -> Turn | None:
    """The recipient, if it took up the work without declaring so."""
    if sending.mode is Mode.RETURN and sender.caller and same_name(sender.caller.agent, sending.recipient):
        return sender.caller
    named = silent.get(squash(sending.recipient), [])
    at = bisect_left(named, sending.step.start, key=lambda turn: (turn.calls or [turn.step])[0].start)
    return named[at] if named[at:] else None


def reshape(links: list[Link]) -> None:
    """Context that travels with a message puts the receiver under the sender, whether or not that waits."""
    for sender, sending, receiver, _ in sorted(links, key=lambda each: each.sending.step.start):
        if sending.mode is Mode.DELEGATE:
            if receiver.caller is not sender and not is_above(receiver, sender):
                receiver.caller, receiver.via = sender, None
        elif sending.mode is not Mode.RETURN and receiver.caller is sender:
            is_awaited = receiver.via is not None and receiver.step.end <= receiver.via.end
            if not is_awaited:
                receiver.caller, receiver.via = sender.caller, sender.via


def stand_in(turns: list[Turn], links: list[Link], tree: Tree, goals: Goals) -> None:
    """Fill the tree's send and receive steps with what the agent had and said there."""
    briefs = {each.arrival: each.sending for each in links if each.arrival}
    for turn in (turn for turn in turns if turn.sendings or turn.arrivals):
        goal, held, steps = goals.of(turn), list[str](), []
        ends: list[Sending | Arrival] = [*turn.arrivals, *turn.sendings]
        for end in sorted(ends, key=lambda each: each.step.start):
            step = tree.by_id[end.step.trace_id, end.step.span_id]
            if isinstance(end, Arrival):
                brief = briefs.get(end)
                held += [brief.instructions if brief else "", end.state]
                step.gap = step.gap or (None if end.state else Gap.NOT_DECLARED)
            own = [*held[-_REMEMBERED:], end.state]
            said = [end.payload, end.instructions] if isinstance(end, Sending) else []
            step.inputs = _messages(Role.USER, [goal, *own])
            step.outputs = _messages(Role.ASSISTANT, said)
            step.gap = step.gap or (Gap.CAPPED if any(map(has_stubs, own + said)) else None)
            steps.append(step)
        if has_content(turn.step.outputs) and not steps[-1].outputs:
            steps[-1].outputs, steps[-1].end = turn.step.outputs, turn.step.end
        if has_content(turn.step.inputs) and not turn.arrivals and turn.step not in steps:
            steps[0].inputs = (*turn.step.inputs, *steps[0].inputs)
        turn.stand_ins = steps


def _messages(role: Role, snapshots: list[str]) -> tuple[Message, ...]:
    return tuple(Message(role, text) for text in dict.fromkeys(map(readable, snapshots)) if text)


def confirm_actions(turns: list[Turn]) -> None:
    """A confirmation is of the latest call of its tool, which may be an earlier agent's."""
    checks = [(turn, each) for turn in turns for each in turn.confirmations]
    calls = sorted((a for turn in turns if checks for a in turn.actions), key=lambda action: action.start)
    by_tool: dict[str, list[Action]] = {}
    own: dict[tuple[Turn, str], list[Action]] = {}
    for action in calls:
        by_tool.setdefault(action.tool, []).append(action)
        own.setdefault((action.turn, action.tool), []).append(action)
    by_span = {(action.step.span_id, action.tool): [action] for action in calls}
    for turn, each in sorted(checks, key=lambda check: check[1].step.start):
        around = by_span.get((each.step.parent_id, each.tool), [])
        for made in (around, own.get((turn, each.tool), []), by_tool.get(each.tool, [])):
            if before := bisect_right(made, each.step.start, key=lambda action: action.start):
                made[before - 1].confirmation = each
                break


def set_goal(request: Request, goal: str, *, is_first: bool) -> None:
    """`is_first`: no earlier request of the run had this goal."""
    request.goal = goal
    if goal and is_first:
        opening = request.turns[0].exchanges[0]
        # With no model call, the rest of what the first agent had is its own state, and not the user's words.
        others = () if opening.kind is StepKind.DECLARATION else request.said
        request.said = others if any(goal in text for text in others) else (goal, *others)
    elif request.turns[0].exchanges[0].kind is StepKind.DECLARATION:
        request.said = tuple(texts(request.turns[0].step.inputs, Role.USER)) if not goal else ()


def merge(request: Request, links: list[Link], tree: Tree) -> None:
    """`links` end in this request, whose handoffs are still only the inferred ones."""
    inferred: dict[tuple[Turn, Turn], list[Handoff]] = {}
    for handoff in request.handoffs:
        inferred.setdefault((handoff.sender, handoff.receiver), []).append(handoff)
    handoffs = []
    for each in sorted(links, key=lambda each: each.sending.step.start):
        twins = inferred.get((each.sender, each.receiver))
        handoffs.append(_declared(each, twins.pop(0) if twins else None, tree))
    briefed = {each.receiver for each in links if each.sending.mode is not Mode.RETURN}
    paired = {each.arrival for each in links}
    for handoff in (each for twins in inferred.values() for each in twins):
        # Its send was lost, or was never declared.
        lone = (each for each in handoff.receiver.arrivals if each not in paired)
        arrival = next((a for a in lone if same_name(a.sender or handoff.edge[0], handoff.edge[0])), None)
        if arrival and handoff.mode is not Mode.RETURN:
            paired.add(arrival)
            handoffs.append(replace(handoff, arrival=arrival))
        elif not _is_overruled(handoff, briefed):
            handoffs.append(handoff)
    request.handoffs = in_order(handoffs)


def _declared(link: Link, twin: Handoff | None, tree: Tree) -> Handoff:
    sender, sending, receiver, arrival = link
    sent_by = twin.sent_by if twin and twin.action else call_before(sender, sending.step.start)
    if sent_by.kind is not StepKind.MODEL or sent_by.start > sending.step.start:
        sent_by = tree.by_id[sending.step.trace_id, sending.step.span_id]
    since = arrival.step.start if arrival else sending.step.start
    following = receiver.exchanges[receiver.exchanges_until(since - 1) :][:1]
    opened_by = following[0] if following else twin.opened_by if twin else receiver.exchanges[-1]
    if arrival and (not following or opened_by.kind is not StepKind.MODEL):
        opened_by = tree.by_id[arrival.step.trace_id, arrival.step.span_id]
    mode = sending.mode or Mode.TRANSFER
    if twin and twin.action and mode is Mode.TRANSFER:
        mode = twin.mode
    return Handoff(
        sender, receiver, mode, sent_by, opened_by, twin.action if twin else None, sending, arrival
    )


def _is_overruled(handoff: Handoff, briefed: set[Turn]) -> bool:
    """A handoff that only timing or nesting suggests does not stand against what the agents say."""
    if handoff.action and handoff.action.step.kind is not StepKind.DECLARATION:
        return False
    if handoff.mode is Mode.RETURN:
        return handoff.sent_by.kind is StepKind.DECLARATION
    if handoff.sent_by.kind is handoff.opened_by.kind is StepKind.DECLARATION:
        return True
    stopped = any(each.stopped for each in handoff.sender.sendings) and not handoff.sender.calls
    both_declare = handoff.sender.sendings and (handoff.receiver.sendings or handoff.receiver.arrivals)
    return handoff.receiver in briefed or stopped or bool(both_declare)
