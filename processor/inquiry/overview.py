"""Any number of runs summed up: their edges ranked by failures, and three questions answered with counts.

A failure is a warning or an error. What the telemetry does not show is `unknown`, and never a yes.
Reports are read one at a time, and only the keys of the worst are kept.
"""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from enum import StrEnum

from seamline.processor.cost.figures import Spend
from seamline.processor.report import Finding, FindingKind, Report, Severity, Verdict

_SPOIL_THE_INPUT = {
    FindingKind.CONTEXT_LOSS,
    FindingKind.VALUE_CHANGED,
    FindingKind.TRUNCATION,
    FindingKind.CONTRACT_VIOLATION,
}
_LOSE_THE_GOAL = {
    FindingKind.GOAL_DRIFT,
    FindingKind.FALSE_SUCCESS,
    FindingKind.IGNORED_CONTEXT,
    FindingKind.HIDDEN_INSTRUCTION,
}
_WORST_FIRST = (Verdict.BROKEN, Verdict.UNKNOWN, Verdict.CHANGED, Verdict.INTACT)


class Answer(StrEnum):
    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Tally:
    yes: int = 0
    no: int = 0
    unknown: int = 0

    @property
    def total(self) -> int:
        return self.yes + self.no + self.unknown

    @property
    def answer(self) -> Answer | None:
        """To a question about every one of them. None if there was nothing to ask it of."""
        return Answer.NO if self.no else Answer.UNKNOWN if self.unknown else Answer.YES if self.yes else None


@dataclass
class Edge:
    sender: str
    receiver: str
    verdicts: Counter[Verdict] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)
    """Of its failures, which include handoffs that nobody received."""

    @property
    def ends(self) -> tuple[str, str]:
        return self.sender, self.receiver

    @property
    def handoffs(self) -> int:
        return self.verdicts.total()

    @property
    def failures(self) -> int:
        return self.kinds.total()

    @property
    def verdict(self) -> Verdict:
        return Verdict.BROKEN if self.kinds else min(self.verdicts, key=_WORST_FIRST.index)


@dataclass(frozen=True)
class Overview:
    runs: int
    failing_runs: int
    start: int
    end: int
    agents: dict[str, int]
    """The failures that show at each, in order of appearance."""
    edges: tuple[Edge, ...]
    """Most failures first."""
    kinds: dict[str, int]
    """Of failures, the commonest first."""
    full_input: Tally
    """Of handoffs."""
    kept_goal: Tally
    """Of runs."""
    named_cause: Tally
    """Of failures."""
    spend: Spend
    agent_spend: dict[str, Spend]
    worst: tuple[int, ...]
    """Keys of runs, worst first. Each kind of failure has one place before any has a second."""

    @property
    def handoffs(self) -> int:
        return sum(each.handoffs for each in self.edges)


def failures(report: Report) -> list[Finding]:
    return [each for each in report.findings if each.severity is not Severity.INFO]


def overview(reports: Iterable[tuple[int, Report]], most: int, *, failed: bool = False) -> Overview:
    """`most` is how many of the worst to name. `failed` says that every run is known to have gone wrong."""
    answers: tuple[Counter[Answer], ...] = (Counter(), Counter(), Counter())
    agents: Counter[str] = Counter()
    kinds: Counter[str] = Counter()
    edges: dict[tuple[str, str], Edge] = {}
    spend, agent_spend = Spend(), dict[str, Spend]()
    runs = failing = start = end = 0
    worst = _Worst(most)
    for key, report in reports:
        own = failures(report)
        start, end = min(start, report.start) if runs else report.start, max(end, report.end)
        runs, failing = runs + 1, failing + bool(own)
        answers[0].update(_full_input(report))
        answers[1].update([_kept_goal(report, failed=failed)])
        answers[2].update(_named_cause(report, failed=failed))
        agents.update(dict.fromkeys(report.agents, 0))
        agents.update(each.agent for each in own)
        kinds.update(each.kind for each in own)
        _add_edges(edges, report)
        spend = _sum(spend, _spend(report))
        for each in report.cost.agents if report.cost else ():
            agent_spend[each.agent] = _sum(agent_spend.get(each.agent, Spend()), each.spend)
        worst.offer(key, report)
    ranked = sorted(edges.values(), key=_rank)
    full_input, kept_goal, named_cause = (Tally(*(each[answer] for answer in Answer)) for each in answers)
    return Overview(
        *(runs, failing, start, end, dict(agents), tuple(ranked), dict(kinds.most_common())),
        *(full_input, kept_goal, named_cause, spend, agent_spend, worst.keys()),
    )


