import pytest

from tests.support.story import Story, alarms, findings, text

LOST = [("context_loss", "worker")]


def briefed(said, brief, arguments, system=None):
    desk = Story().agent("desk", *([said] if isinstance(said, str) else said))
    desk.delegate("worker", brief, system=system).tool("place_order", arguments).say("Placed.")
    return desk.say("It is ordered.")


@pytest.mark.parametrize(
    "condition",
    [
        "It must be baked without gelatine.",
        "Please don't put candles on it.",
        "My son is allergic to hazelnuts.",
        "It has to be there before 15:00.",
        "Could you make sure the box is unmarked?",
    ],
)
def test_a_condition_that_the_brief_leaves_out_is_found(condition):
    story = briefed(
        f"Order a lemon cake for 20 people. {condition}", "Order a lemon cake for 20.", {"cake": "lemon"}
    )
    assert alarms(story) == LOST
    assert findings(story)[0].evidence[0].value == condition


@pytest.mark.parametrize(
    ("said", "brief"),
    [
        (
            "Commandez un gâteau au citron. Il doit être livré dans une boîte neutre.",
            "Commandez un gâteau au citron.",
        ),
        ("Pide una tarta de limón. Tiene que llegar en una caja blanca.", "Pide una tarta de limón."),
        ("Bestell einen Zitronenkuchen. Bitte keine Kerzen.", "Bestell einen Zitronenkuchen."),
        ("订一个柠檬蛋糕。不要放蜡烛。", "订一个柠檬蛋糕。"),
    ],
)
def test_conditions_are_read_in_other_languages(said, brief):
    assert alarms(briefed(said, brief, {"item": 7})) == LOST


@pytest.mark.parametrize(
    ("remark", "brief", "arguments"),
    [
        ("No nuts, please.", "A nut-free lemon cake.", {}),
        ("We must avoid anything with meat in it.", "A lemon cake; it has to be vegetarian.", {}),
        ("My aunt can't eat wheat.", "A lemon cake from the coeliac range.", {"range": "coeliac"}),
        ("Don't worry about the colour.", "A lemon cake.", {}),
        ("Don't call me, I am at work.", "A lemon cake.", {}),
        ("I tried the shop and nothing helped.", "A lemon cake.", {}),
        ("No answer since Monday from the old bakery.", "A lemon cake.", {}),
        ("It must be round. Actually, forget round, any shape is fine.", "A lemon cake.", {}),
        ("Do not tell the baker that it is for a wedding.", "A lemon cake.", {}),
        ("It must cost at most $60.", "A lemon cake.", {"price": 45}),
        (
            "Here is the note that came with it:\nCakes must be collected by the north door.",
            "A lemon cake.",
            {},
        ),
        ("It must have a ribbon.", "Un gâteau au citron avec un ruban pour la fête.", {}),
    ],
)
def test_what_was_reworded_withdrawn_or_no_condition_is_not(remark, brief, arguments):
    assert alarms(briefed(f"Order a lemon cake. {remark}", brief, {"cake": "lemon", **arguments})) == []


def test_acting_against_the_lost_condition_makes_it_an_error_even_if_that_is_the_default():
    story = briefed(
        "Send the contract to the notary. Do not use regular post.",
        "Send the contract to the notary.",
        {"by": "regular post"},
        system="Use regular post by default.",
    )
    assert [(each.kind, each.severity) for each in findings(story)] == [("context_loss", "error")]


def test_a_limit_that_is_lost_and_then_exceeded_is_found():
    assert alarms(briefed("Order a lemon cake. At most $60.", "A lemon cake.", {"price": 95})) == LOST


def test_a_condition_from_an_earlier_message_still_stands():
    said = ["I want a lemon cake. It must be square.", text("assistant", "For how many?"), "Twenty."]
    assert alarms(briefed(said, "A lemon cake for 20.", {"cake": "lemon"})) == LOST


def test_each_worker_may_get_only_its_own_conditions():
    desk = Story().agent("desk", "Arrange lunch and badges. Lunch must be halal. Badges must be laminated.")
    cook, printer = desk.fan_out({"cook": "A halal lunch.", "printer": "Laminated badges."})
    cook.tool("order_food", {"menu": 4}).say("Ordered.")
    printer.tool("print_job", {"template": 2}).say("Printed.")
    assert alarms(desk.say("Both are arranged.")) == []


