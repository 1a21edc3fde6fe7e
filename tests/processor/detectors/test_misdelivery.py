import pytest

from tests.support.contracted import told
from tests.support.declaring import Task
from tests.support.story import Story


def taken(recipient, *receivers):
    task = Task()
    message = task.agent("desk").send(recipient, {"ticket": "T-1001"})
    return [task.agent(name).receive(message, {"ticket": "T-1001"}) for name in receivers][-1]


def test_a_contract_names_the_receivers_and_a_return_is_free():
    desk = Story().agent("desk", "Help me.")
    desk.delegate("sales", "Help them.").say("Done.")
    desk.say("Done.")
    assert told(desk, receivers=("bill*",)) == [("misdelivery", "error", ("desk", "sales"))]
    assert told(desk, receivers=("bill*", "Sales")) == []


def test_a_message_for_another_agent():
    assert told(taken("billing", "sales")) == [("misdelivery", "warning", ("desk", "sales"))]
    acted = taken("billing", "billing", "sales").tool("send_offer", {}, side_effect=True)
    assert told(acted) == [("misdelivery", "error", ("desk", "sales"))]


@pytest.mark.parametrize(
    ("recipient", "receivers"),
    [
        ("billing", ["BillingAgent"]),
        ("billing", ["billing-2"]),
        ("worker-*", ["worker-7"]),
        ("all", ["sales"]),
        ("sales, billing", ["billing"]),
        ("tickets", ["sales", "billing"]),
        ("tickets.created", ["sales"]),
        ("refund-queue", ["sales"]),
    ],
)
def test_patterns_broadcasts_and_topics_are_no_misdelivery(recipient, receivers):
    assert told(taken(recipient, *receivers)) == []


def test_a_router_passes_it_on():
    assert told(taken("billing", "router").hand("billing", {"ticket": "T-1001"})) == []
    assert len(told(taken("billing", "router").hand("sales", {"ticket": "T-1001"}))) == 1
