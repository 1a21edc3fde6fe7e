"""Prints what a declared handoff costs the calling thread, as a multiple of a plain span's cost."""

import argparse
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from tempfile import TemporaryDirectory
from typing import Any

import orjson
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult

from seamline import sdk

_TARGET = 5
_IMPORT_TARGET_MS = 100
_CALLS = 200
_IMPORT = "import time; t = time.perf_counter(); import seamline.sdk; print(time.perf_counter() - t)"
_PLAIN, _HANDOFF = "plain span", "handoff"


class _Counting(SpanExporter):
    spans = 0
    characters = 0

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        self.spans += len(spans)
        self.characters += sum(
            len(str(value)) for span in spans for value in (span.attributes or {}).values()
        )
        return SpanExportResult.SUCCESS


def lead() -> dict[str, Any]:
    """A little over 4,096 bytes of JSON, four levels deep."""
    return {
        "lead": "L-204",
        "score": 0.87,
        "summary": "A freight forwarder with two depots, replacing spreadsheets before peak season.",
        "company": {
            "name": "Nørdwind Logistik GmbH",
            "domain": "nordwind.example",
            "seats": 40,
            "address": {"street": "Hafenstraße 12", "city": "Hamburg", "zip": "20457", "country": "DE"},
            "stack": ["postgres", "kafka", "kubernetes", "salesforce"],
        },
        "budget": {"amount": 48000.0, "currency": "EUR", "approved": False, "owner": None},
        "contacts": [
            {
                "id": f"C-{1100 + n}",
                "name": f"Contact Number {n}",
                "email": f"contact{n}@nordwind.example",
                "role": "Head of operations",
                "consent": {"email": True, "phone": n % 2 == 0, "since": f"2025-03-{n + 10}"},
            }
            for n in range(6)
        ],
        "history": [
            {
                "at": f"2025-06-{n + 10}T09:30:00Z",
                "channel": "call",
                "minutes": 12 + n,
                "note": "They asked how the routing handles customs holds, and whether 40 seats can start in "
                "the third quarter. Legal wants the data kept in the EU. Do not call before 10:00; send the "
                f"security questionnaire first, and quote ticket T-{7000 + n}.",
            }
            for n in range(9)
        ],
    }


def measure(rounds: int) -> dict[str, list[float]]:
    """Microseconds of the thread's CPU per call. Cases take turns, so all meet the same machine."""
    exporter, provider = _Counting(), TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(exporter))
    tracer, payload, state = provider.get_tracer("benchmark"), lead(), lead() | {"tone": "formal"}

    def plain() -> None:
        with tracer.start_as_current_span("step"):
            pass

    def bare() -> None:
        tracer.start_span("step").end()

    def handoff() -> None:
        sdk.receive(sdk.send("outreach", payload, reason="The lead is qualified"), state, receiver="outreach")

    def by_headers() -> None:
        headers = sdk.send("outreach", payload, reason="The lead is qualified").headers
        sdk.receive(headers, state, receiver="outreach")

    cases: list[tuple[str, Callable[[], None], int]] = [
        (_PLAIN, plain, 1),
        ("span never made current", bare, 1),
        (_HANDOFF, handoff, 2),
        ("handoff through headers", by_headers, 2),
        ("handoff with no provider", handoff, 0),
    ]
    costs: dict[str, list[float]] = {name: [] for name, _, _ in cases}
    for _ in range(rounds):
        for name, case, spans in cases:
            sdk.configure(tracer_provider=provider if spans else None, content=True)
            with sdk.task("benchmark", goal="Book a demo with Nørdwind."), sdk.agent("enrich"):
                provider.force_flush()
                exporter.spans = exporter.characters = 0
                started = time.thread_time_ns()
                for _ in range(_CALLS):
                    case()
                costs[name].append((time.thread_time_ns() - started) / _CALLS / 1000)
                provider.force_flush()
                if exporter.spans != spans * _CALLS or (spans == 2 and exporter.characters < 8000 * _CALLS):
                    raise SystemExit(f"error: {name} did not export whole spans; check the OTEL_* variables")
    sdk.configure()
    provider.shutdown()
    return costs


def import_ms(runs: int) -> float:
    """In a new interpreter each time, with the OpenTelemetry API's own import, from bytecode as installed."""
    with TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        command = [sys.executable, "-c", _IMPORT]
        seconds = [float(subprocess.check_output(command, env=environment)) for _ in range(runs + 1)]
    return 1000 * statistics.median(seconds[1:])


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sdk", description=__doc__)
    parser.add_argument("--rounds", type=int, default=50, help=f"rounds of {_CALLS} calls (default: 50)")
    rounds = parser.parse_args().rounds
    if rounds < 1:
        parser.error("--rounds must be at least 1")
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} CPUs, Python {platform.python_version()}"
    )
    print(f"payload: {len(orjson.dumps(lead())):,} bytes of JSON\n\n{'':<26}{'CPU µs':>8}{'× plain':>9}")
    costs, ratios = measure(rounds), {}
    for name, each in costs.items():
        ratios[name] = statistics.median(cost / base for cost, base in zip(each, costs[_PLAIN], strict=True))
        print(f"{name:<26}{statistics.median(each):>8.1f}{ratios[name]:>9.2f}")
    imported = import_ms(7)
    met = ratios[_HANDOFF] <= _TARGET and imported < _IMPORT_TARGET_MS
    print(f"\nimport seamline.sdk: {imported:.0f} ms")
    print(f"target of {_TARGET}× and {_IMPORT_TARGET_MS} ms: {'met' if met else 'missed'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
