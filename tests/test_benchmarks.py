"""The benchmark must give no cache an unfair hit, and must report what it measured."""

from itertools import islice

import pytest

from benchmarks.speed.table import Row, as_markdown, p99
from benchmarks.speed.wire import IncompleteError, Sink, send, span_count
from benchmarks.speed.workloads import TRAFFIC, Supply, Workload
from benchmarks.traffic import BATCH_SPANS, agent_batches, plain_batches
from tests.support.telemetry import placed_spans


def spans_of(batches):
    return [placed[-1] for placed in placed_spans(batch.body for batch in islice(batches, 2))]


@pytest.mark.parametrize("batches", [agent_batches, plain_batches])
def test_no_span_id_comes_twice(batches):
    assert len({span.span_id for span in spans_of(batches())}) == 2 * BATCH_SPANS


def test_each_replay_is_another_conversation_about_other_values():
    sessions = {}
    for span in spans_of(agent_batches()):
        texts = {each.key: each.value.string_value for each in span.attributes}
        if "gen_ai.input.messages" in texts and "gen_ai.conversation.id" in texts:
            sessions.setdefault(texts["gen_ai.conversation.id"], []).append(texts["gen_ai.input.messages"])
    openings = [messages[0] for messages in sessions.values()]
    assert len(set(openings)) == len(openings) > 12


def test_small_batches_hold_one_to_eight_spans_and_a_mix_is_one_fifth_agents():
    batches = Supply().take(Workload("mixed", is_small=True), 2500)
    assert {batch.spans for batch in batches} == set(range(1, 9))
    assert all(len(placed_spans([batch.body])) == batch.spans for batch in batches)
    names = [placed[-1].name for placed in placed_spans(batch.body for batch in batches)]
    assert sum(name.startswith("GET /") for name in names) / len(names) == pytest.approx(0.8, abs=0.03)


def test_workloads_share_no_span():
    supply = Supply()
    batches = [each for traffic in TRAFFIC for each in supply.take(Workload(traffic, is_small=True), 200)]
    assert len({placed[-1].span_id for placed in placed_spans(b.body for b in batches)}) == span_count(
        batches
    )


def test_the_sink_counts_a_repeated_span_once_and_a_missing_one_is_an_error(monkeypatch):
    first, second = islice(plain_batches(), 2)
    with Sink() as sink:
        send(sink.address, [first, first, second])
        monkeypatch.setattr("benchmarks.speed.wire.PATIENCE_SECONDS", 0)
        sink.wait_for(2 * BATCH_SPANS)
        with pytest.raises(IncompleteError, match="1,024 of 1,536 spans"):
            sink.wait_for(3 * BATCH_SPANS)


def test_the_table_says_which_targets_are_met():
    rows = [
        Row("CPU", 1234.5, "µs", ("Collector", 400), 3),
        Row("CPU", 1234.5, "µs", ("Phoenix", 49_380), 1 / 30),
        Row("CPU", 1234.5, "µs", ("rotel", 100)),
        Row("Settling", 0.5, "s", limit=1),
    ]
    assert as_markdown(rows).splitlines()[2:] == [
        "| CPU | 1,230 µs | Collector: 400 µs | 3.09× | ≤ 3× | missed |",
        "|  |  | Phoenix: 49,400 µs | 1/40 | ≤ 1/30 | met |",
        "|  |  | rotel: 100 µs | 12.3× |  |  |",
        "| Settling | 0.5 s |  |  | ≤ 1 s | met |",
    ]


def test_p99_leaves_out_the_worst_hundredth():
    assert (p99(range(200, 0, -1)), p99([3, 9, 1])) == (198, 9)
