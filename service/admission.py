"""Puts accepted requests into the journal, and knows when it cannot."""

import logging
import time
from collections.abc import Sequence

from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import Signal
from seamline.receivers.intake import UnavailableError
from seamline.service.counters import Counters
from seamline.service.forwarder import Forwarder
from seamline.service.housekeeping import Housekeeper
from seamline.store.database import FullError, StoreError
from seamline.store.journal import Journal

_log = logging.getLogger(__name__)

# An unready sidecar gets no requests, so it cannot wait for one to show that it has recovered.
DOUBT_SECONDS = 5.0


class Admission:
    def __init__(
        self, journal: Journal, housekeeper: Housekeeper, forwarders: Sequence[Forwarder], counters: Counters
    ) -> None:
        self._journal, self._housekeeper, self._forwarders = journal, housekeeper, forwarders
        self._counters = counters
        self._refusal: tuple[str, int, Signal, float] | None = None

    def store(self, envelopes: list[Envelope]) -> None:
        size, signal = sum(len(each.body) for each in envelopes), envelopes[0].signal
        try:
            try:
                self._journal.append(envelopes)
            except FullError:
                self._housekeeper.make_room(size, signal)
                self._journal.append(envelopes, reserve=self._housekeeper.passes_through(signal))
        except StoreError as error:
            _log.error("asking clients to retry: %s", error)
            cause = (
                "the sidecar's journal is full"
                if isinstance(error, FullError)
                else "the sidecar cannot write to its journal"
            )
            self._refusal = cause, size, signal, time.monotonic()
            raise UnavailableError(cause) from error
        self._refusal = None
        for each in envelopes:
            self._counters.accepted.add(each.items, each.signal)
        for forwarder in self._forwarders:
            forwarder.wake()

    def obstacle(self) -> str | None:
        """Why the last request was turned away, for as long as another like it would be."""
        if (refusal := self._refusal) is None:
            return None
        cause, size, signal, when = refusal
        if time.monotonic() - when < DOUBT_SECONDS:
            return cause
        try:
            self._housekeeper.make_room(size, signal)
            is_clear = self._journal.space()[1] >= size or self._journal.first_arrival(0) is None
        except StoreError:
            return cause
        return None if is_clear else cause
