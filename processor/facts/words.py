"""Words reduced to stems, in any language, without knowing which.

A stem is a word's first five letters after its commonest endings are gone. That is crude, and it errs
towards calling two words the same, which is the quiet side. Scripts without spaces give pairs of
characters instead.
"""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

from seamline.processor.documents import document, leaves
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"

# Possessive, or the engine would keep 100 bytes for each letter of a word, to backtrack to.
_WORD = lazy_regex(rf"[{UNSPACED}]+|(?:[^\W\d_{UNSPACED}]+|[\u0900-\u0dff])++")
_UNSPACED = lazy_regex(f"[{UNSPACED}]")
_CAMEL = lazy_regex(r"(?<=[a-z])(?=[A-Z])")
_ACCENT = lazy_regex("[\u0300-\u036f]")
_NOT_ALPHANUMERIC = lazy_regex(r"[\W_]+")
# It starts with the space, so that the engine skips from one to the next.
_SENTENCE_END = lazy_regex(
    r"\s(?:(?<=[.!?]\s)(?<!\b[A-Z]\.\s)(?<!\b[DM]r\.\s)(?<!\b(?:Ms|St|No|no|Nr|vs)\.\s)(?<!\.[a-z]\.\s)\s*"
    r"|(?<=\n))"
)
_ENDINGS = ("ments", "ment", "ing", "ies", "ied", "ed", "es", "ly", "s", "e", "y")
_STEM_LENGTH = 5
_ASCII_PUNCTUATION = bytes(code for code in range(128) if not chr(code).isalnum())
_LOWER_OR_SPACE = bytes(code if bytes([code]).isalpha() else ord(" ") for code in range(256)).lower()
# A list of all the words of a long text would take ten times its memory.
_PIECE = 50_000

_FUNCTION_WORDS = {
    "en": """a about after again all also am an and any anything are as at be because been before being both
    but by can cannot could did didn do does doesn don each else ever every everything for from get give go
    goes got had has have he hello her here hi him his how i if in into is isn it its just let ll make may me
    might more most much must my need needs never no nor not nothing now of off ok okay on once one only or
    other our out over own please pls re same shall she should so some something still such sure take than
    thank thanks that the their them then there these they thing this those through to too under until up us
    use ve very want wants was wasn way we were what when where which while who why will with without won
    would yes yet you your""",
    "fr": """au aux avec bonjour ce ces cette dans de des doit donc du elle en est et etre faut il ils je la
    le les leur lui ma mais merci mes mon ne nous ou par pas plait pour qu que qui sa sans se ses son sont sur
    tu un une vos votre vous""",
    "es": """al como con de debe del el ella en es esta este favor gracias hay hola la las lo los mi muy no
    para pero por que se ser si sin su sus tiene un una y ya yo""",
    "pt": """ao as com da das de deve do dos ela ele em esta eu foi mas meu minha na nao nas no nos obrigada
    obrigado ola os para por pra que sao sem ser seu sua tem um uma voce""",
    "de": """aber auch auf aus bei bitte danke darf das dass dem den der des die ein eine einem einen einer er
    es fur hallo hat ich im ist kein keine mein meine mit muss nach nicht noch nur oder sie sind soll und
    vom von werden wir wird zu zum zur""",
    "it": """al alla che ciao con da del della deve di gli grazie ho il io la le mia mio nel non per piu sono
    su un una""",
    "nl": """aan als bij dat de een en geen graag het ik is je maar met mijn moet naar niet op te van voor
    wij zijn""",
}
_BY_LANGUAGE = {language: frozenset(words.split()) for language, words in _FUNCTION_WORDS.items()}
FUNCTION_WORDS = frozenset().union(*_BY_LANGUAGE.values())


def fold(text: str) -> str:
    """Lower case, without accents, with plain apostrophes and digits."""
    return text.lower() if text.isascii() else _fold_unicode(text)


@by_text
def _fold_unicode(text: str) -> str:
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare).replace("’", "'")


