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
from seamline.processor.runs.tree import Tree
from seamline.processor.sharing import ACCESSES, Actor, Declared, declared, name_key, same_clock, shown
from seamline.processor.steps import Gap, Mode, Operation, Step, StepKind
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
    call: Step | None
    """The agent's tool call that it is part of."""
    read: "_Access | None" = None
    """For a write, the read that it was worked out from."""
    base: str = ""


class _Loss(NamedTuple):
    write: _Access
    lost: _Access
    severity: Severity


class _Told(NamedTuple):
    """When something was passed on by each agent, and to it."""

    by: dict[str, list[int]]
    to: dict[str, list[int]]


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
    told, calls = _told(case.run), _calls(tree)
    reported: Counter[tuple[str, str]] = Counter()
    for accesses in by_key.values():
        losses = [_softened(each, told) for each in _losses(_writes(accesses, calls))]
        if losses:
            worst = max(losses, key=lambda each: _RANKS.index(each.severity))
            accusation = _accusation(worst, len({each.lost for each in losses}))
            edge = worst.lost.said.actor.name, accusation.agent
            reported[edge] += 1
            if reported[edge] <= _KEYS_PER_EDGE:
                yield accusation


def _calls(tree: Tree) -> dict[Step | None, Step | None]:
    """For each step, the outermost tool call around it within its agent."""
    calls: dict[Step | None, Step | None] = {None: None}
    for step in tree.steps:
        own = step if step.kind is StepKind.TOOL else None
        calls[step] = None if step.kind is StepKind.AGENT else calls[tree.parent[step]] or own
    return calls


def _writes(accesses: list[Declared], calls: dict[Step | None, Step | None]) -> list[_Access]:
    """The writes to one key, each with its basis."""
    own: dict[Actor, list[_Access]] = {}
    # A model's tool calls run side by side, each from its own read.
    in_call: dict[tuple[Actor, Step], list[_Access]] = {}
    # An agent may read in one turn, and write in its next.
    namesakes: dict[tuple[str, str, str], list[_Access]] = {}
    writes = []
    for said in accesses:
        fields = said.texts(keys.RESOURCE_FIELDS)
        call = calls[said.step]
        access = _Access(
            said, fields, said.text(keys.RESOURCE_VERSION), said.text(keys.RESOURCE_DIGEST), call
        )
        nearest = in_call.setdefault((said.actor, call), []) if call else []
        mine = own.setdefault(said.actor, [])
        alike = namesakes.setdefault((said.step.trace_id, *said.actor[:2]), [])
        if said.step.operation is Operation.WRITE:
            earlier = reversed((nearest or mine or alike)[-limits.LOOK_BACK :])
            last = next((each for each in earlier if _overlap(each.paths, fields)), None)
            is_read = last and last.said.step.operation is Operation.READ
            read = last if last and is_read and (mine or _is_over(last.said, said)) else None
            access.base = said.text(keys.WRITE_BASED_ON) or (read.version if read else "")
            access.read = read if read and read.version in ("", access.base) else None
            writes.append(access)
        nearest.append(access)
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
                is_rival = other.said.actor != write.said.actor or _is_beside(other, write)
                if not is_rival or not _overlap(other.paths, write.paths):
                    continue
                if other.digest and other.digest == write.digest:
                    break
                if severity := _unseen(other, write, makers.get(write.base)):
                    yield _Loss(write, other, severity)
                    break
        if write.version:
            makers[write.version] = write


def _is_beside(other: _Access, write: _Access) -> bool:
    """Another tool call wrote between this call's read and its write."""
    read = write.read
    if not read or not write.call or read.call is not write.call or other.call in (None, write.call):
        return False
    return read.said.time < other.said.time


def _is_held(other: _Access, write: _Access) -> bool:
    """The writer had read just what the other wrote, and so all that came before it."""
    has_value = bool(write.read and other.digest and other.digest == write.read.digest)
    return has_value or (other.version != "" and other.version == write.base)


def _unseen(other: _Access, write: _Access, maker: _Access | None) -> Severity | None:
    """How sure it is that the writer had not seen the other write. `maker` made the version that it read."""
    read = write.read
    came_between = bool(read and read.said.time < other.said.time)
    if write.base and write.base == other.base:
        if came_between or other.version:
            return Severity.ERROR
        # A hash of the content or a coarse time can be the same after a write. A counter cannot.
        may_recur = read and not _is_counter(write.base) and same_clock(read.said.step, other.said.step)
        return Severity.INFO if may_recur else Severity.WARNING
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
    """Known only of counters."""
    if not (_is_counter(one) and _is_counter(other)):
        return None
    return int(one.removeprefix("v")) > int(other.removeprefix("v"))


def _is_counter(version: str) -> bool:
    """A long number may be a checksum."""
    digits = version.removeprefix("v")
    return digits.isdecimal() and len(digits) < 7


def _overlap(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    if not one or not other or not set(one).isdisjoint(other):
        return True
    return any(_is_within(a, b) or _is_within(b, a) for a in one for b in other)


def _is_within(path: str, outer: str) -> bool:
    return path.startswith(outer) and path[len(outer) : len(outer) + 1] in ".["


def _told(run: Run) -> _Told:
    told = _Told({}, {})
    for handoff in sorted(run.handoffs, key=lambda each: each.anchors[0].end):
        if handoff.sending or handoff.action or handoff.mode is Mode.RETURN:
            told.by.setdefault(name_key(handoff.sender.agent), []).append(handoff.anchors[0].end)
            told.to.setdefault(name_key(handoff.receiver.agent), []).append(handoff.anchors[0].end)
    return told


def _softened(loss: _Loss, told: _Told) -> _Loss:
    """An agent that was handed the other's work in between, maybe by a third, may have written it in."""
    lost, write = loss.lost.said, loss.write.said
    moment = lost.time
    for times in (told.by.get(name_key(lost.actor.name), []), told.to.get(name_key(write.actor.name), [])):
        if (at := bisect_left(times, moment)) == len(times):
            return loss
        moment = times[at]
    return loss._replace(severity=Severity.INFO) if moment <= write.time else loss


def _accusation(loss: _Loss, count: int) -> Accusation:
    write, lost = loss.write, loss.lost
    writer, loser = shown(write.said.actor, lost.said.actor), shown(lost.said.actor, write.said.actor)
    if write.said.actor == lost.said.actor:
        writer, loser = f"{writer}'s tool call", "its other call"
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
