"""The processor's `Waits`, in the record: they outlive a restart, and take no memory."""

from collections.abc import Iterator, Mapping
from contextlib import closing

from seamline.processor.deadlines import Wait
from seamline.store.connection import Connection

AWAITED = """EXISTS (
    SELECT 1 FROM run_traces AS own JOIN run_traces AS other USING (run)
    JOIN waits ON waits.trace = other.trace
    WHERE own.trace = traces.trace AND look_at IS NOT NULL
)"""
"""A condition on a row of `traces`: one of its runs waits for a deadline."""


class StoredWaits:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM waits WHERE look_at IS NOT NULL").fetchone()[0])

    def of(self, tenant: str, trace_id: str) -> Mapping[str, Wait]:
        query = """SELECT user, lag, through, look_at FROM waits JOIN traces USING (trace)
                   WHERE tenant = ? AND id = ?"""
        return {user: Wait(*wait) for user, *wait in self._db.execute(query, (tenant, trace_id))}

    def put(self, tenant: str, trace_id: str, user: str, wait: Wait) -> None:
        query = (
            "INSERT OR REPLACE INTO waits SELECT trace, ?, ?, ?, ? FROM traces WHERE tenant = ? AND id = ?"
        )
        self._db.execute(query, (user, *wait, tenant, trace_id))

    def due(self, now: float) -> Iterator[tuple[str, str]]:
        query = "SELECT tenant, id FROM waits JOIN traces USING (trace) WHERE look_at <= ? ORDER BY look_at"
        with closing(self._db.execute(query, (now,))) as rows:
            yield from rows
