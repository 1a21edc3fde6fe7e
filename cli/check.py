"""`seamline check`: analyse telemetry files, with no sidecar."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from seamline.cli.census import Census
from seamline.cli.idle_contracts import idle_contracts
from seamline.cli.inputs import UnusableError, configured, refuse, show, tenants
from seamline.cli.json_report import json_report
from seamline.cli.terminal import tell, wants_colour
from seamline.cli.text import Text
from seamline.processor.display import counted
from seamline.processor.offline import analyse
from seamline.processor.report import Notice, Report, Severity, Verdict
from seamline.receivers.files import NOTHING_READ, MissingPathError, read_paths
from seamline.service.extensions import installed_extensions

_FAILING = {
    "error": {Severity.ERROR},
    "warning": {Severity.ERROR, Severity.WARNING},
    "never": set[Severity](),
}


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
        choices=tuple(_FAILING),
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


def run(arguments: argparse.Namespace) -> int:
    try:
        return _check(arguments)
    except (UnusableError, MissingPathError) as error:
        return refuse(error)


def _check(arguments: argparse.Namespace) -> int:
    settings, tenant_attribute = configured(arguments.config)
    # The price library is slow to load, so it stays unloaded where no cost is shown.
    wants_cost = arguments.cost or (arguments.format == "json" and settings.report_cost)
    settings = replace(settings, report_cost=wants_cost)
    census, extensions = Census(), installed_extensions()
    requests = census.watch(read_paths(arguments.paths, partial(tell, "warning")))
    reports = [
        replace(report, tenant=tenant)
        for tenant, own in tenants(requests, tenant_attribute).items()
        for report in analyse(own, settings, failed=arguments.failed, extensions=extensions)
    ]
    if not census.requests:
        raise UnusableError(NOTHING_READ)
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
    failing = _FAILING[arguments.fail_on]
    return int(any(finding.severity in failing for report in reports for finding in report.findings))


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
