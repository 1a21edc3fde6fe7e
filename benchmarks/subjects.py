"""Sends batches to a fresh Seamline or a fresh Phoenix, and measures it until the work is done."""

import os
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import grpc

from benchmarks.traffic import Batch
from benchmarks.usage import Usage
from seamline.otlp.signals import Signal
from seamline.otlp.split import split
from tests.integration.components import phoenix
from tests.support.sidecar import SidecarProcess
from tests.support.sink import GrpcSink
from tests.support.telemetry import placed_spans

_PATIENCE_SECONDS = 1800
_TROUBLE = ("Traceback", "analysis stopped", "analysis did not finish")


class IncompleteError(Exception):
    """The subject did not do all of the work, so its cost would mean nothing."""


@dataclass(frozen=True)
class Cost:
    spans: int
    cpu_seconds: float
    peak_bytes: int

    added: int = 0
    """The spans that Seamline added."""

    @property
    def microseconds(self) -> float:
        return self.cpu_seconds / self.spans * 1e6


def measure_seamline(folder: Path, warm_up: Batch, batches: Sequence[Batch]) -> Cost:
    (folder / "seamline.yaml").write_text(f"shutdown: {{settle_seconds: {_PATIENCE_SECONDS}}}")
    with (
        GrpcSink() as sink,
        SidecarProcess(folder, "--config", "seamline.yaml", "--export", sink.url) as sidecar,
        Usage(sidecar.process.pid) as usage,
    ):
        _send(sidecar.grpc_address, [warm_up])
        start = usage.cpu_seconds_once_idle()
        _send(sidecar.grpc_address, batches)
        # Only a shutdown settles every run at once. The process is left unreaped, so its times can be read.
        sidecar.process.terminate()
        os.waitid(os.P_PID, sidecar.process.pid, os.WEXITED | os.WNOWAIT)
        cpu_seconds = usage.cpu_seconds() - start
    if sidecar.process.returncode or any(sign in sidecar.log() for sign in _TROUBLE):
        raise IncompleteError(f"Seamline had trouble:\n{sidecar.log()}")
    sent = {placed[-1].span_id for placed in placed_spans(batch.body for batch in (warm_up, *batches))}
    arrived = {span.span_id for span in sink.spans()}
    spans = sum(batch.spans for batch in batches)
    if len(sent & arrived) != warm_up.spans + spans:
        raise IncompleteError(f"{len(sent & arrived)} of {warm_up.spans + spans} spans reached the sink")
    return Cost(spans, cpu_seconds, usage.peak_bytes, len(arrived - sent))


def measure_phoenix(folder: Path, warm_up: Batch, batches: Sequence[Batch]) -> Cost:
    spans = sum(batch.spans for batch in batches)
    with phoenix.running(folder) as backend, Usage(backend.process.pid) as usage:
        address = backend.otlp_grpc.removeprefix("grpc://")
        _send(address, [warm_up])
        _wait_until_stored(folder, warm_up.spans)
        start = usage.cpu_seconds_once_idle()
        _send(address, batches)
        _wait_until_stored(folder, warm_up.spans + spans)
        cpu_seconds = usage.cpu_seconds() - start
    return Cost(spans, cpu_seconds, usage.peak_bytes)


def _send(address: str, batches: Sequence[Batch]) -> None:
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        export: grpc.UnaryUnaryMultiCallable[bytes, bytes]
        export = channel.unary_unary(f"/{Signal.TRACES.grpc_service}/Export")
        for batch in batches:
            # Phoenix refuses more than 4 MiB, so both get the same pieces.
            for piece in split(Signal.TRACES, batch.body, 4 << 20):
                export(piece, _PATIENCE_SECONDS)


def _wait_until_stored(folder: Path, spans: int) -> None:
    """Phoenix acknowledges before it stores. Counting in its database costs it no CPU, as its API would."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with closing(sqlite3.connect(f"{(folder / 'phoenix.db').as_uri()}?mode=ro", uri=True)) as database:
        while (stored := database.execute("SELECT count(*) FROM spans").fetchone()[0]) < spans:
            if time.monotonic() > deadline:
                raise IncompleteError(f"Phoenix stored {stored} of {spans} spans")
            time.sleep(0.2)
