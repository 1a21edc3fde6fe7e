"""Lays out the agent graph.

How this works: agents stand in columns. A small graph has one column for each step away from the first
agent. A large one is folded into two, with its hub between them if it has one. An edge that skips a column
is given a slot of its own there, and one within a column bends out into the gap, so no edge crosses a box.
Each end of an edge has its own port, and a box grows to hold its ports.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from seamline.cli.columns import cells, clipped
from seamline.processor.diagnostic import name
from seamline.processor.inquiry.overview import Edge

MOST_AGENTS = 60
MOST_EDGES = 150

_MOST_COLUMNS, _MOST_ROWS = 5, 7
_LABEL_CELLS = 24
# Labels are in a monospaced font, so their width is known without a browser.
_CELL = 7.3
_MARGIN = 8
_ARROW = 7
_RIGHT, _LEFT = 1, -1


class Point(NamedTuple):
    x: float
    y: float


@dataclass(eq=False)
class Box:
    agent: str | None
    """None for the slot that an edge passes through."""
    column: int
    failures: int = 0
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0
    ports: dict[int, list["_Port"]] = field(default_factory=lambda: {_RIGHT: [], _LEFT: []})

    @property
    def label(self) -> str:
        whole = name(self.agent or "")
        if cells(whole) <= _LABEL_CELLS:
            return whole
        # Names that differ often do so only at the end.
        return clipped(whole, _LABEL_CELLS - 6) + (whole[-6:] if cells(whole[-6:]) <= 6 else "")

    @property
    def middle(self) -> float:
        return self.y + self.height / 2


@dataclass(eq=False)
class _Port:
    box: Box
    side: int
    facing: Box
    is_start: bool
    y: float = 0

    @property
    def point(self) -> Point:
        return Point(self.box.x + self.box.width * (self.side == _RIGHT), self.y)


class Line(NamedTuple):
    edge: Edge
    path: str
    head: str
    badge: Point


class Island(NamedTuple):
    """Agents that edges join. Each island is drawn by itself."""

    width: int
    height: int
    boxes: list[Box]
    lines: list[Line]


class Graph(NamedTuple):
    islands: list[Island]
    more_agents: int
    more_edges: int


def laid_out(agents: Mapping[str, int], ranked: Sequence[Edge]) -> Graph:
    """`agents` has each one's failures. Past a limit, it is the first edges and their agents that stay."""
    wanted = dict.fromkeys([*(end for each in ranked for end in (each.sender, each.receiver)), *agents])
    kept = set(list(wanted)[:MOST_AGENTS])
    order = {agent: at for at, agent in enumerate(a for a in {**agents, **wanted} if a in kept)}
    edges = [each for each in ranked if each.sender in kept and each.receiver in kept][:MOST_EDGES]
    edges.sort(key=lambda each: (order[each.sender], order[each.receiver]))
    groups = {agent: [agent] for agent in order}
    for each in edges:
        if groups[each.sender] is not groups[each.receiver]:
            joined = sorted(groups[each.sender] + groups[each.receiver], key=order.__getitem__)
            groups.update(dict.fromkeys(joined, joined))
    firsts = dict.fromkeys(groups[agent][0] for agent in wanted if agent in kept)
    islands = [
        _island({agent: agents.get(agent, 0) for agent in own}, [e for e in edges if e.sender in own])
        for own in (groups[first] for first in firsts)
    ]
    return Graph(islands, len(wanted) - len(kept), len(ranked) - len(edges))


def _island(agents: Mapping[str, int], edges: Sequence[Edge]) -> Island:
    names, is_folded = _columns(list(agents), edges)
    columns = [[Box(agent, at, agents[agent]) for agent in own] for at, own in enumerate(names)]
    boxes = {box.agent: box for column in columns for box in column}
    routes = [_route(boxes[each.sender], boxes[each.receiver], columns, is_folded) for each in edges]
    gap = 480 / (len(columns) - 1) if is_folded else 130 if len(columns) < 4 < len(agents) else 92
    width, height = _place(columns, gap, is_dense=is_folded or len(edges) > 24)
    if not is_folded and any(box.ports[_RIGHT] for box in columns[-1]):
        width += gap * 0.65
    lines = [_line(edge, route, gap) for edge, route in zip(edges, routes, strict=True)]
    return Island(round(width), round(height), list(boxes.values()), lines)


