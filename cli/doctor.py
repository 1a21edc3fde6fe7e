"""`seamline doctor`: what some telemetry can show, and the settings that would make it show the rest."""

import argparse
import sys
from functools import partial
from pathlib import Path

from seamline.cli.census import Census
from seamline.cli.checkup_report import checkup_json, checkup_text
from seamline.cli.data_folder import add_record_flag, record_place
from seamline.cli.inputs import UnusableError, refuse, show
from seamline.cli.terminal import tell, wants_colour
from seamline.processor.checkup.intake import traces_in
from seamline.processor.checkup.limits import limits
from seamline.processor.checkup.support import support
from seamline.processor.checkup.survey import Survey, survey
from seamline.receivers.files import NOTHING_READ, MissingPathError, read_paths
from seamline.service.extensions import installed_extensions
from seamline.store.database import StoreError
from seamline.store.recorded_traces import recorded_traces

# Traces are joined in memory, and a record can hold millions.
_LAST = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 2 if the input is unusable, else 0."
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="a file or folder that check reads, or - for standard input"
    )
    parser.add_argument("--data", type=Path, metavar="DIR", help="a sidecar's data folder, in place of files")
    add_record_flag(parser)
    parser.add_argument(
        "--last", type=_count, metavar="N", help=f"with --data, the latest traces to read (default: {_LAST})"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def run(arguments: argparse.Namespace) -> int:
    try:
        show(_checkup(arguments))
    except (UnusableError, MissingPathError, StoreError) as error:
        return refuse(error)
    return 0


def _checkup(arguments: argparse.Namespace) -> str:
    census = Census()
    found = _survey(arguments, census)
    notices = [only_added] if (only_added := census.only_added()) else limits(found)
    checks = support(found, notices)
    if arguments.format == "json":
        return checkup_json(found, checks, notices)
    return checkup_text(found, checks, notices, colour=wants_colour(sys.stdout))


def _survey(arguments: argparse.Namespace, census: Census) -> Survey:
    if bool(arguments.paths) == (arguments.data is not None):
        raise UnusableError("give either telemetry files, or a sidecar's record with --data or --record.")
    if arguments.data is not None:
        if (place := record_place(arguments)) is None:
            raise UnusableError("")
        return survey(recorded_traces(place, arguments.last or _LAST), from_record=True)
    if arguments.last:
        raise UnusableError("--last goes with --data. Files are read whole.")
    requests = list(census.watch(read_paths(arguments.paths, partial(tell, "warning"))))
    if not requests:
        raise UnusableError(f"{NOTHING_READ} For a sidecar's data folder, use --data.")
    return survey(traces_in(requests, installed_extensions()))


def _count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 10**12:
        raise argparse.ArgumentTypeError("expected a whole number above 0")
    return int(text)
