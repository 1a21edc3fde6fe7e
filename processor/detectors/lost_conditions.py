"""One way to `context_loss`: a condition that still stands reaches no agent that acts.

Most conditions that a brief leaves out are rightly left out, so a drop counts only if the work that it was
set on went this way, and it was broken. Short of that, there must be a sign that it mattered
(`discretion.py`), and none of the excuses in `excused_conditions.py` may hold. It is then an alarm only
in one of the forms of `firm_conditions.py`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, islice
from math import inf

from seamline.processor import limits
from seamline.processor.detectors.chosen import chosen_records
from seamline.processor.detectors.discretion import OBLIGES, could_have_mattered, obliges
from seamline.processor.detectors.excused_conditions import (
    is_excused,
    was_a_trigger,
    was_waived,
    went_to_its_worker,
)
from seamline.processor.detectors.firm_conditions import is_firm_loss
from seamline.processor.detectors.loose_talk import has_lapsed, may_set_nothing, only_complains, takes_back
from seamline.processor.detectors.losses import is_translated, may_name_a_choice, only_quotes, work_of
from seamline.processor.detectors.paths import downstream
from seamline.processor.detectors.user_conditions import (
    IN_POLICY,
    Condition,
    conditions_in,
    exceeds,
    is_given,
)
from seamline.processor.documents import document, leaves
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import statements
from seamline.processor.facts.units import is_money
from seamline.processor.facts.value import ValueKind
from seamline.processor.facts.words import ends_as_a_question, fold, name_stems, name_words, share, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import changes_things, only_tells
from seamline.processor.runs.model import Action, Handoff, Request, once_per_request, texts
from seamline.processor.steps import Mode, Role

_SAME_TOPIC = 0.3
_MOST_CONDITIONS = 30
_MOST_DROPS = 4
_FOR_EACH = lazy_regex(r" (?:each|apiece|per|a head|par|por|pro|je|cada)\b")
_PRICES = stems("price cost fare rate amount")
# In `do not send a van`, the van is what is forbidden.
_ANY_DOING = stems("send book put pick choose include add touch change alone untouched intact unchanged")
_NOT_CHARGED = name_stems("balance limit remaining available previous old original list saved")


@dataclass(frozen=True)
class Loss:
    condition: Condition
    handoff: Handoff
    action: Action | None
    """What was done without it."""
    violated: bool
    is_firm: bool
    """It was broken, or is plain enough for an alarm without that."""


@once_per_request
def standing_words(request: Request) -> list[str]:
    """What the user has said that has been neither acted on nor taken back."""
    found: list[str] = []
    history = set(request.history)
    replayed = request.turns[0].exchanges[0].inputs
    results = {message.call_id: message.text for message in replayed if message.role is Role.RESULT}
    reply, has_looked = "", False
    for message in replayed:
        if message.role is Role.USER and message.text in history:
            found = [] if found and takes_back(message.text, reply, has_looked) else found
            found.append(message.text)
        elif message.role is Role.CALL:
            has_looked = True
            if changes_things(message.tool, message.text, results.get(message.call_id, "")):
                found = []
        elif message.role is Role.ASSISTANT:
            reply = message.text
    if found and any(takes_back(text, reply, has_looked) for text in request.said):
        found = []
    return [*found, *request.said]


@once_per_request
def unheard_words(request: Request, handoff: Handoff) -> list[str]:
    """The user's standing messages that the receiver did not get word for word."""
    got = set(texts(handoff.got))
    return [text for text in standing_words(request)[-limits.LOOK_BACK :] if text not in got]


def lost_conditions(request: Request) -> Iterator[Loss]:
    hops = [handoff for handoff in request.handoffs if handoff.mode is not Mode.RETURN]
    if any(hop.gap for hop in hops) or not any(unheard_words(request, hop) for hop in hops):
        return
    if not any(_hands_over_for_good(request, hop) or work_of([hop.receiver]) for hop in hops):
        return
    for condition, made in islice(_conditions(request, hops), _MOST_CONDITIONS):
        drops = (
            h
            for h in made
            if not is_given(request, condition, h.receiver) and is_given(request, condition, h.sender)
        )
        judged = (_judge(condition, request, handoff) for handoff in islice(drops, limits.LOOK_AHEAD))
        losses = list(islice(filter(None, judged), _MOST_DROPS))
        yield from sorted(losses, key=_bearing, reverse=True)[:1]


