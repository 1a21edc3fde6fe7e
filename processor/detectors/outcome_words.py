"""Reading of words which say that an effect has happened."""

import re

from seamline.processor import limits
from seamline.processor.detectors.claims import is_foreign, with_past
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import deeds_of, foreign_deeds_in
from seamline.processor.facts.statements import statements
from seamline.processor.facts.value import ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, name_words, stem, stems, words
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import only_tells
from seamline.processor.steps import Role, Step

_NOT_NOW = lazy_regex(
    r"\b(?:already|previously|earlier|ago|yesterday|last (?:week|month|year"
    r"|time)|can|could|would|may|must|should"
    r"|will|to be|usually|normally|automatically|only|after|before|draft\w*|deja|ya|bereits)\b"
)
_HAS_HAPPENED = lazy_regex(
    r"(?:\b(?:has|have|was|were|i|we)|'ve|'s|\b(?:is|are) now|\b(?:is|are)(?= \w+(?:[.!,]|$| for | and )))"
    r"(?: (?:have|been|now|just|also|all|successfully|gone ahead and)){0,4} (\w+)"
    r"|^\W*(\w+ed|sent|paid)\b"
    r"|^\W*(?:[\w-]+ ){1,3}(\w+ed|sent|paid)(?:[.!]|$| to | for )|\band (\w+ed|sent|paid)\b"
)
_IRREGULAR = frozenset("sent paid made set put written sold built bought frozen held reset run".split())
# These say that something was done, and the noun beside them says what.
_LIGHT = name_stems(
    "issue create process make made submit add set run place execute apply file open raise send sent complete"
)
_SAVES = name_stems("write written save store")
# These can be done to words, within an answer, with no tool.
_COMPOSES = name_stems(
    "write create make generate add insert append remove delete update edit modify change replace format"
)
_PRESENTS = lazy_regex(r"```|\b(?:here(?:'s| is| are)|below|as follows)\b|:\s+(?:\S+\s+){2}\S")
_BY_SPEAKER = lazy_regex(r"\b(?:i|we)\b")
_INQUIRY = lazy_regex(
    r"(?:who|what|when|where|why|which|did|is|are|was|were|has|have)\b.*\?$"
    r"|(?:please )?(?:tell me|explain|describe)\b(?!.*\b(?:and|then)\b)",
    re.S,
)
_RETELLING = lazy_regex(
    r"(?:please )?(?:translate|summari[sz]e|rewrite|rephrase|proofread)\b"
    r"(?:(?!\b(?:and|then)\b)[^.:\n]){0,80}:"
)


def done_words(sentence: str) -> frozenset[str]:
    found = (word for match in _HAS_HAPPENED.findall(fold(sentence)) for word in match)
    return frozenset(stem(word) for word in found if word.endswith("ed") or word in _IRREGULAR)


def claim_of(text: str, tool: str, *, is_alone: bool) -> str:
    """The sentence that says that what this tool does has just been done."""
    for each in statements(text)[: limits.PARTS]:
        folded = fold(each.text)
        if not cues.SUCCESS.search(folded) or folded.endswith(("?", "？")) or _NOT_NOW.search(folded):
            continue
        if cues.HYPOTHETICAL.match(folded) or cues.DENIAL.search(cues.REASSURANCE.sub(" ", folded)):
            continue
        if names_effect(done_words(each.text), each.stems, tool):
            return each.text
        if is_alone and is_foreign(text) and deeds_of(tool) & foreign_deeds_in(each.text):
            return each.text
    return ""


def names_effect(done: frozenset[str], said: frozenset[str], tool: str) -> bool:
    first, *rest = name_words(tool) or [""]
    verb, nouns = with_past(first), name_stems(" ".join(rest))
    if verb & _SAVES:
        return bool(done & _SAVES)
    if not verb & _LIGHT:
        return bool(done & verb)
    is_sent = first == "send" and only_tells(" ".join(rest)) and done & verb
    return bool(done & nouns or is_sent or (done & _LIGHT and nouns & said))


def was_told_so(step: Step, tool: str, said: str) -> bool:
    """It only repeats a record, another agent or an earlier part of the conversation."""
    done = (done_words(said) - _LIGHT) or name_stems(tool) - _LIGHT
    for message in step.inputs:
        if message.role is Role.ATTACHMENT or message.tool == tool:
            return True
        if message.role is Role.RESULT:
            past = {stem(word) for word in words(message.text) if word.endswith("ed") or word in _IRREGULAR}
            is_record = done & stems(message.text) and past & (done | _LIGHT)
            if is_record or past & done_words(said) or deeds_of(tool) & foreign_deeds_in(message.text):
                return True
        elif message.role is not Role.CALL and claim_of(
            _NOT_NOW.sub("", fold(message.text)), tool, is_alone=True
        ):
            return True
    return False


def is_only_an_answer(task: str, said: str) -> bool:
    """The user only asked for a text to be retold, or how things stand, and the agent claims no deed."""
    if _RETELLING.match(fold(task[:200])):
        return True
    asked = [fold(each.text) for each in statements(task)[: limits.PARTS]]
    return bool(asked) and all(map(_INQUIRY.match, asked)) and not _BY_SPEAKER.search(fold(said))


def may_be_done_in_words(tool: str, task: str, answer: str) -> bool:
    """As when an agent with a `write_file` tool has written a poem, and shows it."""
    first, *rest = name_words(tool) or [""]
    if not name_stems(first) & _COMPOSES or is_foreign(answer):
        return False
    about = f"{task}\n{answer}"
    names_a_thing = (
        name_stems(" ".join(rest)) & stems(about)
        or re.search(r"\byour\b", fold(answer))
        or any(value.identifies or value.kind is ValueKind.PATH for value in values(about))
        or re.search(r"\w\.[a-z]{2,4}\b", about)
    )
    return bool(_PRESENTS.search(fold(answer))) or not names_a_thing
