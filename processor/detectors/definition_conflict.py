"""`definition_conflict`: two agents hold different values or versions of one named thing.

Two departments may each have a `cancellation fee`, so a like name is no alarm by itself. It takes a sign that
the thing is one and that both agents went by it: they judged a case that falls between the two values, or
each used its own value in one line of work.

Bad: one marker's rubric has a pass mark of 40, the other's 50, and both scripts scored 46.
Good: the same two rubrics, and the user asked what changed between them.
"""

from collections.abc import Hashable, Iterator
from itertools import combinations, islice

from seamline.processor.detectors import meanings
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.calendars import calendars_apart
from seamline.processor.detectors.conventions import conventions_apart
from seamline.processor.detectors.definitions import Definition, Sort, may_be_one_thing
from seamline.processor.detectors.editions import editions_apart
from seamline.processor.detectors.holders import INSTRUCTIONS, Held, case_between, held_by
from seamline.processor.detectors.memory_versions import FIX, versions_apart
from seamline.processor.detectors.scales import scales_apart
from seamline.processor.documents import strings
from seamline.processor.facts import units
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.words import fold, likeness, name_stems, share, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Request, Turn, once_per_request

_KIND = FindingKind.DEFINITION_CONFLICT
_MOST_HOLDERS = 12
_MOST_REWORDED = 40
_COMPARES = lazy_regex(
    r"\b(?:compar\w+|differ\w+|versus|vs|what(?: has|'s)? changed|old and new|both versions|side by side"
    r"|qui (?:a )?change|que (?:ha )?cambi\w+|que mud\w+|geandert"
    r"|reconcil\w+|scenarios?|negotiat\w+|vergleich\w*|unterschied\w*|diferen\w+|confront\w+)\b|比较|对比"
    r"|区别|比較"
)
_OF_RULES = lazy_regex(
    r"\b(?:both|rules?|polic\w+|versions?|scenari\w+|negotiat\w+|defini\w+|regles?|regeln)\b"
)
_NUMBER = lazy_regex(r"\d+")
_OWN_TO_EACH = name_stems("limit cap ceiling maximum max budget quota allowance target minimum")
_OWN_SETTINGS = name_stems("price bid offer word token character retry confidence")
_AUTHORITY = lazy_regex(
    r"\b(?:approve|authori[sz]e|sign off|handle|issue|grant)\b.*\b(?:up to|under|below)\b"
)
_MARKED = lazy_regex(r"(?<![.!?:\n>#*-] )(?<![\n>\"])(?<!^)\b[A-Z][a-z]{2,}|\b[A-Z]{2,}[\w-]*")


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        if len({turn.agent for turn in request.turns}) < 2:
            continue
        ways = (editions_apart, calendars_apart, conventions_apart, scales_apart, _in_texts, versions_apart)
        found = [each for way in ways for each in way(request)]
        found = [each for each in found if not _is_asked_for(request, each)]
        # Two versions of a document differ in many things, and that is one fault.
        found.sort(key=lambda each: each.severity is not Severity.INFO)
        yield from {frozenset(each.edge or ()): each for each in found}.values()


def _is_asked_for(request: Request, conflict: Accusation) -> bool:
    """In a comparison each worker has its own side. But an agent and its own worker need the same terms."""
    asked = fold(" ".join([*request.said, request.goal]))
    is_built_in = all(each[2] == f"from {INSTRUCTIONS}" for each in conflict.evidence[:2])
    is_one_line = is_built_in and conflict.edge in _edges(request) and not _OF_RULES.search(asked)
    return bool(_COMPARES.search(asked)) and not is_one_line


def _in_texts(request: Request) -> Iterator[Accusation]:
    by_name: dict[Hashable, dict[tuple[str, str], Held]] = {}
    for turn in request.turns:
        for held in held_by(turn):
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
    yield from _reworded(request, [held for holders in by_name.values() for held in holders.values()])


