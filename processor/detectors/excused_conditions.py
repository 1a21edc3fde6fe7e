"""Why a brief may rightly lack a condition: it was waived, applied, met, reworded or for someone else."""

from collections.abc import Iterator
from itertools import chain, dropwhile, islice, pairwise, takewhile
from math import inf

from seamline.processor import limits
from seamline.processor.detectors.closed_times import weekdays
from seamline.processor.detectors.losses import other_briefs
from seamline.processor.detectors.paths import effects
from seamline.processor.detectors.user_conditions import Condition, exceeds, is_given
from seamline.processor.documents import document, leaves, strings
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import statements
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, name_words, share, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import DOING_STEMS
from seamline.processor.runs.model import Action, Handoff, Request, Turn, once_per_request, texts
from seamline.processor.steps import Message, Mode, Role

# Any brief may bring these in without saying anything new.
_OFFICE_WORDS = stems(
    "item product order request task customer client user guest detail note record case issue job new"
)
_HOUR = lazy_regex(r"\b(?:before|after|until) \d\d?$")
_BY = lazy_regex(r"\b(?:by|before|no later than) $")
_YES = lazy_regex(r"(?:ye[sap]h?|sure|ok|okay|fine|alright|oui|d'accord|si|sim|vale|ja)\b|好|可以|はい")
_FILES = name_stems("log note record audit crm")
_SHUTS_OUT = lazy_regex(
    r"\b(?:without|block(?:ed)?|disabled?|exclu[ds]\w{1,4}|avoid\w{0,3}|suppress\w{0,3})\b"
)
_SETS_APART = lazy_regex(
    r"\b(?:except|exclud|apart from|other than|but\b|not\b|can'?t|cannot|off.limits|instead of|all?erg"
    r"|intoler|sauf|exceto|ausser|tranne)|过敏|アレルギー|除|别|避"
)
_DEMANDS_QUIETLY = lazy_regex(
    r"\b(?:verify|confirm(?= that| it)|check that|prove|without|excluding|rather than|apart from|other than"
    r"|verifi\w{1,3}|sauf|hors|excepto|salvo|exceto|ausser|tranne|sans|sin|sem|ohne|senza)\b([^,;.]{1,60})"
)


def is_excused(
    condition: Condition,
    request: Request,
    handoff: Handoff,
    path: list[Turn],
    done: list[Action],
    outcome: Holdings,
) -> bool:
    """For a condition that nothing shows to have been broken."""
    return (
        _was_applied(condition, request, handoff)
        or _was_met(condition, request, handoff, done)
        or _was_proposed(condition, handoff, outcome)
        or _was_judged(condition, handoff)
        or _was_the_senders_to_keep(condition, handoff, path)
        or _may_be_reworded(condition, handoff, outcome)
        or _belongs_elsewhere(condition, request, path, done)
        or bool(_on_its_subject(condition, request, handoff))
        or _is_within_the_hour(condition, handoff)
        or _only_pays_for_a_need(condition, done)
    )


def was_waived(condition: Condition, request: Request, done: list[Action]) -> bool:
    """An agent showed the user something that breaks it, and the user went on."""
    if condition.message in request.said:
        return False
    replayed = request.turns[0].exchanges[0].inputs
    since: tuple[Message, ...] = tuple(dropwhile(lambda each: each.text != condition.message, replayed))
    shown = Holdings(texts(since, Role.ASSISTANT))
    if condition.values:
        taken = Holdings(text for action in done for text in (action.arguments, action.result))
        if any(exceeds(value, condition.values[0]) and taken.holds(value) for value in shown.values):
            return True
    is_ban = bool(condition.statement.forbidden)
    echoes = (
        each.text
        for text in shown.texts
        for each in statements(text)
        if condition.is_in(Holdings([each.text]))
    )
    # An echo that only agrees has the condition's own sign.
    return any(
        cues.FAILURE.search(fold(echo))
        or (
            not condition.values
            and bool((cues.NEGATION if is_ban else cues.DENIAL).search(fold(echo))) != is_ban
        )
        for echo in echoes
    )


def _was_proposed(condition: Condition, handoff: Handoff, outcome: Holdings) -> bool:
    """The sender, knowing it, put a thing of its own to the user, who said yes, and that was done."""
    since = pairwise(dropwhile(lambda each: each.text != condition.message, handoff.sent_by.inputs))
    offers = [put.text for put, reply in since if reply.role is Role.USER and _YES.match(fold(reply.text))]
    done = stems(" ".join(chain.from_iterable(map(strings, outcome.texts))))
    return bool(done & Holdings(offers).stems - stems(condition.message))


def _was_met(condition: Condition, request: Request, handoff: Handoff, done: list[Action]) -> bool:
    """The call, its receipt, or the receiver's own rules or an agent's report has it so anyway."""
    reports = [handoff.receiver.answer, request.turns[0].answer if handoff.mode is Mode.DELEGATE else ""]
    if condition.values:
        return not condition.bans_a_thing and condition.is_in(Holdings(reports))
    spoken = [*texts(handoff.got, Role.SYSTEM), *reports]
    recorded = (text for action in done for text in (action.arguments, action.result))
    stated = islice(chain.from_iterable(map(_stated, chain(recorded, spoken))), limits.PARTS)
    is_against = condition.statement.forbidden or _SETS_APART.search(fold(condition.statement.demand))
    if is_against:
        banned = condition.marks.intersection(condition.statement.forbidden) or condition.marks
        return any(is_denied and share(banned, about) >= 0.5 for about, is_denied in stated)
    return any(not is_denied and share(condition.marks, about) > 0.5 for about, is_denied in stated)


