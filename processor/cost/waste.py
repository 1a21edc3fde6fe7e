"""The steps that a loop or a spiral would not have taken, had it stopped after its first try."""

from collections import Counter

from seamline.processor.detectors.accusation import Accusation
from seamline.processor.report import FindingKind
from seamline.processor.runs.model import Request
from seamline.processor.steps import Step

WASTEFUL = (FindingKind.LOOP, FindingKind.RETRY_SPIRAL)


def wasted_steps(request: Request, fault: Accusation) -> set[Step]:
    """Other work that went on meanwhile is not among them."""

    def is_repeat(step: Step) -> bool:
        return fault.step.end <= step.start <= fault.until and step is not fault.step

    if fault.subject and not fault.edge:
        actions = [each for each in request.actions if each.tool == fault.subject]
        actions = [each for each in actions if each.turn.agent == fault.agent and is_repeat(each.step)]
        return {step for each in actions for step in (each.step, each.asked_by) if step and is_repeat(step)}
    sent = Counter(each.sender.agent for each in request.handoffs if is_repeat(each.sent_by))
    agents = fault.edge or {fault.agent, *(agent for agent, count in sent.items() if count > 1)}
    turns = (turn for turn in request.turns if turn.agent in agents)
    return {
        step
        for turn in turns
        for step in (turn.step, *turn.calls, *turn.tool_steps, *turn.retrievals)
        if is_repeat(step)
    }
