"""JSON Schemas and pydantic models, compiled once.

The libraries' own messages quote the value at fault, so each fault is worded here, from the schema alone.
"""

import inspect
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from seamline.contracts.breach import Rule

Place = tuple[str | int, ...]

Hidden = Mapping[Place, bool]
"""Where a value is only a stand-in, and whether its type is still the real one."""

HIDDEN = "**********"
"""What a snapshot has for a value of a secret type."""

# jsonschema checks other formats only if some further package happens to be installed.
_FORMATS = ("date", "email", "ipv4", "ipv6", "uuid")
# These look at a value's outline, and at nothing inside it.
_OUTLINE = frozenset(
    "type required additionalProperties minItems maxItems minProperties maxProperties".split()
)
_LIMITS = re.compile(r"(?:min|max|exclusiveM|multipleOf|format)")
_FIELD_NAME = re.compile(r"[a-z_][A-Za-z_]{0,63}\d?")
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", dict: "object", list: "array"}
_PYDANTIC_TYPES = {
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "none": "null",
    **dict.fromkeys(("list", "tuple", "set", "frozen_set"), "array"),
    **dict.fromkeys(("dict", "model", "dataclass", "model_attributes"), "object"),
}


class Fault(NamedTuple):
    rule: Rule
    field: str
    detail: str


class Schema(Protocol):
    def faults(self, content: Any, hidden: Hidden) -> Iterable[Fault]: ...


def compiled(schema: Any) -> Schema:
    """Raises ValueError(problem, *the place in the schema)."""
    if isinstance(schema, Mapping):
        return _JsonSchema(dict(schema))
    if isinstance(schema, type) and hasattr(schema, "model_validate_json"):
        return _Model(schema)
    raise ValueError("expected a JSON Schema, as `key: value` lines, or in code a pydantic model's class")


def type_name(value: Any) -> str:
    return "null" if value is None else _TYPES.get(type(value), "object")


class _JsonSchema:
    def __init__(self, schema: dict[str, Any]) -> None:
        import jsonschema
        from jsonschema.exceptions import best_match
        from referencing import Registry

        if not isinstance(schema.get("$schema", ""), str):
            raise ValueError("expected the address of a JSON Schema draft", "$schema")
        draft = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
        meta = draft(
            draft.META_SCHEMA, format_checker=jsonschema.FormatChecker(["regex"]), registry=Registry()
        )
        if error := best_match(meta.iter_errors(schema)):
            raise ValueError(f"not valid JSON Schema: {error.message[:200]}", *error.absolute_path)
        if schema and not any(key in draft.VALIDATORS for key in schema):
            raise ValueError("it has no JSON Schema keyword; put fields under `properties` and `required`")
        _check_references(schema, draft.META_SCHEMA["$schema"])
        self._names = _names_in(schema)
        # Given a registry of its own, jsonschema fetches nothing.
        self._validator = draft(
            schema, registry=Registry(), format_checker=jsonschema.FormatChecker(_FORMATS)
        )

    def faults(self, content: Any, hidden: Hidden) -> Iterator[Fault]:
        around = {place[:end] for place in hidden for end in range(len(place))}
        for error in self._validator.iter_errors(content):
            for cause in _causes(error):
                if not hidden or _is_sure(cause, hidden, around):
                    yield from self._worded(cause)

    def _worded(self, error: Any) -> Iterator[Fault]:
        keyword, wanted, place = error.validator, error.validator_value, tuple(error.absolute_path)
        field = _field(place, self._names)
        if keyword == "required" and isinstance(wanted, list):
            for name in wanted:
                if name not in error.instance:
                    yield Fault(Rule.MISSING, _join(field, name), "is required")
        elif keyword == "additionalProperties":
            patterns = error.schema.get("patternProperties", ())
            for name in map(str, error.instance):
                if name not in error.schema.get("properties", ()) and not any(
                    re.search(p, name) for p in patterns
                ):
                    yield _unexpected(field, name)
        elif types := _types_wanted(error):
            yield _mistyped(field, " or ".join(types), error.instance)
        elif keyword is None:
            yield Fault(Rule.FORBIDDEN, field, "holds what the schema does not allow")
        else:
            limit = f" ({wanted})" if _LIMITS.match(keyword) else ""
            yield Fault(Rule.INVALID, field, f"breaks `{keyword}`{limit}")


def _types_wanted(error: Any) -> list[str]:
    """Empty unless the value's type is what is wrong, for every alternative."""
    if error.validator == "type":
        wanted = error.validator_value
        return [wanted] if isinstance(wanted, str) else list(map(str, wanted))
    if error.validator in ("anyOf", "oneOf") and error.context and not _fitting(error):
        return [name for each in error.context if _is_wrong_type(each) for name in _types_wanted(each)]
    return []


def _is_wrong_type(error: Any) -> bool:
    return error.validator == "type" and not error.relative_path


def _fitting(error: Any) -> set[int]:
    """The alternatives that take a value of this type."""
    others = {each.relative_schema_path[0] for each in error.context if _is_wrong_type(each)}
    return set(range(len(error.validator_value))) - others


