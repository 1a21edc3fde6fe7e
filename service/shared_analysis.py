"""Analysis as one replica of several, with Kafka as the journal and PostgreSQL as the record.

A run's traces and logs land on any partition. So every replica reads its partitions into the record
(`shared_reading.py`), and any replica settles what is due by the shared clock (`shared_settling.py`). A
replica keeps nothing that the others need, so it can stop or die at any moment.
"""

import logging
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from math import inf

from seamline.processor.settings import Settings
from seamline.processor.stream import Processor
from seamline.service.extensions import installed_extensions
from seamline.service.saving import Saver
from seamline.service.shared_reading import SharedReading
from seamline.service.shared_settling import SharedSettling
from seamline.service.tally import Tally
from seamline.store.database import ContentionError, StoreError
from seamline.store.kafka.analysis_reader import AnalysisReader
from seamline.store.kafka.writer import Writer
from seamline.store.place import Server
from seamline.store.record_opening import store_errors
from seamline.store.shared.held_spans import Passers
from seamline.store.shared.record import SharedRecord

_SETTLE_EVERY = 0.25
# Then it reads again, since its partitions hold the clock of every replica.
_SETTLING_SECONDS = 1.0
_SURVEY_EVERY = 2.0
_FIRST_BACKOFF, _MAX_BACKOFF = 0.5, 10.0

_log = logging.getLogger(__name__)


class Session:
    """For as long as both stores answer."""

    def __init__(
        self,
        reader: AnalysisReader,
        writer: Writer,
        record: SharedRecord,
        settings: Settings,
        alive: Callable[[], None],
    ) -> None:
        def at_work() -> None:
            alive()
            record.leases.renew()

        self.record, self._reader, self._writer, self._alive = record, reader, writer, alive
        passers = Passers()
        processor = Processor(
            settings,
            record.history,
            installed_extensions(),
            alive=at_work,
            waits=record.waits,
            traces=record.traces,
            bystanders=passers,
        )
        self.saver = Saver(record, processor, settings)
        self.reading = SharedReading(reader, record, processor, passers, self.saver, alive)
        self.settling = SharedSettling(record, processor, self.saver)
        self.open_traces = 0
        self._partitions = reader.partitions()
        self._settled_at = self._surveyed_at = -inf
        self._is_behind = False

    def clock(self) -> float:
        return self.record.progress.clock(self._partitions)

    def work(self, now: float) -> bool:
        has_read = self.reading.read(now)
        if abs(now - self._surveyed_at) >= _SURVEY_EVERY:
            self._partitions, self.open_traces = self._reader.partitions(), self.record.traces.count()
            self._surveyed_at = now
        if self._is_behind or abs(now - self._settled_at) >= _SETTLE_EVERY:
            self._settled_at = now
            self.reading.note_exhausted(now)
            clock = self.clock()
            self._is_behind = self._settle(clock) | self.record.tidy_through(now, clock)
        return has_read or self._is_behind

    def publish(self) -> None:
        """Whichever replica posted them. They leave the outbox only once Kafka has them."""
        with self.record.transaction(durable=False):
            if envelopes := self.record.outbox():
                self._writer.append(envelopes)
                self.record.clear_outbox()

    def _settle(self, clock: float) -> bool:
        deadline = time.monotonic() + _SETTLING_SECONDS
        while True:
            self._alive()
            is_more = self.settling.settle(clock)
            self.publish()
            if not is_more or time.monotonic() > deadline:
                return is_more


class SharedAnalysis:
    """While a store is down it leaves its group, so that others get its partitions, and tries again."""

    def __init__(
        self,
        open_reader: Callable[[Callable[[int, str], None]], AnalysisReader],
        writer: Writer,
        server: Server,
        settings: Settings,
        alive: Callable[["SharedAnalysis"], None] = lambda _: None,
    ) -> None:
        """`open_reader` is given what to tell of lost records. `alive` is called between pieces of work."""
        self._open_reader, self._writer, self._server, self._settings = open_reader, writer, server, settings
        self._alive: Callable[[], None] = lambda: alive(self)
        self.session: Session | None = None
        self._resources = ExitStack()
        self._counts: Tally = Counter()
        self._at_stake: set[int] = set()
        self._refused_at: float | None = None
        self._retry_at, self._backoff = -inf, _FIRST_BACKOFF

    @property
    def open_traces(self) -> int:
        """Of all replicas."""
        return self.session.open_traces if self.session else 0

    @property
    def record_bytes(self) -> int:
        return self.session.record.size if self.session else 0

    def note_pause(self, end: float, *, was_stopped: bool) -> None:
        """That one replica was stopped is no pause, since clients had the others."""
        if not was_stopped:
            self._refused_at = end

    def take_counts(self) -> Tally:
        counts, self._counts = self._counts, Counter()
        if self.session:
            counts.update(self.session.saver.take_counts())
        return counts

    def work(self, now: float) -> bool:
        """Do a little. False if there was nothing to do."""
        self._alive()
        if now < self._retry_at:
            return False
        try:
            with store_errors("write to", self._server):
                if self.session is None:
                    self._connect(now)
                    return True
                is_more = self._work(self.session, now)
        except StoreError as error:
            _log.error("analysis waits, and loses nothing: %s", error)
            self._counts["errors", "reaching a store"] += 1
            self.close()
            self._retry_at, self._backoff = now + self._backoff, min(2 * self._backoff, _MAX_BACKOFF)
            return False
        self._backoff = _FIRST_BACKOFF
        return is_more

    def finish(self) -> None:
        """Open runs are left to the other replicas, or to the next that starts. None settles early."""
        self.close()

    def close(self) -> None:
        self._counts, self.session = self.take_counts(), None
        self._resources.close()

    def _connect(self, now: float) -> None:
        began, keep = time.monotonic(), self._resources.enter_context
        record = keep(closing(SharedRecord(self._server, self._settings, self._at_stake, self._alive)))
        reader = keep(closing(self._open_reader(self._count_lost)))
        self.session = Session(reader, self._writer, record, self._settings, self._alive)
        record.progress.note_joining(now + time.monotonic() - began)

    def _work(self, session: Session, now: float) -> bool:
        record = session.record
        if self._refused_at is not None:
            record.progress.note_refusal(self._refused_at)
            self._refused_at = None
        try:
            with store_errors("write to", self._server):
                return session.work(now)
        except ContentionError as error:
            _log.debug("%s. It is tried again.", error)
            record.leases.give_up()
            record.strikes.excuse()
            return True
        except StoreError:
            # At once if it can be, since another replica may be the next to try that work.
            with suppress(StoreError), store_errors("write to", self._server):
                record.strikes.excuse()
            raise

    def _count_lost(self, records: int, reason: str) -> None:
        self._counts["lost_records", "analysis", reason] += records
