import stat
from contextlib import closing

import pytest

from seamline.processor.settings import Content, Settings
from seamline.processor.stream import Processor
from seamline.store.record import Record, read_reports
from seamline.store.recorded_traces import recorded_traces
from tests.processor.detectors.test_quality_drop import chain, logged, scored
from tests.service.test_analysis import Bench
from tests.support.client import send
from tests.support.folder import holding
from tests.support.plots import bounced, leak, retyped
from tests.support.recordings import NAMES, logs_of, one_by_one, reports_of, requests_of, spans_in
from tests.support.sidecar import SidecarProcess
from tests.support.sink import GrpcSink
from tests.support.story import Story, set_attributes, text

LESS = [Content.MASKED, Content.NONE]
VALUES = ["1,250", "Brandvold", "MR-550192", "fjord", "RC-55012", "Mill Road", "ZX-77120", "idas-laptop"]
ALWAYS_GONE = ["s3cr3t-header", "customer-8841", "ida@fjord"]
KEY = (("x-api-key", "s3cr3t-header"),)


@pytest.fixture(params=LESS)
def bench(request, tmp_path):
    with closing(Bench(tmp_path, Settings(record_content=request.param))) as bench:
        yield bench


def rest(bench, until):
    """Some idle seconds, over which upkeep takes its turns."""
    for now in range(until - 12, until + 1, 3):
        bench.work(now)


def in_record(data, *needles):
    return {needle for name, needle in holding(data, *needles) if name.startswith("record")}


def verdicts(data):
    return [(each.id, each.verdict) for report in read_reports(data) for each in report.handoffs]


@pytest.mark.parametrize("level", Content)
def test_what_the_files_of_a_real_sidecar_hold_after_a_shutdown(tmp_path, level):
    (tmp_path / "seamline.yaml").write_text(
        f"analysis: {{record_content: {level}}}\nreceivers: {{pass_headers: [x-api-key]}}"
    )
    failed = (
        Story().agent("desk", "Check it.").tool("look", {}, error="no parcel ZX-77120").say("Sorry.").story
    )
    stories = [retyped("Send it to 12 Mill Road.", user="customer-8841"), bounced(9), *leak(), failed]
    data = tmp_path / "seamline-data"
    with (
        GrpcSink() as sink,
        SidecarProcess(tmp_path, "--config", "seamline.yaml", "--export", sink.url) as sidecar,
    ):
        for story in stories:
            request = story.request()
            set_attributes(request.resource_spans[0].resource, {"host.name": "idas-laptop"})
            send(sidecar, request, headers=dict(KEY))
        sidecar.analysis()
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in data.glob("*.db*")}
        sidecar.stop()
    modes |= {path.name: stat.S_IMODE(path.stat().st_mode) for path in data.iterdir()}
    assert modes == dict.fromkeys(modes, 0o600)
    assert stat.S_IMODE(data.stat().st_mode) == 0o700
    assert {"finding value_changed", "finding loop", "finding contamination"} <= set(sink.names())
    left = {needle for _, needle in holding(data, *VALUES, *ALWAYS_GONE, "roofer", "clerk")}
    expected = {Content.FULL: {*VALUES, "roofer"}, Content.MASKED: {"roofer"}, Content.NONE: set()}
    assert left == {"clerk", *expected[level]}
    assert not any(value in sidecar.log() for value in (*VALUES, *ALWAYS_GONE))
    assert sum(len(report.findings) for report in read_reports(data)) == 3


def test_content_waits_for_the_rest_of_its_run_and_then_goes(bench):
    bench.receive(retyped(), 100)
    rest(bench, 330)
    assert in_record(bench.data, "1,250")
    rest(bench, 360)
    assert not in_record(bench.data, "1,250")
    (trace,) = recorded_traces(bench.data, 9)
    said = {message.text.strip() for step in trace.steps for message in step.inputs}
    assert ("Pay the roofer [amount]." in said) is (bench.settings.record_content is Content.MASKED)


def test_a_trace_with_no_root_waits_longer(bench):
    story = retyped()
    bench.receive(story, 100, story.spans[1:4])
    bench.work(3000)
    bench.receive(story, 3000)
    bench.work(3010)
    assert [name for name, _ in bench.findings()] == ["finding value_changed"]


def test_a_leak_from_a_sealed_run_is_found_by_its_hashes(bench):
    source, victim = leak()
    bench.receive(source, 100)
    rest(bench, 1000)
    assert not in_record(bench.data, "Brandvold")
    bench.receive(victim, 1000)
    bench.work(1010)
    assert [name for name, _ in bench.findings()] == ["finding contamination"]


def test_late_spans_change_nothing_of_a_sealed_trace(bench):
    story = retyped()
    bench.receive(story, 100)
    rest(bench, 1000)
    before = bench.added(), read_reports(bench.data)
    story.agent("desk", "Also pay $77.31.").delegate("clerk", "Pay $7.31.").say("Paid.")
    bench.receive(story, 1000)
    bench.work(1010)
    assert (bench.added(), read_reports(bench.data)) == before
    assert not in_record(bench.data, "77.31")


def test_a_conversation_goes_on_as_one_run_and_earlier_verdicts_stand(bench):
    for turn in range(3):
        before = verdicts(bench.data)
        bench.receive(retyped(user="u1" if not turn else None, conversation="c"), 400 * turn)
        rest(bench, 400 * turn + 300)
        assert verdicts(bench.data)[:-2] == before
    assert len(read_reports(bench.data)) == 1
    assert len(set(bench.findings())) == len(bench.findings()) == 3


