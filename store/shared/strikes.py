"""Finds the input that kills analysis, as `service/strikes.py` does for one sidecar.

The count is in the record, because such input passes from replica to replica and would kill each in turn.
"""

from collections.abc import Collection

from seamline.store.connection import Connection

SUSPECT = 2
"""After this many deaths, a piece is worked on alone."""
CULPRIT = 4

_LOCKED = "name IN (SELECT name FROM strikes WHERE name = ANY(?::bigint[]) ORDER BY name FOR UPDATE)"


class SharedStrikes:
    def __init__(self, db: Connection, at_stake: set[int]) -> None:
        """`at_stake` are the pieces that this process is working on. It outlives a connection."""
        self._db, self._at_stake = db, at_stake

    def counts(self, names: Collection[int]) -> dict[int, int]:
        query = "SELECT name, count FROM strikes WHERE name = ANY(?::bigint[])"
        return dict(self._db.execute(query, (list(names),)))

    def stake(self, names: Collection[int]) -> None:
        """Count a death beforehand."""
        self._at_stake.update(names)
        self._db.execute(
            """INSERT INTO strikes SELECT unnest(?::bigint[]), 1
               ON CONFLICT (name) DO UPDATE SET count = strikes.count + 1""",
            (sorted(set(names)),),
        )

    def clear(self) -> None:
        """The work was survived."""
        self._db.execute(f"DELETE FROM strikes WHERE {_LOCKED}", (list(self._at_stake),))
        self._at_stake.clear()

    def excuse(self) -> None:
        """The work was cut short by a store, which says nothing about the input."""
        if self._at_stake:
            update = f"UPDATE strikes SET count = greatest(count - 1, 0) WHERE {_LOCKED}"
            self._db.execute(update, (list(self._at_stake),))
            self._at_stake.clear()

    def expire(self) -> None:
        """Those of work that another replica turned out to have done."""
        self._db.execute(
            """DELETE FROM strikes WHERE name IN (
                   SELECT name FROM strikes WHERE since < now() - interval '1 day' FOR UPDATE SKIP LOCKED)"""
        )