def _columns(agents: list[str], edges: Sequence[Edge]) -> tuple[list[list[str]], bool]:
    """The agents of each column, and whether they had to be folded."""
    onward: dict[str, list[str]] = {agent: [] for agent in agents}
    neighbours: dict[str, set[str]] = {agent: set() for agent in agents}
    for each in edges:
        onward[each.sender].append(each.receiver)
        neighbours[each.sender].add(each.receiver)
        neighbours[each.receiver].add(each.sender)
    depths: dict[str, int] = {}
    for root in (agent for agent in agents if agent not in depths):
        depths[root], queue = 0, [root]
        for agent in queue:
            fresh = [each for each in onward[agent] if each not in depths]
            depths.update(dict.fromkeys(fresh, depths[agent] + 1))
            queue += fresh
    layers = [[a for a in depths if depths[a] == at] for at in range(max(depths.values(), default=0) + 1)]
    if len(layers) <= _MOST_COLUMNS and max(map(len, layers)) <= _MOST_ROWS:
        return layers, False
    hub = max(agents, key=lambda agent: len(neighbours[agent]))
    centre = [[hub]] if len(neighbours[hub]) * 2 > len(agents) else []
    rest = [agent for agent in _families(agents, onward) if [agent] not in centre]
    half = (len(rest) + 1) // 2
    # Down one side and up the other, so that a pipeline has no long edge.
    return [rest[:half], *centre, rest[half:] if centre else rest[half:][::-1]], True


def _families(agents: list[str], onward: Mapping[str, list[str]]) -> list[str]:
    """Depth first, which keeps an agent near those that it calls."""
    met: dict[str, None] = {}
    stack = agents[::-1]
    while stack:
        if (agent := stack.pop()) not in met:
            met[agent] = None
            stack += onward[agent][::-1]
    return list(met)


def _route(sender: Box, receiver: Box, columns: list[list[Box]], is_folded: bool) -> list[tuple[_Port, ...]]:
    """The two ports of each stretch of an edge."""
    way = _RIGHT if receiver.column >= sender.column else _LEFT
    slots = [Box(None, at) for at in range(sender.column + way, receiver.column, way)]
    for slot in slots:
        is_high = columns[sender.column].index(sender) * 2 < len(columns[sender.column]) - 1
        columns[slot.column].insert(0 if is_high else len(columns[slot.column]), slot)
    sides = way, -way
    if sender.column == receiver.column:
        inward = _LEFT if is_folded and sender.column == len(columns) - 1 else _RIGHT
        sides = inward, inward
    route: list[tuple[_Port, ...]] = []
    for one, other in pairwise([sender, *slots, receiver]):
        route.append((_Port(one, sides[0], other, True), _Port(other, sides[1], one, False)))
        for port in route[-1]:
            port.box.ports[port.side].append(port)
    return route


def _place(columns: list[list[Box]], gap: float, *, is_dense: bool) -> tuple[float, float]:
    pitch, least, between = (9, 24, 6) if is_dense else (18, 36, 16)
    x: float = _MARGIN
    for column in columns:
        width = max((cells(box.label) for box in column), default=0) * _CELL + 28
        for box in column:
            most = max(map(len, box.ports.values()))
            box.x, box.width = x, width
            box.height = 2 if box.agent is None else max(least, pitch * most + 6)
        x += width + gap
    heights = [sum(box.height + between for box in column) - between for column in columns]
    for column, height in zip(columns, heights, strict=True):
        y = _MARGIN + (max(heights) - height) / 2
        for box in column:
            box.y, y = y, y + box.height + between
    for box in (box for column in columns for box in column):
        for ports in box.ports.values():
            for at, port in enumerate(sorted(ports, key=_port_order)):
                port.y = box.middle + (at - (len(ports) - 1) / 2) * pitch
    return x - gap + _MARGIN, max(heights) + 2 * _MARGIN


def _port_order(port: _Port) -> tuple[int, float, bool]:
    """Bends within a column nest, outside the edges that leave it."""
    rise = port.facing.middle - port.box.middle
    if port.facing.column != port.box.column:
        return 0, rise, False
    return (rise > 0) - (rise < 0), -rise, not port.is_start


def _line(edge: Edge, route: list[tuple[_Port, ...]], gap: float) -> Line:
    curves = []
    for start, end in route:
        one, other = start.point, end.point
        if end is route[-1][1]:
            other = Point(other.x + end.side * _ARROW, other.y)
        reach = gap / 2 if start.side != end.side else min(gap * 0.7, 14 + abs(one.y - other.y) * 0.9)
        pulls = Point(one.x + start.side * reach, one.y), Point(other.x + end.side * reach, other.y)
        curves.append((one, *pulls, other))
    path = "M" + "L".join(f"{_spelled(one)}C{_spelled(*rest)}" for one, *rest in curves)
    tip, base = route[-1][1].point, curves[-1][-1]
    head = f"M{_spelled(tip)}L{_spelled(Point(base.x, base.y - 3.5), Point(base.x, base.y + 3.5))}Z"
    # Before the middle, so that the badges of an edge and of its return are apart.
    weights = (0.216, 0.432, 0.288, 0.064)
    badge = Point(*(round(fmean(axis, weights), 1) for axis in zip(*curves[0], strict=True)))
    return Line(edge, path, head, badge)


def _spelled(*points: Point) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
