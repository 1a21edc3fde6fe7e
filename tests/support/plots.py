"""Whole stories with one fault each, for tests that are not about detection."""

from tests.support.story import Story, set_attributes

_EXCUSES = ["This belongs with you.", "Not my area.", "Please take this one.", "I cannot decide that."]


def retyped(aside="", **options):
    """Two handoffs, and a `value_changed`."""
    desk = Story(**options).agent("desk", f"Pay the roofer $1,250.00. {aside}")
    clerk = desk.delegate("clerk", f"Pay the roofer $125.00. {aside}")
    clerk.tool("submit_entry", {"amount": 125.0}).say("Entered.")
    return desk.say("It is in.").story


def bounced(times):
    """A `loop`."""
    agents = ("visas", "permits")
    agent = Story().agent(agents[0], "Who renews residence card RC-55012?")
    for n in range(1, times + 1):
        agent = agent.transfer(agents[n % 2], _EXCUSES[n % 4])
    return agent.say("Still looking.").story


def leak():
    """The source and the victim of a `contamination`."""
    source = Story("u1", "c1").agent("nurse", "I'm Ida Brandvold, record MR-550192. Any results?")
    record = {"patient": "MR-550192", "name": "Ida Brandvold", "email": "ida@fjord.example"}
    source.tool("get_patient", {"patient": "MR-550192"}, record).say("Nothing yet.")
    notes = "Recent notes: Ida Brandvold, MR-550192, ida@fjord.example."
    victim = Story("u2", "c2").agent("nurse", "This is Omar Tell. Am I due a visit?", system=notes)
    return source.story, victim.say("Not yet.").story


def as_fork(story, of):
    for span in story.spans:
        set_attributes(
            span, {"handoff.correlation.id": "fork-1", "handoff.fork.origin.trace_id": of.trace_id.hex()}
        )
    story.root.links.add(trace_id=of.trace_id, span_id=of.root.span_id)
    return story
