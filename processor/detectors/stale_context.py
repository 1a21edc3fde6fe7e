"""`stale_context`: an agent acts on what had been replaced, had expired, or is older than a contract allows.

`outdated.py` holds the part that plain traces show. This file holds what is declared or agreed.

Three things have an age as the receiver takes over: the message, the memory segments that either agent
declared, and the tool results that the payload's amounts and dates came from. Ids and names do not age.

Bad: a price that was looked up yesterday is handed to checkout today.
Good: the price was looked up again just before, and had not changed.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.declarations import MemoryView, Segment
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.covering import (
    SECOND,
    agreed,
    duration,
    listed,
    row_for,
    sent_at,
    stops,
    taken_at,
)
from seamline.processor.detectors.outdated import REPLACED, outdated
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Action, Handoff, Turn
from seamline.processor.steps import Mode

_KIND = FindingKind.STALE_CONTEXT
_ROWS = 8


class _Stale(NamedTuple):
    source: Hashable
    name: str
    seconds: float
    value: str = ""


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        yield from stops(request, _KIND)
    aged = list(_against_contracts(case))
    yield from aged
    told = {each.handoff for each in aged}
    yield from (each for each in (*outdated(case), *_behind(case)) if each.handoff not in told)


def replaced_values(accusations: list[Accusation]) -> set[str]:
    """The keys of the old and the new value, for each alarm about a replaced one."""
    found = (each for each in accusations if each.kind == _KIND and each.subject == REPLACED)
    rows = (row for each in found if each.severity is not Severity.INFO for row in each.evidence[:2])
    return {value.keys[0] for row in rows for value in values(row.value)}


def explains(replaced: set[str], other: Accusation) -> bool:
    """To a diff, an old value in a brief looks like the new one changed, or lost."""
    if other.kind not in (FindingKind.VALUE_CHANGED, FindingKind.CONTEXT_LOSS):
        return False
    facts = [*(change.before for change in other.changed), *other.lost]
    return bool(facts) and all(any(v.keys[0] in replaced for v in values(fact.text)) for fact in facts)


def _behind(case: Case) -> Iterator[Accusation]:
    """A turn's last view of a memory segment has a version that an earlier view had already left behind."""
    views = [(turn, view) for turn in case.run.turns for view in turn.memory]
    views.sort(key=lambda each: each[1].step.start)
    last = {(turn, *segment[:3]): view for turn, view in views for segment in view.segments}
    briefs = {h.receiver: h for h in case.run.handoffs if h.mode is not Mode.RETURN} if views else {}
    newest: dict[Hashable, tuple[Turn, MemoryView, Segment]] = {}
    seen: set[Hashable] = set()
    told: set[Hashable] = set()
    for turn, view in views:
        # A view that holds two versions is comparing them.
        shown = Counter(segment[:3] for segment in view.segments)
        for segment in (each for each in view.segments if each.id and each.version and shown[each[:3]] == 1):
            key = segment[:3]
            holder, earlier, ahead = newest.get(key, (turn, view, segment))
            ranks = _rank(segment.version), _rank(ahead.version)
            is_ordered = all(ranks)
            came_back = segment.version != ahead.version and (key, segment.version) in seen
            seen.add((key, segment.version))
            if not (ranks[0] < ranks[1] if is_ordered else came_back):
                newest[key] = turn, view, segment
            elif earlier.step.end <= view.step.start and last[turn, *key] is view and key not in told:
                told.add(key)
                store = quote(segment.store, 80)
                yield Accusation(
                    _KIND,
                    # A hash comes back when a change is undone, too.
                    Severity.WARNING if is_ordered else Severity.INFO,
                    turn.agent,
                    view.step,
                    f"{turn.agent} worked from older memory in {store} than {holder.agent} had seen.",
                    (
                        Evidence("segment", quote(segment.id, 80), store),
                        Evidence("its version", quote(segment.version, 80), f"seen by {turn.agent}"),
                        Evidence(
                            "newer version", quote(ahead.version, 80), f"seen before, by {holder.agent}"
                        ),
                    ),
                    "read from the primary store, or pass the version on and refuse an older one.",
                    handoff=briefs.get(turn),
                    subject=f"memory {store}",
                )


def _rank(version: str) -> tuple[int, ...]:
    """Of a counter, a dotted version or a UTC time. Any other version has no order."""
    is_ordered = re.fullmatch(
        r"(?:v|r|rev)?-?\d{1,19}(?:\.\d{1,9}){0,3}|\d{4}-\d\d-\d\d(?:T[\d:]{5,8}Z?)?", version
    )
    return tuple(map(int, re.findall(r"\d+", version))) if is_ordered else ()


