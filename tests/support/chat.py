"""A chat completions server on loopback, whose answers a function gives."""

import json
from contextlib import contextmanager
from dataclasses import dataclass

from tests.support.hook import Hook


@dataclass(frozen=True)
class Chat:
    url: str
    requests: list
    """The body of each, in order."""
    posts: list
    """The same, with target and headers."""


def says(text):
    return {"role": "assistant", "content": text}


def calls(tool, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    made = [{"id": f"call_{tool}", "type": "function", "function": function}]
    return {"role": "assistant", "content": None, "tool_calls": made}


def completion(message, finish=None):
    """As a status, headers and body."""
    finish = finish or ("tool_calls" if message.get("tool_calls") else "stop")
    choice = {"index": 0, "message": message, "finish_reason": finish}
    usage = {"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 25}
    return 200, {}, {"object": "chat.completion", "choices": [choice], "usage": usage}


def in_turn(*answers):
    """A `reply` that gives these one by one, and then the last for ever."""
    left = list(answers)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


@contextmanager
def serving(reply, certificate=None, route="/v1/chat/completions"):
    """`reply(request)` returns an assistant message, (status, headers, text or JSON data), or raw bytes."""
    with Hook(certificate) as hook:
        chat = Chat(f"{hook.url}/v1", [], [])

        def answer(post):
            chat.requests.append(post.document)
            chat.posts.append(post)
            if post.target.partition("?")[0] != route:
                return 404, '{"error": {"message": "File Not Found"}}', {}
            given = reply(post.document)
            if isinstance(given, bytes):
                return given
            status, headers, body = completion(given) if isinstance(given, dict) else given
            text = body if isinstance(body, str) else json.dumps(body)
            return status, text, {"Content-Type": "application/json", **headers}

        hook.answer = answer
        yield chat
