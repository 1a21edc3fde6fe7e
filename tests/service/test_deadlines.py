from contextlib import closing

import pytest

from seamline.processor.analysis import Analyst
from seamline.processor.settings import Content, Settings
from seamline.service import analysis as analysis_module
from seamline.service.erasure import erase
from seamline.service.erasure_scope import Kind, Subject
from seamline.service.strikes import LIMIT
from tests.service.test_analysis import Bench
from tests.support.client import send
from tests.support.folder import holding, receipts
from tests.support.overdue import EXTENSIONS, install, promised, review
from tests.support.sidecar import SidecarProcess
from tests.support.waiting import eventually

HOURS = 5 * 3600
HEADERS = (("x-project-name", "Marigold"),)


@pytest.fixture(autouse=True)
def _detector(monkeypatch):
    monkeypatch.setattr(analysis_module, "installed_extensions", lambda: EXTENSIONS)


def waiting(data, **settings):
    """Long past the time at which a run is sealed, and restarted."""
    bench = Bench(data, Settings(**settings))
    bench.receive(promised(HOURS, "c"), 100, headers=HEADERS)
    for now in (110, 1000):
        bench.work(now)
    bench.restart()
    bench.work(HOURS)
    assert (len(bench.added()), bench.findings()) == (2, [])
    return closing(bench)


def in_record(data, *needles):
    return {needle for name, needle in holding(data, *needles) if name.startswith("record")}


@pytest.mark.parametrize("settings", [{}, {"record_content": Content.NONE, "deadlines_keep_content": True}])
def test_hours_later_it_is_sent_once_with_its_headers_and_then_the_run_is_sealed(tmp_path, settings):
    with waiting(tmp_path, **settings) as bench:
        for now in (110, 200, 300):
            bench.work(HOURS + now)
        assert in_record(tmp_path, "Marigold", "the notice") == (set() if settings else {"the notice"})
        bench.restart()
        bench.work(HOURS + 400)
        assert [name for name, _ in bench.findings()] == ["finding overdue"]
        assert (len(bench.added()), bench.envelopes()[-1].headers) == (3, HEADERS)
    first = receipts(tmp_path)[0]
    assert (first.first_verdict, first.verdict, first.findings) == ("intact", "broken", "overdue")


def test_hidden_content_is_not_kept_for_it_unasked_and_the_loss_is_counted(tmp_path):
    with waiting(tmp_path, record_content=Content.NONE) as bench:
        assert in_record(tmp_path, "Marigold", "the notice") == set()
        bench.work(HOURS + 110)
        assert bench.findings() == []
        assert bench.analysis.take_counts()["shed_traces", "deadline_unchecked"] == 1


def test_in_a_backlog_what_came_in_time_is_read_first(tmp_path):
    with waiting(tmp_path) as bench:
        bench.receive(review("c"), HOURS + 50)
        bench.work(2 * HOURS)
        assert bench.findings() == []


def test_an_erased_run_is_not_reported(tmp_path):
    with waiting(tmp_path) as bench:
        erase(tmp_path, Subject(Kind.RUN, "c"))
        bench.work(2 * HOURS)
        assert (bench.findings(), receipts(tmp_path)) == ([], [])


def test_a_run_that_leaves_the_record_first_is_warned_of(tmp_path, caplog):
    with waiting(tmp_path, retention_hours=1):
        assert "a deadline goes unchecked: its run leaves the record" in caplog.text


def test_a_run_that_kills_analysis_when_due_is_given_up(tmp_path, monkeypatch, caplog):
    def die(_, tenant, trace_ids, **options):
        if trace_ids:
            raise SystemExit
        return []

    with waiting(tmp_path) as bench:
        monkeypatch.setattr(Analyst, "revisit", die)
        for _ in range(LIMIT):
            with pytest.raises(SystemExit):
                bench.work(2 * HOURS)
            bench.restart()
        bench.work(2 * HOURS)
    assert "analysis keeps dying" in caplog.text


def test_a_real_sidecar_fires_none_at_sigterm_and_its_successor_does_when_due(tmp_path, monkeypatch):
    install(tmp_path / "site", monkeypatch)
    data, soon = tmp_path / "seamline-data", promised(4)
    (tmp_path / "slow.yaml").write_text("analysis: {quiet_seconds: 2}")
    (tmp_path / "quick.yaml").write_text("analysis: {quiet_seconds: 0.2, idle_seconds: 0.2}")
    with SidecarProcess(tmp_path, "--config", "slow.yaml") as sidecar:
        send(sidecar, soon.request())
        sidecar.stop()
    assert [each.verdict for each in receipts(data)] == ["intact"] * 2
    with SidecarProcess(tmp_path, "--config", "quick.yaml", "--export", "file:out.json") as sidecar:
        send(sidecar, promised(HOURS).request())
        eventually(lambda: "error[overdue]" in sidecar.log())
        sidecar.stop()
    assert (tmp_path / "out.json").read_text().count("finding overdue") == 1
    assert [each.verdict for each in receipts(data)] == ["broken", "intact", "intact", "intact"]
