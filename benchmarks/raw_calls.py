"""What a model call was given, read straight from OTLP, with no code of the dialects that it checks."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from seamline.processor.spans import plain_attributes, plain_value
from seamline.receivers.files import Telemetry

Part = tuple[Any, ...]
"""(role, text), ("call", tool, arguments) or ("result", content)."""

_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_ROLES = {"model": "assistant", "developer": "system"}


@dataclass(frozen=True)
class RawCall:
    parts: list[Part]
    tools: dict[str, tuple[str, Any]]
    """The description and schema of each."""


class RawCalls:
    def __init__(self, requests: Iterable[Telemetry]) -> None:
        self._attributes: dict[str, list[dict[str, Any]]] = {}
        self._events: dict[str, list[tuple[str, dict[str, Any]]]] = {}
        self._children: dict[str, list[str]] = {}
        for request in requests:
            for resource in getattr(request, "resource_spans", ()):
                for span in (span for scope in resource.scope_spans for span in scope.spans):
                    self._children.setdefault(span.parent_span_id.hex(), []).append(own := span.span_id.hex())
                    self._attributes.setdefault(own, []).insert(0, plain_attributes(span.attributes))
                    for event in span.events:
                        self._add(own, event.name, plain_attributes(event.attributes))
            for resource in getattr(request, "resource_logs", ()):
                for record in (record for scope in resource.scope_logs for record in scope.log_records):
                    fields, body = plain_attributes(record.attributes), plain_value(record.body)
                    name = getattr(record, "event_name", "") or fields.get("event.name", "")
                    self._add(record.span_id.hex(), name, fields | (body if isinstance(body, dict) else {}))

    def _add(self, span_id: str, name: str, fields: dict[str, Any]) -> None:
        self._attributes.setdefault(span_id, []).append(fields)
        self._events.setdefault(span_id, []).append((name, fields))

    def at(self, span_id: str) -> RawCall | None:
        """None if it is in no form that is read here. A model client's span may be inside a framework's."""
        spans = [span_id, *self._children.get(span_id, ())]
        holders = [each for span in spans for each in self._attributes.get(span, ())]
        readings = [list(_parts(each)) for each in holders]
        readings += [list(_event_parts(self._events.get(span, []))) for span in spans]
        parts = next((each for each in readings if any(part[0] != "system" for part in each)), None)
        if parts and parts[0][0] != "system":
            # The instructions can be on the span, and the messages in its events.
            parts = [*next((each for each in readings if each and each[-1][0] == "system"), []), *parts]
        tools = max((dict(_tools(each)) for each in holders), key=lambda each: len(str(each)), default={})
        return RawCall(parts, tools) if parts else None


def loaded(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


def _parts(held: dict[str, Any]) -> Iterator[Part]:
    if isinstance(request := loaded(held.get("gcp.vertex.agent.llm_request")), dict) and request:
        yield from _blocks("system", request.get("config", {}).get("system_instruction"))
        messages = request.get("contents", [])
    else:
        yield from _blocks("system", loaded(held.get("gen_ai.system_instructions")))
        messages = loaded(held.get("gen_ai.input.messages"))
    for message in messages if isinstance(messages, list) else ():
        yield from _blocks(message["role"], message.get("parts", message.get("content")))
    for message in _numbered(held, "llm.input_messages."):
        role, content = message.get("message.role", ""), message.get("message.content")
        texts = [
            content,
            *(each.get("message_content.text") for each in _numbered(message, "message.contents.")),
        ]
        for text in filter(None, texts):
            yield ("result", loaded(text)) if role == "tool" else (_ROLES.get(role, role), text)
        for call in _numbered(message, "message.tool_calls."):
            yield (
                "call",
                call["tool_call.function.name"],
                loaded(call.get("tool_call.function.arguments") or {}),
            )


def _event_parts(events: list[tuple[str, dict[str, Any]]]) -> Iterator[Part]:
    for role, fields in ((_EVENTS[name], fields) for name, fields in events if name in _EVENTS):
        content = fields.get("content")
        blocks = loaded(content)
        if isinstance(blocks, list) and blocks and isinstance(blocks[0], dict) and len(blocks[0]) == 1:
            yield from _blocks(role, blocks)
        else:
            yield from [("result", blocks)] if role == "tool" else _blocks(role, content)
        for call in loaded(fields.get("tool_calls")) or ():
            yield "call", call["function"]["name"], loaded(call["function"].get("arguments") or {})


def _blocks(role: str, blocks: Any) -> Iterator[Part]:
    role = _ROLES.get(role, role)
    for block in blocks if isinstance(blocks, list) else [blocks]:
        if not isinstance(block, dict):
            yield from [(role, block)] if block else []
        elif call := block.get("function_call") or block.get("toolUse"):
            yield "call", call["name"], call.get("args", call.get("input", {}))
        elif block.get("type") == "tool_call":
            yield "call", block["name"], loaded(block.get("arguments") or {})
        elif block.get("type") == "tool_call_response" or "function_response" in block:
            result = block.get("function_response", block)
            yield _result(result.get("response", result.get("result")))
        elif "toolResult" in block:
            yield _result(block["toolResult"]["content"])
        elif block.get("type") == "compaction":
            yield "user", block["content"]
        elif block.get("type", "text") == "text" and (text := block.get("content") or block.get("text")):
            yield role, text


def _result(content: Any) -> Part:
    """Content blocks are one API's way to carry a text, as a tool message is another's."""
    blocks = loaded(content)
    if isinstance(blocks, list) and blocks and all(isinstance(b, dict) and "text" in b for b in blocks):
        blocks = loaded("\n".join(each["text"] for each in blocks))
    return "result", blocks


def _tools(held: dict[str, Any]) -> Iterator[tuple[str, tuple[str, Any]]]:
    listed = [loaded(each["tool.json_schema"]) for each in _numbered(held, "llm.tools.")]
    listed = listed or loaded(held.get("gen_ai.tool.definitions")) or []
    if isinstance(request := loaded(held.get("gcp.vertex.agent.llm_request")), dict) and not listed:
        groups = request.get("config", {}).get("tools", [])
        listed = [each for group in groups for each in group.get("function_declarations", [])]
    for tool in (each.get("function", each) for each in listed if isinstance(each, dict)):
        schema = tool.get("parameters_json_schema") or tool.get("parameters") or tool.get("input_schema")
        yield tool.get("name", ""), (tool.get("description") or "", loaded(schema))


def _numbered(held: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    items: dict[int, dict[str, Any]] = {}
    for key, value in held.items():
        number, _, rest = key.removeprefix(prefix).partition(".")
        if key.startswith(prefix) and number.isdecimal():
            items.setdefault(int(number), {})[rest] = value
    return [items[number] for number in sorted(items)]
