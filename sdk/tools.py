"""A tool call, with its arguments and result."""

import inspect
from collections.abc import Sequence
from typing import Any, overload

from seamline.sdk import ambient, enforcement, messages, mishaps, settings, spans, text
from seamline.sdk.blocks import Block, F, Invocation, Work, block_or_wrapper, entered, per_call
from seamline.sdk.errors import CeilingError
from seamline.sdk.ledger import Ledger
from seamline.sdk.plain import LENGTH, TYPE
from seamline.sdk.sending import NAMELESS
from seamline.sdk.snapshots import Snapshot
from seamline.semconv import attributes as keys

_MAX_BYTES = keys.MAX_BYTES[keys.MESSAGE_PAYLOAD]
_RESULT = "gen_ai.tool.call.result"
MARK = "__seamline_tool__"
"""The attribute of a decorated function that holds its tool's name, by which a fork finds it."""


class ToolCall(Work):
    name = ""
    _ledger: Ledger | None = None
    _has_failed = False
    _items: list[Any] | None = None
    _count = 0
    _room = _MAX_BYTES

    def returned(self, result: object) -> None:
        """Records the result of a `with` block. A decorated function needs no such call."""
        try:
            if self._wants_content() and self._span and (spelt := self._json(result)):
                self._span.set_attribute(_RESULT, spelt)
        except Exception as error:
            mishaps.failed("record a tool's result", error)

    def failed(self, reason: object = None) -> None:
        """Marks a failure that raised nothing."""
        self._has_failed = True
        spans.fail(self._span, self._output, reason)

    def _wants_content(self) -> bool:
        return self._output.content and self._span is not None and self._span.is_recording()

    def _json(self, value: object) -> str:
        return Snapshot(value).as_json(min(_MAX_BYTES, self._output.limit))

    def _returned(self, value: object) -> None:
        if self._items is None:
            self.returned(value)

    def _yielded(self, value: object) -> None:
        try:
            if self._wants_content():
                self._items = self._items or []
                self._count += 1
                if self._room > 0:  # A stream may have no end.
                    snapshot = Snapshot(value)
                    self._items.append(snapshot.data)
                    self._room -= min(len(snapshot.encoded), _MAX_BYTES // 8) + 1
        except Exception as error:
            mishaps.failed("record a tool's result", error)

    def _ending(self, error: BaseException | None) -> None:
        if self._items is not None:
            is_all = len(self._items) == self._count
            self.returned(self._items if is_all else {TYPE: "array", LENGTH: self._count})
        if self._ledger is None:
            return
        if self._has_failed or isinstance(error, Exception):
            self._ledger.failing.add(self.name)
        elif error is None:
            self._ledger.failing.discard(self.name)


class _ToolBlock(Block[ToolCall]):
    _given: object = None

    def __call__(self, function: F) -> F:
        wrapper = super().__call__(function)
        if inspect.isfunction(wrapper):
            setattr(wrapper, MARK, text.name(self._given) or text.name(Invocation(function, (), {}).name))
        return wrapper


@overload
def tool(name: F, /) -> F: ...
@overload
def tool(
    name: str | None = None,
    arguments: object = None,
    *,
    side_effect: bool | None = None,
    customer_facing: bool | None = None,
    checkpoint: str | None = None,
    permissions: Sequence[str] | None = None,
) -> Block[ToolCall]: ...
def tool(
    name: Any = None,
    arguments: object = None,
    *,
    side_effect: bool | None = None,
    customer_facing: bool | None = None,
    checkpoint: str | None = None,
    permissions: Sequence[str] | None = None,
) -> Any:
    """Marks a tool call. As a decorator, it records the arguments by name, and the result.

    `checkpoint` names the review that must be approved first. Raises `CeilingError` past a ceiling.
    """

    def begin(given: object, work: ToolCall, call: Invocation | None) -> None:
        title = work.name = text.name(given) or (text.name(call.name) if call else NAMELESS)
        frame = ambient.frame_of(work._context)
        stopping = enforcement.count_call(settings.active, frame, title)
        work._ledger = frame.ledger

        def describe() -> spans.Attributes:
            attributes: spans.Attributes = {
                "gen_ai.operation.name": "execute_tool",
                "gen_ai.tool.name": title,
            }
            spans.put(attributes, work._output, keys.CORRELATION_ID, frame.ledger.correlation)
            spans.put(attributes, work._output, keys.TOOL_CHECKPOINT, checkpoint)
            if side_effect is not None:
                attributes[keys.TOOL_SIDE_EFFECT] = bool(side_effect)
            if customer_facing is not None:
                attributes[keys.TOOL_CUSTOMER_FACING] = bool(customer_facing)
            if needed := text.array(keys.TOOL_PERMISSIONS, permissions):
                attributes[keys.TOOL_PERMISSIONS] = needed
            if work._output.content:
                passed = _by_name(call) if call and arguments is None else per_call(arguments, call)
                if passed is not None and (spelt := work._json(passed)):
                    attributes["gen_ai.tool.call.arguments"] = spelt
            return attributes

        inbox = messages.inbox_of(frame, work._context)
        entered(work, frame._replace(tool=title, inbox=inbox), work._context)
        work._span = spans.start(work._output, "execute_tool " + title, work._context, describe)
        work._context = spans.under(work._span, work._context)
        if stopping:
            raise CeilingError(f"the call of {title}", stopping)

    def block(given: object) -> Block[ToolCall]:
        made = _ToolBlock(ToolCall, lambda work, call: begin(given, work, call))
        made._given = given
        return made

    return block_or_wrapper(name, block)


def _by_name(call: Invocation) -> dict[str, Any]:
    """What the caller passed. Defaults are not the agent's doing, and are where keys are often kept."""
    try:
        signature = inspect.signature(call.function)
        bound = signature.bind_partial(*call.args, **call.kwargs).arguments
    except (TypeError, ValueError):
        return {"args": call.args, **call.kwargs} if call.args else call.kwargs
    named: dict[str, Any] = {}
    for position, (name, value) in enumerate(bound.items()):
        if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            named = value | named
        elif position or name not in ("self", "cls"):
            named[name] = value
    return named
