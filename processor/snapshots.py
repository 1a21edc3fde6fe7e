"""Declared snapshots, compared field by field.

A value can be a stub, which gives its type and perhaps its length and hash. What a stub cannot settle is
`unknown`: it is never taken for kept, and never for changed.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, NamedTuple

from seamline.contracts.needs import plain
from seamline.processor import limits
from seamline.processor.documents import MAX_DEPTH, document, spell
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text

_TYPE, _LENGTH, _DIGEST = "$type", "$length", "$digest"
_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
# The hash was made before these replaced what they stand for.
_MASKED = lazy_regex(r"\*\*\*[0-9a-f]{8}[@%]|\[secret [0-9a-f]{8}\]")

Path = tuple[str | int, ...]


class Field(NamedTuple):
    path: Path
    value: Any

    @property
    def name(self) -> str:
        parts = (f"[{part}]" if isinstance(part, int) else f".{part[: limits.NAME]}" for part in self.path)
        return "".join(parts).removeprefix(".")


@dataclass
class FieldDiff:
    kept: list[Field] = field(default_factory=list)
    changed: list[tuple[Field, Field]] = field(default_factory=list)
    dropped: list[Field] = field(default_factory=list)
    added: list[Field] = field(default_factory=list)
    unknown: list[Field] = field(default_factory=list)


def is_stub(value: Any) -> bool:
    return isinstance(value, dict) and _TYPE in value and value.keys() <= {_TYPE, _LENGTH, _DIGEST}


def type_of(value: Any) -> str:
    return str(value[_TYPE]) if is_stub(value) else _TYPES.get(type(value), "null")


def length_of(value: Any) -> int | None:
    if is_stub(value):
        length = value.get(_LENGTH)
        return length if type(length) is int else None
    return len(value) if isinstance(value, str | list | dict) else None


def shown(value: Any) -> str:
    """As JSON, so that `40` and `"40"` look as different as they are."""
    if not is_stub(value):
        return json.dumps(value, ensure_ascii=False, default=str)
    length, digest = length_of(value), str(value.get(_DIGEST, ""))[:8]
    details = [
        type_of(value),
        f"length {length:,}" if length is not None else "",
        digest and f"hash {digest}",
    ]
    return f"({', '.join(filter(None, details))})"


@by_text
def readable(snapshot: str) -> str:
    """Less its stubs, whose hashes would pass for ids."""
    return (
        spell(_without_stubs(document(snapshot))) if _TYPE in snapshot and has_stubs(snapshot) else snapshot
    )


def has_stubs(snapshot: str) -> bool:
    return _TYPE in snapshot and any(is_stub(each.value) for each in fields_of(document(snapshot)))


def compare_sides(payload: str, had: str, got: str) -> FieldDiff | None:
    """The payload against the receiver's state, and then the rest of what the sender had."""
    diff = compare(payload or had, got) if (payload or had) and got else None
    if diff and payload and had and (rest := compare(had, got)):
        sent = {(each.path[-1:], _key(each.value)) for each in fields_of(document(payload))}
        names = {each.path for each in fields_of(document(payload))}

        def unsent(fields: list[Field]) -> list[Field]:
            return [f for f in fields if f.path not in names and (f.path[-1:], _key(f.value)) not in sent]

        diff.kept += unsent(rest.kept)
        diff.dropped += unsent(rest.dropped + [before for before, _ in rest.changed])
        unexplained = {each.path for each in (*rest.added, *(after for _, after in rest.changed))}
        diff.added = [each for each in diff.added if each.path in unexplained]
    return diff


def compare(sent: str, got: str) -> FieldDiff | None:
    """None unless both are JSON, or the text that was sent is all there."""
    before, after = document(sent), document(got)
    diff = FieldDiff()
    if isinstance(before, str):
        holders = [each for each in fields_of(after) if _same(before, each.value)]
        if not holders:
            return None
        diff.kept.append(Field((), before))
        diff.added += [each for each in fields_of(after) if each.path != holders[0].path]
    elif isinstance(after, str):
        return None
    else:
        _walk(before, after, (), diff)
        _pair_moved(diff)
        if (diff.changed or diff.dropped) and (holder := _holder(before, after)):
            inner = _against(before, after, holder)
            diff = inner if len(inner.kept) > len(diff.kept) or not (diff.kept or diff.changed) else diff
    return diff


def _holder(before: Any, after: Any) -> Field | None:
    """The object within a state that is the payload, where the state's own fields may have the same names."""
    if not isinstance(before, dict) or is_stub(before):
        return None
    inner = [each for each in _objects_in(after, ()) if each.path]
    best = max(inner, key=lambda each: _likeness(before, each.value), default=None)
    if best and _likeness(before, best.value) > _likeness(before, after):
        return best
    is_wrapper = inner and len(after) == 1 and inner[0].value.keys() == before.keys()
    return inner[0] if is_wrapper and inner[0].path[0] not in before else None


def _objects_in(value: Any, path: Path) -> Iterator[Field]:
    if _is_open(value, path):
        if isinstance(value, dict):
            yield Field(path, value)
        for key, item in _items(value):
            yield from _objects_in(item, (*path, key))


def _likeness(before: dict[Any, Any], other: Any) -> int:
    if not isinstance(other, dict):
        return 0
    return sum(key in before and before[key] == item and not is_stub(item) for key, item in other.items())


