"""The reader and the writer, against a real Kafka."""

import random
import time
from contextlib import ExitStack

import pytest
from confluent_kafka import Producer, TopicPartition

from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import Signal
from seamline.service.config import JournalConfig, ReceiversConfig
from seamline.service.kafka_readers import ANALYSED, labeller
from seamline.store.database import StoreError
from seamline.store.kafka.cluster import Cluster
from seamline.store.kafka.reader import Reader
from seamline.store.kafka.writer import OversizeError, Writer
from tests.support.telemetry import UNKNOWN_FIELD, attribute, logs, placed_spans, traces
from tests.support.waiting import PATIENCE_SECONDS, eventually


def body(*names):
    return traces(*names).SerializeToString()


def names(fetched):
    return [placed[-1].name for placed in placed_spans(each.entry.envelope.body for each in fetched)]


def read_to_the_end(reader):
    fetched = []

    def is_at_end():
        fetched.extend(reader.poll(0.05))
        return set(reader.progress().values()) == {None}

    eventually(is_at_end)
    return fetched


def incompressible(*sizes):
    request = traces(*map(str, range(len(sizes))))
    for span, size in zip(request.resource_spans[0].scope_spans[0].spans, sizes, strict=True):
        span.attributes.add(key="noise").value.bytes_value = random.randbytes(size)
    return request


class Topics:
    def __init__(self, kafka, stack, section):
        self.config, self.lost, self._stack = JournalConfig(kafka=section).kafka, [], stack
        self.writer = stack.enter_context(Writer(self.config))
        self._producer = Producer({"bootstrap.servers": kafka.brokers[0]})

    def reader(self, **receivers):
        label = labeller(ReceiversConfig(**receivers))
        reader = Reader(
            self.config, "analysis", ANALYSED, label=label, lost=lambda *loss: self.lost.append(loss)
        )
        return self._stack.enter_context(reader)

    def produce(self, *values, **record):
        """As another program would."""
        for value in values:
            self._producer.produce(self.config.topics.traces, value, **record)
        assert self._producer.flush(PATIENCE_SECONDS) == 0


@pytest.fixture
def new_topics(kafka):
    with ExitStack() as stack:
        yield lambda partitions=1, more=(), **settings: Topics(
            kafka, stack, kafka.new_journal(partitions, **settings) | dict(more)
        )


def test_an_envelope_comes_back_whole_and_analysis_gets_no_added_spans(new_topics):
    topics = new_topics()
    sent = [
        Envelope(Signal.TRACES, UNKNOWN_FIELD + body("a", "b"), (("x-project-name", "shop"),), "Zoë"),
        Envelope(Signal.LOGS, logs("paid").SerializeToString()),
    ]
    topics.writer.append([*sent, Envelope(Signal.TRACES, body("ours"), added=True)], arrival=1e9)
    reader = topics.reader()
    entries = {each.entry.envelope: each.entry for each in read_to_the_end(reader)}
    assert {each: (each.items, entry.arrival) for each, entry in entries.items()} == {
        sent[0]: (2, 1e9),
        sent[1]: (1, 1e9),
    }
    assert reader.partitions() == sorted(reader.progress())


def test_the_next_owner_of_a_partition_gets_all_that_was_not_committed(new_topics):
    topics = new_topics(partitions=2)
    topics.produce(body("a"), body("b"), partition=0)
    topics.produce(body("c"), b"\xff", body("d"), partition=1)
    with topics.reader() as reader:
        fetched = read_to_the_end(reader)
        reader.commit(each for each in fetched if names([each]) == ["a"])
        eventually(lambda: None not in reader.progress().values())  # We were away, so it has paused.
        reader.rewind()
        assert sorted(names(read_to_the_end(reader))) == ["b", "c", "d"]
        reader.commit(fetched)  # They are out of date, and must not stand for those read since.
    assert sorted(names(read_to_the_end(topics.reader()))) == ["b", "c", "d"]


