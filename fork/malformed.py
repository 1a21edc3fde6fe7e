"""Tool calls that no framework could carry out, and what to tell the model of them.

What a server gets wrong is mended: ids, and no arguments for a tool that takes none. What a model gets wrong
is not, since a guess at its meaning could match a recorded call that it never made.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import count

import orjson

from seamline.fork.chat_reply import Reply
from seamline.processor.documents import document
from seamline.processor.steps import Message

WRITTEN_AS_TEXT = (
    "You wrote a tool call as text, so nothing ran. Make it a real tool call, or give your answer."
)
_MARKER = re.compile(r"<\|?tool_call|\[TOOL_CALLS\]|<function[=_]|<\|python_tag\|>|^Action:", re.M)
_QUOTED_CHARACTERS = 2000


def mended_calls(reply: Reply, history: Sequence[Message]) -> Iterator[Message]:
    """Each with an id that no other call has."""
    taken = {each.call_id for each in history} | {""}
    # Nine letters or digits, which is all that Mistral's template takes.
    fresh = (name for number in count(1) if (name := f"fork{number:05}") not in taken)
    for call in reply.calls:
        call_id = next(fresh) if call.call_id in taken else call.call_id
        taken.add(call_id)
        is_bare = call.text.strip() in ("", "null") and not reply.is_cut
        yield call._replace(call_id=call_id, text="{}" if is_bare else call.text)


def flaw(call: Message, tools: Collection[str]) -> str:
    """Empty for a sound call."""
    if call.tool not in tools:
        offer = f"The tools are: {', '.join(tools)}." if tools else "There are no tools."
        return f'There is no tool named "{call.tool[:_QUOTED_CHARACTERS]}". {offer}'
    if not _is_object(call.text):
        return f"The arguments of {call.tool} are not a JSON object: {call.text[:_QUOTED_CHARACTERS]}"
    return ""


def is_written_call(text: str, tools: Collection[str]) -> bool:
    """A server leaves a call in the text when it cannot parse it, or has no parser for the model."""
    if not tools:
        return False
    if marker := _MARKER.search(text):
        leads = marker[0] != "Action:" and not text[: marker.start()].strip()
        near = re.findall(r"[\w-]+", text[marker.end() : marker.end() + _QUOTED_CHARACTERS])[:4]
        if leads or any(word in tools for word in near):
            return True
    written = document(text)
    return any(_is_call(each, tools) for each in (written if isinstance(written, list) else [written]))


def _is_call(written: object, tools: Collection[str]) -> bool:
    if not isinstance(written, dict):
        return False
    call = written["function"] if isinstance(written.get("function"), dict) else written
    return str(call.get("name")) in tools and not {"arguments", "parameters"}.isdisjoint(call)


def _is_object(text: str) -> bool:
    try:
        return isinstance(orjson.loads(text), dict)
    except orjson.JSONDecodeError:
        return False
