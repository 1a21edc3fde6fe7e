"""Who gives way when the journal is full."""

import time

import pytest

from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import Signal
from seamline.processor.settings import Settings
from seamline.receivers.intake import UnavailableError
from seamline.service import admission, housekeeping
from seamline.service.admission import Admission
from seamline.service.backends import backend_output
from seamline.service.config import Config
from seamline.service.counters import Counters
from seamline.service.forwarder import Forwarder
from seamline.service.housekeeping import Housekeeper
from seamline.service.local_journalling import local_feed
from seamline.store import journal
from seamline.store.journal import ANALYSIS_CURSOR, FILE_NAME, Journal
from seamline.store.refused import Refused
from tests.support.added import finding
from tests.support.sink import INVALID, UNAVAILABLE, GrpcSink
from tests.support.telemetry import logs, traces
from tests.support.waiting import PATIENCE_SECONDS, eventually

CAP_MIB = 4


class Rig:
    """A sidecar without receivers, whose analysis keeps up or not as a test says."""

    def __init__(self, data, exporters, analysis=None, **limits):
        limits = {"max_mib": CAP_MIB, "dead_after_seconds": 0} | limits
        config = Config(data=data, exporters=exporters, journal=limits, analysis=analysis or Settings())
        self.journal, self.refused, self.counters = Journal(data, CAP_MIB << 20), Refused(data), Counters()
        self.journal.cursor(ANALYSIS_CURSOR)
        outputs = map(backend_output, config.exporters)
        self.forwarders = [
            Forwarder(local_feed(self.journal, each), self.refused, each, self.counters) for each in outputs
        ]
        self.keeper = Housekeeper(config, self.journal, self.refused, self.forwarders, self.counters)
        self.admission = Admission(self.journal, self.keeper, self.forwarders, self.counters)
        self.taken = []

    def __enter__(self):
        for each in self.forwarders:
            each.start()
        return self

    def __exit__(self, *_):
        for each in self.forwarders:
            each.drain()
            each.stop(time.monotonic() + (0 if each.outcomes.failing_since else PATIENCE_SECONDS))

    def offer(self, count, *, analysed=True, awaited=()):
        """Requests of 100 KB, up to the first that is turned away."""
        for _ in range(count):
            name = str(len(self.taken))
            try:
                self.admission.store(
                    [Envelope(Signal.TRACES, traces(name, padding=10**5).SerializeToString(), items=1)]
                )
            except UnavailableError:
                return False
            self.taken.append(name)
            if analysed:
                self.journal.advance(ANALYSIS_CURSOR, self.journal.head())
            eventually(lambda: all(self.forwarders[n].position == self.journal.head() for n in awaited))
        return True

    def wait_until_failing(self, number):
        self.offer(1)
        eventually(lambda: self.forwarders[number].outcomes.failing_since)


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(housekeeping, "_RELIEVE_EVERY", 0)
    monkeypatch.setattr(housekeeping, "EXPIRE_EVERY", 0)
    monkeypatch.setattr(admission, "DOUBT_SECONDS", 0)


@pytest.fixture
def dead():
    with GrpcSink() as sink:
        sink.answer = lambda _: UNAVAILABLE
        yield sink


@pytest.fixture
def living():
    with GrpcSink() as sink:
        yield sink


def revive(sink):
    sink.answer = lambda _: None


def test_the_only_backend_loses_nothing_and_the_disk_is_given_back(tmp_path, dead):
    with Rig(tmp_path, [dead.url]) as rig:
        rig.wait_until_failing(0)
        assert not rig.offer(100)
        assert rig.admission.obstacle() == "the sidecar's journal is full"
        assert sum(path.stat().st_size for path in tmp_path.glob(f"{FILE_NAME}*")) < 1.25 * (CAP_MIB << 20)
        # Added spans have room of their own.
        rig.journal.append(
            [Envelope(Signal.TRACES, traces("added", padding=10**5).SerializeToString(), added=True)]
        )
        rig.journal.advance(ANALYSIS_CURSOR, rig.journal.head())
        revive(dead)
        eventually(lambda: rig.journal.first_arrival(0) is None)
        assert dead.names() == [*rig.taken, "added"]
        assert rig.admission.obstacle() is None
        for _ in range(3):
            rig.keeper.tidy()
        held = b"".join(path.read_bytes() for path in tmp_path.glob(f"{FILE_NAME}*"))
        assert len(held) < 1 << 20
        assert b"xxxxxxxx" not in held


def test_a_dead_backend_gives_way_to_a_living_one_and_each_loss_is_counted(tmp_path, dead, living):
    with Rig(tmp_path, [dead.url, living.url]) as rig:
        rig.wait_until_failing(0)
        assert rig.offer(100, awaited=[1])
        revive(dead)
        eventually(lambda: rig.forwarders[0].position == rig.journal.head())
    assert living.names() == rig.taken
    dropped = rig.counters.dropped.total(dead.url, "journal_full")
    assert 0 < dropped < 100
    # What was in hand when it was dropped may still have got through.
    assert dead.names()[dropped - len(rig.taken) :] == rig.taken[dropped:]
    assert rig.counters.dropped.total(living.url) == 0


