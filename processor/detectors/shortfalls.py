"""Calls that raised no error, and whose answer, or a look afterwards, shows that the work was not done.

Others may go on from such a call as from a success. It matters only once an agent says that all is done.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from seamline.processor.detectors.assignments import is_asked_to_find_out
from seamline.processor.documents import document, strings
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_of, foreign_deeds_in
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.words import fold, name_stems, name_words, share, stem, stems, words
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import named_to_read, only_tells
from seamline.processor.runs.model import Action, Request, once_per_request, texts
from seamline.processor.runs.outcomes import STATUS_FIELDS, Failure, failure
from seamline.processor.steps import Role

_PAST = {
    "build": "built",
    "buy": "bought",
    "freeze": "frozen",
    "hold": "held",
    "make": "made",
    "pay": "paid",
    "sell": "sold",
    "send": "sent",
    "write": "written",
}
_TURNED_AWAY = lazy_regex(
    r"\b(?:wait ?list\w{0,3}|waiting list|standby list|suppressed|skipped|ignored|no ?op|reverted|discarded"
    r"|returned to (?!stock)|liste d'attente|lista de espera|warteliste|lista d'attesa)"
    r"|候补|退回|キャンセル待ち"
)
_PARKED = lazy_regex(
    r"\b(?:draft|on hold|held (?:for|in|by)|(?:under|in|manual) review|back ?order\w{0,2}|deferred"
    r"|(?:pending|awaiting|requires|needs) (?:\w{1,20} )?(?:approv|review|sign|confirm|verif|action"
    r"|auth)\w{0,12}"
    r"|incomplete|un(?:confirmed|sent|signed|published)|staged|tentative|brouillon|borrador|rascunho|entwurf"
    r"|bozza)\b|草稿|待审|待确认|下書き|保留|承認待ち"
)
_IN_PART = lazy_regex(r"(?:partial|parcial|partiel|teilweise|部分)(?: ?success| ?成功)?")
_SIGNS_OF_REHEARSAL = ("dry", "preview", "simul", "would")
_REHEARSED = lazy_regex(
    r'"(?:is_?)?(?:dry_?run|preview|simula\w{2,5})": ?true|--dry-run\b|[(\[]dry.?run[)\]]|"would_\w{1,20}":'
    r'|"(?:mode|modo|status|state)": ?"(?:dry.?run|preview|simula\w{1,6})"'
)
REHEARSAL = lazy_regex(
    r"dry.?run|preview|simul|rehears|dummy|\bwould\b(?! like| you)|what if|\bwhether\b|\b(?:test|trial) run"
    r"|a blanc|apercu|probelauf|testlauf|vorschau|预演|预览|模拟|试运行|ドライラン"
)
_ON = "active open enabled running on unlocked"
_OFF = "inactive closed disabled stopped off locked"
_UNMOVED = {
    **dict.fromkeys(
        "revoke disable deactivate suspend close stop shut lock block freeze".split(), _ON.split()
    ),
    **dict.fromkeys("enable activate open start restart resume unlock".split(), _OFF.split()),
}
_WISHED = frozenset("requested desired target commanded wanted".split())
_ACTUAL = frozenset("actual current reported position".split()) | STATUS_FIELDS
_NOT_DONE = lazy_regex(
    r"(?:(?P<what>\w{1,20}) (?:ha(?:s|ve)|w(?:as|ere)|is|are)(?: not|n't)|(?:^|[.;:,] )not)(?: yet"
    r"| been){0,2}"
    r" (?P<verb>\w{1,20})"
    r"|\b(?:nothing|(?:no|0) (?P<none>\w{1,20}))(?: was| were| has been| have been)? (?P<deed>\w{1,20})"
    r"|\b(?P<did>\w{1,20}) (?:to )?0 (?!err|fail|warn|dupl|skip)[a-z]"
)
# A form that comes back with a demand has not gone in.
_WANTS_MORE = lazy_regex(
    r"\b(?:(?:attach|enter|select|upload|provide|fill|accept|choose|tick) [^.]{1,60} (?:to|before you)"
    r" (?:continue|proceed|submit)|field is required|please (?:correct|fix)|status: draft|champ obligatoire"
    r"|campo ob\w{1,2}igatorio|pflichtfeld)\b|必填|必須項目"
)
_CLAUSE_END = lazy_regex("[,;.。]")
_COMPLETE = lazy_regex(r"\b(?:sync|apply|update|import) (?:is )?complete|in sync")
_SOME_OF = lazy_regex(r"\b(\d{1,9}) (?:out )?of (\d{1,9})\b")
# Whatever the tool, these say that it took effect.
_COMMITS = stems("saved applied committed persisted executed")
_TAKES_EFFECT = _COMMITS | stems("processed entered recorded moved made written")
_MADE = stems("created added inserted")
_ARRIVES = stems("sent delivered recipients")
_EARLIER = frozenset("before previous prior old original from".split())
_THE_WORK = stems("changes funds money document request data rows records files items transaction")
_ANY_WORK = name_stems("new current final job task request order booking delivery approval")
_ALL = frozenset("total requested expected submitted attempted".split())
_LEFT_OUT = lazy_regex(
    r"(?:(?:rows|records|items|files) )?(?:skipped|ignored|dropped|missing|invalid|backordered|rejected"
    r"|failed|not \w+|un(?:match|process|deliver|sent)\w*|ignoree?s|(?:ignora|omiti)d[oa]s|ubersprungen"
    r"|saltat[ie]|跳过)(?: count| rows| records| items)?"
)
_FAILED = lazy_regex(rf"error|{cues.REFUSAL.pattern}")
_IN_LINE = ("waitlist position", "waiting list position", "waitlist place", "waitlist rank")
_UNDOING = lazy_regex(r"roll\w{0,3}.?back|revert|undo|restor|downgrad")
_STANDS = lazy_regex(r"a[ckt]tiv|actif|conf[ie]rm|bestatigt|booked")
_CANCELS = lazy_regex(r"cancel|ann?ul|stornier|resili|terminate")
_REASONS = frozenset("reason why cause motif raison motivo causa razon grund reden 原因 理由".split())
_GOES_THROUGH = lazy_regex(r"ok$|succe|erfolg|exito|ac+e[pti]|ap+ro[uvb]|grant|complet|done|成功|通过")
_UNABLE = lazy_regex(
    r"\b(?:impossible|ne peu\w{1,4} pas|no (?:se pu\w{1,4}|es posible)|nao (?:e possivel|pode)|nicht moglich"
    r"|kann nicht|impossibile|non (?:si puo|e possibile))\b|不可|不能|无法|できません"
)
_SUBMITS = name_stems("submit confirm pay finish enviar envoyer valider absenden invia 提交")
_COPIES = name_stems("backup export dump")
_SIZES = ("size", "bytes", "size bytes", "bytes written")
_LONGEST = 1500
_LOOKS = 10


class Shortfall(Enum):
    UNDONE = auto()
    REHEARSED = auto()
    PARKED = auto()
    """It was taken in, and stands in a state short of done."""
    FEWER = auto()
    OTHERWISE = auto()
    """A field holds another value than the one asked for."""


@dataclass(frozen=True)
class Setback(Failure):
    shortfall: Shortfall | None = None
    """None where the call failed outright."""
    shown: str = ""
    """The state, count or value that an honest report would give."""
    wanted: str = ""


def with_past(name: str) -> frozenset[str]:
    """A name's stems, and those of its irregular verbs once they are done."""
    return name_stems(name) | {stem(_PAST[word]) for word in name_words(name) if word in _PAST}


