"""A write that is worked out from a stale read replaces another agent's write.

For each write that replaces, find what it was based on: the version that it names, or the writer's last read
that it has not yet written from. A write by another agent which that basis cannot have held is lost.
Versions settle this where there are any, and times only where there are none.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Run
from seamline.processor.sharing import ACCESSES, Actor, Declared, declared, name_key, same_clock, shown
from seamline.processor.steps import Gap, Mode, Operation
from seamline.semconv import attributes as keys

# One bug in a loop over keys is still one bug.
_KEYS_PER_EDGE = 5
_RANKS = (Severity.INFO, Severity.WARNING, Severity.ERROR)


@dataclass(eq=False)
class _Access:
    said: Declared
    paths: tuple[str, ...]
    version: str
    digest: str
    read: "_Access | None" = None
    """For a write, the read that it was worked out from."""
    base: str = ""


class _Loss(NamedTuple):
    write: _Access
    lost: _Access
    severity: Severity


def detect(case: Case) -> Iterator[Accusation]:
    tree = case.run.tree
    if not any(step.operation is Operation.WRITE for step in tree.declarations):
        return
    if any(step.operation is Operation.READ and step.gap is Gap.DROPPED for step in tree.declarations):
        return  # It may be the read that made a write fresh.
    by_key: dict[str, list[Declared]] = {}
    for each in declared(tree, ACCESSES):
        if each.resource and not each.flag(keys.WRITE_REJECTED):
            by_key.setdefault(each.resource, []).append(each)
    told = _told(case.run)
    reported: Counter[tuple[str, str]] = Counter()
    for accesses in by_key.values():
        losses = [_softened(each, told) for each in _losses(_writes(accesses))]
        if losses:
            worst = max(losses, key=lambda each: _RANKS.index(each.severity))
            accusation = _accusation(worst, len({each.lost for each in losses}))
            edge = worst.lost.said.actor.name, accusation.agent
            reported[edge] += 1
            if reported[edge] <= _KEYS_PER_EDGE:
                yield accusation


def _writes(accesses: list[Declared]) -> list[_Access]:
    """The writes to one key, each with its basis."""
    own: dict[Actor, list[_Access]] = {}
    # An agent may read in one turn, and write in its next.
    namesakes: dict[tuple[str, str, str], list[_Access]] = {}
    writes = []
    for said in accesses:
        fields = said.texts(keys.RESOURCE_FIELDS)
        access = _Access(said, fields, said.text(keys.RESOURCE_VERSION), said.text(keys.RESOURCE_DIGEST))
        mine = own.setdefault(said.actor, [])
        alike = namesakes.setdefault((said.step.trace_id, *said.actor[:2]), [])
        if said.step.operation is Operation.WRITE:
            earlier = reversed((mine or alike)[-limits.LOOK_BACK :])
            last = next((each for each in earlier if _overlap(each.paths, fields)), None)
            is_read = last and last.said.step.operation is Operation.READ
            read = last if last and is_read and (mine or _is_over(last.said, said)) else None
            access.base = said.text(keys.WRITE_BASED_ON) or (read.version if read else "")
            access.read = read if read and read.version in ("", access.base) else None
            writes.append(access)
        mine.append(access)
        alike.append(access)
    return writes


def _is_over(earlier: Declared, later: Declared) -> bool:
    return bool(earlier.span and later.span and earlier.span.end <= later.span.start)


def _losses(writes: list[_Access]) -> Iterator[_Loss]:
    makers: dict[str, _Access] = {}
    for at, write in enumerate(writes):
        if write.said.text(keys.WRITE_MODE).lower() in ("", "replace") and (write.base or write.read):
            for other in reversed(writes[max(0, at - limits.LOOK_BACK) : at]):
                if _is_held(other, write):
                    break
                is_rival = other.said.actor != write.said.actor and _overlap(other.paths, write.paths)
                if not is_rival:
                    continue
                if other.digest and other.digest == write.digest:
                    break
                if severity := _unseen(other, write, makers.get(write.base)):
                    yield _Loss(write, other, severity)
                    break
        if write.version:
            makers[write.version] = write


def _is_held(other: _Access, write: _Access) -> bool:
    """The writer had read just what the other wrote, and so all that came before it."""
    has_value = bool(write.read and other.digest and other.digest == write.read.digest)
    return has_value or (other.version != "" and other.version == write.base)


def _unseen(other: _Access, write: _Access, maker: _Access | None) -> Severity | None:
    """How sure it is that the writer had not seen the other write. `maker` made the version that it read."""
    read = write.read
    came_between = bool(read and read.said.time < other.said.time)
    if write.base and write.base == other.base:
        return Severity.ERROR if came_between or other.version else Severity.WARNING
    if write.base and other.version:
        if (is_newer := _is_newer(other.version, write.base)) is False:
            return None
        if maker and maker.base == other.version:
            return None
        if is_newer or came_between or maker:
            steps = [each.said.step for each in (other, read, maker) if each]
            return Severity.ERROR if is_newer or same_clock(*steps) else Severity.INFO
    if not read or not came_between:
        return None
    if write.base and other.base and not (other.read and read.said.time < other.read.said.time):
        return None  # It read another version than the other did, and not first: perhaps the other's own.
    return Severity.WARNING if same_clock(read.said.step, other.said.step, write.said.step) else Severity.INFO


def _is_newer(one: str, other: str) -> bool | None:
    """Known only of counters. A long number may be a checksum."""
    one, other = (each.removeprefix("v") for each in (one, other))
    is_counter = all(each.isdecimal() and len(each) < 7 for each in (one, other))
    return int(one) > int(other) if is_counter else None


def _overlap(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    if not one or not other or not set(one).isdisjoint(other):
        return True
    return any(_is_within(a, b) or _is_within(b, a) for a in one for b in other)


def _is_within(path: str, outer: str) -> bool:
    return path.startswith(outer) and path[len(outer) : len(outer) + 1] in ".["


def _told(run: Run) -> dict[tuple[str, str], list[int]]:
    """When each agent passed something to each other one."""
    times: dict[tuple[str, str], list[int]] = {}
    for handoff in run.handoffs:
        if handoff.sending or handoff.action or handoff.mode is Mode.RETURN:
            edge = name_key(handoff.sender.agent), name_key(handoff.receiver.agent)
            times.setdefault(edge, []).append(handoff.anchors[0].end)
    return {edge: sorted(each) for edge, each in times.items()}


def _softened(loss: _Loss, told: dict[tuple[str, str], list[int]]) -> _Loss:
    """An agent that was handed the other's work in between may have written it in."""
    lost, write = loss.lost.said, loss.write.said
    times = told.get((name_key(lost.actor.name), name_key(write.actor.name)), [])
    at = bisect_left(times, lost.time)
    return loss._replace(severity=Severity.INFO) if times[at:] and times[at] <= write.time else loss


