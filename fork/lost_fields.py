"""Restores the fields of a state that a handoff dropped or changed."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from seamline.fork.crossing import Crossing
from seamline.fork.edits import Edit
from seamline.fork.field_paths import GONE, Path, nodes, path_text, value_at
from seamline.fork.fields import with_state_field, with_told_field
from seamline.processor.documents import document, parse, spell
from seamline.processor.report import Fact
from seamline.processor.snapshots import Field, FieldDiff, has_stubs


def field_edits(crossing: Crossing) -> Iterator[Edit]:
    diff, fields = crossing.hop.diff, crossing.handoff.fields
    named: dict[str, list[Fact]] = {}
    for fact in (*diff.dropped, *(each.before for each in diff.changed)):
        named.setdefault(fact.field, []).append(fact)
    if not isinstance(crossing.point.state, dict | list):
        return
    for place, value, names in _declared(crossing, fields) if fields else _of_graph(crossing):
        facts = [fact for each in names for fact in named.get(each, ())]
        crossing.settled.update(facts)
        text = spell([value])
        is_accused = any(fact.accused for fact in facts)
        if not has_stubs(text) and crossing.may_pass(value if isinstance(value, str) else text):
            setter = with_told_field if is_accused else with_state_field
            restore = partial(setter, path=place, new=parse(crossing.unmask(text))[0])
            yield Edit(f"restore field {path_text(place)}", restore, is_accused)


def _of_graph(crossing: Crossing) -> Iterator[tuple[Path, Any, list[str]]]:
    """A graph's state has no diff of its own, but a finding can name a field that arrived empty."""
    written = document(crossing.handoff.sender.step.state_out)
    for fact in crossing.hop.diff.dropped:
        if fact.accused and fact.kind == "field" and isinstance(written, dict) and fact.field in written:
            yield (fact.field,), written[fact.field], [fact.field]


def _declared(crossing: Crossing, fields: FieldDiff) -> Iterator[tuple[Path, Any, list[str]]]:
    """Each place in the receiver's state, its value, and the diff's names for what is in it."""
    sending, arrival = crossing.handoff.sending, crossing.handoff.arrival
    if not sending or not arrival:
        return
    state, sides = document(arrival.state), [document(sending.payload), document(sending.state)]
    for before, after in fields.changed:
        yield _path(after), before.value, [before.name]
    moves = _moves(fields, state)
    objects: dict[Path, tuple[Any, list[str]]] = {}
    for each in fields.dropped:
        path = _path(each)
        side = next((side for side in sides if value_at(side, path) == each.value), None)
        # The payload may sit under a key of the receiver's. The rest of the sender's state does not.
        fitting = (
            move for move in moves if path[: len(move[0])] == move[0] and (move[0] or side is sides[0])
        )
        old, new = next(fitting, ((), ()))
        place = (*new, *path[len(old) :])
        # An object that is missing whole is one difference.
        end = next(
            (at for at in range(len(new) + 1, len(place) + 1) if value_at(state, place[:at]) is GONE), 0
        )
        holder = value_at(state, place[: end - 1]) if end else None
        # So is a list that came short.
        end -= isinstance(holder, list) and end > len(new) + 1
        # A field that the receiver has with another value is its own.
        if side is not None and isinstance(holder, dict | list):
            whole = value_at(side, path[: len(path) - len(place) + end])
            objects.setdefault(place[:end], (whole, []))[1].append(each.name)
    yield from ((place, value, names) for place, (value, names) in objects.items())


def _moves(fields: FieldDiff, state: Any) -> list[tuple[Path, Path]]:
    """Where the sender's fields went in the receiver's state, by those that arrived, likeliest first."""
    places: dict[tuple[str, str], Path] = {}
    for place, value in nodes(state):
        if not isinstance(value, dict | list):
            places.setdefault((place[-1], repr(value)), place)
    seen: Counter[tuple[Path, Path]] = Counter()
    pairs = [(_path(before), _path(after)) for before, after in fields.changed]
    for each in (each for each in fields.kept if each.path):
        old = _path(each)
        is_there = value_at(state, old) == each.value
        pairs.append((old, old if is_there else places.get((old[-1], repr(each.value)), old)))
    for old, new in pairs:
        while old and new and old[-1] == new[-1]:
            old, new = old[:-1], new[:-1]
        seen[old, new] += 1
    return sorted(seen, key=lambda move: (-len(move[0]), -seen[move]))


def _path(field: Field) -> Path:
    return tuple(map(str, field.path))
