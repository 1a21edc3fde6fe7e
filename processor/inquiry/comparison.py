"""A good run against a bad one, hop by hop, down to the first that differs in a way that matters.

Two runs for two customers differ in every id, name and amount. So only shape is compared: who handed to whom,
which fields went along, the wording of the instructions around their values, what the receiver could use, and
whether the hop broke. The hops of each run pair up by edge and count, since parallel work comes in any order.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from seamline.processor.detectors.accusation import quote
from seamline.processor.documents import document, leaves, strings
from seamline.processor.facts.words import prose, sentences, squash
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.inquiry.veil import Veil
from seamline.processor.redaction import WITHHELD
from seamline.processor.report import Finding, HandoffReport, Severity, Verdict
from seamline.processor.runs.model import texts
from seamline.processor.settings import Content
from seamline.processor.stand_ins import field_name, masked_text
from seamline.processor.steps import Mode, Role


class Aspect(StrEnum):
    ROUTE = "route"
    FIELDS = "fields"
    INSTRUCTIONS = "instructions"
    TOOLS = "tools"
    VERDICT = "verdict"
    CALLS = "calls"
    VALUES = "values"
    """Those inside instructions that are otherwise the same."""


@dataclass(frozen=True)
class Difference:
    aspect: Aspect
    good: tuple[str, ...]
    """What only the good run has."""
    bad: tuple[str, ...]
    matters: bool = True
    """False for what healthy runs often differ in."""


@dataclass(frozen=True)
class Pair:
    good: HandoffReport | None
    bad: HandoffReport | None
    differences: tuple[Difference, ...] = ()

    @property
    def differs(self) -> bool:
        return any(each.matters for each in self.differences)

    @property
    def is_compared(self) -> bool:
        """Both runs show this hop's content."""
        return all(hop and not hop.unknown and hop.payload != WITHHELD for hop in (self.good, self.bad))


@dataclass(frozen=True)
class Comparison:
    pairs: tuple[Pair, ...]
    """The last is the first that differs, if any does."""
    findings: tuple[Finding, ...]
    """The bad run's at that hop or, if no hop differs, those that the good run lacks."""

    @property
    def parting(self) -> Pair | None:
        return self.pairs[-1] if self.pairs and self.pairs[-1].differs else None


def compare(good: Dossier, bad: Dossier) -> Comparison:
    sides = _Side(good), _Side(bad)
    veiled = sides[1].veil.finding
    pairs = []
    for one, other in _aligned(good.report.handoffs, bad.report.handoffs):
        pairs.append(Pair(one, other, tuple(_differences(*sides, one, other))))
        if pairs[-1].differs:
            return Comparison(tuple(pairs), tuple(map(veiled, bad.findings_at(other) if other else ())))
    usual = {(each.kind, each.agent) for each in good.report.findings}
    findings = tuple(veiled(each) for each in bad.report.findings if (each.kind, each.agent) not in usual)
    for at, pair in enumerate(() if findings else pairs):
        # With nothing else to go on, a hop that lost facts in the bad run alone is the lead.
        if (
            pair.good
            and pair.bad
            and (pair.good.verdict, pair.bad.verdict) == (Verdict.INTACT, Verdict.CHANGED)
        ):
            raised = tuple(replace(each, matters=each.aspect is Aspect.VERDICT) for each in pair.differences)
            return Comparison((*pairs[:at], replace(pair, differences=raised)), ())
    return Comparison(tuple(pairs), findings)


def _aligned(
    good: Sequence[HandoffReport], bad: Sequence[HandoffReport]
) -> Iterator[tuple[HandoffReport | None, HandoffReport | None]]:
    """In the bad run's order. It ends at the first hop that only one run has."""
    ours, theirs = _by_turn(good), _by_turn(bad)
    skipped = next((hop for key, hop in ours.items() if key not in theirs), None)
    for done, (key, hop) in enumerate(theirs.items()):
        is_due = skipped is not None and skipped.hop <= done + 1
        if key not in ours:
            yield skipped if skipped and (is_due or skipped.sender == hop.sender) else None, hop
            return
        if skipped and is_due and ours[key].hop > skipped.hop:
            break
        yield ours[key], hop
    if skipped:
        yield skipped, None


def _by_turn(hops: Sequence[HandoffReport]) -> dict[tuple[str, int], HandoffReport]:
    counts: Counter[str] = Counter()
    keyed = {}
    for hop in hops:
        counts[route := _route(hop)] += 1
        keyed[route, counts[route]] = hop
    return keyed


def _route(hop: HandoffReport) -> str:
    return f"{hop.sender} → {hop.receiver} ({hop.mode})"


