"""Which checks some telemetry can support, and which of its limits stand in the way of each."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from seamline.processor.checkup.limits import Limit
from seamline.processor.checkup.survey import Survey
from seamline.processor.report import FindingKind, Notice
from seamline.processor.steps import Gap

HANDOFFS = "handoffs"

OPT_IN = (
    FindingKind.CONTRACT_VIOLATION,
    FindingKind.MISDELIVERY,
    FindingKind.MISSED_CHECKPOINT,
    FindingKind.EXCESS_PRIVILEGE,
    FindingKind.UNRECORDED_WORK,
    FindingKind.WRITE_RACE,
    FindingKind.DEADLOCK,
    FindingKind.QUALITY_DROP,
)
"""Instrumentation alone supports none of these. They need a contract, a declaration or an evaluator."""

_NOTHING = (Limit.RECORD_EMPTY, Limit.NO_SPANS, Limit.NO_AGENT_SPANS, Limit.UNREADABLE)
_ALONE = (Limit.SINGLE_AGENT, Limit.AGENTS_APART)
_CONTENT = (*Gap, Limit.CONTENT_IN_LOGS, Limit.NO_MODEL_SPANS)
_TOOLS = (Limit.NO_TOOL_CALLS, Limit.NO_TOOL_CONTENT)


class Level(StrEnum):
    FULL = "yes"
    PARTIAL = "partly"
    NONE = "no"


class Support(NamedTuple):
    check: str
    """`handoffs`, or a kind of finding."""
    level: Level
    limited_by: tuple[str, ...]
    """Kinds of notice."""


def support(found: Survey, limits: Sequence[Notice]) -> list[Support]:
    compared, readable = bool(found.compared), bool(found.readable)
    tools_shown = found.tool_calls > found.bare_tool_calls.total()
    # For each check: whether it can find anything at all, and the limits that make it find less.
    needs: dict[str, tuple[bool, tuple[str, ...]]] = {
        HANDOFFS: (bool(found.handoffs), (*_ALONE, Limit.AGENTS_UNNAMED, Limit.BROKEN_PROPAGATION)),
        FindingKind.CONTEXT_LOSS: (compared, _ALONE + _CONTENT),
        FindingKind.VALUE_CHANGED: (compared, (*_ALONE, *_CONTENT, Limit.NO_TOOL_CONTENT)),
        FindingKind.TRUNCATION: (compared, _ALONE + _CONTENT),
        FindingKind.LOOP: (bool(found.runs), _CONTENT),
        FindingKind.RETRY_SPIRAL: (bool(found.tool_calls), _TOOLS + _CONTENT),
        FindingKind.FALSE_SUCCESS: (readable and tools_shown, _TOOLS + _CONTENT),
        FindingKind.CONTAMINATION: (readable, (*_CONTENT, Limit.NO_USER)),
        FindingKind.HANDOFF_UNRECEIVED: (bool(found.runs), (Limit.AGENTS_UNNAMED, Limit.BROKEN_PROPAGATION)),
        FindingKind.GOAL_DRIFT: (compared, _ALONE + _CONTENT),
        FindingKind.STALE_CONTEXT: (readable and tools_shown, _TOOLS + _CONTENT),
        FindingKind.DEFINITION_CONFLICT: (compared, _ALONE + _CONTENT),
        FindingKind.MISSING_PERMISSION: (compared, _ALONE + _TOOLS + _CONTENT),
        FindingKind.HIDDEN_INSTRUCTION: (readable and tools_shown, _TOOLS + _CONTENT),
        FindingKind.UNSUPPORTED_CLAIM: (readable, _TOOLS + _CONTENT),
        FindingKind.IGNORED_CONTEXT: (compared and tools_shown, _ALONE + _TOOLS + _CONTENT),
        FindingKind.RATE_LIMIT: (bool(found.runs), (Limit.NO_MODEL_SPANS,)),
        FindingKind.BUDGET_EXCEEDED: (bool(found.runs), (Limit.NO_MODEL_SPANS,)),
    }
    present = dict.fromkeys(notice.kind for notice in limits)
    rows = []
    for check, (possible, hindrances) in needs.items():
        limited_by = tuple(kind for kind in present if kind in hindrances + _NOTHING)
        level = Level.NONE if not possible else Level.PARTIAL if limited_by else Level.FULL
        rows.append(Support(check, level, limited_by))
    return rows
