"""Two rules, however they are worded, that put different figures to a phrase that the work turns on.

No grammar is read. Each rule is a clause with a figure. The two figures measure the same, and the two clauses
have a run of words in common that both agents also met or wrote.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.definitions import PERSONAL, RULE, RULE_WORDS, SCOPE, Definition, Sort
from seamline.processor.detectors.holders import Held, of_rivals, sets_rules, sources
from seamline.processor.detectors.readings import are_alike
from seamline.processor.documents import strings
from seamline.processor.facts import units
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, likeness, ordered_stems, sentences, stems, word_count
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Request, Turn

_LONGEST = 20_000
_LONGEST_CLAUSE = 300
_MOST_TURNS = 8
# Figures that are more times apart than this are of two different rules.
_FURTHEST = 15
_MOST_CLAUSES = 20
_CLAUSE_END = lazy_regex(r"[;；]|<[^<>]{1,200}>")
_NOT_IN_FORCE = lazy_regex(
    r"\b(?:old|previous\w*|former\w*|until|example|e\.g|superseded|proposed|today)\b|\?"
)


class _Clause(NamedTuple):
    text: str
    figure: Value
    stems: tuple[str, ...]


class Pair(NamedTuple):
    one: Held
    other: Held
    is_one_word: bool
    names_the_figure: bool
    """The words in common say what the figure is, as `return window` does and `gift card` does not."""


@by_text
def _clauses(text: str) -> tuple[_Clause, ...]:
    found = []
    parts = strings(text) if len(text) <= _LONGEST else ()
    for sentence in (each for part in parts if re.search(r"\d", part) for each in sentences(part)):
        for clause in _CLAUSE_END.split(sentence):
            figures = (
                [each for each in values(clause) if _is_a_measure(each)]
                if len(clause) < _LONGEST_CLAUSE
                else []
            )
            if figures and not PERSONAL.search(fold(clause)) and not _NOT_IN_FORCE.search(fold(clause)):
                # Two figures of one sort make a range or a table.
                sorts = Counter(each.unit for each in figures)
                for figure in (each for each in figures if sorts[each.unit] == 1):
                    rest = clause.replace(figure.text, " ")
                    found.append(_Clause(clause.strip(), figure, tuple(ordered_stems(rest))))
        if len(found) >= _MOST_CLAUSES:
            break
    return tuple(found)


def _is_a_measure(value: Value) -> bool:
    if value.kind is not ValueKind.NUMBER:
        return value.kind is ValueKind.TIME
    return not value.spelled and not value.identifies and not re.fullmatch(r"20\d\d", value.text)


def _rules(turn: Turn) -> list[tuple[_Clause, Held]]:
    found = (
        (
            each,
            Held(
                turn, Definition(Sort.VALUE, frozenset(), each.figure.text, each.figure, each.text), *source
            ),
        )
        for source in sources(turn)
        if sets_rules(source)
        for each in _clauses(source.text)
    )
    return list(islice(found, _MOST_CLAUSES))


def rival_rules(request: Request) -> Iterator[Pair]:
    turns = [(turn, rules) for turn, rules in of_rivals(request.turns[:_MOST_TURNS], _rules) if rules]
    for at, (second, theirs) in enumerate(turns):
        for first, ours in turns[:at]:
            for (a, one), (b, other) in product(ours, theirs) if first.agent != second.agent else ():
                pair = _paired(request, a, one, b, other) if _are_at_odds(a.figure, b.figure) else None
                # Whoever has the other's figure too is reading a table.
                if pair and not any(Holdings([h.text]).holds(c.figure) for h, c in ((one, b), (other, a))):
                    yield pair


def _are_at_odds(one: Value, other: Value) -> bool:
    if one.kind is not other.kind or bool(one.unit) != bool(other.unit) or one.keys[0] == other.keys[0]:
        return False
    if one.amounts and not one.unit:
        # `Under 13` is `12 or younger`.
        return abs(one.amounts[0] - other.amounts[0]) != 1 and are_alike(one, other)
    if not one.amounts:
        return True
    ours = (
        one.amounts[0]
        if units.agree(one.unit, other.unit)
        else units.convert(one.amounts[0], one.unit, other.unit)
    )
    return ours is not None and max(ours, other.amounts[0]) <= min(ours, other.amounts[0]) * _FURTHEST


def _paired(request: Request, a: _Clause, one: Held, b: _Clause, other: Held) -> Pair | None:
    if set(a.stems).isdisjoint(b.stems):
        return None
    asked = stems(" ".join(request.said)[:_LONGEST])
    at_issue = (one.worked_with | asked) & (other.worked_with | asked)
    # Either order, since `an active account` is `an account that counts as active`.
    runs = [{frozenset(each) for each in zip(c.stems, c.stems[1:], strict=False)} for c in (a, b)]
    touched = [each for each in runs[0] & runs[1] if each & at_issue]
    phrase = frozenset().union(*(each for each in touched if each <= at_issue | RULE_WORDS))
    is_one_word = word_count(phrase) < 0.9 or not phrase - RULE_WORDS
    if is_one_word:
        # One word will do if a rule starts with it, or both rules qualify it alike.
        heads = frozenset(a.stems[:1] + b.stems[:1]).union(*touched)
        phrase = heads.intersection(a.stems, b.stems, at_issue) - RULE_WORDS
        # Words that are apart say as little as one does.
        scattered = at_issue.intersection(a.stems, b.stems) - RULE_WORDS
        phrase = scattered if word_count(scattered) > 1 else phrase
    if not phrase or _are_narrowed(request, phrase, (a, one, other), (b, other, one)):
        return None
    first, second = (
        Held(each.turn, each.definition._replace(name=phrase), each.text, each.origin, each.step, each.action)
        for each in (one, other)
    )
    rule_words = [stems(" ".join(RULE.findall(fold(each.text)))) for each in (a, b)]
    is_twin = likeness(frozenset(a.stems), frozenset(b.stems)) > 0.8
    names_the_figure = is_twin or bool(rule_words[0] & rule_words[1])
    # `Orders over $50 ship free` and `orders over $500 need approval` are two rules about orders.
    ours, theirs = (stems(each.text.partition(each.figure.text)[2]) for each in (a, b))
    if ours and theirs and not (ours | phrase) & theirs and not ours & phrase and not names_the_figure:
        return None
    return Pair(first, second, is_one_word, names_the_figure)


def _are_narrowed(request: Request, phrase: frozenset[str], *sides: tuple[_Clause, Held, Held]) -> bool:
    """A word that only one rule has, and that the work has too, says which case that rule is for."""
    given = (text for _, held, _ in sides for text in held.asked.texts)
    work = Holdings([*request.said, *islice(given, limits.LOOK_BACK)]).stems
    own = [(frozenset(clause.stems) - stems(other.text) - RULE_WORDS) for clause, _, other in sides]
    if all(word_count(each & work) > 0.6 for each in own):
        return True
    scopes = [stems(" ".join(SCOPE.findall(fold(clause.text)))) for clause, _, _ in sides]
    before = [
        {word for word, following in zip(clause.stems, clause.stems[1:], strict=False) if following in phrase}
        for clause, _, _ in sides
    ]
    is_marked = (
        word_count(each & work & (scope | first)) > 0.6
        for each, scope, first in zip(own, scopes, before, strict=True)
    )
    return any(is_marked)
