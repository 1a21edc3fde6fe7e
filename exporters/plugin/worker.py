"""The thread that analyses, for one process. A forked child gets a new one, which knows nothing."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakValueDictionary

from opentelemetry.context import _SUPPRESS_INSTRUMENTATION_KEY, attach, set_value
from opentelemetry.sdk.trace import ReadableSpan

from seamline.exporters.plugin.inbox import Inbox
from seamline.exporters.plugin.judge import Judge
from seamline.exporters.plugin.losses import Losses
from seamline.exporters.plugin.options import Options
from seamline.exporters.plugin.outlet import Outlet
from seamline.processor.report import Report

_TICK_SECONDS = 0.25
_READ_AT_ONCE = 512

# The processor's caches belong to the module, so two plugins in one process take turns.
_analysing = threading.Lock()


def _forked() -> None:
    global _analysing
    _analysing = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forked)


class Worker:
    def __init__(self, options: Options, outlet: Outlet | None) -> None:
        self.inbox = Inbox(options.max_queue)
        self.losses = Losses()
        self.running: WeakValueDictionary[int, ReadableSpan] = WeakValueDictionary()
        """The spans that have started and not ended. One that is abandoned leaves by itself."""
        self.sees_starts = False
        self._options = options
        self._judge = Judge(options, outlet, self.losses)
        self._flushes: deque[threading.Event] = deque()
        self._is_ending = self._is_given_up = False
        self._thread = threading.Thread(target=self._run, name="seamline-analysis", daemon=True)
        self._thread.start()

    @property
    def crashes(self) -> dict[str, int]:
        return dict(self._judge.processor.crashes)

    def flush(self, seconds: float) -> bool:
        if self._is_ending or threading.current_thread() is self._thread:
            return False
        done = threading.Event()
        self._flushes.append(done)
        self.inbox.news.set()
        try:
            return done.wait(seconds)
        finally:
            # Requests must not pile up before an analysis that hangs.
            with suppress(ValueError):
                self._flushes.remove(done)

    def finish(self) -> None:
        """Settle every open run, and stop."""
        self._is_ending = True
        self.inbox.news.set()
        if threading.current_thread() is self._thread or self._is_given_up:
            return
        self._thread.join(self._options.settle_seconds)
        self._is_given_up = True
        if self._thread.is_alive():
            self.losses.counts["out_of_time"] += max(1, len(self.inbox) + self._judge.processor.open_traces)
        self.losses.tell(finally_=True)

    def _run(self) -> None:
        # Or an instrumented HTTP client would trace our own exports.
        attach(set_value(_SUPPRESS_INSTRUMENTATION_KEY, True))
        while not self._is_given_up:
            self.inbox.news.clear()
            is_last, flushes = self._is_ending, self._flushes.copy()
            is_busy = False
            try:
                is_busy = self._round(is_last=is_last, is_flush=bool(flushes))
            except BaseException:
                self._judge.processor.crashed("analysis")
            for done in flushes:
                done.set()
            if is_last:
                break
            if not is_busy:
                self._rest()
        for done in self._flushes.copy():
            done.set()

    def _rest(self) -> None:
        before = time.time()
        self.inbox.news.wait(_TICK_SECONDS)
        # A serverless host froze the process. That silence ends no run that was under way.
        if time.time() - before > max(1.0, self._options.settings.quiet_seconds) and self.running:
            self._judge.processor.note_pause(time.time(), was_stopped=True)

    def _round(self, *, is_last: bool, is_flush: bool) -> bool:
        """True if there is more to do at once."""
        judge = self._judge
        # Taken first: all that came before this time is read before any silence is measured up to it.
        now = time.time()
        is_idle = self.sees_starts and not self.running
        for _ in range(0, len(self.inbox), _READ_AT_ONCE):
            items = self.inbox.take(_READ_AT_ONCE)
            with _analysing:
                judge.read(items, now)
        if is_last:
            while self._settle(judge.last) and not self._is_given_up:
                pass
            self.losses.counts["deadline_unchecked"] += judge.processor.deadlines
            return False
        if is_flush and is_idle and not self.running and not self.inbox:
            self._settle(judge.early)
        was_due = self._settle(lambda: judge.due(now))
        while was_due and is_flush:
            was_due = self._settle(lambda: judge.due(now))
        self.losses.tell()
        return was_due or len(self.inbox) >= min(_READ_AT_ONCE // 2, self._options.max_queue)

    def _settle(self, analyse: Callable[[], list[Report] | None]) -> bool:
        judge, inbox = self._judge, self.inbox
        judge.bar(inbox.take_holed())
        if inbox.gap_end > max(0.0, judge.processor.gap_end):
            judge.processor.note_gap(inbox.gap_end)
        self.losses.counts["queue_full"] = inbox.turned_away()
        with _analysing:
            reports = analyse()
        judge.publish(reports or ())
        judge.tidy(time.time())
        return reports is not None
