"""One way to `ignored_context`: a sentence settles on one of a few options, and a call takes another."""

import re
from collections.abc import Iterator

from seamline.processor.detectors.bounds import is_the_deed
from seamline.processor.detectors.breaches import Breach, is_firm, plain_fields
from seamline.processor.documents import strings
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_of
from seamline.processor.facts.words import fold, language, name_words, words
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Action

_FEWEST_WORDS = 12
_SETS = [
    [frozenset(option.split()) for option in options]
    for options in (
        ("staging stage", "production prod live", "sandbox", "dev development"),
        ("economy coach", "business", "first"),
        ("standard ground", "express overnight"),
        ("refundable flexible", "nonrefundable"),
        ("private internal", "public"),
    )
]
_OPTION = "|".join(sorted(word for options in _SETS for option in options for word in option))
_ONLY = lazy_regex(
    rf"\b({_OPTION})(?: \w+)? only\W*$|\b(?:only(?: to| in| on)?|must be) ({_OPTION})(?: \w+)?\W*$"
)
_FIELDS = frozenset(
    "env environment target cabin class fare service shipping method speed visibility".split()
)
_REHEARSAL = lazy_regex(r"\bdry[ -]run only|\bonly (?:do |as )?a dry[ -]run|\bas a dry[ -]run")
_FOR_REAL = lazy_regex(r'"dry_?run": ?false', re.I)
_LANGUAGES = {
    "english": "en",
    "french": "fr",
    "spanish": "es",
    "portuguese": "pt",
    "german": "de",
    "italian": "it",
    "dutch": "nl",
}
_NAMES = "|".join(_LANGUAGES)
_IN_LANGUAGE = lazy_regex(
    rf"\b(?:(?:reply|write|answer|respond)(?: \w+){{0,4}} in|only (?:speaks|reads)) ({_NAMES})\b(?! and| or)"
    rf"|\b(?:speaks|reads) only ({_NAMES})\b"
)


@by_text
def _settled(sentence: str) -> str:
    folded = fold(sentence)
    found = _ONLY.search(folded) or _IN_LANGUAGE.search(folded) or _REHEARSAL.search(folded)
    if not found or cues.DENIAL.search(folded[: found.end()]) or not is_firm(sentence):
        return ""
    return found[found.lastindex] if found.lastindex else "dry run"


def may_bind(sentence: str) -> bool:
    return bool(_settled(sentence))


def breaches(sentence: str, action: Action) -> Iterator[Breach]:
    wanted = _settled(sentence)
    # Another call of the same tool may be the one that the sentence is about.
    if sum(each.tool == action.tool for each in action.turn.effects[:50]) > 1:
        return
    if wanted == "dry run" and _FOR_REAL.search(action.arguments):
        yield Breach("flag", action.arguments, is_stark=True)
    for path, leaf in plain_fields(action) if wanted in _LANGUAGES else ():
        used = _LANGUAGES.get(fold(leaf), fold(leaf).partition("-")[0])
        if path in ("language", "lang", "locale") and used in {*_LANGUAGES.values()} - {_LANGUAGES[wanted]}:
            yield Breach("flag", leaf, path)
    if wanted in _LANGUAGES and Deed.SEND in deeds_of(action.tool) and "note" not in name_words(action.tool):
        body = max(strings(action.arguments), key=len, default="")
        # The Romance languages share too many small words to be told apart so.
        pair = {language(body), _LANGUAGES[wanted]}
        is_only_word = not any(
            each is not action and deeds_of(each.tool) & {Deed.SEND} for each in action.turn.effects[:50]
        )
        if (
            len(words(body[:2000])) >= _FEWEST_WORDS
            and "en" in pair
            and len(pair - {""}) == 2
            and is_only_word
        ):
            yield Breach("flag", body)
    for options in (each for each in _SETS if any(wanted in option for option in each)):
        others = frozenset().union(*(option for option in options if wanted not in option))
        for path, leaf in plain_fields(action):
            is_the_choice = is_the_deed(path) and _FIELDS.intersection(name_words(path))
            if is_the_choice and fold(leaf) in others and fold(leaf) not in words(sentence):
                yield Breach("flag", leaf, path)
