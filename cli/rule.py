"""`seamline rule`: what a kind of finding means, and how to fix it."""

import argparse
import json
import sys
from dataclasses import asdict

from seamline.cli.terminal import Style, paint, tell, wants_colour, write
from seamline.rulebook.layout import FROM_PLAIN_TRACES, markdown
from seamline.rulebook.pages import kinds, page
from seamline.service.kinds import detected_kinds, nearest_kind


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", nargs="?", metavar="KIND", help="without one, list them all")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def run(arguments: argparse.Namespace) -> int:
    known, asked = kinds(), (arguments.kind or "").strip().casefold().replace("-", "_")
    if asked and asked not in known:
        if asked in detected_kinds():
            tell("error", f"{asked} comes from an extension, and has no page here.")
        else:
            tell("error", f"no kind of finding is called {arguments.kind!r}.{nearest_kind(asked, known)}")
        return 2
    pages = [page(kind) for kind in ([asked] if asked else known)]
    if arguments.format == "json":
        described = [{**asdict(each), "category": each.category} for each in pages]
        text = json.dumps(described[0] if asked else described, indent=2) + "\n"
    elif asked:
        text = _for_terminal(markdown(pages[0]), colour=wants_colour(sys.stdout))
    else:
        width = max(map(len, known))
        text = f"{'kind':{width}}   plain traces   meaning\n" + "".join(
            f"{each.kind:{width}}   {FROM_PLAIN_TRACES[each.plain]:12}   {each.summary}\n" for each in pages
        )
    write(sys.stdout, text)
    return 0


def _for_terminal(text: str, *, colour: bool) -> str:
    lines, is_code = [], False
    for line in text.splitlines():
        if line.startswith("```"):
            is_code = not is_code
        elif is_code:
            lines.append(f"    {line}".rstrip())
        elif line.startswith("#"):
            lines.append(paint(line.strip("# `"), Style.BOLD if colour else Style.PLAIN))
        else:
            lines.append(line)
    return "\n".join(lines) + "\n"
