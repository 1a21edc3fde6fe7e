"""What agents share: state that they read and write, resources that they hold, and waits on each other.

Each is declared by instants. A span around a wait would never end in a deadlock, and so never be exported.
"""

import os
import queue
from collections.abc import Callable, Iterable
from hashlib import sha256
from types import TracebackType
from typing import Any, Literal

from opentelemetry import context

from seamline.sdk import ambient, mishaps, settings, spans, text
from seamline.sdk.agents import Agent
from seamline.sdk.settings import Output
from seamline.sdk.snapshots import Snapshot
from seamline.semconv import attributes as keys

_Describe = Callable[[Output], spans.Attributes]
_UNSET: Any = object()
_MODES = ("replace", "merge", "conditional")
_TIMEOUTS = (TimeoutError, queue.Empty, queue.Full)


class _Speaker:
    """Who declares. It is fixed as a block begins, so that both of its ends agree."""

    def __init__(self, agent: object, instance: object) -> None:
        self._agent, self._instance = agent, instance
        self._within = context.get_current()

    def declare(self, operation: str, describe: _Describe) -> None:
        try:
            output = settings.active.output()
            spans.end(
                spans.start(
                    output,
                    operation,
                    self._within,
                    lambda: {keys.OPERATION_NAME: operation, **self._identity(output), **describe(output)},
                )
            )
        except Exception as error:
            mishaps.failed(f"record a {operation}", error)

    def _identity(self, output: Output) -> spans.Attributes:
        frame = ambient.frame_of(self._within)
        name, instance, activation = text.name(self._agent) or frame.agent, "", ""
        if name == frame.agent:
            instance = frame.instance
            span = next((each._span for each in reversed(frame.blocks) if isinstance(each, Agent)), None)
            activation = f"{span.get_span_context().span_id:016x}" if span else ""
        attributes: spans.Attributes = {}
        spans.put(attributes, output, keys.CORRELATION_ID, frame.ledger.correlation)
        spans.put(attributes, output, keys.AGENT_NAME, name)
        spans.put(attributes, output, keys.AGENT_INSTANCE, text.name(self._instance) or instance)
        spans.put(attributes, output, keys.AGENT_ACTIVATION, activation)
        return attributes


def read(
    key: object,
    *,
    version: object = None,
    value: object = _UNSET,
    fields: Iterable[str] | None = None,
    agent: str | None = None,
    instance: str | None = None,
) -> None:
    """Records that the current agent has just read shared state. Of `value`, only a hash is kept."""
    if _is_named(key):
        _Speaker(agent, instance).declare("read", lambda output: _state(output, key, version, value, fields))


def write(
    key: object,
    *,
    version: object = None,
    value: object = _UNSET,
    fields: Iterable[str] | None = None,
    based_on: object = None,
    mode: Literal["replace", "merge", "conditional"] = "replace",
    applied: bool = True,
    agent: str | None = None,
    instance: str | None = None,
) -> bool:
    """Records that the current agent has just written shared state, making `version`. Returns `applied`."""

    def describe(output: Output) -> spans.Attributes:
        attributes = _state(output, key, version, value, fields)
        attributes |= _token(output, keys.WRITE_BASED_ON, based_on)
        attributes[keys.WRITE_MODE] = text.name(mode)
        return attributes if applied else attributes | {keys.WRITE_REJECTED: True}

    if text.name(mode) not in _MODES:
        mishaps.warn("a write was not recorded: its mode must be replace, merge or conditional")
    elif _is_named(key):
        _Speaker(agent, instance).declare("write", describe)
    return applied


class Wait:
    """One wait, in `with` or `async with`."""

    def __init__(self, describe: _Describe | None, agent: object, instance: object) -> None:
        self._describe, self._agent, self._instance = describe, agent, instance
        self._id = ""
        self._has_timed_out = False
        self._speaker: _Speaker | None = None

    def timed_out(self) -> None:
        """For a call that returns on a timeout, and does not raise."""
        self._has_timed_out = True

    def __enter__(self) -> "Wait":
        if describe := self._describe:
            self._id, self._has_timed_out = os.urandom(8).hex(), False
            self._speaker = _Speaker(self._agent, self._instance)
            self._speaker.declare("wait", lambda output: {keys.WAIT_ID: self._id, **describe(output)})
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._speaker:
            outcome = "timeout" if self._has_timed_out else _outcome(error)
            self._speaker.declare("resume", lambda _: {keys.WAIT_ID: self._id, keys.WAIT_OUTCOME: outcome})

    async def __aenter__(self) -> "Wait":
        return self.__enter__()

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.__exit__(kind, error, trace)


