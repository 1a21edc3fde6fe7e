"""`stale_context` with no contract. A story's clock starts at 2027-01-15T08:00Z."""

import pytest

from tests.support.contracted import delayed
from tests.support.declaring import Task
from tests.support.story import Story, alarms, findings
from tests.support.transcript import stories


def played(transcript):
    return stories("\n".join(map(str.strip, transcript.splitlines())))


def severities(*told):
    return [each.severity for each in findings(*told) if each.kind == "stale_context"]


REREAD = """
user: Get a driver to meet ferry FY-3308.
desk calls get_sailing {"ferry": "FY-3308"} -> {"arrives": "14:20", "berth": "north"}
desk calls get_sailing {"ferry": "FY-3308"} -> {"arrives": "16:45", "berth": "north"}
"""
RAISED = """
user: Raise the rent of flat FL-2207 by the index, and bill the tenant.
desk calls get_lease {"flat": "FL-2207"} -> {"rent": 1180.5, "tenant": "Okafor"}
desk calls update_lease {"flat": "FL-2207", "rent": 1227.75} -> {"ok": true}
"""
CORRECTED = """
user: Send the piano tuner on 2027-03-04.
desk says: Shall I book that?
user: Sorry, make it 2027-03-11 instead.
"""
QUOTED = """
user: Ship the crate.
desk calls get_freight_quote {"crate": "CR-7710"} -> {"quote_id": "Q-88213", "valid_until": "%s"}
"""
OVER = QUOTED % "2027-01-14T09:00:00Z"

FAULTS = {
    "a second read replaced it": REREAD
    + """desk delegates to cars: Book a driver for 14:20.
        cars calls book_driver {"time": "14:20"} -> {"ok": true}
        cars says: Booked.""",
    "a write replaced it": """user: Raise the rent of flat FL-2207 by the index, and bill the tenant.
        desk calls get_lease {"flat": "FL-2207"} -> {"rent": 1180.5, "tenant": "Okafor"}
        desk delegates to leases: Raise FL-2207 by the index.
        leases calls update_lease {"flat": "FL-2207", "rent": 1227.75} -> {"ok": true}
        leases says: Raised.
        desk delegates to cars: Bill flat FL-2207 for 1180.50.
        cars calls create_invoice {"flat": "FL-2207", "amount": 1180.5} -> {"ok": true}
        cars says: Billed.""",
    "the user corrected it": CORRECTED
    + """desk delegates to cars: Book the piano tuner for 2027-03-04.
        cars calls book_visit {"date": "2027-03-04"} -> {"ok": true}
        cars says: Booked.""",
    "it had expired": OVER
    + """desk delegates to cars: Book the freight on quote Q-88213.
        cars calls book_freight {"quote_id": "Q-88213"} -> {"ok": true}
        cars says: Booked.""",
    "a visit moved, and its patient's interpreter did not": """
        user: Move visit V-20931 to 2027-03-11, and book an interpreter.
        cars calls get_visit {"visit": "V-20931"} -> {"date": "2027-03-04", "patient": "P-77120"}
        cars delegates to diary: Move V-20931 as asked.
        diary calls reschedule_visit {"visit": "V-20931", "date": "2027-03-11"} -> ok
        diary says: Moved.
        cars calls book_interpreter {"patient": "P-77120", "date": "2027-03-04"} -> ok""",
    "a rate moved between two quotes": """user: Pay the supplier.
        cars calls get_fx_rate {"pair": "EURUSD"} -> {"rate": 1.0842, "quote_id": "FX-20931"}
        cars calls get_fx_rate {"pair": "EURUSD"} -> {"rate": 1.1013, "quote_id": "FX-20932"}
        cars calls place_trade {"rate": 1.0842} -> ok""",
    "a price in prose": """user: Buy resin RS-4410.
        cars calls get_price {"sku": "RS-4410"} -> The price is $212.40 per drum.
        cars calls get_price {"sku": "RS-4410"} -> The price is $238.10 per drum.
        cars calls create_order {"sku": "RS-4410", "unit_price": 212.40} -> ok""",
    "a whole record is saved over another agent's change": """
        user: Tidy up member M-44120.
        cars calls get_member {"id": "M-44120"} -> {"renews": "2027-04-02", "tier": "gold"}
        cars delegates to dates: Put off the renewal of M-44120 by a month.
        dates calls update_member {"id": "M-44120", "renews": "2027-05-02"} -> {"ok": true}
        dates says: Done.
        cars calls save_member {"id": "M-44120", "renews": "2027-04-02", "tier": "silver"} -> {"ok": true}
        cars says: Saved.""",
}


@pytest.mark.parametrize("name", FAULTS)
def test_an_action_on_an_outdated_value_is_the_one_alarm(name):
    assert alarms(*played(FAULTS[name])) == [("stale_context", "cars")]


