"""The journal's reader that feeds the processor, and puts what it adds back into the journal."""

import logging
import time
from collections.abc import Callable
from math import inf
from pathlib import Path

from seamline.otlp.envelope import Entry
from seamline.otlp.signals import Signal
from seamline.processor.settings import Settings
from seamline.processor.settling import TraceKey
from seamline.processor.stream import Processor
from seamline.service.extensions import installed_extensions
from seamline.service.saving import Saver, add_entry
from seamline.service.strikes import Strikes, Task
from seamline.service.tally import Tally
from seamline.store.connection import OUTAGES
from seamline.store.database import FullError, StoreError
from seamline.store.journal import ANALYSIS_CURSOR, Journal, Page
from seamline.store.place import Place
from seamline.store.record import Record
from seamline.store.record_link import leave_link

_SETTLE_EVERY = 0.25
_PAGE_ENTRIES = 1000

_log = logging.getLogger(__name__)


class Analysis:
    def __init__(
        self,
        journal: Journal,
        data: Path,
        settings: Settings,
        alive: Callable[["Analysis"], None] = lambda _: None,
        place: Place | None = None,
    ) -> None:
        """`alive` is called between pieces of work. `place` is the record's, if it is not in `data`."""
        self._journal, self._settings, self._alive = journal, settings, alive
        self._record = Record(place or data, settings)
        self._record.claim(leave_link(data, place or data))
        self._processor = Processor(
            settings,
            self._record.history,
            installed_extensions(),
            alive=lambda: self._alive(self),
            waits=self._record.waits,
        )
        self._saver = Saver(self._record, self._processor, settings)
        self._settled_at = 0.0
        self._is_unpublished = True
        self._strikes = Strikes(data, excused=(StoreError, *OUTAGES))
        # The record commits first, so it is ahead of the journal's cursor, unless the journal is a new one.
        self._position = self._record.cursor
        if not 0 < self._position <= journal.head():
            self._position = journal.cursor(ANALYSIS_CURSOR)
        self._careful_through = (self._position + _PAGE_ENTRIES) * self._strikes.needs_care(Task.READ)
        self._resume()
        at_stake = self.open_traces + self._processor.deadlines
        self._careful_traces = at_stake * self._strikes.needs_care(Task.SETTLE)
        self._publish()

    @property
    def open_traces(self) -> int:
        return self._processor.open_traces

    @property
    def record_bytes(self) -> int:
        return self._record.size

    def note_pause(self, end: float, *, was_stopped: bool) -> None:
        self._processor.note_pause(end, was_stopped=was_stopped)

    def take_counts(self) -> Tally:
        return self._saver.take_counts()

    def work(self, now: float) -> bool:
        """Do a little. False if there was nothing to do."""
        self._alive(self)
        if not self._publish():
            return False
        clock = self._read()
        # In a backlog, time is that of the entry being read, or every run would seem to have gone quiet.
        moment = now if clock is None else clock
        if abs(moment - self._settled_at) >= _SETTLE_EVERY or self._processor.is_crowded:
            while self._settle(moment):
                pass
            self._settled_at = moment
        return self._record.tidy(now) or clock is not None

    def finish(self) -> None:
        while self._read() is not None:
            while self._processor.is_crowded and self._settle(-inf):
                pass
        while self._settle(inf):
            pass
        self._read()
        while self._record.tidy(time.time()):
            pass
        self.close()

    def close(self) -> None:
        """Stop, and leave open runs for a successor."""
        self._record.close()
        self._strikes.close()

    def _resume(self) -> None:
        self._processor.note_gap(self._record.gap_end)
        with self._record.transaction():
            self._record.advance(self._position)
            traces = self._record.open_traces()
            if not self._strikes.needs_care(Task.RESUME) and not self._strikes.needs_care(Task.SETTLE):
                with self._strikes.at_stake(Task.RESUME):
                    for trace in traces:
                        self._processor.resume(*trace)
                        self._alive(self)
                return
            for tenant, trace_id, arrival in traces:
                key = (tenant, bytes.fromhex(trace_id))
                if self._strikes.convicts(key):
                    self._saver.abandon(key)
                    continue
                with self._strikes.at_stake(Task.RESUME, key):
                    self._processor.resume(tenant, trace_id, arrival)
                self._alive(self)

    def _read(self) -> float | None:
        """Take in the next entries. Returns when the last of them arrived, or None at the journal's end."""
        while True:
            self._alive(self)
            is_careful = self._position < self._careful_through
            page = self._journal.read(
                self._position,
                signals=(Signal.TRACES, Signal.LOGS),
                added=False,
                max_entries=1 if is_careful else _PAGE_ENTRIES,
            )
            # Asked after the read, so that no page with a hole in it is taken for whole.
            if self._was_shed():
                continue
            if page.end == self._position:
                return None
            self._take(page, page.end if is_careful else None)
            self._journal.advance(ANALYSIS_CURSOR, page.end)
            self._position = page.end
            if page.entries:
                return page.entries[-1].arrival

    def _was_shed(self) -> bool:
        """The sidecar moves our cursor on when it cannot wait for us."""
        cursor = self._journal.cursors().get(ANALYSIS_CURSOR, 0)
        if cursor <= self._position:
            return False
        end = self._journal.first_arrival(cursor) or time.time()
        with self._record.transaction():
            self._record.note_gap(end)
            self._record.advance(cursor)
        self._processor.note_gap(end)
        self._position = cursor
        return True

    def _take(self, page: Page, alone_at: int | None) -> None:
        entries = page.entries
        skipped: list[Entry] = []
        if alone_at is not None and self._strikes.convicts(alone_at):
            items = sum(entry.envelope.items for entry in entries)
            template = "analysis keeps dying on request %d, and skips its %d items. They are still forwarded."
            _log.error(template, alone_at, items)
            self._saver.counts["shed_items", "crash"] += items
            entries, skipped = [], entries
        with self._strikes.at_stake(Task.READ, alone_at), self._record.transaction():
            for entry in entries:
                skipped.append(entry)
                with self._saver.alone("reading a request"):
                    add_entry(self._processor, entry)
                    skipped.pop()
            for entry in skipped:
                self._saver.bar(entry)
            self._record.advance(page.end)

    def _settle(self, now: float) -> bool:
        """Analyse one batch of what is due. False if nothing was."""
        self._alive(self)
        alone: TraceKey | None = None
        settling, running = self._processor.due(now, 1) if self._careful_traces else self._processor.due(now)
        if not settling and not running:
            return False
        if self._careful_traces:
            alone = [*settling, *running][0]
            self._careful_traces -= len(settling)
            if self._strikes.convicts(alone):  # One that waited for a deadline, and so was not resumed.
                with self._record.transaction():
                    self._saver.abandon(alone)
                return True
        with self._strikes.at_stake(Task.SETTLE, alone), self._record.transaction():
            counts = self._saver.save(self._processor.analyse(settling, running))
        self._saver.counts.update(counts)
        self._is_unpublished = True
        self._publish()
        return True

    def _publish(self) -> bool:
        """False while the journal has no room. Added spans then wait in the record, and analysis stops."""
        if self._is_unpublished and (envelopes := self._record.outbox()):
            try:
                self._journal.append(envelopes)
            except FullError as error:
                _log.warning("analysis waits: %s", error)
                return False
            with self._record.transaction():
                self._record.clear_outbox()
        self._is_unpublished = False
        return True
