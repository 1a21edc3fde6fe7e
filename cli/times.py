"""The `--since` and `--until` flags."""

import argparse
import re
import time
from datetime import UTC, datetime, timedelta

from seamline.cli.inputs import UnusableError

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def add_time_flags(parser: argparse.ArgumentParser) -> None:
    moments = "ISO 8601, in UTC unless it has an offset; or how long ago, such as 90m, 24h or 7d"
    parser.add_argument("--since", type=_moment, metavar="TIME", help=moments)
    parser.add_argument("--until", type=_moment, metavar="TIME", help="the same; this moment is left out")


def time_bounds(arguments: argparse.Namespace) -> dict[str, int]:
    """Those of `since` and `until` that were given, in Unix nanoseconds."""
    bounds = {name: bound for name in ("since", "until") if (bound := getattr(arguments, name)) is not None}
    if len(bounds) == 2 and bounds["since"] >= bounds["until"]:
        raise UnusableError("--since must be earlier than --until")
    return bounds


def _moment(text: str) -> int:
    if ago := re.fullmatch(r"(\d{1,9}(?:\.\d{1,9})?)([smhd])", text):
        return time.time_ns() - int(float(ago[1]) * _UNITS[ago[2]] * 1e9)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"write a time as 2026-03-01, 2026-03-01T14:30+01:00 or 24h, not {text!r}"
        ) from None
    elapsed = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.fromtimestamp(0, UTC)
    return elapsed // timedelta(microseconds=1) * 1000
