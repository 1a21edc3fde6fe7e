"""The two ends of a measurement: a client that sends batches, and a sink that notes when spans come."""

import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Self

import grpc
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from benchmarks.traffic import Batch
from seamline.otlp.signals import Signal
from seamline.otlp.split import split
from seamline.semconv.attributes import SCOPE_NAME
from tests.support.client import channel

PATIENCE_SECONDS = 600
# Phoenix refuses more, so all get the same pieces.
_REQUEST_BYTES = 4 << 20


class IncompleteError(Exception):
    """The subject did not do all of the work, so its cost would mean nothing."""


class Sink:
    """It reads what it has taken only when asked, so that reading delays no arrival."""

    def __init__(self) -> None:
        self.originals: dict[bytes, float] = {}
        """When each span first came, by its id."""
        self.added: list[tuple[float, Span]] = []
        self._unread: list[tuple[float, bytes]] = []
        export = {"Export": grpc.unary_unary_rpc_method_handler(self._take)}
        self._server = grpc.server(
            ThreadPoolExecutor(4),
            [grpc.method_handlers_generic_handler(Signal.TRACES.grpc_service, export)],
            options=[("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", -1)],
        )
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop(0).wait()

    def wait_for(self, spans: int) -> None:
        """Until this many distinct originals have come in all."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._read() < spans:
            if time.monotonic() > deadline:
                raise IncompleteError(f"{len(self.originals):,} of {spans:,} spans reached the sink")
            time.sleep(0.02)

    def _take(self, body: bytes, _: grpc.ServicerContext) -> bytes:
        self._unread.append((time.monotonic(), body))
        return b""

    def _read(self) -> int:
        while self._unread:
            arrival, body = self._unread.pop(0)
            for scope, span in scoped_spans(body):
                if scope == SCOPE_NAME:
                    self.added.append((arrival, span))
                else:
                    self.originals.setdefault(span.span_id, arrival)
        return len(self.originals)


def scoped_spans(body: bytes) -> Iterator[tuple[str, Span]]:
    for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
        for scope in resource.scope_spans:
            name = scope.scope.name
            yield from ((name, span) for span in scope.spans)


def span_count(batches: Iterable[Batch]) -> int:
    return sum(batch.spans for batch in batches)


def send(address: str, batches: Iterable[Batch]) -> None:
    """Each as soon as the one before is acknowledged, as an SDK does."""
    with _exporter(address) as export:
        for batch in batches:
            for piece in split(Signal.TRACES, batch.body, _REQUEST_BYTES):
                export(piece, PATIENCE_SECONDS)


def send_paced(address: str, batches: Sequence[Batch], spans_a_second: float) -> list[float]:
    """On a schedule that no slow answer holds up, as many clients would. Returns when each was sent."""
    times, answers = [], []
    with _exporter(address) as export:
        export(b"", PATIENCE_SECONDS)  # Connecting is no part of the delay.
        due = time.monotonic()
        for batch in batches:
            time.sleep(max(0.0, due - time.monotonic()))
            times.append(time.monotonic())
            answers.append(export.future(batch.body, PATIENCE_SECONDS))
            due += batch.spans / spans_a_second
        for answer in answers:
            answer.result()
    return times


@contextmanager
def _exporter(address: str) -> Iterator["grpc.UnaryUnaryMultiCallable[bytes, bytes]"]:
    with channel(address) as opened:
        try:
            yield opened.unary_unary(f"/{Signal.TRACES.grpc_service}/Export")
        except grpc.RpcError as error:
            raise IncompleteError(f"a request was refused: {error.details()}") from None
