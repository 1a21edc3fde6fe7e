"""Chat messages in any provider's shape, read into flat `Message`s.

Instrumentations often record the provider's own request, so this goes by shape, not by source:
OpenTelemetry GenAI parts, OpenAI chat and Responses items, Anthropic, Bedrock and Gemini blocks,
and serialised LangChain messages.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from seamline.processor.documents import MAX_DEPTH, parse, spell
from seamline.processor.spans import Attributes
from seamline.processor.steps import Message, Role

_ROLES = {
    "system": Role.SYSTEM,
    "developer": Role.SYSTEM,
    "user": Role.USER,
    "human": Role.USER,
    "assistant": Role.ASSISTANT,
    "ai": Role.ASSISTANT,
    "model": Role.ASSISTANT,
    "agent": Role.ASSISTANT,
    "chatbot": Role.ASSISTANT,
    "tool": Role.RESULT,
    "function": Role.RESULT,
    "tool-response": Role.RESULT,
    "tool-call": Role.CALL,
}
_CALL_TYPES = {"tool_call", "tool-call", "tool_use", "function_call", "function", "server_tool_call"}
_RESULT_TYPES = {
    "tool_call_response",
    "tool_result",
    "tool-result",
    "function_call_output",
    "server_tool_call_response",
}
_SILENT_TYPES = {"reasoning", "thinking", "redacted_thinking"}
_PLAIN_TYPES = {"text", "json"}
_WRAPPED_CALLS = ("toolUse", "function_call", "functionCall", "tool_call")
_WRAPPED_RESULTS = ("toolResult", "function_response", "functionResponse")
_ATTACHMENTS = {"image", "image_url", "inline_data", "inlineData", "file_data", "document", "audio", "video"}
_BLOCK_TYPES = _CALL_TYPES | _RESULT_TYPES | _SILENT_TYPES
_WRAPPERS = frozenset(_WRAPPED_CALLS + _WRAPPED_RESULTS)
_ID_KEYS = ("tool_call_id", "call_id", "toolUseId", "tool_use_id", "toolCallId", "id")


def read_messages(value: Any, role: Role) -> tuple[Message, ...]:
    """`value` is a message, a block, a list of either, JSON of any of these, or plain text."""
    parsed = parse(value)
    items = parsed if isinstance(parsed, list) else [parsed]
    if not any(map(is_message, items)) and not all(map(_is_chat, items)):
        return (Message(role, spell(value)),) if value else ()
    return tuple(_read(items, role, 0))


def is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    body = _opened(value)
    return _role(body) is not None and not {"content", "contents", "parts", "tool_calls"}.isdisjoint(body)


def result_text(value: Any) -> str:
    """What a tool answered, without the wrapping that a framework put around it."""
    for _ in range(4):
        value = _unquoted(value)
        parsed = parse(value)
        if isinstance(parsed, list) and parsed and all(map(_is_text_block, parsed)):
            return "\n".join(spell(_first(block, "text", "content", "json")) for block in parsed)
        if isinstance(parsed, dict) and parsed.keys() == {"type", "value"} and _kind(parsed) in _PLAIN_TYPES:
            parsed = {"output": parsed["value"]}
        if isinstance(parsed, dict) and "raw_output" in parsed and not parsed.get("is_error"):
            parsed = {"output": parsed["raw_output"]}
        if not (isinstance(parsed, dict) and len(parsed) == 1 and parsed.keys() & {"result", "output"}):
            break
        (value,) = parsed.values()
    return spell(value)


def unflatten(attributes: Attributes, prefix: str) -> list[Any]:
    """The list that keys such as `<prefix>0.message.role` were flattened from."""
    root: dict[str, Any] = {}
    for key, value in attributes.items():
        # Some exporters write every key of a message, with no value for those that it lacks.
        if key.startswith(prefix) and value is not None:
            *path, last = key[len(prefix) :].split(".", 8)
            node = root
            for name in path:
                if not isinstance(inner := node.get(name), dict):
                    inner = node[name] = {}
                node = inner
            node.setdefault(last, value)
    listed = _lists(root)
    return listed if isinstance(listed, list) else []


def tool_names(definitions: Any) -> tuple[str, ...]:
    parsed = parse(definitions)
    names: list[str] = []
    for item in map(parse, parsed) if isinstance(parsed, list) else ():
        if isinstance(item, dict):
            inner = item.get("function")
            item = (inner if isinstance(inner, dict) else item).get("name")
        if item and isinstance(item, str):
            names.append(item)
    return tuple(names)


def _unquoted(value: Any) -> Any:
    """An instrumentation that serialises everything also puts quotes and escapes around a string."""
    if isinstance(value, str) and len(value) > 2 and value[0] == value[-1] == '"':
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(value)
    return value


def _lists(node: dict[str, Any]) -> Any:
    opened = {key: _lists(value) if isinstance(value, dict) else value for key, value in node.items()}
    if node and all(map(str.isdecimal, node)) and max(map(len, node)) < 9:
        return [opened[key] for key in sorted(node, key=int)]
    return opened


def _first(item: dict[str, Any], *keys: str) -> Any:
    for key in keys:
        if (value := item.get(key)) is not None:
            return value
    return None


def _kind(item: dict[str, Any]) -> str:
    kind = item.get("type")
    return kind if isinstance(kind, str) else ""


def _is_text_block(item: Any) -> bool:
    return isinstance(item, dict) and (_kind(item) == "text" or item.keys() in ({"text"}, {"json"}))


def _is_chat(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    kind = _kind(item)
    return (
        _is_text_block(item)
        or kind in _BLOCK_TYPES
        or not _WRAPPERS.isdisjoint(item)
        or (len(item) == 1 and not _ATTACHMENTS.isdisjoint(item))
    )


def _opened(item: dict[str, Any]) -> dict[str, Any]:
    if "role" in item or "content" in item:
        return item
    for key in ("message", "message_content", "kwargs", "data"):
        if isinstance(inner := item.get(key), dict):
            return {"type": item.get("type"), **inner} if key == "data" else inner
    return item


def _role(item: dict[str, Any]) -> Role | None:
    name = item.get("role") or item.get("type")
    return _ROLES.get(name.lower().rpartition(".")[2]) if isinstance(name, str) else None


def _read(value: Any, role: Role, depth: int) -> Iterator[Message]:
    if value is None:
        return
    if depth > MAX_DEPTH:
        yield Message(role, spell(value))
    elif isinstance(value, list):
        for item in value:
            yield from _read(item, role, depth + 1)
    elif not isinstance(value, dict):
        yield Message(role, spell(value))
    else:
        item = _opened(value)
        if "role" in item or "parts" in item or "tool_calls" in item or (_role(item) and "content" in item):
            yield from _message(item, _role(item) or role, depth)
        else:
            yield from _block(item, role)


def _message(item: dict[str, Any], role: Role, depth: int) -> Iterator[Message]:
    content = _first(item, "parts", "contents", "content")
    if role is Role.RESULT and not _has_other_blocks(content):
        if "contents" in item and isinstance(content, list):
            content = [_opened(block) if isinstance(block, dict) else block for block in content]
        yield Message(role, result_text(content), spell(item.get("name")), spell(_first(item, *_ID_KEYS)))
        return
    if role is Role.CALL and (written := _written_calls(content)):
        yield from written
    elif content != "":
        yield from _read(content, role, depth + 1)
    calls = item.get("tool_calls")
    for call in calls if isinstance(calls, list) else [item.get("function_call")]:
        if isinstance(call, dict):
            inner = call.get("tool_call")
            yield _call(inner if isinstance(inner, dict) else call)


def _has_other_blocks(content: Any) -> bool:
    return isinstance(content, list) and any(_is_chat(b) and not _is_text_block(b) for b in content)


def _written_calls(content: Any) -> list[Message]:
    """History may keep a model's calls as text: a line of introduction, then the list of them."""
    blocks = [_opened(b) if isinstance(b, dict) else b for b in content] if isinstance(content, list) else []
    calls = parse(result_text(blocks or content).partition("\n")[2])
    if isinstance(calls, list) and all(isinstance(c, dict) and _kind(c) in _CALL_TYPES for c in calls):
        return [_call(call) for call in calls]
    return []


