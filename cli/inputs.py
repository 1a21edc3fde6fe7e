"""What the commands that read telemetry share: their settings, their tenants, and how they give up."""

import os
import sys
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from seamline.cli.terminal import tell, write
from seamline.processor.display import one_line
from seamline.processor.report import Severity
from seamline.processor.settings import Settings
from seamline.receivers.files import Complain, Telemetry
from seamline.service.kinds import doubts_on_rules

_WARN = partial(tell, "warning")

FAILING = {
    "error": {Severity.ERROR},
    "warning": {Severity.ERROR, Severity.WARNING},
    "never": set[Severity](),
}
"""The severities that fail a build, by the word for the least of them."""


class UnusableError(Exception):
    """The command cannot give an answer. Each line of the message is one cause."""


def configured(path: Path | None) -> tuple[Settings, str | None]:
    """The settings, and the resource attribute that tells tenants apart."""
    if path is None:
        return Settings(), None
    # Imported only now, since pydantic takes longer to load than most checks take to run.
    from seamline.service.config_file import ConfigError, load_parts

    try:
        config = load_parts(path, "analysis", "receivers.tenant_attribute", "receivers.tenant_header")
    except ConfigError as error:
        raise UnusableError(str(error)) from None
    for doubt in doubts_on_rules(config.analysis):
        tell("warning", doubt)
    if header := config.receivers.tenant_header:
        tell("warning", f"files hold no headers, so tenants that only {header} tells apart are read as one.")
    return config.analysis, config.receivers.tenant_attribute


def tenants(
    requests: Iterable[Telemetry], attribute: str | None, warn: Complain = _WARN
) -> Mapping[str, Iterable[Telemetry]]:
    if attribute is None:
        return {"": requests}
    from seamline.receivers.tenants import by_tenant

    parts = by_tenant(requests, attribute)
    if "" in parts:
        lack = f"the resource attribute {attribute} (receivers.tenant_attribute)"
        warn(f"telemetry without {lack} is read as one tenant. Is the name right?")
    return parts


def refuse(error: Exception) -> int:
    """Say why, and give the exit status. A line that is indented belongs to the one above."""
    for line in filter(None, str(error).split("\n")):
        if line.startswith("  "):
            write(sys.stderr, f"  {one_line(line, 2000)}\n")
        else:
            tell("error", line)
    return 2


def show(output: str) -> None:
    try:
        write(sys.stdout, output)
    except OSError as error:
        raise UnusableError(f"cannot write the result: {error.strerror}") from None


def write_file(path: Path, text: str) -> None:
    """All of it or none, so that a failure leaves the old file as it was."""
    raw = text.encode(errors="replace")
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(raw)  # A device or a pipe.
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".seamline-{os.getpid()}.part")
        try:
            draft.write_bytes(raw)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UnusableError(f"cannot write {path}: {error.strerror}") from None
