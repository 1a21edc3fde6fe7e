"""What the processor asks about earlier telemetry, and an answer that keeps it all in memory."""

from bisect import bisect_left, insort
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum
from heapq import nlargest
from typing import NamedTuple, Protocol, runtime_checkable

from seamline.processor.steps import Step

SIGHTINGS_KEPT = 4
"""Per fact and standing. A fact that this many people hold is public, and more would add nothing."""

_STEP_BYTES = 300
_MESSAGE_BYTES = 45


class Standing(IntEnum):
    """How a fact came to be in a run."""

    CARRIED = 0
    """In a prompt, in memory or in replayed history, with no source in the run."""
    LOOKED_UP = 1
    SAID = 2
    INTRODUCED = 3
    """The user gave it as their own name."""


class Sighting(NamedTuple):
    digest: str
    """A keyed hash. The index never holds a fact itself."""
    standing: Standing
    person: str
    trace_id: str
    time: int


class Book(IntEnum):
    """What a note is about."""

    TRAFFIC = 0
    """Calls of a model or a tool."""
    STRANDED = 1
    """A rate limit did harm, and nobody has yet been seen to share it."""
    SHAPES = 2
    """What an edge carried."""


class Note(NamedTuple):
    """Something that a trace leaves for later runs to read. It holds no content."""

    time: int
    trace_id: str
    topic: str
    """A keyed hash."""
    body: bytes


class Extent(NamedTuple):
    """What it would take to load some traces."""

    steps: int = 0
    bytes: int = 0

    def plus(self, other: "Extent") -> "Extent":
        return Extent(self.steps + other.steps, self.bytes + other.bytes)


def extent_of(steps: Collection[Step]) -> Extent:
    """About what the record would hold for them."""
    messages = [message for step in steps for message in step.inputs + step.outputs]
    texts = {message.text for message in messages}
    texts.update(text for step in steps for text in (step.state_in, step.state_out, step.tool_definitions))
    texts.update(message.text for step in steps for message in step.inputs_as_sent)
    size = sum(len(text) if text.isascii() else len(text.encode(errors="replace")) for text in texts)
    return Extent(len(steps), size + len(steps) * _STEP_BYTES + len(messages) * _MESSAGE_BYTES)


@runtime_checkable
class Measuring(Protocol):
    """A history that can describe a trace without loading it."""

    def extent(self, tenant: str, trace_id: str) -> Extent: ...

    def outlines(self, tenant: str, trace_id: str) -> Iterable[Step]:
        """Its steps one at a time. They need only their ids, times, user and links."""


@runtime_checkable
class Noting(Protocol):
    """A history that keeps notes for as long as their trace. Without one, each run is judged on its own."""

    def jot(self, tenant: str, trace_id: str, book: Book, notes: Collection[Note]) -> None:
        """In place of the trace's earlier notes in this book. No two have the same topic and time."""

    def notes(self, tenant: str, book: Book, topic: str, times: range, most: int) -> list[Note]:
        """The latest first, and of two at one time, that with the greater trace id."""


@runtime_checkable
class Shared(Protocol):
    """A history that others write at the same time. Each call may wait for those who began earlier."""

    def tied(self, tenant: str, trace_ids: Collection[str]) -> None:
        """These traces' keys are written, and those of others are about to be read."""

    def indexed(self, tenant: str, trace_ids: Collection[str]) -> None:
        """These traces' facts and calls are written, and those of others are about to be read."""


