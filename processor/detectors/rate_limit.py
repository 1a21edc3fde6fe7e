"""`rate_limit`: agents or runs together exhaust the limit of a model or a tool.

A refusal is a warning when the limit was shared and work was lost, or when many callers were starved. If
several were refused and all got through, it is a remark. A configured limit is passed by the run that tips
the sum. All findings on one limit have one fingerprint, so an incident is one alert.

Bad: four workers search at once, and two give up on a 429.
Good: one agent gets a 429, waits, and gets its answer.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from seamline.processor.crowding import STARVED_AT, Spell, spells
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.display import counted
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.settings import RateLimit
from seamline.processor.throttling import is_throttled
from seamline.processor.traffic import MINUTE, Call, Limit, Tally, Traffic, summed_as

_AGENTS_SHOWN = 6
_LOOKED_AT = 50_000
_FIX = (
    "put one limiter or queue in front of all its callers, cap how many run at once, and retry with jitter."
)


def detect(case: Case) -> Iterator[Accusation]:
    traffic = case.traffic or Traffic(case.run, case.settings.rate_limits)
    found = spells(traffic)
    alarms = [spell for spell in found if spell.is_alarm]
    told: set[tuple[Limit, str]] = set()

    def is_new(call: Call) -> bool:
        """One for each limit and trace, since a conversation can meet the same limit on another day."""
        before = len(told)
        told.add((call.limit, call.step.trace_id))
        return len(told) > before

    yield from (_refused(spell) for spell in alarms if is_new(spell.refused[0]))
    for configured in traffic.configured:
        yield from (each for call, each in _passed(traffic, configured) if is_new(call))
    yield from (_refused(spell) for spell in found if spell.is_shared and is_new(spell.refused[0]))


def explains(limit: Accusation, spiral: Accusation) -> bool:
    """Whether a retry spiral is only one caller's share of these refusals."""
    return (
        limit.severity is not Severity.INFO
        and limit.subject == Limit(spiral.subject).name
        and limit.step.start <= spiral.until
        and spiral.step.start <= limit.until
        and is_throttled(spiral.evidence[0].value)
    )


def _refused(spell: Spell) -> Accusation:
    # A remark stands at the last refusal. If other runs later make it a warning, that then has its own id.
    at = spell.refused[0 if spell.is_alarm else -1]
    losers = list(dict.fromkeys(call.turn.agent for call in spell.lost))
    if losers:
        more = f" and {counted(len(losers) - 3, 'other')}" if losers[3:] else ""
        consequence = f"The refused work of {', '.join(losers[:3])}{more} was never done."
    elif spell.is_alarm:
        consequence = f"{spell.starved:,} callers were each refused {STARVED_AT} times or more."
    else:
        consequence = "No work was seen to be lost."
    count = counted(spell.refusals.total(), "request")
    return Accusation(
        FindingKind.RATE_LIMIT,
        Severity.WARNING if spell.is_alarm else Severity.INFO,
        at.turn.agent,
        at.step,
        f"The shared rate limit of {spell.limit.name} ran out, and refused {count} of this run.",
        (
            Evidence("error", quote(at.refusals[0]), f"from {spell.limit.name}"),
            *_sums(spell.own, spell.others, is_partial=spell.is_partial),
        ),
        _FIX,
        consequence,
        subject=spell.limit.name,
        until=spell.refused[-1].step.end,
        is_shared=True,
    )


