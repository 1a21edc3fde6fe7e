import pytest

from seamline.processor.cost.price import Price
from tests.support.metered import Metered, one_call, used
from tests.support.story import analysed

READ, WRITE = "gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_creation.input_tokens"
TOTAL, REASONING = "gen_ai.usage.total_tokens", "gen_ai.usage.reasoning.output_tokens"
VERCEL = {"ai.usage.cachedInputTokens": 400, "ai.model.provider": "anthropic.messages"}


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({READ: 400}, (1000, 100)),
        ({READ: 400, TOTAL: 1100}, (1000, 100)),
        ({READ: 400, WRITE: 50, TOTAL: 1550}, (1450, 100)),
        ({READ: 9000}, (10000, 100)),
        (VERCEL, (1400, 100)),
        (VERCEL | {"ai.usage.inputTokenDetails.cacheReadTokens": 400}, (1000, 100)),
        (VERCEL | {"ai.model.provider": "openai.chat"}, (1000, 100)),
        ({REASONING: 60, TOTAL: 1100}, (1000, 100)),
        ({REASONING: 60, TOTAL: 1160}, (1000, 160)),
        ({REASONING: 700}, (1000, 800)),
        ({READ: 400, REASONING: 60, TOTAL: 1560}, (1400, 160)),
    ],
)
def test_cached_and_reasoning_tokens_count_once_whether_or_not_the_span_included_them(more, expected):
    total = one_call(more=more).report().cost.total
    assert (total.input_tokens, total.output_tokens) == expected


def test_a_call_that_two_instrumentations_record_side_by_side_is_one():
    trace = Metered()
    desk = trace.turn("desk", 0, 2)
    trace.call(desk, 0, 2, (1000, 100), more={"operation.cost": 0.5})
    twin = trace.call(desk, 0.1, 1.9, (1000, 100), more={READ: 4000, "llm.cost.total": 0.5})
    trace.second_scope.add(twin.span_id)
    total = trace.report().cost.total
    assert (total.model_calls, total.tokens, total.cache_read_tokens, total.usd) == (1, 5100, 4000, 0.5)


def test_a_call_inside_a_call_is_one_and_has_the_clients_model():
    trace = Metered()
    trace.call(trace.call(trace.turn("desk", 0, 2), 0, 2, model="alias"), 0.1, 1.9, model="real")
    (model,) = trace.report().cost.models
    assert (model.model, model.spend.model_calls, model.spend.tokens) == ("real", 1, 1100)


def test_spans_around_calls_repeat_their_tokens_and_cost():
    trace = Metered()
    repeated = {"operation.cost": 0.5}
    wrapper = trace.call(
        trace.turn("desk", 0, 2, more=used(2000, 200) | repeated), 0, 2, (2000, 200), more=repeated
    )
    for at in (0, 1):
        trace.call(wrapper, at, at + 1, more={"operation.cost": 0.25})
    total = trace.report().cost.total
    assert (total.model_calls, total.tokens, total.usd) == (2, 2200, 0.5)


def test_a_batch_that_is_sent_again_adds_nothing():
    trace = one_call()
    assert [each.cost for each in analysed([trace.request()] * 2)] == [trace.report().cost]


def test_an_agents_own_count_stands_in_for_calls_that_have_none():
    trace = Metered()
    trace.call(trace.turn("desk", 0, 1), 0, 1)
    streaming = trace.turn("writer", 1, 3, more=used(500, 50))
    for at in (1, 2):
        trace.call(streaming, at, at + 1, ())
    total = trace.report(prices=(Price("house", 1, 10),)).cost.total
    assert (total.tokens, total.unmetered_calls, total.usd, total.is_priced) == (1650, 0, 0.003, True)


@pytest.mark.parametrize(("outer", "own"), [((900, 90), 660), ((200, 20), 220)])
def test_an_agents_count_is_less_its_delegates_if_it_can_hold_them(outer, own):
    trace = Metered()
    desk = trace.turn("desk", 0, 3, more=used(*outer))
    trace.turn("billing", 1, 2, trace.tool(desk, "ask_billing", 1, 2), used(300, 30))
    assert {a.agent: a.spend.tokens for a in trace.report().cost.agents} == {"desk": own, "billing": 330}


def test_an_agent_whose_calls_lost_their_parent_is_not_counted_beside_them():
    trace = Metered()
    trace.turn("desk", 0, 2, more=used(1000, 100))
    trace.call(None, 0.5, 1.5)
    assert trace.report().total_tokens == 1100


def test_a_cost_on_an_agents_span_alone_is_spread_over_its_calls():
    trace = Metered()
    desk = trace.turn("desk", 0, 3, more={"llm.cost.total": 2.0})
    trace.call(desk, 0, 1, (300, 0))
    trace.call(trace.turn("billing", 1, 2, trace.tool(desk, "ask_billing", 1, 2)), 1, 2, (100, 0))
    assert {a.agent: a.spend.usd for a in trace.report().cost.agents} == {"desk": 1.5, "billing": 0.5}


def test_paid_tools_and_embeddings_cost_money_and_add_no_tokens():
    trace = Metered()
    desk = trace.turn("desk", 0, 3)
    trace.call(desk, 0, 1, more={"operation.cost": 1.0})
    trace.tool(desk, "search", 1, 2, {"operation.cost": 0.25})
    marks = {"gen_ai.operation.name": "embeddings", "gen_ai.request.model": "vectors", **used(500_000)}
    trace.timed("embeddings", trace.timed("embeddings", desk, 2, 3, marks), 2, 3, marks)
    total = trace.report(prices=(Price("vectors", 1, 0),)).cost.total
    assert (total.model_calls, total.tokens, total.embedding_tokens, total.usd) == (1, 1100, 500_000, 1.75)
