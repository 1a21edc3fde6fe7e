"""Habits that many frameworks share, whatever vocabulary they are recorded in."""

import re

from seamline.processor.documents import parse, spell
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.spans import Span
from seamline.processor.steps import Ending, Message, Role, Step, StepKind

# A span named for a method call: `billing.run`, `agent_run [billing]`, `Agent: billing`, `sdk.call billing`.
_AROUND_NAME = lazy_regex(
    r"^(?:(?:invoke|run|execute)[_ ]agent[: ]+|agent[_ ]run[: ]+|agent: ?)\[?|\]$"
    r"|^(?-i:[a-z]\w{0,40}(?:\.[a-z]\w{0,40}){1,4}) (?=\S)"
    r"|\._?a?(?:run|invoke|call|execute|kickoff|stream|step|chat|generate|respond|reply|agent)\w{0,20}$",
    re.I,
)
# A swarm that has no agent spans still keeps whose turn it is in its state.
_WHOSE_TURN = lazy_regex(r"(?:current|active)_?agent(?:_?name)?\\?[\"']?\s?[:=]\s?\\?[\"']([\w .-]{1,80})")
_ANSWER_TOOLS = {"final_answer", "final_result", "final_output", "final_response", "submit_answer", "finish"}


def read(span: Span, step: Step) -> None:
    if step.kind is StepKind.AGENT and step.agent == span.name:
        step.agent = _AROUND_NAME.sub("", step.agent) or step.agent
    elif step.kind is StepKind.OTHER and step.parent_id and not step.agent:
        state = span.text("input.value")
        if "_agent" in state and (found := _WHOSE_TURN.findall(state)):
            step.agent = found[-1]
    elif step.kind is StepKind.TOOL and step.tool in _ANSWER_TOOLS:
        step.kind = StepKind.OTHER
        step.outputs = tuple(map(_answer, step.inputs))
    if step.kind is StepKind.MODEL and any(message.tool in _ANSWER_TOOLS for message in step.outputs):
        step.outputs = tuple(map(_answer, step.outputs))
        step.wants_tool = False


def gives_answer(step: Step) -> bool:
    """Whether this is the span of a tool by which an agent ends its turn. Its output is the answer."""
    return step.kind is StepKind.OTHER and step.tool in _ANSWER_TOOLS and step.ending is Ending.OK


def _answer(message: Message) -> Message:
    """Some agents end their turn by calling a tool with the answer."""
    if message.tool not in _ANSWER_TOOLS:
        return message
    arguments = parse(message.text)
    is_single = isinstance(arguments, dict) and len(arguments) == 1
    return Message(Role.ASSISTANT, spell(next(iter(arguments.values()))) if is_single else message.text)
