"""`definition_conflict`: two agents hold different values or versions of one named thing.

Two departments may each have a `cancellation fee`, so a like name is no alarm by itself. It takes a sign that
the thing is one and that both agents went by it: they judged a case that falls between the two values, or
each used its own value in one line of work.

Bad: one marker's rubric has a pass mark of 40, the other's 50, and both scripts scored 46.
Good: the same two rubrics, and the user asked what changed between them.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import combinations, islice

from seamline.processor import limits
from seamline.processor.detectors import meanings
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.calendars import calendars_apart
from seamline.processor.detectors.conventions import conventions_apart
from seamline.processor.detectors.definitions import Definition, Sort, may_be_one_term
from seamline.processor.detectors.editions import editions_apart
from seamline.processor.detectors.holders import INSTRUCTIONS, Held, case_between, held_by, of_rivals
from seamline.processor.detectors.masters import masters_apart
from seamline.processor.detectors.memory_versions import FIX, versions_apart
from seamline.processor.detectors.namesakes import (
    are_settings,
    are_their_own,
    are_two_things,
    edges,
    is_one_job,
    scope,
)
from seamline.processor.detectors.periods import periods_apart
from seamline.processor.detectors.scales import scales_apart
from seamline.processor.detectors.yardsticks import rival_rules
from seamline.processor.documents import canonical
from seamline.processor.facts import units
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, share, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Request, answering
from seamline.processor.steps import Mode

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
_TWO_MEANINGS = lazy_regex(
    r"\bdefini[tczr]\w+|\bdefine[sd]?\b|not (?:directly )?comparable|like.for.like|口径|定[义義]"
)


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        if len({turn.agent for turn in request.turns}) < 2:
            continue
        ways = (
            editions_apart,
            calendars_apart,
            conventions_apart,
            scales_apart,
            masters_apart,
            periods_apart,
            _in_texts,
            _in_any_words,
            versions_apart,
        )
        found = [each for way in ways for each in way(request)]
        found = [_as_briefed(request, each) for each in found if not _is_asked_for(request, each)]
        # Two versions of a document differ in many things, and that is one fault.
        found.sort(key=lambda each: each.severity is not Severity.INFO)
        yield from {frozenset(each.edge or ()): each for each in found}.values()


def _as_briefed(request: Request, conflict: Accusation) -> Accusation:
    """Workers side by side get there in any order. The finding is at the one that was briefed later."""
    ends = conflict.edge or ("", "")
    briefs = {
        h.receiver.agent: h for h in request.handoffs if h.mode is Mode.DELEGATE and h.receiver.agent in ends
    }
    if len(briefs) < 2 or briefs[ends[0]].sent_by is not briefs[ends[1]].sent_by:
        return conflict
    order = [(each.tool, canonical(each.text)) for each in briefs[ends[0]].sent_by.outputs]
    written = [(call.tool, canonical(call.arguments)) for end in ends if (call := briefs[end].action)]
    if sum(each in order for each in written) < 2 or order.index(written[0]) <= order.index(written[1]):
        return conflict
    return replace(conflict, agent=ends[0], edge=(ends[1], ends[0]), step=briefs[ends[0]].opened_by)


def _is_asked_for(request: Request, conflict: Accusation) -> bool:
    """In a comparison each worker has its own side. But figures only compare in the same terms."""
    asked = fold(" ".join([*request.said, request.goal]))
    is_built_in = all(each[2] == f"from {INSTRUCTIONS}" for each in conflict.evidence[:2])
    needs_one = conflict.subject == Sort.MEANING or (is_built_in and conflict.edge in edges(request))
    return bool(_COMPARES.search(asked)) and not (needs_one and not _OF_RULES.search(asked))


def _in_texts(request: Request) -> Iterator[Accusation]:
    by_name: dict[Hashable, dict[tuple[str, str], Held]] = {}
    for turn, rules in of_rivals(request.turns, held_by):
        for held in rules:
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
                or are_two_things(request, one, other)
            ):
                continue
            if accusation := _judge(request, one, other):
                yield accusation
                break
    yield from _reworded(request, [held for holders in by_name.values() for held in holders.values()])


def _reworded(request: Request, holders: list[Held]) -> Iterator[Accusation]:
    """Two authors seldom say the same of a term: `a late order`, and `a parcel is late if`."""
    sentences = {(each.turn.agent, each.definition.sentence) for each in holders}
    distinct = {each.definition: each for each in holders if each.definition.sort is Sort.MEANING}
    ordered = sorted(islice(distinct.values(), _MOST_REWORDED), key=lambda each: each.step.start)
    for one, other in combinations(ordered, 2):
        ours, theirs = one.definition, other.definition
        sees_both = {(one.turn.agent, theirs.sentence), (other.turn.agent, ours.sentence)} & sentences
        if ours.name == theirs.name or sees_both or not may_be_one_term(ours, theirs):
            continue
        if _differ(ours, theirs) and not are_two_things(request, one, other):
            yield from filter(None, [_judge(request, one, other)])


def _in_any_words(request: Request) -> Iterator[Accusation]:
    for one, other, is_one_word, names_the_figure, is_one_rule in islice(rival_rules(request), _MOST_HOLDERS):
        pair, has_case = (one, other), bool(case_between(one, other, request.said))
        if are_their_own(request, one, other) or not all(each.is_used or each.is_a_window for each in pair):
            continue
        # Two counts with different windows do not compare, even if each is of its own shop.
        is_measured = all(each.is_a_window for each in pair)
        if not is_measured and are_two_things(request, one, other):
            continue
        asked = stems(" ".join(request.said))
        # The request may be for only one of the two, unless both acted on it.
        has_own_field = not all(each.turn.effects for each in pair) and any(
            asked & scope(a) - stems(b.text) for a, b in (pair, pair[::-1]) if a.origin == INSTRUCTIONS
        )
        is_named = names_the_figure and not is_one_word and not has_own_field
        is_idle = are_settings(request, one, other) or _was_only_routed(request, one, other)
        is_shown = has_case or is_measured or (is_named and not is_idle and is_one_job(request, one, other))
        if is_shown and (accusation := _judge(request, one, other, is_shown=True)):
            accusation = replace(accusation, subject=Sort.MEANING) if is_measured else accusation
            if is_one_rule or (is_measured and not is_one_word):
                yield accusation
                return
            yield replace(accusation, severity=Severity.INFO)


def _was_only_routed(request: Request, one: Held, other: Held) -> bool:
    """The first gave the work away without a word of its own figure, and the second only answered."""
    has_acted = one.turn.effects or other.turn.effects
    if one.origin != INSTRUCTIONS or one.is_applied or one.turn.answer or has_acted:
        return False
    return any(each.sender is one.turn and each.mode is Mode.TRANSFER for each in request.handoffs)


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


def _is_alarming(request: Request, one: Held, other: Held, *, has_case: bool) -> bool:
    name, ours, theirs = one.definition.name, one.definition.value, other.definition.value
    if not ours or not theirs:
        return one.definition.sort is Sort.MEANING
    if one.origin == other.origin == INSTRUCTIONS:
        is_vague = min(len(name), len(other.definition.name)) < 2 and not (one.definition.gist and has_case)
        if (
            is_vague
            or are_their_own(request, one, other)
            or (not has_case and are_settings(request, one, other))
        ):
            return False
    if has_case:
        return one.is_used and other.is_used
    return one.is_applied and other.is_applied and other.asked.holds(ours) and is_one_job(request, one, other)


def _is_settled(request: Request, one: Held, other: Held) -> bool:
    """The reader is given both, or is told that there are two, or one agent came round to the other's."""
    answer = answering(request).answer
    if one.definition.sort is Sort.MEANING and _TWO_MEANINGS.search(fold(answer)):
        return True
    ours, theirs = (_own_figures(a, b) for a, b in ((one, other), (other, one)))
    if not ours or not theirs:
        return False
    if any(all(map(Holdings([text]).holds, ours + theirs)) for text in (answer, other.turn.answer)):
        return True
    for held, own, rival in ((one, ours, theirs), (other, theirs, ours)):
        last = next(turn for turn in reversed(request.turns) if turn.agent == held.turn.agent)
        calls = Holdings(each.arguments for each in last.actions[-limits.LOOK_BACK :])
        could_know = last is not held.turn or (held is other and all(map(held.asked.holds, rival)))
        keeps_its_own = any(map(Holdings([last.answer, *calls.texts]).holds, own))
        if could_know and all(map(calls.holds, rival)) and not keeps_its_own:
            return True
    return False


def _own_figures(held: Held, rival: Held) -> list[Value]:
    shared, figure = Holdings([rival.definition.said]), held.definition.value
    return (
        [figure]
        if figure
        else [v for v in values(held.definition.said) if not (v.spelled or shared.holds(v))]
    )


def _judge(request: Request, one: Held, other: Held, *, is_shown: bool = False) -> Accusation | None:
    pair, name = (one, other), one.definition.name
    ours, theirs = one.definition.value, other.definition.value
    if _is_settled(request, one, other):
        return None
    if ours and theirs and one.asked.holds(ours) and other.asked.holds(theirs):
        return None  # Each was sent to its own value.
    between = case_between(one, other) if ours and theirs else None
    is_at_issue = all(share(each.definition.term or name, each.worked_with) > 0.5 for each in pair)
    is_at_issue = is_at_issue or meanings.splits_a_case(one, other)
    if not (is_shown or between or is_at_issue or (one.is_applied and other.is_applied)):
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
        Severity.WARNING
        if is_shown or _is_alarming(request, one, other, has_case=bool(between))
        else Severity.INFO,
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
