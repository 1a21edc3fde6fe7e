"""Servers as child processes on loopback: start one, wait for it, and always stop it."""

import itertools
import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

# Only a failure waits this long. It is generous so that a busy machine does not cause one.
PATIENCE_SECONDS = 120

# Below the range that the system gives out, so that nothing takes one before its server has started.
# Each of pytest's workers has its own.
_FIRST_PORT = 25_000 + int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 7 * 1000
_PORTS = itertools.cycle(range(_FIRST_PORT, _FIRST_PORT + 1000))

# Settings of the developer's own would send the tests' telemetry somewhere else.
_FOREIGN_PREFIXES = (
    "OTEL_",
    "OPENINFERENCE_",
    "PHOENIX_",
    "LANGSMITH_",
    "LANGCHAIN_",
    "SEAMLINE_",
    "PYTHONPATH",
)


def environment(**settings):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(_FOREIGN_PREFIXES)}
    return inherited | {key: str(value) for key, value in settings.items()}


def free_ports(count):
    ports = []
    while len(ports) < count:
        # Bound, but never listening: a child that another thread is starting holds a copy until it execs.
        with suppress(OSError), socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(("127.0.0.1", port := next(_PORTS)))
            ports.append(port)
    return ports


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition):
    """Return whether the condition came true before patience ran out."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


@contextmanager
def serving(command, *, ports, log, env=None):
    """Run a command in the log's folder, and yield its process once it listens on every port."""
    if taken := [port for port in ports if listening(port)]:
        raise RuntimeError(f"{command[0]} needs ports that another program holds: {taken}")
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            cwd=log.parent,
            env=env or environment(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    try:
        started = wait_until(lambda: process.poll() is not None or all(map(listening, ports)))
        if not started or process.poll() is not None:
            raise RuntimeError(f"{command} did not start:\n{log.read_text()}")
        yield process
    finally:
        _stop(process)


def _stop(process):
    process.terminate()
    try:
        process.wait(PATIENCE_SECONDS)
    finally:
        # Its children share its process group, and must not outlive the test.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
