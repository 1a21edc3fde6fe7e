import pytest

from seamline.processor.added import added_spans
from seamline.processor.detectors.catalogue import DETECTORS
from seamline.processor.history import MemoryHistory
from seamline.processor.report import FindingKind
from seamline.processor.settings import Settings
from seamline.processor.stream import Processor
from tests.support.plots import bounced, leak, retyped
from tests.support.story import Story

SETTINGS = Settings(quiet_seconds=10, idle_seconds=120)


@pytest.fixture
def processor():
    return Processor(SETTINGS, MemoryHistory(b"key"))


def feed(processor, story, now, spans=None, tenant=""):
    processor.add_traces(story.request(spans).SerializeToString(), now, tenant)


def kinds(reports):
    return [finding.kind for report in reports for finding in report.findings]


def test_a_run_with_a_root_settles_once_when_it_has_been_quiet(processor):
    feed(processor, retyped(), 100)
    assert processor.settle(109.9) == []
    assert kinds(processor.settle(110)) == ["value_changed"]
    assert processor.settle(1000) == []
    assert processor.open_traces == 0


def test_each_new_span_starts_the_quiet_again(processor):
    story = retyped()
    feed(processor, story, 100, story.spans[:-1])
    feed(processor, story, 108, story.spans[-1:])
    assert processor.settle(117) == []
    assert len(processor.settle(118)) == 1


def test_a_run_without_a_root_waits_for_longer(processor):
    story = retyped()
    feed(processor, story, 100, story.spans[1:])
    assert processor.settle(219) == []
    assert kinds(processor.settle(220)) == ["value_changed"]


def test_the_traces_of_a_conversation_keep_each_other_open(processor):
    feed(processor, retyped(conversation="c"), 100)
    feed(processor, retyped(conversation="c"), 108)
    assert processor.settle(117) == []
    (report,) = processor.settle(118)
    assert (report.id, len(report.trace_ids)) == ("c", 2)


def test_a_conversation_that_goes_on_is_read_with_its_earlier_traces(processor):
    feed(processor, retyped(conversation="c"), 100)
    (first,) = processor.settle(110)
    feed(processor, retyped(conversation="c"), 500)
    (second,) = processor.settle(510)
    assert second.handoffs[:2] == first.handoffs
    assert len(second.handoffs) == 4


def test_a_late_span_opens_its_trace_again_and_can_add_a_finding(processor):
    story = retyped()
    early = [span for span in story.spans if span.name != "chat model"][:3]
    feed(processor, story, 100, early)
    assert kinds(processor.settle(110)) == []
    feed(processor, story, 500, [span for span in story.spans if span not in early])
    assert kinds(processor.settle(510)) == ["value_changed"]


def plain_root(story):
    """Make the root an HTTP span that alone has the session id."""
    story.root.name = "POST /chat"
    del story.root.attributes[:]
    story.root.attributes.add(key="session.id").value.string_value = "from-the-root"
    return story


def test_a_plain_span_that_arrives_first_is_kept_for_its_trace(processor):
    story = plain_root(retyped())
    feed(processor, story, 100, story.spans[:1])
    assert processor.open_traces == 0
    feed(processor, story, 105, story.spans[1:])
    assert [report.id for report in processor.settle(115)] == ["from-the-root"]


def test_a_plain_span_that_arrives_late_opens_its_trace_again(processor):
    story = plain_root(retyped())
    feed(processor, story, 100, story.spans[1:])
    assert [report.id for report in processor.settle(220)] == [story.trace_id.hex()]
    feed(processor, story, 300, story.spans[:1])
    assert [report.id for report in processor.settle(310)] == ["from-the-root"]


def test_a_plain_request_gives_each_of_its_traces_its_own_spans(processor):
    stories = [plain_root(retyped()) for _ in range(3)]
    for number, story in enumerate(stories):
        story.root.attributes[0].value.string_value = f"session {number}"
    processor.add_traces(b"".join(each.request(each.spans[:1]).SerializeToString() for each in stories), 100)
    for story in stories[:0:-1]:
        feed(processor, story, 100, story.spans[1:])
    assert sorted(report.id for report in processor.finish()) == ["session 1", "session 2"]


def test_damage_in_a_held_request_does_not_cost_the_run_that_asks_for_it(processor):
    story = plain_root(retyped())
    body = story.request(story.spans[:1]).SerializeToString()
    processor.add_traces(body.replace(b"from-the-root", b"\xff" * 13), 100)
    feed(processor, story, 100, story.spans[1:])
    assert kinds(processor.finish()) == ["value_changed"]


