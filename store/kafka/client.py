"""Makes Kafka's clients from the config, and words their errors."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from confluent_kafka import KafkaError, KafkaException

from seamline.store.database import StoreError
from seamline.store.kafka.config import KafkaConfig

_log = logging.getLogger(__name__)

_Client = TypeVar("_Client")

PATIENCE_SECONDS = 5.0
"""For any one answer. An SDK gives an export 10 s, and should hear why it failed."""

_SECRET_PROPERTIES = ("password", "secret", "passphrase", "key.pem", "oauthbearer.config", "jaas")
_COMMON = {
    "client.id": "seamline",
    # It would write to standard error in a format of its own. What matters also comes as an error.
    "log_level": 0,
    "reconnect.backoff.max.ms": 2000,
    # Until a reader hears of a new partition, nobody reads it.
    "topic.metadata.refresh.interval.ms": 30_000,
}


def connect(kind: Callable[[dict[str, Any]], _Client], config: KafkaConfig, own: dict[str, Any]) -> _Client:
    """Returns at once, whether or not a broker answers. Raises StoreError for a bad property."""

    def complain(error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:  # Each has already given its cause.
            _log.warning("trouble with Kafka: %s", cause(error, config))

    given = {name: value.get_secret_value() for name, value in config.properties.items()}
    with failing_as("use journal.kafka.properties", config):
        return kind(
            {**_COMMON, "error_cb": complain, **own, **given, "bootstrap.servers": ",".join(config.brokers)}
        )


@contextmanager
def failing_as(what: str, config: KafkaConfig) -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise StoreError(f"cannot {what}: {cause(error.args[0], config)}") from None


def cause(error: object, config: KafkaConfig) -> str:
    text = error.str() if isinstance(error, KafkaError) else str(error)
    for name, value in config.properties.items():
        if any(each in name for each in _SECRET_PROPERTIES) and (secret := value.get_secret_value()):
            text = text.replace(secret, "[hidden]")
    return text
