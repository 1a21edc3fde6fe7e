"""Guards LangChain's tools, and counts its model calls, at the base classes that all of them go through."""

import re
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial, reduce
from importlib import import_module
from operator import add
from typing import Any

from pydantic import BaseModel

from seamline.fork.entries.patches import Patches
from seamline.fork.entries.values import raised_by, returned_by
from seamline.fork.entries.watch import Framework, ToolUse, Watch
from seamline.fork.point import Tool
from seamline.processor.dialects.langgraph import agent_in
from seamline.processor.documents import spell
from seamline.processor.steps import Message, Role
from seamline.sdk.snapshots import Snapshot

HOSTED = "it is a hosted tool, which the model's provider runs"

_HOSTED_KIND = re.compile(
    r"(web_search|web_fetch|file_search|code_interpreter|code_execution|image_generation|mcp|mcp_toolset"
    r"|google_search|url_context|x_search)(_preview|_retrieval)?(_[\d_]+)?"
)
_ROLES = {"system": Role.SYSTEM, "human": Role.USER, "tool": Role.RESULT}
_is_counted: ContextVar[bool] = ContextVar("seamline.fork.counted", default=False)


class _NoArguments(BaseModel):
    pass


def hosted_name(definition: Any) -> str:
    """Empty unless it defines a tool that the provider runs."""
    if type(definition) is not dict:
        return ""
    kind = definition.get("type") or (len(definition) == 1 and next(iter(definition)))
    if not isinstance(kind, str) or not _HOSTED_KIND.fullmatch(kind):
        return ""
    return str(definition.get("server_label") or definition.get("name") or kind)


def is_a_handoff(tool: Any) -> bool:
    """As langgraph-swarm and langgraph-supervisor mark theirs."""
    return "__handoff_destination" in (tool.metadata or {})


def intercept(patches: Patches, watched: Callable[[], Watch]) -> None:
    def patch(owner: Any, **arounds: Callable[..., Any]) -> None:
        for name, around in arounds.items():
            patches.wrap(owner, name, partial(around, watched))

    patches.when_imported(
        "langchain_core.tools.base", lambda base: patch(base.BaseTool, run=_run, arun=_arun)
    )
    patches.when_imported(
        "langchain_core.language_models.chat_models",
        lambda models: patch(
            models.BaseChatModel, generate=_generate, agenerate=_agenerate, stream=_stream, astream=_astream
        ),
    )


def _run(
    watched: Callable[[], Watch], original: Any, tool: Any, /, tool_input: Any, *args: Any, **kwargs: Any
) -> Any:
    with _asked(watched(), tool, tool_input, kwargs) as (use, runnable):
        return _noted(use, original(runnable, tool_input, *args, **kwargs))


async def _arun(
    watched: Callable[[], Watch], original: Any, tool: Any, /, tool_input: Any, *args: Any, **kwargs: Any
) -> Any:
    with _asked(watched(), tool, tool_input, kwargs) as (use, runnable):
        return _noted(use, await original(runnable, tool_input, *args, **kwargs))


@contextmanager
def _asked(watch: Watch, tool: Any, given: Any, kwargs: Mapping[str, Any]) -> Iterator[tuple[ToolUse, Any]]:
    """With the tool to run: the real one, or one that answers for it and that callbacks take for it."""
    call_id = kwargs.get("tool_call_id") or ""
    passed = tool._filter_injected_args(given) if isinstance(given, dict) else given
    agent, arguments = _agent(kwargs.get("metadata")), Snapshot(passed).encoded.decode()
    tools, bubbling = import_module("langchain_core.tools"), None
    with watch.tool_call(
        Framework.LANGCHAIN, agent, tool.name, arguments, call_id, hands_over=is_a_handoff(tool)
    ) as use:

        def answer() -> Any:
            text = watch.answer_for(use)
            function = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
            if use.call.failed:
                raise tools.ToolException(text) if call_id else raised_by(function, use.call)
            return text if call_id else returned_by(function, text)

        if not use.runs:
            kept = {
                name: getattr(tool, name) for name in ("name", "description", "callbacks", "tags", "metadata")
            }
            stand_in = tools.StructuredTool(
                **kept, func=answer, args_schema=_NoArguments, handle_tool_error=True
            )
            vars(stand_in)["_filter_injected_args"] = tool._filter_injected_args
            yield use, stand_in
            return
        try:
            yield use, tool
        except Exception as error:
            # A graph passes control by raising, which is no failure of the tool.
            if type(error).__name__ != "ParentCommand":
                raise
            bubbling = error
    if bubbling:
        raise bubbling


def _noted(use: ToolUse, output: Any) -> Any:
    if use.runs and not hasattr(output, "goto"):
        use.span.returned(output.text if hasattr(output, "tool_call_id") else spell(output))
    return output


def _agent(metadata: Mapping[str, Any] | None) -> str:
    around = import_module("langchain_core.runnables.config").ensure_config().get("metadata")
    return agent_in({**(around or {}), **(metadata or {})})


