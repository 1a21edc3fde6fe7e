"""The recorded run, with a fork's work in place of the turns that it ran again.

A fork alone cannot be judged: it holds neither what the user asked for nor what the sender had, so every
lost fact would seem to be mended. So its steps are moved into the recording, to the place and the time of
the turns that they replace. The rest stays, since a condition may well have gone to another agent.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b

from seamline.contracts.breach import Rule
from seamline.fork.rewording import Rewording
from seamline.processor.documents import parse, spell, strings
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.runs.model import Action, Handoff, Run, Turn, texts
from seamline.processor.runs.tree import Tree
from seamline.processor.steps import Ending, Message, Mode, Operation, Role, Step, StepKind
from seamline.semconv.attributes import CONTRACT_BREACHES, MESSAGE_DIGEST

_OF_A_PAYLOAD = (Rule.MISSING, Rule.MISTYPED, Rule.INVALID, Rule.FORBIDDEN)


@dataclass(frozen=True)
class Splice:
    steps: list[Step]
    replaced: frozenset[str]
    """The ids of the recorded spans that the fork stands in for."""
    forked: frozenset[str]


def replaced_turns(
    run: Run, handoff: Handoff, fork: Run, *, is_whole: bool, has_answered: bool
) -> list[Turn]:
    """The receiver, and those after it that the fork ran again or had no need of.

    `is_whole`: it ran all that came after it, and not only the receiver.
    """
    turns = {handoff.receiver: None}
    others = {turn.agent for turn in _from_receiver(fork, handoff)[1:]}
    for each in run.handoffs:
        if each.sender in turns and each.receiver.start >= handoff.opened_by.start:
            is_spared = has_answered and (is_whole or each.action is not None)
            if each.receiver.caller in turns or each.receiver.agent in others or is_spared:
                turns[each.receiver] = None
    return list(turns)


def splice(
    dossier: Dossier, handoff: Handoff, turns: list[Turn], fork: Run, steps: Sequence[Step], edit: Rewording
) -> Splice:
    """`steps` are the fork's, as they were read."""
    tree = Tree(dossier.steps)
    receiver, arrival = handoff.receiver, handoff.arrival
    # After a return, the receiver goes on with a turn that began upstream.
    goes_on = receiver.exchanges[0].start < handoff.anchors[1].start
    start = handoff.anchors[1].start if goes_on else receiver.step.start
    gone = _work(tree, turns, start, kept=receiver.step.span_id if goes_on else "")
    end = max((step.end for step in tree.steps if step.span_id in gone), default=start)
    home = receiver.step.trace_id, receiver.step.span_id if goes_on else receiver.step.parent_id
    first = _from_receiver(fork, handoff)[0]
    own = [step.copy() for step in steps if not _is_prelude(step, fork)]
    for step in own:
        if step.span_id == first.step.span_id and not goes_on:
            step.state_in = step.state_in or edit(receiver.step.state_in)
    own += _briefed(dossier, handoff, fork)
    if arrival:
        own = _with_arrival(own, first, _reworded(arrival.step, edit))
    _move(own, home, start, end, receiver.step)
    sent = {handoff.sent_by.span_id, handoff.anchors[0].span_id, *_twins(tree, handoff.sent_by)}
    sent |= {handoff.action.step.span_id} if handoff.action else set()
    kept = [
        _reworded(step, edit, as_sender=handoff.mode) if step.span_id in sent else step
        for step in tree.steps
        if step.span_id not in gone
    ]
    return Splice([*kept, *own], frozenset(gone), frozenset(step.span_id for step in own))


def _from_receiver(fork: Run, handoff: Handoff) -> Sequence[Turn]:
    """The send that a fork makes in the sender's place is a turn of its own, ahead of the receiver's."""
    agents = [turn.agent for turn in fork.turns]
    return fork.turns[agents.index(handoff.receiver.agent) if handoff.receiver.agent in agents else 0 :]


def _work(tree: Tree, turns: list[Turn], start: int, kept: str) -> set[str]:
    """The spans of these turns from `start` on, with all below them and the wrappers that only they fill."""
    own = {
        step.span_id
        for turn in turns
        for step in (turn.step, *turn.calls, *turn.tool_steps, *turn.retrievals, *turn.stand_ins)
        if step.start >= start and step.span_id != kept
    }
    agents = {turn.agent for turn in turns}
    for step in tree.steps:
        if (parent := tree.parent[step]) and parent.span_id in own:
            own.add(step.span_id)
    for step in reversed(tree.steps):
        below = [child.span_id in own for child in tree.children[step]]
        if step.start > start and below and (all(below) or (any(below) and step.agent in agents)):
            own.add(step.span_id)
    return own


def _twins(tree: Tree, step: Step) -> Iterator[str]:
    """A second instrumentation records the same call inside the first one's span."""
    found = tree.by_id.get((step.trace_id, step.span_id))
    return (
        child.span_id for child in (tree.children[found] if found else ()) if child.kind is StepKind.MODEL
    )


