"""The `seamline` command.

A command is a module with `add_arguments(parser)` and `run(arguments) -> int`. Only the one that is
asked for is imported, so that `--help` and `check` do not pay for gRPC.
"""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from seamline import __version__

COMMANDS = {
    "blame": "Say where a value came from, and which hops kept, changed or dropped it",
    "check": "Find handoffs and faults in telemetry files",
    "contracts": "Draft contracts from healthy runs",
    "demo": "Run a small multi-agent app through a sidecar, and print what it finds",
    "diff": "Show a handoff's two sides, or a good run against a bad one",
    "doctor": "Say which checks some telemetry supports, and how to enable the rest",
    "erase": "Erase one user's, run's or trace's data from a data folder and its record",
    "explain": "Say where a run first went wrong, and what is safe to do next",
    "fork": "Run a run again from one handoff, with its state edited and no side effect",
    "receipts": "List each handoff's receipt: when, who, the input's hash, the verdict",
    "refused": "List, resend or discard what backends have refused",
    "report": "Write one HTML file about a run or many, to attach to a ticket",
    "rule": "Say what a kind of finding means, and how to fix it",
    "runs": "List and filter runs, or follow a sidecar's findings",
    "serve": "Run the sidecar: receive OTLP, analyse it, forward it",
    "status": "Say how a sidecar is doing",
}
_USING_GRPC = ("demo", "fork", "serve")


def main(argv: Sequence[str] | None = None) -> NoReturn:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="seamline", description="Find what goes wrong between agents.")
    parser.add_argument("--version", action="version", version=f"seamline {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary + ".")
        if words[:1] == [name]:
            if name in _USING_GRPC:
                # Its core writes lines of its own format to standard error, one for each failed handshake.
                os.environ.setdefault("GRPC_VERBOSITY", "NONE")
            module = _load(name, owns_process=argv is None)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(words)
    try:
        sys.exit(arguments.run(arguments))
    except KeyboardInterrupt:
        sys.exit(130)


def _load(command: str, *, owns_process: bool) -> ModuleType:
    if not owns_process:
        return import_module(f"seamline.cli.{command}")
    # What loading makes lives until the exit, so the garbage collector need never look at it.
    gc.disable()
    module = import_module(f"seamline.cli.{command}")
    gc.freeze()
    gc.enable()
    return module
