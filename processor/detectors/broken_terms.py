"""The terms about content that a handoff breaks. What the telemetry cannot show is not broken."""

import copy
from collections.abc import Iterator
from dataclasses import asdict
from enum import StrEnum
from typing import Any, NamedTuple

from seamline.contracts import Breach, Contract, Rule
from seamline.contracts.checking import commitment_breaches, schema_breaches
from seamline.contracts.kinds import KINDS
from seamline.contracts.needs import Need, Sort, plain
from seamline.contracts.schemas import Place
from seamline.processor import limits
from seamline.processor.detectors.sides import Side, Sides, facts_in, is_prose
from seamline.processor.documents import MAX_DEPTH, document, leaves, parse, spell
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.snapshots import FieldDiff, fields_of, is_stub, type_of
from seamline.processor.steps import Mode

_MASKED = lazy_regex(r"\*\*\*[0-9a-f]{8}[@%]|\[secret [0-9a-f]{8}\]")
_MASKED_KINDS = ("email", "secret", "card")
_SAMPLES: dict[str, Any] = {"string": "", "number": 0, "boolean": False, "array": [], "object": {}}
_GONE = object()


class Where(StrEnum):
    NEVER_HAD = "the sender did not have it"
    NEVER_SENT = "the sender had it, and never sent it"
    LOST = "sent, and lost on the way"
    CHANGED = "changed on the way"
    AS_SENT = "as the sender sent it"
    CARRIED = "not in the payload; it came with the history or the state"


class Broken(NamedTuple):
    breach: Breach
    where: Where
    is_sure: bool = True
    """False where words were looked for in prose, which may have others for them."""
    phrase: str = ""


def broken_terms(contract: Contract, sides: Sides) -> Iterator[Broken]:
    if contract.shape:
        yield from _off_schema(contract, sides)
    for entry, need in zip(contract.must_arrive, contract.needed, strict=True):
        # Masking has replaced what such a phrase would match.
        if need.sort is Sort.PHRASE and any(KINDS[kind](entry) for kind in _MASKED_KINDS):
            continue
        if lack := (_field_lacking if need.sort is Sort.FIELD else _words_lacking)(need, sides):
            breach = Breach(contract.name, Rule.MISSING, need.label, "must arrive")
            yield Broken(breach, *lack, need.text if need.sort is Sort.PHRASE else "")
    for need in contract.barred:
        if _has_arrived(need, sides.brought, sides):
            where = Where.AS_SENT if _has_arrived(need, sides.sent, sides) else Where.CARRIED
            yield Broken(Breach(contract.name, Rule.FORBIDDEN, need.label, "must not arrive"), where)
    if contract.commitment and (commitment := commitment_of(sides)) is not None:
        yield from (Broken(each, Where.AS_SENT) for each in commitment_breaches(contract, commitment))


def where_missing(field: str, sides: Sides) -> Where:
    """For a field that the payload lacks."""
    return Where.NEVER_SENT if plain(field) and sides.held.named.values(field) else Where.NEVER_HAD


def commitment_of(sides: Sides) -> dict[str, Any] | None:
    """An inferred handoff can spell one in the fields of its payload."""
    if not (sending := sides.handoff.sending):
        objects = [each for each in documents_of(sides) if isinstance(each, dict) and each]
        return objects[0] if objects else None
    fields = fields_of(document(sides.declared))
    if sending.step.gap or any(is_stub(value) and len(value) == 1 for _, value in fields):
        return None  # With content off, a commitment is not recorded.
    return asdict(sending.commitment) if sending.commitment else {}


def documents_of(sides: Sides) -> list[Any]:
    """What a schema may be meant for: the payload, JSON in its one argument, or the state of a graph."""
    handoff = sides.handoff
    if sides.declared:
        return [document(sides.declared)]
    if handoff.gap or handoff.sending:
        return []
    found = [document(text) for text in handoff.payload]
    if handoff.action and handoff.mode is not Mode.RETURN and handoff.action.arguments == "{}":
        found.append({})
    found += [parse(*each.values()) for each in found if isinstance(each, dict) and len(each) == 1]
    if handoff.mode is not Mode.RETURN and handoff.receiver.step.state_in:
        found.append(document(handoff.receiver.step.state_in))
    return sorted(found, key=lambda each: not isinstance(each, dict | list))


def _off_schema(contract: Contract, sides: Sides) -> Iterator[Broken]:
    results = [(_against_schema(contract, each), each) for each in documents_of(sides)]
    if not results:
        return
    # It is meant for whichever comes nearest. Being of another type altogether is the furthest.
    breaches, sent = min(results, key=lambda each: (any(not b.field for b in each[0]), len(each[0])))
    is_state = not sides.declared and sent == document(sides.handoff.receiver.step.state_in)
    written = Side([sides.handoff.sender.step.state_out] if is_state else [])
    for each in breaches:
        now = Side([spell(sent)]).named.values(each.field) if is_state and plain(each.field) else []
        if plain(each.field) and (before := written.named.values(each.field)) and before != now:
            yield Broken(each, Where.CHANGED if now else Where.LOST)
        else:
            yield Broken(
                each, where_missing(each.field, sides) if each.rule is Rule.MISSING else Where.AS_SENT
            )
    diff = sides.handoff.fields
    if diff and (diff.dropped or diff.changed) and sides.declared and not is_stub(sent):
        for each in _against_schema(contract, _as_arrived(sent, diff)):
            if each not in breaches:
                yield Broken(each, Where.LOST if each.rule is Rule.MISSING else Where.CHANGED)


