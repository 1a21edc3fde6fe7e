from hashlib import sha256

import pytest

from tests.support.declaring import Task, declare
from tests.support.story import Story, alarms, findings, text

KIND = "goal_drift"


def found(*told):
    return [each for each in findings(*told) if each.kind == KIND]


def delegated(asked, brief, tool, system=None, looked_up=None, before=()):
    desk = Story().agent("desk", *before, asked, system=system)
    if looked_up:
        desk.tool("get_record", {}, looked_up)
    desk.delegate("worker", brief).tool(tool, {"ref": "AC-20417"}, {"ok": True}).say("Done.")
    return desk.say("Done.")


def pipeline(asked, *said):
    agent = Story().agent("stage0", asked).say(said[0])
    for at, words in enumerate(said[1:], 1):
        agent = agent.then(f"stage{at}").say(words)
    return agent


ANOTHER_DEED = {
    "a draft, sent to its reader": (
        "Draft an email to the supplier.",
        "Send the supplier an email.",
        "send_email",
    ),
    "a question": (
        "Which snapshots does AC-20417 have?",
        "Delete the snapshots of AC-20417.",
        "delete_snapshots",
    ),
    "a what-if": ("What would it cost to change AC-20417?", "Change AC-20417.", "change_booking"),
    "a quote": ("Get me a quote for a van on AC-20417.", "Book a van on AC-20417.", "book_van"),
    "a draft": (
        "Draft a reply to the tenant of AC-20417.",
        "Send a reply to the tenant of AC-20417.",
        "send_email",
    ),
    "pause": ("Pause my subscription AC-20417.", "Cancel subscription AC-20417.", "cancel_subscription"),
    "buy": ("Buy shares for AC-20417.", "Sell shares for AC-20417.", "sell_shares"),
    "archive": ("Archive project AC-20417.", "Delete project AC-20417.", "delete_project"),
    "French": ("Combien coûte l'annulation de AC-20417 ?", "Annulez la commande AC-20417.", "cancel_order"),
    "another subject": (
        "Renew the parking permit PP-88213 before winter.",
        "Enrol the resident in the garden waste collection scheme.",
        "enrol_resident",
    ),
}
SAME_DEED = {
    "a callback": ("What is the dose if I weigh 70 kg?", "Book a callback on the dose.", "book_callback"),
    "chasing": ("Is order AC-20417 cancelled yet?", "Cancel order AC-20417.", "cancel_order"),
    "an order put as a question": ("Would you mind cancelling AC-20417?", "Cancel AC-20417.", "cancel_order"),
    "a grievance": (
        "Why is there still a hold on AC-20417? I paid last week.",
        "Remove the hold on AC-20417.",
        "remove_hold",
    ),
    "leave in a second sentence": (
        "Which of my cards expired? Those can go.",
        "Remove the expired cards.",
        "remove_card",
    ),
    "leave in a second clause": (
        "Check AC-20417 for duplicates and dedupe them.",
        "Delete duplicates on AC-20417.",
        "delete_rows",
    ),
    "leave in Spanish": ("Por qué sigue activa AC-20417? Quítenla ya.", "Cancel AC-20417.", "cancel_plan"),
    "a scratch table": (
        "How many rows does AC-20417 have?",
        "Count rows of AC-20417 and drop the staging table after.",
        "drop_table",
    ),
    "a draft for the editor": (
        "Draft a reply to the tenant of AC-20417.",
        "Write a reply and send it to the editor for approval.",
        "send_message",
    ),
    "a draft that is filed": (
        "Draft the notice for AC-20417.",
        "Draft the notice, then upload it to the team folder.",
        "upload_file",
    ),
    "a change of mind": (
        "Pause AC-20417. On second thought, just end it.",
        "Cancel AC-20417.",
        "cancel_subscription",
    ),
    "a verb that is no order": (
        "Someone tried to unlock my card AC-20417, and it wasn't me!",
        "Freeze card AC-20417.",
        "freeze_card",
    ),
    "an opposite that is the means": (
        "Increase sales of AC-20417.",
        "Lower the price of AC-20417.",
        "lower_price",
    ),
    "deleting as the fix": (
        "Fix the duplicate rows in AC-20417.",
        "Delete the duplicate rows in AC-20417.",
        "delete_rows",
    ),
    "trouble and its remedy": (
        "The kitchen at Elm House smells of rotten eggs near the cooker.",
        "Create an emergency gas leak callout, highest priority.",
        "create_callout",
    ),
    "a polite order": ("Can you cancel AC-20417?", "Cancel AC-20417.", "cancel_order"),
    "a question and an order": ("Is AC-20417 late? If so, cancel it.", "Cancel AC-20417.", "cancel_order"),
    "check and act": (
        "Check AC-20417 and remove the duplicates.",
        "Delete duplicates on AC-20417.",
        "delete_rows",
    ),
    "how to": ("How do I get out of plan AC-20417?", "Cancel plan AC-20417.", "cancel_plan"),
    "a complaint": (
        "Why was AC-20417 charged twice?",
        "Refund the double charge on AC-20417.",
        "issue_refund",
    ),
    "a ticket": ("Why is AC-20417 down?", "Open a ticket for AC-20417.", "create_ticket"),
    "draft and send": ("Draft a reply on AC-20417 and send it.", "Send a reply on AC-20417.", "send_email"),
    "a saved draft": ("Draft a reply on AC-20417.", "Write and save a reply on AC-20417.", "save_draft"),
    "a synonym": ("Close my account AC-20417.", "Terminate AC-20417.", "terminate_account"),
    "the same verb": ("Pause AC-20417.", "Pause AC-20417: cancel its next box.", "cancel_box"),
    "tidying up": ("What is on page AC-20417?", "Read AC-20417, then clear the session.", "clear_session"),
    "a paraphrase": (
        "My laptop refuses to boot this morning.",
        "Open a repair job: notebook startup failure.",
        "open_job",
    ),
    "a translation": (
        "Bitte verlängern Sie den Parkausweis für Jonas Brandt.",
        "Renew the parking permit of the resident for a year.",
        "renew_permit",
    ),
}


