"""Guards the tools of the OpenAI Agents SDK, and counts its model calls.

Before each turn of any agent, its run loop asks for that agent's tools, handoffs and model. It is given
copies that go through the watch. So nested agents, MCP servers and tools that are made late are all covered.
"""

import copy
import inspect
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from seamline.fork.entries.patches import Patches
from seamline.fork.entries.watch import Framework, Watch
from seamline.fork.point import Tool
from seamline.fork.runner import Result, Stop
from seamline.processor.documents import spell
from seamline.processor.steps import Message, Mode, Role

RUN_LOOP = "agents.run_internal.run_loop"

_LOCAL = ("ComputerTool", "LocalShellTool", "ShellTool", "ApplyPatchTool")
# These only find or call other tools, which are guarded in turn.
_HARMLESS = ("ToolSearchTool", "ProgrammaticToolCallingTool")
_ASKED_WITH = ("system_instructions", "input", "model_settings", "tools", "output_schema", "handoffs")
_ROLES = {"system": Role.SYSTEM, "developer": Role.SYSTEM, "user": Role.USER}


def can_guard(tool: Any) -> bool:
    return callable(getattr(tool, "on_invoke_tool", None))


def why_unguarded(tool: Any) -> str:
    """Empty if it is no danger."""
    kinds = {each.__name__ for each in type(tool).__mro__}
    if can_guard(tool) or not kinds.isdisjoint(_HARMLESS):
        return ""
    if kinds.isdisjoint(_LOCAL):
        return "it is a hosted tool, which the model's provider runs"
    return f"it is a {type(tool).__name__}, whose results have a form that the recording does not keep"


def runs_an_agent(tool: Any) -> bool:
    return getattr(tool, "_agent_instance", None) is not None


def intercept(patches: Patches, watched: Callable[[], Watch]) -> None:
    async def tools(original: Callable[..., Any], agent: Any, *args: Any) -> list[Any]:
        watch = watched()
        return [_guarded(watch, agent.name, each) for each in await original(agent, *args)]

    async def handoffs(original: Callable[..., Any], agent: Any, *args: Any) -> list[Any]:
        return [_watched(watched(), agent.name, each) for each in await original(agent, *args)]

    def model(original: Callable[..., Any], agent: Any, *args: Any) -> Any:
        return _counted(watched(), agent.name, original(agent, *args))

    def patch_loop(loop: Any) -> None:
        patches.wrap(loop, "get_all_tools", tools)
        patches.wrap(loop, "get_handoffs", handoffs)
        patches.wrap(loop, "get_model", model)

    def stop_uploads(processors: Any) -> None:
        def unless_default(original: Callable[..., None], processor: Any, item: Any) -> None:
            if processor is not processors._global_processor:
                original(processor, item)

        for name in ("on_trace_start", "on_span_end"):
            patches.wrap(processors.BatchTraceProcessor, name, unless_default)

    patches.when_imported(RUN_LOOP, patch_loop)
    patches.when_imported("agents.tracing.processors", stop_uploads)


def _guarded(watch: Watch, agent: str, tool: Any) -> Any:
    if not can_guard(tool):
        if (why := why_unguarded(tool)) and watch.may_offer(agent, tool.name):
            watch.require_announced(tool.name, why)
        return tool
    agents, guarded = import_module("agents"), copy.copy(tool)

    async def invoke(context: Any, arguments: str) -> Any:
        name, call_id = name_of(tool), getattr(context, "tool_call_id", "")
        with watch.tool_call(
            Framework.AGENTS, agent, name, arguments, call_id, hands_over=runs_an_agent(tool)
        ) as use:
            if use.runs:
                result = await _invoked(tool, context, arguments)
                use.span.returned(str(result))
                return result
            answer = watch.answer_for(use)
            if use.call.failed:
                guarded.output_json_schema = guarded._output_type_adapter = None
                if span := agents.get_current_span():
                    span.set_error({"message": answer, "data": None})
            return answer

    guarded.on_invoke_tool = invoke
    guarded.timeout_seconds = None  # The real tool keeps its own.
    return guarded


