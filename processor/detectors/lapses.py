"""`stale_context` where a value was used after its time had run out."""

from bisect import bisect_right
from datetime import UTC, datetime

from seamline.processor import limits
from seamline.processor.detectors.accusation import quote
from seamline.processor.detectors.attempts import targets
from seamline.processor.detectors.covering import SECOND, duration
from seamline.processor.detectors.deliberate import was_refused, was_renewed
from seamline.processor.detectors.expiries import PERISHABLE, Lease
from seamline.processor.detectors.past import Past, Stale, source_of
from seamline.processor.detectors.readings import (
    LONGEST,
    field_name,
    is_dated_before,
    is_same,
    makes,
    stands_out,
)
from seamline.processor.detectors.superseded import LOOKS_BACK
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.units import is_money
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_words, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, Severity
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action, Handoff
from seamline.processor.steps import StepKind

_RENEWS = frozenset(
    "renew extend refresh reissue requote replace reactivate flag mark ticket update set".split()
)
_NOTES = frozenset("comment note".split())
_TOO_OLD = lazy_regex(
    r"expir|lapsed|stale|out.of.date|outdated|superseded|no longer valid|(?:version|etag"
    r"|revision).{0,12}(?:mismatch"
    r"|conflict)|\b412\b|caducad|vencid|abgelaufen|scadut|verlopen|过期|期限切れ"
)
_HAS_LAPSED = lazy_regex(
    r"\b(?:expired|expiree|lapsed|r[au]n out|no longer valid|caducad|vencid|expirad|abgelaufen|scadut)"
    r"|已过期|期限切れ"
)
_RENEWAL = lazy_regex(
    r"expir|laps|renew|reinstat|renouvel|renov|rinnov|verlanger|erneuer|overdue|recalib|recertif|续|更新"
    r"|another year"
)
_A_VERSION = lazy_regex(r"version|etag|revision|if_?match|\b412\b")


def expired(past: Past, brief: Handoff | None, action: Action, value: Value) -> Stale | None:
    known = past.leased.get(value.keys[0], [])
    at = bisect_right(known, action.start, key=lambda each: each.action.step.end)
    if not at or not _RENEWS.isdisjoint(name_words(action.tool)):
        return None
    lease = known[at - 1]
    if lease.action is action or lease.ends >= action.start or not is_same(lease.value, value):
        return None
    is_telling = stands_out(lease.value if len(value.text) > 2 else value) or value.kind is ValueKind.NAME
    if not is_telling and field_name(value) != field_name(lease.value):
        return None
    if _is_known_to_be_over(past, lease, brief, action):
        return None
    if value.kind in (ValueKind.NAME, ValueKind.FIELD) and past.said_since(-1, action.start).holds(value):
        return None
    if makes(action.tool) and name_words(action.tool)[-1:] == name_words(lease.action.tool)[-1:]:
        return None  # A new one is made from it.
    # It was taken up in time, renewed, or confirmed by a later look.
    if any(each.step.end > lease.action.step.end for each, _ in past.held_before(value.keys[0], action)):
        return None
    if not action.failure and was_renewed(past, lease.action, brief, action):
        return None
    late = f"at least {duration((action.start - lease.ends) / SECOND)} before it was used"
    rows = (
        Evidence("value", quote(lease.value.text), source_of(lease.action, lease.value)),
        Evidence("expired", quote(lease.term), "the tool said so" if lease.is_flagged else late),
    )
    return Stale(value, lease.ends, rows, None, Severity.WARNING if lease.is_sure else Severity.INFO)


def _is_known_to_be_over(past: Past, lease: Lease, brief: Handoff | None, action: Action) -> bool:
    """The call is news of the lapse, or is about the time before it."""
    words = [action.arguments, *(brief.prose if brief else ())]
    said = fold(" ".join(words)[:LONGEST])
    if _HAS_LAPSED.search(said) or not _NOTES.isdisjoint(name_words(action.tool)):
        return True
    if only_tells(action.tool) and (lease.is_flagged or LOOKS_BACK.search(said)):
        return True
    is_published = lease.action.step.kind is StepKind.RETRIEVAL and is_money(lease.value.unit)
    is_perishable = PERISHABLE.search(fold(f"{lease.action.tool} {lease.value.field}"))
    if lease.ends > lease.action.step.end or (is_perishable and not is_published):
        return False
    words += past.said_since(-1, action.start).texts
    day = datetime.fromtimestamp(max(0, lease.ends) // SECOND, UTC).date().isoformat()
    is_its_subject = any(_RENEWAL.search(fold(each[:LONGEST])) for each in words)
    # A message may only refer to the thing, or say when it ended.
    is_referred_to = lease.value.identifies or action.given.holds(values(day)[0])
    is_referred_to = is_referred_to or (was_refused(said) and not is_published)
    return (only_tells(action.tool) and is_referred_to) or is_its_subject or is_dated_before(words, day)


def refused_as_old(past: Past, brief: Handoff | None, action: Action, value: Value) -> Stale | None:
    """The tool says that what another agent looked up is out of date, and nobody looks again."""
    cause = fold(action.failure.cause[:400]) if action.failure else ""
    if not brief or not _TOO_OLD.search(cause) or not brief.received.holds(value):
        return None
    what = PERISHABLE.search(fold(value.field)) or _A_VERSION.search(value.field)
    if not what or (what[0] not in cause and not _A_VERSION.search(cause)):
        return None
    at = bisect_right(past.done, action.start, key=lambda each: each.step.end)
    before = reversed(past.done[max(0, at - limits.LOOK_BACK) : at])
    source = next((each for each in before if Holdings([each.result]).holds(value)), None)
    later = past.done[at : at + limits.LOOK_AHEAD]
    if not source or source.turn is action.turn or any(e.tool == source.tool or e.has_effect for e in later):
        return None
    rows = (
        Evidence("value", quote(value.text), f"from tool {source.tool}, called by {source.turn.agent}"),
        Evidence("expired", quote(action.result or cause), f"tool {action.tool} said so"),
    )
    return Stale(value, source.step.end, rows)


def after_its_end(past: Past, brief: Handoff | None, action: Action) -> Stale | None:
    """The brief gives the status that a thing had before it was cancelled, and the receiver acts on it."""
    if not brief or only_tells(action.tool) or not _RENEWS.isdisjoint(name_words(action.tool)):
        return None
    for key in sorted(targets(action) & past.ended.keys())[:1]:
        first, old, last, new = past.ended[key]
        said = stems(" ".join(brief.prose)[:LONGEST])
        if last.step.end < action.start and stems(old.text) & said and not stems(new.text) & said:
            rows = (
                Evidence("old value", quote(old.text), source_of(first, old)),
                Evidence("replaced by", quote(new.text), source_of(last, new)),
            )
            return Stale(old, last.step.end, rows, new)
    return None
