"""The record's tables. Nearly everything hangs from a row of `traces`, and is deleted with it.

These are the first format's. Every change since is in `record_migrations.py`.
"""

from enum import IntEnum

from seamline.store.database import Format
from seamline.store.place import FILE_NAME
from seamline.store.record_migrations import MIGRATIONS

__all__ = ["FILE_NAME", "FORMAT", "Stage"]


class Stage(IntEnum):
    """How much is left of a trace. From `MASKED` on it is sealed: analysis never reads its content again."""

    HELD = -1
    """It would have moved on by now, but its run waits for a deadline."""
    WARM = 0
    COOLED = 1
    """The request headers are gone."""
    MASKED = 2
    BARE = 3


_OF_TRACE = "trace INTEGER NOT NULL REFERENCES traces ON DELETE CASCADE"
_OF_RUN = "run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE"

FORMAT = Format(
    name="record",
    magic=b"SLrc",
    version=1,
    schema=(
        "CREATE TABLE state (name TEXT PRIMARY KEY, value) WITHOUT ROWID",
        """CREATE TABLE traces (
            trace INTEGER PRIMARY KEY, tenant TEXT NOT NULL, id TEXT NOT NULL,
            is_open INTEGER NOT NULL, has_root INTEGER NOT NULL, arrival REAL NOT NULL,
            stage INTEGER NOT NULL DEFAULT 0, is_judged INTEGER NOT NULL DEFAULT 0,
            UNIQUE (tenant, id)
        )""",
        "CREATE INDEX traces_by_arrival ON traces (arrival)",
        "CREATE INDEX traces_by_stage ON traces (stage, has_root, arrival) WHERE NOT is_open",
        # All of a step's content is in these three, so that it can go without the step being written again.
        f"CREATE TABLE masked ({_OF_TRACE}, digest INTEGER NOT NULL, body NOT NULL, UNIQUE (trace, digest))",
        f"CREATE TABLE headers ({_OF_TRACE}, digest INTEGER NOT NULL, body NOT NULL, UNIQUE (trace, digest))",
        f"CREATE TABLE texts ({_OF_TRACE}, digest INTEGER NOT NULL, body NOT NULL, UNIQUE (trace, digest))",
        f"CREATE TABLE steps ({_OF_TRACE}, span_id TEXT NOT NULL, body BLOB NOT NULL, UNIQUE (trace, "
        f"span_id))",
        "CREATE INDEX headers_by_digest ON headers (digest)",
        # The users, run ids and links that a trace's steps name, by which it is found to be erased.
        f"CREATE TABLE labels ({_OF_TRACE}, label TEXT NOT NULL, PRIMARY KEY (trace, label)) WITHOUT ROWID",
        # Keyed hashes of traces that left early. `subject` is the hash of what was erased, if it was that.
        "CREATE TABLE gone (digest INTEGER NOT NULL UNIQUE, time REAL NOT NULL, subject INTEGER)",
        f"""CREATE TABLE ties (
            {_OF_TRACE}, tenant TEXT NOT NULL, key TEXT NOT NULL, start INTEGER NOT NULL,
            PRIMARY KEY (trace, key)
        ) WITHOUT ROWID""",
        "CREATE INDEX ties_by_key ON ties (tenant, key, start)",
        f"""CREATE TABLE sightings (
            tenant TEXT NOT NULL, digest TEXT NOT NULL, standing INTEGER NOT NULL, person TEXT NOT NULL,
            {_OF_TRACE}, time INTEGER NOT NULL, PRIMARY KEY (tenant, digest, standing, person)
        ) WITHOUT ROWID""",
        "CREATE INDEX sightings_by_trace ON sightings (trace)",
        f"""CREATE TABLE identities (
            tenant TEXT NOT NULL, person TEXT NOT NULL, mark TEXT NOT NULL, {_OF_TRACE},
            PRIMARY KEY (tenant, person, mark)
        ) WITHOUT ROWID""",
        "CREATE INDEX identities_by_trace ON identities (trace)",
        """CREATE TABLE runs (
            run INTEGER PRIMARY KEY, tenant TEXT NOT NULL, id TEXT NOT NULL, user TEXT NOT NULL,
            start INTEGER NOT NULL, body BLOB NOT NULL
        )""",
        f"CREATE TABLE run_traces ({_OF_TRACE}, {_OF_RUN}, PRIMARY KEY (trace, run)) WITHOUT ROWID",
        "CREATE INDEX run_traces_by_run ON run_traces (run)",
        f"""CREATE TABLE results (
            {_OF_TRACE}, id TEXT NOT NULL, {_OF_RUN}, is_finding INTEGER NOT NULL,
            stage INTEGER NOT NULL, body BLOB NOT NULL,
            UNIQUE (trace, id)
        )""",
        "CREATE INDEX results_by_run ON results (run)",
        f"CREATE TABLE sent ({_OF_TRACE}, id TEXT NOT NULL, PRIMARY KEY (trace, id)) WITHOUT ROWID",
        """CREATE TABLE outbox (
            tenant TEXT NOT NULL, headers BLOB NOT NULL, items INTEGER NOT NULL, body BLOB NOT NULL
        )""",
    ),
    page_size=8192,
    migrations=MIGRATIONS,
)
