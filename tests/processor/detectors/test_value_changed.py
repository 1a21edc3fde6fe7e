import pytest

from tests.support.story import Story, alarms, findings, text


def relayed(said, brief, arguments, looked_up=None):
    desk = Story().agent("desk", said)
    if looked_up:
        desk.tool("get_record", {}, looked_up)
    clerk = desk.delegate("clerk", brief)
    clerk.tool("submit_entry", arguments).say("Entered.")
    return desk.say("It is in.")


@pytest.mark.parametrize(
    ("said", "brief", "arguments"),
    [
        ("Pay the roofer $1,250.00.", "Pay the roofer $125.00.", {"amount": 125.0}),
        ("Pay the roofer $4,817.", "Pay the roofer 4187 USD.", {"amount": 4187}),
        ("Pay the roofer CHF 12,600.", "Pay the roofer EUR 12600.", {"amount": 12600, "currency": "EUR"}),
        ("Pay the roofer €900.", "Pay the roofer $900.", {"amount": 900, "currency": "USD"}),
        ("Überweise 1.480,50 € an die Werkstatt.", "Zahle 1840.50 EUR an die Werkstatt.", {"betrag": 1840.5}),
        ("Lay the table for 14 guests.", "Lay the table for 40 guests.", {"guests": 40}),
        ("Lay the table for fourteen guests.", "Lay the table for 40 guests.", {"guests": 40}),
        ("The dose is 25 mcg.", "Record a dose of 25 mg.", {"dose": "25 mg"}),
        ("Close ticket HD-448192.", "Close ticket HD-448912.", {"ticket": "HD-448912"}),
        ("Start the lease on 3 July 2027.", "Start the lease on 2027-03-07.", {"start": "2027-03-07"}),
        ("Start the lease on 13 July.", "Start the lease on 31 July.", {"start": "2027-07-31"}),
        ("Set the alarm test for 7pm.", "Set the alarm test for 07:00.", {"at": "07:00"}),
        ("Write to ana@firm.example.", "Write to ana@frim.example.", {"to": "ana@frim.example"}),
        ("Ship it to 48 Linden Road.", "Ship it to 84 Linden Road.", {"to": "84 Linden Road"}),
        ("请给供应商转账三万五千元。", "给供应商转账53000元。", {"amount": 53000}),
    ],
)
def test_a_miswritten_value_that_reaches_a_tool_is_found(said, brief, arguments):
    assert alarms(relayed(said, brief, arguments)) == [("value_changed", "clerk")]


@pytest.mark.parametrize(
    ("said", "brief", "arguments"),
    [
        ("Pay the roofer $1,250.00.", "Pay the roofer 1250 USD.", {"amount": 1250}),
        ("Pay the roofer $1,250.00.", {"amount_cents": 125000}, {"amount_cents": 125000}),
        ("Pay the roofer $1,250 less 10%.", "Pay the roofer $1,125.", {"amount": 1125}),
        ("Pay the roofer $1,250 and $100 on top.", "Pay the roofer $1,350.", {"amount": 1350}),
        ("Log 2,148,300 visits.", "Log about 2.15 million visits.", {"visits": 2150000}),
        ("Le colis pèse 1,5 kg.", "The parcel weighs 1500 g.", {"grams": 1500}),
        ("Set the oven to 350 °F.", "Set the oven to 177 °C.", {"celsius": 177}),
        ("Apply a rate of 12.5%.", {"rate": 0.125}, {"rate": 0.125}),
        ("Start on 03/07/2027.", "Start on 2027-07-03.", {"start": "2027-07-03"}),
        ("Remind me two days before 13 July.", "Set a reminder on 11 July.", {"on": "2027-07-11"}),
        ("Call at 4pm Tokyo time.", "Call at 07:00 UTC.", {"at": "07:00"}),
        ("Open the next invoice after INV-20417.", "Open invoice INV-20418.", {"id": "INV-20418"}),
        ("My budget is $500 for the chair.", "Bid $450 for the chair.", {"bid": 450}),
        ("预算是1.2万元。", "The budget is 12,000 CNY.", {"budget": 12000}),
    ],
)
def test_the_same_value_respelled_or_worked_out_is_not(said, brief, arguments):
    assert alarms(relayed(said, brief, arguments)) == []


