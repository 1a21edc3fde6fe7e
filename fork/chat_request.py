"""A point as a request to an OpenAI-compatible chat endpoint, valid for the strictest of them."""

import json
import re
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from seamline.fork.errors import ForkError
from seamline.fork.point import Point, Tool
from seamline.processor.diagnostic import name as shown_name
from seamline.processor.documents import parse, spell
from seamline.processor.steps import Message, Role

NO_RESULT = "(no result was recorded)"
"""Servers refuse a call that has no answer."""

_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_LONGEST_ID = 40
_NUMBERS = ("temperature", "top_p", "frequency_penalty", "presence_penalty")
_COUNTS = ("seed", "max_tokens", "max_completion_tokens")

Chat = list[dict[str, Any]]


def chat_request(point: Point, model: str | None = None, later: Sequence[Message] = ()) -> dict[str, Any]:
    """`later` is what has been said since the fork began."""
    messages = chat_messages([*point.messages, *later])
    is_new = point.instructions_replaced and not point.model and len(messages) == 1
    if not messages or is_new:
        raise ForkError(
            f"the telemetry shows no model call by {shown_name(point.origin.receiver)}, so there is nothing "
            "to ask a model again.\n  fix: instrument the model client, or give an entry point of your own."
        )
    request: dict[str, Any] = {"model": model or point.model, "messages": messages}
    if point.tools:
        request["tools"] = [_offered(tool) for tool in point.tools]
    return request | _settings(point, is_first=not later)


def wire_name(tool: str) -> str:
    """A tool's name as servers take it. Two names that differ still do."""
    if _NAME.fullmatch(tool):
        return tool
    plain = re.sub(r"[^a-zA-Z0-9_-]+", "_", tool).strip("_")[:57] or "tool"
    return f"{plain}_{sha256(tool.encode(errors='replace')).hexdigest()[:6]}"


def recorded_name(point: Point, called: str) -> str:
    """The tool that a model means by the name that it was offered."""
    known = (*(tool.name for tool in point.tools), *(message.tool for message in point.messages))
    return next((each for each in known if each and wire_name(each) == called), called)


def chat_messages(messages: Sequence[Message]) -> Chat:
    """Each call is followed by its result. A result with no call is passed on as the user's text."""
    results = paired(messages)
    answers = set(results.values())
    chat: Chat = []
    waiting: list[tuple[int, dict[str, Any]]] = []
    ids: set[str] = set()
    speaking: dict[str, Any] | None = None
    last_result = 0
    for at, message in enumerate(messages):
        if message.role is Role.CALL:
            if speaking is None:
                chat.append(speaking := {"role": "assistant", "content": None})
            call_id = _unique(message.call_id, at, ids)
            function = {"name": wire_name(message.tool), "arguments": _arguments(message.text)}
            speaking.setdefault("tool_calls", []).append(
                {"id": call_id, "type": "function", "function": function}
            )
            result = messages[results[at]].text if at in results else NO_RESULT
            waiting.append(
                (results.get(at, at), {"role": "tool", "tool_call_id": call_id, "content": result})
            )
            last_result = max(last_result, results.get(at, 0))
        elif message.role is Role.ASSISTANT and speaking and waiting and at < last_result:
            # It spoke between a call and its result, where a chat has no place for a message.
            speaking["content"] = "\n".join(filter(None, (speaking["content"], message.text))) or None
        elif message.text or message.role is Role.RESULT:
            chat += _in_order(waiting)
            waiting, speaking = [], None
            if at not in answers:
                chat.append(_spoken(message))
                speaking = chat[-1] if message.role is Role.ASSISTANT else None
    return chat + _in_order(waiting)


def _in_order(results: list[tuple[int, dict[str, Any]]]) -> Chat:
    return [result for _, result in sorted(results, key=lambda each: each[0])]


