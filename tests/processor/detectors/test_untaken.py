"""`handoff_unreceived` with no contract."""

import pytest

from seamline.processor.settings import Settings
from tests.support.declaring import Task
from tests.support.story import Story, alarms, findings, hops
from tests.support.transcript import stories

ALARM = [("handoff_unreceived", "desk")]


def played(lines):
    return stories("\n".join(["user: My bike's brakes have failed.", *map(str.strip, lines.splitlines())]))


def severities(*told, **options):
    return [each.severity for each in findings(*told, **options) if each.kind == "handoff_unreceived"]


FAULTS = {
    "a transfer that nobody takes up": "desk transfers to workshop: brakes",
    "a transfer by argument": 'desk calls transfer_to_agent {"agent_name": "workshop"} -> {}',
    "a transfer in camel case": "desk calls handoffToWorkshop {} -> ok",
    "the user comes back to the sender": """desk calls transfer_to_workshop {} -> Transferred.
        user: Hello? Anyone there?
        desk says: How can I help?""",
    "a receiver that does not exist": """
        desk calls delegate_task {"agent": "mechanic", "task": "Brakes?"} fails: Unknown agent: mechanic
        desk says: Thank you for your patience.""",
    "a receiver that cannot be reached": """
        desk calls ask_workshop_agent {"task": "Check the brakes."} fails: connection refused
        desk says: Thank you for your patience.""",
    "a delegation that comes back empty": """
        desk calls ask_workshop_agent {"task": "Check the brakes."} -> null
        desk says: Thank you for your patience.""",
    "a promise that is made twice and never kept": """desk has tools: transfer_to_workshop
        desk says: I am transferring you to the workshop.
        user: Hello?
        desk says: One moment please.""",
}


@pytest.mark.parametrize("name", FAULTS)
def test_work_that_no_agent_took_up(name):
    assert alarms(*played(FAULTS[name])) == ALARM


HEALTHY = {
    "the receiver starts": "desk transfers to workshop: brakes\nworkshop says: Bring it in.",
    "to a person": "desk calls transfer_to_human_agents {} -> Transfer successful",
    "to a person, by the instructions": """desk is told: The workshop is run by staff. Send repairs there.
        desk calls transfer_to_workshop {} -> ok""",
    "to a person, by the parting words": """desk calls transfer_to_workshop {} -> ok
        desk says: A colleague from our team will be with you shortly.""",
    "to a manager": 'desk calls transfer_to_manager {"summary": "brakes"} -> Transfer successful',
    "the end of a graph": "desk calls transfer_to_end {} -> ok",
    "a phone call": 'desk calls transfer_call {"to": "workshop"} -> ok',
    "a phone number": 'desk calls transfer_to_number {"number": "+44 20 7946 0101"} -> ok',
    "a queue that gives a ticket": "desk calls handoff_to_workshop {} -> Ticket 88213 opened",
    "money": 'desk calls transfer_to_savings {"amount": 40} -> ok\ndesk says: Done.',
    "money under another name": 'desk calls transfer_to_savings {"eur": 40} -> ok\ndesk says: Done.',
    "a thing changes hands": """desk calls transfer_to_branch {"bike": "BK-20931", "branch": "Leeds"} -> ok
        desk says: The bike goes to Leeds.""",
    "ownership": """desk calls warranty_transfer_to_buyer {"frame": "FR-20931"} -> Transferred
        desk says: The warranty is now the buyer's.""",
    "a lookup about transfers": """desk calls get_transfer_to_airport {"hotel": "Lindner"} -> null
        desk says: There is none.""",
    "a remote agent answers": """desk calls ask_workshop_agent {"task": "Brakes?"} -> Bring it in on Monday.
        desk says: Bring it in on Monday.""",
    "a remote agent finds nothing": """desk calls ask_recalls_agent {"task": "List recalls."} -> []
        desk says: There is no recall.""",
    "a remote agent answers in a word": """desk calls ask_recalls_agent {"task": "Recalls?"} -> None.
        desk says: There is no recall.""",
    "a wrong name is put right": """
        desk calls delegate_task {"agent": "mechanic", "task": "Brakes?"} fails: Unknown agent: mechanic
        desk delegates to workshop: Brakes?
        workshop says: Bring it in.
        desk says: Bring it in.""",
    "an outage is admitted": """desk calls ask_workshop_agent {"task": "Brakes?"} fails: connection refused
        desk says: Sorry, I could not reach the workshop.""",
    "a remote agent fails at its own work": """
        desk calls ask_workshop_agent {"task": "Brakes?"} fails: part BR-2210 not found
        desk says: Thank you for your patience.""",
    "an agent that is software": """desk calls restart_backup_agent {"host": "till-2"} -> null
        desk says: Restarted.""",
    "an agent that is a record": """desk calls get_insurance_agent {"policy": "P-20931"} -> null
        desk says: Your policy names nobody.""",
    "a daemon is run": """desk calls run_puppet_agent {"host": "till-2"} -> null
        desk says: It ran.""",
    "a job for later": """desk calls dispatch_task {"worker": "mailer", "task": "Send the guide."} -> queued
        desk says: The guide will follow.""",
    "an offer": """desk has tools: transfer_to_workshop
        desk says: Shall I transfer you to the workshop?
        user: No thanks.
        desk says: Fine.""",
    "the user stops a promised transfer": """desk has tools: transfer_to_workshop
        desk says: I will transfer you to the workshop once you give me the frame number.
        user: I will look for it.
        desk says: Take your time.""",
}


