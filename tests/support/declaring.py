"""Declared spans, written as the conventions page says, so that a case fits on a screen.

task = Task("Ship order A-1001.")
pack = task.agent("pack")
ship = pack.hand("ship", {"order": "A-1001"}, state={"order": None})
"""

import itertools

from opentelemetry.proto.common.v1.common_pb2 import KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from seamline.processor.added import any_value
from seamline.semconv import attributes as keys
from tests.support.story import Story

_ids = itertools.count(1)
SAME = object()


def declare(story, parent, operation, **attributes):
    """An attribute is named as its constant is, in lower case."""
    named = {getattr(keys, name.upper()): value for name, value in attributes.items()}
    typed = {key: value for key, value in named.items() if isinstance(value, bool | tuple)}
    plain = {key: value for key, value in named.items() if key not in typed}
    span = story.span(operation, parent, {keys.OPERATION_NAME: operation, **plain})
    _set_typed(span, typed)
    return span


def _set_typed(span, attributes):
    for key, value in attributes.items():
        span.attributes.append(KeyValue(key=key, value=any_value(key, value)))
        if value == ():
            span.attributes[-1].value.array_value.SetInParent()


class Task:
    def __init__(self, goal=None, correlation=None, spans=True, **options):
        """Without `spans`, agents have none of their own."""
        self.story, self.spans = Story(**options), spans
        self.span = declare(self.story, self.story.root, "task", goal_text=goal, correlation_id=correlation)

    def agent(self, name, parent=None, instance=None):
        marks = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": name,
            "gen_ai.agent.id": instance,
        }
        parent = self.span if parent is None else parent
        return Speaker(
            self, name, self.story.span(f"invoke_agent {name}", parent, marks) if self.spans else parent
        )


class Speaker:
    """`task` and `span` can also be those of a `story.Agent`."""

    def __init__(self, task, name, span):
        self.task, self.story, self.name, self.span = task, task.story, name, span

    def declare(self, operation, **attributes):
        declare(self.story, self.span, operation, **attributes)
        return self

    def send(self, recipient, payload=None, **attributes):
        message = f"m{next(_ids)}"
        self.sent = declare(
            self.story,
            self.span,
            "send",
            message_id=message,
            sender_name=self.name,
            message_recipient=recipient,
            message_payload=payload,
            **attributes,
        )
        return message

    def receive(self, message, state=None):
        return self.declare("receive", message_id=message, receiver_name=self.name, receiver_state=state)

    def hand(self, recipient, payload=None, state=SAME, instance=None, **attributes):
        message = self.send(recipient, payload, **attributes)
        return self.task.agent(recipient, instance=instance).receive(
            message, payload if state is SAME else state
        )

    def tool(self, name, arguments, result="ok", error=None, **marks):
        call = {"gen_ai.tool.name": name, "gen_ai.tool.call.arguments": arguments}
        answer = {} if error else {"gen_ai.tool.call.result": result}
        span = self.story.span(name, self.span, {"gen_ai.operation.name": "execute_tool", **call, **answer})
        _set_typed(span, {getattr(keys, f"TOOL_{mark.upper()}"): value for mark, value in marks.items()})
        if error:
            span.status.CopyFrom(Status(code=Status.STATUS_CODE_ERROR, message=error))
        return self
