"""Figures that are all known, but are now beside the wrong things.

A text is read as rows: the records of a document, or the clauses of prose. What shares a row with a figure
says whose it is, in any language and any order of words.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import Any, NamedTuple

from seamline.processor.detectors.qualifiers import clause
from seamline.processor.documents import document, leaves, spell
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import name_stems, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text

_LONGEST = 4000
_MOST_ROWS = 40
_MOST_TEXTS = 8
_FEWEST_DIGITS = 3
_CLAUSE_END = lazy_regex(r"[;\n，；。、]|[,.] | (?:and|et|y|e|und) ")
_FIGURES = (ValueKind.NUMBER, ValueKind.DATE, ValueKind.TIME, ValueKind.ID)


class _Row(NamedTuple):
    figures: dict[str, Value]
    marks: frozenset[str]
    """Its words, and the keys of its figures."""


def exchanged(sources: Sequence[str], payload: Sequence[str]) -> Iterator[tuple[Value, Value]]:
    """Pairs of what the sender knew and what it wrote in that place."""
    passed = {
        each.keys[0]: each for text in payload[:_MOST_TEXTS] for each in values(text) if each.kind in _FIGURES
    }
    paired = [text for text in sources[-_MOST_TEXTS:] if len(passed) > 1 and _has_a_loose_pair(text, passed)]
    if not paired:
        return
    written = [row for text in payload[:_MOST_TEXTS] for row in _rows(text)][:_MOST_ROWS]
    after = _alone(written)
    for text in paired if len(written) > 1 else ():
        before = _alone(_rows(text))
        for one, other in combinations([key for key in after if key in before][:_MOST_ROWS], 2):
            first, second = before[one].figures[one], before[other].figures[other]
            if before[one] is before[other] or after[one] is after[other] or not _are_alike(first, second):
                continue
            if not (_stands_alone(first, before[one]) and _stands_alone(second, before[other])):
                continue
            own, theirs = before[one].marks - before[other].marks, before[other].marks - before[one].marks
            here, there = after[one].marks - {one}, after[other].marks - {other}
            # The first row of a text also has the words that introduce them all.
            is_first = _leads(one, before, after)
            is_exchanged = (
                here & theirs and there & own and not there & theirs and (is_first or not here & own)
            )
            # Another text may have them as they were written.
            known = (row for each in sources[-_MOST_TEXTS:] for row in _rows(each))
            if is_exchanged and not any(one in row.figures and here & theirs & row.marks for row in known):
                yield second, after[one].figures[one]


def from_another_row(sources: Sequence[str], sent: Holdings) -> Iterator[tuple[Value, Value]]:
    """One record of a listing is named, with a figure that is another's."""
    if not any(value.identifies for value in sent.values):
        return
    for text in (text for text in sources[-_MOST_TEXTS:] if not isinstance(document(text), str)):
        fields = [each.field for each in values(text)] if len(text) <= _LONGEST else []
        alone = _alone(_rows(text)) if len(set(fields)) < len(fields) else {}
        named = [
            row for key, row in alone.items() if row.figures[key].identifies and sent.holds(row.figures[key])
        ]
        if not named or any(row is not named[0] for row in named):
            continue
        rest = Holdings(each for each in sources if each != text)
        for value in sent.values:
            is_exact = value.amounts and len(value.keys[0].replace(".", "").strip("0")) >= _FEWEST_DIGITS
            row = alone.get(value.keys[0]) if is_exact else None
            if row and row is not named[0] and not rest.holds(value):
                field = row.figures[value.keys[0]].field
                own = (each for each in named[0].figures.values() if each.field == field)
                yield from ((each, value) for each in own if not sent.holds(each))


def _has_a_loose_pair(text: str, passed: dict[str, Value]) -> bool:
    """Rows are costly to read. It takes two like figures, and neither still beside a word of its own."""
    alike: dict[tuple[ValueKind, str, str], dict[str, Value]] = {}
    for each in values(text) if len(text) <= _LONGEST else ():
        if each.kind in _FIGURES and each.keys[0] in passed:
            alike.setdefault((each.kind, each.unit, each.field), {})[each.keys[0]] = each
    return any(
        not _is_anchored(one, other, passed) and not _is_anchored(other, one, passed)
        for found in alike.values()
        for one, other in combinations(islice(found.values(), _MOST_ROWS), 2)
    )


def _is_anchored(figure: Value, other: Value, passed: dict[str, Value]) -> bool:
    written = passed[figure.keys[0]]
    if not (figure.label - other.label) & (written.label - passed[other.keys[0]].label):
        return False
    return stems(clause(figure)[1]) <= stems(" ".join(clause(written)))


def _leads(key: str, *texts: dict[str, _Row]) -> bool:
    """No like figure comes before it in any of them."""
    return all(
        key
        == next(each for each, row in rows.items() if _are_alike(row.figures[each], rows[key].figures[key]))
        for rows in texts
    )


def _stands_alone(figure: Value, row: _Row) -> bool:
    """The words of a row with two like figures do not say which is which."""
    return sum(_are_alike(figure, each) for each in row.figures.values()) == 1


def _are_alike(one: Value, other: Value) -> bool:
    return (one.kind, one.unit, one.field) == (other.kind, other.unit, other.field)


def _alone(rows: Sequence[_Row]) -> dict[str, _Row]:
    """The figures that are in just one row."""
    found: dict[str, list[_Row]] = {}
    for row in rows:
        for key in row.figures:
            found.setdefault(key, []).append(row)
    return {key: each[0] for key, each in found.items() if len(each) == 1}


@by_text
def _rows(text: str) -> tuple[_Row, ...]:
    if len(text) > _LONGEST or sum(each.kind in _FIGURES for each in values(text)) < 2:
        return ()
    return tuple(islice((row for row in _read(document(text)) if row.figures), _MOST_ROWS))


def _read(parsed: Any) -> Iterator[_Row]:
    if isinstance(parsed, str):
        yield from (_row(each, stems(each)) for each in _CLAUSE_END.split(parsed))
        return
    fields = list(leaves(parsed))
    holders: dict[str, dict[int, Any]] = {}
    for path, _, holder in fields:
        holders.setdefault(path, {})[id(holder)] = holder
    records = {
        key: each for found in holders.values() if len(found) > 1 for key, each in found.items() if each
    }
    yield from (_row(spell(record), stems(spell(record))) for record in records.values())
    for path, leaf, holder in fields:
        if id(holder) in records:
            continue
        if isinstance(leaf, str) and " " in leaf:
            yield from _read(leaf)
        else:
            yield _row(spell([leaf]), name_stems(path))


def _row(text: str, words: frozenset[str]) -> _Row:
    found = (each for each in values(text) if each.kind in _FIGURES and (each.unit or not each.spelled))
    figures = {each.keys[0]: each for each in found}
    return _Row(figures, words.union(figures))
