"""Telling content that is empty from content that was withheld. It runs after every other dialect."""

import re

from seamline.processor import limits
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.spans import Span
from seamline.processor.steps import Gap, Message, Role, Step, StepKind

_PLACEHOLDER = lazy_regex(r"[\W_]{0,3}(redacted|masked|hidden|omitted|removed|scrubbed)[\W_]{0,3}|N/A", re.I)
_INLINE = ("REDACTED", "[Scrubbed due to", "<redacted>", "[redacted]")
_CONTENT_KEYS = (
    ".payload",
    ".state",
    ".messages",
    ".value",
    ".arguments",
    ".result",
    "_instructions",
    "_request",
    "_response",
)
# No one sets a value length limit below this, and short values are often equally long by chance.
_SHORTEST_LIMIT = 100


def read(span: Span, step: Step) -> None:
    messages = step.inputs + step.outputs
    holders = (span.attributes, *(event.attributes for event in span.events))
    texts = [(key, value) for held in holders for key, value in held.items() if isinstance(value, str)]
    step.longest_value = max([len(value) for _, value in texts], default=0)
    if sum(len(message.text) for message in messages) > limits.STEP_TEXT:
        step.inputs = step.inputs_as_sent = step.outputs = ()
        step.state_in = step.state_out = ""
        step.gap = Gap.TOO_LARGE
    elif any(map(_is_placeholder, messages)):
        step.inputs, step.outputs = _without_placeholders(step.inputs), _without_placeholders(step.outputs)
        step.gap = Gap.REDACTED
    elif step.kind is not StepKind.TOOL and any(_has_inline_mark(m.text) for m in step.inputs):
        step.gap = Gap.REDACTED
    elif span.dropped:
        step.gap = Gap.DROPPED
    elif messages and _is_cut(texts, step.longest_value):
        step.gap = Gap.CUT


def has_content(messages: tuple[Message, ...]) -> bool:
    """Some instrumentations keep roles, tool names or the system prompt with capture off."""
    return any(m.text not in ("", "{}") for m in messages if m.role is not Role.SYSTEM)


@by_text
def _has_inline_mark(text: str) -> bool:
    return any(mark in text for mark in _INLINE)


def _is_placeholder(message: Message) -> bool:
    if message.text == "N/A" and message.role is not Role.CALL:
        return False
    return len(message.text) < 20 and _PLACEHOLDER.fullmatch(message.text) is not None


def _without_placeholders(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    return tuple(m._replace(text="") if _is_placeholder(m) else m for m in messages)


def _is_cut(texts: list[tuple[str, str]], limit: int) -> bool:
    """A length limit leaves no mark, but it leaves the longest values equally long, and JSON open."""
    if limit < _SHORTEST_LIMIT:
        return False
    longest = [(key, value) for key, value in texts if len(value) == limit]
    for key, value in longest:
        is_open = value.startswith(('[{"', '{"')) and not value.rstrip().endswith(("}", "}]"))
        if is_open and (key.endswith(_CONTENT_KEYS) or _is_round(limit)):
            return True
    return _is_round(limit) and len({value for _, value in longest}) > 1


def _is_round(length: int) -> bool:
    return length % 50 == 0 or length % 64 in (0, 63)
