"""A call often names its choice by id alone. What the agent knew of that choice is in an earlier lookup."""

from itertools import islice

from seamline.processor import limits
from seamline.processor.documents import document, leaves, spell, strings
from seamline.processor.runs.model import Action

_LONGEST = 20_000
_MOST_FIELDS = 1000


def chosen_record(action: Action) -> str:
    """The one record of the latest lookup that the call's arguments pick out, as JSON. Else empty."""
    given = set(strings(action.arguments))
    position = action.turn.positions[action]
    for lookup in reversed(action.turn.actions[max(0, position - limits.LOOK_BACK) : position]):
        if lookup.hands_over or lookup.has_effect or len(lookup.result) > _LONGEST:
            continue
        # A record is named by its first field. The city or the date may be shared by all.
        found = {
            id(holder): holder
            for _, leaf, holder in islice(leaves(document(lookup.result)), _MOST_FIELDS)
            if holder and isinstance(leaf, str) and leaf in given and leaf == next(iter(holder.values()))
        }
        # One that holds other records only repeats the question.
        flat = [each for each in found.values() if spell(each).count("{") == 1]
        if flat:
            return spell(flat[0]) if len(flat) == 1 else ""
    return ""
