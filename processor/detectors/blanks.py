"""The fields that a lookup left blank, which is where a model is most apt to make a value up."""

from itertools import islice
from typing import Any

from seamline.processor import limits
from seamline.processor.documents import document, leaves
from seamline.processor.facts.value import Value
from seamline.processor.facts.words import fold, name_stems, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Action

_BLANK = lazy_regex(
    r"|n/?a|none|null|unknown|missing|tb[acd]|[-–—?]|(?:not|non|nicht|niet|nao) (?:\w{1,9} )?\w{3,14}"
    r"|inconnue?|desconocid[oa]|unbekannt|sconosciut[oa]|onbekend|sin datos|不明|[未待]\w{1,2}"
)
# An agent is there to fill these in.
_TO_BE_DECIDED = name_stems(
    "assignee assigned owner priority severity category label tag status state summary title subject"
    " description"
    " note comment reply response resolution decision verdict score rating reason error next cursor sentiment"
    " language type slug translation queue team scheduled due slot result message body text content data"
)
_ANY_FIELD = name_stems("number code name value date")
_MOST_RECORDS = 50


@by_text
def blanks(result: str) -> tuple[frozenset[str], ...]:
    """The stems of each field that is empty, or that one record of a list lacks and the others have."""
    parsed = document(result)
    empty: set[str] = set()
    records: dict[str, dict[int, dict[Any, Any]]] = {}
    for path, leaf, holder in (
        islice(leaves(parsed), limits.DIFF_FACTS) if not isinstance(parsed, str) else ()
    ):
        above, _, name = path.rpartition(".")
        if leaf is None or (isinstance(leaf, str) and _BLANK.fullmatch(fold(leaf[:30].strip()))):
            empty.add(name)
        if holder:
            records.setdefault(above, {})[id(holder)] = holder
    for group in records.values():
        rows = list(group.values())[:_MOST_RECORDS]
        fields = [str(field) for row in rows for field in row]
        empty.update(field for field in set(fields) if len(rows) / 2 < fields.count(field) < len(rows))
    named = (name_stems(name) for name in sorted(empty))
    return tuple(each - _ANY_FIELD or each for each in named if each and not each & _TO_BE_DECIDED)


def fills_a_blank(used: Value, lookups: list[Action], said: str = "") -> bool:
    """The argument is named as a field that the agent's own lookup had nothing for."""
    slot = name_stems(used.field.rpartition(".")[2])
    if slot <= _ANY_FIELD:
        slot |= stems(said)  # `code` says nothing, so the sentence that gave it must.
    empty = (each for action in lookups[-limits.LOOK_BACK :] for each in blanks(action.result))
    return bool(slot) and any(
        each <= slot or (slot - _ANY_FIELD and slot - _ANY_FIELD <= each) for each in empty
    )
