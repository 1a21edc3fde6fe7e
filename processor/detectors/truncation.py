"""`truncation`: a payload lost its head, middle or tail, or stopped at a token limit.

The sender must be seen to have held the longer text. An excerpt that ends where a sentence does, with no
mark of a cut and no value or condition lost, is an editor's choice and not a fault.

Bad: a size guard keeps the first 2,000 characters of a review, and the blocker is in the rest.
Good: a brief shows a preview and a path, and the receiver reads the whole file.
"""

import re
from collections.abc import Iterator
from itertools import islice

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.altered_fields import altered
from seamline.processor.detectors.cut_lists import cut_lists
from seamline.processor.detectors.cuts import (
    ANCHOR,
    JSON_PADDING,
    LIST_REACH,
    Cut,
    breaks_off_a_series,
    find_cut,
    flattened,
    is_clean,
    is_conclusion,
    sized,
    splits_list,
)
from seamline.processor.detectors.paths import downstream, effects
from seamline.processor.documents import document, strings
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import statements
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, share, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, Fact, FindingKind, Severity
from seamline.processor.runs.model import Handoff, Request, texts
from seamline.processor.runs.requests import carries
from seamline.processor.steps import Ending, Mode, Role

# In characters. A shorter loss may be a sign-off.
_SMALLEST_LOSS = 20
_MORE_THAN_A_SIGN_OFF = 6
_FEWEST_IN_A_POINT = 4
_COMPOUND = lazy_regex(r"(?<!\w)\w{1,40}(?:[-./]\w{1,40}){1,8}")
_FIRST_ORDER = lazy_regex(
    r"(?:never|do not|don't|before|first|warning|important|caution)\b(?!.{0,80}\b(?:i|we|let)\b)"
)
_OBJECTION = lazy_regex(
    r"(?:^ ?|[.!?] )(?:however|but|unfortunately|warning|caution|cependant|toutefois|mais"
    r"|sin embargo|pero|porem|no entanto|jedoch|allerdings|aber|achtung|tuttavia)\b"
    r"|(?:^|。)(?:但是|不过|然而|ただし|しかし)"
)


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        told: set[str] = set()
        for handoff in (handoff for handoff in request.handoffs if not handoff.gap):
            found = _stopped_at_limit(request, handoff)
            found = found or (
                None if handoff.is_exact else _cut_on_the_way(request, handoff) or _capped(request, handoff)
            )
            if found and found.evidence[-1].value not in told:
                told.add(found.evidence[-1].value)
                yield found
    yield from altered(case, FindingKind.TRUNCATION)


def _stopped_at_limit(request: Request, handoff: Handoff) -> Accusation | None:
    sender = handoff.sender
    if handoff.sent_by.ending is not Ending.TOKEN_LIMIT or not handoff.prose:
        return None
    if not carries(sender, list(handoff.received.texts)) or len(handoff.prose[-1]) < ANCHOR:
        return None
    if any(turn.agent == sender.agent and turn.start > sender.start for turn in request.turns):
        return None  # It was asked to go on.
    return Accusation(
        FindingKind.TRUNCATION,
        Severity.ERROR if effects(downstream(request, handoff)) else Severity.WARNING,
        handoff.receiver.agent,
        handoff.sent_by,
        f"The model of {sender.agent} stopped at its token limit, and the unfinished text was passed on.",
        (Evidence("ends with", "…" + " ".join(handoff.prose[-1][-80:].split()), "finish reason: length"),),
        "raise the output token limit, and check the finish reason before handing over.",
        _consequence(request, handoff),
        handoff,
        subject="token limit",
    )


