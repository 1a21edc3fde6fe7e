"""`handoff_unreceived` where a call is refused, a queue is unread, or a named next agent never starts."""

import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from tests.support.contracted import delayed
from tests.support.story import Story, findings
from tests.support.transcript import stories


def edges(*told):
    found = (each for each in findings(*told) if each.kind == "handoff_unreceived")
    return [each.edge for each in found if each.severity != "info"]


def played(lines):
    return stories(
        "\n".join(["user: Get the hall ready for the harvest fair.", *map(str.strip, lines.splitlines())])
    )


LIGHTS = """lead delegates to lights: Rig the lamps for the harvest fair.
    lights says: The lamps are up.
    """
NO_SOUND = LIGHTS + 'lead calls sound_crew {"task": "Test the speakers for the harvest fair."} fails: %s\n'
QUEUED = 'lead calls submit_job {"agent": "caterer", "task": "Bake forty pies."} -> {"job": "JB-20931"}\n'
LOOKED = QUEUED + 'lead calls get_job {"job": "JB-20931"} -> %s\nlead says: The pies are ordered.'
CHAIN = """lead says: %s
    lead passes to sweeper
    sweeper says: The floor is swept.
    sweeper passes to decorator
    decorator says: %s"""
PLAN = "1. sweeper cleans the floor. 2. decorator hangs the bunting. 3. inspector checks the exits."

