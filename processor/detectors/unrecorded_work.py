"""`unrecorded_work`: the work was done, and the handoff does not say so.

Either the sender's commitment calls work unfinished that its tool has done, or nothing tells the next agent
of a side effect and that agent causes it again. It takes a declaration: a commitment, or a tool marked as
having side effects.

Bad: an agent books the courier, hands over with "booking: pending", and the next agent books another.
Good: the commitment is `in_progress`, and its evidence has the booking's id.
"""

from collections.abc import Hashable, Iterator

from seamline.processor.declarations import State
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.attempts import arguments_of, targets
from seamline.processor.detectors.claims import is_aside
from seamline.processor.detectors.commitments import Account, accounts, mentions
from seamline.processor.detectors.paths import downstream, effects
from seamline.processor.facts.value import Value
from seamline.processor.facts.values import values
from seamline.processor.facts.words import name_stems, stems
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Action, Handoff, Request, Turn, once_per_request
from seamline.processor.steps import Mode, Step

_FIX = "record each side effect in the commitment, with its id as evidence, from the tool's result."


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        told: set[Action] = set()
        for handoff in request.handoffs:
            if (pair := _done_twice(request, handoff)) and pair[0] not in told:
                told.update(pair)
                yield _accuse(pair[0], handoff.anchors[0], handoff, pair[1])
        for account in accounts(request):
            if (action := _understated(account)) and action not in told:
                yield _accuse(action, account.sending.step, account.handoff, None)


def _worked(actions: list[Action]) -> list[Action]:
    return [action for action in actions if action.has_effect and not action.failure and not is_aside(action)]


def _understated(account: Account) -> Action | None:
    commitment = account.commitment
    if commitment.state in ("", State.DONE) or any(action.failure for action in account.work):
        return None
    # Work in progress may well have begun. Only its next action is then said to be still to do.
    not_begun = commitment.state in (State.PENDING, State.FAILED)
    to_do = [commitment.next_action, *((commitment.task, commitment.outcome) if not_begun else ())]
    for action in _worked(account.work):
        is_due = any(name_stems(action.tool) <= stems(text) for text in to_do) and name_stems(action.tool)
        if is_due and not mentions(commitment.evidence + commitment.verified, action):
            return action
    return None


@once_per_request
def _repeated(request: Request) -> dict[Turn, list[Action]]:
    """Each turn's declared side effects that another turn caused too."""
    made = [action for action in request.actions if action.has_effect]
    doers: dict[Hashable, set[Turn]] = {}
    for action in made if any(action.step.side_effect for action in made) else ():
        doers.setdefault((action.tool, arguments_of(action)), set()).add(action.turn)
    found: dict[Turn, list[Action]] = {}
    for action in made:
        if action.step.side_effect and len(doers[action.tool, arguments_of(action)]) > 1:
            found.setdefault(action.turn, []).append(action)
    return found


def _done_twice(request: Request, handoff: Handoff) -> tuple[Action, Action] | None:
    sending = handoff.sending
    done = [a for a in _repeated(request).get(handoff.sender, ()) if a.start <= handoff.anchors[0].end]
    if not done or handoff.gap or handoff.mode is Mode.RETURN:
        return None
    commitment = sending.commitment if sending else None
    if commitment and commitment.state == State.DONE:
        return None
    record = commitment.evidence + commitment.verified if commitment else ()
    later = {(a.tool, arguments_of(a)): a for a in reversed(_worked(effects(downstream(request, handoff))))}
    for action in _worked(done):
        again = later.get((action.tool, arguments_of(action)))
        was_told = bool(action.result) and len(action.result) > 8 and handoff.received.quotes(action.result)
        made = [v for v in _ids(action) if not action.given.holds(v)]
        if (
            again
            and targets(action)
            and not (was_told or mentions(record, action) or any(map(handoff.sent.holds, made)))
        ):
            return action, again
    return None


def _ids(action: Action) -> list[Value]:
    return [value for value in values(action.result) if value.identifies]


def _accuse(action: Action, step: Step, handoff: Handoff | None, again: Action | None) -> Accusation:
    commitment = handoff.sending.commitment if handoff and handoff.sending else None
    state = commitment.state if commitment else ""
    return Accusation(
        FindingKind.UNRECORDED_WORK,
        Severity.ERROR if again else Severity.WARNING,
        action.turn.agent,
        step,
        f"{action.turn.agent} ran tool {action.tool}, and its handoff does not say so.",
        (
            Evidence("tool got", quote(action.arguments), action.tool),
            Evidence("tool said", quote(action.result)),
            Evidence("handoff said", "nothing of this", f"its state is {state}" if state else ""),
        ),
        _FIX,
        f"{again.turn.agent} then ran it again, with the same arguments." if again else "",
        handoff,
        subject=action.tool,
    )
