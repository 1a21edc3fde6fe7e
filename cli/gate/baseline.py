"""A file of accepted findings: on each line a fingerprint, and then anything at all, for people."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from seamline.cli.inputs import UnusableError, write_file
from seamline.processor.diagnostic import edge, name
from seamline.processor.display import one_line
from seamline.processor.report import Finding, Report, Severity
from seamline.processor.settings import Settings

Baseline = dict[str, str]
"""Each fingerprint, with its line and the comments above that."""

_FINGERPRINT = re.compile(r"[0-9a-f]{12}(?![^\s#])", re.I)
_HEADING = "# Findings that are known, and do not fail the build. Only the first word of a line is read."
_LARGEST = 8 << 20


def read_baseline(path: Path, *, may_be_missing: bool = False) -> Baseline:
    try:
        with path.open("rb") as file:
            raw = file.read(_LARGEST + 1)
    except OSError as error:
        is_missing = isinstance(error, FileNotFoundError)
        if is_missing and may_be_missing:
            return {}
        hint = " To make one, run seamline check with --update-baseline." if is_missing else ""
        raise UnusableError(f"cannot read the baseline {path}: {error.strerror}.{hint}") from None
    if len(raw) > _LARGEST:
        raise UnusableError(f"{path} is over {_LARGEST >> 20} MiB, which is too large for a baseline.")
    baseline: Baseline = {}
    comments: list[str] = []
    text = raw.decode(json.detect_encoding(raw), "replace")
    for number, line in enumerate(
        (each.strip("\ufeff\x1a").strip() for each in re.split(r"\r\n?|\n", text)), 1
    ):
        if found := _FINGERPRINT.match(line):
            baseline[found[0].lower()] = "\n".join([*comments, line])
            comments = []
        elif line.startswith("#"):
            comments += [line] if line != _HEADING else []
        elif line:
            shown = one_line(line.split()[0], 40)
            raise UnusableError(f"{path}:{number}: '{shown}' is not a fingerprint, which is 12 hex digits.")
    return baseline


def accepting(settings: Settings, baseline: Baseline) -> Settings:
    return replace(settings, accepted=(*settings.accepted, *baseline))


def line_for(finding: Finding) -> str:
    where = edge(*finding.edge) if finding.edge else name(finding.agent)
    return f"{finding.fingerprint}  {name(finding.kind)}  {where}"


def gone(baseline: Baseline, reports: Iterable[Report]) -> list[str]:
    """The fingerprints that no finding has any more."""
    found = {finding.fingerprint for report in reports for finding in report.findings}
    return [fingerprint for fingerprint in baseline if fingerprint not in found]


def update_baseline(path: Path, baseline: Baseline, reports: Sequence[Report]) -> tuple[int, int]:
    """`reports` were made with `baseline` accepted. Returns how many lines came, and how many went."""
    stale = set(gone(baseline, reports))
    alarms = (each for report in reports for each in report.findings if each.severity is not Severity.INFO)
    new = {each.fingerprint: line_for(each) for each in alarms}
    kept = [line for fingerprint, line in baseline.items() if fingerprint not in stale]
    write_file(
        path, "\n".join([_HEADING, *kept, *sorted(new.values(), key=lambda line: line.split()[1:])]) + "\n"
    )
    return len(new), len(stale)