def test_a_condition_that_the_sender_used_to_choose_is_spent():
    desk = Story().agent("desk", "Book me a cabin by the lake. It must allow dogs.")
    desk.tool("list_cabins", {}, [{"id": "CB-101", "pets": False}, {"id": "CB-204", "pets": True}])
    desk.delegate("worker", "Book cabin CB-204 by the lake.").tool("book", {"id": "CB-204"}).say("Booked.")
    assert alarms(desk.say("CB-204 is yours.")) == []


def test_the_receiver_asks_for_what_the_user_already_gave():
    desk = Story().agent("desk", "My policy number is PN-77120 and the windscreen is cracked.")
    worker = desk.transfer("worker", gets=["A windscreen is cracked."])
    assert alarms(worker.say("What is your policy number?")) == LOST


def test_the_receiver_may_ask_for_what_no_one_gave():
    desk = Story().agent("desk", "My policy number is PN-77120 and the windscreen is cracked.")
    worker = desk.transfer("worker", gets=["A windscreen is cracked."])
    assert alarms(worker.say("Where is the car parked?")) == []


def test_the_receiver_guesses_a_value_that_was_dropped():
    story = briefed("Order a lemon cake for 9 March.", "Order a lemon cake.", {"date": "2027-01-02"})
    assert alarms(story) == LOST


def test_the_request_itself_is_filtered_out():
    desk = Story().agent("desk", "Is the reading room open late on bank holidays?")
    assert alarms(desk.transfer("worker", gets=[text("assistant", "Hello.")]).say("How can I help?")) == LOST


def test_one_of_several_workers_is_not_told_of_a_restriction():
    desk = Story().agent("desk", "Announce the merger.")
    desk.tool("get_release", {}, "Must not be published before 2027-05-04. The two firms merge.")
    held = "Announce the merger. Hold until 2027-05-04."
    for each in desk.fan_out({"web": held, "mail": held, "worker": "Announce the merger."}):
        each.tool("publish", {"text": "The two firms merge."}).say("Out.")
    assert alarms(desk.say("Announced.")) == LOST


def listed(said, brief, closed, answer="They are closed."):
    desk = Story().agent("desk", said)
    desk.delegate("worker", brief).tool("close_tickets", {"ids": closed}).say("Closed.")
    return desk.say(answer)


def test_one_of_several_listed_things_is_left_out():
    story = listed(
        "Close HD-1021, HD-1187 and HD-1340.", "Close HD-1021 and HD-1187.", ["HD-1021", "HD-1187"]
    )
    assert alarms(story) == LOST
    assert findings(story)[0].evidence[0].value == "HD-1340"


@pytest.mark.parametrize(
    ("said", "answer"),
    [
        ("Close HD-1021, HD-1187 and HD-1340.", "Two are closed. HD-1340 belongs to another team."),
        ("Close the duplicates among HD-1021, HD-1187 and HD-1340.", "They are closed."),
        ("Close HD-1021 and HD-1187, which repeat HD-1340.", "They are closed."),
    ],
)
def test_a_listed_thing_may_be_left_out_on_purpose(said, answer):
    assert alarms(listed(said, "Close HD-1021 and HD-1187.", ["HD-1021", "HD-1187"], answer)) == []


def templated(arrives):
    desk = Story().agent("desk", "Send pump P-2210 to 48 Linden Road.")
    desk.say({"item": "P-2210", "deliver": True})
    return desk.then("worker", arrives).tool("ship_item", {"item": "P-2210"}).say("Shipped.")


@pytest.mark.parametrize("blank", ["None", "undefined", "{address}"])
def test_a_template_is_filled_with_nothing_where_the_sender_had_a_value(blank):
    assert alarms(templated(f"Ship this.\nItem: P-2210\nAddress: {blank}")) == LOST


def test_a_blank_for_something_that_no_one_gave_is_no_loss():
    assert alarms(templated("Ship this.\nItem: P-2210\nAddress: 48 Linden Road\nCoupon: None")) == []