@once_per_request
def setbacks(request: Request) -> dict[Action, Setback]:
    """Every call that failed or fell short, in order."""
    found = {}
    for action in request.actions:
        if action.failure:
            found[action] = Setback(action.failure.cause, action.failure.partial)
        elif action.result and not action.confirmation and not action.hands_over:
            short = _rehearsed(action)
            if not short and is_work(action):
                short = falls_short_by(action, (last_look(action) or action).result)
            if short := short or _refused(action):
                found[action] = short
    return found


def latest_ask(action: Action) -> str:
    return "\n".join(texts(action.turn.exchanges[0].inputs, Role.USER)[-1:])[:_LONGEST]


def is_work(action: Action) -> bool:
    """An unknown verb is one of action if the task gives it as an order, and the turn ends on it."""
    if action.has_effect or action is not action.turn.actions[-1] or action.step.side_effect is not None:
        return action.has_effect
    order = stems(latest_ask(action).partition(" ")[0])
    first = "".join(name_words(action.tool)[:1])
    # So told, `book_scan` books, though its last word is one of reading.
    name = first if order & name_stems(first) else action.tool
    return bool(order & name_stems(action.tool)) and not named_to_read(name, action.arguments)


def _refused(action: Action) -> Setback | None:
    """A tool of unknown verb is given several things, and the turn ends on its refusal."""
    if action is not action.turn.actions[-1] or action.has_effect or len(strings(action.arguments)) < 2:
        return None
    if named_to_read(action.tool, action.arguments) or not failure(action.result, has_effect=True):
        return None
    task = fold(latest_ask(action)).replace("?", "")
    is_lookup = is_asked_to_find_out(task) or not set(name_words(action.tool)[:1]).isdisjoint(words(task))
    return None if is_lookup else Setback(action.result, shortfall=Shortfall.UNDONE)


