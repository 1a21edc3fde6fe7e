"""The host's values as plain JSON data.

Nothing here reads a property, calls `repr` or advances an iterator. Each can have effects, and a client's
fields can hold credentials. What cannot be read becomes a stub, which the diff reports as unknown.
"""

import dataclasses
import json
import math
from collections import deque
from collections.abc import Mapping, MappingView, Set
from datetime import date, time
from enum import Enum
from hashlib import sha256
from types import SimpleNamespace
from typing import Any

import orjson

from seamline.contracts.schemas import HIDDEN
from seamline.sdk.text import whole

TYPE, LENGTH, DIGEST = "$type", "$length", "$digest"

_OPTIONS = orjson.OPT_SORT_KEYS | orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_SUBCLASS
_NATIVE = frozenset((dict, list, tuple, str, int, float, bool, type(None)))
_MAX_DEPTH = 64
_MAX_REVISITS = 50_000  # Objects that all refer to each other have endless paths through them.
_MAX_INT_BITS = 2000  # Python can be set to refuse to spell more than 640 digits.


def quickly(value: object) -> bytes:
    """Canonical JSON. Raises for what only `plain` can read.

    orjson gets no callback: while one ran, another thread could change the dict that orjson is reading.
    """
    return orjson.dumps(value if type(value) in _NATIVE else _opened(value), option=_OPTIONS)


def canonical(data: Any) -> bytes:
    """Of plain data."""
    try:
        return orjson.dumps(data, option=orjson.OPT_SORT_KEYS)
    except TypeError:  # An integer past 64 bits.
        return json.dumps(data, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def plain(value: object) -> Any:
    return _Walk().read(value, 0)


def _opened(value: Any) -> Any:
    """One layer of a value that JSON has no form for."""
    kind = type(value)
    if hasattr(kind, "get_secret_value"):
        return HIDDEN
    if isinstance(value, type):
        return value.__name__
    if hasattr(kind, "__pydantic_serializer__") and hasattr(kind, "model_dump"):
        return _model(value)
    if dataclasses.is_dataclass(kind):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(kind)}
    if hasattr(kind, "__fields_set__") and hasattr(kind, "__config__"):  # pydantic 1
        excluded = kind.__exclude_fields__ or {}
        fields = {key: item for key, item in vars(value).items() if excluded.get(key) is not True}
        return fields.get("__root__", fields)
    return _standard(value)


def _model(value: Any) -> Any:
    try:
        return value.model_dump(warnings=False)
    except Exception:  # A cycle, or a serializer or computed field that raises.
        excluded = {key for key, field in type(value).model_fields.items() if field.exclude}
        fields = vars(value) | (value.__pydantic_extra__ or {})
        return {key: item for key, item in fields.items() if key not in excluded}


def _standard(value: Any) -> Any:
    kind: Any = type(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, str):
        return "".join(str.__iter__(value))
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return float(value)
    if isinstance(value, Mapping):
        return dict(value.items())
    if isinstance(value, tuple) and hasattr(kind, "_fields"):
        return dict(zip(kind._fields, value, strict=True))
    if isinstance(value, list | tuple | deque | MappingView):
        return list(value)  # type: ignore[arg-type]
    if isinstance(value, Set):
        return sorted(value, key=_order)
    if isinstance(value, bytes | bytearray | memoryview):
        return _bytes(bytes(value))
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, SimpleNamespace):
        return vars(value)
    if hasattr(kind, "__attrs_attrs__"):
        return {each.name: getattr(value, each.name) for each in kind.__attrs_attrs__}
    if hasattr(kind, "tolist"):
        return value.tolist()
    # A decimal, a path or an id has a text of its own.
    return str(value) if kind.__str__ is not object.__str__ else {TYPE: "object"}


def _order(item: Any) -> tuple[str, Any]:
    """A set's own order differs from one process to the next."""
    if type(item) in (str, int, float):
        return type(item).__name__, item
    try:
        return "", quickly(item)
    except Exception:
        return "", b""


def _bytes(raw: bytes) -> Any:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return {TYPE: "string", DIGEST: sha256(raw).hexdigest()}


class _Walk:
    def __init__(self) -> None:
        self._above: set[int] = set()
        self._seen: dict[int, object] = {}  # It holds each value, so that no id is used again.
        self._revisits = 0

    def read(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if value is None or kind is bool:
            return value
        if kind is str:
            return whole(value)
        if kind is float:
            return value if math.isfinite(value) else None
        if kind is int:
            if value.bit_length() <= _MAX_INT_BITS:
                return value
            return {TYPE: "number", DIGEST: sha256(hex(value).encode()).hexdigest()}
        unread = {TYPE: "array" if kind in (list, tuple) else "object"}
        identity = id(value)
        self._revisits += identity in self._seen
        is_spent = identity in self._seen and self._revisits > _MAX_REVISITS
        if identity in self._above or depth > _MAX_DEPTH or is_spent:
            return unread
        self._seen[identity] = value
        self._above.add(identity)
        try:
            return self._inside(value, depth + 1)
        except Exception:
            return unread
        finally:
            self._above.discard(identity)

    def _inside(self, value: Any, depth: int) -> Any:
        if type(value) is dict:
            return {self._key(key, depth): self.read(item, depth) for key, item in list(value.items())}
        if type(value) in (list, tuple):
            return [self.read(item, depth) for item in value]
        return self.read(_opened(value), depth)

    def _key(self, key: Any, depth: int) -> str:
        spelt = self.read(key, depth)
        return spelt if isinstance(spelt, str) else canonical(spelt).decode()
