"""For `budget_exceeded`: a framework stopped an agent at its own limit of turns, steps or usage."""

from collections import Counter
from collections.abc import Iterator

from seamline.processor.cost.bill import Bill, add_up
from seamline.processor.cost.figures import money
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.display import counted
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Request, Run
from seamline.processor.steps import Step, StepKind

_SUBJECT = "a framework's limit"


def stopped(case: Case) -> dict[Request, Accusation]:
    """For each request, its last such stop."""
    run = case.run
    stops = sorted(_stops(run), key=lambda step: step.end) if run.last_failure is not None else []
    if not stops:
        return {}
    bill = Bill(run, case.settings)
    last = {bill.request_around(step): step for step in stops}
    return {request: _accuse(run, bill, request, step) for request, step in last.items()}


def is_explained(stop: Accusation, others: list[Accusation]) -> bool:
    """A limit that ends a loop or a spiral is only how that fault ended."""
    return stop.subject == _SUBJECT and any(
        each.kind in (FindingKind.LOOP, FindingKind.RETRY_SPIRAL)
        and each.step.start <= stop.step.end
        and (each.step.trace_id == stop.step.trace_id or each.until >= stop.step.start)
        for each in others
    )


def _stops(run: Run) -> Iterator[Step]:
    """The spans where the error was raised. Those around them only pass it on."""
    marked = [step for step in run.tree.steps if step.ceiling]
    passing_on = run.tree.above(marked)
    tops = Counter(step.trace_id for step in run.tree.steps if not run.tree.parent[step])
    for step in (each for each in marked if each not in passing_on):
        # A service behind a tool has limits too, and they are not the task's.
        is_remote = step.kind is StepKind.TOOL and not run.tree.children[step]
        # While other parts of the trace are open, an agent above may yet carry on.
        is_open = step.trace_id in run.open_traces and tops[step.trace_id] > 1
        if not is_remote and not is_open:
            yield step


def _accuse(run: Run, bill: Bill, request: Request, step: Step) -> Accusation:
    around = {step, *run.tree.ancestors(step)}
    before = [turn for turn in request.turns if turn.start <= step.end] or request.turns
    own = [turn for turn in before if turn.step in around or step in turn.calls]
    agent = (own[-1] if own else max(before, key=lambda turn: turn.end)).agent
    went_on = any(call.start >= step.end for turn in request.turns for call in turn.calls if call is not step)
    spend = add_up(bill.charges_of(request))
    tokens = f"{spend.tokens:,} tokens" if spend.tokens else "no recorded tokens"
    work = f"{counted(spend.model_calls, 'model call')} and {counted(len(request.handoffs), 'handoff')}"
    return Accusation(
        FindingKind.BUDGET_EXCEEDED,
        Severity.INFO if went_on else Severity.WARNING,
        agent,
        step,
        f"The framework stopped {agent} at its limit of {step.ceiling}.",
        (
            Evidence("error", quote(step.error.partition("\n")[0])),
            Evidence("spent", tokens, f"{money(spend)}, in {work}"),
        ),
        "raise the framework's limit if the task needs that much, or split the task.",
        "The work went on without its result." if went_on else "The request ended there, unfinished.",
        subject=_SUBJECT,
    )
