"""Cuts a serialized export request into smaller ones.

A request is a tree: resources, their scopes, their items, and for metrics their data points. At each level
the children are dealt into pieces, and every other field of that level is repeated in each piece. It works
on the wire format, so an item keeps its exact bytes, with any fields newer than our protobuf definitions.
"""

from collections.abc import Iterator, Sequence

from seamline.otlp.signals import Signal
from seamline.otlp.wire import DELIMITED, FIXED32, FIXED64, VARINT, header, read_varint

# The numbers of the fields that hold the children, from the request downwards.
_ITEMS = ({1}, {2}, {2})
_LEVELS = {
    Signal.TRACES: _ITEMS,
    Signal.LOGS: _ITEMS,
    Signal.METRICS: (*_ITEMS, {5, 7, 9, 10, 11}, {1}),
}

_FRAME_BYTES = 6  # The most that a child's tag and length take.


class _GroupError(Exception):
    """A proto2 group. It is valid on the wire, but OTLP never uses one."""


def split(signal: Signal, body: bytes, limit: int) -> list[bytes]:
    """Requests of at most `limit` bytes that together say what `body` does.

    An item that is too large by itself gets a request of its own, over the limit.
    """
    if len(body) <= limit:
        return [body]
    try:
        return _split(memoryview(body), limit, _LEVELS[signal])
    except _GroupError:
        return [body]


def halve(signal: Signal, body: bytes) -> list[bytes]:
    """Two requests that share the items between them, or `body` alone if it has but one."""
    try:
        return _halve(memoryview(body), _LEVELS[signal])
    except _GroupError:
        return [body]


def _halve(message: memoryview, levels: Sequence[set[int]]) -> list[bytes]:
    shared, children = _children(message, levels[0]) if levels else (b"", [])
    if len(children) == 1:
        halves = [[(children[0][0], memoryview(half))] for half in _halve(children[0][1], levels[1:])]
    else:
        halves = [children[: len(children) // 2], children[len(children) // 2 :]]
    if len(halves) < 2 or not children:
        return [bytes(message)]
    return [
        shared + b"".join(header(number, len(child)) + child for number, child in half) for half in halves
    ]


def _split(message: memoryview, limit: int, levels: Sequence[set[int]]) -> list[bytes]:
    if len(message) <= limit or not levels:
        return [bytes(message)]
    shared, children = _children(message, levels[0])
    # Where the shared part nearly fills a piece, repeating it for each child would multiply the traffic.
    room = max(limit - len(shared), len(shared) // 8)

    pieces = [bytearray()]
    for number, child in children:
        for part in _split(child, room - _FRAME_BYTES, levels[1:]):
            frame = header(number, len(part))
            if pieces[-1] and len(pieces[-1]) + len(frame) + len(part) > room:
                pieces.append(bytearray())
            pieces[-1] += frame + part
    return [b"".join((shared, piece)) for piece in pieces]


def _children(message: memoryview, numbers: set[int]) -> tuple[bytes, list[tuple[int, memoryview]]]:
    """The bytes that every piece repeats, and each child with its field's number."""
    shared = bytearray()
    children = []
    for number, whole, payload in _fields(message):
        if number in numbers and payload is not None:
            children.append((number, payload))
        else:
            shared += whole
    return bytes(shared), children


def _fields(message: memoryview) -> Iterator[tuple[int, memoryview, memoryview | None]]:
    """Each field's number, all of its bytes, and its payload if it is length-delimited."""
    at = 0
    while at < len(message):
        start, payload = at, None
        tag, at = read_varint(message, at)
        wire_type = tag & 7
        if wire_type == DELIMITED:
            length, at = read_varint(message, at)
            payload = message[at : at + length]
            at += length
        elif wire_type == VARINT:
            _, at = read_varint(message, at)
        elif wire_type in (FIXED32, FIXED64):
            at += 4 if wire_type == FIXED32 else 8
        else:
            raise _GroupError
        yield tag >> 3, message[start:at], payload
