"""The processor: requests and a time in, reports out.

Steps go straight to the history, and their traces stay open until they settle; see `settling.py`.
A settled run is judged once more when a finding of its falls due; see `deadlines.py`.
"""

import logging
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from functools import partial
from itertools import islice
from math import inf, isfinite

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from seamline.processor import limits
from seamline.processor.analysis import Analyst
from seamline.processor.bystanders import Bystanders, is_plumbing
from seamline.processor.deadlines import MemoryWaits, Moment, Waits, not_yet_due
from seamline.processor.detectors.accusation import Accusation
from seamline.processor.dialects import DIALECTS, MARKERS
from seamline.processor.extension import NO_EXTENSIONS, Extensions
from seamline.processor.history import History, Measuring
from seamline.processor.masking import Masker
from seamline.processor.reading import Reader, scopes
from seamline.processor.report import Report
from seamline.processor.runs.model import Run
from seamline.processor.settings import Settings
from seamline.processor.settling import OpenTraces, TraceKey
from seamline.processor.skimming import skimmed_trace_ids
from seamline.processor.steps import Step, StepKind

_BYSTANDER_BYTES = 12 << 20
# Traces analysed in one go. It bounds memory when a backlog settles all at once.
_BATCH = 200

_log = logging.getLogger(__name__)


