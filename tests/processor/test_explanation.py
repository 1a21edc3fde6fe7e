import pytest

from seamline.processor.extension import Extensions
from seamline.processor.inquiry.explanation import explain
from seamline.processor.inquiry.fault_side import Side
from seamline.processor.inquiry.scope import Owner
from seamline.processor.report import FindingKind
from seamline.processor.settings import Settings
from seamline.rulebook.pages import page
from seamline.service.archive import EVER, AnalysedRuns
from seamline.service.config_file import load_parts
from tests.support.declaring import Task
from tests.support.pages import requests_of
from tests.support.plots import bounced, retyped
from tests.support.story import Story
from tests.support.transcript import stories

IN, OUT, NEITHER = Side.WRONG_INPUT, Side.WRONG_OUTPUT, Side.NEITHER


def explained_requests(requests, settings=None):
    runs = AnalysedRuns({"": requests}, settings or Settings(), Extensions({}, {}))
    key, _ = next(iter(runs.latest(0, EVER)))
    return explain(runs.dossier(key))


def explained(*told, settings=None):
    """The latest run among stories or transcripts."""
    held = [s for each in told for s in (stories(each) if isinstance(each, str) else [each])]
    return explained_requests([getattr(each, "story", each).request() for each in held], settings)


def verdict(found):
    return found.divergence.finding.kind, found.divergence.side, found.divergence.agent


def configured(folder, text):
    (folder / "config.yaml").write_text(text or "analysis: {}")
    return load_parts(folder / "config.yaml", "analysis").analysis


SIDES = {
    "budget_exceeded": NEITHER,
    "contamination": IN,
    "context_loss": OUT,
    "contract_violation": OUT,
    "deadlock": NEITHER,
    "definition_conflict": IN,
    "excess_privilege": OUT,
    "false_success": OUT,
    "goal_drift": OUT,
    "handoff_unreceived": NEITHER,
    "hidden_instruction": IN,
    "ignored_context": OUT,
    "loop": OUT,
    "misdelivery": IN,
    "missed_checkpoint": OUT,
    "missing_permission": IN,
    "quality_drop": OUT,
    "rate_limit": NEITHER,
    "retry_spiral": OUT,
    "stale_context": OUT,
    "truncation": IN,
    "unrecorded_work": OUT,
    "unsupported_claim": OUT,
    "value_changed": OUT,
    "write_race": NEITHER,
}


@pytest.mark.parametrize("kind", FindingKind)
def test_each_kind_has_its_side_in_the_example_of_its_page(kind, tmp_path):
    rule = page(kind)
    found = explained_requests(requests_of(rule, rule.bad), configured(tmp_path, rule.config))
    assert verdict(found)[:2] == (kind, SIDES[kind])
    assert [each.subject for each in found.timeline if each.diverged] == [kind]


def test_a_value_that_was_retyped_is_the_senders_and_one_altered_on_the_way_is_not():
    assert verdict(explained(retyped())) == ("value_changed", OUT, "desk")
    desk = Story().agent("desk", "Pay the roofer $1,250.00.")
    clerk = desk.delegate("clerk", "Pay the roofer $1,250.00.", arrives="Pay the roofer $125.00.")
    clerk.tool("submit_entry", {"amount": 125.0}).say("Entered.")
    assert verdict(explained(desk.say("It is in."))) == ("value_changed", IN, "clerk")


ASKED = "Book a table for four on Friday. It must not be upstairs, since my father cannot climb stairs."
BRIEF = "Book a table for four on Friday."


@pytest.mark.parametrize(
    ("hand_over", "side", "agent"),
    [
        (lambda desk: desk.delegate("booker", BRIEF), OUT, "desk"),
        (lambda desk: desk.delegate("booker", ASKED, arrives="A table for four, Friday."), IN, "booker"),
        (lambda desk: desk.transfer("booker", gets=["A table for four, Friday."]), IN, "booker"),
    ],
    ids=["left out of the brief", "lost on the way", "filtered from the history"],
)
def test_a_lost_condition_is_laid_where_it_was_lost(hand_over, side, agent):
    booker = hand_over(Story().agent("desk", ASKED))
    found = explained(booker.tool("reserve_table", {"covers": 4, "floor": "upstairs"}).say("Booked."))
    assert verdict(found) == ("context_loss", side, agent)
    assert [each.broken_at for each in found.requests[0].conditions] == [1]


