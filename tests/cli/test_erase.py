from contextlib import closing

import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from seamline.cli.main import main
from seamline.exporters.webhook_groups import Pace
from seamline.exporters.webhook_stage import AlertStage
from seamline.otlp.envelope import Entry, Envelope
from seamline.otlp.signals import Signal
from seamline.store.journal import FullError, Journal
from seamline.store.record import read_reports
from seamline.store.refused import Refused
from tests.service.test_analysis import Bench
from tests.support.added import envelope_of, finding
from tests.support.client import send
from tests.support.folder import holding, row_counts
from tests.support.plots import as_fork, leak, retyped
from tests.support.recordings import spans_in
from tests.support.sidecar import SidecarProcess
from tests.support.sink import INVALID, GrpcSink
from tests.support.story import Story, reports, set_attributes
from tests.support.waiting import eventually


@pytest.fixture
def bench(tmp_path):
    with closing(Bench(tmp_path / "seamline-data")) as bench:
        yield bench


@pytest.fixture
def erase(tmp_path, capsys):
    def run(*words):
        with pytest.raises(SystemExit) as stopped:
            main(["erase", "--data", str(tmp_path / "seamline-data"), *words])
        return stopped.value.code, "".join(capsys.readouterr())

    return run


def ida(**options):
    return retyped("Marigold.", **{"user": "ida-77", "conversation": "chat-ida", **options})


def omar():
    return retyped("Juniper.", user="omar-12", conversation="chat-omar")


def journalled(bench, signal=Signal.TRACES):
    entries = bench.journal.read(0, signals=[signal], added=False).entries
    return [signal.request_type.FromString(entry.envelope.body) for entry in entries]


@pytest.mark.parametrize("is_analysed", [True, False])
@pytest.mark.parametrize("flag", ["--user", "--run", "--trace"])
def test_it_goes_from_every_store_and_the_others_stay(bench, erase, flag, is_analysed):
    hers, his = ida(), omar()
    # Hers is in two requests, and only the root names her.
    mixed = hers.request([*hers.spans[1:], his.root, *his.spans[2:]]).SerializeToString()
    with Refused(bench.data) as refused:
        refused.add("backend", Envelope(Signal.TRACES, mixed), "no")
    bench.journal.append([Envelope(Signal.TRACES, mixed)], 100)
    bench.receive(hers, 100, [hers.root, his.spans[1]])
    if is_analysed:
        bench.work(110)
    code, said = erase(flag, {"--user": "ida-77", "--run": "chat-ida", "--trace": hers.trace_id.hex()}[flag])
    assert code == 0
    assert f"refused   {len(hers.spans) - 1} spans" in said
    assert f"journal   {len(hers.spans) + 3 * is_analysed} spans" in said
    assert "backends" in said
    bench.work(120)
    assert holding(bench.data, "Marigold", "ida-77", "chat-ida", hers.trace_id.hex()) == set()
    left = [span for request in journalled(bench) for span in spans_in(request)]
    assert sorted(left, key=lambda span: span.span_id) == his.spans
    assert [(report.id, len(report.findings)) for report in read_reports(bench.data)] == [("chat-omar", 1)]


def test_another_span_keeps_bytes_that_protobuf_would_write_otherwise(bench, erase):
    span = b"\x98\x06\x07" + Span(trace_id=b"t" * 16, span_id=b"s" * 8, name="his").SerializeToString()
    group = span
    for tag in (0x12, 0x12, 0x0A):
        group = bytes([tag, len(group)]) + group
    bench.journal.append([Envelope(Signal.TRACES, ida().request().SerializeToString() + group)])
    erase("--user", "ida-77")
    assert [entry.envelope.body for entry in bench.journal.read(0).entries] == [group]


def test_nothing_of_it_is_left_in_any_table(bench, erase):
    bench.receive(leak()[0], 100, headers=(("x-project-name", "shop"),))
    bench.work(110)
    assert erase("--user", "u1")[0] == 0
    assert {name for name, count in row_counts(bench.data).items() if count} == {"state", "gone"}


