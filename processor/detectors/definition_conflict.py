"""`definition_conflict`: two agents hold different values or versions of one named thing.

It is an alarm only where the difference bears on the work: the case at hand falls between the two values, or
the agents each go by their own. Like names in different scopes, and a comparison made on purpose, are healthy.

Bad: one marker's rubric has a pass mark of 40, the other's 50, and both scripts scored 46.
Good: the same two rubrics, and the user asked what changed between them.
"""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice

from seamline.processor import limits
from seamline.processor.declarations import MemoryView, Segment
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.definitions import Definition, Sort, definitions
from seamline.processor.documents import strings
from seamline.processor.facts import units
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import fold, name_stems, share, stems, words
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Action, Request, Turn, once_per_request, texts
from seamline.processor.steps import Role, Step

_KIND = FindingKind.DEFINITION_CONFLICT
_MOST_HOLDERS = 12
_HEAD = 300
_FIX = "keep the definition in one place that both agents read, and pass its version with the work."
_COMPARES = re.compile(
    r"\b(?:compar\w+|differ\w+|versus|vs|what(?: has|'s)? changed|old and new|both versions|side by side"
    r"|reconcil\w+|scenarios?|negotiat\w+|vergleich\w*|unterschied\w*|diferen\w+|confront\w+)\b|比较|对比|区别|比較"
)
_OWN_TO_EACH = name_stems("limit cap ceiling maximum max budget quota allowance target minimum")
_MARKED = re.compile(r"(?<![.!?:\n>#*-] )(?<![\n>\"])(?<!^)\b[A-Z][a-z]{2,}|\b[A-Z]{2,}[\w-]*")
_CONTRARY = [
    (frozenset(one.split()), frozenset(other.split()))
    for one, other in (
        ("gross", "net"),
        ("including includes inclusive", "excluding excludes exclusive"),
        ("calendar", "business working fiscal"),
        ("before", "after"),
        ("mean average", "median"),
    )
]


@dataclass(eq=False)
class _Held:
    turn: Turn
    definition: Definition
    text: str
    origin: str
    step: Step
    action: Action | None = None

    @cached_property
    def asked(self) -> Holdings:
        """What the agent was given to work on."""
        given = texts(self.turn.exchanges[0].inputs, Role.USER, Role.ASSISTANT, Role.CALL)
        return Holdings(text for text in given if text != self.text)

    @cached_property
    def made(self) -> Holdings:
        return Holdings([self.turn.answer, *(each.arguments for each in self.turn.actions)])

    @cached_property
    def heading(self) -> str:
        """What says whose rule it is: the start of its text, and the lines just before it."""
        at = max(0, self.text.find(self.definition.sentence))
        return self.text[: min(at, _HEAD)] + "\n" + self.text[max(_HEAD, at - _HEAD) : at]


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        if len({turn.agent for turn in request.turns}) < 2:
            continue
        found = [*_in_texts(request), *_in_memory(request)]
        if found and not any(_COMPARES.search(fold(text)) for text in (*request.said, request.goal)):
            # Two versions of a document differ in many things, and that is one fault.
            found.sort(key=lambda each: each.severity is not Severity.INFO)
            yield from {frozenset(each.edge or ()): each for each in found}.values()


def _holdings(turn: Turn) -> Iterator[_Held]:
    sources: dict[str, tuple[str, Step, Action | None]] = {}
    for step in turn.retrievals:
        sources.update((text, (f"store {step.store}", step, None)) for text in texts(step.outputs))
    for step in dict.fromkeys([turn.exchanges[0], turn.exchanges[-1]]):
        for text in texts(step.inputs, Role.SYSTEM):
            sources.setdefault(text, ("its instructions", step, None))
    for action in turn.actions[: limits.LOOK_AHEAD]:
        if not action.hands_over and not action.has_effect and not action.failure:
            sources.setdefault(action.result, (f"tool {action.tool}", action.step, action))
    for text, source in sources.items():
        yield from (_Held(turn, each, text, *source) for each in definitions(text))


