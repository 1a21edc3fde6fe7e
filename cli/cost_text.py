"""A run's cost as a person reads it."""

from collections.abc import Iterator

from seamline.processor.cost.figures import Cost, Spend, money
from seamline.processor.diagnostic import edge, name
from seamline.processor.display import counted

_HEADINGS = ("calls", "tokens", "cost", "retries", "seconds")


def headline(cost: Cost | None) -> list[str]:
    """For a run's first line."""
    return [money(cost.total)] if cost and (cost.total.tokens or cost.total.usd is not None) else []


def cost_lines(cost: Cost) -> Iterator[str]:
    parts = [("run", cost.total)]
    if cost.wasted:
        parts.append(("  wasted", cost.wasted))
    if cost.requests[1:]:
        parts += [(f"request {n}", each.spend) for n, each in enumerate(cost.requests, 1)]
    parts += [(f"agent {name(a.agent)}" if a.agent else "outside any agent", a.spend) for a in cost.agents]
    parts += [(f"edge {edge(each.sender, each.receiver)}", each.spend) for each in cost.edges]
    rows = [("", *_HEADINGS), *((label, *spend_cells(spend)) for label, spend in parts)]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for label, *cells in rows:
        yield "   ".join([f"  {label:{first}}", *map(str.rjust, cells, widths)])
    for each in cost.models:
        if (unpriced := each.spend.unpriced_calls - each.spend.unmetered_calls) > 0:
            model = name(each.model) if each.model else "a model that the spans do not name"
            yield f"  no price for {model} ({counted(unpriced, 'call')}): set one in analysis.prices"
    if cost.total.unmetered_calls:
        yield f"  no usage was recorded for {counted(cost.total.unmetered_calls, 'call')}"


def spend_cells(spend: Spend) -> tuple[str, ...]:
    tokens = f"{spend.tokens:,}"
    if spend.unmetered_calls:
        tokens = f"at least {tokens}" if spend.tokens else "unknown"
    is_idle = spend.usd is None and not spend.unpriced_calls
    amount = "-" if is_idle else money(spend).removeprefix("cost ")
    return f"{spend.model_calls:,}", tokens, amount, f"{spend.retries:,}", f"{spend.seconds:,.2f}"
