"""The flags that choose among runs."""

import argparse

from seamline.cli.terminal import tell
from seamline.cli.times import add_time_flags, time_bounds
from seamline.processor.inquiry.sieve import Sieve
from seamline.processor.report import Severity, Verdict
from seamline.service.kinds import detected_kinds, nearest_kind

_SEVERITIES = list(Severity)


def add_filter_flags(parser: argparse.ArgumentParser) -> None:
    add_time_flags(parser)
    again = "; repeat it for any of several"
    parser.add_argument("--agent", action="append", type=_text, metavar="NAME", help=f"it took part{again}")
    parser.add_argument("--kind", action="append", type=_text, help=f"it has a finding of this kind{again}")
    parser.add_argument(
        "--severity", choices=[each.value for each in Severity], help="it has a finding this severe, or more"
    )
    parser.add_argument(
        "--verdict",
        action="append",
        choices=[each.value for each in Verdict],
        help=f"broken if it has an alarm, else that of its worst hop{again}",
    )
    parser.add_argument("--tenant", type=_text, help="'' for data with no tenant")


def chosen_sieve(arguments: argparse.Namespace) -> Sieve:
    known = detected_kinds() if arguments.kind else []
    kinds = [kind.casefold() if kind.casefold() in known else kind for kind in arguments.kind or ()]
    for kind in kinds:
        # It may be of a detector that only the sidecar has.
        if kind not in known:
            tell("warning", f"no detector here finds {kind!r}.{nearest_kind(kind, known)}")
    bounds = time_bounds(arguments)
    return Sieve(
        bounds.get("since", Sieve.since),
        bounds.get("until", Sieve.until),
        arguments.tenant,
        tuple(arguments.agent or ()),
        tuple(dict.fromkeys([*kinds, *(arguments.kind or ())])),
        tuple(_SEVERITIES[_SEVERITIES.index(arguments.severity) :]) if arguments.severity else (),
        tuple(map(Verdict, arguments.verdict or ())),
    )


def _text(text: str) -> str:
    # Bytes that are not UTF-8 match nothing, and SQLite would refuse them.
    return text.encode(errors="replace").decode()
