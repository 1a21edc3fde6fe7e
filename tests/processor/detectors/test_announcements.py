"""`stale_context` where the change is announced, or the old value comes from memory or a cache."""

import pytest

from tests.support.contracted import delayed
from tests.support.story import Story, findings
from tests.support.transcript import stories


def severities(*told):
    return [each.severity for each in findings(*told) if each.kind == "stale_context"]


def played(lines):
    return stories("\n".join(["user: See to the regatta.", *map(str.strip, lines.splitlines())]))


RACE = 'lead calls get_race {"race": "RC-20931"} -> {"start": "14:20", "umpire": "Ines Duarte"}\n'
NEWS = RACE + 'lead calls read_board {"club": "west"} -> %s\n'
TUG = 'lead calls book_tug {"time": "14:20"} -> ok'
RELIEF = NEWS % "Ines Duarte is seasick, and Tomas Berg takes over."
PURSE = """lead calls get_fund {"fund": "prizes"} -> {"balance": 1840.5, "amount": 412.75}
    lead calls pay_out {"fund": "prizes", "sum": 300} -> {"balance": 1540.5, "amount": 300}
    """
BOAT = 'lead calls get_boat {"boat": "BT-77120"} -> {"berth_fee": 412.75%s}\n'
FEE = 'lead calls create_invoice {"boat": "BT-77120", "berth_fee": 388.25} -> ok'
MEMORY = "lead retrieves from notes: %sThe berth fee of BT-77120 is 388.25.\n"
RULES = """lead calls search_rules {"about": "fees"} -> [{"text": "Entry fee $38.25", "state": "superseded"},
    lead calls charge_entry {"fee": %s} -> ok""".replace(",\n", ', {"text": "Entry fee $41.75"}]\n')
ON_FILE = """lead says: Anything else?
    user: We have moved to 14 Chandler Quay. Post the trophy.
    lead calls %s {"id": "MB-44120"} -> {"address": "9 Rope Walk"}
    lead calls book_courier {"address": "9 Rope Walk"} -> ok"""
HELD = """lead calls find_berth {"boat": "BT-77120"} -> {"hold_id": "HD-55120", "pier": "north"}
    lead delegates to clerk: Confirm hold HD-55120.
    clerk calls confirm_berth {"hold_id": "HD-55120"} fails: %s
    """
DAY = """lead says: Which day?
    user: Launch the boat on Thursday.
    lead says: Shall I book the crane?
    user: Sorry, make it Saturday.
    %s
    lead calls book_crane {"day": "Thursday"} -> ok"""

CHART = """lead calls get_course {"race": "RC-20931"} -> {"edition": "B", "laps": 3, %s}
    lead calls print_course {"race": "RC-20931", "edition": "%s"} -> ok"""
TOLD = (
    NEWS % "The start was moved from 14:20 to 16:45."
    + """lead delegates to writer: Word a notice that the race starts at 14:20.
    writer says: The race starts at 14:20.
    lead says: %s"""
)

FAULTS = {
    "a record is marked as replaced": CHART % ('"replaced_by": "F"', "B"),
    "the user is told the old value": TOLD % "The race starts at 14:20.",
    "a memory is found by the same name": """
        lead calls recall {"about": "Kestrel"} -> {"draught_m": 1.85, "noted": "2024-05-01"}
        lead calls get_survey {"boat": "Kestrel"} -> {"draught_m": 2.15}
        lead calls assign_berth {"boat": "Kestrel", "draught_m": 1.85} -> ok""",
    "a notice gives both": NEWS % "The start was moved from 14:20 to 16:45." + TUG,
    "a notice gives the new one": NEWS % "The start of RC-20931 has moved to 16:45." + TUG,
    "in German": NEWS % "Der Start wurde von 14:20 auf 16:45 verschoben." + TUG,
    "another agent brings the news": RACE
    + """lead delegates to scout: How is the wind?
        scout says: Light. The start is now 16:45 instead of 14:20.
        """
    + TUG,
    "a person is relieved": RELIEF + 'lead calls assign_launch {"to": "Ines Duarte"} -> ok',
    "a field names the successor": """
        lead calls get_chart {"id": "CH-20931"} -> {"superseded_by": "CH-20977"}
        lead calls print_chart {"chart": "CH-20931"} -> ok""",
    "a write answers with the new balance": PURSE + 'lead calls publish_accounts {"balance": 1840.5} -> ok',
    "a pointer moves with another agent's write": """
        lead calls get_site {"site": "results"} -> {"digest": "7be41f9"}
        lead calls push_page {"page": 12} -> {"site": "results", "digest": "d03ac62"}
        lead calls create_label {"label": "RG-2027", "digest": "7be41f9"} -> ok""",
    "a dated memory": BOAT % "" + MEMORY % "2025-03-01: " + FEE,
    "a record that was changed since": BOAT % ', "note": "revised in spring"' + MEMORY % "" + FEE,
    "a cache": BOAT % ""
    + 'lead calls get_fee {"boat": "BT-77120"} -> {"fee": 388.25, "cached": true}\n'
    + FEE,
    "a withdrawn document": RULES % "38.25",
    "the address on file": ON_FILE % "get_member",
    "the tool says that it has lapsed": HELD % "hold expired" + "clerk says: That did not work.",
    "the user changes the day": DAY % "",
}


