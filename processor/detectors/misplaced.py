"""The ways to `value_changed` in which no figure is new."""

from collections.abc import Iterator
from itertools import chain

from seamline.processor.detectors.pairings import exchanged, from_another_row
from seamline.processor.detectors.paths import effects_after, first_use
from seamline.processor.detectors.qualifiers import is_negative, misread_marks, recast
from seamline.processor.detectors.retyped import respelled, retyped
from seamline.processor.detectors.swaps import asks_for_a_swap, reversed_routes, swaps
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.units import is_money
from seamline.processor.facts.value import Value
from seamline.processor.facts.values import values
from seamline.processor.runs.model import Handoff, Request


def misplaced(
    request: Request, handoff: Handoff, asked: list[str], learnt: Holdings, sources: Holdings
) -> tuple[Value, Value] | None:
    """The original, and what was written for it, if that was then acted on."""
    if not (done := effects_after(request, handoff)):
        return None
    seen = set(handoff.received.texts)
    unseen = [text for text in learnt.texts if text not in seen]
    # A receiver that has all the sources can see for itself where things belong.
    moved = _moved(handoff, asked, unseen, learnt, sources) if unseen else ()
    for original, written in chain(recast(learnt.values, handoff.sent), moved):
        use = first_use(request, handoff, written)
        if use and use[0].has_effect:
            is_used = not use[1].negative or is_negative(written)
            if original.negative and is_money(original.unit or written.unit) and use[1].field:
                # Under another name, a debt is rightly a sum to pay.
                is_used = is_used and bool(original.label & use[1].label)
        else:
            # A weekday reaches a tool as a date.
            is_used = written.text.isalpha() and Holdings([done[0].turn.answer]).holds(written)
        if is_used and not _saw_original(handoff, original, unseen):
            return original, written
    return None


def _moved(
    handoff: Handoff, asked: list[str], unseen: list[str], learnt: Holdings, sources: Holdings
) -> Iterator[tuple[Value, Value]]:
    for pair in chain(swaps(learnt.values, handoff.sent), exchanged(unseen, handoff.payload)):
        if not asks_for_a_swap([*asked[-2:], *handoff.prose]):
            yield pair
    yield from misread_marks(asked, sources, handoff.sent)
    yield from reversed_routes(asked, handoff.payload)
    yield from respelled(learnt.values, sources, handoff.sent)
    yield from from_another_row(unseen, handoff.sent)
    yield from retyped(asked, [text for text in unseen if text not in asked], sources, handoff.prose)


def _saw_original(handoff: Handoff, original: Value, unseen: list[str]) -> bool:
    """Whether the receiver could read the original for itself, in its place."""
    if original.field or not (original.left or original.right):
        return not any(each.keys == original.keys for text in unseen for each in values(text))
    passage = original.left + original.text + original.right
    # A quotation is matched without its signs, so the altered passage may pass for it.
    return handoff.received.quotes(passage) and not handoff.sent.quotes(passage)