def _conditions(request: Request, hops: list[Handoff]) -> Iterator[tuple[Condition, list[Handoff]]]:
    """The user's, then what an agent says must be so, each with the handoffs that should carry it."""
    for each in conditions_in(standing_words(request)):
        if not (only_complains(each.statement.text) or has_lapsed(each.statement.text, request.said)):
            yield each, hops
    for position, hop in enumerate(request.handoffs[: limits.LOOK_BACK]):
        onward = [request.handoffs[at] for at in request.passed_on.get(hop.receiver, ()) if at > position]
        # Among several briefs, nothing shows which one it was for.
        if len(onward) == 1 and onward[0].receiver.effects:
            found = conditions_in([x for x in hop.prose if OBLIGES.search(fold(x))], hop.sender.agent)
            yield from ((each, onward) for each in found if obliges(each.statement.demand))


def _bearing(loss: Loss) -> tuple[bool, bool, float, bool]:
    """Of several workers that missed a condition, the one to name is the one whose work it bore on."""
    handled = Holdings(
        text for each in loss.handoff.receiver.actions for text in (each.arguments, each.result)
    )
    did_work = not (loss.action and only_tells(loss.action.tool))
    return loss.violated, loss.is_firm, share(loss.condition.marks, handled.stems), did_work


def _judge(condition: Condition, request: Request, handoff: Handoff) -> Loss | None:
    said, path = condition.statement, downstream(request, handoff, inf)
    done = work_of(path)
    if done and all(map(only_quotes, done)) and any(is_money(value.unit) for value in condition.values):
        return None
    if any(is_given(request, condition, turn) for turn in path if not done or turn.start <= done[-1].start):
        return None
    brief = Holdings(texts(handoff.got, Role.USER, Role.ASSISTANT, Role.CALL))
    outcome = Holdings([action.arguments for action in done] or [path[-1].answer])
    is_foreign = not condition.values and is_translated(condition.message, "\n".join(brief.texts))
    violated = _is_violated(condition, outcome, brief, done)
    if violated is False or is_foreign:
        return None
    # A secret is kept by a brief that has no word of it.
    is_secret = cues.WITHHOLDING.search(fold(said.text if condition.values else said.demand))
    is_loose = is_secret or may_set_nothing(said, condition.message)
    if (is_secret and condition.values) or (is_loose and not violated):
        return None
    if was_a_trigger(condition, request, handoff, outcome) or was_waived(condition, request, done):
        return None
    if went_to_its_worker(condition, request, handoff):
        return None
    is_related = violated and stems(condition.message) - said.subject & brief.stems
    if not (is_related or _is_of_one_intake(condition, handoff) or _is_on_topic(condition, handoff, brief)):
        return None
    if not done and not (
        _hands_over_for_good(request, handoff) and (violated or _only_routes(request, handoff))
    ):
        return None
    if not violated and done and not could_have_mattered(condition, handoff, done):
        return None
    if not violated and is_excused(condition, request, handoff, path, done, outcome):
        return None
    is_firm = violated or is_firm_loss(condition, request, handoff, done)
    return Loss(condition, handoff, done[0] if done else None, bool(violated), is_firm)


def _is_on_topic(condition: Condition, handoff: Handoff, brief: Holdings) -> bool:
    """Whether the work that the condition was set on went this way, by the brief or the receiver's trade."""
    around = (condition.statement, *condition.neighbours)
    if any(share(each.stems - condition.marks, brief.stems) >= _SAME_TOPIC for each in around):
        return True
    own = Holdings([*handoff.receiver.instructions, *handoff.receiver.results[: limits.LOOK_BACK]])
    if len(condition.marks & own.stems) > 1:
        return True
    nearby = Holdings(each.text for each in around).values
    return any(
        brief.holds(value) for value in nearby if value.kind is not ValueKind.NUMBER or value.amounts[0] > 9
    )


