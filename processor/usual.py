"""What is usual for an edge, and how a hop departs from it.

Each trace leaves a note of the first hop with no alarm on each of its edges: its size, and keyed hashes of
its fields. A hop is compared with the latest notes from before its trace ended, so a second analysis gives
the same answer. A field's name is noted only once most runs have carried it, which keeps out data keys.

This runs after the detectors, and adds only words to their report.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import dropwhile, islice
from typing import Any, NamedTuple

import orjson
from opentelemetry.proto.resource.v1.resource_pb2 import Resource

from seamline.processor.display import counted, one_line
from seamline.processor.documents import document, parse
from seamline.processor.history import Book, Note, Noting
from seamline.processor.masking import Masker
from seamline.processor.report import Evidence, Report, Severity
from seamline.processor.runs.model import Handoff, Run
from seamline.processor.snapshots import is_stub
from seamline.processor.spans import plain_attributes
from seamline.processor.stand_ins import field_name
from seamline.processor.traffic import trace_ends

_RUNS = 50
_FEWEST_RUNS = 20
_NEARLY_ALWAYS = 0.95
_RUNS_TO_NAME = 10
_FIELDS_NOTED = 48
_FIELDS_READ = 2000
_FIELDS_SHOWN = 5
_DEPTH = 4
_ITEMS = 20
_EDGES_OF_A_TRACE = 64
_SIZE_FACTOR = 2
_SIZE_MARGIN = 80


class Shape(NamedTuple):
    run: str
    version: str
    size: int
    fields: str
    """Hashes, with spaces between."""
    names: list[str]


class Usual:
    """A tenant's edges."""

    def __init__(self, history: Noting, tenant: str, masker: Masker) -> None:
        self._history, self._tenant, self._masker = history, tenant, masker
        self._digest = lru_cache(4096)(lambda name: masker.digest(name, 6))

    def learn(self, run: Run, alarmed: Collection[Handoff | None]) -> dict[Handoff, tuple[str, ...]]:
        """Note the run's hops, less the `alarmed`. Returns how each departs from what came before."""
        if not run.handoffs or run.forked_from:
            return {}
        ends, key = trace_ends(run), self._masker.digest(f"{run.id}\n{run.user}")
        traces: dict[str, dict[str, list[Handoff]]] = {}
        for handoff in run.handoffs:
            edges = traces.setdefault(handoff.opened_by.trace_id, {})
            # What was not captured was not left out.
            if not handoff.gap and (
                (topic := self._topic(handoff)) in edges or len(edges) < _EDGES_OF_A_TRACE
            ):
                edges.setdefault(topic, []).append(handoff)
        departures = {}
        for trace_id, edges in traces.items():
            notes = []
            for topic, handoffs in edges.items():
                earlier = self._earlier(topic, ends[trace_id], key)
                counts = _counts(earlier)
                learns_from = next((each for each in handoffs if each not in alarmed), None)
                for handoff in handoffs:
                    fields = {self._digest(name): name for name in _fields(handoff)}
                    noted = list(islice(fields, _FIELDS_NOTED))
                    common = max(_RUNS_TO_NAME, len(earlier) / 2)
                    names = [fields[each] for each in noted if counts[each] >= common]
                    shape = Shape(
                        key, _version(handoff), sum(map(len, handoff.payload)), " ".join(noted), names
                    )
                    if len(earlier) >= _FEWEST_RUNS:
                        missing = (
                            self._missing(shape, fields, earlier, counts)
                            if len(fields) < _FIELDS_READ
                            else ""
                        )
                        if found := tuple(filter(None, (missing, _resized(shape, earlier)))):
                            departures[handoff] = found
                    if handoff is learns_from:
                        notes.append(Note(ends[trace_id], trace_id, topic, orjson.dumps(tuple(shape))))
            self._history.jot(self._tenant, trace_id, Book.SHAPES, notes)
        return departures

    def _topic(self, handoff: Handoff) -> str:
        source = handoff.sent_by.source
        place = (source.service, _deployment(source.resource)[0], *handoff.edge, handoff.mode.value)
        return self._masker.digest(ascii(place))

    def _earlier(self, topic: str, before: int, run: str) -> list[Shape]:
        """The latest first, and one for each run, so that one long conversation is not taken for many."""
        # More are read only where conversations make that necessary.
        for most in (_RUNS, 4 * _RUNS):
            notes = self._history.notes(self._tenant, Book.SHAPES, topic, range(before), most)
            shapes: dict[str, Shape] = {}
            for row in orjson.loads(b"[%s]" % b",".join([note.body for note in notes])):
                if row[0] != run and row[0] not in shapes:
                    shapes[row[0]] = Shape._make(row)
            if len(notes) < most or len(shapes) > _RUNS * 0.8:
                break
        return list(shapes.values())[:_RUNS]

    def _missing(
        self, shape: Shape, carried: Collection[str], earlier: list[Shape], counts: Counter[str]
    ) -> str:
        absent = [each for each, count in counts.items() if each not in carried]
        absent = [each for each in absent if counts[each] >= _FEWEST_RUNS * _NEARLY_ALWAYS]
        if not absent:
            return ""
        names = {self._digest(name): name for each in earlier for name in each.names}
        missing: dict[str, tuple[int, list[Shape]]] = {}
        for digest in (each for each in absent if each in names):

            def lacks(other: Shape, digest: str = digest) -> bool:
                return digest not in other.fields

            before = _before_the_change(shape, earlier, lacks)
            had = len(before) - sum(map(lacks, before))
            if len(before) >= _FEWEST_RUNS and had >= len(before) * _NEARLY_ALWAYS:
                missing[names[digest]] = had, before
        outermost = sorted(name for name in missing if name.rpartition(".")[0] not in missing)
        if not outermost:
            return ""
        had, before = min((missing[name] for name in outermost), key=lambda each: each[0])
        listed = ", ".join(outermost[:_FIELDS_SHOWN])
        if more := outermost[_FIELDS_SHOWN:]:
            listed += f" and {len(more):,} more"
        return f"lacks {listed}, which {had} of {len(before)} earlier runs carried{_deploy(shape, before)}"


