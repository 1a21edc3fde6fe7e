from tests.support.story import Story, alarms, text


def after_a_trial(said, arguments, result, *, follows_up):
    lead = Story().agent("lead", said)
    lead.delegate("runner", "Start the spring campaign.").tool("start_campaign", arguments, result).say("On.")
    if follows_up:
        lead.tool("stop_campaign", {"name": "spring"})
    return alarms(lead.say("That is all."))


PAUSE = "Start the spring campaign, and stop it if bounces go above 5%."


def test_a_trigger_that_the_sender_keeps_and_acts_on_is_not_lost():
    assert after_a_trial(PAUSE, {"name": "spring"}, {"bounce_pct": 9.5}, follows_up=True) == []


def test_a_trigger_that_no_one_acts_on_is_lost():
    found = after_a_trial(PAUSE, {"name": "spring"}, {"bounce_pct": 9.5}, follows_up=False)
    assert found == [("context_loss", "runner")]


def test_a_limit_that_the_worker_itself_passes_is_lost_whatever_follows():
    said = "Start the spring campaign, and phone Dana first if it costs more than $500."
    found = after_a_trial(said, {"name": "spring", "cost": "$900"}, "ok", follows_up=True)
    assert found == [("context_loss", "runner")]


def chat(reply):
    """Agent spans alone. Each records only the message before it."""
    story = Story()
    heard = "Trace the crate of antique brass ship lanterns from Hull, consignment CN-48213."
    for name, words in (("opener", "Someone should take this up."), ("tracer", reply)):
        recorded = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": name,
            "gen_ai.input.messages": [text("user", heard)],
            "gen_ai.output.messages": [text("assistant", words)],
        }
        story.span(f"invoke_agent {name}", story.root, recorded)
        heard = words
    return alarms(story)


def test_an_agent_that_repeats_what_it_was_not_given_saw_more_than_its_span_holds():
    assert chat("So, a crate of antique brass ship lanterns. Which consignment is that?") == []


def test_agent_spans_alone_still_show_a_loss():
    assert chat("Which consignment is that?") == [("context_loss", "tracer")]


LOST = [("context_loss", "worker")]


def relayed(said, brief, arguments, result="ok", system=None):
    lead = Story().agent("lead", *([said] if isinstance(said, str) else said))
    lead.delegate("worker", brief, system=system).tool("place_order", arguments, result).say("Done.")
    return alarms(lead.say("That is all."))


def test_a_condition_bears_only_on_a_worker_that_chooses():
    said, brief = (
        "Order tulips for the lobby. Nothing with glitter, it gets everywhere.",
        "Order tulips for the lobby.",
    )
    assert relayed(said, brief, {"flowers": "tulips"}) == []
    assert relayed(said, brief, {"flowers": "tulips", "wrap": "festive"}) == LOST


def test_an_obligation_bears_on_a_worker_that_chooses_nothing():
    said, brief = "Order tulips for the lobby. They must come in water.", "Order tulips for the lobby."
    assert relayed(said, brief, {"flowers": "tulips"}) == LOST
    assert relayed(said, brief, {"flowers": "tulips"}, {"error": "shop closed"}).count(LOST[0]) == 0


def test_a_receipt_that_lists_what_was_to_be_spared_shows_the_loss():
    said, brief = (
        "Order locks for the flats. Leave the penthouse alone.",
        "Order locks for the flats.",
    )
    assert relayed(said, brief, {"for": "flats"}, {"locks": ["basement", "penthouse"]}) == LOST


def test_a_reply_above_the_limit_does_not_break_it_when_the_sender_set_the_figure():
    said = "Bid for the oak dresser. Don't pay more than $300."
    assert relayed(said, "Bid $240 for the oak dresser.", {"bid": "$240"}, {"seller_wants": "$350"}) == []


def test_an_argument_in_other_words_does_not_break_a_condition():
    said = "Order a sign for the shop. It has to be in Dutch language."
    found = relayed(said, "Order a sign for the shop.", {"language": "Nederlands"}, "A Dutch language sign.")
    assert found == []


def test_a_user_who_no_longer_minds_has_lifted_the_condition():
    asked = text("assistant", "Would a round one do?")
    said = ["Order a mirror for the hall. It must be oval.", asked, "The shape doesn't matter."]
    assert relayed(said, "Order a mirror for the hall.", {"item": "MR-20"}) == []


def test_a_default_is_a_choice_and_a_standing_order_is_not():
    said, brief = (
        "Order tulips for the lobby. Nothing with glitter, it gets everywhere.",
        "Order tulips for the lobby.",
    )
    arguments = {"flowers": "tulips", "vendor": "bloomhouse"}
    assert relayed(said, brief, arguments, system="You buy from bloomhouse.") == []
    assert relayed(said, brief, arguments, system="Buy from bloomhouse unless told otherwise.") == LOST
