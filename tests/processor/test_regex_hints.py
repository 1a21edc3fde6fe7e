import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.regex_hints import hints

PIECES = st.sampled_from(["paid", "late", "due", "LATE", "é", " ", "7"])
SYMBOLS = st.sampled_from(
    r"paid? due* late{0,2} 7{,1} 7{1,2} é+? \x37 \u00e9 \067 [6-8] []7] [\d] \( . | ^ { 7{}".split()
)
PATTERNS = st.recursive(
    PIECES | st.sampled_from([r"\b", r"\d", "[é7]", "[^é]", "(?<=due)", "(?<!due)", ""]) | SYMBOLS,
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            "{}{} (?:{}|{}) ({}){} (?:{})?{} (?:{})+{} (?:{})*{} (?={}){} (?!{}){} (?i:{}){}".split()
        ),
        inner,
        inner,
    ),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"\b(?:refund\w*|money back|退款)\b", {"refund", "money back", "退款"}),
        (r"\w+ (?:is )?overdue", {"overdue"}),
        (r"\b(?:cancel|uncancelled)", {"cancel", "uncancelled"}),
        (r"refunds?|paid{0,1}", {"refund", "pai"}),
        (r"(?P<sum>\d+) [€£]\1", {"€", "£"}),
        (r"(?x) re fund", set()),
        (r"(a)?(?(1)refund|paid)", set()),
        (r"(?!paid)(?=late)\w+", {"late"}),
        (r"refund|\d+", set()),
        (r"(?:refund)?\d", set()),
        (r"(?i)refund", set()),
        (r"(?i:refund)", set()),
        (r"\b(?:a|i)\b", set()),
    ],
)
def test_the_hints_are_the_rarest_strings_that_every_match_needs(source, expected):
    assert hints(source) == expected


@settings(max_examples=1000)
@given(PATTERNS, st.lists(PIECES, max_size=6).map("".join))
def test_a_text_that_matches_holds_a_hint(source, text):
    found = hints(source)
    assert not found or any(each in text for each in found) or not re.search(source, text)


@pytest.mark.parametrize("text", ["a refund, or 退款", "退款", "a refund", "refunds", "nothing"])
def test_a_pattern_in_constant_use_goes_on_matching_as_a_compiled_one_does(text):
    source = r"\brefund\b|退款"

    def scans(pattern):
        found = [each.span() for each in pattern.finditer(text)]
        return bool(pattern.search(text)), bool(pattern.search(text, 3)), pattern.findall(text), found

    lazy = lazy_regex(source)
    assert [scans(lazy) for _ in range(200)] == [scans(re.compile(source))] * 200
