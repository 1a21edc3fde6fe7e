"""A call often names its choice by id alone. What the agent knew of that choice is in an earlier lookup."""

from itertools import islice

from seamline.processor import limits
from seamline.processor.documents import document, leaves, spell, strings
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Action

_LONGEST = 20_000
_MOST_LOOKUPS = 10
_MOST_FIELDS = 1000
# A smaller number is among the arguments by chance.
_MOST_COUNTED = 9


def chosen_record(action: Action) -> str:
    """Empty unless there is just one."""
    found = chosen_records(action)
    return found[0] if len(found) == 1 else ""


def chosen_records(action: Action) -> list[str]:
    """The records of the latest lookup that the call's arguments pick out, as JSON."""
    return _choice(action)[0]


def passed_over(action: Action) -> list[str]:
    """The other records of that lookup."""
    chosen, records = _choice(action)
    return [
        each for named in islice(records.values(), limits.LOOK_BACK) for each in named if each not in chosen
    ]


def _choice(action: Action) -> tuple[list[str], dict[str, list[str]]]:
    given = {str(leaf) for _, leaf, _ in islice(leaves(document(action.arguments)), limits.LOOK_BACK)}
    position = action.turn.positions[action]
    for lookup in reversed(action.turn.actions[max(0, position - _MOST_LOOKUPS) : position]):
        if not lookup.hands_over and not lookup.has_effect and len(lookup.result) <= _LONGEST:
            records = _records(lookup.result)
            if found := {record for name in given for record in _closest(records.get(name, []), given)}:
                return sorted(found)[: limits.LOOK_BACK], records
    return [], {}


def _closest(records: list[str], given: set[str]) -> list[str]:
    """One flight has several fares, and the other arguments tell which."""
    fits = {each: len(given.intersection(strings(each))) for each in records[: limits.LOOK_BACK]}
    return [each for each, fit in fits.items() if fit == max(fits.values())]


@by_text
def _records(result: str) -> dict[str, list[str]]:
    """By their first field, which names them. The city or the date may be shared by all."""
    found: dict[str, list[str]] = {}
    for holder in {id(each): each for *_, each in islice(leaves(document(result)), _MOST_FIELDS)}.values():
        name = next(iter(holder.values()), None)
        # One that holds other records only repeats the question.
        is_a_key = isinstance(name, str) or (isinstance(name, int) and name > _MOST_COUNTED)
        if is_a_key and (record := spell(holder)).count("{") == 1:
            found.setdefault(str(name), []).append(record)
    return found
