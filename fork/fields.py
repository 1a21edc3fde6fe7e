"""Sets and removes a field wherever the receiver had it: in its state, and in the JSON of its messages.

Code reads the state and a model reads the messages, so the two are kept alike.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from seamline.fork.embedded import (
    documents_in,
    strings_in,
    with_documents,
    with_leaves,
    with_scalars,
    with_text,
)
from seamline.fork.errors import ForkError
from seamline.fork.field_paths import GONE, Path, nodes, path_text, value_at, with_value
from seamline.fork.point import Point
from seamline.processor.diagnostic import name
from seamline.processor.documents import parse, spell
from seamline.processor.snapshots import shown
from seamline.processor.steps import Message, Mode, Role

# A string this long is not in a message by chance.
DISTINCT = 20

_LISTED = 8
_COMPARED = 5000


def with_field(point: Point, path: Path, new: Any) -> Point:
    """`GONE` removes it. The end of a path is enough, where only one field has that end."""
    meant = _meant(point, path)
    if meant is not None:
        return _changed(point, meant, new)
    if new is GONE:
        raise ForkError(f"{name(point.origin.receiver)} has no field {_name(path)}. {_near(point, path)}")
    parent = _meant(point, path[:-1]) if path[1:] else None
    return with_new_field(point, (*parent, path[-1]) if parent else path, new)


def with_state_field(point: Point, path: Path, new: Any) -> Point:
    """That very field of the state, and its copies in the messages."""
    old = value_at(point.state, path)
    if old is GONE:
        return with_new_field(point, path, new)

    def change(document: Any) -> Any:
        return _with_copies(document, path, [old], new)

    return _in_prose(
        _everywhere(replace(point, state=with_value(point.state, path, new)), change), path, old, new
    )


def with_told_field(point: Point, path: Path, new: Any) -> Point:
    """Where no message shows that field of the state, as when it was empty, the brief gives it."""
    edited = with_state_field(point, path, new)
    return _in_brief(edited, path, new) if point.messages and edited.messages == point.messages else edited


def with_new_field(point: Point, path: Path, new: Any) -> Point:
    has_state = isinstance(point.state, dict | list)
    above = next((path[:end] for end in range(len(path) - 1, 0, -1) if _is_held(point, path[:end])), ())
    holder = value_at(point.state, above) if has_state else GONE

    def change(document: Any) -> Any:
        if holder is not GONE and holder:
            places = [place for place, each in [((), document), *nodes(document)] if each == holder]
        else:
            places = [above] if above and value_at(document, above) is not GONE else []
        for place in places:
            document = with_value(document, (*place, *path[len(above) :]), new)
        return document

    edited = _everywhere(point, change)
    if point.messages and edited.messages == point.messages:
        edited = _in_brief(edited, path, new)
    if has_state or (point.state is None and not point.messages):
        return replace(edited, state=with_value(point.state, path, new))
    if isinstance(point.state, str):
        return replace(edited, state=_beside(point.state, path, new))
    return edited


def with_texts(point: Point, change: Callable[[Message], str]) -> Point:
    return replace(point, messages=tuple(each._replace(text=change(each)) for each in point.messages))


def brief_at(point: Point) -> int | None:
    """Which message told the receiver what to do. After a transfer of the whole history, none did."""
    spoken = [at for at, each in enumerate(point.messages) if each.role not in (Role.SYSTEM, Role.ATTACHMENT)]
    roles = (Role.USER, Role.RESULT) if point.origin.mode is Mode.RETURN else (Role.USER,)
    return spoken[-1] if spoken and point.messages[spoken[-1]].role in roles else None


def with_message_text(point: Point, at: int, text: str) -> Point:
    messages = point.messages
    return replace(point, messages=(*messages[:at], messages[at]._replace(text=text), *messages[at + 1 :]))


def _documents(point: Point, *, instructions: bool) -> Iterator[Any]:
    texts = [each.text for each in point.messages if (each.role is Role.SYSTEM) == instructions]
    if not instructions:
        yield point.state
        texts += strings_in(point.state)
    for text in dict.fromkeys(texts):
        yield from documents_in(text)


def _is_held(point: Point, path: Path) -> bool:
    return any(value_at(each, path) is not GONE for each in _documents(point, instructions=False))


def _meant(point: Point, path: Path) -> Path | None:
    for instructions in (False, True):
        found: dict[Path, str] = {}
        for document in _documents(point, instructions=instructions):
            found |= {place: repr(each) for place, each in nodes(document) if place[-len(path) :] == path}
        if path in found:
            return path
        places = sorted(found, key=len)
        # One document may hold another whole, under a key of its own.
        if any(place[-len(places[0]) :] != places[0] for place in places):
            listed = ", ".join(map(_name, places[:_LISTED]))
            raise ForkError(f"more than one field ends in {_name(path)}. Give its whole path: {listed}.")
        if places:
            return places[0]
    return None


def _changed(point: Point, path: Path, new: Any) -> Point:
    def values(*, instructions: bool) -> list[Any]:
        held = (value_at(each, path) for each in _documents(point, instructions=instructions))
        return [each for each in held if each is not GONE]

    olds = values(instructions=False) or values(instructions=True)

    def change(document: Any) -> Any:
        return _with_copies(document, path, olds, new)

    state = with_leaves(
        point.state, lambda leaf: with_documents(leaf, change) if isinstance(leaf, str) else leaf
    )
    edited = _everywhere(replace(point, state=change(state)), change)
    old = value_at(point.state, path)
    return edited if old is GONE else _in_prose(edited, path, old, new)


def _with_copies(document: Any, path: Path, olds: list[Any], new: Any) -> Any:
    """A copy has the same value, and sits deeper, as when a message wraps the state, or less deep."""
    for place, each in reversed(list(nodes(document))):
        is_deeper = place[-len(path) :] == path and (place == path or not place[-len(path) - 1].isdecimal())
        is_shallower = path[-len(place) :] == place and not place[0].isdecimal()
        if (is_deeper or is_shallower) and each in olds:
            document = with_value(document, place, new)
    return document


def _everywhere(point: Point, change: Callable[[Any], Any]) -> Point:
    return with_texts(point, lambda message: with_documents(message.text, change))


def _in_prose(point: Point, path: Path, old: Any, new: Any) -> Point:
    """A template may have written the state's value into a message."""
    before, after = spell(old), "" if new is GONE else spell(new)
    if isinstance(old, dict | list) or not before:
        return point
    label = "[ _]?".join(map(re.escape, re.split("[ _]", path[-1])))
    value = rf"{re.escape(before)}(?![\w-]|[.,]\d)"
    labelled = re.compile(rf"((?i:\b{label})\**\s?[:=]\**\s?){value}")
    is_distinct = len(before) > 2 and any(map(str.isdigit, before))
    anywhere = re.compile(rf"(?<![\w-])(?<!\d[.,]){value}")

    def change(message: Message) -> str:
        def in_stretch(text: Any) -> Any:
            if not isinstance(text, str):
                return text
            if is_distinct and new is not GONE and message.role in (Role.USER, Role.ASSISTANT):
                return anywhere.sub(lambda _: after, text)
            return labelled.sub(lambda found: "" if new is GONE else found[1] + after, text)

        if message.text == before:
            return after
        if len(before) >= DISTINCT:
            # A copy in JSON has been changed already, and the new text may hold the old.
            is_done = any(after in strings_in(each) for each in documents_in(message.text))
            return message.text if is_done and after else with_text(message.text, before, after)
        return (
            with_scalars(message.text, in_stretch) if isinstance(parse(message.text), str) else message.text
        )

    return with_texts(point, change)


