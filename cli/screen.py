"""What `runs`, `blame` and `diff` print in the same way: findings, notices, and the command to run next."""

import argparse
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from seamline.cli.columns import Piece, cells, table, terminal_width, wrapped
from seamline.cli.terminal import Style, paint, wants_colour
from seamline.processor.diagnostic import diagnostic, label, name
from seamline.processor.display import one_line
from seamline.processor.report import Finding, Notice, Report, Severity, Verdict
from seamline.store.place import Server

STYLES: dict[Severity | Verdict | None, Style] = {
    Severity.ERROR: Style.RED,
    Severity.WARNING: Style.YELLOW,
    Severity.INFO: Style.CYAN,
    Verdict.BROKEN: Style.RED,
    Verdict.CHANGED: Style.PLAIN,
    Verdict.INTACT: Style.GREEN,
    Verdict.UNKNOWN: Style.YELLOW,
    None: Style.DIM,
}


@dataclass(frozen=True)
class Screen:
    """Each method gives lines that fit. Text from traces has to have been through `one_line`."""

    width: int
    colour: bool

    def paint(self, text: str, style: Style) -> str:
        return paint(text, style) if self.colour else text

    def prose(self, text: str, style: Style = Style.PLAIN, indent: str = "") -> list[str]:
        return [self.paint(line, style) for line in wrapped(text, self.width, indent)]

    def table(self, rows: Sequence[Sequence[Piece]], indent: str = "  ", whole: int = 0) -> list[str]:
        return [
            indent + line for line in table(rows, self.width - len(indent), colour=self.colour, whole=whole)
        ]

    def finding(self, report: Report, finding: Finding, *, brief: bool = False) -> list[str]:
        hop = hop_of(report, finding)
        whole = diagnostic(finding, f"hop {hop} of {len(report.handoffs)}" if hop else "")
        lines = []
        for line in whole[:2] if brief else whole:
            body = line.lstrip(" ")
            indent = line[: len(line) - len(body)]
            first, *rest = wrapped(body, self.width - 2, indent) if cells(line) > self.width else [line]
            lines += [first, *(f"  {each}" for each in rest)]
        tag = label(finding)
        return [lines[0].replace(tag, self.paint(tag, STYLES[finding.severity]), 1), *lines[1:]]

    def notices(self, notices: Sequence[Notice]) -> list[str]:
        lines = []
        for notice in notices:
            lines += ["", self.paint(f"note[{name(notice.kind)}]", Style.CYAN)]
            for sentence in (notice.message, notice.fix and f"fix: {notice.fix}"):
                lines += self.prose(one_line(sentence, 1000), indent="  ")
        return lines

    def next(self, command: str) -> list[str]:
        """On one line however long, to be copied."""
        return ["", f"{self.paint('next:', Style.DIM)} {command}"]


def screen() -> Screen:
    return Screen(terminal_width(), wants_colour(sys.stdout))


def hop_of(report: Report, finding: Finding) -> int | None:
    return next((hop.hop for hop in report.handoffs if hop.id == finding.handoff_id), None)


def command(
    arguments: argparse.Namespace, verb: str, *words: str, flags: Sequence[str] = (), pick: int | None = None
) -> str:
    """A command that looks where this one did. `words` are the run and any value."""
    data = arguments.data
    record = ("--record", data.without_password) if isinstance(data, Server) else ("--data", data)
    places = [*(("--in", path) for path in arguments.files), record]
    own = list(flags)
    for flag, given in (*places, ("--config", arguments.config), ("--pick", pick)):
        if given:
            own += [f"{flag}={given}"] if _is_dashed(str(given)) else [flag, str(given)]
    ordered = [*own, "--", *words] if any(map(_is_dashed, words)) else [*words, *own]
    return " ".join(["seamline", verb, *map(_for_shell, ordered)])


def _is_dashed(word: str) -> bool:
    """It would be read as a flag."""
    return word.startswith("-") and word != "-"


def _for_shell(word: str) -> str:
    """What a terminal would obey, or cannot show, is spelled as bash and zsh read it."""
    encoding = sys.stdout.encoding or "utf-8"
    if word.isprintable() and word.encode(encoding, "ignore").decode(encoding) == word:
        return shlex.quote(word)
    try:
        raw = word.encode(errors="surrogateescape")  # A file's name need not be UTF-8.
    except UnicodeEncodeError:
        raw = word.encode(errors="replace")
    return "$'" + "".join(chr(b) if 32 <= b < 127 and b not in b"'\\" else f"\\x{b:02x}" for b in raw) + "'"