def test_an_open_run_does_not_come_back(bench, erase):
    hers = ida()
    bench.receive(hers, 100, hers.spans[:3])
    bench.work(100)
    assert erase("--user", "ida-77")[0] == 0
    bench.receive(hers, 101, hers.spans[3:])
    bench.work(1000)
    assert (bench.added(), read_reports(bench.data)) == ([], [])
    assert {name for name, _ in holding(bench.data, "Marigold")} <= {"journal.db", "journal.db-wal"}
    assert erase("--user", "ida-77")[0] == 0, "these spans do not name her, but their trace is known"
    assert not holding(bench.data, "Marigold")


def test_added_spans_that_wait_for_room_go_too(bench, erase, monkeypatch):
    def refuse(*_):
        raise FullError("full")

    bench.receive(ida(), 100)
    bench.receive(omar(), 100)
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "append", refuse)
        bench.work(110)
    erase("--user", "ida-77")
    bench.work(120)
    assert len(bench.findings()) == 1
    assert not holding(bench.data, "Marigold")


@pytest.mark.parametrize(("other", "stays"), [(None, False), ("omar-12", True)])
def test_a_turn_without_the_key_goes_unless_the_conversation_is_shared(bench, erase, other, stays):
    for story in (
        ida(),
        retyped("Unsigned.", conversation="chat-ida"),
        retyped(user=other, conversation="chat-ida"),
    ):
        bench.receive(story, 100)
    erase("--user", "ida-77")
    assert bool(holding(bench.data, "Unsigned")) is stays


def test_in_a_trace_of_two_users_the_other_keeps_their_spans(bench, erase):
    story = Story()
    for user, word in (("ida-77", "Marigold"), ("omar-12", "Juniper")):
        story.agent("desk", word, parent=story.span("job", story.root, {"user.id": user})).say("Done.")
    bench.receive(story, 100)
    bench.work(110)
    assert "also another user's" in erase("--user", "ida-77")[1]
    assert spans_in(journalled(bench)[0]) == story.spans[-3:]
    assert not holding(bench.data, "Marigold")


def test_a_user_named_by_the_resource_is_found_in_the_record(bench, erase):
    request = retyped("Marigold.").request()
    set_attributes(request.resource_spans[0].resource, {"enduser.id": "ida@fjord.example"})
    bench.journal.append([Envelope(Signal.TRACES, request.SerializeToString())], 100)
    bench.work(110)
    bench.journal.advance("backend", bench.journal.head())
    assert erase("--user", "ida@fjord.example")[0] == 0
    assert not holding(bench.data, "Marigold", "fjord")


def test_log_records_and_data_points_go_too(bench, erase):
    hers = ida()
    logs, metrics = Signal.LOGS.request_type(), Signal.METRICS.request_type()
    records = logs.resource_logs.add().scope_logs.add().log_records
    records.add(trace_id=hers.trace_id, body={"string_value": "Marigold"})
    points = metrics.resource_metrics.add().scope_metrics.add().metrics.add(name="cost").sum.data_points
    for user in ("ida-77", "omar-12"):
        set_attributes(records.add(), {"user.id": user})
        set_attributes(points.add(as_int=1), {"user.id": user})
    bench.receive(hers, 100)
    bench.journal.append(
        [
            Envelope(Signal.LOGS, logs.SerializeToString()),
            Envelope(Signal.METRICS, metrics.SerializeToString()),
        ]
    )
    assert "2 log records, 1 data point" in erase("--user", "ida-77")[1]
    del records[:2], points[0]
    assert (journalled(bench, Signal.LOGS), journalled(bench, Signal.METRICS)) == ([logs], [metrics])


def test_a_run_that_it_leaked_into_keeps_its_finding_and_loses_the_content(bench, erase):
    source, victim = leak()
    bench.receive(source, 100)
    bench.receive(victim, 100)
    bench.work(110)
    assert victim.trace_id.hex() in erase("--user", "u1")[1]
    assert {name for name, _ in holding(bench.data, "Brandvold")} == {"journal.db"}
    assert not holding(bench.data, source.trace_id.hex(), "I… (")
    assert journalled(bench) == [victim.request()]
    assert [name for name, _ in bench.findings()] == ["finding contamination"]
    assert [each.kind for report in read_reports(bench.data) for each in report.findings] == ["contamination"]


