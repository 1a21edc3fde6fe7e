"""A run's charges, retries and time, added up by agent, edge, model and request."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from math import fsum
from typing import TypeVar

from seamline.processor.cost.figures import AgentCost, Cost, EdgeCost, ModelCost, RequestCost, Spend, money
from seamline.processor.cost.metering import Charge, charges
from seamline.processor.cost.retries import Retry, retries
from seamline.processor.cost.timing import Share, shares
from seamline.processor.cost.waste import WASTEFUL, wasted_steps
from seamline.processor.detectors.accusation import Accusation
from seamline.processor.detectors.covering import duration
from seamline.processor.display import counted
from seamline.processor.report import Evidence
from seamline.processor.runs.model import Request, Run, Turn
from seamline.processor.settings import Settings
from seamline.processor.steps import Mode, Step, StepKind

Item = Charge | Retry | Share
Thing = TypeVar("Thing")
Key = TypeVar("Key", bound=Hashable)


class Bill:
    def __init__(self, run: Run, settings: Settings, *, read_content: bool = True) -> None:
        """Retries show only in content, which is not read in a run that is past a limit."""
        self._run, self._settings, self._read_content = run, settings, read_content
        self._requests = {turn: request for request in run.requests for turn in request.turns}
        self._wasted: set[Step] = set()

    def with_waste(self, fault: Accusation) -> Accusation:
        """Adds to a loop's or a spiral's evidence what it wasted, and counts that in `cost`."""
        if fault.kind not in WASTEFUL or not fault.repeats:
            return fault
        own = self._by_step.get(fault.step)
        request = self._request_of(own[0]) if own else self.request_around(fault.step)
        steps = wasted_steps(request, fault)
        self._wasted |= steps
        spend = self._of_steps(steps)
        tokens = f"{spend.tokens:,} tokens" if spend.tokens else "no recorded tokens"
        rest = f"{counted(spend.model_calls, 'model call')} and {duration(spend.seconds)}"
        row = Evidence("wasted", tokens, f"{money(spend)}, in {rest} after the first try")
        return replace(fault, evidence=(*fault.evidence, row))

    def cost(self) -> Cost:
        edges = _openers(self._run)
        turns = _grouped(edges, edges.__getitem__)
        agents = _grouped(self._items, lambda item: item.turn.agent if item.turn else "")
        by_edge = _grouped(self._items, lambda item: edges.get(item.turn) if item.turn else None)
        by_request = _grouped(self._items, self._request_of)
        used = [each for each in self._charges if each.tokens or each.usd or each.is_unmetered]
        models = _grouped(used, lambda each: (each.usage.model, each.usage.provider, each.source))
        total = add_up(self._items)
        names = [*dict.fromkeys(turn.agent for turn in self._run.turns), *([""] if "" in agents else [])]
        return Cost(
            total,
            tuple(AgentCost(name, add_up(agents[name])) for name in names),
            tuple(EdgeCost(*edge, len(own), add_up(by_edge[edge])) for edge, own in turns.items()),
            tuple(ModelCost(*key, add_up(own)) for key, own in models.items()),
            tuple(
                RequestCost(each.turns[0].step.trace_id, each.turns[0].step.span_id, add_up(by_request[each]))
                for each in self._run.requests
            ),
            self._of_steps(self._wasted) if self._wasted else None,
        )

    def charges_of(self, request: Request) -> list[Charge]:
        return self._charges_by_request[request]

    def request_around(self, step: Step) -> Request:
        """By its trace if that settles it, since a router is called before the first turn."""
        if len(own := self._in_trace.get(step.trace_id, [])) == 1:
            return own[0]
        at = bisect_left(self._run.requests, step.end, key=lambda request: request.turns[0].step.start)
        return self._run.requests[max(at - 1, 0)]

    def _request_of(self, item: Item) -> Request:
        return self._requests[item.turn] if item.turn else self.request_around(item.step)

    @cached_property
    def _charges(self) -> list[Charge]:
        return charges(self._run, self._settings.prices, self._settings.price_library)

    @cached_property
    def _charges_by_request(self) -> dict[Request, list[Charge]]:
        return _grouped(self._charges, self._request_of)

    @cached_property
    def _items(self) -> list[Item]:
        run = self._run
        return [
            *self._charges,
            *(each for request in run.requests if self._read_content for each in retries(request, run.tree)),
            *shares(run, [each.step for each in self._charges if each.turn is None]),
        ]

    @cached_property
    def _in_trace(self) -> dict[str, list[Request]]:
        pairs = dict.fromkeys((turn.step.trace_id, request) for turn, request in self._requests.items())
        return {trace: [each for _, each in own] for trace, own in _grouped(pairs, lambda p: p[0]).items()}

    @cached_property
    def _by_step(self) -> dict[Step, list[Item]]:
        return _grouped(self._items, lambda item: item.step)

    def _of_steps(self, steps: set[Step]) -> Spend:
        return add_up([item for step in steps for item in self._by_step.get(step, ())])


def _grouped(things: Iterable[Thing], key: Callable[[Thing], Key]) -> defaultdict[Key, list[Thing]]:
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return groups


def _openers(run: Run) -> dict[Turn, tuple[str, str]]:
    """The edge that started each turn. Of several, it is the last to be sent, for which the turn waited."""
    opening = (h for h in run.handoffs if h.mode is not Mode.RETURN or h.receiver.start >= h.sender.end)
    ordered = sorted(opening, key=lambda each: (each.opened_by.start, -each.sent_by.end))
    edges: dict[Turn, tuple[str, str]] = {}
    for handoff in ordered:
        edges.setdefault(handoff.receiver, handoff.edge)
    return edges


def usage_of(run: Run) -> Spend:
    """Its calls and tokens, with no price looked up."""
    return add_up(charges(run, (), use_library=False))


def add_up(items: Sequence[Item]) -> Spend:
    calls = given = made = read = written = reasoning = embedded = unmetered = unpriced = again = 0
    amounts, times = [], []
    for item in items:
        if isinstance(item, Share):
            times.append(item.seconds)
        elif isinstance(item, Retry):
            again += 1
        else:
            usage, is_unmetered = item.usage, item.is_unmetered
            calls += item.step.kind is StepKind.MODEL
            unmetered += is_unmetered
            if item.usd is None:
                unpriced += is_unmetered or item.tokens > 0
            else:
                amounts.append(item.usd)
            if usage.embeds:
                embedded += item.tokens
            else:
                given, made = given + usage.input_tokens, made + usage.output_tokens
                read, written = read + usage.cache_read_tokens, written + usage.cache_write_tokens
                reasoning += usage.reasoning_tokens
    usd = round(fsum(amounts), 12) if amounts else None
    seconds = round(fsum(times), 6)
    return Spend(
        calls, given, made, read, written, reasoning, embedded, unmetered, unpriced, usd, again, seconds
    )
