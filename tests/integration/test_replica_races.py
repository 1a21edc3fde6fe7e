"""Each race between replicas, played one step at a time. Runs settle after 10 quiet seconds."""

import threading
from contextlib import closing
from dataclasses import replace

import pytest

from seamline.otlp.signals import Signal
from seamline.processor.analysis import Analyst
from seamline.processor.settings import Content
from seamline.processor.stream import Processor
from seamline.service import shared_analysis
from seamline.store.postgres.locks import Lock
from seamline.store.shared import leases
from seamline.store.shared.held_spans import HOLD_SECONDS
from seamline.store.shared.strikes import CULPRIT
from tests.integration.replica_bench import OTHER_CONNECTIONS, Bench, Killed
from tests.processor.detectors.test_deadlock import played
from tests.processor.detectors.test_rate_limit import BUSY, alone
from tests.support.overdue import EXTENSIONS, promised, review
from tests.support.plots import bounced, leak, retyped
from tests.support.story import Story, reports, set_attributes
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def database(postgres):
    return postgres.new_database()


@pytest.fixture
def bench(database, monkeypatch):
    monkeypatch.setattr(shared_analysis, "installed_extensions", lambda: EXTENSIONS)
    # On one thread, nobody would come of waiting for another replica.
    monkeypatch.setattr(leases, "PATIENCE_SECONDS", 0)
    with closing(Bench(database)) as bench:
        yield bench


def halves(story):
    """The root is in the second."""
    return story.request(story.spans[1::2]), story.request(story.spans[::2])


def lease_each(bench, first, second):
    """Two traces, each leased by a replica of its own."""
    one, other = bench.pair()
    bench.produce(0, first, 100)
    bench.produce(1, second, 100)
    bench.read(111)
    # The earlier ticket goes to the first.
    bench.sql(f"UPDATE open_traces SET look_at = 111 WHERE id = '{second.trace_id.hex()}'")
    bench.sql("DELETE FROM open_ties")  # Or they would be leased together, if tied by id or link.
    held = [
        (each.session.settling, each.session.settling.lease(at)) for each, at in ((one, 110), (other, 111))
    ]
    assert [lease.settling for _, lease in held] == [[("", each.trace_id)] for each in (first, second)]
    return held


def test_a_partition_that_nobody_reads_holds_the_clock(bench):
    bench.replica(0)
    first, second = halves(retyped())
    bench.produce(0, second, 100)
    bench.produce(1, first, 101)
    bench.work(105, 5000)
    assert (bench.open_traces(), bench.added()) == (1, [])
    bench.replica(1, now=5001)
    bench.work(5001)
    assert (bench.open_traces(), len(bench.added()), bench.findings()) == (0, 3, ["value_changed"])


def test_a_backlog_times_no_run_out(bench):
    one, other = bench.pair()
    first, second = halves(retyped())
    bench.produce(0, second, 100)
    bench.produce(1, Story().agent("other", "Hello.").say("Hello.").story, 104)
    one.work(5000)
    other.session.reading.read(5000)
    bench.produce(1, first, 105)
    other.session.reading.note_exhausted(5000)
    one.work(5001)
    assert (one.session.clock(), bench.open_traces()) == (104, 2)
    bench.work(5002)
    assert bench.findings() == ["value_changed"]


def test_a_writer_whose_clock_is_behind_ends_no_run_early(bench):
    bench.pair()
    bench.work(1000)
    first, second = halves(retyped())
    bench.produce(0, second, 100)
    bench.work(1005)
    assert bench.open_traces() == 1
    bench.produce(1, first, 106)
    bench.work(1006, 1020)
    assert bench.findings() == ["value_changed"]


def test_a_conversation_is_kept_open_by_its_trace_on_another_replica_and_leased_whole(bench):
    one, _ = bench.pair()
    bench.produce(0, retyped(conversation="c"), 100)
    bench.produce(1, review("c"), 108)
    bench.work(112)
    assert bench.open_traces() == 2
    bench.read(119)
    assert len(one.session.settling.lease(119).settling) == 2


def test_what_is_read_again_changes_nothing(bench):
    one, _ = bench.pair()
    bench.produce(0, story := retyped(), 100)
    bench.work(111)
    before = bench.added(), bench.reports()
    bench.kill(one)
    bench.broker.committed.clear()
    bench.replica(0, now=112)
    bench.work(112)
    assert bench.open_traces() == 0
    bench.produce(1, story, 113)  # As from a client that tried again.
    bench.work(130)
    assert (bench.added(), bench.reports()) == before


