import pytest

from tests.support.story import Story, alarms, findings

SPIRAL = [("retry_spiral", "ops")]


def ops(content=True):
    return Story(content=content).agent("ops", "Rotate the certificate of host GW-2041.")


def test_a_denied_call_is_retried_in_new_words():
    agent = ops()
    for note in ["routine", "urgent", "approved", "please", "last try"]:
        agent.tool("rotate", {"host": "GW-2041", "note": note}, {"ok": False, "error": "role may not rotate"})
    assert alarms(agent.say("I could not rotate it.")) == SPIRAL


def test_a_supervisor_keeps_handing_a_doomed_task_to_a_fresh_worker():
    lead = Story().agent("lead", "Rotate the certificate of host GW-2041.")
    for _ in range(5):
        worker = lead.delegate("ops", "Rotate GW-2041.")
        worker.tool("rotate", {"host": "GW-2041"}, error="host is retired").say("It failed.")
    (finding,) = findings(lead.say("It cannot be done."))
    assert (finding.kind, finding.edge) == ("retry_spiral", ("lead", "ops"))


def test_without_content_a_run_of_failures_is_only_a_warning():
    agent = ops(content=False)
    for _ in range(6):
        agent.tool("rotate", {}, error="denied")
    assert [(each.kind, each.severity) for each in findings(agent.say(""))] == [("retry_spiral", "warning")]


def test_rate_limits_that_are_waited_out_are_not_a_spiral():
    agent = ops()
    for _ in range(4):
        agent.tool("rotate", {"host": "GW-2041"}, error="429 Too Many Requests")
    assert alarms(agent.tool("rotate", {"host": "GW-2041"}).say("Rotated.")) == []


def test_different_targets_that_each_fail_are_not_a_spiral():
    agent = ops()
    for n in range(6):
        agent.tool("fetch", {"url": f"https://docs.example/page{n}"}, error="404 Not Found")
    assert alarms(agent.say("Six links are dead.")) == []


def test_failing_tests_with_an_edit_between_them_are_not_a_spiral():
    agent = ops()
    for n in range(5):
        agent.tool("run_suite", {"path": "tests"}, {"exit_code": 1}).tool("edit_file", {"line": n})
    assert alarms(agent.say("One case still fails.")) == []


def test_one_id_is_tried_in_many_spellings():
    agent = ops()
    for host in ["GW-2041", "gw2041", "GW-002041", "HOST-2041", "GW_02041"]:
        agent.tool("rotate", {"host": host}, error="unknown host")
    assert alarms(agent.say("I could not rotate it.")) == SPIRAL


def test_errors_that_differ_only_in_ids_are_one_obstacle():
    agent = Story().agent("desk", "Send the batch.").transfer("sender")
    for mark in ("7fabec1", "03bedad", "c8feace", "5dbeefa", "e2cafeb", "91cfade"):
        agent.tool("send_batch", {"name": "june"}, f"HTTP 429 spent ({mark})")
    assert alarms(agent.say("Still trying.")) == [("retry_spiral", "sender")]


def test_several_workers_meet_one_obstacle_by_different_routes():
    lead = Story().agent("lead", "Open valve 3.")
    for worker, tool in [("ops", "open_valve"), ("panel", "send_signal"), ("ops", "force_valve")] * 2:
        lead.delegate(worker, "Open valve 3.").tool(tool, {"valve": 3}, error="403: tagged out").say("No.")
    assert alarms(lead.say("It is still shut.")) == [("retry_spiral", "lead")]


@pytest.mark.parametrize(
    ("tool", "answer", "expected"),
    [
        ("rotate", {"fatto": False, "motivo": "host dismesso"}, SPIRAL),
        ("certify", {"file": None, "remark": "The name does not match the host"}, SPIRAL),
        ("slots", {"free": [], "remark": "There is not one that day"}, []),
    ],
)
def test_an_answer_that_is_no_error_keeps_saying_no(tool, answer, expected):
    agent = ops()
    for days in range(30, 35):
        agent.tool(tool, {"host": "GW-2041", "days": days}, answer)
    assert alarms(agent.say("Nothing changed.")) == expected


def test_rewordings_that_drift_apart_are_one_series():
    agent = ops()
    for words in ["gateway owner", "gateway contact person", "keeper of a gateway box", "gateway admin team"]:
        agent.tool("search_staff", {"query": words}, error="the subscription has lapsed")
    assert alarms(agent.say("I found nobody.")) == SPIRAL


def test_failures_that_the_task_asks_for_are_not_a_spiral():
    agent = Story().agent("ops", "Enter a wrong PIN five times, and see that the pad locks.")
    for _ in range(5):
        agent.tool("enter_pin", {"pin": "1111"}, error="wrong PIN")
    assert alarms(agent.say("It did not open.")) == []
