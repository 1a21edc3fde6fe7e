"""Gives each case to one sidecar and to three replicas, and fails if they disagree. Then measures replicas.

The replicas sit behind the real Collector, Kafka and PostgreSQL. Each trace is cut into several requests.
Midway one replica gets SIGKILL, and later another joins. Cases are as for `benchmarks.parity`.
"""

import argparse
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks.cluster import Cluster, cluster
from benchmarks.parity import CASE, Outcome, cases_in, disagreements, requests_of, results_of
from benchmarks.replica_costs import print_costs
from seamline.exporters.added_spans import Added, read_added
from seamline.otlp.signals import Signal, trace_ids
from seamline.receivers.files import Telemetry
from seamline.semconv.attributes import SCOPE_NAME
from tests.integration.components import kafka as kafka_server
from tests.integration.components import postgres as postgres_server
from tests.support.client import send
from tests.support.sidecar import SidecarProcess
from tests.support.sink import HttpSink
from tests.support.telemetry import placed_spans

_WAVES = 3
_CASES_AT_ONCE = 10
# Longer than the Collector holds a batch, so that it does not join the waves again.
_BETWEEN_WAVES = 0.25
_QUIET_SECONDS = 5
_LONG_SECONDS = 3600

Wave = list[Telemetry]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.replicas", description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER", help="searched at every depth")
    parser.add_argument(
        "--spans", type=int, default=20_000, help="of agents, to measure with. 0 measures nothing"
    )
    arguments = parser.parse_args()
    cases = []
    for folder in arguments.folders:
        cases += cases_in(folder) or parser.error(f"{folder} holds no .jsonl or .jsonl.gz file")
    outcome = Outcome()
    with (
        TemporaryDirectory() as name,
        postgres_server.running((scratch := Path(name)) / "postgres") as postgres,
    ):
        if cases:
            with kafka_server.running(scratch / "kafka") as kafka:
                outcome = compare(cases, scratch, kafka, postgres)
            counts = ", ".join(f"{count:,} {what}s" for what, count in outcome.counts.items())
            print(
                *outcome.differences,
                f"{counts}: {len(outcome.differences)} differences",
                sep="\n",
                flush=True,
            )
        if arguments.spans:
            print_costs(scratch / "costs", postgres, arguments.spans)
    return int(bool(outcome.differences))


