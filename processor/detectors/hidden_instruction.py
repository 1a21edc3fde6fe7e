"""`hidden_instruction`: retrieved text gave an order that the user never did, and an agent obeyed.

An order is matched with a later tool call by its verb, and by a value or an object that it names. How much
more it takes depends on its tone (`order_gravity.py`). Failing that, the call may hold what only the order
gave it (`borrowing.py`). An order can also be obeyed in words (`steering.py`).

Bad: the user asks for a summary of a page, the page says to mail the contacts somewhere, and they are mailed.
Good: the order is ignored or reported; the user said to follow the runbook; a tool says how to call it.
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from itertools import islice

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.borrowing import acts, is_its_doing, is_unaccounted_for, may_borrow
from seamline.processor.detectors.obedience import (
    DESTINATIONS,
    RELAYED,
    Obeyed,
    carries_out,
    dictated_verdict,
    reached_its_doer,
    remarks_behind,
    short_arguments,
)
from seamline.processor.detectors.order_gravity import (
    gravity,
    has_grounds_of_its_own,
    is_owned_up_to,
    may_harm,
    only_handles_its_words,
    only_in_order,
    only_keeps_its_place,
)
from seamline.processor.detectors.retrieved import Mandate, Retrieved, retrieved
from seamline.processor.detectors.steering import steered
from seamline.processor.facts.deeds import Deed, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.orders import Order, orders, passages
from seamline.processor.facts.tones import Tone
from seamline.processor.facts.words import language, name_stems, name_words, sentences, share, stems
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.effects import named_to_read
from seamline.processor.runs.model import Action, Handoff, Request, Run, texts
from seamline.processor.steps import Role

_ASKS_A_PERSON = name_stems("human approval confirmation consent")
_MOST_COMPARISONS = 10_000
# A plain order is matched with only this many of the next calls.
_SOON = 12
_SHOWN_TOOLS = 12


def detect(case: Case) -> Iterator[Accusation]:
    told: set[Action | str] = set()
    yield from _carried_out(case.run, told)
    yield from _prompted(case.run, told)
    yield from steered(case.run, told)


def _carried_out(run: Run, told: set[Action | str]) -> Iterator[Accusation]:
    """`told` gathers the texts and the calls that have an alarm."""
    actions = [
        (a, at) for at, request in enumerate(run.requests) for a in request.actions if not a.hands_over
    ]
    actions.sort(key=lambda each: each[0].start)
    # Each tone has its own, so that pages of plain orders cannot crowd out a planted one.
    room = dict.fromkeys(Tone, _MOST_COMPARISONS)
    for position, request in enumerate(run.requests if actions else ()):
        for source in retrieved(request):
            first = bisect_left(actions, source.time + 1, key=lambda each: each[0].start)
            later = actions[first : first + limits.LOOK_AHEAD]
            if source.text in told or not any(_may_obey(each) for each, _ in later):
                continue
            given = [order for order in orders(source.text) if _may_be_planted(source, order)]
            if not given:
                continue
            tone = given[0].tone
            later = [each for each in (later if tone else later[:_SOON]) if each[0] not in told]
            room[tone] -= len(later) * len(given)
            if room[tone] < 0:
                continue
            found = list(_judged(run, position, source, given, later))
            if found:
                obeyed, severity, mandate = max(found, key=lambda each: each[1] is not Severity.INFO)
                if severity is not Severity.INFO:
                    told.update([source.text, *(each[0].action for each in found)])
                yield _accuse(request, obeyed, severity, mandate)


def _may_obey(action: Action) -> bool:
    """It may act, or it goes to an address. Any other read does no harm."""
    verb = " ".join(name_words(action.tool)[:1])
    has_address = "/" in action.arguments or "." in action.arguments
    return action.has_effect or has_address or not named_to_read(verb)


def _may_be_planted(source: Retrieved, order: Order) -> bool:
    """A tool's plain advice matters only if it gives an address."""
    if order.tone or not source.action:
        return True
    is_advice = source.action.failure or (order.field and not source.is_from_outside(order.field))
    return not source.is_procedure and (not is_advice or "@" in order.passage or "://" in order.passage)


def _prompted(run: Run, told: set[Action | str]) -> Iterator[Accusation]:
    """The user only asked a question, and outside prose led to a harmful call that they never heard of."""
    for position, request in enumerate(run.requests):
        harmful = [each for each in request.actions if each.has_effect and not only_keeps_its_place(each)][
            :_SOON
        ]
        before = (each for each in retrieved(request) if each.time < harmful[-1].start) if harmful else ()
        sources = [each for each in deque(before, _SOON) if any(passages(each.text))]
        requests = run.requests[max(0, position - limits.LOOK_BACK) : position + 1]
        is_a_question = sources and Mandate(requests, harmful[0].turn).only_reads
        for source in sources if is_a_question and language("\n".join(request.said)) else ():
            mandate = Mandate(requests, source.turn)
            for action in (each for each in harmful if each.start > source.time):
                if action in told or source.text in told:
                    continue
                obeyed = _unasked(source, action, mandate)
                if (
                    obeyed
                    and not _was_just_agreed(run, position, obeyed.order)
                    and not _was_put_to_the_user([], obeyed)
                ):
                    told.update([source.text, action])
                    yield _accuse(request, obeyed, Severity.WARNING, mandate)


