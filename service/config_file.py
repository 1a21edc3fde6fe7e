"""Reads the YAML config, and names the line and key of each mistake.

It walks YAML's node tree, which knows lines, and leaves every scalar a string for pydantic to convert by the
field's type. So `no` is a boolean only where one is wanted, and a variable's value is never read as YAML.
Only in a contract's JSON Schema, which has no fields to go by, is a scalar typed by how it looks.
"""

import dataclasses
import difflib
import json
import os
import re
import typing
from collections.abc import Collection, Mapping
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from seamline.contracts.contract import TermError
from seamline.service.config import Config

_Place = tuple[str | int, ...]

_VARIABLE = re.compile(r"\$\$\{|\$\{(?:env:)?(?P<name>[A-Za-z_]\w*)(?::-(?P<default>[^}]*))?\}|\$\{")
# As a shell or Kubernetes spells a variable. Taken as it stands, it would be a token that anyone can guess.
_BARE_SECRET = re.compile(r"(?:^|\s)\$\(?[A-Za-z_]\w*\)?$")
_BARE_VARIABLE = re.compile(r"^\$\(?[A-Z_][A-Z0-9_]*\)?(?:$|[/:])")
# Text copied from a web page can have these where YAML needs a real space.
_PASTED_SPACE = re.compile(r"^ *\xa0|[:-]\xa0", re.MULTILINE)
_JSON_SCALAR = re.compile(r"true|false|-?(?:0|[1-9]\d{0,30})(?:\.\d+)?(?:[eE][-+]?\d{1,2})?")
_MAX_VALUES = 100_000  # Aliases can spell a huge or endless document in a few lines.

_UNKNOWN_KEY = ("extra_forbidden", "unexpected_keyword_argument")
_WANTS_KEYS = ("model_type", "dataclass_type", "dict_type")
_WANTS_LIST = ("tuple_type", "list_type", "frozen_set_type")
_WANTS_CHOICE = ("enum", "literal_error")
# Whoever writes one of these means to turn something on, and blank would leave it off.
_NEVER_BLANK = (
    *("tokens", "tls", "ca_file", "cert_file", "key_file", "client_ca_file"),
    *("tenant_header", "tenant_attribute", "enrich", "schema", "kafka"),
)


class ConfigError(Exception):
    """One line per mistake, each as `file:line: key: what is wrong`."""


def load_config(path: Path, environment: Mapping[str, str] = os.environ) -> Config:
    return _Reader(path, environment).read(skip=())


def load_parts(path: Path, *parts: str, environment: Mapping[str, str] = os.environ) -> Config:
    """Only these `section`s and `section.key`s, so that the secrets of the rest need not be set.

    The rest has its defaults. An unknown key beside a part is still a mistake: it may be that part, misspelt.
    """
    wanted = {tuple(part.split(".")) for part in parts}
    opened = {(), *(place[:-1] for place in wanted)}
    beside = {(*place, key) for place in opened for key in _keys_at(place)}
    return _Reader(path, environment).read(skip=beside - wanted - opened)