def test_one_id_in_two_tenants_needs_a_choice(bench, erase):
    bench.receive(ida(), 100, tenant="north")
    bench.receive(retyped("Juniper.", user="ida-77"), 100, tenant="south")
    bench.work(110)
    assert erase("--user", "ida-77") == (
        2,
        "error: user ida-77 is in several tenants: 'north', 'south'. Choose one with --tenant.\n",
    )
    assert erase("--user", "ida-77", "--tenant", "north")[0] == 0
    assert {word for _, word in holding(bench.data, "Marigold", "Juniper")} == {"Juniper"}
    assert [report.tenant for report in read_reports(bench.data)] == ["south"]


def test_a_dry_run_says_the_same_and_changes_nothing(bench, erase):
    bench.receive(ida(), 100)
    bench.work(110)
    before = bench.journal.read(0), read_reports(bench.data)
    _, planned = erase("--user", "ida-77", "--dry-run")
    assert (bench.journal.read(0), read_reports(bench.data)) == before
    assert erase("--user", "ida-77") == (0, planned.replace("Would erase", "Erased"))


def test_an_unknown_id_is_said_to_be(bench, erase):
    bench.receive(ida(), 100)
    code, said = erase("--user", "ida\x1b[2J")
    assert (code, said.split(" is in ")[0]) == (1, "Nothing of user ida\\x1b[2J")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--user", "x"], "no sidecar has run on"),
        (["--trace", "abc"], "32 hex digits"),
        (["--run", ""], "is empty"),
    ],
)
def test_bad_input_names_its_cause_and_makes_no_folder(tmp_path, erase, words, cause):
    code, said = erase(*words)
    assert (code, cause in said, list(tmp_path.iterdir())) == (2, True, [])


def test_a_running_sidecar_goes_on_without_it(tmp_path, erase):
    (tmp_path / "seamline.yaml").write_text("analysis: {quiet_seconds: 0.1}")
    data, unfinished = tmp_path / "seamline-data", ida()
    with (
        GrpcSink() as sink,
        SidecarProcess(tmp_path, "--config", "seamline.yaml", "--export", sink.url) as sidecar,
    ):
        sink.answer = lambda received: INVALID if b"Marigold" in received.body else None
        set_attributes(unfinished.spans[1], {"user.id": "ida-77"})
        for request in (unfinished.request(unfinished.spans[1:]), ida().request(), omar().request()):
            send(sidecar, request)
        eventually(lambda: sink.names().count("finding value_changed") == 2)
        with Journal(data) as journal:
            eventually(lambda: min(journal.cursors().values()) == journal.head())
        analysis = sidecar.analysis()
        assert erase("--user", "ida-77")[0] == 0
        assert holding(data, "Marigold", "ida-77") == set()
        send(sidecar, retyped(conversation="chat-new").request())
        eventually(lambda: sink.names().count("finding value_changed") == 3)
        assert sidecar.analysis() == analysis
        sidecar.stop()
    assert holding(data, "Marigold", "ida-77") == set()
    assert [report.id for report in read_reports(data)] == ["chat-omar", "chat-new"]


def test_a_refused_alert_stays_one_item_and_loses_only_her_example(bench, erase):
    hers = ida()
    bench.receive(hers, 100)
    added = envelope_of(reports(hers)[0])
    stage = AlertStage("hook", bench.data / "alerts.json", Pace(0, 0, 0, 30), "warning")
    alert = stage.push([Entry(1, 1e9, added), Entry(2, 1e9, finding("other", service="app", version=""))], 0)
    assert len(spans_in(Signal.TRACES.request_type.FromString(alert[0].body))) == 3
    with Refused(bench.data) as refused:
        refused.add("hook", alert[0], "no")
        code, said = erase("--user", "ida-77")
        assert (code, [each.items for each in refused.listed()]) == (0, [1])
    assert "refused   1 span\n" in said


@pytest.mark.parametrize("is_analysed", [True, False])
def test_forks_go_with_their_origin(bench, erase, is_analysed):
    hers = ida()
    first = as_fork(retyped("Marigold."), hers)
    for story in (hers, first, as_fork(retyped("Marigold."), first), omar()):
        bench.receive(story, 100)
    if is_analysed:
        bench.work(110)
    assert erase("--user", "ida-77")[0] == 0
    bench.work(120)
    assert holding(bench.data, "Marigold") == set()
    assert holding(bench.data, "Juniper")
