"""The open traces of all replicas. The rules stay in `OpenTraces`, which here holds only those in hand.

Reading notes steps in an empty hand, and `merge` adds that to the table. Settling loads a few rows into the
hand, and asks the rules about them. A row's `look_at` says when that is next worth doing, and its `version`
grows with every step.
"""

from collections.abc import Callable, Collection, Iterable
from functools import cache
from math import inf
from typing import Any

from seamline.processor.settings import Settings
from seamline.processor.settling import OpenTrace, OpenTraces, TraceKey
from seamline.store.connection import Connection
from seamline.store.shared.progress import Pauses
from seamline.store.step_codec import Codec

LOOKED_AT_ONCE = 64
# With the traces that are tied to those, and to theirs. A run with more is settled in parts.
_MOST_IN_HAND = 256

_FIELDS = (
    *("last_arrival", "has_root", "opened_at", "rooted_at", "steps"),
    *("glanced_steps", "glanced_at", "has_new_wait", "is_holed"),
)
_MERGE = """
    INSERT INTO open_traces AS old
    VALUES (?1, ?2, ?3, 1, ?4, ?5,
            ?6 OR EXISTS (SELECT 1 FROM traces WHERE tenant = ?2 AND id = ?3 AND has_root),
            ?7, ?8, ?9, ?10, ?11, ?12, ?13)
    ON CONFLICT (name) DO UPDATE
    SET version = old.version + 1, look_at = least(old.look_at, excluded.last_arrival),
        last_arrival = greatest(old.last_arrival, excluded.last_arrival),
        has_root = old.has_root OR excluded.has_root, opened_at = least(old.opened_at, excluded.opened_at),
        rooted_at = CASE WHEN old.has_root THEN old.rooted_at ELSE excluded.rooted_at END,
        steps = old.steps + excluded.steps, has_new_wait = old.has_new_wait OR excluded.has_new_wait,
        is_holed = old.is_holed OR excluded.is_holed
"""
_TIE = """INSERT INTO open_ties SELECT * FROM unnest(?::bigint[], ?::bigint[], ?::float8[])
          ON CONFLICT (name, tie) DO UPDATE SET heard = greatest(open_ties.heard, excluded.heard)"""
_UNLEASED = "NOT EXISTS (SELECT 1 FROM leases WHERE leases.name = open_traces.name)"
_LOAD = f"""SELECT name, tenant, id, version, {", ".join(_FIELDS)} FROM open_traces WHERE {_UNLEASED} AND {{}}
            FOR NO KEY UPDATE SKIP LOCKED"""
_HEARD = """SELECT name, tie, (SELECT max(heard) FROM open_ties AS other WHERE other.tie = own.tie)
            FROM open_ties AS own WHERE name = ANY(?::bigint[])"""
_TIED = """SELECT DISTINCT name FROM unnest(?1::bigint[]) AS wanted (tie),
           LATERAL (SELECT name FROM open_ties WHERE open_ties.tie = wanted.tie LIMIT ?2) AS tied"""


