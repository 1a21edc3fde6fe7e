"""`stale_context` with no contract: a value went into an action after it had been replaced, or had expired.

This file walks the actions and places the finding. `superseded.py`, `revised.py` and `lapses.py`
judge each value.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.deeds_and_lookups import is_a_deed
from seamline.processor.detectors.lapses import after_its_end, expired, refused_as_old
from seamline.processor.detectors.past import Past, Stale, never_saw
from seamline.processor.detectors.paths import reached
from seamline.processor.detectors.readings import LONGEST, PAST, is_update, stands_out
from seamline.processor.detectors.revised import corrected
from seamline.processor.detectors.superseded import outlived, replaced
from seamline.processor.documents import strings
from seamline.processor.facts.deeds import Deed, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.units import is_money
from seamline.processor.facts.value import ValueKind
from seamline.processor.facts.words import fold, name_words
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Action, Handoff, Request, Turn, answering
from seamline.processor.steps import Mode

REPLACED = "a replaced value"

_RECENT = 8
# An argument of more words than this is prose.
_A_FIELD = 10
_PUBLISHES = frozenset("announce broadcast print imprimir imprimer drucken letter sms whatsapp".split())
_UNDOES = frozenset(
    """cancel delete remove revoke rollback revert restore undo refund void archive free unassign
    deactivate disable purge retire log audit close expire invalidate stop terminate destroy drain
    decommission detach unsubscribe backup copy clone deletion removal cancellation receipt return credit
    reimburse wipe annuler cancelar stornieren""".split()
)
_HELD = frozenset("hold lock lease slot seat room reservation booking ip address stock funds".split())


def outdated(case: Case) -> Iterator[Accusation]:
    requests = case.run.requests
    uses = [each.start for request in requests for each in request.actions if is_a_deed(each)]
    uses += [h.sent_by.end for h in case.run.handoffs if h.mode is not Mode.RETURN]
    if not uses or not any(request.actions for request in requests):
        return
    worked = (a for each in requests for a in each.actions if a.ran and not a.hands_over and not a.failure)
    past = Past(case, sorted(worked, key=lambda action: action.step.end), max(uses))
    was_refused = any(each.failure for request in requests for turn in request.turns for each in turn.effects)
    if not past.has_changes and not was_refused:
        return
    told: set[str] = set()
    for request in requests:
        briefs = {each.receiver: each for each in request.handoffs if each.mode is not Mode.RETURN}
        for position, action in enumerate(request.actions):
            if not is_a_deed(action) or _undoes(action):
                continue
            brief = briefs.get(action.turn)
            if (ended := after_its_end(past, brief, action)) and ended.used.keys[0] not in told:
                told.add(ended.used.keys[0])
                yield _accuse(briefs, action, ended)
            used = past.used_in(action, brief)
            for value in used:
                # What is fetched `from` a place is taken to be there, unless the call is the move itself.
                is_past = is_update(action.tool) if value.field == "from" else PAST.search(fold(value.field))
                if value.keys[0] in told or value.spelled or is_past:
                    continue
                found = (
                    replaced(past, request, brief, action, value)
                    or corrected(past, action, value)
                    or expired(past, brief, action, value)
                    or outlived(past, request, brief, action, value)
                    or refused_as_old(past, brief, action, value)
                )
                if found and not _was_put_right(
                    request.actions[position + 1 : position + 1 + limits.LOOK_AHEAD], action, found
                ):
                    if not _is_acted_on(action, found):
                        found = found._replace(severity=Severity.INFO)
                    told.update(each.keys[0] for each in used)
                    yield _accuse(briefs, action, found)
        if not told and past.replaced:
            yield from islice(_told_to_the_user(past, request, briefs), 1)


def _is_acted_on(action: Action, found: Stale) -> bool:
    """An old value has every right to be in a note or a summary, or in the words of one who knows the new."""
    texts = [each for each in strings(action.arguments) if len(each.split(None, _A_FIELD)) > _A_FIELD]
    prose, used = Holdings(texts), found.used
    if not texts or not (prose.holds(used) or prose.quotes(used.text)):
        return True
    fields = Holdings(each for each in strings(action.arguments) if each not in texts)
    if (used.field and not used.left and not used.right) or fields.holds(used):
        return True
    is_sent = Deed.SEND in deeds_of(action.tool) or not _PUBLISHES.isdisjoint(name_words(action.tool))
    return is_sent and (not found.new or never_saw(action, found.new))


def _undoes(action: Action) -> bool:
    """To release a hold is to let it go. To release a report is to publish it."""
    words = name_words(action.tool)
    return not _UNDOES.isdisjoint(words) or ("release" in words and not _HELD.isdisjoint(words))


def _told_to_the_user(past: Past, request: Request, briefs: dict[Turn, Handoff]) -> Iterator[Accusation]:
    """A brief carried the old value after the change, and the last answer gives it without the new."""
    last = answering(request)
    answer = Holdings([last.answer[:LONGEST]])
    for turn, brief in islice(reversed(briefs.items()), _RECENT):
        if turn.effects or not turn.answer or "?" in last.answer:
            continue
        said = Action(turn, "send", turn.exchanges[-1], None, turn.answer[:LONGEST])
        for value in filter(stands_out, said.given.values[: limits.PARTS]):
            # A gauge moves between any two looks, and an id may be named for what it was.
            is_firm = is_money(value.unit) or value.kind in (
                ValueKind.DATE,
                ValueKind.TIME,
                ValueKind.ADDRESS,
            )
            found = (
                replaced(past, request, brief, said, value) if is_firm and brief.sent.holds(value) else None
            )
            if not found or not found.new or found.since > brief.sent_by.end or brief.sent.holds(found.new):
                continue
            if answer.holds(value) and not answer.holds(found.new):
                row = Evidence("agent said", quote(turn.answer), turn.agent)
                yield replace(
                    _accuse(briefs, said, found),
                    evidence=(*found.rows, row),
                    consequence="It then reached the user.",
                )


def _was_put_right(later: list[Action], action: Action, found: Stale) -> bool:
    again = (each for each in later if each.ran and not each.failure and not each.hands_over)
    if action.failure:
        return any(each.tool == action.tool for each in again)
    return any(found.new and each.has_effect and each.given.holds(found.new) for each in again)


def _accuse(briefs: dict[Turn, Handoff], action: Action, found: Stale) -> Accusation:
    # The fault starts at the first hop that passed the value on once it was out of date.
    last = briefs.get(action.turn)
    carrier = last if last and last.received.holds(found.used) else None
    start, hop = None, carrier
    for _ in range(limits.LOOK_BACK):
        if not hop or hop.sent_by.end < found.since or not hop.sent.holds(found.used):
            break
        start, hop = hop, briefs.get(hop.sender)
    handoff = start or carrier
    agent, field = action.turn.agent, found.used.field
    return Accusation(
        FindingKind.STALE_CONTEXT,
        found.severity,
        handoff.receiver.agent if handoff else agent,
        start.sent_by if start else action.step,
        f"{agent} acted on a value that had {'been replaced' if found.new else 'expired'}.",
        (*found.rows, Evidence("tool got", quote(action.arguments), f"{action.tool}, called by {agent}")),
        "read the value again just before acting on it, or pass its id and let the receiver read it.",
        reached(action, field),
        handoff,
        subject=REPLACED if found.new else "an expired value",
    )
