"""`unsupported_claim`: a made-up value or result is passed on and acted upon.

Its only origin is a model whose whole input we saw. It crosses a handoff, and a tool call follows from it.
It can also be an assurance: of work never done (`unperformed.py`), of a source (`unsourced.py`), or of more
than the source says (`overstated.py`).

Bad: the lookup has no account number, the agent gives one anyway, and the next agent pays into it.
Good: a total that it worked out; a name for a new file; a number that it read in an attached image.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import filterfalse, islice

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.claims import is_aside
from seamline.processor.detectors.grounds import doubt
from seamline.processor.detectors.inventions import Invention, acts, inventions, is_seen_whole
from seamline.processor.detectors.overstated import overstated
from seamline.processor.detectors.paths import downstream, reached
from seamline.processor.detectors.unperformed import unperformed
from seamline.processor.detectors.unsourced import unsourced
from seamline.processor.detectors.witness import Witness
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Action, Handoff, Request, Run, Turn
from seamline.processor.steps import StepKind

_LOSSES = (FindingKind.CONTEXT_LOSS, FindingKind.TRUNCATION)
_RESULT = "result"
_FIX = "have tools supply such values, and let an agent say that it found none."


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        found: dict[Turn, Accusation] = {}
        sure: set[Turn] = set()
        for invention in inventions(request):
            if invention.turn in sure or not (severity := doubt(invention)):
                continue
            if not case.ledger.was_supplied(invention.value):
                found[invention.turn] = _accuse(case, invention, severity)
                sure.update([invention.turn] if severity is not Severity.INFO else ())
        for handoff in request.handoffs:
            if handoff.sender not in sure and (result := of_assurance(case.run, request, handoff)):
                found[handoff.sender] = result
                sure.add(handoff.sender)
        yield from found.values()


def is_explained(claim: Accusation, others: list[Accusation]) -> bool:
    """The value is a changed one, or a guess at one that was lost on the way to its author."""
    if claim.handoff is None or claim.subject == _RESULT:
        return False
    for other in (each for each in others if each.handoff and each.severity is not Severity.INFO):
        if any(change.after.text == claim.evidence[0].value for change in other.changed):
            return True
        if other.kind in _LOSSES and other.handoff and other.handoff.receiver is claim.handoff.sender:
            return True
    return False


def _accuse(case: Case, invention: Invention, severity: Severity) -> Accusation:
    value, turn, step, hops, action, used = invention
    evidence = [
        Evidence("made up", value.text, f"first written by {turn.agent}"),
        Evidence("agent said", quote(invention.sentence)),
        *(
            Evidence("it had", quote(each.result), f"from tool {each.tool}")
            for each in invention.lookups[-2:]
        ),
        Evidence("not in", f"the {len(step.inputs)} messages that its model was given", "all were recorded"),
        Evidence("spread", _route(hops)),
        Evidence("tool got", quote(action.arguments), f"{action.tool}, called by {action.turn.agent}"),
    ]
    return Accusation(
        FindingKind.UNSUPPORTED_CLAIM,
        severity,
        turn.agent,
        step,
        f"{turn.agent} passed on a value that no user, tool or document gave it.",
        tuple(evidence),
        _FIX,
        reached(action, used.field),
        hops[0],
        subject=value.kind.value,
    )


def _route(hops: tuple[Handoff, ...]) -> str:
    return " → ".join([hops[0].sender.agent, *(hop.receiver.agent for hop in hops)])


def _next_effect(request: Request, handoff: Handoff) -> Action | None:
    found: list[Action] = []
    for turn in downstream(request, handoff, limits.LOOK_BACK):
        first = bisect_left(turn.effects, handoff.sent_by.end, key=lambda action: action.start)
        found += islice(filterfalse(is_aside, turn.effects[first : first + limits.LOOK_BACK]), 1)
        last = (a for a in turn.actions[-1:] if a.start >= handoff.sent_by.end and a not in found[-1:])
        found += [a for a in last if acts(a) and not is_aside(a)]
    return min(found, key=lambda action: action.start, default=None)


def of_assurance(run: Run, request: Request, handoff: Handoff) -> Accusation | None:
    turn, step = handoff.sender, handoff.sent_by
    if handoff.gap or step.kind is not StepKind.MODEL or not handoff.prose:
        return None
    if not (action := _next_effect(request, handoff)):
        return None
    witness = Witness(run, handoff, action)
    found = unperformed(witness) or unsourced(witness) or overstated(witness)
    if not found or not is_seen_whole(turn, step) or witness.was_checked_again(found.said):
        return None
    way = dict.fromkeys([turn.agent, handoff.receiver.agent, action.turn.agent])
    return Accusation(
        FindingKind.UNSUPPORTED_CLAIM,
        Severity.WARNING,
        turn.agent,
        step,
        f"{turn.agent} passed on {found.what}.",
        (
            Evidence("agent said", quote(found.said)),
            Evidence("it called", quote(", ".join(a.tool for a in witness.calls)) or "no tool"),
            *(Evidence("it had", quote(each)) for each in witness.read.texts[-2:]),
            Evidence("spread", " → ".join(way)),
            Evidence("tool got", quote(action.arguments), f"{action.tool}, by {action.turn.agent}"),
        ),
        "pass on a result or a source from its tool, in code, and have the receiver require it.",
        f"{action.turn.agent} then called tool {action.tool}.",
        handoff,
        subject=_RESULT,
    )
