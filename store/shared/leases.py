"""Which worker may store what it finds of which traces.

How this works:
- A lease is a ticket, and a row for each trace. It ends when its holder's connection does, or when the holder
  has not renewed it for a while. Results are stored only while the rows are locked and still bear the ticket.
- Analysis finds out that more traces belong to a run, and the lease is extended to them. Where two tickets
  want one trace, the earlier wins, so one of them always gets on.
- Before a worker reads what other runs left, it waits for earlier tickets of its tenant to write theirs.
  It then sees what one sidecar would. No ticket waits for a later one, nor for long.
"""

import time
from collections.abc import Callable, Collection, Mapping
from enum import IntEnum

from seamline.store.connection import Connection
from seamline.store.postgres.locks import Lock

PATIENCE_SECONDS = 10.0
"""A lease that is older is not waited for: one very large run must not stop every replica."""

_ASK_EVERY = 0.02
_UNTIL = "now() + make_interval(secs => ?)"
_OWN = "SELECT name FROM leases WHERE ticket = ? {} ORDER BY name FOR UPDATE"


class Phase(IntEnum):
    """What of a trace others can read."""

    TAKEN = 0
    TIED = 1
    INDEXED = 2


class Leases:
    """One worker's, one at a time."""

    def __init__(self, db: Connection, seconds: float, alive: Callable[[], None]) -> None:
        self._db, self._seconds, self._alive = db, seconds, alive
        self._ticket = 0
        self._renewed_at = 0.0

    def take_turn(self) -> None:
        """Until the transaction ends, no other worker chooses its work. Leases that are over are cleared."""
        self._db.execute(f"SELECT pg_advisory_xact_lock({Lock.LEASING})")
        self._db.execute(
            """DELETE FROM leases WHERE name IN (
                   SELECT name FROM leases WHERE ticket > 0 AND (until < now() OR holder NOT IN (
                       SELECT pg_stat_get_backend_pid(each) FROM pg_stat_get_backend_idset() AS each))
                   FOR UPDATE SKIP LOCKED)"""
        )

    def among(self, names: Collection[int]) -> set[int]:
        """Those that anyone has leased."""
        query = "SELECT name FROM leases WHERE name = ANY(?::bigint[])"
        return {name for (name,) in self._db.execute(query, (list(names),))} if names else set()

    def begin(self, traces: Mapping[int, tuple[int, Phase]]) -> None:
        """From each trace's name, to its tenant's and to its phase."""
        (self._ticket,) = self._db.execute("SELECT nextval('tickets')").fetchone()
        self._renewed_at = time.monotonic()
        self._add(traces, "NOTHING")

    def extend(self, names: Collection[int]) -> None:
        if names:
            self._add(
                dict.fromkeys(names, (0, Phase.INDEXED)),
                """UPDATE SET ticket = excluded.ticket, holder = excluded.holder, until = excluded.until
                   WHERE leases.ticket > excluded.ticket""",
            )

    def renew(self) -> None:
        """Called often. It lapses if the work hangs."""
        is_due = time.monotonic() - self._renewed_at >= self._seconds / 10
        if self._ticket and is_due and not self._db.in_transaction:
            self._renewed_at = time.monotonic()
            update = f"UPDATE leases SET until = {_UNTIL} WHERE name IN ({_OWN.format('')})"
            self._db.execute(update, (self._seconds, self._ticket))

    def reach(self, phase: Phase, names: Collection[int]) -> None:
        own = _OWN.format("AND name = ANY(?::bigint[])")
        update = f"UPDATE leases SET phase = greatest(phase, ?) WHERE name IN ({own})"
        self._db.execute(update, (phase, self._ticket, list(names)))

    def wait_for_earlier(self, phase: Phase, tenant: int) -> None:
        query = """SELECT 1 FROM leases WHERE ticket < ? AND owner = ? AND phase < ?
                   AND since > now() - make_interval(secs => ?) LIMIT 1"""
        while self._db.execute(query, (self._ticket, tenant, phase, PATIENCE_SECONDS)).fetchone():
            self._alive()
            time.sleep(_ASK_EVERY)

    def end(self) -> set[int]:
        """Returns the traces that it still held. Nobody else has them until the transaction ends."""
        query = f"DELETE FROM leases WHERE name IN ({_OWN.format('')}) RETURNING name"
        return {name for (name,) in self._db.execute(query, (self._ticket,))}

    def give_up(self) -> None:
        """For work that was cut short."""
        if self._ticket:
            self.end()
            self.forget()

    def forget(self) -> None:
        """Once its end is committed."""
        self._ticket = 0

    def _add(self, traces: Mapping[int, tuple[int, Phase]], otherwise: str) -> None:
        names = sorted(traces)
        self._db.execute(
            f"""INSERT INTO leases (name, owner, phase, ticket, until)
                SELECT *, ?, {_UNTIL} FROM unnest(?::bigint[], ?::bigint[], ?::bigint[])
                ON CONFLICT (name) DO {otherwise}""",
            (
                *(self._ticket, self._seconds, names),
                *([traces[name][0] for name in names], [int(traces[name][1]) for name in names]),
            ),
        )
