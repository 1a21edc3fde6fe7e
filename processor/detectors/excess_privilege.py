"""`excess_privilege`: an agent acts beyond what it was granted.

The grant is the scope that came with its handoff, and each authorization since. Nothing is inferred: an
agent with no declared scope may do anything.

Bad: an agent is granted `crm:read`, and runs a tool that needs `crm:write`.
Good: it is denied the tool, and hands over to an agent that has it.
"""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from seamline.processor.declarations import Authorization, Grant
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Action, Handoff, Turn
from seamline.processor.steps import Mode, Step

_FIX = "check the scope in the tool itself, before it acts; or grant what the task needs."


def detect(case: Case) -> Iterator[Accusation]:
    rulings: dict[tuple[str, str, str], list[Authorization]] = {}
    for turn in case.run.turns:
        for each in turn.authorizations:
            rulings.setdefault((turn.agent, each.step.instance or turn.step.instance, each.tool), []).append(
                each
            )
    for request in case.run.requests:
        briefs: dict[Turn, list[Handoff]] = {}
        for handoff in (each for each in request.handoffs if each.mode is not Mode.RETURN):
            briefs.setdefault(handoff.receiver, []).append(handoff)
        for turn in request.turns:
            given = briefs.get(turn, [])
            if rulings or any(handoff.sending for handoff in given):
                found = _tool(turn, given, rulings) or _store(turn, given)
                yield from [found] if found else []


def _granted(given: list[Handoff], part: str) -> tuple[str, ...] | None:
    """What several senders grant adds up, and one that sets no limit lifts it."""
    grants: list[Grant | None] = [handoff.sending.grant if handoff.sending else None for handoff in given]
    parts = [getattr(grant, part, None) for grant in grants]
    return (
        tuple(dict.fromkeys(name for each in parts for name in each or ()))
        if parts and None not in parts
        else None
    )


def _outside(names: Iterable[str], granted: tuple[str, ...] | None) -> list[str]:
    if granted is None:
        return []
    return [name for name in names if not any(name == each or fnmatchcase(name, each) for each in granted)]


def _tool(
    turn: Turn, given: list[Handoff], rulings: dict[tuple[str, str, str], list[Authorization]]
) -> Accusation | None:
    tools, permissions = _granted(given, "tools"), _granted(given, "permissions")
    # A call that failed was stopped by something, which is how a scope is meant to work.
    done = (action for action in turn.actions if action.ran and not action.hands_over and not action.failure)
    for action in sorted(done, key=lambda action: not action.has_effect):
        known = rulings.get((turn.agent, turn.step.instance, action.tool), [])
        ruling = max(
            (each for each in known if each.step.start <= action.step.end),
            key=lambda each: each.step.start,
            default=None,
        )
        if ruling and not ruling.allowed:
            return _ran(
                action, given, "after it was denied", Evidence("denied", quote(ruling.reason), action.tool)
            )
        if ruling:
            continue
        if _outside([action.tool], tools):
            return _ran(action, given, "which it was not granted", _grant_row(tools, "tools"))
        if lacking := _outside(action.step.permissions, permissions):
            return _ran(
                action, given, f"without the permission {lacking[0]}", _grant_row(permissions, "permissions")
            )
    return None


def _store(turn: Turn, given: list[Handoff]) -> Accusation | None:
    stores = _granted(given, "memory_stores")
    for view in turn.memory:
        if outside := _outside((each.store for each in view.segments if each.store), stores):
            message = f"{turn.agent} saw memory in {outside[0]}, which it was not granted."
            rows = (_grant_row(stores, "memory stores"),)
            return _accuse(turn, view.step, given, Severity.WARNING, message, rows, outside[0])
    return None


def _grant_row(granted: tuple[str, ...] | None, what: str) -> Evidence:
    return Evidence("granted", quote(", ".join(granted or ())), what if granted else f"no {what}")


def _ran(action: Action, given: list[Handoff], why: str, row: Evidence) -> Accusation:
    return _accuse(
        action.turn,
        action.step,
        given,
        Severity.ERROR if action.has_effect else Severity.WARNING,
        f"{action.turn.agent} ran tool {action.tool}, {why}.",
        (row, Evidence("tool got", quote(action.arguments), action.tool)),
        action.tool,
    )


def _accuse(
    turn: Turn,
    step: Step,
    given: list[Handoff],
    severity: Severity,
    message: str,
    rows: tuple[Evidence, ...],
    subject: str,
) -> Accusation:
    handoff = given[0] if given else None
    return Accusation(
        FindingKind.EXCESS_PRIVILEGE,
        severity,
        turn.agent,
        step,
        message,
        rows,
        _FIX,
        "",
        handoff,
        subject=subject,
    )
