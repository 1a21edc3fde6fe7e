import re
from collections import Counter
from itertools import combinations, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seamline.cli.html.graph import MOST_AGENTS, laid_out
from seamline.processor.inquiry.overview import Edge
from seamline.processor.report import Verdict


def graph(pairs):
    edges = [Edge(f"agent{one}", f"agent{other}", Counter([Verdict.INTACT])) for one, other in pairs]
    return laid_out({end: 0 for edge in edges for end in edge.ends}, edges)


def points_on(path):
    for stretch in path[1:].split("L"):
        corners = [(float(x), float(y)) for x, y in re.findall(r"(-?[\d.]+),(-?[\d.]+)", stretch)]
        for t in (n / 20 for n in range(21)):
            weights = ((1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3)
            yield [
                sum(w * corner[axis] for w, corner in zip(weights, corners, strict=True)) for axis in (0, 1)
            ]


def is_inside(box, x, y):
    return box.x + 0.5 < x < box.x + box.width - 0.5 and box.y < y < box.y + box.height


@settings(max_examples=60, deadline=None)
@given(
    st.integers(1, 40).flatmap(
        lambda n: st.sets(st.tuples(*[st.integers(0, n)] * 2), min_size=1, max_size=60)
    )
)
def test_no_box_overlaps_another_or_an_edge_and_all_is_in_view(pairs):
    islands = graph(sorted(pairs)).islands
    assert sum(len(each.lines) for each in islands) == len(pairs)
    for island in islands:
        for one, other in combinations(island.boxes, 2):
            assert (
                one.column != other.column or one.y + one.height < other.y or other.y + other.height < one.y
            )
        for x, y in (point for line in island.lines for point in points_on(line.path)):
            assert 0 <= x <= island.width
            assert 0 <= y <= island.height
            assert not any(is_inside(box, x, y) for box in island.boxes)


@pytest.mark.parametrize(
    "pairs",
    [list(pairwise(range(40))), [(0, n) for n in range(1, 40)], [(n // 4, n) for n in range(1, 40)]],
    ids=["pipeline", "star", "tree"],
)
def test_forty_agents_fit_on_a_screen(pairs):
    [island] = graph(pairs).islands
    assert (len(island.boxes), island.width < 1000, island.height < 800) == (40, True, True)


def test_a_short_pipeline_reads_from_left_to_right():
    [island] = graph([(0, 1), (1, 2), (2, 0)]).islands
    assert [box.agent for box in sorted(island.boxes, key=lambda box: box.x)] == [
        "agent0",
        "agent1",
        "agent2",
    ]


def test_past_the_limit_the_first_edges_stay_and_the_rest_are_counted():
    drawn = graph([(2 * n, 2 * n + 1) for n in range(100)])
    assert drawn.islands[0].lines[0].edge.ends == ("agent0", "agent1")
    assert (drawn.more_agents, drawn.more_edges) == (200 - MOST_AGENTS, 100 - MOST_AGENTS // 2)


def test_long_names_that_differ_at_the_end_keep_their_ends():
    [island] = graph(
        [("_of_the_regional_claims_office_north", "_of_the_regional_claims_office_south")]
    ).islands
    assert [box.label[-7:] for box in island.boxes] == ["…_north", "…_south"]
