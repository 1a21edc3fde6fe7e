import pytest

from tests.support.contracted import delayed, told, under
from tests.support.declaring import Task
from tests.support.story import Story

STALE = [("stale_context", "warning", ("desk", "checkout"))]
TERMS = {"edge": "desk -> checkout", "max_age_seconds": 60}


def test_a_message_that_waited_too_long():
    checkout = Task().agent("desk").hand("checkout", {"cart": "C-1001"})
    assert told(checkout, **TERMS) == []
    assert told(delayed(checkout, checkout.span, 120), **TERMS) == STALE


@pytest.mark.parametrize(("ages", "expected"), [([30], []), ([900], STALE), ([900, 1], []), (["old"], [])])
def test_memory_is_as_old_as_its_last_reading(ages, expected):
    checkout = Task().agent("desk").hand("checkout", {"cart": "C-1001"})
    for age in ages:
        checkout.declare("memory", memory_segments=[{"store": "prices", "id": "p", "age_seconds": age}])
    assert told(checkout, **TERMS) == expected


def quoted(brief, again=False):
    desk = Story().agent("desk", "Buy a lamp.").tool("get_price", {}, {"sku": "LMP-2275", "price": 468.5})
    pause = desk.story.span("pause", desk.span)
    if again:
        desk.tool("get_price", {}, {"price": 468.5})
    return delayed(desk.delegate("checkout", brief).say("Noted."), pause, 600)


def test_an_amount_is_as_old_as_the_last_tool_result_that_gave_it():
    (finding,) = under(quoted("Buy LMP-2275 at $468.50."), **TERMS).findings
    assert finding.message.endswith("the result of tool get_price.")
    assert told(quoted("Buy LMP-2275 at $468.50.", again=True), **TERMS) == []
    assert told(quoted("Buy LMP-2275."), **TERMS) == []
