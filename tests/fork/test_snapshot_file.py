import pytest
from hypothesis import given
from hypothesis import strategies as st

from seamline.fork.errors import ForkError
from seamline.fork.point import Origin, Point, RecordedCall, Tool
from seamline.fork.snapshot_file import from_text, to_text
from seamline.processor.steps import Message, Mode, Role

ORIGIN = Origin("1e5", 1, "desk", "billing", Mode.RETURN, "00123", "12e4")
words = st.text() | st.sampled_from(
    ["no", "1e5", "~", "12:30", " a\n b \n\n", "a\x85b\n", "<<", "=", "a\r\nb"]
)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | words
data = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(words, inner), max_leaves=8)
FILE = to_text(Point(ORIGIN, (Message(Role.USER, "Refund it.\nToday."),), {"due": "soon"}))


@given(words, data)
def test_a_point_comes_back_as_it_was(text, state):
    call = RecordedCall("billing", "pay", text, None, True, True, "audit")
    point = Point(
        ORIGIN,
        (Message(Role.CALL, text, "pay", "7"),),
        state,
        (Tool("pay", text, {"type": "object", "default": state}),),
        frozenset(),
        (text,),
        text,
        "model",
        {"temperature": 0.0},
        (call,),
        (call, call),
        instructions_replaced=True,
        other_tools=(Tool("find"),),
        caveats=(text,),
        declared_instructions=text,
    )
    assert repr(from_text(to_text(point))) == repr(point)


def test_lines_of_a_message_are_lines_of_the_file():
    assert "    Refund it.\n    Today.\n" in FILE


def test_a_text_that_was_deleted_is_empty():
    assert from_text(FILE + "goal:\n").goal == ""


@pytest.mark.parametrize("typed", ["no", "12:30", "2027-03-01", "007"])
def test_what_a_person_types_stays_text(typed):
    assert from_text(FILE.replace("soon", typed)).state == {"due": typed}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("- a", "not a YAML mapping"),
        (FILE.replace("role: user", "role: boss"), r"messages\[0\]\.role"),
        (FILE.replace("state:", "stat:"), "stat: Extra inputs"),
        (FILE.replace("version: 1", "version: 2"), "has version 2"),
        (FILE.replace("soon", "[oops"), r"not valid YAML: line \d"),
        (FILE.replace("soon", "&a [*a]"), "an alias"),
        (FILE.replace("soon", "\0"), "control character"),
        (FILE.replace("soon", "!!python/name:len ''"), "not valid YAML"),
        (FILE.replace("soon", "[" * 5000), "nested too deeply"),
        (FILE + "state: 1\n", "state is given twice"),
        (FILE.partition("origin:")[0], "origin: Field required"),
    ],
    ids=lambda each: each[-24:],
)
def test_a_file_that_cannot_be_used_says_why(text, message):
    with pytest.raises(ForkError, match=message):
        from_text(text)


def test_a_boolean_may_be_written_as_python_writes_it():
    assert from_text(FILE.replace("due: soon", "due: False")).state == {"due": False}
