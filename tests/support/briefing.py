"""A desk that hears the user and briefs one worker."""

from tests.support.story import Story, text


def briefed(said, brief, *calls, arrives=None, answer="Done.", before=()):
    """`said` is one message, or turns of the user and the desk. `before` holds the desk's own calls."""
    turns = [said] if isinstance(said, str) else said
    desk = Story().agent("desk", *(text("assistant" if at % 2 else "user", t) for at, t in enumerate(turns)))
    for call in before:
        desk.tool(*call)
    worker = desk.delegate("worker", brief, arrives)
    for call in calls:
        worker.tool(*call)
    worker.say(answer)
    return desk.say("Thank you.")
