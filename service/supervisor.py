"""Keeps the analysis process running, so that it can be slow or crash at no cost to forwarding.

On its standard input the child gets its arguments, `!` when clients have been turned away, `.` when it is to
finish, and the end of the file when this process is gone, however that came about. On its standard output it
gives a line of JSON a few times a second, with what it has counted. If those lines stop, it has hung.
"""

import json
import logging
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from math import inf
from typing import IO

from seamline.service.config import Config
from seamline.service.counters import Counters

_log = logging.getLogger(__name__)

# -P keeps the user's working directory, and any module in it, off the child's path.
_WORKER = (sys.executable, "-P", "-m", "seamline.service.worker")

_FIRST_BACKOFF = 0.5
_MAX_BACKOFF = 30.0
# A child that lived this long was healthy, so its successor starts without a long wait.
_HEALTHY_SECONDS = 60.0
# For loading Python and the processor on a busy machine, beyond `hang_seconds`.
_START_SECONDS = 60.0
_CHECK_SECONDS = 0.5
_REFUSALS_EVERY = 1.0


class Supervisor:
    def __init__(self, config: Config, counters: Counters, command: Sequence[str] = _WORKER) -> None:
        """Start the child, and restart it whenever it dies."""
        self.is_up = False
        self.open_traces = 0
        self.record_bytes: int | None = None if config.record.url is None else 0
        """Of a record in PostgreSQL. Only the child talks to that, so it can hold up nothing here."""
        self._command, self._counters = command, counters
        self._hang_seconds = config.analysis.hang_seconds
        self._heard_at = 0.0
        level = logging.getLogger("seamline").getEffectiveLevel()
        journal_bytes = config.journal.max_mib * 2**20
        self._arguments = pickle.dumps(
            (
                config.data.resolve(),
                config.record.url,
                config.analysis,
                time.time(),
                journal_bytes,
                level,
                config.log.format,
                config.journal.kafka and (config.journal.kafka, config.receivers),
            )
        )
        self._refused_at = -inf
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._finishing = threading.Event()
        self._out_of_time = False
        self._settled = False
        self._thread = threading.Thread(target=self._supervise, name="supervisor", daemon=True)
        self._thread.start()

    def note_refusal(self) -> None:
        if time.monotonic() - self._refused_at >= _REFUSALS_EVERY:
            self._refused_at = time.monotonic()
            with self._lock:
                self._tell(b"!")

    def finish(self, timeout: float) -> bool:
        """Have analysis read the rest and settle every open run. False if it failed or ran out of time."""
        with self._lock:
            self._finishing.set()
            self._tell(b".")
        self._thread.join(timeout)
        with self._lock:
            self._out_of_time = True
            if self._child is not None:
                self._child.kill()
        self._thread.join()
        return self._settled

    def _supervise(self) -> None:
        backoff = _FIRST_BACKOFF
        while True:
            # A child that is down at shutdown gets one more start, to settle what it can.
            last_start = self._finishing.is_set()
            started = time.monotonic()
            try:
                status = self._run_child()
                ending = f"signal {-status}" if status < 0 else f"exit status {status}"
                self._settled = status == 0 and self._finishing.is_set()
            except OSError as error:
                ending = str(error)
            if self._settled or last_start or self._out_of_time:
                return
            if time.monotonic() - started > _HEALTHY_SECONDS:
                backoff = _FIRST_BACKOFF
            self._counters.restarts.add(1)
            _log.error("analysis stopped (%s), and restarts in %g s. Forwarding goes on.", ending, backoff)
            self._finishing.wait(backoff)
            backoff = min(2 * backoff, _MAX_BACKOFF)

    def _run_child(self) -> int:
        with self._lock:
            if self._out_of_time:
                raise TimeoutError
            # In a session of its own, it does not get the terminal's Ctrl-C before we have stopped receiving.
            child = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
            )
            self._child = child
            self._tell(self._arguments + b"." * self._finishing.is_set())
        self._heard_at = time.monotonic() + _START_SECONDS
        listener = threading.Thread(target=self._listen, args=(child.stdout,), name="pulse", daemon=True)
        listener.start()
        silent_checks = 0
        while listener.is_alive() and child.poll() is None:
            listener.join(_CHECK_SECONDS)
            # Twice, since after a suspended machine wakes we may look before the child has had its turn.
            silent_checks = silent_checks + 1 if time.monotonic() - self._heard_at > self._hang_seconds else 0
            if silent_checks == 2:
                _log.error("analysis has hung for %g s, and is stopped", self._hang_seconds)
                child.kill()
        child.wait()
        listener.join(_CHECK_SECONDS)
        with self._lock, child:
            self._child, self.is_up = None, False
        return child.returncode

    def _listen(self, output: IO[bytes]) -> None:
        counters = self._counters.by_name()
        with suppress(ValueError, OSError):  # It was killed in mid-line.
            for line in os.fdopen(output.fileno(), "rb", closefd=False):
                if line.startswith(b'{"'):  # A module may have printed something as it was imported.
                    news = json.loads(line)
                    self._heard_at, self.is_up, self.open_traces = time.monotonic(), True, news["open_traces"]
                    if self.record_bytes is not None:
                        self.record_bytes = news.get("record_bytes", 0)
                    for (name, *labels), amount in news["counts"]:
                        counters[name].add(amount, *labels)

    def _tell(self, message: bytes) -> None:
        if self._child is not None and self._child.stdin is not None:
            with suppress(OSError):  # It has just died, which `_supervise` is about to see.
                self._child.stdin.write(message)
