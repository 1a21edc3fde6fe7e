"""Analysis of traces that are ready: load what they are tied to, read the runs, and run the detectors."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from seamline.processor.crowding import spells
from seamline.processor.detectors.accusation import Accusation, Case, Detector
from seamline.processor.detectors.catalogue import DETECTORS, LIVE, causes
from seamline.processor.history import History, Noting, Shared
from seamline.processor.lineage import Lineage
from seamline.processor.loading import Batch, Loader
from seamline.processor.lookalikes import Lookalikes
from seamline.processor.masking import Masker
from seamline.processor.memo import room_for
from seamline.processor.people import Ledger
from seamline.processor.report import Notice, Report, Severity
from seamline.processor.reporting import report, unread_report
from seamline.processor.rules import apply_rules
from seamline.processor.runs.assembly import assemble
from seamline.processor.runs.model import Handoff, Run
from seamline.processor.settings import Settings
from seamline.processor.traffic import Meter, Traffic
from seamline.processor.usual import Usual, with_departures
from seamline.processor.weighing import passed_limit, too_large

_Weighed = tuple[Case, Notice | None]
"""A run, and the limit that it passes."""

Early = Callable[[str, Run, Sequence[Accusation]], Collection[tuple[str, int]]]
"""From a tenant, a run and its accusations with a due time, to the trace and time of those that must wait."""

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
        early: Early = lambda *_: (),
    ) -> None:
        """`alive` is called after each run, since a batch of large ones can take minutes."""
        self._detectors = {**extra, **DETECTORS}
        self._settings, self._history, self._masker, self._crashes = settings, history, masker, crashes
        self._alive, self._early = alive, early
        self._lookalikes = Lookalikes()
        self._notes = history if isinstance(history, Noting) else None
        self._shared = history if isinstance(history, Shared) else None

    def settle(self, tenant: str, trace_ids: Collection[str], *, failed: bool = False) -> list[Report]:
        reports: dict[tuple[str, tuple[str, ...]], Report] = {}
        exposed: set[str] = set()
        for batch in self._loader(tenant).batches(trace_ids, settling=True):
            for each in self._judged(tenant, batch, exposed, failed=failed):
                reports[each.user, each.trace_ids] = each
                exposed.difference_update(each.trace_ids)
            batch.groups.clear()
        for each in self.revisit(tenant, sorted(exposed), failed=failed):
            reports[each.user, each.trace_ids] = each
        return list(reports.values())

    def revisit(self, tenant: str, trace_ids: Collection[str], *, failed: bool = False) -> list[Report]:
        """Judge again the runs of traces that have settled."""
        reports: list[Report] = []
        for batch in self._loader(tenant).batches(trace_ids, settling=False):
            reports += self._judged(tenant, batch._replace(too_large=[]), None, failed=failed)
            batch.groups.clear()
        return reports

    def glance(self, tenant: str, trace_ids: Collection[str], *, quiet: Collection[str] = ()) -> list[Report]:
        """What can be said of runs that are still going: the findings that cannot wait, and no handoffs."""
        reports: list[Report] = []
        for batch in self._loader(tenant).batches(trace_ids, settling=False):
            with room_for(batch.bytes):
                cases = [
                    (replace(case, is_arriving=not any(each in quiet for each in case.run.trace_ids)), limit)
                    for case, limit in self._cases(tenant, batch)
                ]
                reports += self._reports(tenant, cases, LIVE, failed=False)
            batch.groups.clear()
        return [each for each in reports if each.findings]

    def _loader(self, tenant: str) -> Loader:
        return Loader(self._history, tenant, self._settings.max_run_spans, self._lookalikes)

    def _judged(self, tenant: str, batch: Batch, exposed: set[str] | None, *, failed: bool) -> list[Report]:
        """With `exposed`, facts go in the index, and it gains the earlier traces that these bear on."""
        notice = too_large(self._settings.max_run_spans)
        reports = [unread_report(group, tenant, notice) for group in batch.too_large]
        with room_for(batch.bytes):
            meter = Meter(self._notes, tenant, self._masker) if self._notes else None
            cases = self._cases(tenant, batch, meter, needs_ledger=True)
            if exposed is not None:
                exposed.update(self._index(tenant, batch, meter, cases))
            return reports + list(self._reports(tenant, cases, self._detectors, failed=failed))

    def _index(self, tenant: str, batch: Batch, meter: Meter | None, cases: list[_Weighed]) -> set[str]:
        """Note the runs' facts and calls. Returns the traces whose strays or refusals they may account for.

        All is written before anything is read, so of two replicas at work together, one sees the other.
        """
        within = [case for case, limit in cases if not limit]
        runs = [case.traffic for case in within if case.traffic and self._is_countable(case.traffic)]
        for case in within:
            case.ledger.remember()
        if meter:
            with self._contained("counting calls"):
                meter.remember(runs)
        if self._shared:
            groups = (*batch.groups, *batch.too_large)
            self._shared.indexed(tenant, {piece.trace_id for group in groups for piece in group.pieces})
        exposed = {trace_id for case in within for trace_id in case.ledger.exposed_traces()}
        if meter:
            with self._contained("counting calls"):
                exposed.update(trace_id for traffic in runs for trace_id in meter.stranded_beside(traffic))
        return exposed

    def _is_countable(self, traffic: Traffic) -> bool:
        with self._contained("counting calls"):
            return bool(traffic.calls)
        return False

    def _cases(
        self, tenant: str, batch: Batch, meter: Meter | None = None, *, needs_ledger: bool = False
    ) -> list[_Weighed]:
        cases = []
        for group in batch.groups:
            try:
                run = assemble(group)
                if run.turns:
                    ledger, limit = Ledger(run, tenant, self._history, self._masker), passed_limit(run)
                    if needs_ledger and not limit:
                        ledger.read()
                    traffic = Traffic(run, self._settings.rate_limits, meter)
                    cases.append((Case(run, Lineage(run), ledger, self._settings, traffic), limit))
            except Exception:
                self._crashed("run assembly")
            self._alive()
        return cases

    def _reports(
        self, tenant: str, cases: list[_Weighed], kinds: Iterable[str], *, failed: bool
    ) -> Iterator[Report]:
        """In the order in which the runs ended, since each is compared with those before it."""
        cases = sorted(cases, key=lambda each: max(step.end for step in each[0].run.tree.steps))
        usual = Usual(self._notes, tenant, self._masker) if self._notes and kinds is not LIVE else None
        # A sidecar would have learned from the start of a conversation before the runs that end during it.
        early: dict[Run, list[Accusation]] = {}
        for case, limit in cases if usual and cases[1:] else ():
            if case.run.trace_ids[1:] and not limit:
                with self._contained("report"):
                    early[case.run] = self._accusations(tenant, case, kinds)
                    self._departures(usual, case.run, early[case.run])
                self._alive()
        for case, limit in cases:
            with self._contained("report"):
                kept = early.pop(case.run, None)
                if kept is None:
                    kept = self._accusations(tenant, case, kinds, is_past_limit=bool(limit))
                departures = {} if limit else self._departures(usual, case.run, kept)
                shown = report(case, tenant, kept, limit, running=kinds is LIVE, failed=failed)
                yield with_departures(shown, case.run, departures)
            self._alive()

    def _accusations(
        self, tenant: str, case: Case, kinds: Iterable[str], *, is_past_limit: bool = False
    ) -> list[Accusation]:
        accusations: list[Accusation] = []
        for kind in () if is_past_limit else kinds:
            try:
                accusations += self._detectors[kind](case)
            except Exception as error:
                # Another package's detector may have a database of its own, which is no outage of ours.
                if kind in DETECTORS and isinstance(error, self._history.outage):
                    raise
                self._crashed(f"detector {kind}")
        if kinds is not LIVE:
            accusations = self._standing(tenant, case.run, accusations)
        if case.traffic and not is_past_limit:
            self._strand(case.traffic)
        return apply_rules(causes(accusations), self._settings)

    def _strand(self, traffic: Traffic) -> None:
        with self._contained("counting calls"):
            if traffic.meter and traffic.refused:
                calls = [call for spell in spells(traffic) if spell.is_stranded for call in spell.refused]
                traffic.meter.strand(traffic.run.trace_ids, calls)

    def _departures(
        self, usual: Usual | None, run: Run, kept: list[Accusation]
    ) -> dict[Handoff, tuple[str, ...]]:
        with self._contained("learning what is usual"):
            if usual:
                return usual.learn(run, {each.handoff for each in kept if each.severity is not Severity.INFO})
        return {}

    @contextmanager
    def _contained(self, part: str) -> Iterator[None]:
        try:
            yield
        except self._history.outage:
            raise
        except Exception:
            self._crashed(part)

    def _standing(self, tenant: str, run: Run, accusations: list[Accusation]) -> list[Accusation]:
        """Less those that are not due yet, which must not explain another away either."""
        timed = apply_rules([each for each in accusations if each.due], self._settings)
        early = self._early(tenant, run, timed)
        return [each for each in accusations if (each.step.trace_id, each.due) not in early]

    def _crashed(self, part: str) -> None:
        self._crashes[part] += 1
        if self._crashes[part] == 1:
            _log.exception("%s failed on one run. Later failures of it are only counted.", part)
