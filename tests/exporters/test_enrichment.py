"""The enrichment stage, given what a journal would hold: originals, and what real analysis adds to them."""

from collections import Counter
from itertools import count
from pathlib import Path

import pytest

from seamline.exporters import enrichment
from seamline.exporters.enrichment import Enrichment
from seamline.otlp.envelope import Entry, Envelope
from seamline.otlp.signals import Signal, item_count
from seamline.processor.added import added_spans
from seamline.processor.settings import Settings
from seamline.processor.spans import plain_attributes
from seamline.semconv import attributes as keys
from seamline.semconv.registry import load
from tests.support.exports import read
from tests.support.plots import bounced, leak, retyped
from tests.support.story import Story, analysed, reports, set_attributes
from tests.support.telemetry import UNKNOWN_FIELD, logs, metrics, placed_spans, traces

HOLD, QUIET = 60, 10
ROOT = "invoke_workflow app"
TESTS = Path(__file__).parents[1]


def added(*stories):
    return [request for report in reports(*stories) for _, request in added_spans(report, Settings())]


def spans(envelopes):
    return [placed[-1] for placed in placed_spans(each.body for each in envelopes)]


def written(envelopes):
    """What was written onto each original, by its name."""
    found = {}
    for span in spans(each for each in envelopes if not each.added):
        if ours := {k: v for k, v in plain_attributes(span.attributes).items() if k.startswith("handoff.")}:
            assert span.name not in found
            found[span.name] = ours
    return found


def only(request, word):
    """The added spans whose names start with a word."""
    scope = request.resource_spans[0].scope_spans[0]
    kept = [span for span in scope.spans if span.name.startswith(word)]
    del scope.spans[:]
    scope.spans.extend(kept)
    return request


class Feed:
    def __init__(self, max_bytes=1 << 26, started=0.0):
        self.stage = Enrichment(HOLD, max_bytes, QUIET, started)
        self.entries = []
        self._positions = count(1)

    def send(self, now, *requests, **details):
        out = []
        for request in requests:
            [signal] = [each for each in Signal if isinstance(request, each.request_type)]
            envelope = Envelope(signal, request.SerializeToString(), items=item_count(request), **details)
            self.entries.append(Entry(next(self._positions), now, envelope))
            out += self.stage.push(self.entries[-1:], now)
        return out

    def add(self, now, *requests, **details):
        return self.send(now, *requests, added=True, **details) + self.wait(now)

    def wait(self, now):
        return self.stage.push([], now)


def enriched(*stories):
    feed = Feed()
    assert feed.send(0, *(story.request() for story in stories)) == []
    return feed.add(QUIET, *added(*stories)) + feed.wait(HOLD - 1)


def two_services(**options):
    """A sender and a receiver with a trace each."""
    desk = Story(conversation="c1", service="front", **options).agent("desk", "Pay the roofer $1,250.00.")
    desk.say("Pay the roofer $1,250.00.")
    clerk = Story(conversation="c1", service="back", **options).agent("clerk", "Pay the roofer $125.00.")
    clerk.tool("submit_entry", {"amount": 125.0}).say("Entered.")
    clerk.story.root.links.add(trace_id=desk.story.trace_id, span_id=desk.span.span_id)
    desk.story.root.name, clerk.story.root.name = "front", "back"
    return desk.story, clerk.story


