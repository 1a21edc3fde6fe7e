"""Follows one value, phrase or field through a run.

How this works: what was asked becomes one needle or, for a field, one for each value that it held. A change
that analysis found at a hop adds the value on its other side, so either end tells the whole story. Each
needle is then looked for in the run's own texts, since a report lists only so many facts.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from seamline.processor.detectors.accusation import quote
from seamline.processor.documents import document, leaves, spell, strings
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, sentences, squash
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.inquiry.needles import Hit, Needle, ValueNeedle, is_field, needle
from seamline.processor.inquiry.side_effects import is_side_effect
from seamline.processor.inquiry.veil import Veil, is_leak
from seamline.processor.lineage import UNOBSERVED, USER
from seamline.processor.report import Change, Fact, Finding, HandoffReport, Notice
from seamline.processor.runs.model import Handoff, Run, answering, texts
from seamline.processor.settings import Content
from seamline.processor.steps import Mode, Role, Step

_MOST_VALUES = 6
_MOST_SUGGESTIONS = 5
_NEAR = 0.7
_LONGEST_SUGGESTION = 300


class Match(StrEnum):
    """What the question was taken for."""

    VALUE = "value"
    PHRASE = "phrase"
    FIELD = "field"
    NONE = "none"


class Fate(StrEnum):
    ORIGIN = "origin"
    KEPT = "kept"
    CHANGED = "changed"
    DROPPED = "dropped"
    ADDED = "added"
    """The receiver got it, and the sender did not have it."""
    UNKNOWN = "unknown"
    """The sender had it, and the telemetry does not show whether the receiver got it."""
    FETCHED = "fetched"
    """An agent that was not given it had it from a tool."""
    TOOL = "tool"
    ANSWER = "answer"


@dataclass(frozen=True)
class Event:
    fate: Fate
    text: str
    """As it is spelled there."""
    agent: str
    """At a hop, the receiver."""
    span_id: str
    time: int
    field: str = ""
    source: str = ""
    """Of an origin, as in `Fact.origin`."""
    tool: str = ""
    hop: int | None = None
    sender: str = ""
    became: str = ""
    note: str = ""
    """Ours, and never content."""
    accused: bool = False
    """A finding at this hop is about it."""


@dataclass(frozen=True)
class Trail:
    asked: str
    match: Match
    events: tuple[Event, ...] = ()
    """In order of time."""
    findings: tuple[Finding, ...] = ()
    """Those that are about it."""
    suggestions: tuple[str, ...] = ()
    more_values: int = 0
    """How many of a field's values were not followed."""
    notices: tuple[Notice, ...] = ()


class _Text(NamedTuple):
    time: int
    text: str
    source: str
    agent: str
    step: Step


def blame(dossier: Dossier, text: str) -> Trail:
    """`text` is as analysis would have read it, with any email address or secret masked."""
    text = text.strip()
    veil = Veil(dossier, text)
    seen = _texts(dossier.run) if dossier.run else []
    facts = [fact for hop in dossier.report.handoffs for fact in _facts(hop)]
    match, needles = _meant(text, seen, facts) if dossier.content is Content.FULL else _left(text, seen)
    followed = _with_changes(needles[:_MOST_VALUES], dossier.report.handoffs)
    events = _events(dossier, followed, seen)
    if not events and (events := list(_by_field(dossier, text))):
        match = Match.FIELD
    notices = tuple(_notices(dossier, veil, found=bool(events)))
    if not events:
        # A suggestion can be a part of a leaked value, which the veil would not know.
        is_open = dossier.content is Content.FULL and not veil.is_drawn
        near = _suggestions(text, seen if is_open else [], facts)
        near = [each for each in near if veil.label(each) == each][:_MOST_SUGGESTIONS]
        return Trail(text, Match.NONE, suggestions=tuple(near), notices=notices)

    def shown(spelling: str) -> str:
        # The reader knows what they asked for, though not the words around it.
        is_asked = veil(spelling) != spelling and match is not Match.FIELD and needle(text).find(spelling)
        return quote(text if is_asked else veil(spelling))

    return Trail(
        text,
        match,
        tuple(
            replace(each, text=shown(each.text), became=shown(each.became), field=veil.label(each.field))
            for each in events
        ),
        tuple(map(veil.finding, _findings(dossier, followed, events))),
        more_values=len(needles[_MOST_VALUES:]),
        notices=notices,
    )


def _texts(run: Run) -> list[_Text]:
    """Each text where it first shows, earliest first."""
    earliest: dict[str, _Text] = {}
    for each in sorted(_appearances(run), key=lambda each: each.time):
        earliest.setdefault(each.text, each)
    return list(earliest.values())