def test_a_trace_is_not_judged_again_without_the_sealed_one_that_it_came_from(bench):
    first, second = Story(), Story()
    first.agent("desk", "Pay the roofer $1,250.00.").say(
        "Please pay the roofer $125.00 for the work on the barn."
    )
    clerk = second.agent("clerk", "Please pay the roofer $125.00 for the work on the barn.")
    clerk.tool("submit_entry", {"amount": 125.0}).say("Entered.")
    bench.receive(first, 100)
    bench.receive(second, 200)
    rest(bench, 360)
    before = verdicts(bench.data)
    assert [verdict for _, verdict in before] == ["broken"]
    bench.receive(second, 360, [second.span("flush", second.root)])
    bench.work(380)
    assert verdicts(bench.data) == before


def test_someone_who_shares_a_session_does_not_leak_to_themselves(bench):
    omar = "I'm Omar Tell, record MR-771203, omar@tell.example."
    turns = [
        ["I'm Ida Brandvold, ida@fjord.example."],
        [omar],
        [omar, text("assistant", "Noted."), "Any news?"],
    ]
    for at, given in zip((100, 120, 1000), turns, strict=True):
        rest(bench, at)
        bench.receive(Story(conversation="kiosk").agent("nurse", *given).say("Noted.").story, at)
    bench.work(1010)
    assert bench.findings() == []


def test_a_stricter_setting_reaches_what_was_recorded_before(tmp_path):
    with closing(Bench(tmp_path)) as bench:
        bench.receive(retyped(), 100)
        rest(bench, 1000)
        before = verdicts(tmp_path)
        for level, left in ((Content.MASKED, {"roofer"}), (Content.NONE, set())):
            bench.settings = Settings(record_content=level)
            bench.restart()
            rest(bench, 1000)
            assert in_record(tmp_path, "1,250", "roofer") == left
        assert verdicts(tmp_path) == before


def test_headers_go_early_and_a_late_span_brings_its_own(tmp_path):
    story = retyped()
    with closing(Bench(tmp_path)) as bench:
        bench.receive(story, 100, story.spans[:4], headers=KEY)
        rest(bench, 1000)
        assert not in_record(tmp_path, "s3cr3t-header")
        bench.receive(story, 1000, headers=(("x-api-key", "renewed"),))
        bench.work(1010)
        assert bench.findings()
        assert bench.envelopes()[-1].headers == (("x-api-key", "renewed"),)


def test_a_late_finding_is_not_sent_without_its_headers(tmp_path):
    source, victim = leak()
    with closing(Bench(tmp_path)) as bench:
        bench.receive(victim, 100, headers=KEY)
        rest(bench, 1000)
        bench.receive(source, 1000)
        bench.work(1010)
        assert bench.findings() == []
    assert [each.kind for report in read_reports(tmp_path) for each in report.findings] == ["contamination"]


def alarms(reports):
    return {each.id for report in reports for each in report.findings if each.severity != "info"}


def test_real_runs_raise_no_new_alarm_when_each_trace_is_sealed_before_the_next(tmp_path):
    settings, tried = Settings(record_content=Content.NONE), 0
    for name in (name for name in NAMES if not logs_of(name)):
        traces = {}
        for single in sorted(
            one_by_one(requests_of(name)), key=lambda each: spans_in(each)[0].start_time_unix_nano
        ):
            traces.setdefault(spans_in(single)[0].trace_id, []).append(single.SerializeToString())
        for bodies in traces.values() if len(traces) > 1 else ():
            tried += 1
            with closing(Record(tmp_path / name, settings)) as record, record.transaction():
                processor = Processor(settings, record.history)
                for body in bodies:
                    processor.add_traces(body, 0)
                reports = processor.finish()
                assert alarms(reports) <= alarms(reports_of(name))
                assert not processor.crashes
                for report in reports:
                    record.save(report)
    assert tried > 4


@pytest.mark.parametrize("level", Content)
@pytest.mark.parametrize("is_logged", [False, True])
def test_an_evaluators_words_and_tool_definitions_are_content(tmp_path, level, is_logged):
    writer, said = chain(), ("tone", "fail", "It mocks the beekeeper over parcel ZX-77120.")
    tool = {"type": "function", "name": "weigh", "description": "Weighs marmalade."}
    set_attributes(writer.last_call, {"gen_ai.tool.definitions": [tool]})
    requests = [logged(writer, *said)] if is_logged else []
    requests.append((writer if is_logged else scored(writer, *said)).story.request())
    (tmp_path / "seamline.yaml").write_text(f"analysis: {{record_content: {level}}}")
    with (
        GrpcSink() as sink,
        SidecarProcess(tmp_path, "--config", "seamline.yaml", "--export", sink.url) as sidecar,
    ):
        for request in requests:
            send(sidecar, request)
        sidecar.analysis()
        sidecar.stop()
    data, words = tmp_path / "seamline-data", {"beekeeper", "ZX-77120", "marmalade"}
    assert [each.kind for report in read_reports(data) for each in report.findings] == ["quality_drop"]
    expected = {Content.FULL: words, Content.MASKED: {"beekeeper"}, Content.NONE: set()}
    assert in_record(data, *words) == expected[level]
