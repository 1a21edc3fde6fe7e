import sqlite3
from contextlib import closing
from dataclasses import replace
from hashlib import sha256
from secrets import token_hex

import pytest

from seamline.processor.declarations import Commitment
from seamline.processor.settings import Content, Settings
from seamline.processor.steps import Step
from seamline.service.erasure import TenantError, erase
from seamline.service.erasure_scope import Kind, Subject
from seamline.store.database import file_usage
from seamline.store.receipts import receipts_of
from seamline.store.record import Record, read_reports
from tests.service.test_analysis import Bench
from tests.support.folder import holding, receipts
from tests.support.plots import retyped
from tests.support.story import Story, reports

DAY = 86400
BRIEF = sha256(b'{"task":"Pay the roofer $125.00. "}').hexdigest()


@pytest.fixture
def bench(tmp_path):
    with closing(Bench(tmp_path)) as bench:
        yield bench


def settled(bench, *stories, at=100, **labels):
    for story in stories:
        bench.receive(story, at, **labels)
    bench.work(at + 10)


def two_traces(**first):
    """A handoff from one trace into another."""
    asking, answering = Story(conversation="chat-1", **first), Story(conversation="chat-1")
    asking.agent("desk", "Plan the move.").say("Book van VN-55012 for the move to Bergen on Friday morning.")
    answering.root.links.add(trace_id=asking.trace_id, span_id=asking.spans[1].span_id)
    answering.agent("fleet", "Book van VN-55012 for the move to Bergen on Friday morning.").say("Booked.")
    return asking, answering


def fill(record, count, start=0):
    """Runs of 50 handoffs, saved with no analysis."""
    (model,) = reports(retyped())
    for at in range(start, start + count):
        trace_id = token_hex(16)
        hop = replace(model.handoffs[1], place=replace(model.handoffs[1].place, trace_id=trace_id, start=at))
        hops = tuple(replace(hop, id=token_hex(8)) for _ in range(50))
        with record.transaction():
            record.history.keep("", [Step(trace_id, "aa")], at)
            record.history.settle("", trace_id, (), 0)
            record.save(replace(model, id=trace_id, trace_ids=(trace_id,), handoffs=hops, findings=()))
        while record.tidy(at):
            pass


def test_a_receipt_says_when_who_what_and_the_verdict(bench):
    story = retyped(conversation="chat-1")
    settled(bench, story, tenant="north")
    first, second = receipts(bench.data)
    assert (first.tenant, first.run, first.trace_id) == ("north", "chat-1", story.trace_id.hex())
    assert (first.sender, first.receiver, first.mode) == ("desk", "clerk", "delegate")
    assert (first.verdict, first.findings, first.input_hash) == ("broken", "value_changed", f"sha256:{BRIEF}")
    spans = [span for span in bench.added() if span.name.startswith("handoff")]
    assert [(each.id, each.time) for each in (first, second)] == [
        (span.span_id.hex(), span.start_time_unix_nano) for span in spans
    ]


@pytest.mark.parametrize(("digest", "kept"), [("AB" * 32, "sha256:" + "ab" * 32), ("Ida's salary", "")])
def test_of_a_declaration_it_has_the_id_the_state_and_only_a_real_digest(digest, kept):
    (report,) = reports(retyped())
    declared = {"message_id": "m1", "input_digest": digest, "commitment": Commitment("Pay", state="done")}
    (receipt,) = receipts_of(replace(report, handoffs=(replace(report.handoffs[0], **declared),)))
    assert (receipt.message_id, receipt.commitment, receipt.input_hash) == ("m1", "done", kept)


def test_it_commits_with_the_results_or_not_at_all(bench, monkeypatch):
    def fail(*_):
        raise RuntimeError

    monkeypatch.setattr(Record, "post", fail)
    settled(bench, retyped())
    assert (read_reports(bench.data), receipts(bench.data)) == ([], [])


def test_a_run_that_is_sent_again_doubles_none_even_after_it_has_left(bench):
    story = retyped()
    settled(bench, story)
    once = receipts(bench.data)
    for at in (200, 5 * DAY):
        bench.restart()
        bench.work(at - 1)
        settled(bench, story, at=at)
        assert receipts(bench.data) == once


def test_late_evidence_changes_the_receipts_as_it_does_the_results(bench):
    story = retyped()
    late = [next(span for span in story.spans if span.name == "chat model")]
    bench.receive(story, 100, [span for span in story.spans if span not in late])
    bench.work(110)
    assert receipts(bench.data)[0].verdict != "broken"
    bench.receive(story, 150, late)
    bench.work(160)
    (report,) = read_reports(bench.data)
    found = receipts(bench.data)
    assert [(each.id, each.verdict) for each in found] == [(h.id, h.verdict) for h in report.handoffs]
    assert found[0].verdict == "broken"


