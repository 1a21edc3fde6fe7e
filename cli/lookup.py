"""How every command that looks into runs is told where they are, and which one is meant."""

import argparse
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from seamline.cli.analysing import analysed_files
from seamline.cli.data_folder import add_record_flag, record_place
from seamline.cli.handles import meant
from seamline.cli.inputs import UnusableError, configured
from seamline.processor.display import counted, one_line
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.report import Report
from seamline.receivers.files import MissingPathError
from seamline.service.archive import EVER, Archive
from seamline.store.database import StoreError
from seamline.store.record_schema import FILE_NAME
from seamline.store.recorded_runs import RecordedRuns

RUN_HELP = "the start of a run's correlation, session or trace id; or a file that holds the run"

_LISTED = 8


def add_source_flags(parser: argparse.ArgumentParser, *, picks: bool = True) -> None:
    parser.add_argument(
        "--in",
        dest="files",
        action="append",
        default=[],
        metavar="PATH",
        help="look in this telemetry, as `seamline check` takes it, and not in a record; may be repeated",
    )
    parser.add_argument("--data", type=Path, metavar="DIR", help="a sidecar's data folder (./seamline-data)")
    add_record_flag(parser)
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="a YAML config, for its data folder or its analysis of files",
    )
    if picks:
        parser.add_argument("--pick", type=int, metavar="N", help="where several runs fit, take the Nth")


@contextmanager
def opened(arguments: argparse.Namespace, paths: Sequence[str] = ()) -> Iterator[Archive]:
    """The files that `paths` and `--in` name, or else the record. Any failure is an UnusableError."""
    files = [*paths, *arguments.files]
    if files and arguments.data:
        raise UnusableError("give either telemetry files or --data DIR, or --record URL.")
    for path in files:
        if os.access(Path(path, FILE_NAME), os.F_OK):
            raise UnusableError(f"{path} is a data folder. Give it with --data.")
    try:
        with closing(_files(files, arguments.config) if files else _record(arguments)) as archive:
            yield archive
    except (StoreError, MissingPathError) as error:
        raise UnusableError(str(error)) from None


def the_run(arguments: argparse.Namespace, name: str) -> Dossier:
    """The one run that a RUN argument means."""
    with run_and_archive(arguments, name) as (found, _):
        return found


@contextmanager
def run_and_archive(arguments: argparse.Namespace, name: str) -> Iterator[tuple[Dossier, Archive]]:
    if is_file(arguments, name):
        with opened(arguments, [name]) as archive:
            keys = [key for key, _ in archive.latest(0, EVER)][::-1]
            busy = [key for key in keys if (report := archive.report(key)) and report.handoffs]
            if not keys:
                raise UnusableError(
                    f"{name} holds no run of agents. To learn why, run seamline doctor on it."
                )
            how = f"Give its id and --in {name}, or add --pick N."
            keys = busy if len(busy) == 1 else keys
            yield _one(archive, keys, arguments.pick, f"are in {name}", how), archive
    else:
        with opened(arguments) as archive:
            yield find(archive, name, arguments.pick), archive


def is_file(arguments: argparse.Namespace, name: str) -> bool:
    """With --data it is an id, and with --in too, unless it names a file to read beside those."""
    if arguments.data or not name.strip():
        return False
    try:
        return name == "-" or Path(name).is_file() or (not arguments.files and Path(name).is_dir())
    except (OSError, ValueError):
        return False


def find(archive: Archive, name: str, pick: int | None = None) -> Dossier:
    name = name.strip().encode(errors="replace").decode()
    if not name:
        raise UnusableError("RUN is empty.")
    most = max(_LISTED, min(pick or 0, 10**6)) + 1
    keys = meant(archive, name, most)
    if not keys:
        raise UnusableError(
            f"no run has an id that starts with {name!r}, and no file has that name. A sidecar records a run "
            "once it has settled; seamline runs lists them."
        )
    return _one(
        archive, keys, pick, f"have an id that starts with {name!r}", "Give more of it, or add --pick N."
    )


def moment(nanoseconds: int) -> str:
    return f"{datetime.fromtimestamp(nanoseconds // 10**9, UTC):%Y-%m-%d %H:%M:%S}Z"


def _one(archive: Archive, keys: list[int], pick: int | None, which: str, how: str) -> Dossier:
    if pick is not None and not 1 <= pick <= len(keys):
        raise UnusableError(f"--pick {pick} is out of range: the name fits {counted(len(keys), 'run')}.")
    if len(keys) > 1 and pick is None:
        reports = (archive.report(key) for key in keys[:_LISTED])
        rows = [f"  {number}  {_summary(each)}" for number, each in enumerate(reports, 1) if each]
        rows += ["  … and more"] if keys[_LISTED:] else []
        raise UnusableError("\n".join([f"several runs {which}. {how}", *rows]))
    if not (found := archive.dossier(keys[(pick or 1) - 1])):
        raise UnusableError("the run has just left the record.")
    return found


def _summary(report: Report) -> str:
    whose = f" of tenant {one_line(report.tenant, 60)}" if report.tenant else ""
    sizes = f"{counted(len(report.handoffs), 'handoff')}, {counted(len(report.findings), 'finding')}"
    return f"{one_line(report.id, 80)}{whose}   {moment(report.start)}   {sizes}"


def _files(paths: list[str], config: Path | None) -> Archive:
    return analysed_files(paths, *configured(config))[0]


def _record(arguments: argparse.Namespace) -> Archive:
    if (data := record_place(arguments)) is None:
        raise UnusableError("")
    return RecordedRuns(data)
