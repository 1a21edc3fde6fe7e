"""Describes work that no instrumentation sees, in spans of the OpenTelemetry GenAI conventions.

They hold all that a fork starts from, so a fork can itself be forked.
"""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer, use_span

from seamline.fork.point import Tool
from seamline.processor.documents import spell
from seamline.processor.steps import Message, Mode, Role

# Analysis takes an error type with "Interrupt" in its name for a pause, and not for a failure.
_HELD = "ForkInterrupt"
# Some backends keep microseconds, and steps are put in order by their times.
_TICK_NS = 1000
_SPEAKERS = {Role.CALL: "assistant", Role.RESULT: "tool", Role.ATTACHMENT: "user"}
_TRANSFER_MODES = {Mode.TRANSFER: "pass_control", Mode.DELEGATE: "return_to_caller"}
_SETTINGS = {
    "temperature": "temperature",
    "top_p": "top_p",
    "top_k": "top_k",
    "seed": "seed",
    "frequency_penalty": "frequency_penalty",
    "presence_penalty": "presence_penalty",
    "max_tokens": "max_tokens",
    "max_completion_tokens": "max_tokens",
    "stop": "stop_sequences",
}


@dataclass(frozen=True)
class Work:
    span: Span

    def failed(self, text: str) -> None:
        self.span.set_status(StatusCode.ERROR, text)

    def held(self) -> None:
        """The fork stopped here, through no fault of the agent."""
        self.span.set_attribute("error.type", _HELD)


class ModelCall(Work):
    def answered(
        self, messages: Sequence[Message], input_tokens: int = 0, output_tokens: int = 0, finish: str = ""
    ) -> None:
        finish = finish or ("tool_calls" if any(each.role is Role.CALL for each in messages) else "stop")
        answer = {"role": "assistant", "parts": [_part(each) for each in messages], "finish_reason": finish}
        self.span.set_attribute("gen_ai.output.messages", spell([answer]))
        self.span.set_attribute("gen_ai.response.finish_reasons", [finish])
        if input_tokens or output_tokens:
            self.span.set_attribute("gen_ai.usage.input_tokens", input_tokens)
            self.span.set_attribute("gen_ai.usage.output_tokens", output_tokens)


class ToolCall(Work):
    def returned(self, text: str) -> None:
        self.span.set_attribute("gen_ai.tool.call.result", text)

    def failed(self, text: str) -> None:
        self.returned(text)
        super().failed(text)

    def hands_to(self, agent: str, mode: Mode) -> None:
        self.span.set_attribute("gen_ai.transfer.target.name", agent)
        self.span.set_attribute("gen_ai.transfer.mode", _TRANSFER_MODES[mode])


class Narrator:
    """Each span is current inside its block, and a child of the one that was. Any thread may use it."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._latest = 0
        self._lock = threading.Lock()

    @contextmanager
    def agent(self, name: str) -> Iterator[Work]:
        with self._span("invoke_agent", name, {"gen_ai.agent.name": name}) as span:
            yield Work(span)

    @contextmanager
    def model_call(
        self,
        model: str,
        messages: Sequence[Message],
        tools: Sequence[Tool] = (),
        parameters: Mapping[str, Any] | None = None,
    ) -> Iterator[ModelCall]:
        """`parameters` are sampling settings, by their names in a chat request."""
        attributes = {
            "gen_ai.request.model": model,
            "gen_ai.input.messages": spell(_conversation(messages)),
            **dict(_settings(parameters or {})),
        }
        if tools:
            attributes["gen_ai.tool.definitions"] = spell([_definition(tool) for tool in tools])
        with self._span("chat", model, attributes, SpanKind.CLIENT) as span:
            yield ModelCall(span)

    @contextmanager
    def tool_call(self, name: str, arguments: str, call_id: str = "") -> Iterator[ToolCall]:
        attributes = {"gen_ai.tool.name": name, "gen_ai.tool.call.arguments": arguments}
        if call_id:
            attributes["gen_ai.tool.call.id"] = call_id
        with self._span("execute_tool", name, attributes) as span:
            yield ToolCall(span)

    @contextmanager
    def _span(
        self, operation: str, subject: str, attributes: Mapping[str, Any], kind: SpanKind = SpanKind.INTERNAL
    ) -> Iterator[Span]:
        span = self._tracer.start_span(
            f"{operation} {subject}".strip(),
            kind=kind,
            attributes={"gen_ai.operation.name": operation, **attributes},
            start_time=self._now(),
        )
        try:
            with use_span(span, record_exception=False, set_status_on_exception=False):
                yield span
        except BaseException as error:
            # Only its type, since its message can hold anything.
            name = type(error).__name__
            span.set_attribute("error.type", name)
            if "Interrupt" not in name:
                span.set_status(StatusCode.ERROR, name)
            raise
        finally:
            span.end(self._now())

    def _now(self) -> int:
        with self._lock:
            self._latest = max(time.time_ns(), self._latest + _TICK_NS)
            return self._latest


def _conversation(messages: Sequence[Message]) -> list[dict[str, Any]]:
    spoken = groupby(messages, lambda each: _SPEAKERS.get(each.role, each.role.value))
    return [{"role": role, "parts": [_part(each) for each in parts]} for role, parts in spoken]


def _part(message: Message) -> dict[str, Any]:
    if message.role is Role.CALL:
        return {"type": "tool_call", "id": message.call_id, "name": message.tool, "arguments": message.text}
    if message.role is Role.RESULT:
        named = {"name": message.tool} if message.tool else {}
        return {"type": "tool_call_response", "id": message.call_id, **named, "response": message.text}
    if message.role is Role.ATTACHMENT:
        return {"type": "compaction" if message.text else "blob", "content": message.text}
    return {"type": "text", "content": message.text}


def _definition(tool: Tool) -> dict[str, Any]:
    described = {"description": tool.description, "parameters": dict(tool.parameters)}
    return {"type": "function", "name": tool.name, **described}


def _settings(parameters: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in parameters.items():
        if name in _SETTINGS and value is not None:
            yield f"gen_ai.request.{_SETTINGS[name]}", [value] if isinstance(value, str) else value