def test_a_step_during_a_lease_keeps_the_run_open_and_the_partial_report_is_dropped(bench):
    one, _ = bench.pair()
    story = retyped()
    bench.produce(0, story.request(story.spans[:-1]), 100)
    bench.read(111)
    settling = one.session.settling
    lease = settling.lease(111)
    found = settling.analyse(lease)
    bench.produce(1, story.request(story.spans[-1:]), 112)
    bench.read(112)
    assert found
    assert not settling.store(lease, found)
    bench.work(113)
    assert (bench.open_traces(), bench.added()) == (1, [])
    bench.work(123)
    assert bench.reports()[0].total_tokens == reports(story)[0].total_tokens
    assert (bench.open_traces(), bench.findings()) == (0, ["value_changed"])


@pytest.mark.parametrize("fate", ["dies", "freezes"])
def test_a_lease_passes_on_only_once_its_holder_is_gone(bench, fate):
    one, other = bench.pair()
    bench.produce(0, retyped(), 100)
    bench.read(111)
    settling = one.session.settling
    found = settling.analyse(lease := settling.lease(111))
    other.work(112)
    assert bench.added() == []
    if fate == "dies":
        bench.kill(one)
    else:
        bench.sql("UPDATE leases SET until = now()")
    other.work(113)
    if fate == "freezes":
        assert not settling.store(lease, found)
        bench.work(114)
    assert (len(bench.added()), len(bench.reports()), bench.open_traces()) == (3, 1, 0)


def one_run_by(tie):
    brief = "Book the large hall in Tromsø for the ninth of March, with seats for ninety."
    first = Story(conversation="c" if tie == "id" else None).agent("desk", "Find us a room.").say(brief).story
    second = Story(conversation="c" if tie == "id" else None)
    second.agent("booker", brief if tie == "content" else "Go on.").say("Booked.")
    if tie == "link":
        second.root.links.add(trace_id=first.trace_id, span_id=first.root.span_id)
    return first, second