def test_the_verdict_goes_onto_the_receiver_and_a_summary_onto_the_root():
    story = retyped(conversation="ticket-7")
    there, back = reports(story)[0].handoffs
    out = enriched(story)
    assert written(out).keys() == {ROOT, "invoke_agent clerk", "invoke_agent desk"}
    assert written(out)[ROOT] == {
        keys.RUN_ID: "ticket-7",
        keys.RUN_VERDICT: "broken",
        keys.RUN_HANDOFFS: 2,
        keys.RUN_FINDINGS: 1,
        keys.RUN_FINDING_KINDS: "value_changed",
        keys.RUN_SEVERITY: "error",
    }
    assert written(out)["invoke_agent clerk"] == {
        keys.RECEIVED_COUNT: 1,
        keys.RECEIVED_ID: there.id,
        keys.RECEIVED_SENDER: "desk",
        keys.RECEIVED_MODE: "delegate",
        keys.RECEIVED_VERDICT: "broken",
        keys.RECEIVED_DIFF_KEPT: len(there.diff.kept),
        keys.RECEIVED_DIFF_CHANGED: 1,
        keys.RECEIVED_DIFF_DROPPED: len(there.diff.dropped),
        keys.RECEIVED_DIFF_ADDED: len(there.diff.added),
    }
    assert written(out)["invoke_agent desk"][keys.RECEIVED_ID] == back.id
    assert [each.items for each in out] == [len(story.spans), 3]


def test_what_is_written_is_what_the_registry_says_and_holds_no_content():
    registry = load()
    cases = [[retyped()], [retyped(content=False)], [bounced(8)], leak()]
    sets = [
        {key: value for key, value in plain_attributes(span.attributes).items() if key.startswith(group.id)}
        for case in cases
        for span in spans(each for each in enriched(*case) if not each.added)
        for group in registry.groups.values()
    ]
    for values in filter(None, sets):
        [group] = [group for group in registry.groups.values() if next(iter(values)).startswith(group.id)]
        assert {use.attribute.key for use in group.uses if use.level == "required"} <= values.keys()
        for key, value in values.items():
            attribute = registry.attributes[key]
            assert not attribute.content
            assert type(value) is {"int": int, "string": str}[attribute.type]
            assert attribute.type == "int" or 0 < len(value.encode()) <= attribute.max_bytes
    ours = [group for group in registry.groups.values() if ".declared." not in group.id]
    assert set().union(*sets) == {use.attribute.key for group in ours for use in group.uses}


def test_an_agent_that_received_several_shows_the_worst():
    boss = Story().agent("boss", "Get both quotes.")
    first, second = boss.fan_out({"a": "Quote the roof.", "b": "Quote the wall."})
    first.say("The roof is $900.00.")
    second.say("The wall is $1,250.00.", arrives="The wall is $125.00.")
    boss.tool("book", {"wall": 125.0}).say("Booked.")
    values = written(enriched(boss.story))["invoke_agent boss"]
    shown = keys.RECEIVED_COUNT, keys.RECEIVED_SENDER, keys.RECEIVED_VERDICT
    assert [values[key] for key in shown] == [2, "b", "broken"]


def test_with_no_content_the_verdict_is_unknown_and_there_are_no_counts():
    values = written(enriched(retyped(content=False)))
    assert values[ROOT][keys.RUN_VERDICT] == "unknown"
    for agent in ("invoke_agent clerk", "invoke_agent desk"):
        assert values[agent][keys.RECEIVED_VERDICT] == "unknown"
        assert keys.RECEIVED_DIFF_DROPPED not in values[agent]


@pytest.mark.parametrize(
    ("recording", "receiver"),
    [
        ("recordings/langgraph.openinference.value_changed.jsonl.gz", "billing"),
        ("cases/frameworks/langgraph.openllmetry.ok_summary.jsonl.gz", "execute_task finance_ops"),
    ],
)
def test_in_a_graph_the_receiver_is_the_outermost_span_of_its_node(recording, receiver):
    requests, _ = read(TESTS / recording)
    feed = Feed()
    feed.send(0, *requests)
    out = feed.add(QUIET, *(a for each in analysed(requests) for _, a in added_spans(each, Settings())))
    by_id = {span.span_id: span for span in spans(out)}
    marked = [span for span in by_id.values() if keys.RECEIVED_ID in plain_attributes(span.attributes)]
    assert [by_id[span.parent_span_id].name != receiver for span in marked if span.name == receiver] == [True]