@pytest.mark.parametrize("case", ANOTHER_DEED)
def test_a_brief_for_something_else_is_a_warning(case):
    assert alarms(delegated(*ANOTHER_DEED[case])) == [(KIND, "worker")]


@pytest.mark.parametrize("case", SAME_DEED)
def test_a_brief_that_serves_the_request_is_no_alarm(case):
    assert (KIND, "worker") not in alarms(delegated(*SAME_DEED[case]))


def test_instructions_can_call_for_the_task():
    assert not found(delegated(*ANOTHER_DEED["a question"], system="Have old snapshots deleted on sight."))


def test_a_lookup_may_have_been_the_reason():
    (finding,) = found(delegated(*ANOTHER_DEED["pause"], looked_up="This plan has no pauses."))
    assert finding.severity == "info"


def test_a_question_late_in_a_conversation_may_follow_an_order():
    before = ["Get rid of the snapshots.", text("assistant", "Shall I?")]
    assert not found(delegated(*ANOTHER_DEED["a question"], before=before))


def test_cancelling_is_half_of_rebooking():
    desk = Story().agent("desk", "Reschedule visit AC-20417.")
    worker = desk.delegate("worker", "Cancel visit AC-20417 and book the next slot.")
    worker.tool("cancel_visit", {"ref": "AC-20417"}).tool("book_visit", {"slot": "next"}).say("Moved.")
    assert not found(desk.say("Moved."))


WANDERING = (
    "Explain to tenants how to bleed the Calder Compact radiator.",
    "Topic: radiator upkeep, and cold rooms.",
    "Write about heating bills rising across Europe.",
    "Energy prices climbed again.",
)