class Processor:
    def __init__(
        self,
        settings: Settings,
        history: History,
        extensions: Extensions = NO_EXTENSIONS,
        *,
        bystander_bytes: float = _BYSTANDER_BYTES,
        alive: Callable[[], None] = lambda: None,
        waits: Waits | None = None,
        sees_all: bool = False,
        masker: Masker | None = None,
        traces: OpenTraces | None = None,
        bystanders: Bystanders | None = None,
    ) -> None:
        """`waits` keeps deadlines, by default in memory. With `sees_all`, no more can come, so none waits.

        Replicas give their own `traces` and `bystanders`, since they share them.
        """
        self.crashes: Counter[str] = Counter()
        """How often each part of analysis has failed."""
        self.shed: Counter[str] = Counter()
        """How many traces were not analysed in full, by reason."""
        masker = self._masker = masker or Masker(history.key)
        self._settings, self._history = settings, history
        self._reader = Reader((*DIALECTS, *extensions.dialects), masker, self.crashes)
        self._analyst = Analyst(
            settings, history, masker, self.crashes, extensions.detectors, alive, self._early
        )
        self._waits = MemoryWaits(settings.max_open_traces, self._lose_deadline) if waits is None else waits
        self._sees_all = sees_all
        # The last real time that was given. Settling everything at a shutdown does not move it.
        self._now = -inf
        self._moment: Moment | None = None
        self._markers = (*MARKERS, *extensions.markers)
        self._has_other_dialects = bool(extensions.dialects)
        self._bystanders = bystanders or Bystanders(bystander_bytes)
        self._traces = traces or OpenTraces(settings, history.has_root)
        self._open, self._settled = self._traces.open, self._traces.settled

    def resume(self, tenant: str, trace_id: str, last_arrival: float) -> None:
        """Take up a trace that was open when an earlier processor stopped."""
        history = self._history
        self._now = max(self._now, last_arrival)
        if isinstance(history, Measuring) and history.extent(tenant, trace_id).bytes > limits.RUN_BYTES:
            self._traces.note(tenant, history.outlines(tenant, trace_id), last_arrival)
        else:
            self._traces.note(tenant, history.steps(tenant, trace_id), last_arrival)

    def note_gap(self, end: float) -> None:
        """Requests up to this time were skipped. No run that was under way then can be judged."""
        self._traces.gap_end = end
        for trace in self._open.values():
            trace.is_holed = True

    def note_pause(self, end: float, *, was_stopped: bool) -> None:
        """Clients could not send until this time, so their silence before it ends no run.

        Being turned away can go on for hours beside other traffic, so it holds only runs that lack a root.
        """
        self._traces.rootless_from = end
        if was_stopped:
            self._traces.rooted_from = end

    def add_traces(
        self, body: bytes, now: float, tenant: str = "", headers: tuple[tuple[str, str], ...] = ()
    ) -> None:
        may_have_agents = any(marker in body for marker in self._markers)
        if not may_have_agents and self._hold_whole(body, tenant, headers):
            self._now = now
            return
        steps: list[Step] = []
        plain = []
        for emitter, spans in scopes(ExportTraceServiceRequest.FromString(body), headers):
            for span in spans:
                is_read = may_have_agents and (self._has_other_dialects or not is_plumbing(span))
                step = self._reader.step(span, emitter) if is_read else None
                if step and (step.kind is not StepKind.OTHER or step.scores):
                    steps.append(step)
                else:
                    plain.append((span, emitter, step))
        wanted = {bytes.fromhex(step.trace_id) for step in steps}
        holding = False
        for span, emitter, read in plain:
            trace = (tenant, span.trace_id)
            if trace in self._open or trace in self._settled or trace[1] in wanted:
                steps.append(read or self._reader.step(span, emitter))
            else:
                if not holding:
                    holding = True
                    self._bystanders.make_room(len(body))
                self._bystanders.hold(trace, span, emitter)
        self._admit(tenant, steps, now)

    def add_held(
        self,
        trace_ids: Container[bytes],
        body: bytes,
        now: float,
        tenant: str,
        headers: tuple[tuple[str, str], ...],
    ) -> None:
        """From a request that was read before, the spans of traces that have since turned out to matter."""
        steps = [
            self._reader.step(span, emitter)
            for emitter, spans in scopes(ExportTraceServiceRequest.FromString(body), headers)
            for span in spans
            if span.trace_id in trace_ids
        ]
        self._admit(tenant, steps, now)

    def add_logs(self, body: bytes, now: float, tenant: str = "") -> None:
        if any(marker in body for marker in MARKERS):
            self._admit(tenant, list(self._reader.log_steps(ExportLogsServiceRequest.FromString(body))), now)

    def settle(self, now: float) -> list[Report]:
        """Reports on the runs that are due, and on those still going that have a finding already."""
        return self.analyse(*self.due(now))

    def due(self, now: float, batch: int = _BATCH) -> tuple[list[TraceKey], list[TraceKey]]:
        """The traces to settle, and those to glance at, for `analyse`. An infinite time settles all.

        Those to settle include settled ones with a deadline that has come, but never at an infinite time.
        """
        if isfinite(now):
            self._now = now
        settling, running = self._traces.due(now, batch)
        if len(settling) + len(running) >= batch:
            return settling, running
        if self.is_crowded and not settling:
            settling = list(islice(self._open, min(batch, len(self._open) - self._settings.max_open_traces)))
            self.shed["settled_early"] += len(settling)
        if isfinite(now):
            due = ((tenant, bytes.fromhex(trace_id)) for tenant, trace_id in self._waits.due(now))
            room = max(0, batch - len(settling) - len(running))
            settling += dict.fromkeys(islice((key for key in due if key not in self._open), room))
        return settling, running

    def analyse(self, settling: list[TraceKey], running: list[TraceKey]) -> list[Report]:
        waking = [key for key in settling if key not in self._open]
        reports = self._settle([key for key in settling if key in self._open])
        reports += self._wake(waking)
        running = [key for key in running if key in self._open]
        quiet = {key[1].hex() for key in running if self._traces.is_quiet(key, self._now)}
        return reports + self._analyse(running, partial(self._analyst.glance, quiet=quiet), settling=False)

    def analyse_leased(
        self, now: float, settling: list[TraceKey], running: list[TraceKey], revisited: list[TraceKey]
    ) -> list[Report]:
        """For a replica, which learns from the record what is due. `revisited` are judged once more."""
        self._now = now
        reports = self.analyse(settling, running)
        self._begin({})
        return reports + self._analyse(revisited, self._analyst.revisit, settling=False)

    def abandon(self, key: TraceKey, reason: str) -> None:
        """Close a trace unanalysed."""
        self._open.pop(key, None)
        self._history.settle(key[0], key[1].hex(), (), 0)
        self._end_waits(key, inf)
        self.shed[reason] += 1

    def finish(self, *, batch: int | None = _BATCH, failed: bool = False) -> list[Report]:
        """Settle open traces whatever the time, up to `batch` of them."""
        return self._settle(list(self._open)[:batch], failed=failed)

    @property
    def gap_end(self) -> float:
        """When the last request that was skipped arrived."""
        return self._traces.gap_end

    @property
    def open_traces(self) -> int:
        return len(self._open)

    @property
    def deadlines(self) -> int:
        """How many traces wait for one. `settle` must go on being called for them."""
        return len(self._waits)

    @property
    def is_crowded(self) -> bool:
        return len(self._open) > self._settings.max_open_traces

    def _settle(self, keys: list[TraceKey], *, failed: bool = False) -> list[Report]:
        for key in [key for key in keys if self._open[key].is_holed]:
            self.abandon(key, "spans_skipped")
        keys = [key for key in keys if key in self._open]
        self._begin({key: self._traces.close(key).last_arrival for key in keys})
        reports = self._analyse(keys, partial(self._analyst.settle, failed=failed), settling=True)
        asked = {trace_id.hex() for _, trace_id in keys}
        unchecked = {trace_id for each in reports if not each.checked for trace_id in each.trace_ids}
        self.shed.update("too_large" for _ in asked & unchecked)
        return sorted(reports, key=lambda report: (report.start, report.id, report.trace_ids))

    def _wake(self, keys: list[TraceKey]) -> list[Report]:
        # Settling may just have judged their runs.
        keys = [key for key in keys if self._end_waits(key, self._now)]
        self._begin({})
        reports = self._analyse(keys, self._analyst.revisit, settling=False)
        judged = {(each.tenant, trace_id) for each in reports if each.checked for trace_id in each.trace_ids}
        for tenant, trace_id in keys:
            if (tenant, trace_id.hex()) not in judged:
                self._lose_deadline()
        # A run with a trace that has opened again is judged when that settles.
        return [
            each
            for each in reports
            if not any(self._traces.is_open((each.tenant, bytes.fromhex(own))) for own in each.trace_ids)
        ]

    def _end_waits(self, key: TraceKey, until: float) -> bool:
        """Before the work, so that a run that cannot be judged is not tried for ever."""
        tenant, trace_id = key[0], key[1].hex()
        waits = self._waits.of(tenant, trace_id).items()
        ended = [(user, wait) for user, wait in waits if wait.look_at is not None and wait.look_at <= until]
        for user, wait in ended:
            self._waits.put(tenant, trace_id, user, wait._replace(look_at=None))
        return bool(ended)

    def _begin(self, arrivals: dict[TraceKey, float]) -> None:
        traces = self._traces
        self._moment = Moment(self._now, arrivals, traces.openings(), traces.rootless_from, traces.gap_end)

    def _early(self, tenant: str, run: Run, accusations: Sequence[Accusation]) -> set[tuple[str, int]]:
        if self._sees_all or self._moment is None:
            return set()
        early, is_lost = not_yet_due(self._waits, self._settings, self._moment, tenant, run, accusations)
        if is_lost:
            self._lose_deadline()
        return early

    def _lose_deadline(self) -> None:
        self.shed["deadline_unchecked"] += 1
        if self.shed["deadline_unchecked"] == 1:
            _log.warning(
                "a deadline goes unchecked: its run's content is gone, spans were skipped, or too many runs "
                "wait. See analysis.deadlines_keep_content. Later ones are only counted."
            )

    def _analyse(
        self, keys: list[TraceKey], analyse: Callable[[str, list[str]], list[Report]], *, settling: bool
    ) -> list[Report]:
        """A batch that fails is halved until the trace at fault is alone, so that it costs no other."""
        reports = []
        waiting = _by_tenant(keys)[::-1]
        while waiting:
            tenant, ids = waiting.pop()
            try:
                reports += analyse(tenant, ids)
            except self._history.outage:
                raise
            except Exception:
                if half := len(ids) // 2:
                    waiting += [(tenant, ids[half:]), (tenant, ids[:half])]
                    continue
                self.crashed("analysis of a trace")
                if settling:
                    self._history.settle(tenant, ids[0], (), 0)
        return reports

    def crashed(self, part: str) -> None:
        """Count the exception being handled."""
        self.crashes[part] += 1
        if self.crashes[part] == 1:
            _log.exception("%s failed, and was skipped. Later failures of it are only counted.", part)

    def _hold_whole(self, body: bytes, tenant: str, headers: tuple[tuple[str, str], ...]) -> bool:
        """Of a request with no agent span. False if it has to be read span by span."""
        ids = [*skimmed_trace_ids(body), b""]  # A span may have none.
        traces = [(tenant, each) for each in set(ids)]
        if any(trace in self._open or trace in self._settled for trace in traces):
            return False
        return self._bystanders.hold_whole(traces, len(ids), body, headers)

    def _admit(self, tenant: str, steps: list[Step], now: float) -> None:
        """Keep steps, and with them the held spans of their traces and of the traces that they link to."""
        self._now = now
        for step in steps:
            for trace_id in (step.trace_id, *step.links):
                held = self._bystanders.release((tenant, bytes.fromhex(trace_id)))
                steps += [self._reader.step(span, emitter) for span, emitter in held]
        if steps:
            sources = {
                source: source._replace(resource=self._masker.resource(source.resource))
                for source in {step.source for step in steps}
            }
            for step in steps:
                step.source = sources[step.source]
            self._history.keep(tenant, steps, now)
            self._traces.note(tenant, steps, now)


def _by_tenant(keys: Iterable[TraceKey]) -> list[tuple[str, list[str]]]:
    grouped: dict[str, list[str]] = {}
    for tenant, trace_id in keys:
        grouped.setdefault(tenant, []).append(trace_id.hex())
    return list(grouped.items())
