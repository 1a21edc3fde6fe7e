"""The plugin in this process."""

import gc
import logging
import threading

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SpanExportResult
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from benchmarks.replay import play, sdk_spans
from seamline.processor.extension import Extensions
from seamline.semconv import attributes as keys
from seamline.service.config_file import ConfigError
from seamline.service.plugin import SeamlineExporter, SeamlineSpanProcessor
from tests.support.declaring import Task
from tests.support.plots import bounced, leak, retyped
from tests.support.story import Story, alarms
from tests.support.waiting import PATIENCE_SECONDS, eventually

FINDING = "finding value_changed"


class Backend(InMemorySpanExporter):
    def originals(self):
        return [each for each in self.get_finished_spans() if not is_added(each)]

    def added(self):
        return [each.name for each in self.get_finished_spans() if is_added(each)]


def is_added(span):
    return span.instrumentation_scope.name == keys.SCOPE_NAME


def spans_of(*stories):
    return sdk_spans(story.request() for story in stories)


def tell(plugin, *stories):
    play(plugin, [story.request() for story in stories])


@pytest.fixture
def backend():
    return Backend()


@pytest.fixture
def make(backend, tmp_path):
    made = []

    def make(kind=SeamlineSpanProcessor, yaml=None, **arguments):
        if yaml:
            arguments["config"] = tmp_path / "seamline.yaml"
            arguments["config"].write_text(yaml)
        made.append(kind(backend, **arguments))
        return made[-1]

    yield make
    for plugin in made:
        plugin.shutdown()


@pytest.fixture
def detector(monkeypatch):
    def install(function):
        extensions = Extensions((), {"extra": function})
        monkeypatch.setattr("seamline.service.plugin_config.installed_extensions", lambda: extensions)

    return install


@pytest.fixture
def stuck(make, detector):
    """Makes a plugin whose analysis hangs until `stuck.release` is set."""
    entered, release = threading.Event(), threading.Event()
    detector(lambda case: [entered.set(), release.wait(PATIENCE_SECONDS)][:0])

    def stuck(yaml="", **arguments):
        plugin = make(yaml="analysis: {quiet_seconds: 0}\n" + yaml, **arguments)
        tell(plugin, Story().agent("desk", "Hello.").say("Hello.").story)
        assert entered.wait(PATIENCE_SECONDS)
        return plugin

    stuck.release = release
    yield stuck
    release.set()


def test_originals_are_the_very_same_objects_and_go_on_within_the_call(make, backend):
    spans = spans_of(retyped())
    assert make(SeamlineExporter).export(spans) is SpanExportResult.SUCCESS
    assert list(map(id, backend.get_finished_spans())) == list(map(id, spans))


def test_a_run_settles_by_itself_once_it_is_quiet(make, backend):
    make(SeamlineExporter, "analysis: {quiet_seconds: 0.2}").export(spans_of(retyped()))
    eventually(lambda: FINDING in backend.added())


def test_a_late_span_adds_nothing_twice(make, backend):
    findings, reports, story = [], [], retyped()
    plugin = make(on_finding=findings.append, on_report=reports.append)
    tell(plugin, story)
    plugin.on_start(late := sdk_spans([story.request([story.span("audit", story.root)])])[0])
    plugin.on_end(late)
    assert plugin.force_flush()
    play(plugin, [story.request([story.span("audit", story.root)])])
    plugin.shutdown()
    assert (len(reports), [each.kind for each in findings], len(backend.added())) == (2, ["value_changed"], 3)


def test_a_leak_from_a_run_that_has_settled_is_found(make, backend):
    plugin = make()
    for story in leak():
        play(plugin, [story.request()], flushing=True)
    assert backend.added() == ["finding contamination"]


def test_a_flush_settles_runs_only_when_no_span_is_running(make, backend):
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(plugin := make())
    with provider.get_tracer("app").start_as_current_span("still at work"):
        tell(plugin, story := retyped())
        assert provider.force_flush()
        assert (len(backend.originals()), backend.added()) == (len(story.spans), [])
    assert provider.force_flush()
    assert FINDING in backend.added()


