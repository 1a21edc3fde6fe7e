"""`seamline report`: one HTML file about a run or many, to attach to a ticket."""

import argparse
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from seamline.cli.filters import add_filter_flags, chosen_sieve
from seamline.cli.html.discretion import FileVeil, Leaks, at_level
from seamline.cli.html.page import page, run_view
from seamline.cli.inputs import UnusableError, configured, refuse, show, write_file
from seamline.cli.json_report import json_report
from seamline.cli.lookup import add_source_flags, find, is_file, moment, opened
from seamline.cli.progress import Progress
from seamline.processor.display import counted, one_line
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.inquiry.overview import Overview, overview
from seamline.processor.inquiry.sieve import Sieve
from seamline.processor.inquiry.veil import is_leak
from seamline.processor.report import Report, Verdict
from seamline.processor.settings import Content
from seamline.service.archive import Archive

_DETAILS, _MOST_DETAILS = 20, 500
_PAGE = "seamline-report.html"


class _Gathered(NamedTuple):
    summary: Overview
    worst: list[Dossier]
    leaks: Leaks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 2 if the input is unusable or no run fits, else 0."
    parser.add_argument(
        "names",
        nargs="*",
        metavar="RUN",
        help="the start of a run's correlation, session or trace id; or a file of runs (default: every run)",
    )
    add_source_flags(parser)
    add_filter_flags(parser)
    parser.add_argument("--failed", action="store_true", help="the runs are known to have gone wrong")
    parser.add_argument(
        "--details",
        type=_details,
        default=_DETAILS,
        metavar="N",
        help=f"show the worst N runs in full, and only count the rest (default: {_DETAILS})",
    )
    parser.add_argument(
        "--content",
        choices=[each.value for each in Content],
        help="show no more than a record at this level keeps (default: the config's record_content)",
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE", help=f"- for standard output (default: {_PAGE}; for JSON, -)"
    )
    parser.add_argument("--format", choices=("html", "json"), default="html", help="default: html")


def run(arguments: argparse.Namespace) -> int:
    paths = [each for each in arguments.names if is_file(arguments, each)]
    names = [each for each in arguments.names if each not in paths]
    output = arguments.output or ("-" if arguments.format == "json" else _PAGE)
    try:
        _check_output(output, [*paths, *arguments.files, *filter(None, [arguments.config])])
        sieve = chosen_sieve(arguments)
        with opened(arguments, paths) as archive, Progress("reading runs") as progress:
            found = _gather(arguments, archive, names, sieve, progress)
            if not found.summary.runs:
                raise UnusableError(_why_none(sieve, is_files=bool(paths or arguments.files)))
            progress.begin("drawing runs", len(found.worst))
            is_json = arguments.format == "json"
            text = _json(found) if is_json else _html(found, sieve, progress, failed=arguments.failed)
        if output == "-":
            show(text)
        else:
            write_file(Path(output), text)
            show(f"{one_line(output, 1000)}: {_contents(found)}\n")
    except UnusableError as error:
        return refuse(error)
    return 0


def _check_output(output: str, inputs: Iterable[str | Path]) -> None:
    """Before the work, which can be long."""
    try:
        if output != "-" and Path(output).is_dir():
            raise UnusableError(f"--output {output} is a folder. Give a file's name, such as {_PAGE}.")
        if output != "-" and any(Path(output).resolve() == Path(each).resolve() for each in inputs):
            raise UnusableError(f"--output {output} is also an input, and would be lost.")
    except OSError as error:
        raise UnusableError(f"cannot write {output}: {error.strerror}") from None


def _gather(
    arguments: argparse.Namespace, archive: Archive, names: list[str], sieve: Sieve, progress: Progress
) -> _Gathered:
    level = Content(arguments.content or configured(arguments.config)[0].record_content)
    reports, load = _chosen(archive, names, sieve, arguments.pick)
    leaks = Leaks()

    def watched() -> Iterator[tuple[int, Report]]:
        for key, report in reports:
            progress.advance()
            if any(map(is_leak, report.findings)) and (dossier := load(key)):
                leaks.add(dossier)
            yield key, report

    summary = overview(watched(), arguments.details, failed=arguments.failed)
    # A sidecar may have let go of a run since it was counted.
    worst = [at_level(each, level) for each in map(load, summary.worst) if each]
    return _Gathered(summary, worst, leaks)


