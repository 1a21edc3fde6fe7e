import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import Signal
from seamline.processor.settings import Settings
from seamline.processor.stream import Processor
from seamline.semconv import attributes as keys
from seamline.service import saving
from seamline.service.analysis import Analysis
from seamline.service.strikes import LIMIT
from seamline.store import record_space
from seamline.store.database import FullError, StoreError
from seamline.store.journal import ANALYSIS_CURSOR, Journal
from seamline.store.record import Record, read_reports
from tests.support.client import send
from tests.support.folder import record_bytes
from tests.support.plots import bounced, leak, retyped
from tests.support.recordings import NAMES, path_of, requests_of, spans_in
from tests.support.sidecar import ANY_PORTS, SERVE, SidecarProcess
from tests.support.sink import GrpcSink
from tests.support.story import findings, set_attributes
from tests.support.waiting import PATIENCE_SECONDS


class Bench:
    """Analysis between a real journal and record, on a clock that the test turns."""

    def __init__(self, data, settings=None):
        self.settings = settings or Settings()
        self.data, self.journal = data, Journal(data)
        self.journal.cursor("backend")
        self.analysis = None
        self.restart()

    def restart(self):
        if self.analysis:
            self.analysis.close()
        self.analysis = Analysis(self.journal, self.data, self.settings)

    def receive(self, story, at, spans=None, **labels):
        self.journal.append([Envelope(Signal.TRACES, story.request(spans).SerializeToString(), **labels)], at)

    def work(self, now):
        while self.analysis.work(now):
            pass

    def envelopes(self):
        return [entry.envelope for entry in self.journal.read(0, added=True, max_entries=10**6).entries]

    def added(self):
        requests = [Signal.TRACES.request_type.FromString(each.body) for each in self.envelopes()]
        return [span for request in requests for span in spans_in(request)]

    def findings(self):
        return [(span.name, span.span_id.hex()) for span in self.added() if span.name.startswith("finding")]

    def close(self):
        self.analysis.close()
        self.journal.close()


@pytest.fixture
def bench(tmp_path):
    with closing(Bench(tmp_path)) as bench:
        yield bench


def checked(*stories):
    return [(f"finding {each.kind}", each.id) for each in findings(*stories)]


def test_added_spans_travel_with_the_tenant_and_headers_of_their_run(bench):
    labels = {"tenant": "north", "headers": (("x-project-name", "shop"),)}
    bench.receive(retyped(), 100, **labels)
    bench.work(110)
    assert [{"tenant": each.tenant, "headers": each.headers} for each in bench.envelopes()] == [labels]


def test_an_open_run_does_not_hold_the_journal(bench):
    story = retyped()
    bench.receive(story, 100, story.spans[1:])
    bench.work(100)
    assert bench.added() == []
    assert bench.journal.cursor(ANALYSIS_CURSOR) == bench.journal.head()


def test_a_restart_after_every_span_changes_no_finding_and_repeats_no_span(bench):
    stories = [retyped(), bounced(9), *leak()]
    now = 100
    for story in stories:
        for span in [*story.spans[1:], story.root]:
            now += 1
            bench.receive(story, now, [span])
            bench.work(now)
            bench.work(now + 0.5)
            bench.restart()
    bench.work(now + 10)
    assert sorted(bench.findings()) == sorted(checked(*stories))
    assert len({span.span_id for span in bench.added()}) == len(bench.added())


def test_a_loop_sent_while_it_ran_is_not_sent_again_after_a_restart(bench):
    story = bounced(14)
    bench.receive(story, 100, story.spans[1:30])
    bench.work(110)
    assert bench.findings() == checked(story)
    bench.restart()
    bench.receive(story, 115)
    bench.work(125)
    assert bench.findings() == checked(story)
    assert len(bench.added()) == 1 + 14


def test_late_evidence_updates_the_record_and_revises_no_span(bench):
    story = retyped()
    bench.receive(story, 100, story.spans[:-1])
    bench.work(110)
    before, recorded = bench.added(), read_reports(bench.data)
    bench.restart()
    bench.receive(story, 500)
    bench.work(510)
    assert read_reports(bench.data) != recorded
    assert bench.added()[: len(before)] == before != []
    assert len({span.span_id for span in bench.added()}) == len(bench.added())


@pytest.mark.parametrize(
    ("owner", "method", "copies"),
    [(Record, "post", 1), (Journal, "append", 1), (Record, "clear_outbox", 2), (Record, "advance", 1)],
)
def test_a_full_disk_loses_no_added_span_and_any_repeat_is_identical(
    bench, monkeypatch, owner, method, copies
):
    def fail(*_):
        raise (StoreError if owner is Journal else sqlite3.OperationalError)("disk full")

    story = retyped()
    bench.receive(story, 100)
    with monkeypatch.context() as patch:
        patch.setattr(owner, method, fail)
        with pytest.raises(StoreError):
            bench.work(110)
    bench.restart()
    bench.work(111)
    assert bench.findings() == checked(story) * copies
    assert len(set(bench.envelopes())) == 1


