"""The time of two short commands, beside that of a Python that does nothing."""

import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from benchmarks.speed.subjects import scratch
from benchmarks.speed.table import Row
from benchmarks.speed.wire import IncompleteError
from tests.integration.components.process import environment
from tests.integration.components.sidecar import SEAMLINE

_RECORDING = Path(__file__).parents[2] / "examples/recordings/retyped-amount.jsonl"
_ROUNDS = 7
_BARE = (sys.executable, "-c", "pass")
# The hooks of an editable install slow the bare start, which flatters the ratio. This start has none.
_WITHOUT_SITE = (sys.executable, "-S", "-c", "pass")
# The command, what it must print, and the target.
_COMMANDS = {
    "`seamline --help`": ((SEAMLINE, "--help"), "usage: seamline", 3.0),
    "`seamline check` of one run": ((SEAMLINE, "check", _RECORDING), "value_changed", 10.0),
}


def measure() -> Iterator[Row]:
    with scratch() as folder:
        # An installed package has its bytecode. The first round writes that of a checkout.
        env = environment(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=folder)
        for name, (command, expected, target) in _COMMANDS.items():
            runs = ((command, expected), (_BARE, ""), (_WITHOUT_SITE, ""))
            rounds = [[_milliseconds(*each, env) for each in runs] for _ in range(1 + _ROUNDS)]
            ours, bare, without_site = map(median, zip(*rounds[1:], strict=True))
            yield Row(name, ours, "ms", ("bare Python", bare), target)
            yield Row(name, ours, "ms", ("`python -S`", without_site))


def _milliseconds(command: Sequence[str | Path], expected: str, env: dict[str, str]) -> float:
    began = time.perf_counter()
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=env, check=False)
    elapsed = time.perf_counter() - began
    if expected not in done.stdout:
        raise IncompleteError(f"{command} did not print {expected!r}:\n{done.stderr}")
    return elapsed * 1000