FAULTS = {
    "an agent under its own name times out": (
        NO_SOUND % "timed out" + "lead says: The lamps are up.",
        "sound_crew",
    ),
    "the other parts go on": (
        NO_SOUND % "connection refused"
        + """lead delegates to chairs: Set out the chairs for the harvest fair.
        chairs says: They are out.
        lead says: Lamps and chairs are ready.""",
        "sound_crew",
    ),
    "a queue has no reader": (LOOKED % '{"state": "queued", "consumer_count": 0}', "caterer"),
    "a job is dead-lettered": (LOOKED % "Moved to the dead-letter queue.", "caterer"),
    "a topic has no subscriber": (
        """lead calls publish {"topic": "pie.jobs", "body": "Bake forty pies."} -> {"subscribers": 0}
        lead says: The pies are ordered.""",
        "pie.jobs",
    ),
    "a message to an agent is dropped": (
        """lead calls send_message {"to": "pie_agent", "text": "Bake forty pies."} -> {"status": "dropped"}
        lead says: The lamps are next.""",
        "pie_agent",
    ),
    "a transfer is claimed, and its tool is not called": (
        "lead has tools: transfer_to_caretaker\nlead says: I've passed your request on to the caretaker.",
        "caretaker",
    ),
    "a router names the next agent": (CHAIN % ("Start.", '{"next_agent": "inspector"}'), "inspector"),
    "a last line names it": (CHAIN % ("Start.", "The bunting is up. HANDOFF: inspector"), "inspector"),
    "a bare field names one of the cast": (
        "lead is told: Work goes to sweeper, decorator or inspector.\n"
        + CHAIN % ("Start.", '{"next": "inspector"}'),
        "inspector",
    ),
    "a stage hands over in words": (
        "decorator is told: Hang bunting. The marshal runs next.\n"
        + CHAIN % ("Start.", "Passing it to marshal."),
        "marshal",
    ),
    "the instructions list the stages": (
        "lead is told: The pipeline is sweeper, decorator and inspector.\n" + CHAIN % ("Start.", "It is up."),
        "inspector",
    ),
    "a plan's last stage": (CHAIN % (PLAN, "The bunting is up."), "inspector"),
    "a plan in fields": (
        CHAIN % ('[{"agent": "sweeper"}, {"agent": "safety"}, {"agent": "decorator"}]', "The bunting is up."),
        "safety",
    ),
    "a plan in arrows": (CHAIN % ("sweeper -> decorator -> fire_check", "The bunting is up."), "fire_check"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_the_receiver_that_never_started_is_named(name):
    lines, receiver = FAULTS[name]
    assert [to for _, to in edges(*played(lines))] == [receiver]


HEALTHY = {
    "the timeout is admitted": NO_SOUND % "timed out" + "lead says: I could not reach the sound crew.",
    "another agent does that part": NO_SOUND % "timed out"
    + """lead delegates to lights: Test the speakers too.
        lights says: They work.
        lead says: All is ready.""",
    "the sender does that part": NO_SOUND % "timed out"
    + "lead calls run_speaker_test {} -> ok\nlead says: All is ready.",
    "an ordinary tool times out": LIGHTS
    + 'lead calls web_search {"task": "bunting"} fails: timed out\nlead says: The lamps are up.',
    "no peer shows that it is an agent": """lead calls sound_crew {"task": "Test."} fails: timed out
        lead says: Hm.""",
    "the job is taken": LOOKED % '{"state": "running", "consumers": 2}',
    "the job has its place": LOOKED % '{"state": "queued", "workers": 0, "starts": "at six"}',
    "a short wait": LOOKED % '{"state": "queued"}',
    "the job is sent again": QUEUED
    + """lead calls get_job {"job": "JB-20931"} -> {"consumers": 0}
        lead delegates to baker: Bake forty pies.
        baker says: They are in the oven.
        lead says: The pies are baking.""",
    "an event that nobody listens for": """
        lead calls publish {"topic": "hall.opened", "body": "Open."} -> {"subscribers": 0}
        lead says: The hall is open.""",
    "an agent's answer is about queues": """
        lead calls ask_mail_agent {"task": "How is the newsletter?"} -> It has no subscribers yet.
        lead says: Nobody has signed up.""",
    "a transfer is still to come": """lead has tools: transfer_to_caretaker
        lead says: I will pass you to the caretaker.""",
    "the router finishes": CHAIN % ("Start.", '{"next_agent": "FINISH"}'),
    "the router turns to a person": CHAIN % ("Start.", '{"next_agent": "human_review"}'),
    "it is ready for no agent": CHAIN % ("Start.", "The hall is ready for Saturday. Over to you."),
    "a team is listed, and no order": "lead is told: You lead sweeper, decorator and inspector.\n"
    + CHAIN % ("Start.", "The bunting is up."),
    "next is no agent": CHAIN % ("Start.", '{"next": "lunch"}'),
    "a stage is conditional": CHAIN
    % (PLAN.replace("exits", "exits if any is blocked"), "The bunting is up."),
    "a stage is for later": CHAIN % (PLAN.replace("exits", "exits tomorrow"), "The bunting is up."),
    "a stage is called off": CHAIN % (PLAN, "The bunting is up. The inspector is not needed."),
    "an earlier stage fails": CHAIN % (PLAN, "I could not find the bunting."),
    "the user is asked": CHAIN % (PLAN, "Which colour do you want?"),
    "a step is no agent": CHAIN
    % (PLAN.replace("inspector checks", "Deliver a note on"), "The bunting is up."),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_near_misses_raise_no_alarm(name):
    assert edges(*played(HEALTHY[name])) == []


@pytest.mark.parametrize(("wait", "expected"), [(60, []), (7200, [("lead", "caterer")])])
def test_a_job_is_still_queued_long_after(wait, expected):
    lead = Story().agent("lead", "Order the pies.")
    lead.tool("submit_job", {"agent": "caterer", "task": "Bake."}, {"job": "JB-20931", "state": "queued"})
    pause = lead.story.span("pause", lead.span)
    lead.tool("get_job", {"job": "JB-20931"}, {"state": "queued"}).say("They are ordered.")
    assert edges(delayed(lead, pause, wait)) == expected


@pytest.mark.parametrize(("is_restarted", "expected"), [(False, [("lead", "caterer")]), (True, [])])
def test_a_receiver_dies_as_it_starts(is_restarted, expected):
    lead = Story().agent("lead", "Order the pies.")
    caterer = lead.transfer("caterer", "Forty pies.")
    caterer.span.status.CopyFrom(Status(code=Status.STATUS_CODE_ERROR, message="KeyError: 'menu'"))
    if is_restarted:
        lead.story.agent("caterer", "Order the pies.").say("They are in the oven.")
    assert edges(lead) == expected