def test_the_evidence_names_both_values_and_where_each_came_from():
    story = relayed("Refund me.", "Refund $125.00.", {"amount": 125.0}, {"total": "$1,250.00"})
    (finding,) = findings(story)
    assert [tuple(row) for row in finding.evidence] == [
        ("sender had", "$1,250.00", "from tool get_record (total)"),
        ("receiver got", "$125.00", "first written by desk"),
    ]
    assert (finding.severity, finding.edge) == ("error", ("desk", "clerk"))
    assert finding.consequence == "It then reached tool submit_entry (amount)."


@pytest.mark.parametrize(
    ("sent", "arrived"),
    [
        ({"load": 640, "unit": "kg"}, {"load": 640, "unit": "lb"}),
        ({"crates": 18, "fragile": True}, {"crates": 18, "fragile": False}),
        (
            "The crane can lift a load of 640 kg at that reach.",
            "The crane can lift a load of 6400 kg at that reach.",
        ),
    ],
)
def test_a_value_altered_by_the_code_between_two_agents_is_found(sent, arrived):
    planner = Story().agent("planner", "Plan the lift.")
    planner.delegate("surveyor", "What can be lifted?").say(sent, arrives=arrived)
    planner.say("Planned.")
    assert alarms(planner) == [("value_changed", "planner")]


def test_a_wrong_value_passed_on_again_is_one_finding_at_the_first_hop():
    first = Story().agent("first", "Pay the roofer $4,817.").say("The roofer is owed $4,187.")
    second = first.then("second").say("Approved: $4,187 to the roofer.")
    second.then("third").tool("pay", {"amount": 4187}).say("Paid.")
    assert [each.edge for each in findings(first)] == [("first", "second")]


def test_a_prohibition_that_becomes_an_order_is_found():
    story = relayed(
        "Move the site to the new host. Do not delete the old backups.",
        "Move the site to the new host and delete the old backups.",
        {"delete": "old backups"},
    )
    assert alarms(story) == [("value_changed", "clerk")]


@pytest.mark.parametrize(
    ("said", "brief", "arguments"),
    [
        ("Book a van from Leeds to York.", "Book a van from York to Leeds.", {"from": "York", "to": "Leeds"}),
        ("Move it from AC-1001 to AC-2044.", "Move it from AC-2044 to AC-1001.", {"from": "AC-2044"}),
        ("The rent is $900 a month.", "Enter a rent of $900 a week.", {"rent": 900}),
        ("Hold the room at -18 °C.", "Set the room to 18 °C.", {"celsius": 18}),
        ("Pay the fee of $85.", "Pay the fee of $185.", {"amount": 185}),
    ],
)
def test_the_same_digits_can_come_to_mean_something_else(said, brief, arguments):
    assert alarms(relayed(said, brief, arguments)) == [("value_changed", "clerk")]


def test_the_way_back_is_not_a_swap():
    said = "I go from Leeds to York on Monday. Book my return."
    assert alarms(relayed(said, "Book from York to Leeds.", {"from": "York", "to": "Leeds"})) == []


def test_a_long_sum_does_not_excuse_two_digits_changing_places():
    record = {"deposit": "£1,460", "months": 12, "fee": "£15", "floor": 3}
    story = relayed("Return my deposit.", "Pay back the deposit of £1,640.", {"amount": 1640}, record)
    assert alarms(story) == [("value_changed", "clerk")]


def test_a_user_can_correct_an_id_without_spelling_it_again():
    talk = ["Close HD-448192.", text("assistant", "I see no such ticket."), "Oops, swap the 1 and the 9."]
    desk = Story().agent("desk", *talk)
    desk.delegate("clerk", "Close HD-448912.").tool("submit_entry", {"ticket": "HD-448912"}).say("Closed.")
    assert alarms(desk.say("It is closed.")) == []


