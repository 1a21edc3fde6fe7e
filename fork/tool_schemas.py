"""Tools as a chat request offers them: from the recorded definitions, or else from the recorded calls."""

from collections.abc import Iterable, Iterator
from typing import Any

from seamline.fork.point import Tool
from seamline.processor.documents import MAX_DEPTH, parse, spell

_SCHEMA_KEYS = (
    "parameters_json_schema",
    "parametersJsonSchema",
    "parameters",
    "input_schema",
    "inputSchema",
    "params_json_schema",
)
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
_TYPE_NAMES = {*_TYPES.values(), "null"}
_HOLD_ONE = {"items", "additionalProperties", "not", "contains", "propertyNames", "if", "then", "else"}
_HOLD_LIST = {"anyOf", "oneOf", "allOf", "prefixItems"}
_HOLD_NAMED = {"properties", "$defs", "definitions", "patternProperties"}
_COUNTS = {f"{end}{what}" for end in ("min", "max") for what in ("Items", "Length", "Properties")}
# Gemini's own schema, as its Python client dumps it.
_RENAMED = {
    **{f"{name[:3]}_{name[3:].lower()}": name for name in _COUNTS},
    "any_of": "anyOf",
    "additional_properties": "additionalProperties",
    "defs": "$defs",
    "ref": "$ref",
}
_FOREIGN = {"nullable", "property_ordering", "propertyOrdering"}


def defined(definitions: str) -> Iterator[Tool]:
    """The tools in a step's definitions. One that came with no schema has empty `parameters`."""
    for item in _definitions(parse(definitions), 0):
        name = item.get("name")
        schema = next((each for key in _SCHEMA_KEYS if isinstance(each := parse(item.get(key)), dict)), None)
        if name and isinstance(name, str):
            yield Tool(name, spell(item.get("description")), {} if schema is None else _parameters(schema))


def worked_out(arguments: Iterable[str]) -> dict[str, Any]:
    """A schema that every one of these calls fits."""
    calls = [each for each in map(parse, arguments) if isinstance(each, dict)]
    return _fitting(calls, 0) if calls else {"type": "object", "properties": {}}


def _definitions(listed: Any, depth: int) -> Iterator[dict[str, Any]]:
    for item in map(parse, listed) if isinstance(listed, list) and depth < MAX_DEPTH else ():
        if isinstance(item, dict):
            yield from _definitions(
                item.get("function_declarations") or item.get("functionDeclarations"), depth + 1
            )
            inner = item.get("function") or item.get("toolSpec")
            yield inner if isinstance(inner, dict) else item


def _parameters(schema: dict[str, Any]) -> dict[str, Any]:
    if schema.keys() == {"json"} and isinstance(inner := parse(schema["json"]), dict):
        schema = inner
    is_bare = not isinstance(schema.get("type"), str | list) and not schema.keys() & (
        _HOLD_NAMED | _HOLD_LIST
    )
    if is_bare and all(isinstance(each, dict) for each in schema.values()):
        # Some instrumentations record the properties alone.
        schema = {"properties": schema}
    converted = _json_schema(schema, 0)
    return {**converted, "type": "object", "properties": converted.get("properties", {})}


def _json_schema(schema: Any, depth: int) -> Any:
    if not isinstance(schema, dict):
        return schema if isinstance(schema, bool) else {}
    converted: dict[str, Any] = {}
    for written, value in schema.items() if depth < MAX_DEPTH else ():
        key = _RENAMED.get(written) or str(written)
        if key in _FOREIGN or (value is None and key not in ("default", "const")):
            continue
        if key in _HOLD_LIST and isinstance(value, list):
            value = [_json_schema(each, depth + 1) for each in value]
        elif key in _HOLD_NAMED and isinstance(value, dict):
            value = {name: _json_schema(each, depth + 1) for name, each in value.items()}
        elif key in _HOLD_ONE:
            value = _json_schema(value, depth + 1)
        elif key in _COUNTS and isinstance(value, str) and value.isdecimal() and len(value) < 20:
            value = int(value)
        elif key == "type" and not (value := _type(value, nullable=schema.get("nullable") is True)):
            continue
        converted[key] = value
    return converted


def _type(written: Any, *, nullable: bool) -> str | list[str]:
    names = [
        str(each).lower().rpartition(".")[2] for each in (written if isinstance(written, list) else [written])
    ]
    known = [name for name in names if name in _TYPE_NAMES]
    known += ["null"] if nullable and known and "null" not in known else []
    return known[0] if len(known) == 1 else known


def _fitting(examples: list[Any], depth: int) -> dict[str, Any]:
    # A whole amount in one call may have cents in the next.
    kinds = sorted({_TYPES.get(type(each), "null").replace("integer", "number") for each in examples})
    if kinds in ([], ["null"]) or depth > MAX_DEPTH:
        return {}
    schema: dict[str, Any] = {"type": kinds[0] if len(kinds) == 1 else kinds}
    if objects := [each for each in examples if isinstance(each, dict)]:
        fields: dict[str, list[Any]] = {}
        for name, value in (pair for each in objects for pair in each.items()):
            fields.setdefault(str(name), []).append(value)
        schema["properties"] = {name: _fitting(seen, depth + 1) for name, seen in fields.items()}
        schema["required"] = [name for name, seen in fields.items() if len(seen) == len(objects)]
    if "array" in kinds:
        items = [item for each in examples if isinstance(each, list) for item in each]
        schema["items"] = _fitting(items, depth + 1)
    return schema
