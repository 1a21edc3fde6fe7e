"""AutoGen AgentChat. Its model calls are recorded by the OpenAI instrumentation, with content in logs."""

from seamline.processor.spans import Span
from seamline.processor.steps import Role, Step

_HANDOFF_NOTE = ", adopting the role of "


def read(span: Span, step: Step) -> None:
    # A swarm tells the receiver of a handoff in a message with the role `user`.
    if any(_HANDOFF_NOTE in message.text[:300] for message in step.inputs):
        step.inputs_as_sent = step.inputs_as_sent or step.inputs
        step.inputs = tuple(
            m
            for m in step.inputs
            if not (m.text.startswith("Transferred to ") and _HANDOFF_NOTE in m.text and m.role is Role.USER)
        )
