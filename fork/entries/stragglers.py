"""Work that the user's code leaves running in threads. The guard has to outlast it."""

import functools
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from seamline.fork.entries.patches import Patches
from seamline.fork.entries.reach import is_own_file
from seamline.fork.entries.watch import ForkInterrupt

_POLL_SECONDS = 0.01


class Stragglers:
    def __init__(self, patches: Patches) -> None:
        self._futures: set[Future[Any]] = set()
        self._threads: list[threading.Thread] = []
        patches.wrap(ThreadPoolExecutor, "submit", self._submit)
        patches.wrap(threading.Thread, "start", self._start)
        patches.wrap(threading, "excepthook", _quietly)

    def wait(self, seconds: float) -> bool:
        """Whether all have ended."""
        deadline = time.monotonic() + seconds
        while self._futures or any(thread.is_alive() for thread in self._threads):
            if time.monotonic() > deadline:
                return False
            time.sleep(_POLL_SECONDS)
        return True

    def _submit(self, original: Callable[..., Future[Any]], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future = original(*args, **kwargs)
        self._futures.add(future)
        future.add_done_callback(self._futures.discard)
        return future

    def _start(self, original: Callable[..., None], thread: threading.Thread) -> None:
        # A library's own threads, such as a pool's or an exporter's, never end.
        fields = vars(thread)
        work = (type(thread).run, fields.get("_target"), fields.get("function"), *fields.get("_args", ()))
        if any(map(_is_the_users, work)):
            self._threads.append(thread)
        original(thread)


def _is_the_users(work: Any) -> bool:
    if isinstance(work, functools.partial):
        return any(map(_is_the_users, (work.func, *work.args)))
    if not callable(work):
        return False
    if hasattr(work, "__wrapped__"):
        return _is_the_users(work.__wrapped__)
    # A framework's tool, agent or graph, started by one of its methods.
    if str(getattr(work, "__module__", "")).startswith(("agents.", "langchain", "langgraph")):
        return True
    code = getattr(work, "__code__", None)
    return is_own_file(code.co_filename) if code else getattr(work, "__module__", "") == "asyncio.runners"


def _quietly(original: Callable[..., object], failure: threading.ExceptHookArgs) -> None:
    if not isinstance(failure.exc_value, ForkInterrupt):
        original(failure)
