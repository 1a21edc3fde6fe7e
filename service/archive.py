"""Runs to look into, the same whether they are in telemetry files or in a sidecar's record."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Protocol

from seamline.processor.extension import Extensions
from seamline.processor.history import MemoryHistory
from seamline.processor.inquiry.dossier import Dossier, dossier
from seamline.processor.offline import KEY, analyse
from seamline.processor.report import Report
from seamline.processor.settings import Settings
from seamline.receivers.files import Telemetry

EVER = 2**64


class Archive(Protocol):
    """A run has a key, which holds only for this archive. In a record, it can be gone at the next call."""

    def named(self, name: str, most: int, *, whole: bool) -> list[int]:
        """Runs with a correlation, session or trace id that is `name` or, unless `whole`, starts with it."""

    def report(self, key: int) -> Report | None: ...

    def dossier(self, key: int) -> Dossier | None: ...

    def latest(self, since: int, until: int) -> Iterator[tuple[int, Report]]:
        """The runs that started from `since` and before `until`, latest first."""

    def close(self) -> None: ...


class AnalysedRuns:
    """Telemetry that is analysed as it is opened."""

    def __init__(
        self,
        tenants: Mapping[str, Iterable[Telemetry]],
        settings: Settings,
        extensions: Extensions,
        *,
        failed: bool = False,
    ) -> None:
        self._histories = {tenant: MemoryHistory(KEY) for tenant in tenants}
        self.reports = [
            replace(report, tenant=tenant)
            for tenant, own in tenants.items()
            for report in analyse(
                own, settings, failed=failed, extensions=extensions, history=self._histories[tenant]
            )
        ]

    def named(self, name: str, most: int, *, whole: bool) -> list[int]:
        def fits(report: Report) -> bool:
            history = self._histories[report.tenant]
            steps = (step for trace_id in report.trace_ids for step in history.steps("", trace_id))
            ids = {each for step in steps for each in (step.correlation_id, step.conversation_id) if each}
            pairs = [*((each, name) for each in ids), *((each, name.lower()) for each in report.trace_ids)]
            return any(each == asked if whole else each.startswith(asked) for each, asked in pairs)

        return [key for key, report in enumerate(self.reports) if fits(report)][:most]

    def report(self, key: int) -> Report:
        return self.reports[key]

    def dossier(self, key: int) -> Dossier:
        report = self.reports[key]
        return dossier(report, (self._histories[report.tenant].steps("", each) for each in report.trace_ids))

    def latest(self, since: int, until: int) -> Iterator[tuple[int, Report]]:
        found = [(key, report) for key, report in enumerate(self.reports) if since <= report.start < until]
        return iter(sorted(found, key=lambda each: (each[1].start, each[0]), reverse=True))

    def close(self) -> None:
        self._histories.clear()
