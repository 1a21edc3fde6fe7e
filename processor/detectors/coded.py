"""What is no fault in an agent that only declares its messages.

With no model call in view, its work and its sources are unseen: it may be plain code, going through a list.
"""

from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value
from seamline.processor.runs.model import Handoff, Request, Turn, once_per_request
from seamline.processor.snapshots import readable
from seamline.processor.steps import StepKind


@once_per_request
def fresh_hops(request: Request) -> set[Handoff]:
    """Those that are no further round of a loop: sent without awaiting an answer, or with a new hash."""
    fresh: set[Handoff] = set()
    heard: dict[str, int] = {}
    crossed: dict[tuple[str, str], int] = {}
    digests: set[str] = set()
    for position, handoff in enumerate(request.handoffs):
        if sending := handoff.sending:
            is_unanswered = heard.get(handoff.sender.agent, -1) < crossed.get(handoff.edge, -1)
            is_new = handoff.gap and sending.digest and sending.digest not in digests
            if is_new or (is_unanswered and handoff.sent_by.kind is StepKind.DECLARATION):
                fresh.add(handoff)
            digests.add(sending.digest)
        heard[handoff.receiver.agent] = crossed[handoff.edge] = position
    return fresh


def is_another_item(request: Request, sender: Turn, original: Value) -> bool:
    """The value was not replaced, since another of the sender's messages has it."""
    return _all_sent(request, sender).holds(original)


@once_per_request
def _all_sent(request: Request, sender: Turn) -> Holdings:
    return Holdings(readable(each.payload) for each in sender.sendings)
