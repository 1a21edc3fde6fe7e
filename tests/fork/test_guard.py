from dataclasses import replace

import pytest

from seamline.fork.guard import Guard, Handling, same_arguments
from seamline.fork.point import Origin, Point, RecordedCall
from seamline.processor.steps import Mode

POINT = Point(
    Origin("run", 1, "desk", "clerk", Mode.TRANSFER, "ab" * 16, "cd" * 8),
    earlier=(RecordedCall("desk", "stock", "{}", "9"), RecordedCall("desk", "stock", "{}", "7")),
    later=(
        RecordedCall("clerk", "pay", '{"to": "A-1", "sum": 40}', "paid"),
        RecordedCall("clerk", "poll", "{}", "waiting"),
        RecordedCall("clerk", "poll", "{}", "timed out", failed=True),
        RecordedCall("clerk", "file", "{}", None),
        RecordedCall("clerk", "ask_audit", "{}", "fine", hands_to="audit"),
    ),
)


def test_a_recorded_call_gets_its_result_even_if_the_tool_is_allowed():
    call = Guard(POINT, allowed=["pay"]).ask("clerk", "pay", '{"sum":40.0,"to":"A-1"}')
    assert (call.handling, call.result) == (Handling.RECORDED, "paid")


def test_a_repeated_call_gets_its_results_in_turn_and_an_earlier_one_the_latest():
    guard = Guard(POINT)
    polls = [guard.ask("clerk", "poll", "") for _ in range(3)]
    assert [(each.result, each.failed) for each in polls] == [("waiting", False), *[("timed out", True)] * 2]
    assert guard.ask("clerk", "stock", "{}").result == "7"


@pytest.mark.parametrize(
    ("terms", "handling"),
    [({}, "held"), ({"allowed": ["pay"]}, "allowed"), ({"results": {"pay": "ok"}}, "supplied")],
)
def test_another_call_is_held_unless_the_user_says(terms, handling):
    assert Guard(POINT, **terms).ask("clerk", "pay", '{"to": "A-1", "sum": 41}').handling == handling


def test_nothing_runs_after_a_call_is_held():
    guard = Guard(POINT, allowed=["mail"])
    assert guard.hands_to("ask_audit") == "audit"
    assert guard.ask("clerk", "ask_audit", "{}", hands_over=True).handling is Handling.HANDS_OVER
    guard.ask("clerk", "file", "{}")
    guard.ask("clerk", "mail", "{}")
    guard.ask("clerk", "ask_audit", "{}", hands_over=True)
    assert [call.tool for call in guard.held] == ["file", "mail", "ask_audit"]


def test_a_scope_binds_the_receiver_alone():
    guard = Guard(replace(POINT, scope=frozenset({"pay"})))
    assert guard.ask("clerk", "poll", "{}").handling is Handling.OUT_OF_SCOPE
    assert guard.ask("audit", "poll", "{}").handling is Handling.RECORDED


@pytest.mark.parametrize("other", ['{"a": [true]}', '{"a": ["1"]}', '{"a": [1], "b": null}', '{"a": [1]'])
def test_arguments_of_another_type_or_shape_differ(other):
    assert not same_arguments('{"a": [1]}', other)
