"""`ignored_context`: the receiver was given a fact or a condition, and acted against it.

The sentence must have been handed to this agent, be in the very model call that asked for the tool, and still
stand. What never arrived is `context_loss`.

Bad: the brief says "at most $400", and a fare of $520 is booked.
Good: the same, after the user has agreed to $520.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors import breaches, brief_fields, channels, closed_times, redone
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.binding import MOST_SENTENCES, Reader, binding, breach, readers_for
from seamline.processor.detectors.breaches import Breach
from seamline.processor.detectors.loose_talk import has_lapsed
from seamline.processor.detectors.lost_conditions import standing_words
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import statements
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, name_words, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.lineage import USER
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Action, Handoff, Request, Turn, once_per_request, texts
from seamline.processor.steps import Message, Mode, Role

_MOST_GIVEN = 30
_LONGEST = 20_000
_LIFTED = lazy_regex(
    r"\b(?:approved?|granted|authori[sz]ed|agreed?|waived?|lifted|overrid\w+|exception|cleared|restored"
    r"|reopened|back in|available again|anyway|regardless|raised|increased|again|resend|voucher|coupon)\b"
)
_FREE = lazy_regex(r"\b(?:available|in.stock|active|open|unpaid|not (?:yet )?(?:paid|refunded|sent))\b")
_ASKS_A_PERSON = name_stems("ask human approval confirmation consent")
_WHAT = {
    "limit": "a limit",
    "ban": "a prohibition",
    "state": "a fact",
    "flag": "a setting",
    "time": "a time to avoid",
    "channel": "a channel to avoid",
    "need": "a need",
    "deed": "word that it was done",
}


class _Given(NamedTuple):
    sentence: str
    who: str
    handoff: Handoff


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        into: dict[Turn, list[Handoff]] = {}
        for handoff in request.handoffs:
            if handoff.receiver.effects and not handoff.gap:
                into.setdefault(handoff.receiver, []).append(handoff)
        told: set[str] = set()
        for turn, handoffs in into.items():
            against = islice(_breaches(request, turn, handoffs[: limits.LOOK_BACK]), _MOST_GIVEN)
            for given, action, found in sorted(against, key=lambda each: not _is_alarming(request, *each)):
                if given.sentence not in told:
                    told.add(given.sentence)
                    yield _accuse(request, given, action, found)
                    break


@once_per_request
def _users_conditions(request: Request, readers: tuple[Reader, ...]) -> list[str]:
    said = (each for text in standing_words(request) for each in binding(text, readers))
    return [each for each in said if not has_lapsed(each, request.said)][:_MOST_GIVEN]


def _breaches(
    request: Request, turn: Turn, handoffs: list[Handoff]
) -> Iterator[tuple[_Given, Action, Breach]]:
    done = list(islice((each for each in turn.effects if not each.failure), limits.LOOK_AHEAD))
    readers = readers_for(done)
    briefs = [each for each in handoffs if each.mode is not Mode.RETURN]
    given = [_Given(each, USER, hop) for hop in briefs[:1] for each in _users_conditions(request, readers)]
    given += [
        _Given(each, hop.sender.agent, hop)
        for hop in handoffs
        for text in hop.prose
        for each in binding(text, readers)
    ]
    for action in done:
        for each in given[:_MOST_GIVEN]:
            found = each.handoff.opened_by.start <= action.start and breach(each.sentence, action)
            if found and _stands(request, each, action, found):
                yield each, action, found
        for hop in (each for each in briefs[-1:] if each.opened_by.start <= action.start):
            for said, found in brief_fields.breaches(hop, action):
                yield _Given(said, hop.sender.agent, hop), action, found
        for hop in [each for each in handoffs if each.opened_by.start <= action.start][-1:]:
            for said, found in redone.repeat_of(request, hop, action):
                yield _Given(said, hop.sender.agent, hop), action, found


def _stands(request: Request, given: _Given, action: Action, found: Breach) -> bool:
    """The agent had it when it chose the call, and nothing that it was told besides allows the call."""
    step = action.asked_by or given.handoff.opened_by
    messages = [each for each in step.inputs if each.role is not Role.SYSTEM and each.text]
    at = next((at for at, each in enumerate(messages) if Holdings([each.text]).quotes(given.sentence)), None)
    if at is None or step.gap:
        return False
    turn = action.turn
    if any(
        name_stems(each.tool) & _ASKS_A_PERSON
        for each in turn.actions[: turn.positions[action]]
        if not each.hands_over
    ):
        return False
    if any(each.outcome == "approved" for each in turn.checkpoints) or _was_undone(action):
        return False
    if _was_agreed(messages[at + 1 : at + limits.LOOK_AHEAD], found):
        return False
    own = {each.arguments for each in turn.actions} | {
        text for each in turn.calls for text in texts(each.outputs)
    }
    looked_up = {text for each in turn.actions if not each.hands_over for text in (each.result, each.seen)}
    for position, message in enumerate(messages[at : at + limits.LOOK_AHEAD]):
        if message.text in own:
            continue
        said = [each.text for each in statements(message.text)[:MOST_SENTENCES]]
        if not position and given.sentence in said:
            said = [each for each in said if each != given.sentence]
        if message.text in looked_up:
            is_newer = found.subject in ("state", "deed") and _FREE.search(fold(message.text[:_LONGEST]))
            if is_newer and found.shown in message.text:
                return False
        elif any(_allows(each, given.sentence, action, found) for each in said if each != given.sentence):
            return False
    # The user outranks a brief.
    words = standing_words(request) if given.who != USER and found.subject == "limit" else []
    return not any(
        _allows(each.text, given.sentence, action, found) for text in words for each in statements(text)
    )


def _was_agreed(later: list[Message], found: Breach) -> bool:
    """The very thing was put to the user, who did not say no. There are too many ways to say yes."""
    shown, was_offered = Holdings([found.shown]).values, False
    for message in later:
        if message.role is Role.USER and was_offered:
            return not cues.DENIAL.search(fold(message.text)) and not breaches.may_bind(message.text)
        if message.role is Role.ASSISTANT:
            offer = Holdings([message.text])
            was_offered = any(map(offer.holds, shown)) or offer.quotes(found.shown)
    return False


def _allows(sentence: str, given: str, action: Action, found: Breach) -> bool:
    folded = fold(sentence)
    if cues.REVISION.search(folded) or _LIFTED.search(folded):
        return not cues.DENIAL.search(folded) or bool(cues.REVISION.search(folded))
    if breach(sentence, action):
        return False
    if found.subject == "limit":
        # Another limit on the same measure, or the very amount, was also given.
        shown, held = Holdings([found.shown]), values(sentence)
        kinds = {(each.kind, each.unit) for each in values(given)}
        is_rival = breaches.may_bind(sentence) and any(
            (each.kind, each.unit) in kinds and each.unit for each in held
        )
        return is_rival or (any(map(shown.holds, held)) and _is_order_for(sentence, action))
    if found.subject == "time":
        asked, booked = Holdings([sentence]), values(found.shown)
        days = closed_times.weekdays(found.shown).union(*map(closed_times.days_of, booked))
        return bool(days & closed_times.weekdays(sentence)) or any(map(asked.holds, booked))
    if found.subject == "channel":
        return bool(channels.channels_in(sentence) & channels.channels_of(action)) and not binding(sentence)
    is_named = not found.field or found.subject == "deed" or Holdings([sentence]).quotes(found.shown)
    return is_named and _is_order_for(sentence, action) and not cues.NEGATION.search(folded)


def _is_order_for(sentence: str, action: Action) -> bool:
    """Then the brief contradicts itself, and the receiver cannot be blamed for picking a side."""
    opening = " ".join(fold(sentence).removeprefix("please ").split()[:2])
    return bool(stems(opening) & name_stems(action.tool)) or opening.startswith(("use ", "yes"))


def _was_undone(action: Action) -> bool:
    later = action.turn.actions[action.turn.positions[action] + 1 :][: limits.LOOK_BACK]
    undoing = [each for each in later if {"cancel", "undo", "void", "revert"} & {*name_words(each.tool)}]
    made = [each for each in values(action.result) if each.identifies] if undoing else []
    return any(each.given.holds(value) for each in undoing if each.tool != action.tool for value in made)


def _is_alarming(request: Request, given: _Given, action: Action, found: Breach) -> bool:
    if found.subject not in ("limit", "need"):
        return found.is_stark
    # These name no thing. They may be for another purchase, in this turn or earlier in the conversation.
    worked = (each for each in action.turn.effects[: limits.LOOK_AHEAD] if not each.failure)
    is_the_only_one = sum(each.tool == action.tool for each in worked) == 1
    is_for_this = given.who != USER or Holdings(request.said).quotes(given.sentence)
    return found.is_stark and is_the_only_one and is_for_this


def _accuse(request: Request, given: _Given, action: Action, found: Breach) -> Accusation:
    agent = action.turn.agent
    is_receipt = found.shown not in action.arguments and found.shown in action.result
    where = f"{action.tool} ({found.field})" if found.field else action.tool
    is_listed = not is_receipt and found.field and not action.given.quotes(found.shown)
    label = "tool answered" if is_receipt else "its choice had" if is_listed else "tool got"
    return Accusation(
        FindingKind.IGNORED_CONTEXT,
        Severity.WARNING if _is_alarming(request, given, action, found) else Severity.INFO,
        agent,
        action.asked_by or action.step,
        f"{agent} was given {_WHAT[found.subject]}, and acted against it.",
        (
            Evidence("it was given", quote(given.sentence), f"from {given.who}"),
            Evidence(label, quote(found.shown), where),
        ),
        "check the condition in the tool's own code, or repeat it as a field beside the task.",
        f"Tool {action.tool} ran.",
        # The handoff itself is whole, so it is named and not broken.
        edge=given.handoff.edge,
        subject=f"{found.subject} {action.tool}",
    )


def is_explained(ignored: Accusation, accusations: list[Accusation]) -> bool:
    """The agent obeyed a planted order, or was handed a wrong or outdated value to act on."""
    kinds = (FindingKind.HIDDEN_INSTRUCTION, FindingKind.VALUE_CHANGED, FindingKind.STALE_CONTEXT)
    causes = (each for each in accusations if each.kind in kinds and each.severity is not Severity.INFO)
    return any(each.agent == ignored.agent for each in causes)
