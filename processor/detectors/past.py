"""What a run has replaced, corrected or been lent, gathered once for `stale_context`."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.accusation import Case
from seamline.processor.detectors.amendments import Amendments
from seamline.processor.detectors.announcements import announced
from seamline.processor.detectors.attempts import targets
from seamline.processor.detectors.corrections import corrections
from seamline.processor.detectors.deeds_and_lookups import is_a_deed
from seamline.processor.detectors.expiries import Lease, leases
from seamline.processor.detectors.readings import (
    LONGEST,
    Replacement,
    is_a_phrase,
    is_update,
    stands_out,
)
from seamline.processor.detectors.recollections import Recollections
from seamline.processor.detectors.replacements import replacements
from seamline.processor.facts.arithmetic import is_computed
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, Severity
from seamline.processor.runs.model import Action, Handoff, texts

_MOST_OPERANDS = 4
_ENDED = lazy_regex(
    r"cancel+ed|revoked|withdrawn|void(?:ed)?|onhold|frozen|suspended|recalled|quarantined|rejected"
)


class Stale(NamedTuple):
    used: Value
    since: int
    rows: tuple[Evidence, ...]
    new: Value | None = None
    severity: Severity = Severity.WARNING


class Past:
    """What a run has replaced, by the old value's key."""

    def __init__(self, case: Case, done: list[Action], until: int) -> None:
        """What ended after `until` came too late to make anything stale."""
        self.run, self.done = case.run, done
        done = [each for each in done if each.step.end <= until]
        self.replaced: dict[str, list[Replacement]] = {}
        actions = (a for each in case.run.requests for a in each.actions if a.step.end <= until)
        answered = (each for each in actions if each.result and not each.failure)
        told = announced(sorted(answered, key=lambda action: action.step.end))
        for each in sorted((*told, *replacements(done)), key=lambda each: each.later.action.step.end):
            self.replaced.setdefault(each.old.keys[0], []).append(each)
        self.corrected = {each.old.keys[0]: each for each in corrections(case)}
        self.recollections = Recollections(case.run, done)
        self.amendments = Amendments(self.recollections.sources)
        is_a_conversation = len(case.run.requests) > 1
        self.updates = [each for each in done if is_a_conversation and is_update(each.tool)]
        self.leased: dict[str, list[Lease]] = {}
        retrieved = [
            Action(turn, step.store or "retrieval", step, None, "", text)
            for turn in case.run.turns
            for step in turn.retrievals
            for text in texts(step.outputs)
        ]
        self.ended = dict(_endings(self.done))
        for lease in leases(sorted([*done, *retrieved], key=lambda action: action.step.end)):
            self.leased.setdefault(lease.value.keys[0], []).append(lease)

    @property
    def has_changes(self) -> bool:
        by_tools = self.replaced or self.leased or self.ended or self.amendments.news
        by_user = self.corrected or self.updates
        return bool(by_tools or by_user or self.recollections.matter)

    def used_in(self, action: Action, brief: Handoff | None) -> list[Value]:
        """A call's values, the replaced names among its other words, and what its sums were made from."""
        given = action.given.values[: limits.PARTS]
        known = {each.keys[0] for each in given}
        quoted = (
            each for each in self._names if each.keys[0] not in known and action.given.quotes(each.text)
        )
        return [*given, *(each.in_field("", "") for each in quoted), *self._worked_from(action, brief)]

    def _worked_from(self, action: Action, brief: Handoff | None) -> Iterator[Value]:
        if not brief or not (self.leased or self.replaced):
            return
        sent = [each for each in brief.sent.values[: limits.LOOK_BACK] if each.amounts and not each.spelled]
        for old in (e for e in sent if e.keys[0] in self.leased or e.keys[0] in self.replaced):
            others = [each for each in sent if each is not old][:_MOST_OPERANDS]
            sums = (e for e in action.given.values[: limits.LOOK_BACK] if e.amounts and stands_out(e))
            knows_the_new = any(
                brief.sent.holds(each.new) for each in self.replaced.get(old.keys[0], [])[-1:]
            )
            if (
                not knows_the_new
                and not action.given.holds(old)
                and any(
                    is_computed(each, [old, *others], deep=False)
                    and not is_computed(each, others, deep=False)
                    for each in sums
                    if not brief.sent.holds(each)
                )
            ):
                yield old

    @cached_property
    def _names(self) -> list[Value]:
        olds = (each[-1].old for each in self.replaced.values() if each[-1].old.text not in ("true", "false"))
        replaced = (each for each in olds if is_a_phrase(each) or each.kind is ValueKind.FIELD)
        corrected = (each.old for each in self.corrected.values() if each.old.kind is ValueKind.NAME)
        return [*replaced, *corrected][-limits.LOOK_BACK :]

    @cached_property
    def holders(self) -> dict[str, list[tuple[Action, Value]]]:
        """Each call whose result, or whose arguments if it is a write, has a value that is in question."""
        wanted = self.replaced.keys() | self.leased.keys() | self.corrected.keys()
        found: dict[str, list[tuple[Action, Value]]] = {}
        for action in self.done:
            for value in values(action.result) + (values(action.arguments) if is_a_deed(action) else ()):
                if value.keys[0] in wanted:
                    found.setdefault(value.keys[0], []).append((action, value))
        return found

    def held_before(self, key: str, action: Action) -> list[tuple[Action, Value]]:
        held = self.holders.get(key, [])
        at = bisect_right(held, action.start, key=lambda each: each[0].step.end)
        return [each for each in held[max(0, at - limits.LOOK_BACK) : at] if each[0] is not action]

    def said_since(self, moment: int, until: int) -> Holdings:
        requests = self.run.requests
        last = bisect_right(requests, until, key=lambda each: each.turns[0].start)
        recent = requests[max(0, last - limits.LOOK_BACK) : last]
        return Holdings(text for each in recent if each.turns[0].start > moment for text in each.said)


def _endings(done: list[Action]) -> Iterator[tuple[str, tuple[Action, Value, Action, Value]]]:
    """By id, each thing whose status was seen to go from a live one to an ended one, and stayed there."""
    seen: dict[str, list[tuple[Action, Value]]] = {}
    for action in done:
        if len(action.result) <= LONGEST and len(named := targets(action)) == 1:
            states = [each for each in values(action.result) if each.field in ("status", "state")]
            seen.setdefault(min(named), []).extend((action, each) for each in states[:1])
    for key, states_seen in seen.items():
        live = [each for each in states_seen if not _ENDED.fullmatch(each[1].keys[0])]
        if live and live[-1] is not states_seen[-1]:
            yield key, (*live[-1], *states_seen[-1])


def never_saw(action: Action, value: Value) -> bool:
    """All that the agent was given is known, and the value is not in it."""
    step = action.decided_in
    return bool(step.inputs) and not step.gap and not Holdings(texts(step.inputs)).holds(value)


def source_of(action: Action, value: Value) -> str:
    return (
        f"from tool {action.tool}"
        + (f" ({value.field})" if value.field else "")
        + f", called by {action.turn.agent}"
    )
