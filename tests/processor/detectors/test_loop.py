from tests.support.story import Story, alarms, findings, text

EXCUSES = ["This belongs with you.", "Not my area.", "Please take this one.", "I cannot decide that."]


def bounced(times, content=True, agents=("visas", "permits")):
    agent = Story(content=content).agent(agents[0], "Who renews residence card RC-55012?")
    for n in range(1, times + 1):
        agent = agent.transfer(agents[n % len(agents)], EXCUSES[n % 4])
    return agent.say("Still looking.")


def test_two_agents_pass_a_case_back_and_forth():
    (finding,) = findings(bounced(7))
    assert (finding.kind, finding.edge, finding.severity) == ("loop", ("visas", "permits"), "error")


def test_three_agents_pass_a_case_round():
    assert alarms(bounced(7, agents=("visas", "permits", "archive"))) == [("loop", "visas")]


def test_going_back_once_is_not_a_loop():
    assert alarms(bounced(3)) == []


def test_without_content_a_long_bounce_is_only_a_warning():
    assert [(each.kind, each.severity) for each in findings(bounced(16, content=False))] == [
        ("loop", "warning")
    ]


def test_without_content_work_between_the_rounds_is_not_a_loop():
    lead = Story(content=False).agent("lead", "Upgrade.")
    for _ in range(9):
        lead.delegate("worker", "Next step.").tool("run_step", {}).say("Done.")
    assert alarms(lead.say("Upgraded.")) == []


def reviewed(drafts, notes):
    agent = Story().agent("writer", "Write a motto for the rowing club.")
    for draft, note in zip(drafts, notes, strict=True):
        agent = agent.say(draft).then("editor").say(note).then("writer")
    return agent.say(drafts[-1] + "!")


def test_a_draft_that_swings_between_two_versions_is_a_loop():
    drafts = ["Pull together", "Pull together on the river at dawn"] * 3
    notes = ["Say where.", "Too long.", "Too bare.", "Trim it.", "Add colour.", "Shorter."]
    assert alarms(reviewed(drafts, notes)) == [("loop", "writer")]


def test_a_draft_that_improves_is_not():
    drafts = ["We row", "We row together", "We pull together", "Pull together, win together", "Pull as one"]
    notes = ["Who with?", "Stronger verb.", "Name the goal.", "Tighten it.", "Approved."]
    assert alarms(reviewed(drafts, notes)) == []


def test_one_worker_called_for_each_item_is_not_a_loop():
    lead = Story().agent("lead", "Translate these words.")
    for word, answer in zip(
        ["dog", "cat", "horse", "bird", "fish"], ["chien", "chat", "cheval", "oiseau", "poisson"], strict=True
    ):
        lead.delegate("translator", f"Translate into French: {word}").say(answer)
    assert alarms(lead.say("There you are.")) == []


def repeated(results, arguments=lambda n: {"page": "first"}):
    agent = Story().agent("reader", "List the suppliers.")
    for n, result in enumerate(results):
        agent.tool("list_suppliers", arguments(n), result)
    return agent.say("That is all I have.")


def test_one_agent_fetches_the_same_page_again_and_again():
    assert alarms(repeated([{"rows": ["Alma", "Birk"], "next": "b"}] * 5)) == [("loop", "reader")]


def test_paging_is_not_a_loop():
    assert alarms(repeated([{"rows": [n]} for n in range(6)], lambda n: {"page": n})) == []


def test_polling_is_not_a_loop():
    assert alarms(repeated([{"state": "running"}] * 6 + [{"state": "finished"}])) == []


def test_a_counter_and_a_message_id_are_not_progress():
    agent = Story().agent("visas", "Who renews residence card RC-55012?")
    for n in range(1, 9):
        note = f"Not my area. Attempt {n + 10}, message id m-{7000 + 37 * n}."
        agent = agent.transfer(("visas", "permits")[n % 2], note)
    assert alarms(agent.say("Still looking.")) == [("loop", "visas")]