async def _invoked(tool: Any, context: Any, arguments: str) -> Any:
    module = import_module("agents.tool")
    if isinstance(tool, module.FunctionTool):
        return await module.invoke_function_tool(function_tool=tool, context=context, arguments=arguments)
    result = tool.on_invoke_tool(context, arguments)
    return await result if inspect.isawaitable(result) else result


def _watched(watch: Watch, agent: str, handoff: Any) -> Any:
    async def invoke(context: Any, arguments: str) -> Any:
        with watch.tool_call(Framework.AGENTS, agent, handoff.tool_name, arguments, hands_over=True) as use:
            use.span.hands_to(handoff.agent_name, Mode.TRANSFER)
            if not use.runs:  # The SDK has no way to answer a handoff in words.
                answer, is_refused = watch.answer_for(use), use.call.failed
                watch.end(
                    Result(Stop.FAILED, error=answer) if is_refused else Result(Stop.HANDED_OVER, answer)
                )
            return await handoff.on_invoke_handoff(context, arguments)

    watched = copy.copy(handoff)
    watched.on_invoke_handoff = invoke
    return watched


def _counted(watch: Watch, agent: str, model: Any) -> Any:
    @contextmanager
    def asking(
        args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Iterator[tuple[Any, Any, Callable[[Any], None]]]:
        leading = dict(zip(_ASKED_WITH, args, strict=False))
        asked = leading | kwargs
        asked["tools"] = [each for each in asked["tools"] if watch.may_offer(agent, name_of(each))]
        asked["handoffs"] = [each for each in asked["handoffs"] if watch.may_offer(agent, each.tool_name)]
        if watch.point.instructions_replaced and watch.is_receiver(agent):
            asked["system_instructions"] = watch.point.instructions
        instructions = [Message(Role.SYSTEM, text) for text in [asked["system_instructions"]] if text]
        given, name = [*instructions, *_messages(asked["input"])], str(getattr(model, "model", ""))
        with watch.model_call(Framework.AGENTS, agent, name, given, _offered(asked)) as answered:

            def note(response: Any) -> None:
                tokens = (getattr(response.usage, each, 0) for each in ("input_tokens", "output_tokens"))
                answered(list(_messages(response.output)), *tokens)

            yield [*map(asked.pop, leading), *args[len(leading) :]], asked, note

    async def get_response(*args: Any, **kwargs: Any) -> Any:
        with asking(args, kwargs) as (leading, named, note):
            note(response := await model.get_response(*leading, **named))
        return response

    async def stream_response(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        # Read to its end first, so that no span stays current across a yield.
        with asking(args, kwargs) as (leading, named, note):
            events = [event async for event in model.stream_response(*leading, **named)]
            for event in events:
                if event.type == "response.completed":
                    note(event.response)
        for event in events:
            yield event

    # The run loop goes by the model's class, so a copy serves where a wrapper would not.
    counted = copy.copy(model)
    vars(counted).update(get_response=get_response, stream_response=stream_response)
    return counted


def name_of(tool: Any) -> str:
    return str(getattr(tool, "qualified_name", tool.name))


def _offered(asked: dict[str, Any]) -> list[Tool]:
    functions = [each for each in asked["tools"] if hasattr(each, "params_json_schema")]
    return [
        *(Tool(name_of(each), each.description, each.params_json_schema) for each in functions),
        *(Tool(each.tool_name, each.tool_description, each.input_json_schema) for each in asked["handoffs"]),
    ]


def _messages(items: Any) -> Iterator[Message]:
    for each in [{"role": "user", "content": items}] if isinstance(items, str) else items:
        item = each if isinstance(each, dict) else each.model_dump()
        kind, call_id = item.get("type") or "message", item.get("call_id") or ""
        if kind in ("function_call", "custom_tool_call"):
            name = ".".join(filter(None, (item.get("namespace"), item["name"])))
            yield Message(Role.CALL, item.get("arguments") or item.get("input") or "{}", name, call_id)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            yield Message(Role.RESULT, _text(item["output"]), call_id=call_id)
        elif kind == "message" and (text := _text(item.get("content"))):
            yield Message(_ROLES.get(item["role"], Role.ASSISTANT), text)


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if isinstance(part, dict) and "text" in part)
    return spell(content)
