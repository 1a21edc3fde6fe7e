"""Google's Agent Development Kit, in its current schema and its legacy one."""

from typing import Any

from seamline.processor.dialects.content import set_finish, set_tool_content
from seamline.processor.dialects.messages import read_messages, result_text, tool_names
from seamline.processor.dialects.model_request import set_settings, set_tools
from seamline.processor.documents import parse, spell
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.spans import Span
from seamline.processor.steps import Message, Mode, Role, Step, StepKind

_PREFIX = "gcp.vertex.agent."
_MODES = {"AgentTool": Mode.DELEGATE, "TransferToAgentTool": Mode.TRANSFER}
# With capture off, these stand where the content would be.
_PLACEHOLDERS = ("{}", "N/A", "<not serializable>")
_QUOTE = lazy_regex(
    r"\[[^\]\n]{1,200}\] (?:(said)|called tool `([^`\n]{1,200})` with parameters"
    r"|`([^`\n]{1,200})` tool returned result):\s{0,9}"
)
_MARKERS = lazy_regex(r"\n?<<<(?:BEGIN|END)_QUOTED_AGENT_CONTENT>>>\n?")


def read(span: Span, step: Step) -> None:
    request = _content(span, "llm_request")
    if step.kind is StepKind.TOOL:
        step.transfer = step.transfer or _MODES.get(span.text("gen_ai.tool.type"))
        set_tool_content(step, _content(span, "tool_call_args"), _content(span, "tool_response"))
    elif isinstance(request, dict) and not step.inputs:
        step.kind = StepKind.MODEL
        config = request["config"] if isinstance(request.get("config"), dict) else {}
        step.inputs = read_messages(config.get("system_instruction"), Role.SYSTEM)
        step.inputs += read_messages(request.get("contents"), Role.USER)
        declared = [
            each for tool in _objects(config, "tools") for each in _objects(tool, "function_declarations")
        ]
        step.tools_offered = tool_names(declared)
        set_tools(step, declared)
        set_settings(step, config)
        if isinstance(response := _content(span, "llm_response"), dict):
            step.outputs = read_messages(response.get("content"), Role.ASSISTANT)
            set_finish(step, response.get("finish_reason"))
    step.conversation_id = step.conversation_id or span.text(_PREFIX + "session_id")
    if step.kind in (StepKind.MODEL, StepKind.LOG):
        _keep_result_wrappers(span, request, step)
    if any(message.text.startswith("For context:") for message in step.inputs):
        step.inputs_as_sent = step.inputs_as_sent or step.inputs
        step.inputs = tuple(_unquoted(message) for message in step.inputs if not _is_preamble(message))


def _content(span: Span, name: str) -> Any:
    text = span.text(_PREFIX + name)
    return parse(text) if text and text not in _PLACEHOLDERS else None


def _objects(holder: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = holder.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _keep_result_wrappers(span: Span, request: Any, step: Step) -> None:
    """A tool's answer that is no object reaches the model as `{"result": answer}`."""
    holders = (span.attributes, *(event.attributes for event in span.events))
    own = next((each for each in holders if _PREFIX + "invocation_id" in each), None)
    if own is None or not any(message.role is Role.RESULT for message in step.inputs):
        return
    given = own.get("gen_ai.input.messages") or (request.get("contents") if isinstance(request, dict) else "")
    if isinstance(given, str) and '"result"' not in given:
        return
    parts = (part for each in _objects({"all": parse(given)}, "all") for part in _objects(each, "parts"))
    answers = (part.get("function_response") or part for part in parts)
    responses = (each.get("response") for each in answers if isinstance(each, dict))
    if wrapped := {
        result_text(r): spell(r) for r in responses if isinstance(r, dict) and r.keys() == {"result"}
    }:
        step.inputs_as_sent = tuple(
            each._replace(text=wrapped.get(each.text, each.text)) if each.role is Role.RESULT else each
            for each in step.inputs
        )


def _is_preamble(message: Message) -> bool:
    return (
        message.role is Role.USER
        and message.text.startswith("For context:")
        and not _QUOTE.search(message.text)
    )


def _unquoted(message: Message) -> Message:
    """Other agents' turns are rewritten with the role `user`. None of that is the user speaking."""
    quote = _QUOTE.match(message.text) if message.role is Role.USER else None
    if not quote:
        return message
    role = Role.ASSISTANT if quote[1] else Role.CALL if quote[2] else Role.RESULT
    return Message(role, _MARKERS.sub("", message.text[quote.end() :]), quote[2] or quote[3] or "")
