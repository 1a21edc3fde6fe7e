from hypothesis import given, settings
from hypothesis import strategies as st

from seamline.cli.columns import cells, table
from seamline.cli.terminal import Style


def laid_out(rows, width, whole=0):
    return table([[(text, Style.PLAIN) for text in row] for row in rows], width, colour=False, whole=whole)


def test_the_widest_column_gives_way():
    assert laid_out([["run-1", "a long list of agents' names", "acme"]], 30) == [
        "run-1  a long list of a…  acme"
    ]


def test_a_row_that_cannot_fit_goes_on_below():
    rows = [["4f2a9c1e", "2026-03-01 09:15:00", "unchecked", "desk, clerk"], ["77b0", "2026-03-01", "", ""]]
    assert laid_out(rows, 34, whole=3) == [
        "4f2a9c1e  2026-03-01 09:15:00",
        "  unchecked  desk, clerk",
        "77b0      2026-03-01",
    ]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.text("ab会", max_size=60), min_size=1, max_size=8), st.integers(38, 120), st.integers(0, 4)
)
def test_no_line_is_too_wide_and_no_column_is_lost(row, width, whole):
    lines = laid_out([row], width, whole)
    assert max(map(cells, lines)) <= width
    assert len(" ".join(lines).split()) == len([text for text in row if text])