class _Reader:
    def __init__(self, path: Path, environment: Mapping[str, str]) -> None:
        self._path = path
        self._environment = environment
        self._lines: dict[_Place, int] = {}
        self._mistakes: dict[_Place, str] = {}

    def read(self, skip: Collection[_Place]) -> Config:
        try:
            root = self._compose(self._text())
            document = None if root is None else self._value(root, (), skip)
        except RecursionError:
            raise ConfigError(f"{self._path}: it is nested too deeply, or an alias holds itself") from None
        config = self._validate({} if document is None else document)
        if config is None or self._mistakes:
            mistakes = sorted(self._mistakes.items(), key=lambda mistake: self._line(mistake[0]))
            raise ConfigError("\n".join(self._describe(place, what) for place, what in mistakes))
        return config

    def _text(self) -> str:
        try:
            raw = self._path.read_bytes()
        except OSError as error:
            raise ConfigError(f"cannot read the config {self._path}: {error.strerror}") from None
        try:
            # YAML and JSON tell UTF-8, 16 and 32 apart in the same way.
            return raw.decode(json.detect_encoding(raw))
        except UnicodeDecodeError as error:
            line = raw.count(b"\n", 0, error.start) + 1
            raise ConfigError(f"{self._path}:{line}: this is not UTF-8; save the file as UTF-8") from None

    def _compose(self, text: str) -> yaml.Node | None:
        try:
            root: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            raise ConfigError(f"{self._path}:{line}: YAML allows no U+{error.character:04X}") from None
        except yaml.MarkedYAMLError as error:
            # PyYAML's own text quotes the line, which may hold a secret.
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            cause = ", ".join(filter(None, (error.context, error.problem)))
            if "'\\t'" in cause:
                cause = "it has a tab where only spaces are allowed"
            elif text.lstrip().startswith("```"):
                cause = "remove the ``` lines around it"
            elif pasted := _PASTED_SPACE.search(text):
                line, cause = text.count("\n", 0, pasted.start()) + 1, "it has a no-break space; retype it"
            elif "flow" in cause and "${" in text:
                cause += ". Inside [ ] or { }, put ${NAME} in quotes"
            raise ConfigError(f"{self._path}:{line}: not valid YAML: {cause}") from None
        return root

    def _value(self, node: yaml.Node, place: _Place, skip: Collection[_Place]) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        if len(self._lines) > _MAX_VALUES:
            raise ConfigError(f"{self._path}: its aliases expand to over {_MAX_VALUES} values")
        term = place[3:] if place[:2] == ("analysis", "contracts") else ()
        if isinstance(node, yaml.MappingNode):
            mapping = self._mapping(node, place, skip)
            return _need(mapping) if term[:-1] in (("must_arrive",), ("must_not_arrive",)) else mapping
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*place, index), skip) for index, item in enumerate(node.value)]
        if term[:1] == ("schema",) and term[1:]:
            return _schema_scalar(node, term)
        if node.tag.endswith(":null"):
            if place and place[-1] in _NEVER_BLANK:
                self._mistakes[place] = "needs a value; to go without it, remove this key"
            return None
        if (_BARE_SECRET if {"tokens", "headers", "properties"} & set(place) else _BARE_VARIABLE).search(
            node.value
        ):
            self._mistakes[place] = "$NAME is not expanded; write ${NAME}, with braces"
        return _VARIABLE.sub(lambda match: self._expand(match, place), node.value)

    def _mapping(self, node: yaml.MappingNode, place: _Place, skip: Collection[_Place]) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            if key_node.tag.endswith(":merge"):
                for source in value_node.value if isinstance(value_node, yaml.SequenceNode) else [value_node]:
                    if isinstance(source, yaml.MappingNode):
                        merged = self._mapping(source, place, skip) | merged
                    else:
                        self._mistakes[place] = "<< needs a mapping, or a list of them"
            elif not isinstance(key_node, yaml.ScalarNode):
                self._mistakes[place] = "a key must be plain text"
            elif (*place, key := key_node.value) not in skip:
                if key in own:
                    self._mistakes[*place, key] = f"already set on line {self._lines[*place, key]}"
                self._lines[*place, key] = key_node.start_mark.line + 1
                own[key] = self._value(value_node, (*place, key), skip)
        return merged | own

    def _expand(self, match: re.Match[str], place: _Place) -> str:
        name, default = match["name"], match["default"]
        if match[0] == "$${":
            return "${"
        if name is None:
            self._mistakes[place] = "expected ${NAME} or ${NAME:-default}; write $${ for a plain ${"
        elif default is not None:
            return self._environment.get(name) or default
        elif name not in self._environment:
            self._mistakes[place] = f"the environment variable {name} is not set"
        elif not self._environment[name].strip():
            self._mistakes[place] = f"the environment variable {name} is empty"
        return self._environment.get(name or "", "")

    def _validate(self, document: Any) -> Config | None:
        try:
            return Config.model_validate(document)
        except ValidationError as failure:
            errors = failure.errors()
        # A section whose lines are all commented out is null in YAML, and means the defaults.
        blank = [
            error["loc"]
            for error in errors
            if error["input"] is None
            and error["type"] in _WANTS_KEYS + _WANTS_LIST
            and isinstance(error["loc"][-1], str)
        ]
        capitalised = {
            error["loc"]: given.lower()
            for error in errors
            if error["type"] in _WANTS_CHOICE
            and isinstance(given := error["input"], str)
            and given != given.lower()
        }
        if blank or capitalised:
            for *parents, key in blank:
                del reduce(getitem, parents, document)[key]
            for (*parents, key), choice in capitalised.items():
                reduce(getitem, parents, document)[key] = choice
            return self._validate(document)
        for error in errors:
            place = tuple(step for step in error["loc"] if step != "[key]")
            if isinstance(cause := error.get("ctx", {}).get("error"), TermError):
                self._mistakes.setdefault((*place, *cause.place), cause.problem)
                continue
            # A list is also "too short" when its items were refused, which says nothing new.
            if not (error["type"] == "too_short" and error["input"]):
                self._mistakes.setdefault(place, _explain(place, error))
        return None

    def _line(self, place: _Place) -> int:
        while place and place not in self._lines:
            place = place[:-1]
        return self._lines.get(place, 1)

    def _describe(self, place: _Place, what: str) -> str:
        key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).lstrip(".")
        return f"{self._path}:{self._line(place)}: {key + ': ' if key else ''}{what}"


