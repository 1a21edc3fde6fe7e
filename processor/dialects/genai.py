"""The OpenTelemetry GenAI conventions, in their current and their older spellings."""

from seamline.processor.dialects.content import set_finish, set_tool_content
from seamline.processor.dialects.messages import read_messages, tool_names, unflatten
from seamline.processor.dialects.model_request import read_genai
from seamline.processor.documents import parse, spell
from seamline.processor.spans import Attributes, Span
from seamline.processor.steps import Gap, Message, Mode, Role, Step, StepKind

_KINDS = {
    "chat": StepKind.MODEL,
    "generate_content": StepKind.MODEL,
    "text_completion": StepKind.MODEL,
    "execute_tool": StepKind.TOOL,
    "invoke_agent": StepKind.AGENT,
    "retrieval": StepKind.RETRIEVAL,
    "search_memory": StepKind.RETRIEVAL,
}
_MODES = {"pass_control": Mode.TRANSFER, "return_to_caller": Mode.DELEGATE}


def read(span: Span, step: Step) -> None:
    attributes = span.attributes
    operation = span.text("gen_ai.operation.name")
    step.kind = _KINDS.get(operation) or (step.kind if operation else _unnamed_kind(span) or step.kind)
    if step.kind is not StepKind.OTHER:
        step.agent = span.text("gen_ai.agent.name")
    if step.kind is StepKind.AGENT:
        named = span.name.removeprefix(operation).strip()
        step.agent = step.agent or named or span.text("gen_ai.agent.id")
    if step.kind is StepKind.TOOL:
        step.tool = span.text("gen_ai.tool.name") or span.name.rpartition(" ")[2]
        step.call_id = span.text("gen_ai.tool.call.id")
        step.transfer = _MODES.get(span.text("gen_ai.transfer.mode"))
        step.target = span.text(
            "gen_ai.transfer.target.name", "gen_ai.agent.handoff.target.name", "gen_ai.handoff.to_agent"
        )
        set_tool_content(
            step, attributes.get("gen_ai.tool.call.arguments"), attributes.get("gen_ai.tool.call.result")
        )
    elif step.kind is StepKind.RETRIEVAL:
        step.store = span.text("gen_ai.memory.store.id", "gen_ai.data_source.id") or span.name
        found = attributes.get("gen_ai.memory.records") or attributes.get("gen_ai.retrieval.documents")
        step.outputs = (Message(Role.RESULT, spell(found)),) if found else ()
    elif operation or step.kind is StepKind.MODEL:
        read_chat(attributes, step)
    step.input_tokens = span.count("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens")
    step.output_tokens = span.count("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens")
    if span.text("gen_ai.request.previous_response.id", "gen_ai.request.previous_response_id"):
        step.gap = Gap.PROVIDER_HELD
    if "gen_ai.input.messages_ref" in attributes and "gen_ai.input.messages" not in attributes:
        step.gap = Gap.EXTERNAL


def read_chat(attributes: Attributes, step: Step) -> None:
    """Add the messages that a span, a span event or a log record holds in its attributes."""
    instructions = read_messages(attributes.get("gen_ai.system_instructions"), Role.SYSTEM)
    inputs = attributes.get("gen_ai.input.messages") or attributes.get("gen_ai.prompt")
    outputs = parse(attributes.get("gen_ai.output.messages") or attributes.get("gen_ai.completion"))
    if inputs is None and outputs is None:
        inputs, outputs = unflatten(attributes, "gen_ai.prompt."), unflatten(attributes, "gen_ai.completion.")
    step.inputs += instructions + read_messages(inputs, Role.USER)
    step.outputs += read_messages(outputs, Role.ASSISTANT)
    if isinstance(outputs, list):
        set_finish(step, [item.get("finish_reason") for item in outputs if isinstance(item, dict)])
    set_finish(step, attributes.get("gen_ai.response.finish_reasons"))
    if attributes.get("gen_ai.conversation.compacted") is True:
        step.inputs = (Message(Role.ATTACHMENT, ""), *step.inputs)
    offered = attributes.get("gen_ai.tool.definitions") or attributes.get("gen_ai.agent.tools")
    step.tools_offered = tool_names(offered) or step.tools_offered
    step.may_use_tools = bool(step.tools_offered)
    read_genai(attributes, step)


def _unnamed_kind(span: Span) -> StepKind | None:
    """Instrumentations from before `gen_ai.operation.name` say what a span is only by its other keys."""
    if span.text("gen_ai.tool.name") or span.text("mcp.method.name") == "tools/call":
        return StepKind.TOOL
    if span.text("gen_ai.request.model") and "embed" not in span.name.lower():
        return StepKind.MODEL
    return StepKind.AGENT if span.text("gen_ai.agent.name") else None
