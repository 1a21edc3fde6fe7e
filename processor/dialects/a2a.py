"""The Agent2Agent protocol. Both ends of every request carry the name on the remote agent's card."""

from seamline.processor.spans import Span
from seamline.processor.steps import Ending, Step, StepKind

# As version 1.0 of the protocol names them, then 0.3.
_GIVES_WORK = {"SendMessage", "SendStreamingMessage", "message/send", "message/stream"}
_ENDINGS = {
    "failed": Ending.FAILED,
    "rejected": Ending.FAILED,
    "canceled": Ending.CANCELLED,
    "input_required": Ending.PAUSED,
    "auth_required": Ending.PAUSED,
}


def read(span: Span, step: Step) -> None:
    method = span.text("a2a.method.name")
    if method and method not in _GIVES_WORK and step.kind is StepKind.AGENT:
        # Asking after a task, or cancelling it, gives the agent no turn.
        step.kind, step.agent = StepKind.OTHER, ""
    state = span.text("a2a.task.state").lower().removeprefix("task_state_").replace("-", "_")
    if step.ending is Ending.OK and state in _ENDINGS:
        step.ending = _ENDINGS[state]
        step.error = f"the task was {state}" if state == "rejected" else step.error
