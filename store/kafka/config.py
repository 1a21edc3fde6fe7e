"""The `journal.kafka` section of the config."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

from seamline.otlp.signals import Signal

# That nothing is lost rests on these.
_OURS = frozenset(
    """acks request.required.acks enable.auto.commit auto.commit.enable enable.auto.offset.store
    auto.offset.reset enable.partition.eof partition.assignment.strategy group.protocol group.id
    group.instance.id transactional.id bootstrap.servers metadata.broker.list
    delivery.report.only.error""".split()
)


def _listed(brokers: Any) -> Any:
    """One environment variable can then name them all."""
    return [each.strip() for each in brokers.split(",")] if isinstance(brokers, str) else brokers


def _broker(address: str) -> str:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal()) or set(host) & set("@/ ,"):
        raise ValueError("expected host:port. The protocol and credentials go in `properties`")
    return address


def _name(name: str) -> str:
    if not 0 < len(name) < 250 or not all(c.isascii() and (c.isalnum() or c in "._-") for c in name):
        raise ValueError("a name in Kafka has 1 to 249 letters, digits, '.', '_' and '-'")
    return name


def _property(name: str) -> str:
    if name.removeprefix("topic.") in _OURS:
        raise ValueError("Seamline sets this property itself")
    return name


_Name = Annotated[str, AfterValidator(_name)]
_Broker = Annotated[str, AfterValidator(_broker)]
_Property = Annotated[str, AfterValidator(_property)]


@dataclass(frozen=True)
class Topics:
    """The first three are those of the Collector's Kafka exporter."""

    traces: _Name = "otlp_spans"
    logs: _Name = "otlp_logs"
    metrics: _Name = "otlp_metrics"

    added: _Name = "seamline_added"
    """Apart, so that a webhook need not read every span, and those topics' other readers get none."""

    def __post_init__(self) -> None:
        if len(set(astuple(self))) < len(astuple(self)):
            raise ValueError("each needs a topic of its own")

    def of(self, signal: Signal) -> str:
        return {Signal.TRACES: self.traces, Signal.LOGS: self.logs, Signal.METRICS: self.metrics}[signal]


@dataclass(frozen=True)
class KafkaConfig:
    brokers: Annotated[tuple[_Broker, ...], BeforeValidator(_listed), Field(min_length=1)]

    group: _Name = "seamline"
    """What the names of our consumer groups start with. Replicas that share it share the work."""

    topics: Topics = Topics()

    max_record_kib: Annotated[int, Field(ge=16, le=65536)] = 1000
    """Larger requests are split. A broker takes a little over 1,024 by default."""

    properties: Mapping[_Property, SecretStr] = field(default_factory=dict)
    """For librdkafka, such as `security.protocol` and `sasl.password`."""

    def group_id(self, reader: str) -> str:
        return f"{self.group}.{reader}"
