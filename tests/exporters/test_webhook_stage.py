"""Which findings make an alert, and when. The clock is the test's own."""

import itertools

import pytest

from seamline.exporters import webhook_groups
from seamline.exporters.webhook_alert import unpack
from seamline.exporters.webhook_groups import BURST, MAX_FAULTS, Pace
from seamline.exporters.webhook_stage import AlertStage
from seamline.otlp.envelope import Entry
from tests.support.added import envelope_of, finding
from tests.support.plots import as_fork, retyped
from tests.support.story import reports

GATHER, FOLLOW_UP, REMIND = 20, 300, 3600


class Bench:
    """Drives a stage as the forwarder does."""

    def __init__(self, path):
        self.path, self.now, self.journal, self.cursor = path, 1e9, [], 0
        self._positions = itertools.count(1)
        self.restart()

    def restart(self, min_severity="warning", kinds=()):
        pace = Pace(GATHER, FOLLOW_UP, REMIND, 30)
        self.stage = AlertStage("hook", self.path, pace, min_severity, kinds, lambda: self.now)
        return self.push([entry for entry in self.journal if entry.position > self.cursor])

    def add(self, *envelopes, age=0):
        entries = [Entry(next(self._positions), self.now - age, each) for each in envelopes]
        self.journal += entries
        return self.push(entries)

    def push(self, entries):
        return self.delivered(self.stage.push(entries, entries[-1].arrival if entries else self.now))

    def delivered(self, envelopes):
        held = self.stage.oldest_held
        self.cursor = len(self.journal) if held is None else held - 1
        return [unpack(each) for each in envelopes]

    def wait(self, seconds):
        alerts = []
        for _ in range(seconds):
            self.now += 1
            alerts += self.push([])
        return alerts


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path / "alerts.json")


def counts(alert):
    return {fault["fingerprint"]: fault["count"] for fault in alert["faults"]}


def test_a_deploy_with_several_faults_is_one_alert_and_then_a_reminder(bench):
    assert bench.add(finding("a"), finding("b", "warning")) + bench.wait(GATHER - 1) == []
    bench.add(finding("a"), finding("c"))
    [first] = bench.wait(1)
    assert (first["status"], first["severity"], counts(first)) == ("new", "error", {"a": 2, "c": 1, "b": 1})

    assert bench.add(*(finding("a") for _ in range(500))) + bench.wait(REMIND - 1) == []
    [reminder] = bench.wait(1)
    assert (reminder["status"], counts(reminder), reminder["faults"][0]["total"]) == (
        "reminder",
        {"a": 500},
        502,
    )
    assert reminder["id"] != first["id"]
    assert bench.wait(2 * REMIND) == []


def test_further_faults_share_a_follow_up_but_a_worse_one_does_not_wait_for_it(bench):
    bench.add(finding("a", "warning"))
    bench.wait(GATHER)
    bench.add(finding("b", "warning"), finding("c", "warning"), finding("a", "warning"))
    assert bench.wait(FOLLOW_UP - 1) == []
    [follow_up] = bench.wait(1)
    assert [(f["fingerprint"], f["new"]) for f in follow_up["faults"]] == [
        ("b", True),
        ("c", True),
        ("a", False),
    ]
    bench.add(finding("a", "error"))
    [worse] = bench.wait(GATHER)
    assert (worse["status"], worse["severity"]) == ("new", "error")


@pytest.mark.parametrize("other", [{"tenant": "b"}, {"service": "bank"}, {"version": "1.1"}])
def test_tenants_services_and_versions_never_share_an_alert(bench, other):
    bench.add(finding(), finding(**other))
    assert [alert["count"] for alert in bench.wait(GATHER + 1)] == [1, 1]


def test_only_the_chosen_severities_and_kinds_count(bench):
    bench.restart("error", ["loop"])
    bench.add(finding("a", kind="loop"), finding("b", "warning", kind="loop"), finding("c"))
    assert [counts(alert) for alert in bench.wait(GATHER)] == [{"a": 1}]


def test_a_span_that_analysis_repeats_counts_once(bench):
    bench.add(*[finding()] * 2)
    assert bench.wait(GATHER)[0]["count"] == 1


def test_the_rate_limit_delays_errors_least_and_loses_nothing(bench):
    bench.add(*(finding(severity="warning", service=f"s{n}") for n in range(8)), finding(tenant="other"))
    burst = bench.wait(GATHER + 60)
    assert len(burst) == BURST
    assert [(each["tenant"], each["held_back"]) for each in burst[:3]] == [("other", 0), ("", 7), ("", 6)]
    bench.add(finding(severity="warning", service="s7"))
    later = bench.wait(120)
    assert len(later) == 1
    assert sum(alert["count"] for alert in burst + later + bench.wait(600)) == 10


