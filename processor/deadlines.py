"""Findings about something that has not happened yet. They wait until they are due.

A due time is on the spans' clock, which may be hours off ours. So the wait is counted from the run's last
span: `lag` is when that arrived, less when it ended. It includes the time in transit, so a wait is never
short. The accusation itself is not kept. The run is judged again, and says whether it still holds.
"""

from bisect import bisect_left, insort
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import takewhile
from math import inf
from typing import NamedTuple, Protocol

from seamline.processor.detectors.accusation import Accusation
from seamline.processor.runs.model import Run
from seamline.processor.settings import Settings

_LEAST_PAUSE = 1.0


class Wait(NamedTuple):
    lag: float
    through: float
    """Deadlines up to this time, in seconds on the spans' clock, have passed."""
    look_at: float | None
    """When to judge the run again, on our clock."""


class Waits(Protocol):
    """By the trace at fault and the run's user, since one trace can serve several."""

    def __len__(self) -> int:
        """How many have a time to look at."""

    def of(self, tenant: str, trace_id: str) -> Mapping[str, Wait]: ...

    def put(self, tenant: str, trace_id: str, user: str, wait: Wait) -> None: ...

    def due(self, now: float) -> Iterator[tuple[str, str]]:
        """Tenants and trace ids, earliest first."""


class MemoryWaits:
    """Past `most` traces, the one that was written longest ago is forgotten. `lost` is told if it waited."""

    def __init__(self, most: int, lost: Callable[[], None]) -> None:
        self._most, self._lost = most, lost
        self._waits: OrderedDict[tuple[str, str], dict[str, Wait]] = OrderedDict()
        self._times: list[tuple[float, str, str, str]] = []

    def __len__(self) -> int:
        return len(self._times)

    def of(self, tenant: str, trace_id: str) -> Mapping[str, Wait]:
        return dict(self._waits.get((tenant, trace_id), ()))

    def put(self, tenant: str, trace_id: str, user: str, wait: Wait) -> None:
        own = self._waits.setdefault((tenant, trace_id), {})
        if user in own:
            self._unlist(tenant, trace_id, user, own[user])
        own[user] = wait
        if wait.look_at is not None:
            insort(self._times, (wait.look_at, tenant, trace_id, user))
        # One that is over is the first to go.
        is_live = any(each.look_at is not None for each in own.values())
        self._waits.move_to_end((tenant, trace_id), last=is_live)
        if len(self._waits) > self._most:
            trace, oldest = self._waits.popitem(last=False)
            if [name for name, each in oldest.items() if self._unlist(*trace, name, each)]:
                self._lost()

    def due(self, now: float) -> Iterator[tuple[str, str]]:
        return (each[1:3] for each in takewhile(lambda each: each[0] <= now, self._times))

    def _unlist(self, tenant: str, trace_id: str, user: str, wait: Wait) -> bool:
        if wait.look_at is not None:
            del self._times[bisect_left(self._times, (wait.look_at, tenant, trace_id, user))]
        return wait.look_at is not None


class Moment(NamedTuple):
    """What the processor knows as it judges some runs."""

    now: float
    arrivals: Mapping[tuple[str, bytes], float]
    """When each trace that is settling was last heard of."""
    opened: Callable[[str, str], float]
    """For a tenant and an id that ties traces: when the first of those that are still open was opened."""
    paused_until: float
    """Clients could not send before this."""
    gap_end: float
    """Requests up to this time were skipped."""


def not_yet_due(
    waits: Waits, settings: Settings, moment: Moment, tenant: str, run: Run, accusations: Sequence[Accusation]
) -> tuple[set[tuple[str, int]], bool]:
    """The trace and due time of each accusation to leave out, and whether one can never be checked.

    It brings the run's waits up to date, so one whose accusation has gone is over.
    """
    before = {trace_id: waits.of(tenant, trace_id) for trace_id in run.trace_ids}
    if not accusations and not any(before.values()):
        return set(), False
    last = max(step.end for step in run.tree.steps)
    heard = [moment.arrivals.get((tenant, bytes.fromhex(each)), -inf) for each in run.trace_ids]
    lags = [wait.lag for own in before.values() for wait in own.values()]
    # The least, or a span that came late would put the deadline off.
    lag = min([(max(heard) if max(heard) > -inf else moment.now) - last / 1e9, *lags])
    arrival, patience = last / 1e9 + lag, max(settings.idle_seconds, settings.quiet_seconds)
    ties = {tie for step in run.tree.steps for tie in (step.correlation_id, step.conversation_id)} - {""}
    ties.update(run.trace_ids)

    def ripe_at(due: float) -> float:
        # What began just in time is still in a client's batch.
        at = due + lag + settings.quiet_seconds / 2
        if arrival < moment.paused_until <= moment.now:
            at = max(at, moment.paused_until + patience)
        if at <= moment.now and any(moment.opened(tenant, tie) <= at + patience for tie in ties):
            # What is awaited may be in a trace that has not settled.
            return moment.now + max(settings.quiet_seconds, _LEAST_PAUSE)
        return at

    early: set[tuple[str, int]] = set()
    is_lost = False
    for trace_id, own in before.items():
        through, look_at = max((wait.through for wait in own.values()), default=0.0), inf
        dues = sorted({each.due for each in accusations if each.step.trace_id == trace_id})
        for due in dues:
            if due <= last or due / 1e9 <= through:
                continue
            if arrival < moment.gap_end:
                is_lost = True  # It may have happened in what was skipped.
            elif (at := ripe_at(due / 1e9)) <= moment.now:
                through = due / 1e9
                continue
            else:
                look_at = min(look_at, at)
            early.add((trace_id, due))
        if look_at < inf or through or run.user in own:
            waits.put(tenant, trace_id, run.user, Wait(lag, through, look_at if look_at < inf else None))
    return early, is_lost
