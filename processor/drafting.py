"""Drafts contracts from healthy runs.

A term is proposed from what every handoff on an edge showed, and is then held against all of them by the
detectors' own checks. Only names and limits are proposed, never a value.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from seamline.contracts import Contract
from seamline.contracts.contract import COMMITMENT_FIELDS
from seamline.contracts.needs import Need, Sort, plain
from seamline.processor import limits
from seamline.processor.detectors.accusation import Case
from seamline.processor.detectors.attempts import is_fresh_each_time
from seamline.processor.detectors.broken_terms import broken_terms, commitment_of, documents_of
from seamline.processor.detectors.budget_exceeded import Meter
from seamline.processor.detectors.catalogue import DETECTORS
from seamline.processor.detectors.covering import sent_at
from seamline.processor.detectors.sides import Side, Sides, facts_in, is_distinct, is_prose
from seamline.processor.documents import document, leaves, spell
from seamline.processor.facts.value import ValueKind
from seamline.processor.facts.values import values
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import FindingKind
from seamline.processor.settings import Settings
from seamline.processor.snapshots import is_stub, readable, type_of
from seamline.processor.steps import Mode, StepKind

LIMIT_FACTOR = 4
"""Seeing that something never happens takes this many times more runs than seeing that it always does."""

_HEADROOM = 2
_LEAST = {"hops": 4, "tokens": 1000, "retries": 3, "seconds": 60}
_MOST_FIELDS = 8
_PRIVATE_KINDS = ("secret", "card", "iban", "ssn")
_JSON_TYPES = ("string", "number", "boolean", "array", "object", "null")
# A key with a capital first or a digit in it may be data: a name or an id that a map is keyed by.
_FIELD_NAME = lazy_regex(r"[a-z][A-Za-z_]{0,63}")


class Term(NamedTuple):
    key: str
    value: Any
    """One entry, where the key takes a list."""
    runs: int
    reason: str
    is_limit: bool = False


class Draft(NamedTuple):
    edge: str
    runs: int
    terms: list[Term]


class _Seen(NamedTuple):
    case: Case
    sides: Sides


def drafts(cases: Sequence[Case]) -> list[Draft]:
    by_edge: dict[tuple[str, str], list[_Seen]] = {}
    for case in cases:
        for request in case.run.requests:
            for handoff in request.handoffs:
                sender, receiver = (name.casefold() for name in handoff.edge)
                by_edge.setdefault((sender, receiver), []).append(_Seen(case, Sides(request, handoff)))
    edges = [seen for edge, seen in by_edge.items() if all(map(_can_be_named, edge))]
    found = [*map(_for_edge, edges), *_routes(edges), _budget(cases)]
    return [each for each in found if each.terms]


def _can_be_named(agent: str) -> bool:
    return agent == agent.strip() != "" and agent.isprintable() and not re.search("->|→", agent)


def _pattern(agent: str) -> str:
    """It fits this name alone, and the config takes no part of it for a variable."""
    return re.sub(r"[*?\[$]", r"[\g<0>]", agent)


def _runs(seen: Iterable[_Seen]) -> int:
    return len({each.case.run for each in seen})


def _for_edge(seen: list[_Seen]) -> Draft:
    edge = " -> ".join(map(_pattern, seen[0].sides.handoff.edge))

    def holds(term: Term) -> bool:
        contract = Contract(edge, **{term.key: term.value})
        if term.key not in ("checkpoint", "next_phase"):
            return not any(any(broken_terms(contract, each.sides)) for each in seen)
        kind = FindingKind.MISSED_CHECKPOINT if term.key == "checkpoint" else FindingKind.HANDOFF_UNRECEIVED
        settings = Settings(contracts=(contract,))
        cases = {each.case.run: each.case for each in seen}.values()
        return not any(any(DETECTORS[kind](replace(case, settings=settings))) for case in cases)

    fields = [term for term in _fields(seen) if holds(term)][:_MOST_FIELDS]
    rest = [*_schema(seen), *_kept_back(seen), *_commitment(seen), *_checkpoint(seen), *_next_phase(seen)]
    return Draft(edge, _runs(seen), [*fields, *filter(holds, rest)])


def _data_words(sides: Sides) -> set[str]:
    """Words that were values in this run. A key that is one of them is data too."""
    texts = [*sides.request.said, *sides.held.texts, *sides.sent.texts]
    names = (each.text for text in texts for each in values(text) if each.kind is ValueKind.NAME)
    scalars = (
        each for each in (*sides.held.legible.scalars, *sides.sent.legible.scalars) if type(each) is str
    )
    return {plain(word) for name in names for word in name.split()} | set(map(plain, scalars))


def _is_name(key: Any, data: set[str]) -> bool:
    return isinstance(key, str) and bool(_FIELD_NAME.fullmatch(key)) and plain(key) not in data


def _fields(seen: list[_Seen]) -> list[Term]:
    """Those that the receiver went on to use come first."""
    shown = [each for each in seen if each.sides.got and not each.sides.got.has_stubs]
    arrived = [_arrived(each.sides) for each in shown]
    always = [name for name in arrived[0] if all(name in each for each in arrived)] if arrived else []
    used = {name for name in always if all(each[name] for each in arrived)}
    return [
        Term("must_arrive", name, _runs(shown), "arrived, and reached a tool," if name in used else "arrived")
        for name in sorted(always, key=lambda name: name not in used)
    ]


def _arrived(sides: Sides) -> dict[str, bool]:
    """The fields whose values came through, and whether the receiver gave each to a tool."""
    handoff, data = sides.handoff, _data_words(sides)
    is_return = handoff.mode is Mode.RETURN
    used = Side(each.arguments for each in handoff.receiver.actions if each.start >= sent_at(handoff))
    found: dict[str, bool] = {}
    taken: set[str] = set()
    for text in (*sides.sent.texts, *reversed(sides.held.texts), *sides.upstream.texts):
        for path, leaf, _ in list(leaves(document(readable(text))))[: limits.PARTS]:
            keys = path.split(".")[-2:]
            name = ".".join(keys)
            if not all(_is_name(key, data) for key in keys) or not _is_telling(name, leaf):
                continue
            # One value under two names is one term.
            if spell(leaf) in taken or not (sides.brought if is_return else sides.got or Side(())).holds(
                name, leaf
            ):
                continue
            is_used = used.holds(name, leaf)
            # Shared history brings everything. A field is meant only if it was written down or used.
            if is_used or sides.sent.holds(name, leaf):
                taken.add(spell(leaf))
                found[name] = found.get(name, False) or is_used
    return found


def _is_telling(name: str, leaf: Any) -> bool:
    if not is_distinct(leaf) or is_prose(spell(leaf)):
        return False
    return any(
        each.kind is not ValueKind.FIELD and not is_fresh_each_time(each) for each in facts_in(name, leaf)
    )


def _schema(seen: list[_Seen]) -> Iterator[Term]:
    shown = [
        (each, found[0]) for each in seen if (found := documents_of(each.sides)) and not is_stub(found[0])
    ]
    objects = [found for _, found in shown]
    if not objects or not all(isinstance(each, dict) for each in objects):
        return
    data = set[str]().union(*(_data_words(each.sides) for each, _ in shown))
    names = [key for key in objects[0] if _is_name(key, data) and all(key in each for each in objects)]
    properties = {}
    for name in names:
        types = sorted({type_of(each[name]) for each in objects})
        if types != ["null"] and set(types) <= set(_JSON_TYPES):
            properties[name] = {"type": types if types[1:] else types[0]}
    if properties:
        schema = {"type": "object", "required": list(properties), "properties": properties}
        yield Term("schema", schema, _runs(each for each, _ in shown), "held")


def _kept_back(seen: list[_Seen]) -> Iterator[Term]:
    for kind in _PRIVATE_KINDS:
        need = Need(Sort.KIND, kind, "")
        if runs := _runs(each for each in seen if each.sides.got and each.sides.held.legible.shows(need)):
            yield Term("must_not_arrive", f"kind:{kind}", runs, "the sender had one, and kept it back,")


def _commitment(seen: list[_Seen]) -> Iterator[Term]:
    made = [(each, commitment_of(each.sides)) for each in seen if each.sides.handoff.sending]
    for name in COMMITMENT_FIELDS:
        if runs := _runs(each for each, commitment in made if commitment and commitment.get(name)):
            yield Term("commitment", name, runs, "filled")


def _checkpoint(seen: list[_Seen]) -> Iterator[Term]:
    handoff = seen[0].sides.handoff
    before = [each for each in handoff.sender.checkpoints if each.step.end <= sent_at(handoff)]
    if before and _FIELD_NAME.fullmatch(before[-1].name.replace("-", "_")):
        yield Term("checkpoint", before[-1].name, _runs(seen), "approved first")


def _next_phase(seen: list[_Seen]) -> Iterator[Term]:
    request, handoff = seen[0].sides.request, seen[0].sides.handoff
    onward = [request.handoffs[at].receiver.agent for at in request.passed_on.get(handoff.receiver, ())]
    if handoff.mode is not Mode.RETURN and len(onward) == 1 and _can_be_named(onward[0]):
        yield Term("next_phase", _pattern(onward[0]), _runs(seen), "followed", is_limit=True)


def _routes(edges: list[list[_Seen]]) -> Iterator[Draft]:
    by_sender: dict[str, list[_Seen]] = {}
    for each in (each for seen in edges for each in seen if each.sides.handoff.mode is not Mode.RETURN):
        by_sender.setdefault(each.sides.handoff.sender.agent.casefold(), []).append(each)
    for seen in by_sender.values():
        sender = seen[0].sides.handoff.sender.agent
        requests = {each.sides.request for each in seen}
        hops = (hop for request in requests for hop in request.handoffs if hop.mode is not Mode.RETURN)
        receivers = sorted(
            {hop.receiver.agent for hop in hops if hop.sender.agent.casefold() == sender.casefold()}
        )
        if all(map(_can_be_named, receivers)):
            term = Term(
                "receivers", list(map(_pattern, receivers)), _runs(seen), "no other receiver", is_limit=True
            )
            yield Draft(f"{_pattern(sender)} -> *", _runs(seen), [term])


def _budget(cases: Sequence[Case]) -> Draft:
    cases = [case for case in cases if case.run.handoffs]
    most = dict.fromkeys(_LEAST, 0.0)
    for case in cases:
        meter = Meter(case)
        for request in case.run.requests:
            for name in most:
                most[name] = max(most[name], *(each.used for each in meter.usage(request, name)), 0)
    if not most["tokens"] or not any(s.kind is StepKind.MODEL for case in cases for s in case.run.tree.steps):
        del most["tokens"]
    budget = {name: max(_LEAST[name], _rounded_up(used * _HEADROOM)) for name, used in most.items()}
    reason = "at most half of each was used"
    return Draft(
        "* -> *", len(cases), [Term("budget", budget, len(cases), reason, is_limit=True)] * bool(cases)
    )


def _rounded_up(amount: float) -> int:
    """To two digits."""
    step: int = 10 ** max(0, len(str(int(amount))) - 2)
    return math.ceil(amount / step) * step
