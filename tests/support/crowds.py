"""Stories that are large, or hard to show, for the tests of the report."""

from tests.support.story import Story

MARKUP = (
    "<img src=x onerror=\"document.title='ran'\"></style></title><script>document.title='ran'</script>&lt;"
)
CONTROLS = "\x00\x1b[31m\x7f\x85\u202e\u2066\u2028"


def relay(agents, handoffs):
    """A lead that delegates to each of the others in turn. The 20th brief has its amount retyped."""
    loads = [f"LD-{7000 + 13 * n}" for n in range(handoffs // 2)]
    lead = Story(conversation="night-shift").agent("dispatch", "Book tonight's loads. The toll is $4,310.00.")
    lead.tool("list_loads", {}, {"loads": loads})
    for n, load in enumerate(loads):
        toll = " The toll is $431.00." if n == 19 else ""
        depot = lead.delegate(f"depot_{n % (agents - 1) + 1:02}", f"Book load {load}.{toll}")
        depot.tool(
            "book_slot", {"load": load, **({"toll": 431.0} if toll else {})}, {"slot": f"SL-{900 + n}7"}
        )
        depot.say(f"Load {load} has slot SL-{900 + n}7.")
    return lead.say("Every load is booked.").story


def sound(**options):
    desk = Story(**options).agent("desk", "Pay the glazier $480.00.")
    desk.delegate("clerk", "Pay the glazier $480.00.").tool("submit_entry", {"amount": 480.0}).say("Entered.")
    return desk.say("It is in.").story


def unruly(conversation=MARKUP + CONTROLS):
    """A `value_changed`, with markup, controls and an unbroken string wherever a trace can put text."""
    aside = f"{MARKUP} {CONTROLS} {'W' * 3000}"
    desk = Story(conversation=conversation).agent(CONTROLS + MARKUP, f"Pay the roofer $1,250.00. {aside}")
    clerk = desk.delegate("<b>clerk</b>" + "W" * 150, f"Pay the roofer $125.00. {aside}")
    clerk.tool("submit_" + MARKUP, {"amount": 125.0, MARKUP: aside}, '{"note": "half \\ud83d a pair"}').say(
        aside
    )
    return desk.say(aside).story