def _is_prelude(step: Step, fork: Run) -> bool:
    """A fork stands in for the sender with a send of its own. The recording has the real one."""
    first = min((each.step.start for turn in fork.turns for each in turn.arrivals), default=0)
    return step.operation is Operation.SEND and step.start < first


def _with_arrival(own: list[Step], turn: Turn, recorded: Step) -> list[Step]:
    """The receiver has to take the message that the recorded sender sent."""
    taken = next((each.step.span_id for each in turn.arrivals), None)
    for step in own:
        if step.span_id == taken:
            declared, now = parse(recorded.declaration), parse(step.declaration)
            if isinstance(declared, dict) and isinstance(now, dict) and CONTRACT_BREACHES in now:
                declared[CONTRACT_BREACHES] = now[CONTRACT_BREACHES]
            step.declaration = spell(declared)
            return own
    at = turn.step.start
    return [*own, replace(recorded, span_id=_fresh(recorded), parent_id=turn.step.span_id, start=at, end=at)]


def _briefed(dossier: Dossier, handoff: Handoff, fork: Run) -> Iterator[Step]:
    """Where the fork ended as it delegated: the next agent's opening, as recorded but with the new brief."""
    turn, *others = _from_receiver(fork, handoff)
    recorded = [
        each
        for each in (dossier.run.handoffs if dossier.run and not others else ())
        if each.sender is handoff.receiver and each.mode is Mode.DELEGATE
        if each.sent_by.start >= handoff.opened_by.start
    ]
    for action in (each for each in turn.actions if each.asked_by is turn.exchanges[-1] and not each.result):
        twin = next((each for each in recorded if each.action and each.action.tool == action.tool), None)
        if twin and twin.action and (given := _rebriefed(twin, twin.action, action)):
            recorded.remove(twin)
            at, name = action.start, _fresh(twin.opened_by)
            is_tool = action.step.kind is StepKind.TOOL
            above = action.step.span_id if is_tool else turn.step.span_id
            agent = twin.receiver.agent
            yield Step("", _fresh(twin.sent_by, name), above, agent, at, at, StepKind.AGENT, agent=agent)
            yield Step("", name, _fresh(twin.sent_by, name), "chat", at, at, StepKind.MODEL, inputs=given)


def _rebriefed(twin: Handoff, recorded: Action, made: Action) -> tuple[Message, ...]:
    """Nothing, unless the next agent was given that brief word for word, and no history."""
    old, new = (max(strings(each.arguments), key=len, default="") for each in (recorded, made))
    if twin.gap or texts(twin.got, Role.ASSISTANT, Role.RESULT) or not old or not new:
        return ()
    if not any(old in text for text in texts(twin.got, Role.USER)):
        return ()
    return tuple(message._replace(text=Rewording(((old, new),))(message.text)) for message in twin.got)


def _reworded(step: Step, edit: Rewording, as_sender: Mode | None = None) -> Step:
    """An edit asks what would have happened had the sender sent this, so its words change too."""
    step = step.copy()
    is_brief = step.kind is StepKind.TOOL and as_sender is not Mode.RETURN
    if is_brief or not as_sender:
        step.inputs = tuple(each._replace(text=edit(each.text)) for each in step.inputs)
    if as_sender and not is_brief:
        step.outputs = tuple(each._replace(text=edit(each.text)) for each in step.outputs)
    if edit.pairs and isinstance(declared := parse(step.declaration), dict):
        # What the SDK found in the old payload. Analysis checks the new one by the same terms.
        breaches = parse(declared.pop(CONTRACT_BREACHES, None))
        found = (each for each in breaches if isinstance(each, dict)) if isinstance(breaches, list) else ()
        declared[CONTRACT_BREACHES] = spell([each for each in found if each.get("rule") not in _OF_A_PAYLOAD])
        declared.pop(MESSAGE_DIGEST, None)
        step.declaration = spell(declared)
    return step


def _move(steps: list[Step], home: tuple[str, str], start: int, end: int, like: Step) -> None:
    """Into the recording's trace, and into the time from `start` to `end`, in the same order."""
    moments = sorted({moment for step in steps for moment in (step.start, step.end)})
    stride = max(1, (end - start) // max(1, len(moments) - 1))
    times = {moment: start + at * stride for at, moment in enumerate(moments)}
    ids = {step.span_id for step in steps}
    for step in steps:
        if step.parent_id not in ids:
            step.parent_id, step.inputs, step.outputs = home[1], (), ()
        step.trace_id, step.source, step.links = home[0], like.source, ()
        step.start, step.end = times[step.start], times[step.end]
        step.correlation_id = step.conversation_id = step.user = step.forked_from = ""
        if step.ending is Ending.PAUSED and step.kind is StepKind.TOOL:
            # The model chose to make a call that was held, and answers for it as if it had run.
            step.ending = Ending.OK


def _fresh(step: Step, salt: str = "") -> str:
    return blake2b(f"{step.span_id}{salt}".encode(), digest_size=8).hexdigest()
