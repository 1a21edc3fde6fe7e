"""`seamline contracts suggest`: draft contracts from healthy runs."""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from seamline.cli.contracts_yaml import contracts_yaml
from seamline.cli.data_folder import add_record_flag, record_place
from seamline.cli.inputs import UnusableError, refuse, show
from seamline.cli.terminal import tell
from seamline.processor.analysis import Analyst
from seamline.processor.detectors.accusation import Accusation, Case
from seamline.processor.display import counted
from seamline.processor.drafting import LIMIT_FACTOR, drafts
from seamline.processor.extension import Extensions
from seamline.processor.history import MemoryHistory
from seamline.processor.masking import Masker
from seamline.processor.offline import KEY, analyse
from seamline.processor.report import Report, Severity
from seamline.processor.settings import Settings
from seamline.receivers.files import NOTHING_READ, MissingPathError, read_paths
from seamline.service.extensions import installed_extensions
from seamline.store.database import StoreError
from seamline.store.record import read_reports
from seamline.store.recorded_steps import recorded_steps

# They are all held in memory, and more would change little.
_RECORDED_RUNS = 1000


class _Witness:
    """A detector that accuses no one, and keeps each run that it is shown."""

    def __init__(self) -> None:
        self._cases: dict[tuple[str, tuple[str, ...]], Case] = {}

    def __call__(self, case: Case) -> Iterator[Accusation]:
        self._cases[case.run.user, case.run.trace_ids] = case
        return iter(())

    def healthy(self, reports: Sequence[Report]) -> list[Case]:
        cases = (self._cases.get((each.user, each.trace_ids)) for each in filter(_is_healthy, reports))
        return [case for case in cases if case]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    summary = "Print a config with the contracts that healthy runs kept"
    suggest = parser.add_subparsers(metavar="ACTION", required=True).add_parser(
        "suggest", help=summary, description=summary + "."
    )
    suggest.epilog = "Exit status: 2 if the input is unusable or has no healthy run with a handoff, else 0."
    suggest.add_argument("paths", nargs="*", metavar="PATH", help="telemetry, as `seamline check` takes it")
    suggest.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help=f"in place of paths, a sidecar's data folder, for its latest {_RECORDED_RUNS:,} healthy runs",
    )
    add_record_flag(suggest)
    suggest.add_argument(
        "--min-runs",
        type=int,
        default=5,
        metavar="N",
        help=f"comment out a term that fewer runs back; a limit needs {LIMIT_FACTOR} times more (default: 5)",
    )


def run(arguments: argparse.Namespace) -> int:
    try:
        _suggest(arguments)
    except (UnusableError, MissingPathError, StoreError) as error:
        return refuse(error)
    return 0


def _suggest(arguments: argparse.Namespace) -> None:
    if bool(arguments.paths) == bool(arguments.data):
        raise UnusableError("give either telemetry files or --data DIR.")
    if arguments.min_runs < 1:
        raise UnusableError("--min-runs must be one or more.")
    reports, cases = _recorded(arguments) if arguments.data else _from_files(arguments.paths)
    if not any(case.run.handoffs for case in cases):
        raise UnusableError(_why_none(reports))
    show(contracts_yaml(drafts(cases), len(cases), len(reports), arguments.min_runs))


def _is_healthy(report: Report) -> bool:
    is_judged = report.checked and not report.running
    return is_judged and all(finding.severity is Severity.INFO for finding in report.findings)


def _from_files(paths: list[str]) -> tuple[list[Report], list[Case]]:
    if not (requests := list(read_paths(paths, partial(tell, "warning")))):
        raise UnusableError(NOTHING_READ)
    witness, installed = _Witness(), installed_extensions()
    extensions = Extensions(installed.dialects, {**installed.detectors, __name__: witness})
    reports = analyse(requests, extensions=extensions)
    return reports, witness.healthy(reports)


def _recorded(arguments: argparse.Namespace) -> tuple[list[Report], list[Case]]:
    if (data := record_place(arguments)) is None:
        raise UnusableError("")
    reports, cases = read_reports(data), []
    latest = [each for each in reports if _is_healthy(each) and each.handoffs][-_RECORDED_RUNS:]
    for report, steps in recorded_steps(data, latest):
        witness, history = _Witness(), MemoryHistory(KEY)
        history.keep(report.tenant, steps, 0.0)
        analyst = Analyst(Settings(), history, Masker(KEY), Counter(), {__name__: witness})
        cases += witness.healthy(analyst.settle(report.tenant, report.trace_ids))
    return reports, cases


def _why_none(reports: list[Report]) -> str:
    handing = [each for each in reports if each.handoffs]
    if not handing:
        return f"no handoff was found in {counted(len(reports), 'run')}. To learn why, run seamline doctor."
    if not any(map(_is_healthy, handing)):
        return "every run with a handoff has a warning or an error, so none shows what a good one looks like."
    return "the healthy runs' content has left the record (analysis.record_content). Give telemetry files."
