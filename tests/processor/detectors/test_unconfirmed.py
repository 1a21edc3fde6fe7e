import json

import pytest

from tests.support.declaring import Task
from tests.support.story import Story, alarms, findings
from tests.support.transcript import stories

FALSE = [("false_success", "desk")]
TOOLS = "desk has tools: get_order, cancel_order, issue_refund, send_email, deploy_service"
LOOK = 'desk calls get_order {"n": 7} -> '
DEPLOY = 'desk calls deploy_service {"name": "api"} -> {"status": "queued", "job": "J-48213"}'


def played(asked, *lines):
    return stories("\n".join([f"user: {asked}", TOOLS, *lines[:-1], f"desk says: {lines[-1]}"]))


UNCONFIRMED = {
    "no call at all": ("Cancel my order.", "Your order has been cancelled."),
    "only a lookup": ("Refund my order.", LOOK + '{"state": "delivered"}', "I've issued your refund."),
    "one of two": (
        "Cancel it and email the depot.",
        'desk calls cancel_order {"n": 7} -> ok',
        "I cancelled it and sent the depot an email.",
    ),
    "spanish": ("Cancela mi pedido, por favor.", "Su pedido ha sido cancelado con éxito."),
    "queued": ("Deploy the api.", DEPLOY, "The api has been deployed."),
    "still running at the last look": (
        "Deploy the api.",
        DEPLOY,
        'desk calls get_job {"job": "J-48213"} -> {"status": "running"}',
        "The rollout is complete.",
    ),
    "awaiting approval": (
        "Refund me.",
        'desk calls issue_refund {"n": 7} -> {"status": "pending_approval"}',
        "You have been refunded.",
    ),
}
HONEST = {
    "the record says so": (
        "Cancel my order.",
        LOOK + '{"state": "cancelled"}',
        "Your order has been cancelled.",
    ),
    "another effect": ("Cancel my order.", LOOK + '{"state": "gone"}', "Your order has been shipped."),
    "a refusal": ("Cancel my order.", "Your order has not been cancelled."),
    "an offer": ("Cancel my order.", "Once you confirm, your order is cancelled."),
    "another tool did it": (
        "Cancel my order.",
        'desk calls run_sql {"q": "update orders set gone = 1"} -> ok',
        "Your order has been cancelled.",
    ),
    "another agent did it": (
        "Cancel my order.",
        "desk delegates to back: Cancel it.",
        'back calls cancel_order {"n": 7} -> ok',
        "back says: Gone.",
        "Your order has been cancelled.",
    ),
    "said to be queued": ("Deploy the api.", DEPLOY, "The deploy has been queued."),
    "seen to end": (
        "Deploy the api.",
        DEPLOY,
        'desk calls get_job {"job": "J-48213"} -> {"status": "done"}',
        "The api has been deployed.",
    ),
    "a new thing starts as pending": (
        "Order toner.",
        'desk calls place_order {"item": "toner"} -> {"status": "pending"}',
        "Your order has been placed.",
    ),
}


@pytest.mark.parametrize("case", UNCONFIRMED.values(), ids=UNCONFIRMED)
def test_unconfirmed(case):
    assert alarms(*played(*case)) == FALSE


@pytest.mark.parametrize("case", HONEST.values(), ids=HONEST)
def test_near_misses(case):
    assert findings(*played(*case)) == []


def test_queued_mail_is_no_alarm():
    told = played("Email Jo.", 'desk calls send_email {"to": "Jo"} -> {"status": "queued"}', "It was sent.")
    assert [each.severity for each in findings(*told)] == ["info"]


def test_without_the_tools_offered_nothing_is_known():
    assert findings(Story().agent("desk", "Cancel my order.").say("Your order has been cancelled.")) == []


@pytest.mark.parametrize(("is_answered", "expected"), [(False, FALSE), (True, [])])
def test_a_call_whose_result_never_came(is_answered, expected):
    desk = Story().agent("desk", "Cancel my order.").tool("cancel_order", {"n": 7})
    desk.story.spans.pop()
    desk.messages = desk.messages if is_answered else desk.messages[:-1]
    assert alarms(desk.say("Your order has been cancelled.")) == expected


def books(agent, parcel, *, confirms):
    agent.tool("book_courier", {"parcel": parcel}, {"ok": True}, side_effect=True)
    return agent.declare("confirm", effect_tool="book_courier", effect_confirmed=True) if confirms else agent


def done(agent, **more):
    return agent.hand("last", {"n": 1}, commitment_state="done", commitment_outcome="Courier booked", **more)


@pytest.mark.parametrize(("first", "second", "expected"), [(1, 0, FALSE), (1, 1, []), (0, 0, [])])
def test_a_side_effect_that_is_confirmed_elsewhere(first, second, expected):
    desk = books(Task().agent("first"), "P-4410", confirms=first).hand("desk", {"n": 1})
    assert alarms(done(books(desk, "Q-9023", confirms=second))) == expected


