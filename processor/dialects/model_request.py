"""What a model was asked beside its messages. Analysis never reads it; a fork asks it again."""

from typing import Any

from seamline.processor import limits
from seamline.processor.dialects.messages import unflatten
from seamline.processor.documents import spell
from seamline.processor.spans import Attributes, Span
from seamline.processor.steps import Step, StepKind

# Each name that a setting goes by, and its name in a chat request.
_SETTINGS = {
    **{
        name: name
        for name in (
            "temperature top_p top_k seed stop max_tokens max_completion_tokens frequency_penalty "
            "presence_penalty reasoning_effort response_format tool_choice parallel_tool_calls"
        ).split()
    },
    "max_output_tokens": "max_tokens",
    "stop_sequences": "stop",
}
_GENAI_SETTINGS = {f"gen_ai.request.{name}": known_as for name, known_as in _SETTINGS.items()}


def read(span: Span, step: Step) -> None:
    attributes = span.attributes
    if step.kind is StepKind.TOOL:
        description = span.text("gen_ai.tool.description", "tool.description")
        schema = span.text("gen_ai.tool.json_schema", "tool.parameters")
        if description or schema:
            set_tools(step, [{"name": step.tool, "description": description, "parameters": schema}])
    elif step.kind is StepKind.MODEL and not step.tool_definitions:
        if "llm.request.functions.0.name" in attributes:
            set_tools(step, unflatten(attributes, "llm.request.functions."))
        else:
            set_tools(step, attributes.get("ai.prompt.tools"))


def set_tools(step: Step, definitions: Any) -> None:
    if definitions and len(text := spell(definitions)) <= limits.TOOL_DEFINITIONS:
        step.tool_definitions = text


def set_settings(step: Step, given: Attributes, names: dict[str, str] = _SETTINGS) -> None:
    found = {names[key]: given[key] for key in sorted(names.keys() & given.keys()) if given[key] is not None}
    if found and len(text := spell(found)) <= limits.TOOL_DEFINITIONS:
        step.model_settings = text


def read_genai(attributes: Attributes, step: Step) -> None:
    set_tools(step, attributes.get("gen_ai.tool.definitions"))
    set_settings(step, attributes, _GENAI_SETTINGS)


def take_fuller(step: Step, other: Step) -> None:
    """Of two records of one call, one may list the tools without their schemas."""
    step.tool_definitions = max(step.tool_definitions, other.tool_definitions, key=len)
    step.model_settings = max(step.model_settings, other.model_settings, key=len)
