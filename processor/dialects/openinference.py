"""The OpenInference conventions."""

from typing import Any

from seamline.processor.dialects.content import read_state, set_finish, set_tool_content
from seamline.processor.dialects.messages import read_messages, tool_names, unflatten
from seamline.processor.dialects.model_request import set_settings, set_tools
from seamline.processor.documents import parse, spell
from seamline.processor.spans import Span
from seamline.processor.steps import Gap, Message, Role, Step, StepKind

_KINDS = {
    "LLM": StepKind.MODEL,
    "TOOL": StepKind.TOOL,
    "AGENT": StepKind.AGENT,
    "RETRIEVER": StepKind.RETRIEVAL,
}


def read(span: Span, step: Step) -> None:
    kind = span.text("openinference.span.kind").upper()
    if not kind:
        return
    step.kind = _KINDS.get(kind, StepKind.OTHER)
    step.agent = span.text("agent.name") or step.agent
    given, answered = span.attributes.get("input.value"), span.attributes.get("output.value")
    if step.kind is StepKind.MODEL:
        _read_model_call(span, step, given, answered)
    elif step.kind is StepKind.TOOL:
        step.tool = span.text("tool.name") or step.tool or span.name
        step.call_id = span.text("tool.id", "tool_call.id") or step.call_id
        set_tool_content(step, given, answered)
    elif step.kind is StepKind.RETRIEVAL:
        step.store = span.name
        found = unflatten(span.attributes, "retrieval.documents.")
        step.outputs = (Message(Role.RESULT, spell(found)),) if found else ()
    elif step.kind is StepKind.AGENT:
        step.agent = step.agent or span.text("graph.node.name", "graph.node.id") or span.name
        read_ends(step, given, answered)
    elif not step.parent_id:
        read_ends(step, given, answered)


def read_ends(step: Step, given: Any, answered: Any) -> None:
    if given is not None:
        step.inputs, step.state_in = read_state(given, Role.USER)
    if answered is not None:
        step.outputs, step.state_out = read_state(answered, Role.ASSISTANT)


def _read_model_call(span: Span, step: Step, given: Any, answered: Any) -> None:
    attributes = span.attributes
    inputs = read_messages(unflatten(attributes, "llm.input_messages."), Role.USER)
    outputs = read_messages(unflatten(attributes, "llm.output_messages."), Role.ASSISTANT)
    step.inputs = inputs or step.inputs or read_state(given, Role.USER)[0]
    step.outputs = outputs or step.outputs or read_messages(answered, Role.ASSISTANT)
    schemas = [value for key, value in attributes.items() if key.endswith(".tool.json_schema")]
    step.tools_offered = tool_names(schemas) or step.tools_offered
    step.input_tokens = span.count("llm.token_count.prompt") or step.input_tokens
    step.output_tokens = span.count("llm.token_count.completion") or step.output_tokens
    if not step.input_tokens and not step.output_tokens:
        step.input_tokens = span.count("llm.token_count.total")
    set_finish(step, attributes.get("llm.finish_reason"))
    parsed = parse(attributes.get("llm.invocation_parameters"))
    parameters = parsed if isinstance(parsed, dict) else {}
    step.may_use_tools = bool(step.tools_offered) or parameters.get("tool_choice", "none") != "none"
    set_tools(step, schemas or parameters.get("tools"))
    set_settings(step, parameters)
    if parameters.get("previous_response_id") or parameters.get("conversation"):
        step.gap = Gap.PROVIDER_HELD
