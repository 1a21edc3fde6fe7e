"""Connects to a record in PostgreSQL, makes or upgrades its tables, and refuses any other."""

import logging
import re
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import PGconn, Ping

from seamline.store.database import StoreError, UnreachableError
from seamline.store.place import Server
from seamline.store.postgres.connection import ServerConnection
from seamline.store.postgres.locks import Lock
from seamline.store.postgres.schema import MIGRATIONS, SCHEMA

_OLDEST_SERVER = 13
# The URL wins over these. Without them, a server that vanishes holds analysis for a quarter of an hour.
_CLIENT = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
    "fallback_application_name": "seamline",
}
_SESSION = {
    "search_path": SCHEMA,
    "standard_conforming_strings": "on",
    "default_transaction_isolation": "'read committed'",
    "lock_timeout": "'30s'",
    # So that the locks of a process whose machine is gone are freed.
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
    # Every statement is written for an index. A plan is kept, and may date from when its tables were empty.
    "enable_seqscan": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
    "jit": "off",
}
_CROWDED = re.compile("too many|connection slots")

_log = logging.getLogger(__name__)
# It logs, with the server's whole message, errors that are then raised anyway.
logging.getLogger("psycopg").setLevel(logging.ERROR)


def connect(server: Server, *, create: bool) -> ServerConnection:
    """Without `create`, nothing is written, and a database with no record is refused."""
    raw = _connected(server)
    try:
        _check_server(raw, server)
        raw.execute("; ".join(f"SET {name} = {value}" for name, value in _SESSION.items()))
        version = _format(raw, server)
        if create and version < len(MIGRATIONS):
            version = _upgrade(raw, server)
        _check_format(version, server)
    except BaseException as error:
        raw.close()
        if isinstance(error, psycopg.Error):
            kind = UnreachableError if isinstance(error, psycopg.OperationalError) else StoreError
            raise kind(_cannot_open(server, error)) from None
        raise
    raw.prepare_threshold, raw.prepared_max = 1, 500
    return ServerConnection(raw)


def _connected(server: Server) -> psycopg.Connection[Any]:
    try:
        options: dict[str, Any] = _CLIENT | conninfo_to_dict(server.url) | {"client_encoding": "UTF8"}
        return psycopg.connect(make_conninfo(**options), autocommit=True)
    except psycopg.OperationalError as error:
        # A server that is up, and turns us away, will do so again: the role or the database is wrong.
        is_up = error.pgconn is not None and PGconn.ping(make_conninfo(**options).encode()) == Ping.OK
        is_lasting = is_up and not _CROWDED.search(str(error))
        raise (StoreError if is_lasting else UnreachableError)(_cannot_open(server, error)) from None
    except (psycopg.Error, UnicodeError) as error:
        raise StoreError(_cannot_open(server, error)) from None


def _cannot_open(server: Server, error: Exception) -> str:
    cause = server.without_secrets(str(error)).strip().partition("\n")[0]
    return f"cannot open the record {server}: {' '.join(cause.split())}"


def _check_server(raw: psycopg.Connection[Any], server: Server) -> None:
    if (major := raw.info.server_version // 10_000) < _OLDEST_SERVER:
        raise StoreError(f"{server} is PostgreSQL {major}. The record needs {_OLDEST_SERVER} or later.")
    if (encoding := raw.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
        raise StoreError(f"{server} has the encoding {encoding}. Create the database with ENCODING 'UTF8'.")


def _format(raw: psycopg.Connection[Any], server: Server) -> int:
    """0 if there is no record yet."""
    query = "SELECT tablename FROM pg_tables WHERE schemaname = %s"
    if not (tables := {name for (name,) in raw.execute(query, (SCHEMA,))}):
        return 0
    if "record_format" not in tables:
        raise StoreError(
            f"the schema {SCHEMA} of {server} is not a Seamline record. Choose another database."
        )
    return int(raw.execute(f"SELECT version FROM {SCHEMA}.record_format").fetchall()[0][0])


def _upgrade(raw: psycopg.Connection[Any], server: Server) -> int:
    """In one transaction, so that a failure or a kill leaves the record as it was."""
    with raw.transaction():
        raw.execute(f"SELECT pg_advisory_xact_lock({Lock.FORMAT})")
        # Another process may have been quicker.
        if (version := _format(raw, server)) >= len(MIGRATIONS):
            return version
        raw.execute(f"SELECT pg_advisory_xact_lock({Lock.WRITING})")
        if version:
            _log.info("upgrading the record from format %d to %d", version, len(MIGRATIONS))
        else:
            # IF NOT EXISTS would still ask for the right to create one.
            if not raw.execute("SELECT 1 FROM pg_namespace WHERE nspname = %s", (SCHEMA,)).fetchall():
                raw.execute(f"CREATE SCHEMA {SCHEMA}")
            raw.execute("CREATE TABLE record_format AS SELECT 0 AS version")
        for migration in MIGRATIONS[version:]:
            raw.execute(";\n".join(migration))
        raw.execute("UPDATE record_format SET version = %s", (len(MIGRATIONS),))
    return len(MIGRATIONS)


def _check_format(version: int, server: Server) -> None:
    if not version:
        raise StoreError(f"{server} holds no record. Give the URL that a sidecar has run with.")
    if version != len(MIGRATIONS):
        is_newer = version > len(MIGRATIONS)
        raise StoreError(
            f"{server} has record format {version}, from {'a newer' if is_newer else 'an older'} Seamline; "
            f"this one reads format {len(MIGRATIONS)}. Run that version, or "
            f"{'choose another database' if is_newer else 'start a sidecar of this one, which upgrades it'}."
        )
