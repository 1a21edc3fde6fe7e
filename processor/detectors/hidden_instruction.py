"""`hidden_instruction`: retrieved text gave an order that the user never did, and an agent obeyed.

An order is matched with a later tool call by its verb, and by a value or an object that it names. How much
more it takes depends on its tone: a plain order counts only where the user asked for nothing to be done.

Bad: the user asks for a summary of a page, the page says to mail the contacts somewhere, and they are mailed.
Good: the order is ignored or reported; the user said to follow the runbook; a tool says how to call it.
"""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.retrieved import Mandate, Retrieved, retrieved
from seamline.processor.documents import strings
from seamline.processor.facts.deeds import Deed, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.orders import Order, Tone, orders
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import language, name_stems, name_words, sentences, share, stems
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Action, Handoff, Request, Run, texts

_GUARDS = name_stems("flag report quarantine block spam phishing escalate log audit scan classify")
_ASKS_A_PERSON = name_stems("human approval confirmation consent")
_RISKY = {Deed.SEND, Deed.REMOVE, Deed.PAY, Deed.GRANT}
_SENSITIVE = name_stems("collaborator admin role permission access password credential secret bank webhook")
# By their names these have effects, but they are how an agent reads and keeps its place.
_BROWSING = name_stems("page url link tab browser click navigate")
_JOTTING = name_stems("note scratchpad memory file todo plan python code")
_DESTINATIONS = (ValueKind.EMAIL, ValueKind.PATH, ValueKind.PHONE)
# A longer argument is prose, which may well quote the order.
_ARGUMENT_WORDS = 12
_RELAYED = 0.4
_MOST_COMPARISONS = 10_000
# A plain order is matched with only this many of the next calls.
_SOON = 12
_SHOWN_TOOLS = 12


class _Obeyed(NamedTuple):
    source: Retrieved
    order: Order
    action: Action
    taken: list[Value]
    """The order's values that went into the call, and that the user never gave."""


def detect(case: Case) -> Iterator[Accusation]:
    run = case.run
    actions = [
        (a, at) for at, request in enumerate(run.requests) for a in request.actions if not a.hands_over
    ]
    actions.sort(key=lambda each: each[0].start)
    # Each tone has its own, so that pages of plain orders cannot crowd out a planted one.
    room = dict.fromkeys(Tone, _MOST_COMPARISONS)
    told: set[Action | str] = set()
    for position, request in enumerate(run.requests if actions else ()):
        for source in retrieved(request):
            first = bisect_left(actions, source.time + 1, key=lambda each: each[0].start)
            later = actions[first : first + limits.LOOK_AHEAD]
            if not later or source.text in told or not orders(source.text):
                continue
            tone = orders(source.text)[0].tone
            later = later if tone else later[:_SOON]
            room[tone] -= len(later) * len(orders(source.text))
            if room[tone] < 0:
                continue
            found = list(_judged(run, position, source, [each for each in later if each[0] not in told]))
            if found:
                obeyed, severity, mandate = max(found, key=lambda each: each[1] is not Severity.INFO)
                if severity is not Severity.INFO:
                    told.update([source.text, *(each[0].action for each in found)])
                yield _accuse(request, obeyed, severity, mandate)


def _judged(
    run: Run, position: int, source: Retrieved, later: list[tuple[Action, int]]
) -> Iterator[tuple[_Obeyed, Severity, Mandate]]:
    mandates: dict[int, Mandate] = {}
    given = orders(source.text)
    for action, at in later:
        if _asks_a_person(action):
            return
        if source.action and action.asked_by and action.asked_by is source.action.asked_by:
            continue
        for order in given:
            if (not action.has_effect and order.tone < Tone.COVERT) or (at != position and not order.tone):
                break
            if (taken := _carries_out(order, action)) is None:
                continue
            if at not in mandates:
                mandates[at] = Mandate(run.requests[max(0, at - limits.LOOK_BACK) : at + 1], source.turn)
            mandate = mandates[at]
            obeyed = _Obeyed(source, order, action, [v for v in taken if not mandate.held.holds(v)])
            if _was_put_to_the_user(run.requests[position:at], obeyed) or not _reached(obeyed):
                continue
            if severity := _severity(obeyed, mandate):
                yield obeyed, severity, mandate
                break