@pytest.mark.parametrize("tie", ["id", "link", "content"])
@pytest.mark.parametrize(("reads_first", "stores_first"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_two_leases_that_turn_out_to_be_one_run_give_one_run(bench, tie, reads_first, stores_first):
    held = lease_each(bench, *(stories := one_run_by(tie)))
    found = {at: held[at][0].analyse(held[at][1]) for at in (reads_first, 1 - reads_first)}
    for at in (stores_first, 1 - stores_first):
        held[at][0].store(held[at][1], found[at])
    bench.work(112)
    [run], [expected] = bench.reports(), reports(*stories)
    assert (set(run.trace_ids), len(run.trace_ids), bench.open_traces()) == (set(expected.trace_ids), 2, 0)
    assert sorted(span.span_id.hex() for span in bench.added()) == sorted(h.id for h in expected.handoffs)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("reads_first", [0, 1])
@pytest.mark.parametrize("fault", ["contamination", "rate_limit"])
def test_runs_that_bear_on_each_other_are_analysed_at_once_and_the_fault_is_found(
    bench, fault, order, reads_first
):
    stories = leak() if fault == "contamination" else (alone(*[None] * 6, name="hog"), alone(BUSY))
    held = lease_each(bench, *stories[::order])
    found = {at: held[at][0].analyse(held[at][1]) for at in (reads_first, 1 - reads_first)}
    for at in (1, 0):
        held[at][0].store(held[at][1], found[at])
    bench.work(112)
    assert (bench.findings(), len(bench.reports())) == ([fault], 2)
    assert bench.sql("SELECT 1 FROM revisits UNION SELECT 1 FROM leases UNION SELECT 1 FROM strikes") == []


def test_a_run_that_shared_the_limit_comes_between_a_refused_runs_look_and_its_note(bench, monkeypatch):
    stories = alone(*[None] * 6, name="hog"), alone(BUSY)
    (refused, lease), (hog, other) = lease_each(bench, *stories[::-1])
    strand = Analyst._strand

    def late(analyst, traffic):
        monkeypatch.setattr(Analyst, "_strand", strand)
        hog.store(other, hog.analyse(other))
        strand(analyst, traffic)

    monkeypatch.setattr(Analyst, "_strand", late)
    refused.store(lease, refused.analyse(lease))
    bench.work(112)
    assert bench.findings() == ["rate_limit"]


def test_a_later_lease_waits_for_what_an_earlier_one_has_to_show(bench, monkeypatch):
    monkeypatch.setattr(leases, "PATIENCE_SECONDS", 600)
    (source, first), (victim, second) = lease_each(bench, *leak())
    found = []
    thread = threading.Thread(target=lambda: found.extend(victim.analyse(second)))
    thread.start()
    eventually(lambda: bench.sql(f"SELECT 1 FROM leases WHERE phase >= {leases.Phase.TIED}"))
    source.analyse(first)
    thread.join()
    assert [each.kind for report in found for each in report.findings] == ["contamination"]


def behind_a_plain_root():
    """The root has the session id, and nothing of agents."""
    story = retyped()
    story.root.name = "POST /pay"
    del story.root.attributes[:]
    set_attributes(story.root, {"session.id": "till-7"})
    return story.request(story.spans[:1]), story.request(story.spans[1:])


@pytest.mark.parametrize("when", ["before", "before a kill", "after", "after it settled"])
def test_plain_spans_on_another_replica_join_their_trace(bench, when):
    one, _ = bench.pair()
    plain, agents = behind_a_plain_root()
    for number, request in [(0, plain), (1, agents)][:: 1 if "before" in when else -1]:
        bench.produce(number, request, 100)
        bench.work(250 if when == "after it settled" and number else 101)
        if when == "before a kill" and not number:
            assert bench.sql("SELECT 1 FROM traces") == []
            bench.kill(one)
            bench.replica(0, now=101)
    bench.work(262 if when == "after it settled" else 112)
    assert ([each.id for each in bench.reports()], bench.open_traces()) == (["till-7"], 0)


def test_plain_spans_are_held_by_the_clock_and_not_for_ever(bench):
    bench.replica(0)
    bench.produce(0, behind_a_plain_root()[0], 100)
    bench.work(101, 5000)
    assert bench.sql("SELECT count(*) FROM held_spans") == [(1,)]
    bench.replica(1, now=5001)
    bench.work(5001, 5001 + HOLD_SECONDS)
    assert bench.sql("SELECT count(*) FROM held_spans") == [(0,)]


def test_logs_that_come_first_on_another_replica_give_their_spans_content(bench):
    bench.pair()
    story, logs = retyped(), Signal.LOGS.request_type()
    records = logs.resource_logs.add().scope_logs.add().log_records
    for span in story.spans:
        content = [each for each in span.attributes if each.key.endswith((".messages", "_instructions"))]
        if content:
            ids = {"trace_id": span.trace_id, "span_id": span.span_id}
            records.add(event_name="gen_ai.client.inference.operation.details", attributes=content, **ids)
        for each in content:
            span.attributes.remove(each)
    bench.produce(1, logs, 100)
    bench.work(101, 150)
    bench.produce(0, story, 151)
    bench.work(152, 162)
    assert (reports(story)[0].findings, bench.findings()) == ((), ["value_changed"])


def test_a_deadline_outlives_the_replica_that_set_it_and_the_one_that_was_checking_it(bench):
    one, other = bench.pair()
    bench.produce(0, promised(3600, "late"), 100)
    bench.produce(0, promised(3600, "kept"), 100)
    bench.work(111)
    bench.kill(one)
    third = bench.replica(0, now=112)
    bench.work(3690)
    # It came in time, and has not settled when the deadline passes.
    bench.produce(1, review("kept"), 3699)
    bench.read(3706)
    lease = other.session.settling.lease(3706)
    assert len(lease.waking) == 2
    other.session.settling.analyse(lease)
    bench.kill(other)
    third.work(3706)
    assert bench.findings() == ["overdue"]
    bench.replica(1, now=3707)
    bench.work(3730, 4000)
    assert [each.id for each in bench.reports() if each.findings] == ["late"]
    assert bench.findings() == ["overdue"]


@pytest.mark.parametrize("kind", ["loop", "deadlock"])
def test_a_run_that_is_stuck_is_reported_once_while_it_runs(bench, kind):
    bench.pair()
    story = bounced(12) if kind == "loop" else played("a on b; b on a")
    for number in (0, 1):
        bench.produce(number, story.request(story.spans[2 - (kind == "loop") + number :: 2]), 100)
    bench.work(101, 111, 122)
    assert (bench.findings(), bench.open_traces()) == ([kind], 1)
    bench.work(230)
    assert (bench.findings(), bench.open_traces()) == ([kind], 0)


def test_steps_far_ahead_of_the_clock_are_not_judged_while_those_between_may_be_unread(bench):
    one, other = bench.pair()
    story = bounced(12)
    bench.produce(0, story.request(story.spans[1:4]), 100)
    bench.produce(0, story.request(story.spans[4:]), 160)
    other.work(115)
    one.work(161)
    assert (one.session.clock(), bench.findings()) == (115, [])
    bench.work(162)
    assert bench.findings() == ["loop"]


def test_added_spans_that_kafka_may_not_have_are_sent_again_by_another_replica_to_the_byte(
    bench, monkeypatch
):
    one, other = bench.pair()
    bench.produce(0, retyped(), 100)
    bench.read(111)
    monkeypatch.setattr(one.session.record, "clear_outbox", lambda: (_ for _ in ()).throw(Killed))
    with pytest.raises(Killed):
        one.work(111)
    bench.kill(one)
    other.work(112)
    other.work(113)
    first, second = bench.broker.added
    assert (first, bench.findings()) == (second, ["value_changed"] * 2)


def test_retention_is_one_replicas_at_a_time(bench):
    bench.settings = replace(bench.settings, retention_hours=1)
    one, other = bench.pair()
    bench.produce(0, retyped(), 100)
    bench.work(111)
    one.session.record.connection.execute(f"SELECT pg_advisory_lock({Lock.UPKEEP})")
    other.work(5000)
    assert len(bench.reports()) == 1
    bench.kill(one)
    other.work(5001)
    assert bench.reports() == []


def test_a_replica_that_stops_settles_and_seals_nothing(bench):
    bench.settings = replace(bench.settings, record_content=Content.NONE)
    one, _ = bench.pair()
    bench.produce(0, review("c"), 80)
    first, second = halves(retyped())
    bench.produce(0, second, 100)
    bench.work(101)
    one.finish()
    assert (bench.open_traces(), bench.sql("SELECT max(stage) FROM traces")) == (1, [(0,)])
    bench.replicas.remove(one)
    bench.replica(0, now=102)
    bench.produce(1, first, 103)
    bench.work(103, 114)
    assert bench.findings() == ["value_changed"]


@pytest.mark.parametrize("where", ["add_traces", "analyse_leased"])
def test_input_that_kills_replica_after_replica_is_skipped_and_costs_no_other(bench, monkeypatch, where):
    poison, real = retyped(), getattr(Processor, where)

    def deadly(processor, *given):
        if poison.trace_id in given[0] if where == "add_traces" else ("", poison.trace_id) in given[1]:
            raise Killed
        return real(processor, *given)

    monkeypatch.setattr(Processor, where, deadly)
    bench.replica(1)
    for story in (retyped(), poison, retyped()):
        bench.produce(0, story, 100)
    bench.read(111)
    deaths = 0
    while bench.findings() != ["value_changed"] * 2 or bench.open_traces():
        replica = bench.replica(0)
        try:
            for now in (111, 112, 113):
                replica.work(now)
        except Killed:
            deaths += 1
            bench.kill(replica)
        assert len(bench.replicas) <= 2
    shed = "shed_items" if where == "add_traces" else "shed_traces"
    assert (deaths, replica.take_counts()[shed, "crash"] > 0) == (CULPRIT, True)


def test_runs_during_whose_time_kafka_deleted_records_are_not_judged(bench):
    one, other = bench.pair()
    bench.produce(0, halves(retyped())[1], 100)
    bench.work(101)
    other.session.reading._reader.gaps += 1
    bench.work(105, 120)
    assert (bench.open_traces(), bench.added()) == (0, [])
    assert (one.take_counts() + other.take_counts())["shed_traces", "spans_skipped"] == 1


def test_silence_while_kafka_is_down_ends_no_run(bench):
    bench.pair()
    first, second = halves(retyped())
    bench.produce(0, second, 100)
    bench.work(101)
    bench.broker.is_down = True
    bench.work(105, 200, 400)
    bench.broker.is_down = False
    bench.work(500, 505)
    assert bench.open_traces() == 1
    bench.produce(1, first, 506)
    bench.work(506, 520)
    assert bench.findings() == ["value_changed"]


def test_work_that_postgresql_cuts_short_again_and_again_is_not_taken_for_poison(bench, monkeypatch):
    replica = bench.replica(0, 1)
    bench.produce(0, retyped(), 100)
    real, cuts = Processor.analyse_leased, iter(range(CULPRIT + 1))

    def cut(processor, *given):
        if next(cuts, None) is not None:
            bench.sql(f"SELECT pg_terminate_backend(pid) {OTHER_CONNECTIONS}")
            eventually(lambda: not bench.sql(f"SELECT 1 {OTHER_CONNECTIONS}"))
        return real(processor, *given)

    monkeypatch.setattr(Processor, "analyse_leased", cut)
    bench.work(*range(111, 400, 11))
    assert bench.findings() == ["value_changed"]
    assert replica.take_counts()["errors", "reaching a store"] == CULPRIT + 1
