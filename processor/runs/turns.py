"""Finding each agent's turns in a tree of steps.

One pass down the tree opens a turn wherever a new agent is named, and gives each model call and tool
call to the turn around it. Spans that only hold other agents, such as teams and workflows, are then
dissolved. Where nothing names an agent, calls with the same instructions are taken to be one.
"""

import re
from bisect import bisect_right
from itertools import takewhile
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.dialects.gaps import has_content
from seamline.processor.dialects.habits import gives_answer
from seamline.processor.documents import parse
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Turn, texts
from seamline.processor.runs.speakers import declaring_spans, same_name, self_briefed, with_declarations
from seamline.processor.runs.tree import Tree
from seamline.processor.steps import Ending, Mode, Role, Step, StepKind

_PERSONA = lazy_regex(
    r"(?:You are|You're|Your name is) (?:the |an? )?([^\W\d][\w -]{1,40}?)(?:[.,;:\n]"
    r"| (?:for|who|that|at|of|in|with) )"
)
_TRANSFER_TOOL = lazy_regex(r"(?:transfer|hand_?off|delegate)(?:_?to_?(\w+))?", re.I)
_INSTRUCTION_PREFIX = 80


class _Context(NamedTuple):
    turn: Turn | None
    via: Step | None


def find_turns(tree: Tree) -> list[Turn]:
    apart = self_briefed(tree)
    turns, loose = _open_turns(tree, apart)
    turns = _dissolve(turns, loose, declaring_spans(tree, apart), apart)
    turns += _unnamed_turns(tree, [step for step in loose if step.kind is StepKind.MODEL], bool(turns))
    for turn in turns:
        turn.calls.sort(key=lambda step: step.start)
    turns = _resume(sorted(turns, key=_begins))
    _adopt_steps(turns, [step for step in loose if step.kind is not StepKind.MODEL])
    answers = {tree.parent[step]: step for step in tree.steps if gives_answer(step)}
    for turn in turns:
        turn.closing = _closing(turn, tree, answers)
    return with_declarations(turns, tree)


def _closing(turn: Turn, tree: Tree, answers: dict[Step | None, Step]) -> Step | None:
    last = turn.calls[-1] if turn.calls else None
    parent = tree.parent[last] if last else None
    if not last or not parent or not has_content(last.inputs):
        return None
    step = answers.get(parent)
    if not step or step.start < last.start or not has_content(step.outputs):
        return None
    # A model that calls the tool itself has said the answer already. One that writes code names the tool.
    if not any(f"{step.tool}(" in text for text in texts(last.outputs, Role.ASSISTANT)):
        return None
    # The tree's steps are copies. The answer was given with what the model knew as it wrote the code.
    step.inputs, step.gap = last.inputs, step.gap or last.gap
    return step


def _begins(turn: Turn) -> tuple[int, str]:
    return min(step.start for step in turn.calls[:1] + turn.tool_steps[:1] or [turn.step]), turn.step.span_id


def _open_turns(tree: Tree, apart: set[Step]) -> tuple[list[Turn], list[Step]]:
    turns: list[Turn] = []
    loose: list[Step] = []
    contexts: dict[Step | None, _Context] = {None: _Context(None, None)}
    inside_tool: dict[Step, Turn] = {}
    siblings: dict[tuple[str, str, str], Turn] = {}
    for step in tree.steps:
        turn, via = contexts[tree.parent[step]]
        is_agent = step.kind is StepKind.AGENT
        is_new = step.agent and (not turn or step.agent != turn.agent or (is_agent and via) or step in apart)
        if is_new and (step.kind is not StepKind.TOOL or not turn):
            # With the agent's own span missing, its steps still have that parent in common.
            is_step = not is_agent and step.kind is not StepKind.OTHER and not tree.parent[step]
            key = (step.trace_id, step.parent_id if is_step else step.span_id, step.agent)
            if key not in siblings:
                siblings[key] = Turn(step.agent, step, turn, via)
                turns.append(siblings[key])
            turn, via = siblings[key], None
        elif via and step.kind in (StepKind.MODEL, StepKind.TOOL):
            # Work inside a tool: perhaps an agent with no span of its own.
            if via not in inside_tool:
                inside_tool[via] = Turn(via.target or via.tool, step, turn, via, named=False)
                turns.append(inside_tool[via])
            turn, via = inside_tool[via], None
        if step.kind in (StepKind.MODEL, StepKind.TOOL, StepKind.RETRIEVAL):
            (_list_for(turn, step) if turn else loose).append(step)
        contexts[step] = _Context(turn, step if step.kind is StepKind.TOOL else via)
    return turns, loose


