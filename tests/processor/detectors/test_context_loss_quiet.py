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
