"""An agent in a process of its own, with no tracer provider."""

from seamline import sdk


def bounce(inbox, outbox):
    sdk.configure(budget=sdk.Budget(hops=4))
    while True:
        handoff, goal = inbox.get(timeout=60)
        try:
            with sdk.agent("worker", handoff, {}, goal=goal):
                outbox.put((sdk.send("lead"), sdk.goal()))
        except sdk.CeilingError as error:
            outbox.put((None, error))
            return
