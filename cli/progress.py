"""One line on a terminal's standard error that says how far long work has come."""

import shutil
import sys
import threading
import time
from contextlib import suppress
from typing import Self

from seamline.cli.terminal import tell, write

_PATIENCE_SECONDS = 1.0
_REDRAW_SECONDS = 0.2


class Progress:
    """It shows nothing in a pipe or a log, nor for work that is quick, and leaves nothing behind."""

    def __init__(self, label: str, total: int | None = None) -> None:
        self._label, self._total, self._done = label, total, 0
        self._began, self._drawn = time.monotonic(), 0
        self._lock, self._ended = threading.Lock(), threading.Event()
        self._painter = threading.Thread(target=self._paint, daemon=True)

    def __enter__(self) -> Self:
        if sys.stderr is not None and sys.stderr.isatty():
            self._painter.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        with self._lock:
            self._draw("")

    def begin(self, label: str, total: int | None = None) -> None:
        """Go on to the next part of the work."""
        self._label, self._total, self._done = label, total, 0

    def advance(self, count: int = 1) -> None:
        self._done += count

    def warn(self, message: str) -> None:
        with self._lock:
            self._draw("")
            tell("warning", message)

    def _paint(self) -> None:
        pause = _PATIENCE_SECONDS
        while not self._ended.wait(pause):
            pause = _REDRAW_SECONDS
            count = f": {self._done:,}{f' of {self._total:,}' if self._total else ''}" if self._done else ""
            line = f"{self._label}{count} ({time.monotonic() - self._began:.0f} s)"
            with self._lock:
                if not self._ended.is_set():
                    # A line that wraps could not be taken back.
                    self._draw(line[: shutil.get_terminal_size().columns - 1])

    def _draw(self, line: str) -> None:
        if line or self._drawn:
            with suppress(OSError):
                write(sys.stderr, f"\r{line:{self._drawn}}" + ("" if line else "\r"))
            self._drawn = len(line)
