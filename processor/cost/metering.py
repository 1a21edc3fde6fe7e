"""Which steps' usage counts, so that each token and each dollar counts once.

Twin and nested spans of one model call are one step already (`runs/repair.py`). What is left is that spans
around calls repeat their usage. So a figure counts at the lowest span that gives it: an agent's tokens only
if its model calls have none, and a cost only if nothing below reports one.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from seamline.processor.cost.figures import PriceSource
from seamline.processor.cost.library import list_price
from seamline.processor.cost.price import Price
from seamline.processor.runs.model import Request, Run, Turn, once_per_request
from seamline.processor.steps import Ending, Step, StepKind


@dataclass(slots=True, eq=False)
class Charge:
    step: Step
    turn: Turn | None
    usage: Step
    """The step itself or, for an agent's span, a copy less what the agents below it have counted."""
    usd: float | None = None
    source: PriceSource = PriceSource.UNKNOWN
    is_covered: bool = False
    """A call that gives no usage, inside an agent's span that does."""

    @property
    def tokens(self) -> int:
        return _tokens(self.usage)

    @property
    def is_unmetered(self) -> bool:
        """A refused call is taken to be free."""
        is_call = self.step.kind is StepKind.MODEL or self.step.embeds
        return is_call and not (self.tokens or self.is_covered or self.step.ending is Ending.FAILED)


def charges(run: Run, prices: tuple[Price, ...], use_library: bool) -> list[Charge]:
    """In the order of the tree."""
    return _charges(run.requests[0], run, prices, use_library)


@once_per_request
def _charges(_: Request, run: Run, prices: tuple[Price, ...], use_library: bool) -> list[Charge]:
    owners = _owners(run)
    found = {step: Charge(step, owners[step], step) for step in _calls(run)}
    _add_agents(run, owners, found)
    _add_reported_costs(run, owners, found)
    for charge in (each for each in found.values() if each.usd is None and each.tokens):
        if price := next((each for each in reversed(prices) if each.covers(charge.usage)), None):
            charge.usd, charge.source = price.of(charge.usage), PriceSource.CONFIG
        elif use_library and (usd := list_price(charge.usage)) is not None:
            charge.usd, charge.source = usd, PriceSource.LIBRARY
    return [found[step] for step in run.tree.steps if step in found]


def _tokens(step: Step) -> int:
    return step.input_tokens + step.output_tokens


def _owners(run: Run) -> dict[Step | None, Turn | None]:
    named = {turn.step: turn for turn in run.turns}
    named |= {step: turn for turn in run.turns for step in (*turn.calls, *turn.tool_steps, *turn.retrievals)}
    owners: dict[Step | None, Turn | None] = {None: None}
    for step in run.tree.steps:
        owners[step] = named.get(step) or owners[run.tree.parent[step]]
    return owners


def _calls(run: Run) -> Iterator[Step]:
    yield from (step for step in run.tree.steps if step.kind is StepKind.MODEL)
    embeddings = [step for step in run.tree.steps if step.embeds]
    repeating = run.tree.above([step for step in embeddings if _tokens(step)])
    for step in embeddings:
        parent = run.tree.parent[step]
        if step not in repeating and (_tokens(step) or not (parent and parent.embeds)):
            yield step


def _add_agents(run: Run, owners: dict[Step | None, Turn | None], found: dict[Step, Charge]) -> None:
    agents = [step for step in run.tree.steps if step.kind is StepKind.AGENT and _tokens(step)]
    if not agents:
        return
    metered = [step for step in found if _tokens(step) and not step.embeds]
    repeating = run.tree.above(metered)
    # Where trace context was lost, an agent's calls are not below its span.
    starts: dict[str, list[int]] = {}
    for call in sorted(metered, key=lambda step: step.start):
        turn = owners[call]
        starts.setdefault(turn.agent if turn and turn.named else "", []).append(call.start)
    counting = {
        step
        for step in agents
        if step not in repeating and not any(_any_during(starts.get(n, []), step) for n in (step.agent, ""))
    }
    if not counting:
        return
    below: dict[Step | None, list[Step]] = {}
    nearest: dict[Step | None, Step | None] = {None: None}
    for step in run.tree.steps:
        outer = nearest[run.tree.parent[step]]
        nearest[step] = step if step in counting else outer
        if step in counting or (step in found and not step.embeds):
            below.setdefault(outer, []).append(step)
    for step in counting:
        inner = below.get(step, [])
        calls = [found[each] for each in inner if each not in counting]
        usage = _less(step, [each for each in inner if each in counting])
        for charge in calls:
            charge.is_covered = True
        if not usage.model and len({call.step.model for call in calls}) == 1:
            usage.model, usage.provider = calls[0].step.model, calls[0].step.provider
        found[step] = Charge(step, owners[step], usage)


def _any_during(moments: list[int], step: Step) -> bool:
    return bisect_left(moments, step.start) < bisect_left(moments, step.end)


def _less(agent: Step, inner: list[Step]) -> Step:
    """An agent's counts are taken to include those of the agents that it called, if they can."""
    usage = agent.copy()
    names = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens")
    rest = {name: getattr(agent, name) - sum(getattr(each, name) for each in inner) for name in names}
    if rest["input_tokens"] >= 0 and rest["output_tokens"] >= 0:
        for name, count in rest.items():
            setattr(usage, name, max(count, 0))
    return usage


def _add_reported_costs(run: Run, owners: dict[Step | None, Turn | None], found: dict[Step, Charge]) -> None:
    # Gateways report zero for a model that they have no price for.
    reporting = [step for step in run.tree.steps if step.cost]
    if not reporting:
        return
    repeating = run.tree.above(reporting)
    payers: dict[Step | None, Step | None] = {None: None}
    paid_for: dict[Step, list[Charge]] = {}
    for step in run.tree.steps:
        pays = step.cost and (step.kind is StepKind.MODEL or step not in repeating)
        payer = payers[step] = payers[run.tree.parent[step]] or (step if pays else None)
        if payer:
            paid_for.setdefault(payer, []).extend([found[step]] if step in found else [])
    for payer, own in paid_for.items():
        if not own:
            own.append(found.setdefault(payer, Charge(payer, owners[payer], Step("", ""))))
        tokens = sum(charge.tokens for charge in own)
        for charge in own:
            share = charge.tokens / tokens if tokens else 1 / len(own)
            charge.usd, charge.source = (payer.cost or 0) * share, PriceSource.TELEMETRY
