"""Puts the guard before every tool of every framework in the process, whichever one the entry starts in."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from opentelemetry.sdk.trace import Tracer

from seamline.fork.entries import agents_calls, graph_storage, langchain_calls, sdk_calls
from seamline.fork.entries.patches import Patches
from seamline.fork.entries.stragglers import Stragglers
from seamline.fork.entries.watch import ForkInterrupt, Framework, Watch
from seamline.fork.errors import ForkError

STRAGGLER_SECONDS = 10.0

_SCOPES = {
    Framework.AGENTS: re.compile(r"openai[._-]agents", re.IGNORECASE),
    Framework.LANGCHAIN: re.compile(r"lang(chain|graph|smith)", re.IGNORECASE),
}
_one_at_a_time = threading.Lock()


class Interception:
    def __init__(self) -> None:
        self.patches = Patches()
        self.has_run_early = False
        self._watch: Watch | None = None
        self._stragglers: Stragglers | None = None

    def start(self, watch: Watch) -> None:
        self._watch = watch
        self._stragglers = Stragglers(self.patches)
        self.patches.wrap(Tracer, "start_span", self._noting)

    def watch(self) -> Watch:
        if self._watch is None:
            self.has_run_early = True
            raise ForkInterrupt
        return self._watch

    def is_quiet(self, seconds: float) -> bool:
        return self._stragglers is None or self._stragglers.wait(seconds)

    def _noting(self, original: Callable[..., Any], tracer: Any, /, *args: Any, **kwargs: Any) -> Any:
        """An instrumentation shows itself by a span for the run, before there is any call to narrate."""
        span = original(tracer, *args, **kwargs)
        if span.is_recording() and (scope := span.instrumentation_scope):
            self.watch().instrumented.update(key for key, name in _SCOPES.items() if name.search(scope.name))
        return span


@contextmanager
def intercepting() -> Iterator[Interception]:
    """Until `start`, any call of a tool or a model is refused: loading an entry must not run it."""
    if not _one_at_a_time.acquire(blocking=False):
        raise ForkError("another fork is still running in this process")
    interception = Interception()

    def release() -> None:
        interception.is_quiet(float("inf"))
        interception.patches.undo()
        _one_at_a_time.release()

    try:
        for framework in (sdk_calls, agents_calls, langchain_calls):
            framework.intercept(interception.patches, interception.watch)
        graph_storage.intercept(interception.patches)
        yield interception
    except* ForkInterrupt:
        interception.has_run_early = True
    finally:
        is_quiet = interception.is_quiet(0)
        release() if is_quiet else threading.Thread(target=release, daemon=True).start()
    if interception.has_run_early:
        raise ForkError(
            "the entry called a tool or a model as it was loaded or closed. The call was stopped.\n"
            "  An entry builds the agent or the graph, and leaves it to the fork to run. An entry point\n"
            '  takes the state as its argument. Put a program\'s own start under `if __name__ == "__main__"`'
        )
    if not is_quiet:
        raise ForkError("the entry left a thread running. Its tools stay guarded until it ends")
