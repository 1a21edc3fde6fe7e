"""Sorts the tools that an entry leads to by what a fork can do about them."""

import inspect
import re
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from seamline.fork.entries import agents_calls, langchain_calls, sdk_calls
from seamline.fork.entries.graph_entry import graphs_among
from seamline.fork.entries.reach import instances, reach
from seamline.fork.entries.start import Start
from seamline.fork.errors import ForkError
from seamline.fork.point import Point, RecordedCall
from seamline.fork.runner import Coverage
from seamline.processor.facts.words import name_words
from seamline.processor.runs.effects import named_to_act

_PLAIN_CODE = "Code that is not a tool runs as it is: nodes, hooks, guardrails and the entry itself."
_NOT_FOUND = "the recording calls it, but the entry leads to no such tool; as plain code, it would run"
_WAYS_IN = {"invoke", "ainvoke", "run", "arun"}


def mcp_servers(start: Start) -> list[Any]:
    return [each for agent in instances(reach(start.root), "agents", "Agent") for each in agent.mcp_servers]


async def served_tools(servers: list[Any]) -> list[str]:
    names = []
    for server in servers:
        try:
            names += [each.name for each in await server.list_tools()]
        except Exception as error:
            if getattr(server, "session", False) is None:
                raise ForkError(
                    f"the MCP server {server.name} is not connected.\n"
                    "  Make the entry an async context manager that connects it, and yields the agent"
                ) from error
            # Its filter needs a run to decide in. Its tools are guarded all the same.
    return names


def survey(start: Start, point: Point, served: list[str]) -> Coverage:
    found = reach(start.root)
    agents, chained = (
        instances(found, "agents", "Agent"),
        instances(found, "langchain_core.tools.base", "BaseTool"),
    )
    given = [tool for agent in agents for tool in agent.tools]
    tools = [
        *((agents_calls.name_of(each), each) for each in given if agents_calls.can_guard(each)),
        *((each.name, each) for each in chained),
        *((name, each) for each in found if (name := sdk_calls.name_of(each))),
    ]
    guarded, here = [*(name for name, _ in tools), *served], _agents_among(found)
    recorded = {each.tool: each for each in (*point.earlier, *point.later) if each.hands_to in here}
    handing = [
        *(agents_calls.name_of(each) for each in given if agents_calls.runs_an_agent(each)),
        *(name for agent in agents for name in _handoffs(agent)),
        *(each.name for each in chained if langchain_calls.is_a_handoff(each)),
        *(name for name, tool in tools if name in recorded and _only_hands_over(tool, recorded[name])),
    ]
    unguarded = dict(_out_of_reach(found, given, chained))
    outside_tools = reach(start.root, stop_at=lambda each: bool(sdk_calls.name_of(each)))
    unguarded |= {
        name: sdk_calls.IN_A_BLOCK for name in sdk_calls.blocks_in(outside_tools) if name not in guarded
    }
    known = {*guarded, *handing, *unguarded}
    unguarded |= {
        each.tool: _NOT_FOUND for each in point.later if each.tool not in known and each.hands_to not in here
    }
    notes = [
        f"{each.tool} is guarded, since it may do more than hand over to {each.hands_to} in this process."
        for each in point.later
        if each.hands_to and each.tool in guarded and each.tool not in handing
    ]
    if point.permissions is not None:
        notes.append("Permissions are judged by analysis, and stop no call.")
    return Coverage(
        tuple(sorted(set(guarded) - set(handing) - unguarded.keys())),
        tuple(sorted(set(handing))),
        tuple(sorted(unguarded.items())),
        tuple(dict.fromkeys([_PLAIN_CODE, *start.notes, *notes])),
    )


def _agents_among(found: list[Any]) -> set[str]:
    nodes = {name for graph in graphs_among(found) for name in (graph.name, *graph.nodes)}
    return nodes | {each.name for each in instances(found, "agents", "Agent")}


def _only_hands_over(tool: Any, call: RecordedCall) -> bool:
    """The recording's word is not enough to run a tool's code.

    Analysis takes a turn's last call for its handoff, if nothing answered it. And an agent in another
    process has tools that are out of our reach.
    """
    to = re.escape("_".join(name_words(call.hands_to)))
    is_addressed = re.fullmatch(
        rf"[^_]+(_back|_off|_over)?_to_{to}(_agent)?", "_".join(name_words(call.tool))
    )
    if call.has_effect or (not is_addressed and named_to_act(call.tool)):
        return False
    found, command = reach(tool), getattr(sys.modules.get("langgraph.types"), "Command", None)
    return call.hands_to in _agents_among(found) or any(each is command for each in found if command)


def _handoffs(agent: Any) -> Iterator[str]:
    from_name = import_module("agents").Handoff.default_tool_name
    return (getattr(each, "tool_name", None) or from_name(each) for each in agent.handoffs)


def _out_of_reach(found: list[Any], given: list[Any], chained: list[Any]) -> Iterator[tuple[str, str]]:
    for tool in given:
        if why := agents_calls.why_unguarded(tool):
            yield tool.name, why
        elif agents_calls.runs_an_agent(tool) and _keeps_history(tool):
            yield tool.name, "its agent writes to a session or a stored conversation"
    for tool in chained:
        own = (
            kind
            for kind in type(tool).__mro__
            if not kind.__module__.startswith(("langchain_core", "pydantic"))
        )
        if any(_WAYS_IN & vars(kind).keys() for kind in own):
            yield tool.name, "its class has an `invoke` or a `run` of its own, which comes before the guard"
    for definition in (each for holder in found if type(holder) in (list, tuple) for each in holder):
        if name := langchain_calls.hosted_name(definition):
            yield name, langchain_calls.HOSTED
    for remote in instances(found, "langgraph.pregel.remote", "RemoteGraph"):
        yield remote.name, "it is a graph on another server, whose tools run there"


def _keeps_history(tool: Any) -> bool:
    function = inspect.unwrap(getattr(tool.on_invoke_tool, "_invoke_tool_impl", tool.on_invoke_tool))
    enclosed = inspect.getclosurevars(function).nonlocals if inspect.isfunction(function) else {}
    return any(enclosed.get(name) is not None for name in ("session", "conversation_id"))
