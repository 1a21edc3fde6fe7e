"""A point as YAML: for a person to edit, and for an emitted test to load. What matters most comes first."""

import re
from dataclasses import asdict, fields
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError, ValidationInfo, field_validator

from seamline.fork.errors import ForkError
from seamline.fork.point import Origin, Point, RecordedCall, Tool
from seamline.processor.diagnostic import name
from seamline.processor.snapshots import Field
from seamline.processor.steps import Message, Mode, Role

VERSION = 1

_HEADING = """\
# What the receiver of one handoff had. Its model is given `messages` and `tools`; your own code, `state`.
# A role is system, user, assistant, call (its text is the arguments) or result.
# `later` and `earlier` are the recorded tool calls, which answer the same calls in a fork.
"""
_TAG = "tag:yaml.org,2002:"
# Only what JSON has. Otherwise `no` would be false, `12:30` a number and `2027-03-01` no string.
_SCALARS = {
    "null": r"null|~|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(?:0|[1-9][0-9]*)",
    "float": r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?",
}
_ODD_BREAK = re.compile("[\x85\u2028\u2029]")
_LISTED = 5


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @field_validator("*", mode="before")
    @classmethod
    def _emptied(cls, value: Any, about: ValidationInfo) -> Any:
        """YAML reads a text that was deleted as null."""
        return "" if value is None and cls.model_fields[about.field_name or ""].annotation is str else value


class _Origin(_Section):
    run: str
    hop: int
    sender: str
    receiver: str
    mode: Mode
    trace_id: str
    span_id: str


class _Message(_Section):
    role: Role
    tool: str = ""
    call_id: str = ""
    text: str


class _Tool(_Section):
    name: str
    description: str = ""
    parameters: dict[str, JsonValue] = {"type": "object", "properties": {}}


class _Call(_Section):
    agent: str
    tool: str
    arguments: str
    result: str | None
    failed: bool = False
    has_effect: bool = False
    hands_to: str = ""


class _File(_Section):
    version: int
    messages: list[_Message] = []
    state: JsonValue = None
    goal: str = ""
    declared_instructions: str = ""
    instructions_replaced: bool = False
    scope: list[str] | None = None
    permissions: list[str] | None = None
    model: str = ""
    parameters: dict[str, JsonValue] = {}
    tools: list[_Tool] = []
    other_tools: list[_Tool] = []
    later: list[_Call] = []
    earlier: list[_Call] = []
    upstream: list[str] = []
    caveats: list[str] = []
    origin: _Origin
    """Last, so that a file that was cut short is refused."""


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.MarkedYAMLError(None, None, "an alias is not read; write it out", self.get_mark())
        return super().compose_node(parent, index)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"{key.value} is given twice", key.start_mark)
                seen.add(key.value)
                key.tag = _TAG + "str"
        return super().construct_mapping(node, deep)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = '"' if _ODD_BREAK.search(text) else "|" if "\n" in text else None
        return self.represent_scalar(_TAG + "str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)
for _kind, _pattern in _SCALARS.items():
    for _reader in (_Loader, _Dumper):
        _reader.add_implicit_resolver(_TAG + _kind, re.compile(rf"(?:{_pattern})\Z"), None)


def to_text(point: Point) -> str:
    given = {each.name: getattr(point, each.name) for each in fields(point)}
    given |= {
        "version": VERSION,
        "origin": asdict(point.origin),
        "messages": [each._asdict() for each in point.messages],
        "scope": None if point.scope is None else sorted(point.scope),
        **{
            key: [asdict(each) for each in given[key]] for key in ("tools", "other_tools", "earlier", "later")
        },
    }
    data = _File.model_validate(given).model_dump(mode="json", exclude_defaults=True)
    return _HEADING + yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


def from_text(text: str) -> Point:
    data = _loaded(text)
    if not isinstance(data, dict):
        raise ForkError("the snapshot is empty." if data is None else "the snapshot is not a YAML mapping.")
    if (version := str(data.get("version", VERSION))) != str(VERSION):
        raise ForkError(f"the snapshot has version {name(version)}, and this Seamline reads {VERSION}.")
    try:
        read = _File.model_validate(data)
    except ValidationError as error:
        faults = [f"  {name(Field(each['loc'], None).name)}: {each['msg']}" for each in error.errors()]
        raise ForkError("\n".join(["the snapshot cannot be used.", *faults[:_LISTED]])) from None
    given = {key: value for key, value in read if key != "version"}
    given |= {
        "origin": Origin(**dict(read.origin)),
        "messages": tuple(Message(**dict(each)) for each in read.messages),
        "scope": None if read.scope is None else frozenset(read.scope),
        "permissions": None if read.permissions is None else tuple(read.permissions),
        "upstream": tuple(read.upstream),
        "caveats": tuple(read.caveats),
        **{key: tuple(Tool(**dict(each)) for each in given[key]) for key in ("tools", "other_tools")},
        **{key: tuple(RecordedCall(**dict(each)) for each in given[key]) for key in ("earlier", "later")},
    }
    return Point(**given)


def _loaded(text: str) -> Any:
    """An error gives a place and never quotes the line, which may hold a secret."""
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        why = place + name(error.problem or "it cannot be read")
    except yaml.reader.ReaderError as error:
        why = f"line {text.count(chr(10), 0, error.position) + 1}: it has a control character"
    except RecursionError:
        why = "it is nested too deeply"
    except (ValueError, KeyError, AttributeError):
        why = "a value is too long a number, or does not fit its tag"
    raise ForkError(f"the snapshot is not valid YAML: {why}.")