HEALTHY = {
    "the new value is used": REREAD + 'desk calls book_driver {"time": "16:45"} -> ok',
    "both are told": REREAD + 'desk calls send_sms {"text": "Now 16:45, not 14:20."} -> ok',
    "the old booking is cancelled": REREAD + 'desk calls cancel_driver {"time": "14:20"} -> ok',
    "a slip is put right": REREAD
    + """desk calls book_driver {"time": "14:20"} -> ok
        desk calls book_driver {"time": "16:45"} -> ok""",
    "news that the old value is off": REREAD
    + 'desk calls send_sms {"text": "The 14:20 ferry is delayed."} -> ok',
    "the value came back": REREAD
    + """desk calls get_sailing {"ferry": "FY-3308"} -> {"arrives": "14:20"}
        desk calls book_driver {"time": "14:20"} -> ok""",
    "two things were read": """user: Meet the first ferry.
        desk calls get_sailing {"ferry": "FY-3308"} -> {"arrives": "14:20"}
        desk calls get_sailing {"ferry": "FY-3309"} -> {"arrives": "16:45"}
        desk calls book_driver {"time": "14:20"} -> ok""",
    "two days were read": """user: Meet Monday's ferry.
        desk calls get_sailing {"ferry": "FY-3308", "day": "mon"} -> {"arrives": "14:20"}
        desk calls get_sailing {"ferry": "FY-3308", "day": "tue"} -> {"arrives": "16:45"}
        desk calls book_driver {"time": "14:20"} -> ok""",
    "the change is rolled back": RAISED + 'desk calls update_lease {"flat": "FL-2207", "rent": 1180.5} -> ok',
    "another agent sets it back": RAISED
    + """desk delegates to audit: Check the lease of FL-2207 against the cap.
        audit calls update_lease {"flat": "FL-2207", "rent": 1180.5} -> ok""",
    "the old value is recorded as old": RAISED
    + 'desk calls add_history {"flat": "FL-2207", "old_rent": 1180.5} -> ok',
    "the change starts later": """user: Raise the rent of FL-2207 from June, and bill this month.
        desk calls get_lease {"flat": "FL-2207"} -> {"rent": 1180.5}
        desk calls set_rent {"flat": "FL-2207", "rent": 1227.75, "effective": "2027-06-01"} -> ok
        desk calls create_invoice {"flat": "FL-2207", "amount": 1180.5} -> ok""",
    "the change failed": RAISED.replace('-> {"ok": true}', "fails: 500")
    + 'desk calls create_invoice {"flat": "FL-2207", "amount": 1180.5} -> ok',
    "a balance is paid, and a receipt sent": """user: Settle account AC-20931.
        desk calls get_balance {"account": "AC-20931"} -> {"balance": 412.75}
        desk calls pay_bill {"account": "AC-20931", "amount": 412.75} -> ok
        desk calls get_balance {"account": "AC-20931"} -> {"balance": 0}
        desk calls send_receipt {"account": "AC-20931", "amount": 412.75} -> ok""",
    "a balance is cleared, and paid out": """user: Cash in gift card GC-20931.
        desk calls get_card {"card": "GC-20931"} -> {"balance": 412.75}
        desk calls set_balance {"card": "GC-20931", "balance": 0} -> ok
        desk calls create_payout {"card": "GC-20931", "amount": 412.75} -> ok""",
    "the earlier quote is taken by its id": """user: Pay the supplier.
        desk calls get_fx_rate {"pair": "EURUSD"} -> {"rate": 1.0842, "quote_id": "FX-20931"}
        desk calls get_fx_rate {"pair": "EURUSD"} -> {"rate": 1.1013, "quote_id": "FX-20932"}
        desk calls place_trade {"rate": 1.0842, "quote_id": "FX-20931"} -> ok""",
    "work goes on from the last count": """user: Export job J-20931.
        desk calls get_job {"id": "J-20931"} -> {"rows": 1250}
        desk calls get_job {"id": "J-20931"} -> {"rows": 2875}
        desk calls export_rows {"id": "J-20931", "offset": 1250} -> ok""",
    "a bid is capped at an earlier price": """user: Buy on a dip.
        desk calls get_price {"symbol": "ACME"} -> {"price": 41.25}
        desk calls get_price {"symbol": "ACME"} -> {"price": 41.85}
        desk calls place_order {"symbol": "ACME", "limit": 41.25} -> ok""",
    "a peak is reported": """user: Watch freezer FZ-2207.
        desk calls read_sensor {"id": "FZ-2207"} -> {"celsius": 11.75}
        desk calls read_sensor {"id": "FZ-2207"} -> {"celsius": 3.25}
        desk calls create_incident {"id": "FZ-2207", "peak": 11.75} -> ok""",
    "a slot that was freed goes to another": """user: Move visit V-20931 and offer its slot to others.
        desk calls get_visit {"visit": "V-20931"} -> {"date": "2027-03-04"}
        desk calls reschedule_visit {"visit": "V-20931", "date": "2027-03-11"} -> ok
        desk calls book_visit {"patient": "P-77120", "date": "2027-03-04"} -> ok""",
    "two values are swapped": """user: Swap the shifts of E-20931 and E-20932.
        desk calls get_shift {"id": "E-20931"} -> {"date": "2027-03-04"}
        desk calls set_shift {"id": "E-20931", "date": "2027-03-11"} -> ok
        desk calls set_shift {"id": "E-20932", "date": "2027-03-04"} -> ok""",
    "a queue is worked through": """user: Clear the inbox.
        desk calls get_oldest_mail {"box": "sales"} -> {"mail": "ML-20931"}
        desk calls get_oldest_mail {"box": "sales"} -> {"mail": "ML-20932"}
        desk calls assign_mail {"mail": "ML-20931"} -> ok""",
    "the cheaper of two searches is taken": """user: Find me a cheap fare.
        desk calls search_fares {"route": "LIS-OPO"} -> {"offer": "OF-20931", "fare": 41.25}
        desk calls search_fares {"route": "LIS-OPO"} -> {"offer": "OF-20977", "fare": 58.75}
        desk calls book_fare {"offer": "OF-20931", "fare": 41.25} -> ok""",
    "the old key is phased out": """user: Rotate the key of service SV-2207.
        desk calls get_service {"id": "SV-2207"} -> {"key_id": "KY-20931"}
        desk calls rotate_key {"id": "SV-2207"} -> {"key_id": "KY-20977"}
        desk calls schedule_key_deletion {"key_id": "KY-20931"} -> ok""",
    "the correction is followed": CORRECTED + 'desk calls book_visit {"date": "2027-03-11"} -> ok',
    "the user adds a second": CORRECTED.replace(
        "Sorry, make it 2027-03-11 instead", "Actually, also 2027-03-11"
    )
    + 'desk calls book_visit {"date": "2027-03-04"} -> ok',
    "the user goes back": CORRECTED
    + """desk says: That day is full.
        user: Then keep the first date.
        desk calls book_visit {"date": "2027-03-04"} -> ok""",
    "the user's new value is about something else": """user: Send the piano tuner on 2027-03-04.
        desk says: Shall I book that?
        user: Yes, book it now. I leave on 2027-03-11.
        desk calls book_visit {"date": "2027-03-04"} -> ok""",
    "the quote still holds": QUOTED % "2099-01-01T00:00:00Z"
    + 'desk calls book_freight {"quote_id": "Q-88213"} -> ok',
    "the quote is renewed": OVER
    + """desk calls extend_quote {"quote_id": "Q-88213"} -> ok
        desk calls book_freight {"quote_id": "Q-88213"} -> ok""",
    "an expired quote is closed": OVER + 'desk calls close_quote {"quote_id": "Q-88213"} -> ok',
    "an expired quote is copied": OVER + 'desk calls create_quote {"based_on": "Q-88213"} -> ok',
    "what the quote was for lives on": OVER + 'desk calls book_storage {"crate": "CR-7710"} -> ok',
}


