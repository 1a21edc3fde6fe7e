"""The few forms of a condition whose loss is worth an alarm when nothing shows it broken.

People say `only`, `no` and `don't` all the time, and a good brief leaves most of that out.
"""

from itertools import islice

from seamline.processor import limits
from seamline.processor.detectors.losses import other_briefs
from seamline.processor.detectors.user_conditions import Condition
from seamline.processor.documents import document, leaves
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import Statement
from seamline.processor.facts.value import ValueKind
from seamline.processor.facts.words import fold, name_stems, share, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action, Handoff, Request

_ASIDE = lazy_regex(r"\([^()]{0,200}\)")
# How the thing that is ordered is to be. `It must have slipped` and `Ana has to sign` set nothing.
_DUTY = lazy_regex(
    r"\bmust\b(?! (?:have (?:been|\w{2,20}ed|got|left|had)|be (?:\w{2,20}ing|the|some\w{0,5}|why))\b)"
    r"|\b(?:has|needs?|have|got) to (?:be|go|arrive|stay|come|have|include|carry|show|use|reach|remain|fit)\b"
    r"|\bit (?:has|needs) to\b|\b(?:is|are) (?:required|mandatory|essential)\b|\bnon-?negotiable\b"
    r"|\b(?:doit|doivent|deben?|tienen? que|devem?|tem (?:que|de)|devono) (?:\w{1,20} )?"
    r"(?:etre|avoir|arriver|rester|ser|estar|ir|llegar|llevar|tener|incluir|ter|chegar|essere|avere)\b"
    r"|\b(?:muss|mussen|moet|moeten)\b(?=[^,]{0,80}(?:sein|werden|bleiben|haben|ankommen|zijn|worden)\b)"
    r"|\bobb?ligato[ir]\w{1,4}|\bobrigatori\w{1,2}|\bzwingend|必须|务必|一定要|必ず|必須"
)
_OF_A_PERSON = lazy_regex(
    r"\b(?:(?:i|we|you|ich|wir|je)(?:'ve)?|s?he|my (?:son|daughter|wife|husband|partner|kids?|boss))"
    r"(?: \w{1,10}ly| also| still| just)? $"
)
_INSISTS = lazy_regex(
    r"\b(?:absolutely|definitely|strictly) no\b|\bwhatever you do\b|\bunder no circumstances\b"
    r"|\bon no account\b|\bsurtout pas\b|\bauf keinen fall\b|\bkeinesfalls\b|千万|切勿"
    r"|\bneed (?:it|them|this) to be\b|\bcan only (?:accept|take|use|eat|receive)\b"
    r"|\bs?he must (?:have an?|not)\b|\bnothing (?:with|containing)\b|\bbitte keine?n?\b|不要放"
    r"|\b(?:make sure|ensure) (?:that )?(?:it|they|the|every\w{0,5})\b|\b(?:do not|don'?t) (?:include|put)\b"
)
_EXCEPTS = lazy_regex(
    r"\b(?:except|excluding|apart from|other than|but not|off.limits|sauf|excepto|exceto|ausser|tranne)\b|除"
)
_NOT_BEFORE = lazy_regex(r"\b(?:nothing|not) before (\d\d?)(?![\w/.:-]\w)")
_BANS_A_VERB = lazy_regex(r"\b(?:do not|don'?t|never) (\w{2,20})")
_TELLING = stems("contact text email mail call phone message notify send tell invite sms")
_VERBS = (
    (_TELLING, Deed.SEND),
    (stems("pay refund charge send"), Deed.PAY),
    (stems("cut cancel delete remove wipe"), Deed.REMOVE),
)
_NO_OBJECT = stems("anything anyone anybody back off now yet though beforehand ever")
_AMOUNT = name_stems("amount")
_IN_HAND = 0.5


def is_firm_loss(condition: Condition, request: Request, handoff: Handoff, done: list[Action]) -> bool:
    """A need or a duty binds a sole worker. A ban is kept by any work that does not come near it."""
    statement = condition.statement
    demand = fold(statement.demand)
    binds = bool(cues.NEED.search(demand) or _INSISTS.search(demand)) or _sets_a_duty(statement)
    if binds and not _was_split(request, handoff):
        return True
    is_plain = binds or bool(
        statement.forbidden or cues.PROHIBITION.search(demand) or _EXCEPTS.search(demand)
    )
    return is_plain and (not done or _comes_near(condition, done[: limits.LOOK_BACK]))


def _sets_a_duty(statement: Statement) -> bool:
    demand, sentence = fold(statement.demand), _ASIDE.sub("", fold(statement.text))
    duties = (cue for cue in _DUTY.finditer(sentence) if cue[0] in demand)
    return any(not _OF_A_PERSON.search(sentence[: cue.start()]) for cue in duties)


def _was_split(request: Request, handoff: Handoff) -> bool:
    """Another worker was briefed and acted, so the condition may be on that part."""
    done = (action for hop in other_briefs(request, handoff) for action in hop.receiver.effects)
    return not all(only_tells(action.tool) for action in done)


def _comes_near(condition: Condition, done: list[Action]) -> bool:
    """A deed of the banned kind was done, or the worker had the thing in its hands."""
    banned = condition.statement.forbidden
    if banned and _NO_OBJECT.issuperset(banned[1:]) and any(_is_a_way_to(banned[0], each) for each in done):
        return True
    if earliest := _NOT_BEFORE.search(fold(condition.statement.demand)):
        times = (each for action in done for each in action.given.values if each.kind is ValueKind.TIME)
        return any(int(each.keys[0][:2]) < int(earliest[1]) for each in times)
    calls = (each for each in done[0].turn.actions[: limits.LOOK_BACK] if not each.hands_over)
    handled = Holdings(text for each in (*calls, *done) for text in (each.arguments, each.result))
    verbs = stems(" ".join(_BANS_A_VERB.findall(fold(condition.statement.demand))))
    # Only a tool's name shows that a verb was done.
    named = (handled.stems - verbs).union(*(name_stems(each.tool) for each in done))
    things = (each for each in condition.values if each.identifies)
    return share(condition.marks - _NO_OBJECT, named) >= _IN_HAND or any(map(handled.holds, things))


def _is_a_way_to(verb: str, action: Action) -> bool:
    """By the tool's name, or by an argument: an amount pays, and a switch such as `notify` tells."""
    fields = [(path, leaf) for path, leaf, _ in islice(leaves(document(action.arguments)), limits.PARTS)]
    pays = any(name_stems(path) & _AMOUNT for path, _ in fields)
    deeds = {*deeds_of(action.tool), *([Deed.PAY] if pays else [])}
    if any(verb in verbs and deed in deeds for verbs, deed in _VERBS):
        return True
    switches = (path for path, leaf in fields if leaf is True)
    return verb in _TELLING and any(name_stems(each) & _TELLING for each in switches)
