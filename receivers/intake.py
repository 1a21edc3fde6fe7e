"""What both network receivers do with a request: check it, label it, and hand it over to be stored."""

import logging
import re
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from google.protobuf.message import DecodeError

from seamline.otlp.envelope import Envelope, Headers
from seamline.otlp.signals import Signal
from seamline.receivers.access import Tokens
from seamline.receivers.hints import Hints
from seamline.receivers.limits import Capacity, Limits, Share
from seamline.receivers.refusals import REFUSALS, Refusal
from seamline.receivers.refusals import UnavailableError as UnavailableError
from seamline.receivers.survey import Survey, malformed
from seamline.receivers.tenants import Tenancy

_log = logging.getLogger(__name__)

# What both HTTP and gRPC can carry. Any other value would get the request refused on its way out.
_SENDABLE = re.compile(r"[ -~]*")
_LINES_A_MINUTE = 10


def passed_headers(names: frozenset[str], headers: Mapping[str, str]) -> Headers:
    found = sorted(names & headers.keys())
    return tuple((name, headers[name]) for name in found if _SENDABLE.fullmatch(headers[name]))


@dataclass
class Intake:
    store: Callable[[list[Envelope]], None]
    """Returns once all of them are durable, or raises UnavailableError."""

    capacity: Capacity = field(default_factory=lambda: Capacity(Limits()))
    pass_headers: frozenset[str] = frozenset()
    tenancy: Tenancy = field(default_factory=Tenancy)
    tokens: Tokens = field(default_factory=Tokens)
    refused: Callable[[str], None] = lambda _: None

    def __post_init__(self) -> None:
        self._lock = threading.Lock()
        self._logged: dict[str, list[float]] = {}
        self._hints = Hints()

    def accept(
        self,
        signal: Signal,
        decode: Callable[[], bytes],
        headers: Iterable[tuple[str, str | bytes]],
        share: Share,
    ) -> None:
        """Return if the request may be acknowledged, else raise one of REFUSALS. `decode` gives protobuf."""
        values: dict[str, str] = {}
        for name, value in headers:
            if isinstance(value, str):
                # A repeated header is one list, so a client cannot displace what a gateway has added.
                name = name.lower()
                values[name] = f"{values[name]}, {value}" if name in values else value
        with share.working():
            envelopes = self._envelopes(signal, decode(), values, share)
        if envelopes:
            self.store(envelopes)
            for lack in self.tenancy.lacking({each.tenant for each in envelopes}, values):
                self._hints.give(
                    f"{signal} came without {lack}. All that lacks it shares a tenant. Is the name right?"
                )

    def refuse(self, error: Exception, what: str) -> Refusal:
        """Count it and log it. A fault of our own is retryable: the client's copy is the only one."""
        is_ours = not isinstance(error, REFUSALS)
        refusal = Refusal.of(UnavailableError("the sidecar failed; see its log") if is_ours else error)
        self.refused(refusal.reason)
        if self._may_log("fault" if is_ours else refusal.reason):
            _log.warning("refused %s: %s", what, refusal.cause, exc_info=error if is_ours else None)
        # The traceback holds the body, and a cycle through a future would keep it until the next collection.
        error.__traceback__ = error.__context__ = None
        return refusal

    def _envelopes(
        self, signal: Signal, body: bytes, headers: dict[str, str], share: Share
    ) -> list[Envelope]:
        try:
            bodies = self.tenancy.cut(body, headers, share)
        except (DecodeError, UnicodeDecodeError) as error:
            raise malformed(signal, body, error) from None
        passed = passed_headers(self.pass_headers, headers)
        survey = Survey(signal, len(body), share)
        return [
            Envelope(signal, part, passed, tenant, items=items)
            for tenant, part in bodies.items()
            if (items := survey.count(part))
        ]

    def _may_log(self, reason: str) -> bool:
        now = time.monotonic()
        with self._lock:
            recent = self._logged[reason] = [t for t in self._logged.get(reason, ()) if now - t < 60]
            if may := len(recent) < _LINES_A_MINUTE:
                recent.append(now)
        return may