def _against_schema(contract: Contract, content: Any) -> list[Breach]:
    hidden: dict[Place, bool] = {}

    def bare(value: Any, place: Place) -> Any:
        if is_stub(value):
            hidden[place] = type_of(value) in _SAMPLES
            return _SAMPLES.get(type_of(value))
        if isinstance(value, dict | list) and len(place) >= MAX_DEPTH:
            hidden[place] = True
            return type(value)()
        if isinstance(value, dict):
            named = {str(key): item for key, item in value.items()}
            if _MASKED.search(" ".join(named)):
                hidden[place] = True
            return {key: bare(item, (*place, key)) for key, item in named.items()}
        if isinstance(value, list):
            return [bare(item, (*place, index)) for index, item in enumerate(value)]
        if isinstance(value, str) and _MASKED.search(value):
            hidden[place] = not value.startswith("[secret ")  # A card's number becomes text.
        return value

    return schema_breaches(contract, bare(content, ()), hidden)


def _as_arrived(sent: Any, diff: FieldDiff) -> Any:
    """The payload with what befell it. The receiver's state may hold more, and under keys of its own."""
    root = {"": copy.deepcopy(sent)}
    edits = [(each.path, _GONE) for each in diff.dropped] + [
        (old.path, new.value) for old, new in diff.changed
    ]
    for path, value in edits:
        holders: list[Any] = [root]
        steps: Place = ("", *path)
        try:
            for step in steps[:-1]:
                holders.append(holders[-1][step])
            holders[-1][steps[-1]]
        except (LookupError, TypeError):
            continue  # The sender had it, and it was not in the payload.
        if value is not _GONE:
            holders[-1][steps[-1]] = value
            continue
        for holder, step in zip(holders[:0:-1], steps[:0:-1], strict=True):
            if not isinstance(holder, dict):
                break
            del holder[step]
            if holder:
                break
    return root[""]


def _field_lacking(need: Need, sides: Sides) -> tuple[Where, bool] | None:
    field = need.text
    # With the receiver unseen, a declared payload is the most that it can have been given.
    got = sides.got or (sides.sent if sides.declared else None)
    if not got or got.hides_fields:
        return None
    sent, named = sides.sent.named.values(field), got.named.values(field)
    wanted = sent or sides.held.named.values(field) or sides.upstream.named.values(field)
    if not wanted:
        # Nobody had it by name. Prose may still hold it, as "order A-1001" holds an order's id.
        is_exact = isinstance(document(sides.declared), dict) or not got.has_prose
        is_there = named or got.named.labels(field) or sides.sent.hides_fields
        return (Where.NEVER_HAD, True) if is_exact and not is_there else None
    if (named and not sent) or got.has_stubs or any(map(is_stub, wanted)):
        return None
    # All that was sent must arrive. Of what was looked up, the sender may have chosen one.
    arrived = [got.holds(field, value) for value in wanted[-limits.PARTS :]]
    if all(arrived) if sent else any(arrived):
        return None
    is_sure = not got.has_prose or all(_is_exact(field, value) for value in wanted[-limits.PARTS :])
    if sent:
        return Where.CHANGED if named else Where.LOST, is_sure
    if any(sides.sent.holds(field, value) for value in wanted[-limits.PARTS :]):
        return Where.LOST, is_sure
    had = any(sides.held.holds(field, value) for value in wanted[-limits.PARTS :])
    return Where.NEVER_SENT if had else Where.NEVER_HAD, is_sure


def _is_exact(field: str, value: Any) -> bool:
    facts = facts_in(field, value)
    return bool(facts) and not is_prose(spell(value)) and all(f.identifies or f.amounts for f in facts)


def _words_lacking(need: Need, sides: Sides) -> tuple[Where, bool] | None:
    got = sides.got or (sides.sent if sides.declared else None)
    if not got or got.has_stubs or got.legible.shows(need):
        return None
    if sides.sent.legible.shows(need):
        return Where.LOST, True
    return Where.NEVER_SENT if sides.held.legible.shows(need) else Where.NEVER_HAD, True


def _has_arrived(need: Need, side: Side, sides: Sides) -> bool:
    if need.sort is not Sort.FIELD:
        return side.legible.shows(need)
    return side.named.shows(need) or any(
        side.plainly_holds(need.text, each) for each in _private(need, sides)
    )


def _private(need: Need, sides: Sides) -> list[Any]:
    """The field's values, less any that the user gave or that another field also has."""
    source = Side([*sides.upstream.texts, *sides.held.texts])
    own = [leaf for value in source.legible.values(need.text) for _, leaf, _ in leaves(value)][
        -limits.PARTS :
    ]
    said = Side(sides.request.said)
    return [
        each
        for each in own
        if source.legible.scalars.count(each) <= own.count(each) and not said.plainly_holds(need.text, each)
    ]
