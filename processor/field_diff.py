"""The diff of a handoff whose two sides were declared: exact, and field by field."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.diff import scope_diff
from seamline.processor.documents import spell
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.values import values
from seamline.processor.lineage import UNOBSERVED, Lineage
from seamline.processor.report import Change, Diff, Fact
from seamline.processor.runs.model import Handoff
from seamline.processor.snapshots import Field, FieldDiff, is_stub, shown
from seamline.processor.uses import Uses, is_distinctive

_SHORT = 200


def field_fact(field: Field, lineage: Lineage, author: str, *, accused: bool = False) -> Fact:
    """`author` is the agent that it is from, unless its value came from further back."""
    is_scalar = not isinstance(field.value, dict | list | bool) and not is_stub(field.value)
    found = values(spell(field.value)[:_SHORT]) if is_scalar else ()
    origin = lineage.origin(found[0]).who if len(found) == 1 else UNOBSERVED
    if origin == UNOBSERVED and isinstance(field.value, str):
        origin = lineage.author(field.value)
    origin = f"agent {author}" if origin == UNOBSERVED else origin
    return Fact("field", quote(shown(field.value)), field.name, origin, accused)


def _shows(value: object, held: Holdings) -> bool:
    if isinstance(value, dict | list | bool) or len(text := spell(value)) < 2:
        return False
    found = values(text) if len(text) <= _SHORT else ()
    if len(found) == 1 and found[0].text == text:
        return is_distinctive(found[0]) and held.holds(found[0])
    return any(map(str.isalpha, text)) and len(text) > 2 and held.quotes(text)


def field_diff(
    handoff: Handoff,
    fields: FieldDiff,
    lineage: Lineage,
    accusations: Sequence[Accusation],
    most: int,
    uses: Uses,
) -> Diff:
    sender, receiver = handoff.edge
    changed = [change for each in accusations for change in each.changed]
    lost = [fact for each in accusations for fact in each.lost]
    settled = {fact.field for fact in (*lost, *(change.before for change in changed))} - {""}

    def listed(found: list[Field], author: str) -> list[Fact]:
        return [field_fact(each, lineage, author) for each in found[:most] if each.name not in settled]

    changed += [
        Change(
            field_fact(before, lineage, sender),
            replace(field_fact(after, lineage, receiver), origin=f"agent {receiver}"),
        )
        for before, after in fields.changed[:most]
        if before.name not in settled
    ]
    return replace(
        scope_diff(handoff),
        kept=tuple(
            uses.marked(field_fact(each, lineage, sender), partial(_shows, each.value))
            for each in fields.kept[:most]
            if each.name not in settled
        ),
        changed=tuple(changed),
        dropped=(*lost, *listed(fields.dropped, sender)),
        added=tuple(listed(fields.added, receiver)),
    )
