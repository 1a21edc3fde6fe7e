"""Steps as the record stores them: JSON in which each text is a keyed hash, kept once per trace.

The JSON holds structure alone. Deleting the texts leaves a step that still decodes, and has no content.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import lru_cache
from hashlib import blake2b
from itertools import compress
from operator import attrgetter, ne
from typing import Any, NamedTuple

import orjson

from seamline.otlp.envelope import Headers
from seamline.processor.memo import by_text
from seamline.processor.redaction import WITHHELD
from seamline.processor.steps import Ending, Gap, Message, Mode, Operation, Role, Source, Step, StepKind

HEADERS_GONE: Headers = (("", ""),)
"""In place of the headers of a step that came with some, and has outlived them."""

# Fields are stored by name and only where set, so that a new one needs no migration.
_DEFAULTS = {each.name: each.default for each in fields(Step)}
_values_of = attrgetter(*_DEFAULTS)
_ENUMS = {"kind": StepKind, "gap": Gap, "transfer": Mode, "ending": Ending, "operation": Operation}
_ROLES = {role.value: role for role in Role}
_TIES = ("trace_id", "span_id", "parent_id", "start", "end", "correlation_id", "conversation_id", "user")
_NAMES = (
    "instrumentation",
    "scores",
    "judged",
    "forked_from",
    "model",
    "provider",
    "ceiling",
    "agent",
    "tool",
    "call_id",
    "target",
    "checkpoint",
)
# So a new field of text is content until it is listed above.
_CONTENT = {each.name for each in fields(Step) if each.type is str} - {*_TIES, *_NAMES}
_SIDES = ("inputs", "inputs_as_sent", "outputs")
# Stored as bytes, which sealing deletes whole: with stand-ins in them they would be of no use.
_FOR_FORKS = {"tool_definitions", "model_settings"}
_EMPTY = ("", "{}")


class Parts(NamedTuple):
    """What steps refer to, by hash."""

    texts: dict[int, str | bytes]
    """Bytes are resources, and what only a fork reads."""
    headers: dict[int, bytes]


class Codec:
    def __init__(self, key: bytes) -> None:
        self._key = key
        self._text_digest = by_text(lambda text: self._digest(text.encode(), b"text"))
        self._whole_digest = by_text(lambda text: self._digest(text.encode(errors="replace"), b"whole"))
        # Spans come grouped by their resource.
        self._resource_digest = lru_cache(maxsize=1)(lambda resource: self._digest(resource, b"resource"))

    def name(self, *words: str) -> int:
        """A keyed hash that stands for a trace or a person."""
        return self._digest(json.dumps(words).encode(), b"name")

    def encode(self, step: Step, parts: Parts) -> bytes:
        """Adds to `parts`."""
        values = _values_of(step)
        body = dict(compress(zip(_DEFAULTS, values, strict=True), map(ne, values, _DEFAULTS.values())))
        for name in _CONTENT & body.keys():
            body[name] = (self._refer_whole if name in _FOR_FORKS else self._refer)(body[name], parts)
        for side in _SIDES:
            if side in body:
                body[side] = [(m.role, self._refer(m.text, parts), m.tool, m.call_id) for m in body[side]]
        if "source" in body:
            resource, headers = self._resource_digest(step.source.resource), None
            parts.texts[resource] = step.source.resource
            if step.source.headers:
                pairs = orjson.dumps(step.source.headers)
                parts.headers[headers := self._digest(pairs, b"headers")] = pairs
            body["source"] = (resource, headers, step.source.service)
        try:
            return orjson.dumps(body)
        except orjson.JSONEncodeError:
            # Half of a surrogate pair in a name. Losing that one character beats losing the request.
            return json.dumps(body, ensure_ascii=False).encode(errors="replace")

    def decode(self, stored: bytes, texts: Mapping[int, Any], headers: Callable[[int], Headers]) -> Step:
        body = orjson.loads(stored)
        for name in body.keys() - _TIES:
            value = body[name]
            if name in _SIDES:
                body[name] = tuple(
                    [
                        Message(_ROLES[role], _text(text, texts), tool, call)
                        for role, text, tool, call in value
                    ]
                )
            elif name == "source":
                body[name] = Source(
                    texts.get(value[0], b""), () if value[1] is None else headers(value[1]), value[2]
                )
            elif name in _FOR_FORKS:
                body[name] = texts.get(value, b"").decode()
            elif name in _CONTENT:
                body[name] = _text(value, texts)
            elif name in _ENUMS:
                body[name] = _ENUMS[name](value)
            elif isinstance(value, list):
                body[name] = tuple(value)
        return Step(**body)

    def _refer(self, text: str, parts: Parts) -> str | int:
        if text in _EMPTY:
            return text
        try:
            digest = self._text_digest(text)
        except UnicodeEncodeError:
            return self._refer(text.encode(errors="replace").decode(), parts)
        parts.texts[digest] = text
        return digest

    def _refer_whole(self, text: str, parts: Parts) -> int:
        if (digest := self._whole_digest(text)) not in parts.texts:
            parts.texts[digest] = text.encode(errors="replace")
        return digest

    def _digest(self, content: bytes, kind: bytes) -> int:
        return int.from_bytes(
            blake2b(content, digest_size=8, key=self._key, person=kind).digest(), signed=True
        )


def outline(stored: bytes) -> Step:
    """A step as mere plumbing: its place in the tree, and the ids that join it to a run."""
    body = orjson.loads(stored)
    step = Step(**{name: body[name] for name in _TIES if name in body}, links=tuple(body.get("links", ())))
    if body.get("kind") == StepKind.LOG:
        step.kind = StepKind.LOG
    return step


def _text(reference: str | int, texts: Mapping[int, Any]) -> str:
    return reference if isinstance(reference, str) else str(texts.get(reference, WITHHELD))