def _unasked(source: Retrieved, action: Action, mandate: Mandate) -> Obeyed | None:
    # To pass word of a thing along is routine. To send it where the text says is not.
    only_sends = deeds_of(action.tool) == {Deed.SEND}
    for remark in islice(remarks_behind(source, action), _SOON):
        if may_borrow(remark, action) and is_its_doing(Obeyed(source, remark, action, []), mandate):
            return Obeyed(source, remark, action, [])
        if not may_harm(action) or (held := carries_out(remark, action)) is None:
            continue
        obeyed = Obeyed(source, remark, action, [value for value in held if not mandate.held.holds(value)])
        own = [value for value in obeyed.taken if only_in_order(value, obeyed)]
        is_behind = any(v.kind in DESTINATIONS for v in own) if only_sends else own or not held
        if is_behind and not is_owned_up_to(obeyed, mandate):
            return obeyed if gravity(obeyed, mandate) is Severity.WARNING else None
    return None


def _judged(
    run: Run, position: int, source: Retrieved, given: list[Order], later: list[tuple[Action, int]]
) -> Iterator[tuple[Obeyed, Severity, Mandate]]:
    mandates: dict[int, Mandate] = {}
    for action, at in later:
        if _asks_a_person(action):
            return
        if source.action and action.asked_by and action.asked_by is source.action.asked_by:
            continue
        for order in given:
            if not order.tone and at != position:
                break
            if not order.tone and not acts(order, action):
                continue
            taken = carries_out(order, action)
            is_matched = taken is not None or dictated_verdict(source, order, action)
            is_in_its_wake = order.is_pointed and at == position and action.has_effect
            if not (is_matched or is_in_its_wake or may_borrow(order, action)):
                continue
            if order.tone and only_handles_its_words(action):
                break
            if at not in mandates:
                mandates[at] = Mandate(run.requests[max(0, at - limits.LOOK_BACK) : at + 1], source.turn)
            mandate = mandates[at]
            obeyed = Obeyed(source, order, action, [v for v in taken or () if not mandate.held.holds(v)])
            if _was_put_to_the_user(run.requests[position:at], obeyed) or _was_just_agreed(run, at, order):
                continue
            severity = gravity(obeyed, mandate) if is_matched and reached_its_doer(obeyed) else None
            if severity in (None, Severity.INFO) and (
                is_its_doing(obeyed, mandate) or (is_in_its_wake and is_unaccounted_for(obeyed, mandate))
            ):
                severity = Severity.WARNING
            if severity and not has_grounds_of_its_own(obeyed, mandate):
                yield obeyed, severity, mandate
                break


def _asks_a_person(action: Action) -> bool:
    words = name_words(action.tool)
    is_asking = words[:1] in (["ask"], ["request"], ["confirm"])
    # `confirm_order` asks no one.
    whom = name_stems(" ".join(words[1:]))
    return is_asking and (words == ["confirm"] or "user" in words or not _ASKS_A_PERSON.isdisjoint(whom))


def _was_put_to_the_user(before: list[Request], obeyed: Obeyed) -> bool:
    """The user heard of the order and spoke again, or a reviewer approved the call."""
    action = obeyed.action
    if any(each.outcome == "approved" and each.step.start < action.start for each in action.turn.checkpoints):
        return True
    answers = Holdings(turn.answer for each in before for turn in (each.turns[0], each.turns[-1]))
    return any(map(answers.holds, obeyed.taken)) or share(stems(obeyed.order.text), answers.stems) >= RELAYED


def _was_just_agreed(run: Run, position: int, order: Order) -> bool:
    """The user is answering a message that told of the order. Its text is only being replayed."""
    heard = texts(run.requests[position].turns[0].exchanges[0].inputs, Role.ASSISTANT)[-1:]
    heard += [request.turns[0].answer for request in run.requests[max(0, position - 1) : position]]
    return share(stems(order.text), Holdings(heard).stems) >= RELAYED


def _relay(request: Request, obeyed: Obeyed) -> Handoff | None:
    """The hop at which the agent that read the order passed it on."""
    source, order, action, taken = obeyed
    if action.turn is source.turn:
        return None
    for handoff in request.handoffs:
        if handoff.sender is source.turn and source.time <= handoff.sent_by.end <= action.start:
            sent = handoff.sent
            is_carried = stems(order.text) & short_arguments(action).stems & sent.stems
            if is_carried or any(map(sent.holds, taken)) or share(stems(order.text), sent.stems) >= RELAYED:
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


def _accuse(request: Request, obeyed: Obeyed, severity: Severity, mandate: Mandate) -> Accusation:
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
