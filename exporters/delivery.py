"""Gets requests to one backend, whatever it answers.

Small requests are joined, which for protobuf is plain concatenation, and large ones are split. A failure
that may pass is retried for as long as it takes. A refused request is halved until the items at fault stand
alone, and those are set aside. Both halves are offered before either is halved again, so a backend that
takes anything at all soon shows it, and one that takes nothing is not asked span by span.
"""

import logging
import random
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from seamline.exporters.exporter import (
    BackendError,
    DeniedError,
    Exporter,
    RefusedError,
    RetryableError,
    UnsupportedError,
)
from seamline.otlp.envelope import Envelope, Headers
from seamline.otlp.signals import Signal, item_count
from seamline.otlp.split import halve, split

_log = logging.getLogger(__name__)

_FIRST_BACKOFF = 0.2
_MAX_BACKOFF = 15.0
# One wrong Retry-After must not park an exporter for days.
_MAX_REQUESTED_WAIT = 600.0
# Refusals in a row after which halving stops. It takes 2 for each level, so this reaches 1 item in 65,000.
_PATIENCE = 32
_SHORTEST_SECRET = 6
# A failure that took this long may be a timeout. A backlog's large requests would then never get through.
_SLOW_SECONDS = 0.9
_SMALLEST_BYTES = 64 << 10


class _TooSlowError(RefusedError):
    """The request keeps timing out, and can be cut smaller."""


class Outcomes(Protocol):
    """Where a delivery says what became of each request."""

    def sent(self, envelope: Envelope, rejected: int) -> None: ...

    def failed(self, cause: str) -> None:
        """An attempt failed, and will be made again."""

    def unsupported(self, envelope: Envelope) -> None: ...

    def set_aside(self, envelope: Envelope, cause: str, *, is_sound: bool) -> bool:
        """`is_sound`: the request is not known to be at fault. False if it has to wait for room."""