def _in_texts(request: Request) -> Iterator[Accusation]:
    by_name: dict[Hashable, dict[tuple[str, str], _Held]] = {}
    for turn in request.turns:
        for held in _holdings(turn):
            by_name.setdefault(held.definition[:2], {}).setdefault((turn.agent, held.definition.said), held)
    for holders in by_name.values():
        # One for each value is enough, however many workers hold it.
        firsts = {said: held for (_, said), held in reversed(holders.items())}
        ordered = sorted(islice(firsts.values(), _MOST_HOLDERS), key=lambda each: each.step.start)
        for one, other in combinations(ordered, 2):
            sees_both = any(
                (a.turn.agent, b.definition.said) in holders for a, b in ((one, other), (other, one))
            )
            if (
                sees_both
                or not _differ(one.definition, other.definition)
                or _are_two_things(request, one, other)
            ):
                continue
            if accusation := _judge(request, one, other):
                yield accusation
                break


def _differ(one: Definition, other: Definition) -> bool:
    if one.value and other.value:
        ours, theirs = one.value, other.value
        is_alike = units.agree(ours.unit, theirs.unit) or (
            units.convert(1, ours.unit, theirs.unit) is not None
        )
        return ours.kind is theirs.kind and is_alike and not Holdings([one.sentence]).holds(theirs)
    if one.sort is Sort.VERSION:
        return True
    measures = [
        [v for v in Holdings([each.said]).values if v.kind is ValueKind.NUMBER] for each in (one, other)
    ]
    if all(measures):
        return not any(map(Holdings([one.said]).holds, measures[1]))
    first, second = set(words(one.said)), set(words(other.said))
    only_first, only_second = first - second, second - first
    return any(
        (a & only_first and b & only_second) or (b & only_first and a & only_second) for a, b in _CONTRARY
    )


def _are_two_things(request: Request, one: _Held, other: _Held) -> bool:
    if one.action and other.action:
        if {*strings(one.action.arguments)} != {*strings(other.action.arguments)}:
            return True
        if [v.keys for v in one.action.given.values] != [v.keys for v in other.action.given.values]:
            return True
        # The same source, read again later, has been updated. That is for `stale_context` to judge.
        if one.action.tool == other.action.tool:
            return True
    elif (action := one.action or other.action) and any(each.identifies for each in action.given.values):
        return True  # One customer's own terms may well differ from the general rule.
    if one.step.end <= _last_change(request, one.definition.name) <= other.step.start:
        return True
    marks = [
        {fold(mark) for mark in _MARKED.findall(each.heading) if not units.unit_named(mark)}
        for each in (one, other)
    ]
    if marks[0] - marks[1] and marks[1] - marks[0]:
        return True
    # Each text is about something that only its own agent was asked about.
    return all(
        (_scope(a) & a.asked.stems) - _scope(b) - b.asked.stems for a, b in ((one, other), (other, one))
    )


def _scope(held: _Held) -> frozenset[str]:
    return stems(held.heading) | (name_stems(held.action.tool) if held.action else frozenset())


@once_per_request
def _last_change(request: Request, name: frozenset[str]) -> int:
    changes = (each for each in request.actions if each.has_effect)
    return max(
        (each.start for each in changes if name <= name_stems(each.tool) | each.given.stems), default=0
    )


def _judge(request: Request, one: _Held, other: _Held) -> Accusation | None:
    pair, name = (one, other), one.definition.name
    ours, theirs = one.definition.value, other.definition.value
    if ours and theirs:
        last = max(request.turns, key=lambda turn: turn.end)
        noticed = (Holdings([turn.answer]) for turn in (last, other.turn))
        if any(
            each.holds(ours) and each.holds(theirs) and _COMPARES.search(fold(each.texts[0]))
            for each in noticed
        ):
            return None
        if one.asked.holds(ours) and other.asked.holds(theirs):
            return None  # Each was sent to its own value.
    between = _between(one, other) if ours and theirs else None
    is_at_issue = all(share(name, each.asked.stems | each.made.stems) > 0.5 for each in pair)
    applied = [each for each in pair if each.definition.value and each.made.holds(each.definition.value)]
    if not (between or is_at_issue or len(applied) == 2):
        return None
    sort = one.definition.sort
    bears = bool(between) or len(applied) == 2 or (sort is Sort.MEANING) or (bool(applied) and is_at_issue)
    # An agent that passes a case up to one with a higher limit is escalating.
    is_tiered = (
        one.origin == other.origin == "its instructions"
        and bool(name & _OWN_TO_EACH)
        and bool(ours and theirs and ours.amounts < theirs.amounts)
        and any(each.edge == (one.turn.agent, other.turn.agent) for each in request.handoffs)
    )
    rows = [
        Evidence(f"{each.turn.agent} holds", quote(each.definition.sentence), f"from {each.origin}")
        for each in pair
    ]
    if between:
        rows.append(Evidence("the case", quote(between.text), "falls between the two"))
    rows += [
        Evidence("it answered", quote(each.turn.answer), each.turn.agent) for each in pair if each.turn.answer
    ]
    return Accusation(
        _KIND,
        Severity.WARNING if bears and not is_tiered else Severity.INFO,
        other.turn.agent,
        other.step,
        f"{one.turn.agent} and {other.turn.agent} hold different {sort}s of one named thing.",
        tuple(rows),
        _FIX,
        "The same case comes out differently under each." if between else "",
        edge=(one.turn.agent, other.turn.agent),
        subject=sort,
    )


