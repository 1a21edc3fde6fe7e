"""Keeps the journal within its bounds, by deciding which reader has to give way.

Analysis gives way first: forwarding matters more. A dead backend gives way only for a request that a working
one would take, and only by entries that the others are past. A slow one never does; clients wait for it.
"""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from math import inf

from seamline.otlp.signals import Signal
from seamline.service.config import Config
from seamline.service.counters import Counters
from seamline.service.forwarder import Forwarder
from seamline.service.outcomes import count_loss
from seamline.service.output import WhenFull
from seamline.store.database import StoreError
from seamline.store.journal import ANALYSIS_CURSOR, Journal
from seamline.store.refused import Refused

_log = logging.getLogger(__name__)

# A reader gives up this share of the journal at once, so that it has few gaps and not one for each request.
_GIVEN_UP = 0.1
# A forwarder with no more entries than this before it is keeping up.
_IN_PASSING = 8
_RELIEVE_EVERY = 0.25
EXPIRE_EVERY = 10.0
# Under steady traffic, deleted requests linger in the files for at most this long.
_SCRUB_EVERY = 60.0
_SCRUB_AT_SHUTDOWN = 2.0


def expire_refused(refused: Refused, counters: Counters, before: float) -> None:
    for label, items in refused.expire(before):
        count_loss(counters, label, items, "expired")


class Housekeeper:
    def __init__(
        self,
        config: Config,
        journal: Journal,
        refused: Refused,
        forwarders: Sequence[Forwarder],
        counters: Counters,
    ) -> None:
        self._limits, self._max_lag = config.journal, config.analysis.max_lag_seconds
        self._journal, self._refused, self._forwarders, self._counters = (
            journal,
            refused,
            forwarders,
            counters,
        )
        self._lock = threading.Lock()
        self._stuck_at, self._expired_at = dict.fromkeys(Signal, -inf), -inf
        self._scrubbed_at = self._started = time.monotonic()
        self._seen: object = None
        self._scrubbed: object = None
        for reason in ("journal_full", "lag"):
            counters.shed_items.add(0, reason)

    def make_room(self, size: int, signal: Signal) -> None:
        """A request did not fit. Free what may be freed, so that it can be tried once more."""
        with self._lock:
            if time.monotonic() - self._stuck_at[signal] < _RELIEVE_EVERY:
                return
            used, room = self._journal.space()
            share = max(used + room, 1) * _GIVEN_UP
            if room < size + share and not (
                self._drop_for_the_dead(share, signal) | self._shed_analysis(share)
            ):
                self._stuck_at[signal] = time.monotonic()

    def passes_through(self, signal: Signal) -> bool:
        """Whether requests of this signal would leave the journal at once, whatever else is stuck in it."""
        takers = [each for each in self._forwarders if signal in each.output.originals]
        has_backlog = any(self._journal.waiting(each.position) > _IN_PASSING for each in takers)
        is_stuck = any(each.outcomes.failing_since for each in self._forwarders)
        return is_stuck and not has_backlog and all(each.outcomes.failing_since is None for each in takers)

    def tidy(self) -> None:
        """Called about once a second."""
        try:
            if time.monotonic() - self._expired_at >= EXPIRE_EVERY:
                self._expired_at = time.monotonic()
                with self._lock:
                    self._expire()
            self._shrink()
        except StoreError as error:
            _log.warning("cannot tidy the data folder: %s", error)

    def scrub(self) -> None:
        """At shutdown, leave nothing in the files that has been delivered."""
        with suppress(StoreError):
            deadline = time.monotonic() + _SCRUB_AT_SHUTDOWN
            while self._journal.shrink(thoroughly=True) and time.monotonic() < deadline:
                pass
            self._refused.shrink()

    def _is_dead(self, forwarder: Forwarder) -> bool:
        return forwarder.outcomes.has_failed_for(self._limits.dead_after_seconds)

    def _drop_for_the_dead(self, share: float, signal: Signal) -> bool:
        dead = [f for f in self._forwarders if self._is_dead(f) and f.output.when_full is WhenFull.DROP]
        others = [each for each in self._forwarders if each not in dead]
        patience = self._limits.dead_after_seconds
        hindered = [f.output for f in others if f.output.is_backend and f.outcomes.takes(signal, patience)]
        dropped = False
        for forwarder in dead:
            output, start = forwarder.output, forwarder.position
            if output.only_added:
                is_in_the_way = bool(hindered) or not output.is_backend
            else:
                is_in_the_way = signal in output.signals and any(
                    signal in each.originals for each in hindered
                )
            if is_in_the_way:
                sharing = (each for each in others if set(each.output.originals) & set(output.signals))
                through = min((each.position for each in sharing), default=self._journal.head())
                end = self._journal.reach(start, through, size=share)
                held = self._journal.backlog(start, end, added=True if output.only_added else None)
                if held.bytes >= share / 4:
                    self._drop(forwarder, end, "journal_full")
                    dropped = True
        return dropped

    def _drop(self, forwarder: Forwarder, through: int, reason: str) -> None:
        signals, added = forwarder.output.signals, True if forwarder.output.only_added else None
        forwarder.drop_through(through, reason, partial(self._journal.backlog, signals=signals, added=added))

    def _shed_analysis(self, share: float) -> bool:
        start, head = self._journal.cursors()[ANALYSIS_CURSOR], self._journal.head()
        end = min((f.position for f in self._forwarders if Signal.TRACES in f.output.originals), default=head)
        # On a full disk only an empty journal takes a request, so there the least backlog is too much.
        is_alone = start < head and all(each.position == head for each in self._forwarders)
        if not is_alone and self._journal.backlog(start, end).bytes < share:
            return False
        self._shed(start, end, "journal_full")
        return True

    def _shed(self, start: int, end: int, reason: str) -> None:
        lost = self._journal.backlog(start, end, signals=(Signal.TRACES, Signal.LOGS), added=False)
        self._journal.advance(ANALYSIS_CURSOR, end)
        self._counters.shed_items.add(lost.items, reason)
        template = "analysis is behind (%s), and skips %d items. They are still forwarded."
        _log.warning(template, reason, lost.items, extra={"items": lost.items, "reason": reason})

    def _expire(self) -> None:
        now, head = time.time(), self._journal.head()
        before = now - self._limits.retention_hours * 3600
        for forwarder in filter(self._is_dead, self._forwarders):
            self._drop(forwarder, self._journal.reach(forwarder.position, head, before=before), "expired")
        expire_refused(self._refused, self._counters, before)
        start = self._journal.cursors()[ANALYSIS_CURSOR]
        # Time that the sidecar spent stopped is not lag.
        waited = min(now - (self._journal.first_arrival(start) or now), time.monotonic() - self._started)
        used, room = self._journal.space(reserve=True)
        # With no room for added spans, analysis is waiting for a backend, and skipping would not help.
        if waited > self._max_lag and room > used * _GIVEN_UP / 10:
            self._shed(start, head, "lag")

    def _shrink(self) -> None:
        state = self._journal.head(), self._journal.cursors(), self._refused.items()
        is_quiet, self._seen = state == self._seen, state
        if state != self._scrubbed and (is_quiet or time.monotonic() - self._scrubbed_at >= _SCRUB_EVERY):
            if not (self._journal.shrink(thoroughly=True) | self._refused.shrink()):
                self._scrubbed, self._scrubbed_at = state, time.monotonic()
        else:
            self._journal.shrink()