def with_departures(report: Report, run: Run, departures: dict[Handoff, tuple[str, ...]]) -> Report:
    if not departures or not report.handoffs:
        return report
    handoffs = tuple(
        replace(shown, unusual=departures.get(handoff, ()))
        for handoff, shown in zip(run.handoffs, report.handoffs, strict=True)
    )
    rows: dict[str | None, tuple[Evidence, ...]] = {
        each.id: tuple(Evidence("unusual", "", line) for line in each.unusual) for each in handoffs
    }
    findings = tuple(
        each
        if each.severity is Severity.INFO
        else replace(each, evidence=each.evidence + rows.get(each.handoff_id, ()))
        for each in report.findings
    )
    return replace(report, handoffs=handoffs, findings=findings)


def _counts(shapes: Sequence[Shape]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for fields, times in Counter([each.fields for each in shapes]).items():
        for digest in fields.split():
            counts[digest] += times
    return counts


def _before_the_change(shape: Shape, earlier: list[Shape], is_alike: Callable[[Shape], bool]) -> list[Shape]:
    """Less the latest runs that depart in the same way. Once too few are left, the new way is usual."""
    # In a rolling deploy, the old version's runs come between the new one's.
    if shape.version and all(is_alike(each) for each in earlier if each.version == shape.version):
        earlier = [each for each in earlier if each.version != shape.version]
    return list(dropwhile(is_alike, earlier))


def _resized(shape: Shape, earlier: list[Shape]) -> str:
    def is_alike(other: Shape) -> bool:
        small, large = (other.size, shape.size) if other.size < shape.size else (shape.size, other.size)
        return large <= small * _SIZE_FACTOR or large - small < _SIZE_MARGIN

    if is_alike(earlier[-1]) and is_alike(earlier[-2]) and is_alike(earlier[-3]):
        return ""
    before = _before_the_change(shape, earlier, is_alike)
    if len(before) < _FEWEST_RUNS:
        return ""
    ordered = sorted(before, key=lambda each: each.size)
    outliers = round(len(before) * (1 - _NEARLY_ALWAYS))
    low, high = ordered[outliers], ordered[-1 - outliers]
    if low.size <= shape.size <= high.size or is_alike(low) or is_alike(high):
        return ""
    usual = f"{low.size:,} to {high.size:,}" if low.size < high.size else f"{low.size:,}"
    return (
        f"carries {counted(shape.size, 'character')}, where {usual} is usual in {len(before)} earlier runs"
        + _deploy(shape, before)
    )


def _deploy(shape: Shape, before: list[Shape]) -> str:
    if not shape.version or not before[0].version or any(each.version == shape.version for each in before):
        return ""
    return f"; service.version went from {before[0].version} to {shape.version}"


def _version(handoff: Handoff) -> str:
    sides = (_deployment(step.source.resource)[1] for step in (handoff.sent_by, handoff.opened_by))
    return " and ".join(dict.fromkeys(filter(None, sides)))


@lru_cache(64)
def _deployment(resource: bytes) -> tuple[str, str]:
    """The environment and the version."""
    found = plain_attributes(Resource.FromString(resource).attributes)
    environment = found.get("deployment.environment.name") or found.get("deployment.environment") or ""
    return str(environment), one_line(str(found.get("service.version") or ""), 64)


def _fields(handoff: Handoff) -> list[str]:
    """The paths that hold something, outermost first, in the payload and in the receiver's state."""
    payload = [handoff.sending.payload] if handoff.sending and handoff.sending.payload else handoff.payload
    level: list[tuple[str, Any]] = [("", document(text)) for text in payload]
    if handoff.arrival:
        level.append(("state", document(handoff.arrival.state)))
    elif handoff.opened_by is handoff.receiver.exchanges[0]:
        level.append(("state", document(handoff.receiver.step.state_in)))
    found: dict[str, None] = {}
    for _ in range(_DEPTH):
        level = list(islice((inner for each in level for inner in _inside(*each)), 10 * _FIELDS_READ))
        found.update(dict.fromkeys(sorted(path for path, _ in level)))
    return list(found)


def _inside(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    for item in value[:_ITEMS] if isinstance(value, list) else [value]:
        if isinstance(item, dict) and not is_stub(item):
            for key, held in item.items():
                if held not in (None, "", [], {}) and isinstance(key, str) and _is_name(key[:80]):
                    yield f"{path}.{key}" if path else key, parse(held)


@lru_cache(4096)
def _is_name(key: str) -> bool:
    return key.isprintable() and 0 < len(key) <= 64 and "." not in key and field_name(key) == key
