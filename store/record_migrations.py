"""What brings a record from each format to the next. A new record goes through them all.

To change the format, add one at the end: SQL, and functions of the connection. Never edit a released one.
"""

from seamline.store.database import Migration
from seamline.store.receipts import backfill

_COUNT = "UPDATE state SET value = value {} WHERE name = 'receipt_bytes'"

_RECEIPTS_AND_DEADLINES: Migration = (
    # `size` is for a row and its index entries, in pages that are partly empty.
    """CREATE TABLE receipts (
        receipt INTEGER PRIMARY KEY, time INTEGER NOT NULL, arrival REAL NOT NULL,
        tenant TEXT NOT NULL, trace_id TEXT NOT NULL, id TEXT NOT NULL, run TEXT NOT NULL,
        sender TEXT NOT NULL, receiver TEXT NOT NULL, mode TEXT NOT NULL,
        verdict TEXT NOT NULL, first_verdict TEXT NOT NULL, findings TEXT NOT NULL, commitment TEXT NOT NULL,
        input_hash TEXT NOT NULL, message_id TEXT NOT NULL,
        user TEXT NOT NULL, labels TEXT NOT NULL, other_trace TEXT NOT NULL,
        size INTEGER AS (340 + 3 * length(CAST(tenant || run AS BLOB)) + 1.25 * length(CAST(
            sender || receiver || findings || input_hash || message_id || user || labels || other_trace
        AS BLOB))),
        UNIQUE (trace_id, id, tenant)
    )""",
    "CREATE INDEX receipts_by_time ON receipts (time)",
    "CREATE INDEX receipts_by_arrival ON receipts (arrival)",
    "CREATE INDEX receipts_by_run ON receipts (run)",
    "INSERT INTO state VALUES ('receipt_bytes', 0)",
    f"CREATE TRIGGER receipt_added AFTER INSERT ON receipts BEGIN {_COUNT.format('+ new.size')}; END",
    f"CREATE TRIGGER receipt_deleted AFTER DELETE ON receipts BEGIN {_COUNT.format('- old.size')}; END",
    f"""CREATE TRIGGER receipt_changed AFTER UPDATE ON receipts WHEN new.size != old.size
        BEGIN {_COUNT.format("+ new.size - old.size")}; END""",
    backfill,
    """CREATE TABLE waits (
        trace INTEGER NOT NULL REFERENCES traces ON DELETE CASCADE, user TEXT NOT NULL,
        lag REAL NOT NULL, through REAL NOT NULL, look_at REAL, PRIMARY KEY (trace, user)
    ) WITHOUT ROWID""",
    "CREATE INDEX waits_by_time ON waits (look_at) WHERE look_at IS NOT NULL",
)

_NOTES: Migration = (
    """CREATE TABLE notes (
        tenant TEXT NOT NULL, book INTEGER NOT NULL, topic TEXT NOT NULL, time INTEGER NOT NULL,
        trace_id TEXT NOT NULL, trace INTEGER NOT NULL REFERENCES traces ON DELETE CASCADE,
        body BLOB NOT NULL, PRIMARY KEY (tenant, book, topic, time, trace_id)
    ) WITHOUT ROWID""",
    "CREATE INDEX notes_by_trace ON notes (trace)",
)

_FINDING_RUNS: Migration = (
    "CREATE INDEX traces_by_id ON traces (id)",
    "CREATE INDEX labels_by_label ON labels (label)",
    "CREATE INDEX runs_by_start ON runs (start)",
)

MIGRATIONS = (_RECEIPTS_AND_DEADLINES, _NOTES, _FINDING_RUNS)