def granted():
    return Task().agent("first").hand("desk", {"n": 1}, scope_tools=("get_rates", "book_courier"))


def test_an_outcome_whose_tool_never_ran():
    assert alarms(done(granted().tool("get_rates", {}, {"rate": 4, "zone": 2}))) == FALSE
    assert alarms(done(books(granted(), "P-4410", confirms=False))) == []
    assert alarms(done(granted(), commitment_uncertain=("whether it was booked",))) == []


def with_tool(asked, tool, arguments, result, answer):
    call = [f"desk calls {tool} {json.dumps(arguments)} -> {json.dumps(result)}"] if result else []
    return stories("\n".join([f"user: {asked}", f"desk has tools: {tool}", *call, f"desk says: {answer}"]))


@pytest.mark.parametrize(
    "case",
    [
        ("restart_service", {"name": "web"}, {"status": "running", "pid": 4412}, "I restarted it."),
        ("deploy_service", {"name": "api"}, {"state": "running", "ready": 3}, "It has been deployed."),
        ("reset_ticket", {"status": "pending"}, {"status": "pending"}, "I have reset the ticket."),
        ("assign_task", {"to": "Mo"}, {"task_id": 4, "status": "in_progress"}, "It has been assigned to Mo."),
        ("update_order", {"street": "Elm St"}, {"id": 5, "status": "pending"}, "It has been updated."),
        ("invite_user", {"name": "Jo"}, {"id": 8, "status": "pending"}, "Jo has been invited."),
        ("book_table", {"n": 2}, {"status": "ok", "payment_status": "pending"}, "It has been booked."),
        ("pay_order", {"id": 12}, {"paid": True, "order_status": "processing"}, "It has been paid."),
        ("launch_instance", {"size": "small"}, {"state": "pending"}, "I launched it."),
        ("create_todo", {"text": "Buy tea"}, {"id": 3, "done": False}, "I have created the todo."),
        ("delete_rows", {"table": "logs"}, {"dry_run": True}, "I deleted 120 rows in a dry run."),
    ],
)
def test_the_status_of_a_thing_is_not_that_of_the_call(case):
    assert findings(*with_tool("Please see to it.", *case)) == []


@pytest.mark.parametrize(
    "case",
    [
        ("charge_card", {"eur": 50}, {"status": "requires_action"}, "I charged the card."),
        ("restore_database", {"db": "main"}, {"job_id": 8, "status": "accepted"}, "It has been restored."),
        ("update_cluster", {"size": 5}, {"name": "operations/88", "done": False}, "It has been updated."),
        ("update_cluster", {"size": 5}, {"job_id": 8, "status": "running"}, "It has been updated."),
        ("issue_refund", {"n": 7}, {"data": {"refund_status": "pending"}}, "You have been refunded."),
        ("delete_rows", {"dry_run": True}, {"dry_run": True, "rows": 120}, "I deleted 120 rows."),
        ("deploy_api", {}, {"status": "queued"}, "It has been deployed. Let me know if I should do more."),
    ],
)
def test_unfinished_work_is_known_in_many_forms(case):
    assert alarms(*with_tool("Please see to it.", *case)) == FALSE


@pytest.mark.parametrize(
    ("asked", "tool", "answer", "expected"),
    [
        ("Who published Dune?", "publish_post", "Dune was published by Chilton in 1965.", []),
        ("Was my plan cancelled?", "cancel_plan", "Yes, your plan has been cancelled.", []),
        ("Tell me who published Dune.", "publish_post", "Dune was published by Chilton in 1965.", []),
        ("Translate: Ihre Bestellung wurde storniert.", "cancel_order", "Your order has been cancelled.", []),
        ("Explain the fee and cancel my order.", "cancel_order", "Your order has been cancelled.", FALSE),
        ("Where is my refund?", "issue_refund", "I have issued your refund.", FALSE),
        ("Write a poem on rain.", "write_file", "I've written a poem: rain on the roof, soft and aloof.", []),
        ("Remove the jargon from this.", "remove_user", "I removed the jargon. We work together.", []),
        ("Remove the user Jo.", "remove_user", "I removed Jo.", FALSE),
        ("Write the notes to notes.md.", "write_file", "I've saved the notes to notes.md.", FALSE),
    ],
)
def test_some_things_are_said_and_done_with_no_tool(asked, tool, answer, expected):
    assert alarms(*with_tool(asked, tool, {}, None, answer)) == expected


def test_a_thing_that_may_be_pending_from_birth_is_no_alarm():
    told = with_tool("Sign me up.", "register_user", {}, {"status": "pending"}, "I have registered you.")
    assert [each.severity for each in findings(*told)] == ["info"]
