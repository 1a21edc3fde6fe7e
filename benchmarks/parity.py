"""Gives each case to the plugin, to a real `serve` and to `check`, and fails if they disagree.

A case is a file of OTLP, `NAME.jsonl` or `NAME.jsonl.gz`, with its log records in `NAME.logs.jsonl.gz` if it
has any. Each is a tenant of one sidecar and of one `check`, and has a plugin of its own.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import yaml
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from benchmarks.replay import play
from seamline.exporters.added_spans import Added, read_added
from seamline.exporters.otlp_json import encode
from seamline.processor.settings import Settings
from seamline.receivers.files import Telemetry, read_paths
from seamline.semconv import attributes as keys
from seamline.service.plugin import SeamlineSpanProcessor
from seamline.store.record import Record
from tests.support.client import send
from tests.support.sidecar import SidecarProcess
from tests.support.sink import HttpSink

CASE = "parity.case"
_PATIENCE_SECONDS = 1800

_Result = tuple[str, ...]


@dataclass
class Outcome:
    counts: Counter[str] = field(default_factory=Counter)
    differences: list[str] = field(default_factory=list)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.parity", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="searched at every depth")
    parser.add_argument("--flushing", action="store_true", help="flush the plugin after every span")
    arguments = parser.parse_args()
    cases = []
    for folder in arguments.folders:
        cases += cases_in(folder) or parser.error(f"{folder} holds no .jsonl or .jsonl.gz file")
    with TemporaryDirectory() as scratch:
        outcome = compare(cases, Path(scratch), flushing=arguments.flushing)
    counts = (f"{outcome.counts[each]:,} {each}s" for each in ("case", "handoff", "finding"))
    print(*outcome.differences, f"{', '.join(counts)}: {len(outcome.differences)} differences", sep="\n")
    return int(bool(outcome.differences))


def cases_in(folder: Path) -> list[Path]:
    found = [*folder.rglob("*.jsonl"), *folder.rglob("*.jsonl.gz")]
    return sorted(path for path in found if ".logs.jsonl" not in path.name)


def compare(cases: Sequence[Path], scratch: Path, *, flushing: bool = False) -> Outcome:
    config, everything = scratch / "seamline.yaml", scratch / "all.jsonl"
    settings = {
        "receivers": {"tenant_attribute": CASE},
        # Every plugin has the first. Without the second, only `check` would judge what is not yet due.
        "analysis": {"one_process": True, "handoff_grace_seconds": 0},
        "shutdown": {"settle_seconds": _PATIENCE_SECONDS},
    }
    config.write_text(yaml.safe_dump(settings))
    with (
        HttpSink() as sink,
        SidecarProcess(scratch, "--config", config, "--export", sink.url, "--only-added") as sidecar,
        everything.open("w") as file,
    ):
        for case in cases:
            for request in requests_of(case):
                send(sidecar, request, "http")
                print(json.dumps(encode(request)), file=file)
        sidecar.process.terminate()
        sidecar.process.wait(_PATIENCE_SECONDS)
    served = defaultdict(list)
    for each in (each for body in sink.bodies() for each in read_added(body)):
        served[each.resource[CASE]].append(each)
    checked = _by_check(everything, config)

    # Each draws a secret of its own for digests and masks. With the same one, spans must agree to the letter.
    record = Record(scratch / "seamline-data", Settings())
    with patch("seamline.exporters.plugin.judge.token_bytes", return_value=record.history.key):
        plugged = {str(case): _by_plugin(requests_of(case), config, flushing=flushing) for case in cases}
    record.close()

    outcome = Outcome(Counter(case=len(plugged)))
    for name, added in plugged.items():
        outcome.counts.update(result[0] for result in checked[name])
        results = {"check": checked[name], "serve": results_of(served[name]), "plugin": results_of(added)}
        found = [*disagreements(results), *_unlike_spans(served[name], added)]
        outcome.differences += [f"{name}: {each}" for each in found]
    return outcome


def requests_of(case: Path) -> list[Telemetry]:
    def complain(complaint: str) -> None:
        raise SystemExit(f"error: {complaint}")

    logs = case.with_name(case.name.replace(".jsonl", ".logs.jsonl"))
    requests = list(read_paths([str(path) for path in (case, logs) if path.exists()], complain))
    for request in requests:
        for group in (*getattr(request, "resource_spans", ()), *getattr(request, "resource_logs", ())):
            group.resource.attributes.add(key=CASE).value.string_value = str(case)
    return requests


def _by_plugin(requests: Sequence[Telemetry], config: Path, *, flushing: bool) -> list[Added]:
    exporter = InMemorySpanExporter()
    plugin = SeamlineSpanProcessor(exporter, config=config)
    play(plugin, requests, flushing=flushing)
    plugin.shutdown()
    added = [
        each for each in exporter.get_finished_spans() if each.instrumentation_scope.name == keys.SCOPE_NAME
    ]
    return list(read_added(encode_spans(added).SerializeToString()))


def _by_check(everything: Path, config: Path) -> Mapping[str, list[_Result]]:
    flags = ["--config", config, "--format", "json", "--fail-on", "never"]
    command = [sys.executable, "-m", "seamline", "check", everything, *flags]
    results = defaultdict(list)
    for run in json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["runs"]:
        own = results[run["tenant"]]
        own += [
            ("handoff", h["id"], h["sender"], h["receiver"], h["mode"], h["verdict"]) for h in run["handoffs"]
        ]
        own += [("finding", f["id"], f["kind"], f["severity"], f["fingerprint"]) for f in run["findings"]]
    return results


def results_of(added: Iterable[Added]) -> list[_Result]:
    results = []
    for span, values, _ in added:
        if keys.FINDING_KIND in values:
            what, wanted = "finding", [keys.FINDING_KIND, keys.FINDING_SEVERITY, keys.FINDING_FINGERPRINT]
        else:
            what, wanted = "handoff", [keys.SENDER_NAME, keys.RECEIVER_NAME, keys.MODE, keys.VERDICT]
        results.append((what, span.span_id.hex(), *(values.get(key, "") for key in wanted)))
    return results


def disagreements(results: Mapping[str, list[_Result]]) -> Iterator[str]:
    for result in sorted({each for own in results.values() for each in own}):
        times = {name: own.count(result) for name, own in results.items()}
        if set(times.values()) != {1}:
            yield f"{' '.join(result)}: {', '.join(f'{name} {n}' for name, n in times.items())}"


def _unlike_spans(served: Iterable[Added], plugged: Iterable[Added]) -> Iterator[str]:
    theirs = {each.span.span_id: _fields(each) for each in served}
    for each in plugged:
        ours = _fields(each)
        other = theirs.get(each.span.span_id, ours)
        if unlike := sorted(key for key in ours.keys() | other.keys() if ours.get(key) != other.get(key)):
            yield f"span {each.span.span_id.hex()} is not the one that serve sends: {', '.join(unlike)}"


def _fields(added: Added) -> dict[str, Any]:
    # The SDK's encoder chooses the flags.
    names = [each.name for each in added.span.DESCRIPTOR.fields if each.name not in ("attributes", "flags")]
    return (
        {name: getattr(added.span, name) for name in names}
        | dict(added.attributes)
        | {"resource": added.resource}
    )


if __name__ == "__main__":
    sys.exit(main())