def _in_brief(point: Point, path: Path, new: Any) -> Point:
    if (at := brief_at(point)) is None:
        return replace(point, messages=(*point.messages, Message(Role.USER, _beside("", path, new))))
    return with_message_text(point, at, _beside(point.messages[at].text, path, new))


def _beside(text: str, path: Path, new: Any) -> str:
    whole = parse(text)
    if isinstance(whole, dict):
        return with_documents(text, lambda each: with_value(each, path, new) if each == whole else each)
    line = f"{path_text(path)}: {new if isinstance(new, str) else shown(new)}"
    return f"{text}\n{line}" if text else line


def _name(path: Path) -> str:
    return name(path_text(path))


def _near(point: Point, path: Path) -> str:
    places = (place for each in _documents(point, instructions=False) for place, _ in nodes(each))
    known = sorted(dict.fromkeys(places), key=len)[:_COMPARED]
    ends = get_close_matches(path[-1], {place[-1] for place in known}, n=_LISTED)
    if near := sorted((place for place in known if place[-1] in ends), key=lambda each: ends.index(each[-1])):
        return f"Did you mean {' or '.join(map(_name, near[:3]))}?"
    if known:
        return f"Its fields include {', '.join(map(_name, known[:_LISTED]))}."
    return "It was given only prose, which can be changed in an editor."