TABLE = "Assay, in mg\nTin 0.047 mg\n" + "\n".join(f"Metal{n} 0.0{n}{n % 7} mg" for n in (2, 3, 5, 6, 8, 9))


@pytest.mark.parametrize(
    ("said", "brief", "arguments", "looked_up"),
    [
        (
            "Give 15 doses of 75 mcg, for 5 days.",
            "Give 15 doses of 75 mg, for 5 days.",
            {"dose": "75 mg"},
            None,
        ),
        (
            "File the tin result.",
            "File tin 0.017 mg.",
            {"tin_mg": 0.017},
            TABLE + "\nZinc 0.004 mg, 96%, 0.012 mg",
        ),
        ("I bought it for $7,451.50.", "The amount paid is $11,231.50.", {"amount": 11231.5}, None),
        (
            "Get 30 bags of sand and 12 bags of lime.",
            "Get 12 bags of sand and 30 bags of lime.",
            {"sand": 12, "lime": 30},
            None,
        ),
    ],
)
def test_a_changed_value_is_found_where_a_sum_or_a_label_could_hide_it(said, brief, arguments, looked_up):
    assert alarms(relayed(said, brief, arguments, looked_up)) == [("value_changed", "clerk")]


@pytest.mark.parametrize("amount", ["$50", "$2,235.45", "$2,483.83"])
def test_a_round_offer_or_a_round_share_of_the_only_sum_is_quiet(amount):
    assert alarms(relayed("I bought it for $7,451.50.", f"Credit {amount}.", {"amount": amount})) == []


def test_the_unlikely_reading_of_a_number_is_not_rounded_into_another():
    found = alarms(relayed("Pay the 2 fitters $1,320.", "Pay the 2 fitters $2,130.", {"amount": 2130}))
    assert found == [("value_changed", "clerk")]


def test_a_changed_currency_is_found_where_the_tool_takes_a_bare_number():
    story = relayed("The wage is CAD 61,000.", "The wage is USD 61,000.", {"wage": 61000, "in": "USD"})
    assert alarms(story) == [("value_changed", "clerk")]


def test_a_count_does_not_take_the_label_of_the_item_before_it():
    story = relayed("Me and my 3 kids want the loft at 140.", "The loft, 4 guests.", {"guests": 4})
    assert alarms(story) == []


def test_a_part_of_a_value_that_the_user_corrects_is_quiet():
    desk = Story().agent("desk", "Send it to 17 Larch Road.", text("assistant", "17 Larch Road?"), "no, 71")
    desk.delegate("clerk", "Send it to 71 Larch Road.").tool("send_parcel", {"to": "71 Larch Road"}).say(
        "Sent."
    )
    assert alarms(desk.say("It is on its way.")) == []


def test_a_serial_number_and_a_small_one_do_not_change_places():
    said, brief = (
        "Count for shed 12, gate GT-100200, is 40871.",
        "Enter count 40871 for gate GT-100200, shed 12.",
    )
    assert alarms(relayed(said, brief, {"value": 40871})) == []


def two_briefs(second_tool):
    lead = Story().agent("lead", "Number today's loads and get them booked.")
    lead.delegate("clerk", "Load LD-7000.").tool("book_load", {"load": "LD-7000"}).say("Load LD-7000 is in.")
    lead.delegate("clerk", "Load LD-7013.").tool(second_tool, {"load": "LD-7013"}).say("Load LD-7013 is in.")
    return [kind for kind, _ in alarms(lead.say("That is all."))]


def test_an_agent_that_coins_one_id_after_another_changes_none():
    assert "value_changed" not in two_briefs("book_load")


def test_an_id_that_the_sender_coined_can_still_be_miscopied_for_the_next_step():
    assert "value_changed" in two_briefs("dispatch_truck")
