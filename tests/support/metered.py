"""Traces whose spans have exact times, in seconds, and exact usage."""

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from seamline.processor.settings import Settings
from tests.support.story import Story, analysed

NEW_YEAR_2026 = 1_767_225_600


class Metered(Story):
    def __init__(self, began=NEW_YEAR_2026, **options):
        super().__init__(**options)
        self.began, self.times, self.second_scope = began, {}, set()

    def timed(self, name, parent, start, end, attributes=(), error=None):
        attributes = dict(attributes)
        amounts = {key: attributes.pop(key) for key in list(attributes) if type(attributes[key]) is float}
        span = self.span(name, parent or self.root, attributes)
        span.attributes.extend(KeyValue(key=k, value=AnyValue(double_value=v)) for k, v in amounts.items())
        if error:
            span.status.CopyFrom(Status(code=Status.STATUS_CODE_ERROR, message=error))
        self.times[span.span_id] = start, end
        return span

    def turn(self, name, start, end, parent=None, more=(), error=None):
        marks = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name, **dict(more)}
        return self.timed(f"invoke_agent {name}", parent, start, end, marks, error)

    def call(self, parent, start, end, tokens=(1000, 100), model="house", more=(), error=None):
        marks = {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": model,
            **used(*tokens),
            **dict(more),
        }
        return self.timed("chat", parent, start, end, marks, error)

    def tool(self, parent, name, start, end, more=(), error=None):
        marks = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, **dict(more)}
        return self.timed(f"execute_tool {name}", parent, start, end, marks, error)

    def request(self, spans=None):
        whole = 0, max(end for _, end in self.times.values())
        for span in self.spans:
            times = (int((self.began + each) * 1000) * 10**6 for each in self.times.get(span.span_id, whole))
            span.start_time_unix_nano, span.end_time_unix_nano = times
        spans = self.spans if spans is None else spans
        request = super().request([each for each in spans if each.span_id not in self.second_scope])
        other = request.resource_spans[0].scope_spans.add()
        other.scope.name = "second"
        other.spans.extend(each for each in spans if each.span_id in self.second_scope)
        return request

    def report(self, **settings):
        (report,) = analysed([self.request()], settings=Settings(**settings))
        return report


def used(given=None, made=None):
    return {"gen_ai.usage.input_tokens": given, "gen_ai.usage.output_tokens": made}


def one_call(tokens=(1000, 100), model="house", more=(), **options):
    trace = Metered(**options)
    trace.call(trace.turn("desk", 0, 1), 0, 1, tokens, model, more)
    return trace