def _causes(error: Any) -> Iterator[Any]:
    """An optional object is "that or null". Its faults are then those of the one alternative that fits."""
    if error.validator in ("anyOf", "oneOf") and error.context and len(fitting := _fitting(error)) == 1:
        within = [each for each in error.context if set(list(each.relative_schema_path)[:1]) == fitting]
        for each in within:
            yield from _causes(each)
        if within:
            return
    yield error


def _is_sure(error: Any, hidden: Hidden, around: set[Place]) -> bool:
    """Whether it would still be an error with the real values in place of their stand-ins."""
    place = tuple(error.absolute_path)
    if {"then", "else"} & set(error.absolute_schema_path):
        return False
    if place in hidden:
        return hidden[place] and bool(_types_wanted(error))
    return place not in around or error.validator in _OUTLINE or bool(_types_wanted(error))


def _check_references(schema: dict[str, Any], draft: str) -> None:
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import specification_with

    root = specification_with(draft).create_resource(schema)
    pending: list[tuple[Any, Any]] = [(root, Registry().resolver_with_root(root))]
    while pending:
        resource, resolver = pending.pop()
        pending += [(each, resolver.in_subresource(each)) for each in resource.subresources()]
        for keyword in ("$ref", "$dynamicRef"):
            if isinstance(resource.contents, dict) and (target := resource.contents.get(keyword)):
                try:
                    resolver.lookup(target)
                except (Unresolvable, ValueError):
                    problem = f"a {keyword} leads to nothing within the schema"
                    hint = f": {target}" if target.startswith("#") else ", and nothing is fetched; use $defs"
                    raise ValueError(problem + hint) from None


class _Model:
    def __init__(self, model: Any) -> None:
        self._model = model
        # A snapshot has a model's fields by name, and not by alias.
        takes_names = "by_name" in inspect.signature(model.model_validate_json).parameters
        self._options = {"by_name": True} if takes_names else {}
        self._unseen = {("extra_forbidden", (name,)) for name in model.model_computed_fields} | {
            ("missing", (key,))
            for name, field in model.model_fields.items()
            for key in (name, field.alias)
            if field.exclude
        }
        try:
            self._names = _names_in(model.model_json_schema()) | set(model.model_fields)
        except Exception:  # A model with a type of the user's own validates, and yet has no JSON Schema.
            self._names = frozenset(model.model_fields)

    def faults(self, content: Any, hidden: Hidden) -> list[Fault]:
        from pydantic import ValidationError

        try:
            # Strictly, or "40" would pass for a number. As JSON, so that text still passes for a date.
            self._model.model_validate_json(json.dumps(content, default=str), strict=True, **self._options)
        except ValidationError as failure:
            return [
                self._worded(error, content)
                for error in failure.errors(include_url=False)
                if (error["type"], error["loc"]) not in self._unseen and error["input"] != HIDDEN
            ]
        return []

    def _worded(self, error: Any, content: Any) -> Fault:
        kind, steps = error["type"], error["loc"]
        if kind == "missing" and steps and isinstance(steps[-1], str):
            return Fault(Rule.MISSING, _join(self._field(steps[:-1], content), steps[-1]), "is required")
        if kind == "extra_forbidden":
            return _unexpected(self._field(steps[:-1], content), str(steps[-1]))
        field = self._field(steps, content)
        if kind.endswith("_type"):
            wanted = kind.removesuffix("_type")
            return _mistyped(field, _PYDANTIC_TYPES.get(wanted, wanted), error["input"])
        return Fault(Rule.INVALID, field, f"breaks `{kind}`")

    def _field(self, steps: Place, content: Any) -> str:
        """pydantic puts the names of a union's members among the keys."""
        place = []
        for step in steps:
            is_item = isinstance(content, list) and isinstance(step, int) and step < len(content)
            if is_item or (isinstance(content, dict) and step in content):
                content = content[step]
                place.append(step)
        return _field(tuple(place), self._names)


def _mistyped(field: str, wanted: str, value: Any) -> Fault:
    return Fault(Rule.MISTYPED, field, f"should be {wanted}, and is {type_name(value)}")


def _unexpected(field: str, key: str) -> Fault:
    return Fault(Rule.FORBIDDEN, _join(field, key if _FIELD_NAME.fullmatch(key) else "*"), "is not allowed")


def _field(place: Place, names: frozenset[str]) -> str:
    """A key that the schema does not name may be data, such as an address that a map is keyed by."""
    return ".".join(step if step in names else "*" for step in place if isinstance(step, str))


def _join(field: str, name: str) -> str:
    return f"{field}.{name}" if field else name


def _names_in(schema: Any) -> frozenset[str]:
    if isinstance(schema, list):
        return frozenset().union(*map(_names_in, schema))
    if not isinstance(schema, dict):
        return frozenset()
    own = schema.get("properties")
    return frozenset(own if isinstance(own, dict) else ()).union(*map(_names_in, schema.values()))