def _stated(text: str) -> Iterator[tuple[frozenset[str], bool]]:
    """The stems of each switch and sentence, and whether it is off or denied."""
    for path, leaf, _ in leaves(document(text)):
        name = " ".join(name_words(path))
        if isinstance(leaf, bool):
            yield stems(name), leaf == _denies(name)
        elif isinstance(leaf, str):
            yield from ((each.stems, _denies(f"{name} {fold(each.text)}")) for each in statements(leaf))


def _denies(folded: str) -> bool:
    return bool(cues.DENIAL.search(folded) or _SHUTS_OUT.search(folded))


def _only_pays_for_a_need(condition: Condition, done: list[Action]) -> bool:
    """An allergy or a wheelchair is nothing to the agent that takes the money."""
    pays = bool(done) and all(deeds_of(each.tool) == {Deed.PAY} for each in done)
    return pays and bool(cues.NEED.search(fold(condition.statement.demand)))


def _was_judged(condition: Condition, handoff: Handoff) -> bool:
    """`Only if it is sound` was the sender's to decide, and it passes on its verdict."""
    is_gate = cues.GATE.search(fold(condition.statement.text))
    return bool(is_gate) and any(cues.ALL_CLEAR.search(fold(text)) for text in handoff.prose)


def _was_the_senders_to_keep(condition: Condition, handoff: Handoff, path: list[Turn]) -> bool:
    """The sender did the work and the receiver only files it, or only the sender has a tool for the deed."""
    if handoff.sender.effects and all(name_stems(each.tool) & _FILES for each in effects(path)):
        return bool(effects(path))
    deed = condition.statement.forbidden[:1]
    return bool(deed) and deed[0] in _deeds([handoff.sender]) - _deeds(path)


def _deeds(turns: list[Turn]) -> set[str]:
    offered = {tool for turn in turns for call in turn.calls[:1] for tool in call.tools_offered}
    return {stem for tool in offered.union(each.tool for each in effects(turns)) for stem in name_stems(tool)}


def was_a_trigger(condition: Condition, request: Request, handoff: Handoff, outcome: Holdings) -> bool:
    """`Undo it if errors pass 2%` sets the worker no limit: the sender waited, and then acted."""
    statement = condition.statement
    if handoff.mode is not Mode.DELEGATE or statement.forbidden or not condition.values:
        return False
    if not cues.HYPOTHETICAL.search(fold(statement.text.partition(condition.values[0].text)[0])):
        return False
    if any(exceeds(value, condition.values[0]) for value in outcome.values):
        return False  # The worker chose the figure, and did not just come upon it.
    later = (turn for turn in request.turns if handoff.sender in (turn, turn.caller))
    return any(action.start > handoff.receiver.end for turn in later for action in turn.effects)


def _was_applied(condition: Condition, request: Request, handoff: Handoff) -> bool:
    """It went into a tool call, or the sender used it to choose among several things."""
    if _shaped_in(request, condition) - {handoff.receiver}:
        return True
    if _looked_into_at(request, condition) < handoff.sent_by.start:
        return True
    if condition.values and cues.UPPER_BOUND.search(fold(condition.statement.demand)):
        looked_up = Holdings(handoff.sender.results[: limits.LOOK_BACK]).values
        if {exceeds(each, condition.values[0]) for each in looked_up} - {None} == {False}:
            return True  # All that the sender had found was within it.
    offers = takewhile(lambda offer: offer[0] < handoff.sent_by.start, _offers(request))
    return any(_was_chosen_from(choices, handoff.sent) for _, choices in offers)


def _was_chosen_from(choices: list[Value], sent: Holdings) -> bool:
    first = sent.holds(choices[0])
    return any(sent.holds(each) != first for each in choices)


@once_per_request
def _offers(request: Request) -> list[tuple[int, list[Value]]]:
    """Each field of which a tool gave several values, and when."""
    found = []
    for action in (action for action in request.actions if not isinstance(document(action.result), str)):
        choices: dict[str, list[Value]] = {}
        for value in values(action.result):
            if value.kind in (ValueKind.ID, ValueKind.NAME, ValueKind.FIELD) and value.field:
                choices.setdefault(value.field, []).append(value)
        found += [(action.start, each) for each in choices.values() if len(each) > 1]
    return found


@once_per_request
def _looked_into_at(request: Request, condition: Condition) -> float:
    """When a tool first gave what the condition turns on."""
    is_gate = cues.GATE.search(fold(condition.statement.text))
    for action in (action for action in request.actions if action.result):
        may_tell = not action.hands_over and not condition.values
        if is_gate or (may_tell and share(condition.marks, stems(action.result)) >= 0.5):
            return action.start
    return inf


