"""The steps of a failed run, ranked by the evidence against them."""

from seamline.processor.lineage import Lineage
from seamline.processor.report import Suspect
from seamline.processor.runs.model import Run

MOST_SUSPECTS = 10


def ranked(run: Run, lineage: Lineage) -> list[Suspect]:
    """For a run that is known to have failed: most likely cause first, and never empty."""
    failed = [action for request in run.requests for action in request.actions if action.failure]
    found = [
        Suspect(each.turn.agent, each.step.span_id, f"Its call to {each.tool} failed.") for each in failed
    ]
    last = max(run.turns, key=lambda turn: turn.end)
    return [
        *found[: MOST_SUSPECTS - 1],
        Suspect(last.agent, last.exchanges[-1].span_id, "It gave the last answer."),
    ]
