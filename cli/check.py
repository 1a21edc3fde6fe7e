"""`seamline check`: analyse telemetry files, with no sidecar."""

import argparse
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from seamline.cli.census import Census
from seamline.cli.idle_contracts import idle_contracts
from seamline.cli.json_report import json_report
from seamline.cli.terminal import tell, wants_colour, write
from seamline.cli.text import Text
from seamline.processor.display import counted
from seamline.processor.offline import analyse
from seamline.processor.report import Notice, Report, Severity, Verdict
from seamline.processor.settings import Settings
from seamline.receivers.files import NOTHING_READ, MissingPathError, Telemetry, read_paths
from seamline.service.extensions import installed_extensions
from seamline.service.kinds import doubts_on_rules

_FAILING = {
    "error": {Severity.ERROR},
    "warning": {Severity.ERROR, Severity.WARNING},
    "never": set[Severity](),
}


class _UnusableError(Exception):
    """The command cannot give an answer. Each line of the message is one cause."""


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
        "--config",
        type=Path,
        metavar="FILE",
        help="a YAML config, for its analysis section and tenant_attribute",
    )


def run(arguments: argparse.Namespace) -> int:
    try:
        return _check(arguments)
    except (_UnusableError, MissingPathError) as error:
        for line in str(error).split("\n"):
            tell("error", line)
        return 2


def _check(arguments: argparse.Namespace) -> int:
    settings, tenant_attribute = _configured(arguments.config)
    census, extensions = Census(), installed_extensions()
    requests = census.watch(read_paths(arguments.paths, partial(tell, "warning")))
    reports = [
        replace(report, tenant=tenant)
        for tenant, own in _tenants(requests, tenant_attribute).items()
        for report in analyse(own, settings, failed=arguments.failed, extensions=extensions)
    ]
    if not census.requests:
        raise _UnusableError(NOTHING_READ)
    for doubt in idle_contracts(settings, reports):
        tell("warning", doubt)

    notices = _notices(reports, census)
    if arguments.format == "json":
        output = json_report(reports, notices)
        for notice in notices:
            tell("warning", notice.message)
    else:
        output = Text(colour=wants_colour(sys.stdout), suspects=arguments.failed).reports(reports, notices)
    try:
        write(sys.stdout, output)
    except OSError as error:
        raise _UnusableError(f"cannot write the result: {error.strerror}") from None
    failing = _FAILING[arguments.fail_on]
    return int(any(finding.severity in failing for report in reports for finding in report.findings))


def _configured(path: Path | None) -> tuple[Settings, str | None]:
    """The settings, and the resource attribute that tells tenants apart."""
    if path is None:
        return Settings(), None
    # Imported only now, since pydantic takes longer to load than most checks take to run.
    from seamline.service.config_file import ConfigError, load_parts

    try:
        config = load_parts(path, "analysis", "receivers.tenant_attribute", "receivers.tenant_header")
    except ConfigError as error:
        raise _UnusableError(str(error)) from None
    for doubt in doubts_on_rules(config.analysis):
        tell("warning", doubt)
    if header := config.receivers.tenant_header:
        tell("warning", f"files hold no headers, so tenants that only {header} tells apart are read as one.")
    return config.analysis, config.receivers.tenant_attribute


def _tenants(requests: Iterable[Telemetry], attribute: str | None) -> Mapping[str, Iterable[Telemetry]]:
    if attribute is None:
        return {"": requests}
    from seamline.receivers.tenants import by_tenant

    tenants = by_tenant(requests, attribute)
    if "" in tenants:
        lack = f"the resource attribute {attribute} (receivers.tenant_attribute)"
        tell("warning", f"telemetry without {lack} is read as one tenant. Is the name right?")
    return tenants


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
