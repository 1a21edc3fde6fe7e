"""Replicas that forward from a real Kafka. They have no receivers and no analysis here."""

import time
from contextlib import ExitStack

import pytest

from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import Signal
from seamline.receivers.refusals import UnavailableError
from seamline.service.alerts import alert_outputs
from seamline.service.backends import backend_output
from seamline.service.config import Config
from seamline.service.counters import Counters
from seamline.service.kafka_journalling import KafkaJournalling
from seamline.store.journal import Journal
from seamline.store.refused import Refused
from tests.support.added import finding
from tests.support.hook import Hook
from tests.support.sink import INVALID, UNAVAILABLE, Answer, HttpSink
from tests.support.telemetry import UNKNOWN_FIELD, logs, metrics, traces
from tests.support.waiting import PATIENCE_SECONDS, eventually


class Replica:
    def __init__(self, data, section, **outputs):
        config = Config(data=data, journal={"kafka": section}, **outputs)
        self._stack = ExitStack()
        self.refused = self._stack.enter_context(Refused(data))
        every = [*map(backend_output, config.exporters), *alert_outputs(config)]
        self.journal = KafkaJournalling(
            config, config.journal.kafka, every, self.refused, Counters(), self._stack
        )
        for forwarder in self.journal.forwarders:
            forwarder.start()

    def send(self, *names):
        for name in names:
            self.journal.store([Envelope(Signal.TRACES, traces(name).SerializeToString())])

    def lag(self, label):
        return self.journal.status().outputs[label]

    def stop(self, seconds=0):
        """With no time to drain, what is in hand stays undelivered."""
        for forwarder in self.journal.forwarders:
            if seconds:
                forwarder.drain()
            forwarder.stop(time.monotonic() + seconds)
        self._stack.close()


@pytest.fixture
def start(tmp_path_factory):
    with ExitStack() as stack:

        def replica(section, **outputs):
            started = Replica(tmp_path_factory.mktemp("replica"), section, **outputs)
            stack.callback(started.stop)
            return started

        yield replica


def members(kafka, section, label):
    """How many partitions each member of an output's group owns."""
    admin = kafka.admin()
    [group] = admin.describe_consumer_groups([f"{section['group']}.export.{label}"]).values()
    return {each.member_id: len(each.assignment.topic_partitions) for each in group.result().members}


def test_each_output_gets_what_it_chose_and_originals_byte_for_byte(kafka, start):
    with HttpSink() as everything, HttpSink() as tee, HttpSink() as picky, Hook() as hook, Hook() as phoenix:
        picky.answer = lambda _: INVALID
        phoenix.answer = lambda _: (200, '{"data": []}', {})
        replica = start(
            kafka.new_journal(),
            exporters=[
                everything.url,
                {"url": tee.url, "only_added": True},
                {"url": picky.url, "signals": ["logs"]},
            ],
            webhooks=[{"url": hook.url, "gather_seconds": 0}],
            annotations=[{"url": phoenix.url}],
        )
        requests = zip(Signal, (traces("a"), logs("paid"), metrics(3)), strict=True)
        passed = (("x-project-name", "shop"),)
        originals = [
            Envelope(kind, UNKNOWN_FIELD + each.SerializeToString(), passed) for kind, each in requests
        ]
        replica.journal.store([*originals, finding(tenant="acme")])
        eventually(lambda: len(everything.taken) == 4 and tee.taken and hook.taken and phoenix.offered)
        [aside] = eventually(lambda: list(replica.refused.listed()))
        assert replica.refused.envelope(aside.id) == originals[1]
        replica.stop(PATIENCE_SECONDS)
    taken = {each.body: each.headers.get("x-project-name") for each in everything.taken}
    assert taken == {each.body: "shop" for each in originals} | {tee.taken[0].body: None}
    assert tee.names() == ["finding value_changed"]
    assert [(each["tenant"], each["count"]) for each in hook.taken] == [("acme", 1)]
    assert "value_changed" in str(phoenix.offered[0].document)


def test_a_dead_backend_stalls_only_its_own_group_and_keeps_its_place_there(kafka, start):
    section = kafka.new_journal()
    section["properties"]["max.poll.interval.ms"] = section["properties"]["session.timeout.ms"]
    with HttpSink() as dead, HttpSink() as healthy:
        # Longer than Kafka lets a member go without polling.
        dead.answer = lambda _: UNAVAILABLE if dead.offered else Answer(503, retry_after=4)
        replica = start(
            section, exporters=[{"name": "dead", "url": dead.url}, {"name": "well", "url": healthy.url}]
        )
        replica.send("a")
        eventually(lambda: dead.offered)
        before = members(kafka, section, "dead")
        replica.send("b", "c")
        eventually(lambda: len(dead.offered) > 1)
        assert members(kafka, section, "dead") == before
        eventually(lambda: (replica.lag("dead").requests, replica.lag("well").requests) == (3, 0))
        assert replica.lag("dead").seconds > replica.lag("well").seconds == 0
        assert sorted(healthy.names()) == ["a", "b", "c"]
        dead.answer = lambda _: None
        eventually(lambda: len(dead.names()) >= 3)
        assert sorted(dead.names()) == ["a", "b", "c"]


def test_a_replica_that_joins_during_an_outage_takes_its_share_and_nothing_is_lost(kafka, start):
    section, names = kafka.new_journal(partitions=4), [str(each) for each in range(60)]
    section["properties"]["sticky.partitioning.linger.ms"] = "0"
    with HttpSink() as one, HttpSink() as other:
        one.answer = lambda _: UNAVAILABLE
        first = start(section, exporters=[{"name": "backend", "url": one.url}])
        first.send(*names)
        eventually(lambda: one.offered)
        start(section, exporters=[{"name": "backend", "url": other.url}])
        eventually(lambda: other.taken)
        one.answer = lambda _: None
        eventually(lambda: set(one.names() + other.names()) == set(names))
        assert one.names() and sorted(one.names() + other.names()) == sorted(names)


def test_an_alert_that_was_still_gathering_comes_from_the_next_replica(kafka, start, monkeypatch):
    monkeypatch.setattr("seamline.exporters.webhook_stage._SAVE_SECONDS", 0)
    section = kafka.new_journal(partitions=1)
    with Hook() as hook:
        first = start(section, webhooks=[{"name": "hook", "url": hook.url, "gather_seconds": 3600}])
        first.journal.store([finding()])
        eventually(lambda: first.journal.forwarders[0].position)
        first.stop()
        assert hook.taken == []
        start(section, webhooks=[{"name": "hook", "url": hook.url, "gather_seconds": 0}])
        assert [each["count"] for each in eventually(lambda: hook.taken)] == [1]


def test_a_backlog_from_before_the_move_to_kafka_is_pointed_out(kafka, tmp_path, caplog):
    with Journal(tmp_path) as journal:
        journal.append([finding()])
    Replica(tmp_path, kafka.new_journal(partitions=1)).stop()
    assert "journal.db still holds 1 requests" in caplog.text


def test_while_kafka_is_down_clients_are_asked_to_retry(kafka, start):
    section = kafka.new_journal(partitions=1)
    section["properties"]["message.timeout.ms"] = "1500"
    with HttpSink() as sink:
        replica = start(section, exporters=[sink.url])
        with kafka.frozen():
            with pytest.raises(UnavailableError, match="cannot write to its journal in Kafka"):
                replica.send("during")
            assert "Kafka" in replica.journal.obstacle()
        replica.send("after")
        assert replica.journal.obstacle() is None
        sink.wait_for("after")
