"""Resumes a LangGraph graph at the receiver's node.

For its first run only, the start of each graph on the way to that node writes the state and leads straight
on. All else is the user's own graph, so the edges after the node, and those of the graphs around it, hold.
"""

import copy
import uuid
from collections import deque
from collections.abc import Awaitable, Iterator, Mapping
from contextlib import suppress
from importlib import import_module
from itertools import pairwise
from typing import Any, NamedTuple

from seamline.fork.chat_request import chat_messages
from seamline.fork.entries.patches import Patches
from seamline.fork.entries.reach import instances, reach
from seamline.fork.entries.start import Start, conversation, require_known
from seamline.fork.entries.values import typed
from seamline.fork.entries.watch import Watch
from seamline.fork.errors import ForkError
from seamline.fork.point import Point
from seamline.fork.runner import Result, Stop
from seamline.processor.steps import Mode
from seamline.sdk.snapshots import Snapshot

_START = "__start__"
_MAX_STEPS = 200


class _Stage(NamedTuple):
    graph: Any
    node: str
    """Where it is to start. Empty for its own start."""


def graphs_among(found: list[Any]) -> list[Any]:
    return instances(found, "langgraph.pregel", "Pregel")


def start(root: Any, options: Mapping[str, Any], point: Point) -> Start:
    require_known(options, ("context", "config"))
    name, found = point.origin.receiver, reach(root)
    # A graph that a tool calls is on no path from the root, and is started by itself.
    path = next(filter(None, (_path_to(name, each) for each in graphs_among(found))), None)
    if path is None:
        known = {each: None for graph in graphs_among(found) for each in (graph.name, *graph.nodes)}
        names = ", ".join(each for each in known if each != _START)
        raise ForkError(f"the graph has no node or subgraph named {name}. It has: {names}")
    if not all(hasattr(stage.graph, "builder") for stage in path):
        raise ForkError("only a StateGraph can be resumed at a node")
    top, key = path[0].graph, _messages_key(path[-1].graph)
    if not isinstance(point.state, dict) and (point.state is not None or not key or not conversation(point)):
        raise ForkError(
            f"the recording has neither fields of the state nor messages for {name} to start from"
        )
    if point.instructions_replaced and not point.messages:
        raise ForkError(f"{name} calls no model, so it has no instructions to replace")
    node = path[-1].graph.nodes.get(path[-1].node)
    strange = _strange(path[-1].graph, point.state or {})
    if strange and (node is None or node.mapper):
        raise ForkError(f"the state of {name} has no field {strange[0]}")
    is_sync = any(map(_is_sync_only, instances(found, "langchain.agents.middleware", "AgentMiddleware")))

    def run(watch: Watch, patches: Patches) -> Result | Awaitable[Result]:
        watch.owes_instructions = point.instructions_replaced
        for stage in path:
            _redirect(stage, watch, patches, is_last=stage is path[-1])
        given = {**options, "config": _config(top, options.get("config") or {})}
        if is_sync:
            return _result(top.invoke({}, **given), key)
        return _awaited(top.ainvoke({}, **given), key)

    return Start(top, run, tuple(_notes(path, root, point, key)))


def _path_to(name: str, root: Any) -> list[_Stage] | None:
    waiting, seen = deque([(root, list[_Stage]())]), set()
    while waiting:
        graph, above = waiting.popleft()
        seen.add(id(graph))
        if name in graph.nodes:
            return [*above, _Stage(graph, name)]
        for key, node in graph.nodes.items():
            for inner in graphs_among([node.bound, *node.subgraphs]):
                if inner.name == name:
                    path = [*above, _Stage(graph, key)]
                    return path if inner is node.bound else [*path, _Stage(inner, "")]
                if id(inner) not in seen:
                    waiting.append((inner, [*above, _Stage(graph, key)]))
    return [_Stage(root, "")] if root.name == name else None


def _messages_key(graph: Any) -> str:
    reducers = {key: getattr(channel, "operator", None) for key, channel in graph.channels.items()}
    added = (key for key, each in reducers.items() if "add_messages" in getattr(each, "__qualname__", ""))
    return "messages" if "messages" in graph.channels else next(added, "")


def _strange(graph: Any, state: Mapping[str, Any]) -> list[str]:
    return [key for key in state if key not in graph.builder.channels and key not in graph.builder.managed]