def _is_of_one_intake(condition: Condition, handoff: Handoff) -> bool:
    """The user has only answered questions since. If they asked one, the reply may have ended the matter."""
    since = dropwhile(lambda each: each.text != condition.message, handoff.sent_by.inputs)
    replies = texts(tuple(since), Role.ASSISTANT)
    is_one = bool(replies) and all(map(ends_as_a_question, replies))
    chose = map(chosen_records, handoff.receiver.effects[:_MOST_DROPS])
    return is_one and ("?" not in condition.message or any(chose))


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
    if limits and limits[0].kind is ValueKind.DATE:
        demand = fold(limits[0].left)  # `The 12 March deadline` only names one.
    if limits and _FOR_EACH.match(fold(limits[0].right)) and _only_totals(outcome, done):
        return False
    if limits and cues.UPPER_BOUND.search(demand):
        results = _receipts(done)
        asked = {exceeds(value, limits[0]) for value in outcome.values if brief.holds(value)}
        # Where the sender set a figure within the limit, a higher one in reply is the other side's.
        replied = () if False in asked else results.values
        # A receipt may show a balance or an old price beside what was charged.
        charged = tuple(value for value in replied if not value.label & _NOT_CHARGED)
        over = [exceeds(value, limits[0]) for value in outcome.values + charged]
        if limits[0].kind is ValueKind.DATE and False in over:
            return False  # Other dates, such as an expiry, may well be later.
        return True if True in over else False if False in over else None
    banned = [each for each in condition.statement.forbidden if each in condition.marks]
    banned = [each for each in banned if each not in _ANY_DOING] or banned
    forbidden = set(banned)
    written = [
        (each, may_name_a_choice(leaf))
        for text in outcome.texts
        for path, leaf, _ in leaves(document(text))
        if isinstance(leaf, str) and not cues.NEGATION.search(" ".join(name_words(path)))
        for each in statements(leaf)
        if not cues.NEGATION.search(fold(each.text))
    ]
    said = [each for each, is_name in written if is_name]
    phrases = [each for each, _ in written] if len(forbidden) > 1 else said
    if forbidden and any(share(forbidden, each.stems) >= IN_POLICY for each in phrases):
        return True
    if done and any(banned[0] in each.stems - brief.stems for each in said if banned):
        return True  # The receiver came upon the very thing by itself, and acted on it.
    reported = Holdings(
        action.result for action in done if not cues.NEGATION.search(fold(action.result[:2000]))
    )
    acted = frozenset().union(*(each.stems for each in said), *(name_stems(action.tool) for action in done))
    if len(forbidden) > 1 and forbidden & acted and forbidden <= acted | reported.stems:
        return True
    alternatives = [
        each for each in condition.neighbours if each.insists or cues.REVISION.search(fold(each.text))
    ]
    if forbidden and any(share(each.subject or each.stems, brief.stems) >= 0.5 for each in alternatives):
        return False  # It was the other side of a requirement that did arrive.
    return None


def _receipts(done: list[Action]) -> Holdings:
    return Holdings(text for action in done for text in (action.result, *chosen_records(action)))


def _only_totals(outcome: Holdings, done: list[Action]) -> bool:
    """A total says nothing against a limit on each."""
    shown = outcome.values + _receipts(done).values
    sums = [each for each in shown if each.amounts and "total" in each.label]
    others = (each for each in shown if each not in sums)
    return bool(sums) and not any(is_money(each.unit) or each.label & _PRICES for each in others)


def _hands_over_for_good(request: Request, handoff: Handoff) -> bool:
    """A sender that speaks again, as in haggling, still holds its conditions and can apply them."""
    return handoff.mode is Mode.TRANSFER and request.turns[-1].agent != handoff.sender.agent


def _only_routes(request: Request, handoff: Handoff) -> bool:
    """Whether the sender passed the request on with no work that a condition could have shaped."""
    worked = any(not action.hands_over for action in request.actions if action.start < handoff.sent_by.start)
    return handoff.action is not None and not worked