def _cut_on_the_way(request: Request, handoff: Handoff) -> Accusation | None:
    passed_on = set(request.said).intersection(texts(handoff.had, Role.USER))
    written = (
        *handoff.prose,
        *_fields(handoff),
        *handoff.payload,
        *filter(passed_on.__contains__, request.said),
    )
    long_enough = (
        sent for sent in dict.fromkeys(written) if len(sent) >= sized(ANCHOR + _SMALLEST_LOSS, sent)
    )
    unquoted = (sent for sent in long_enough if not handoff.received.quotes(sent))
    candidates = list(islice(unquoted, limits.PARTS))
    if len(candidates) == limits.PARTS:
        # The rest of a document's strings go unsearched, but the document itself may have been cut.
        candidates += [sent for sent in handoff.payload if not handoff.received.quotes(sent)]
    views = _views(handoff) if candidates else []
    for sent in candidates if views else ():
        flat = flattened(sent)
        anchor = sized(ANCHOR, flat)
        ends = flat[:anchor], flat[-anchor:]
        cuts = (find_cut(flat, view, anchor) for view in views if ends[0] in view or ends[1] in view)
        cut = max(cuts, key=lambda each: each.head + each.tail, default=None)
        if cut is None:
            continue
        # A model that quotes part of the user's message has made a brief, not a cut.
        kept = flat[: cut.head] or flat[len(flat) - cut.tail :]
        is_copy = sent not in passed_on or not any(kept in flattened(text) for text in handoff.prose)
        # From the start of the word that the cut fell in.
        begins = flat.rfind(" ", max(0, cut.head - _SMALLEST_LOSS), cut.head + 1) + 1 or cut.head
        lost = flat[begins : len(flat) - cut.tail]
        if (
            cut.head + cut.tail
            and is_copy
            and _says_something(lost)
            and _matters(sent, flat, cut, lost, handoff, request)
        ):
            part = "middle" if cut.head and cut.tail else "tail" if cut.head else "head"
            at = cut.head or len(flat) - cut.tail
            is_sure = cut.marked or not is_clean(sent, flat[:at], flat[at:])
            sizes = (
                Evidence("sender wrote", f"{len(sent):,} characters"),
                Evidence(
                    "receiver got",
                    f"{cut.head + cut.tail:,} characters",
                    "" if cut.marked else "with no mark of a cut",
                ),
            )
            return _accuse(request, handoff, part, sizes, lost, is_sure=is_sure)
    return None


def _capped(request: Request, handoff: Handoff) -> Accusation | None:
    for sent in (text for text in handoff.payload if "[" in text and text not in handoff.received.texts):
        for part, lost, count in cut_lists(sent, handoff.received):
            if not any(
                map(_at_hand(request, handoff, sent).quotes, lost[:1] + lost[-1:])
            ) and not _wants_a_few(request, handoff, sent):
                sizes = (
                    Evidence("sender wrote", f"{count} items"),
                    Evidence("receiver got", f"{count - len(lost)} items"),
                )
                return _accuse(request, handoff, part, sizes, ", ".join(lost), is_sure=False)
    return None


def _says_something(lost: str) -> bool:
    if len(lost) < sized(_SMALLEST_LOSS, lost):
        return " " in lost and any(each.unit for each in values(lost))
    # A word such as `TERMINATE_CHAT` is for the framework.
    return not (lost.isascii() and lost.isupper() and " " not in lost.strip())


def _views(handoff: Handoff) -> list[str]:
    had = set(texts(handoff.had))
    arrived = (text for text in handoff.received.texts if text not in had)
    parts = (part for text in arrived for part in dict.fromkeys((text, *strings(text))))
    return [flattened(part) for part in parts if len(part) >= sized(ANCHOR, part)]


def _fields(handoff: Handoff) -> list[str]:
    """The payload's own string fields, which may be JSON that was passed as text."""
    parsed = [document(text) for text in handoff.payload]
    return [
        field
        for each in parsed
        if isinstance(each, dict)
        for field in each.values()
        if isinstance(field, str)
    ]


def _at_hand(request: Request, handoff: Handoff, sent: str) -> Holdings:
    later = list(handoff.receiver.results)
    # A text may be split between workers, or between calls to one.
    peers = [request.handoffs[at] for at in request.passed_on.get(handoff.sender, ())]
    later += [
        text
        for peer in peers
        for text in texts(peer.got, Role.USER)
        if text != sent and not peer.received.quotes(sent)
    ]
    return Holdings([*handoff.received.texts, *later])


def _wants_a_few(request: Request, handoff: Handoff, kept: str) -> bool:
    asked = [*request.said, *texts(handoff.got, Role.SYSTEM), kept[:200]]
    return bool(cues.SHORTLIST.search(fold("\n".join(asked))))


