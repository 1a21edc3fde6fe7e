from hashlib import sha256

import pytest

from seamline.processor.redaction import redacted
from seamline.processor.settings import Content
from seamline.store.report_codec import dump, load, summary_of
from tests.support.declaring import Speaker, Task
from tests.support.story import Story, alarms, hops, reports

ORDER = {"order": "A-1001", "total": 1250.5, "address": {"city": "Leeds", "zip": "LS1 4AP"}}
LONG = "The quick survey found damp in the cellar. " * 50


def stub(text):
    return {"$type": "string", "$length": len(text), "$digest": sha256(text.encode()).hexdigest()}


def only_handoff(*stories):
    (report,) = reports(*stories)
    (handoff,) = report.handoffs
    return handoff


def passed(payload, state, **attributes):
    return only_handoff(Task().agent("pack").hand("ship", payload, state, **attributes))


def fields(facts):
    return [fact.field for fact in facts]


@pytest.mark.parametrize("spans", [True, False])
def test_a_chain_of_declared_handoffs_is_read_with_or_without_agent_spans(spans):
    last = (
        Task("Ship it.", spans=spans)
        .agent("pack")
        .hand("ship", ORDER)
        .hand("bill", ORDER)
        .hand("pack", ORDER)
    )
    assert hops(last) == [
        ("pack", "ship", "transfer"),
        ("ship", "bill", "transfer"),
        ("bill", "pack", "transfer"),
    ]
    assert {handoff.verdict for handoff in reports(last)[0].handoffs} == {"intact"}
    assert alarms(last) == []


def test_the_diff_is_by_field():
    handoff = passed(
        ORDER, {"order": "A-1001", "total": "1250.5", "address": {"city": "Leeds"}, "rush": False}
    )
    assert fields(handoff.diff.kept) == ["order", "address.city"]
    assert [(before.text, after.text) for before, after in handoff.diff.changed] == [("1250.5", '"1250.5"')]
    assert (fields(handoff.diff.dropped), fields(handoff.diff.added)) == (["address.zip"], ["rush"])
    assert handoff.verdict == "changed"


@pytest.mark.parametrize(
    ("payload", "state"),
    [
        (ORDER, {"input": ORDER, "tries": 0}),
        ({"job": ORDER}, ORDER),
        ({"n": 3.0, "tags": ["a", "b"]}, {"tags": ["b", "a"], "n": 3}),
        ("Ship A-1001 today.", {"brief": "Ship A-1001 today."}),
        ({"notes": stub(LONG)}, {"notes": LONG}),
        ({"notes": stub(LONG)}, {"notes": stub(LONG)}),
    ],
)
def test_the_same_fields_laid_out_anew_are_intact(payload, state):
    assert passed(payload, state).verdict == "intact"


def test_a_change_is_seen_in_a_payload_that_moved():
    (change,) = passed(ORDER, {"input": {**ORDER, "total": 125.05}}).diff.changed
    assert (change.before.field, change.after.field) == ("total", "input.total")


def test_what_the_sender_had_and_did_not_send_is_dropped():
    diff = passed({"order": "A-1001"}, {"order": "A-1001"}, sender_state=ORDER).diff
    assert (fields(diff.kept), fields(diff.dropped)) == (["order"], ["total", "address.city", "address.zip"])


@pytest.mark.parametrize(
    ("payload", "state", "cause"),
    [
        ({"total": {"$type": "number"}}, {"total": {"$type": "number"}}, "snapshot_capped"),
        ({"to": stub("mail ana@example.org")}, {"to": "mail ana@example.org"}, "snapshot_capped"),
        (ORDER, None, "snapshot_not_declared"),
        (None, ORDER, "snapshot_not_declared"),
    ],
)
def test_what_cannot_be_compared_is_unknown(payload, state, cause):
    handoff = passed(payload, state)
    assert (handoff.verdict, handoff.unknown.kind) == ("unknown", cause)


