"""`excess_privilege`: an agent acts beyond what it was granted.

The grant is the scope that came with its handoff, and each authorization since. Nothing is inferred: an
agent with no declared scope may do anything.

Bad: an agent is granted `crm:read`, and runs a tool that needs `crm:write`.
Good: it is denied the tool, and hands over to an agent that has it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from math import inf

from seamline.processor.declarations import Authorization, Grant
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Action, Handoff, Request, Turn, once_per_request
from seamline.processor.steps import Mode, Step

_FIX = "check the scope in the tool itself, before it acts; or grant what the task needs."

_Rulings = dict[tuple[Turn | str, str, str], list[Authorization]]
"""By a turn or its agent's name, the instance and the tool, in order of time."""


def detect(case: Case) -> Iterator[Accusation]:
    rulings: _Rulings = {}
    given_to = ((turn, each) for turn in case.run.turns for each in turn.authorizations)
    for turn, each in sorted(given_to, key=lambda pair: pair[1].step.start):
        instance = each.step.instance or turn.step.instance
        for holder in (turn, turn.agent):
            rulings.setdefault((holder, instance, each.tool), []).append(each)
    for request in case.run.requests:
        briefs: dict[Turn, list[Handoff]] = {}
        for handoff in (each for each in request.handoffs if each.mode is not Mode.RETURN):
            briefs.setdefault(handoff.receiver, []).append(handoff)
        for turn in request.turns:
            given = briefs.get(turn, [])
            if rulings or any(handoff.sending for handoff in given):
                found = _tool(request, turn, given, rulings) or _store(turn, given)
                yield from [found] if found else []


def _ruling(action: Action, rulings: _Rulings) -> Authorization | None:
    """A turn's own comes first: workers of one name can run side by side, each with its own answer."""
    turn = action.turn
    for holder in (turn, turn.agent):
        known = rulings.get((holder, turn.step.instance, action.tool), [])
        if before := bisect_right(known, action.step.end, key=lambda each: each.step.start):
            return known[before - 1]
    return None


def _is_its_own(request: Request, action: Action) -> bool:
    """With no agent span, only timing gave the call to this turn, and another may have been at work."""
    if action.turn.step.operation is None:
        return True
    starts, ends = _stretches(request)
    return bisect_right(starts, action.start) - bisect_left(ends, action.start) <= 1


@once_per_request
def _stretches(request: Request) -> tuple[list[int], list[float]]:
    """When the turns with no span began, and when they last sent. One that never let go has no end."""
    turns = [turn for turn in request.turns if turn.step.operation]
    ends: list[float] = []
    for turn in turns:
        sent, taken = (
            max((each.step.start for each in own), default=0) for own in (turn.sendings, turn.arrivals)
        )
        ends.append(sent if sent > taken else inf)
    return sorted(turn.step.start for turn in turns), sorted(ends)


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


def _tool(request: Request, turn: Turn, given: list[Handoff], rulings: _Rulings) -> Accusation | None:
    tools, permissions = _granted(given, "tools"), _granted(given, "permissions")
    # A call that failed was stopped by something, which is how a scope is meant to work.
    done = (action for action in turn.actions if action.ran and not action.hands_over and not action.failure)
    for action in sorted(done, key=lambda action: not action.has_effect):
        if not _is_its_own(request, action):
            continue
        ruling = _ruling(action, rulings)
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
