"""Words that are changed in the retyping: a side, a weekday, a colour, a name or a network."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from rapidfuzz.distance import OSA, Indel

from seamline.processor import limits
from seamline.processor.detectors.qualifiers import clause, is_echoed, is_restated
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import fold, language, prose, sentences, squash, stems, words
from seamline.processor.lazy_regex import lazy_regex

_LONGEST = 4000
_MOST = 30
_CONTEXT = 40
_LATEST = 4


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
_HOW_OFTEN = _set("hourly", "daily", "weekly", "fortnightly biweekly", "monthly", "yearly annually")
_SETS = (
    _WEEKDAYS,
    _HOW_OFTEN,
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
    _set("positive positif positivo positiv", "negative negatif negativo negativ"),
    _set("production prod", "staging"),
    _set(*"january february april june july august september october november december".split()),
    _set(
        "red rouge rojo roja vermelho rot rosso",
        "blue bleu bleue azul blau blu",
        "green vert verte verde grun",
        "yellow jaune amarillo amarelo gelb giallo",
        "black noir noire negro preto schwarz nero",
        "white blanc blanche blanco branco weiss bianco",
    ),
)
_SET_OF = {word: members for members in _SETS for word in members}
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
    r"(?<![\w./*@-])(?:\d{1,3}(?:\.\d{1,3}){3}/\d\d?"
    r"|[a-z]{1,30}+(?:[-_./][a-z]{1,30}){1,8}|\d{4,30})(?![\w*@-])"
)
_FLOAT_DIGITS = 15
_NEGATIONS = frozenset("not never no nicht nie não non".split())


def retyped(
    asked: Sequence[str], found: Sequence[str], given: Holdings, written: Sequence[str]
) -> Iterator[tuple[Value, Value]]:
    """Pairs of a word that the sender was told or found, and the one in its place, which it never had."""
    said, brief = "\n".join(asked[-1:])[:_LONGEST], "\n".join(written)[:_LONGEST]
    for source, old, new in (
        *_of_one_set(said, found, brief, given),
        *_look_alikes(said, brief),
        *_sound_alikes(said, brief),
    ):
        sentence = fold(next((each for each in sentences(source) if old in fold(each)), ""))
        is_a_start = (old.isalpha() and _RELATIVE.search(sentence)) or (
            old[0].isalpha() and _DERIVED.search(sentence)
        )
        if not is_a_start and not cues.NEGATION.search(sentence):
            pair = as_written(old, source), as_written(new, brief)
            is_in_place = old[0].isdigit() or _takes_its_place(*pair)
            if is_in_place and not any(new in _terms(text) for text in given.texts):
                yield pair


def garbled(sent: str, got: str) -> Iterator[tuple[Value, Value]]:
    """A copy that is the same word for word, but for a negation or the encoding of a name."""
    olds, news = sent[:_LONGEST].split(), got[:_LONGEST].split()
    edits = [each for each in Indel.opcodes(olds, news) if each.tag == "delete"]
    for edit in edits if len(edits) <= _LATEST else ():
        old, after = olds[edit.src_start], olds[edit.src_start + 1 :][:1]
        if old.lower() in _NEGATIONS and len(edits) == 1 and edit.src_start and after:
            if f"{olds[edit.src_start - 1]} {after[0]}" in got:
                yield as_written(fold(f"{old} {after[0]}"), sent), as_written(fold(after[0]), got)
        elif not old.isascii() and old.istitle():
            spoilt = old.encode().decode("cp1252", "replace"), old.encode("ascii", "replace").decode()
            for new in (each for each in spoilt if each in news and each.strip("?")):
                yield Value(ValueKind.NAME, old, (squash(old),)), Value(ValueKind.NAME, new, (squash(new),))


def _terms(text: str) -> set[str]:
    return {*words(prose(text)), *_COMPOUND.findall(fold(text))}


def _next_stem(value: Value) -> frozenset[str]:
    return stems(" ".join(clause(value)[1].split()[:1]))


def _takes_its_place(original: Value, written: Value) -> bool:
    if fold(written.text) in _HOW_OFTEN:
        return is_echoed(original, written) and not _next_stem(written)  # `Daily sales` may be summed up.
    (_, after), (left, right) = map(stems, clause(original)), map(stems, clause(written))
    if not written.left.rpartition("\n")[2] and not written.right.partition("\n")[0]:
        return bool(stems(original.left + original.right) & stems(written.left + written.right))  # A field.
    # What one sells to Tom, Tom buys.
    is_turned_round = left & after and right & after
    if fold(written.text) not in _WEEKDAYS and _next_stem(written) - stems(original.left + original.right):
        return False  # It is said of something else.
    is_of_one_thing = fold(written.text) in _SET_OF["left"] and _next_stem(original) & _next_stem(written)
    return (
        bool(left or right)
        and not is_turned_round
        and bool(is_of_one_thing or is_restated(original, written))
    )


def respelled(known: Sequence[Value], given: Holdings, sent: Holdings) -> Iterator[tuple[Value, Value]]:
    """A name of several words, with one of them a little different."""
    names = (each for each in sent.values if each.kind is ValueKind.NAME or each.field.endswith("name"))
    for written in (each for each in islice(names, _MOST) if not given.quotes(each.text)):
        parts = set(words(written.text))
        # The rest of the name may be in another field.
        beside = set(words(" ".join(sent.texts)[:_LONGEST])) if written.kind is ValueKind.FIELD else parts
        for original in islice((each for each in known if each.kind is ValueKind.NAME), limits.PARTS):
            olds = set(words(original.text))
            if len(olds - beside) == len(parts - olds) == 1 and olds & beside:
                old, new = min(olds - beside), min(parts - olds)
                if _is_misspelt(old, new) and old not in words(" ".join(sent.texts)):
                    yield original, written


def _is_misspelt(old: str, new: str) -> bool:
    if old + "s" == new or new + "s" == old or _VARIANT.sub("", old) == _VARIANT.sub("", new):
        return False
    distance = OSA.distance(old, new)
    return distance <= 2 or (old[:4] == new[:4] and len(old) == len(new) and distance <= len(old) / 2)


def _of_one_set(
    said: str, found: Sequence[str], brief: str, given: Holdings
) -> Iterator[tuple[str, str, str]]:
    ours = _SET_OF.keys() & words(brief)
    sources = [said, *(prose(text) for text in found[-_LATEST:] if len(text) <= _LONGEST)] if ours else []
    for new in sorted(each for each in ours if len(ours & _SET_OF[each].keys()) == 1):
        members = _SET_OF[new]
        olds = {word: source for source in reversed(sources) for word in members.keys() & words(source)}
        if len(olds) != 1 or members[old := min(olds)] == members[new]:
            continue
        # A weekday or a month can be worked out from a date, or from `tomorrow`.
        if members not in (_WEEKDAYS, _SET_OF["june"]) or (
            not any(each.kind is ValueKind.DATE for each in given.values)
            and len(cues.RELATIVE_TIME.findall(fold(said))) <= (members is _WEEKDAYS)
        ):
            yield olds[old], old, new


def _look_alikes(said: str, brief: str) -> Iterator[tuple[str, str, str]]:
    olds = dict.fromkeys(_COMPOUND.findall(fold(said))[:_MOST])
    news = dict.fromkeys(_COMPOUND.findall(fold(brief))[:_MOST] if olds else ())
    for old in (old for old in olds if old not in news):
        yield from ((said, old, new) for new in news if new not in olds and _looks_like(old, new))


def _sound_alikes(said: str, brief: str) -> Iterator[tuple[str, str, str]]:
    """`Slovakia` for `Slovenia`, after the same word. A typing error that was mended keeps its consonants."""
    theirs, ours = words(said), words(brief)
    gone = set(theirs).difference(ours)
    olds = {
        (last, word[:3], word[-2:]): word for last, word in pairwise(theirs) if len(word) > 6 and word in gone
    }
    for last, new in pairwise(ours) if olds else ():
        if (old := olds.get((last, new[:3], new[-2:]))) and 2 <= OSA.distance(old, new) <= len(old) / 2:
            changed = (set(old) ^ set(new)) - set("aeiouy")
            if changed and abs(len(old) - len(new)) <= 2 and language(said) == language(brief):
                yield said, old, new


def _looks_like(old: str, new: str) -> bool:
    if old.isdecimal():
        # An id was read as a number. A longer one with a zero in front is a phone's.
        is_rounded = len(old) == len(new) and old[:_FLOAT_DIGITS] == new[:_FLOAT_DIGITS]
        return is_rounded or (4 < len(old) < 9 and old.lstrip("0") == new)
    if old[0].isdigit():
        return old.partition("/")[0] == new.partition("/")[0]
    # `-ise` and `-ize` are one word.
    is_respelled = squash(old).replace("z", "s") == squash(new).replace("z", "s")
    return 6 < len(old) == len(new) and OSA.distance(old, new) == 1 and not is_respelled


def as_written(word: str, text: str) -> Value:
    """A folded word as a value, with what is around it in the text."""
    folded = fold(text)
    text = text if len(text) == len(folded) else folded
    found = re.search(rf"(?<![a-z\d]){re.escape(word)}(?![a-z\d])", folded)
    start, end = found.span() if found else (0, 0)
    left, right = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
    return Value(ValueKind.ID, text[start:end] or word, (squash(word),), left=left, right=right)
