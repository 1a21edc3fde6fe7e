"""Measures Seamline beside its peers, and prints each target as met or missed. A miss gives exit status 1."""

import argparse
import os
import platform
import sys
import time
from functools import partial

from benchmarks.speed import cpu, delay, growth, memory, settling, startup
from benchmarks.speed.table import Row, as_markdown, as_text
from benchmarks.speed.wire import IncompleteError
from benchmarks.speed.workloads import TRAFFIC

_PARTS = {
    part.__name__.rpartition(".")[2]: part.measure for part in (cpu, delay, settling, memory, growth, startup)
}


def main() -> int:
    arguments = _arguments()
    peers = [each for each in cpu.PEERS if each.lower() in arguments.peers]
    if arguments.no_phoenix and "Phoenix" in peers:
        peers.remove("Phoenix")
    parts = _PARTS | {"cpu": partial(cpu.measure, peers, arguments.traffic)}
    rows: list[Row] = []
    is_whole = True
    for name in arguments.parts or parts:
        began = time.monotonic()
        try:
            rows.extend(parts[name]())
        except IncompleteError as error:
            print(f"error: {name}: {error}", file=sys.stderr)
            is_whole = False
        print(f"{name}: {time.monotonic() - began:.0f} s", file=sys.stderr, flush=True)
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} CPUs"
    print(f"{machine}, Python {platform.python_version()}\n")
    print(as_markdown(rows) if arguments.markdown else as_text(rows))
    return int(any(row.is_missed for row in rows)) if is_whole else 2


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    peers = [each.lower() for each in cpu.PEERS]
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"default: all of {', '.join(_PARTS)}")
    parser.add_argument("--peers", nargs="*", choices=peers, default=peers, help="for cpu; may be none")
    parser.add_argument("--no-phoenix", action="store_true", help="leave out the slowest peer")
    parser.add_argument("--traffic", nargs="+", choices=TRAFFIC, default=TRAFFIC, help="for cpu")
    parser.add_argument("--markdown", action="store_true", help="print the table of docs/performance.md")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(_PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    return arguments


if __name__ == "__main__":
    sys.exit(main())