class SharedTraces(OpenTraces):
    def __init__(self, db: Connection, codec: Codec, settings: Settings) -> None:
        super().__init__(settings, lambda *_: False)  # `merge` asks for them all at once.
        self._db, self._codec = db, codec
        self.versions: dict[TraceKey, int] = {}
        """Of those that were loaded."""

    def name(self, key: TraceKey) -> int:
        return self._codec.name(key[0], key[1].hex())

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM open_traces WHERE look_at >= 0").fetchone()[0])

    def empty_hand(self, pauses: Pauses | None = None) -> None:
        for held in (self.open, self.settled, self.heard, self.versions):
            held.clear()
        if pauses:
            self.rooted_from, self.rootless_from, self.gap_end = pauses

    def merge(self) -> None:
        rows, ties = [], []
        for (tenant, trace_id), trace in self.open.items():
            name, fields = self.name((tenant, trace_id)), (getattr(trace, each) for each in _FIELDS)
            rows.append((name, tenant, trace_id.hex(), trace.opened_at + self._quiet, *fields))
            for tie in trace.ties:
                ties.append((name, self._codec.name(tenant, tie), self.heard.get((tenant, tie), 0.0)))
        if rows:
            self._db.executemany(_MERGE, sorted(rows))
            self._db.execute(_TIE, [list(column) for column in zip(*ties, strict=True)])

    def note_holes(self) -> None:
        self._db.execute(
            """UPDATE open_traces SET is_holed = TRUE, version = version + 1
               WHERE name IN (SELECT name FROM open_traces ORDER BY name FOR NO KEY UPDATE)"""
        )

    def among(self, names: Collection[int]) -> set[int]:
        """Those that are open."""
        query = "SELECT name FROM open_traces WHERE name = ANY(?::bigint[])"
        return {name for (name,) in self._db.execute(query, (list(names),))} if names else set()

    def load(self, clock: float) -> int:
        """Take in hand some that may be due, and the rest of their runs. Returns how many may be due."""
        rows = self._db.execute(
            _LOAD.format("look_at <= ? ORDER BY look_at LIMIT ?"), (clock, LOOKED_AT_ONCE)
        )
        first = found = self._take(rows)
        seen, followed = set(found), set[int]()
        while found:
            ties = set()
            for name, tie, heard in self._db.execute(_HEARD, (list(found),)):
                self.open[found[name]].ties.add(str(tie))
                self.heard[found[name][0], str(tie)] = heard
                ties.add(tie)
            tied = self._db.execute(_TIED, (list(ties - followed), _MOST_IN_HAND))
            names = sorted({name for (name,) in tied} - seen)[: _MOST_IN_HAND - len(self.open)]
            seen.update(names)
            followed |= ties
            query = _LOAD.format("name = ANY(?::bigint[])")
            found = self._take(self._db.execute(query, (names,))) if names else {}
        return len(first)

    def put_off(self, keys: Iterable[TraceKey], clock: float) -> None:
        """Until the rules may say something else."""
        if times := {self.name(key): self.next_look(key, clock) for key in keys}:
            self._db.execute(
                """UPDATE open_traces SET look_at = next.at
                   FROM unnest(?::bigint[], ?::float8[]) AS next (name, at)
                   WHERE open_traces.name = next.name""",
                (list(times), list(times.values())),
            )

    def unchanged(self, keys: Collection[TraceKey]) -> set[TraceKey]:
        """Those that have had no step since they were loaded. None can come until the transaction ends."""
        named = {self.name(key): key for key in keys}
        query = "SELECT name, version FROM open_traces WHERE name = ANY(?::bigint[]) ORDER BY name FOR UPDATE"
        rows = self._db.execute(query, (list(named),))
        return {named[name] for name, version in rows if version == self.versions.get(named[name])}

    def note_glance(self, key: TraceKey, clock: float) -> None:
        if trace := self.open.get(key):
            self._db.execute(
                """UPDATE open_traces
                   SET glanced_steps = ?3, glanced_at = ?4,
                       look_at = CASE WHEN version = ?2 THEN ?6 ELSE look_at END,
                       has_new_wait = CASE WHEN version = ?2 THEN ?5 ELSE has_new_wait END
                   WHERE name = ?1""",
                (
                    *(self.name(key), self.versions[key], trace.glanced_steps, trace.glanced_at),
                    *(trace.has_new_wait, self.next_look(key, clock)),
                ),
            )

    def remove(self, keys: Collection[TraceKey]) -> None:
        self._db.execute(
            """WITH closed AS (
                   DELETE FROM open_traces WHERE name = ANY(?::bigint[]) RETURNING tenant, id, last_arrival)
               UPDATE traces SET is_open = FALSE, arrival = greatest(arrival, last_arrival) FROM closed
               WHERE traces.id = closed.id AND fit(traces.tenant) = fit(closed.tenant) RETURNING 1""",
            ([self.name(key) for key in keys],),
        )

    def is_open(self, key: TraceKey) -> bool:
        return key not in self.settled and bool(self.among([self.name(key)]))

    def openings(self) -> Callable[[str, str], float]:
        query = """SELECT min(opened_at) FROM open_ties JOIN open_traces USING (name)
                   WHERE tie = ? AND name != ALL(?::bigint[])"""

        @cache
        def opened(tenant: str, tie: str) -> float:
            settling = [self.name(key) for key in self.settled]
            (first,) = self._db.execute(query, (self._codec.name(tenant, tie), settling)).fetchone()
            return inf if first is None else float(first)

        return opened

    def _take(self, rows: Iterable[Any]) -> dict[int, TraceKey]:
        taken = {}
        for name, tenant, trace_id, version, *fields in rows:
            key = taken[name] = tenant, bytes.fromhex(trace_id)
            self.open[key] = OpenTrace(ties=set(), **dict(zip(_FIELDS, fields, strict=True)))
            self.versions[key] = version
        return taken