def test_a_backlog_does_not_time_runs_out(bench):
    story = retyped()
    for n, span in enumerate(story.spans):
        bench.receive(story, 100 + n, [span])
        # A page of the journal ends here.
        bench.journal.append([Envelope(Signal.METRICS, b"")] * 1000, 100 + n)
    bench.work(50_000)
    assert len(bench.envelopes()) == 1
    assert bench.findings() == checked(story)


def test_runs_settle_during_a_backlog(bench):
    for at in (100, 200, 300):
        bench.receive(retyped(), at)
        bench.journal.append([Envelope(Signal.METRICS, b"")] * 999, at)
    bench.analysis.work(50_000)
    bench.analysis.work(50_000)
    assert len(bench.findings()) == 1


def test_runs_leave_the_record_after_the_retention_period(bench):
    bench.receive(retyped(), 100)
    bench.work(100 + 71 * 3600)
    assert len(read_reports(bench.data)) == 1
    bench.work(100 + 73 * 3600)
    assert read_reports(bench.data) == []


def test_no_secret_or_address_is_in_the_record_or_in_an_added_span(bench):
    token, address = "sk-" + "Zq7" * 8, "marit.lunde@fjord.example"
    aside = f"Key {token}, password: tulip42, card 4111 1111 1111 1111, mail **{address}**."
    story = retyped(aside, user=address, conversation=address)
    story.agent("mailer", aside, system=aside).tool("send", {"to": address}, error=aside).say(aside)
    story.span(f"GET /users/{address}", story.root)
    request = story.request()
    set_attributes(request.resource_spans[0].resource, {"process.command_line": f"app --key {token}"})
    bench.journal.append([Envelope(Signal.TRACES, request.SerializeToString())], 100)
    bench.work(110)
    stored = record_bytes(bench.data)
    for held in (stored, b"".join(each.body for each in bench.envelopes())):
        assert b"roofer" in held
        assert [
            each for each in (token, "marit.lunde", "tulip42", "4111 1111") if each.encode() in held
        ] == []


def fail_on(story, original, error):
    def failing(*arguments, **options):
        result = original(*arguments, **options)
        if story.trace_id.hex() in repr(result) or any(
            story.trace_id in each if isinstance(each, bytes) else story.trace_id.hex() in repr(each)
            for each in arguments
        ):
            raise error
        return result

    return failing


@pytest.mark.parametrize(("owner", "name"), [(Processor, "add_traces"), (saving, "added_spans")])
def test_one_request_that_breaks_analysis_costs_no_other(bench, monkeypatch, owner, name):
    before, bad, after = retyped(), retyped(), retyped()
    monkeypatch.setattr(owner, name, fail_on(bad, getattr(owner, name), ValueError()))
    for story in (before, bad, after):
        bench.receive(story, 100)
    bench.work(110)
    assert bench.findings() == checked(before, after)
    assert len(read_reports(bench.data)) == 2


class Killed(BaseException):
    """Stands for what no `except` sees."""


@pytest.mark.parametrize(("owner", "name"), [(Processor, "add_traces"), (saving, "added_spans")])
def test_input_that_kills_the_process_is_skipped_once_and_alone(bench, monkeypatch, caplog, owner, name):
    before, bad, after, later = retyped(), retyped(), retyped(), retyped()
    monkeypatch.setattr(owner, name, fail_on(bad, getattr(owner, name), Killed()))
    for story in (before, bad, after):
        bench.receive(story, 100)
    for _ in range(LIMIT):
        with pytest.raises(Killed):
            bench.work(110)
        bench.restart()
    bench.work(110)
    assert [key[1] for key in bench.analysis.take_counts() if key[0].startswith("shed")] == ["crash"]
    bench.restart()
    bench.receive(later, 120)
    bench.work(130)
    assert caplog.text.count("keeps dying") == 1
    assert bench.findings() == checked(before, after, later)


def test_kills_that_fall_on_other_runs_each_time_convict_none(bench, monkeypatch):
    stories = [retyped() for _ in range(8)]
    for story in stories:
        bench.receive(story, 100)
    for story in stories:
        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(saving, "added_spans", fail_on(story, saving.added_spans, Killed()))
            bench.work(110)
        bench.restart()
    bench.work(110)
    assert bench.findings() == checked(*stories)


def test_a_run_with_a_span_in_a_request_that_broke_analysis_is_not_judged(bench, monkeypatch):
    bad, holed = retyped(), retyped()
    monkeypatch.setattr(Processor, "add_traces", fail_on(bad, Processor.add_traces, ValueError()))
    bench.receive(holed, 100, holed.spans[1:3])
    bench.receive(bad, 100, [*bad.spans, holed.spans[3]])
    bench.receive(holed, 100, [*holed.spans[4:], holed.root])
    bench.work(110)
    assert bench.added() == []


