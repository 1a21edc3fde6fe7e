"""One way to `goal_drift`: a declared message carries the digest of another goal than its task's."""

from collections.abc import Iterator

from seamline.processor.declarations import task_digest
from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Run, Turn
from seamline.processor.steps import Mode, Operation, Step

_SHOWN = 16


def goals_replaced(run: Run) -> Iterator[Accusation]:
    tasks = [step for step in run.tree.declarations if step.operation is Operation.TASK]
    goals = {task_digest(step).lower(): step.inputs[0].text for step in tasks if step.inputs}
    around = _digests_around(run) if tasks else {}
    for request in run.requests:
        held: dict[Turn, str] = {}
        told: set[str] = set()
        for handoff in (each for each in request.handoffs if each.mode is not Mode.RETURN):
            ends = [end for end in (handoff.sending, handoff.arrival) if end and end.goal_digest]
            if not ends:
                continue
            # Where the task's span is in another process or has not come, the first digest stands for it.
            frozen = around.get((ends[0].step.trace_id, ends[0].step.span_id))
            frozen = held.get(handoff.sender) or frozen or ends[0].goal_digest.lower()
            held[handoff.receiver] = ends[-1].goal_digest.lower()
            end = next((end for end in ends if end.goal_digest.lower() != frozen), None)
            if not end or (digest := end.goal_digest.lower()) in told:
                continue
            told.add(digest)
            agent = (handoff.sender if end is handoff.sending else handoff.receiver).agent
            verb = "sent" if end is handoff.sending else "received"
            yield Accusation(
                FindingKind.GOAL_DRIFT,
                Severity.WARNING,
                handoff.receiver.agent,
                end.step,
                f"{agent} {verb} the work under another goal than the one that the task froze.",
                (
                    Evidence("frozen goal", quote(goals.get(frozen) or f"digest {frozen[:_SHOWN]}")),
                    Evidence("goal here", quote(goals.get(digest) or f"digest {digest[:_SHOWN]}"), agent),
                ),
                "pass the task's context on with the message, and start a new task for a new goal.",
                handoff=handoff,
                subject="digest",
            )


def _digests_around(run: Run) -> dict[tuple[str, str], str]:
    """For each span, that of the outermost task around it."""
    found: dict[tuple[str, str], str] = {}
    for step in run.tree.steps:
        parent: Step | None = run.tree.parent[step]
        outer = found.get((parent.trace_id, parent.span_id)) if parent else None
        own = task_digest(step).lower() if step.operation is Operation.TASK else ""
        found[step.trace_id, step.span_id] = outer or own
    return found