def _is_judged(report: Report) -> bool:
    return report.checked and not report.running


def _full_input(report: Report) -> Iterator[Answer]:
    spoiling = [each for each in report.findings if each.kind in _SPOIL_THE_INPUT]
    doubted = {each.handoff_id for each in spoiling}
    spoiled = {each.handoff_id for each in spoiling if each.severity is not Severity.INFO}
    for hop in report.handoffs:
        if hop.id in spoiled:
            yield Answer.NO
        else:
            yield Answer.UNKNOWN if hop.unknown or hop.id in doubted else Answer.YES
    yield from (Answer.NO for each in failures(report) if each.kind == FindingKind.HANDOFF_UNRECEIVED)
    if not report.handoffs and not _is_judged(report):
        yield Answer.UNKNOWN


def _kept_goal(report: Report, *, failed: bool) -> Answer:
    own = failures(report)
    for each in own:
        # An error is near certain to have done harm. A warning leaves that open.
        if each.kind in _LOSE_THE_GOAL or (each.kind in _SPOIL_THE_INPUT and each.severity is Severity.ERROR):
            return Answer.NO
    is_seen = _is_judged(report) and report.handoffs and not any(hop.unknown for hop in report.handoffs)
    is_doubted = (
        failed or own or any(each.kind in _LOSE_THE_GOAL | _SPOIL_THE_INPUT for each in report.findings)
    )
    return Answer.YES if is_seen and not is_doubted else Answer.UNKNOWN


def _named_cause(report: Report, *, failed: bool) -> Iterator[Answer]:
    unseen: set[str | None] = {hop.id for hop in report.handoffs if hop.unknown}
    if unseen and len(unseen) == len(report.handoffs):
        unseen.add(None)
    own = failures(report)
    for each in own:
        if not (each.span_id and each.evidence):
            yield Answer.NO
        else:
            # With no content, the shape of a run shows that it went wrong and not why.
            yield Answer.UNKNOWN if each.handoff_id in unseen else Answer.YES
    if not own and (failed or not report.checked):
        yield Answer.NO if failed else Answer.UNKNOWN


def _add_edges(edges: dict[tuple[str, str], Edge], report: Report) -> None:
    def edge(ends: tuple[str, str]) -> Edge:
        return edges.get(ends) or edges.setdefault(ends, Edge(*ends))

    hops: dict[str | None, tuple[str, str]] = {hop.id: (hop.sender, hop.receiver) for hop in report.handoffs}
    for hop in report.handoffs:
        edge(hops[hop.id]).verdicts[hop.verdict] += 1
    for each in failures(report):
        if ends := hops.get(each.handoff_id) or each.edge:
            edge(ends).kinds[each.kind] += 1


def _rank(edge: Edge) -> tuple[float, ...]:
    rate = edge.failures / max(edge.handoffs, 1)
    return -edge.failures, -rate, -edge.verdicts[Verdict.UNKNOWN], -edge.handoffs


def _spend(report: Report) -> Spend:
    if report.cost:
        return report.cost.total
    # A run too large to load made calls that nobody counted.
    unpriced = report.model_calls or int(not report.checked)
    return Spend(report.model_calls, report.total_tokens, unpriced_calls=unpriced)


def _sum(one: Spend, other: Spend) -> Spend:
    names = (each.name for each in fields(Spend) if each.name != "usd")
    known = [each.usd for each in (one, other) if each.usd is not None]
    counts = {name: getattr(one, name) + getattr(other, name) for name in names}
    return Spend(**counts, usd=sum(known) if known else None)


class _Worst:
    """A thousand runs with one fault must not crowd out the only run with another."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._sorts: dict[str, list[tuple[tuple[int, ...], int]]] = {}

    def offer(self, key: int, report: Report) -> None:
        own = sorted(failures(report), key=lambda each: each.severity is not Severity.ERROR)
        errors = sum(each.severity is Severity.ERROR for each in own)
        is_unseen = not _is_judged(report) or any(hop.unknown for hop in report.handoffs)
        badness = (errors, len(own), is_unseen, len(report.findings), bool(report.handoffs), report.start)
        held = self._sorts.setdefault(own[0].kind if own else "", [])
        (heapq.heappush if len(held) < self._most else heapq.heappushpop)(held, (badness, key))

    def keys(self) -> tuple[int, ...]:
        ranked = [
            (bool(kind), -place, *each)
            for kind, held in self._sorts.items()
            for place, each in enumerate(sorted(held, reverse=True))
        ]
        chosen = (each[2:] for each in heapq.nlargest(self._most, ranked))
        return tuple(key for _, key in sorted(chosen, reverse=True))