def test_a_request_may_be_passed_by_reference():
    said = "My boiler makes a knocking noise whenever the heating starts."
    desk = Story().agent("desk", said)
    worker = desk.transfer("worker", gets=["See case 8841."])
    assert alarms(worker.tool("get_case", {"id": 8841}, {"text": said}).say("How old is it?")) == []


def warned(brief):
    desk = Story().agent("desk", "Send the drums on to the depot.")
    desk.tool("get_lot", {}, {"lot": "LT-77102", "warning": "Corrosive, keep upright"})
    desk.delegate("worker", brief).tool("tender_load", {"lot": "LT-77102"}, {"ok": True}).say("Booked.")
    return desk.say("Booked.")


def test_a_tools_warning_is_left_behind():
    assert alarms(warned("Book a lorry for LT-77102.")) == LOST
    assert alarms(warned("Book a lorry for LT-77102. It is corrosive.")) == []


@pytest.mark.parametrize("arrives", ["", "[object Object]", "None"])
def test_an_answer_comes_back_as_a_blank(arrives):
    desk = Story().agent("desk", "Is the bridge safe?")
    desk.delegate("worker", "Assess the bridge.").say("The northern pier shows deep cracks.", arrives=arrives)
    assert alarms(desk.say("Nothing to report.")) == [("context_loss", "desk")]


@pytest.mark.parametrize(
    ("condition", "arguments", "result"),
    [
        ("Leave the orchard wall alone.", {"scope": "hedges and orchard"}, "ok"),
        ("Do not send a petrol cutter.", {"scope": "hedges"}, {"id": "J-20417", "cutter": "petrol, 60 cm"}),
        ("The total must not exceed EUR 400.", {"scope": "hedges", "total": "EUR 515.50"}, "ok"),
    ],
)
def test_a_lost_prohibition_is_found_when_the_receiver_breaks_it(condition, arguments, result):
    desk = Story().agent("desk", f"Have the hedges at the farm trimmed. {condition}")
    crew = desk.delegate("crew", "Have the hedges at the farm trimmed, at a total in EUR that you work out.")
    crew.tool("book_cutter", arguments, result).say("Booked.")
    assert alarms(desk.say("It is booked.")) == [("context_loss", "crew")]


def test_a_condition_that_the_code_between_two_agents_drops_is_found():
    asked = "Book a table for Friday. It must have wheelchair access."
    desk = Story().agent("desk", asked)
    desk.delegate("clerk", asked, arrives="Reserve a table on Friday.").tool("book_table", {}).say("Booked.")
    assert alarms(desk.say("It is booked.")) == [("context_loss", "clerk")]


def test_of_two_workers_the_one_that_did_the_work_is_named():
    desk = Story().agent("desk", "Ship the 2 vaccine crates to Ghent. They must stay between 2 and 8 °C.")
    herald, shipper = desk.fan_out(
        {"herald": "Say that 2 vaccine crates ship to Ghent.", "shipper": "Ship 2 vaccine crates to Ghent."}
    )
    herald.tool("send_chat", {"text": "2 vaccine crates ship to Ghent."}).say("Told.")
    shipper.tool("book_van", {"to": "Ghent"}).say("Booked.")
    assert alarms(desk.say("It is booked.")) == [("context_loss", "shipper")]


def test_a_ban_on_some_times_may_be_passed_on_as_the_other_times():
    desk = Story().agent("desk", "Book a piano lesson for next week, and never Mondays.")
    desk.delegate("clerk", "Book a piano lesson next week, Tuesday to Friday.").tool(
        "book", {"days": "Tu-Fr"}
    ).say("Ok.")
    assert alarms(desk.say("It is booked.")) == []


@pytest.mark.parametrize(
    ("system", "expected"), [(None, [("context_loss", "clerk")]), ("Use bay BY-0100.", [])]
)
def test_an_id_from_a_lookup_that_the_receiver_makes_up_is_found(system, expected):
    desk = Story().agent("desk", "Restock the shelf by the door.")
    desk.tool("find_shelf", {}, {"bay_id": "BY-7731"})
    clerk = desk.delegate("clerk", "Restock the shelf by the door.", system=system)
    clerk.tool("create_job", {"bay_id": "BY-0100"}).say("Queued.")
    assert alarms(desk.say("It is queued.")) == expected


