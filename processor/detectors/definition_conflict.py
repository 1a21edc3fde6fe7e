"""`definition_conflict`: two agents hold different values or versions of one named thing.

Two departments may each have a `cancellation fee`, so a like name is no alarm by itself. It takes a sign that
the thing is one and that both agents went by it: they judged a case that falls between the two values, or
each used its own value in one line of work.

Bad: one marker's rubric has a pass mark of 40, the other's 50, and both scripts scored 46.
Good: the same two rubrics, and the user asked what changed between them.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.definitions import Definition, Sort, definitions
from seamline.processor.detectors.memory_versions import FIX, versions_apart
from seamline.processor.documents import strings
from seamline.processor.facts import units
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import fold, likeness, name_stems, share, stems, words
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Action, Request, Turn, once_per_request, texts
from seamline.processor.steps import Role, Step

_KIND = FindingKind.DEFINITION_CONFLICT
_MOST_HOLDERS = 12
_HEAD = 300
_INSTRUCTIONS = "its instructions"
_COMPARES = lazy_regex(
    r"\b(?:compar\w+|differ\w+|versus|vs|what(?: has|'s)? changed|old and new|both versions|side by side"
    r"|reconcil\w+|scenarios?|negotiat\w+|vergleich\w*|unterschied\w*|diferen\w+|confront\w+)\b|比较|对比|区别|比較"
)
_OWN_TO_EACH = name_stems("limit cap ceiling maximum max budget quota allowance target minimum")
_OWN_SETTINGS = name_stems("price bid offer word token character retry confidence")
_VERDICT = lazy_regex(
    r"\b(?:within|(?:under|over|below|above)(?= the| polic| \W?\d)|exceed\w*|(?:in)?eligible|qualif\w+"
    r"|approv\w+|reject\w*|refus\w+|den(?:y|ied)|allowed|accept\w+|pass(?:es|ed)?"
    r"|fail\w*|in time|too \w+|fine|enough|suffic\w+|compli\w+"
    r"|dans les|dentro|innerhalb|aprobad\w|genehmigt)\b|符合|超过|批准|通过"
)
_MARKED = lazy_regex(r"(?<![.!?:\n>#*-] )(?<![\n>\"])(?<!^)\b[A-Z][a-z]{2,}|\b[A-Z]{2,}[\w-]*")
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
    def is_applied(self) -> bool:
        return self.definition.value is not None and self.made.holds(self.definition.value)

    @cached_property
    def is_used(self) -> bool:
        """Instructions hold many rules that a given request never calls on."""
        is_looked_up = self.origin != _INSTRUCTIONS
        return is_looked_up or self.is_applied or any(_VERDICT.search(fold(each)) for each in self.made.texts)

    @cached_property
    def heading(self) -> str:
        """What says whose rule it is: the start of its text, and the lines just before it."""
        at = max(0, self.text.find(self.definition.sentence))
        return self.text[: min(at, _HEAD)] + "\n" + self.text[max(_HEAD, at - _HEAD) : at]


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        if len({turn.agent for turn in request.turns}) < 2:
            continue
        found = [*_in_texts(request), *versions_apart(request)]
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
            sources.setdefault(text, (_INSTRUCTIONS, step, None))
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
    measures = [[v for v in Holdings([each.said]).values if v.amounts and v.unit] for each in (one, other)]
    if all(measures):
        return not any(map(Holdings([one.said]).holds, measures[1]))
    first, second = set(words(one.said)), set(words(other.said))
    only_first, only_second = first - second, second - first
    is_otherwise_alike = (
        len(stems(one.said) ^ stems(other.said)) <= len(stems(one.said) & stems(other.said)) + 2
    )
    return is_otherwise_alike and any(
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
    # The user named both: a flight and a hotel.
    asked = stems(" ".join(request.said)) - one.definition.name
    if asked & (_scope(one) - _scope(other)) and asked & (_scope(other) - _scope(one)):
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


@once_per_request
def _last_turn(request: Request) -> Turn:
    return max(request.turns, key=lambda turn: turn.end)


@once_per_request
def _edges(request: Request) -> frozenset[tuple[str, str]]:
    return frozenset(each.edge for each in request.handoffs)


def _is_alarming(request: Request, one: _Held, other: _Held, *, has_case: bool) -> bool:
    name, ours, theirs = one.definition.name, one.definition.value, other.definition.value
    if not ours or not theirs:
        return one.definition.sort is Sort.MEANING
    if one.origin == other.origin == _INSTRUCTIONS:
        # An agent that passes a case up to one with a higher limit is escalating.
        is_upward = ours.amounts < theirs.amounts and (one.turn.agent, other.turn.agent) in _edges(request)
        if len(name) < 2 or name & _OWN_SETTINGS or (is_upward and name & _OWN_TO_EACH):
            return False
    if has_case:
        return one.is_used and other.is_used
    is_one_document = bool(stems(one.heading)) and likeness(stems(one.heading), stems(other.heading)) > 0.6
    return one.is_applied and other.is_applied and (is_one_document or other.asked.holds(ours))


def _judge(request: Request, one: _Held, other: _Held) -> Accusation | None:
    pair, name = (one, other), one.definition.name
    ours, theirs = one.definition.value, other.definition.value
    if ours and theirs:
        noticed = (Holdings([turn.answer]) for turn in (_last_turn(request), other.turn))
        if any(
            each.holds(ours) and each.holds(theirs) and _COMPARES.search(fold(each.texts[0]))
            for each in noticed
        ):
            return None
        if one.asked.holds(ours) and other.asked.holds(theirs):
            return None  # Each was sent to its own value.
    between = _between(one, other) if ours and theirs else None
    is_at_issue = all(share(name, each.asked.stems | each.made.stems) > 0.5 for each in pair)
    if not (between or is_at_issue or (one.is_applied and other.is_applied)):
        return None
    sort = one.definition.sort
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
        Severity.WARNING if _is_alarming(request, one, other, has_case=bool(between)) else Severity.INFO,
        other.turn.agent,
        other.step,
        f"{one.turn.agent} and {other.turn.agent} hold different {sort}s of one named thing.",
        tuple(rows),
        FIX,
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
        alike = (v for v in numbers if _is_in_terms_of(v, unit))
        return next((v for v in alike if low < _in_unit(v, unit) < high), None)

    return case(one) and case(other)


def _is_in_terms_of(value: Value, unit: str) -> bool:
    if not value.unit or not unit:
        return value.unit == unit
    return units.agree(value.unit, unit) or units.convert(1, value.unit, unit) is not None


def _in_unit(value: Value, unit: str) -> float:
    return units.convert(value.amounts[0], value.unit, unit) or value.amounts[0]


def is_explained(conflict: Accusation, accusations: list[Accusation]) -> bool:
    """One of the two is known to be out of date."""
    stale = (each for each in accusations if each.kind == FindingKind.STALE_CONTEXT)
    return any(each.agent in (conflict.edge or ()) and each.severity is not Severity.INFO for each in stale)
