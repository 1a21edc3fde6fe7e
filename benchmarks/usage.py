"""The CPU time and memory of a process and all its descendants."""

import threading
import time
from contextlib import suppress
from typing import Self

import psutil

_SAMPLE_SECONDS = 0.05
_IDLE_WINDOW_SECONDS = 0.3
_IDLE_SHARE = 0.07


class Usage:
    def __init__(self, pid: int) -> None:
        self._root = psutil.Process(pid)
        self._done = threading.Event()
        self._sampler = threading.Thread(target=self._sample)
        self.peak_bytes = 0
        """The largest sum of resident memory seen while this was open as a context manager."""

    def __enter__(self) -> Self:
        self._sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._sampler.join()

    def cpu_by_process(self) -> dict[int, float]:
        """Seconds of user and system time, each with those of its ended descendants."""
        seconds = {}
        for process in self._tree():
            with suppress(psutil.NoSuchProcess):
                times = process.cpu_times()
                seconds[process.pid] = times.user + times.system + times.children_user + times.children_system
        return seconds

    def cpu_once_idle(self) -> dict[int, float]:
        before = self.cpu_by_process()
        while True:
            time.sleep(_IDLE_WINDOW_SECONDS)
            now = self.cpu_by_process()
            if sum(now.values()) - sum(before.values()) < _IDLE_WINDOW_SECONDS * _IDLE_SHARE:
                return now
            before = now

    def _tree(self) -> list[psutil.Process]:
        return [self._root, *self._root.children(recursive=True)]

    def _sample(self) -> None:
        while not self._done.wait(_SAMPLE_SECONDS):
            with suppress(psutil.NoSuchProcess):
                self.peak_bytes = max(self.peak_bytes, sum(each.memory_info().rss for each in self._tree()))
