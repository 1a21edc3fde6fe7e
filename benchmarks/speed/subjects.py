"""Seamline and its peers, each started fresh, and each with its own way to tell that its work is done."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.speed.wire import PATIENCE_SECONDS, IncompleteError, Sink, send, span_count
from benchmarks.traffic import Batch
from benchmarks.usage import Usage
from tests.integration.components import collector, phoenix, rotel
from tests.integration.components.process import free_ports, serving
from tests.support.sidecar import SidecarProcess

QUIET_SECONDS = 1.0
"""Runs settle sooner than by default, so that the benchmark need not wait. The work is the same."""

# Seamline joins small requests for this long, so the peers may too.
_GATHER = "10ms"
# Not the system's temporary folder, which may be in memory, where a sync is free.
_BUILD = Path(__file__).parents[2] / "build"


class Effort(NamedTuple):
    spans: int
    cpu_seconds: float
    """Of all the subject's processes."""

    bottleneck_seconds: float
    """The time to pass the spans on, or the CPU time of the busiest process, if that is more."""

    @property
    def microseconds(self) -> float:
        return self.cpu_seconds / self.spans * 1e6

    @property
    def full_load(self) -> float:
        """In spans a second."""
        return self.spans / self.bottleneck_seconds


@dataclass
class Subject:
    address: str
    usage: Usage
    wait_for: Callable[[int], None]
    """Returns once all is done for this many spans since the start."""

    sink: Sink | None = None
    sent: int = 0

    def work(self, batches: Sequence[Batch]) -> Effort:
        before, began = self.usage.cpu_once_idle(), time.monotonic()
        send(self.address, batches)
        acknowledged = time.monotonic()
        self.finish(batches)
        elapsed = max([acknowledged, *(self.sink.originals.values() if self.sink else ())]) - began
        spent = [seconds - before.get(pid, 0) for pid, seconds in self.usage.cpu_once_idle().items()]
        return Effort(span_count(batches), sum(spent), max(elapsed, *spent))

    def finish(self, batches: Sequence[Batch]) -> None:
        self.sent += span_count(batches)
        self.wait_for(self.sent)


@contextmanager
def scratch() -> Iterator[Path]:
    _BUILD.mkdir(exist_ok=True)
    with TemporaryDirectory(prefix="bench-", dir=_BUILD) as folder:
        yield Path(folder)


@contextmanager
def running_seamline(sink: Sink, *, open_traces: int = 0) -> Iterator[Subject]:
    """With `open_traces`, no run settles, and the work is done when that many are open."""
    quiet = PATIENCE_SECONDS if open_traces else QUIET_SECONDS
    with scratch() as folder:
        config = _written(folder, {"analysis": {"quiet_seconds": quiet, "idle_seconds": quiet}})
        with SidecarProcess(folder, "--config", config, "--export", f"grpc://{sink.address}") as sidecar:

            def wait_for(spans: int) -> None:
                sink.wait_for(spans)
                since = time.time()
                _wait(lambda: _is_done(sidecar, since, open_traces), "Seamline did not finish")
                sink.wait_for(spans)

            sidecar.analysis()
            yield Subject(sidecar.grpc_address, Usage(sidecar.process.pid), wait_for, sink)


def _is_done(sidecar: SidecarProcess, since: float, open_traces: int) -> bool:
    try:
        status = sidecar.status()
    except FileNotFoundError:
        return False
    analysis = status["analysis"]
    if lost := {
        key: n for key in ("restarts", "errors", "shed_items", "shed_traces") if (n := analysis[key])
    }:
        raise IncompleteError(f"Seamline did not analyse everything: {lost}\n{sidecar.log()[-2000:]}")
    waiting = sum(reader["lag"]["requests"] for reader in (analysis, *status["exporters"]))
    is_current = status["time"] > since and analysis["is_up"]
    return bool(is_current and not waiting and analysis["open_traces"] == open_traces)


@contextmanager
def running_collector(sink: Sink, *, gathering: bool = True) -> Iterator[Subject]:
    """Its queue is on disk, and synced before a request is acknowledged, as the journal is."""
    [port] = free_ports(1)
    address = f"127.0.0.1:{port}"
    queue: dict[str, Any] = {"storage": "file_storage", "queue_size": 100_000}
    if gathering:
        queue["batch"] = {"flush_timeout": _GATHER, "sizer": "items", "min_size": 512}
    exporter = {"endpoint": sink.address, "tls": {"insecure": True}, "compression": "none"}
    with scratch() as folder:
        config = {
            "extensions": {"file_storage": {"directory": str(folder), "fsync": True}},
            "receivers": {"otlp": {"protocols": {"grpc": {"endpoint": address}}}},
            "exporters": {"otlp_grpc": exporter | {"sending_queue": queue}},
            "service": {
                "extensions": ["file_storage"],
                "telemetry": {"metrics": {"level": "none"}},
                "pipelines": {"traces": {"receivers": ["otlp"], "exporters": ["otlp_grpc"]}},
            },
        }
        command = [collector.install(), "--config", _written(folder, config)]
        with serving(command, ports=[port], log=folder / "collector.log") as process:
            yield Subject(address, Usage(process.pid), sink.wait_for, sink)


@contextmanager
def running_rotel(sink: Sink) -> Iterator[Subject]:
    flags = ("--otlp-exporter-compression=none", f"--batch-timeout={_GATHER}", "--batch-max-size=512")
    with scratch() as folder, rotel.running(folder, sink.address, *flags) as (process, address):
        yield Subject(address, Usage(process.pid), sink.wait_for, sink)


@contextmanager
def running_phoenix(_: Sink) -> Iterator[Subject]:
    """It acknowledges before it stores. Counting in its database costs it no CPU, as its API would."""
    with scratch() as folder, phoenix.running(folder) as backend:

        def wait_for(spans: int) -> None:
            with closing(
                sqlite3.connect(f"{(folder / 'phoenix.db').as_uri()}?mode=ro", uri=True)
            ) as database:
                query = "SELECT count(*) >= ? FROM spans"
                _wait(lambda: database.execute(query, (spans,)).fetchone()[0], "Phoenix did not store all")

        yield Subject(backend.otlp_grpc.removeprefix("grpc://"), Usage(backend.process.pid), wait_for)


def _written(folder: Path, config: dict[str, Any]) -> Path:
    path = folder / "config.yaml"
    path.write_text(json.dumps(config))
    return path


def _wait(condition: Callable[[], object], complaint: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise IncompleteError(f"{complaint} in {PATIENCE_SECONDS} s")
        time.sleep(0.05)
