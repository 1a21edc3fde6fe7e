"""Words that are changed in the retyping: a side, a weekday, a name or a network."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from rapidfuzz.distance import OSA

from seamline.processor import limits
from seamline.processor.detectors.qualifiers import is_restated
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import fold, sentences, squash, words
from seamline.processor.lazy_regex import lazy_regex

_LONGEST = 4000
_MOST = 30
_CONTEXT = 40


def _set(*members: str) -> dict[str, int]:
    return {word: at for at, spellings in enumerate(members) for word in spellings.split()}


_WEEKDAYS = _set(
    "monday lundi lunes montag lunedi",
    "tuesday mardi martes terca dienstag martedi",
    "wednesday mercredi miercoles mittwoch mercoledi",
    "thursday jeudi jueves donnerstag giovedi",
    "friday vendredi viernes freitag venerdi",
    "saturday samedi sabado samstag sabato",
    "sunday dimanche domingo sonntag domenica",
)
_OPPOSITES = (
    _set(
        "left gauche izquierdo izquierda esquerdo esquerda linke linken linkes sinistro sinistra",
        "right droit droite derecho derecha direito direita rechte rechten rechtes destro destra",
    ),
    _set("upper", "lower"),
    _set("front", "rear"),
    _set("north northbound", "south southbound", "east eastbound", "west westbound"),
    _set("inbound", "outbound"),
    _set("buy", "sell"),
    _set("enable", "disable"),
    _set("increase", "decrease"),
)
# With one of these, the user's word is only a point to start from.
_RELATIVE = lazy_regex(
    r"\b(?:before|after|by|until|from|since|ahead|advance|earl\w{1,4}|later?|eve|days?|or|is|are|opposite|was|were"
    r"|mov\w{1,3}|resched\w{3,5}|postpone|cancel\w{0,3}|away|busy|wrong|too"
    r"|avant|apres|veille|antes|despues|depois|vor|nach|prima|dopo)\b"
)
_DERIVED = lazy_regex(r"\b(?:other|another|same|like|next|new|copy|clone|rename|sibling|twin|typo)\b")
# `Mueller` is `Müller`, and `Harbor Center` is `Harbour Centre`.
_VARIANT = lazy_regex(r"(?<=[aou])e|(?<=o)u(?=r)|(?<=t)(?:re|er)$|(?<=i)[sz](?=ation|e)")
# Ids with digits are values, and are compared as such.
_COMPOUND = lazy_regex(
    r"(?<![\w./*@-])(?:\d{1,3}(?:\.\d{1,3}){3}/\d\d?|[A-Za-z]{1,30}(?:[-_./][A-Za-z]{1,30}){1,8})(?![\w*@-])"
)


def retyped(asked: Sequence[str], given: Holdings, prose: Sequence[str]) -> Iterator[tuple[Value, Value]]:
    """Pairs of the user's word and the one written in its place, which is nowhere in what the sender had."""
    said, brief = "\n".join(asked[-1:])[:_LONGEST], "\n".join(prose)[:_LONGEST]
    for old, new in (*_of_one_set(said, brief, given), *_look_alikes(said, brief)):
        sentence = fold(next((each for each in sentences(said) if old in fold(each)), ""))
        is_a_start = (old.isalpha() and _RELATIVE.search(sentence)) or (
            old[0].isalpha() and _DERIVED.search(sentence)
        )
        is_plain = not is_a_start and not cues.NEGATION.search(sentence)
        original, written = _value(old, said), _value(new, brief)
        if is_plain and (old[0].isdigit() or is_restated(original, written)) and not given.quotes(new):
            yield original, written


def respelled(known: Sequence[Value], given: Holdings, sent: Holdings) -> Iterator[tuple[Value, Value]]:
    """A name of several words, with one of them a little different."""
    names = (each for each in sent.values if each.kind is ValueKind.NAME)
    for written in (each for each in islice(names, _MOST) if not given.quotes(each.text)):
        parts = set(words(written.text))
        for original in islice((each for each in known if each.kind is ValueKind.NAME), limits.PARTS):
            olds = set(words(original.text))
            if len(olds - parts) == len(parts - olds) == 1 and olds & parts:
                old, new = min(olds - parts), min(parts - olds)
                if _is_misspelt(old, new) and old not in words(" ".join(sent.texts)):
                    yield original, written


def _is_misspelt(old: str, new: str) -> bool:
    if old + "s" == new or new + "s" == old or _VARIANT.sub("", old) == _VARIANT.sub("", new):
        return False
    distance = OSA.distance(old, new)
    return distance <= 2 or (old[:4] == new[:4] and len(old) == len(new) and distance <= len(old) / 2)


def _of_one_set(said: str, brief: str, given: Holdings) -> Iterator[tuple[str, str]]:
    theirs, ours = set(words(said)), set(words(brief))
    for members in (_WEEKDAYS, *_OPPOSITES):
        olds, news = members.keys() & theirs, members.keys() & ours
        if len(olds) != 1 or len(news) != 1 or members[old := min(olds)] == members[new := min(news)]:
            continue
        if members is _WEEKDAYS:
            # A weekday can be worked out from a date, or from `tomorrow`.
            is_dated = any(each.kind is ValueKind.DATE for each in given.values)
            if not is_dated and len(cues.RELATIVE_TIME.findall(fold(said))) <= 1:
                yield old, new
        else:
            yield old, new


def _look_alikes(said: str, brief: str) -> Iterator[tuple[str, str]]:
    olds = dict.fromkeys(_COMPOUND.findall(fold(said))[:_MOST])
    news = dict.fromkeys(_COMPOUND.findall(fold(brief))[:_MOST] if olds else ())
    for old in (old for old in olds if old not in news and len(old) > 6):
        for new in (new for new in news if new not in olds and squash(new) != squash(old)):
            is_network = old[0].isdigit() and old.partition("/")[0] == new.partition("/")[0]
            # `-ise` and `-ize` are one word.
            is_respelled = old.replace("z", "s") == new.replace("z", "s")
            if is_network or (len(old) == len(new) and OSA.distance(old, new) == 1 and not is_respelled):
                yield old, new


def _value(word: str, text: str) -> Value:
    found = re.search(re.escape(word), text, re.I)
    start, end = found.span() if found else (0, 0)
    left, right = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
    return Value(ValueKind.ID, text[start:end] or word, (squash(word),), left=left, right=right)