@by_text
def prose(text: str) -> str:
    """The text itself or, of a document, its field names and scalars with the escapes undone."""
    parsed = document(text)
    if isinstance(parsed, str):
        return text
    return "\n".join(f"{path.rpartition('.')[2]} {leaf}" for path, leaf, _ in leaves(parsed))


@by_text
def squash(text: str) -> str:
    """Letters and digits alone, so that quoting, escaping and layout make no difference."""
    folded = fold(text.replace("\\n", " ").replace("\\t", " "))
    if folded.isascii():
        return folded.encode().translate(None, _ASCII_PUNCTUATION).decode()
    return "".join(
        _NOT_ALPHANUMERIC.sub("", folded[at : at + _PIECE]) for at in range(0, len(folded), _PIECE)
    )


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    for ending in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            word = word.removesuffix(ending)
            break
    if len(word) > 3 and word[-1] == word[-2]:
        word = word[:-1]
    return word[:_STEM_LENGTH]


def words(text: str) -> list[str]:
    if text.isascii():
        return text.encode().translate(_LOWER_OR_SPACE).decode().split()
    return _WORD.findall(fold(text))


def ordered_stems(text: str) -> list[str]:
    return list(_stems_of(words(text)))


def _stems_of(found: Iterable[str]) -> Iterator[str]:
    for word in found:
        if word >= "\u0e00" and _UNSPACED.match(word):
            yield from (word[at : at + 2] for at in range(max(1, len(word) - 1)))
        elif len(word) > 2 and word not in FUNCTION_WORDS:
            yield stem(word[:40])


@by_text
def stems(text: str) -> frozenset[str]:
    """The stems of the words that carry meaning."""
    text = prose(text)
    found = (
        set(words(text)) - FUNCTION_WORDS
        if len(text) < _PIECE
        else {match[0] for match in _WORD.finditer(fold(text))}
    )
    return frozenset(_stems_of(found))


def word_count(found: frozenset[str]) -> float:
    """Pairs of characters overlap, so it takes about three to say what one word does."""
    return sum(1 / 3 if _UNSPACED.match(each) else 1 for each in found)


def name_words(name: str) -> list[str]:
    """`issueRefund`, `issue_refund` and `Issue refund` alike give `issue`, `refund`."""
    return list(_name_words(name))


@by_text
def _name_words(name: str) -> list[str]:
    return words(_CAMEL.sub(" ", name))


@by_text
def name_stems(name: str) -> frozenset[str]:
    return stems(" ".join(name_words(name)))


def sentences(text: str) -> list[str]:
    for stop in () if text.isascii() else "。！？":
        text = text.replace(stop, f"{stop}\n")
    return [part for piece in _SENTENCE_END.split(text) if (part := piece.strip())]


def ends_as_a_question(text: str) -> bool:
    """Also in emphasis, or with the mark of Chinese, Japanese or Arabic."""
    return text.rstrip().rstrip("*_ \n").endswith(("?", "？", "؟"))


def sentence_breaks(text: str) -> int:
    """About as many as `sentences` finds, and far cheaper."""
    return sum(map(text.count, (". ", "! ", "? ", "\n", "\\n", "。", "！", "？")))


def share(part: frozenset[str] | set[str], whole: frozenset[str] | set[str]) -> float:
    """How much of `part` is in `whole`."""
    return len(part & whole) / len(part) if part else 0.0


def likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / len(one | other) if one or other else 1.0


@by_text
def language(text: str) -> str:
    """A language code, a script's name, or empty where the text does not show."""
    found = words(text[:2000])
    foreign = [word for word in found if word >= "\u0250"]
    if sum(map(len, foreign)) * 3 > sum(map(len, found)):
        if any("\u3040" <= letter <= "\u30ff" for word in foreign for letter in word):
            return "ja"
        return unicodedata.name(foreign[0][0], "").partition(" ")[0]
    counts = sorted((sum(map(known.__contains__, found)), code) for code, known in _BY_LANGUAGE.items())
    return counts[-1][1] if counts[-1][0] > counts[-2][0] else ""
