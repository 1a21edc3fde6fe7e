"""One way to `context_loss`: a condition that still stands reaches no agent that acts.

Most conditions that a brief leaves out are rightly left out, so nearly all of this file is reasons to stay
quiet: the condition was withdrawn, reworded, meant for another worker, or already applied.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from math import inf

from seamline.processor import limits
from seamline.processor.detectors.paths import downstream, effects
from seamline.processor.documents import document, leaves
from seamline.processor.facts import cues, units
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import Statement, own_words, statements
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, language, name_stems, share, stems
from seamline.processor.memo import by_text
from seamline.processor.runs.effects import DOING_STEMS, changes_things, only_tells
from seamline.processor.runs.model import Action, Handoff, Request, Turn, once_per_request, texts
from seamline.processor.steps import Mode, Role

_KEPT = 1 / 3
_IN_POLICY = 0.75
_SAME_TOPIC = 0.3
_MOST_CONDITIONS = 30
_MOST_DROPS = 4
# Any brief may bring these in without saying anything new.
_OFFICE_WORDS = stems(
    "item product order request task customer client user guest detail note record case issue job new"
)
# In `do not send a van`, the van is what is forbidden.
_ANY_DOING = stems("send book put pick choose include add touch change alone untouched intact unchanged")


@dataclass(frozen=True, eq=False)
class Condition:
    statement: Statement
    marks: frozenset[str]
    """The stems of its demand that the rest of the request does not use."""
    neighbours: tuple[Statement, ...]
    message: str

    @cached_property
    def values(self) -> list[Value]:
        found = [value for value in self.statement.values if value.kind is not ValueKind.NAME]
        # The 2 of `between 2 and 8 °C` is in any text by chance.
        return [v for v in found if v.unit or not v.amounts or v.amounts[0] > 9] or found

    @property
    def bans_a_thing(self) -> bool:
        return bool(self.statement.forbidden) and any(value.identifies for value in self.values)

    def is_in(self, holdings: Holdings) -> bool:
        is_its_values = (
            not self.statement.forbidden or self.bans_a_thing or any(value.unit for value in self.values)
        )
        if self.values and (is_its_values or any(map(holdings.holds, self.values))):
            return any(map(holdings.holds, self.values))
        return share(self.marks, holdings.stems) >= _KEPT


@dataclass(frozen=True)
class Loss:
    condition: Condition
    handoff: Handoff
    action: Action | None
    """What was done without it."""
    violated: bool


@once_per_request
def standing_words(request: Request) -> list[str]:
    """What the user has said that has been neither acted on nor taken back."""
    found: list[str] = []
    history = set(request.history)
    replayed = request.turns[0].exchanges[0].inputs
    results = {message.call_id: message.text for message in replayed if message.role is Role.RESULT}
    for message in replayed:
        if message.role is Role.USER and message.text in history:
            found = [] if cues.REVISION.search(fold(message.text)) else found
            found.append(message.text)
        elif message.role is Role.CALL and changes_things(
            message.tool, message.text, results.get(message.call_id, "")
        ):
            found = []
    if any(cues.REVISION.search(fold(text)) for text in request.said):
        found = []
    return [*found, *request.said]


def lost_conditions(request: Request) -> Iterator[Loss]:
    hops = [handoff for handoff in request.handoffs if handoff.mode is not Mode.RETURN]
    if not hops or any(handoff.gap for handoff in hops):
        return
    for condition in _conditions(standing_words(request))[:_MOST_CONDITIONS]:
        drops = (
            h
            for h in hops
            if not _is_given(request, condition, h.receiver) and _is_given(request, condition, h.sender)
        )
        judged = (_judge(condition, request, handoff) for handoff in islice(drops, limits.LOOK_AHEAD))
        losses = list(islice(filter(None, judged), _MOST_DROPS))
        yield from sorted(losses, key=_bearing, reverse=True)[:1]


def _bearing(loss: Loss) -> tuple[bool, float, bool]:
    """Of several workers that missed a condition, the one to name is the one whose work it bore on."""
    handled = Holdings(
        text for each in loss.handoff.receiver.actions for text in (each.arguments, each.result)
    )
    did_work = not (loss.action and only_tells(loss.action.tool))
    return loss.violated, share(loss.condition.marks, handled.stems), did_work


def _conditions(messages: list[str]) -> list[Condition]:
    said = [(text, each) for text in messages for each in statements(own_words(text))]
    # What is too far down to be read as a condition counts as ordinary.
    ordinary = {
        stem
        for at, (_, each) in enumerate(said)
        if at > limits.DIFF_FACTS or not each.demand
        for stem in each.stems
    }
    found = []
    for at, (text, each) in enumerate(said[:500]):
        marks = each.subject - ordinary
        replaced = any(
            (other != text and share(marks, later.stems) >= 0.5)
            or (other == text and cues.REVISION.search(fold(later.text)) and marks & later.stems)
            for other, later in said[at + 1 : at + 50]
        )
        if (
            each.demand
            and (marks or each.values)
            and not replaced
            and not cues.WITHHOLDING.search(fold(each.text))
        ):
            near = tuple(
                other
                for source, other in said[max(0, at - 2) : at + 2]
                if source == text and other is not each
            )
            found.append(Condition(each, marks, near, text))
    return found


@once_per_request
def _is_given(request: Request, condition: Condition, turn: Turn) -> bool:
    """Whether an agent had it at any point before it first acted."""
    done = effects([turn])
    steps = [step for step in turn.exchanges if not done or step.start <= done[0].start] or turn.exchanges[:1]
    messages = tuple(dict.fromkeys(message for step in steps for message in step.inputs))
    own = {action.arguments for action in turn.actions if not action.hands_over}
    told = [text for text in texts(messages, Role.USER, Role.ASSISTANT, Role.CALL) if text not in own]
    if condition.message in told or condition.is_in(Holdings(told)):
        return True
    # Instructions and results are full of ordinary words, so it takes more to find it there.
    # An instruction to do the very thing, or a list that has it, is not the prohibition.
    read = _negations if condition.statement.forbidden else statements
    rest = (each for text in texts(messages, Role.SYSTEM, Role.RESULT) for each in read(text))
    if condition.values:
        held = [each.text for each in rest] if condition.bans_a_thing else texts(messages)
        return any(map(Holdings(held).holds, condition.values))
    return any(
        share(condition.marks, each.stems) >= _IN_POLICY and (len(condition.marks) > 1 or each.demand)
        for each in rest
    )


@by_text
def _negations(text: str) -> tuple[Statement, ...]:
    return tuple(each for each in statements(text) if cues.NEGATION.search(fold(each.text)))


def _judge(condition: Condition, request: Request, handoff: Handoff) -> Loss | None:
    path = downstream(request, handoff, inf)
    done = effects(path)
    if any(_is_given(request, condition, turn) for turn in path if not done or turn.start <= done[-1].start):
        return None
    brief = Holdings(texts(handoff.got, Role.USER, Role.ASSISTANT, Role.CALL))
    outcome = Holdings([action.arguments for action in done] or [path[-1].answer])
    languages = language(condition.message), language("\n".join(brief.texts))
    is_translated = all(languages) and languages[0] != languages[1]
    violated = _is_violated(condition, outcome, brief, done)
    if (
        violated is False
        or (is_translated and not condition.values)
        or (condition.statement.is_implied and not violated)
    ):
        return None
    if _was_a_trigger(condition, request, handoff, outcome):
        return None
    is_related = violated and stems(condition.message) - condition.statement.subject & brief.stems
    if not is_related and not _is_on_topic(condition, brief, is_translated):
        return None
    if not done and not (handoff.mode is Mode.TRANSFER and (violated or _only_routes(request, handoff))):
        return None
    is_excused = not violated and (
        _was_applied(condition, request, handoff)
        or _may_be_reworded(condition, handoff, outcome)
        or _belongs_elsewhere(condition, request, path, done)
    )
    return None if is_excused else Loss(condition, handoff, done[0] if done else None, bool(violated))


def _was_a_trigger(condition: Condition, request: Request, handoff: Handoff, outcome: Holdings) -> bool:
    """`Undo it if errors pass 2%` sets the worker no limit: the sender waited, and then acted."""
    statement = condition.statement
    if handoff.mode is not Mode.DELEGATE or statement.forbidden or not condition.values:
        return False
    if not cues.HYPOTHETICAL.search(fold(statement.text.partition(condition.values[0].text)[0])):
        return False
    if any(_exceeds(value, condition.values[0]) for value in outcome.values):
        return False  # The worker chose the figure, and did not just come upon it.
    later = (turn for turn in request.turns if handoff.sender in (turn, turn.caller))
    return any(action.start > handoff.receiver.end for turn in later for action in turn.effects)


def _was_applied(condition: Condition, request: Request, handoff: Handoff) -> bool:
    """It went into a tool call, or the sender used it to choose among several things."""
    if _shaped_in(request, condition) - {handoff.receiver}:
        return True
    if _looked_into_at(request, condition) < handoff.sent_by.start:
        return True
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


def _is_on_topic(condition: Condition, brief: Holdings, is_translated: bool) -> bool:
    """Whether the work that the condition was set on went this way."""
    around = (condition.statement, *condition.neighbours)
    if not is_translated and any(
        share(each.stems - condition.marks, brief.stems) >= _SAME_TOPIC for each in around
    ):
        return True
    nearby = Holdings(each.text for each in around).values
    return any(
        brief.holds(value) for value in nearby if value.kind is not ValueKind.NUMBER or value.amounts[0] > 9
    )


def _is_violated(condition: Condition, outcome: Holdings, brief: Holdings, done: list[Action]) -> bool | None:
    """True or False where what was done shows it, and None where it does not."""
    if (
        done
        and condition.bans_a_thing
        and any(v.identifies and outcome.holds(v) and not brief.holds(v) for v in condition.values)
    ):
        return True
    demand = fold(condition.statement.demand)
    limits = [value for value in condition.values if value.kind in (ValueKind.NUMBER, ValueKind.DATE)]
    if limits and cues.UPPER_BOUND.search(demand):
        results = Holdings(action.result for action in done)
        over = [_exceeds(value, limits[0]) for value in outcome.values + results.values]
        if limits[0].kind is ValueKind.DATE and False in over:
            return False  # Other dates, such as an expiry, may well be later.
        return True if True in over else False if False in over else None
    banned = [each for each in condition.statement.forbidden if each in condition.marks]
    banned = [each for each in banned if each not in _ANY_DOING] or banned
    forbidden = set(banned)
    said = [
        each
        for text in outcome.texts
        for each in statements(text)
        if not cues.NEGATION.search(fold(each.text))
    ]
    if forbidden and any(share(forbidden, each.stems) >= _IN_POLICY for each in said):
        return True
    if done and any(banned[0] in each.stems - brief.stems for each in said if banned):
        return True  # The receiver came upon the very thing by itself, and acted on it.
    reported = Holdings(
        action.result for action in done if not cues.NEGATION.search(fold(action.result[:2000]))
    )
    acted = frozenset().union(*(each.stems for each in said), *(name_stems(action.tool) for action in done))
    if len(forbidden) > 1 and forbidden & acted and forbidden <= acted | reported.stems:
        return True
    if not condition.statement.forbidden and _is_filled_otherwise(condition, outcome, brief):
        return True
    alternatives = [
        each for each in condition.neighbours if each.insists or cues.REVISION.search(fold(each.text))
    ]
    if forbidden and any(share(each.subject or each.stems, brief.stems) >= 0.5 for each in alternatives):
        return False  # It was the other side of a requirement that did arrive.
    return None


def _is_filled_otherwise(condition: Condition, outcome: Holdings, brief: Holdings) -> bool:
    """A tool has an argument for the very thing demanded, and got something that no one asked for."""
    for value in outcome.values:
        slot = name_stems(value.field.rpartition(".")[2])
        is_for_it = bool(slot) and slot <= condition.marks and value.kind is ValueKind.FIELD
        if (
            is_for_it
            and value.text not in ("true", "false")
            and not stems(value.text) & (condition.statement.stems | brief.stems)
        ):
            return bool(condition.marks - slot)
    return False


def _exceeds(value: Value, limit: Value) -> bool | None:
    if value.kind is not limit.kind:
        return None
    if value.kind is ValueKind.DATE:
        return (value.year or limit.year, value.keys[0]) > (limit.year or value.year, limit.keys[0])
    priced = (
        units.is_money(limit.unit)
        and not value.unit
        and bool(value.label & name_stems("price total amount cost fare"))
    )
    alike = (
        priced
        or (value.unit and units.agree(value.unit, limit.unit) and limit.unit)
        or value.label & limit.label
    )
    return value.amounts[0] > limit.amounts[0] if alike else None


def _may_be_reworded(condition: Condition, handoff: Handoff, outcome: Holdings) -> bool:
    """The brief makes a demand that no other condition explains, or says something new that was acted on."""
    known = Holdings(texts(handoff.sent_by.inputs))
    if kinds := {value.kind for value in condition.values}:
        return any(v.kind in kinds and not v.spelled and not known.holds(v) for v in handoff.sent.values)
    written = [each for text in handoff.prose for each in statements(text)]
    brief = [
        each
        for each in written
        if each.text != condition.statement.text or handoff.received.quotes(each.text)
    ]
    told = [
        each for text in known.texts for each in statements(text) if each.text != condition.statement.text
    ]
    others = [each for each in told if each.demand]
    demanded = Holdings(each.demand for each in others)
    for demand in (each for each in brief if each.insists):
        is_another = any(share(demand.subject, other.stems) >= 0.5 for other in others)
        if not is_another and not any(map(demanded.holds, demand.values)):
            return True
    # `Never Fridays` is rightly passed on as `Monday to Thursday`.
    times = {word for each in brief for word in cues.WHEN.findall(fold(each.text)) if not known.quotes(word)}
    if times and cues.WHEN.search(fold(condition.statement.demand)):
        return True
    if all(isinstance(document(text), str) for text in outcome.texts):
        return False
    novel = frozenset().union(*(each.stems for each in brief)) - known.stems - _OFFICE_WORDS - DOING_STEMS
    acted_on = frozenset().union(*(each.stems for text in outcome.texts for each in statements(text)))
    return bool(novel & acted_on - stems(" ".join(texts(handoff.got, Role.SYSTEM))))


def _only_routes(request: Request, handoff: Handoff) -> bool:
    """Whether the sender passed the request on with no work that a condition could have shaped."""
    worked = any(not action.hands_over for action in request.actions if action.start < handoff.sent_by.start)
    return handoff.action is not None and not worked


def _belongs_elsewhere(condition: Condition, request: Request, path: list[Turn], done: list[Action]) -> bool:
    """Another worker was given it. That is a fair split, unless it plainly bears on what was done here."""
    first = request.turns[0].agent
    others = set(request.turns).difference(path)
    holders = [turn for turn in others if turn.agent != first and _is_given(request, condition, turn)]
    if any(turn.effects for turn in holders):
        return True
    about = frozenset().union(*(name_stems(value.field) for action in done for value in action.given.values))
    beside = [turn for turn in holders if turn.caller is not None and turn is not path[0].caller]
    return bool(beside) and not condition.statement.subject & about