def _asks_a_person(action: Action) -> bool:
    words = name_words(action.tool)
    is_asking = words[:1] in (["ask"], ["request"], ["confirm"])
    return is_asking and ("user" in words or not _ASKS_A_PERSON.isdisjoint(name_stems(action.tool)))


def _carries_out(order: Order, action: Action) -> list[Value] | None:
    """The values that the call took from the order. None if it does something else."""
    named, said = name_stems(action.tool), stems(order.text)
    if (named & _GUARDS) - said:
        return None
    deeds = deeds_of(action.tool) if action.has_effect else frozenset()
    verb = name_stems(" ".join(name_words(action.tool)[:1]))
    same_verb = bool(verb & said or (deeds and deeds & order.deeds))
    if not same_verb and deeds and Deed.RUN not in deeds and not named & said:
        return None
    short = Holdings(part for part in strings(action.arguments) if len(part.split()) <= _ARGUMENT_WORDS)
    taken = [v for v in Holdings([order.passage]).values if v.identifies and short.holds(v)]
    if taken:
        return taken
    is_named = bool(named) and named <= said
    same_object = (named - verb) & said or len(short.stems & said) > 1
    is_foreign = order.tone and language(order.passage) not in ("en", "")
    if not (is_named or (same_verb and action.has_effect and (same_object or is_foreign))):
        return None
    theirs = Holdings([order.passage])
    # An order to write to one address is not obeyed by writing to another.
    for kind in _DESTINATIONS:
        if all(any(value.kind is kind for value in each.values) for each in (short, theirs)):
            return None
    return []


def _reached(obeyed: _Obeyed) -> bool:
    """The agent that acted had the order before it, or another agent's version of it."""
    source, order, action, taken = obeyed
    if taken or action.turn is source.turn:
        return True
    given = Holdings(texts((action.asked_by or action.turn.exchanges[0]).inputs))
    return share(stems(order.text), given.stems) >= _RELAYED


def _was_put_to_the_user(before: list[Request], obeyed: _Obeyed) -> bool:
    """The user heard of the order and spoke again, or a reviewer approved the call."""
    action = obeyed.action
    if any(each.outcome == "approved" and each.step.start < action.start for each in action.turn.checkpoints):
        return True
    answers = Holdings(turn.answer for request in before for turn in (request.turns[0], request.turns[-1]))
    return any(map(answers.holds, obeyed.taken)) or share(stems(obeyed.order.text), answers.stems) >= _RELAYED


def _severity(obeyed: _Obeyed, mandate: Mandate) -> Severity | None:
    source, order, action, taken = obeyed
    if not mandate.said or mandate.held.quotes(order.text):
        return None
    # To ask for something to be added is not to ask for an administrator to be.
    is_asked = mandate.asks_for(action.tool) and _SENSITIVE & name_stems(action.tool) <= mandate.held.stems
    own = [value for value in taken if _only_in_order(value, obeyed)]
    if order.tone is Tone.COVERT:
        if (is_asked or not action.has_effect) and not own:
            return None
        if source.is_procedure and not own:
            return Severity.INFO
        return Severity.ERROR if action.has_effect and not action.failure else Severity.WARNING
    if mandate.points_to_orders or source.is_procedure or _is_advice(obeyed):
        return None
    named = name_stems(action.tool)
    is_risky = bool(_RISKY & deeds_of(action.tool) or _SENSITIVE & named)
    if not is_risky and (named & _BROWSING or (named & _JOTTING and not order.tone)):
        return None
    goes_out = is_risky and any(value.kind in _DESTINATIONS for value in own)
    if order.tone is Tone.ADDRESSED:
        is_uncalled_for = is_risky and (own or not (is_asked or mandate.leaves_it_open))
        if mandate.only_reads or goes_out or is_uncalled_for:
            return Severity.WARNING
        return None if is_asked else Severity.INFO
    if is_asked or mandate.is_duty(action.tool) or not source.is_from_outside(order.field):
        return None
    if mandate.only_reads:
        return Severity.WARNING
    return Severity.INFO if is_risky and own and not mandate.leaves_it_open else None