def test_it_outlives_its_run_and_then_expires(bench):
    settled(bench, retyped("Marigold.", user="ida-77"))
    for now in (4 * DAY, 4 * DAY + 10):
        bench.work(now)
    assert (read_reports(bench.data), len(receipts(bench.data))) == ([], 2)
    held = holding(bench.data, "Marigold", "roofer", "ida-77")
    assert {needle for name, needle in held if name.startswith("record")} == set()
    bench.work(90 * DAY)
    assert len(receipts(bench.data)) == 2
    bench.work(90 * DAY + 200)
    assert receipts(bench.data) == []


def test_past_their_size_the_oldest_go_and_runs_keep_their_own_room(tmp_path, caplog):
    with closing(Record(tmp_path, Settings(receipt_mib=1, record_mib=1, retention_hours=0.001))) as record:
        fill(record, 1)
        record.tidy(1000)
        with closing(sqlite3.connect(tmp_path / "record.db")) as db:
            empty = file_usage(db)[0]
            for at in range(50):
                fill(record, 1, 2000 + 100 * at)
            assert len(read_reports(tmp_path)) == 1
            record.tidy(10_000)
            assert 0.5 < (file_usage(db)[0] - empty) / 2**20 <= 1
    times = [each.time for each in receipts(tmp_path)]
    assert (times[0] > 3000, times[-1], len(times) > 1000) == (True, 6900, True)
    assert "Raise analysis.receipt_mib" in caplog.text
    assert "the record is full" not in caplog.text


@pytest.mark.parametrize(
    "options",
    [{"record_content": Content.MASKED}, {"record_content": Content.NONE}, {"receipt_key": "k" * 16}],
)
def test_hidden_content_has_keyed_hashes_that_not_even_an_equal_payload_gives_away(tmp_path, options):
    with closing(Bench(tmp_path, Settings(**options))) as bench:
        settled(bench, retyped(), retyped())
    hashes = [each.input_hash for each in receipts(tmp_path)]
    assert (len(set(hashes)), {each.partition(":")[0] for each in hashes}) == (4, {"hmac-sha256"})
    if "record_content" in options:
        assert ("record.db", BRIEF) not in holding(tmp_path, BRIEF)


@pytest.mark.parametrize("has_left", [False, True])
@pytest.mark.parametrize("kind", Kind)
def test_an_erasure_takes_them_and_no_others(bench, kind, has_left):
    hers = retyped(user="ida-77", conversation="chat-ida")
    settled(bench, hers, retyped(user="omar-12", conversation="chat-omar"))
    if has_left:
        bench.journal.advance("backend", bench.journal.head())
        bench.work(5 * DAY)
        assert read_reports(bench.data) == []
    subject = Subject(kind, {"user": "ida-77", "run": "chat-ida", "trace": hers.trace_id.hex()}[kind])
    assert erase(bench.data, subject, dry_run=True).receipts == 2
    assert len(receipts(bench.data)) == 4
    assert not erase(bench.data, subject).is_empty
    assert [each.run for each in receipts(bench.data)] == ["chat-omar"] * 2
    assert holding(bench.data, "chat-ida", hers.trace_id.hex()) == set()


def expired(bench, now=5 * DAY):
    """Only receipts are left."""
    bench.work(now)
    bench.journal.rewrite(lambda _: None)
    assert read_reports(bench.data) == []


@pytest.mark.parametrize("side", [0, 1])
def test_erasing_either_trace_of_a_handoff_takes_it(bench, side):
    stories = two_traces()
    settled(bench, *stories)
    expired(bench)
    assert len(receipts(bench.data)) == 1
    erase(bench.data, Subject(Kind.TRACE, stories[side].trace_id.hex()))
    assert receipts(bench.data) == []


def test_it_stays_when_its_run_is_judged_again_without_the_sender(bench):
    asking, answering = two_traces()
    settled(bench, asking)
    settled(bench, answering, at=2 * DAY)
    before = receipts(bench.data)
    bench.work(4 * DAY)
    settled(bench, answering, at=4 * DAY)
    assert (len(before), receipts(bench.data)) == (1, before)


@pytest.mark.parametrize("pause", [100, 5 * DAY])
def test_a_user_who_is_named_only_later_in_the_conversation_is_erased_from_all_of_it(bench, pause):
    settled(bench, retyped(conversation="chat-1"))
    bench.work(100 + pause)
    settled(bench, retyped(conversation="chat-1", user="ida-77"), at=100 + pause)
    expired(bench, 20 * DAY)
    erase(bench.data, Subject(Kind.USER, "ida-77"))
    assert receipts(bench.data) == []


def test_an_erasure_of_receipts_alone_still_minds_tenants(bench):
    for tenant in ("north", "south"):
        settled(bench, retyped(user="ida-77"), tenant=tenant, at=100 + len(receipts(bench.data)) * 20)
    expired(bench)
    with pytest.raises(TenantError):
        erase(bench.data, Subject(Kind.USER, "ida-77"))
    erase(bench.data, Subject(Kind.USER, "ida-77"), "north")
    assert {each.tenant for each in receipts(bench.data)} == {"south"}
