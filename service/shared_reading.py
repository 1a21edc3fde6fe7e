"""One replica's reading of Kafka into the shared record.

For each page: its steps are stored; spans that any replica held for its traces are fetched and stored;
only then do the partitions' progress and Kafka's offsets move. Reading it again changes nothing.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from seamline.otlp.envelope import Entry, Envelope
from seamline.processor.settling import TraceKey
from seamline.processor.stream import Processor
from seamline.service.saving import Saver, add_entry
from seamline.store.kafka.analysis_reader import AnalysisReader
from seamline.store.kafka.reader import Fetched
from seamline.store.shared.held_spans import Held, Passers
from seamline.store.shared.progress import Partition, Progress
from seamline.store.shared.record import SharedRecord
from seamline.store.shared.strikes import CULPRIT, SUSPECT

_log = logging.getLogger(__name__)


class SharedReading:
    def __init__(
        self,
        reader: AnalysisReader,
        record: SharedRecord,
        processor: Processor,
        passers: Passers,
        saver: Saver,
        alive: Callable[[], None],
    ) -> None:
        self._reader, self._record, self._processor = reader, record, processor
        self._passers, self._saver, self._alive = passers, saver, alive
        self._page: list[Fetched] = []
        self._gaps_noted = 0

    def read(self, now: float) -> bool:
        """Store the next page. False if there was none. After an error, the same page is tried again."""
        self._page = self._page or self._reader.poll(0)
        if self._reader.gaps > self._gaps_noted:
            with self._record.transaction():
                self._record.progress.note_gap(max((each.entry.arrival for each in self._page), default=now))
                self._record.traces.note_holes()
            self._gaps_noted = self._reader.gaps
        if not self._page:
            return False
        known = self._record.progress.read()
        reached: dict[Partition, Progress] = {}
        fresh = []
        for each in self._page:
            stamp, before = each.entry.arrival, known.get(each.partition, Progress())
            if not before.covers(each.offset, stamp):
                last = reached.get(each.partition, before)
                # Whatever its writer's clock said, it was not there when the partition was last read through.
                arrival = max(stamp, last.through)
                reached[each.partition] = Progress(each.offset + 1, max(stamp, last.stamp), arrival)
                fresh.append(replace(each, entry=replace(each.entry, arrival=arrival)))
        for part, is_culprit in self._parts(fresh):
            (self._skip if is_culprit else self._take)(part)
        with self._record.transaction():
            self._record.progress.advance(reached, now)
        self._reader.commit(self._page)
        self._page = []
        return True

    def note_exhausted(self, now: float) -> None:
        """Move the clock on for partitions that have nothing more. `now` is from before this call."""
        if not self._page and (exhausted := self._reader.exhausted()):
            self._record.progress.advance(dict.fromkeys(exhausted, Progress(through=now)), now)

    def _name(self, fetched: Fetched) -> int:
        topic, number = fetched.partition
        return self._record.history.codec.name(topic, str(number), str(fetched.offset))

    def _parts(self, page: list[Fetched]) -> Iterator[tuple[list[Fetched], bool]]:
        """The page whole, unless replicas have died on some of its records. Each of those comes alone."""
        counts = self._record.strikes.counts([self._name(each) for each in page]) if page else {}
        suspects = {name for name, count in counts.items() if count >= SUSPECT}
        for name, part in groupby(page, lambda each: suspects and {self._name(each)} & suspects):
            yield list(part), any(counts[each] >= CULPRIT for each in name)

    def _skip(self, part: list[Fetched]) -> None:
        with self._record.transaction():
            for each in part:
                self._saver.bar(each.entry)
        items = sum(each.entry.envelope.items for each in part)
        template = (
            "analysis keeps dying on offset %d of %s[%d], and skips its %d items. They are still forwarded."
        )
        _log.error(template, part[0].offset, *part[0].partition, items)
        self._saver.counts["shed_items", "crash"] += items

    def _take(self, part: list[Fetched]) -> None:
        record, traces = self._record, self._record.traces
        with record.transaction(durable=False):
            record.strikes.stake([self._name(each) for each in part])
        self._empty_hand()
        held: list[Held] = []
        unread: list[Entry] = []
        passed: dict[int, TraceKey] = {}
        for each in sorted(part, key=lambda each: each.entry.arrival):
            self._alive()
            try:
                add_entry(self._processor, each.entry)
            except Exception:
                self._processor.crashed("reading a request")
                unread.append(each.entry)
            names = {traces.name(key): key for key in self._passers.traces}
            self._passers.traces.clear()
            held += [Held(name, *each.partition, each.offset, each.entry.arrival) for name in names]
            passed |= names
        with record.transaction():
            self._write()
            record.held.hold(held)
            for entry in unread:
                self._saver.bar(entry)
        wanted = {traces.name(key): key for key in (*traces.open, *record.history.known(passed.values()))}
        wanted |= {name: passed[name] for name in traces.among(passed)}
        while held := record.held.of(wanted):
            self._empty_hand()
            self._release(held, wanted, part)
            # What was released can link to further traces.
            wanted = {traces.name(key): key for key in traces.open}
        with record.transaction(durable=False):
            record.strikes.clear()

    def _release(self, held: list[Held], keys: dict[int, TraceKey], in_hand: Sequence[Fetched]) -> None:
        envelopes: dict[tuple[str, int, int], list[Envelope]] = {}
        for each in in_hand:
            envelopes.setdefault((*each.partition, each.offset), []).append(each.entry.envelope)
        by_record = groupby(sorted(held, key=lambda each: (each.arrival, each[1:])), lambda each: each[1:])
        for (topic, number, offset, arrival), own in by_record:
            self._alive()
            wanted = [keys[each.name] for each in own]
            for envelope in envelopes.get((topic, number, offset)) or self._reader.read_again(
                (topic, number), offset
            ):
                trace_ids = {trace_id for tenant, trace_id in wanted if tenant == envelope.tenant}
                try:
                    self._processor.add_held(
                        trace_ids, envelope.body, arrival, envelope.tenant, envelope.headers
                    )
                except Exception:
                    self._processor.crashed("reading a request")
        with self._record.transaction():
            self._write()
            self._record.held.forget(held)

    def _empty_hand(self) -> None:
        self._record.traces.empty_hand(self._record.progress.pauses())
        self._record.history.unwritten.clear()

    def _write(self) -> None:
        history, traces = self._record.history, self._record.traces
        for key in sorted(history.unwritten):
            is_written, arrival = False, traces.open[key].last_arrival
            with self._saver.alone("reading a request"):
                history.write(key, arrival)
                is_written = True
            if not is_written:
                self._record.bar(key[0], [key[1].hex()], arrival)
        history.unwritten.clear()
        traces.merge()
