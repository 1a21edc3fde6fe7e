"""Which model was called, and what the call used and cost, in every vocabulary.

Afterwards `input_tokens` includes the cached tokens and `output_tokens` the reasoning, as the GenAI
conventions ask. Some instrumentations pass on a provider's own counts, which leave them out.
"""

from seamline.processor.spans import Span
from seamline.processor.steps import Step, StepKind

_MODEL = (
    "gen_ai.response.model",
    "llm.model_name",
    "ai.response.model",
    "gen_ai.request.model",
    "ai.model.id",
    "embedding.model_name",
)
_PROVIDER = ("gen_ai.provider.name", "llm.provider", "ai.model.provider", "gen_ai.system", "llm.system")
_CACHE_READ = (
    "gen_ai.usage.cache_read.input_tokens",
    "gen_ai.usage.cache_read_input_tokens",
    "gen_ai.usage.input_tokens.cached",
    "gen_ai.usage.details.cache_read_tokens",
    "llm.token_count.prompt_details.cache_read",
    "ai.usage.inputTokenDetails.cacheReadTokens",
    "ai.usage.cachedInputTokens",
)
_CACHE_WRITE = (
    "gen_ai.usage.cache_write.input_tokens",
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
    "gen_ai.usage.cache_write_input_tokens",
    "gen_ai.usage.details.cache_write_tokens",
    "llm.token_count.prompt_details.cache_write",
    "ai.usage.inputTokenDetails.cacheWriteTokens",
)
_REASONING = (
    "gen_ai.usage.reasoning.output_tokens",
    "gen_ai.usage.reasoning_tokens",
    "gen_ai.usage.details.reasoning_tokens",
    "llm.token_count.completion_details.reasoning",
    "llm.usage.reasoning_tokens",
    "ai.usage.outputTokenDetails.reasoningTokens",
    "ai.usage.reasoningTokens",
)
_TOTAL = (
    "gen_ai.usage.total_tokens",
    "llm.token_count.total",
    "llm.usage.total_tokens",
    "ai.usage.totalTokens",
)
_COST = (
    "gen_ai.usage.cost.amount",
    "gen_ai.usage.cost",
    "gen_ai.usage.total_cost",
    "gen_ai.cost.total_cost",
    "llm.cost.total",
    "operation.cost",
)
_COST_PARTS = (
    ("llm.cost.prompt", "llm.cost.completion"),
    ("gen_ai.usage.input_cost", "gen_ai.usage.output_cost"),
    ("gen_ai.cost.input_cost", "gen_ai.cost.output_cost"),
)
_COST_KEYS = frozenset(_COST).union(*_COST_PARTS)


def read(span: Span, step: Step) -> None:
    if not _COST_KEYS.isdisjoint(span.attributes):
        _read_cost(span, step)
    if step.kind is StepKind.OTHER and _is_embedding(span):
        step.embeds = True
        step.input_tokens = step.input_tokens or span.count(
            "llm.token_count.prompt", "ai.usage.tokens", *_TOTAL
        )
    elif step.kind is StepKind.AGENT:
        step.input_tokens = step.input_tokens or span.count(
            "gen_ai.aggregated_usage.input_tokens", "llm.token_count.prompt"
        )
        step.output_tokens = step.output_tokens or span.count(
            "gen_ai.aggregated_usage.output_tokens", "llm.token_count.completion"
        )
    elif step.kind is not StepKind.MODEL:
        return
    step.model = span.text(*_MODEL) or step.model
    step.provider = span.text(*_PROVIDER).lower() or step.provider
    _read_details(span, step)


def _is_embedding(span: Span) -> bool:
    return (
        span.text("gen_ai.operation.name") == "embeddings"
        or span.text("openinference.span.kind").upper() == "EMBEDDING"
        or span.text("ai.operationId").endswith(".doEmbed")
    )


def _read_details(span: Span, step: Step) -> None:
    step.cache_read_tokens, step.cache_write_tokens = span.count(*_CACHE_READ), span.count(*_CACHE_WRITE)
    step.reasoning_tokens = span.count(*_REASONING)
    cached, reasoning = step.cache_read_tokens + step.cache_write_tokens, step.reasoning_tokens
    if not step.input_tokens + step.output_tokens:
        step.input_tokens = max(span.count(*_TOTAL) - reasoning, 0)
    if not cached + reasoning:
        return
    # A count is outside its whole if it is larger, or if the span's own total needs it added.
    missing = span.count(*_TOTAL) - step.input_tokens - step.output_tokens
    if cached > step.input_tokens or missing in (cached, cached + reasoning) or _leaves_out_cache(span, step):
        step.input_tokens += cached
    if reasoning > step.output_tokens or missing in (reasoning, cached + reasoning):
        step.output_tokens += reasoning


def _leaves_out_cache(span: Span, step: Step) -> bool:
    """Up to version 5, the Vercel AI SDK passes on Anthropic's and Bedrock's counts as they are."""
    return (
        "ai.usage.cachedInputTokens" in span.attributes
        and "ai.usage.inputTokenDetails.cacheReadTokens" not in span.attributes
        and ("anthropic" in step.provider or "bedrock" in step.provider)
    )


def _read_cost(span: Span, step: Step) -> None:
    for keys in (*((key,) for key in _COST), *_COST_PARTS):
        amounts = [amount for key in keys if (amount := _amount(span.attributes.get(key))) is not None]
        if len(amounts) == len(keys):
            step.cost = sum(amounts)
            break
    # Totals are in US dollars, and there is no rate of exchange to hand.
    if span.text("gen_ai.usage.cost.currency").upper() not in ("", "USD"):
        step.cost = None


def _amount(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    try:
        amount = float(value)
    except ValueError:
        return None
    return amount if 0 <= amount < 10**9 else None
