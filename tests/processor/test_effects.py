import pytest

from seamline.processor.runs.effects import changes_things, may_act, named_to_act, named_to_read


@pytest.mark.parametrize(
    "tool",
    ["waive_balance", "transfer_balance", "bind_cover", "change_price", "check_in", "ticket_schliessen"],
)
def test_a_verb_says_that_a_tool_acts_whatever_it_answers(tool):
    assert changes_things(tool, "{}", "[]")


@pytest.mark.parametrize(
    "tool", ["lock_state", "deposit_balance", "share_price", "last_customer_request", "order_status"]
)
def test_a_name_that_describes_reads_however_short_its_answer(tool):
    assert not changes_things(tool, "{}", "ok")


@pytest.mark.parametrize("tool", ["frobnicate", "next_job", "last_mile_dispatch", "current_fee_waive"])
def test_an_unknown_tool_that_acknowledges_is_taken_to_act(tool):
    assert changes_things(tool, "{}", "ok")


def test_advice_does_not_trust_a_name_that_reads_both_ways():
    assert may_act("lock_state", "{}")


@pytest.mark.parametrize(
    ("tool", "arguments", "acts", "reads"),
    [
        ("send_invoice", "", True, False),
        ("get_invoice", "", False, True),
        ("frobnicate", "", False, False),
        ("send_invoice", '{"dry_run": true}', False, True),
        ("run_sql", '{"sql": "DELETE FROM leads"}', True, False),
    ],
)
def test_a_call_can_be_named_to_act_to_read_or_neither(tool, arguments, acts, reads):
    assert (named_to_act(tool, arguments), named_to_read(tool, arguments)) == (acts, reads)


@pytest.mark.parametrize("tool", ["run_report", "execute_simulation", "track_parcel"])
def test_a_study_or_a_trace_reads(tool):
    assert named_to_read(tool)
    assert named_to_act("run_payroll")
