"""The changes that a person can make to a point before it is run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from seamline.fork.field_paths import GONE, path_of
from seamline.fork.fields import with_field
from seamline.fork.locating import scope_of
from seamline.fork.point import Point
from seamline.processor.snapshots import shown
from seamline.processor.steps import Message, Role


@dataclass(frozen=True)
class Edit:
    label: str
    """One line. It is not clipped, since a secret that is cut in two can no longer be masked."""
    apply: Callable[[Point], Point]
    accused: bool = False
    """It undoes what a finding is about."""


def edited(point: Point, edits: Iterable[Edit]) -> Point:
    for edit in edits:
        point = edit.apply(point)
    return point


def set_field(path: str, value: Any) -> Edit:
    """`value` is JSON data. A field that is nowhere is added to the state, or else to the brief."""
    parts = path_of(path)
    return Edit(f"set {path.strip()} = {shown(value)}", lambda point: with_field(point, parts, value))


def remove_field(path: str) -> Edit:
    parts = path_of(path)
    return Edit(f"remove {path.strip()}", lambda point: with_field(point, parts, GONE))


def replace_instructions(text: str) -> Edit:
    def apply(point: Point) -> Point:
        rest = (each for each in point.messages if each.role is not Role.SYSTEM)
        return replace(point, messages=(Message(Role.SYSTEM, text), *rest), instructions_replaced=True)

    return Edit(f"replace the instructions ({len(text):,} characters)", apply)


def change_scope(tools: Iterable[str] | None = None, permissions: Iterable[str] | None = None) -> Edit:
    """Each list takes the place of the recorded one. None leaves that as it was."""
    names, granted = (None if each is None else tuple(dict.fromkeys(each)) for each in (tools, permissions))

    def apply(point: Point) -> Point:
        point = point if granted is None else replace(point, permissions=granted)
        if names is None:
            return point
        known = point.tools + point.other_tools
        scope = scope_of(names, known)
        return replace(
            point,
            scope=scope,
            tools=tuple(tool for tool in known if tool.name in scope),
            other_tools=tuple(tool for tool in known if tool.name not in scope),
        )

    lists = (("tools", names), ("permissions", granted))
    said = [f"{what} {', '.join(listed) or 'none'}" for what, listed in lists if listed is not None]
    return Edit(f"change the scope: {'; '.join(said) or 'as recorded'}", apply)