@once_per_request
def _shaped_in(request: Request, condition: Condition) -> set[Turn]:
    return {each.turn for each in request.actions if not each.hands_over and _shaped(condition, each)}


def _shaped(condition: Condition, action: Action) -> bool:
    """A field's name may be a word of the condition, while its value comes from the rest of the request."""
    if not condition.is_in(action.given):
        return False
    rest = stems(condition.message) - condition.statement.subject
    fields = leaves(document(action.arguments))
    own = [
        f"{path} {leaf}" for path, leaf, _ in fields if not stems(str(leaf)) or not stems(str(leaf)) <= rest
    ]
    return bool(condition.values) or condition.is_in(Holdings(own))


def _may_be_reworded(condition: Condition, handoff: Handoff, outcome: Holdings) -> bool:
    """The brief makes a demand that no other condition explains, or says something new that was acted on."""
    known = Holdings(texts(handoff.sent_by.inputs))
    if condition.values:
        kinds = {ValueKind.TIME if _HOUR.search(v.left + v.text) else v.kind for v in condition.values}
        return any(v.kind in kinds and not v.spelled and not known.holds(v) for v in handoff.sent.values)
    written = [each for text in handoff.prose for each in statements(text)]
    brief = [
        each
        for each in written
        if each.text != condition.statement.text or handoff.received.quotes(each.text)
    ]
    # Long instructions have a rule on nearly everything, so they explain nothing.
    heard = texts(handoff.sent_by.inputs, Role.USER, Role.ASSISTANT, Role.CALL, Role.RESULT)
    told = [each for text in heard for each in statements(text) if each.text != condition.statement.text]
    others = [each for each in told if each.demand]
    demanded = Holdings(each.demand for each in others)
    novel = frozenset().union(*(each.stems for each in brief)) - known.stems - _OFFICE_WORDS - DOING_STEMS
    clauses = (match for each in brief for match in _DEMANDS_QUIETLY.finditer(fold(each.text)))
    if any(stems(match[1]) & novel for match in clauses):
        return True
    for order in (each for each in brief if each.insists):
        is_another = any(share(order.subject, other.stems) >= 0.5 for other in others)
        if not is_another and not any(map(demanded.holds, order.values)):
            return True
    # `Never Fridays` is rightly passed on as `Monday to Thursday`.
    times = {word for each in brief for word in cues.WHEN.findall(fold(each.text)) if not known.quotes(word)}
    moments = (v for v in handoff.sent.values if v.kind in (ValueKind.DATE, ValueKind.TIME))
    demand = condition.statement.demand
    is_timed = cues.WHEN.search(fold(demand)) or weekdays(demand)
    if is_timed and (times or not all(map(Holdings([condition.message]).holds, moments))):
        return True
    if all(isinstance(document(text), str) for text in outcome.texts):
        return False
    # A search by the new words has applied them as well as a booking would.
    calls = [*outcome.texts, *(each.arguments for each in handoff.receiver.actions[: limits.LOOK_AHEAD])]
    acted_on = frozenset().union(*(each.stems for text in calls for each in statements(text)))
    new = sorted(novel & acted_on - stems(" ".join(texts(handoff.got, Role.SYSTEM))))[: limits.LOOK_BACK]
    return any(len(each) < 4 or not known.quotes(each) for each in new)  # `Mornings` has its own stem.


def _belongs_elsewhere(condition: Condition, request: Request, path: list[Turn], done: list[Action]) -> bool:
    """Another worker was given it. That is a fair split, unless it plainly bears on what was done here."""
    first = request.turns[0].agent
    others = set(request.turns).difference(path)
    holders = [turn for turn in others if turn.agent != first and is_given(request, condition, turn)]
    if any(turn.effects for turn in holders):
        return True
    about = frozenset().union(*(name_stems(value.field) for action in done for value in action.given.values))
    beside = [turn for turn in holders if turn.caller is not None and turn is not path[0].caller]
    return bool(beside) and not condition.statement.subject & about


def went_to_its_worker(condition: Condition, request: Request, handoff: Handoff) -> bool:
    """Another worker was given it and acted. What this one did is not held against it."""
    holders = (hop.receiver for hop in _on_its_subject(condition, request, handoff))
    return any(turn.effects and is_given(request, condition, turn) for turn in holders)


def _is_within_the_hour(condition: Condition, handoff: Handoff) -> bool:
    """The sender chose the times, and all are before the limit."""
    ends = [v for v in condition.values if v.kind is ValueKind.TIME and _BY.search(fold(v.left))]
    times = [each.keys[0] for each in handoff.sent.values if each.kind is ValueKind.TIME] if ends else []
    return bool(times) and max(times) <= ends[0].keys[0]


def _on_its_subject(condition: Condition, request: Request, handoff: Handoff) -> list[Handoff]:
    """The sender's other briefs that its sentence is as much about. One of them may reword it."""
    about = condition.statement.stems
    ours = len(about & handoff.sent.stems)
    return [hop for hop in other_briefs(request, handoff) if len(about & hop.sent.stems) >= max(ours, 1)]