def _against_contracts(case: Case) -> Iterator[Accusation]:
    lookups: list[Action] | None = None
    for request in case.run.requests:
        told: set[Hashable] = set()
        for agreement in agreed(case, request):
            handoff, declared = agreement.handoff, agreement.declared(_KIND)
            ages = [(c.max_age_seconds, c.name) for c in agreement.contracts if c.max_age_seconds is not None]
            found: list[_Stale] = []
            if ages:
                lookups = _lookups(case) if lookups is None else lookups
                most, _ = min(ages)
                found = [_Stale(handoff, "the message", (taken_at(handoff) - sent_at(handoff)) / SECOND)]
                found += [*_memory(handoff), *_results(case, handoff, lookups, most)]
                found = [each for each in found if each.seconds > most]
            new = [each for each in found if each.source not in told]
            told.update(each.source for each in new)
            if not new and (found or not declared):
                continue
            rows = [Evidence(each.name, each.value, f"{duration(each.seconds)} old") for each in new[:_ROWS]]
            rows = rows or list(map(row_for, declared[:_ROWS]))
            rows += [
                Evidence("contract", "", f"{name}: at most {duration(age)}") for age, name in sorted(ages)[:1]
            ]
            names = listed([each.name for each in new] or [each.field or "the message" for each in declared])
            yield Accusation(
                _KIND,
                Severity.WARNING,
                handoff.receiver.agent,
                handoff.anchors[1],
                f"{handoff.receiver.agent} had context older than its contract allows: {names}.",
                tuple(rows),
                "read it again just before the handoff, or have the receiver read it.",
                handoff=handoff,
                subject=names,
            )


def _memory(handoff: Handoff) -> Iterator[_Stale]:
    sent, taken = sent_at(handoff), taken_at(handoff)
    views = [each for each in handoff.sender.memory if each.step.start <= sent][-limits.LOOK_BACK :]
    views += [each for each in handoff.receiver.memory if each.step.start >= taken][: limits.LOOK_BACK]
    # Reading a segment again replaces what was known of it.
    latest = {(each.store, each.id): (view, each) for view in views for each in view.segments}
    for key, (view, segment) in latest.items():
        if segment.age_seconds is not None:
            age = segment.age_seconds + max(0, taken - view.step.start) / SECOND
            yield _Stale(key, f"memory {quote(segment.store, 80)}", age, quote(segment.id, 80))


def _lookups(case: Case) -> list[Action]:
    actions = (each for request in case.run.requests for each in request.actions)
    return sorted((a for a in actions if a.result and not a.hands_over), key=lambda action: action.step.end)


def _results(case: Case, handoff: Handoff, lookups: list[Action], most: float) -> Iterator[_Stale]:
    if handoff.gap:
        return
    taken = taken_at(handoff)
    edge = bisect_left(lookups, taken - most * SECOND, key=lambda action: action.step.end)
    now = bisect_right(lookups, taken, key=lambda action: action.step.end)
    if not edge:
        return
    fresh = Holdings(each.result for each in lookups[edge:now][-limits.LOOK_AHEAD :])
    seen = {each.tool for each in lookups[edge:now]}
    for action in reversed(lookups[max(0, edge - limits.LOOK_BACK) : edge]):
        # What a write answered stays true.
        if action.has_effect or action.failure:
            continue
        # With no payload it is the history that carries a value, and there a newer answer replaces it.
        if not handoff.prose and not handoff.sent.values and action.tool in seen:
            continue
        seen.add(action.tool)
        carried = handoff.sent if handoff.prose or handoff.sent.values else handoff.received
        for value in filter(_can_age, values(action.result)[: limits.DIFF_FACTS]):
            is_its_own = case.lineage.origin(value).who == f"tool {action.tool}"
            if is_its_own and carried.holds(value) and not fresh.holds(value):
                age = (taken - action.step.end) / SECOND
                yield _Stale(action, f"the result of tool {action.tool}", age, quote(value.text))
                break


def _can_age(value: Value) -> bool:
    if value.kind is ValueKind.NUMBER:
        # A small bare number is in any brief by chance.
        return not value.spelled and not value.identifies and bool(value.unit or len(value.text) > 1)
    return value.kind in (ValueKind.DATE, ValueKind.TIME)
