"""Matching a turn's tool spans with the calls that its model asked for and the results it was given.

Any of the three can be missing, and call ids often are.
"""

import re
from bisect import bisect_right

from seamline.processor.documents import canonical, strings
from seamline.processor.facts.words import name_words, squash
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Action, Turn, texts
from seamline.processor.steps import Message, Role, Step

_ROUTING = lazy_regex(
    r"transfer|hand ?(?:off|over)|delegat|route|assign|escalat|switch|forward|go ?to|pass to"
)


def find_actions(turn: Turn) -> list[Action]:
    actions: list[Action] = []
    spans, taken = turn.tool_steps, 0
    for position, call in enumerate(turn.calls):
        following = turn.calls[position + 1] if position + 1 < len(turn.calls) else None
        # On a clock that counts milliseconds, a quick tool starts in the same tick as the call after it.
        end = bisect_right(spans, following.start, key=lambda span: span.start) if following else len(spans)
        nearby, taken = spans[taken:end], max(taken, end)
        asked = [message for message in call.outputs if message.role is Role.CALL]
        results = _new_results(call, following) if following else []
        for message in asked:
            span = _take_span(nearby, message, call)
            action = _from_span(turn, span) if span else Action(turn, message.tool, call)
            action.asked_by, action.tool = call, message.tool or action.tool
            action.arguments = message.text or action.arguments
            action.seen = _take_result(results, message)
            action.result = action.result or action.seen or ""
            actions.append(action)
        for span in nearby:
            actions.append(_from_span(turn, span))
            actions[-1].asked_by = call if span.start >= call.start else None
    actions += [_from_span(turn, span) for span in spans[taken:]]
    return sorted(actions, key=lambda action: action.start)


def names(action: Action, agent: str) -> bool:
    """Whether a tool call is addressed to an agent."""
    return squash(agent) in addressees(action)


def addressees(action: Action) -> frozenset[str]:
    """Every name, squashed, that a tool call could be addressing."""
    if action.step.target:
        return frozenset([squash(action.step.target)])
    return _named_by_tool(action.tool) | _named_by_arguments(action.arguments)


@by_text
def _named_by_tool(tool: str) -> frozenset[str]:
    tails = {squash(tool), *map(squash, _tails(tool))}
    bare = {tail.removesuffix("agent") for tail in tails} if name_words(tool)[-1:] == ["agent"] else ()
    return frozenset(tails.union(bare))


@by_text
def _named_by_arguments(arguments: str) -> frozenset[str]:
    return frozenset(squash(part) for part in strings(arguments) if len(part) < 100)


def is_routing(action: Action) -> bool:
    return bool(action.step.transfer or _ROUTING.search(" ".join(name_words(action.tool))))


def _tails(tool: str) -> list[str]:
    return [tool[boundary.end() :] for boundary in re.finditer(r"[\W_]|(?<=[a-z])(?=[A-Z])", tool)]


def _from_span(turn: Turn, span: Step) -> Action:
    return Action(turn, span.tool, span, None, "".join(texts(span.inputs)), "".join(texts(span.outputs)))


def _take_span(spans: list[Step], message: Message, call: Step) -> Step | None:
    found = next((span for span in spans if span.call_id and span.call_id == message.call_id), None)
    if not found:
        name = squash(message.tool)
        named = [
            span
            for span in spans
            if span.start >= call.start
            and (squash(span.tool) == name or (span.target and name.endswith(squash(span.target))))
        ]
        wanted = canonical(message.text) if len(named) > 1 else ""
        alike = (span for span in named if not wanted or canonical("".join(texts(span.inputs))) == wanted)
        found = next(alike, named[0] if named else None)
    if found:
        spans.remove(found)
    return found


def _new_results(call: Step, following: Step) -> list[Message]:
    results = [message for message in following.inputs if message.role is Role.RESULT]
    asked = sum(message.role is Role.CALL for message in call.outputs)
    return results[-asked:] if asked else []


def _take_result(results: list[Message], message: Message) -> str | None:
    by_id = (result for result in results if result.call_id and result.call_id == message.call_id)
    by_name = (r for r in results if not (r.call_id and message.call_id) and r.tool in ("", message.tool))
    found = next(by_id, None) or next(by_name, None)
    if found is None:
        return None
    results.remove(found)
    return found.text