def _appearances(run: Run) -> Iterator[_Text]:
    for request in run.requests:
        first = request.turns[0]
        for text in request.history + request.said:
            yield _Text(first.start - 1, text, USER, first.agent, first.exchanges[0])
    for turn in run.turns:
        agent = turn.agent
        for action in (action for action in turn.actions if not action.hands_over):
            yield _Text(
                action.start, action.arguments, f"agent {agent}", agent, action.asked_by or action.step
            )
            yield _Text(action.step.end, action.result, f"tool {action.tool}", agent, action.step)
        for step in turn.retrievals:
            yield from (
                _Text(step.end, text, f"store {step.store}", agent, step) for text in texts(step.outputs)
            )
        for step in turn.exchanges:
            for message in step.inputs:
                source = f"the instructions of {agent}" if message.role is Role.SYSTEM else UNOBSERVED
                yield _Text(step.start + 1, message.text, source, agent, step)
            yield from (_Text(step.end, text, f"agent {agent}", agent, step) for text in texts(step.outputs))


def _facts(hop: HandoffReport) -> list[Fact]:
    diff = hop.diff
    return [*(fact for change in diff.changed for fact in change), *diff.dropped, *diff.added, *diff.kept]


def _meant(text: str, seen: list[_Text], facts: list[Fact]) -> tuple[Match, list[Needle]]:
    """A value, or else a field, or else a phrase, or else the one value in that phrase."""
    everything = [*(each.text for each in seen), *(fact.text for fact in facts)]

    def as_value(asked: Needle) -> list[Needle]:
        # The run's own spelling has the unit or the year that the question may lack.
        hit = next(filter(None, map(asked.find, everything)), None)
        own = needle(hit.text) if hit else None
        return [own if isinstance(own, ValueNeedle) else asked] if hit else []

    asked = needle(text)
    if isinstance(asked, ValueNeedle) and (found := as_value(asked)):
        return Match.VALUE, found
    if held := _held_in(text, seen, facts):
        return Match.FIELD, held
    if any(map(asked.find, everything)):
        return Match.PHRASE, [asked]
    within = values(text)
    if len(within) == 1 and not within[0].spelled and (found := as_value(ValueNeedle(within[0]))):
        return Match.VALUE, found
    return Match.NONE, []


def _left(text: str, seen: list[_Text]) -> tuple[Match, list[Needle]]:
    """Of a sealed run: a trace that is not sealed yet still has its values, and a masked one its words."""
    asked = needle(text)
    if f"[{squash(text)}]" in "".join(each.text for each in seen):
        return Match.NONE, []
    return Match.VALUE if isinstance(asked, ValueNeedle) else Match.PHRASE, [asked]


def _held_in(name: str, seen: list[_Text], facts: list[Fact]) -> list[Needle]:
    """One needle for each value of a field, those that a finding is about first."""
    held = [(fact.field, fact.text) for fact in facts if fact.accused]
    held += [(path, spell(leaf)) for each in seen for path, leaf, _ in leaves(document(each.text))]
    held += [(fact.field, fact.text) for fact in facts if fact.kind == "field"]
    named = {path for path in {path for path, _ in held} if is_field(name, path)}
    distinct: dict[str, Needle] = {}
    for path, text in dict.fromkeys(each for each in held if each[0] in named and squash(each[1])):
        found = needle(text, path)
        distinct.setdefault(found.value.keys[0] if isinstance(found, ValueNeedle) else squash(text), found)
    return list(distinct.values())


def _with_changes(needles: list[Needle], hops: Sequence[HandoffReport]) -> list[Needle]:
    changes = [change for hop in hops for change in hop.diff.changed]
    family = list(needles)
    for one in family:  # It grows, so that a change of a change is followed too.
        for change in (change for change in changes if _is_about(one, change)):
            # An ambiguous date, or a number that only changed its unit, fits both sides.
            is_both = all(_is_fact(one, fact) for fact in change)
            for fact in change:
                known = (each.text == fact.text if is_both else _is_fact(each, fact) for each in family)
                if len(family) < 2 * _MOST_VALUES and not any(known):
                    family.append(needle(fact.text, fact.field))
    return family


def _is_fact(one: Needle, fact: Fact) -> bool:
    is_flag = fact.field and fact.text in ("true", "false")
    return bool(one.find(spell({fact.field: fact.text}) if is_flag else fact.text))


def _is_about(one: Needle, change: Change) -> bool:
    return any(_is_fact(one, fact) for fact in change)


