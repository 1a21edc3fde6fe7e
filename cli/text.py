"""Reports as a person reads them in a terminal."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from seamline.cli.cost_text import cost_lines, headline
from seamline.cli.screen import STYLES
from seamline.cli.terminal import Style, paint
from seamline.processor.diagnostic import column_width, diagnostic, edge, evidence_table, label, name
from seamline.processor.diff_text import tally
from seamline.processor.display import counted, one_line
from seamline.processor.report import Finding, HandoffReport, Notice, Report, Severity, Suspect, Verdict

_MOST_HOPS = 12
_MOST_SUSPECTS = 3
_WIDTH = 100


@dataclass(frozen=True)
class Text:
    """Each method gives a block of lines that ends in a newline."""

    colour: bool = False
    suspects: bool = False
    span_ids: bool = True
    costs: bool = False

    def reports(self, reports: Sequence[Report], notices: Sequence[Notice] = ()) -> str:
        return "\n".join([*map(self.run, reports), self.closing(reports, notices)])

    def run(self, report: Report, remark: str = "") -> str:
        sizes = [counted(len(report.agents), "agent"), counted(report.model_calls, "model call")]
        if report.total_tokens:
            sizes.append(counted(report.total_tokens, "token"))
        sizes += headline(report.cost)
        whose = f" of tenant {one_line(report.tenant, 128)}" if report.tenant else ""
        title = self._paint(f"run {one_line(report.id, 120)}{whose}", Style.BOLD)
        lines = [f"{title}   {remark or self._paint(', '.join(sizes), Style.DIM)}"]
        lines += self._hops(report.handoffs)
        if self.costs and report.cost:
            lines += ["", *cost_lines(report.cost)]
        hops: dict[str | None, int] = {handoff.id: handoff.hop for handoff in report.handoffs}
        for finding in report.findings:
            hop = hops.get(finding.handoff_id)
            lines += ["", *self._finding(finding, f"hop {hop} of {len(hops)}" if hop else "")]
        if self.suspects and report.suspects:
            lines += ["", self._paint("suspects, most likely first", Style.BOLD)]
            for rank, suspect in enumerate(report.suspects[:_MOST_SUSPECTS], 1):
                lines += self._suspect(rank, suspect)
        return "\n".join(lines) + "\n"

    def closing(self, reports: Sequence[Report], notices: Sequence[Notice] = ()) -> str:
        """The notices, each once however many runs share it, and the count."""
        shared = Counter(notice for report in reports for notice in _notices(report))
        blocks = [self.notice(notice) for notice in notices]
        for notice, runs in shared.items():
            blocks.append(self.notice(notice, f"in {runs:,} of {len(reports):,} runs" if reports[1:] else ""))
        return "\n".join([*blocks, self._count(reports)])

    def _hops(self, handoffs: Sequence[HandoffReport]) -> Iterator[str]:
        if not handoffs:
            yield "  no handoffs"
            return
        shown = [h for n, h in enumerate(handoffs) if n < _MOST_HOPS or h.verdict is Verdict.BROKEN]
        edges = [edge(handoff.sender, handoff.receiver) for handoff in shown]
        width, digits = column_width(edges), len(str(shown[-1].hop))
        for handoff, names in zip(shown, edges, strict=True):
            verdict = self._paint(f"{handoff.verdict:7}", STYLES[handoff.verdict])
            detail = name(handoff.unknown.kind).replace("_", " ") if handoff.unknown else tally(handoff.diff)
            detail = self._paint(detail, Style.DIM)
            yield f"  {handoff.hop:{digits}}  {names:{width}}   {handoff.mode:8}   {verdict}   {detail}"
            for line in handoff.unusual:
                yield f"  {'':{digits}}  {self._paint('unusual:', Style.CYAN)} {one_line(line, 600)}"
        if more := len(handoffs) - len(shown):
            yield f"  … and {counted(more, 'more hop')}"

    def _finding(self, finding: Finding, position: str) -> list[str]:
        headline, *lines = diagnostic(finding, position)
        tag = label(finding)
        lines.insert(0, self._paint(tag, STYLES[finding.severity]) + headline.removeprefix(tag))
        if self.span_ids:
            where = f"at: span {finding.span_id}, trace {finding.place.trace_id}"
            lines.append(f"  {self._paint(where, Style.DIM)}")
        return lines

    def _suspect(self, rank: int, suspect: Suspect) -> list[str]:
        sentence = f"{rank}  {name(suspect.agent)}: {one_line(suspect.reason, 1000)}"
        first, *rest = textwrap.wrap(sentence, _WIDTH, break_long_words=False, break_on_hyphens=False)
        rest += evidence_table(suspect.evidence)
        if self.span_ids:
            rest.append(self._paint(f"at: span {suspect.span_id}", Style.DIM))
        return [f"  {first}", *(f"     {line}" for line in rest)]

    def notice(self, notice: Notice, extent: str = "") -> str:
        lines = [f"{self._paint(f'note[{name(notice.kind)}]', Style.CYAN)} {extent}".rstrip()]
        for sentence in (notice.message, notice.fix and f"fix: {notice.fix}"):
            # A setting's name has to stay in one piece, to be copied.
            wrapped = textwrap.wrap(
                one_line(sentence, 1000), _WIDTH, break_long_words=False, break_on_hyphens=False
            )
            lines += [f"  {line}" for line in wrapped]
        return "\n".join(lines) + "\n"

    def _count(self, reports: Sequence[Report]) -> str:
        verdicts = Counter(handoff.verdict for report in reports for handoff in report.handoffs)
        severities = Counter(finding.severity for report in reports for finding in report.findings)
        read = f"{counted(len(reports), 'run')}, {counted(verdicts.total(), 'handoff')}"
        if unknown := verdicts[Verdict.UNKNOWN]:
            read += f" ({unknown:,} not compared)"
        nouns = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "remark"}
        found = [
            self._paint(counted(severities[severity], noun), STYLES[severity])
            for severity, noun in nouns.items()
            if severities[severity]
        ]
        return f"{read}: {', '.join(found) or 'no findings'}\n"

    def _paint(self, text: str, style: Style) -> str:
        return paint(text, style) if self.colour else text


def _notices(report: Report) -> list[Notice]:
    by_kind = {handoff.unknown.kind: handoff.unknown for handoff in report.handoffs if handoff.unknown}
    for notice in report.notices:
        by_kind.pop(notice.kind, None)
    return list(dict.fromkeys([*report.notices, *by_kind.values()]))
