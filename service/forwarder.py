"""A thread that carries the journal to one output, at that output's own cursor."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence

from seamline.exporters.content import with_content
from seamline.exporters.delivery import Delivery
from seamline.otlp.envelope import Envelope
from seamline.service.counters import Counters
from seamline.service.outcomes import OutputOutcomes
from seamline.service.output import Output
from seamline.store.database import StoreError
from seamline.store.feed import Feed
from seamline.store.journal import Backlog
from seamline.store.refused import Refused

_log = logging.getLogger(__name__)

CURSOR_PREFIX = "export "

# Our receivers wake the thread. Added spans come from another process, and are found by looking.
_POLL_SECONDS = 0.2
# A stream of tiny requests gathers for this long, so that it costs one export and not dozens.
_GATHER_SECONDS = 0.01
# Slower than this, too few would gather to be worth their delay.
_STREAM_REQUESTS, _STREAM_SECONDS = 32, 0.1
_DRAINING_BACKOFF = 0.5
_RESEND_POLL_SECONDS = 1.0


class _AbandonedError(Exception):
    """Time ran out at shutdown, or the requests in hand are out of date. The cursor says what is left."""


class Forwarder:
    def __init__(self, feed: Feed, refused: Refused, output: Output, counters: Counters) -> None:
        """Nothing is sent before `start`."""
        self.output = output
        self.cursor = CURSOR_PREFIX + output.label
        self.outcomes = OutputOutcomes(output, refused, counters)
        self.position = feed.start
        """All up to here is delivered, set aside or dropped."""
        self._feed, self._refused = feed, refused
        self._read = self._saved = self.position
        self._moving = threading.Lock()
        self._stage, self._edition = output.new_stage(), feed.edition()
        self._delivery = Delivery(
            output.label,
            output.exporter,
            output.max_request_bytes,
            self._pause,
            self.outcomes,
            output.secrets,
        )
        self._looked_for_resends = 0.0
        self._arrivals: deque[float] = deque(maxlen=_STREAM_REQUESTS)
        self._news = threading.Event()
        self._skipped = threading.Event()
        self._draining = threading.Event()
        self._abandoned = threading.Event()
        self._thread = threading.Thread(target=self._run, name=self.cursor, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._news.set()

    def drop_through(self, position: int, reason: str, backlog: Callable[[int, int], Backlog]) -> None:
        """Give up the entries up to a position. `backlog` counts those between two positions."""
        with self._moving:
            if position <= self.position:
                return
            lost = backlog(self.position, position)
            self._feed.advance(position)
            self.position = self._saved = position
            self._skipped.set()
        if lost.requests:
            self.outcomes.dropped(lost.items, reason)

    def drain(self) -> None:
        """Say that nothing more will be appended: the thread ends when it has sent what there is."""
        self._draining.set()
        self._news.set()

    def stop(self, deadline: float) -> None:
        """Wait for the drain until `deadline`, on the monotonic clock."""
        self._thread.join(max(0.0, deadline - time.monotonic()))
        if self._thread.is_alive():
            self._abandoned.set()
            _log.warning(
                "%s has not taken everything. The rest stays in the journal, and is sent at the next start.",
                self.output.label,
            )

    def _run(self) -> None:
        while not self._abandoned.is_set():
            self._news.clear()
            last_round = self._draining.is_set()
            try:
                if self._is_outdated():
                    self._rewind()
                if self._resend() | self._forward_page():
                    continue
                if last_round:
                    self._deliver(self._stage.flush())
                    self._advance()
                    break
                self._feed.wait(self._news, _POLL_SECONDS)
            except Exception as error:
                self._skipped.set()
                if not isinstance(error, _AbandonedError) and not self._abandoned.is_set():
                    self.outcomes.failed(type(error).__name__)
                    template = "exporting to %s failed, and will be tried again"
                    _log.exception(template, self.output.label, extra={"exporter": self.output.label})
                    self._abandoned.wait(1.0)
        self.output.exporter.close()

    def _is_outdated(self) -> bool:
        """Whether some of what is in hand may since have been dropped, erased or given to another replica."""
        return self._skipped.is_set() or self._feed.edition() != self._edition

    def _rewind(self) -> None:
        """Go on from the cursor, as after a restart."""
        with self._moving:
            self._skipped.clear()
            self._edition = self._feed.edition()
            self._read, self._stage = self.position, self.output.new_stage()

    def _forward_page(self) -> bool:
        output = self.output
        page = self._feed.read(self._read, output.max_request_bytes)
        has_moved = page.end != self._read
        self._deliver(self._stage.push(page.entries, page.now))
        self._read = page.end
        self._advance()
        self._arrivals.extend(entry.arrival for entry in page.entries)
        is_small = sum(len(entry.envelope.body) for entry in page.entries) < output.max_request_bytes // 64
        if has_moved and is_small and self._is_streaming():
            self._draining.wait(_GATHER_SECONDS)
        return has_moved

    def _is_streaming(self) -> bool:
        arrivals = self._arrivals
        return len(arrivals) == _STREAM_REQUESTS and arrivals[-1] - arrivals[0] < _STREAM_SECONDS

    def _deliver(self, envelopes: Sequence[Envelope]) -> None:
        self._delivery.deliver([with_content(each, self.output.content) for each in envelopes])

    def _advance(self) -> None:
        held = self._stage.oldest_held
        with self._moving:
            self.position = max(self.position, self._read if held is None else held - 1)
            if self.position > self._saved:
                try:
                    self._feed.advance(self.position)
                    self._saved = self.position
                except StoreError as error:
                    # A full disk must not stop the very thing that empties it.
                    _log.warning("%s goes on, but a restart would repeat some: %s", self.output.label, error)

    def _resend(self) -> bool:
        if time.monotonic() - self._looked_for_resends < _RESEND_POLL_SECONDS and not self._draining.is_set():
            return False
        number = self._refused.next_to_resend(self.output.label)
        if number is None:
            self._looked_for_resends = time.monotonic()
            return False
        if envelope := self._refused.envelope(number):
            with self.outcomes.resending():
                self._deliver([envelope])
            self._refused.discard([number])
        return True

    def _pause(self, backoff: float, requested: float) -> None:
        """Our own backoff is cut short at shutdown. A wait that the backend asked for is not."""
        started = time.monotonic()
        if self._draining.wait(max(backoff, requested)):
            rest = max(min(backoff, _DRAINING_BACKOFF), requested) - (time.monotonic() - started)
            self._abandoned.wait(max(0.0, rest))
        if self._abandoned.is_set() or self._is_outdated():
            raise _AbandonedError
