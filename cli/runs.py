"""`seamline runs`: list the runs of a record or of files, or follow a sidecar's findings."""

import argparse
import json
from collections import Counter
from itertools import islice
from typing import Any, NamedTuple

from seamline.cli.columns import Piece
from seamline.cli.filters import add_filter_flags, chosen_sieve
from seamline.cli.follow import follow
from seamline.cli.handles import Handle, handle
from seamline.cli.inputs import UnusableError, refuse, show
from seamline.cli.lookup import add_source_flags, moment, opened
from seamline.cli.screen import STYLES, command, screen
from seamline.cli.terminal import Style, tell
from seamline.processor.diagnostic import name
from seamline.processor.display import one_line
from seamline.processor.inquiry.sieve import Sieve, run_verdict
from seamline.processor.report import Report, Severity

_LIMIT = 20
_SEVERITIES = list(Severity)


class _Listed(NamedTuple):
    """A report can be large, so only this is kept of it."""

    handle: Handle
    row: list[Piece]
    fields: dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 2 if the input is unusable, else 0."
    parser.add_argument("paths", nargs="*", metavar="PATH", help="telemetry, the same as with --in")
    add_source_flags(parser, picks=False)
    add_filter_flags(parser)
    parser.add_argument(
        "--limit", type=_count, metavar="N", help=f"the most to list (default: {_LIMIT}); 0 for all"
    )
    parser.add_argument(
        "-f", "--follow", action="store_true", help="show each finding as a sidecar records it"
    )
    parser.add_argument(
        "--format",
        choices=("text", "json"),
        default="text",
        help="default: text; with --follow, JSON is one object a line",
    )


def run(arguments: argparse.Namespace) -> int:
    arguments.files = [*arguments.paths, *arguments.files]
    try:
        sieve = chosen_sieve(arguments)
        if arguments.follow:
            follow(arguments, sieve)
        else:
            _list(arguments, sieve)
    except UnusableError as error:
        return refuse(error)
    return 0


def _list(arguments: argparse.Namespace, sieve: Sieve) -> None:
    limit = _LIMIT if arguments.limit is None else arguments.limit
    with opened(arguments) as archive:
        found = archive.sifted(sieve)
        listed = [
            _listed(report, handle(archive, key, report)) for key, report in islice(found, limit or None)
        ]
        is_more = next(found, None) is not None
    if arguments.format == "json":
        show(json.dumps({"runs": [each.fields for each in listed], "more": is_more}, indent=2) + "\n")
    elif listed:
        show(_table(arguments, listed, is_more=is_more))
    elif sieve != Sieve():
        tell("note", "no run fits those filters.")
    elif arguments.files:
        tell("note", "the telemetry holds no run of agents. To learn why, run seamline doctor on it.")
    else:
        tell("note", "the record holds no run yet. A sidecar records a run once it has settled.")


def _table(arguments: argparse.Namespace, listed: list[_Listed], *, is_more: bool) -> str:
    view, rows = screen(), [each.row for each in listed]
    titles = ("RUN", "STARTED", "VERDICT", "HOPS", "FINDINGS", "AGENTS", "TENANT", "ID")
    header = [
        (title if any(row[at][0] for row in rows) else "", Style.DIM) for at, title in enumerate(titles)
    ]
    lines = view.table([header, *rows], indent="", whole=4)
    lines += [f"… and more. These are the latest {len(listed):,}; --limit 0 lists all."] if is_more else []
    first = min(
        listed, key=lambda each: (each.fields["verdict"] != "broken", not each.fields["findings"])
    ).handle
    return "\n".join(lines + view.next(command(arguments, "explain", first.name, pick=first.pick))) + "\n"


def _listed(report: Report, short: Handle) -> _Listed:
    findings = sorted(report.findings, key=lambda each: -_SEVERITIES.index(each.severity))
    kinds = Counter(name(each.kind) + " [info]" * (each.severity is Severity.INFO) for each in findings)
    verdict = run_verdict(report)
    state = "running" if report.running else "unchecked" if not report.checked else verdict or "-"
    row = [
        (one_line(short.name) + (f" --pick {short.pick}" if short.pick else ""), Style.BOLD),
        (moment(report.start), Style.PLAIN),
        (state, STYLES[verdict]),
        (f"{len(report.handoffs):,}", Style.PLAIN),
        (
            one_line(", ".join(kind + f" ({count})" * (count > 1) for kind, count in kinds.items())),
            STYLES[findings[0].severity if findings else None],
        ),
        (one_line(", ".join(map(name, report.agents))), Style.PLAIN),
        (name(report.tenant), Style.PLAIN),
        ("" if report.id.startswith(short.name) else name(report.id), Style.DIM),
    ]
    fields = {
        "id": report.id,
        "short_id": short.name,
        "pick": short.pick,
        "tenant": report.tenant,
        "trace_ids": report.trace_ids,
        "start": report.start,
        "end": report.end,
        "running": report.running,
        "checked": report.checked,
        "verdict": verdict,
        "hops": len(report.handoffs),
        "agents": report.agents,
        "total_tokens": report.total_tokens,
        "findings": [
            {"kind": each.kind, "severity": each.severity, "agent": each.agent} for each in findings
        ],
    }
    return _Listed(short, row, fields)


def _count(text: str) -> int:
    if not text.isdecimal() or len(text) > 12:
        raise argparse.ArgumentTypeError("expected a whole number, or 0 for all")
    return int(text)
