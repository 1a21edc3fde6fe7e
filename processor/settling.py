"""Which traces are open, and when each is ready to be analysed. Only a few numbers are kept for each.

A trace settles when its root has come and it has been quiet for a while, or when it has been idle for longer.
Traces of one conversation keep each other open, so that a run is read whole. A step that comes later opens
its trace again.
"""

from collections import OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from math import inf

from seamline.processor.settings import Settings
from seamline.processor.steps import Operation, Step, StepKind

# A running trace is looked at again once it has this many new steps, or a quarter more if that is larger.
_GLANCE_STEPS = 8
# Settled traces that a late span with nothing of agents in it can still open again.
_REMEMBERED = 20_000
# For this many seconds after a gap, spans that began before its end are taken to have lost relatives to it.
_GAP_SHADOW = 900.0
# A trace has a handful. Past this, further ids no longer keep it open.
_MAX_TIES = 64

TraceKey = tuple[str, bytes]


@dataclass(slots=True)
class OpenTrace:
    last_arrival: float
    has_root: bool
    ties: set[str]
    opened_at: float = 0.0
    rooted_at: float = 0.0
    steps: int = 0
    glanced_steps: int = 0
    glanced_at: float = 0.0
    has_new_wait: bool = False
    """An agent has begun to wait, and the trace has not been looked at in silence since."""
    is_holed: bool = False
    """Some of its spans may have been skipped. What is missing from it proves nothing."""


class OpenTraces:
    def __init__(self, settings: Settings, has_root: Callable[[str, str], bool]) -> None:
        """`has_root` says, of a tenant's trace that opens, whether its root came earlier."""
        self.open: dict[TraceKey, OpenTrace] = {}
        self.settled: OrderedDict[TraceKey, None] = OrderedDict()
        self.heard: dict[tuple[str, str], float] = {}
        """By tenant and an id that ties traces."""
        self.gap_end = -inf
        """When the last request that was skipped arrived."""
        self.rooted_from = self.rootless_from = -inf
        """Silence before these times ends no trace: one that has its root, and one that has not."""
        self._quiet = settings.quiet_seconds
        self._idle = max(settings.idle_seconds, settings.quiet_seconds)
        self._has_root = has_root

    def note(self, tenant: str, steps: Iterable[Step], now: float) -> None:
        for step in steps:
            trace = self._trace(tenant, step.trace_id, now)
            trace.last_arrival = max(trace.last_arrival, now)
            if not step.parent_id and not trace.has_root:
                trace.has_root, trace.rooted_at = True, now
            trace.is_holed |= step.start / 1e9 < self.gap_end and now - self.gap_end < _GAP_SHADOW
            trace.steps += step.kind is not StepKind.OTHER
            trace.has_new_wait |= step.operation is Operation.WAIT
            ties = {step.correlation_id, step.conversation_id, *step.links} - {""}
            if len(trace.ties) < _MAX_TIES:
                trace.ties |= ties
            for tie in (step.trace_id, *ties):
                self.heard[tenant, tie] = now
            for link in step.links:
                # A linked trace can be all plumbing and still be the only tie between two agents.
                self._trace(tenant, link, now)

    def due(self, now: float, batch: int) -> tuple[list[TraceKey], list[TraceKey]]:
        """The traces to settle, and those to glance at, which then count as glanced at."""
        quiet, idle = self._quiet, self._idle
        settling: list[TraceKey] = []
        running: list[TraceKey] = []
        # Before the pause, as in a backlog, time ran as usual.
        may_end = not 0 <= now - self.rooted_from < quiet
        may_time_out = not 0 <= now - self.rootless_from < idle
        for key, trace in self.open.items():
            silence = now - trace.last_arrival
            if (silence >= idle and (may_end if trace.has_root else may_time_out)) or (
                trace.has_root
                and may_end
                and silence >= quiet
                and all(now - self.heard.get((key[0], tie), 0.0) >= quiet for tie in trace.ties)
            ):
                settling.append(key)
            elif trace.has_new_wait and self.is_quiet(key, now):
                trace.has_new_wait = False
                running.append(key)
            elif self._deserves_glance(trace, now):
                trace.glanced_steps, trace.glanced_at = trace.steps, now
                running.append(key)
            if len(settling) + len(running) >= batch:
                return settling, running
        self.heard = {tie: heard for tie, heard in self.heard.items() if now - heard < quiet}
        return settling, running

    def next_look(self, key: TraceKey, now: float) -> float:
        """The next time at which `due` may say something else of a trace that hears nothing more."""
        trace = self.open[key]
        last = trace.last_arrival
        quiet_since = (last, self._heard_of(key), trace.glanced_at, self.rooted_from, self.rootless_from)
        times = [last, last + self._idle, self.rootless_from + self._idle]
        return min((at for at in times + [at + self._quiet for at in quiet_since] if at > now), default=now)

    def close(self, key: TraceKey) -> OpenTrace:
        self.settled[key] = None
        if len(self.settled) > _REMEMBERED:
            self.settled.popitem(last=False)
        return self.open.pop(key)

    def is_open(self, key: TraceKey) -> bool:
        return key in self.open

    def is_quiet(self, key: TraceKey, now: float) -> bool:
        """Whatever its run had done by its last arrival has come, so a wait with no end is still going on."""
        trace = self.open[key]
        since = max(trace.last_arrival, self.rootless_from, self._heard_of(key))
        return not trace.is_holed and now - since >= self._quiet

    def openings(self) -> Callable[[str, str], float]:
        """From a tenant and an id that ties traces, to when the first of those still open was opened."""

        @cache
        def earliest() -> dict[tuple[str, str], float]:
            latest_first = reversed(self.open.items())
            return {(key[0], tie): trace.opened_at for key, trace in latest_first for tie in trace.ties}

        return lambda tenant, tie: earliest().get((tenant, tie), inf)

    def _heard_of(self, key: TraceKey) -> float:
        return max((self.heard.get((key[0], tie), -inf) for tie in self.open[key].ties), default=-inf)

    def _deserves_glance(self, trace: OpenTrace, now: float) -> bool:
        # Steps from well after the clock came by one partition. Those between them may wait in another.
        if trace.is_holed or trace.last_arrival - now > self._quiet:
            return False
        # A root that only starts the work, as a web request can, ends long before the agents do.
        if trace.has_root and trace.last_arrival - trace.rooted_at < self._quiet:
            return False
        grown = trace.steps - trace.glanced_steps >= max(_GLANCE_STEPS, trace.glanced_steps // 4)
        return grown and now - trace.glanced_at >= self._quiet

    def _trace(self, tenant: str, trace_id: str, now: float) -> OpenTrace:
        key = (tenant, bytes.fromhex(trace_id))
        if key not in self.open:
            has_root = self._has_root(tenant, trace_id)
            self.open[key] = OpenTrace(
                now, has_root, {trace_id}, opened_at=now, rooted_at=now, glanced_at=now
            )
            self.settled.pop(key, None)
        return self.open[key]