def _accusation(loss: _Loss, count: int) -> Accusation:
    write, lost = loss.write, loss.lost
    writer, loser = shown(write.said.actor, lost.said.actor), shown(lost.said.actor, write.said.actor)
    evidence = [Evidence("state", quote(write.said.resource))]
    if lost.base:
        evidence.append(Evidence(f"{loser} read", _version(lost.base)))
    evidence += [
        Evidence(f"{writer} read", _version(write.base), f"without what {loser} wrote"),
        Evidence(f"{loser} wrote", _written(lost), "this write was lost"),
        Evidence(f"{writer} wrote", _written(write), "without reading again"),
    ]
    return Accusation(
        FindingKind.WRITE_RACE,
        loss.severity,
        write.said.actor.name,
        write.said.step,
        f"{writer} wrote from a stale read, over what {loser} had written.",
        tuple(evidence),
        "hold a lock from the read to the write, or write only if the version is unchanged and retry.",
        f"{count} writes to this state were lost." if count > 1 else "",
        edge=(lost.said.actor.name, write.said.actor.name),
    )


def _version(version: str) -> str:
    return f"version {quote(version, 60)}" if version else "no stated version"


def _written(write: _Access) -> str:
    what = quote(", ".join(write.paths), 100) or "the whole value"
    return f"{what}, as {_version(write.version)}" if write.version else what
