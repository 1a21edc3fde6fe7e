"""All that `--declare` adds. No other file of the example imports Seamline."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager

import catering

from across_processes.startup import Metadata
from seamline import sdk

CorrelationSpanProcessor = sdk.CorrelationSpanProcessor


def task() -> AbstractContextManager[sdk.Task]:
    return sdk.task("catering", goal=catering.CONVERSATION[-1]["content"])


async def delegate(ask: Callable[[str, Metadata], Awaitable[tuple[str, Metadata]]], task: str) -> str:
    """The kitchen's end."""
    handoff = sdk.send("billing", {"task": task}, mode="delegate", sender="kitchen")
    # The `mcp` client writes the current context over any that `_meta` has, so make the handoff current.
    with handoff:
        answer, metadata = await ask(task, handoff.headers)
    sdk.receive(metadata, {"answer": answer}, receiver="kitchen")
    return answer


async def take(work: Callable[[str], Awaitable[str]], task: str, metadata: Metadata) -> tuple[str, Metadata]:
    """Billing's end."""
    with sdk.agent("billing", metadata, state={"task": task}):
        answer = await work(task)
        return answer, sdk.send("kitchen", {"answer": answer}, mode="return").headers
