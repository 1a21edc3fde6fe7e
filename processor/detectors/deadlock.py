"""Agents wait on each other in a cycle.

Waits and holds are replayed in time. As each wait begins, the agents that it depends on are searched for a
cycle that no agent outside could break. Cycles come and go in healthy runs, between a reply and the moment
when its reader wakes. So one counts only if none of its waits ends, or the first to end gives up. Even
then, a brief one that did no harm is only a remark.
"""

from collections import Counter
from collections.abc import Iterator
from math import inf

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.waits import Blocker, Scene, Wait
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.sharing import Actor, same_clock, shown
from seamline.processor.steps import Operation

# Two processes' waits that overlap by less may not have overlapped at all.
_SKEW = 10**9
_SHOWN = 8
_ENDINGS = {"timeout": "timed out", "cancelled": "was cancelled", "failed": "failed"}

_Cycle = list[tuple[Wait, Blocker]]


def detect(case: Case) -> Iterator[Accusation]:
    tree = case.run.tree
    if not any(step.operation is Operation.WAIT for step in tree.declarations):
        return
    scene = Scene(tree)
    if not any(wait.end == inf or wait.outcome in _ENDINGS for wait in scene.waits):
        return
    quiet = int(case.settings.quiet_seconds * 1e9)
    first: dict[tuple[frozenset[str], Severity], _Cycle] = {}
    counts: Counter[object] = Counter()
    accused: set[Wait] = set()
    for wait in scene.replay():
        cycle = _cycle(scene, wait)
        if cycle and _is_real(cycle) and accused.isdisjoint(each for each, _ in cycle):
            accused.update(each for each, _ in cycle)
            key = frozenset(each.actor.name for each, _ in cycle), _severity(scene, cycle, quiet)
            first.setdefault(key, cycle)
            counts[key] += 1
    last = max(step.end for step in tree.steps)
    for alike, cycle in first.items():
        accusation = _accusation(cycle, alike[1], counts[alike], last, quiet)
        if not (accusation.due and case.is_arriving):
            yield accusation


def _cycle(scene: Scene, start: Wait) -> _Cycle:
    """The shortest way from this wait back to its own agent, through agents that are stuck."""
    needs = {start: scene.needs(start)}
    ahead = [start]
    while ahead and len(needs) < limits.LOOK_AHEAD:
        for blocker in (each for group in needs[ahead.pop()] for each in group):
            for wait in scene.waiting(blocker.actor):
                if wait not in needs:
                    needs[wait] = scene.needs(wait)
                    ahead.append(wait)
    while True:
        stuck = {wait.actor for wait in needs}
        needs = {
            wait: held
            for wait, groups in needs.items()
            if (held := [group for group in groups if all(each.actor in stuck for each in group)])
        }
        if start not in needs:
            return []
        if stuck == {wait.actor for wait in needs}:
            break
    paths: list[tuple[Wait, _Cycle]] = [(start, [])]
    seen = {start}
    for wait, path in paths:
        for blocker in (each for group in needs[wait] for each in group):
            longer = [*path, (wait, blocker)]
            if blocker.actor == start.actor:
                return longer
            following = [each for each in scene.waiting(blocker.actor) if each in needs and each not in seen]
            seen.update(following)
            paths += [(each, longer) for each in following]
    return []


def _breaker(cycle: _Cycle) -> Wait:
    return min((wait for wait, _ in cycle), key=lambda wait: (wait.end, wait.outcome not in _ENDINGS))


def _is_real(cycle: _Cycle) -> bool:
    breaker = _breaker(cycle)
    if any(blocker.until < breaker.end for _, blocker in cycle):
        return False
    least = 0 if same_clock(*(wait.said.step for wait, _ in cycle)) else _SKEW
    return breaker.end == inf or (breaker.outcome in _ENDINGS and breaker.end - cycle[0][0].said.time > least)


def _severity(scene: Scene, cycle: _Cycle, quiet: int) -> Severity:
    breaker = _breaker(cycle)
    if breaker.end == inf:
        return Severity.ERROR
    # Agents with no work left listen for each other until they are shut down.
    was_idle = breaker.outcome == "cancelled" and not any(blocker.resource for _, blocker in cycle)
    is_brief = breaker.end - cycle[0][0].said.time < quiet
    return Severity.INFO if is_brief and (was_idle or scene.is_met_later(breaker)) else Severity.WARNING


def _accusation(cycle: _Cycle, severity: Severity, count: int, last: int, quiet: int) -> Accusation:
    closing, breaker = cycle[0][0], _breaker(cycle)
    actors = [wait.actor for wait, _ in cycle]
    names = [shown(actor, *actors) for actor in actors[:_SHOWN]]
    formed, is_stuck = closing.said.time, breaker.end == inf
    if is_stuck:
        consequence = "None of these waits has ended."
    else:
        consequence = (
            f"It lasted {(breaker.end - formed) / 1e9:.1f} seconds, until the wait of "
            f"{shown(breaker.actor, *actors)} {_ENDINGS[breaker.outcome]}."
        )
    more = ["…"] if len(actors) > _SHOWN else []
    has_locks = any(blocker.resource for _, blocker in cycle)
    return Accusation(
        FindingKind.DEADLOCK,
        severity,
        closing.actor.name,
        closing.said.step,
        f"{len(cycle)} agents wait on each other: {' → '.join([*names, *more, names[0]])}.",
        tuple(_row(wait, blocker, actors) for wait, blocker in cycle[:_SHOWN]),
        "take resources in one fixed order, and hold none while waiting for another agent."
        if has_locks
        else "have one of these agents go first, and give each wait a timeout.",
        consequence + (f" It happened {count} times." if count > 1 else ""),
        edge=(closing.actor.name, actors[1].name),
        until=last if is_stuck else int(breaker.end),
        repeats=count,
        # Until the run shows that time has passed, the span that ends a wait may still be in a batch.
        due=max(formed + quiet // 2, last + 1) if is_stuck and last < formed + quiet else 0,
    )


def _row(wait: Wait, blocker: Blocker, actors: list[Actor]) -> Evidence:
    label, other = f"{shown(wait.actor, *actors)} waits for", shown(blocker.actor, *actors)
    if blocker.resource:
        return Evidence(label, quote(blocker.resource), f"held by {other}")
    return Evidence(f"{label} {other}", "")