def paired(messages: Sequence[Message]) -> dict[int, int]:
    """Where the result of each call is: by its id, else by its tool, else in the order of the calls."""
    results: dict[int, int] = {}
    by_id: dict[str, list[int]] = {}
    latest: dict[int, Message] = {}
    for at, message in enumerate(messages):
        if message.role is Role.CALL:
            if at and messages[at - 1].role is not Role.CALL:
                latest = {}
            latest[at] = message
            by_id.setdefault(message.call_id, []).append(at)
        elif message.role is Role.RESULT:
            same = by_id.get(message.call_id, []) if message.call_id else []
            alike = (
                place
                for place, call in latest.items()
                if not (call.call_id and message.call_id) and message.tool in ("", call.tool)
            )
            # An id that is used again means the latest calls.
            unanswered = sorted((each for each in same if each not in results), key=lambda p: p not in latest)
            if (asked := unanswered[0] if unanswered else next(alike, None)) is not None:
                results[asked] = at
                latest.pop(asked, None)
                same[:] = unanswered[1:]
    return results


def _spoken(message: Message) -> dict[str, Any]:
    if message.role is Role.RESULT:
        source = f"Tool {message.tool}" if message.tool else "A tool"
        return {"role": "user", "content": f"{source} returned:\n{message.text}"}
    role = Role.USER if message.role is Role.ATTACHMENT else message.role
    return {"role": role.value, "content": message.text}


def _unique(recorded: str, at: int, ids: set[str]) -> str:
    call_id = recorded if len(recorded) <= _LONGEST_ID else ""
    while not call_id or call_id in ids:
        # Mistral's servers take only nine letters and digits.
        call_id, at = f"call{at:05}", at + 1
    ids.add(call_id)
    return call_id


def _arguments(text: str) -> str:
    """Servers parse the arguments of past calls, and want an object."""
    parsed = parse(text.strip() or "{}")
    if not isinstance(parsed, dict):
        return spell({"input": parsed})
    try:
        json.loads(text)
    except ValueError:
        return spell(parsed)
    return text


def _offered(tool: Tool) -> dict[str, Any]:
    described = {"description": tool.description} if tool.description else {}
    function = {"name": wire_name(tool.name), **described, "parameters": dict(tool.parameters)}
    return {"type": "function", "function": function}


def _settings(point: Point, *, is_first: bool) -> dict[str, Any]:
    """Those that are well formed, and that OpenAI's own server knows."""
    given = point.parameters
    kept = {name: given[name] for name in _NUMBERS if type(given.get(name)) in (int, float)}
    kept |= {name: given[name] for name in _COUNTS if type(given.get(name)) is int}
    if "max_completion_tokens" in kept:
        kept.pop("max_tokens", None)
    if (stop := parse(given.get("stop"))) and isinstance(stop, str | list):
        kept["stop"] = stop
    if isinstance(given.get("reasoning_effort"), str):
        kept["reasoning_effort"] = given["reasoning_effort"]
    shape = given.get("response_format")
    if isinstance(shape, dict) and (shape.get("type") == "json_object" or "json_schema" in shape):
        kept["response_format"] = shape
    if point.tools and isinstance(given.get("parallel_tool_calls"), bool):
        kept["parallel_tool_calls"] = given["parallel_tool_calls"]
    # A tool that was forced at the first call would be forced at every one, and the turn would never end.
    if point.tools and is_first and (choice := _tool_choice(point)):
        kept["tool_choice"] = choice
    return kept


def _tool_choice(point: Point) -> Any:
    choice = point.parameters.get("tool_choice")
    if isinstance(choice, dict):
        inner = choice.get("function")
        choice = (inner if isinstance(inner, dict) else choice).get("name") or choice.get("type")
    if choice in ("auto", "none", "required", "any"):
        return "required" if choice == "any" else choice
    if any(tool.name == choice for tool in point.tools):
        return {"type": "function", "function": {"name": wire_name(str(choice))}}
    return None
