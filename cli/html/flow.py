"""A run as one conversation, in order of time: what the user said, each hop and tool call, and the answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from seamline.cli.html.discretion import FileVeil
from seamline.cli.html.sides import Fold, Pair, sides
from seamline.processor.diff_text import Entry, entries
from seamline.processor.documents import document, leaves, spell
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.inquiry.facing import facing
from seamline.processor.report import Finding, HandoffReport, Report, Verdict
from seamline.processor.runs.model import Run, answering

_MOST_FACTS, _HARMLESS_FACTS = 12, 4
_REMARKS_PER_HOP = 2
_LONGEST_REMARK = 600


@dataclass(frozen=True)
class Hop:
    time: int
    handoff: HandoffReport
    gist: str
    findings: list[Finding]
    facts: list[Entry]
    more_facts: int
    messages: list[Pair | Fold]
    sort: str = "hop"


@dataclass(frozen=True)
class Remark:
    time: int
    sort: str
    """`user`, `tool` or `answer`."""
    agent: str
    text: str
    tool: str = ""
    result: str = ""
    has_effect: bool = False
    has_failed: bool = False


class Gap(NamedTuple):
    hops: int
    others: int
    sort: str = "gap"


def flow(dossier: Dossier, report: Report, veil: FileVeil, most: int) -> list[Hop | Remark | Gap]:
    """`report` is the dossier's, veiled. Of more than `most` hops, those nearest a broken one stay."""
    times = [_time(dossier, hop) for hop in report.handoffs]
    remarks = list(_remarks(dossier.run)) if dossier.run else []
    hops = set(_nearest_trouble(report)[:most])
    by_weight = sorted(range(len(remarks)), key=lambda at: _lightness(remarks[at]))
    others = set(by_weight[: most * _REMARKS_PER_HOP])
    order = sorted([(time, False, at) for at, time in enumerate(times)] + _timed(remarks))
    found: list[Hop | Remark | Gap] = []
    for is_shown, group in groupby(order, key=lambda each: each[2] in (others if each[1] else hops)):
        own = list(group)
        if not is_shown:
            skipped = sum(is_remark for _, is_remark, _ in own)
            found.append(Gap(len(own) - skipped, skipped))
        for time, is_remark, at in own if is_shown else ():
            found.append(_veiled(remarks[at], veil) if is_remark else _hop(dossier, report, at, time, veil))
    return found


def _timed(remarks: list[Remark]) -> list[tuple[int, bool, int]]:
    return [(each.time, True, at) for at, each in enumerate(remarks)]


def _lightness(remark: Remark) -> tuple[bool, ...]:
    return remark.sort == "tool", not remark.has_failed, not remark.has_effect


def _nearest_trouble(report: Report) -> list[int]:
    count = len(report.handoffs)
    broken = [at for at, hop in enumerate(report.handoffs) if hop.verdict is Verdict.BROKEN]
    beside = [at + step for at in broken for step in (-1, 1, -2, 2)]
    ends = sorted(range(count), key=lambda at: min(at, count - 1 - at))
    return [at for at in dict.fromkeys([*broken, *beside, *ends]) if 0 <= at < count]


def _time(dossier: Dossier, hop: HandoffReport) -> int:
    handoff = dossier.handoff(hop)
    return max(handoff.sent_by.end, handoff.opened_by.start) if handoff else hop.received_at or hop.place.end


def _hop(dossier: Dossier, report: Report, at: int, time: int, veil: FileVeil) -> Hop:
    hop = report.handoffs[at]
    listed = [each for each in entries(hop.diff) if each.accused or each.change != "kept"]
    shown = listed[: min(_MOST_FACTS, sum(each.accused for each in listed) + _HARMLESS_FACTS)]
    return Hop(
        time,
        hop,
        _gist(hop.reason or hop.payload),
        [each for each in report.findings if each.handoff_id == hop.id],
        shown,
        len(listed) - len(shown),
        sides(hop, facing(dossier, dossier.report.handoffs[at], veil)),
    )


def _remarks(run: Run) -> Iterator[Remark]:
    for request in run.requests:
        first = request.turns[0]
        if request.said:
            yield Remark(first.start - 1, "user", first.agent, "\n".join(request.said))
        for each in (each for each in request.actions if not each.hands_over):
            told = each.arguments, each.tool, each.result or each.step.error
            yield Remark(each.start, "tool", each.turn.agent, *told, each.has_effect, bool(each.failure))
        last = answering(request)
        if last.answer:
            yield Remark(last.end + 1, "answer", last.agent, last.answer)


def _veiled(remark: Remark, veil: FileVeil) -> Remark:
    text, result = (_gist(veil(each)) for each in (remark.text, remark.result))
    marks = remark.has_effect, remark.has_failed
    return Remark(remark.time, remark.sort, remark.agent, text, remark.tool, result, *marks)


def _gist(text: str) -> str:
    if not isinstance(parsed := document(text), str):
        found = [(path, spell(leaf)) for path, leaf, _ in leaves(parsed)]
        text = found[0][1] if len(found) == 1 and " " in found[0][1] else _listed(found)
    text = " ".join(text[: 4 * _LONGEST_REMARK].split())
    return text if len(text) <= _LONGEST_REMARK else text[: _LONGEST_REMARK - 1] + "…"


def _listed(fields: list[tuple[str, str]]) -> str:
    return ", ".join(f"{path}: {value}" if path else value for path, value in fields[:_LONGEST_REMARK])
