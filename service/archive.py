"""Runs to look into, the same whether they are in telemetry files or in a sidecar's record."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Protocol

from seamline.processor.extension import Extensions
from seamline.processor.history import MemoryHistory
from seamline.processor.inquiry.dossier import Dossier, dossier
from seamline.processor.inquiry.sieve import Sieve
from seamline.processor.inquiry.veil import veiled
from seamline.processor.masking import Masker, RememberingMasker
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

    def sifted(self, sieve: Sieve) -> Iterator[tuple[int, Report]]:
        """The runs that it takes, latest first."""

    def masker(self) -> Masker:
        """What masked the runs' email addresses and secrets as they were read."""

    def unmask(self, text: str) -> str:
        """As the application wrote it. Files can give that back; the record cannot."""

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
        self._masker = RememberingMasker(KEY)
        self._histories = {tenant: MemoryHistory(KEY) for tenant in tenants}
        self.reports = [
            replace(report, tenant=tenant)
            for tenant, own in tenants.items()
            for report in analyse(
                own,
                settings,
                failed=failed,
                extensions=extensions,
                history=self._histories[tenant],
                masker=self._masker,
            )
        ]

    def named(self, name: str, most: int, *, whole: bool) -> list[int]:
        found: dict[int, None] = {}
        for names, asked in zip(self._names, (self.masker().mask(name), name.lower()), strict=True):
            for at in range(bisect_left(names, (asked,)), len(names)):
                each, key = names[at]
                if len(found) == most or not (each == asked if whole else each.startswith(asked)):
                    break
                found[key] = None
        return sorted(found)

    @cached_property
    def _names(self) -> tuple[list[tuple[str, int]], ...]:
        """Correlation and session ids, and trace ids, each sorted and with its run."""
        ids, traces = set(), []
        for key, report in enumerate(self.reports):
            for trace_id in report.trace_ids:
                traces.append((trace_id, key))
                for step in self._histories[report.tenant].steps("", trace_id):
                    ids |= {(each, key) for each in (step.correlation_id, step.conversation_id) if each}
        return sorted(ids), sorted(traces)

    def sifted(self, sieve: Sieve) -> Iterator[tuple[int, Report]]:
        return (each for each in self.latest(sieve.since, sieve.until) if sieve.takes(each[1]))

    def masker(self) -> Masker:
        return self._masker

    def unmask(self, text: str) -> str:
        return self._masker.unmask(text)

    def report(self, key: int) -> Report:
        return self.reports[key]

    def dossier(self, key: int) -> Dossier:
        report = self.reports[key]
        return dossier(report, (self._histories[report.tenant].steps("", each) for each in report.trace_ids))

    def to_show(self, *, hops: bool = False) -> list[Report]:
        """The reports, less what leaked into their runs. With `hops`, from the handoffs' content too."""
        return [veiled(each, partial(self.dossier, key), hops=hops) for key, each in enumerate(self.reports)]

    def latest(self, since: int, until: int) -> Iterator[tuple[int, Report]]:
        found = [(key, report) for key, report in enumerate(self.reports) if since <= report.start < until]
        return iter(sorted(found, key=lambda each: (each[1].start, each[0]), reverse=True))

    def close(self) -> None:
        self._histories.clear()
