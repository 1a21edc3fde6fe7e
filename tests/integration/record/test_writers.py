"""Several processes on one record, and a server that goes away."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest

from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import Signal
from seamline.processor.settings import Content, Settings
from seamline.processor.steps import Message, Role, Step
from seamline.processor.stream import Processor
from seamline.store.database import ContentionError, StoreError
from seamline.store.finding_feed import FindingFeed
from seamline.store.place import Server
from seamline.store.record import Record, read_reports
from seamline.store.record_erasure import TraceName, open_eraser
from seamline.store.recorded_runs import RecordedRuns
from tests.cli.test_runs import following, lines_of
from tests.integration.components import postgres as postgres_server
from tests.integration.components.postgres import PASSWORD
from tests.store.test_record import analysed
from tests.store.test_record_upkeep import keep, tidy
from tests.support.client import send
from tests.support.folder import holding
from tests.support.plots import leak, retyped
from tests.support.sidecar import SidecarProcess
from tests.support.sink import GrpcSink
from tests.support.waiting import eventually


@pytest.fixture
def server(new_record):
    return new_record()


@pytest.fixture
def writers(server):
    settings = Settings(record_content=Content.NONE)
    with closing(Record(server, settings)) as one, closing(Record(server, settings)) as other:
        yield one, other


def test_a_leak_is_found_across_two_writers(writers):
    reports = [analysed(record, story.request()) for record, story in zip(writers, leak(), strict=True)]
    assert [[each.kind for each in report.findings] for (report,) in reports] == [[], ["contamination"]]


def test_the_feed_misses_no_finding_that_commits_after_a_later_one(writers, server):
    slow, quick = writers
    with closing(RecordedRuns(server)) as runs:
        feed = FindingFeed(runs)
        with slow.transaction():
            processor = Processor(Settings(), slow.history)
            processor.add_traces(retyped(conversation="slow").request().SerializeToString(), 0)
            slow.save(*processor.finish())
            analysed(quick, retyped(conversation="quick").request())
            assert [report.id for _, report, _ in feed.news()] == ["quick"]
        assert [report.id for _, report, _ in feed.news()] == ["slow"]
        assert feed.news() == []


def test_of_two_in_a_deadlock_one_stores_nothing_and_can_try_again(writers):
    together, lost = Barrier(2), []

    def write(record, traces):
        try:
            with record.transaction():
                for trace in traces:
                    with record.savepoint():
                        record.history.keep("", [Step(trace, traces[0])], 0)
                    if trace == traces[0]:
                        together.wait()
        except ContentionError as error:
            lost.append((error, record, traces))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, writers, (["aa", "bb"], ["bb", "aa"])))
    # Only now: at once, it could take its first lock back before the other woke, and deadlock again.
    [(error, loser, traces)] = lost
    assert isinstance(error.__cause__, loser.history.outage)
    with loser.transaction():
        loser.history.keep("", [Step(trace, "again") for trace in traces], 0)
    kept = [[step.span_id for step in writers[0].history.steps("", trace)] for trace in ("aa", "bb")]
    assert kept in ([["aa", "again"]] * 2, [["again", "bb"]] * 2)


@pytest.mark.parametrize("now", [10_000, 10**9], ids=["sealing", "expiry"])
def test_upkeep_passes_over_a_trace_that_another_is_opening_again(writers, now):
    one, other = writers
    trace = keep(one, 1, 0, size=50)
    with one.transaction():
        one.history.keep("", [Step(trace, "bb", inputs=(Message(Role.USER, "late"),))], now)
        tidy(other, now)
    tidy(other, now + 100)
    assert [step.inputs[0].text[:4] for step in other.history.steps("", trace)] == ["<1>.", "late"]


def test_an_erasure_waits_for_a_writer_and_then_takes_what_it_wrote(postgres, writers, server):
    one, _ = writers
    waiting = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    with open_eraser(server) as eraser, ThreadPoolExecutor(1) as pool:
        with one.transaction():
            one.history.keep("", [Step("aa", "bb", inputs=(Message(Role.USER, "hers"),))], 0)
            barring = pool.submit(eraser.bar, "her", [TraceName("", "aa")])
            eventually(lambda: postgres.run(waiting))
        barring.result()
    assert one.connection.execute("SELECT 1 FROM texts").fetchall() == []


def test_no_writer_clears_added_spans_that_it_was_not_given(writers):
    one, other = writers
    first, second = (Envelope(Signal.TRACES, body, added=True) for body in (b"first", b"second"))
    one.post([first])
    with one.transaction():
        assert (one.outbox(), other.outbox()) == ([first], [])
        other.post([second])
        one.clear_outbox()
    assert other.outbox() == [second]


def test_a_sidecar_with_its_own_journal_is_alone_and_takes_no_others_cursor(writers, server, monkeypatch):
    one, other = writers
    one.claim("first")
    one.advance(7)
    with monkeypatch.context() as patch:
        patch.setattr("seamline.store.record._CLAIM_SECONDS", 0)
        for journal in ("second", None):
            with pytest.raises(StoreError, match="another Seamline is analysing"):
                other.claim(journal)
    one.close()
    for journal, cursor in (("first", 7), ("second", 0)):
        with closing(Record(server)) as successor:
            successor.claim(journal)
            assert successor.cursor == cursor


def test_a_replica_that_stops_seals_nothing_that_others_may_need(writers):
    one, other = writers
    for each in writers:
        each.claim(None)
    trace = keep(one, 1, 0)
    one.close()
    assert other.history.steps("", trace)[0].inputs


def test_with_the_server_down_forwarding_goes_on_and_analysis_catches_up(tmp_path, seamline, monkeypatch):
    with postgres_server.running(tmp_path / "postgres") as postgres, GrpcSink() as sink:
        server = Server(postgres.new_database())
        monkeypatch.setenv("RECORD_URL", server.url)
        (tmp_path / "c.yaml").write_text("analysis: {quiet_seconds: 0.1}\nrecord:\n  url: ${RECORD_URL}")
        postgres.stop()
        with SidecarProcess(tmp_path, "--config", "c.yaml", "--export", sink.url) as sidecar:

            def found_after_an_outage(story):
                send(sidecar, story.request())
                eventually(lambda: story.root.span_id in {span.span_id for span in sink.spans()})
                postgres.start()
                eventually(lambda: any(_is_finding_of(story, span) for span in sink.spans()))

            found_after_an_outage(retyped("Marigold.", conversation="first"))
            with following(tmp_path, "--format", "json", "--config", "c.yaml") as follower:
                postgres.stop()
                found_after_an_outage(retyped(conversation="second"))
                assert json.loads(lines_of(follower)())["run"] == "second"
            eventually(lambda: sidecar.status()["record_bytes"])
            sidecar.stop()
        assert sink.names().count("finding value_changed") == 2
        assert f" in {server}\n" in seamline("status").out
        for words in (["runs"], ["erase", "--run", "first"]):
            assert f"keeps its record in {server}. Give that with --record" in seamline(*words).err
        for words in (["explain", "first"], ["receipts"], ["doctor"], ["runs"]):
            done = seamline(*words, "--record", server.url)
            assert (done.status, done.err, PASSWORD in done.out) == (0, "", False)
        assert f"--record {server.without_password}" in done.out
        assert "has a warning or an error" in seamline("contracts", "suggest", "--record", server.url).err
        assert "vacuumed" in seamline("erase", "--run", "first", "--config", "c.yaml").out
        assert [report.id for report in read_reports(server)] == ["second"]
        assert holding(tmp_path / "seamline-data", PASSWORD, "Marigold") == set()
        assert PASSWORD not in sidecar.log()
        assert "Traceback" not in sidecar.log()
        monkeypatch.chdir(tmp_path / "postgres")
        assert "each sidecar" in seamline("erase", "--run", "second", "--record", server.url).out
        assert (read_reports(server), list(tmp_path.glob("postgres/seamline-data"))) == ([], [])


def _is_finding_of(story, span):
    return span.trace_id == story.trace_id and span.name.startswith("finding")
