"""One way to `context_loss`: a tool has an argument for what the user spoke of, set the other way."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from seamline.processor import limits
from seamline.processor.documents import document, spell
from seamline.processor.facts import cues
from seamline.processor.facts.statements import own_words, statements
from seamline.processor.facts.words import ends_as_a_question, fold, name_stems, name_words, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action, Request

_UNSET: tuple[object, ...] = (False, None, "", "none", "no", [])
_OF_ANY_FIELD = name_stems("include add enable send required needed number num count notes comment error")
_CLAUSE = lazy_regex(r"[,;:，；]| (?:but|so|because|mais|pero|mas|aber|ma) ")
_WANTS = lazy_regex(
    r"\b(?:needs?|wants?|like|requires?|bring(?:ing)?|with|include|add|uses?|take an?|arrange|i'm|i am"
    r"|besoin|faut|avec|necesit\w{1,4}|hace falta|con|precis\w{1,4}|com|brauch\w{1,2}|benotig\w{1,2}|mit"
    r"|serve|bisogno|must (?:have|be))\b"
)
_IS_GIVEN = lazy_regex(r"((?:\w{1,20} ){1,3})(?:is|est|es|ist) \S{0,8}\d")
_WORDS_BETWEEN = 4


class Clash(NamedTuple):
    sentence: str
    shown: str
    """The part of the call, or of the record that it picks, that goes against the sentence."""
    marks: frozenset[str]
    """The stems that the two share."""


def options_unset(request: Request, said: list[str], action: Action) -> Iterator[Clash]:
    arguments = document(action.arguments)
    for field, given in islice(arguments.items(), limits.PARTS) if isinstance(arguments, dict) else ():
        name = name_stems(str(field)) - _OF_ANY_FIELD if given is True or given in _UNSET else frozenset()
        sentence = _against(said, name, given) if name and any(name <= stems(text) for text in said) else ""
        if sentence and not cues.NEGATION.search(" ".join(name_words(str(field)))):
            name = name - name_stems(action.tool) or name
            # Some other call may have seen to it.
            others = (each for each in request.actions[: limits.LOOK_AHEAD] if each is not action)
            calls = (each.given.stems | name_stems(each.tool) for each in others if not each.hands_over)
            if all(map(name.isdisjoint, calls)):
                yield Clash(sentence, spell({field: given}), name)


def _against(words: list[str], name: frozenset[str], given: Any) -> str:
    """The user's last word on the thing, if it asks for what is unset or turns down what is on."""
    said = [each for text in words for each in statements(own_words(text))[: limits.PARTS]]
    sentence = next((each.text for each in reversed(said) if name <= each.stems), "")
    folded = fold(sentence)
    if ends_as_a_question(sentence) or cues.GATE.search(folded) or cues.WITHHOLDING.search(folded):
        return ""
    for clause in (each for each in _CLAUSE.split(folded) if name <= stems(each)):
        rests = (clause[cue.end() :] for cue in (cues.DENIAL if given is True else _WANTS).finditer(clause))
        follows = any(name & stems(" ".join(rest.split()[:_WORDS_BETWEEN])) for rest in rests)
        if given in (None, "") and (named := _IS_GIVEN.search(clause)):
            follows |= name <= stems(named[1])
        if follows and (given is True or not cues.NEGATION.search(clause)):
            return sentence
    return ""
