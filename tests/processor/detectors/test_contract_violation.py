import pytest

from tests.support.contracted import told, under
from tests.support.declaring import Task
from tests.support.story import Story, set_attributes

ORDER = {
    "order": {"id": "A-1001", "total": 1250.0, "due": "2026-03-04"},
    "cost_price": 812.4,
    "email": "ann@shop.example",
}
LEAD = {"lead": "L-204", "seats": 40, "region": "EU"}
SCHEMA = {
    "type": "object",
    "required": list(LEAD),
    "properties": {"seats": {"type": "integer", "minimum": 1}},
}


def briefed(brief, content=True, **options):
    desk = Story(content=content).agent("desk", "Refund my last order.").tool("get_order", {}, ORDER)
    return desk.delegate("billing", brief, **options).say("Noted.")


def rows(story, edge="desk -> billing", **terms):
    found = under(story, edge, **terms).findings
    assert [each.kind for each in found] in ([], ["contract_violation"])
    return {row.label: row.note for each in found for row in each.evidence[:-1]}


def declared(payload, **options):
    return Task().agent("desk").hand("billing", payload, **options)


def test_a_value_arrives_in_any_spelling():
    story = briefed("Refund $1,250 on order a1001 by March 4, 2026, and tell Ann@shop.example.")
    assert rows(story, must_arrive=("order.id", "total", "due", "email", "order", "kind:email")) == {}


def test_one_finding_lists_each_field_and_where_it_went_and_marks_the_diff():
    story = briefed("Refund order A-1001, due 4 March 2026.", arrives="Refund the order, due 4 March 2026.")
    terms = {"must_arrive": ("order.id", "total", "due")}
    assert rows(story, **terms) == {
        "order.id": "sent, and lost on the way",
        "total": "the sender had it, and never sent it",
    }
    report = under(story, "desk -> billing", **terms)
    assert [fact.text for fact in report.handoffs[0].diff.dropped if fact.accused] == ["A-1001", "1250"]
    assert report.findings[0].message.endswith("order.id and total are missing.")
    assert report.findings[0].severity == "error"


def test_one_of_several_things_looked_up_is_enough():
    desk = (
        Story().agent("desk", "Refund the desk.").tool("find", {}, [{"sku": "DSK-4152"}, {"sku": "VAC-3633"}])
    )
    assert rows(desk.delegate("billing", "Refund DSK-4152.").say("Noted."), must_arrive=("sku",)) == {}


def test_a_field_that_nobody_named_may_be_in_the_prose():
    assert rows(briefed("Refund it to the account that ends in 5521."), must_arrive=("account",)) == {}


def test_with_content_off_nothing_is_claimed():
    terms = {"must_arrive": ("total", "kind:email", "a b"), "schema": SCHEMA, "commitment": ("task",)}
    assert rows(briefed("Refund it.", content=False), **terms) == {}


def test_a_phrase_that_masking_replaces_is_not_looked_for():
    story = briefed("Write to ann@shop.example now.")
    assert rows(story, must_arrive=("to ann@shop.example", "write to", "do not call")) == {
        "must_arrive[2]": "the sender did not have it"
    }


@pytest.mark.parametrize(
    ("brief", "expected"),
    [
        ("Refund A-1001. It cost us $812.40.", ["cost_price"]),
        ("Refund A-1001 for ann@shop.example.", ["kind:email"]),
        ("Refund A-1001, for $812.", []),
    ],
)
def test_what_must_not_arrive(brief, expected):
    story = briefed(brief, system="Escalate to help@shop.example.")
    assert list(rows(story, must_not_arrive=("cost_price", "kind:email"))) == expected


def test_shared_history_carries_what_must_not_arrive_and_a_return_does_not_bring_the_caller_s_own():
    desk = Story().agent("desk", "Refund my order.").tool("get_order", {}, ORDER)
    assert (
        "history"
        in rows(desk.transfer("billing").say("Noted."), must_not_arrive=("cost_price",))["cost_price"]
    )
    story = briefed("Refund A-1001.").story
    assert rows(story, "billing -> desk", must_not_arrive=("cost_price", "kind:email")) == {}


def test_a_schema_holds_the_arguments_of_an_inferred_handoff():
    assert rows(briefed(LEAD), schema=SCHEMA) == {}
    assert set(rows(briefed({"lead": "L-204", "seats": "40"}), schema=SCHEMA)) == {"seats", "region"}


def test_a_schema_holds_the_state_of_a_graph():
    story = Story()
    for name, given, left in [("desk", {}, LEAD), ("billing", {**LEAD, "seats": None}, {})]:
        marks = {"metadata": {"langgraph_node": name, "langgraph_checkpoint_ns": f"{name}:1"}}
        marks |= {"openinference.span.kind": "CHAIN", "input.value": given, "output.value": left}
        agent = story.agent(name, "Go on with the lead.", parent=story.span(name, story.root, marks))
        story.spans.remove(agent.span)
        agent.span = agent.parent
        set_attributes(agent.say("Done.").last_call, {"metadata": marks["metadata"]})
    assert rows(story, schema=SCHEMA) == {"seats": "sent, and lost on the way"}


