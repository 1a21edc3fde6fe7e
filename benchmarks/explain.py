"""Prints the time of `explain` on a large record as a multiple of its time on a small one.

Analysing 100,000 runs would take long, so one is analysed, and its rows in every table are copied under fresh
ids. Each copy is a whole run that can be explained.
"""

import argparse
import io
import os
import platform
import random
import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing, redirect_stdout, suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from seamline.cli.main import main as seamline
from seamline.processor.settings import Settings
from seamline.processor.stream import Processor
from seamline.receivers.files import Telemetry, read_paths
from seamline.semconv import attributes as keys
from seamline.store.record import Record
from seamline.store.record_schema import FILE_NAME

IDS = ("correlation", "session", "trace")

_RECORDING = Path(__file__).parents[1] / "examples/recordings/retyped-amount.jsonl"
_TARGET = 2
_SMALL = 100
_PREFIX = 12
_ANSWER = "The run first diverged at hop 2 of 3"
_BATCH = 2000
_ROW = "{:<12} {:<11} {:>12} {:>14} {:>7}"


def run_id(kind: str, number: int) -> str:
    """Spread evenly, as random ids are."""
    return sha256(f"{kind} {number}".encode()).hexdigest()[:32]


def build(data: Path, runs: int) -> None:
    """A record of runs that are numbered from 1."""
    _analyse_first(data)
    with closing(sqlite3.connect(data / FILE_NAME, isolation_level=None)) as db:
        db.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -200000")
        db.execute(f"CREATE TEMP TABLE fresh (n INTEGER PRIMARY KEY, {', '.join(f'new_{k}' for k in IDS)})")
        query = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'state'"
        copies = [_copier(db, table) for (table,) in db.execute(query).fetchall()]
        for start in range(2, runs + 1, _BATCH):
            numbers = range(start, min(start + _BATCH, runs + 1))
            db.execute("BEGIN")
            db.execute("DELETE FROM fresh")
            rows = [(n, *(run_id(kind, n) for kind in IDS)) for n in numbers]
            db.executemany("INSERT INTO fresh VALUES (?, ?, ?, ?)", rows)
            for statement in copies:
                db.execute(statement)
            db.execute("COMMIT")


def _analyse_first(data: Path) -> None:
    settings = Settings()
    with closing(Record(data, settings)) as record, record.transaction():
        processor = Processor(settings, record.history, sees_all=True)
        for telemetry in read_paths([str(_RECORDING)], print):
            processor.add_traces(_as_first(telemetry), now=time.time())
        for report in processor.finish(batch=None):
            record.save(report)


def _as_first(request: Telemetry) -> bytes:
    assert isinstance(request, ExportTraceServiceRequest)
    ids = {keys.CORRELATION_ID: run_id("correlation", 1), "session.id": run_id("session", 1), "user.id": "u1"}
    for span in (s for each in request.resource_spans for scope in each.scope_spans for s in scope.spans):
        span.trace_id = bytes.fromhex(run_id("trace", 1))
        others = [each for each in span.attributes if each.key not in ids]
        del span.attributes[:]
        span.attributes.extend(others)
        for key, value in ids.items():
            span.attributes.add(key=key).value.string_value = value
    return request.SerializeToString()


def _copier(db: sqlite3.Connection, table: str) -> str:
    """SQL that copies the first run's rows once for each row of `fresh`."""
    columns = [(name, kind) for _, name, kind, *_ in db.execute(f"PRAGMA table_info({table})")]
    db.execute(f"CREATE TEMP TABLE first_{table} AS SELECT * FROM {table}")
    names, values = ", ".join(name for name, _ in columns), ", ".join(_copied(*each) for each in columns)
    return f"INSERT INTO {table} ({names}) SELECT {values} FROM fresh CROSS JOIN first_{table}"


def _copied(column: str, kind: str) -> str:
    if kind == "INTEGER":
        later = f"{column} + n * 1000000"
        return {"trace": "n", "run": "n", "receipt": "NULL", "start": later, "time": later}.get(
            column, column
        )
    if kind != "TEXT" and kind != "BLOB":
        return column
    value = f"CAST({column} AS TEXT)"
    for each in IDS:
        value = f"replace({value}, '{run_id(each, 1)}', new_{each})"
    # Each run is another person's, with facts of its own.
    return f"{value} || n" if column in ("person", "digest") else f"CAST({value} AS {kind})"


def explained(data: Path, name: str) -> str:
    with redirect_stdout(out := io.TextIOWrapper(io.BytesIO(), "utf-8")), suppress(SystemExit):
        seamline(["explain", name, "--data", str(data)])
    out.seek(0)
    return out.read()


def _in_a_process(data: Path, name: str) -> str:
    command = [sys.executable, "-m", "seamline", "explain", name, "--data", str(data)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    return done.stdout + done.stderr


def _milliseconds(ask: Callable[[Path, str], str], data: Path, kind: str, number: int) -> float:
    began = time.perf_counter()
    answer = ask(data, run_id(kind, number)[:_PREFIX])
    spent = time.perf_counter() - began
    if _ANSWER not in answer or run_id("correlation", number) not in answer:
        raise SystemExit(f"run {number} was not explained by its {kind} id:\n{answer}")
    return spent * 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000, help="in the large record (default: 100,000)")
    parser.add_argument(
        "--repeats", type=int, default=7, help="of a whole process; ten times that in process"
    )
    arguments = parser.parse_args()
    pick, worst = random.Random(0), 0.0
    print(f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, {os.cpu_count()} cores")
    with TemporaryDirectory() as folder:
        records = [
            (Path(folder, name), runs) for name, runs in (("small", _SMALL), ("large", arguments.runs))
        ]
        for data, runs in records:
            build(data, runs)
            print(f"{runs:,} runs: {(data / FILE_NAME).stat().st_size / 10**6:,.0f} MB", flush=True)
        explained(records[0][0], run_id("trace", 1))  # Pays for the imports.
        print(_ROW.format("id", "timed", *(f"{runs:,} runs" for _, runs in records), "ratio"))
        for timed, ask, factor in (("process", _in_a_process, 1), ("in process", explained, 10)):
            for kind in IDS:
                # In turns, so that other load on the machine falls on both alike.
                pairs = [
                    [_milliseconds(ask, data, kind, pick.randint(1, runs)) for data, runs in records]
                    for _ in range(arguments.repeats * factor)
                ]
                small, large = map(statistics.median, zip(*pairs, strict=True))
                worst = max(worst, large / small)
                print(
                    _ROW.format(kind, timed, f"{small:,.1f} ms", f"{large:,.1f} ms", f"{large / small:.2f}")
                )
    print(f"The worst ratio is {worst:.2f}, and the target is at most {_TARGET}.")
    return int(worst > _TARGET)


if __name__ == "__main__":
    sys.exit(main())
