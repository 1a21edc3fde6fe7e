"""`contract_violation`: a handoff lacks what its contract requires, or carries what it bars.

A hop has one finding, which lists every field and says where each went wrong. What an earlier hop already
lost is that hop's fault alone.

Bad: the contract requires `budget`, the sender looked it up, and the brief leaves it out.
Good: the tool gave `1250.0`, and the brief says "$1,250".
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from seamline.contracts import Breach, Rule
from seamline.contracts.needs import Contents, plain
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.broken_terms import Broken, Where, broken_terms, where_missing
from seamline.processor.detectors.covering import (
    Agreement,
    agreed,
    found_at_send,
    kind_of,
    listed,
    row_for,
    stops,
    undelivered,
)
from seamline.processor.detectors.sides import Sides, facts_in
from seamline.processor.documents import spell
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import statements
from seamline.processor.facts.values import values
from seamline.processor.field_diff import field_fact
from seamline.processor.lineage import USER
from seamline.processor.report import Change, Evidence, Fact, FindingKind, Severity
from seamline.processor.runs.model import Handoff, Request, Turn
from seamline.processor.snapshots import Field, is_stub

_KIND = FindingKind.CONTRACT_VIOLATION
_ROWS = 20
_WORDS = {
    Rule.MISSING: "missing",
    Rule.MISTYPED: "of the wrong type",
    Rule.INVALID: "not valid",
    Rule.FORBIDDEN: "not allowed",
    Rule.COMMITMENT: "not filled",
}

_Key = tuple[Rule, str]


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        yield from stops(request, _KIND)
        yield from _at_hops(case, request)
        yield from _never_taken_up(case, request)


def lists(violation: Accusation, loss: Accusation) -> bool:
    """Whether a violation already tells of all that a loss at its hop is about."""
    facts = [*violation.lost, *(change.before for change in violation.changed)]
    fields, held = {plain(each.field) for each in facts} - {""}, Holdings(each.text for each in facts)

    def is_told(fact: Fact) -> bool:
        found = [each for each in values(fact.text) if not each.spelled]
        is_held = all(map(held.holds, found)) if found else held.quotes(fact.text)
        return plain(fact.field) in fields or is_held

    return bool(facts and loss.lost) and all(map(is_told, loss.lost))


def only_misses(violation: Accusation, altered: Accusation) -> bool:
    """Whether all that a violation lacks is what `value_changed` shows was replaced, which says more."""
    replaced = Holdings(change.before.text for change in altered.changed)
    found = [value for fact in violation.lost for value in values(fact.text)]
    one_field = len(violation.evidence) == 2
    return one_field and bool(found) and not violation.changed and all(map(replaced.holds, found))


def _at_hops(case: Case, request: Request) -> Iterator[Accusation]:
    agreements = {each.handoff: each for each in agreed(case, request)}
    inherited: dict[Turn, set[_Key]] = {}
    for handoff in request.handoffs if agreements else ():
        before = inherited.get(handoff.sender, set())
        sides = Sides(request, handoff)
        found = _broken(agreements[handoff], sides) if handoff in agreements else {}
        inherited[handoff.receiver] = {*inherited.get(handoff.receiver, ()), *before, *found}
        if new := [each for key, each in found.items() if key not in before or not _is_passed_on(each)]:
            yield _accuse(case, sides, new)


def _is_passed_on(broken: Broken) -> bool:
    """Whether the sender only handed on the fault that it was given."""
    if broken.breach.rule is Rule.MISSING:
        return broken.where is Where.NEVER_HAD
    return broken.breach.rule in (Rule.MISTYPED, Rule.INVALID) and broken.where is Where.AS_SENT


def _broken(agreement: Agreement, sides: Sides) -> dict[_Key, Broken]:
    ours = [each for contract in agreement.contracts for each in broken_terms(contract, sides)]
    theirs = [Broken(each, _where(each, sides, at_send=True)) for each in agreement.at_send]
    theirs += [
        Broken(each, _where(each, sides, at_send=False))
        for each in agreement.at_arrival
        if not _has_come(each, sides)
    ]
    found: dict[_Key, Broken] = {}
    for each in ours + theirs:
        if kind_of(each.breach) == _KIND:
            found.setdefault((each.breach.rule, plain(each.breach.field)), each)
    # A null in a required field is both, to a schema and to must_arrive.
    return {
        (rule, field): each
        for (rule, field), each in found.items()
        if rule not in (Rule.MISTYPED, Rule.INVALID) or (Rule.MISSING, field) not in found
    }


def _has_come(breach: Breach, sides: Sides) -> bool:
    """The receiver found a field missing, and the diff shows that it only holds it in another layout."""
    fields = sides.handoff.fields
    if breach.rule is not Rule.MISSING or not fields or not plain(breach.field):
        return False
    touched = (*fields.dropped, *fields.unknown, *(before for before, _ in fields.changed))
    is_kept = bool(sides.sent.named.values(breach.field)) and not sides.sent.hides_fields
    return is_kept and not any(_is_within(each, breach.field) for each in touched)


def _where(breach: Breach, sides: Sides, *, at_send: bool) -> Where:
    sent = sides.sent.named.values(breach.field) if plain(breach.field) else []
    if breach.rule is Rule.MISSING:
        return Where.LOST if sent and not at_send else where_missing(breach.field, sides)
    if at_send or not sides.got or not plain(breach.field):
        return Where.AS_SENT
    if breach.rule is Rule.FORBIDDEN:
        return Where.AS_SENT if sent else Where.CARRIED
    return Where.CHANGED if sent and sent != sides.got.named.values(breach.field) else Where.AS_SENT


def _accuse(case: Case, sides: Sides, found: list[Broken]) -> Accusation:
    handoff = sides.handoff
    breaches = [each.breach for each in found]
    rows = [Evidence(_name(breach), quote(breach.detail), where.value) for breach, where, *_ in found[:_ROWS]]
    changed = [change for each in found for change in _changes(case, handoff, each)]
    lost = [fact for each in found for fact in _losses(case, sides, each)]
    altered = {change.before.field for change in changed}
    on_the_way = any(each.where in (Where.LOST, Where.CHANGED) for each in found)
    if on_the_way:
        fix = f"look at the code between the two agents, and at how {handoff.receiver.agent} binds its input."
    elif all(each.rule is Rule.FORBIDDEN for each in breaches):
        fix = f"filter what {handoff.receiver.agent} is given, history and shared state included."
    else:
        fix = f"have {handoff.sender.agent} send what the contract asks for, as fields."
    return Accusation(
        _KIND,
        Severity.ERROR if any(each.is_sure for each in found) else Severity.WARNING,
        handoff.receiver.agent,
        handoff.anchors[1],
        f"The handoff to {handoff.receiver.agent} breaks its contract: {_summary(breaches)}.",
        (*rows, Evidence("contract", "", listed(each.contract for each in breaches))),
        fix,
        _consequence(handoff),
        handoff,
        subject=",".join(sorted({each.field for each in breaches})),
        lost=tuple(fact for fact in dict.fromkeys(lost) if fact.field not in altered),
        changed=tuple(dict.fromkeys(changed)),
    )


def _never_taken_up(case: Case, request: Request) -> Iterator[Accusation]:
    for turn, sending, _ in undelivered(case, request):
        if breaches := found_at_send(sending, _KIND):
            yield Accusation(
                _KIND,
                Severity.ERROR,
                turn.agent,
                sending.step,
                f"The message to {sending.recipient} breaks its contract: {_summary(breaches)}.",
                tuple(map(row_for, breaches[:_ROWS])),
                f"have {turn.agent} send what the contract asks for, as fields.",
                edge=(turn.agent, sending.recipient),
                subject=",".join(sorted({each.field for each in breaches})),
            )


def _name(breach: Breach) -> str:
    return quote(breach.field, 80) or "the payload"


def _summary(breaches: list[Breach]) -> str:
    parts = []
    for rule, words in _WORDS.items():
        if names := list(dict.fromkeys(_name(each) for each in breaches if each.rule is rule)):
            parts.append(f"{listed(names)} {'is' if len(names) == 1 else 'are'} {words}")
    return "; ".join(parts)


def _consequence(handoff: Handoff) -> str:
    done = [each for each in handoff.receiver.effects if each.start >= handoff.anchors[1].start]
    return f"{handoff.receiver.agent} then ran tool {done[0].tool}." if done else ""


def _is_within(field: Field, name: str) -> bool:
    """Whether it is the named field, or lies inside it."""
    keys = [plain(step) for step in field.path if isinstance(step, str)]
    spans = ((start, end) for end in range(len(keys) + 1) for start in range(end))
    return any("".join(keys[start:end]) == plain(name) for start, end in spans)


def _changes(case: Case, handoff: Handoff, broken: Broken) -> Iterator[Change]:
    for before, after in handoff.fields.changed if handoff.fields else ():
        if _is_within(before, broken.breach.field):
            sender, receiver = handoff.edge
            arrived = field_fact(after, case.lineage, receiver, accused=True)
            yield Change(
                field_fact(before, case.lineage, sender, accused=True),
                replace(arrived, origin=f"agent {receiver}"),
            )


def _losses(case: Case, sides: Sides, broken: Broken) -> list[Fact]:
    handoff, name = sides.handoff, broken.breach.field
    if broken.where not in (Where.NEVER_SENT, Where.LOST, Where.CHANGED) or not plain(name):
        return []
    if broken.phrase:
        return _sentences_with(broken.phrase, sides)
    if handoff.fields:
        dropped = [each for each in handoff.fields.dropped if _is_within(each, name)]
        return [
            field_fact(each, case.lineage, handoff.sender.agent, accused=True) for each in dropped[:_ROWS]
        ]
    held = sides.sent.named.values(name) or sides.held.named.values(name) or sides.upstream.named.values(name)
    facts = []
    for value in (each for each in held[-_ROWS:] if not is_stub(each)):
        found = [each for each in facts_in(name, value) if not (sides.got and sides.got.holdings.holds(each))]
        whole = Fact("field", quote(spell(value)), name, f"agent {handoff.sender.agent}", True)
        facts += [case.accused(each) for each in found[:_ROWS]] or [whole]
    return facts


def _sentences_with(phrase: str, sides: Sides) -> list[Fact]:
    said = [(text, USER) for text in sides.request.said]
    said += [(text, f"agent {sides.handoff.sender.agent}") for text in sides.sent.texts]
    sentences = ((each.text, origin) for text, origin in said for each in statements(text))
    found = (
        Fact("statement", text, "", who, True) for text, who in sentences if Contents(text).spells(phrase)
    )
    return list(islice(found, 1))