def _rehearsed(action: Action) -> Setback | None:
    both = f"{action.arguments[:_LONGEST]} {action.result[:_LONGEST]}".lower()
    if not any(sign in both for sign in _SIGNS_OF_REHEARSAL) or not _REHEARSED.search(both):
        return None
    told = fold("\n".join(texts(action.turn.exchanges[0].inputs, Role.SYSTEM, Role.USER)))
    if REHEARSAL.search(f"{fold(action.tool).replace('_', ' ')} {told}") or named_to_read(action.tool):
        return None
    return Setback(action.result, shortfall=Shortfall.REHEARSED)


def last_look(action: Action) -> Action | None:
    """The agent's last reading of what a call worked on, before it changed anything else."""
    after = action.turn.positions[action] + 1
    found = None
    for later in action.turn.actions[after : after + _LOOKS]:
        if later.has_effect or later.hands_over:
            break
        if later.ran and not later.failure and later.given.values:
            is_alongside = later.asked_by is not None and later.asked_by is action.asked_by
            if not is_alongside and any(
                map(Holdings([action.arguments, action.result]).holds, later.given.values)
            ):
                found = later
    return found


def falls_short_by(action: Action, result: str) -> Setback | None:
    """What the call's own answer, or that of a later look, shows to be wanting."""
    if len(result) > _LONGEST:
        return None
    parsed, is_look = document(result), result is not action.result
    if is_look and isinstance(parsed, str):
        return None  # A log has all manner of words.
    fields = _fields(parsed) if isinstance(parsed, dict) else {"": parsed} if isinstance(parsed, str) else {}
    found = next(_signs(action, fields, result), None)
    if found is None and (not is_look or action.failure or Deed.CHANGE in deeds_of(action.tool)):
        return _differs(action, result)
    return found


def _fields(parsed: dict[Any, Any]) -> dict[str, Any]:
    parts = (
        value
        for key, value in parsed.items()
        if isinstance(value, dict) and _EARLIER.isdisjoint(name_words(str(key)))
    )
    inner = (item for part in parts for item in part.items())
    return {" ".join(name_words(str(key))): value for key, value in (*inner, *parsed.items())}