def test_a_span_that_was_abandoned_does_not_block_flushes(make, backend):
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(plugin := make())
    provider.get_tracer("app").start_span("never ended")
    gc.collect()
    tell(plugin, retyped())
    assert provider.force_flush()
    assert FINDING in backend.added()


def test_an_exporter_cannot_see_what_is_running_so_its_flush_settles_nothing(make, backend):
    plugin = make(SeamlineExporter)
    plugin.export(spans_of(retyped()))
    assert plugin.force_flush()
    assert backend.added() == []
    plugin.shutdown()
    assert FINDING in backend.added()


def test_a_flush_does_not_judge_a_handoff_whose_receiver_is_yet_to_start(make, backend):
    plugin = make()
    story = Story().agent("desk", "Pay the roofer.").transfer("clerk", "Pay him.").say("Paid.").story
    clerk = [
        each for each in story.spans if each.start_time_unix_nano >= story.spans[-2].start_time_unix_nano
    ]
    play(plugin, [story.request([each for each in story.spans if each not in clerk])], flushing=True)
    assert backend.added() == []
    play(plugin, [story.request(clerk)], flushing=True)
    [handoff] = filter(is_added, backend.get_finished_spans())
    assert handoff.attributes[keys.VERDICT] != "unknown"


def test_analysis_that_hangs_costs_no_original_and_does_not_hold_the_exit(stuck, backend, caplog):
    plugin = stuck("shutdown: {settle_seconds: 0.05}")
    tell(plugin, story := retyped())
    assert plugin.force_flush(50) is False
    assert sum(
        each.context.trace_id == int.from_bytes(story.trace_id) for each in backend.originals()
    ) == len(story.spans)
    plugin.shutdown()
    assert "ended before analysis did" in caplog.text


def test_a_trace_that_lost_a_span_to_a_full_queue_is_not_judged(stuck, backend, caplog):
    whole, holed = bounced(8), retyped()
    plugin = stuck(max_queue=len(whole.spans) + len(holed.spans) - 1)
    tell(plugin, whole, holed)
    stuck.release.set()
    plugin.shutdown()
    traces = {each.context.trace_id.to_bytes(16) for each in backend.get_finished_spans() if is_added(each)}
    assert traces == {whole.trace_id}
    assert plugin.shed == {"queue_full": 1}
    assert "analysis is behind" in caplog.text
    assert len(backend.originals()) > len(whole.spans) + len(holed.spans)


def test_a_detector_or_a_callback_that_fails_costs_only_itself(make, detector, backend):
    detector(lambda case: 1 / 0)
    plugin = make(on_finding=exit)
    tell(plugin, retyped())
    plugin.shutdown()
    assert FINDING in backend.added()
    assert plugin.crashes == {"detector extra": 1, "the on_finding callback": 1}


def test_a_span_that_cannot_be_encoded_costs_only_its_trace(make, backend):
    plugin, spans = make(SeamlineExporter), spans_of(retyped(), bounced(8))
    spans[1]._start_time = -1
    plugin.export(spans)
    plugin.shutdown()
    assert "finding loop" in backend.added()
    assert FINDING not in backend.added()
    assert plugin.shed == {"unreadable": 1}


def test_added_spans_that_the_exporter_refuses_are_counted(make, backend):
    plugin = make()
    backend.shutdown()
    tell(plugin, retyped())
    plugin.shutdown()
    assert plugin.shed == {"export_failed": 3}


def test_originals_wait_for_an_export_of_added_spans_to_end(make, backend):
    adding, release, export = threading.Event(), threading.Event(), backend.export

    def slow(spans):
        if is_added(spans[0]):
            adding.set()
            release.wait(PATIENCE_SECONDS)
        return export(spans)

    backend.export = slow
    plugin = make(SeamlineExporter, "analysis: {quiet_seconds: 0}")
    plugin.export(spans_of(retyped()))
    assert adding.wait(PATIENCE_SECONDS)
    sender = threading.Thread(target=plugin.export, args=[spans_of(Story())])
    sender.start()
    sender.join(0.1)
    release.set()
    sender.join()
    assert not is_added(backend.get_finished_spans()[-1])