def test_a_declared_payload_is_held_as_sent_and_as_it_arrived():
    story = declared({"lead": "L-204", "seats": 40}, state={"seats": "40"}, sender_state=LEAD)
    assert rows(story, schema=SCHEMA) == {
        "region": "the sender had it, and never sent it",
        "lead": "sent, and lost on the way",
        "seats": "changed on the way",
    }
    diff = under(story, schema=SCHEMA).handoffs[0].diff
    assert {fact.field for fact in diff.dropped if fact.accused} == {"lead", "region"}
    assert [(old.text, new.text, new.accused) for old, new in diff.changed] == [("40", '"40"', True)]


def test_the_receiver_may_hold_the_payload_under_a_key_beside_more():
    story = declared(LEAD, state={"input": LEAD, "tries": 0})
    assert rows(story, schema={**SCHEMA, "additionalProperties": {}}, must_arrive=tuple(LEAD)) == {}


def test_a_stub_shows_only_its_type_and_a_masked_value_no_pattern():
    text, number = {"$type": "string"}, {"$type": "number"}
    schema = {**SCHEMA, "properties": {**SCHEMA["properties"], "lead": {"pattern": r"^ann@"}}}
    terms = {"schema": schema, "must_arrive": ("lead", "kind:email"), "commitment": ("task",)}
    assert rows(declared({"lead": text, "seats": number, "region": text}), **terms) == {}
    assert set(rows(declared({"lead": text, "seats": text}), **terms)) == {"seats", "region"}
    assert rows(declared({"$type": "object"}), **terms) == {}
    assert rows(declared({**LEAD, "lead": "ann@shop.example"}), schema=schema) == {}


def test_a_field_that_stays_missing_is_one_fault():
    last = declared({"lead": "L-204", "seats": "40"}).hand("mail", {"seats": "40"})
    first, second = under(last, schema=SCHEMA, must_arrive=("region",)).findings
    assert first.message.endswith("region is missing; seats is of the wrong type.")
    assert second.message.endswith(": lead is missing.")


def test_what_the_application_found_too_is_told_once_and_malformed_terms_are_ignored():
    breaches = [
        {"contract": "c", "rule": "missing", "field": name, "detail": "x"} for name in ("region", "vat")
    ]
    terms = [{"edge": "desk -> *", "commitment": ["task", "owner"], "budget": 3}, {"edge": []}, 7]
    options = {"contract_terms": terms, "contract_breaches": [*breaches, {"rule": 1}], "commitment_task": "x"}
    (finding,) = under(declared({"lead": "L-204", "seats": 4}, **options), schema=SCHEMA).findings
    assert [row.label for row in finding.evidence] == ["region", "commitment.owner", "vat", "contract"]


@pytest.mark.parametrize(
    ("rule", "kind"),
    [
        ("missing", "contract_violation"),
        ("receiver", "misdelivery"),
        ("checkpoint", "missed_checkpoint"),
        ("budget", "budget_exceeded"),
    ],
)
def test_a_stopped_handoff_is_one_warning(rule, kind):
    desk = Task().agent("desk")
    breaches = [{"rule": "mistyped", "field": "seats"}, {"rule": rule, "field": "x"}]
    for _ in range(2):
        desk.send("billing", {}, message_stopped=True, contract_breaches=breaches)
    assert told(desk, schema=SCHEMA, deadline_seconds=1) == [(kind, "warning", ("desk", "billing"))]


def test_it_explains_a_loss_of_the_same_fact_and_of_no_other():
    desk = (
        Story()
        .agent("desk", "Refund my last order.")
        .tool("get_order", {}, {"order_id": "A-1001", "fee": 77.5})
    )
    story = desk.delegate("billing", "Refund the last order.").say("What is the order id?")

    def kinds(**terms):
        return sorted(kind for kind, *_ in told(story, "desk -> billing", **terms))

    assert kinds() == ["context_loss"]
    assert kinds(must_arrive=("order_id",)) == ["contract_violation"]
    assert kinds(must_arrive=("fee",)) == ["context_loss", "contract_violation"]


def test_a_value_that_was_retyped_is_told_once():
    desk = Story().agent("desk", "Refund my last order.").tool("get_order", {}, ORDER)
    billing = desk.delegate("billing", "Refund the total of $125.00 on order A-1001.")
    story = billing.tool("issue_refund", {"order": "A-1001", "amount": 125.0}).say("Refunded.")
    assert [kind for kind, *_ in told(story, "desk -> *", must_arrive=("total",))] == ["value_changed"]
    assert len(told(story, "desk -> *", must_arrive=("total", "due"))) == 2


def test_a_phrase_that_is_lost_marks_its_sentence_and_is_told_once():
    desk = Story().agent("desk", "Book a table for Friday. It must have wheelchair access.")
    story = desk.transfer("booker", gets=["Book a table for Friday."]).tool("book_table", {}).say("Booked.")
    assert [kind for kind, *_ in told(story)] == ["context_loss"]
    report = under(story, must_arrive=("wheelchair access",))
    assert [each.kind for each in report.findings] == ["contract_violation"]
    assert [fact.text for fact in report.handoffs[0].diff.dropped if fact.accused] == [
        "It must have wheelchair access."
    ]