def test_everything_about_a_span_is_kept_and_what_the_user_set_wins():
    story = retyped()
    set_attributes(story.root, {keys.RUN_VERDICT: "mine"})
    request = story.request()
    resource = request.resource_spans[0]
    scope = resource.scope_spans[0]
    resource.schema_url, scope.schema_url, scope.scope.name = "urn:r", "urn:s", "app"
    for message in (*scope.spans, scope.scope, scope, resource.resource, resource, request):
        message.MergeFromString(UNKNOWN_FIELD)
    details = {"tenant": "acme", "headers": (("x-project-name", "roofs"),)}
    feed = Feed()
    feed.send(0, request, **details)
    original, _ = feed.add(QUIET, *added(story), **details)

    assert (original.tenant, original.headers, original.added) == (*details.values(), False)
    assert all(span.SerializeToString() in original.body for span in scope.spans)
    root = [(pair.key, pair.value.string_value) for pair in spans([original])[0].attributes]
    assert [value for key, value in root if key == keys.RUN_VERDICT] == ["mine"]
    assert (keys.RUN_SEVERITY, "error") in root
    back = type(request).FromString(original.body)
    for before, after in zip(scope.spans, back.resource_spans[0].scope_spans[0].spans, strict=True):
        del after.attributes[len(before.attributes) :]
    assert back.SerializeToString() == request.SerializeToString()


def test_what_has_nothing_of_agents_does_not_wait():
    feed = Feed()
    feed.send(0, retyped().request())
    shop = traces("checkout")
    set_attributes(shop.resource_spans[0].resource, {"openinference.project.name": "shop"})
    out = feed.send(1, logs("gen_ai.choice"), metrics(3), traces("cart"), shop, *added(retyped()))
    assert out == [entry.envelope for entry in feed.entries[1:]]
    assert feed.stage.oldest_held == 1


def test_a_mixed_request_is_parted_by_trace():
    story = retyped()
    story.span("GET /ledger", story.root)
    request = story.request()
    request.MergeFrom(traces("checkout"))
    feed = Feed()
    [passed] = feed.send(0, request)
    assert (passed.body, passed.items) == (traces("checkout").SerializeToString(), 1)
    assert [each.body for each in feed.wait(HOLD)] == [story.request().SerializeToString()]


def test_a_root_with_nothing_of_agents_waits_with_its_trace():
    story = retyped()
    del story.root.attributes[:]
    feed = Feed()
    assert feed.send(0, story.request(story.spans[1:]), story.request([story.root])) == []
    assert written(feed.add(QUIET, *added(story)))[ROOT][keys.RUN_VERDICT] == "broken"


def test_past_the_hold_spans_go_as_they_came_and_the_verdict_follows():
    story, feed = retyped(), Feed()
    feed.send(5, story.request())
    assert feed.wait(5 + HOLD - 0.1) == []
    assert feed.wait(5 + HOLD) == [feed.entries[0].envelope]
    assert feed.stage.oldest_held is None
    assert feed.add(99, *added(story)) == [feed.entries[1].envelope]


def test_the_root_of_a_long_run_gets_a_whole_hold_of_its_own():
    story, feed = retyped(), Feed()
    del story.root.attributes[:]
    feed.send(0, story.request(story.spans[1:]))
    assert feed.send(HOLD + 5, story.request([story.root])) == [feed.entries[0].envelope]
    assert written(feed.add(HOLD + 5 + QUIET, *added(story))).keys() == {ROOT}


def test_past_the_memory_the_oldest_go_as_they_came(caplog):
    stories = [retyped("Thanks. " * 4000) for _ in range(5)]
    feed = Feed(max_bytes=int(2.5 * stories[0].request().ByteSize()))
    assert feed.send(0, *(story.request() for story in stories)) == [e.envelope for e in feed.entries[:3]]
    assert feed.stage.oldest_held == 4
    assert caplog.text.count("enrich.max_mib is used up") == 1