def _block(item: dict[str, Any], role: Role) -> Iterator[Message]:
    kind, is_wrapper = _kind(item), not _WRAPPERS.isdisjoint(item)
    if kind in _CALL_TYPES:
        yield _call(item)
    elif kind in _RESULT_TYPES:
        yield _result(item)
    elif kind in _SILENT_TYPES or item.get("thought") is True:
        return
    elif is_wrapper and isinstance(call := _first(item, *_WRAPPED_CALLS), dict):
        yield _call(call)
    elif is_wrapper and isinstance(result := _first(item, *_WRAPPED_RESULTS), dict):
        yield _result(result)
    elif kind.endswith("text") or (not kind and item.keys() & {"text", "content"}):
        yield Message(role, spell(_first(item, "content", "text")))
    elif kind or not _ATTACHMENTS.isdisjoint(item):
        yield Message(Role.ATTACHMENT, spell(item.get("content")) if kind == "compaction" else "")
    elif item:
        yield Message(role, spell(item))


def _call(item: dict[str, Any]) -> Message:
    inner = item.get("function")
    function = inner if isinstance(inner, dict) else item
    arguments = spell(_unquoted(_first(function, "arguments", "args", "input")))
    return Message(
        Role.CALL, arguments, spell(_first(function, "name", "toolName")), spell(_first(item, *_ID_KEYS))
    )


def _result(item: dict[str, Any]) -> Message:
    text = result_text(_first(item, "response", "result", "output", "content"))
    return Message(Role.RESULT, text, spell(_first(item, "name", "toolName")), spell(_first(item, *_ID_KEYS)))