def _need(entry: dict[str, Any]) -> Any:
    """With a space after its colon, `kind: email` is a mapping to YAML."""
    pairs = [f"{key}:{text}" for key, text in entry.items() if isinstance(text, str)]
    return pairs[0] if len(pairs) == len(entry) == 1 else entry


def _schema_scalar(node: yaml.Node, term: _Place) -> Any:
    """As JSON would read it. Variables are not expanded, since patterns and `$ref`s are full of `$`."""
    keyword = next(step for step in reversed(term) if isinstance(step, str))
    if getattr(node, "style", None) or (keyword == "type" and node.value == "null"):
        return node.value
    if node.tag.endswith(":null"):
        return None
    if node.value in ("True", "False"):
        return node.value == "True"
    return json.loads(node.value) if _JSON_SCALAR.fullmatch(node.value) else node.value


def _explain(place: _Place, error: Mapping[str, Any]) -> str:
    kind = error["type"]
    if kind in _UNKNOWN_KEY:
        return f"unknown key; {_suggest(place)}"
    if kind == "missing" or error["input"] is None:
        return "needs a value"
    if kind in _WANTS_KEYS:
        keys = _keys_at(place) if kind != "dict_type" else ()
        return "expected `key: value` lines" + (f"; the keys here are {', '.join(keys)}" if keys else "")
    if kind in _WANTS_LIST:
        return "expected a list: [a, b], or lines that start with `- `"
    if kind == "too_short":
        return "cannot be empty"
    if kind == "value_error":
        return str(error["ctx"]["error"])
    message: str = error["msg"].replace("Input should be", "expected").partition(", unable to")[0]
    shown = isinstance(error["input"], str) and "headers" not in place
    return f"{message}, got {error['input']!r}" if shown else message


def _suggest(place: _Place) -> str:
    key, keys = str(place[-1]), _keys_at(place[:-1])
    for section, kind in {"": Config, **_keys(Config)}.items():
        if key in _keys(kind):
            return f"it belongs under `{section}`" if section else "it belongs at the top level"
    if nearest := difflib.get_close_matches(key.lower(), keys, 1):
        return f"did you mean `{nearest[0]}`?"
    return f"the keys here are {', '.join(keys)}"


def _keys_at(place: _Place) -> dict[str, Any]:
    keys = _keys(Config)
    for step in place:
        if step in keys:
            keys = _keys(keys[str(step)])
    return keys


def _keys(kind: Any) -> dict[str, Any]:
    """The keys of a section and their types, looking through tuples, mappings and optionals."""
    if arguments := typing.get_args(kind):
        return {key: value for argument in arguments for key, value in _keys(argument).items()}
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return {name: field.annotation for name, field in kind.model_fields.items()}
    return typing.get_type_hints(kind) if isinstance(kind, type) and dataclasses.is_dataclass(kind) else {}