@pytest.mark.parametrize("was_stopped", [True, False])
def test_time_in_which_clients_could_not_send_ends_no_run(bench, was_stopped):
    story = retyped()
    bench.receive(story, 100, story.spans[1:-2])
    bench.work(100)
    bench.analysis.note_pause(1000, was_stopped=was_stopped)
    bench.work(1005)
    assert bench.added() == []
    bench.receive(story, 1006)
    bench.work(1016)
    assert bench.findings() == checked(story)


@pytest.mark.parametrize("restarts", [False, True])
def test_a_run_that_lost_spans_to_shedding_is_not_judged(bench, restarts):
    begun, ending, whole = retyped(), retyped(), retyped()
    now = ending.root.start_time_unix_nano / 1e9 + 1
    for span in whole.spans:
        span.start_time_unix_nano += 10**11
        span.end_time_unix_nano += 10**11
    bench.receive(begun, now, begun.spans[1:])
    bench.work(now)
    bench.receive(ending, now, ending.spans[1:2])
    bench.journal.advance(ANALYSIS_CURSOR, bench.journal.head())
    bench.receive(ending, now + 1, [ending.root, *ending.spans[2:]])
    bench.work(now + 1)
    if restarts:
        bench.restart()
    bench.receive(whole, now + 200)
    bench.work(now + 400)
    assert {span.trace_id for span in bench.added()} == {whole.trace_id}
    assert bench.analysis.take_counts()["shed_traces", "spans_skipped"] == 2


def test_past_the_bound_on_open_traces_the_oldest_settle_early(tmp_path):
    with closing(Bench(tmp_path, Settings(max_open_traces=3))) as bench:
        stories = [retyped() for _ in range(5)]
        for story in stories:
            bench.receive(story, 100)
        bench.work(100)
        assert bench.analysis.open_traces == 3
        assert bench.findings() == checked(*stories[:2])
        assert bench.analysis.take_counts()["shed_traces", "settled_early"] == 2


def test_added_spans_wait_for_room_in_the_journal(bench, monkeypatch):
    def full(*_):
        raise FullError

    bench.receive(story := retyped(), 100)
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "append", full)
        bench.work(110)
    assert bench.added() == []
    bench.work(111)
    assert bench.findings() == checked(story)


def test_a_record_of_another_version_stops_the_start(tmp_path):
    Record(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / "record.db")) as db:
        db.execute("PRAGMA user_version = 99")
    command = [*SERVE, *ANY_PORTS, "--data", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert done.returncode != 0
    assert "record format 99" in done.stderr
    assert "Traceback" not in done.stderr


def test_serve_and_check_agree_on_every_recording(tmp_path):
    with GrpcSink() as sink, SidecarProcess(tmp_path, "--export", sink.url) as sidecar:
        for name in NAMES:
            for request in requests_of(name):
                send(sidecar, request)
        sidecar.stop()
    command = [sys.executable, "-m", "seamline", "check", "--format", "json", *map(path_of, NAMES)]
    runs = json.loads(subprocess.run(command, capture_output=True).stdout)["runs"]

    def served(title, *wanted):
        spans = [span for span in sink.spans() if span.name.startswith(title)]
        values = [{pair.key: pair.value.string_value for pair in span.attributes} for span in spans]
        wanted = (keys.CORRELATION_ID, *wanted)
        return sorted(tuple(each[key] for key in wanted) for each in values if each.keys() >= set(wanted))

    def listed(part, *wanted):
        return sorted((run["id"], *(each[key] for key in wanted)) for run in runs for each in run[part])

    assert len(runs) >= len(NAMES)
    assert served("handoff ", keys.SENDER_NAME, keys.RECEIVER_NAME, keys.MODE, keys.VERDICT) == listed(
        "handoffs", "sender", "receiver", "mode", "verdict"
    )
    assert served(
        "finding ", keys.FINDING_KIND, keys.FINDING_SEVERITY, keys.FINDING_SPAN_ID, keys.FINDING_MESSAGE
    ) == listed("findings", "kind", "severity", "span_id", "message")


def test_the_record_gives_up_old_runs_before_it_takes_the_last_of_the_disk(bench, monkeypatch, caplog):
    for number in range(40):
        bench.receive(retyped(f"{number} " + "Note the gutters. " * 2000), 100 + number)
    bench.work(200)
    assert len(read_reports(bench.data)) == 40
    monkeypatch.setattr(record_space, "disk_room", lambda *_, **__: -(10**9))
    bench.work(201)
    assert 0 < len(read_reports(bench.data)) < 40
    assert "Free some disk" in caplog.text


def test_a_run_that_grows_past_the_limit_is_counted_and_keeps_its_findings(tmp_path):
    story = retyped()
    with closing(Bench(tmp_path, Settings(max_run_spans=len(story.spans)))) as bench:
        bench.receive(story, 100)
        bench.work(110)
        story.agent("auditor", "Check it.").say("Fine.")
        bench.receive(story, 120)
        bench.work(130)
        assert bench.analysis.take_counts()["shed_traces", "too_large"] == 1
        assert [each.kind for each in read_reports(tmp_path)[0].findings] == ["value_changed"]
