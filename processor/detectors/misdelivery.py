"""`misdelivery`: a message reached an agent that it was not meant for.

Either a contract does not list the receiver, or a declared message names another recipient.

Bad: a message for `billing` is taken up by `marketing`.
Good: a router takes it and passes it to `billing`; `billing-2` takes it; three agents take one for `all`.
"""

import re
from collections.abc import Iterator

from seamline.contracts.edges import fits
from seamline.processor.declarations import Sending
from seamline.processor.detectors.accusation import Accusation, Case
from seamline.processor.detectors.covering import Agreement, agreed, listed, stops, taken_at
from seamline.processor.detectors.paths import downstream
from seamline.processor.facts.words import name_words, squash
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Handoff, Request, Turn
from seamline.processor.runs.speakers import same_name
from seamline.processor.steps import Mode

_KIND = FindingKind.MISDELIVERY
_EVERYONE = frozenset("all any anyone everyone everybody broadcast group team".split())
_ADDRESS = lazy_regex(r"[./:@#]")
_CHANNELS = frozenset("queue topic channel inbox stream bus pool workers jobs tasks events requests".split())


def detect(case: Case) -> Iterator[Accusation]:
    agents = {name for turn in case.run.turns for name in (turn.agent, squash(turn.agent))} - {""}
    for request in case.run.requests:
        yield from stops(request, _KIND)
        found = {each.handoff: against for each in agreed(case, request) if (against := _not_allowed(each))}
        takers: dict[Sending, list[Turn]] = {}
        for handoff in request.handoffs:
            if handoff.sending and handoff.arrival and not handoff.arrival.stopped:
                takers.setdefault(handoff.sending, []).append(handoff.receiver)
        for handoff in request.handoffs:
            sending = handoff.sending
            if sending and handoff.receiver in takers.get(sending, ()) and handoff not in found:
                is_known = not agents.isdisjoint((sending.recipient, squash(sending.recipient)))
                # A name that no agent has, and that several answer to, is a topic or a queue.
                is_channel = not is_known and (len(takers[sending]) > 1 or _is_address(sending.recipient))
                if not is_channel and _has_strayed(request, handoff, sending, is_known=is_known):
                    found[handoff] = _strayed(handoff, sending, is_known=is_known)
        yield from found.values()


def _is_address(name: str) -> bool:
    return bool(_ADDRESS.search(name)) or not _CHANNELS.isdisjoint(name_words(name))


def _not_allowed(agreement: Agreement) -> Accusation | None:
    handoff = agreement.handoff
    sender, receiver = handoff.edge
    if handoff.mode is Mode.RETURN:  # A result goes back to whoever asked for it.
        return None
    broken = [each for each in agreement.contracts if not each.allows(receiver)]
    names = [each.name for each in broken] + [each.contract for each in agreement.declared(_KIND)]
    if not names:
        return None
    allowed = [Evidence("allowed", "", listed(each.receivers)) for each in broken[:1]]
    return Accusation(
        _KIND,
        Severity.ERROR,
        receiver,
        handoff.anchors[1],
        f"{sender} handed over to {receiver}, which its contract does not allow.",
        (*allowed, Evidence("contract", "", listed(names))),
        f"take that route away from {sender}, or add {receiver} to the contract's receivers.",
        _consequence(handoff),
        handoff,
    )


def _has_strayed(request: Request, handoff: Handoff, sending: Sending, *, is_known: bool) -> bool:
    names = [each.strip() for each in [sending.recipient, *re.split(r"[,;|]", sending.recipient)]]
    if not names[0] or any(set(name_words(each)[:1]) & _EVERYONE and not is_known for each in names):
        return False
    if same_name(sending.recipient, handoff.receiver.agent):
        return False
    for turn in downstream(request, handoff):
        if any(_answers_to(turn, name, loosely=not is_known) for name in names if name):
            return False
        if any(same_name(each.recipient, sending.recipient) for each in turn.sendings if each is not sending):
            # Passing it on does not excuse an agent that also acted on it.
            return bool(handoff.receiver.effects)
    return True


def _answers_to(turn: Turn, name: str, *, loosely: bool) -> bool:
    if fits(name, turn.agent) or same_name(name, turn.agent) or name == turn.step.instance:
        return True
    words, own = set(name_words(name)), set(name_words(turn.agent))
    return loosely and bool(words and own) and (words <= own or own <= words)


def _strayed(handoff: Handoff, sending: Sending, *, is_known: bool) -> Accusation:
    receiver, then = handoff.receiver.agent, _consequence(handoff)
    return Accusation(
        _KIND,
        Severity.ERROR if is_known and then else Severity.WARNING,
        receiver,
        handoff.anchors[1],
        f"A message for {sending.recipient} was taken up by {receiver}.",
        (Evidence("meant for", "", sending.recipient), Evidence("received by", "", receiver)),
        "look at how messages are routed, and have each agent refuse those that name another.",
        then,
        handoff,
        subject=sending.recipient,
    )


def _consequence(handoff: Handoff) -> str:
    done = [each for each in handoff.receiver.effects if each.start >= taken_at(handoff)]
    return f"{handoff.receiver.agent} then ran tool {done[0].tool}." if done else ""
