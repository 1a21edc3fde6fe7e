"""The tables of `store/shared/`. They hold work in progress, and no content.

A `name` or a `tie` is a keyed hash of a tenant and an id, so that it is short whatever a trace says.
"""

_TEXT = 'text COLLATE "C" NOT NULL'
_TIME = "double precision NOT NULL"
# Their rows live for seconds, so the usual wait for a fifth of a table to be dead is no measure.
_BUSY = "WITH (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_cost_delay = 0)"

REPLICA_TABLES = (
    f"""CREATE TABLE progress (
        topic {_TEXT}, part bigint, next bigint NOT NULL, stamp {_TIME}, through {_TIME}, written_at {_TIME},
        PRIMARY KEY (topic, part)
    ) {_BUSY}""",
    f"CREATE TABLE pauses (joined_at {_TIME}, rooted_from {_TIME}, rootless_from {_TIME}, gap_end {_TIME})",
    "INSERT INTO pauses VALUES (0, 0, 0, 0)",
    f"""CREATE TABLE open_traces (
        name bigint PRIMARY KEY, tenant {_TEXT}, id {_TEXT}, version bigint NOT NULL, look_at {_TIME},
        last_arrival {_TIME}, has_root boolean NOT NULL, opened_at {_TIME}, rooted_at {_TIME},
        steps bigint NOT NULL, glanced_steps bigint NOT NULL, glanced_at {_TIME},
        has_new_wait boolean NOT NULL, is_holed boolean NOT NULL
    ) {_BUSY}""",
    "CREATE INDEX open_traces_by_time ON open_traces (look_at)",
    f"""CREATE TABLE open_ties (
        name bigint REFERENCES open_traces ON DELETE CASCADE, tie bigint, heard {_TIME},
        PRIMARY KEY (name, tie)
    ) {_BUSY}""",
    "CREATE INDEX open_ties_by_tie ON open_ties (tie, heard)",
    f"""CREATE TABLE held_spans (
        name bigint, topic {_TEXT}, part bigint, at bigint, arrival {_TIME},
        PRIMARY KEY (name, topic, part, at)
    ) {_BUSY}""",
    "CREATE INDEX held_spans_by_arrival ON held_spans (arrival)",
    "CREATE SEQUENCE tickets",
    f"""CREATE TABLE leases (
        name bigint PRIMARY KEY, owner bigint NOT NULL, ticket bigint NOT NULL, phase bigint NOT NULL,
        holder integer NOT NULL DEFAULT pg_backend_pid(), since timestamptz NOT NULL DEFAULT now(),
        until timestamptz NOT NULL
    ) {_BUSY}""",
    "CREATE INDEX leases_by_ticket ON leases (ticket)",
    f"""CREATE TABLE revisits (
        entry bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name bigint NOT NULL,
        tenant {_TEXT}, id {_TEXT}
    )""",
    f"""CREATE TABLE strikes (
        name bigint PRIMARY KEY, count bigint NOT NULL, since timestamptz NOT NULL DEFAULT now()
    ) {_BUSY}""",
)
