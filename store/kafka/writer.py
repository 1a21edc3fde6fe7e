"""Appends envelopes to Kafka, and returns once every in-sync replica has them."""

import logging
import threading
from collections.abc import Sequence
from functools import partial
from queue import SimpleQueue
from typing import Self

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from seamline.otlp.envelope import Envelope
from seamline.otlp.split import split
from seamline.store.database import StoreError
from seamline.store.kafka.client import PATIENCE_SECONDS, cause, connect
from seamline.store.kafka.config import KafkaConfig
from seamline.store.kafka.records import headers_of

_log = logging.getLogger(__name__)

# For the framing of a record and its batch, and for what compression adds to random bytes.
_FRAME_SHARE = 0.02
_HEADER_FRAME_BYTES = 10
_TOO_LARGE = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)

_Answers = SimpleQueue[tuple[Envelope, KafkaError | None]]


class OversizeError(StoreError):
    """Sending the same again cannot help."""


class Writer:
    """Any number of threads may use one."""

    def __init__(self, config: KafkaConfig) -> None:
        self._config = config
        self._room = int(config.max_record_kib * 1024 * (1 - _FRAME_SHARE))
        settings = {
            "acks": "all",
            "message.timeout.ms": int(PATIENCE_SECONDS * 1000),
            "linger.ms": 1,
            "compression.type": "lz4",
            "batch.size": self._room,
            # The broker is the judge of a single large span, since its limit applies after compression.
            "message.max.bytes": 1_000_000_000,
        }
        self._producer = connect(Producer, config, settings)
        self._closed = threading.Event()
        self._listener = threading.Thread(target=self._listen, name="kafka writer", daemon=True)
        self._listener.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed.set()
        self._listener.join()
        self._producer.flush(2 * PATIENCE_SECONDS)

    def append(self, envelopes: Sequence[Envelope], arrival: float | None = None) -> None:
        """Raises StoreError, after which some may have been written, and all should be tried again.

        An item that no record can hold costs only itself. OversizeError says so, unless we added it.
        """
        if self._closed.is_set():
            raise StoreError("cannot write to Kafka: the writer is closed")
        answers: _Answers = SimpleQueue()
        sent = sum(self._send(each, arrival, answers) for each in envelopes)
        failures = [(each, error) for each, error in (answers.get() for _ in range(sent)) if error]
        for _, error in failures:
            if error.code() not in _TOO_LARGE:
                raise StoreError(f"cannot write to Kafka: {cause(error, self._config)}")
        if any(not each.added for each, _ in failures):
            raise OversizeError(
                "an item is over the Kafka topic's max.message.bytes. The rest of the request was taken"
            )
        if failures:
            _log.error("%d added spans are over the topic's max.message.bytes, and are lost", len(failures))

    def _send(self, envelope: Envelope, arrival: float | None, answers: _Answers) -> int:
        """Returns how many answers will come."""
        topics, headers = self._config.topics, headers_of(envelope)
        topic = topics.added if envelope.added else topics.of(envelope.signal)
        beside = sum(len(name) + len(value or "") + _HEADER_FRAME_BYTES for name, value in headers)
        bodies = split(envelope.signal, envelope.body, max(self._room - beside, self._room // 2))
        for body in bodies:
            try:
                self._producer.produce(
                    topic,
                    body,
                    headers=headers,
                    timestamp=int((arrival or 0) * 1000),  # Zero is now.
                    on_delivery=partial(_answer, answers, envelope),
                )
            except KafkaException as error:
                answers.put((envelope, error.args[0]))
            except BufferError:
                answers.put((envelope, KafkaError(KafkaError._QUEUE_FULL)))
        return len(bodies)

    def _listen(self) -> None:
        while not self._closed.is_set():
            self._producer.poll(0.2)


def _answer(answers: _Answers, envelope: Envelope, error: KafkaError | None, _: Message) -> None:
    answers.put((envelope, error))
