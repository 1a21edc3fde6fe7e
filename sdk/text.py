"""Any value as a string that an exporter can encode and the conventions allow."""

from collections.abc import Iterable
from enum import Enum
from itertools import islice
from typing import Any

from seamline.sdk import mishaps
from seamline.semconv import attributes as keys


def whole(value: object) -> str:
    """One lone surrogate would make an OTLP exporter drop its whole batch."""
    if type(value) is not str:
        try:
            value = value.value if isinstance(value, Enum) else value
            value = "" if value is None else "".join(str(value))
        except Exception:
            return f"<{type(value).__name__}>"
    if value.isascii():
        return value
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def cut(value: object, limit: int) -> str:
    if type(value) is str and value.isascii() and len(value) <= limit:
        return value
    text = whole(value)
    encoded = text[: limit + 1].encode()
    return text if len(encoded) <= limit else encoded[: limit - 3].decode(errors="ignore") + "…"


def name(value: object) -> str:
    return cut(value, keys.MAX_BYTES[keys.AGENT_NAME])


def items(values: Any, most: int | None = None) -> tuple[Any, ...]:
    """A lone value counts as a list of one."""
    if values is None:
        return ()
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        return (values,)
    try:
        return tuple(islice(values, most))
    except Exception as error:
        mishaps.failed("read a list", error)
        return ()


def array(key: str, values: Any) -> tuple[str, ...]:
    return tuple(cut(each, keys.MAX_BYTES[key]) for each in items(values, keys.MAX_ITEMS))
