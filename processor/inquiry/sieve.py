"""Which runs, or which of their findings, are wanted."""

from dataclasses import dataclass

from seamline.processor.report import Finding, Report, Severity, Verdict

_WORST_FIRST = (Verdict.BROKEN, Verdict.UNKNOWN, Verdict.CHANGED, Verdict.INTACT)


def run_verdict(report: Report) -> Verdict | None:
    """`broken` with any alarm, even one that starts at no hop. Else that of its worst hop, if it has any."""
    if any(each.severity is not Severity.INFO for each in report.findings):
        return Verdict.BROKEN
    return min((hop.verdict for hop in report.handoffs), key=_WORST_FIRST.index, default=None)


@dataclass(frozen=True)
class Sieve:
    """Every test that is set has to pass, by any one of its choices."""

    since: int = 0
    until: int = 2**64
    tenant: str | None = None
    agents: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    severities: tuple[Severity, ...] = ()
    verdicts: tuple[Verdict, ...] = ()

    def takes(self, report: Report) -> bool:
        """Time is left to whoever holds the runs in order."""
        return (
            self.tenant in (None, report.tenant)
            and (not self.agents or any(agent in report.agents for agent in self.agents))
            and (not self.verdicts or run_verdict(report) in self.verdicts)
            and (not (self.kinds or self.severities) or any(map(self._is_of_sort, report.findings)))
        )

    def takes_finding(self, report: Report, finding: Finding) -> bool:
        """Here an agent has to be one that the finding names."""
        named = (finding.agent, *(finding.edge or ()))
        is_named = not self.agents or any(agent in named for agent in self.agents)
        return self.tenant in (None, report.tenant) and is_named and self._is_of_sort(finding)

    def _is_of_sort(self, finding: Finding) -> bool:
        is_kind = not self.kinds or finding.kind in self.kinds
        return is_kind and (not self.severities or finding.severity in self.severities)
