"""Statements: what a person asks for, and the conditions they set."""

import re
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.documents import strings
from seamline.processor.facts import cues
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import ends_as_a_question, fold, ordered_stems, sentences, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text

_FENCED = lazy_regex(r"```[^`]{0,100000}```|\"\"\"[^\"]{0,100000}\"\"\"|<(\w{1,30})>[^<]{0,100000}</\1>")
# A quotation of several paragraphs opens each one, and closes only the last.
_QUOTED = lazy_regex(
    r"\"[^\"]{30,5000}+\"|^ ?>.*$"
    + "".join(
        f"|{opens}(?=[^{closes}]{{{least}}})(?:[^{opens}{closes}]{{0,5000}}+{opens}){{0,8}}+"
        f"[^{opens}{closes}]{{0,5000}}+{closes}"
        for opens, closes, least in (("“", "”", 30), ("«", "»", 30), ("「", "」", 15))
    ),
    re.M,
)
# Two lines or more that each open with a time.
_LOG = lazy_regex(r"(?:^\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d.{0,1000}+(?:\n|\Z)){2,}+", re.M)
_PASTE_BEGINS = lazy_regex(r"^(?:(?:From|De|Von|Subject|Objet|Betreff): |Dear \w|[-=_]{3,})", re.M)
_INTRODUCTION_ENDS = lazy_regex(r"[:：][ \t]*\n")
_SHOUTED_NEGATION = lazy_regex(
    r"\b(?:NOT|NEVER)\b|^(?:and |but )?not (?=to |the |at |on |by |from |in |my |our )"
)
_CLAUSE_END = lazy_regex(
    r"[,;:] |[，；]| [-–—] | (?:because|so that|otherwise|parce que|car|porque|weil|denn) "
)
_EXCEPTION = lazy_regex(
    r"\b(?:apart from|other than|excluding|but not|save for|with the exception of|sauf|excepto|exceto|ausser"
    r"|tranne|behalve) (?!that\b|this\b|que\b|si\b)|除外|を除"
)
_RULES_OUT = lazy_regex(
    r"\b(?:any(?:one|body|thing|where| day| time) but|rather not|off[ -]limits|please not|bloss nicht"
    r"|(?:tell|ask|remind|warn) (?:them|him|her) not to|fauteuil roulant|silla de ruedas"
    r"|cadeira de rodas|rollstuhl|sedia a rotelle)\b|^别|千万|避けて|轮椅|車椅子"
)
_MAY_BOUND = lazy_regex(cues.BOUND_BEFORE_VALUE.pattern.removesuffix("$"))
_POLITE_REQUEST = lazy_regex(r"(?:could|can|would|will) you\b", re.I)
_MAX_STATEMENT = 600


class _Demand(NamedTuple):
    text: str = ""
    subject: frozenset[str] = frozenset()
    values: tuple[Value, ...] = ()
    forbidden: tuple[str, ...] = ()
    is_implied: bool = False


_NO_DEMAND = _Demand()


class Statement:
    """A sentence. It is read only when asked about, since most sentences of a long text never are."""

    __slots__ = ("_parsed", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self._parsed: _Demand | None = None

    @property
    def _demand(self) -> _Demand:
        if self._parsed is None:
            self._parsed = _demand_in(self.text)
        return self._parsed

    @property
    def stems(self) -> frozenset[str]:
        return stems(self.text)

    @property
    def demand(self) -> str:
        """The clauses that set a condition, without the reasons given for it. Empty if there is none."""
        return self._demand.text

    @property
    def subject(self) -> frozenset[str]:
        """The stems of the demand."""
        return self._demand.subject

    @property
    def values(self) -> tuple[Value, ...]:
        """The values in the demand."""
        return self._demand.values

    @property
    def forbidden(self) -> tuple[str, ...]:
        """The stems after a prohibition, in order."""
        return self._demand.forbidden

    @property
    def is_implied(self) -> bool:
        """It only mentions a bound, as in `under $50`, which may as well describe as demand."""
        return self._demand.is_implied

    @property
    def insists(self) -> bool:
        return bool(self.demand) and not self.is_implied


@by_text
def own_words(text: str) -> str:
    """A message without what was pasted or quoted into it. Orders in pasted text are data."""
    text = _LOG.sub("\n", _QUOTED.sub(" ", _FENCED.sub(" ", text)))
    if pasted := _PASTE_BEGINS.search(text):
        text = text[: pasted.start()]
    for introduction in _INTRODUCTION_ENDS.finditer(text):
        line = text[max(0, introduction.start() - 200) : introduction.start()].rpartition("\n")[2]
        is_list = text[introduction.end() : introduction.end() + 9].lstrip()[:1] in ("-", "*", "•", "1")
        if cues.PASTING.search(fold(line)) and not is_list:
            return text[: introduction.start()]
    return text


@by_text
def statements(text: str) -> tuple[Statement, ...]:
    found = (sentence for part in strings(text) for sentence in sentences(part))
    return tuple(Statement(sentence) for sentence in found if len(sentence) <= _MAX_STATEMENT)


def conditions(text: str) -> list[Statement]:
    return [each for each in wishes(text) if each.demand]


@by_text
def wishes(text: str) -> tuple[Statement, ...]:
    """The conditions, and the sentences that ask for something."""
    said = statements(own_words(text))[: limits.DIFF_FACTS]
    return tuple(
        each for each in said if each.demand or (len(each.stems) > 1 and cues.WISH.search(fold(each.text)))
    )


@by_text
def _demand_in(sentence: str) -> _Demand:
    demands: list[str] = []
    forbidden: list[str] = []
    bounds: list[str] = []
    is_question = ends_as_a_question(sentence) and not _POLITE_REQUEST.match(sentence)
    for clause in () if is_question else _CLAUSE_END.split(sentence):
        folded = fold(clause).strip("-*• ")
        ban = cues.PROHIBITION.search(folded)
        if ban and (ordered_stems(folded[ban.start() :]) or values(clause)):
            forbidden += ordered_stems(folded[ban.end() :])
        elif shout := _SHOUTED_NEGATION.search(clause):
            forbidden += ordered_stems(clause[shout.end() :])
        elif not (cues.REQUIREMENT.search(folded) or _RULES_OUT.search(folded) or _excepts(folded, sentence)):
            if _MAY_BOUND.search(folded) and any(
                cues.BOUND_BEFORE_VALUE.search(fold(v.left))
                for v in values(clause)
                if v.unit or v.kind is ValueKind.DATE
            ):
                bounds.append(clause)
            continue
        if not cues.ABOUT_THE_TALK.search(folded):
            demands.append(clause)
    demand = ", ".join(demands or bounds)
    if not demand:
        return _NO_DEMAND
    found = tuple(value for value in values(sentence) if not value.spelled and value.text in demand)
    subject = stems(cues.REQUIREMENT.sub(_keep_subject, fold(demand)))
    return _Demand(demand, subject, found, tuple(forbidden) if demands else (), not demands)


def _excepts(clause: str, sentence: str) -> bool:
    """At the start of a sentence, or after a denial, `apart from` only tells how things are."""
    found = _EXCEPTION.search(clause)
    before = fold(sentence).partition(found[0])[0] if found else ""
    return bool(before) and not cues.DENIAL.search(before)


def _keep_subject(cue: re.Match[str]) -> str:
    """`Required` only marks a condition. `Allergic` also says what it is about."""
    return cue[0] if cues.NEED.fullmatch(cue[0]) else " "