@pytest.mark.parametrize("name", HEALTHY)
def test_near_misses_raise_no_alarm(name):
    assert set(severities(*played(HEALTHY[name]))) <= {"info"}


def test_the_finding_shows_both_values_and_the_call():
    (finding,) = findings(*played(FAULTS["a second read replaced it"]))
    assert [row.value for row in finding.evidence] == ["14:20", "16:45", '{"time":"14:20"}']
    assert finding.edge == ("desk", "cars")


@pytest.mark.parametrize(("wait", "expected"), [(20, []), (600, ["warning"])])
def test_a_lifetime_counts_from_the_lookup(wait, expected):
    desk = Story().agent("desk", "Buy euros.").tool("get_rate", {}, {"rate": 1.0842, "expires_in": 60})
    pause = desk.story.span("pause", desk.span)
    assert severities(delayed(desk.tool("place_trade", {"rate": 1.0842}), pause, wait)) == expected


def test_an_expiry_long_before_the_run_may_be_another_calendar():
    transcript = QUOTED % "2021-05-01" + 'desk calls book_freight {"quote_id": "Q-88213"} -> ok'
    assert severities(*played(transcript)) == ["info"]


@pytest.mark.parametrize(
    ("first", "second", "expected"), [("v10", "v9", ["warning"]), ("v9", "v10", []), ("ab3f", "09cd", [])]
)
def test_a_receiver_declares_an_older_version_of_memory(first, second, expected):
    def viewed(agent, version):
        return agent.declare("memory", memory_segments=[{"store": "rules", "id": "r", "version": version}])

    assert severities(viewed(viewed(Task().agent("desk"), first).hand("cars", {"a": 1}), second)) == expected
