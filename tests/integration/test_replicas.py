"""Three replicas behind the real Collector, Kafka and PostgreSQL. `test_replica_races.py` has the races."""

from secrets import token_hex

import pytest
from pydantic import TypeAdapter

from benchmarks.parity import cases_in
from benchmarks.replicas import compare
from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import Signal
from seamline.store.database import StoreError
from seamline.store.kafka import analysis_reader
from seamline.store.kafka.analysis_reader import AnalysisReader
from seamline.store.kafka.config import KafkaConfig
from seamline.store.kafka.records import unlabelled
from seamline.store.kafka.writer import Writer
from tests.integration.components.cache import CHECKOUT
from tests.support.plots import retyped
from tests.support.waiting import eventually


def test_they_find_what_one_sidecar_does_though_one_is_killed_and_another_joins(tmp_path, kafka, postgres):
    outcome = compare(cases_in(CHECKOUT / "tests/recordings"), tmp_path, kafka, postgres)
    assert outcome.differences == []
    assert min(outcome.counts[each] for each in ("finding", "handoff", "scattered trace")) > 0


def test_analysis_goes_back_for_a_record_and_takes_no_silent_broker_for_an_empty_one(kafka, monkeypatch):
    config = TypeAdapter(KafkaConfig).validate_python(kafka.new_journal(1))
    # The second is larger than what is asked for at first.
    bodies = [retyped(token_hex(size)).request().SerializeToString() for size in (10, 20_000, 10)]
    spans = (config.topics.traces, 0)
    with Writer(config) as writer, AnalysisReader(config, unlabelled, lambda *_: None) as reader:
        eventually(lambda: reader.poll(0.1) or len(reader.exhausted()) == 2)
        for body in bodies:
            writer.append([Envelope(Signal.TRACES, body)])
        assert spans not in reader.exhausted()
        eventually(lambda: reader.poll(0.1) is not None and spans in reader.exhausted())
        again = [[each.body for each in reader.read_again(spans, offset)] for offset in (2, 1, 0, 3, 99)]
        assert again == [bodies[2:], bodies[1:2], bodies[:1], [], []]
        monkeypatch.setattr(analysis_reader, "PATIENCE_SECONDS", 0.3)
        with kafka.frozen(), pytest.raises(StoreError, match="latest offsets"):
            reader.exhausted()