def test_a_backlog_of_a_day_is_one_alert(bench):
    alerts = [alert for hours in range(24, 0, -1) for alert in bench.add(finding(), age=hours * 3600)]
    [alert] = alerts + bench.wait(GATHER)
    assert (alert["count"], alert["first_seen"]) == (24, "2001-09-08T01:46:40Z")


def test_counts_do_not_hold_the_journal_and_outlive_a_kill(bench):
    bench.add(finding())
    bench.wait(GATHER)
    bench.add(finding(), finding())
    bench.wait(3)
    assert bench.cursor == 3
    bench.add(finding())
    bench.add(finding())
    assert bench.cursor < 5
    bench.cursor = 0  # The file may be ahead of the cursor.
    assert bench.restart() + bench.wait(REMIND - 4) == []
    assert [(each["status"], each["count"]) for each in bench.wait(1)] == [("reminder", 4)]


def test_an_alert_that_a_kill_interrupts_comes_again_with_the_same_id(bench):
    bench.add(finding(), finding("b"))
    bench.now += GATHER
    [interrupted] = bench.stage.push([], bench.now)
    [again] = bench.restart()
    assert (again["id"], again["count"]) == (unpack(interrupted)["id"], 2)


def test_a_shutdown_sends_news_and_keeps_reminders(bench):
    bench.add(finding())
    bench.wait(GATHER)
    bench.add(finding(), finding(service="bank"))
    assert [each["service"] for each in bench.delivered(bench.stage.flush())] == ["bank"]
    assert bench.cursor == 3
    assert [each["service"] for each in bench.restart() + bench.wait(REMIND)] == ["shop"]


def test_the_rate_limit_outlives_a_restart(bench):
    bench.add(*(finding(service=f"s{n}") for n in range(BURST + 3)))
    assert len(bench.delivered(bench.stage.flush())) == BURST
    assert bench.restart() + bench.wait(60) == []


def test_a_new_journal_is_not_taken_for_one_already_counted(bench, tmp_path):
    bench.add(finding(), finding())
    bench.wait(GATHER)
    fresh = Bench(bench.path)
    fresh.now = bench.now + 1
    fresh.add(finding(service="bank"))
    assert [each["service"] for each in fresh.wait(GATHER)] == ["bank"]


def test_the_file_is_private_and_holds_no_content(bench):
    bench.add(finding(message="The field $1,250.00 changed."))
    assert "value_changed" in bench.path.read_text()
    assert "$1,250" not in bench.path.read_text()
    assert "$1,250" in str(bench.wait(GATHER))
    assert bench.path.stat().st_mode & 0o777 == 0o600


def test_a_damaged_or_unwritable_file_stops_nothing(bench, caplog):
    bench.path.write_text('{"deploys": [')
    bench.restart()
    bench.path.with_suffix(".new").mkdir()
    bench.add(finding())
    assert len(bench.wait(GATHER)) == bench.cursor == 1
    assert "it is damaged" in caplog.text
    assert "a restart would lose its counts" in caplog.text


def test_a_fault_is_new_again_after_a_quiet_day(bench):
    bench.add(finding())
    bench.wait(GATHER)
    bench.now += 86401
    bench.add(finding())
    assert [each["status"] for each in bench.wait(GATHER)] == ["new"]


def test_a_clock_that_is_set_back_does_not_silence_alerts(bench):
    bench.add(finding())
    bench.now -= 7200
    assert len(bench.wait(1)) == 1


def test_faults_past_the_bound_are_counted_and_do_not_keep_coming_as_new(bench):
    many = [f"f{n}" for n in range(MAX_FAULTS + 10)]
    bench.add(*(finding(name, "warning") for name in many), finding("worst"))
    [alert] = bench.wait(GATHER)
    assert (len(alert["faults"]), alert["unlisted"], alert["faults"][0]["fingerprint"]) == (
        MAX_FAULTS,
        11,
        "worst",
    )
    bench.add(*(finding(name, "warning") for name in many))
    assert bench.wait(2 * FOLLOW_UP) == []


def test_deploys_past_the_bound_are_counted_by_tenant(bench, monkeypatch, caplog):
    monkeypatch.setattr(webhook_groups, "MAX_DEPLOYS", 1)
    monkeypatch.setattr(webhook_groups, "MAX_OVERFLOWS", 2)
    bench.add(*(finding(tenant=tenant, version=str(n)) for n, tenant in enumerate("aaabc")))
    alerts = bench.wait(GATHER + 3)
    assert [(a["tenant"], a["count"], a["unlisted"]) for a in alerts] == [
        ("a", 1, 0),
        ("a", 2, 2),
        ("b", 1, 1),
    ]
    assert "leaves a finding out" in caplog.text
    bench.add(finding(tenant="c"))
    assert [counts(each) for each in bench.wait(GATHER)] == [{"f1": 1}]


def test_a_fault_that_is_replayed_in_a_fork_wakes_nobody(bench):
    [report] = reports(as_fork(retyped(), retyped()))
    assert report.findings
    assert bench.add(envelope_of(report)) + bench.wait(GATHER + 1) == []
