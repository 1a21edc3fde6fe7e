"""The analysis process. `supervisor.py` starts it, and describes how the two talk."""

import gc
import json
import logging
import os
import pickle
import signal
import sys
import threading
import time
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

from seamline.service.log import log_to_stderr
from seamline.store.connection import OutageError
from seamline.store.database import StoreError
from seamline.store.journal import Journal

if TYPE_CHECKING:
    from seamline.processor.settings import Settings
    from seamline.service.analysis import Analysis
    from seamline.service.config import ReceiversConfig
    from seamline.service.shared_analysis import SharedAnalysis
    from seamline.store.kafka.config import KafkaConfig
    from seamline.store.place import Server

    AnyAnalysis = Analysis | SharedAnalysis

_log = logging.getLogger("seamline.service.worker")

_IDLE_SECONDS = 0.1
_PULSE_SECONDS = 0.25
_NICENESS = 5
# A run's objects refer to each other, and die together. Looking for garbage among them before that is waste.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _Pulse:
    """Written by the thread that does the work, so that it stops when the work hangs."""

    def __init__(self) -> None:
        # Standard output is kept for this. What an extension prints goes to the log.
        self._parent = os.fdopen(os.dup(sys.stdout.fileno()), "w")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        self._due = 0.0

    def beat_if_due(self, analysis: "AnyAnalysis") -> None:
        if time.monotonic() >= self._due:
            self.beat(analysis)

    def beat(self, analysis: "AnyAnalysis") -> None:
        self._due = time.monotonic() + _PULSE_SECONDS
        news = {"open_traces": analysis.open_traces, "counts": list(analysis.take_counts().items())}
        news["record_bytes"] = analysis.record_bytes
        try:
            print(json.dumps(news), file=self._parent, flush=True)
        except BrokenPipeError:
            os._exit(1)


def main() -> None:
    # A service manager signals every process at once. The parent says when all input is in.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Unbuffered, since a thread that is blocked in a buffered read aborts the interpreter's exit.
    parent = os.fdopen(sys.stdin.fileno(), "rb", buffering=0, closefd=False)
    data, place, settings, started, journal_bytes, log_level, log_format, shared = pickle.load(parent)
    log_to_stderr(log_level, log_format)
    pulse = _Pulse()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)  # Where CPU is short, forwarding comes first.
    finishing, refusing = threading.Event(), threading.Event()
    threading.Thread(target=_listen, args=(parent, finishing, refusing), daemon=True).start()

    try:
        with ExitStack() as stack:
            analysis: AnyAnalysis
            if shared:
                analysis = _as_replica(stack, *shared, place=place, settings=settings, pulse=pulse)
            else:
                # Imported only now, so that the parent is watched while the processor loads.
                from seamline.service.analysis import Analysis

                journal = stack.enter_context(Journal(data, journal_bytes))
                analysis = Analysis(journal, data, settings, pulse.beat_if_due, place)
            analysis.note_pause(started, was_stopped=True)
            gc.freeze()
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
            while not finishing.is_set():
                if refusing.is_set():
                    refusing.clear()
                    analysis.note_pause(time.time(), was_stopped=False)
                has_worked = analysis.work(time.time())
                gc.collect(generation=1)
                if not has_worked:
                    finishing.wait(_IDLE_SECONDS)
            analysis.finish()
            pulse.beat(analysis)
    except Exception as error:
        _log.error(
            "analysis cannot go on: %s", error, exc_info=not isinstance(error, (StoreError, OutageError))
        )
        sys.exit(1)


def _as_replica(
    stack: ExitStack,
    kafka: "KafkaConfig",
    receivers: "ReceiversConfig",
    *,
    place: "Server",
    settings: "Settings",
    pulse: _Pulse,
) -> "SharedAnalysis":
    # These need the optional extras.
    from seamline.service.kafka_readers import labeller
    from seamline.service.shared_analysis import SharedAnalysis
    from seamline.store.kafka.analysis_reader import AnalysisReader
    from seamline.store.kafka.writer import Writer

    open_reader = partial(AnalysisReader, kafka, labeller(receivers))
    return SharedAnalysis(open_reader, stack.enter_context(Writer(kafka)), place, settings, pulse.beat_if_due)


def _listen(parent: BinaryIO, finishing: threading.Event, refusing: threading.Event) -> None:
    while news := parent.read(1):
        (refusing if news == b"!" else finishing).set()
    # The parent was killed. Open runs must stay open for its successor, so this is a crash on purpose.
    os._exit(1)


if __name__ == "__main__":
    main()
