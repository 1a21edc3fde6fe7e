"""The `journal.kafka` section, and what stops a start before any broker is asked."""

import re
import subprocess
import sys
from contextlib import ExitStack

import pytest

from seamline.service.config import Config, JournalConfig
from seamline.service.config_file import ConfigError, load_config
from seamline.service.counters import Counters
from seamline.service.journalling import open_journalling
from seamline.store.database import StoreError
from seamline.store.kafka.client import cause
from seamline.store.kafka.writer import Writer

KAFKA = {"brokers": ["127.0.0.1:9"]}


@pytest.fixture
def load(tmp_path):
    def read(section, rest=""):
        (tmp_path / "seamline.yaml").write_text(f"journal:\n  kafka: {section}\n{rest}")
        return load_config(tmp_path / "seamline.yaml", {"BROKERS": "a:1, [::1]:2"})

    return read


def test_one_variable_can_name_every_broker(load):
    assert load("{brokers: '${BROKERS}'}").journal.kafka.brokers == ("a:1", "[::1]:2")


@pytest.mark.parametrize(
    ("section", "complaint"),
    [
        ("", "journal.kafka: needs a value"),
        ("{group: a}", "brokers: needs a value"),
        ("{brokers: []}", "brokers: cannot be empty"),
        ("{brokers: [kafka]}", "expected host:port"),
        ("{brokers: ['me:hunter2@kafka:9092']}", "credentials go in `properties`"),
        ("{brokers: 'a:1', topic: x}", "did you mean `topics`?"),
        ("{brokers: 'a:1', topics: {logs: otlp_spans}}", "each needs a topic of its own"),
        ("{brokers: 'a:1', topics: {logs: '^otlp.*'}}", "a name in Kafka"),
        ("{brokers: 'a:1', properties: {acks: 1}}", "properties.acks: Seamline sets this property itself"),
        ("{brokers: 'a:1', properties: {delivery.report.only.error: true}}", "Seamline sets this property"),
        ("{brokers: 'a:1', properties: {sasl.password: $hunter2}}", "$NAME is not expanded"),
    ],
)
def test_a_mistake_is_named(load, section, complaint):
    with pytest.raises(ConfigError, match=re.escape(complaint)) as caught:
        load(section)
    assert "hunter2" not in str(caught.value)


def test_enrich_is_refused(load):
    with pytest.raises(ConfigError, match=r"cannot enrich with journal\.kafka"):
        load("{brokers: 'a:1'}", "exporters: [{url: 'http://127.0.0.1:9', enrich: true}]")


def test_a_password_shows_neither_in_the_config_nor_in_an_error():
    config = JournalConfig(kafka=KAFKA | {"properties": {"sasl.password": "hunter2"}})
    assert "hunter2" not in repr(config)
    assert cause("hunter2 is wrong", config.kafka) == "[hidden] is wrong"


def test_an_unknown_property_is_named():
    with pytest.raises(StoreError, match=r'journal\.kafka\.properties.*"sasl\.pasword"'):
        Writer(JournalConfig(kafka=KAFKA | {"properties": {"sasl.pasword": "x"}}).kafka)


@pytest.mark.parametrize(
    ("record", "complaint"),
    [({}, "set record.url"), ({"url": "postgresql://127.0.0.1:9/runs"}, "pip install '.[kafka]'")],
)
def test_it_needs_a_shared_record_and_the_extra(record, complaint, monkeypatch):
    monkeypatch.setitem(sys.modules, "confluent_kafka", None)
    with pytest.raises(StoreError, match=re.escape(complaint)):
        open_journalling(Config(journal={"kafka": KAFKA}, record=record), [], None, Counters(), ExitStack())


def test_a_single_sidecar_does_not_load_the_client():
    code = "import sys, seamline.service.sidecar; print('confluent_kafka' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