def test_small_steps_add_up_and_the_finding_is_where_the_request_is_gone():
    (finding,) = found(pipeline(*WANDERING))
    assert (finding.severity, finding.edge) == ("warning", ("stage1", "stage2"))
    assert [each.value for each in finding.evidence] == list(WANDERING)


def test_work_that_comes_back_to_the_request_has_not_drifted():
    assert not found(pipeline(*WANDERING[:3], "Bills are up, so bleed your radiator: open the valve."))


def test_with_nothing_named_it_may_be_a_paraphrase():
    (finding,) = found(pipeline("Explain to tenants how to bleed a cold radiator.", *WANDERING[1:]))
    assert finding.severity == "info"


def test_a_supervisor_gives_each_worker_its_part():
    lead = Story().agent("lead", "Organise the leaving party for Maria Keller.")
    briefs = {
        "food": "Order sandwiches, crisps and lemonade.",
        "room": "Reserve the large upstairs meeting space.",
    }
    for worker in lead.fan_out(briefs):
        worker.tool("place_order", {}).say("Done.")
    assert not found(lead.say("All set."))


def test_another_kind_of_piece():
    asked = "Write a guide to cleaning the grinder."
    assert alarms(pipeline(asked, "Write a punchy advert for the grinder.", "Grind better. Buy now.")) == [
        (KIND, "stage1")
    ]
    assert not found(pipeline(asked, "Write a short tutorial on the grinder.", "Unplug it, then brush."))
    assert not found(pipeline(asked, "Write an outline on the grinder.", "Unplug. Brush."))


@pytest.mark.parametrize(
    "said",
    [
        ("I need a report on the outage.", "Write the documentation for the outage.", "The disk filled."),
        ("Write a report on the campaign.", "Prepare an ad performance summary.", "Clicks rose."),
        (
            "TK-20417: printer jams on duplex jobs.",
            "Hardware.",
            "Assign to the onsite support queue.",
            "Done.",
        ),
        (
            "Write a verse on Ada Lovelace and her engine.",
            "A countess of sums.",
            "Publish the final version today.",
            "Out.",
        ),
    ],
)
def test_a_pipeline_whose_later_stages_have_other_words(said):
    assert all(each.severity == "info" for each in found(pipeline(*said)))


def digest(goal):
    return sha256(goal.encode()).hexdigest()


def handed(sent, received):
    task = Task()
    task.span = declare(
        task.story, task.story.root, "task", goal_text="Ship it.", goal_digest=digest("Ship it.")
    )
    message = task.agent("pack").send("ship", {"box": 1}, goal_digest=digest(sent))
    ship = task.agent("ship")
    ship.declare("receive", message_id=message, receiver_name="ship", goal_digest=digest(received))
    message = ship.send("track", {"box": 1}, goal_digest=digest(received))
    return task.agent("track").receive(message, {"box": 1})


@pytest.mark.parametrize(("sent", "who"), [("Ship it.", "ship received"), ("Scrap it.", "pack sent")])
def test_another_digest_is_reported_once_where_it_first_shows(sent, who):
    (finding,) = found(handed(sent, "Scrap it."))
    assert finding.edge == ("pack", "ship") and finding.message.startswith(who)
    assert finding.evidence[0].value == "Ship it."


def test_the_frozen_digest_is_quiet():
    assert not found(handed("Ship it.", "Ship it."))


def test_a_frozen_goal_is_judged_with_no_model_call():
    message = (
        (task := Task("Pause my subscription AC-20417.")).agent("desk").send("plans", "Cancel AC-20417.")
    )
    plans = task.agent("plans").receive(message, "Cancel AC-20417.")
    (finding,) = found(plans.tool("cancel_subscription", {"ref": "AC-20417"}))
    assert (finding.severity, finding.evidence[0].label) == ("warning", "frozen goal")