def test_a_request_larger_than_the_memory_goes_at_once():
    feed = Feed(max_bytes=100)
    assert feed.send(0, retyped().request()) == [feed.entries[0].envelope]


def test_memory_comes_back_whichever_way_spans_leave():
    feed = Feed(max_bytes=2 * retyped().request().ByteSize() + 30_000)
    for turn in range(60):
        story, now = retyped(), 100 * turn
        assert feed.send(now, story.request()) == []
        out = feed.add(now + QUIET, *added(story)) if turn % 2 else feed.wait(now + HOLD)
        assert bool(written(out)) == bool(turn % 2)


def test_only_so_many_traces_are_remembered_for_their_roots(monkeypatch):
    monkeypatch.setattr(enrichment, "_REMEMBERED", 1)
    feed, stories = Feed(), [retyped(), retyped()]
    for story in stories:
        del story.root.attributes[:]
        feed.send(0, story.request(story.spans[1:]))
    feed.wait(HOLD)
    assert [len(feed.send(HOLD, story.request([story.root]))) for story in stories] == [1, 0]


def test_two_tenants_with_one_trace_id_do_not_mix():
    story, feed = retyped(), Feed()
    feed.send(0, story.request(), tenant="a")
    feed.send(0, story.request(), tenant="b")
    out = feed.add(QUIET, *added(story), tenant="b")
    assert {each.tenant for each in out} == {"b"}
    assert ROOT in written(out)
    assert feed.stage.flush() == [feed.entries[0].envelope]


@pytest.mark.parametrize(("content", "verdict"), [(True, "broken"), (False, "unknown")])
def test_each_trace_of_a_run_gets_the_summary(content, verdict):
    values = written(enriched(*two_services(content=content)))
    assert values["front"] == values["back"]
    assert values["front"][keys.RUN_VERDICT] == values["invoke_agent clerk"][keys.RECEIVED_VERDICT] == verdict


def test_other_turns_of_a_conversation_are_not_given_this_ones_verdict():
    def turn():
        return Story(conversation="c1", content=False).agent("desk", "Hello.").say("Hello.").story.request()

    earlier, story, later = turn(), retyped(conversation="c1", content=False), turn()
    feed = Feed()
    feed.send(0, earlier)
    feed.send(30, story.request())
    feed.send(30 + QUIET, later)
    assert {span.trace_id for span in spans(feed.add(30 + QUIET, *added(story)))} == {story.trace_id}


def test_a_verdict_in_several_requests_is_read_whole():
    story, feed = retyped(), Feed()
    feed.send(0, story.request())
    out = feed.add(QUIET, only(*added(story), "handoff"), only(*added(story), "finding"))
    assert written(out) == written(enriched(story))


def test_a_verdict_that_comes_twice_counts_once():
    story, feed = retyped(), Feed()
    feed.send(0, story.request())
    assert written(feed.add(QUIET, *added(story), *added(story))) == written(enriched(story))


def test_a_loop_that_is_reported_early_waits_for_the_end_of_its_run():
    story, feed = bounced(8), Feed()
    feed.send(0, story.request(story.spans[1:]))
    assert feed.add(QUIET, only(*added(story), "finding")) == []
    assert feed.send(20, story.request([story.root])) + feed.wait(45) == []
    out = feed.add(50, only(*added(story), "handoff"))
    root = plain_attributes(next(span for span in spans(out) if span.name == ROOT).attributes)
    assert (root[keys.RUN_FINDING_KINDS], root[keys.RUN_HANDOFFS]) == ("loop", 8)
    assert len(spans(out)) == len(story.spans) + 9


def test_a_finding_with_no_handoff_goes_once_its_run_has_settled():
    source, victim = leak()
    feed = Feed()
    feed.send(0, victim.request())
    assert feed.add(1, *added(source, victim)) + feed.wait(QUIET) == []
    root = written(feed.wait(QUIET + 5))[ROOT]
    assert root[keys.RUN_FINDING_KINDS] == "contamination"
    assert keys.RUN_VERDICT not in root


