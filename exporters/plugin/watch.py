"""Analysis as the SDK's pipelines see it: what goes in, and its life through flush, fork and exit."""

import logging
import multiprocessing
import multiprocessing.util
import os
from collections.abc import Callable
from typing import Any
from weakref import WeakSet

from opentelemetry.sdk.trace import ReadableSpan

from seamline.exporters.plugin.options import Options
from seamline.exporters.plugin.outlet import Outlet
from seamline.exporters.plugin.sdk_logs import holds_messages
from seamline.exporters.plugin.worker import Worker

_log = logging.getLogger("seamline.plugin")

_watches: "WeakSet[Watch]" = WeakSet()


def _forked() -> None:
    for watch in list(_watches):
        watch.forked()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forked)


class Watch:
    def __init__(
        self, options: Options | None, outlet: Outlet | None, flush_originals: Callable[[], object]
    ) -> None:
        """Without `options` there is no analysis, and the outlet alone is looked after."""
        self._options, self._outlet, self._flush_originals = options, outlet, flush_originals
        self._last = self._worker = Worker(options, outlet) if options else None
        _watches.add(self)
        # A child of multiprocessing leaves by `os._exit`, past every atexit hook. It does run these.
        multiprocessing.util.register_after_fork(self, Watch._leave_with_child)
        if multiprocessing.parent_process():
            self._leave_with_child()

    @property
    def shed(self) -> dict[str, int]:
        return {why: n for why, n in dict(self._last.losses.counts).items() if n} if self._last else {}

    @property
    def crashes(self) -> dict[str, int]:
        return self._last.crashes if self._last else {}

    def started(self, span: ReadableSpan) -> None:
        if (worker := self._worker) and (context := span.context):
            worker.sees_starts = True
            worker.running[context.span_id] = span

    def ended(self, span: ReadableSpan) -> None:
        if (worker := self._worker) and (context := span.context):
            if context.trace_flags.sampled:
                worker.inbox.put(span, context.trace_id)
            worker.running.pop(context.span_id, None)

    def logged(self, item: Any) -> None:
        if (worker := self._worker) and holds_messages(record := item.log_record):
            worker.inbox.put(item, record.trace_id)

    def flush(self, seconds: float) -> bool:
        return not self._options or bool(self._worker and self._worker.flush(seconds))

    def finish(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.finish()

    def forked(self) -> None:
        if self._outlet:
            self._outlet.forked()
        if self._worker and self._options:
            self._worker = None
            try:
                self._last = self._worker = Worker(self._options, self._outlet)
            except RuntimeError as error:
                _log.warning("Seamline cannot analyse in this forked process: %s", error)

    def _leave_with_child(self) -> None:
        multiprocessing.util.Finalize(None, self._leave, exitpriority=0)

    def _leave(self) -> None:
        if self._worker or not self._options:
            self._flush_originals()
            self.finish()
            if self._outlet:
                self._outlet.force_flush()
