"""Starts an agent of the OpenAI Agents SDK from the messages that it was given."""

import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

from seamline.fork.chat_request import chat_messages
from seamline.fork.entries.agents_calls import RUN_LOOP
from seamline.fork.entries.patches import Patches
from seamline.fork.entries.reach import instances, reach
from seamline.fork.entries.start import Start, conversation, require_known
from seamline.fork.entries.watch import Watch
from seamline.fork.errors import ForkError
from seamline.fork.point import Point
from seamline.fork.runner import Result, Stop
from seamline.processor.steps import Mode
from seamline.sdk.snapshots import Snapshot

_MAX_TURNS = 50
# A session or a conversation id would have the fork write to the real history.
_OPTIONS = ("context", "run_config", "hooks", "max_turns", "error_handlers")


def start(root: Any, options: Mapping[str, Any], point: Point) -> Start:
    require_known(options, _OPTIONS)
    if RUN_LOOP not in sys.modules:
        raise ForkError("this version of the OpenAI Agents SDK is too old for a fork to guard its tools")
    name, found = point.origin.receiver, instances(reach(root), "agents", "Agent")
    receiver = next((each for each in found if each.name == name), None)
    if receiver is None:
        names = ", ".join(dict.fromkeys(each.name for each in found))
        raise ForkError(f"the entry leads to no agent named {name}. It has: {names}")
    items = list(_items(chat_messages(conversation(point))))
    if not items:
        raise ForkError(f"the recording has no messages for {name} to start from")
    if point.origin.mode is not Mode.DELEGATE and receiver.input_guardrails:
        # They check only the agent that a run starts with, which this one was not.
        receiver = receiver.clone(input_guardrails=[])

    async def run(watch: Watch, patches: Patches) -> Result:
        watch.has_arrived = True
        runner = import_module("agents").Runner
        result = await runner.run(receiver, items, **{"max_turns": _MAX_TURNS, **options})
        if result.interruptions:
            return Result(Stop.PAUSED)
        return Result(Stop.ANSWERED, Snapshot(result.final_output).encoded.decode())

    notes = []
    if point.state is not None:
        notes.append(f"{name} starts from its messages alone, so an edit of the state does not reach it.")
    if point.origin.mode is Mode.DELEGATE:
        notes.append(f"The fork ends with {name}'s answer: {point.origin.sender} is not resumed.")
    return Start(receiver, run, tuple(notes))


def _items(messages: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Chat messages, as the Responses API has them."""
    for message in messages:
        if message["role"] == "tool":
            answered = {"call_id": message["tool_call_id"], "output": message["content"]}
            yield {"type": "function_call_output", **answered}
        elif message.get("content"):
            yield {"role": message["role"], "content": message["content"]}
        for call in message.get("tool_calls") or ():
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}