def _state(graph: Any, point: Point) -> dict[str, Any]:
    state = copy.deepcopy(point.state or {})
    for key in state.keys() & graph.builder.channels.keys():
        with suppress(Exception):  # A graph does not validate its state either.
            state[key] = typed(state[key], graph.channels[key].ValueType)
    if (key := _messages_key(graph)) and (spoken := chat_messages(conversation(point))):
        state[key] = import_module("langchain_core.messages").convert_to_messages(spoken)
        tools = {call["id"]: call["name"] for each in state[key] for call in getattr(each, "tool_calls", ())}
        for message in state[key]:
            message.id = str(uuid.uuid4())
            message.name = message.name or tools.get(getattr(message, "tool_call_id", None))
    return dict(state)


def _redirect(stage: _Stage, watch: Watch, patches: Patches, *, is_last: bool) -> None:
    (graph, node), point = stage, watch.point
    types, writing = import_module("langgraph.types"), import_module("langgraph.pregel._write")
    usual, state = graph.nodes[_START], _state(graph, point)
    fields = {key: value for key, value in state.items() if key in graph.builder.channels}
    # The recorded value has been through its reducer once already.
    writes: list[tuple[str, Any]] = [
        (key, types.Overwrite(value) if _reduces(graph.channels[key]) else value)
        for key, value in fields.items()
    ]
    if is_last and _strange(graph, state):  # Only a Send gives a node what its graph has no channel for.
        writes.append((writing.TASKS, types.Send(node, state)))
    elif node:
        writes.append((f"branch:to:{node}", None))
    unused = [writes]

    def begin(given: Any, config: Any) -> Any:
        if not unused:
            return usual.node.invoke(given, config)
        first = unused.pop()
        watch.has_arrived |= is_last
        writing.ChannelWrite.do_write(config, [writing.ChannelWriteTupleEntry(lambda _: first, value=None)])
        for writer in () if node else usual.writers[1:]:
            writer.invoke(fields, config)
        return None

    async def begin_async(given: Any, config: Any) -> Any:
        return begin(given, config) if unused else await usual.node.ainvoke(given, config)

    # LangGraph passes `config` only where that has its own annotation, or none.
    begin.__annotations__ = begin_async.__annotations__ = {}
    bound = import_module("langgraph._internal._runnable").RunnableCallable(begin, begin_async, trace=False)
    patches.set(graph, "nodes", {**graph.nodes, _START: usual.copy({"bound": bound, "writers": []})})
    if node in graph.interrupt_before_nodes:  # The recording went past that.
        patches.set(graph, "interrupt_before_nodes", [e for e in graph.interrupt_before_nodes if e != node])


def _reduces(channel: Any) -> bool:
    return hasattr(channel, "operator") and bool(channel.is_available())


def _is_sync_only(middleware: Any) -> bool:
    own = {
        name for kind in type(middleware).__mro__ if kind.__name__ != "AgentMiddleware" for name in vars(kind)
    }
    return any(name in own and f"a{name}" not in own for name in ("wrap_model_call", "wrap_tool_call"))


def _config(graph: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    limit = min((graph.config or {}).get("recursion_limit", _MAX_STEPS), _MAX_STEPS)
    configurable = {**given.get("configurable", {}), "thread_id": f"fork-{uuid.uuid4()}"}
    return {"recursion_limit": limit, **given, "configurable": configurable}


async def _awaited(state: Awaitable[Any], key: str) -> Result:
    return _result(await state, key)


def _result(state: Any, key: str) -> Result:
    if isinstance(state, dict) and state.get("__interrupt__"):
        return Result(Stop.PAUSED)
    last: Any = state[key][-1] if isinstance(state, dict) and state.get(key) else None
    answer = str(last.text) if hasattr(last, "text") else Snapshot(state).encoded.decode()
    return Result(Stop.ANSWERED, answer)


def _notes(path: list[_Stage], root: Any, point: Point, key: str) -> Iterator[str]:
    name = point.origin.receiver
    yield "Checkpoints and writes to the graph's store stay in memory. The store is read for real."
    if point.messages and not key:
        yield f"The graph keeps no messages, so only edits of the state or the instructions reach {name}."
    if path[0].graph is not root and point.origin.mode is Mode.DELEGATE:
        yield f"The fork ends with {name}'s answer: {point.origin.sender} is not resumed."
    for (graph, node), inner in pairwise(path):
        if graph.nodes[node].bound is not inner.graph:
            yield f"Node {node} runs from its top, with {name}'s state. If that fails, give {name}'s graph."
    for graph, node in path:
        for starts, end in sorted(graph.builder.waiting_edges):
            if node in starts:
                others = ", ".join(each for each in starts if each != node)
                yield f"{end} also waits for {others}, and runs only if the fork gets there too."
