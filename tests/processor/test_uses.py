from tests.support.declaring import Task
from tests.support.story import Story, reports


def used(handoff):
    return {fact.field or fact.text: fact.used_in for fact in handoff.diff.kept if fact.kind != "statement"}


def test_a_handoff_says_where_each_fact_was_used():
    desk = Story().agent("desk", "Help with the order.")
    billing = desk.delegate("billing", "Order A-1001, $80.00, voucher V-5521, courier K-7710, 2 boxes.")
    billing.tool("issue_refund", {"order": "A-1001", "amount": 80, "boxes": 2})
    billing.say("Refunded A-1001. Voucher V-5521 stays valid.")
    desk.say("Your voucher V-5521 stays valid.")
    out, back = reports(desk)[0].handoffs
    where = {fact.text: fact.used_in for fact in out.diff.kept}
    assert where["A-1001"] == where["$80.00"] == "tool issue_refund"
    assert (where["V-5521"], where["K-7710"], where["2"]) == ("handoff to desk", "", "")
    assert [(fact.text, fact.used_in) for fact in back.diff.used] == [("V-5521", "answer")]
    assert 0 < out.sent_at <= out.received_at < out.used_at <= back.sent_at


def test_a_message_that_was_received_and_never_used():
    desk = Story().agent("desk", "Help with the order.")
    desk.delegate("billing", "Look at order A-1001.").say("Hello, how can I help?")
    handoff = reports(desk)[0].handoffs[0]
    assert (handoff.received_at > 0, handoff.used_at, handoff.diff.used) == (True, 0, ())


def test_declared_fields_are_followed_too():
    ship = (
        Task()
        .agent("pack")
        .hand("ship", {"order": "A-1001", "city": "Leeds", "note": "ring twice", "rush": True})
    )
    ship.tool("print_label", {"to": "Leeds", "rush": True}).hand("bill", {"ref": "A-1001"})
    assert used(reports(ship)[0].handoffs[0]) == {
        "order": "handoff to bill",
        "city": "tool print_label",
        "note": "",
        "rush": "tool print_label",
    }


def test_a_plain_value_is_used_only_under_its_own_name():
    ship = Task().agent("pack").hand("ship", {"country": "DE", "boxes": 3, "floor": 2, "insured": False})
    ship.tool("print_label", {"country": "DE", "boxes": 3, "copies": 2, "insured": True})
    by = "tool print_label"
    assert used(reports(ship)[0].handoffs[0]) == {"country": by, "boxes": by, "floor": "", "insured": ""}