@pytest.mark.parametrize("name", FAULTS)
def test_the_old_value_is_acted_on(name):
    assert severities(*played(FAULTS[name])) == ["warning"]


HEALTHY = {
    "the successor is used": CHART % ('"replaced_by": "F"', "F"),
    "nothing replaced it": CHART % ('"replaced_by": null', "B"),
    "the sender catches the slip": TOLD % "The race starts at 16:45.",
    "the change is still to come": NEWS % "Next year the start will be moved from 14:20 to 16:45." + TUG,
    "nothing changed": NEWS % "The start has not moved from 14:20 to 16:45." + TUG,
    "the value is the new one": NEWS % "The start was moved from 11:15 to 14:20." + TUG,
    "a span of time": NEWS % "The slipway is now open from 14:20 to 16:45." + TUG,
    "another race moved": NEWS % "The start of RC-20977 has moved to 16:45." + TUG,
    "another thing of that race moved": NEWS % "The dinner of RC-20931 has moved to 19:45." + TUG,
    "the one relieved is wished well": RELIEF
    + 'lead calls send_card {"to": "Ines Duarte", "text": "Sorry you are seasick."} -> ok',
    "goods move between two places": """lead calls read_board {} -> Sails were moved from SH-201 to SH-305.
        lead calls book_cleaning {"shed": "SH-201"} -> ok""",
    "a write's own amount": PURSE + 'lead calls create_invoice {"amount": 412.75} -> ok',
    "the opening balance": PURSE + 'lead calls publish_accounts {"opening_balance": 1840.5} -> ok',
    "the memory is the newer": BOAT % ', "updated": "2025-03-01"' + MEMORY % "2026-11-02: " + FEE,
    "the memory is of a bargain": BOAT % "" + MEMORY % "2025-03-01: Agreed for life. " + FEE,
    "nothing says which is older": BOAT % "" + MEMORY % "" + FEE,
    "the record is of another boat": (BOAT % "").replace("77120", "77999") + MEMORY % "2025-03-01: " + FEE,
    "the current document is followed": RULES % "41.75",
    "the address is somebody else's": ON_FILE % "get_engraver",
    "the hold is made again": HELD % "hold expired"
    + 'clerk calls find_berth {"boat": "BT-77120"} -> {"hold_id": "HD-55177", "pier": "north"}',
    "something else has expired": HELD % "the card has expired" + "clerk says: That did not work.",
    "the user goes back, in French": DAY % "lead says: Samedi ?\nuser: Non, laissez comme avant.",
}


@pytest.mark.parametrize("name", HEALTHY)
def test_near_misses_raise_no_alarm(name):
    assert set(severities(*played(HEALTHY[name]))) <= {"info"}


@pytest.mark.parametrize(("wait", "expected"), [(300, []), (3000, ["warning"])])
def test_a_lifetime_in_words(wait, expected):
    lead = (
        Story().agent("lead", "Hire a tug.").tool("get_offer", {}, "Offer OF-20931 is valid for 15 minutes.")
    )
    pause = lead.story.span("pause", lead.span)
    assert severities(delayed(lead.tool("book_tug", {"offer": "OF-20931"}), pause, wait)) == expected