def _generate(
    watched: Callable[[], Watch], original: Any, model: Any, /, messages: Any, *args: Any, **kwargs: Any
) -> Any:
    with _asking(watched(), model, messages, kwargs.get("metadata"), kwargs) as (prompts, note):
        result = original(model, prompts, *args, **kwargs)
        note([each[0].message for each in result.generations])
    return result


async def _agenerate(
    watched: Callable[[], Watch], original: Any, model: Any, /, messages: Any, *args: Any, **kwargs: Any
) -> Any:
    with _asking(watched(), model, messages, kwargs.get("metadata"), kwargs) as (prompts, note):
        result = await original(model, prompts, *args, **kwargs)
        note([each[0].message for each in result.generations])
    return result


def _stream(
    watched: Callable[[], Watch], original: Any, model: Any, /, input: Any, config: Any = None, **kwargs: Any
) -> Iterator[Any]:
    """Read to its end first, so that no span stays current across a yield."""
    given = [model._convert_input(input).to_messages()]
    with _asking(watched(), model, given, (config or {}).get("metadata"), kwargs) as (prompts, note):
        chunks = list(original(model, prompts[0], config, **kwargs))
        note([reduce(add, chunks)] if chunks else [])
    yield from chunks


async def _astream(
    watched: Callable[[], Watch], original: Any, model: Any, /, input: Any, config: Any = None, **kwargs: Any
) -> AsyncIterator[Any]:
    given = [model._convert_input(input).to_messages()]
    with _asking(watched(), model, given, (config or {}).get("metadata"), kwargs) as (prompts, note):
        chunks = [chunk async for chunk in original(model, prompts[0], config, **kwargs)]
        note([reduce(add, chunks)] if chunks else [])
    for chunk in chunks:
        yield chunk


@contextmanager
def _asking(
    watch: Watch, model: Any, prompts: list[list[Any]], metadata: Any, kwargs: dict[str, Any]
) -> Iterator[tuple[list[list[Any]], Callable[[list[Any]], None]]]:
    """With the prompts to send, and what takes the answers. The tools in `kwargs` are cut to the scope."""
    if _is_counted.get() or not prompts:  # A model that cannot stream generates, and one model wraps another.
        yield prompts, lambda _: None
        return
    agent = _agent(metadata)
    if watch.is_receiver(agent):
        prompts = [_instructed(watch, each) for each in prompts]
    offered = _cut_to_scope(watch, agent, kwargs)
    name = str(getattr(model, "model_name", "") or getattr(model, "model", ""))
    with watch.model_call(Framework.LANGCHAIN, agent, name, list(_messages(prompts[0])), offered) as answered:

        def note(answers: list[Any]) -> None:
            usages = [getattr(each, "usage_metadata", None) or {} for each in answers]
            tokens = (sum(each.get(key, 0) for each in usages) for key in ("input_tokens", "output_tokens"))
            answered(list(_messages(answers)), *tokens)

        token = _is_counted.set(True)
        try:
            yield prompts, note
        finally:
            _is_counted.reset(token)


def _instructed(watch: Watch, prompt: list[Any]) -> list[Any]:
    """The code's own instructions stand, unless they are replaced, or came in the state that we wrote."""
    point, spoken = watch.point, [each for each in prompt if each.type != "system"]
    is_missing = len(spoken) == len(prompt) and point.messages and point.messages[0].role is Role.SYSTEM
    system = import_module("langchain_core.messages").SystemMessage
    if point.instructions_replaced:
        return [system(point.instructions), *spoken]
    return [system(point.messages[0].text), *prompt] if is_missing else prompt


def _cut_to_scope(watch: Watch, agent: str, kwargs: dict[str, Any]) -> list[Tool]:
    given = kwargs.get("tools") or ()
    kept = [(each, tool) for each in given if watch.may_offer(agent, (tool := _definition(each)).name)]
    for each, tool in kept:
        if hosted_name(each):
            watch.require_announced(tool.name, HOSTED)
    if kept and len(kept) < len(given):
        kwargs["tools"] = [each for each, _ in kept]
    elif given and not kept:
        for key in ("tools", "tool_choice", "parallel_tool_calls"):
            kwargs.pop(key, None)
    return [tool for _, tool in kept]


def _definition(given: Any) -> Tool:
    """Each provider has a form of its own."""
    if not isinstance(given, dict):
        return Tool(str(getattr(given, "name", getattr(given, "__name__", ""))))
    inner = given.get("function") or given.get("toolSpec") or given
    schema = inner.get("parameters") or inner.get("input_schema") or {"type": "object"}
    return Tool(hosted_name(given) or str(inner.get("name", "")), inner.get("description") or "", schema)


def _messages(messages: Sequence[Any]) -> Iterator[Message]:
    for each in messages:
        role = _ROLES.get(each.type, Role.ASSISTANT)
        if role is Role.RESULT:
            yield Message(role, str(each.text), each.name or "", each.tool_call_id)
        elif each.text:
            yield Message(role, str(each.text))
        for call in getattr(each, "tool_calls", ()):
            yield Message(Role.CALL, spell(call["args"]), call["name"], call["id"] or "")