def wait(
    on: str | Iterable[str] | None = None,
    *,
    resource: object = None,
    need: Literal["all", "any"] = "all",
    agent: str | None = None,
    instance: str | None = None,
) -> Wait:
    """Marks a block in which the current agent can only wait: `on` other agents, or for a `resource`."""
    listed = [name for each in text.items(on, keys.MAX_ITEMS + 1) if (name := text.name(each))]
    is_any = text.name(need) == "any"

    def describe(output: Output) -> spans.Attributes:
        attributes = _token(output, keys.RESOURCE_NAME, resource)
        if listed:
            attributes[keys.WAIT_AGENTS] = text.array(keys.WAIT_AGENTS, listed)
        return attributes | {keys.WAIT_ANY: True} if is_any else attributes

    if text.name(need) not in ("all", "any"):
        mishaps.warn("a wait was not recorded: `need` must be all or any")
    elif not listed and not text.name(resource):
        mishaps.warn("a wait was not recorded: it names no agent and no resource")
    elif not (is_any and len(listed) > keys.MAX_ITEMS):  # One that is left out could end the wait.
        return Wait(describe, agent, instance)
    return Wait(None, agent, instance)


class Hold:
    """One holding of a resource, in `with` or `async with`."""

    def __init__(self, resource: object, lock: Any, agent: str | None, instance: str | None) -> None:
        self._resource, self._lock, self._agent, self._instance = resource, lock, agent, instance
        self._speaker: _Speaker | None = None

    def __enter__(self) -> Any:
        entered = None
        if self._lock is not None:
            with wait(resource=self._resource, agent=self._agent, instance=self._instance):
                entered = self._lock.__enter__()
        self._acquired()
        return entered

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> Any:
        self._declare("release")
        return None if self._lock is None else self._lock.__exit__(kind, error, trace)

    async def __aenter__(self) -> Any:
        entered = None
        if self._lock is not None:
            with wait(resource=self._resource, agent=self._agent, instance=self._instance):
                entered = await self._lock.__aenter__()
        self._acquired()
        return entered

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> Any:
        self._declare("release")
        return None if self._lock is None else await self._lock.__aexit__(kind, error, trace)

    def _acquired(self) -> None:
        self._speaker = _Speaker(self._agent, self._instance) if _is_named(self._resource) else None
        self._declare("acquire")

    def _declare(self, operation: str) -> None:
        if self._speaker:
            self._speaker.declare(operation, lambda out: _token(out, keys.RESOURCE_NAME, self._resource))


def hold(
    resource: object, lock: Any = None, *, agent: str | None = None, instance: str | None = None
) -> Hold:
    """Marks a block in which the current agent holds a resource. A `lock` is taken and released too."""
    return Hold(resource, lock, agent, instance)


def _is_named(resource: object) -> bool:
    if not (name := text.name(resource)):
        mishaps.warn("a read, write or hold was not recorded: it names nothing")
    return bool(name)


def _state(output: Output, key: object, version: object, value: object, fields: object) -> spans.Attributes:
    attributes = _token(output, keys.RESOURCE_NAME, key) | _token(output, keys.RESOURCE_VERSION, version)
    if paths := [path for each in text.items(fields, keys.MAX_ITEMS) if (path := text.name(each))]:
        attributes[keys.RESOURCE_FIELDS] = tuple(paths)
    if value is not _UNSET:
        snapshot = Snapshot(value)
        # Objects that cannot be read all look alike, and would pass for one value.
        if b'"$type"' not in snapshot.encoded:
            attributes[keys.RESOURCE_DIGEST] = snapshot.digest
    return attributes


def _token(output: Output, key: str, value: object) -> spans.Attributes:
    """Only equality matters, so a hash stands in where the text may not be shown, or would be cut."""
    if not (spelt := text.whole(value)):
        return {}
    encoded = spelt.encode()
    is_shown = output.content and len(encoded) <= min(keys.MAX_BYTES[key], output.limit)
    return {key: spelt if is_shown else sha256(encoded).hexdigest()[:32]}


def _outcome(error: BaseException | None) -> str:
    if error is None:
        return "ok"
    if isinstance(error, _TIMEOUTS) or "Timeout" in type(error).__name__:
        return "timeout"
    return "cancelled" if "Cancel" in type(error).__name__ or not isinstance(error, Exception) else "failed"
