"""Monocle has its own vocabulary, with content in the span events `data.input` and `data.output`."""

from typing import Any

from seamline.processor.dialects.content import set_finish, set_tool_content
from seamline.processor.dialects.messages import read_messages
from seamline.processor.documents import parse, spell
from seamline.processor.spans import Span
from seamline.processor.steps import Message, Mode, Role, Step, StepKind

_KINDS = {
    "inference": StepKind.MODEL,
    "inference.framework": StepKind.MODEL,
    "agentic.invocation": StepKind.AGENT,
    "agentic.tool.invocation": StepKind.TOOL,
    "agentic.mcp.invocation": StepKind.TOOL,
    "agentic.delegation": StepKind.TOOL,
}


def read(span: Span, step: Step) -> None:
    kind = span.text("span.type")
    if kind not in _KINDS or "entity.1.type" not in span.attributes:
        return
    step.kind = _KINDS[kind]
    step.conversation_id = step.conversation_id or span.text("scope.agentic.session")
    data = Span("", {key: value for event in span.events for key, value in event.attributes.items()})
    given, answered = data.attributes.get("input"), data.attributes.get("response")
    if step.kind is StepKind.TOOL:
        step.tool = span.text("entity.1.name") or span.name
        set_tool_content(step, given, answered)
        if kind == "agentic.delegation":
            step.transfer, step.target = Mode.TRANSFER, span.text("entity.1.to_agent")
        return
    step.inputs, step.outputs = _messages(given, Role.USER), _messages(answered, Role.ASSISTANT)
    if step.kind is StepKind.AGENT:
        step.agent = span.text("entity.1.name")
    else:
        step.input_tokens, step.output_tokens = data.count("prompt_tokens"), data.count("completion_tokens")
        step.model = span.text("entity.2.name")
        step.provider = span.text("entity.1.type").removeprefix("inference.")
        set_finish(step, data.text("finish_reason"))


def _messages(value: Any, role: Role) -> tuple[Message, ...]:
    """A message is an object with one field, named for its role."""
    parsed = parse(value)
    found: tuple[Message, ...] = ()
    for item in map(parse, parsed) if isinstance(parsed, list) else [parsed]:
        if isinstance(item, dict) and len(item) == 1:
            ((name, content),) = item.items()
            found += read_messages({"role": name, "content": content}, role)
        elif item:
            found += (Message(role, spell(item)),)
    return found
