"""Loading the runs that some traces belong to, a bounded amount at a time.

The traces are first read one by one, for the keys that tie them to others. Those that share an id or a link
are then loaded together, with a window of earlier traces, until a batch is full. A trace that would pass a
limit is never loaded: its outline stands in, so that its run is known to be too large and is not judged.
"""

from collections.abc import Collection, Iterable, Iterator
from math import inf
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.history import Extent, History, Measuring, MemoryHistory, Shared, extent_of
from seamline.processor.lookalikes import Lookalike, Lookalikes
from seamline.processor.runs.joining import Group, Piece, join, join_keys, mirror, split
from seamline.processor.steps import Step


class Batch(NamedTuple):
    groups: list[Group]
    too_large: list[Group]
    """These hold only outlines, and only of the traces that were asked for."""
    bytes: int


class Loader:
    """For one piece of work."""

    def __init__(self, history: History, tenant: str, most_steps: int, lookalikes: Lookalikes) -> None:
        self._lookalikes = lookalikes
        self._history, self._tenant, self._most_steps = history, tenant, most_steps
        self._measuring = history if isinstance(history, Measuring) else None
        # What is in memory already gains nothing from batches, and is better judged all at once.
        self._batch_bytes = inf if isinstance(history, MemoryHistory) else limits.BATCH_BYTES
        self._extents: dict[str, Extent] = {}
        self._keys: dict[str, set[str]] = {}
        self._held: dict[str, list[Piece]] = {}
        self._loaded: dict[str, list[Piece]] = {}
        self._outlined: set[str] = set()
        self._sketched: set[str] = set()
        self._context_keys: dict[str, set[str]] = {}
        self._followed: set[str] = set()

    def batches(self, trace_ids: Collection[str], *, settling: bool) -> Iterator[Batch]:
        """Earliest first. `settling` marks the traces as analysed."""
        done: set[str] = set()
        wanted: set[str] = set()
        size = 0
        for cluster in join(self._survey(trace_ids, settling=settling)):
            ids = _trace_ids(cluster)
            if not self._fits(self._total(ids)):
                yield Batch([], [cluster], 0)
            elif not done.issuperset(ids):
                wanted.update(ids)
                size += self._load_with_context(ids)
            if size >= self._batch_bytes:
                yield self._take(wanted, size, done)
                wanted, size = set(), 0
        if wanted:
            yield self._take(wanted, size, done)

    def _survey(self, trace_ids: Collection[str], *, settling: bool) -> list[Piece]:
        outlines: list[Piece] = []
        held = 0
        for trace_id in trace_ids:
            pieces, is_whole = self._read(trace_id, Extent())
            keys = self._keys[trace_id] = join_keys(pieces)
            if settling:
                start = min((piece.start for piece in pieces), default=0)
                self._history.settle(self._tenant, trace_id, keys, start)
            outlines += [piece.outline() for piece in pieces]
            size = self._extents[trace_id].bytes
            if is_whole and (held + size <= self._batch_bytes or len(trace_ids) == 1):
                self._held[trace_id] = pieces
                held += size
        if settling and isinstance(self._history, Shared):
            self._history.tied(self._tenant, trace_ids)
        return outlines

    def _load_with_context(self, trace_ids: list[str]) -> int:
        """Returns the bytes that this added."""
        total = self._total(trace_ids)
        for trace_id in trace_ids:
            if trace_id not in self._loaded or trace_id in self._outlined:
                self._outlined.discard(trace_id)
                self._loaded[trace_id] = self._held.pop(trace_id, []) or self._read(trace_id, Extent())[0]
        for trace_id in trace_ids:
            total = self._load_context(self._keys[trace_id], total)
        return total.bytes

    def _load_context(self, keys: set[str], total: Extent) -> Extent:
        taken = 0
        # Every trace of a conversation has its id, and asking again would give the same answer.
        while (keys := keys - self._followed) and taken < limits.CONTEXT_TRACES:
            self._followed |= keys
            tied = self._history.traces_with(self._tenant, set(map(mirror, keys)), limits.CONTEXT_TRACES)
            further: set[str] = set()
            for trace_id in (each for each in tied if each not in self._loaded):
                if trace_id in self._held:
                    self._loaded[trace_id] = self._held.pop(trace_id)
                    continue
                if taken == limits.CONTEXT_TRACES:
                    return total
                known = self._lookalike(trace_id, total)
                or_outline = taken < limits.FEWEST_CONTEXT_TRACES
                if known:
                    self._sketched.add(trace_id)
                    pieces, is_whole = [each.sketch() for each in known.sketches], True
                else:
                    pieces, is_whole = self._read(trace_id, total, or_outline=or_outline)
                if is_whole:
                    total = total.plus(self._extents[trace_id])
                elif pieces:
                    self._outlined.add(trace_id)
                else:
                    return total
                taken += 1
                self._loaded[trace_id] = pieces
                self._context_keys[trace_id] = known.keys if known else join_keys(pieces)
                further |= self._context_keys[trace_id]
            keys = further
        return total

    def _lookalike(self, trace_id: str, beside: Extent) -> Lookalike | None:
        if not self._measuring or not (known := self._lookalikes.get(self._tenant, trace_id)):
            return None
        extent = self._extents[trace_id] = self._measuring.extent(self._tenant, trace_id)
        return known if extent == known.extent and self._fits(beside.plus(extent)) else None

    def _groups(self, wanted: set[str]) -> list[Group]:
        """The runs of these traces, with no sketch in them."""
        while True:
            groups = join(piece for pieces in self._loaded.values() for piece in pieces)
            groups = [group for group in groups if not wanted.isdisjoint(_trace_ids(group))]
            joined = {piece.trace_id for group in groups for piece in group.pieces}
            if joined.isdisjoint(self._sketched):
                break
            for trace_id in joined & self._sketched:
                self._loaded[trace_id], is_whole = self._read(trace_id, Extent())
                self._outlined.update(() if is_whole else [trace_id])
            self._sketched -= joined
        if self._measuring:  # Only such a history can show that a trace is as it was.
            self._keep_lookalikes(joined)
        return groups

    def _keep_lookalikes(self, joined: set[str]) -> None:
        for trace_id in self._context_keys.keys() - joined - self._sketched - self._outlined:
            sketches = [piece.sketch() for piece in self._loaded[trace_id]]
            for each in sketches:  # As it was read: joining may since have marked it for others' sake.
                each.shared = len(sketches) > 1
            lookalike = Lookalike(self._extents[trace_id], sketches, self._context_keys[trace_id])
            self._lookalikes.keep(self._tenant, trace_id, lookalike)

    def _take(self, wanted: set[str], size: int, done: set[str]) -> Batch:
        batch = Batch([], [], size)
        for group in self._groups(wanted):
            ids = _trace_ids(group)
            done.update(ids)
            if self._outlined.isdisjoint(ids) and self._fits(self._total(ids)):
                batch.groups.append(group)
            else:
                asked = [piece.outline() for piece in group.pieces if piece.trace_id in self._keys]
                batch.too_large.append(Group(asked, group.user))
        self._loaded, self._outlined, self._followed = {}, set(), set()
        self._sketched, self._context_keys = set(), {}
        return batch

    def _read(self, trace_id: str, beside: Extent, *, or_outline: bool = True) -> tuple[list[Piece], bool]:
        """A trace's pieces, and whether they are whole. They are not if it does not fit beside the rest."""
        steps = None
        if self._measuring:
            extent = self._measuring.extent(self._tenant, trace_id)
        else:
            extent = extent_of(steps := self._history.steps(self._tenant, trace_id))
        self._extents[trace_id] = extent
        if self._fits(beside.plus(extent)):
            return split(self._history.steps(self._tenant, trace_id) if steps is None else steps), True
        if not or_outline:
            return [], False
        return [
            _outline(self._measuring.outlines(self._tenant, trace_id) if self._measuring else steps or ())
        ], False

    def _total(self, trace_ids: Iterable[str]) -> Extent:
        total = Extent()
        for trace_id in trace_ids:
            total = total.plus(self._extents[trace_id])
        return total

    def _fits(self, extent: Extent) -> bool:
        return extent.steps <= self._most_steps and extent.bytes <= limits.RUN_BYTES


def _trace_ids(group: Group) -> list[str]:
    return list(dict.fromkeys(piece.trace_id for piece in group.pieces))


def _outline(steps: Iterable[Step]) -> Piece:
    """One step that stands for a whole trace. Of its ids, the earliest span's are the outermost."""
    whole: Step | None = None
    earliest: dict[str, tuple[int, str]] = {}
    links: set[str] = set()
    for step in steps:
        whole = whole or Step(step.trace_id, "", start=step.start)
        whole.start, whole.end = min(whole.start, step.start), max(whole.end, step.end)
        links.update(step.links if len(links) < limits.CONTEXT_TRACES else ())
        for name in ("correlation_id", "conversation_id", "user"):
            if value := getattr(step, name):
                earliest[name] = min(earliest.get(name, (step.start, value)), (step.start, value))
    assert whole
    whole.links = tuple(sorted(links))
    for name, (_, value) in earliest.items():
        setattr(whole, name, value)
    return Piece([whole], whole.user)