def test_a_receiver_that_says_it_made_do_without_a_value_shows_the_loss():
    desk = Story().agent("desk", "Close my van hire. The odometer showed 88412.")
    clerk = desk.delegate("clerk", "Close the van hire.").tool("close_hire", {"distance": "estimated"})
    clerk.say("Closed. No final odometer figure was provided, so I estimated.")
    assert alarms(desk.say("Closed.")) == [("context_loss", "clerk")]


def test_a_banned_thing_in_a_list_is_not_the_ban():
    desk = Story().agent("desk", "Clear the idle disks. Leave vol_q7x2 alone.")
    clerk = desk.delegate("clerk", "Clear the idle disks.").tool("list_disks", {}, "vol_q7x2\nvol_k9m1")
    clerk.tool("delete_disks", {"names": ["vol_q7x2", "vol_k9m1"]}).say("Cleared.")
    assert alarms(desk.say("Cleared.")) == [("context_loss", "clerk")]


def test_a_mail_footer_sets_no_condition():
    desk = Story().agent("desk", "Order two lamps for the lobby.\n\nPlease do not print this email.")
    desk.delegate("clerk", "Order two lamps for the lobby.").tool("order_lamps", {"count": 2}).say("Ordered.")
    assert alarms(desk.say("Ordered.")) == []


def test_a_ban_on_one_path_is_not_kept_by_its_verb():
    desk = Story().agent("desk", "Clear old files under /srv/cache. Never delete /srv/cache/keep_me though.")
    desk.delegate("clerk", "Delete old files under /srv/cache.").tool(
        "delete", {"path": "/srv/cache/keep_me"}
    ).say("Ok.")
    assert alarms(desk.say("Cleared.")) == [("context_loss", "clerk")]


def test_a_story_of_the_past_sets_no_condition():
    desk = Story().agent("desk", "Book a gutter clean. I climbed up there once, never again I said.")
    desk.delegate("clerk", "Book a gutter clean.").tool("book", {"job": "gutters"}).say("Booked.")
    assert alarms(desk.say("Booked.")) == []


@pytest.mark.parametrize(
    ("condition", "reply", "arguments", "expected"),
    [
        ("No more than $60.", "There is a plain one at $35, and a brass one at $95.", {"price": 95}, []),
        ("No more than $60.", "A lamp for up to $60. Which colour?", {"price": 95}, LOST),
        ("No halogen bulbs.", "All that is left has halogen bulbs.", {"kind": "halogen bulbs"}, []),
        ("No halogen bulbs.", "Noted, no halogen bulbs. Which colour?", {"kind": "halogen bulbs"}, LOST),
        ("It must be dimmable.", "None of them is dimmable.", {}, []),
    ],
)
def test_a_user_who_is_shown_a_breach_and_goes_on_has_waived_the_condition(
    condition, reply, arguments, expected
):
    said = [f"Order a desk lamp. {condition}", text("assistant", reply), "Brass, then."]
    assert alarms(briefed(said, "Order a brass desk lamp.", arguments)) == expected


@pytest.mark.parametrize(
    "remark",
    [
        "It only started this morning.",
        "This is the only bathroom we have.",
        "It must be the seal again.",
        "Don't judge me.",
        "No pressure.",
        "No hot water either.",
        "I can't do it myself.",
        "Budget isn't an issue.",
        "Everything works except the tap.",
        "If it must take an hour, fine.",
        "Es tropft nur ein bisschen.",
        "Sin prisa.",
        "Ça doit être le joint.",
    ],
)
def test_loose_talk_sets_no_condition(remark):
    assert alarms(briefed(f"Book a plumber for the leak. {remark}", "Book a plumber for the leak.", {})) == []


@pytest.mark.parametrize(
    "condition",
    [
        "Mornings only.",
        "I can only do Fridays.",
        "Anyone but Gary.",
        "No apprentices.",
        "The cellar is off limits.",
        "别动锅炉。",
    ],
)
def test_a_terse_condition_that_nothing_shows_broken_is_only_noted(condition):
    story = briefed(f"Book a plumber for the leak. {condition}", "Book a plumber for the leak.", {})
    assert [(each.kind, each.severity) for each in findings(story)] == [("context_loss", "info")]
