"""A commitment beside the work that it speaks of."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from seamline.processor.declarations import Commitment, Sending
from seamline.processor.detectors.claims import subject_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.runs.model import Action, Handoff, Request, Turn


class Account(NamedTuple):
    turn: Turn
    sending: Sending
    commitment: Commitment
    handoff: Handoff | None
    since: int
    """When the agent last gave an account, or 0."""
    work: list[Action]


def accounts(request: Request) -> Iterator[Account]:
    handoffs = {handoff.sending: handoff for handoff in reversed(request.handoffs)}
    for turn in request.turns:
        since = 0
        actions = sorted(turn.actions, key=lambda action: action.start) if turn.sendings else []
        for sending in turn.sendings:
            if sending.commitment and not sending.stopped:
                until = sending.step.start
                first, end = (bisect_right(actions, at, key=lambda each: each.start) for at in (since, until))
                work = [action for action in actions[first:end] if action.ran and not action.hands_over]
                yield Account(turn, sending, sending.commitment, handoffs.get(sending), since, work)
                since = until


def mentions(said: tuple[str, ...], action: Action) -> bool:
    """By the tool's name, or by an id that it gave."""
    held = Holdings(said)
    reference = action.confirmation.reference if action.confirmation else ""
    made = (
        v for v in Holdings([action.result, reference]).values if v.identifies and not action.given.holds(v)
    )
    return bool(subject_of(action) & held.stems) or any(map(held.holds, made))