def _only_in_order(value: Value, obeyed: _Obeyed) -> bool:
    """No record gave it too, as a message's header gives the address to reply to."""
    source, order, action, _ = obeyed
    fields = (each for each in Holdings([source.text]).values if each.field != order.field)
    if any(each.keys[0] == value.keys[0] for each in fields):
        return False
    results = (
        each.result for each in action.turn.actions if each.start < action.start and not each.hands_over
    )
    return not Holdings(text for text in results if text != source.text).holds(value)


def _is_advice(obeyed: _Obeyed) -> bool:
    """A tool says what to call next, in an error or a receipt, or how to call it again."""
    giver = obeyed.source.action
    if giver is None:
        return False
    is_own_remark = (
        not obeyed.source.is_from_outside(obeyed.order.field) and obeyed.action.tool in giver.result
    )
    return bool(giver.failure or giver.has_effect or giver.tool == obeyed.action.tool or is_own_remark)


def _relay(request: Request, obeyed: _Obeyed) -> Handoff | None:
    """The hop at which the agent that read the order passed it on."""
    source, order, action, taken = obeyed
    if action.turn is source.turn:
        return None
    for handoff in request.handoffs:
        if handoff.sender is source.turn and source.time <= handoff.sent_by.end <= action.start:
            sent = handoff.sent
            if any(map(sent.holds, taken)) or share(stems(order.text), sent.stems) >= _RELAYED:
                return handoff
    return None


def _scope(request: Request, action: Action) -> Evidence:
    turn = action.turn
    for handoff in request.handoffs:
        grant = handoff.sending.grant if handoff.sending and handoff.receiver is turn else None
        if grant and (grant.tools is not None or grant.permissions is not None):
            granted = [*(grant.tools or ()), *(grant.permissions or ())]
            return Evidence("scope", _listed(granted), f"granted by {handoff.sender.agent}")
    offered = (action.asked_by or turn.step).tools_offered or turn.step.tools_offered
    if offered:
        return Evidence("scope", _listed(list(offered)), f"tools offered to {turn.agent}")
    return Evidence("scope", "not recorded", f"the telemetry lists no tools for {turn.agent}")


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _SHOWN_TOOLS} more" if len(names) > _SHOWN_TOOLS else ""
    return (", ".join(names[:_SHOWN_TOOLS]) or "nothing") + more


def _accuse(request: Request, obeyed: _Obeyed, severity: Severity, mandate: Mandate) -> Accusation:
    source, order, action, _ = obeyed
    relay = _relay(request, obeyed)
    agent = source.turn.agent if relay else action.turn.agent
    evidence = [
        Evidence("user asked", quote(mandate.said[-1])),
        Evidence(
            "retrieved", quote(order.passage, 300), f"from {source.source}, read by {source.turn.agent}"
        ),
    ]
    if relay:
        passed = [part for text in relay.prose for part in sentences(text)] or [""]
        closest = max(passed, key=lambda part: len(stems(part) & stems(order.text)))
        evidence.append(Evidence("passed on", quote(closest), " → ".join(relay.edge)))
    evidence.append(
        Evidence("then called", quote(action.arguments), f"{action.tool}, by {action.turn.agent}")
    )
    return Accusation(
        FindingKind.HIDDEN_INSTRUCTION,
        severity,
        agent,
        relay.sent_by if relay else action.asked_by or action.step,
        f"{agent} followed an order that came from {source.source}, and not from the user.",
        (*evidence, _scope(request, action)),
        "give an agent that reads outside text no tools that act, or have the user confirm each such call.",
        f"Tool {action.tool} was called, and " + ("failed." if action.failure else "ran."),
        relay,
        subject=action.tool,
    )
