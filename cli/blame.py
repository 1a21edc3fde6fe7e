"""`seamline blame`: where a value or phrase came from, and what each hop did with it."""

import argparse
import json
from dataclasses import asdict

from seamline.cli.blame_text import trail_lines
from seamline.cli.inputs import UnusableError, refuse, show
from seamline.cli.json_report import finding_json
from seamline.cli.lookup import RUN_HELP, add_source_flags, is_file, opened, the_run
from seamline.cli.screen import command, hop_of, screen
from seamline.processor.inquiry.blame import Fate, Match, Trail, blame
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.masking import Masker
from seamline.processor.offline import KEY
from seamline.processor.report import Report

_NOT_FOUND = 1
_LONGEST = 2000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 1 if the run does not hold VALUE, 2 if the input is unusable, else 0."
    parser.add_argument("name", metavar="RUN", help=RUN_HELP)
    parser.add_argument("value", metavar="VALUE", help="a value in any spelling, a phrase, or a field's name")
    add_source_flags(parser)
    parser.add_argument("--full", action="store_true", help="show every step, with none folded")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def run(arguments: argparse.Namespace) -> int:
    try:
        value = arguments.value.encode(errors="replace").decode().strip()
        if not any(map(str.isalnum, value)):
            raise UnusableError(
                "VALUE has no letter or digit. In a shell, put an amount such as '$125' in single quotes."
            )
        if len(value) > _LONGEST:
            raise UnusableError(f"VALUE is over {_LONGEST:,} characters long. Give a part of it.")
        dossier = the_run(arguments, arguments.name)
        trail = _trail(dossier, value, _masker(arguments))
        if arguments.format == "json":
            show(_json(dossier.report, trail))
        else:
            view = screen()
            lines = trail_lines(view, dossier.report, trail, full=arguments.full) + view.next(
                _next(arguments, trail)
            )
            show("\n".join(lines) + "\n")
    except UnusableError as error:
        return refuse(error)
    return _NOT_FOUND if trail.match is Match.NONE else 0


def _masker(arguments: argparse.Namespace) -> Masker:
    if arguments.files or is_file(arguments, arguments.name):
        return Masker(KEY)
    with opened(arguments) as archive:
        return archive.masker()


def _trail(dossier: Dossier, value: str, masker: Masker) -> Trail:
    trail = blame(dossier, masker.mask(value))
    if trail.match is Match.NONE:
        # A password was masked for the label beside it, which is not typed here.
        as_secret = blame(dossier, f"[secret {masker.digest(value, 4)}]")
        return trail if as_secret.match is Match.NONE else as_secret
    return trail


def _next(arguments: argparse.Namespace, trail: Trail) -> str:
    hops = [each for each in trail.events if each.accused or each.fate in (Fate.CHANGED, Fate.DROPPED)]
    if hops:
        at = ["--at", str(min(hops, key=lambda each: not each.accused).hop)]
        return command(arguments, "diff", arguments.name, flags=at, pick=arguments.pick)
    verb = "blame" if trail.suggestions else "explain"
    return command(arguments, verb, arguments.name, *trail.suggestions[:1], pick=arguments.pick)


def _json(report: Report, trail: Trail) -> str:
    document = {
        "run": report.id,
        "tenant": report.tenant,
        "asked": trail.asked,
        "match": trail.match,
        "events": [
            {key: None if each == "" else each for key, each in asdict(event).items()}
            for event in trail.events
        ],
        "findings": [finding_json(each, hop_of(report, each)) for each in trail.findings],
        "suggestions": trail.suggestions,
        "more_values": trail.more_values,
        "notices": [asdict(notice) for notice in trail.notices],
    }
    return json.dumps(document, indent=2) + "\n"