def _chosen(
    archive: Archive, names: list[str], sieve: Sieve, pick: int | None
) -> tuple[Iterable[tuple[int, Report]], Callable[[int], Dossier | None]]:
    if pick is not None and len(names) != 1:
        raise UnusableError("--pick goes with one run's id.")
    if not names:
        return archive.sifted(sieve), archive.dossier
    named = (find(archive, name, pick) for name in names)
    own = list({(d.report.tenant, d.report.user, d.report.trace_ids): d for d in named}.values())
    reports = ((key, each.report) for key, each in enumerate(own))
    return [
        (k, r) for k, r in reports if sieve.since <= r.start < sieve.until and sieve.takes(r)
    ], own.__getitem__


def _why_none(sieve: Sieve, *, is_files: bool) -> str:
    if sieve != Sieve():
        return "no run fits those filters."
    if is_files:
        return "the telemetry holds no run of agents. To learn why, run seamline doctor on it."
    return "the record holds no run yet. A sidecar records a run once it has settled."


def _html(found: _Gathered, sieve: Sieve, progress: Progress, *, failed: bool) -> str:
    views = []
    for number, dossier in enumerate(found.worst, 1):
        views.append(run_view(number, dossier, found.leaks, among=len(found.worst), failed=failed))
        progress.advance()
    return page(found.summary, views, filters=list(_in_words(sieve)), has_leaks=bool(found.leaks))


def _in_words(sieve: Sieve) -> Iterator[str]:
    """Whoever is sent the page has to know that it is not about every run."""
    for word, time in (("since", sieve.since), ("until", sieve.until)):
        # A bound outside these years leaves nothing out.
        if 0 < time < Sieve.until:
            yield f"{word} {moment(time)}"
    tenants = () if sieve.tenant is None else (sieve.tenant or "none",)
    choices = (tenants, sieve.agents, sieve.kinds, sieve.severities, sieve.verdicts)
    for word, own in zip(("tenant", "agent", "kind", "severity", "verdict"), choices, strict=True):
        if own:
            yield f"{word} {' or '.join(own)}"


def _json(found: _Gathered) -> str:
    summary = found.summary
    tallies = {name: getattr(summary, name) for name in ("full_input", "kept_goal", "named_cause")}
    spend = summary.spend
    reports = [FileVeil(each, found.leaks).report(each.report) for each in found.worst]
    document: dict[str, Any] = {
        **{name: getattr(summary, name) for name in ("runs", "failing_runs", "handoffs", "start", "end")},
        "questions": {name: {"answer": each.answer, **asdict(each)} for name, each in tallies.items()},
        "edges": [
            {
                "edge": each.ends,
                "failures": each.failures,
                "handoffs": each.handoffs,
                "verdicts": {verdict: each.verdicts[verdict] for verdict in Verdict},
                "kinds": dict(each.kinds.most_common()),
            }
            for each in summary.edges
        ],
        "kinds": summary.kinds,
        "cost": {
            "tokens": spend.tokens,
            "usd": spend.usd if spend.is_priced else None,
            "usd_at_least": spend.usd,
        },
        "worst": json.loads(json_report(reports))["runs"],
    }
    return json.dumps(document, indent=2) + "\n"


def _contents(found: _Gathered) -> str:
    summary = found.summary
    said = f"{counted(summary.runs, 'run')}, {counted(sum(summary.kinds.values()), 'failure')}"
    return said + (f"; the worst {len(found.worst):,} in full" if len(found.worst) < summary.runs else "")


def _details(text: str) -> int:
    if not (text.isdecimal() and len(text) < 9 and int(text) <= _MOST_DETAILS):
        raise argparse.ArgumentTypeError(f"expected a whole number from 0 to {_MOST_DETAILS}")
    return int(text)