def _reworded(request: Request, holders: list[Held]) -> Iterator[Accusation]:
    """Two authors seldom give one rule the same name. It then takes a case that falls between."""
    sentences = {(each.turn.agent, each.definition.sentence) for each in holders}
    distinct = {each.definition: each for each in holders if each.definition.sort is not Sort.VERSION}
    ordered = sorted(islice(distinct.values(), _MOST_REWORDED), key=lambda each: each.step.start)
    for one, other in combinations(ordered, 2):
        ours, theirs = one.definition, other.definition
        if (
            ours[:2] == theirs[:2]
            or {(one.turn.agent, theirs.sentence), (other.turn.agent, ours.sentence)} & sentences
            or not may_be_one_thing(ours, theirs)
            or not _differ(ours, theirs)
        ):
            continue
        # `Sale items` and `for members` make it the rule for one kind of case, if the user has such a case.
        narrowing = (ours.gist ^ theirs.gist) & (ours.qualifiers | theirs.qualifiers)
        if ours.sort is Sort.VALUE and narrowing & stems(" ".join(request.said)):
            continue
        if ours.value and theirs.value:
            is_settled = Holdings([one.text]).holds(theirs.value) or Holdings([other.text]).holds(ours.value)
            if is_settled or not case_between(one, other):
                continue
        if not _are_two_things(request, one, other) and (accusation := _judge(request, one, other)):
            yield accusation
            return


def _differ(one: Definition, other: Definition) -> bool:
    if one.value and other.value:
        ours, theirs = one.value, other.value
        is_alike = units.agree(ours.unit, theirs.unit) or (
            units.convert(1, ours.unit, theirs.unit) is not None
        )
        return ours.kind is theirs.kind and is_alike and not Holdings([one.sentence]).holds(theirs)
    if one.sort is Sort.VERSION:
        return True
    return meanings.differ(one, other)


def _are_two_things(request: Request, one: Held, other: Held) -> bool:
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
    # Each was sent to its own edition or year.
    ours, theirs = ({*_NUMBER.findall(each.heading)} for each in (one, other))
    if all(
        own & {*_NUMBER.findall(" ".join(each.asked.texts))}
        for each, own in ((one, ours - theirs), (other, theirs - ours))
    ):
        return True
    # Each text is about something that only its own agent was asked about.
    return all(
        (_scope(a) & a.asked.stems) - _scope(b) - b.asked.stems for a, b in ((one, other), (other, one))
    )


def _scope(held: Held) -> frozenset[str]:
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


def _is_alarming(request: Request, one: Held, other: Held, *, has_case: bool) -> bool:
    name, ours, theirs = one.definition.name, one.definition.value, other.definition.value
    if not ours or not theirs:
        return one.definition.sort is Sort.MEANING
    if one.origin == other.origin == INSTRUCTIONS:
        # An agent that passes a case up to one with a higher limit is escalating.
        is_upward = ours.amounts < theirs.amounts and (one.turn.agent, other.turn.agent) in _edges(request)
        both = name | other.definition.name
        is_own = both & _OWN_TO_EACH or _AUTHORITY.search(fold(one.definition.sentence))
        is_vague = min(len(name), len(other.definition.name)) < 2 and not (one.definition.gist and has_case)
        if is_vague or both & _OWN_SETTINGS or (is_upward and is_own):
            return False
    if has_case:
        return one.is_used and other.is_used
    is_one_document = bool(stems(one.heading)) and likeness(stems(one.heading), stems(other.heading)) > 0.6
    is_one_work = {(one.turn.agent, other.turn.agent), (other.turn.agent, one.turn.agent)} & _edges(request)
    has_own_subjects = all(
        (_scope(a) & a.made.stems) - _scope(b) - b.made.stems for a, b in ((one, other), (other, one))
    )
    is_shared = is_one_work and len(name) > 1 and not has_own_subjects and not (one.action or other.action)
    return (
        one.is_applied and other.is_applied and bool(is_one_document or other.asked.holds(ours) or is_shared)
    )


def _judge(request: Request, one: Held, other: Held) -> Accusation | None:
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
    between = case_between(one, other) if ours and theirs else None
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


def is_explained(conflict: Accusation, accusations: list[Accusation]) -> bool:
    """One of the two is known to be out of date."""
    stale = (each for each in accusations if each.kind == FindingKind.STALE_CONTEXT)
    return any(each.agent in (conflict.edge or ()) and each.severity is not Severity.INFO for each in stale)