@pytest.mark.parametrize(("reply", "side"), [("It now costs 94.95.", OUT), ("Repriced.", IN)])
def test_a_stale_value_is_an_agents_fault_only_if_it_had_the_new_one(reply, side):
    lead = Story().agent("lead", "Reprice the backpack BP-220, and put it on the homepage.")
    lead.tool("get_product", {"sku": "BP-220"}, {"sku": "BP-220", "price": 79.95})
    pricing = lead.delegate("pricing", "Apply the autumn list to BP-220.")
    pricing.tool("apply_price_list", {"sku": "BP-220"}, {"sku": "BP-220", "price": 94.95}).say(reply)
    maker = lead.delegate("maker", "Banner for BP-220, price 79.95.")
    maker.tool("publish_banner", {"sku": "BP-220", "price": 79.95}).say("Live.")
    assert verdict(explained(lead.say("Done."))) == ("stale_context", side, "lead")


@pytest.mark.parametrize(
    ("had", "sent", "got", "side", "agent"),
    [
        ({"id": 1, "zip": "20457"}, {"id": 1, "zip": "20457"}, {"id": 1}, IN, "ship"),
        ({"id": 1, "zip": "20457"}, {"id": 1}, {"id": 1}, OUT, "pack"),
        ({"id": 1}, {"id": 1}, {"id": 1}, IN, "pack"),
    ],
    ids=["lost on the way", "never sent", "never had"],
)
def test_a_missing_field_is_laid_where_it_went_missing(tmp_path, had, sent, got, side, agent):
    settings = configured(tmp_path, "analysis: {contracts: [{edge: pack -> ship, must_arrive: [zip]}]}")
    ship = Task("Ship it.").agent("pack").hand("ship", sent, state=got, sender_state=had)
    assert verdict(explained(ship, settings=settings)) == ("contract_violation", side, agent)


def test_input_is_not_called_right_where_it_cannot_be_seen():
    agent = Story(content=False).agent("visas", "Who renews it?")
    for n in range(1, 17):
        agent = agent.transfer(("visas", "permits")[n % 2])
    blind, seen = explained(agent.say("Still looking.")).divergence, explained(bounced(8)).divergence
    assert (blind.hop, blind.input_checked, seen.hop, seen.input_checked) == (1, False, 1, True)
    assert "right input" not in blind.summary and "from right input" in seen.summary


def test_of_two_faults_the_earlier_is_the_divergence():
    desk = Story().agent("desk", "Pay the roofer $1,250.00.")
    clerk = desk.delegate("clerk", "Pay the roofer $125.00.")
    clerk.tool("submit_payment", {"amount": 125.0}, error="Ledger is closed").say(
        "The payment was submitted."
    )
    found = explained(desk.say("It is paid."))
    assert verdict(found) == ("value_changed", OUT, "desk")
    assert [each.kind for each in found.other_findings] == ["false_success"]


def test_a_fault_on_a_branch_that_led_nowhere_gives_way_to_one_that_reached_the_end():
    task = Task("Ship order A-1001.")
    lead = task.agent("lead")
    lead.hand("stats", {"order": "A-1001"}, state={"order": "A-1010"})
    lead.hand("ship", {"kilos": 12}, state={"kilos": 120}).tool("book_courier", {"kilos": 120})
    found = explained(task)
    assert (found.divergence.agent, [each.agent for each in found.other_findings]) == ("ship", ["stats"])


