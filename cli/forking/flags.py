"""The flags of `seamline fork`, and the edits and terms that they stand for."""

import argparse
import json
import re
from pathlib import Path
from typing import Any

from seamline.cli.inputs import UnusableError
from seamline.cli.lookup import RUN_HELP, add_source_flags
from seamline.cli.terminal import tell
from seamline.fork.attempt import Terms
from seamline.fork.chat_endpoint import TIMEOUT_SECONDS
from seamline.fork.choosing import KEY_VARIABLE
from seamline.fork.edits import Edit, change_scope, remove_field, replace_instructions, set_field

_REPLAYS = 5
_VARIATIONS = 3
_MOST_CALLS = 200
_LARGEST_FILE = 8 << 20
_MEANT_AS_JSON = re.compile(r"""^[ \t]*(?:\{|\[\s*["'{\d])""", re.MULTILINE)


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "A TEXT or VALUE that starts with @ is read from that file; write @@ for an @ of its own. "
        "Exit status: 1 if no attempt ran to an end, 2 if the fork could not start, else 0."
    )
    parser.add_argument("name", metavar="RUN", help=RUN_HELP)
    parser.add_argument(
        "--at", metavar="HOP", help="a hop's number or its receiver's name (default: the first broken hop)"
    )
    add_source_flags(parser)
    _add_edits(parser.add_argument_group("edits"))
    _add_runner(parser.add_argument_group("what runs it"))
    _add_trials(parser.add_argument_group("how often"))
    output = parser.add_argument_group("output")
    output.add_argument("--dry-run", action="store_true", help="show the plan and the estimate, and stop")
    output.add_argument("--emit-test", type=Path, metavar="FILE", help="write the fork as a pytest test")
    output.add_argument(
        "--export",
        action="append",
        default=[],
        metavar="URL",
        help="as for serve; may be repeated (default: OTEL_EXPORTER_OTLP_ENDPOINT, if it is set)",
    )
    output.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def _add_edits(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--restore", action="store_true", help="put back what was dropped or changed")
    group.add_argument(
        "--set", action="append", default=[], metavar="FIELD=VALUE", help="VALUE is JSON, or else text"
    )
    group.add_argument("--remove", action="append", default=[], metavar="FIELD", help="take a field out")
    group.add_argument("--instructions", metavar="TEXT", help="replace the receiver's instructions")
    group.add_argument("--tools", metavar="A,B", help="the only tools that the receiver may use; '' for none")
    group.add_argument("--permissions", metavar="A,B", help="those that the receiver is granted")
    group.add_argument("--edit", action="store_true", help="then open the snapshot in $VISUAL or $EDITOR")


def _add_runner(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--entry", metavar="MODULE:NAME", help="your agent, graph or entry point, in a module or a .py file"
    )
    group.add_argument("--model-url", metavar="URL", help="an OpenAI-compatible endpoint, with no --entry")
    group.add_argument("--model", metavar="NAME", help="default: the recorded one")
    group.add_argument(
        "--api-key-env", default=KEY_VARIABLE, metavar="NAME", help=f"holds its key (default: {KEY_VARIABLE})"
    )
    group.add_argument(
        "--timeout",
        type=_count,
        default=TIMEOUT_SECONDS,
        metavar="SECONDS",
        help="for each of its answers (default: %(default)d)",
    )
    group.add_argument(
        "--result",
        action="append",
        default=[],
        metavar="TOOL=TEXT",
        help="what a tool answers to a call that is not in the recording",
    )
    group.add_argument(
        "--allow", action="append", default=[], metavar="TOOL", help="really run this tool for such a call"
    )
    group.add_argument(
        "--allow-unguarded", action="store_true", help="start although some tools cannot be intercepted"
    )


def _add_trials(group: argparse._ArgumentGroup) -> None:
    ways = group.add_mutually_exclusive_group()
    ways.add_argument(
        "--replay",
        nargs="?",
        const=0,
        type=_count,
        metavar="N",
        help=f"no edit, N times (default: {_REPLAYS})",
    )
    ways.add_argument(
        "--vary",
        nargs="?",
        const=0,
        type=_count,
        metavar="N",
        help=f"restore each difference alone, N times each (default: {_VARIATIONS})",
    )
    group.add_argument("--times", type=_count, metavar="N", help="make the fork N times")
    group.add_argument(
        "--failed-if",
        type=_pattern,
        metavar="REGEX",
        help="the failure is a tool call or an answer that matches (default: a recorded finding)",
    )
    group.add_argument(
        "--max-calls",
        type=_count,
        default=_MOST_CALLS,
        metavar="N",
        help=f"of models (default: {_MOST_CALLS})",
    )


def times(arguments: argparse.Namespace) -> int:
    asked = arguments.replay or arguments.vary
    if asked and arguments.times not in (None, asked):
        raise UnusableError("give the number of attempts once.")
    usual = _REPLAYS if arguments.replay is not None else _VARIATIONS if arguments.vary is not None else 1
    return int(asked or arguments.times or usual)


def typed_edits(arguments: argparse.Namespace) -> list[Edit]:
    edits = [
        set_field(field, _value(field, text)) for field, text in _pairs(arguments.set, "--set", "FIELD=VALUE")
    ]
    edits += map(remove_field, arguments.remove)
    if arguments.instructions is not None:
        edits.append(replace_instructions(_text(arguments.instructions)))
    if arguments.tools is not None or arguments.permissions is not None:
        edits.append(change_scope(_names(arguments.tools), _names(arguments.permissions)))
    if arguments.replay is not None and (edits or arguments.restore or arguments.edit):
        raise UnusableError("--replay takes no edit. To repeat an edited fork, use --times N.")
    if arguments.vary is not None and (arguments.restore or arguments.emit_test):
        raise UnusableError(
            "--vary restores each difference in turn, and goes with no --restore or --emit-test."
        )
    return edits


def typed_terms(arguments: argparse.Namespace) -> Terms:
    results = dict(_pairs(arguments.result, "--result", "TOOL=TEXT"))
    if both := next((tool for tool in arguments.allow if tool in results), None):
        raise UnusableError(f"{both} has both --allow and --result. Give one of them.")
    return Terms(tuple(arguments.allow), results, arguments.allow_unguarded)


def read_text(path: Path) -> str:
    """However an editor saved it."""
    try:
        with path.open("rb") as file:
            raw = file.read(_LARGEST_FILE + 1)
        if len(raw) > _LARGEST_FILE:
            raise UnusableError(f"{path} is larger than {_LARGEST_FILE >> 20} MiB.")
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise UnusableError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UnusableError(f"{path} is not UTF-8 or UTF-16. Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _text(typed: str) -> str:
    if typed.startswith("@") and not typed.startswith("@@"):
        return read_text(Path(typed[1:])).rstrip("\n")
    return typed.removeprefix("@").encode(errors="replace").decode()


def _pairs(typed: list[str], flag: str, shape: str) -> list[tuple[str, str]]:
    pairs = [each.partition("=") for each in typed]
    if not all(name.strip() and sign for name, sign, _ in pairs):
        raise UnusableError(f"write {flag} as {shape}.")
    return [(name.strip(), _text(text)) for name, _, text in pairs]


def _value(field: str, text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError) as error:
        if _MEANT_AS_JSON.search(text):
            why = error if isinstance(error, ValueError) else "it is nested too deeply"
            tell("warning", f"the value for {field} is taken as text, since it is not JSON: {why}.")
        return text


def _names(typed: str | None) -> tuple[str, ...] | None:
    return None if typed is None else tuple(filter(None, map(str.strip, typed.split(","))))


def _count(text: str) -> int:
    if not text.isdecimal() or len(text) > 6 or not int(text):
        raise argparse.ArgumentTypeError(f"expected a number from 1 to 999999, not {text[:40]!r}")
    return int(text)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.IGNORECASE)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"this is no regular expression: {error}") from None
