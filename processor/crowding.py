"""The times that a run was turned away by a rate limit: who else was there, and what it cost."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import heappop, heappush

from seamline.processor.detectors.attempts import same_aim, targets, wording
from seamline.processor.runs.model import Turn
from seamline.processor.traffic import MINUTE, SECOND, Call, Limit, Tally, Traffic

STARVED_AT = 3
"""Refusals that one caller meets in one spell."""
_MANY = 3
_CROWD_REQUESTS = 5
_LONGEST_SPELL = 10 * MINUTE
_LOOKED_AT = 1000
_LATER_CALLS = 200

Caller = tuple[str, int]
"""An agent, and which of those of its name that work side by side."""


@dataclass(frozen=True)
class Spell:
    """Refusals by one limit, each within a minute of the last."""

    limit: Limit
    refused: list[Call]
    lost: list[Call]
    """Those that were never made good."""
    refusals: Counter[Caller]
    own: list[Tally]
    others: list[Tally]
    """With `own`, the calls from a minute before it began, and other runs' refusals up to a minute after."""
    is_partial: bool
    """There were too many others to count."""
    is_crowded_out: bool
    """Work was lost by a caller that had made fewer of the requests than the rest."""
    starved: int
    """Callers here, and other runs. 0 if none here was."""
    is_shared: bool
    """Others had been refused too, by the time that the run ended."""

    @property
    def is_alarm(self) -> bool:
        hit_others = len(self.refusals) > 1 or any(each.refused for each in self.others)
        return (bool(self.lost) and (hit_others or self.is_crowded_out)) or self.starved >= _MANY

    @property
    def is_stranded(self) -> bool:
        """It did harm, and would be an alarm if other runs turned out to have been there."""
        return bool(self.lost or self.starved) and not self.is_alarm


def spells(traffic: Traffic) -> list[Spell]:
    if not traffic.refused:
        return []
    callers = _callers(traffic.run.turns)
    grouped: dict[Limit, list[list[Call]]] = {}
    for call in traffic.refused:
        own = grouped.setdefault(call.limit, [])
        if (
            not own
            or call.second - own[-1][-1].second > MINUTE
            or call.second - own[-1][0].second > _LONGEST_SPELL
        ):
            own.append([])
        own[-1].append(call)
    lost = {id(call) for call in _lost(traffic)}
    return [_spell(traffic, each, callers, lost) for own in grouped.values() for each in own]


def _spell(traffic: Traffic, refused: list[Call], callers: dict[Turn, Caller], unmet: set[int]) -> Spell:
    limit, first, last = refused[0].limit, refused[0].second - MINUTE, refused[-1].second
    every = traffic.by_limit[limit]
    calls = every[bisect_left(every, first, key=_second) : bisect_right(every, last, key=_second)]
    served = traffic.others(limit.key, range(first, last + 1), _LOOKED_AT)
    hit = traffic.others(limit.key, range(first, last + MINUTE + 1), _LOOKED_AT, refused=True)
    others = [each for each in served if not each.refused] + hit
    refusals: Counter[Caller] = Counter()
    made: Counter[Caller] = Counter()
    for call in calls:
        made[callers[call.turn]] += call.requests
    for call in refused:
        refusals[callers[call.turn]] += len(call.refusals)
    elsewhere: Counter[str] = Counter()
    for each in hit:
        elsewhere[each.run] += each.refused
    lost = [call for call in refused if id(call) in unmet]
    total = made.total() + sum(each.requests for each in served)
    starved = sum(count >= STARVED_AT for count in refusals.values())
    ended = traffic.ends[refused[-1].step.trace_id]
    return Spell(
        limit,
        refused,
        lost,
        refusals,
        traffic.tallies(calls),
        others,
        max(len(served), len(hit)) >= _LOOKED_AT // 2,
        any(total - (own := made[callers[call.turn]]) >= max(_CROWD_REQUESTS, own) for call in lost),
        starved and starved + sum(count >= STARVED_AT for count in elsewhere.values()),
        len(refusals) > 1 or any(each.refused and each.ended <= ended for each in (*served, *hit)),
    )


def _second(call: Call) -> int:
    return call.start // SECOND


def _callers(turns: list[Turn]) -> dict[Turn, Caller]:
    """An agent that is asked again is the same caller. Two that overlap are two."""
    busy: dict[str, list[tuple[int, int]]] = {}
    callers = {}
    for turn in sorted(turns, key=lambda each: each.step.start):
        lanes = busy.setdefault(turn.agent, [])
        lane = heappop(lanes)[1] if lanes and lanes[0][0] <= turn.step.start else len(lanes)
        heappush(lanes, (turn.step.end, lane))
        callers[turn] = turn.agent, lane
    return callers


def _lost(traffic: Traffic) -> Iterator[Call]:
    run = traffic.run
    answered: dict[Turn, int] = {}
    restarted: dict[str, int] = {}
    for call in traffic.calls:
        if call.worked and not call.action:
            answered[call.turn] = call.start
            restarted[call.turn.agent] = max(call.turn.start, restarted.get(call.turn.agent, 0))
    done = [call for call in traffic.calls if call.worked and call.action]
    for call in traffic.refused:
        # In a trace that is still open, the next try may be yet to come.
        if call.worked or call.step.trace_id in run.open_traces:
            continue
        if call.action is None:
            # Any model will do, since a fallback is a cure.
            if max(answered.get(call.turn, 0), restarted.get(call.turn.agent, 0)) <= call.start:
                yield call
            continue
        after = bisect_right(done, call.start, key=lambda each: each.start)
        later = done[after : after + _LATER_CALLS]
        if len(later) < _LATER_CALLS and not any(_makes_good(each, call) for each in later):
            yield call


def _makes_good(later: Call, refused: Call) -> bool:
    assert later.action and refused.action
    if later.limit.tool != refused.limit.tool:
        # A ticket about a failed lookup names the same thing, and is no fallback.
        return (
            later.action.has_effect == refused.action.has_effect
            and refused.action.arguments not in ("", "{}")
            and (same_aim(later.action, refused.action) or _asks(later) == _asks(refused) != frozenset())
        )
    is_reworded = later.turn is refused.turn and not (targets(later.action) and targets(refused.action))
    return is_reworded or same_aim(later.action, refused.action)


def _asks(call: Call) -> frozenset[str]:
    return wording(call.action) if call.action else frozenset()