def _list_for(turn: Turn, step: Step) -> list[Step]:
    if step.kind is StepKind.MODEL:
        return turn.calls
    return turn.tool_steps if step.kind is StepKind.TOOL else turn.retrievals


def _dissolve(turns: list[Turn], loose: list[Step], declaring: set[Step], apart: set[Step]) -> list[Turn]:
    first_callee = {turn.caller: turn for turn in reversed(turns) if turn.caller}
    any_calls = any(turn.calls for turn in turns)
    workers = {(turn.agent, turn.caller, turn.via) for turn in turns if turn.calls}
    kept: dict[Turn, None] = {}
    for turn in turns:
        if turn.caller and turn.caller not in kept:
            is_inner_tool = not turn.caller.named
            turn.via = turn.caller.via if is_inner_tool else turn.via or turn.caller.via
            turn.caller = turn.caller.caller
        has_twin = (turn.agent, turn.caller, turn.via) in workers
        host = turn.caller if turn.caller and turn.caller.step in declaring and not turn.via else None
        if host and same_name(host.agent, turn.agent) and turn.step not in apart:
            # The application marks an agent, and inside that its framework marks it again.
            host.calls += turn.calls
            host.tool_steps += turn.tool_steps
            host.retrievals += turn.retrievals
        elif turn.step in declaring or _is_agent(
            turn, first_callee.get(turn), any_calls=any_calls, has_twin=has_twin
        ):
            kept[turn] = None
        elif turn.named:
            loose += turn.tool_steps + turn.retrievals
        elif turn.via and turn.tool_steps and turn.tool_steps[0].tool == turn.via.tool:
            # One call seen twice, as by a framework and an MCP client. Either may show the failure.
            inner = turn.tool_steps[0]
            if inner.ending is Ending.FAILED and turn.via.ending is Ending.OK:
                turn.via.ending, turn.via.error = inner.ending, inner.error
    return list(kept)


def _is_agent(turn: Turn, callee: Turn | None, *, any_calls: bool, has_twin: bool) -> bool:
    step = turn.step
    if not turn.named:
        # A tool that asks a model once is just a tool.
        declared = turn.via is not None and turn.via.transfer is Mode.DELEGATE
        return bool(turn.calls and (declared or turn.tool_steps))
    if turn.calls:
        return any(call.ending is not Ending.FAILED for call in turn.calls) or step.kind is StepKind.AGENT
    if step.kind is not StepKind.AGENT:
        return False
    if turn.tool_steps:
        return True
    if callee:
        return not any_calls and has_content(step.inputs) and step.inputs != callee.step.inputs
    # An empty span is a turn only where no turn shows more, or where it stands for a remote agent.
    is_empty = not has_content(step.inputs + step.outputs)
    return not is_empty or not (has_twin or (any_calls and step.ending is Ending.FAILED))


