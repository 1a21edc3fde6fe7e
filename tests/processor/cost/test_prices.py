from datetime import UTC, datetime

import genai_prices
import pytest
from genai_prices.data_snapshot import DataSnapshot, set_custom_snapshot

from seamline.processor.cost.figures import dollars, money
from seamline.processor.cost.library import _model
from seamline.processor.cost.price import Price
from seamline.service.config_file import ConfigError, load_parts
from tests.support.metered import NEW_YEAR_2026, Metered, one_call

PROVIDER = "gen_ai.provider.name"
CACHED = {"gen_ai.usage.cache_read.input_tokens": 600, "gen_ai.usage.cache_write.input_tokens": 100}


def priced(trace, **settings):
    (model,) = trace.report(**settings).cost.models
    return model.spend.usd, model.price_source


@pytest.mark.parametrize(
    "more",
    [
        {"operation.cost": 0.75},
        {"gen_ai.usage.cost": "0.75"},
        {"gen_ai.usage.cost.amount": 0.75, "gen_ai.usage.cost.currency": "usd"},
        {"llm.cost.prompt": 0.5, "llm.cost.completion": 0.25},
        {"llm.cost.prompt": 0.5, "llm.cost.total": 0.75},
    ],
)
def test_the_telemetrys_cost_comes_first(more):
    assert priced(one_call(model="gpt-4o", more=more), prices=(Price("*", 1, 1),)) == (0.75, "telemetry")


@pytest.mark.parametrize(
    "more",
    [
        *({"operation.cost": each} for each in (0.0, -1.0, float("nan"), float("inf"), "cheap")),
        {"llm.cost.prompt": 0.5},
        {"gen_ai.usage.cost.amount": 0.75, "gen_ai.usage.cost.currency": "EUR"},
    ],
)
def test_a_reported_cost_that_cannot_be_used_is_unknown(more):
    assert priced(one_call(more=more)) == (None, "unknown")


def test_the_last_matching_price_in_the_config_comes_before_the_library():
    prices = (Price("*", 9, 9), Price("GPT-4*", 10, 100, 1), Price("*", 7, 7, provider="azure*"))
    assert priced(one_call(model="gpt-4o", more=CACHED), prices=prices) == (0.0146, "config")


def test_a_model_can_be_declared_free():
    assert money(one_call().report(prices=(Price("house", 0, 0),)).cost.total) == "$0.00"


@pytest.mark.parametrize("given", [1000, 300_000])
@pytest.mark.parametrize(
    ("provider", "model", "host", "listed"),
    [
        ("strands-agents", "us.amazon.nova-pro-v1:0", "aws", "us.amazon.nova-pro-v1:0"),
        ("openai", "deepseek-chat", "deepseek", "deepseek-chat"),
        ("openai", "gpt-4o-mini-2024-07-18", "openai", "gpt-4o-mini"),
        ("anthropic", "claude-sonnet-4-5", "anthropic", "claude-sonnet-4-5"),
        ("gcp.gemini", "models/gemini-2.5-pro", "google", "gemini-2.5-pro"),
        ("gcp.vertex.agent", "openai/gpt-4.1", "openai", "gpt-4.1"),
        ("aws.bedrock", "amazon.nova-pro-v1:0", "aws", "amazon.nova-pro-v1:0"),
        ("x_ai", "grok-4", "x-ai", "grok-4"),
        (None, "o3", "openai", "o3"),
    ],
)
def test_list_prices_are_what_the_library_itself_works_out(provider, model, host, listed, given):
    usage = genai_prices.Usage(
        input_tokens=given, output_tokens=100, cache_read_tokens=600, cache_write_tokens=100
    )
    when = datetime.fromtimestamp(NEW_YEAR_2026, UTC)
    own = genai_prices.calc_price(usage, listed, provider_id=host, genai_request_timestamp=when)
    trace = one_call((given, 100), model, {PROVIDER: provider, **CACHED})
    assert priced(trace) == (pytest.approx(float(own.total_price)), "library")


def test_a_call_is_priced_as_of_its_own_day():
    before_the_cut = int(datetime(2025, 5, 1, tzinfo=UTC).timestamp())
    assert priced(one_call(model="o3", began=before_the_cut))[0] > priced(one_call(model="o3"))[0]


def test_prices_that_the_application_fetched_are_not_used():
    _model.cache_clear()
    set_custom_snapshot(DataSnapshot([], from_auto_update=True))
    try:
        assert priced(one_call(model="gpt-4o"))[1] == "library"
    finally:
        set_custom_snapshot(None)


@pytest.mark.parametrize(
    ("provider", "model"), [("ollama", "gpt-oss-20b"), (None, "llama-3.3-70b"), ("openai", "")]
)
def test_an_open_model_has_no_price_without_a_known_host(provider, model):
    assert priced(one_call(model=model, more={PROVIDER: provider})) == (None, "unknown")


def test_the_library_can_be_turned_off():
    assert priced(one_call(model="gpt-4o"), price_library=False) == (None, "unknown")


@pytest.mark.parametrize(
    ("second", "said"),
    [({}, "at least $2.00"), ({"tokens": ()}, "at least $2.00"), ({"tokens": (), "error": "503"}, "$2.00")],
)
def test_a_total_that_lacks_a_call_says_so(second, said):
    trace = Metered()
    desk = trace.turn("desk", 0, 2)
    trace.call(desk, 0, 1, more={"operation.cost": 2.0})
    trace.call(desk, 1, 2, **second)
    assert money(trace.report().cost.total) == said


def test_no_amount_is_shown_as_zero():
    amounts = (1234.5, 0.5, 0.99999, 0.01234, 0.00000042)
    assert list(map(dollars, amounts)) == ["$1,234.50", "$0.50", "$1.00", "$0.0123", "$0.00000042"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("prices: [{model: a, input: -1, output: 1}]", "input must be zero or more"),
        ("prices: [{model: a, input: 1}]", "output"),
        ("prices: [{model: a, input: 1, output: 1, cached: 1}]", "unknown key"),
        ("budget: {cost: -1}", "cost: must be a number, zero or more"),
    ],
)
def test_a_mistake_in_the_config_names_its_cause(tmp_path, line, said):
    (tmp_path / "c.yaml").write_text(f"analysis:\n  {line}")
    with pytest.raises(ConfigError, match=said):
        load_parts(tmp_path / "c.yaml", "analysis")
