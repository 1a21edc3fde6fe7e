"""A value as it is now, and a form of it that fits an attribute.

A snapshot that is too long is never cut. Every value over some size becomes a stub, and that size comes down
a fixed ladder until the rest fits. Strings go first, then arrays, then objects, so field names last longest.
Whether a value is stubbed thus depends on its own size and not on its place, and two sides mostly agree.
"""

import json
import re
from hashlib import sha256
from typing import Any

import orjson

from seamline.sdk.plain import DIGEST, LENGTH, TYPE, canonical, plain, quickly
from seamline.sdk.text import whole

_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
_LADDER = (16384, 4096, 1024, 256, 128)  # A stub itself takes about 110 bytes.
_STUBBED = ((str,), (str, list), (str, list, dict))
# Any other key may be content: an address, a person, an order's id.
_is_name = re.compile(r"(?!.*\d{3})[$@]?[^\W\d][\w.-]{0,63}").fullmatch
_UNREAD: Any = object()


class Snapshot:
    __slots__ = ("_data", "encoded", "is_text")

    def __init__(self, value: object) -> None:
        self._data = _UNREAD
        self.is_text = False
        if type(value) is not str:
            try:
                self.encoded = quickly(value)
            except Exception:
                self._data = plain(value)
                self.encoded = canonical(self._data)
            if self.encoded[0] != ord('"'):
                return
            value, self._data = orjson.loads(self.encoded), _UNREAD
        self.is_text = True
        self.encoded = whole(value).encode()

    @property
    def digest(self) -> str:
        return sha256(self.encoded).hexdigest()

    @property
    def data(self) -> Any:
        """Plain data. Text that spells an object or array counts as that."""
        if self._data is _UNREAD:
            self._data = _document(self.encoded.decode()) if self.is_text else orjson.loads(self.encoded)
        return self._data

    def fitted(self, limit: int) -> str:
        """Empty if not even a stub fits."""
        if len(self.encoded) <= limit:
            return self.encoded.decode()
        return _Fitting(limit, hashes=True).fit(self.data)

    def as_json(self, limit: int) -> str:
        """As `fitted`, with plain text in quotes."""
        if self.is_text and isinstance(self.data, str):
            return _Fitting(limit, hashes=True).fit(self.data)
        return self.fitted(limit)

    def outline(self, limit: int) -> str:
        """Field names and types, with no content."""
        return _Fitting(limit, hashes=False).fit(self.data)


def fitting_items(items: list[Any], limit: int) -> str:
    """A JSON array of the first items that fit. Empty if there are some, and none fits."""
    parts: list[bytes] = []
    room = limit - 1
    for item in items:
        part = Snapshot(item).encoded
        if len(part) < room:
            parts.append(part)
            room -= len(part) + 1
    return f"[{b','.join(parts).decode()}]" if parts or not items else ""


def _document(text: str) -> Any:
    if text[:64].lstrip()[:1] not in ("{", "["):
        return text
    try:
        return plain(json.loads(text))  # orjson would round a long integer.
    except (ValueError, RecursionError):
        return text


def _is_stub(value: Any) -> bool:
    return type(value) is dict and TYPE in value and value.keys() <= {TYPE, LENGTH, DIGEST}


class _Fitting:
    def __init__(self, limit: int, *, hashes: bool) -> None:
        self._limit = limit
        self._hashes = hashes
        self._stubs: dict[int, dict[str, Any]] = {}

    def fit(self, data: Any) -> str:
        sizes = [self._limit, *(size for size in _LADDER if size < self._limit)]
        for kinds in _STUBBED:
            for size in sizes:
                if found := self._reduced(data, kinds, size, 0):
                    return canonical(found[0]).decode()
        forms = (canonical(self._stub(data)), canonical({TYPE: _TYPES.get(type(data), "object")}))
        return next((form.decode() for form in forms if len(form) <= self._limit), "")

    def _reduced(self, value: Any, kinds: tuple[type, ...], size: int, depth: int) -> tuple[Any, int] | None:
        """The value with its stubs, and its length in JSON. None if that is over the limit."""
        kind = type(value)
        may_go = kind in kinds and depth > 0
        most = size if may_go else self._limit
        found: tuple[Any, int] | None = None
        is_map = kind is dict and not self._hashes and not all(map(_is_name, value))
        if kind in (list, dict) and not _is_stub(value) and not is_map:
            found = self._within(value, kinds, size, depth + 1, most)
        elif not self._hashes and value is not None:
            found = _measured(self._stub(value), most)
        elif kind is not str or len(value) <= most:
            found = _measured(value, most)
        return _measured(self._stub(value), self._limit) if found is None and may_go else found

    def _within(
        self, value: Any, kinds: tuple[type, ...], size: int, depth: int, most: int
    ) -> tuple[Any, int] | None:
        is_object = type(value) is dict
        length, items = 1 if value else 2, []
        if 2 * len(value) > most:
            return None
        for key, item in value.items() if is_object else enumerate(value):
            found = self._reduced(item, kinds, size, depth)
            if found is None:
                return None
            items.append(found[0])
            length += found[1] + 1 + (len(orjson.dumps(key)) + 1 if is_object else 0)
            if length > most:
                return None
        return (
            (dict(zip(value, items, strict=True)) if is_object else items, length) if length <= most else None
        )

    def _stub(self, value: Any) -> dict[str, Any]:
        if _is_stub(value):
            known = value[TYPE] if value[TYPE] in _TYPES.values() else "object"
            return dict(value) if self._hashes else {TYPE: known}
        stub: dict[str, Any] = {TYPE: _TYPES.get(type(value), "object")}
        if not self._hashes:
            return stub
        if id(value) not in self._stubs:
            if isinstance(value, str | list | dict):
                stub[LENGTH] = len(value)
            stub[DIGEST] = sha256(value.encode() if type(value) is str else canonical(value)).hexdigest()
            self._stubs[id(value)] = stub
        return self._stubs[id(value)]


def _measured(value: Any, most: int) -> tuple[Any, int] | None:
    length = len(canonical(value))
    return (value, length) if length <= most else None
