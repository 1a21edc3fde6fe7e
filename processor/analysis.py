"""Analysis of traces that are ready: load what they are tied to, read the runs, and run the detectors."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from seamline.processor.detectors.accusation import Accusation, Case, Detector
from seamline.processor.detectors.catalogue import DETECTORS, LIVE, causes
from seamline.processor.history import History
from seamline.processor.lineage import Lineage
from seamline.processor.loading import Batch, Loader
from seamline.processor.masking import Masker
from seamline.processor.memo import room_for
from seamline.processor.people import Ledger
from seamline.processor.report import Notice, Report
from seamline.processor.reporting import report, unread_report
from seamline.processor.rules import apply_rules
from seamline.processor.runs.assembly import assemble
from seamline.processor.settings import Settings
from seamline.processor.weighing import passed_limit, too_large

_Weighed = tuple[Case, Notice | None]
"""A run, and the limit that it passes."""

_log = logging.getLogger(__name__)


class Analyst:
    def __init__(
        self,
        settings: Settings,
        history: History,
        masker: Masker,
        crashes: Counter[str],
        extra: Mapping[str, Detector],
        alive: Callable[[], None] = lambda: None,
    ) -> None:
        """`alive` is called after each run, since a batch of large ones can take minutes."""
        self._detectors = {**extra, **DETECTORS}
        self._settings, self._history, self._masker, self._crashes = settings, history, masker, crashes
        self._alive = alive

    def settle(self, tenant: str, trace_ids: Collection[str], *, failed: bool = False) -> list[Report]:
        reports: dict[tuple[str, tuple[str, ...]], Report] = {}
        exposed: set[str] = set()
        for batch in self._loader(tenant).batches(trace_ids, settling=True):
            for each in self._judged(tenant, batch, exposed, failed=failed):
                reports[each.user, each.trace_ids] = each
                exposed.difference_update(each.trace_ids)
            batch.groups.clear()
        for batch in self._loader(tenant).batches(sorted(exposed), settling=False):
            for each in self._judged(tenant, batch._replace(too_large=[]), None, failed=failed):
                reports[each.user, each.trace_ids] = each
            batch.groups.clear()
        return list(reports.values())

    def glance(self, tenant: str, trace_ids: Collection[str]) -> list[Report]:
        """What can be said of runs that are still going: the findings that cannot wait, and no handoffs."""
        reports: list[Report] = []
        for batch in self._loader(tenant).batches(trace_ids, settling=False):
            with room_for(batch.bytes):
                reports += self._reports(tenant, self._cases(tenant, batch), LIVE, failed=False)
            batch.groups.clear()
        return [each for each in reports if each.findings]

    def _loader(self, tenant: str) -> Loader:
        return Loader(self._history, tenant, self._settings.max_run_spans)

    def _judged(self, tenant: str, batch: Batch, exposed: set[str] | None, *, failed: bool) -> list[Report]:
        """With `exposed`, facts go in the index, and it gains the earlier traces that they leaked into."""
        notice = too_large(self._settings.max_run_spans)
        reports = [unread_report(group, tenant, notice) for group in batch.too_large]
        with room_for(batch.bytes):
            cases = self._cases(tenant, batch, needs_ledger=True)
            if exposed is not None:
                ledgers = [case.ledger for case, limit in cases if not limit]
                for ledger in ledgers:
                    ledger.remember()
                exposed.update(trace_id for ledger in ledgers for trace_id in ledger.exposed_traces())
            return reports + list(self._reports(tenant, cases, self._detectors, failed=failed))

    def _cases(self, tenant: str, batch: Batch, *, needs_ledger: bool = False) -> list[_Weighed]:
        cases = []
        for group in batch.groups:
            try:
                run = assemble(group)
                if run.turns:
                    ledger, limit = Ledger(run, tenant, self._history, self._masker), passed_limit(run)
                    if needs_ledger and not limit:
                        ledger.read()
                    cases.append((Case(run, Lineage(run), ledger, self._settings), limit))
            except Exception:
                self._crashed("run assembly")
            self._alive()
        return cases

    def _reports(
        self, tenant: str, cases: list[_Weighed], kinds: Iterable[str], *, failed: bool
    ) -> Iterator[Report]:
        for case, limit in cases:
            accusations: list[Accusation] = []
            for kind in () if limit else kinds:
                try:
                    accusations += self._detectors[kind](case)
                except Exception:
                    self._crashed(f"detector {kind}")
            try:
                kept = apply_rules(causes(accusations), self._settings)
                yield report(case, tenant, kept, limit, running=kinds is LIVE, failed=failed)
            except Exception:
                self._crashed("report")
            self._alive()

    def _crashed(self, part: str) -> None:
        self._crashes[part] += 1
        if self._crashes[part] == 1:
            _log.exception("%s failed on one run. Later failures of it are only counted.", part)
