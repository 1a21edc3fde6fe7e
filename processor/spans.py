"""A span as dialects see it: plain Python values in place of protobuf."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

Attributes = Mapping[str, Any]


class Event(NamedTuple):
    name: str
    attributes: Attributes


@dataclass(slots=True)
class Span:
    name: str
    attributes: Attributes
    scope: str = ""
    resource: Attributes = field(default_factory=dict)
    events: tuple[Event, ...] = ()
    failed: bool = False
    status_message: str = ""
    dropped: bool = False
    """The SDK dropped some of its attributes or events."""

    def text(self, *keys: str) -> str:
        """The first of these attributes that holds a string or an integer."""
        for key in keys:
            value = self.attributes.get(key)
            if value is not None and value != "" and type(value) in (str, int):
                return str(value)
        return ""

    def count(self, *keys: str) -> int:
        for key in keys:
            if (value := self.attributes.get(key)) is None:
                continue
            if isinstance(value, str) and value.isdecimal() and len(value) < 13:
                return int(value)
            if isinstance(value, int | float) and 0 <= value < 10**12:
                return int(value)
        return 0


def plain_attributes(pairs: Iterable[KeyValue]) -> dict[str, Any]:
    return {pair.key: pair.value.string_value or plain_value(pair.value) for pair in pairs}


def plain_value(value: AnyValue) -> Any:
    which = value.WhichOneof("value")
    if which == "array_value":
        return [plain_value(item) for item in value.array_value.values]
    if which == "kvlist_value":
        return plain_attributes(value.kvlist_value.values)
    if which is None or which == "bytes_value":
        return None
    return getattr(value, which)
