from hypothesis import given, settings
from hypothesis import strategies as st

from seamline.otlp.signals import Signal
from seamline.otlp.split import split
from tests.support.telemetry import UNKNOWN_FIELD, attribute, logs, metrics, placed_spans, traces

sizes = st.lists(st.integers(0, 300), min_size=1, max_size=8)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(sizes, min_size=1, max_size=3), min_size=1, max_size=3), st.integers(400, 3000))
def test_pieces_fit_and_each_span_keeps_its_place(shape, limit):
    request = Signal.TRACES.request_type()
    for r, scopes in enumerate(shape):
        resource = request.resource_spans.add(
            resource={"attributes": [attribute("r", str(r))]}, schema_url="r"
        )
        for s, lengths in enumerate(scopes):
            spans = [{"name": "x" * length} for length in lengths]
            resource.scope_spans.add(scope={"name": str(s)}, schema_url="s", spans=spans)
    body = request.SerializeToString()
    pieces = split(Signal.TRACES, body, limit)
    assert max(map(len, pieces)) <= limit
    assert placed_spans(pieces) == placed_spans([body])


def test_unknown_fields_stay_at_every_level():
    request = traces("a", "b", padding=500)
    resource = request.resource_spans[0]
    for message in (request, resource, resource.scope_spans[0], *resource.scope_spans[0].spans):
        message.MergeFromString(UNKNOWN_FIELD)
    pieces = split(Signal.TRACES, request.SerializeToString(), 700)
    assert [piece.count(UNKNOWN_FIELD) for piece in pieces] == [4, 4]


def test_a_span_over_the_limit_goes_alone_and_whole():
    request = traces("a", "b", "c")
    request.resource_spans[0].scope_spans[0].spans[1].name = "b" * 5000
    pieces = split(Signal.TRACES, request.SerializeToString(), 1000)
    assert [[placed[-1].name for placed in placed_spans([piece])] for piece in pieces] == [
        ["a"],
        ["b" * 5000],
        ["c"],
    ]


def test_a_huge_resource_is_not_repeated_for_each_span():
    request = traces(*map(str, range(200)))
    request.resource_spans[0].resource.attributes.add(**attribute("huge", "x" * 100_000))
    assert len(split(Signal.TRACES, request.SerializeToString(), 50_000)) == 1


def test_logs_are_split_by_record():
    pieces = split(Signal.LOGS, logs("a" * 100, "b" * 100).SerializeToString(), 150)
    assert pieces == [logs("a" * 100).SerializeToString(), logs("b" * 100).SerializeToString()]


def test_one_metric_is_split_by_data_point():
    pieces = split(Signal.METRICS, metrics(*range(100)).SerializeToString(), 300)
    parts = [Signal.METRICS.request_type.FromString(piece) for piece in pieces]
    sums = [part.resource_metrics[0].scope_metrics[0].metrics[0].sum for part in parts]
    values = [[point.as_int for point in each.data_points] for each in sums]
    assert max(map(len, pieces)) <= 300
    assert parts == [metrics(*each) for each in values]
    assert [value for each in values for value in each] == list(range(100))


def test_a_request_with_a_proto2_group_is_left_whole():
    body = b"\x7b\x08\x01\x7c" + traces("a", "b", padding=500).SerializeToString()
    assert len(placed_spans([body])) == 2
    assert split(Signal.TRACES, body, 700) == [body]
