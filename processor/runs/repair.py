"""Mending steps before they are read as a run. Steps are copied, never changed: the record holds them too."""

from collections.abc import Iterable
from itertools import pairwise

from seamline.processor.dialects.gaps import has_content
from seamline.processor.dialects.model_request import take_fuller
from seamline.processor.runs.tree import Tree
from seamline.processor.steps import Ending, Gap, Operation, Step, StepKind

_LATEST = 2**64 - 1


def repaired(steps: Iterable[Step]) -> Tree:
    tree = Tree(step.copy() for step in steps)
    moved = _align_clocks(tree)
    _merge_nested_calls(tree)
    _merge_twin_calls(tree)
    _drop_preparations(tree)
    _clear_false_cuts(tree)
    return Tree(tree.steps) if moved else tree


def _align_clocks(tree: Tree) -> bool:
    """A span from another process that starts before its parent, or long after, has a skewed clock."""
    shifts: dict[Step, int] = {}
    for step in tree.steps:
        parent = tree.parent[step]
        shift = shifts.get(parent, 0) if parent else 0
        if parent and parent.source.resource != step.source.resource:
            room = (parent.end - parent.start) - (step.end - step.start)
            outside = step.start < parent.start or (step.end > parent.end and room >= 0)
            # A message waits in a queue for as long as it likes.
            outside &= parent.operation is not Operation.SEND or step.start < parent.start
            shift = parent.start + max(room, 0) // 2 - step.start if outside else 0
        if shift:
            shifts[step] = shift
            step.start, step.end = (min(max(0, time + shift), _LATEST) for time in (step.start, step.end))
    return bool(shifts)


def _merge_nested_calls(tree: Tree) -> None:
    """A framework and its model client may each record a call, one span inside the other."""
    below: dict[Step, list[Step]] = {}
    inside: set[Step] = set()
    for step in tree.steps:
        if step.kind is StepKind.MODEL or tree.parent[step] in inside:
            inside.add(step)
    for step in filter(inside.__contains__, reversed(tree.steps)):
        inner = [call for child in tree.children[step] for call in below.pop(child, ())]
        if step.kind is StepKind.MODEL:
            answered = [call for call in inner if call.ending is not Ending.FAILED]
            if len(answered) > 1:
                # It wraps a whole loop of calls, and repeats their usage.
                step.kind = StepKind.OTHER
            else:
                for call in answered or inner[-1:]:
                    _absorb(step, call)
                for call in inner:
                    call.kind = StepKind.OTHER
                inner = [step]
        if inner and step.kind in (StepKind.MODEL, StepKind.OTHER):
            below[step] = inner


def _merge_twin_calls(tree: Tree) -> None:
    """Two instrumentations may also record one call side by side, when one does not set the context."""
    previous: Step | None = None
    for call in sorted((s for s in tree.steps if s.kind is StepKind.MODEL), key=lambda step: step.start):
        if previous and _are_twins(previous, call):
            _absorb(previous, call)
            call.kind = StepKind.OTHER
        else:
            previous = call


def _drop_preparations(tree: Tree) -> None:
    """Some instrumentations also mark the method that builds a request as a model call."""
    for children in tree.children.values():
        for one, other in pairwise(child for child in children if child.kind is StepKind.MODEL):
            is_idle = (
                not one.input_tokens + one.output_tokens and one.ending is Ending.OK and not one.wants_tool
            )
            if (
                is_idle
                and other.input_tokens
                and one.name != other.name
                and one.instrumentation == other.instrumentation
            ):
                one.kind = StepKind.OTHER


def _clear_false_cuts(tree: Tree) -> None:
    """A length limit holds for a whole process. If a longer value got through, the app made the cut."""
    longest: dict[bytes, int] = {}
    for step in tree.steps:
        longest[step.source.resource] = max(longest.get(step.source.resource, 0), step.longest_value)
    for step in tree.steps:
        if step.gap is Gap.CUT and step.longest_value < longest[step.source.resource]:
            step.gap = None


def _are_twins(one: Step, other: Step) -> bool:
    if one.instrumentation == other.instrumentation or other.start >= one.end:
        return False
    tokens = (one.input_tokens, one.output_tokens)
    if all(tokens):
        # Only one of the two may count the cached tokens, or the reasoning.
        return not (_inputs(one).isdisjoint(_inputs(other)) or _outputs(one).isdisjoint(_outputs(other)))
    return has_content(one.outputs) and [m.text for m in one.outputs] == [m.text for m in other.outputs]


def _inputs(call: Step) -> set[int]:
    return {call.input_tokens, call.input_tokens - call.cache_read_tokens - call.cache_write_tokens}


def _outputs(call: Step) -> set[int]:
    return {call.output_tokens, call.output_tokens - call.reasoning_tokens}


def _absorb_usage(kept: Step, twin: Step) -> None:
    """The twin is left with none, so that nothing can count it again."""
    if not kept.input_tokens or (
        twin.input_tokens > kept.input_tokens and kept.input_tokens in _inputs(twin)
    ):
        kept.input_tokens = twin.input_tokens
    if not kept.output_tokens or (
        twin.output_tokens > kept.output_tokens and kept.output_tokens in _outputs(twin)
    ):
        kept.output_tokens = twin.output_tokens
    kept.cache_read_tokens = kept.cache_read_tokens or twin.cache_read_tokens
    kept.cache_write_tokens = kept.cache_write_tokens or twin.cache_write_tokens
    kept.reasoning_tokens = kept.reasoning_tokens or twin.reasoning_tokens
    kept.cost = kept.cost if kept.cost or twin.cost is None else twin.cost
    # A framework may give an alias, and its own name. The client knows what it called.
    kept.model, kept.provider = twin.model or kept.model, twin.provider or kept.provider
    twin.input_tokens = twin.output_tokens = 0
    twin.cost = None


def _absorb(kept: Step, twin: Step) -> None:
    # The span with the usage is the one nearest to the model.
    nearer = twin.input_tokens > 0 and not kept.input_tokens
    if has_content(twin.inputs) and (nearer or not has_content(kept.inputs) or (kept.gap and not twin.gap)):
        kept.inputs, kept.gap, kept.from_logs = twin.inputs, twin.gap, twin.from_logs
        kept.inputs_as_sent = twin.inputs_as_sent
    if twin.outputs and (nearer or not has_content(kept.outputs)):
        kept.outputs = twin.outputs
    if kept.input_tokens and not kept.output_tokens and twin.output_tokens:
        # It had only a total.
        kept.input_tokens = twin.input_tokens
    _absorb_usage(kept, twin)
    if twin.ending is Ending.TOKEN_LIMIT:
        kept.ending = twin.ending
    kept.agent = kept.agent or twin.agent
    kept.tools_offered = kept.tools_offered or twin.tools_offered
    take_fuller(kept, twin)
    kept.wants_tool |= twin.wants_tool
