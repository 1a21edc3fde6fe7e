"""Spans with nothing of agents in them, held for a while in case their trace turns out to have some.

An HTTP span between two agents, or the application's root with the session id, can arrive first. Most
such spans belong to traces that never matter, so they are held unread, and the oldest are let go.
A request with no other spans is held whole, and is not even parsed until one of its traces is asked for.
"""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1 import trace_pb2

from seamline.processor.reading import Emitter, scopes

Held = tuple[trace_pb2.Span, Emitter]

# Holding a span takes more memory than a bare one has bytes, so their number is bounded too.
_BYTES_PER_SPAN = 200
# OpenTelemetry's namespaces for the web, databases, queues and code. No dialect of ours sees an agent there.
_PLUMBING = tuple(
    "http. url. server. client. net. network. user_agent. rpc. db. messaging. code. thread. error.".split()
)


def is_plumbing(span: trace_pb2.Span) -> bool:
    """Its keys alone show that it is a bystander, for much less than it costs to read."""
    return all(each.key.startswith(_PLUMBING) for each in span.attributes) and not span.events


class _Whole:
    def __init__(self, body: bytes, headers: tuple[tuple[str, str], ...]) -> None:
        self._body, self._headers = body, headers

    @cached_property
    def by_trace(self) -> dict[bytes, list[Held]]:
        held: dict[bytes, list[Held]] = {}
        body, self._body = self._body, b""
        with suppress(DecodeError):  # Its damage must not cost the request that asks for it.
            for emitter, spans in scopes(ExportTraceServiceRequest.FromString(body), self._headers):
                for span in spans:
                    held.setdefault(span.trace_id, []).append((span, emitter))
        return held


class Bystanders:
    def __init__(self, budget: float) -> None:
        """`budget` is in bytes of the requests that the spans came in, which stay in memory with them."""
        self._budget = budget / 2
        self._young: dict[tuple[str, bytes], list[Held | _Whole]] = {}
        self._old: dict[tuple[str, bytes], list[Held | _Whole]] = {}
        self._used = self._spans = 0
        self._is_copying = False

    def hold_whole(
        self,
        traces: Collection[tuple[str, bytes]],
        spans: int,
        body: bytes,
        headers: tuple[tuple[str, str], ...],
    ) -> bool:
        """False if the request is too large for that, so that its spans have to be held one by one."""
        if max(len(body), spans * _BYTES_PER_SPAN) > self._budget:
            return False
        if (self._spans + spans) * _BYTES_PER_SPAN > self._budget:
            self._turn_over()
        self._charge(len(body))
        self._spans += spans
        whole, young = _Whole(body, headers), self._young
        for trace in traces:
            young.setdefault(trace, []).append(whole)
        return True

    def make_room(self, size: int) -> None:
        """Before the spans of a request are held."""
        self._is_copying = size > self._budget
        if not self._is_copying:
            self._charge(size)

    def hold(self, trace: tuple[str, bytes], span: trace_pb2.Span, emitter: Emitter) -> None:
        if self._is_copying:
            # The request is too large to keep, so its spans are parted from it.
            own = span.SerializeToString()
            if len(own) > self._budget:
                return
            self._charge(len(own))
            span = trace_pb2.Span.FromString(own)
        if self._spans * _BYTES_PER_SPAN > self._budget:
            self._turn_over()
        self._spans += 1
        self._young.setdefault(trace, []).append((span, emitter))

    def _charge(self, size: int) -> None:
        if self._used + size > self._budget:
            self._turn_over()
        self._used += size

    def _turn_over(self) -> None:
        self._young, self._old, self._used, self._spans = {}, self._young, 0, 0

    def release(self, trace: tuple[str, bytes]) -> list[Held]:
        released: list[Held] = []
        for each in self._old.pop(trace, []) + self._young.pop(trace, []):
            released += each.by_trace.pop(trace[1], ()) if isinstance(each, _Whole) else (each,)
        return released