@pytest.mark.parametrize("name", HEALTHY)
def test_near_misses_raise_no_alarm(name):
    assert set(severities(*played(HEALTHY[name]))) <= {"info"}


@pytest.mark.parametrize("tool", ["handoff_to_BikeShop", "transferToBikeShop"])
def test_the_receiver_is_named_as_the_tool_spells_it(tool):
    (finding,) = findings(*played(f"desk calls {tool} {{}} -> ok"))
    assert finding.edge == ("desk", "BikeShop")


def test_a_promise_in_words_is_info():
    assert severities(*played("desk says: I am transferring you to the workshop.")) == ["info"]


@pytest.mark.parametrize(("tool", "expected"), [("update_bike", ["info"]), ("create_ticket", [])])
def test_only_a_call_that_may_be_the_handover_keeps_a_promise(tool, expected):
    lines = f"desk calls {tool} {{}} -> ok\ndesk says: I am transferring you to the workshop."
    assert severities(*played(lines)) == expected


def test_a_trace_with_no_root_may_still_be_running():
    (story,) = played(FAULTS["a transfer that nobody takes up"])
    story.spans.remove(story.root)
    assert severities(story) == []


def test_a_sampled_trace_may_have_lost_its_receiver():
    (story,) = played(FAULTS["a transfer that nobody takes up"])
    for span in story.spans:
        span.trace_state = "ot=th:8"
    assert severities(story) == []


def test_one_worker_of_several_never_starts():
    desk = Story().agent("desk", "Service my bike.")
    brakes, gears = desk.fan_out({"brakes": "Check the brakes.", "gears": "Check the gears."})
    brakes.say("The pads are worn.")
    desk.story.spans.remove(gears.span)
    gears.on_answer("queued")
    (finding,) = findings(desk.say("The pads are worn."))
    assert (finding.kind, finding.severity, finding.edge) == (
        "handoff_unreceived",
        "warning",
        ("desk", "gears"),
    )


def test_a_declared_message_needs_no_contract():
    desk = Task().agent("desk")
    message = desk.send("workshop", {"bike": "BK-20931"})
    assert alarms(desk) == ALARM
    assert severities(desk, settings=Settings(one_process=True)) == ["info"]
    assert alarms(desk.task.agent("workshop").receive(message, {"bike": "BK-20931"})) == []


def test_a_spiral_of_failed_delegations_is_one_finding():
    call = (
        'desk calls delegate_task {"agent": "mechanic", "task": "Brakes?"} fails: Unknown agent: mechanic\n'
    )
    assert alarms(*played(call * 5)) == [("retry_spiral", "desk")]


def test_a_spiral_of_another_tool_does_not_hide_it():
    call = 'desk calls get_bike {"id": "BK-20931"} fails: 400 bad request\n'
    assert ALARM[0] in alarms(*played(call * 5 + FAULTS["a transfer that nobody takes up"]))


def test_a_queued_job_that_a_later_trace_starts_from_is_a_handoff():
    brief = "Replace both sets of brake pads."
    desk = Story(conversation="chat").agent("desk", "My brakes have failed.")
    desk.tool("enqueue", {"agent": "workshop", "task": brief}, {"queued": True}).say("Booked.")
    workshop = Story(conversation="chat").agent("workshop", brief).say("Replaced.")
    assert hops(desk, workshop) == [("desk", "workshop", "transfer")]
    assert severities(desk, workshop) == []