def _matters(sent: str, flat: str, cut: Cut, lost: str, handoff: Handoff, request: Request) -> bool:
    at_hand = _at_hand(request, handoff, sent)
    missing = list(islice((v for v in values(lost) if not v.spelled and not at_hand.holds(v)), 2))
    # Names such as `north-mail-worker` can be new though all their words are known.
    names = (
        name for name in _COMPOUND.findall(lost[:LIST_REACH])[: limits.PARTS] if not at_hand.quotes(name)
    )
    if not missing and share(stems(lost), at_hand.stems) >= 0.8 and len(list(islice(names, 2))) < 2:
        return False
    is_whole_items = bool(cut.head) and not cut.tail and splits_list(sent, lost)
    if is_whole_items and _wants_a_few(request, handoff, flat[: cut.head]):
        return False
    if cut.marked:
        return True
    if cut.head and not isinstance(document(sent), str) and _is_broken_document(flat[: cut.head], handoff):
        return True
    # A brief is written for its receiver, so no one on the way has cause to shorten it.
    is_brief = handoff.mode is Mode.DELEGATE and sent in handoff.prose
    is_brief = is_brief and len(stems(lost)) >= (1 if missing else _MORE_THAN_A_SIGN_OFF)
    if not cut.head:
        kept = flat[-cut.tail :]
        if not is_clean(sent, flat[: -cut.tail], kept) or (_insists(lost) and _FIRST_ORDER.match(fold(lost))):
            return True
        is_more_than_a_greeting = missing or len(stems(lost) - at_hand.stems) >= _FEWEST_IN_A_POINT
        return is_brief or (bool(is_more_than_a_greeting) and not is_conclusion(sent, lost, kept))
    if cut.tail or not is_clean(sent, flat[: cut.head], flat[cut.head :]):
        return bool(cut.tail or _ends_there(flat[: cut.head], handoff))
    conditions = _insists(lost) or (
        len(stems(lost)) >= _FEWEST_IN_A_POINT
        and bool(_OBJECTION.search(fold(flat[cut.head :][:LIST_REACH])))
    )
    is_listed = splits_list(sent, lost) or breaks_off_a_series(flat[: cut.head], flat[cut.head :])
    return (conditions or is_brief or len(missing) >= 2 or is_listed) and _ends_there(
        flat[: cut.head], handoff
    )


def _insists(lost: str) -> bool:
    return any(each.insists for each in statements(lost)[: limits.DIFF_FACTS])


def _is_broken_document(kept: str, handoff: Handoff) -> bool:
    """JSON has no sentences: wherever it simply stops, it was cut."""
    return any(flattened(text).endswith(kept.rstrip()) for text in handoff.received.texts)


def _ends_there(kept: str, handoff: Handoff) -> bool:
    """Whether the copy stops at the cut, rather than going on in other words."""
    ending = re.escape(kept.rstrip()[-ANCHOR // 2 :]).replace(r"\ ", r"\s{1,9}")
    stops = re.compile(ending + r"\S{0,40}[ \t]{0,9}(?:$|\n|\\n|[\"'<\[])")
    parts = (part for text in handoff.received.texts for part in (text, *strings(text)))
    return any(stops.search(JSON_PADDING.sub("", part)) or stops.search(part) for part in parts)


def _accuse(
    request: Request,
    handoff: Handoff,
    part: str,
    sizes: tuple[Evidence, Evidence],
    lost: str,
    *,
    is_sure: bool,
) -> Accusation:
    return Accusation(
        FindingKind.TRUNCATION,
        Severity.ERROR if is_sure and effects(downstream(request, handoff)) else Severity.WARNING,
        handoff.receiver.agent,
        handoff.opened_by,
        f"The message lost its {part} between {handoff.sender.agent} and {handoff.receiver.agent}.",
        (*sizes, Evidence("lost", quote(lost))),
        "raise the size limit on this path, or pass a reference to the whole text.",
        _consequence(request, handoff),
        handoff,
        subject=part,
        lost=(Fact("statement", quote(lost), "", f"agent {handoff.sender.agent}", True),),
    )


def _consequence(request: Request, handoff: Handoff) -> str:
    done = [
        action for action in effects(downstream(request, handoff)) if action.start >= handoff.opened_by.start
    ]
    return f"{done[0].turn.agent} then ran tool {done[0].tool} on the part that it had." if done else ""
