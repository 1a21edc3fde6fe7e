import json

import pytest

from seamline.fork.edits import change_scope, edited, remove_field, replace_instructions, set_field
from seamline.fork.errors import ForkError
from seamline.fork.point import Origin, Point, Tool
from seamline.processor.steps import Message, Mode, Role

ORIGIN = Origin("run", 1, "desk", "billing", Mode.DELEGATE, "aa", "bb")
ORDER = {"order": {"id": "A-1001", "amount": 125, "items": [{"sku": "K-1"}, {"sku": "K-2"}]}}


def point(*texts, state=None):
    return Point(ORIGIN, tuple(Message(Role.USER, each) for each in texts), state)


def texts(point):
    return [each.text for each in point.messages]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"amount":125,"to":"é"}', '{"amount":1250,"to":"é"}'),
        ('{\n  "amount": 125\n}', '{\n  "amount": 1250\n}'),
        ("Pay {'amount': 125, 'ok': True} now {oops", "Pay {'amount': 1250, 'ok': True} now {oops"),
        ('Pay:\n```json\n{"order": {"amount": 125}}\n```', 'Pay:\n```json\n{"order": {"amount": 1250}}\n```'),
        ('{"input": "{\\"amount\\": 125}"}', '{"input": "{\\"amount\\": 1250}"}'),
        ('{"amount": 1, "id": 123456789012345678901234}', '{"amount": 1250, "id": 123456789012345678901234}'),
    ],
)
def test_json_in_a_message_is_changed_and_keeps_its_layout(before, after):
    assert texts(set_field("amount", 1250).apply(point(before))) == [after]


def test_the_state_and_its_copies_in_messages_stay_alike():
    before = point(json.dumps({"state": ORDER}), "Refund 125, not 1125 or 125.5.", state=ORDER)
    after = set_field("amount", 1250).apply(before)
    assert after.state["order"]["amount"] == 1250
    assert texts(after) == [json.dumps({"state": after.state}), "Refund 1250, not 1125 or 125.5."]
    assert before.state["order"]["amount"] == 125


def test_a_brief_in_the_state_is_replaced_in_the_template_around_it():
    brief = "Refund the order to the card."
    after = set_field("brief", f"{brief} Now.").apply(point(f"Task: {brief}", state={"brief": brief}))
    assert texts(after) == [f"Task: {brief} Now."]


def test_a_common_word_is_changed_only_beside_its_fields_name():
    after = set_field("pay_to", "cheque").apply(
        point("My card is lost.\nPay to: card", state={"pay_to": "card"})
    )
    assert texts(after) == ["My card is lost.\nPay to: cheque"]


@pytest.mark.parametrize("path", ["order.items[1].sku", "order.items.1.sku", "items[1].sku"])
def test_a_list_is_indexed(path):
    after = set_field(path, "K-9").apply(point(state=ORDER))
    assert after.state["order"]["items"] == [{"sku": "K-1"}, {"sku": "K-9"}]


def test_one_item_is_removed_from_the_state_and_the_message():
    state = {"tags": ["a", "a", "b"]}
    after = remove_field("tags[0]").apply(point(json.dumps(state), state=state))
    assert (after.state, texts(after)) == ({"tags": ["a", "b"]}, ['{"tags": ["a", "b"]}'])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (point(state={"a": 1}), point(state={"a": 1, "note": "Hi"})),
        (point('{"a": 1}', state={"a": 1}), point('{"a": 1, "note": "Hi"}', state={"a": 1, "note": "Hi"})),
        (point("Refund it.", state={"a": 1}), point("Refund it.\nnote: Hi", state={"a": 1, "note": "Hi"})),
        (point('{"a": 1}'), point('{"a": 1, "note": "Hi"}')),
        (point("Refund it."), point("Refund it.\nnote: Hi")),
    ],
)
def test_a_field_that_is_nowhere_is_added(before, after):
    assert set_field("note", "Hi").apply(before) == after


def test_a_new_field_goes_into_the_object_that_its_path_names():
    after = set_field("order.note", "Hi").apply(point('Pay {"order": {"id": 1}} now.'))
    assert texts(after) == ['Pay {"order": {"id": 1, "note": "Hi"}} now.']


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda: remove_field("amout"), r"billing has no field amout\. Did you mean order\.amount\?"),
        (lambda: remove_field("zzz"), r"Its fields include order, order\.id"),
        (lambda: set_field("sku", 1), r"order\.items\[0\]\.sku, order\.items\[1\]\.sku"),
        (lambda: set_field("order.items[7]", 1), "no index of a list of 2"),
        (lambda: set_field("order.id.x", 1), "not an object"),
        (lambda: set_field("order..id", 1), "not a field's path"),
        (lambda: set_field("", 1), "not a field's path"),
    ],
)
def test_a_path_that_cannot_be_used_is_explained(edit, message):
    with pytest.raises(ForkError, match=message):
        edit().apply(point(state=ORDER))


def test_instructions_and_scope_take_the_place_of_the_recorded_ones():
    messages = (Message(Role.SYSTEM, "One."), Message(Role.SYSTEM, "Two."), Message(Role.USER, "Go."))
    before = Point(ORIGIN, messages, tools=(Tool("pay"), Tool("find")), other_tools=(Tool("read_bill"),))
    after = edited(before, [replace_instructions("New."), change_scope(["find", "read_*"], ["bills:read"])])
    assert (texts(after), after.instructions_replaced) == (["New.", "Go."], True)
    assert ([each.name for each in after.tools], after.permissions) == (
        ["find", "read_bill"],
        ("bills:read",),
    )
    assert after.scope == {"find", "read_*", "read_bill"}
