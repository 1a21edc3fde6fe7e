"""The journal as a file in the data folder, with all that reads, fills and bounds it."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack

from seamline.service.admission import Admission
from seamline.service.config import Config
from seamline.service.counters import Counters
from seamline.service.forwarder import CURSOR_PREFIX, Forwarder
from seamline.service.housekeeping import Housekeeper
from seamline.service.output import Output
from seamline.service.status import JournalStatus, Lag
from seamline.store.feed import LocalFeed
from seamline.store.journal import ANALYSIS_CURSOR, Journal
from seamline.store.refused import Refused

_log = logging.getLogger(__name__)


def local_feed(journal: Journal, output: Output) -> LocalFeed:
    return LocalFeed(journal, CURSOR_PREFIX + output.label, output.signals, only_added=output.only_added)


class LocalJournalling:
    def __init__(
        self,
        config: Config,
        outputs: Sequence[Output],
        refused: Refused,
        counters: Counters,
        stack: ExitStack,
    ) -> None:
        journal = self._journal = stack.enter_context(Journal(config.data, config.journal.max_mib * 2**20))
        # Every reader is registered before any can advance, or an entry could go before one has seen it.
        journal.cursor(ANALYSIS_CURSOR)
        self.forwarders = [Forwarder(local_feed(journal, each), refused, each, counters) for each in outputs]
        self._forget_old_exporters()
        housekeeper = Housekeeper(config, journal, refused, self.forwarders, counters)
        admission = Admission(journal, housekeeper, self.forwarders, counters)
        self.store, self.obstacle = admission.store, admission.obstacle
        self.tidy, self.scrub = housekeeper.tidy, housekeeper.scrub

    def status(self) -> JournalStatus:
        used, room = self._journal.space()
        outputs = {each.output.label: self._lag(each.position) for each in self.forwarders}
        return JournalStatus(self._lag(self._journal.cursors()[ANALYSIS_CURSOR]), outputs, used, int(room))

    def remarks(self) -> str:
        return ""

    def _lag(self, position: int) -> Lag:
        first = self._journal.first_arrival(position)
        return Lag.since(first, 0 if first is None else self._journal.waiting(position))

    def _forget_old_exporters(self) -> None:
        # Their backlog is not lost on a new exporter, which starts at the oldest entry held.
        current = {forwarder.cursor for forwarder in self.forwarders}
        for name, position in self._journal.cursors().items():
            if name.startswith(CURSOR_PREFIX) and name not in current:
                if behind := self._journal.backlog(position, self._journal.head()).requests:
                    label = name.removeprefix(CURSOR_PREFIX)
                    _log.warning("%s is no longer an exporter, and misses %d requests", label, behind)
                self._journal.forget(name)