def _passed(traffic: Traffic, configured: RateLimit) -> Iterator[tuple[Call, Accusation]]:
    name = summed_as(configured)
    by_minute: dict[tuple[str, int], list[Call]] = {}
    for call in traffic.by_name.get(name, ()):
        by_minute.setdefault((call.step.trace_id, call.second // MINUTE), []).append(call)
    everything = traffic.tallies(traffic.by_name.get(name, ()))
    own: dict[int, list[Tally]] = {}
    for each in everything:
        own.setdefault(each.second // MINUTE, []).append(each)
    passed: set[str] = set()
    for (trace_id, minute), calls in by_minute.items():
        seconds = range(calls[0].second - MINUTE + 1, calls[-1].second + MINUTE)
        if trace_id in passed or not _may_pass(traffic, configured, seconds):
            continue
        ended = traffic.ends[trace_id]
        mine = [
            each
            for near in range(minute - 1, minute + 2)
            for each in own.get(near, ())
            if each.ended <= ended
        ]
        others = [each for each in traffic.others(name, seconds, _LOOKED_AT) if each.ended <= ended]
        for unit, most in _allowances(configured):
            used: Counter[int] = Counter()
            for each in (*mine, *others):
                used[each.second] += each.tokens if unit == "token" else each.requests - each.refused
            for window, total in _windows_over(used, seconds, most):
                within = [
                    call for call in calls if call.second in window and (call.tokens or unit != "token")
                ]
                if within and trace_id not in passed:
                    passed.add(trace_id)
                    sums = _sums(
                        *([each for each in side if each.second in window] for side in (mine, others))
                    )
                    yield within[-1], _over(configured, within[-1], counted(total, unit), most, sums)


def _allowances(configured: RateLimit) -> list[tuple[str, int]]:
    given = (("request", configured.requests_per_minute), ("token", configured.tokens_per_minute))
    return [(unit, most) for unit, most in given if most]


def _may_pass(traffic: Traffic, configured: RateLimit, seconds: range) -> bool:
    """From sums that all the runs of a batch share, so that a run within its limits costs little."""
    if not (minutes := traffic.minutes(summed_as(configured), seconds)):
        return True
    for unit, most in _allowances(configured):
        used: Counter[int] = Counter()
        for minute in minutes:
            used.update(minute.tokens if unit == "token" else minute.requests)
        if any(_windows_over(used, seconds, most)):
            return True
    return False


def _windows_over(used: Counter[int], seconds: range, most: int) -> Iterator[tuple[range, int]]:
    sums = [0, *accumulate(used[second] for second in seconds)]
    for at in range(len(sums) - MINUTE):
        if (total := sums[at + MINUTE] - sums[at]) > most:
            yield seconds[at : at + MINUTE], total


def _over(configured: RateLimit, call: Call, total: str, most: int, sums: Iterable[Evidence]) -> Accusation:
    name = Limit(configured.tool, configured.model, configured.provider).name
    return Accusation(
        FindingKind.RATE_LIMIT,
        Severity.WARNING,
        call.turn.agent,
        call.step,
        f"The callers of {name} together used {total} in a minute, and its limit is {most:,}.",
        tuple(sums),
        _FIX,
        subject=name,
        until=call.step.end,
        is_shared=True,
    )


def _sums(own: Sequence[Tally], others: Sequence[Tally], *, is_partial: bool = False) -> Iterator[Evidence]:
    """Counts are notes, and not values, so that they stay where content is withheld."""
    every = [*own, *others]
    by_agent: dict[str, list[Tally]] = {}
    for each in every:
        by_agent.setdefault(each.agent, []).append(each)
    ranked = sorted(by_agent, key=lambda agent: (-sum(each.requests for each in by_agent[agent]), agent))
    length = counted(max(each.second for each in every) - min(each.second for each in every) + 1, "second")
    at_least = "at least " if is_partial else ""
    yield Evidence("in all", "", f"{at_least}{_sum(every)}, within {length}")
    for agent in ranked[:_AGENTS_SHOWN]:
        yield Evidence("by agent", "", f"{agent}: {_sum(by_agent[agent])}")
    if rest := ranked[_AGENTS_SHOWN:]:
        total = _sum([each for agent in rest for each in by_agent[agent]])
        yield Evidence("by agent", "", f"{counted(len(rest), 'other')}: {total}")
    used, hit = {each.run for each in others}, {each.run for each in others if each.refused}
    note = (
        f"{at_least}{len(used):,} used it, and it refused {len(hit):,} of them" if used else "none was seen"
    )
    yield Evidence("other runs", "", note)


def _sum(tallies: Sequence[Tally]) -> str:
    tokens, refused = sum(each.tokens for each in tallies), sum(each.refused for each in tallies)
    parts = (
        counted(sum(each.requests for each in tallies), "request"),
        counted(tokens, "token") if tokens else "",
        f"{refused:,} refused" if refused else "",
    )
    return ", ".join(filter(None, parts))