class Delivery:
    def __init__(
        self,
        name: str,
        exporter: Exporter,
        max_bytes: int,
        pause: Callable[[float, float], None],
        outcomes: Outcomes,
        secrets: Sequence[str] = (),
    ) -> None:
        """`pause(backoff, requested)` waits between attempts. It may raise, to abandon the delivery."""
        self._name = name
        self._exporter = exporter
        self._ceiling = self._max_bytes = max_bytes
        self._pause = pause
        self._outcomes = outcomes
        self._secrets = secrets
        self._unsupported: set[Signal] = set()
        self._refusals = 0
        self._has_taken_part = False

    def deliver(self, envelopes: Sequence[Envelope]) -> None:
        """Return once each item has been taken or set aside."""
        for batch in _batches(envelopes, self._max_bytes):
            joined = replace(
                batch[0],
                body=b"".join(each.body for each in batch),
                added=any(each.added for each in batch),
                items=sum(each.items for each in batch),
            )
            bodies = split(joined.signal, joined.body, self._max_bytes)
            for piece in [joined] if len(bodies) == 1 else _pieces(joined, bodies):
                self._refusals, self._has_taken_part = 0, False
                self._narrow([piece])

    def _narrow(self, pieces: Sequence[Envelope]) -> None:
        for piece, error in [(piece, error) for piece in pieces if (error := self._send(piece))]:
            is_hopeless = isinstance(error, DeniedError | UnsupportedError) or self._refusals > _PATIENCE
            if isinstance(error, _TooSlowError):
                for half in halve(piece.signal, piece.body):
                    for part in _pieces(piece, split(piece.signal, half, self._max_bytes)):
                        self._narrow([part])
            elif not is_hopeless and len(halves := halve(piece.signal, piece.body)) > 1:
                self._narrow(_pieces(piece, halves))
            else:
                self._give_up(piece, error)

    def _send(self, envelope: Envelope) -> RefusedError | None:
        backoff, failures, timeouts = _FIRST_BACKOFF, 0, 0
        while True:
            started = time.monotonic()
            try:
                complaint = self._exporter.send(envelope)
                break
            except RefusedError as error:
                self._refusals += 1
                return error.with_traceback(None)
            except RetryableError as error:
                timeouts = (
                    timeouts + 1 if time.monotonic() - started >= _SLOW_SECONDS and not error.wait else 0
                )
                if timeouts >= 2 and self._can_shrink(envelope):
                    self._max_bytes = max(_SMALLEST_BYTES, min(self._max_bytes, len(envelope.body) // 2))
                    return _TooSlowError(str(error))
                self._wait(self._blanked(str(error), envelope), backoff, error.wait)
                backoff, failures = min(2 * backoff, _MAX_BACKOFF), failures + 1
        self._refusals, self._has_taken_part = 0, True
        if time.monotonic() - started < _SLOW_SECONDS:
            self._max_bytes = min(self._ceiling, self._max_bytes + self._max_bytes // 8)
        self._unsupported.discard(envelope.signal)
        self._outcomes.sent(envelope, complaint.rejected if complaint else 0)
        if failures > 1:
            _log.info("exporting to %s again", self._name, extra={"exporter": self._name})
        if complaint:
            said = self._blanked(complaint.text, envelope)
            self._tell(logging.WARNING, "%s took %s with a complaint: %s", envelope.signal, said)
        return None

    def _can_shrink(self, envelope: Envelope) -> bool:
        return len(envelope.body) > _SMALLEST_BYTES and len(halve(envelope.signal, envelope.body)) > 1

    def _wait(self, cause: str, backoff: float, requested: float) -> None:
        self._outcomes.failed(cause)
        self._tell(logging.WARNING, "cannot export to %s, and will keep trying: %s", cause)
        self._pause(backoff * random.uniform(0.8, 1.2), min(requested, _MAX_REQUESTED_WAIT))

    def _give_up(self, envelope: Envelope, error: RefusedError) -> None:
        signal, cause = envelope.signal, self._blanked(str(error), envelope)
        if isinstance(error, UnsupportedError) and signal is not Signal.TRACES:
            self._outcomes.unsupported(envelope)
            if signal not in self._unsupported:
                # Usual for a trace backend, so said once. Later ones are still offered: it may change.
                self._unsupported.add(signal)
                self._tell(logging.INFO, "%s takes no %s, so it does not get them (%s)", signal, cause)
            return
        # Sound telemetry is never pushed out, nor pushes. With no room left, it waits in the journal.
        is_sound = isinstance(error, DeniedError | UnsupportedError) or (
            isinstance(error, BackendError) and not self._has_taken_part
        )
        while not self._outcomes.set_aside(envelope, cause, is_sound=is_sound):
            self._wait(f"{cause}, and there is no room to set more aside", _MAX_BACKOFF, 0)
            if not self._send(envelope):
                return
        hint = " Is the URL right?" * isinstance(error, UnsupportedError)
        template = "%s refused %s for good: %s.%s `seamline refused` lists what was set aside."
        self._tell(logging.ERROR, template, signal, cause, hint)

    def _tell(self, level: int, template: str, *more: object) -> None:
        _log.log(level, template, self._name, *more, extra={"exporter": self._name})

    def _blanked(self, text: str, envelope: Envelope) -> str:
        """A backend may quote credentials that it did not like, or their start, without `Bearer`."""
        passed = [value for _, value in envelope.headers]
        for word in (word for secret in (*self._secrets, *passed) for word in secret.split()[-1:]):
            if len(word) >= _SHORTEST_SECRET:
                text = re.sub(
                    re.escape(word[:_SHORTEST_SECRET]) + r"\S*", "[hidden]", text.replace(word, "[hidden]")
                )
            else:
                text = re.sub(rf"(?<!\w){re.escape(word)}(?!\w)", "[hidden]", text)
        return text


def _pieces(whole: Envelope, bodies: Sequence[bytes]) -> list[Envelope]:
    parse = whole.signal.request_type.FromString
    return [replace(whole, body=body, items=item_count(parse(body))) for body in bodies]


def _batches(envelopes: Sequence[Envelope], limit: int) -> Iterator[list[Envelope]]:
    """Groups that can travel as one request. Those of one signal, tenant and headers keep their order."""
    alike: dict[tuple[Signal, str, Headers], list[Envelope]] = {}
    for envelope in envelopes:
        alike.setdefault((envelope.signal, envelope.tenant, envelope.headers), []).append(envelope)
    for group in alike.values():
        batch: list[Envelope] = []
        size = 0
        for envelope in group:
            if batch and size + len(envelope.body) > limit:
                yield batch
                batch, size = [], 0
            batch.append(envelope)
            size += len(envelope.body)
        yield batch