def _between(one: _Held, other: _Held) -> Value | None:
    """A value of the work that one definition lets through and the other does not. Both agents have one."""
    ours, theirs = one.definition.value, other.definition.value
    if not ours or not theirs or ours.kind is not ValueKind.NUMBER:
        return None
    unit = ours.unit or theirs.unit
    low, high = sorted(_in_unit(each, unit) for each in (ours, theirs))

    def case(held: _Held) -> Value | None:
        looked_up = (
            each.result for each in held.turn.actions[: limits.LOOK_BACK] if each.result != held.text
        )
        seen = (*held.asked.values, *Holdings(looked_up).values)
        numbers = (v for v in seen if v.kind is ValueKind.NUMBER and not v.spelled and not v.identifies)
        alike = (v for v in numbers if bool(v.unit) == bool(unit) and units.agree(v.unit, unit))
        return next((v for v in alike if low < v.amounts[0] < high), None)

    return case(one) and case(other)


def _in_unit(value: Value, unit: str) -> float:
    return units.convert(value.amounts[0], value.unit, unit) or value.amounts[0]


def _in_memory(request: Request) -> Iterator[Accusation]:
    """The last views that two agents declared of one segment have different versions."""
    seen: dict[Hashable, dict[str, list[tuple[Turn, MemoryView, Segment]]]] = {}
    views = sorted(
        ((turn, view) for turn in request.turns for view in turn.memory), key=lambda each: each[1].step.start
    )
    for turn, view in views:
        for segment in (each for each in view.segments if each.id and each.version):
            seen.setdefault(segment[:3], {}).setdefault(turn.agent, []).append((turn, view, segment))
    for holders in seen.values():
        # An agent that saw two versions compared them, or wrote the second.
        if any(len({segment.version for *_, segment in each}) > 1 for each in holders.values()):
            continue
        (first, view, ours), *others = (each[0] for each in holders.values())
        for turn, later, theirs in islice((each for each in others if each[2].version != ours.version), 1):
            apart = (later.step.start - view.step.start) / 1e9
            # Otherwise the first agent may have written the second version itself.
            was_there = theirs.age_seconds is not None and theirs.age_seconds > apart
            at_once = (
                first.caller is not None and first.caller is turn.caller and turn.step.start < first.step.end
            )
            if not was_there and not at_once and first.effects:
                continue
            store = quote(ours.store, 80)
            yield Accusation(
                _KIND,
                Severity.WARNING if was_there or at_once else Severity.INFO,
                turn.agent,
                later.step,
                f"{first.agent} and {turn.agent} decided from different versions of one segment of {store}.",
                (
                    Evidence("segment", quote(ours.id, 80), store),
                    Evidence(f"{first.agent} holds", quote(ours.version, 80), "version"),
                    Evidence(f"{turn.agent} holds", quote(theirs.version, 80), "version"),
                ),
                _FIX,
                edge=(first.agent, turn.agent),
                subject=f"memory {store}",
            )


def is_explained(conflict: Accusation, accusations: list[Accusation]) -> bool:
    """One of the two is known to be out of date."""
    stale = (each for each in accusations if each.kind == FindingKind.STALE_CONTEXT)
    return any(each.agent in (conflict.edge or ()) and each.severity is not Severity.INFO for each in stale)
