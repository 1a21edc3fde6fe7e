"""List prices, from the data that is bundled with genai-prices.

Its updater is never started, and prices that an application around us has fetched with it are not used.
A call is priced as of its own start, so the result is the same on any day.
"""

from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from seamline.processor.cost.price import Price
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.steps import Step

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Wherever these are called, their maker's price is near the truth. Open models cost what each host asks.
_MAKERS = {
    "openai": lazy_regex(r"(?:chat)?gpt-(?!oss)|o\d(?:-|$)|text-embedding-(?:3|ada)"),
    "anthropic": lazy_regex(r"claude-"),
    "google": lazy_regex(r"gemini-"),
    "x-ai": lazy_regex(r"grok-"),
    "deepseek": lazy_regex(r"deepseek-(?:chat|reasoner)$"),
    # Only Bedrock spells a model so, and a framework may give its own name as the provider.
    "aws": lazy_regex(r"(?:[a-z]{2,6}\.)?(?:amazon|anthropic|cohere|meta|mistral)\.[a-z]"),
}
# Names in the GenAI conventions that the library spells otherwise.
_PROVIDERS = {"x_ai": "x-ai", "azure.ai.openai": "azure", "az.ai.openai": "azure", "azure_openai": "azure"}
_UNITS = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")


def list_price(call: Step) -> float | None:
    model = _model(call.model.lower(), call.provider) if call.model else None
    if model is None:
        return None
    rates = vars(model.get_prices(_EPOCH + timedelta(seconds=call.start // 10**9)))
    given, made, read, written = (_rate(rates.get(unit), call.input_tokens) for unit in _UNITS)
    if given is None or (made is None and call.output_tokens):
        return None
    fee = _rate(rates.get("requests_kcount"), call.input_tokens) or 0
    return Price(call.model, given, made or 0, read, written).of(call) + fee / 1000


def _rate(price: Any, input_tokens: int) -> float | None:
    """Past a tier's start, all of a call's tokens cost more."""
    if not hasattr(price, "tiers"):
        return None if price is None else float(price)
    return float([price.base, *(tier.price for tier in price.tiers if input_tokens > tier.start)][-1])


@lru_cache(maxsize=1024)
def _model(name: str, provider: str) -> "ModelInfo | None":
    # A gateway writes `openai/gpt-4o`.
    prefix, _, rest = name.partition("/")
    bare = name.rpartition("/")[2]
    candidates = [(provider, name), (prefix, rest)]
    candidates += [(maker, bare) for maker, pattern in _MAKERS.items() if pattern.match(bare)]
    for host, model in (each for each in candidates if all(each)):
        # This takes a quarter of a second, so it waits until a price is wanted.
        from genai_prices.data import providers
        from genai_prices.data_snapshot import find_provider_by_id

        known = find_provider_by_id(providers, _PROVIDERS.get(host, host))
        if known and (found := known.find_model(model, all_providers=providers)):
            return found
    return None
