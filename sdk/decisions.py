"""What stood around a decision: memory in view, permission, proof of an effect, and a person's review."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from math import isfinite
from time import time
from typing import Any, Literal

from opentelemetry import context

from seamline.contracts import Breach
from seamline.sdk import ambient, enforcement, mishaps, settings, spans, text
from seamline.sdk.ambient import Frame
from seamline.sdk.errors import CeilingError
from seamline.sdk.snapshots import fitting_items
from seamline.sdk.tools import ToolCall
from seamline.semconv import attributes as keys

_Declared = tuple[str, dict[str, Any]]
"""What the span is about, and its attributes."""


@dataclass(frozen=True)
class Segment:
    """A piece of memory."""

    store: str
    id: str | None = None
    owner: str | None = None
    """The user whom it is about. None if it is everyone's."""
    version: str | int | None = None
    age_seconds: float | None = None
    written_at: datetime | float | None = None
    """In place of its age: a datetime, or Unix seconds."""


def memory(segments: Iterable[Segment | Mapping[str, Any]], *, decision: str | None = None) -> None:
    """Records the memory that is in view as a decision is made."""

    def declare(frame: Frame) -> _Declared:
        output = settings.active.output()
        listed = [segments] if isinstance(segments, Mapping) else text.items(segments)
        limit = min(keys.MAX_BYTES[keys.MEMORY_SEGMENTS], output.limit)
        spelt = fitting_items([_segment(each, output.content) for each in listed], limit)
        return text.name(decision), {keys.MEMORY_DECISION: decision, keys.MEMORY_SEGMENTS: spelt or "[]"}

    _record("memory", declare)


def authorize(
    tool: str,
    allowed: bool,
    *,
    reason: str | None = None,
    agent: str | None = None,
    instance: str | None = None,
) -> bool:
    """Records that the current agent, or the one named, is allowed or denied a tool. Returns `allowed`.

    A denial is a failed attempt, so one more than a ceiling allows raises `CeilingError`.
    """
    stopping: list[Breach] = []

    def declare(frame: Frame) -> _Declared:
        name = _tool_name(tool)
        if not allowed:
            if frame.tool != name:  # A call that is under way has been counted.
                stopping.extend(enforcement.count_call(settings.active, frame, name))
            _mark_failed(frame, name)
        return name, {
            keys.AUTHORIZATION_TOOL: name,
            keys.AUTHORIZATION_ALLOWED: bool(allowed),
            keys.AUTHORIZATION_REASON: reason,
            **({} if agent is None else {keys.AGENT_NAME: agent, keys.AGENT_INSTANCE: None}),
            **({} if instance is None else {keys.AGENT_INSTANCE: instance}),
        }

    _record("authorize", declare)
    if stopping:
        raise CeilingError(f"the request for {_tool_name(tool)}", stopping)
    return allowed


def confirm(tool: str | None = None, confirmed: bool = True, *, reference: str | None = None) -> bool:
    """Records whether a tool's side effect was seen to happen. Inside the tool, it needs no name."""

    def declare(frame: Frame) -> _Declared:
        name = _tool_name(tool) or frame.tool
        if not name:
            mishaps.warn("confirm() outside a tool needs the tool's name")
        elif not confirmed:
            _mark_failed(frame, name)
        fields = {keys.EFFECT_TOOL: name, keys.EFFECT_CONFIRMED: bool(confirmed)}
        return name, fields | {keys.EFFECT_REFERENCE: reference}

    _record("confirm", declare)
    return confirmed


def checkpoint(
    name: str, outcome: Literal["approved", "rejected", "skipped"] | bool, *, reviewer: str | None = None
) -> bool:
    """Records a person's review, and returns whether it was approved. A bool approves or rejects."""
    said = ("rejected", "approved")[outcome] if isinstance(outcome, bool) else text.name(outcome) or "skipped"

    def declare(frame: Frame) -> _Declared:
        title = text.name(name)
        frame.ledger.review(title, said == "approved", frame.agent, frame.turn)
        fields = {keys.CHECKPOINT_NAME: title, keys.CHECKPOINT_OUTCOME: said}
        return title, fields | {keys.CHECKPOINT_REVIEWER: reviewer}

    _record("checkpoint", declare)
    return said == "approved"


def spend(tokens: int = 0, *, cost: float = 0.0) -> None:
    """Counts tokens, and US dollars, against the task's ceiling. The SDK sees no model call by itself."""
    try:
        ledger = ambient.current().ledger
        with ledger.lock:
            ledger.tokens += max(0, int(tokens or 0))
            # Rounded, or ten cents three times would pass a limit of thirty.
            ledger.cost = round(ledger.cost + max(0.0, float(cost or 0)), 12)
    except Exception as error:
        mishaps.failed("count tokens", error)


def _record(operation: str, declare: Callable[[Frame], _Declared]) -> None:
    try:
        output, within = settings.active.output(), context.get_current()
        frame = ambient.frame_of(within)
        subject, fields = declare(frame)
        if not subject and operation != "memory":
            return

        def describe() -> spans.Attributes:
            attributes: spans.Attributes = {keys.OPERATION_NAME: operation}
            speaker = {keys.AGENT_NAME: frame.agent, keys.AGENT_INSTANCE: frame.instance}
            for key, value in (speaker | {keys.CORRELATION_ID: frame.ledger.correlation} | fields).items():
                if key not in keys.MAX_BYTES or key == keys.MEMORY_SEGMENTS:
                    attributes[key] = value
                else:
                    spans.put(attributes, output, key, value)
            return attributes

        spans.end(spans.start(output, f"{operation} {subject}".rstrip(), within, describe))
    except Exception as error:
        mishaps.failed(f"record {operation}()", error)


def _mark_failed(frame: Frame, tool: str) -> None:
    frame.ledger.failing.add(tool)
    for block in frame.blocks:
        if isinstance(block, ToolCall) and block.name == tool:
            block._has_failed = True


def _tool_name(tool: object) -> str:
    return text.name(getattr(tool, "__name__", None) if callable(tool) else tool)


def _segment(given: object, content: bool) -> dict[str, Any]:
    fields = vars(given) if isinstance(given, Segment) else given
    if not isinstance(fields, Mapping):
        return {"store": text.name(given)}
    names = ("store", "id", "owner", "version") if content else ("store",)
    segment: dict[str, Any] = {name: spelt for name in names if (spelt := text.name(fields.get(name)))}
    age, written = fields.get("age_seconds"), fields.get("written_at")
    if age is None and isinstance(written, datetime | int | float):
        age = round(max(0, time() - (written.timestamp() if isinstance(written, datetime) else written)), 3)
    if isinstance(age, int | float) and isfinite(age):
        segment["age_seconds"] = age
    return segment
