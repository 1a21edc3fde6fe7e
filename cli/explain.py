"""`seamline explain`: where a run first went wrong, and what is safe to do about it."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from seamline.cli.explain_text import explanation_lines
from seamline.cli.inputs import UnusableError, refuse, show
from seamline.cli.json_report import finding_json, suspect_json
from seamline.cli.lookup import RUN_HELP, add_source_flags, the_run
from seamline.cli.screen import command, hop_of, screen
from seamline.fork.errors import ForkError
from seamline.fork.restoring import differences
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.inquiry.explanation import Explanation, explain
from seamline.processor.inquiry.veil import is_leak
from seamline.processor.report import Report
from seamline.processor.settings import Content
from seamline.rulebook.pages import kinds, page

_LONGEST_TO_TYPE = 80


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 2 if the input is unusable, else 0."
    parser.add_argument("name", metavar="RUN", help=RUN_HELP)
    parser.add_argument(
        "--failed",
        action="store_true",
        help="the run is known to have gone wrong: rank its steps as suspects",
    )
    add_source_flags(parser)
    parser.add_argument("--full", action="store_true", help="show everything, with nothing folded")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def run(arguments: argparse.Namespace) -> int:
    try:
        dossier = the_run(arguments, arguments.name)
        found = explain(dossier, failed=arguments.failed)
        commands, fork = _next(arguments, dossier, found), _fork(arguments, dossier, found)
        if arguments.format == "json":
            show(_json(dossier.report, found, commands, fork))
        else:
            view = screen()
            lines = explanation_lines(
                view, dossier.report, found, _general_fix(found), fork, full=arguments.full
            )
            lines += ["", *(view.next(each)[-1] for each in commands)] if commands else []
            show("\n".join(lines) + "\n")
    except UnusableError as error:
        return refuse(error)
    return 0


def _general_fix(found: Explanation) -> str:
    """A detector from another package has no page."""
    kind = found.divergence.finding.kind if found.divergence else ""
    return page(kind).fix if kind in kinds() else ""


def _next(arguments: argparse.Namespace, dossier: Dossier, found: Explanation) -> list[str]:
    def line(verb: str, *words: str, flags: Sequence[str] = ()) -> str:
        return command(arguments, verb, arguments.name, *words, flags=flags, pick=arguments.pick)

    if not found.divergence and not arguments.failed:
        return [line("explain", flags=["--failed"])] if dossier.run else []
    value, hop = _to_follow(dossier, found), _to_compare(dossier, found)
    lines = [line("blame", value)] if value else []
    return lines + ([line("diff", flags=["--at", str(hop)])] if hop else [])


def _fork(arguments: argparse.Namespace, dossier: Dossier, found: Explanation) -> str:
    """Only where a fork can put back the very thing that a finding is about."""
    if not (found.divergence and (number := found.divergence.hop)):
        return ""
    try:
        if not any(edit.accused for edit in differences(dossier, dossier.report.handoffs[number - 1])):
            return ""
    except ForkError:
        return ""
    flags = ["--at", str(number), "--restore"]
    return command(arguments, "fork", arguments.name, flags=flags, pick=arguments.pick)


def _to_compare(dossier: Dossier, found: Explanation) -> int | None:
    """The hop at fault, or else the nearest one of the agent at fault."""
    if found.divergence and (number := found.divergence.hop or found.divergence.after_hop):
        return number
    agent = found.scope.agent if found.scope else ""
    return next((hop.hop for hop in dossier.report.handoffs if agent in (hop.sender, hop.receiver)), None)


def _to_follow(dossier: Dossier, found: Explanation) -> str:
    report, number = dossier.report, found.divergence.hop if found.divergence else None
    if not number or dossier.content is not Content.FULL or any(map(is_leak, report.findings)):
        return ""
    diff = report.handoffs[number - 1].diff
    facts = [*(change.after for change in diff.changed), *diff.dropped, *diff.added]
    names = (fact.field if fact.kind == "field" else fact.text for fact in facts if fact.accused)
    return next(filter(None, map(_to_type, names)), "")


def _to_type(text: str) -> str:
    """A long statement is found by its first words."""
    start = text if len(text) <= _LONGEST_TO_TYPE else text[:_LONGEST_TO_TYPE].rpartition(" ")[0]
    return start if start.isprintable() and any(map(str.isalnum, start)) else ""


def _json(report: Report, found: Explanation, commands: list[str], fork: str) -> str:
    divergence = None
    if first := found.divergence:
        divergence = {
            **vars(first),
            "finding": finding_json(first.finding, first.hop),
            "general_fix": _general_fix(found) or None,
        }
    document = {
        "run": report.id,
        "tenant": report.tenant,
        "trace_ids": report.trace_ids,
        "headline": found.headline,
        "divergence": divergence,
        "other_findings": [finding_json(each, hop_of(report, each)) for each in found.other_findings],
        "suspects": list(map(suspect_json, found.suspects)),
        "requests": list(map(_plain, found.requests)),
        "timeline": list(map(_plain, found.timeline)),
        "scope": _plain(found.scope) if found.scope else None,
        "recovery": _plain(found.recovery),
        "notices": list(map(asdict, found.notices)),
        "next": commands,
        "fork": fork or None,
    }
    return json.dumps(document, indent=2) + "\n"


def _plain(part: Any) -> dict[str, Any]:
    return asdict(part, dict_factory=lambda pairs: {key: None if each == "" else each for key, each in pairs})
