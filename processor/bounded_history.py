"""A history in memory that forgets, for a processor that lives inside an application.

Everything known belongs to a trace, counts toward its weight and leaves with it, as in the record: its steps,
the keys that find it, its sightings of facts, its notes, and the ids of the spans that were added to it.
"""

from collections import OrderedDict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from seamline.processor.history import Book, MemoryHistory, Note, Sighting, Standing
from seamline.processor.steps import Step

# About what Python takes for each, beside the text.
_TRACE_BYTES = 1500
_STEP_BYTES = 900
_MESSAGE_BYTES = 100
_TEXT_BYTES = 90
_ENTRY_BYTES = 700
_NOTE_BYTES = 400
_SENT_BYTES = 120
_GONE_KEPT = 20_000

_Key = tuple[str, str]


@dataclass(slots=True)
class _Belongings:
    arrival: float = 0.0
    weight: int = 0
    texts: dict[str, str] = field(default_factory=dict)
    keys: set[str] = field(default_factory=set)
    sightings: set[tuple[str, Standing, str]] = field(default_factory=set)
    marks: set[tuple[str, str]] = field(default_factory=set)
    sent: set[str] = field(default_factory=set)


class BoundedHistory(MemoryHistory):
    def __init__(self, key: bytes, max_bytes: float) -> None:
        super().__init__(key)
        self.weight = 0
        self._max_bytes = max_bytes
        self._held: dict[_Key, _Belongings] = {}
        # Each has the trace that has waited longest first.
        self._open: OrderedDict[_Key, None] = OrderedDict()
        self._settled: OrderedDict[_Key, None] = OrderedDict()
        self._gone: OrderedDict[_Key, None] = OrderedDict()
        self._marked_by: dict[tuple[str, str, str], str] = {}

    def keep(self, tenant: str, steps: Sequence[Step], now: float) -> None:
        for step in steps:
            key = tenant, step.trace_id
            if key in self._gone:
                continue
            if key not in self._held:
                self._held[key] = _Belongings()
                self._charge(self._held[key], _TRACE_BYTES)
            trace = self._held[key]
            trace.arrival = now
            self._settled.pop(key, None)
            self._open[key] = None
            self._open.move_to_end(key)
            if step.span_id not in self._steps.get(key, ()):
                self._share_texts(trace, step)
                super().keep(tenant, [step], now)

    def settle(self, tenant: str, trace_id: str, keys: Collection[str], start: int) -> None:
        if trace := self._held.get((tenant, trace_id)):
            self._open.pop((tenant, trace_id), None)
            self._settled[tenant, trace_id] = None
            self._charge(trace, len(set(keys) - trace.keys) * _ENTRY_BYTES)
            trace.keys.update(keys)
            super().settle(tenant, trace_id, keys, start)

    def note(
        self, tenant: str, person: str, identity: Collection[str], sightings: Iterable[Sighting]
    ) -> None:
        listed = [each for each in sightings if (tenant, each.trace_id) in self._held]
        if not listed:
            return
        super().note(tenant, person, identity, listed)
        for each in listed:
            trace, entry = self._held[tenant, each.trace_id], (each.digest, each.standing, person)
            if entry not in trace.sightings and self._sightings[tenant, each.digest].get(entry[1:]) is each:
                trace.sightings.add(entry)
                self._charge(trace, _ENTRY_BYTES)
        latest = listed[-1].trace_id
        trace = self._held[tenant, latest]
        for mark in identity:
            self._marked_by[tenant, person, mark] = latest
            self._charge(trace, _ENTRY_BYTES * ((person, mark) not in trace.marks))
            trace.marks.add((person, mark))
        if not self._identities[tenant, person]:
            del self._identities[tenant, person]

    def jot(self, tenant: str, trace_id: str, book: Book, notes: Collection[Note]) -> None:
        if trace := self._held.get((tenant, trace_id)):
            self._charge(trace, _weight(notes) - _weight(self._jotted.get((tenant, trace_id, book), ())))
            super().jot(tenant, trace_id, book, notes)

    def unsettled(self) -> dict[_Key, float]:
        """The traces with steps that are not yet analysed, and when the last of those came."""
        return {key: self._held[key].arrival for key in self._open}

    def first_sending(self, tenant: str, trace_id: str, span_id: str) -> bool:
        """Whether this added span is yet to be sent. From now on it is not."""
        trace = self._held.get((tenant, trace_id))
        if trace is None or span_id in trace.sent:
            return False
        trace.sent.add(span_id)
        self._charge(trace, _SENT_BYTES)
        return True

    def expire(self, before: float) -> None:
        while self._settled and self._held[key := next(iter(self._settled))].arrival < before:
            self.forget(*key)

    def trim(self) -> tuple[int, int]:
        """Come back within the bound. Returns how many settled and open traces that cost."""
        settled, opened = len(self._settled), len(self._open)
        # One runaway trace should cost itself, and not the memory of all the others.
        if self.weight > self._max_bytes:
            for key in [key for key in self._open if self._held[key].weight > self._max_bytes / 2]:
                self.forget(*key)
        while self.weight > self._max_bytes:
            self.forget(*next(iter(self._settled or self._open)))
        return settled - len(self._settled), opened - len(self._open)

    def forget(self, tenant: str, trace_id: str) -> None:
        """Drop a trace, and keep the rest of it out. Part of one could only mislead."""
        key = tenant, trace_id
        self._gone[key] = None
        if len(self._gone) > _GONE_KEPT:
            self._gone.popitem(last=False)
        if (trace := self._held.pop(key, None)) is None:
            return
        self.weight -= trace.weight
        self._open.pop(key, None)
        self._settled.pop(key, None)
        del self._steps[key]
        for book in Book:
            super().jot(tenant, trace_id, book, ())
        for tie in trace.keys:
            del self._traces[tenant, tie][trace_id]
            if not self._traces[tenant, tie]:
                del self._traces[tenant, tie]
        for digest, standing, person in trace.sightings:
            held = self._sightings.get((tenant, digest), {})
            if (sighting := held.get((standing, person))) and sighting.trace_id == trace_id:
                del held[standing, person]
                if not held:
                    del self._sightings[tenant, digest]
        for person, mark in trace.marks:
            if self._marked_by.get((tenant, person, mark)) == trace_id:
                del self._marked_by[tenant, person, mark]
                self._identities[tenant, person].discard(mark)
                if not self._identities[tenant, person]:
                    del self._identities[tenant, person]

    def _share_texts(self, trace: _Belongings, step: Step) -> None:
        """Each model call repeats the conversation so far. One copy of each text is enough."""

        def shared(text: str) -> str:
            if text not in trace.texts:
                self._charge(trace, text.__sizeof__() + _TEXT_BYTES)
            return trace.texts.setdefault(text, text)

        step.inputs = tuple([each._replace(text=shared(each.text)) for each in step.inputs])
        step.outputs = tuple([each._replace(text=shared(each.text)) for each in step.outputs])
        step.state_in, step.state_out = shared(step.state_in), shared(step.state_out)
        step.declaration = shared(step.declaration)
        # Only a fork reads these, and none starts from here.
        step.inputs_as_sent, step.tool_definitions, step.model_settings = (), "", ""
        self._charge(trace, _STEP_BYTES + (len(step.inputs) + len(step.outputs)) * _MESSAGE_BYTES)

    def _charge(self, trace: _Belongings, weight: int) -> None:
        trace.weight += weight
        self.weight += weight


def _weight(notes: Iterable[Note]) -> int:
    return sum(_NOTE_BYTES + len(note.body) for note in notes)