@pytest.mark.parametrize(
    ("call", "outcome", "rerun"),
    [
        ({"result": {"refund": "RF-1"}}, "done", "repeats"),
        ({"result": {"status": "declined"}}, "failed", "safe"),
        ({"error": "403 Forbidden"}, "failed", "safe"),
        ({"error": "Read timed out"}, "unknown", "unknown"),
        ({"result": {"refunded": 3, "failed": 1}}, "partial", "repeats"),
    ],
)
def test_a_side_effects_outcome_decides_whether_a_rerun_is_safe(call, outcome, rerun):
    desk = Story().agent("desk", "Refund A-1001.").tool("get_order", {"order": "A-1001"}, {"total": 12})
    found = explained(
        desk.tool("issue_refund", {"order": "A-1001"}, **call).say("I looked into it.")
    ).recovery
    assert [(each.tool, each.outcome) for each in found.side_effects] == [("issue_refund", outcome)]
    assert (found.rerun, found.read_only_tools) == (rerun, ("get_order",))


def test_a_rerun_is_not_called_safe_while_spans_are_missing():
    story = Story().agent("desk", "Refund A-1001.").say("One moment.").story
    assert explained(story).recovery.rerun == "safe"
    assert explained_requests([story.request(story.spans[1:])]).recovery.rerun == "unknown"


def test_only_work_downstream_of_the_fault_is_in_doubt_and_done_again():
    desk = Story().agent("desk", "Pay the roofer $1,250.00, and book the scaffold.")
    desk.tool("create_job", {"title": "Roof"})
    clerk, yard = desk.fan_out({"clerk": "Pay the roofer $125.00.", "yard": "Book the scaffold."})
    clerk.tool("submit_entry", {"amount": 125.0}).say("Entered.")
    yard.tool("book_scaffold", {"site": "roof"}).say("Booked.")
    found = explained(desk.tool("send_summary", {"text": "Done."}).say("Done.")).recovery
    assert [(each.tool, each.after_divergence, each.repeated_on_resume) for each in found.side_effects] == [
        ("create_job", False, False),
        ("submit_entry", True, True),
        ("book_scaffold", False, False),
        ("send_summary", True, True),
    ]


def test_work_that_was_only_called_done_is_resumed_from_before_it():
    desk = Story().agent("desk", "Refund order A-1001.")
    billing = desk.delegate("billing", "Refund order A-1001.")
    billing.tool("issue_refund", {"order": "A-1001"}, error="Card is closed").say("The refund was issued.")
    found = explained(desk.say("It is refunded."))
    assert (found.divergence.hop, found.recovery.resume_hop) == (2, 1)


def test_one_timeline_runs_across_traces_and_marks_the_request_that_diverged():
    greeting = Story(conversation="c1").agent("desk", "Are you open?").say("We are.")
    found = explained(greeting, retyped(conversation="c1"))
    assert [each.what for each in found.timeline[:4]] == ["request", "answer", "request", "handoff"]
    assert len({each.trace_id for each in found.timeline}) == 2
    assert [each.diverged for each in found.requests] == [False, True]


def test_the_goal_commitment_memory_and_grant_are_those_declared():
    task = Task("Tidy the logs.", user="u1")
    auditor = task.agent("lead").hand(
        "auditor",
        {"folder": "logs"},
        scope_tools=("list_files",),
        scope_permissions=("logs:read",),
        commitment_task="List old logs",
    )
    auditor.declare("memory", memory_segments=[{"store": "notes", "id": "n1", "owner": "u1", "version": "3"}])
    auditor.tool("delete_files", {"folder": "logs"}, side_effect=True)
    auditor.declare("memory", memory_segments=[{"store": "later", "id": "n2"}])
    found = explained(task)
    assert verdict(found) == ("excess_privilege", OUT, "auditor")
    assert (found.scope.tools_granted, found.scope.permissions) == (("list_files",), ("logs:read",))
    assert [(each.store, each.owner, each.version) for each in found.scope.memory] == [
        ("notes", Owner.USER, "3")
    ]
    (request,) = found.requests
    assert (request.goal, [each.task for each in request.commitments]) == (
        "Tidy the logs.",
        ["List old logs"],
    )


def test_a_lone_agent_with_capture_off_gets_the_setting_and_one_with_no_model_does_not():
    lone = Story(content=False).agent("desk", "Are you open?").say("We are.")
    assert "content_not_captured" in [each.kind for each in explained(lone).notices]
    coded = Task("Ship it.").agent("pack").tool("weigh", {"box": 1})
    assert "content_not_captured" not in [each.kind for each in explained(coded).notices]
