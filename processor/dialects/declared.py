"""What an application declares in the handoff conventions, with Seamline's SDK or any other."""

from typing import Any

from seamline.processor.documents import parse, spell
from seamline.processor.spans import Span
from seamline.processor.steps import Message, Operation, Role, Step, StepKind
from seamline.semconv import attributes as keys

_OPERATIONS = {operation.value: operation for operation in Operation}
_NAMESPACE = keys.OPERATION_NAME.partition(".")[0] + "."
_GIVEN = {
    Operation.TASK: keys.GOAL_TEXT,
    Operation.SEND: keys.SENDER_STATE,
    Operation.RECEIVE: keys.RECEIVER_STATE,
}
_KEPT_APART = {*_GIVEN.values(), keys.MESSAGE_PAYLOAD, keys.OPERATION_NAME, keys.CORRELATION_ID}
_FLAGS = (keys.MESSAGE_STOPPED, keys.AUTHORIZATION_ALLOWED, keys.EFFECT_CONFIRMED)


def read(span: Span, step: Step) -> None:
    attributes = span.attributes
    if step.kind is StepKind.AGENT:
        step.instance = span.text("gen_ai.agent.id")
    elif step.kind is StepKind.TOOL:
        step.side_effect = _flag(attributes.get(keys.TOOL_SIDE_EFFECT))
        step.customer_facing = bool(_flag(attributes.get(keys.TOOL_CUSTOMER_FACING)))
        step.checkpoint = span.text(keys.TOOL_CHECKPOINT)
        needed = parse(attributes.get(keys.TOOL_PERMISSIONS)) or []
        step.permissions = tuple(map(spell, needed if isinstance(needed, list) else [needed]))
    if not (operation := _OPERATIONS.get(span.text(keys.OPERATION_NAME))):
        return
    step.kind, step.operation, step.agent = StepKind.DECLARATION, operation, ""
    step.instance = span.text(keys.AGENT_INSTANCE)
    step.inputs = _message(Role.USER, attributes.get(_GIVEN.get(operation, "")))
    step.outputs = _message(Role.ASSISTANT, attributes.get(keys.MESSAGE_PAYLOAD))
    said = {key: value for key, value in attributes.items() if key.startswith(_NAMESPACE)}
    said.update({key: _flag(said[key]) for key in _FLAGS if key in said})
    step.declaration = spell({key: value for key, value in said.items() if key not in _KEPT_APART})


def _message(role: Role, value: Any) -> tuple[Message, ...]:
    return (Message(role, text),) if (text := spell(value)) else ()


def _flag(value: Any) -> bool | None:
    """Some backends export every attribute as a string."""
    return {"true": True, "false": False}.get(str(value).lower())
