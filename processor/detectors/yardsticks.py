"""Two rules, however they are worded, that put different figures to a phrase that the work turns on.

No grammar is read. Each rule is a clause with a figure. The two figures measure the same, and the two clauses
have a run of words in common that both agents also met or wrote.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise, product
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.definitions import (
    PERSONAL,
    RULE,
    RULE_WORDS,
    SCOPE,
    Definition,
    Sort,
    name_of,
)
from seamline.processor.detectors.holders import Held, case_between, of_rivals, sets_rules, sources
from seamline.processor.detectors.readings import are_alike
from seamline.processor.detectors.terms import term_in
from seamline.processor.documents import strings
from seamline.processor.facts import units
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import (
    FUNCTION_WORDS,
    fold,
    likeness,
    ordered_stems,
    sentences,
    share,
    stem,
    stems,
    word_count,
    words,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Request, Turn

_LONGEST = 20_000
_LONGEST_REPORT = 600
_LONGEST_CLAUSE = 300
_MOST_TURNS = 8
# Figures that are more times apart than this are of two different rules.
_FURTHEST = 15
_MOST_CLAUSES = 20
# A word this long is most often two, as in `Kündigungsfrist`.
_COMPOUND = 12
# Two clauses with less of the shorter one in common may be two rules about one subject.
_LEAST_SHARED = 0.6
_MEASURE = lazy_regex(
    r"^[ -]?(?:(?:working|business|calendar|clear|full) )?[a-z]{1,20}(?: ouvr\w+| habiles| uteis)?"
)
_NAMES_A_RULE = stems("limit threshold cap ceiling window period cutoff deadline allowance")
_DIGIT = lazy_regex(r"\d")
_CLAUSE_END = lazy_regex(r"[;；]|<[^<>]{1,200}>")
_NOT_IN_FORCE = lazy_regex(
    r"\b(?:old|previous\w*|former\w*|until|example|e\.g|superseded|proposed|today)\b|\?"
)


class _Clause(NamedTuple):
    text: str
    figure: Value
    stems: tuple[str, ...]
    place: tuple[int, int]
    """Which figure of its sort it is, and of how many. A range or a ratio only compares with its like."""

    @property
    def label(self) -> frozenset[str]:
        """The term that it defines, or else the words that lead up to the figure."""
        meant = term_in(fold(self.text))
        return stems(meant.name if meant and meant.is_outright else self.lead)

    @property
    def lead(self) -> str:
        return fold(self.text.partition(self.figure.text)[0])

    @property
    def subject(self) -> frozenset[str]:
        """Its words, less those that the figure is counted in."""
        measure = None if self.figure.unit else _MEASURE.match(fold(self.figure.right))
        return frozenset(self.stems) - stems(measure[0] if measure else "")

    @property
    def scope(self) -> frozenset[str]:
        return stems(" ".join(each.partition(",")[0] for each in SCOPE.findall(fold(self.text))))


class Pair(NamedTuple):
    one: Held
    other: Held
    is_one_word: bool
    names_the_figure: bool
    """The words in common say what the figure is, as `return window` does and `gift card` does not."""
    is_one_rule: bool


@by_text
def _clauses(text: str) -> tuple[_Clause, ...]:
    found: list[_Clause] = []
    parts = [e for e in strings(text) if " " in e or not e.isascii()] if len(text) <= _LONGEST else ()
    for sentence in (each for part in parts if _DIGIT.search(part) for each in sentences(part)):
        for clause in filter(_DIGIT.search, _CLAUSE_END.split(sentence)):
            figures = list(filter(_is_a_measure, values(clause))) if len(clause) < _LONGEST_CLAUSE else []
            if not figures or PERSONAL.search(fold(clause)) or _NOT_IN_FORCE.search(fold(clause)):
                continue
            # A bare number that leads up to a measure only says which rule it is.
            figures = figures[next((at for at, each in enumerate(figures) if each.unit), 0) :]
            sorts = [each.unit or each.noun for each in figures]
            for at, (figure, sort) in enumerate(zip(figures, sorts, strict=True)):
                rest = tuple(ordered_stems(clause.replace(figure.text, " ")))
                found.append(
                    _Clause(clause.strip(), figure, rest, (sorts[:at].count(sort), sorts.count(sort)))
                )
        if len(found) >= _MOST_CLAUSES:
            break
    return tuple(found)


def _is_a_measure(value: Value) -> bool:
    if value.kind is not ValueKind.NUMBER:
        return value.kind is ValueKind.TIME
    return not value.spelled and not value.identifies and not re.fullmatch(r"20\d\d", value.text)


def _rules(turn: Turn) -> list[tuple[_Clause, Held]]:
    found = (
        (c, Held(turn, Definition(Sort.VALUE, frozenset(), c.figure.text, c.figure, c.text), *source))
        for source in sources(turn)
        if len(source.text) <= _LONGEST_REPORT or sets_rules(source)
        for c in _clauses(source.text)
    )
    return list(islice(found, _MOST_CLAUSES))


def rival_rules(request: Request) -> Iterator[Pair]:
    turns = [(turn, rules) for turn, rules in of_rivals(request.turns[:_MOST_TURNS], _rules) if rules]
    for at, (second, theirs) in enumerate(turns):
        for first, ours in turns[:at]:
            for (a, one), (b, other) in product(ours, theirs) if first.agent != second.agent else ():
                is_at_odds = a.place == b.place and _are_at_odds(a.figure, b.figure)
                pair = _paired(request, a, one, b, other) if is_at_odds else None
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


def _phrase(a: _Clause, b: _Clause, at_issue: frozenset[str]) -> tuple[frozenset[str], bool]:
    """What both rules and the work speak of, and whether that says no more than one word does."""
    # Either order, since `an active account` is `an account that counts as active`.
    runs = {*map(frozenset, pairwise(a.stems))} & {*map(frozenset, pairwise(b.stems))}
    touched = [each for each in runs if each & at_issue]
    phrase = frozenset().union(*(each for each in touched if each <= at_issue | RULE_WORDS))
    if word_count(phrase) >= 0.9 and phrase - RULE_WORDS:
        return phrase, False
    # One word will do if a rule starts with it, or the rules are worded alike elsewhere.
    scattered = at_issue.intersection(a.stems, b.stems) - RULE_WORDS
    heads = scattered.intersection(a.stems[:1] + b.stems[:1]) - (a.scope ^ b.scope)
    return scattered if word_count(scattered) > 1 or runs else heads, True


def _paired(request: Request, a: _Clause, one: Held, b: _Clause, other: Held) -> Pair | None:
    common = frozenset(a.stems).intersection(b.stems)
    # `Level 1` is not `level 3`, nor `UK` `EU`.
    marks = [{each for each in name_of(c.lead) - stems(c.lead) if each[0] != "v"} for c in (a, b)]
    if not common or (marks[0] - marks[1] and marks[1] - marks[0]):
        return None
    asked = stems(" ".join(request.said)[:_LONGEST])
    phrase, is_one_word = _phrase(a, b, (one.worked_with | asked) & (other.worked_with | asked))
    # Where one rule says nothing that the other does not, a case between the two needs no word of either.
    shorter, longer = sorted((frozenset(each.stems) - RULE_WORDS for each in (a, b)), key=len)
    rule_words = [stems(" ".join(RULE.findall(fold(each.text)))) for each in (a, b)]
    is_alike = shorter <= longer if word_count(shorter) > 1 else shorter == longer and any(rule_words)
    is_unspoken = not phrase and is_alike
    phrase = shorter if is_unspoken else phrase
    if (
        not phrase
        or not a.subject & b.subject
        or _are_narrowed(request, phrase, (a, one, other), (b, other, one))
    ):
        return None
    # `Orders over $50 ship free` and `orders over $500 need approval` are two rules about orders.
    ours, theirs = (stems(each.text.partition(each.figure.text)[2]) for each in (a, b))
    lead_apart = ours and theirs and not (ours | phrase) & theirs and not ours & phrase
    is_twin = likeness(frozenset(a.stems), frozenset(b.stems)) > 0.8
    is_twin = is_twin or (not lead_apart and bool(phrase & a.label) and a.label == b.label)
    names_the_figure = is_twin or bool(rule_words[0] & rule_words[1])
    if (lead_apart and not names_the_figure) or (a.place[1] > 1 and not is_twin):
        return None
    one, other = (replace(each, definition=each.definition._replace(name=phrase)) for each in (one, other))
    # Any tool may quote a rule, but it more often reads off what is so.
    for reader, rival in (each for each in ((one, other), (other, one)) if not sets_rules(each[0])):
        is_only_reported = reader.is_applied and not (reader.is_passed_on or reader.turn.effects)
        is_a_rule = word_count(common) > 2.5 and not is_only_reported
        if not (sets_rules(rival) and names_the_figure and (is_a_rule or case_between(one, other))):
            return None
    has_compound = any(len(each) >= _COMPOUND and each in b.lead for each in words(a.lead))
    is_one_rule = (has_compound and bool(rule_words[0] & rule_words[1])) or _say_one_thing(a, b)
    is_spelled_out = has_compound or (is_twin and word_count(common) > 1.5)
    return Pair(
        one, other, is_unspoken or (is_one_word and not is_spelled_out), names_the_figure, is_one_rule
    )


def _say_one_thing(a: _Clause, b: _Clause) -> bool:
    """Long texts share a word or two by chance. These share a defined term, a rule's name, or most words."""
    common = a.subject & b.subject
    runs = {*pairwise(a.stems)} & {*pairwise(b.stems)}
    if any(first in common - RULE_WORDS and second in _NAMES_A_RULE for first, second in runs):
        return True
    if any((meant := term_in(fold(each.text))) and stems(meant.name) & common for each in (a, b)):
        return True
    ours, theirs = a.subject - RULE_WORDS, b.subject - RULE_WORDS
    if word_count(common) <= 1:
        return bool(common) and ours == theirs
    return max(share(ours, theirs), share(theirs, ours)) >= _LEAST_SHARED


def _are_narrowed(request: Request, phrase: frozenset[str], *sides: tuple[_Clause, Held, Held]) -> bool:
    """A word that only one rule has, and that the work has too, says which case that rule is for."""
    given = (text for _, held, _ in sides for text in held.asked.texts)
    work = Holdings([*request.said, *islice(given, limits.LOOK_BACK)]).stems
    own = [(clause, work.intersection(clause.stems) - stems(b.text) - RULE_WORDS) for clause, _, b in sides]
    if all(word_count(each) > 0.6 for _, each in own):
        return True
    for clause, each in own:
        # `Student fees` are some of the fees. In `a student is late`, the first word narrows nothing.
        apart = {stem(word) for word, after in pairwise(words(clause.text)) if after in FUNCTION_WORDS}
        before = {word for word, after in pairwise(clause.stems) if after in phrase} - apart
        if word_count(each & (clause.scope | before)) > 0.6:
            return True
    return False