def _unnamed_turns(tree: Tree, calls: list[Step], any_named: bool) -> list[Turn]:
    """Beside named agents, a call outside them all is a router or a guard, unless its parent is lost."""
    turns: dict[tuple[str, int], Turn] = {}
    previous, stretch = "", 0
    tops: dict[Step | None, Step] = {}
    for step in tree.steps if calls and any_named else ():
        tops[step] = tops.get(tree.parent[step], step)
    for call in sorted(calls, key=lambda step: step.start):
        if any_named and not tops[call].parent_id:
            continue
        parent = tree.parent[call]
        identity = "".join(texts(call.inputs, Role.SYSTEM))[:_INSTRUCTION_PREFIX] or (
            parent.name if parent else ""
        )
        stretch += (call.trace_id + identity) != previous
        previous = call.trace_id + identity
        turns.setdefault((identity, stretch), Turn("", call, named=False)).calls.append(call)
    # The one turn that has calls below a step, or None where there are several.
    owners: dict[Step, Turn | None] = {}
    for turn in turns.values():
        for call in turn.calls:
            for ancestor in tree.ancestors(call):
                if ancestor in owners and owners[ancestor] in (turn, None):
                    break
                owners[ancestor] = None if ancestor in owners else turn
    names: dict[str, str] = {}
    for earlier, (identity, _) in zip(turns.values(), list(turns)[1:], strict=False):
        if addressee := _addressee(earlier.calls[-1]):
            names.setdefault(identity, addressee)
    taken = set(names.values())
    for (identity, _), turn in turns.items():
        own = _own_spans(turn, tree, owners)
        persona = _PERSONA.match(identity + "\n")
        name = persona[1] if persona else f"agent {len(names) + 1}"
        if own and not any_named:
            turn.step = own[-1]
            name = own[-1].name if own[-1].name not in taken else name
        turn.agent = names.setdefault(identity, name)
        taken.add(turn.agent)
    return list(turns.values())


def _own_spans(turn: Turn, tree: Tree, owners: dict[Step, Turn | None]) -> list[Step]:
    around = takewhile(lambda step: owners[step] is turn, tree.ancestors(turn.step))
    return [step for step in around if tree.parent[step]]


def _addressee(call: Step) -> str:
    """The agent that a model asked to hand over to."""
    for message in call.outputs:
        if found := _TRANSFER_TOOL.fullmatch(message.tool):
            arguments = parse(message.text)
            fields = arguments if isinstance(arguments, dict) else {}
            named = (
                value
                for key, value in fields.items()
                if "agent" in str(key).lower() and isinstance(value, str)
            )
            return (next(named, "") or found[1] or "")[: limits.NAME]
    return ""


def _resume(turns: list[Turn]) -> list[Turn]:
    """A graph runs a node again after each tool call. That is still one turn."""
    kept: list[Turn] = []
    latest: dict[tuple[Turn | None, Step | None], Turn] = {}
    merged: dict[Turn, Turn] = {}
    for turn in turns:
        turn.caller = merged.get(turn.caller, turn.caller) if turn.caller else None
        earlier = latest.get((turn.caller, turn.via))
        if earlier and earlier.agent == turn.agent and _awaits_tool(earlier, turn):
            earlier.calls += turn.calls
            earlier.tool_steps += turn.tool_steps
            earlier.retrievals += turn.retrievals
            merged[turn] = earlier
        else:
            latest[turn.caller, turn.via] = turn
            kept.append(turn)
    for turn in kept:
        turn.caller = merged.get(turn.caller, turn.caller) if turn.caller else None
    return kept


def _awaits_tool(earlier: Turn, turn: Turn) -> bool:
    if not earlier.calls or not turn.calls or turn.calls[0].start < earlier.calls[-1].end:
        return False
    last, given = earlier.calls[-1], turn.calls[0].inputs
    asked = last.wants_tool or any(message.role is Role.CALL for message in last.outputs)
    return asked and (given[-1].role is Role.RESULT if given else last.trace_id == turn.step.trace_id)


def _adopt_steps(turns: list[Turn], loose: list[Step]) -> None:
    """A tool that runs outside any agent belongs to the model call just before it."""
    calls = sorted(((call.start, n) for n, turn in enumerate(turns) for call in turn.calls))
    owners: dict[Step, Turn] = {}
    for step in loose if calls else ():
        at = bisect_right(calls, (step.start, len(turns))) - 1
        if step.kind is StepKind.RETRIEVAL:
            at = min(at + 1, len(calls) - 1)
        if at >= 0:
            owners[step] = turns[calls[at][1]]
            _list_for(owners[step], step).append(step)
    for turn in turns:
        turn.tool_steps.sort(key=lambda step: step.start)
        if turn.via in owners and turn.via and owners[turn.via].calls[0].start < turn.step.start:
            turn.caller = owners[turn.via]
