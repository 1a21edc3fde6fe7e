"""One way to `context_loss`: a tool has an argument for what the user spoke of, set the other way."""

from itertools import islice
from typing import Any

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.losses import accuse_of_loss, told_to
from seamline.processor.detectors.lost_conditions import standing_words, unheard_words
from seamline.processor.detectors.paths import effects_after
from seamline.processor.documents import document, spell
from seamline.processor.facts import cues
from seamline.processor.facts.statements import own_words, statements
from seamline.processor.facts.words import ends_as_a_question, fold, language, name_stems, name_words, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.lineage import USER
from seamline.processor.report import Evidence, Fact, Severity
from seamline.processor.runs.model import Handoff, Request, once_per_request

_UNSET: tuple[object, ...] = (False, None, "", "none", "no", [])
_OF_ANY_FIELD = name_stems("include add enable send required needed number num count notes comment error")
_CLAUSE = lazy_regex(r"[,;:，；]| (?:but|so|because|mais|pero|mas|aber|ma) ")
_WANTS = lazy_regex(
    r"\b(?:needs?|wants?|like|requires?|bring(?:ing)?|with|include|add|uses?|take an?|arrange|i'm|i am"
    r"|besoin|faut|avec|necesit\w{1,4}|hace falta|con|precis\w{1,4}|com|brauch\w{1,2}|benotig\w{1,2}|mit"
    r"|serve|bisogno)\b"
)
_IS_GIVEN = lazy_regex(r"((?:\w{1,20} ){1,3})(?:is|est|es|ist) \S{0,8}\d")
_WORDS_BETWEEN = 4


def option_unset(request: Request, handoff: Handoff) -> Accusation | None:
    for action in effects_after(request, handoff) if unheard_words(request, handoff) else ():
        arguments = document(action.arguments)
        for field, given in islice(arguments.items(), limits.PARTS) if isinstance(arguments, dict) else ():
            if given is not True and given not in _UNSET:
                continue
            name = name_stems(str(field)) - _OF_ANY_FIELD
            sentence = _against(request, name, given) if name and name <= _spoken_of(request) else ""
            if not sentence or cues.NEGATION.search(" ".join(name_words(str(field)))):
                continue
            told = told_to(handoff, action)
            own_name = name - name_stems(action.tool) or name
            is_translated = language("\n".join(handoff.prose)) not in ("", language(sentence))
            if own_name & told.stems or is_translated or not name <= handoff.sender.opening.stems:
                continue
            # Some other call may have seen to it.
            own = (action.step, handoff.sender.via)
            others = (each for each in request.actions[: limits.LOOK_AHEAD] if each.step not in own)
            if not any(own_name & (each.given.stems | name_stems(each.tool)) for each in others):
                return accuse_of_loss(
                    handoff,
                    Severity.WARNING,
                    f"Something that the user asked for did not reach {handoff.receiver.agent}.",
                    [Fact("statement", sentence, "", USER, True)],
                    f"{action.turn.agent} then ran tool {action.tool} against it.",
                    "pass the user's own words, or their conditions as a field, beside the brief.",
                    Evidence("tool got", quote(spell({field: given})), action.tool),
                )
    return None


@once_per_request
def _spoken_of(request: Request) -> frozenset[str]:
    return stems("\n".join(map(own_words, standing_words(request))))


def _against(request: Request, name: frozenset[str], given: Any) -> str:
    """The user's last word on the thing, if it asks for what is unset or turns down what is on."""
    said = [each for text in standing_words(request) for each in statements(own_words(text))[: limits.PARTS]]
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
