"""The processor's `History`, in the record's tables."""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache

import orjson

from seamline.otlp.envelope import Headers
from seamline.processor.history import SIGHTINGS_KEPT, Book, Extent, Note, Sighting, Standing
from seamline.processor.masking import Masker
from seamline.processor.steps import Step
from seamline.store.connection import OUTAGES, Connection, answers
from seamline.store.labels import step_labels
from seamline.store.record_schema import Stage
from seamline.store.step_codec import HEADERS_GONE, Codec, Parts, outline

_LATEST_TIME = 2**63 - 1
# Someone who was told from the others in a run by the name that they gave.
_LATER_SPEAKER = "run:*:" + "[0-9a-f]" * 16
# The rest of a trace whose start is gone could only mislead, or bring back what was erased.
_OPEN = f"""
    INSERT INTO traces (tenant, id, is_open, has_root, arrival)
    SELECT ?, ?, TRUE, ?, ? WHERE NOT EXISTS (SELECT 1 FROM gone WHERE digest = ?)
    ON CONFLICT DO UPDATE
    SET is_open = TRUE, stage = 0, has_root = traces.has_root OR excluded.has_root, arrival = excluded.arrival
    WHERE traces.stage < {Stage.MASKED}
    RETURNING trace
"""
_STEPS = "SELECT body FROM steps WHERE trace = ? ORDER BY span_id"

_log = logging.getLogger(__name__)


def stored_time(nanoseconds: int) -> int:
    """OTLP's times are unsigned, and SQLite's integers are not."""
    return min(nanoseconds, _LATEST_TIME)