@pytest.mark.parametrize(
    ("options", "other", "limits"),
    [({"when_full": "hold"}, {}, {}), ({}, {}, {"dead_after_seconds": 3600}), ({}, {"only_added": True}, {})],
    ids=["told to hold", "not dead yet", "no one else has the originals"],
)
def test_a_failing_backend_that_keeps_everything(tmp_path, dead, living, options, other, limits):
    with Rig(tmp_path, [{"url": dead.url, **options}, {"url": living.url, **other}], **limits) as rig:
        rig.wait_until_failing(0)
        assert not rig.offer(100, awaited=[1])
        revive(dead)
        eventually(lambda: dead.names() == rig.taken)


@pytest.mark.parametrize("peer", ["takes other signals", "refuses everything"])
def test_the_only_backend_for_a_signal_loses_nothing_to_a_peer(tmp_path, dead, living, peer):
    living.answer = lambda _: INVALID
    other = {"url": living.url, "signals": ["metrics"]} if peer == "takes other signals" else living.url
    with Rig(tmp_path, [dead.url, other]) as rig:
        rig.wait_until_failing(0)
        assert not rig.offer(100, awaited=[1])
        revive(dead)
        eventually(lambda: dead.names() == rig.taken)


def test_a_dead_backend_holds_up_no_signal_that_it_does_not_take(tmp_path, dead, living):
    exporters = [{"url": dead.url, "signals": ["logs"]}, {"url": living.url, "signals": ["traces"]}]
    with Rig(tmp_path, exporters) as rig:
        with pytest.raises(UnavailableError):
            for _ in range(100):
                rig.admission.store([Envelope(Signal.LOGS, logs("x" * 10**5).SerializeToString(), items=1)])
                rig.journal.advance(ANALYSIS_CURSOR, rig.journal.head())
                eventually(lambda: rig.forwarders[0].outcomes.failing_since)
        eventually(lambda: rig.forwarders[1].position == rig.journal.head())
        assert rig.offer(100, awaited=[1])
        assert rig.counters.dropped.total() == 0
        assert rig.journal.backlog(0, rig.journal.head(), signals=[Signal.TRACES]).requests == 0


def test_on_a_full_disk_analysis_that_waits_for_room_does_not_stop_forwarding(tmp_path, living, monkeypatch):
    monkeypatch.setattr(journal, "disk_room", lambda *_, **__: -(10**9))
    with Rig(tmp_path, [living.url]) as rig:
        for number in range(5):
            rig.admission.store([Envelope(Signal.TRACES, traces(str(number)).SerializeToString())])
            eventually(lambda: rig.forwarders[0].position == rig.journal.head())
    assert living.names() == list("01234")


def test_two_dead_backends_lose_nothing(tmp_path, dead):
    with Rig(tmp_path, [dead.url, {"url": dead.url, "name": "second"}]) as rig:
        rig.wait_until_failing(0)
        rig.wait_until_failing(1)
        assert not rig.offer(100)
        assert rig.counters.dropped.total() == 0


def test_a_dead_backend_for_added_spans_holds_no_originals(tmp_path, dead):
    with Rig(tmp_path, [{"url": dead.url, "only_added": True, "when_full": "hold"}]) as rig:
        rig.journal.append([finding()])
        assert rig.offer(100)
        revive(dead)
        dead.wait_for("finding value_changed")


def test_analysis_that_cannot_keep_up_is_shed_and_forwarding_goes_on(tmp_path, living, caplog):
    with Rig(tmp_path, [living.url]) as rig:
        assert rig.offer(100, analysed=False, awaited=[0])
    assert living.names() == rig.taken
    assert 0 < rig.counters.shed_items.total("journal_full") == rig.journal.cursor(ANALYSIS_CURSOR)
    assert "still forwarded" in caplog.text


def test_analysis_skips_ahead_when_it_lags_too_long_but_not_after_a_stop(tmp_path):
    rig = Rig(tmp_path, [], Settings(max_lag_seconds=1))
    rig.journal.append(
        [Envelope(Signal.TRACES, traces("old").SerializeToString(), items=1)], time.time() - 10**5
    )
    rig.keeper._started = time.monotonic() + 3600
    rig.keeper.tidy()
    assert rig.counters.shed_items.total() == 0
    rig.keeper._started = time.monotonic() - 2
    rig.keeper.tidy()
    assert rig.counters.shed_items.total("lag") == 1


def test_retention_ends_the_wait_for_a_dead_backend_and_for_refused_requests(tmp_path, dead, monkeypatch):
    rig = Rig(tmp_path, [{"url": dead.url, "when_full": "hold"}], retention_hours=1)
    old = Envelope(Signal.TRACES, traces("old").SerializeToString(), items=1)
    rig.journal.append([old], time.time() - 7200)
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: 0.0)
        rig.refused.add("gone", old, "no")
    rig.keeper.tidy()
    assert rig.counters.dropped.total(dead.url) == 0
    with rig:
        rig.wait_until_failing(0)
        rig.keeper.tidy()
    assert [rig.counters.dropped.total(name, "expired") for name in (dead.url, "gone")] == [1, 1]
    assert [entry.position for entry in rig.journal.read(0).entries] == [2]


def test_an_empty_journal_takes_a_request_larger_than_itself(tmp_path, living):
    with Rig(tmp_path, [living.url]) as rig:
        rig.admission.store([Envelope(Signal.TRACES, traces(*"abcde", padding=1 << 20).SerializeToString())])
    assert living.names() == list("abcde")
