import pytest

from tests.support.story import findings
from tests.support.transcript import stories


def warnings(transcript):
    found = findings(*stories(transcript))
    return [each.edge for each in found if each.kind == "definition_conflict" and each.severity != "info"]


def handed(first, asked, brief, deed, second):
    return warnings(
        f"one is told: {first}\ntwo is told: {second}\nuser: {asked}\none delegates to two: {brief}\n"
        f"two {deed}\ntwo says: Finished.\none says: Finished."
    )


# What the sender is told, the request, the brief and the receiver's call.
# Then instructions for the receiver that conflict, and ones that do not.
PAIRS = {
    "a rule with no name": (
        "Orders over $50 ship free.",
        "Send my $60 basket.",
        "A $60 basket, which qualifies.",
        'calls add_postage {"fee": 6} -> ok',
        "Free shipping on orders over $75.",
        "Orders over $75 get a gift.",
    ),
    "a rule in other words": (
        "Exchanges are accepted within 28 days.",
        "I bought it 20 days ago.",
        "Bought 20 days ago, so eligible.",
        'calls reject_case {"case": 1} -> ok',
        "The exchange window is 14 days.",
        "The complaint window is 14 days.",
    ),
    "a longer name": (
        "The Basic storage allowance is 20 GB.",
        "On Basic, can I keep 15 GB of files?",
        "Basic, 15 GB, within the allowance.",
        'calls add_charge {"fee": 3} -> ok',
        "On Basic, storage of files may reach 10 GB.",
        "On Basic, uploads of files may reach 10 GB.",
    ),
    "the start of the year": (
        "Our financial year starts in July.",
        "How did we do?",
        "Total the sales for Q1.",
        'calls sum_sales {"months": "1-3"} -> 12',
        "The fiscal year begins in January.",
        "The school year begins in September.",
    ),
    "an hour": (
        "The dispatch cut-off is 16:00.",
        "I ordered at 15:10.",
        "Ordered at 15:10, in time.",
        'calls schedule_pickup {"day": "tomorrow"} -> ok',
        "The dispatch cut-off is 14:00.",
        "The dispatch cut-off is 17:00.",
    ),
    "a term tied to another event": (
        "An order is complete once it has shipped.",
        "How many complete orders?",
        "Count the complete orders.",
        'calls count_rows {"table": "orders"} -> 12',
        "A complete order is one that was delivered.",
        "A complete order is one that has left the warehouse.",
    ),
    "cents": (
        "All amounts are in cents.",
        "Credit my last ride.",
        "Credit the rider, amount 1450.",
        'calls add_credit {"amount": 1450} -> ok',
        "Amounts are in dollars.",
        "Amounts are in dollars. Convert any that come in cents.",
    ),
    "a time zone": (
        "All times are UTC.",
        "Set up the maintenance slot.",
        "Start the work at 14:00.",
        'calls create_slot {"at": "14:00"} -> ok',
        "Times are local.",
        "Times are GMT.",
    ),
    "the order of a date": (
        "Write dates as DD/MM/YYYY.",
        "The fourth of March, please.",
        "Book 04/03/2027.",
        'calls book_slot {"date": "2027-04-03"} -> ok',
        "Dates are MM/DD/YYYY.",
        "Dates are YYYY-MM-DD.",
    ),
    "tax": (
        "Prices include VAT.",
        "Bill the repair.",
        "Invoice the repair at €240.",
        'calls create_invoice {"price": 240} -> ok',
        "Prices exclude VAT.",
        "Prices are gross.",
    ),
    "a scale upside down": (
        "Give each leak a severity, 1 (minor) to 5 (emergency).",
        "Water is pouring in.",
        "Roof leak, severity 5.",
        'calls create_job {"severity": 5} -> ok',
        "Severity 1 is the most urgent.",
        "Severity 1 is the least urgent.",
    ),
    "a longer scale": (
        "Score each essay from 1 to 5.",
        "Mark my essay.",
        "Record it, score 5.",
        'calls save_mark {"score": 5} -> ok',
        "Scores are out of 10.",
        "Scores are out of 5.",
    ),
}


@pytest.mark.parametrize("case", PAIRS)
def test_only_the_instructions_that_conflict(case):
    *work, conflicting, agreeing = PAIRS[case]
    assert handed(*work, conflicting) == [("one", "two")]
    assert handed(*work, agreeing) == []


@pytest.mark.parametrize(
    ("case", "brief", "deed"),
    [
        ("cents", "Credit the rider, amount 1450 cents.", None),
        ("cents", None, 'calls add_credit {"amount": 14.5} -> ok'),
        ("a time zone", "Start the work at 14:00 UTC.", None),
        ("the order of a date", None, 'calls book_slot {"date": "2027-03-04"} -> ok'),
        ("a scale upside down", None, 'calls create_job {"severity": 1} -> ok'),
        ("a longer scale", "Record it, score 5/5.", None),
    ],
)
def test_a_value_that_is_spelled_out_or_converted(case, brief, deed):
    first, asked, bare, taken, conflicting, _ = PAIRS[case]
    assert handed(first, asked, brief or bare, deed or taken, conflicting) == []


def test_a_case_passed_up_to_a_wider_authority():
    work = ("Refund my $300.", "A $300 refund, over my limit.", 'calls issue_refund {"amount": 300} -> ok')
    assert handed("Approve refunds up to $100.", *work, "Approve refunds up to $500.") == []


@pytest.mark.parametrize(
    ("read", "answer", "count"),
    [
        ("Recipe RC-2041, rev. B. Salt 18 g.", "Labelled with salt 18 g.", 1),
        ("Recipe RC-2042, rev. B. Salt 18 g.", "Labelled with salt 18 g.", 0),
        ("Recipe RC-2041, rev. B. Salt 12 g.", "Labelled with salt 12 g.", 0),
        ("Recipe RC-2041, rev. B. Salt 18 g.", "I have rev. B, and the batch is rev. C. Stopping.", 0),
    ],
)
def test_editions_that_differ_in_a_figure_that_was_used(read, answer, count):
    transcript = f"""user: Bake and label the rye.
baker calls get_recipe {{"name": "rye"}} -> {{"recipe": "RC-2041", "revision": "C", "salt_g": 12}}
baker calls start_batch {{"salt_g": 12}} -> ok
baker delegates to labels: Label the rye.
labels retrieves from binder: {read}
labels says: {answer}
baker says: Finished."""
    assert len(warnings(transcript)) == count


@pytest.mark.parametrize(
    ("tool", "second", "count"), [("get_template", 5, 1), ("get_ticket", 5, 0), ("get_ticket", 3, 1)]
)
def test_one_tool_gives_two_versions_and_only_a_record_may_move_on(tool, second, count):
    transcript = f"""user: Send the welcome pack.
one calls {tool} {{"name": "welcome"}} -> {{"version": 4, "venue": "annex"}}
one delegates to two: Print the map.
two calls {tool} {{"name": "welcome"}} -> {{"version": {second}, "venue": "library"}}
two says: Printed a map of the library.
one says: Sent."""
    assert len(warnings(transcript)) == count


def test_each_worker_is_sent_to_its_own_year():
    transcript = """user: Brief me on the lease over time.
lead delegates to one: Notice under the 2024 lease.
one retrieves from files: Lease 2024. Notice: 6 months.
one says: Notice of 6 months.
lead delegates to two: Notice under the 2026 lease.
two retrieves from files: Lease 2026. Notice: 9 months.
two says: Notice of 9 months.
lead says: It grew."""
    assert warnings(transcript) == []
