"""What a model answered, read from a chat completion as loosely as servers write one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from seamline.processor.documents import spell
from seamline.processor.steps import Message, Role


class NoReplyError(Exception):
    """This request got no usable answer, though another might. The message is safe to show."""


@dataclass(frozen=True)
class Reply:
    text: str
    calls: tuple[Message, ...]
    """As the model made them, so they may be malformed."""
    finish: str
    is_refusal: bool
    input_tokens: int
    output_tokens: int

    @property
    def is_cut(self) -> bool:
        return self.finish in ("length", "max_tokens", "model_length")


def read_reply(completion: dict[str, Any]) -> Reply:
    choices = completion.get("choices")
    choice = _object(choices[0]) if isinstance(choices, list) and choices else {}
    if not isinstance(message := choice.get("message"), dict):
        raise NoReplyError("the endpoint's answer holds no message in `choices`")
    content = message.get("content")
    parts = content if isinstance(content, list) else [content]
    refusal = spell(message.get("refusal")) or "".join(spell(_object(part).get("refusal")) for part in parts)
    usage = _object(completion.get("usage"))
    return Reply(
        text="".join(map(_text, parts)) or refusal,
        calls=tuple(_calls(message)),
        finish=spell(choice.get("finish_reason")),
        is_refusal=bool(refusal),
        input_tokens=_count(usage.get("prompt_tokens")),
        output_tokens=_count(usage.get("completion_tokens")),
    )


def _text(part: object) -> str:
    if isinstance(part, dict):
        return spell(part.get("text")) if part.get("type") in (None, "text", "output_text") else ""
    return spell(part)


def _calls(message: dict[str, Any]) -> Iterator[Message]:
    made = message.get("tool_calls") or message.get("function_call") or []
    for call in map(_object, made if isinstance(made, list) else [made]):
        function = _object(call.get("function")) or call
        arguments, name = spell(function.get("arguments")), spell(function.get("name"))
        yield Message(Role.CALL, arguments, name, spell(call.get("id")))


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(value: object) -> int:
    return int(value) if isinstance(value, int | float) and 0 < value < 1 << 40 else 0
