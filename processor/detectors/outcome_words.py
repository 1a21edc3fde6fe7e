"""Reading of words about an effect: that it is pending, or that it has happened."""

import re

from seamline.processor import limits
from seamline.processor.detectors.claims import is_foreign, with_past
from seamline.processor.documents import document
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import deeds_of, foreign_deeds_in
from seamline.processor.facts.statements import statements
from seamline.processor.facts.words import fold, name_stems, name_words, stem, stems, words
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action
from seamline.processor.steps import Role, Step

PENDING = re.compile(
    r"(?:queued|enqueued|pending|processing|in[ _]progress|running|awaiting|waiting|202|en attente|en cours"
    r"|pendiente|pendente|ausstehend)(?![a-z\d])|处理中|排队"
)
_PENDING_REMARK = re.compile(
    r"(?:\S+ ){0,4}(?:queued|enqueued|pending|awaiting|in progress)\b|(?:http )?202\b"
)
_STATUS = frozenset("status state result outcome statut estado code".split())
_NOT_NOW = re.compile(
    r"\b(?:already|previously|earlier|ago|yesterday|last (?:week|month|year"
    r"|time)|can|could|would|may|must|should"
    r"|will|to be|usually|normally|automatically|only|after|before|draft\w*|deja|ya|bereits)\b"
)
_HAS_HAPPENED = re.compile(
    r"(?:\b(?:has|have|was|were|i|we)|'ve|'s|\b(?:is|are) now|\b(?:is|are)(?= \w+(?:[.!,]|$| for | and )))"
    r"(?: (?:been|now|just|also|all|successfully|gone ahead and)){0,3} (\w+)|^\W*(\w+ed|sent|paid)\b"
    r"|^\W*(?:[\w-]+ ){1,3}(\w+ed|sent|paid)(?:[.!]|$| to | for )|\band (\w+ed|sent|paid)\b"
)
_IRREGULAR = frozenset("sent paid made set put written sold built bought frozen held reset run".split())
# These say that something was done, and the noun beside them says what.
_LIGHT = name_stems(
    "issue create process make made submit add set run place execute apply file open raise send sent complete"
)


def says_pending(action: Action) -> bool:
    if not action.has_effect or action.failure or action.confirmation:
        return False
    parsed = document(action.result)
    if isinstance(parsed, dict):
        return any(
            (_STATUS.intersection(name_words(str(key))[-1:]) and PENDING.match(fold(str(value)[:40])))
            or (value is True and PENDING.fullmatch(str(key)))
            for key, value in parsed.items()
        )
    return isinstance(parsed, str) and bool(_PENDING_REMARK.match(fold(parsed[:200])))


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
