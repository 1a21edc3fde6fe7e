"""What `seamline doctor` prints, for a person and for a program."""

import json
import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict

from seamline.cli.terminal import Style, paint
from seamline.cli.text import Text
from seamline.processor.checkup.support import OPT_IN, Level, Support
from seamline.processor.checkup.survey import Scope, Survey
from seamline.processor.dialects.capture import setup_of
from seamline.processor.display import counted, one_line
from seamline.processor.report import Notice

_MOST_SCOPES = 12
_MOST_NAMES = 8
_STYLES = {Level.FULL: Style.GREEN, Level.PARTIAL: Style.YELLOW, Level.NONE: Style.RED}


def checkup_text(found: Survey, checks: Sequence[Support], notices: Sequence[Notice], *, colour: bool) -> str:
    def painted(text: str, style: Style) -> str:
        return paint(text, style) if colour else text

    blocks = []
    if found.scopes:
        blocks.append([painted("instrumentation", Style.BOLD), *_scope_lines(found)])
    blocks.append([painted("read", Style.BOLD), *_total_lines(found)])
    width = max(len(row.check) for row in checks)
    rows = [
        f"  {row.check:{width}}   {painted(row.level, _STYLES[row.level])}{' ' * (6 - len(row.level))}   "
        + ", ".join(row.limited_by)
        for row in checks
    ]
    blocks.append([painted("checks that this telemetry supports", Style.BOLD), *map(str.rstrip, rows)])
    opt_in = textwrap.wrap(", ".join(OPT_IN), 100, initial_indent="  ", subsequent_indent="  ")
    blocks.append([painted("checks that need a contract, the SDK or an evaluator", Style.BOLD), *opt_in])
    text = Text(colour=colour)
    return "\n".join([*("\n".join(block) + "\n" for block in blocks), *map(text.notice, notices)])


def checkup_json(found: Survey, checks: Sequence[Support], notices: Sequence[Notice]) -> str:
    totals = (
        "spans",
        "log_records",
        "traces",
        "open_traces",
        "runs",
        "model_calls",
        "tool_calls",
        "handoffs",
    )
    document = {
        "instrumentation": [
            {
                "scope": name,
                "known_as": setup_of(name).name or None,
                "services": sorted(scope.services),
                "spans": scope.spans,
                "model_calls": scope.model_calls,
                "tool_calls": scope.tool_calls,
                "agents": sorted(scope.agents),
            }
            for name, scope in _ranked(found)
        ],
        **{name: getattr(found, name) for name in totals},
        "handoffs_compared": found.compared,
        "handoffs_declared": found.declared,
        "agents": sorted(found.agents),
        "opt_in_checks": OPT_IN,
        "checks": [row._asdict() for row in checks],
        "notices": [asdict(notice) for notice in notices],
    }
    return json.dumps(document, indent=2) + "\n"


def _ranked(found: Survey) -> list[tuple[str, Scope]]:
    """Those that show agents first, however many spans the rest have."""

    def rank(item: tuple[str, Scope]) -> tuple[bool, int, str]:
        name, scope = item
        return not (scope.agents or scope.model_calls or scope.tool_calls), -scope.spans, name

    return sorted(found.scopes.items(), key=rank)


def _scope_lines(found: Survey) -> Iterator[str]:
    for name, scope in _ranked(found)[:_MOST_SCOPES]:
        known = setup_of(name).name
        yield f"  {one_line(name, 100) or 'no scope name'}{f'   ({known})' if known else ''}"
        counts = {"model call": scope.model_calls, "tool call": scope.tool_calls, "agent": len(scope.agents)}
        held = [counted(scope.spans, "span"), *(counted(n, noun) for noun, n in counts.items() if n)]
        yield f"    {', '.join(held)}{f'; from {_names(scope.services)}' if scope.services else ''}"
    if len(found.scopes) > _MOST_SCOPES:
        yield f"  … and {counted(len(found.scopes) - _MOST_SCOPES, 'more scope')}"


def _total_lines(found: Survey) -> Iterator[str]:
    logs = [counted(found.log_records, "log record")] if found.log_records else []
    yield "  " + ", ".join([counted(found.spans, "span"), *logs, counted(found.runs, "run")])
    if found.runs:
        work = f"{counted(found.model_calls, 'model call')}, {counted(found.tool_calls, 'tool call')}"
        declared = f", {found.declared:,} declared" if found.declared else ""
        compared = f" ({found.compared:,} compared{declared})" if found.handoffs else ""
        yield f"  {work}, {counted(found.handoffs, 'handoff')}{compared}"
        yield f"  {counted(len(found.agents), 'agent')}: {_names(found.agents)}"


def _names(names: Collection[str]) -> str:
    shown = ", ".join(one_line(name, 60) for name in sorted(names)[:_MOST_NAMES])
    return shown + (f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else "")
