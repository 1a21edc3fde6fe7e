"""A handoff as a person reads it in a backend: one line that sums it up, then a fenced diff.

Phoenix shows this as plain text, and as Markdown at a click, so it has to read well both ways. What did
harm comes first. The rest is capped, since a good summary drops dozens of facts.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from seamline.processor.diagnostic import column_width, evidence_table, name
from seamline.processor.display import counted, one_line
from seamline.processor.report import Diff, Fact, Finding, HandoffReport, Verdict
from seamline.semconv import attributes as keys

_MOST_ACCUSED = 8
_MOST_HARMLESS = 4
_MOST_TOOLS = 6
_MOST_FINDINGS = 3
_HARMLESS_WIDTH = 80
_ACCUSED_WIDTH = 240
# Less room for the summary and the fences, since a cut at the limit itself would leave the fence open.
_BODY_BYTES = keys.MAX_BYTES[keys.OUTPUT_VALUE] - 4096
_SIGNS = {"changed": "-+", "dropped": "-", "added": "+", "kept": " "}


class Entry(NamedTuple):
    change: str
    facts: tuple[Fact, ...]
    """Before and after if it changed, else the one fact."""

    @property
    def accused(self) -> bool:
        return any(fact.accused for fact in self.facts)


def entries(diff: Diff) -> list[Entry]:
    """Every fact of a diff, the most telling first."""
    listed = [
        *(Entry("changed", tuple(change)) for change in diff.changed),
        *(Entry("dropped", (fact,)) for fact in diff.dropped),
        *(Entry("added", (fact,)) for fact in diff.added),
        *(Entry("kept", (fact,)) for fact in diff.kept),
    ]
    return sorted(listed, key=lambda entry: not entry.accused)


def tally(diff: Diff) -> str:
    """For example `4 facts kept, 2 used, 1 changed, 7 dropped`."""
    others = {"used": diff.used, "changed": diff.changed, "dropped": diff.dropped, "added": diff.added}
    counts = [f"{len(facts):,} {change}" for change, facts in others.items() if facts]
    return ", ".join([f"{counted(len(diff.kept), 'fact')} kept", *counts])


def diff_text(handoff: HandoffReport, alarms: Sequence[Finding], *, withhold: bool = False) -> str:
    """`alarms` are the warnings and errors that start at this handoff, the worst first."""
    summary = _summary(handoff, alarms)
    body = "\n".join(_within_limit(_body(handoff, alarms, withhold)))
    if not body:
        return summary
    # Only a run of backticks at least as long as the fence can close it.
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{summary}\n\n{fence}diff\n{body}\n{fence}"


def _within_limit(lines: Iterator[str]) -> Iterator[str]:
    room = _BODY_BYTES
    for line in lines:
        room -= len(line.encode()) + 1
        if room < 0:
            yield "  … and more, too long to show"
            return
        yield line


def _summary(handoff: HandoffReport, alarms: Sequence[Finding]) -> str:
    if alarms:
        more = f" (and {counted(len(alarms) - 1, 'more finding')})" if alarms[1:] else ""
        return f"BROKEN: {one_line(alarms[0].message)}{more}"
    if handoff.unknown:
        return f"Not compared: {one_line(handoff.unknown.message)}"
    if handoff.verdict is Verdict.CHANGED:
        return f"Changed, with no sign of harm: {tally(handoff.diff)}."
    return f"{handoff.verdict.capitalize()}: {tally(handoff.diff)}."


def _body(handoff: HandoffReport, alarms: Sequence[Finding], withhold: bool) -> Iterator[str]:
    listed = entries(handoff.diff)
    receiver = name(handoff.receiver)
    headings = {
        "changed": f"CHANGED on the way to {receiver}",
        "dropped": f"LOST: {receiver} never got this",
        "added": f"NEW: {receiver} got this, and {name(handoff.sender)} did not have it",
        "kept": f"AT FAULT: passed on to {receiver}",
    }
    for change, heading in headings.items():
        accused = [entry for entry in listed if entry.change == change and entry.accused]
        yield from _section(heading, accused, _MOST_ACCUSED, _ACCUSED_WIDTH, withhold)
    if not any(entry.accused for entry in listed):
        # A loop or a false claim is not in the facts, so its own evidence stands in.
        for finding in alarms[:_MOST_FINDINGS]:
            own = [row for row in finding.evidence if row.note not in handoff.unusual]
            if rows := evidence_table(own, withhold=withhold):
                yield f"@@ {name(finding.kind).upper().replace('_', ' ')} @@"
                yield from (f"! {row}" for row in rows)
    if handoff.unusual:
        yield "@@ unusual for this edge @@"
        yield from (f"  {one_line(line, 600)}" for line in handoff.unusual)
    for change in _SIGNS:
        harmless = [entry for entry in listed if entry.change == change and not entry.accused]
        remark = ", no sign of harm" if change in ("changed", "dropped") else ""
        heading = f"{len(harmless):,} {change}{remark}"
        yield from _section(heading, harmless, _MOST_HARMLESS, _HARMLESS_WIDTH, withhold)
    yield from _tools(handoff.diff)
    if handoff.unknown and handoff.unknown.fix:
        yield "@@ to compare the two sides @@"
        yield f"  {one_line(handoff.unknown.fix, 600)}"
    if withhold and listed:
        yield "@@ values are withheld, since they came only in logs: see analysis.show_log_content @@"


def _section(heading: str, listed: list[Entry], most: int, width: int, withhold: bool) -> Iterator[str]:
    if not listed:
        return
    rows = [
        (sign, f"({name(fact.kind)})" if withhold else one_line(fact.text, width), _whence(fact))
        for entry in listed[:most]
        for sign, fact in zip(_SIGNS[entry.change], entry.facts, strict=True)
    ]
    column = column_width([text for _, text, _ in rows])
    yield f"@@ {heading} @@"
    yield from (f"{sign} {text:{column}}   {whence}".rstrip() for sign, text, whence in rows)
    if listed[most:]:
        yield f"  … and {len(listed) - most:,} more"


def _whence(fact: Fact) -> str:
    origin = "origin unobserved" if fact.origin == "unobserved" else f"from {name(fact.origin)}"
    origin += f" ({name(fact.field)})" if fact.field else ""
    return f"{origin}, used in {name(fact.used_in)}" if fact.used_in else origin


def _tools(diff: Diff) -> Iterator[str]:
    if diff.tools_gained or diff.tools_lost:
        yield "@@ tools @@"
    # Unsigned: agents are meant to differ in their tools, and red would draw the eye from the facts.
    for holder, tools in (("receiver only", diff.tools_gained), ("sender only", diff.tools_lost)):
        if tools:
            more = f" and {len(tools) - _MOST_TOOLS:,} more" if tools[_MOST_TOOLS:] else ""
            yield f"  {holder:13}   {', '.join(map(name, tools[:_MOST_TOOLS]))}{more}"
