"""From the recording's text and JSON to the values that the user's code expects."""

import builtins
import dataclasses
import inspect
import json
import re
import typing
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, TypeAdapter

from seamline.fork.guard import Call, Handling
from seamline.processor.documents import parse

_RAISED = re.compile(r"(?:[\w<>]+\.)*(\w+)(?:: (.*)|\((.*)\))?", re.DOTALL)


def hints(function: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(inspect.unwrap(function))
    except Exception:  # They name what is imported only for type checkers.
        return {}


def typed(value: Any, hint: Any) -> Any:
    """As the model or dataclass that `hint` names. Plain data is not coerced: its type may be the fault."""
    if not isinstance(value, dict | list) or not _names_a_class(hint):
        return value
    return TypeAdapter(hint).validate_python(value)


def _names_a_class(hint: Any) -> bool:
    if typing.get_origin(hint) is None and isinstance(hint, type):
        return issubclass(hint, BaseModel) or dataclasses.is_dataclass(hint)
    return any(map(_names_a_class, typing.get_args(hint)))


def returned_by(function: Callable[..., Any] | None, text: str) -> Any:
    hint = hints(function).get("return")
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = parse(text)
    if hint is str:
        return value if isinstance(value, str) else text
    if not text and hint is type(None):
        return None
    with suppress(Exception):
        return typed(value, hint)
    return value


def raised_by(function: Callable[..., Any] | None, call: Call) -> Exception:
    """Of the recorded class if it can be found, so that the same `except` takes it."""
    text = call.result or ""
    if call.handling is Handling.OUT_OF_SCOPE:
        return PermissionError(text)
    if found := _RAISED.fullmatch(text):
        own = getattr(inspect.unwrap(function), "__globals__", {}) if function else {}
        spaces = [own, vars(builtins), *(vars(each) for each in own.values() if inspect.ismodule(each))]
        for kind in (space.get(found[1]) for space in spaces):
            if isinstance(kind, type) and issubclass(kind, Exception):
                message = found[2] or found[3] or ""
                try:
                    return kind(message)
                except Exception:  # It takes other arguments.
                    return kind.__new__(kind, message)
    return RuntimeError(text)
