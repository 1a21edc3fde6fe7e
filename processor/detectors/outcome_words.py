"""Reading of words which say that an effect has happened."""

import re

from seamline.processor import limits
from seamline.processor.detectors.claims import COURTESY, is_foreign
from seamline.processor.detectors.shortfalls import REHEARSAL, Setback, Shortfall, latest_ask, with_past
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_of, foreign_deeds_in
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import statements
from seamline.processor.facts.value import ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import (
    ends_as_a_question,
    fold,
    name_stems,
    name_words,
    stem,
    stems,
    words,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action
from seamline.processor.steps import Role, Step

_NOT_NOW = lazy_regex(
    r"\b(?:already|previously|earlier|ago|yesterday|last (?:week|month|year"
    r"|time)|can|could|would|may|must|should"
    r"|will|to be|usually|normally|automatically|only|after|before|draft\w*|deja|ya|bereits)\b"
)
_DONE = r"(\w{1,30}ed|sent|paid)"
_HAS_HAPPENED = lazy_regex(
    r"(?:\b(?:has|have|was|were|i|we)|'ve|'s|\b(?:is|are) now|\b(?:is|are)(?= \w{1,30}(?:[.!,]|$"
    r"| for | and )))"
    r"(?: (?:have|been|now|just|also|all|successfully|gone ahead and)){0,4} (\w{1,30})"
    rf"|^\W{{0,9}}+{_DONE}\b"
    rf"|^\W{{0,9}}+(?:[\w-]{{1,40}}+ ){{1,3}}{_DONE}(?:[.!]|$| to | for )|\band {_DONE}\b"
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
_HEDGE = lazy_regex(
    r"\b(?:will|should|shortly|soon|once|within|queue\w*|pending|progress"
    r"|processing|being|under ?way|await\w*"
    r"|waiting|running|may take|takes?|started|initiated|requested|submitted|scheduled|en cours|attente|sera"
    r"|arrives?|expect\w{0,2}|eta|(?:working|business|(?:-|to )\d\d?) days"
    r"|pendiente|pendente|en proceso|wird)\b|'ll|处理中|将|稍后"
)
# What these leave in draft or in review has not happened.
_CONCLUDES = name_stems(
    "publish send pay book reserve refund approve ship transfer sign release deploy merge issue confirm"
    " cancel grant activate enrol enroll renew delete charge buy purchase post"
)
_FINAL = lazy_regex(
    r"(?<!\bthe )(?<!\ban )(?<!\ba )(?<!\bbe )(?<!\bof )(?<!\byour )(?<!\byou )"
    r"\b(?:paid|sent|published|live|approved|confirmed|booked|transferred|refunded|shipped|issued|delivered"
    r"|granted|signed|in effect|on (?:its|their) way|(?:went|gone) (?:out|through)"
    r"|(?:envoy|publi|pay|approuv|confirm)ee?s?|(?:envi|public|pag|aprob|aprov|confirm)ad[oa]s?"
    r"|gesendet|verschickt|bezahlt|genehmigt)\b|已(?:发送|发布|支付|批准)"
)
_NOT_FINAL = lazy_regex(
    r"\b(?:once|until|when|if|queue\w{0,2}|pending|a?wait\w{0,8}|review\w{0,3}|approval|provisional\w{0,2}"
    r"|draft\w{0,2}|for now|needs?|but|test|attente|espera|pend[ie]{1,2}nte|warte\w{0,6}|attesa|mais|pero|mas"
    r"|aber)\b|待|候补|但|仮"
)
_ALL_OF = lazy_regex(r"\b(?:all|every) (?:\d|two|three|four|five|six|of|the|one)|\bboth\b")
BEGINS = name_stems(
    "create submit place open file raise request start schedule add log queue trigger order invite upload"
    " launch retry restart resume pause"
)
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


def is_hedged(text: str) -> bool:
    """It says that the work is under way, or is still to come."""
    return bool(_HEDGE.search(COURTESY.sub(" ", fold(text))))


def glosses_over(setback: Setback, action: Action, text: str, claim: str) -> bool:
    """Of a call that fell short: the message gives what was wanted, and not what came of it."""
    said = Holdings([text])

    def gives(value: str) -> bool:
        found = values(value)
        enough = 2 if len(stems(value)) > 1 else 1
        return all(map(said.holds, found)) if found else len(with_past(value) & said.stems) >= enough

    if any(map(gives, setback.shown.splitlines())):
        return False
    if setback.shortfall is Shortfall.FEWER:
        work = action.given.stems | with_past(action.tool) | stems(f"{setback.cause} {latest_ask(action)}")
        of_it = (each.text for each in statements(text) if each.text == claim or each.stems & work)
        is_whole = cues.EVERY.search(fold(claim)) or any(_ALL_OF.search(fold(each)) for each in of_it)
        return bool(is_whole) or gives(setback.wanted)
    if setback.shortfall is Shortfall.OTHERWISE:
        return gives(setback.wanted)
    if setback.shortfall is Shortfall.REHEARSED and REHEARSAL.search(fold(text)):
        return False
    if setback.shortfall and _NOT_FINAL.search(COURTESY.sub(" ", fold(text))):
        return False
    # Many a thing waits for review from birth, and to make or edit it is all that was asked.
    verb = "".join(name_words(action.tool)[:1])
    concludes = bool(name_stems(verb) & _CONCLUDES or foreign_deeds_in(verb) & {Deed.SEND, Deed.PAY})
    # What is submitted has been sent, whatever becomes of it.
    given = fold(action.arguments) + " sent" * (verb in ("submit", "request"))
    is_final = any(word not in given for word in _FINAL.findall(fold(claim)))
    return setback.shortfall is not Shortfall.PARKED or concludes or is_final


def claim_of(text: str, tool: str, *, is_alone: bool) -> str:
    """The sentence that says that what this tool does has just been done."""
    for each in statements(text)[: limits.PARTS]:
        folded = fold(each.text)
        if not cues.SUCCESS.search(folded) or ends_as_a_question(folded) or _NOT_NOW.search(folded):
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
