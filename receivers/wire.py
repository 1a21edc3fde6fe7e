"""Protobuf's wire format, for bytes that no one has checked yet."""

from collections.abc import Iterator

from google.protobuf.message import DecodeError

from seamline.otlp.wire import DELIMITED, FIXED32, FIXED64, GROUP, GROUP_END, VARINT, read_varint
from seamline.receivers.limits import Share

_CHECK_EVERY = 1024


class Walk:
    """Steps through fields in Python. That is slow, so one request gets only so many steps."""

    def __init__(self, share: Share) -> None:
        self._share = share
        self._steps = 0

    def fields(self, body: bytes, at: int, end: int) -> Iterator[tuple[int, int, int, int]]:
        """Each field's tag, and where it starts, its payload starts, and it ends. Raises DecodeError."""
        first, start, count, groups = at, at, 0, 0
        try:
            while at < end:
                tag = body[at]
                at += 1
                if tag > 0x7F:
                    tag, at = read_varint(body, at - 1)
                kind = tag & 7
                if kind == DELIMITED:
                    size = body[at]
                    at += 1
                    if size > 0x7F and body[at] <= 0x7F:  # As for most spans.
                        size += (body[at] << 7) - 0x80
                        at += 1
                    elif size > 0x7F:
                        size, at = read_varint(body, at - 1)
                elif kind == VARINT:
                    size = read_varint(body, at)[1] - at
                elif kind in (FIXED64, FIXED32):
                    size = 8 if kind == FIXED64 else 4
                elif kind == GROUP or (kind == GROUP_END and groups):
                    size, groups = 0, groups + (1 if kind == GROUP else -1)
                else:
                    raise DecodeError(f"no field can start as the one at byte {start:,} does")
                at += size
                if at > end or not 8 <= tag < 1 << 32:
                    break
                count += 1
                self._steps += 1
                if not self._steps % _CHECK_EVERY:
                    self._check(count, at - first)
                if not groups:  # A group, which OTLP never uses, passes as one field.
                    yield tag, start, at - size, at
                    start = at
        except IndexError:
            pass
        if start != end:
            raise DecodeError(f"the field at byte {start:,} is damaged or cut short")

    def _check(self, count: int, size: int) -> None:
        self._share.limits.check_density(count, size, 4)
        self._share.limits.check_items(self._steps - _CHECK_EVERY)
        self._share.pace()
