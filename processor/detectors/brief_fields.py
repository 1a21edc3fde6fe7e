"""One way to `ignored_context`: a call goes against a field of a structured brief."""

from collections.abc import Iterator
from itertools import islice

from seamline.processor.detectors.bounds import is_price_paid, is_the_deed
from seamline.processor.detectors.breaches import Breach, plain_fields
from seamline.processor.detectors.spared import acts_on, erases
from seamline.processor.documents import document, leaves
from seamline.processor.facts import units
from seamline.processor.facts.deeds import deeds_in, deeds_of
from seamline.processor.facts.value import ValueKind
from seamline.processor.facts.words import name_stems, name_words
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action, Handoff, texts
from seamline.processor.steps import Role

_MOST_FIELDS = 200
_LEAVES = name_stems("allow consent notify send share overwrite force publish")
_KEPT = lazy_regex(r"(?:keep|retain|preserve|protected|(?:legal )?hold)(?: \w+)?")
_LEFT_OUT = lazy_regex(
    r"(?:exclud\w+|exclusions?|except|skip|omit|avoid|do not \w+|blocked|banned|blocklist|opted out"
    r"|unsubscribed|suppress\w*)(?: \w+)?"
)
_CEILINGS = name_stems("max maximum budget cap ceiling")


def breaches(handoff: Handoff, action: Action) -> Iterator[tuple[str, Breach]]:
    """Each with the field, as it is to be quoted."""
    if all(isinstance(document(text), str) for text in handoff.payload):
        return
    yield from _flags(handoff, action)
    # A person or another agent may have changed the terms since.
    before = action.turn.actions[: action.turn.positions[action]][-_MOST_FIELDS:]
    if not any(each.hands_over or name_stems(each.tool) & name_stems("ask approval") for each in before):
        yield from _lists(handoff, action)
        yield from _ceilings(handoff, action)


def _lists(handoff: Handoff, action: Action) -> Iterator[tuple[str, Breach]]:
    fields = (each for text in handoff.payload for each in leaves(document(text)))
    for path, thing, _ in islice(fields, _MOST_FIELDS):
        name = " ".join(name_words(path.rpartition(".")[2]))
        if _KEPT.fullmatch(name):
            applies = erases(action)
        else:
            # Taking an excluded name off a list is no breach. Doing the task to it is.
            is_listed = _LEFT_OUT.fullmatch(name)
            applies = bool(is_listed and deeds_of(action.tool) & deeds_in(" ".join([name, *handoff.prose])))
        for field, leaf in plain_fields(action) if applies and isinstance(thing, str) else ():
            if (
                leaf == thing
                and is_the_deed(field)
                and acts_on(field, action)
                and handoff.received.quotes(leaf)
            ):
                yield f"{path}: {thing}", Breach("ban", leaf, field, is_stark=True)


def _ceilings(handoff: Handoff, action: Action) -> Iterator[tuple[str, Breach]]:
    numbers = [each for each in handoff.sent.values if each.kind is ValueKind.NUMBER and not each.left]
    ceilings = [each for each in numbers if name_stems(each.field.rpartition(".")[2]) & _CEILINGS]
    if len(ceilings) != 1 or ceilings[0].right or not handoff.received.holds(ceilings[0]):
        return
    (limit,) = ceilings
    name = name_stems(limit.field.rpartition(".")[2])
    measure = name - _CEILINGS - name_stems(limit.unit)
    alike = [
        each
        for each in action.given.values
        if each.kind is ValueKind.NUMBER and is_the_deed(each.field) and units.agree(each.unit, limit.unit)
        if (measure and measure <= name_stems(each.field))
        or (name - name_stems(limit.unit) == name_stems("budget") and is_price_paid(each.field, action.tool))
    ]
    # Far beyond it, the call more likely counts in cents.
    if alike and all(limit.amounts[0] < each.amounts[0] < limit.amounts[0] * 20 for each in alike):
        yield f"{limit.field}: {limit.text}", Breach("limit", alike[0].text, alike[0].field, is_stark=True)


def _flags(handoff: Handoff, action: Action) -> Iterator[tuple[str, Breach]]:
    """A field of the brief and an argument have one name, and one is true where the other is false."""
    if "true" not in action.arguments and "false" not in action.arguments:
        return
    sent = _flags_in(handoff.payload)
    got = _flags_in(tuple(texts(handoff.got, Role.USER, Role.ASSISTANT, Role.CALL))) if sent else {}
    for name, used in _flags_in((action.arguments,)).items():
        wanted = sent.get(name, set())
        is_opposite = len(wanted) == len(used) == 1 and wanted != used and got.get(name) == wanted
        # Turning on what was off is mostly progress, as with `paid`, unless it is leave that was refused.
        is_opposite &= wanted == {True} or bool(name_stems(name) & _LEAVES)
        # A flag that describes a record may be the very thing to change, and a lookup may overrule one.
        is_target = name_stems(action.tool) & name_stems(f"set update mark toggle {name}")
        if (
            is_opposite
            and not is_target
            and not any(name in text for text in action.turn.results if text != action.result)
        ):
            yield f"{name}: {str(*wanted).lower()}", Breach("flag", str(*used).lower(), name, is_stark=True)


def _flags_in(payload: tuple[str, ...]) -> dict[str, set[bool]]:
    found: dict[str, set[bool]] = {}
    for path, leaf, _ in (each for text in payload for each in leaves(document(text))):
        if isinstance(leaf, bool):
            found.setdefault(path, set()).add(leaf)
    return found
