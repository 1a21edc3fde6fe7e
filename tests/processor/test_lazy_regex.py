import gc
import re

import pytest

from seamline.processor.lazy_regex import LazyRegex, lazy_regex
from seamline.processor.offline import analyse


def test_it_matches_as_a_compiled_pattern_does():
    word = lazy_regex(r"(?P<word>[a-z]+)", re.IGNORECASE)
    assert word.findall("Ab 1 c") == ["Ab", "c"]
    assert (word.sub("-", "Ab 1"), dict(word.groupindex)) == ("- 1", {"word": 1})


def test_nothing_is_compiled_before_its_use():
    broken = lazy_regex("(")
    with pytest.raises(re.error):
        broken.search("")


def test_every_pattern_of_the_processor_compiles():
    assert not analyse([])
    ours = [each for each in gc.get_objects() if type(each) is LazyRegex and each.pattern != "("]
    assert len({each.compiled for each in ours}) > 300


@pytest.mark.parametrize("method", ["search", "match", "fullmatch", "findall"])
def test_nothing_is_compiled_for_a_text_that_cannot_match(method):
    word = lazy_regex(r"refund\w*")
    assert not getattr(word, method)("paid") and "compiled" not in vars(word)
    assert all(getattr(word, method)("refunded") for _ in range(50))