def test_with_content_off_the_shape_is_still_compared():
    number, string = {"$type": "number"}, {"$type": "string"}
    diff = passed({"total": number, "zip": string}, {"total": string}).diff
    assert (fields(diff.dropped), [change.before.field for change in diff.changed]) == (["zip"], ["total"])


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        (1250.5, 125.05, "value_changed"),
        (40, -40, "value_changed"),
        ("gold", "basic", "value_changed"),
        (True, False, "value_changed"),
        ("2027-03-04", "2027-04-03", "value_changed"),
        (stub(LONG), stub(LONG.replace("damp", "mice")), "value_changed"),
        ("gold", None, "context_loss"),
        ({"a": 1}, {}, "context_loss"),
        (LONG, LONG[:200], "truncation"),
        (stub(LONG), LONG[:200], "truncation"),
        (["a", "b", "c"], ["a", "b"], "truncation"),
        (40, "40", None),
        ("Gold ", "gold", None),
        ("2027-03-04", "4 March 2027", None),
        (True, "true", None),
        (None, "filled", None),
        (["a"], ["a", "b"], None),
        ("Leave it by the side gate", "Customer says: leave it by the side gate", None),
    ],
)
def test_a_field_that_arrives_otherwise(before, after, kind):
    last = (
        Task().agent("pack").hand("ship", {"order": "A-1001", "x": before}, {"order": "A-1001", "x": after})
    )
    assert alarms(last) == ([(kind, "ship")] if kind else [])


def test_a_receiver_keeps_its_own_books():
    sent = {"order": "A-1001", "status": "packed", "hop": 1, "updated_at": "2027-03-04T10:00:00"}
    state = {"order": "A-1001", "status": "shipping", "hop": 2, "updated_at": "2027-03-04T10:00:07"}
    assert alarms(Task().agent("pack").hand("ship", sent, state)) == []


def test_a_changed_field_that_reaches_a_side_effect_is_an_error():
    ship = Task().agent("pack").hand("ship", ORDER, {**ORDER, "total": 125.05})
    ship.tool("settle", {"amount": 125.05}, side_effect=True)
    (finding,) = reports(ship)[0].findings
    assert (finding.kind, finding.severity) == ("value_changed", "error")


def test_a_value_mistyped_into_the_payload_is_found():
    pack = (
        Task("Refund order A-1001.")
        .agent("desk")
        .tool("lookup_order", {"order": "A-1001"}, {"total": "$1,250.00"})
    )
    refunds = pack.hand("refunds", {"order": "A-1001", "total": "$125.00"})
    assert alarms(refunds.tool("issue_refund", {"amount": 125.0})) == [("value_changed", "refunds")]


def test_a_declared_loop_is_found():
    agent = Task("Fix my bill.").agent("billing")
    for name in ["tech", "billing"] * 4:
        agent = agent.hand(name, {"ticket": "T-5521", "note": "This is not for our team."})
    assert [kind for kind, _ in alarms(agent)] == ["loop"]


@pytest.mark.parametrize("spans", [True, False])
def test_a_delegation_and_its_return(spans):
    task = Task(spans=spans)
    lead = task.agent("lead")
    for item in ("A-1", "A-2"):
        message = lead.send("clerk", {"item": item}, mode="delegate")
        clerk = task.agent("clerk", lead.span).receive(message, {"item": item})
        lead.receive(clerk.send("lead", {"stock": 4}, mode="return"), {"stock": 4})
    assert hops(lead) == [("lead", "clerk", "delegate"), ("clerk", "lead", "return")] * 2
    assert len({handoff.id for handoff in reports(lead)[0].handoffs}) == 4


def test_a_receiver_under_the_send_span_is_no_delegation():
    task = Task()
    pack = task.agent("pack")
    message = pack.send("ship", ORDER)
    assert hops(task.agent("ship", pack.sent).receive(message, ORDER)) == [("pack", "ship", "transfer")]