def _events(dossier: Dossier, needles: list[Needle], seen: list[_Text]) -> list[Event]:
    events: list[Event] = []
    for one in needles:
        hops = [event for hop in dossier.report.handoffs for event in _at_hop(dossier, hop, one)]
        origin = _origin(one, seen)
        # What was altered on the way has that hop for its origin.
        if origin and not (origin.source == UNOBSERVED and any(one.find(each.became) for each in hops)):
            events.append(origin)
        uses = _uses(dossier.run, one) if dossier.run else ()
        later = [
            each for each in uses if not origin or each.time > origin.time or each.fate is not Fate.FETCHED
        ]
        events += [each for each in (*hops, *later) if not origin or each.time >= origin.time - 1]
    order = list(Fate)
    return sorted(dict.fromkeys(events), key=lambda each: (each.time, each.hop or 0, order.index(each.fate)))


def _origin(one: Needle, seen: list[_Text]) -> Event | None:
    for each in seen:
        if hit := one.find(each.text):
            # What an agent was given comes before the hop that gave it.
            time = min(each.time, each.step.start) if each.time == each.step.start + 1 else each.time
            return Event(Fate.ORIGIN, hit.text, each.agent, each.step.span_id, time, hit.field, each.source)
    return None


def _event(dossier: Dossier, hop: HandoffReport, fate: Fate, text: str, field: str) -> Event:
    handoff = dossier.handoff(hop)
    time = max(handoff.sent_by.end, handoff.opened_by.start) if handoff else hop.received_at or hop.place.end
    span_id = hop.got.span_id if hop.got else hop.place.parent_span_id
    return Event(fate, text, hop.receiver, span_id, time, field, hop=hop.hop, sender=hop.sender)


def _change(dossier: Dossier, hop: HandoffReport, change: Change) -> Event:
    event = _event(dossier, hop, Fate.CHANGED, change.before.text, change.after.field or change.before.field)
    return replace(event, became=change.after.text, accused=change.before.accused or change.after.accused)


def _at_hop(dossier: Dossier, hop: HandoffReport, one: Needle) -> Iterator[Event]:
    if changes := [change for change in hop.diff.changed if _is_about(one, change)]:
        yield from (_change(dossier, hop, change) for change in changes)
        return
    listed = [(fate, fact) for fate, fact in _listed(hop) if _is_fact(one, fact)]
    accused = next(((fate, fact) for fate, fact in listed if fact.accused), None)
    handoff = dossier.handoff(hop)
    # Declared fields are compared exactly, and may be in no message.
    decided = accused or (listed[0] if listed and (not handoff or handoff.fields) else None)
    if decided:
        fate, fact = decided
        hit = one.find(fact.text) or Hit(fact.text)
        yield replace(_event(dossier, hop, fate, hit.text, fact.field), accused=fact.accused)
    elif handoff and (found := _fate(handoff, one, is_compared=hop.unknown is None)):
        fate, hit, note = found
        # Where it is in doubt, the hop's own diff decides, so that the two never disagree.
        is_value = isinstance(one, ValueNeedle)
        said = {each for each, fact in listed if not is_value or fact.kind != "statement"}
        if fate is Fate.DROPPED and Fate.KEPT in said:
            fate, note = Fate.KEPT, "in part, or in another form"
        elif fate is Fate.KEPT and not hit.exact and said == {Fate.DROPPED}:
            fate, hit, note = Fate.DROPPED, Hit(one.text), ""
        if fate is Fate.UNKNOWN and hop.unknown:
            note = hop.unknown.kind.replace("_", " ")
        yield replace(_event(dossier, hop, fate, hit.text, hit.field), note=note)


def _listed(hop: HandoffReport) -> Iterator[tuple[Fate, Fact]]:
    diff = hop.diff
    for fate, facts in ((Fate.KEPT, diff.kept), (Fate.DROPPED, diff.dropped), (Fate.ADDED, diff.added)):
        yield from ((fate, fact) for fact in facts)


def _fate(handoff: Handoff, one: Needle, *, is_compared: bool) -> tuple[Fate, Hit, str] | None:
    had, got = one.among(texts(handoff.had)), one.among(texts(handoff.got))
    if not got:
        return (Fate.DROPPED if is_compared else Fate.UNKNOWN, had, "") if had else None
    is_return = handoff.mode is Mode.RETURN
    if had and (sent := one.among(handoff.payload)):
        got = sent if is_return and any(sent.text in text for text in texts(handoff.got)) else got
    elif is_return and not (handoff.action and one.find(handoff.action.seen or "")):
        return (Fate.KEPT, got, "the receiver had it already") if had else None
    note = "" if got.exact else "rounded or converted" if isinstance(one, ValueNeedle) else "in other words"
    if not one.among([each.text for each in handoff.got if each.role is not Role.SYSTEM]):
        note = "only in the receiver's instructions"
    if had:
        return Fate.KEPT, got, note
    return (Fate.ADDED if is_compared else Fate.UNKNOWN, got, note) if got.exact else None


