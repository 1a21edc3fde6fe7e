"""What happened to the fields of a declared payload between `send` and `receive`.

A field that the receiver does not hold is its own choice, and only a contract can say otherwise. One that it
holds empty, cut or with another value was meant to arrive.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from seamline.processor.detectors.accusation import Accusation, Case
from seamline.processor.detectors.paths import first_use, reached
from seamline.processor.documents import parse, spell
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.words import name_words, squash
from seamline.processor.field_diff import field_fact
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Change, Evidence, FindingKind, Severity
from seamline.processor.runs.model import Handoff, Request, Turn, once_per_request
from seamline.processor.snapshots import Field, is_stub, length_of, type_of

_SHOWN = 4
_SHORTEST_CUT = 20
_CLOCK = lazy_regex(r"(?:(\d+) days?, )?(\d+):(\d\d):(\d\d(?:\.\d+)?)", re.ASCII)
_PERIOD = lazy_regex(r"P(?=.*\d)(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?", re.ASCII)
# A receiver sets these for itself as it starts.
_BOOKKEEPING = frozenset(
    """status state stage step phase hop hops depth attempt attempts retries round turn iteration version
    revision timestamp at time ts owner agent sender receiver recipient next current role history log trace
    messages""".split()
)
_WORDING = {
    FindingKind.CONTEXT_LOSS: ("empty", "look at how the receiver binds its state: a default has won."),
    FindingKind.TRUNCATION: ("cut short", "raise the size limit on the way, or pass a reference."),
    FindingKind.VALUE_CHANGED: ("with another value", "look at the code between send and receive."),
}


def altered(case: Case, kind: FindingKind) -> Iterator[Accusation]:
    for request in case.run.requests:
        for handoff in request.handoffs:
            changes = handoff.fields.changed if handoff.fields else []
            if changes and handoff.arrival and (handoff.receiver, handoff.arrival.state) in _merged(request):
                continue
            if found := [(old, new) for old, new in changes if _fault(old, new, handoff) is kind]:
                yield _accuse(case, request, handoff, kind, found)


@once_per_request
def _merged(request: Request) -> set[tuple[Turn, str]]:
    """The states that were made of several messages. A field there cannot be what each of them sent."""
    payloads: dict[tuple[Turn, str], set[str]] = {}
    for each in request.handoffs:
        if each.sending and each.arrival and each.fields and each.fields.changed + each.fields.kept:
            payloads.setdefault((each.receiver, each.arrival.state), set()).add(each.sending.payload)
    return {key for key, sent in payloads.items() if len(sent) > 1}


def _fault(before: Field, after: Field, handoff: Handoff) -> FindingKind | None:
    old, new = before.value, after.value
    if _is_empty(old) or not _BOOKKEEPING.isdisjoint(name_words(before.name)[-1:]):
        return None
    if _is_empty(new):
        return FindingKind.CONTEXT_LOSS
    if is_stub(old) or is_stub(new):
        lengths = length_of(old), length_of(new)
        if (
            type_of(old) != type_of(new)
            or lengths[0] is None
            or lengths[1] is None
            or lengths[1] > lengths[0]
        ):
            return None
        return FindingKind.TRUNCATION if lengths[1] < lengths[0] else FindingKind.VALUE_CHANGED
    if _is_cut(old, new):
        return FindingKind.TRUNCATION
    if isinstance(old, dict | list) or isinstance(new, dict | list) or _is_respelled(old, new):
        return None
    assert handoff.arrival
    moved = squash(spell(old)) in squash(handoff.arrival.state) and len(spell(old)) >= _SHORTEST_CUT
    return None if moved else FindingKind.VALUE_CHANGED


def _is_empty(value: Any) -> bool:
    return value is None or length_of(value) == 0


def _is_cut(old: Any, new: Any) -> bool:
    if isinstance(old, list) and isinstance(new, list):
        is_part = len(new) < len(old) and new in (old[: len(new)], old[-len(new) :])
        return is_part and not set(map(spell, old)) <= set(map(spell, new))  # A set only drops repeats.
    if isinstance(old, str) and isinstance(new, str) and len(new) + 3 < len(old.strip()):
        kept = new.strip(". …")
        return len(kept) >= _SHORTEST_CUT and (old.startswith(kept) or old.endswith(kept))
    return False


def _is_respelled(old: Any, new: Any) -> bool:
    """`40` and `"40"`, two ways to write a date, or a text with more put around it."""
    if isinstance(old, bool) or isinstance(new, bool):
        spellings = ({"true", "1", "yes"}, {"false", "0", "no"})
        return any({spell(old).lower(), spell(new).lower()} <= each for each in spellings)
    if not isinstance(old, str) and not isinstance(new, str):
        return bool(round(old, 2) == new or abs(old - new) <= abs(old) * 1e-6)
    if (seconds := _seconds(old)) is not None and seconds == _seconds(new):
        return True
    if (moment := _moment(old)) and moment == _moment(new):
        return True
    before, after = Holdings([spell(old)]), Holdings([spell(new)])
    if parse(old) == parse(new) or spell(old).strip().casefold() == spell(new).strip().casefold():
        return True
    if before.values:
        same_sign = {v.negative for v in before.values} == {v.negative for v in after.values}
        return (
            same_sign
            and all(map(after.holds, before.values))
            and before.stems - _digits(before) <= after.stems
        )
    return squash(spell(old)) == squash(spell(new)) or (len(before.stems) > 2 and before.stems <= after.stems)


def _seconds(value: Any) -> float | None:
    """A duration as Python, ISO 8601 or a plain number spells it."""
    if not isinstance(value, str):
        return float(value) if abs(value) < 1e15 else None
    found = _CLOCK.fullmatch(value) or _PERIOD.fullmatch(value)
    parts = zip(found.groups(), (86400, 3600, 60, 1), strict=True) if found else ()
    return sum(float(part or 0) * size for part, size in parts) if found else None


def _moment(value: Any) -> datetime | None:
    """Equal in any time zone. A number is Unix seconds."""
    try:
        return datetime.fromisoformat(value) if isinstance(value, str) else datetime.fromtimestamp(value, UTC)
    except (ValueError, OverflowError, OSError):
        return None


def _digits(held: Holdings) -> frozenset[str]:
    """The stems that only spell its values."""
    return Holdings(value.text for value in held.values).stems


def _accuse(
    case: Case, request: Request, handoff: Handoff, kind: FindingKind, found: list[tuple[Field, Field]]
) -> Accusation:
    sender, receiver = handoff.edge
    changes = tuple(
        Change(
            field_fact(before, case.lineage, sender, accused=True),
            field_fact(after, case.lineage, receiver, accused=True),
        )
        for before, after in found
    )
    rows = [
        row
        for before, after in changes[:_SHOWN]
        for row in (
            Evidence("sent", before.text, before.field),
            Evidence("received", after.text, after.field),
        )
    ]
    wrong = Holdings(spell(after.value) for _, after in found[:_SHOWN] if not is_stub(after.value)).values
    uses = (
        first_use(request, handoff, value) for value in wrong[:_SHOWN] if kind is FindingKind.VALUE_CHANGED
    )
    use = next((each for each in uses if each and each[0].has_effect), None)
    how, fix = _WORDING[kind]
    named = f"The field {found[0][0].name}" if len(found) == 1 else f"{len(found):,} fields"
    return Accusation(
        kind,
        Severity.ERROR if use else Severity.WARNING,
        receiver,
        handoff.anchors[1],
        f"{named} reached {receiver} {how}.",
        tuple(rows),
        fix,
        reached(use[0], use[1].field) if use else "",
        handoff,
        subject="field",
        changed=changes,
    )
