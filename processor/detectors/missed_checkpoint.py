"""`missed_checkpoint`: work went on without the review that it needed.

A contract or a tool names the checkpoint. A tool that reaches a customer and names none must still not run
while some checkpoint stands skipped or rejected. An approval serves one request.

Bad: the review times out and is marked skipped, and the email is sent.
Good: the first draft is rejected, the second is approved, and the email is sent.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from seamline.processor import limits
from seamline.processor.declarations import Checkpoint
from seamline.processor.detectors.accusation import Accusation, Case
from seamline.processor.detectors.covering import agreed, listed, sent_at, stops, taken_at
from seamline.processor.detectors.milestones import Milestones
from seamline.processor.facts.words import squash
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Action, Handoff, Request, Run, Turn, once_per_request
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
    def __init__(self, run: Run) -> None:
        self._milestones = Milestones(run)
        self._served: dict[Step, Request] = {}
        self._turns = {each.step.span_id: turn for turn in run.turns for each in turn.checkpoints}
        self._named: dict[str, list[Checkpoint]] = {}
        self._inside: dict[tuple[str, str], Checkpoint] = {}
        for each in sorted(self._milestones.checkpoints, key=_start):
            self._named.setdefault(_key(each.name), []).append(each)
            self._inside[each.step.parent_id, _key(each.name)] = each

    def names(self, since: int, step: Step) -> list[str]:
        """Of those that were held between then and this tool call."""
        held = (self._last(each[0].name, step.start, step) for each in self._named.values())
        return [each.name for each in held if each and each.step.end >= since]

    def _last(self, name: str, moment: int, inside: Step | None) -> Checkpoint | None:
        """A tool may ask for its own review as it starts."""
        if inside and (own := self._inside.get((inside.span_id, _key(name)))):
            return own
        return _last_of(self._named.get(_key(name), []), name, moment)

    def _deciding(self, last: Checkpoint, request: Request, turn: Turn, moment: int) -> Checkpoint:
        """Workers of one name can run side by side. What one of them was told is not about another's item."""
        rival, asking = self._turns.get(last.step.span_id), turn
        for _ in range(limits.LOOK_BACK) if rival else ():
            if own := _last_of(turn.checkpoints, last.name, moment):
                is_twin = rival and rival is not turn and rival.agent == turn.agent
                # Further back, a refusal may have been put right by a later review.
                return own if is_twin and (turn is asking or own.outcome.lower() == _APPROVED) else last
            if not (hop := _led_to(request, turn, moment)):
                break
            turn, moment = hop.sender, min(moment, sent_at(hop))
        return last

    def outcome(
        self, name: str, request: Request, turn: Turn, moment: int, inside: Step | None = None
    ) -> str:
        if not (last := self._last(name, moment, inside)):
            return _NOT_HELD
        if not (inside and last.step.parent_id == inside.span_id):
            last = self._deciding(last, request, turn, moment)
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
    reviews = _Reviews(case.run)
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
            outcome = reviews.outcome(contract.checkpoint, request, handoff.sender, moment)
            is_shown = outcome == _NOT_HELD and not handoff.sending
            if outcome != _APPROVED and not (
                is_shown and reviews.has_run(contract.checkpoint, request, moment)
            ):
                yield _Miss(contract.checkpoint, outcome, handoff, [contract.name])
        for breach in agreement.declared(_KIND):
            # The application knows only of the reviews in its own process.
            if (outcome := reviews.outcome(breach.field, request, handoff.sender, moment)) != _APPROVED:
                yield _Miss(breach.field, outcome, handoff, [breach.contract])


def _by_tool(request: Request, reviews: _Reviews) -> Iterator[_Miss]:
    began = min(turn.step.start for turn in request.turns)
    for action in request.actions:
        step = action.step
        if not (step.checkpoint or step.customer_facing) or step.kind is not StepKind.TOOL:
            continue
        if not action.ran or step.ending is Ending.FAILED:
            continue
        for name in [step.checkpoint] if step.checkpoint else reviews.names(began, step):
            outcome = reviews.outcome(name, request, action.turn, step.start, step)
            if outcome in _REFUSED or (step.checkpoint and outcome != _APPROVED):
                yield _Miss(name, outcome, _led_to(request, action.turn, action.start), action=action)


def _key(name: str) -> str:
    return squash(name) or name


def _start(checkpoint: Checkpoint) -> int:
    return checkpoint.step.start


def _last_of(held: list[Checkpoint], name: str, moment: int) -> Checkpoint | None:
    """Of those that had begun by then, the last to end."""
    end = bisect_right(held, moment, key=_start)
    named = (each for each in held[max(0, end - limits.LOOK_BACK) : end] if same_name(each.name, name))
    return max(reversed(list(named)), key=lambda each: each.step.end, default=None)


@once_per_request
def _arriving(request: Request) -> dict[tuple[Turn, bool], list[Handoff]]:
    """By receiver, and by whether they are returns."""
    found: dict[tuple[Turn, bool], list[Handoff]] = {}
    for each in sorted(request.handoffs, key=sent_at):
        found.setdefault((each.receiver, each.mode is Mode.RETURN), []).append(each)
    return found


def _led_to(request: Request, turn: Turn, moment: int) -> Handoff | None:
    for is_return in (False, True):
        hops = _arriving(request).get((turn, is_return), [])
        if before := bisect_right(hops, moment, key=sent_at):
            return hops[before - 1]
    return None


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
