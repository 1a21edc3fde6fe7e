"""`context_loss`: something that the receiver needs did not reach it.

Every brief drops facts, so a drop counts only with a sign that it mattered: the user set it as a condition,
the request itself is gone, the receiver asked for it or guessed it, or every other worker was told.

Bad: the user says "pay it to my wallet, not my card", the brief leaves that out, and the card is refunded.
Good: a supervisor gives the caterer the allergies and the printer the paper size.
"""

from collections.abc import Iterator
from itertools import chain, islice
from math import inf

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.altered_fields import altered
from seamline.processor.detectors.losses import accuse_of_loss
from seamline.processor.detectors.lost_choices import ruled_out
from seamline.processor.detectors.lost_conditions import Loss, lost_conditions, standing_words
from seamline.processor.detectors.lost_items import lost_items
from seamline.processor.detectors.lost_messages import (
    field_emptied,
    field_unfilled,
    payload_lost,
    request_lost,
)
from seamline.processor.detectors.lost_references import reference_dangles
from seamline.processor.detectors.lost_values import asked_for, guessed, made_do, slot_blank
from seamline.processor.detectors.lost_warnings import lost_warnings
from seamline.processor.detectors.paths import downstream, effects
from seamline.processor.detectors.unrecorded_input import saw_more
from seamline.processor.facts.statements import Statement, statements
from seamline.processor.facts.value import Value
from seamline.processor.lineage import USER
from seamline.processor.report import Evidence, Fact, FindingKind, Severity
from seamline.processor.runs.model import Handoff, Request, Turn, once_per_request
from seamline.processor.steps import Mode, Step


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        found: dict[Handoff, Accusation] = {}
        losses: dict[Handoff, list[Loss]] = {}
        for loss in lost_conditions(request):
            losses.setdefault(loss.handoff, []).append(loss)
        explained: set[object] = set()
        told: set[tuple[Fact, ...]] = set()
        for handoff in request.handoffs:
            if handoff.gap or handoff.sender in explained:
                continue
            if handoff.mode is Mode.RETURN:
                if lost := payload_lost(request, handoff) or _warning_lost(request, handoff):
                    found[handoff] = lost
                    told.add(lost.lost)
                continue
            accusation = _loss_at(case, request, handoff, losses.get(handoff, []))
            if accusation and accusation.lost not in told:
                found[handoff] = accusation
                if accusation.severity is not Severity.INFO:
                    told.add(accusation.lost)
                    explained.update(downstream(request, handoff, inf))
        yield from (each for handoff, each in found.items() if not saw_more(request, handoff.receiver))
    yield from altered(case, FindingKind.CONTEXT_LOSS)


def _loss_at(case: Case, request: Request, handoff: Handoff, losses: list[Loss]) -> Accusation | None:
    """The plainest sign comes first."""
    firm = [loss for loss in losses if loss.is_firm]
    return (
        request_lost(request, handoff)
        or field_emptied(handoff)
        or payload_lost(request, handoff)
        or asked_for(case, request, handoff)
        or (_condition_lost(request, firm) if firm else None)
        or guessed(case, request, handoff)
        or _left_out(case, request, handoff)
        or _warning_lost(request, handoff)
        or _item_lost(case, request, handoff)
        or slot_blank(case, request, handoff)
        or made_do(case, request, handoff)
        or ruled_out(request, handoff)
        or field_unfilled(handoff)
        or reference_dangles(request, handoff)
        or (_condition_lost(request, losses) if losses else None)
    )


def _condition_lost(request: Request, losses: list[Loss]) -> Accusation:
    handoff, action = losses[0].handoff, losses[0].action
    violated = any(loss.violated for loss in losses)
    who = losses[0].condition.who
    # An earlier message may have been taken back, in words that only understanding can read.
    is_sure = any(loss.violated and loss.condition.message in request.said for loss in losses)
    ran = (
        f"{action.turn.agent} then ran tool {action.tool}"
        if action
        else f"{handoff.receiver.agent} then answered"
    )
    short_of_error = Severity.WARNING if losses[0].is_firm else Severity.INFO
    return accuse_of_loss(
        handoff,
        Severity.ERROR if is_sure and action and action.has_effect else short_of_error,
        f"A condition that {'the user' if who == USER else who} set did not reach {handoff.receiver.agent}.",
        [Fact("statement", loss.condition.statement.text, "", loss.condition.who, True) for loss in losses],
        f"{ran} {'against' if violated else 'without'} it.",
        "pass the user's own words, or their conditions as a field, beside the brief.",
        *([Evidence("tool got", quote(action.arguments), action.tool)] if action else []),
    )


def _warning_lost(request: Request, handoff: Handoff) -> Accusation | None:
    lost = next(lost_warnings(request, handoff), None)
    if not lost:
        return None
    source, use = f"tool {lost.caveat.action.tool}", lost.use
    return accuse_of_loss(
        handoff,
        Severity.WARNING,
        f"A warning from {source} did not reach {handoff.receiver.agent}.",
        [Fact("statement", lost.caveat.text, lost.caveat.field, source, True)],
        f"{use.turn.agent} then ran tool {use.tool} on the thing that it warned of.",
        "pass a record's warnings with it, as a field.",
    )


def _item_lost(case: Case, request: Request, handoff: Handoff) -> Accusation | None:
    if not (lost := lost_items(request, handoff)):
        return None
    return accuse_of_loss(
        handoff,
        Severity.WARNING,
        f"Only some of the things that the user listed reached {handoff.receiver.agent}.",
        [case.accused(value) for value in lost],
        "The others were acted on, and no agent mentioned the rest again.",
        "pass the list as a field, and check its length against the request.",
    )


def _left_out(case: Case, request: Request, handoff: Handoff) -> Accusation | None:
    """Every other worker on the same errand was told of a restriction, and this one was not."""
    made = _briefs(request, handoff.sent_by)
    done = effects(downstream(request, handoff)) if len(made) > 2 else []
    for each, value, missed in _told_to_all_but_one(request, handoff.sent_by) if done else ():
        if missed is handoff:
            peers = [peer.receiver.agent for peer in made if peer is not handoff]
            return accuse_of_loss(
                handoff,
                Severity.WARNING,
                f"A restriction reached every other worker, but not {handoff.receiver.agent}.",
                [Fact("statement", each.text, value.field, case.lineage.origin(value).who, True)],
                f"{done[0].turn.agent} then ran tool {done[0].tool} without it.",
                "put what applies to all workers in a shared field, not in each brief.",
                Evidence("others got", value.text, ", ".join(peers[:5])),
            )
    return None


@once_per_request
def _briefs(request: Request, step: Step) -> list[Handoff]:
    """The handoffs that one exchange made, if all of them can be compared."""
    made = [handoff for handoff in request.sent_at[step] if handoff.mode is not Mode.RETURN]
    return [] if any(handoff.gap for handoff in made) else made


@once_per_request
def _told_to_all_but_one(request: Request, step: Step) -> list[tuple[Statement, Value, Handoff]]:
    made, found = _briefs(request, step), []
    for each, value in _restrictions(request, made[0].sender):
        missed = list(islice((handoff for handoff in made if not handoff.received.holds(value)), 2))
        found += [(each, value, missed[0])] if len(missed) == 1 else []
    return found


@once_per_request
def _restrictions(request: Request, sender: Turn) -> list[tuple[Statement, Value]]:
    said = chain.from_iterable(map(statements, dict.fromkeys([*standing_words(request), *sender.results])))
    return [(each, value) for each in islice(said, limits.DIFF_FACTS) for value in each.values]