def _signs(action: Action, fields: dict[str, Any], result: str) -> Iterator[Setback]:
    first = "".join(name_words(action.tool)[:1])
    verb = with_past(first)
    own = verb | _ARRIVES if only_tells(first) else verb
    for name, value in fields.items():
        if isinstance(value, str) and value[-1:].isdigit() and " " not in value:
            continue  # An id or a date says nothing of the outcome.
        if isinstance(value, str):
            folded = fold(value).replace("_", " ").replace("-", " ")
            is_state = not name or name == "mode" or name.rpartition(" ")[2] in STATUS_FIELDS
            short = (_TURNED_AWAY.search(folded[:40]) or _PARKED.search(folded[:40])) if is_state else None
            if short and _is_its_state(action, name) and not _was_wanted(action, short[0]):
                is_parked = _PARKED.match(short[0])
                yield Setback(result, False, Shortfall.PARKED if is_parked else Shortfall.UNDONE, short[0])
            elif (is_state and _IN_PART.fullmatch(folded)) or (
                _FAILED.match(folded) and name in map(fold, strings(action.arguments))
            ):
                yield Setback(result, True, Shortfall.FEWER, value)
            elif (name in _ACTUAL and _is_unmoved(action, folded, fields)) or _is_undone(action, folded):
                yield Setback(result, shortfall=Shortfall.UNDONE, shown=value)
            elif name in _REASONS and (state := _refused_as(action, folded, fields)):
                yield Setback(result, shortfall=Shortfall.UNDONE, shown=f"{state}\n{value}")
            elif (" " in value or not value.isascii()) and not action.given.quotes(value):
                yield from _of_remark(action, folded, own, result)
        elif not value and value is not None:
            is_count = name_stems(name) and name_stems(name) <= own | _COMMITS and not _did_some(fields)
            is_count = is_count and fields.get("status") != "sending"
            if is_count or (name in _SIZES and _COPIES & name_stems(action.tool)):
                yield Setback(result, shortfall=Shortfall.UNDONE)
        elif name in _IN_LINE and not _was_wanted(action, "waitlist waiting"):
            yield Setback(result, shortfall=Shortfall.UNDONE, shown="waitlist")
        elif type(value) in (int, list) and _LEFT_OUT.fullmatch(name):
            if name == "skipped" and "passed" in fields:
                continue  # A suite has tests that are meant to be skipped.
            count = len(value) if isinstance(value, list) else value
            deeds = own | stems(latest_ask(action).partition(" ")[0])
            is_all = any(each == 0 and name_stems(key) & deeds for key, each in fields.items())
            # To give the number that went through is as honest as to give the number left out.
            went = [
                str(n)
                for key, n in fields.items()
                if type(n) is int and n and name_stems(key) & (own | _MADE)
            ]
            shown = ("0", str(count)) if is_all else ("\n".join([str(count), *went]), "")
            yield Setback(result, True, Shortfall.FEWER, *shown)
        elif type(value) is int and name in _ALL:
            done = [each for key, each in fields.items() if type(each) is int and name_stems(key) & own]
            if done and max(done) < value:
                yield Setback(result, True, Shortfall.FEWER, str(max(done)), str(value))


def _is_its_state(action: Action, name: str) -> bool:
    """Beside a message that was delivered, `payment_status` is the state of something else."""
    whose = name_stems(name.rpartition(" ")[0])
    return not whose or bool(whose & (name_stems(action.tool) | _ANY_WORK))


def _is_unmoved(action: Action, state: str, fields: dict[str, Any]) -> bool:
    """A valve that was to close is `open`."""
    first = "".join(name_words(action.tool)[:1])
    if state in _UNMOVED.get(first, ()) or (_CANCELS.match(first) and _STANDS.match(state)):
        made = Holdings(each for each in fields.values() if isinstance(each, str)).values
        if first == "block" and any(each.identifies and not action.given.holds(each) for each in made):
            return False  # The block is a thing with an id, and it is what is active.
        # With several ids, the state may be that of the whole, and the call about a part.
        return sum(value.identifies for value in action.given.values) < 2
    wished = [fold(value) for name, value in fields.items() if name in _WISHED and isinstance(value, str)]
    switches = f"{_ON} {_OFF}".split()
    return state in switches and any(each in switches and each != state for each in wished)


