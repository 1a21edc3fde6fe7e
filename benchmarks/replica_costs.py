"""What a span costs behind Kafka: CPU in each program, and bytes in each store."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import psutil

from benchmarks.cluster import Cluster, cluster
from benchmarks.traffic import Batch, agent_batches, plain_batches
from benchmarks.usage import Usage
from seamline.otlp.signals import Signal, item_count
from seamline.processor.settings import Settings
from tests.integration.components import kafka as kafka_server

_REPLICAS = 3
_PLAIN_TO_AGENT_SPANS = 10
# Interpreters, plans and the JVM's compiler are cold at first.
_WARMING_SHARE = 0.2
_IDLE_SECONDS = 10
_SPANS_A_SECOND = 1e9 / 86_400
_WORK_IN_PROGRESS = (
    "held_spans",
    "open_traces",
    "open_ties",
    "leases",
    "strikes",
    "outbox",
    "progress",
    "sizes",
)
_TABLE_BYTES = """SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables
                  WHERE relname {} ({})"""

Column = dict[str, float]


def print_costs(folder: Path, postgres: Any, spans: int) -> None:
    config = {"analysis": {"quiet_seconds": 5, "idle_seconds": 5, "record_mib": 2**20}}
    with (
        kafka_server.running(folder / "kafka") as kafka,
        cluster(folder, kafka, postgres, config, _REPLICAS) as replicas,
    ):
        gauge = _Gauge(replicas, folder / "kafka")
        columns = {}
        for name, source, count in (
            ("Agent span", agent_batches(), spans),
            ("Plain span", plain_batches(), spans * _PLAIN_TO_AGENT_SPANS),
        ):
            _play(replicas, _first(source, count * _WARMING_SHARE))
            batches, before = _first(source, count), gauge.read()
            _play(replicas, batches)
            sent, size = sum(each.spans for each in batches), sum(len(each.body) for each in batches)
            spent = {key: (value - before[key]) / sent for key, value in gauge.read().items()}
            columns[f"{name} (of {sent:,})"] = {"Bytes as OTLP": size / sent, **spent}
        before, began = gauge.read(), time.monotonic()
        time.sleep(_IDLE_SECONDS)
        idle = {
            key: (value - before[key]) / (time.monotonic() - began) / 1e6
            for key, value in gauge.read().items()
        }
        [(deadlocks,)] = replicas.sql(
            "SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()"
        )
        troubles = [
            line for each in replicas.started for line in each.log().splitlines() if " INFO " not in line
        ]
    _print_table(columns)
    _print_table({f"{share:.0%} agent spans": _sized(share, *columns.values()) for share in (1, 0.1)})
    cores = ", ".join(
        f"{key.removeprefix('CPU µs, ')} {value:.3f}" for key, value in idle.items() if "CPU" in key
    )
    print(f"\nIdle, in cores: {cores}", f"Deadlocks: {deadlocks}", *troubles, sep="\n")


def _sized(share: float, agent: Column, plain: Column) -> Column:
    """For a billion spans a day, at which a byte a span is a GB a day."""
    span = {key: share * agent[key] + (1 - share) * plain[key] for key in agent}
    cores = {
        key.replace("CPU µs", "Cores"): value * _SPANS_A_SECOND / 1e6
        for key, value in span.items()
        if "CPU" in key
    }
    hours = Settings().retention_hours
    return cores | {
        "GB as OTLP, a day": span["Bytes as OTLP"],
        "GB in Kafka, a day, one copy": span["Bytes in Kafka, with added spans"],
        f"GB in PostgreSQL, for {hours:g} hours": span["Bytes in PostgreSQL, for the retention"] * hours / 24,
        "GB of write-ahead log, a day": span["Bytes of PostgreSQL's write-ahead log"],
    }


def _print_table(columns: dict[str, Column]) -> None:
    print(f"\n| | {' | '.join(columns)} |", "|---" * (len(columns) + 1) + "|", sep="\n")
    for row in next(iter(columns.values())):
        cells = (f"{each[row]:,.{int(row.startswith('Cores'))}f}" for each in columns.values())
        print(f"| {row} | {' | '.join(cells)} |")


class _Gauge:
    def __init__(self, replicas: Cluster, kafka_folder: Path) -> None:
        self._replicas, self._kafka_folder = replicas, kafka_folder
        ours = {each.name(): each.pid for each in psutil.Process().children()}
        self._programs = {
            "replicas": [Usage(each.process.pid) for each in replicas.replicas],
            "PostgreSQL": [Usage(ours["postgres"])],
            "Kafka": [Usage(replicas.kafka.process.pid)],
            "Collector": [Usage(ours["otelcol"])],
        }

    def read(self) -> dict[str, float]:
        sql, passing = self._replicas.sql, ", ".join(map(repr, _WORK_IN_PROGRESS))
        cpu = {
            name: sum(sum(each.cpu_by_process().values()) for each in own)
            for name, own in self._programs.items()
        }
        logs = self._kafka_folder.glob(f"logs/{self._replicas.journal['group']}_*/*.log")
        return {
            **{f"CPU µs, {name}": seconds * 1e6 for name, seconds in cpu.items()},
            "Bytes in Kafka, with added spans": sum(path.stat().st_size for path in logs),
            "Bytes in PostgreSQL, for the retention": sql(_TABLE_BYTES.format("NOT IN", passing))[0][0],
            "Bytes in PostgreSQL, for minutes": sql(_TABLE_BYTES.format("IN", passing))[0][0],
            "Bytes of PostgreSQL's write-ahead log": float(sql("SELECT pg_current_wal_lsn() - '0/0'")[0][0]),
        }


def _first(source: Iterable[Batch], spans: float) -> list[Batch]:
    taken = []
    for batch in source:
        taken.append(batch)
        if (spans := spans - batch.spans) <= 0:
            break
    return taken


def _play(replicas: Cluster, batches: Sequence[Batch]) -> None:
    """Until all is analysed, and the sink has every span, original or added."""
    taken = replicas.sink.taken
    due = sum(each.spans for each in batches) - replicas.sql("SELECT count(*) FROM sent")[0][0]
    for batch in batches:
        replicas.send(Signal.TRACES, batch.body)

    def has_all(added: int) -> bool:
        nonlocal due
        while taken:
            due -= item_count(Signal.TRACES.request_type.FromString(taken.pop().body))
        replicas.sink.offered.clear()
        return bool(due + added <= 0)

    replicas.wait(lambda: has_all(replicas.sql("SELECT count(*) FROM sent")[0][0]))
    replicas.wait_for_analysis()
    replicas.wait(lambda: has_all(replicas.sql("SELECT count(*) FROM sent")[0][0]))