def _against(before: Any, after: Any, holder: Field) -> FieldDiff:
    diff, place = FieldDiff(), holder.path
    _walk(before, holder.value, (), diff)
    diff.changed = [(old, Field((*place, *new.path), new.value)) for old, new in diff.changed]
    diff.added = [Field((*place, *each.path), each.value) for each in diff.added]
    diff.added += [each for each in fields_of(after) if each.path[: len(place)] != place]
    _pair_moved(diff)
    return diff


def fields_of(value: Any, path: Path = ()) -> Iterator[Field]:
    """Its scalars, stubs and empty containers."""
    if _is_open(value, path):
        for key, item in _items(value):
            yield from fields_of(item, (*path, key))
    else:
        yield Field(path, value)


def _is_open(value: Any, path: Path) -> bool:
    is_container = isinstance(value, dict | list) and not is_stub(value)
    return is_container and len(path) < MAX_DEPTH and (bool(value) or not path)


def _items(value: Any) -> list[tuple[str | int, Any]]:
    return (
        [(str(key), item) for key, item in value.items()] if isinstance(value, dict) else [*enumerate(value)]
    )


def _walk(before: Any, after: Any, path: Path, diff: FieldDiff) -> None:
    both_open = _is_open(before, path) and _is_open(after, path)
    if both_open and type(before) is not type(after) and not path:
        diff.dropped += fields_of(before)
        diff.added += fields_of(after)
    elif (
        both_open and type(before) is type(after) and (isinstance(before, dict) or len(before) == len(after))
    ):
        theirs = dict(_items(_in_order_of(before, after)))
        for key, item in _items(before):
            if key in theirs:
                _walk(item, theirs.pop(key), (*path, key), diff)
            else:
                diff.dropped += fields_of(item, (*path, key))
        diff.added += [each for key, item in theirs.items() for each in fields_of(item, (*path, key))]
    else:
        _settle(Field(path, before), Field(path, after), diff)


def _in_order_of(before: Any, after: Any) -> Any:
    """A list with the same items in another order has lost nothing."""
    if isinstance(before, list) and before != after and sorted(map(_key, before)) == sorted(map(_key, after)):
        return before
    return after


def _settle(before: Field, after: Field, diff: FieldDiff) -> None:
    same = _same(before.value, after.value)
    if same is False:
        diff.changed.append((before, after))
    else:
        (diff.kept if same else diff.unknown).append(before)


def _pair_moved(diff: FieldDiff) -> None:
    """The receiver may hold the payload under a key of its own, or hold only what one of its keys held."""
    waiting: dict[tuple[Path, str], list[Field]] = {}
    for each in reversed(diff.added):
        waiting.setdefault(_identity(each), []).append(each)
    moves: dict[tuple[Path, Path], None] = {}
    unclaimed = {each.path: each for each in diff.added}
    rest = []
    for each in diff.dropped:
        if twins := waiting.get(_identity(each)):
            twin = unclaimed.pop(twins.pop().path)
            moves[_move(each.path, twin.path)] = None
            _settle(each, twin, diff)
        else:
            rest.append(each)
    diff.dropped = []
    known = list(moves)[: limits.PARTS]
    for each in rest:
        places = ((*new, *each.path[len(old) :]) for old, new in known if each.path[: len(old)] == old)
        if (place := next((place for place in places if place in unclaimed), None)) is None:
            diff.dropped.append(each)
        else:
            _settle(each, unclaimed.pop(place), diff)
    diff.added = list(unclaimed.values())


def _identity(each: Field) -> tuple[Path, str]:
    """A model's aliases turn `order_id` into `orderId`."""
    name = tuple(plain(step) if isinstance(step, str) else step for step in each.path[-1:])
    return name, _key(each.value)


def _move(old: Path, new: Path) -> tuple[Path, Path]:
    while old and new and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    return old, new


def _key(value: Any) -> str:
    return spell([int(value) if isinstance(value, float) and value.is_integer() else value], sort=True)


def _same(before: Any, after: Any) -> bool | None:
    if type_of(before) != type_of(after):
        return False
    if not is_stub(before) and not is_stub(after):
        return bool(before == after)
    if any(not is_stub(each) and _is_altered(each) for each in (before, after)):
        return None
    lengths, digests = {length_of(before), length_of(after)}, {_digest(before), _digest(after)}
    if None not in lengths and len(lengths) > 1:
        return False
    if None in digests:
        return None
    # Languages spell some numbers differently, so only a string's hash can show a change.
    return True if len(digests) == 1 else False if type_of(before) == "string" else None


def _is_altered(value: Any) -> bool:
    text = spell(value)
    return bool(_MASKED.search(text)) or has_stubs(text)


def _digest(value: Any) -> str | None:
    if is_stub(value):
        return str(value[_DIGEST]).lower() if value.get(_DIGEST) else None
    return sha256(spell(value, sort=True).encode(errors="replace")).hexdigest()


def _without_stubs(value: Any) -> Any:
    if is_stub(value):
        return None
    if isinstance(value, dict):
        return {key: _without_stubs(item) for key, item in value.items() if not is_stub(item)}
    return [_without_stubs(item) for item in value if not is_stub(item)] if isinstance(value, list) else value