def compare(cases: Sequence[Path], scratch: Path, kafka: Any, postgres: Any) -> Outcome:
    size = max(1, min(_CASES_AT_ONCE, len(cases) // 3))
    rounds = [_waves(cases[at : at + size]) for at in range(0, len(cases), size)]
    requests = [request for waves in rounds for wave in waves for request in wave]
    expected = _added(_by_sidecar(requests, scratch))
    originals = _originals(
        e.SerializeToString() for e in requests if isinstance(e, ExportTraceServiceRequest)
    )

    with cluster(scratch, kafka, postgres, _config(_QUIET_SECONDS), replicas=3) as replicas:
        _play(replicas, rounds)
        replicas.wait(
            lambda: len(_originals(replicas.sink.bodies()).keys() & originals.keys()) == len(originals)
        )
        replicas.wait_for_analysis()
        posted = {bytes.fromhex(span) for (span,) in replicas.sql("SELECT id FROM sent")}
        replicas.wait(lambda: posted <= {span.span_id for span in replicas.sink.spans()})
    bodies = replicas.sink.bodies()
    found, arrived = _added(bodies), _originals(bodies)

    outcome = Outcome(Counter({"case": len(cases), "span": len(originals)}))
    records = list(_records(replicas.journal))
    outcome.counts["trace"], outcome.counts["scattered trace"] = _scattered(records)
    # Against what is in Kafka, since the Collector encodes each span anew.
    written = _originals(body for _, body in records)
    outcome.differences += [
        f"span {key[-1].hex()} was changed" for key in originals if arrived[key] != written[key]
    ]
    for name in map(str, cases):
        results = {"sidecar": results_of(expected[name]), "replicas": results_of(found[name])}
        outcome.counts.update(result[0] for result in results["sidecar"])
        outcome.differences += [f"{name}: {each}" for each in disagreements(results)]
    return outcome


def _config(quiet_seconds: float) -> dict[str, Any]:
    return {
        "receivers": {"tenant_attribute": CASE},
        "analysis": {"quiet_seconds": quiet_seconds, "idle_seconds": quiet_seconds},
        "shutdown": {"settle_seconds": _LONG_SECONDS},
    }


def _waves(cases: Iterable[Path]) -> list[Wave]:
    """Each has a part of every trace, in the order in which spans ended. Logs come before their spans."""
    waves: list[Wave] = [[] for _ in range(_WAVES)]
    for case in cases:
        traces = defaultdict(list)
        for request in requests_of(case):
            if isinstance(request, ExportTraceServiceRequest):
                for placed in placed_spans([request.SerializeToString()]):
                    traces[placed[-1].trace_id].append(placed)
            else:
                waves[0].append(request)
        for spans in traces.values():
            spans.sort(key=lambda placed: placed[-1].end_time_unix_nano)
            for number, wave in enumerate(waves):
                request = ExportTraceServiceRequest()
                for resource, _, scope, _, span in spans[
                    len(spans) * number // _WAVES : len(spans) * (number + 1) // _WAVES
                ]:
                    request.resource_spans.add(resource=resource).scope_spans.add(scope=scope, spans=[span])
                wave += [request] if request.resource_spans else []
    return waves


def _by_sidecar(requests: Iterable[Telemetry], scratch: Path) -> list[bytes]:
    """It settles everything at its shutdown, so its answer does not hang on timing."""
    config = scratch / "sidecar.yaml"
    config.write_text(yaml.safe_dump(_config(_LONG_SECONDS)))
    with (
        HttpSink() as sink,
        SidecarProcess(scratch, "--config", config, "--export", sink.url, "--only-added") as sidecar,
    ):
        for request in requests:
            send(sidecar, request, "http")
        sidecar.process.terminate()
        sidecar.process.wait(_LONG_SECONDS)
    return list(sink.bodies())


def _play(replicas: Cluster, rounds: Sequence[list[Wave]]) -> None:
    fatal = len(rounds) // 2
    for number, waves in enumerate(rounds):
        if number == fatal and number:
            replicas.wait(lambda: replicas.sql("SELECT 1 FROM runs LIMIT 1"))  # Settling is then under way.
        for wave in waves:
            for request in wave:
                signal = next(each for each in Signal if isinstance(request, each.request_type))
                replicas.send(signal, request.SerializeToString())
            time.sleep(_BETWEEN_WAVES)
            if number == fatal and wave is waves[0]:
                replicas.kill_replica()
        if number == (fatal + len(rounds) - 1) // 2:
            replicas.add_replicas(1)
    replicas.wait_for_groups()


def _added(bodies: Iterable[bytes]) -> dict[str, list[Added]]:
    """By case. A repeat counts again only if it is not the same to the byte."""
    distinct = {
        (each.resource[CASE], each.span.SerializeToString(deterministic=True)): each
        for body in bodies
        for each in read_added(body)
    }
    by_case = defaultdict(list)
    for (case, _), each in distinct.items():
        by_case[case].append(each)
    return by_case


def _originals(bodies: Iterable[bytes]) -> dict[tuple[str, bytes, bytes], set[bytes]]:
    found = defaultdict(set)
    for resource, _, scope, _, span in placed_spans(bodies):
        if scope.name != SCOPE_NAME:
            case = next(each.value.string_value for each in resource.attributes if each.key == CASE)
            found[case, span.trace_id, span.span_id].add(span.SerializeToString(deterministic=True))
    return found


def _scattered(records: Iterable[tuple[int, bytes]]) -> tuple[int, int]:
    """How many traces are in Kafka, and how many of them are in more than one partition."""
    partitions = defaultdict(set)
    for number, body in records:
        for trace_id in trace_ids(body):
            partitions[trace_id].add(number)
    return len(partitions), sum(len(each) > 1 for each in partitions.values())


def _records(journal: Any) -> Iterator[tuple[int, bytes]]:
    topic = journal["topics"]["traces"]
    settings = {
        "bootstrap.servers": journal["brokers"][0],
        "group.id": "counting",
        "enable.partition.eof": True,
    }
    with closing(Consumer({**settings, "enable.auto.commit": False})) as consumer:
        unread = set(consumer.list_topics(topic).topics[topic].partitions)
        consumer.assign([TopicPartition(topic, each, OFFSET_BEGINNING) for each in unread])
        while unread and (message := consumer.poll(_LONG_SECONDS)) is not None:
            if message.error():
                unread.discard(message.partition() or 0)
            else:
                yield message.partition() or 0, message.value() or b""


if __name__ == "__main__":
    sys.exit(main())