@pytest.mark.parametrize("spans", [True, False])
def test_a_fan_in_has_a_handoff_for_each_message(spans):
    task = Task(spans=spans)
    messages = [task.agent(name).send("merge", {name: 1}) for name in ("north", "south")]
    merge = task.agent("merge")
    for message in messages:
        merge.receive(message, {"north": 1, "south": 1})
    assert hops(merge) == [("north", "merge", "transfer"), ("south", "merge", "transfer")]


def test_two_traces_with_one_correlation_id_are_one_run():
    first, second = Task("Ship it.", "job-7", service="a"), Task(None, "job-7", service="b")
    message = first.agent("pack").send("ship", ORDER)
    second.agent("ship").receive(message, ORDER)
    assert only_handoff(first, second).verdict == "intact"


def test_a_stopped_message_is_no_handoff():
    task = Task()
    task.agent("pack").send("ship", ORDER, message_stopped=True)
    task.agent("ship")
    assert hops(task) == []


@pytest.mark.parametrize("both_sides", [True, False])
def test_a_handoff_that_is_declared_and_inferred_appears_once(both_sides):
    desk = Story().agent("desk", "Refund order A-1001.")
    desk.say("Please refund A-1001.")
    message = Speaker(desk, "desk", desk.span).send("billing", {"order": "A-1001"}, reason="refund")
    billing = desk.then("billing")
    if both_sides:
        Speaker(billing, "billing", billing.span).receive(message, {"order": "A-1001"})
    billing.say("Refund A-1001 is approved.")
    billing.then("mailer").say("Told the customer.")
    handoffs = reports(desk)[0].handoffs
    assert [(h.sender, h.receiver, h.message_id) for h in handoffs] == [
        ("desk", "billing", message),
        ("billing", "mailer", ""),
    ]


def test_a_declaration_outside_its_agents_span_finds_the_agent_by_name():
    story = Story()
    desk = story.agent("Front Desk", "Refund order A-1001.").say("Please refund A-1001.")
    message = Speaker(desk, "front_desk", story.root).send("billing", {"order": "A-1001"})
    Speaker(desk, "billing", story.root).receive(message, {"order": "A-1001"})
    desk.then("billing").say("Refund A-1001 is approved.")
    handoff = only_handoff(story)
    assert (handoff.sender, handoff.receiver, handoff.message_id) == ("Front Desk", "billing", message)


def test_declarations_name_the_agents_of_bare_model_calls():
    task = Task(spans=False)

    def chat(system):
        attributes = {"gen_ai.system_instructions": system, "gen_ai.input.messages": "Go on."}
        task.story.span("chat", task.span, {"gen_ai.operation.name": "chat", **attributes})

    chat("Sort the parcels.")
    ship = task.agent("pack").hand("ship", ORDER)
    chat("Print the labels.")
    assert hops(ship) == [("pack", "ship", "transfer")]
    assert reports(ship)[0].agents == ("pack", "ship")


def test_what_was_declared_is_reported_and_stored():
    ship = (
        Task()
        .agent("pack")
        .hand(
            "ship",
            ORDER,
            reason="packed",
            message_instructions="Ship today.",
            message_digest="ab12",
            scope_permissions=("labels:print",),
            commitment_state="done",
            commitment_evidence=("box B-7781",),
        )
    )
    (report,) = reports(ship)
    (handoff,) = load(summary_of(report), [(False, dump(report.handoffs[0]))]).handoffs
    assert (handoff.reason, handoff.instructions, handoff.input_digest) == ("packed", "Ship today.", "ab12")
    assert (handoff.permissions, handoff.commitment.evidence) == (("labels:print",), ("box B-7781",))
    for level in (Content.MASKED, Content.NONE):
        hidden = dump(redacted(report, level))
        assert b"B-7781" not in hidden and b"A-1001" not in hidden and b'"done"' in hidden


@pytest.mark.parametrize(("owner", "found"), [("u-1", []), (None, []), ("u-2", [("contamination", "pack")])])
def test_another_persons_memory_in_view(owner, found):
    pack = Task(user="u-1").agent("pack")
    pack.declare("memory", memory_segments=[{"store": "notes", "id": "n-4410", "owner": owner}])
    assert alarms(pack) == found