def _uses(run: Run, one: Needle) -> Iterator[Event]:
    for request in run.requests:
        for action in (action for action in request.actions if not action.hands_over):
            turn, span_id = action.turn, action.step.span_id
            if hit := one.find(action.arguments):
                has = "has" if action.is_known_to_act else "may have"
                note = f"it {has} side effects" if is_side_effect(action) else ""
                note = "the call failed" if action.failure else note if action.ran else "not seen to run"
                yield Event(
                    Fate.TOOL,
                    hit.text,
                    turn.agent,
                    span_id,
                    action.start,
                    hit.field,
                    tool=action.tool,
                    note=note,
                )
            elif (hit := one.find(action.result)) and not one.among(
                texts((action.asked_by or turn.exchanges[0]).inputs)
            ):
                yield Event(
                    Fate.FETCHED, hit.text, turn.agent, span_id, action.step.end, hit.field, tool=action.tool
                )
        last = answering(request)
        if hit := one.find(last.answer, loosely=True):
            step = last.exchanges[-1]
            yield Event(Fate.ANSWER, hit.text, last.agent, step.span_id, step.end, hit.field)


def _by_field(dossier: Dossier, name: str) -> Iterator[Event]:
    """From the report alone, which keeps the names of fields when their content has gone."""
    for hop in dossier.report.handoffs:
        for change in hop.diff.changed:
            if any(is_field(name, fact.field) for fact in change):
                yield _change(dossier, hop, change)
        for fate, fact in _listed(hop):
            if is_field(name, fact.field):
                yield replace(_event(dossier, hop, fate, fact.text, fact.field), accused=fact.accused)


def _findings(dossier: Dossier, needles: list[Needle], events: list[Event]) -> Iterator[Finding]:
    numbers = {each.hop for each in events if each.accused}
    hops = {hop.id for hop in dossier.report.handoffs if hop.hop in numbers}
    for finding in dossier.report.findings:
        quoted = any(one.find(row.value) for one in needles for row in finding.evidence)
        # A leak's evidence is masked, so it is told by where the value came in.
        came_in = is_leak(finding) and any(
            each.fate is Fate.ORIGIN and each.span_id == finding.span_id and each.source != USER
            for each in events
        )
        if quoted or came_in or finding.handoff_id in hops:
            yield finding


def _suggestions(text: str, seen: list[_Text], facts: list[Fact]) -> list[str]:
    """Values, fields and sentences that are spelled nearly so, the nearest first."""
    asked = needle(text)
    key = asked.value.keys[0] if isinstance(asked, ValueNeedle) else squash(text)
    spellings = {squash(fact.field.rpartition(".")[2]): fact.field for fact in facts}
    for each in seen:
        for value in (value for value in values(each.text) if not value.spelled):
            spellings.setdefault(value.keys[0], value.text)
            spellings.setdefault(squash(value.field.rpartition(".")[2]), value.field)
    scores = {
        shown: max(OSA.normalized_similarity(key, other), _NEAR if len(key) > 3 and key in other else 0)
        for other, shown in spellings.items()
        if other and abs(len(other) - len(key)) <= max(len(key), 20)
    }
    if not isinstance(asked, ValueNeedle) and len(key) > 3:
        wanted = fold(text)
        for sentence in (s for each in seen for part in strings(each.text) for s in sentences(part)):
            is_fit = len(wanted) <= len(sentence) <= _LONGEST_SUGGESTION
            if is_fit and (near := fuzz.partial_ratio_alignment(wanted, fold(sentence), score_cutoff=80)):
                start = sentence.rfind(" ", 0, near.dest_start + 1) + 1
                end = (sentence + " ").find(" ", max(near.dest_end - 1, 0))
                scores.setdefault(sentence[start:end].strip(".,;:!?"), near.score / 100 - 0.1)
    near_enough = [shown for shown, score in scores.items() if score >= _NEAR and shown]
    return sorted(near_enough, key=lambda shown: -scores[shown])


def _notices(dossier: Dossier, veil: Veil, *, found: bool) -> Iterator[Notice]:
    report = dossier.report
    yield from veil.notices
    if not report.checked:
        yield from report.notices[:1]
    elif not found:
        yield from {hop.unknown.kind: hop.unknown for hop in report.handoffs if hop.unknown}.values()
