"""A report with less content: what the record keeps under `record_content`."""

from collections.abc import Callable, Collection
from dataclasses import asdict, replace
from typing import Any

from seamline.processor.declarations import Commitment
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Change, Diff, Evidence, Fact, Finding, HandoffReport, Report, Snapshot
from seamline.processor.settings import Content
from seamline.processor.stand_ins import field_name, masked_text, masked_value, plain_sentence, stand_in

WITHHELD = "[withheld]"
"""In place of a text that was seen. An empty one would say that capture was off."""

# Evidence that is ours: a count or a trace id.
_OUR_EVIDENCE = lazy_regex(
    r"trace [0-9a-f]{32}|an erased trace|nothing of this|(?:[\d,]+|no recorded) (?:characters|tokens)"
)
# What a contamination finding shows of a leaked value.
_HINT = lazy_regex(r".?… \(\d+ characters\)")


def redacted(report: Report, level: Content) -> Report:
    if level is Content.FULL:
        return report
    names = {*report.agents, *(tool for handoff in report.handoffs for tool in handoff.tools)}
    return replace(
        report,
        handoffs=tuple(_handoff(each, level) for each in report.handoffs),
        findings=tuple(_finding(each, level, names) for each in report.findings),
        suspects=tuple(
            replace(each, reason=plain_sentence(each.reason, names), evidence=()) for each in report.suspects
        ),
    )


def fact_text(kind: str, text: str, level: Content) -> str:
    return masked_text(text) if kind == "statement" and level is Content.MASKED else stand_in(kind)


def evidence_value(value: str, level: Content) -> str:
    if not value or _OUR_EVIDENCE.fullmatch(value):
        return value
    return masked_value(value) if level is Content.MASKED and not _HINT.fullmatch(value) else WITHHELD


def _text(text: str, level: Content) -> str:
    return masked_text(text) if level is Content.MASKED or not text else WITHHELD


def _handoff(handoff: HandoffReport, level: Content) -> HandoffReport:
    return replace(
        handoff,
        reason=_text(handoff.reason, level),
        payload=_text(handoff.payload, level),
        instructions=_text(handoff.instructions, level),
        memory_stores=tuple(map(plain_sentence, handoff.memory_stores)),
        had=_snapshot(handoff.had, level),
        got=_snapshot(handoff.got, level),
        diff=_diff(handoff.diff, level),
        input_digest="",
        commitment=handoff.commitment and reworded(handoff.commitment, lambda text: _text(text, level)),
    )


def reworded(commitment: Commitment, shown: Callable[[str], str]) -> Commitment:
    hidden: dict[str, Any] = {
        name: shown(said) if isinstance(said, str) else tuple(map(shown, said))
        for name, said in asdict(commitment).items()
    }
    return replace(Commitment(**hidden), state=commitment.state)


def _snapshot(snapshot: Snapshot | None, level: Content) -> Snapshot | None:
    if snapshot is None:
        return None
    # The digest has no key, so it would confirm a guess at what the stand-ins hide.
    return replace(
        snapshot, digest="", messages=tuple((role, _text(text, level)) for role, text in snapshot.messages)
    )


def _diff(diff: Diff, level: Content) -> Diff:
    def fact(each: Fact) -> Fact:
        origin = plain_sentence(each.origin) if each.origin.startswith("store ") else each.origin
        text = fact_text(each.kind, each.text, level)
        return replace(each, text=text, field=field_name(each.field), origin=origin)

    return replace(
        diff,
        kept=tuple(map(fact, diff.kept)),
        changed=tuple(Change(fact(before), fact(after)) for before, after in diff.changed),
        dropped=tuple(map(fact, diff.dropped)),
        added=tuple(map(fact, diff.added)),
    )


def _finding(finding: Finding, level: Content, names: Collection[str]) -> Finding:
    return replace(
        finding,
        message=plain_sentence(finding.message, names),
        consequence=plain_sentence(finding.consequence, names),
        evidence=tuple(
            Evidence(label, evidence_value(value, level), plain_sentence(note, names))
            for label, value, note in finding.evidence
        ),
    )
