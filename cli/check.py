"""`seamline check`: analyse telemetry files, with no sidecar."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from seamline.cli.analysing import analysed_files
from seamline.cli.census import Census
from seamline.cli.gate.baseline import Baseline, accepting, gone, read_baseline, update_baseline
from seamline.cli.idle_contracts import idle_contracts
from seamline.cli.inputs import FAILING, UnusableError, configured, refuse, show, write_file
from seamline.cli.json_report import json_report
from seamline.cli.terminal import tell, wants_colour
from seamline.cli.text import Text
from seamline.processor.display import counted
from seamline.processor.report import Notice, Report, Verdict
from seamline.receivers.files import MissingPathError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 1 if a finding reaches --fail-on, 2 if the input is unusable, else 0."
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="PATH",
        help="OTLP in JSON or protobuf, an export from Jaeger or Phoenix, or the Python SDK's console "
        "output, plain or gzip; a folder of such files; or - for standard input",
    )
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    parser.add_argument(
        "--fail-on",
        choices=tuple(FAILING),
        default="warning",
        help="the least severity that gives exit status 1 (default: warning)",
    )
    parser.add_argument(
        "--failed", action="store_true", help="the runs are known to have gone wrong: always name suspects"
    )
    parser.add_argument(
        "--cost", action="store_true", help="show tokens, money, retries and time, by agent and edge"
    )
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="a YAML config, for its analysis section and tenant_attribute",
    )
    parser.add_argument(
        "--junit", type=Path, metavar="FILE", help="also write JUnit XML, with a case for each run"
    )
    parser.add_argument(
        "--baseline", type=Path, metavar="FILE", help="accepted findings, which are then info"
    )
    parser.add_argument(
        "--update-baseline",
        action="store_true",
        help="make the baseline hold this input's findings, and exit 0",
    )


def run(arguments: argparse.Namespace) -> int:
    try:
        return _check(arguments)
    except (UnusableError, MissingPathError) as error:
        return refuse(error)


def _check(arguments: argparse.Namespace) -> int:
    if arguments.update_baseline and not arguments.baseline:
        raise UnusableError("--update-baseline needs --baseline FILE.")
    settings, tenant_attribute = configured(arguments.config)
    # The price library is slow to load, so it stays unloaded where no cost is shown.
    wants_cost = arguments.cost or (arguments.format == "json" and settings.report_cost)
    known = (
        read_baseline(arguments.baseline, may_be_missing=arguments.update_baseline)
        if arguments.baseline
        else {}
    )
    settings = accepting(replace(settings, report_cost=wants_cost), known)
    runs, census = analysed_files(arguments.paths, settings, tenant_attribute, failed=arguments.failed)
    reports = runs.to_show(hops=arguments.format == "json")
    for doubt in idle_contracts(settings, reports):
        tell("warning", doubt)

    notices = _notices(reports, census)
    if arguments.format == "json":
        output = json_report(reports, notices)
        for notice in notices:
            tell("warning", notice.message)
    else:
        text = Text(colour=wants_colour(sys.stdout), suspects=arguments.failed, costs=arguments.cost)
        output = text.reports(reports, notices)
    show(output)
    failing = FAILING["never" if arguments.update_baseline else arguments.fail_on]
    if arguments.junit:
        from seamline.cli.gate.junit import junit_xml

        write_file(arguments.junit, junit_xml(reports, notices, failing))
    _mind_baseline(arguments, known, reports)
    return int(any(finding.severity in failing for report in reports for finding in report.findings))


def _mind_baseline(arguments: argparse.Namespace, known: Baseline, reports: Sequence[Report]) -> None:
    if arguments.update_baseline:
        if not any(report.checked for report in reports):
            raise UnusableError(f"no run was checked, so {arguments.baseline} is left as it was.")
        added, removed = update_baseline(arguments.baseline, known, reports)
        tell("note", f"{arguments.baseline}: {counted(added, 'finding')} added, {removed:,} removed.")
    elif stale := gone(known, reports):
        tell("note", f"{counted(len(stale), 'finding')} of the baseline did not come up: {', '.join(stale)}.")


def _notices(reports: Sequence[Report], census: Census) -> list[Notice]:
    """Without these, an empty result would read as a clean bill of health."""
    if only_added := census.only_added():
        return [only_added]
    if not census.originals:
        fix = "give the file that holds the traces; logs are read only beside their spans."
        return [Notice("no_spans", "The input holds no spans, so nothing was checked.", fix)]
    if unchecked := sum(not report.checked for report in reports):
        message = f"{unchecked:,} of {counted(len(reports), 'run')} passed a limit, and went unchecked."
        return [Notice("not_checked", message, "see each run's own notice for the limit.")]
    if not any(report.agents or report.model_calls for report in reports):
        message = f"Read {counted(census.originals, 'span')}, but no agent spans, so nothing was checked."
        fix = (
            "instrument the agent framework with OpenTelemetry's GenAI conventions or OpenInference. "
            "Such spans carry gen_ai.operation.name or openinference.span.kind. "
            "To see what is instrumented now, run seamline doctor on the same input."
        )
        return [Notice("no_agent_spans", message, fix)]
    handoffs = [handoff for report in reports for handoff in report.handoffs]
    if not handoffs:
        message = "No handoff was found, so nothing between agents was checked."
        return [Notice("no_handoffs", message, "to learn why, run seamline doctor on the same input.")]
    if unknown := sum(handoff.verdict is Verdict.UNKNOWN for handoff in handoffs):
        message = f"{unknown:,} of {counted(len(handoffs), 'handoff')} could not be compared."
        fix = "to see which checks that rules out, run seamline doctor on the same input."
        return [Notice("not_compared", message, fix)]
    return []
