"""`missed_checkpoint`: work went on without the review that it needed.

A contract or a tool names the checkpoint. A tool that reaches a customer and names none must still not run
while some checkpoint stands skipped or rejected. An approval serves one request.

Bad: the review times out and is marked skipped, and the email is sent.
Good: the first draft is rejected, the second is approved, and the email is sent.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from seamline.processor.declarations import Checkpoint
from seamline.processor.detectors.accusation import Accusation, Case
from seamline.processor.detectors.covering import agreed, listed, sent_at, stops, taken_at
from seamline.processor.detectors.milestones import Milestones
from seamline.processor.facts.words import squash
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Action, Handoff, Request
from seamline.processor.runs.speakers import same_name
from seamline.processor.steps import Ending, Mode, Step, StepKind

_KIND = FindingKind.MISSED_CHECKPOINT
_APPROVED = "approved"
_REFUSED = ("rejected", "skipped")
_NOT_HELD = "never held"


@dataclass
class _Miss:
    name: str
    outcome: str
    handoff: Handoff | None
    contracts: list[str] = field(default_factory=list)
    action: Action | None = None


class _Reviews:
    def __init__(self, milestones: Milestones) -> None:
        self._milestones = milestones
        self._served: dict[Step, Request] = {}

    def before(self, moment: int, inside: Step | None = None) -> list[Checkpoint]:
        """A tool may ask for its own review as it starts."""
        own = inside.span_id if inside else None
        held = self._milestones.checkpoints
        return [each for each in held if each.step.start <= moment or each.step.parent_id == own]

    def outcome(self, name: str, request: Request, moment: int, inside: Step | None = None) -> str:
        held = [each for each in self.before(moment, inside) if same_name(each.name, name)]
        if not held:
            return _NOT_HELD
        last = held[-1]
        if last.step.end > moment + 10**6 and not (inside and last.step.parent_id == inside.span_id):
            return "still open"
        if last.outcome.lower() in _REFUSED:
            return last.outcome.lower()
        # An outcome that is not understood shows no fault.
        return _APPROVED if self._is_for(last.step, request) else _NOT_HELD

    def has_run(self, name: str, request: Request, moment: int) -> bool:
        """With no change to the code, an agent, a tool or a span of that name stands for the review."""
        ran = [step for at, step in self._milestones.named(name) if at <= moment and step.ending is Ending.OK]
        return bool(ran) and self._is_for(ran[-1], request)

    def _is_for(self, step: Step, request: Request) -> bool:
        return self._served.setdefault(step, request) is request


def detect(case: Case) -> Iterator[Accusation]:
    reviews = _Reviews(Milestones(case.run))
    for request in case.run.requests:
        yield from stops(request, _KIND)
        misses: dict[str, _Miss] = {}
        for miss in (*_by_contract(case, request, reviews), *_by_tool(request, reviews)):
            first = misses.setdefault(squash(miss.name), miss)
            first.action = first.action or miss.action
        places: dict[Handoff | Action | None, list[_Miss]] = {}
        for miss in misses.values():
            places.setdefault(miss.handoff or miss.action, []).append(miss)
        yield from (_accuse(case, each) for each in places.values())


def _by_contract(case: Case, request: Request, reviews: _Reviews) -> Iterator[_Miss]:
    for agreement in agreed(case, request):
        handoff = agreement.handoff
        # A framework can hold its review between the sender's last word and the receiver's first.
        moment = sent_at(handoff) if handoff.sending else taken_at(handoff)
        for contract in (each for each in agreement.contracts if each.checkpoint):
            outcome = reviews.outcome(contract.checkpoint, request, moment)
            is_shown = outcome == _NOT_HELD and not handoff.sending
            if outcome != _APPROVED and not (
                is_shown and reviews.has_run(contract.checkpoint, request, moment)
            ):
                yield _Miss(contract.checkpoint, outcome, handoff, [contract.name])
        for breach in agreement.declared(_KIND):
            # The application knows only of the reviews in its own process.
            if (outcome := reviews.outcome(breach.field, request, moment)) != _APPROVED:
                yield _Miss(breach.field, outcome, handoff, [breach.contract])


def _by_tool(request: Request, reviews: _Reviews) -> Iterator[_Miss]:
    began = min(turn.step.start for turn in request.turns)
    for action in request.actions:
        step = action.step
        if not (step.checkpoint or step.customer_facing) or step.kind is not StepKind.TOOL:
            continue
        if not action.ran or step.ending is Ending.FAILED:
            continue
        recent = (each.name for each in reviews.before(step.start, step) if each.step.end >= began)
        for name in [step.checkpoint] if step.checkpoint else dict.fromkeys(recent):
            outcome = reviews.outcome(name, request, step.start, step)
            if outcome in _REFUSED or (step.checkpoint and outcome != _APPROVED):
                yield _Miss(name, outcome, _led_to(request, action), action=action)


def _led_to(request: Request, action: Action) -> Handoff | None:
    hops = [
        each for each in request.handoffs if each.receiver is action.turn and sent_at(each) <= action.start
    ]
    return next(reversed([each for each in hops if each.mode is not Mode.RETURN] or hops), None)


def _accuse(case: Case, misses: list[_Miss]) -> Accusation:
    handoff, names = misses[0].handoff, listed(each.name for each in misses)
    action = next((each.action for each in misses if each.action), None)
    contracts = [name for each in misses for name in each.contracts]
    if handoff and (contracts or not action):
        agent, step = handoff.receiver.agent, handoff.anchors[1]
        message = f"{handoff.sender.agent} handed over to {agent} without approval at checkpoint {names}."
        then = f"{action.turn.agent} then ran tool {action.tool}." if action else ""
    else:
        assert action
        agent, step = action.turn.agent, action.step
        message = f"{agent} ran tool {action.tool} without approval at checkpoint {names}."
        then = "What it did reaches a customer." if step.customer_facing else ""
    # Where spans are missing, the approval may be among them.
    is_sure = not case.run.open_traces or any(each.outcome != _NOT_HELD for each in misses)
    rows = [Evidence("checkpoint", "", f"{each.name}: {each.outcome}") for each in misses]
    return Accusation(
        _KIND,
        Severity.ERROR if is_sure else Severity.WARNING,
        agent,
        step,
        message,
        (*rows, *([Evidence("contract", "", listed(contracts))] if contracts else [])),
        "make the step wait for the approval, and stop if the review is skipped or rejected.",
        then,
        handoff,
        subject=names,
    )
