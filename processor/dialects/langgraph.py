"""LangGraph, under OpenInference or OpenLLMetry.

Both copy the graph's own metadata onto every span, and neither marks agents in a way that can be
trusted: the kind AGENT follows a span's name. So agents are read from the metadata alone.
"""

from typing import Any

from seamline.processor.dialects.content import read_state, set_tool_content
from seamline.processor.dialects.core import set_user
from seamline.processor.documents import parse, spell
from seamline.processor.spans import Span
from seamline.processor.steps import Ending, Mode, Role, Step, StepKind

_PROPERTY = "traceloop.association.properties."
# The nodes inside a prebuilt agent.
_INNER_NODES = {"agent", "model", "tools", "call_model", "pre_model_hook", "post_model_hook", "__start__"}


def read(span: Span, step: Step) -> None:
    metadata = _metadata(span)
    if "langchain" not in span.scope and "langgraph_node" not in metadata:
        return
    step.conversation_id = step.conversation_id or spell(metadata.get("thread_id"))
    set_user(step, spell(metadata.get("user_id")))
    step.agent = agent_in(metadata)
    if step.kind is StepKind.AGENT:
        step.kind = StepKind.OTHER
    if step.kind is StepKind.TOOL:
        _read_tool(step, metadata)
    elif step.kind is StepKind.OTHER and step.parent_id:
        # Every chain span repeats the whole conversation. Only a node's other fields are news.
        step.inputs = step.outputs = ()
        step.state_in = step.state_out = ""
        if step.agent and span.name.rpartition(" ")[2] == step.agent:
            step.state_in = _fields(span.text("input.value", "traceloop.entity.input"), "inputs")
            step.state_out = _fields(span.text("output.value", "traceloop.entity.output"), "outputs")


def _metadata(span: Span) -> dict[str, Any]:
    metadata = parse(span.attributes.get("metadata"))
    if isinstance(metadata, dict):
        return metadata
    if "traceloop.workflow.name" not in span.attributes:
        return {}
    return {key.removeprefix(_PROPERTY): v for key, v in span.attributes.items() if key.startswith(_PROPERTY)}


def agent_in(metadata: dict[str, Any]) -> str:
    if name := spell(metadata.get("lc_agent_name")):
        return name
    nodes = [part.partition(":")[0] for part in spell(metadata.get("langgraph_checkpoint_ns")).split("|")]
    for position, node in enumerate(reversed(nodes)):
        if node == "tools" and position:
            # A graph that runs inside a tool is not the agent that called the tool.
            return ""
        if node not in _INNER_NODES:
            return node
    return ""


def _fields(text: str, wrapper: str) -> str:
    state = parse(text)
    if isinstance(state, dict) and wrapper in state:
        state = state[wrapper]
    if isinstance(state, dict) and state.keys() >= {"goto", "update"}:
        state = state["update"]
    return read_state(state, Role.USER)[1] if isinstance(state, dict) else ""


def _read_tool(step: Step, metadata: dict[str, Any]) -> None:
    step.call_id = step.call_id or spell(metadata.get("lc_tool_call_id"))
    if target := spell(metadata.get("__handoff_destination")):
        step.transfer, step.target = Mode.TRANSFER, target
    given = parse(step.inputs[0].text) if step.inputs else None
    if isinstance(given, dict) and "input_str" in given:
        set_tool_content(step, given.get("inputs") or given["input_str"], None)
    answer = parse(step.outputs[0].text) if step.outputs else None
    if isinstance(answer, dict) and answer.keys() >= {"output", "kwargs"}:
        answer = answer["output"]
        set_tool_content(step, None, answer)
    if not isinstance(answer, dict):
        return
    if answer.keys() >= {"goto", "update"}:
        # A Command: it holds the graph's state, not an answer.
        step.outputs = ()
        step.transfer = Mode.TRANSFER if answer["goto"] else step.transfer
        return
    message = answer.get("data") or answer.get("kwargs") or answer
    if isinstance(message, dict) and "tool_call_id" in message:
        set_tool_content(step, None, message.get("content"))
        if message.get("status") == "error":
            step.ending = Ending.FAILED
