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

from seamline.processor.detectors import meanings
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.calendars import calendars_apart
from seamline.processor.detectors.conventions import conventions_apart
from seamline.processor.detectors.definitions import Definition, Sort, may_be_one_thing
from seamline.processor.detectors.editions import editions_apart
from seamline.processor.detectors.holders import INSTRUCTIONS, Held, case_between, held_by, of_rivals
from seamline.processor.detectors.masters import masters_apart
from seamline.processor.detectors.memory_versions import FIX, versions_apart
from seamline.processor.detectors.namesakes import are_settings, are_their_own, are_two_things, edges, scope
from seamline.processor.detectors.periods import periods_apart
from seamline.processor.detectors.scales import scales_apart
from seamline.processor.detectors.yardsticks import rival_rules
from seamline.processor.documents import canonical
from seamline.processor.facts import units
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, likeness, share, stems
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
        if not are_two_things(request, one, other) and (accusation := _judge(request, one, other)):
            yield accusation
            return


def _in_any_words(request: Request) -> Iterator[Accusation]:
    for one, other, is_one_word, names_the_figure in islice(rival_rules(request), _MOST_HOLDERS):
        pair, has_case = (one, other), bool(case_between(one, other, request.said))
        if are_their_own(request, one, other) or not all(each.is_used or each.is_a_window for each in pair):
            continue
        # Two counts with different windows do not compare, even if each is of its own shop.
        is_measured = all(each.is_a_window for each in pair)
        last = Holdings([answering(request).answer])
        if all(each.definition.value and last.holds(each.definition.value) for each in pair) and not has_case:
            continue
        if not is_measured and are_two_things(request, one, other):
            continue
        asked = stems(" ".join(request.said))
        has_own_field = any(
            asked & scope(a) - stems(b.text) for a, b in (pair, pair[::-1]) if a.origin == INSTRUCTIONS
        )
        is_named = (
            names_the_figure and not is_one_word and not has_own_field and _is_one_job(request, one, other)
        )
        is_shown = has_case or is_measured or (is_named and not are_settings(request, one, other))
        if is_shown and (accusation := _judge(request, one, other, is_shown=True)):
            yield replace(accusation, subject=Sort.MEANING) if is_measured else accusation
            return


def _is_one_job(request: Request, one: Held, other: Held) -> bool:
    """Workers that stand side by side, and were each asked about something else, may each have their rule."""
    if {(one.turn.agent, other.turn.agent), (other.turn.agent, one.turn.agent)} & edges(request):
        return True
    asked = stems(" ".join(request.said))
    return not all(asked & a.asked.stems - b.asked.stems for a, b in ((one, other), (other, one)))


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
    is_one_document = bool(stems(one.heading)) and likeness(stems(one.heading), stems(other.heading)) > 0.6
    is_one_work = {(one.turn.agent, other.turn.agent), (other.turn.agent, one.turn.agent)} & edges(request)
    has_own_subjects = all(
        (scope(a) & a.made.stems) - scope(b) - b.made.stems for a, b in ((one, other), (other, one))
    )
    is_shared = is_one_work and len(name) > 1 and not has_own_subjects and not (one.action or other.action)
    return (
        one.is_applied
        and other.is_applied
        and _is_one_job(request, one, other)
        and bool(is_one_document or other.asked.holds(ours) or is_shared)
    )


def _tells_apart(answer: str, one: Held, other: Held) -> bool:
    """The reader is given both meanings, or is told that there are two."""
    said = Holdings([answer])
    figures = [[v for v in values(each.definition.said) if not v.spelled] for each in (one, other)]
    has_both = all(own and all(map(said.holds, own)) for own in figures)
    return has_both or bool(_TWO_MEANINGS.search(fold(answer)))


def _judge(request: Request, one: Held, other: Held, *, is_shown: bool = False) -> Accusation | None:
    pair, name = (one, other), one.definition.name
    ours, theirs = one.definition.value, other.definition.value
    if ours and theirs:
        noticed = (Holdings([turn.answer]) for turn in (answering(request), other.turn))
        if any(
            each.holds(ours) and each.holds(theirs) and _COMPARES.search(fold(each.texts[0]))
            for each in noticed
        ):
            return None
        reply = Holdings([other.turn.answer])
        if other.asked.holds(ours) and reply.holds(ours) and reply.holds(theirs):
            return None  # It was told the other's value, and weighed the two.
        if one.asked.holds(ours) and other.asked.holds(theirs):
            return None  # Each was sent to its own value.
    elif one.definition.sort is Sort.MEANING and _tells_apart(answering(request).answer, one, other):
        return None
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