class StoredHistory:
    outage: tuple[type[Exception], ...] = OUTAGES

    def __init__(self, connection: Connection, key: bytes) -> None:
        self._db = connection
        self.key = key
        self.codec = Codec(key)
        self._masker = Masker(key)
        self.heard_at = 0.0
        """When the steps that were last kept arrived."""

    def row(self, tenant: str, trace_id: str) -> int | None:
        found = self._db.execute(
            "SELECT trace FROM traces WHERE tenant = ? AND id = ?", (tenant, trace_id)
        ).fetchone()
        return int(found[0]) if found else None

    def keep(self, tenant: str, steps: Sequence[Step], now: float) -> None:
        by_trace: dict[str, list[Step]] = {}
        for step in steps:
            by_trace.setdefault(step.trace_id, []).append(step)
        self.heard_at = now
        openings = [
            (
                tenant,
                trace_id,
                any(not step.parent_id for step in own),
                now,
                self.codec.name(tenant, trace_id),
            )
            for trace_id, own in by_trace.items()
        ]
        for (trace_id, own), opened in zip(by_trace.items(), answers(self._db, _OPEN, openings), strict=True):
            if not opened:
                self._warn_if_sealed(tenant, trace_id)
                continue
            ((trace,),) = opened
            parts = Parts({}, {})
            rows = [(trace, step.span_id, self.codec.encode(step, parts)) for step in own]
            self._db.executemany("INSERT OR IGNORE INTO steps VALUES (?, ?, ?)", rows)
            for table, held in (("texts", parts.texts), ("headers", parts.headers)):
                self._db.executemany(
                    f"INSERT OR IGNORE INTO {table} VALUES (?, ?, ?)",
                    [(trace, *each) for each in held.items()],
                )
            labels = {label for step in own for label in step_labels(step, self._masker)}
            self._db.executemany(
                "INSERT OR IGNORE INTO labels VALUES (?, ?)", [(trace, each) for each in labels]
            )

    def _warn_if_sealed(self, tenant: str, trace_id: str) -> None:
        query = "SELECT 1 FROM gone WHERE digest = ?"
        if not self._db.execute(query, (self.codec.name(tenant, trace_id),)).fetchone():
            _log.warning("spans came after their trace's content had left the record, and are only forwarded")

    def _stage(self, tenant: str, trace_id: str) -> tuple[int, int]:
        query = "SELECT trace, stage FROM traces WHERE tenant = ? AND id = ?"
        trace, stage = self._db.execute(query, (tenant, trace_id)).fetchone() or (-1, Stage.WARM)
        return trace, stage

    def steps(self, tenant: str, trace_id: str) -> list[Step]:
        """Of a sealed trace, only what ties it to its run. No turn is read from that, and so no fault."""
        trace, stage = self._stage(tenant, trace_id)
        if stage >= Stage.MASKED:
            return [outline(body) for body in self._bodies(trace)]
        return self._decoded(trace, "texts")

    def extent(self, tenant: str, trace_id: str) -> Extent:
        query = """SELECT count(*), sum(length(body)),
                          (SELECT sum(length(CAST(body AS BLOB))) FROM texts WHERE trace = ?1)
                   FROM steps WHERE trace = ?1"""
        steps, *sizes = self._db.execute(query, (self.row(tenant, trace_id),)).fetchone()
        return Extent(steps, sum(filter(None, sizes)))

    def outlines(self, tenant: str, trace_id: str) -> Iterator[Step]:
        rows = self._db.execute(_STEPS, (self.row(tenant, trace_id),))
        return (outline(body) for (body,) in rows)

    def steps_to_show(self, tenant: str, trace_id: str) -> list[Step]:
        """With as much content as is left."""
        trace, stage = self._stage(tenant, trace_id)
        return self._decoded(trace, "masked" if stage >= Stage.MASKED else "texts")

    def _bodies(self, trace: int) -> list[bytes]:
        return [body for (body,) in self._db.execute(_STEPS, (trace,))]

    def _decoded(self, trace: int, table: str) -> list[Step]:
        # Steps first: another replica may add some meanwhile, and none may lack its texts.
        bodies = self._bodies(trace)
        texts = dict(self._db.execute(f"SELECT digest, body FROM {table} WHERE trace = ?", (trace,)))

        @cache
        def headers(digest: int) -> Headers:
            # A newer request may have brought the same ones again, or this trace's own next ones.
            own = "SELECT body FROM headers WHERE trace = ? LIMIT 1"
            same = "SELECT body FROM headers WHERE digest = ? LIMIT 1"
            row = self._db.execute(same, (digest,)).fetchone() or self._db.execute(own, (trace,)).fetchone()
            return tuple(map(tuple, orjson.loads(row[0]))) if row else HEADERS_GONE

        return [self.codec.decode(body, texts, headers) for body in bodies]

    def has_root(self, tenant: str, trace_id: str) -> bool:
        query = "SELECT 1 FROM traces WHERE tenant = ? AND id = ? AND has_root"
        return self._db.execute(query, (tenant, trace_id)).fetchone() is not None

    def settle(self, tenant: str, trace_id: str, keys: Collection[str], start: int) -> None:
        if (trace := self.row(tenant, trace_id)) is not None:
            self._db.execute("UPDATE traces SET is_open = FALSE WHERE trace = ?", (trace,))
            self._tie(trace, tenant, keys, start)

    def _tie(self, trace: int, tenant: str, keys: Collection[str], start: int) -> None:
        rows = [(trace, tenant, key, stored_time(start)) for key in keys]
        self._db.executemany("INSERT OR REPLACE INTO ties VALUES (?, ?, ?, ?)", rows)

    def traces_with(self, tenant: str, keys: Collection[str], limit: int) -> list[str]:
        query = """SELECT start, id FROM ties JOIN traces USING (trace)
                   WHERE ties.tenant = ? AND key = ? ORDER BY start DESC LIMIT ?"""
        found = {
            row for rows in answers(self._db, query, [(tenant, key, limit) for key in keys]) for row in rows
        }
        return [trace_id for _, trace_id in sorted(found, reverse=True)[:limit]]

    def note(
        self, tenant: str, person: str, identity: Collection[str], sightings: Iterable[Sighting]
    ) -> None:
        listed = list(sightings)
        traces = {
            trace_id: self.row(tenant, trace_id)
            for trace_id in dict.fromkeys(each.trace_id for each in listed)
        }
        self._db.executemany(
            f"""INSERT INTO sightings SELECT ?1, ?2, ?3, ?4, ?5, ?6
                WHERE (SELECT count(*) FROM sightings
                       WHERE tenant = ?1 AND digest = ?2 AND standing = ?3 AND person != ?4
                      ) < {SIGHTINGS_KEPT}
                ON CONFLICT DO UPDATE SET trace = excluded.trace, time = excluded.time
                WHERE excluded.time < sightings.time""",
            [
                (tenant, s.digest, int(s.standing), person, traces[s.trace_id], stored_time(s.time))
                for s in listed
            ],
        )
        for trace in list(traces.values())[-1:]:
            rows = [(tenant, person, mark, trace) for mark in identity]
            self._db.executemany("INSERT OR REPLACE INTO identities VALUES (?, ?, ?, ?)", rows)

    def sightings(self, tenant: str, digests: Collection[str]) -> list[Sighting]:
        rows = self._db.execute(
            """SELECT digest, standing, person, traces.id, time FROM sightings JOIN traces USING (trace)
               WHERE sightings.tenant = ? AND digest IN (SELECT value FROM json_each(?))
               AND NOT (stage >= ? AND person GLOB ?) ORDER BY digest, standing, person""",
            # Without the text in which they gave their name, their next request would seem another person's.
            (tenant, orjson.dumps(list(digests)).decode(), Stage.MASKED, _LATER_SPEAKER),
        )
        return [Sighting(digest, Standing(standing), *rest) for digest, standing, *rest in rows]

    def identity(self, tenant: str, person: str) -> set[str]:
        rows = self._db.execute(
            "SELECT mark FROM identities WHERE tenant = ? AND person = ?", (tenant, person)
        )
        return {mark for (mark,) in rows}

    def jot(self, tenant: str, trace_id: str, book: Book, notes: Collection[Note]) -> None:
        if (trace := self.row(tenant, trace_id)) is not None:
            self._db.execute("DELETE FROM notes WHERE trace = ? AND book = ?", (trace, int(book)))
            self._db.executemany(
                "INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?, ?, ?, ?)",
                [(tenant, int(book), n.topic, stored_time(n.time), trace_id, trace, n.body) for n in notes],
            )

    def notes(self, tenant: str, book: Book, topic: str, times: range, most: int) -> list[Note]:
        rows = self._db.execute(
            """SELECT time, trace_id, topic, body FROM notes
               WHERE tenant = ? AND book = ? AND topic = ? AND time >= ? AND time < ?
               ORDER BY time DESC, trace_id DESC LIMIT ?""",
            (tenant, int(book), topic, stored_time(times.start), stored_time(times.stop), most),
        )
        return list(map(Note._make, rows))
