"""What a text lays down: a named limit, rate or date, the meaning of a term, or a document's version."""

import re
from collections.abc import Iterator
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from seamline.processor.detectors.terms import Term, term_in
from seamline.processor.documents import document, leaves
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import (
    fold,
    name_stems,
    name_words,
    sentences,
    stems,
    word_count,
    words,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text

_LONGEST = 50_000
_LONGEST_SENTENCE = 400
_MOST = 100
_MOST_WORDS = 6
_MEASURES = (ValueKind.NUMBER, ValueKind.DATE, ValueKind.TIME)
# A thing with such a name is set by someone, and is the same for all. A price or a count is only observed.
RULE = lazy_regex(
    r"\b(?:limit\w*|threshold|cap|ceiling|max\w*|min(?:imum|imo)?|cut-?off|deadline|window|period|rate|fee"
    r"|pass(?:ing)? (?:mark|score|grade)|allowance|quota|target|tolerance|sla|margin|discount|deductible"
    r"|notice|retention|budget|vat|tax|per diem|year (?:start|end)s?|seuil|plafond|delai|taux|tva|umbral"
    r"|plazo|tasa|iva|prazo|taxa|soglia)\b|(?:grenze|frist|satz|schwelle)\b"
    r"|上限|下限|限额|阈值|期限|税率|费率|及格"
)
_LINK = lazy_regex(
    r"(?: (?:is|are|of|est|es|e|ist|betragt|liegt bei|stands at)(?: (?:set at|set to|now|currently|de|del))?"
    r"| ?[:=|]|是|为|は)[ *]{0,4}$"
)
_CLAUSE = lazy_regex(r"[;,，；(]|: | - | (?:and|but|that) ")
_VERSION = lazy_regex(
    r"^(.{3,80}?)[ ,(-]{1,3}(?:version|revision|rev\.?|edition|v) ?(\d[\d.-]{0,10}(?<![.-]))\b"
)
PERSONAL = lazy_regex(r"\b(?:your?|my|votre|vous|tu|su|sua|seu|dein\w*|ihr\w*)\b|你|您")
_PAST = lazy_regex(r"\b(?:old|previous\w*|former\w*|was|were|until|example|e\.g|if|superseded|proposed)\b")
_PADDING = stems("current standard company policy note remember applicable official")
_MAY_DEFINE = lazy_regex(
    r"[\d=:\"“]|mean|efin|refers|signifi|d[eé]signe|bedeutet|entend|onsid|clude|[指为算]|と[はみ見]"
    r"|\b(?:is|are|as|est|est[aá]|es|[eéè]|ist|als|como|runs|covers) "
)
_LINKING = stems("count considered treat glossary definition term gilt someone anyone somebody person people")
# These say that there is a rule, and not what it is about.
RULE_WORDS = stems(
    "limit threshold cap ceiling window period maximum max minimum cutoff cut deadline allowed accept"
    " permitted within require eligible qualify above below least less made place receive customer item"
    " rule always allowance reject refuse decline deny reimburse"
)
SCOPE = lazy_regex(r"\b(?:for|per|in|on|pour|para|fur) [^.]*")
_MARKUP = lazy_regex(r"<[^<>]{1,200}>")


class Sort(StrEnum):
    VALUE = "value"
    MEANING = "meaning"
    VERSION = "version"


class Definition(NamedTuple):
    sort: Sort
    name: frozenset[str]
    said: str
    """The value, the meaning or the version."""
    value: Value | None
    sentence: str
    is_named: bool = True
    """It says that it lays something down. Otherwise only its shape suggests so."""
    term: frozenset[str] = frozenset()
    """Of a meaning, the part of the name that is being defined."""

    @property
    def gist(self) -> frozenset[str]:
        return self.name - RULE_WORDS


def may_be_one_term(one: Definition, other: Definition) -> bool:
    """Their names differ, but no more than two authors' would."""
    is_one_term = bool(one.term and other.term) and one.term <= other.name and other.term <= one.name
    return is_one_term or (len(one.name ^ other.name) == 1 and bool(one.name & other.name))


@by_text
def definitions(text: str) -> tuple[Definition, ...]:
    """Only names that the text gives one value. With more, it is a table or a history."""
    found: dict[tuple[Sort, frozenset[str]], list[Definition]] = {}
    for each in islice(_all(text), _MOST) if len(text) <= _LONGEST else ():
        if 0 < word_count(each.name) <= _MOST_WORDS + (0 if each.is_named else 3):
            found.setdefault(each[:2], []).append(each)
    return tuple(each[0] for each in found.values() if len({one.said for one in each}) == 1)


def _all(text: str) -> Iterator[Definition]:
    parsed = document(text)
    if isinstance(parsed, str):
        yield from _in_prose(text)
        return
    for _, leaf, _ in leaves(parsed):
        if isinstance(leaf, str) and " " in leaf:
            yield from _in_prose(leaf)
    for value in values(text):
        is_whole = value.kind in _MEASURES and not value.left and not value.right and not value.spelled
        if name := is_whole and _rule_named(value.field.rpartition(".")[2]):
            marks = name_stems(name) - _PADDING - name_stems(f"{value.unit} days hours pct percent")
            yield Definition(Sort.VALUE, marks, value.text, value, f"{value.field}: {value.text}")


@by_text
def _rule_named(field: str) -> str:
    name = " ".join(name_words(field))
    return name if RULE.search(name) and not _PAST.search(name) else ""


def _in_prose(text: str) -> Iterator[Definition]:
    for sentence in sentences(_MARKUP.sub("\n", text)):
        if len(sentence) > _LONGEST_SENTENCE or not _MAY_DEFINE.search(sentence):
            continue
        folded = fold(sentence).strip("-*#• ")
        meant = term_in(folded)
        if meant and not _PAST.search(meant.context) and not _is_a_setting(meant):
            name, term = (name_of(each) - _LINKING for each in (meant.context, meant.name))
            yield Definition(Sort.MEANING, name, meant.meaning, None, sentence, meant.is_outright, term)
            continue
        if _PAST.search(folded) or not any(map(str.isdigit, folded)):
            continue
        if titled := _VERSION.match(folded):
            yield Definition(Sort.VERSION, stems(titled[1]), titled[2], None, sentence)
        yield from _named_values(sentence)


def _is_a_setting(meant: Term) -> bool:
    """`Created: 3 May` and `limit = 5` give a value, and no meaning."""
    return meant.link in ("=", ":") and (bool(RULE.search(meant.context)) or len(words(meant.meaning)) < 3)


def _named_values(sentence: str) -> Iterator[Definition]:
    for value in values(sentence) if RULE.search(fold(sentence)) else ():
        before = fold(sentence[: sentence.find(value.left + value.text) + len(value.left)])
        link = _LINK.search(before) if value.kind in _MEASURES and not value.spelled else None
        name = _CLAUSE.split(before[: link.start()])[-1] if link else ""
        if link and RULE.search(name) and not PERSONAL.search(before):
            # `For members, the limit is 5 per day` is not `the limit`.
            after = _CLAUSE.split(fold(value.right))[0]
            scope = SCOPE.findall(f"{before[: link.start()]}.{after}")
            yield Definition(Sort.VALUE, name_of(" ".join([name, *scope])), value.text, value, sentence)


def name_of(text: str) -> frozenset[str]:
    """Stems leave out numbers and short words, and those tell `tier 1` from `tier 2`, or `UK` from `EU`."""
    short = re.findall(r"\b(?:\w*\d\w*|uk|us|eu|[b-df-np-xz])\b(?<!'s)", text)
    return stems(text).union(short) - _PADDING
