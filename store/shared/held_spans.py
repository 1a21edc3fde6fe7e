"""Where in Kafka there are spans with nothing of agents in them, in case their trace turns out to have some.

Only the place is stored: most such spans never matter, and they have not been masked. A replica that holds
spans then asks whether their traces are known, and one that opens a trace then asks whether spans of it are
held. Each commits before it asks, so at least one of them finds out.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from opentelemetry.proto.trace.v1 import trace_pb2

from seamline.otlp.envelope import Headers
from seamline.processor.bystanders import Bystanders
from seamline.processor.reading import Emitter
from seamline.processor.settling import TraceKey
from seamline.store.connection import Connection

HOLD_SECONDS = 300.0
"""On the shared clock, or `idle_seconds` if that is longer."""

_EXPIRED_AT_ONCE = 20_000


class Held(NamedTuple):
    name: int
    topic: str
    part: int
    offset: int
    arrival: float


class Passers(Bystanders):
    """Keeps no span, and only notes which traces had some."""

    def __init__(self) -> None:
        super().__init__(0)
        self.traces: set[TraceKey] = set()

    def hold_whole(self, traces: Collection[TraceKey], spans: int, body: bytes, headers: Headers) -> bool:
        self.traces.update(key for key in traces if key[1])
        return True

    def make_room(self, size: int) -> None:
        pass

    def hold(self, trace: TraceKey, span: trace_pb2.Span, emitter: Emitter) -> None:
        self.traces.add(trace)


class HeldSpans:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def hold(self, held: Collection[Held]) -> None:
        by_record: dict[tuple[str, int, int, float], list[int]] = {}
        for each in held:
            by_record.setdefault(each[1:], []).append(each.name)
        self._db.executemany(
            "INSERT INTO held_spans SELECT unnest(?::bigint[]), ?, ?, ?, ? ON CONFLICT DO NOTHING",
            [(sorted(names), *record) for record, names in sorted(by_record.items())],
        )

    def of(self, names: Collection[int]) -> list[Held]:
        query = "SELECT name, topic, part, at, arrival FROM held_spans WHERE name = ANY(?::bigint[])"
        return list(map(Held._make, self._db.execute(query, (list(names),)))) if names else []

    def forget(self, held: Sequence[Held]) -> None:
        query = "DELETE FROM held_spans WHERE name = ? AND topic = ? AND part = ? AND at = ?"
        self._db.executemany(query, sorted(each[:4] for each in held))

    def expire(self, before: float) -> bool:
        """True if there is more to do."""
        query = """WITH old AS (
                       DELETE FROM held_spans WHERE ctid = ANY(ARRAY(
                           SELECT ctid FROM held_spans WHERE arrival < ? LIMIT ? FOR UPDATE SKIP LOCKED))
                       RETURNING 1)
                   SELECT count(*) FROM old"""
        return bool(self._db.execute(query, (before, _EXPIRED_AT_ONCE)).fetchone()[0] == _EXPIRED_AT_ONCE)