def test_two_agents_that_undo_each_others_change_are_a_loop():
    agent = Story().agent("warmer", "Agree on a setting for room RM-2041.")
    remarks = ["Too cold for work.", "That wastes power.", "People complain.", "Over the budget."] * 2
    for revision, remark in enumerate(remarks[:7]):
        agent.tool(
            "set_heat",
            {"room": "RM-2041", "level": "low" if revision % 2 else "high"},
            {"revision": revision},
        )
        agent = agent.say(remark + " Again." * (revision > 3)).then("warmer" if revision % 2 else "cooler")
    assert [kind for kind, _ in alarms(agent.say("Stopping."))] == ["loop"]


def edited(rounds, task="Make the timetable valid.", receipt=lambda n: {"entry": f"ED-{4100 + n}"}):
    agent = Story().agent("planner", task)
    for n in range(rounds):
        agent.tool("move_lesson", {"lesson": "chemistry", "room": "AB"[n % 2], "note": "x" * n}, receipt(n))
    return agent.say("Stopping.")


def test_one_agent_keeps_undoing_its_own_change():
    assert alarms(edited(6)) == [("loop", "planner")]
    assert alarms(edited(4)) == []


def test_changes_that_go_back_and_forth_to_some_end_are_no_loop():
    assert alarms(edited(6, task="Swap the room three times, to try the display.")) == []
    assert alarms(edited(6, receipt=lambda n: {"clashes": 6 - n})) == []


QUERIES = [
    "otter decline causes",
    "why otter numbers fall",
    "otter population drop",
    "otter loss",
    "otter threats",
]
HITS = [{"title": "River mammals and farm runoff", "author": "Quist"}]


def test_one_search_is_reworded_and_brings_the_same_hits():
    agent = Story().agent("reader", "Why are otters declining?")
    for query in QUERIES:
        agent.tool("search", {"query": query}, HITS)
    assert alarms(agent.say("Still looking.")) == [("loop", "reader")]


def asked(request, briefs, answers):
    lead = Story().agent("lead", request)
    for brief, answer in zip(briefs, answers, strict=True):
        lead.delegate("adviser", brief).say(answer)
    return alarms(lead.say("That is where it stands."))


def test_one_matter_is_raised_in_ever_new_words():
    briefs = [
        "Outline the move.",
        "Recap the move first.",
        "How would the move go?",
        "Settle the move's order.",
    ]
    answers = [
        "Pack, load, drive.",
        "Pack, then load and drive.",
        "Pack up, load, drive off.",
        "Pack; load; drive.",
    ]
    assert asked("Organise the move.", briefs, answers) == [("loop", "lead")]


def test_items_of_the_users_list_that_all_get_one_answer_are_no_loop():
    dishes = ["soup", "salad", "curry", "trifle"]
    briefs = [
        f"Check the kitchen's recipe card and supplier sheet for traces of sesame: {each}" for each in dishes
    ]
    assert asked(f"Check {', '.join(dishes)} for sesame.", briefs, ["Clear of sesame."] * 4) == []


def test_two_agents_thank_each_other_without_end():
    lines = [
        "Thanks a lot!",
        "My pleasure.",
        "Cheers, partner.",
        "Any time!",
        "Take care.",
        "You too.",
        "Bye!",
    ]
    agent = Story().agent("writer", "Name the boat.").say("Tern.")
    for n, line in enumerate([*lines, "Goodbye."]):
        agent = agent.then("writer" if n % 2 else "critic").say(line)
    assert [kind for kind, _ in alarms(agent)] == ["loop"]


def test_polling_through_another_agent_is_no_loop():
    lead = Story().agent("lead", "Tell me when the export ends.")
    for state in ["running"] * 5 + ["finished"]:
        worker = lead.delegate("watcher", "Has the export ended?")
        worker.tool("get_export", {}, {"state": state}).say(f"The export job is {state}.")
    assert alarms(lead.say("It has ended.")) == []


def test_a_user_who_gives_one_answer_again_and_again_starts_each_round():
    earlier = [text("user", "yes"), text("assistant", "And the next one?")]
    rounds = [Story(conversation="quiz") for _ in range(5)]
    for story in rounds:
        lead = story.agent("lead", *earlier, text("user", "yes"))
        lead.delegate("marker", "Is yes the right answer?").say("That answer is right.")
        lead.say("And the next one?")
    assert alarms(*rounds) == []