def test_a_root_that_comes_after_the_verdict_still_gets_the_summary():
    story, feed = retyped(), Feed()
    feed.send(0, story.request(story.spans[1:]))
    assert "invoke_agent clerk" in written(feed.add(30, *added(story)))
    feed.send(500, story.request([story.root]))
    assert written(feed.wait(500 + QUIET + 5)) == {ROOT: written(enriched(story))[ROOT]}


def test_a_late_span_waits_only_if_it_may_bring_a_new_handoff():
    story, feed = retyped(), Feed()
    feed.send(0, story.request())
    feed.add(QUIET, *added(story))
    assert feed.send(20, story.request([story.span("GET /ledger", story.root)])) == [
        feed.entries[-1].envelope
    ]
    assert feed.send(20, story.request([story.agent("auditor").span])) == []
    assert feed.wait(20 + HOLD) == [feed.entries[-1].envelope]


def test_a_backlog_gives_what_live_reading_did():
    quick, slow, feed = retyped(), retyped(), Feed()
    live = feed.send(0, slow.request(), quick.request()) + feed.add(QUIET, *added(quick))
    live += feed.wait(HOLD) + feed.add(2 * HOLD, *added(slow))
    again = Enrichment(HOLD, 1 << 26, QUIET, started=9000)
    assert again.push(feed.entries, 2 * HOLD) + again.push([], 9000) == live
    assert len(written(live)) == 3


def test_a_restart_at_any_point_loses_no_span():
    first, second, feed = retyped(), retyped(), Feed()
    steps = [
        lambda: feed.send(0, first.request(first.spans[1:])),
        lambda: feed.send(1, second.request()),
        lambda: feed.send(2, traces("checkout"), first.request([first.root])),
        lambda: feed.add(11, *added(second)),
        lambda: feed.add(12, *added(first)),
    ]
    sent = []
    for step in steps:
        sent += step()
        again = Enrichment(HOLD, 1 << 26, QUIET)
        rest = feed.entries[feed.stage.oldest_held - 1 :] if feed.stage.oldest_held else []
        resent = again.push(rest, 12) + again.flush()
        everything = Counter(span.span_id for span in spans(entry.envelope for entry in feed.entries))
        assert {span.span_id for span in spans(sent + resent)} == everything.keys()
    assert Counter(span.span_id for span in spans(sent)) == everything


def test_the_time_that_the_sidecar_was_down_does_not_count():
    story, feed = retyped(), Feed(started=9000)
    assert feed.send(0, story.request()) + feed.wait(9001) == []
    assert ROOT in written(feed.add(9002, *added(story)))


def test_at_shutdown_what_has_a_verdict_is_enriched_and_the_rest_goes_as_it_came():
    source, victim = leak()
    feed = Feed()
    feed.send(0, source.request(), victim.request())
    feed.send(1, *added(source, victim), added=True)
    out = feed.stage.flush()
    assert written(out)[ROOT][keys.RUN_FINDINGS] == 1
    assert feed.entries[0].envelope in out
    assert feed.stage.oldest_held is None


def test_a_failure_to_enrich_costs_no_span(monkeypatch, caplog):
    monkeypatch.setattr(enrichment, "summary", None)
    story = retyped()
    assert len(spans(enriched(story))) == len(story.spans) + 3
    assert "cannot be enriched" in caplog.text


@pytest.mark.parametrize("make", [lambda: [retyped()], lambda: [bounced(8)], two_services])
def test_enriched_spans_are_read_as_before_and_not_enriched_twice(make):
    stories = make()
    out = enriched(*stories)
    requests = [Signal.TRACES.request_type.FromString(each.body) for each in out]
    assert analysed(requests) == reports(*stories)
    feed = Feed()
    feed.send(0, *requests)
    assert spans(feed.add(QUIET, *added(*stories))[: len(out)]) == spans(out)