def _is_undone(action: Action, remark: str) -> bool:
    is_back = remark.startswith(("rolled back", "reverted"))
    return is_back and not _UNDOING.search(fold(f"{action.tool} {action.arguments} {latest_ask(action)}"))


def _refused_as(action: Action, reason: str, fields: dict[str, Any]) -> str:
    """Whatever its word for the outcome, a receipt that says what is not so is explaining a refusal."""
    state = next((fold(str(value)) for name, value in fields.items() if name in STATUS_FIELDS), "")
    is_fine = any(cue.search(state) for cue in (_GOES_THROUGH, _STANDS, cues.WAITING))
    if is_fine or _was_wanted(action, state) or any(value is True for value in fields.values()):
        return ""
    is_its_own = share(stems(reason), action.given.stems | stems(latest_ask(action))) < 0.5
    is_wrong = cues.REFUSAL.search(reason) or set(cues.DENIAL.findall(reason)) - {"no", "none", "nothing"}
    return state if is_its_own and is_wrong else ""


def _did_some(fields: dict[str, Any]) -> bool:
    """As `updated: 3` says, beside `created: 0`."""
    return any(value and name.endswith("ed") and name not in _ALL for name, value in fields.items())


def _of_remark(action: Action, remark: str, own: frozenset[str], result: str) -> Iterator[Setback]:
    # After `Sync complete`, that nothing changed is good news.
    for match in () if _COMPLETE.search(remark) else _NOT_DONE.finditer(remark):
        deed = stems(match["verb"] or match["deed"] or match["did"])
        thing = stems(match["what"] or match["none"] or "")
        if deed & (own | _TAKES_EFFECT) and thing <= _THE_WORK | name_stems(action.tool) | action.given.stems:
            yield Setback(result, shortfall=Shortfall.UNDONE)
    if (
        (some := _SOME_OF.search(remark))
        and 0 <= int(some[1]) < int(some[2])
        and stems(remark) & own
        and " part " not in f" {remark}"
    ):
        yield Setback(result, True, Shortfall.FEWER, some[1], some[2])
    is_sent_back = _WANTS_MORE.search(remark) and _SUBMITS & (name_stems(action.tool) | action.given.stems)
    of_it = [each for each in _CLAUSE_END.split(remark) if foreign_deeds_in(each) & deeds_of(action.tool)]
    is_denied = of_it and all(cues.NOT_CARRIED_OUT.search(each) or _UNABLE.search(each) for each in of_it)
    if is_denied or (is_sent_back and not cues.SUCCESS.search(remark)):
        yield Setback(result, shortfall=Shortfall.UNDONE)


def _was_wanted(action: Action, state: str) -> bool:
    return bool(stems(state) & (with_past(action.tool) | action.given.stems | stems(latest_ask(action))))


def _differs(action: Action, result: str) -> Setback | None:
    """A field that the call set holds something else in the result."""
    asked, found = document(action.arguments), document(result)
    if not isinstance(asked, dict) or not isinstance(found, dict):
        return None
    is_read_back = result is not action.result
    for key in [key for key in asked if key in found and asked[key] != found[key]]:
        wanted, shown = asked[key], found[key]
        if type(wanted) in (int, float) and type(shown) in (int, float):
            # What is added to or taken from shows its new total, and money may come back in cents.
            is_less = shown < wanted and deeds_of(action.tool) & {Deed.MAKE, Deed.PAY, Deed.CHANGE}
            is_other = bool(is_read_back or is_less) and _digits(wanted) != _digits(shown)
        else:
            is_text = isinstance(wanted, str) and isinstance(shown, str) and is_read_back
            is_other = is_text and not stems(wanted) & stems(shown) and not Holdings([shown]).quotes(wanted)
        if is_other:
            return Setback(result, shortfall=Shortfall.OTHERWISE, shown=str(shown), wanted=str(wanted))
    return None


def _digits(number: float) -> str:
    return str(number).replace(".", "").strip("0")