def test_a_request_is_cut_to_fit_and_an_item_that_cannot_costs_only_itself(new_topics, caplog):
    topics = new_topics(more={"max_record_kib": 64}, **{"max.message.bytes": str(64 << 10)})
    many, compressible = incompressible(*[3000] * 100), traces("long", padding=1 << 20)
    topics.writer.append([Envelope(Signal.TRACES, each.SerializeToString()) for each in (many, compressible)])
    one_too_large = incompressible(10, 100_000, 10)
    with pytest.raises(OversizeError, match=r"max\.message\.bytes"):
        topics.writer.append([Envelope(Signal.TRACES, one_too_large.SerializeToString())])
    # Analysis would otherwise offer it for ever.
    topics.writer.append([Envelope(Signal.TRACES, one_too_large.SerializeToString(), added=True)])
    assert "1 added spans are over" in caplog.text

    expected = placed_spans(each.SerializeToString() for each in (many, compressible, one_too_large))
    del expected[-2]
    assert placed_spans(each.entry.envelope.body for each in read_to_the_end(topics.reader())) == expected


def test_a_topic_that_takes_less_than_we_would_send_is_named(new_topics):
    cluster = Cluster(new_topics(**{"max.message.bytes": "65536"}).config)
    with pytest.raises(StoreError, match=r"_traces takes records of only 64 KiB.*max_record_kib"):
        cluster.prepare()
    cluster.close()


def test_what_is_no_otlp_is_counted_and_passed_over_once(new_topics, caplog):
    topics = new_topics()
    topics.produce(b'{"resourceSpans": []}', body("a"), None, body("b")[:-3], UNKNOWN_FIELD)
    topics.produce(b"\xff", headers={"seamline-tenant": b"\xff"})
    with topics.reader() as reader:
        fetched = read_to_the_end(reader)
        reader.commit(fetched)
    assert names(fetched) == ["a"]
    assert read_to_the_end(topics.reader()) == []
    assert topics.lost == [(1, "malformed")] * 4
    assert "offset 0" in caplog.text and "set the writer's encoding to otlp_proto" in caplog.text


def test_a_bad_string_costs_only_its_own_span(new_topics):
    topics = new_topics()
    topics.produce((body("a") + body("spoilt") + body("c")).replace(b"spoilt", b"spoil\xff"))
    with topics.reader() as reader:
        assert names(read_to_the_end(reader)) == ["a", "c"]
    assert topics.lost == [(1, "malformed")]


@pytest.mark.parametrize(("deleted", "left"), [(3, ["d"]), (4, [])])
def test_what_kafka_deleted_unread_is_counted(new_topics, kafka, caplog, deleted, left):
    topics = new_topics()
    topics.produce(body("a"))
    with topics.reader() as reader:
        reader.commit(read_to_the_end(reader))
    topics.produce(*map(body, "bcd"))
    admin = kafka.admin()
    for done in admin.delete_records([TopicPartition(topics.config.topics.traces, 0, deleted)]).values():
        done.result(PATIENCE_SECONDS)
    assert names(read_to_the_end(topics.reader())) == left
    assert topics.lost == [(deleted - 1, "retention")]
    assert f"analysis will never get {deleted - 1} records" in caplog.text


def test_another_writers_record_gets_its_tenants_and_headers_as_at_a_receiver(new_topics):
    topics, request = new_topics(), traces("a")
    request.MergeFrom(traces("b", "c"))
    for group, team in zip(request.resource_spans, ("red", "blue"), strict=True):
        group.resource.attributes.add(**attribute("team", team))
    headers = {"X-Org": "acme", "x-project-name": "shop", "authorization": "Bearer secret"}
    topics.produce(request.SerializeToString(), headers=headers, timestamp=int(time.time() + 3000) * 1000)
    fetched = read_to_the_end(topics.reader(tenant_header="x-org", tenant_attribute="team"))
    envelopes = [each.entry.envelope for each in fetched]
    assert [(each.tenant, each.items) for each in envelopes] == [("acme/red", 1), ("acme/blue", 2)]
    assert {each.headers for each in envelopes} == {(("x-project-name", "shop"),)}
    assert fetched[0].entry.arrival <= time.time()
