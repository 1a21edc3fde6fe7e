"""GenAI content that comes as events: on the span itself, or as log records that name it."""

from typing import Any

from seamline.processor.dialects.content import set_finish
from seamline.processor.dialects.evaluations import EVENT as EVALUATION
from seamline.processor.dialects.genai import read_chat
from seamline.processor.dialects.messages import read_messages, result_text
from seamline.processor.dialects.model_request import take_fuller
from seamline.processor.documents import parse, spell
from seamline.processor.spans import Attributes, Span
from seamline.processor.steps import Ending, Message, Role, Step, StepKind

_MESSAGE_EVENTS = {
    "gen_ai.system.message": Role.SYSTEM,
    "gen_ai.user.message": Role.USER,
    "gen_ai.assistant.message": Role.ASSISTANT,
    "gen_ai.tool.message": Role.RESULT,
}
_CHOICE = "gen_ai.choice"
_WHOLE_CALL_EVENTS = {
    "gen_ai.client.inference.operation.details",
    "gen_ai.content.prompt",
    "gen_ai.content.completion",
}


def is_content(name: str) -> bool:
    return name in _MESSAGE_EVENTS or name == _CHOICE or name in _WHOLE_CALL_EVENTS


def is_about_span(name: str) -> bool:
    """Whether analysis has a use for a log record of this name."""
    return is_content(name) or name == EVALUATION


def read(span: Span, step: Step) -> None:
    events = [event for event in span.events if is_content(event.name)]
    if not events or (step.kind is StepKind.OTHER and step.parent_id):
        return
    heard = Step(step.trace_id, step.span_id)
    for event in events:
        read_event(event.name, event.attributes, event.attributes.get("gen_ai.event.content"), heard)
    if step.kind is StepKind.TOOL:
        # On a tool's span, the first message holds the arguments and the choice holds the result.
        heard.inputs = tuple(Message(Role.CALL, m.text, step.tool, step.call_id) for m in heard.inputs[:1])
        heard.outputs = tuple(
            Message(Role.RESULT, m.text, step.tool, step.call_id) for m in heard.outputs[:1]
        )
    fill(step, heard)


def read_event(name: str, attributes: Attributes, body: Any, step: Step) -> None:
    """Add what one event says. Its fields are in its body or, on a span, in its attributes."""
    parsed = parse(body)
    fields: dict[str, Any] = dict(parsed if isinstance(parsed, dict) else attributes)
    if name in _WHOLE_CALL_EVENTS:
        read_chat({**attributes, **fields}, step)
    elif name == _CHOICE:
        reply = fields.get("message", fields.get("content"))
        step.outputs += read_messages(
            {"role": "assistant", **reply} if isinstance(reply, dict) else reply, Role.ASSISTANT
        )
        if "tool_calls" in fields:
            step.outputs += read_messages(
                {"role": "assistant", "tool_calls": parse(fields["tool_calls"]), "content": ""},
                Role.ASSISTANT,
            )
        set_finish(step, fields.get("finish_reason"))
    else:
        step.inputs += _message(_MESSAGE_EVENTS[name], fields, body if isinstance(parsed, str) else None)


def fill(step: Step, heard: Step) -> None:
    """Give a step what its events say, where its own attributes did not."""
    if not any(message.text for message in step.inputs if message.role is not Role.SYSTEM):
        instructed = any(message.role is Role.SYSTEM for message in heard.inputs)
        own = () if instructed else tuple(m for m in step.inputs if m.role is Role.SYSTEM)
        step.inputs = own + heard.inputs if heard.inputs else step.inputs
        step.inputs_as_sent = own + heard.inputs_as_sent if heard.inputs_as_sent else ()
    if not any(message.text for message in step.outputs):
        step.outputs = heard.outputs or step.outputs
    step.tools_offered = step.tools_offered or heard.tools_offered
    take_fuller(step, heard)
    step.wants_tool |= heard.wants_tool
    if step.ending is Ending.OK:
        step.ending = heard.ending


def _message(role: Role, fields: dict[str, Any], plain_body: str | None) -> tuple[Message, ...]:
    content = fields.get("content", plain_body)
    messages = read_messages(content, role)
    if role is Role.RESULT and not any(message.call_id for message in messages):
        return (Message(role, result_text(content), "", spell(fields.get("id"))),)
    calls = parse(fields.get("tool_calls"))
    return messages + (read_messages({"role": "assistant", "tool_calls": calls}, role) if calls else ())
