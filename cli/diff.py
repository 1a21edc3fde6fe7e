"""`seamline diff`: one handoff's two snapshots side by side, or a good run against a bad one."""

import argparse
import json
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from seamline.cli.diff_text import comparison_lines, hop_lines
from seamline.cli.inputs import UnusableError, refuse, show
from seamline.cli.json_report import finding_json, handoff_json
from seamline.cli.lookup import RUN_HELP, add_source_flags, find, is_file, opened, the_run
from seamline.cli.screen import command, hop_of, screen
from seamline.processor.diff_text import entries
from seamline.processor.inquiry.comparison import Pair, compare
from seamline.processor.inquiry.course import Course
from seamline.processor.inquiry.divergence import first_divergence
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.inquiry.facing import facing
from seamline.processor.inquiry.hop_choice import NoSuchHopError, chosen_hop
from seamline.processor.inquiry.veil import Veil
from seamline.processor.report import HandoffReport, Notice
from seamline.processor.settings import Content

_LONGEST_TO_TYPE = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 2 if the input is unusable, else 0."
    parser.add_argument("name", metavar="RUN", help=f"{RUN_HELP}. With BAD, the good run")
    parser.add_argument("bad", nargs="?", metavar="BAD", help="a run that went wrong, to compare with RUN")
    parser.add_argument(
        "--at", metavar="HOP", help="a hop's number or its receiver's name (default: where the run diverged)"
    )
    add_source_flags(parser)
    parser.add_argument("--full", action="store_true", help="show everything, with nothing folded")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def run(arguments: argparse.Namespace) -> int:
    try:
        show(_one_hop(arguments) if arguments.bad is None else _two_runs(arguments))
    except (UnusableError, NoSuchHopError) as error:
        return refuse(error)
    return 0


def _one_hop(arguments: argparse.Namespace) -> str:
    dossier = the_run(arguments, arguments.name)
    report, veil = dossier.report, Veil(dossier)
    hop = veil.handoff(
        chosen_hop(report, _where_it_diverged(dossier) if arguments.at is None else arguments.at)
    )
    rows, findings = facing(dossier, hop, veil), list(map(veil.finding, dossier.findings_at(hop)))
    notices = [*veil.notices, *([hop.unknown] if hop.unknown else [])]
    if arguments.format == "json":
        messages = [
            {
                "pairing": row.pairing,
                "had": row.had and row.had._asdict(),
                "got": row.got and row.got._asdict(),
            }
            for row in rows
        ]
        document = {
            "run": report.id,
            "tenant": report.tenant,
            "handoff": handoff_json(hop),
            "messages": messages,
        }
        return _json({**document, "findings": [finding_json(each, hop.hop) for each in findings]}, notices)
    view = screen()
    lines = hop_lines(view, report, hop, rows, findings, full=arguments.full) + view.notices(notices)
    value = _to_follow(hop) if dossier.content is Content.FULL and not veil.is_drawn else None
    words = ["blame", arguments.name, value] if value else ["explain", arguments.name]
    return "\n".join(lines + view.next(command(arguments, *words, pick=arguments.pick))) + "\n"


def _where_it_diverged(dossier: Dossier) -> str | None:
    """The hop that `explain` points to. A loop, for one, breaks none."""
    found = first_divergence(Course(dossier))
    return str(number) if found and (number := found.hop or found.after_hop) else None


def _to_follow(hop: HandoffReport) -> str | None:
    facts = (each.facts[0] for each in entries(hop.diff) if each.accused or each.change == "changed")
    return next((f.text for f in facts if len(f.text) <= _LONGEST_TO_TYPE and f.text.isprintable()), None)


def _two_runs(arguments: argparse.Namespace) -> str:
    if arguments.at is not None:
        raise UnusableError(
            "--at goes with one run. Two runs are compared down to the first hop that differs."
        )
    (good, _), (bad, pick) = _both(arguments)
    found = compare(good, bad)
    notices = [*dict.fromkeys((*Veil(good).notices, *Veil(bad).notices))]
    hops = (hop for pair in found.pairs for hop in (pair.good, pair.bad))
    notices += {hop.unknown.kind: hop.unknown for hop in hops if hop and hop.unknown}.values()
    if arguments.format == "json":
        document = {
            "good": good.report.id,
            "bad": bad.report.id,
            "differs": found.parting is not None,
            "hops": list(map(_pair_json, found.pairs)),
            "findings": [finding_json(each, hop_of(bad.report, each)) for each in found.findings],
        }
        return _json(document, notices)
    view = screen()
    lines = comparison_lines(view, good.report, bad.report, found, full=arguments.full) + view.notices(
        notices
    )
    at = found.parting.bad if found.parting else None
    verb, flags = ("diff", ["--at", str(at.hop)]) if at else ("explain", [])
    return (
        "\n".join(lines + view.next(command(arguments, verb, arguments.bad, flags=flags, pick=pick))) + "\n"
    )


def _both(arguments: argparse.Namespace) -> list[tuple[Dossier, int | None]]:
    """Each run, with the `--pick` that it took. That is only for a name which needs it."""
    names = (arguments.name, arguments.bad)

    def alone(name: str, pick: int | None) -> Dossier:
        return the_run(argparse.Namespace(**{**vars(arguments), "pick": pick}), name)

    if any(is_file(arguments, name) for name in names):
        return [_picked(partial(alone, name), arguments.pick) for name in names]
    with opened(arguments) as archive:
        return [_picked(partial(find, archive, name), arguments.pick) for name in names]


def _picked(look: Callable[[int | None], Dossier], pick: int | None) -> tuple[Dossier, int | None]:
    try:
        return look(None), None
    except UnusableError:
        if pick is None:
            raise
    return look(pick), pick


def _pair_json(pair: Pair) -> dict[str, Any]:
    fields = ("id", "hop", "sender", "receiver", "mode", "verdict")
    good, bad = (hop and {name: getattr(hop, name) for name in fields} for hop in (pair.good, pair.bad))
    return {
        "good": good,
        "bad": bad,
        "compared": pair.is_compared,
        "differences": list(map(asdict, pair.differences)),
    }


def _json(document: dict[str, Any], notices: list[Notice]) -> str:
    return json.dumps({**document, "notices": list(map(asdict, notices))}, indent=2) + "\n"
