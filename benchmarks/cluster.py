"""A real Collector, Kafka and PostgreSQL with replicas of Seamline, and a sink behind them."""

import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import grpc
import psutil
import psycopg
import yaml
from confluent_kafka import ConsumerGroupState, KafkaException

from seamline.otlp.signals import Signal
from tests.integration.components import collector
from tests.support.client import channel
from tests.support.sidecar import SidecarProcess
from tests.support.sink import HttpSink

_PATIENCE_SECONDS = 900
_PARTITIONS = 6
_GROUPS = ("analysis", "export.sink")
_UNFINISHED = """SELECT 1 FROM open_traces UNION ALL SELECT 1 FROM revisits UNION ALL SELECT 1 FROM outbox
                 UNION ALL SELECT 1 FROM progress WHERE through < {} LIMIT 1"""


class Cluster:
    def __init__(
        self, stack: ExitStack, folder: Path, kafka: Any, postgres: Any, config: Mapping[str, Any]
    ) -> None:
        """`kafka` and `postgres` are running. `config` is for every replica."""
        self._stack, self._folder, self.kafka = stack, folder, kafka
        self.url = postgres.new_database()
        own_schema = "-csearch_path=seamline"
        self._db = stack.enter_context(psycopg.connect(self.url, autocommit=True, options=own_schema))
        self.sink = stack.enter_context(HttpSink())
        self.journal = kafka.new_journal(_PARTITIONS)
        self._config = folder / "replica.yaml"
        own = {
            "journal": {"kafka": self.journal},
            "record": {"url": self.url},
            "exporters": [{"name": "sink", "url": self.sink.url}],
        }
        self._config.write_text(yaml.safe_dump({**config, **own}))
        self.replicas: list[SidecarProcess] = []
        self.started: list[SidecarProcess] = []
        shipped = yaml.safe_load((collector.CONFIGS / "kafka.yaml").read_text())
        shipped["exporters"]["kafka"] |= {
            each.value: {"topic": self.journal["topics"][each]} for each in Signal
        }
        (path := folder / "collector.yaml").write_text(yaml.safe_dump(shipped))
        address = stack.enter_context(collector.running(folder, path, KAFKA_BROKERS=kafka.brokers[0]))
        self._channel: grpc.Channel = stack.enter_context(channel(address.removeprefix("http://")))

    def add_replicas(self, count: int) -> None:
        def start(number: int) -> SidecarProcess:
            (folder := self._folder / f"replica-{number}").mkdir()
            return self._stack.enter_context(SidecarProcess(folder, "--config", self._config))

        with ThreadPoolExecutor(count) as pool:
            added = list(pool.map(start, range(len(self.started), len(self.started) + count)))
        self.replicas += added
        self.started += added

    def kill_replica(self) -> None:
        """The oldest, with SIGKILL to both of its processes."""
        replica = self.replicas.pop(0)
        analysis: psutil.Process = replica.analysis()
        replica.process.kill()
        with suppress(psutil.NoSuchProcess):  # It does not outlive its parent.
            analysis.kill()

    def send(self, signal: Signal, body: bytes) -> None:
        self._channel.unary_unary(f"/{signal.grpc_service}/Export")(
            body, _PATIENCE_SECONDS, wait_for_ready=True
        )

    def sql(self, statement: str) -> list[Any]:
        return self._db.execute(statement.encode()).fetchall()

    def wait_for_groups(self) -> None:
        """Until every replica has partitions to analyse and to forward."""
        admin, groups = self.kafka.admin(), [f"{self.journal['group']}.{each}" for each in _GROUPS]

        def are_dealt() -> bool:
            try:
                answers = [each.result() for each in admin.describe_consumer_groups(groups).values()]
            except KafkaException:  # A new broker's coordinator is not there at once.
                return False
            return all(
                group.state is ConsumerGroupState.STABLE
                and sum(bool(each.assignment.topic_partitions) for each in group.members)
                == len(self.replicas)
                for group in answers
            )

        self.wait(are_dealt)

    def wait_for_analysis(self) -> None:
        """Of all that is in Kafka now."""
        query = _UNFINISHED.format(time.time())
        self.wait(lambda: not self.sql(query))

    def wait(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not condition():
            if time.monotonic() > deadline or any(each.process.poll() is not None for each in self.replicas):
                raise SystemExit("\n".join(["error: the replicas stalled", *(e.log() for e in self.started)]))
            time.sleep(0.25)

    def stop_replicas(self) -> None:
        for replica in self.replicas:
            replica.process.terminate()
        while self.replicas:
            replica = self.replicas.pop()
            if replica.process.wait(_PATIENCE_SECONDS):
                raise SystemExit(f"error: a replica did not stop in good order\n{replica.log()}")


@contextmanager
def cluster(
    folder: Path, kafka: Any, postgres: Any, config: Mapping[str, Any], replicas: int
) -> Iterator[Cluster]:
    with ExitStack() as stack:
        made = Cluster(stack, folder, kafka, postgres, config)
        made.add_replicas(replicas)
        made.wait_for_groups()
        yield made
        made.stop_replicas()