class _Side:
    """The shape of one run's hops. Each method maps what is compared to how it is shown."""

    def __init__(self, dossier: Dossier) -> None:
        self.dossier, self.veil = dossier, Veil(dossier)

    def fields(self, hop: HandoffReport, *, typed: bool) -> dict[str, str]:
        handoff = self.dossier.handoff(hop)
        documents = [document(text) for text in (handoff.payload if handoff else (hop.payload,))]
        shapes: dict[str, set[str]] = {}
        for path, leaf, _ in (each for parsed in documents for each in leaves(parsed)):
            if path and leaf not in (None, ""):
                shapes.setdefault(field_name(path), set()).add(_type(leaf))
        shown = (f"{path} ({min(types)})" if typed else path for path, types in shapes.items())
        return {each: each for each in shown}

    def instructions(self, hop: HandoffReport) -> dict[str, str]:
        """Less the sentences that a template took from this run's own messages."""
        handoff, run = self.dossier.handoff(hop), self.dossier.run
        whole = "\n".join(texts(handoff.got, Role.SYSTEM)) if handoff and not handoff.sending else ""
        own = [hop.payload, *(text for request in (run.requests if run else ()) for text in request.said)]
        if handoff:
            own += texts(handoff.had)
        quoted = {squash(each) for text in own for part in strings(text) for each in sentences(part)}
        # A brief that was declared as the instructions is the very thing to compare.
        quoted = set() if handoff and handoff.sending else {each for each in quoted if len(each) > 12}
        found = [each for each in sentences(prose(whole or hop.instructions)) if squash(each)]
        kept = [each for each in found if not any(part in squash(each) for part in quoted)]
        return {_wording(each): each for each in kept}

    def scope(self, hop: HandoffReport) -> dict[str, str]:
        named = [*hop.tools, *(f"permission {each}" for each in hop.permissions)]
        named += [f"variable {each}" for each in hop.environment_variables]
        return {each: each for each in named}

    def calls(self, hop: HandoffReport) -> dict[str, str]:
        handoff = self.dossier.handoff(hop)
        actions = handoff.receiver.actions if handoff and hop.mode is not Mode.RETURN else []
        named = (each.tool + " (failed)" * bool(each.failure) for each in actions if not each.hands_over)
        return {each: each for each in named}

    def verdict(self, hop: HandoffReport) -> str:
        kinds = {each.kind for each in self.dossier.findings_at(hop) if each.severity is not Severity.INFO}
        return f"{hop.verdict}: {', '.join(sorted(kinds))}" if kinds else hop.verdict.value

    def only(self, aspect: Aspect, own: dict[str, str], other: dict[str, str]) -> tuple[str, ...]:
        veiled = self.veil if aspect in (Aspect.INSTRUCTIONS, Aspect.VALUES) else self.veil.label
        return tuple(quote(veiled(shown)) for key, shown in own.items() if key not in other)


def _differences(
    good: _Side, bad: _Side, one: HandoffReport | None, other: HandoffReport | None
) -> Iterator[Difference]:
    if not one or not other or _route(one) != _route(other):
        yield Difference(Aspect.ROUTE, (_route(one),) if one else (), (_route(other),) if other else ())
        return

    def differ(
        aspect: Aspect, ours: dict[str, str], theirs: dict[str, str], *, matters: bool = True
    ) -> list[Difference]:
        only = good.only(aspect, ours, theirs), bad.only(aspect, theirs, ours)
        return [Difference(aspect, *only, matters)] if any(only) else []

    is_compared = Pair(one, other).is_compared
    if is_compared:
        names = good.fields(one, typed=False), bad.fields(other, typed=False)
        is_whole = good.dossier.content is bad.dossier.content is Content.FULL
        types = (good.fields(one, typed=True), bad.fields(other, typed=True)) if is_whole else ({}, {})
        yield from differ(Aspect.FIELDS, *names) or differ(Aspect.FIELDS, *types) or _lost(one, other)
        ours, theirs = good.instructions(one), bad.instructions(other)
        literal = [{each: each for each in side.values()} if is_whole else {} for side in (ours, theirs)]
        yield from differ(Aspect.INSTRUCTIONS, ours, theirs) or differ(Aspect.VALUES, *literal, matters=False)
    scopes = good.scope(one), bad.scope(other)
    # With capture off, the tools on offer are often not recorded either.
    if is_compared or all(scopes):
        yield from differ(Aspect.TOOLS, *scopes)
    if (before := good.verdict(one)) != (after := bad.verdict(other)):
        yield Difference(Aspect.VERDICT, (before,), (after,), other.verdict is Verdict.BROKEN)
    if good.dossier.run and bad.dossier.run:
        yield from differ(Aspect.CALLS, good.calls(one), bad.calls(other), matters=False)


def _lost(good: HandoffReport, bad: HandoffReport) -> list[Difference]:
    """Fields that arrived and went into a tool in the good run, and that the bad run dropped."""
    used = {
        field_name(fact.field) for fact in good.diff.used if fact.field and fact.used_in.startswith("tool ")
    }
    gone = {field_name(fact.field) for fact in bad.diff.dropped} - {
        field_name(f.field) for f in bad.diff.kept
    }
    lost = sorted(used & gone)
    shown = [tuple(f"{field} ({fate})" for field in lost) for fate in ("kept and used", "dropped")]
    return [Difference(Aspect.FIELDS, shown[0], shown[1])] if lost else []


def _type(leaf: Any) -> str:
    return "flag" if isinstance(leaf, bool) else "text" if isinstance(leaf, str) else "number"


def _wording(sentence: str) -> str:
    """Its words, less its values. A name of one word and a name of three are the same."""
    pieces = masked_text(sentence).replace("]", "[").split("[")
    return squash(" ".join(pieces[::2]))
