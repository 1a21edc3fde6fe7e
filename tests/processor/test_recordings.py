from collections import Counter

import pytest

from seamline.processor.checkup.intake import traces_in
from seamline.processor.checkup.support import OPT_IN
from seamline.processor.detectors.catalogue import DETECTORS
from seamline.processor.steps import StepKind
from tests.support.recordings import CASES, NAMES, reports_of, requests_of, truth_of

every_case = pytest.mark.parametrize("name", NAMES + CASES)


def edges(name, *modes):
    handoffs = [handoff for report in reports_of(name) for handoff in report.handoffs]
    return Counter((each.sender, each.receiver) for each in handoffs if each.mode in modes)


@pytest.mark.parametrize("name", [name for name in NAMES + CASES if "runs" in truth_of(name)])
def test_traces_are_grouped_into_the_runs_that_made_them(name):
    found = [report.trace_ids for report in reports_of(name)]
    # AutoGen also makes traces that only create an agent or acknowledge a message. They need join no run.
    steps = [step for trace in traces_in(requests_of(name)) for step in trace.steps]
    needed = {step.trace_id for step in steps if step.kind is not StepKind.OTHER}.union(*found)
    expected = [needed.intersection(run["trace_ids"]) for run in truth_of(name)["runs"]]
    assert sorted(map(sorted, found)) == sorted(map(sorted, expected))


@every_case
def test_every_handoff_is_found_and_none_is_made_up(name):
    truth, found = truth_of(name), edges(name, "transfer", "delegate")
    required = Counter(map(tuple, truth["handoffs"]))
    assert reports_of(name)
    assert required <= found <= required + Counter(map(tuple, truth.get("optional_handoffs", ())))


@every_case
def test_every_return_is_found_and_none_is_made_up(name):
    assert edges(name, "return") == Counter(map(tuple, truth_of(name)["returns"]))


@every_case
def test_the_planted_faults_are_the_only_alarms(name):
    truth = truth_of(name)
    # A fault of a kind that plain traces cannot show must not be reported as some other kind.
    faults = [fault for fault in truth["faults"] if fault["kind"] in DETECTORS.keys() - OPT_IN]
    optional = set(truth.get("also_allowed", ())) - {fault["kind"] for fault in faults}
    findings = [each for report in reports_of(name) for each in report.findings]
    alarms = [each for each in findings if each.severity != "info" and each.kind not in optional]
    assert [each.kind for each in alarms] == [fault["kind"] for fault in faults]
    for alarm, fault in zip(alarms, faults, strict=True):
        # Either end of a broken hop can be said to show the fault first.
        assert alarm.agent in (fault["edge"] or [fault["agent"]])
        if fault["edge"] and fault["kind"] != "loop":
            assert alarm.edge == tuple(fault["edge"])