def test_the_oldest_plain_spans_are_let_go():
    processor = Processor(SETTINGS, MemoryHistory(b"key"), bystander_bytes=2000)
    stories = [plain_root(retyped()) for _ in range(50)]
    for story in stories:
        feed(processor, story, 100, story.spans[:1])
    for story in (stories[0], stories[-1]):
        feed(processor, story, 100, story.spans[1:])
    assert [report.id for report in processor.finish()] == [stories[0].trace_id.hex(), "from-the-root"]


@pytest.mark.parametrize("share", [0.6, 0.8, 1])
def test_a_loop_is_reported_while_it_runs_under_the_id_that_it_has_at_the_end(processor, share):
    story = bounced(14)
    so_far = story.spans[1 : int(len(story.spans) * share)]
    feed(processor, story, 100, so_far)
    (running,) = processor.settle(110)
    assert (running.running, running.handoffs, kinds([running])) == (True, (), ["loop"])
    assert processor.settle(111) == []

    feed(processor, story, 112, [span for span in story.spans if span not in so_far])
    (settled,) = processor.settle(122)
    assert not settled.running
    assert [each.id for each in settled.findings] == [running.findings[0].id]


def test_a_loop_that_outlives_its_root_is_reported_while_it_runs(processor):
    story = bounced(14)
    reports = []
    for second, span in enumerate(story.spans):
        feed(processor, story, second, [span])
        reports += processor.settle(second)
    assert set(kinds(reports)) == {"loop"}
    assert processor.open_traces == 1


def test_added_spans_are_ignored_when_they_come_back(processor):
    story = retyped()
    feed(processor, story, 100)
    (report,) = processor.settle(110)
    ((_, added),) = added_spans(report, SETTINGS)
    processor.add_traces(added.SerializeToString(), 111)
    assert processor.open_traces == 0
    processor.add_traces(added.SerializeToString() + story.request().SerializeToString(), 112)
    assert processor.finish() == [report]


def test_tenants_share_no_trace_and_no_conversation(processor):
    story = retyped(conversation="c")
    feed(processor, story, 100, tenant="north")
    feed(processor, story, 100, story.spans[:3], tenant="south")
    feed(processor, retyped(conversation="c"), 100, tenant="west")
    found = {report.tenant: (len(report.trace_ids), kinds([report])) for report in processor.finish()}
    assert found == {"north": (1, ["value_changed"]), "south": (1, []), "west": (1, ["value_changed"])}


@pytest.mark.parametrize(("tenant", "expected"), [("north", ["contamination"]), ("south", [])])
def test_facts_are_compared_within_a_tenant_only(processor, tenant, expected):
    source, victim = leak()
    feed(processor, source, 100, tenant="north")
    feed(processor, victim, 100, tenant=tenant)
    assert kinds(processor.finish()) == expected


def test_a_leak_is_found_when_its_victim_settled_before_its_source(processor):
    source, victim = leak()
    feed(processor, victim, 100)
    assert kinds(processor.settle(110)) == []
    feed(processor, source, 200)
    found = [(f.kind, f.place.trace_id) for report in processor.settle(210) for f in report.findings]
    assert found == [("contamination", victim.trace_id.hex())]


def test_a_detector_that_throws_costs_only_its_own_findings(monkeypatch):
    monkeypatch.setitem(DETECTORS, FindingKind.LOOP, lambda case: 1 / 0)
    processor = Processor(SETTINGS, MemoryHistory(b"key"))
    feed(processor, bounced(7), 100)
    feed(processor, retyped(), 100)
    reports = processor.finish()
    assert kinds(reports) == ["value_changed"]
    assert [len(report.handoffs) for report in reports] == [7, 2]
    assert processor.crashes == {"detector loop": 2}


class Failing(MemoryHistory):
    outage = (OSError,)

    def __init__(self, story, error):
        super().__init__(b"key")
        self.trace_id, self.error = story.trace_id.hex(), error

    def steps(self, tenant, trace_id):
        if trace_id == self.trace_id:
            raise self.error
        return super().steps(tenant, trace_id)

    def has_root(self, tenant, trace_id):
        return True


def test_a_trace_that_cannot_be_read_costs_no_other():
    stories = [retyped() for _ in range(5)]
    processor = Processor(SETTINGS, Failing(stories[2], ValueError()))
    for story in stories:
        feed(processor, story, 100)
    assert kinds(processor.finish()) == ["value_changed"] * 4
    assert processor.crashes == {"analysis of a trace": 1}


def test_a_store_that_is_down_is_not_taken_for_a_bad_trace():
    story = retyped()
    processor = Processor(SETTINGS, Failing(story, OSError("disk full")))
    feed(processor, story, 100)
    with pytest.raises(OSError, match="disk full"):
        processor.finish()


def test_a_trace_with_no_agent_gets_no_report(processor):
    story = plain_root(Story())
    feed(processor, story, 100)
    assert processor.finish() == []
