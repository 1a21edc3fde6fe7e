"""An envelope as a Kafka record: the request is its value, and all else is in its headers."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from google.protobuf.message import DecodeError

from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import MalformedError, Signal, item_count
from seamline.otlp.split import halve

# Every record of ours has it, if only an empty one.
_TENANT = "seamline-tenant"
_PASSED = "seamline-pass-"

Labeller = Callable[[Signal, bytes, Mapping[str, str]], list[Envelope]]
"""Finds the tenants of another writer's record, and the headers to pass on, as our receivers would."""


def unlabelled(signal: Signal, body: bytes, _: Mapping[str, str]) -> list[Envelope]:
    return [Envelope(signal, body)]


def headers_of(envelope: Envelope) -> list[tuple[str, str | bytes | None]]:
    passed = ((_PASSED + name, value.encode()) for name, value in envelope.headers)
    return [(_TENANT, envelope.tenant.encode(errors="replace")), *passed]


def envelopes_of(
    signal: Signal, body: bytes, headers: Mapping[str, str], label: Labeller, *, added: bool
) -> list[Envelope]:
    """Raises MalformedError. Anyone may have written to a topic, so even what looks like ours is checked."""
    items = _count(signal, body)
    if _TENANT in headers:
        passed = tuple((k.removeprefix(_PASSED), v) for k, v in headers.items() if k.startswith(_PASSED))
        parts = [Envelope(signal, body, passed, headers[_TENANT])]
    else:
        parts = label(signal, body, headers)
    counted = ((each, items if len(parts) == 1 else _count(signal, each.body)) for each in parts)
    return [Envelope(signal, e.body, e.headers, e.tenant, added, count) for e, count in counted if count]


def sound_part(signal: Signal, body: bytes) -> bytes:
    """A request with the items that can be read. One bad string must not cost its whole batch."""
    sound, waiting = [], [body]
    while waiting:
        piece = waiting.pop()
        try:
            _count(signal, piece)
            sound.append(piece)
        except MalformedError:
            with suppress(DecodeError, IndexError):
                halves = halve(signal, piece)
                waiting += halves[::-1] if len(halves) > 1 else ()
    return b"".join(sound)


def _count(signal: Signal, body: bytes) -> int:
    try:
        request = signal.request_type.FromString(body)
        if not body or request.ListFields():
            return item_count(request)
    except (DecodeError, UnicodeDecodeError):
        pass
    hint = ". It looks like JSON: set the writer's encoding to otlp_proto" * body.startswith((b"{", b"["))
    raise MalformedError(f"it is not an OTLP {signal} request in protobuf{hint}")