class History(Protocol):
    """Every method is within one tenant."""

    key: bytes
    """The secret that facts are hashed with."""

    outage: tuple[type[Exception], ...]
    """What the methods raise when the store is at fault. The work is then tried again, never skipped."""

    def keep(self, tenant: str, steps: Sequence[Step], now: float) -> None:
        """Store steps. Of two with one id, the first stays."""

    def steps(self, tenant: str, trace_id: str) -> list[Step]: ...

    def has_root(self, tenant: str, trace_id: str) -> bool: ...

    def settle(self, tenant: str, trace_id: str, keys: Collection[str], start: int) -> None:
        """Mark a trace as analysed, to be found again by these keys."""

    def traces_with(self, tenant: str, keys: Collection[str], limit: int) -> list[str]:
        """Settled traces with any of these keys, the latest first."""

    def note(
        self, tenant: str, person: str, identity: Collection[str], sightings: Iterable[Sighting]
    ) -> None:
        """Store the earliest sighting of each fact, standing and person, up to `SIGHTINGS_KEPT` people."""

    def sightings(self, tenant: str, digests: Collection[str]) -> list[Sighting]: ...

    def identity(self, tenant: str, person: str) -> set[str]:
        """The hashed names, addresses and numbers by which a person has been known."""


class MemoryHistory:
    """For one body of telemetry that is read once. It forgets nothing."""

    outage: tuple[type[Exception], ...] = ()

    def __init__(self, key: bytes) -> None:
        self.key = key
        self._steps: dict[tuple[str, str], dict[str, Step]] = {}
        self._traces: dict[tuple[str, str], dict[str, int]] = {}
        self._sightings: dict[tuple[str, str], dict[tuple[Standing, str], Sighting]] = {}
        self._identities: dict[tuple[str, str], set[str]] = {}
        self._jotted: dict[tuple[str, str, Book], list[Note]] = {}
        self._topics: dict[tuple[str, Book, str], list[Note]] = {}

    def keep(self, tenant: str, steps: Sequence[Step], now: float) -> None:
        for step in steps:
            self._steps.setdefault((tenant, step.trace_id), {}).setdefault(step.span_id, step)

    def steps(self, tenant: str, trace_id: str) -> list[Step]:
        return list(self._steps.get((tenant, trace_id), {}).values())

    def has_root(self, tenant: str, trace_id: str) -> bool:
        return any(not step.parent_id for step in self.steps(tenant, trace_id))

    def settle(self, tenant: str, trace_id: str, keys: Collection[str], start: int) -> None:
        for key in keys:
            self._traces.setdefault((tenant, key), {})[trace_id] = start

    def traces_with(self, tenant: str, keys: Collection[str], limit: int) -> list[str]:
        found = {trace: start for key in keys for trace, start in self._traces.get((tenant, key), {}).items()}
        return nlargest(limit, found, key=lambda trace: (found[trace], trace))

    def note(
        self, tenant: str, person: str, identity: Collection[str], sightings: Iterable[Sighting]
    ) -> None:
        self._identities.setdefault((tenant, person), set()).update(identity)
        for sighting in sightings:
            held = self._sightings.setdefault((tenant, sighting.digest), {})
            earlier = held.get((sighting.standing, person))
            room = sum(standing is sighting.standing for standing, _ in held) < SIGHTINGS_KEPT
            if sighting.time < earlier.time if earlier else room:
                held[sighting.standing, person] = sighting

    def sightings(self, tenant: str, digests: Collection[str]) -> list[Sighting]:
        return [each for digest in digests for each in self._sightings.get((tenant, digest), {}).values()]

    def identity(self, tenant: str, person: str) -> set[str]:
        return self._identities.get((tenant, person), set())

    def jot(self, tenant: str, trace_id: str, book: Book, notes: Collection[Note]) -> None:
        for note in self._jotted.pop((tenant, trace_id, book), ()):
            held = self._topics[tenant, book, note.topic]
            del held[bisect_left(held, note)]
            if not held:
                del self._topics[tenant, book, note.topic]
        if notes:
            self._jotted[tenant, trace_id, book] = list(notes)
        for note in notes:
            insort(self._topics.setdefault((tenant, book, note.topic), []), note)

    def notes(self, tenant: str, book: Book, topic: str, times: range, most: int) -> list[Note]:
        held = self._topics.get((tenant, book, topic), [])
        first, end = bisect_left(held, (times.start,)), bisect_left(held, (times.stop,))
        return held[max(first, end - most) : end][::-1]