def test_old_runs_are_forgotten_within_the_bound(make, backend):
    plugin = make(history_mib=0.1)
    for _ in range(20):
        play(plugin, [retyped().request()], flushing=True)
    assert backend.added().count(FINDING) == 20
    assert list(plugin.shed) == ["history_full"]


def test_rules_come_from_the_config_that_the_environment_names(make, backend, tmp_path, monkeypatch):
    (tmp_path / "c.yaml").write_text("analysis: {rules: [{kind: value_changed, severity: off}]}")
    monkeypatch.setenv("SEAMLINE_CONFIG", str(tmp_path / "c.yaml"))
    tell(plugin := make(), retyped())
    plugin.shutdown()
    assert [name.split()[0] for name in backend.added()] == ["handoff", "handoff"]


@pytest.mark.parametrize(("content", "is_quoted"), [("full", True), ("NONE", False)])
def test_content_can_be_kept_out_of_added_spans(make, backend, monkeypatch, content, is_quoted):
    monkeypatch.setenv("SEAMLINE_CONTENT", content)
    tell(plugin := make(), retyped())
    plugin.shutdown()
    added = [dict(each.attributes) for each in backend.get_finished_spans() if is_added(each)]
    assert (len(added), "1,250" in str(added)) == (3, is_quoted)


def test_callbacks_work_without_added_spans(make, backend):
    findings = []
    tell(plugin := make(add_spans=False, on_finding=findings.append), retyped())
    plugin.shutdown()
    assert (len(findings), backend.added()) == (1, [])


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("SEAMLINE_CONFIG", "absent.yaml", "cannot read the config absent.yaml"),
        ("SEAMLINE_MAX_QUEUE", "0", "SEAMLINE_MAX_QUEUE is '0', but must be a whole number above zero"),
        ("SEAMLINE_ADD_SPANS", "maybe", "must be true or false"),
    ],
)
def test_a_mistake_in_the_environment_leaves_forwarding_on(
    make, backend, monkeypatch, caplog, variable, value, cause
):
    monkeypatch.setenv(variable, value)
    tell(plugin := make(), story := retyped())
    assert plugin.force_flush()
    plugin.shutdown()
    assert (len(backend.originals()), backend.added()) == (len(story.spans), [])
    assert [each.levelno for each in caplog.records if cause in each.getMessage()] == [logging.ERROR]


def test_a_mistake_in_code_raises(make, monkeypatch):
    with pytest.raises(ConfigError, match="did you mean `quiet_seconds`"):
        make(yaml="analysis: {quiet_secs: 1}")
    with pytest.raises(TypeError, match="on_findings"):
        make(on_findings=print)
    with pytest.raises(TypeError, match="instance of SpanExporter"):
        SeamlineSpanProcessor(Backend)
    monkeypatch.setenv("SEAMLINE_TRACES_EXPORTER", "seamline")
    with pytest.raises(ValueError, match="must be one of console, none, otlp"):
        SeamlineExporter()


def test_contracts_come_from_the_config(make, backend):
    plugin = make(yaml="analysis: {contracts: [{edge: desk -> clerk, receivers: [treasurer]}]}")
    tell(plugin, retyped())
    plugin.shutdown()
    assert "finding misdelivery" in backend.added()


def test_a_message_to_an_agent_of_another_process_is_no_alarm(make):
    task, seen = Task(), []
    task.agent("desk").send("billing", {"ticket": "T-1001"})
    plugin = make(yaml="analysis: {quiet_seconds: 0.1, handoff_grace_seconds: 0.1}", on_finding=seen.append)
    tell(plugin, task.story)
    eventually(lambda: seen)
    assert [(each.kind, each.severity) for each in seen] == [("handoff_unreceived", "info")]
    assert alarms(task) == [("handoff_unreceived", "desk")]
