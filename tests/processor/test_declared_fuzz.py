"""Any SDK may write declared spans. None makes analysis raise, or gives a handoff twice."""

import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import KeyValue

from seamline.semconv import attributes as keys
from tests.processor.test_fuzz import analysed_without_a_crash, any_value
from tests.support.declaring import Task
from tests.support.story import alarms, hops

WORDS = [
    *"a b * review refund A-1042 2:00:00 PT2H done rejected approved return delegate true false".split(),
    *"$type $length $digest string array edge budget hops rule field missing receiver store owner".split(),
    *"age_seconds checkpoint deadline_seconds max_age_seconds receivers commitment task".split(),
    *("", "* -> *"),
]
words = st.sampled_from(WORDS)
scalars = words | st.none() | st.booleans() | st.sampled_from([0, -1, 40, 0.5, 1e308, 10**400, float("nan")])
trees = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)
documents = st.dictionaries(st.sampled_from("xy"), trees, min_size=1).map(json.dumps)
terms = st.dictionaries(words, trees, max_size=3).map(lambda each: json.dumps([{"edge": "* -> *", **each}]))
names = st.sampled_from("abc")
plausible = st.fixed_dictionaries(
    {
        keys.OPERATION_NAME: st.sampled_from(
            [*["send", "receive"] * 4, "task", "memory", "authorize", "confirm", "checkpoint"]
        ),
        keys.MESSAGE_ID: st.sampled_from(["1", "1", "2", "3", ""]),
        keys.MESSAGE_PAYLOAD: documents,
        keys.RECEIVER_STATE: documents,
        keys.MODE: st.sampled_from(["transfer", "delegate", "return"]),
        **dict.fromkeys((keys.SENDER_NAME, keys.RECEIVER_NAME, keys.MESSAGE_RECIPIENT), names),
        **dict.fromkeys((keys.CHECKPOINT_NAME, keys.EFFECT_TOOL, keys.AUTHORIZATION_TOOL), st.just("a")),
    },
    optional={keys.CONTRACT_TERMS: terms},
) | st.builds(
    lambda operation, name: {
        "gen_ai.operation.name": operation,
        "gen_ai.tool.name" if operation == "execute_tool" else "gen_ai.agent.name": name,
        keys.TOOL_SIDE_EFFECT: True,
        keys.TOOL_CHECKPOINT: "a",
    },
    st.sampled_from(["invoke_agent", "invoke_agent", "execute_tool", "chat"]),
    names,
)
OWN_KEYS = sorted(
    each for each in vars(keys).values() if isinstance(each, str) and each.startswith("handoff.")
)
damage = st.dictionaries(st.sampled_from(OWN_KEYS), trees | trees.map(json.dumps), max_size=2)
small = st.integers(0, 9)
# Parents are drawn freely, so they can be missing or form a cycle.
spans = st.lists(
    st.tuples(plausible, damage, small, small, small, st.integers(1, 2)), min_size=4, max_size=10
)


@settings(max_examples=120, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(spans)
def test_malformed_declarations(drawn):
    request = ExportTraceServiceRequest()
    scope = request.resource_spans.add().scope_spans.add()
    for number, (attributes, damaged, parent, start, length, trace) in enumerate(drawn, 1):
        given = {keys.CORRELATION_ID: "run", **attributes, **damaged}
        scope.spans.add(
            trace_id=trace.to_bytes(16),
            span_id=number.to_bytes(8),
            parent_span_id=parent.to_bytes(8) if parent else b"",
            start_time_unix_nano=10**18 + start * 10**8,
            end_time_unix_nano=10**18 + (start + length) * 10**8,
            attributes=[KeyValue(key=key, value=any_value(value)) for key, value in given.items()],
        )
    for report in analysed_without_a_crash(request):
        declared = [each.id for each in report.handoffs if each.message_id]
        assert len(declared) == len(set(declared))


def test_an_id_that_is_used_again_pairs_each_receive_with_the_send_before_it():
    task = Task()
    for sender, receiver, seats in (("a", "b", 40), ("c", "d", 75)):
        names = {"sender_name": sender, "message_recipient": receiver}
        task.agent(sender).declare("send", message_id="T-1", message_payload={"seats": seats}, **names)
        last = task.agent(receiver).receive("T-1", {"seats": seats})
    assert (hops(last), alarms(last)) == ([("a", "b", "transfer"), ("c", "d", "transfer")], [])
