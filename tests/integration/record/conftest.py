"""Runs tests that were written for a data folder on PostgreSQL.

A module that `test_as_on_sqlite.py` names is collected again here. In each of its tests, a folder stands for
a database of its own, wherever the record is opened.
"""

import inspect
import re
from contextlib import closing
from pathlib import Path
from types import ModuleType

import pytest

from seamline.cli import data_folder
from seamline.service import analysis, erasure
from seamline.store import receipt_reader, record, record_opening, recorded_steps, recorded_traces
from seamline.store.place import Server
from seamline.store.postgres.schema import TABLES
from seamline.store.record_erasure import RecordEraser
from seamline.store.recorded_runs import RecordedRuns
from tests.cli import test_runs
from tests.cli.conftest import seamline  # noqa: F401
from tests.support import folder
from tests.support.places import in_record
from tests.support.sidecar import SidecarProcess

_OPENS_A_RECORD = re.compile(
    r"\b(?:Record|Bench|in_record|SidecarProcess)\(|def \w+\([^)]*\b(?:bench|record|place)\b"
)
_EMPTY = f"""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND pid != pg_backend_pid();
    SET session_replication_role = replica;
    {"".join(f"DELETE FROM seamline.{table};" for table in (*TABLES, "sizes"))}
"""


class _Again(pytest.Module):
    def collect(self):
        choice, seen = self.parent.obj, set()
        for item in super().collect():
            name = f"{self.obj.__name__.removeprefix('tests.')}::{item.name}"
            is_wanted = "record" in item.name.partition("[")[2] or _OPENS_A_RECORD.search(_source(item))
            is_repeat = item.originalname in seen and name.startswith(choice.ONE_CASE_EACH)
            if is_wanted and not is_repeat and not name.startswith(choice.LEFT_OUT):
                seen.add(item.originalname)
                yield item


def _source(item):
    return inspect.getsource(item.obj)


def pytest_pycollect_makeitem(collector, name, obj):
    if isinstance(obj, ModuleType) and name.startswith("test_") and not isinstance(collector, _Again):
        return _Again.from_parent(collector, path=Path(obj.__file__), nodeid=f"{collector.nodeid}::{name}")
    return None


@pytest.fixture(scope="session")
def new_record(postgres):
    """Gives an empty record. Copying one is quicker than making its tables."""
    first = Server(postgres.new_database())
    record_opening.prepare_record(first)
    return lambda: Server(postgres.new_database(f"TEMPLATE {first.url.rpartition('/')[2]}"))


@pytest.fixture(scope="session")
def emptied():
    """Records to use again, which is quicker still."""
    return []


@pytest.fixture
def place(tmp_path):
    return lambda *stories: in_record(tmp_path, *stories)


@pytest.fixture
def on_postgres(postgres, new_record, emptied, monkeypatch):
    servers = {}

    def server_of(data):
        if isinstance(data, Server):
            return data
        if data.resolve() not in servers:
            data.mkdir(parents=True, exist_ok=True)
            servers[data.resolve()] = emptied.pop() if emptied else new_record()
        return servers[data.resolve()]

    def redirected(opening, at):
        return lambda *given, **named: opening(*given[:at], server_of(given[at]), *given[at + 1 :], **named)

    for kind in (record.Record, RecordedRuns, RecordEraser):
        monkeypatch.setattr(kind, "__init__", redirected(kind.__init__, 1))
    for module in (record, record_opening, receipt_reader, recorded_steps, recorded_traces):
        monkeypatch.setattr(module, "open_to_read", redirected(module.open_to_read, 0))
    monkeypatch.setattr(analysis, "leave_link", lambda data, _: str(data))
    for module in (data_folder, erasure):
        monkeypatch.setattr(module, "read_link", lambda _: None)

    start, follow, read = SidecarProcess.__init__, test_runs.following, folder.contents

    def start_on_postgres(self, at, *flags):
        start(self, at, *flags, "--record", server_of(at / "seamline-data").url)

    def follow_on_postgres(at, *flags):
        return follow(at, *flags, "--record", server_of(at / "seamline-data").url)

    def contents(data):
        """A server's files cannot be held to this, but its live rows can."""
        with closing(record_opening.open_to_read(data)) as db:
            rows = [row for table in TABLES for row in db.execute(f"SELECT * FROM {table}")]
        values = (each if isinstance(each, bytes) else str(each).encode() for row in rows for each in row)
        return read(data) | {"record.db": b" ".join(values)}

    monkeypatch.setattr(SidecarProcess, "__init__", start_on_postgres)
    monkeypatch.setattr(test_runs, "following", follow_on_postgres)
    monkeypatch.setattr(folder, "contents", contents)
    yield
    assert servers, "it opened no record, and so proves nothing here"
    for server in servers.values():
        postgres.run(_EMPTY, server.url)
        emptied.append(server)
