"""One replica's settling of runs: lease some, analyse them, and store what still holds.

A report is stored only if the lease covers all of its traces, and no step came for those that were settling.
Otherwise it is dropped, and nothing is lost: those traces are still open, and are leased again.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import chain

from seamline.processor.report import Report
from seamline.processor.settling import TraceKey
from seamline.processor.stream import Processor
from seamline.service.saving import Saver
from seamline.store.shared.leases import Phase
from seamline.store.shared.open_traces import LOOKED_AT_ONCE
from seamline.store.shared.record import SharedRecord
from seamline.store.shared.strikes import CULPRIT, SUSPECT


@dataclass
class Lease:
    clock: float
    settling: list[TraceKey]
    running: list[TraceKey]
    waking: list[TraceKey]
    revisits: dict[int, TraceKey]
    is_full: bool
    """More may be due."""
    culprits: set[TraceKey] = field(default_factory=set)

    @property
    def keys(self) -> list[TraceKey]:
        return list(dict.fromkeys(chain(self.settling, self.running, self.waking, self.revisits.values())))

    def narrow(self, keys: Collection[TraceKey]) -> None:
        for listed in (self.settling, self.running, self.waking):
            listed[:] = [key for key in dict.fromkeys(listed) if key in keys]
        self.revisits = {entry: key for entry, key in self.revisits.items() if key in keys}


class SharedSettling:
    def __init__(self, record: SharedRecord, processor: Processor, saver: Saver) -> None:
        self._record, self._processor, self._saver = record, processor, saver

    def settle(self, clock: float) -> bool:
        """Analyse one lease of what is due. True if it is worth calling again at once."""
        lease = self.lease(clock)
        if not lease.keys:
            return lease.is_full
        return self.store(lease, self.analyse(lease)) and lease.is_full

    def lease(self, clock: float) -> Lease:
        record, traces = self._record, self._record.traces
        with record.transaction(durable=False):
            record.leases.take_turn()
            traces.empty_hand(record.progress.pauses(clock))
            is_full = traces.load(clock) == LOOKED_AT_ONCE
            settling, running = traces.due(clock, len(traces.open) + 1)
            traces.put_off(traces.open.keys() - {*settling, *running}, clock)
            waking, revisits = record.waits.waking(clock, LOOKED_AT_ONCE), record.revisits(LOOKED_AT_ONCE)
            is_full |= LOOKED_AT_ONCE in (len(waking), len(revisits))
            lease = Lease(clock, settling, running, self._at_rest(waking), revisits, is_full)
            if lease.keys:
                self._begin(lease)
            else:
                lease.is_full = len(traces.open) >= LOOKED_AT_ONCE
        return lease

    def analyse(self, lease: Lease) -> list[Report]:
        self._record.waits.unwritten.clear()
        self._record.history.stranded.clear()
        for key in lease.culprits:
            self._saver.abandon(key)
            self._record.history.withdraw(key)
        if lease.culprits:
            return []
        revisited = list(dict.fromkeys(lease.revisits.values()))
        return self._processor.analyse_leased(
            lease.clock, lease.settling + lease.waking, lease.running, revisited
        )

    def store(self, lease: Lease, reports: list[Report]) -> bool:
        """False if some of the work has to be done again."""
        record, traces, own = self._record, self._record.traces, set(lease.keys)
        reported = {key for report in reports for key in _keys(report)}
        with record.transaction(durable=False):
            record.leases.extend([traces.name(key) for key in reported - own])
        with record.transaction():
            # An erasure or retention may have taken some since they were read.
            gone = reported - record.history.known(reported | own, lock=True)
            changed = set(lease.settling) - traces.unchanged(lease.settling + lease.running)
            held = record.leases.end()
            spoiled = gone | changed | {key for key in reported | own if traces.name(key) not in held}
            dropped = [report for report in reports if not spoiled.isdisjoint(_keys(report))]
            sound = [report for report in reports if spoiled.isdisjoint(_keys(report))]
            counts = self._saver.save(sound)
            done = (reported | own) - spoiled.union(*map(_keys, dropped))
            record.waits.write(done)
            traces.remove([key for key in lease.settling if key in done])
            for key in done.intersection(lease.running):
                traces.note_glance(key, lease.clock)
            record.end_revisits([entry for entry, key in lease.revisits.items() if key in done])
            # A run that was read only because of another has nothing of its own to bring it back.
            again = {_keys(each)[-1] for each in dropped if own.isdisjoint(_keys(each))}
            # A run that shared the limit may have looked for it just before it asked to be found.
            again |= record.history.stranded & done.intersection(lease.settling)
            record.ask_revisits(again - gone)
            record.strikes.clear()
        record.leases.forget()
        self._saver.counts.update(counts)
        return done >= own

    def _at_rest(self, keys: list[TraceKey]) -> list[TraceKey]:
        named = {self._record.traces.name(key): key for key in keys}
        busy = self._record.traces.among(named) | self._record.leases.among(named)
        return [key for name, key in named.items() if name not in busy]

    def _begin(self, lease: Lease) -> None:
        record = self._record
        names = {key: record.traces.name(key) for key in lease.keys}
        counts = record.strikes.counts(names.values())
        if suspect := next((key for key, name in names.items() if counts.get(name, 0) >= SUSPECT), None):
            names = {suspect: names[suspect]}
            lease.narrow(names)
            lease.is_full = True
            if counts[names[suspect]] >= CULPRIT:
                lease.culprits.add(suspect)
                lease.settling, lease.running = lease.settling + lease.running, []
        record.strikes.stake(names.values())
        settling = set(lease.settling)
        record.leases.begin(
            {
                name: (record.history.codec.name(key[0]), Phase.TAKEN if key in settling else Phase.INDEXED)
                for key, name in names.items()
            }
        )


def _keys(report: Report) -> list[TraceKey]:
    return [(report.tenant, bytes.fromhex(each)) for each in report.trace_ids]
