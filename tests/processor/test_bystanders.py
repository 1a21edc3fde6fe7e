from collections import Counter

from benchmarks.traffic import agent_batches, plain_batches
from seamline.otlp.signals import trace_ids
from seamline.processor.bystanders import Bystanders, is_plumbing
from seamline.processor.dialects import DIALECTS
from seamline.processor.masking import Masker
from seamline.processor.reading import Reader, scopes
from seamline.processor.skimming import skimmed_trace_ids
from seamline.processor.steps import StepKind
from tests.support.recordings import NAMES, requests_of
from tests.support.telemetry import UNKNOWN_FIELD, placed_spans, traces


def test_skimming_gives_the_trace_id_of_every_span():
    body = next(agent_batches()).body + UNKNOWN_FIELD + next(plain_batches()).body
    assert skimmed_trace_ids(body) == [placed[-1].trace_id for placed in placed_spans([body])]


def test_web_spans_are_plumbing_until_they_have_another_key_or_an_event():
    first, second, *_ = spans = [placed[-1] for placed in placed_spans([next(plain_batches()).body])]
    assert all(map(is_plumbing, spans))
    first.attributes.add(key="mcp.method.name")
    second.events.add(name="gen_ai.evaluation.result")
    assert not is_plumbing(first)
    assert not is_plumbing(second)


def test_no_name_scope_or_resource_makes_an_agents_step_of_plumbing():
    reader, kinds = Reader(DIALECTS, Masker(b"key"), Counter()), set()
    web = placed_spans([next(plain_batches()).body])[0][-1]
    for request in (each for name in NAMES for each in requests_of(name) if hasattr(each, "resource_spans")):
        for emitter, spans in scopes(request, ()):
            for span in spans:
                web.name = span.name
                step = reader.step(web, emitter)
                kinds.add((step.kind, bool(step.scores)))
    assert kinds == {(StepKind.OTHER, False)}


def test_whole_requests_are_bounded_and_the_latest_are_kept():
    bystanders, keys = Bystanders(20_000), []
    for number in range(200):
        body = traces(f"span {number}", padding=900).SerializeToString()
        keys += [("", each) for each in trace_ids(body)]
        assert bystanders.hold_whole(keys[-1:], 1, body, ())
    kept = [span.name for key in keys for span, _ in bystanders.release(key)]
    assert 10 <= len(kept) <= 20
    assert kept[-1] == "span 199"
    assert not bystanders.hold_whole(keys[:1], 1, bytes(10_001), ())
