"""The rules that OpenAI's server holds a chat request to."""

import json
import re
from functools import cache

from jsonschema import Draft202012Validator

_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_KEYS = set(
    "model messages tools tool_choice parallel_tool_calls temperature top_p seed stop max_tokens "
    "max_completion_tokens frequency_penalty presence_penalty reasoning_effort response_format".split()
)
_MESSAGE_KEYS = {
    "system": {"role", "content"},
    "user": {"role", "content"},
    "assistant": {"role", "content", "tool_calls"},
    "tool": {"role", "content", "tool_call_id"},
}


def faults(request):
    """Empty if the request is valid."""
    request = json.loads(json.dumps(request, allow_nan=False))
    found = [f"unknown key {key}" for key in request.keys() - _KEYS]
    found += [] if request.get("model") and request.get("messages") else ["no model or no messages"]
    found += _message_faults(request.get("messages", []))
    names = [tool["function"]["name"] for tool in request.get("tools", [])]
    found += [
        f"bad tool name {name!r}" for name in names if not _NAME.fullmatch(name) or names.count(name) > 1
    ]
    if not names:
        found += [
            f"{key} with no tools" for key in request.keys() & {"tools", "tool_choice", "parallel_tool_calls"}
        ]
    for tool in request.get("tools", []):
        found += _schema_faults(json.dumps(tool["function"]["parameters"]))
    return found


def _message_faults(messages):
    waiting, used = set(), set()
    for at, message in enumerate(messages):
        role, calls = message.get("role"), message.get("tool_calls", [])
        if not message.keys() <= _MESSAGE_KEYS.get(role, set()):
            yield f"message {at} has an unknown role or key"
        if not isinstance(message.get("content"), str) and not (calls and message["content"] is None):
            yield f"message {at} has no content"
        if role == "tool":
            yield from [] if message["tool_call_id"] in waiting else [f"message {at} answers no call"]
            waiting.discard(message["tool_call_id"])
        elif waiting:
            yield f"message {at} comes before a call is answered"
            waiting.clear()
        for call in calls:
            if not 0 < len(call["id"]) <= 40 or call["id"] in used:
                yield f"message {at} has a bad call id"
            if not _NAME.fullmatch(call["function"]["name"]) or not _is_object(call["function"]["arguments"]):
                yield f"message {at} has a bad call"
            waiting.add(call["id"])
            used.add(call["id"])
    yield from ["the last call is not answered"] if waiting else []


def _is_object(text):
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


@cache
def _schema_faults(text):
    schema = json.loads(text)
    errors = Draft202012Validator(Draft202012Validator.META_SCHEMA).iter_errors(schema)
    found = [f"bad schema: {error.message}" for error in errors]
    return found if schema.get("type") == "object" and "properties" in schema else [*found, "not an object"]
