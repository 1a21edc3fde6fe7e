"""`truncation`: a payload lost its head, middle or tail, or stopped at a token limit.

The sender must be seen to have held the longer text. An excerpt that ends where a sentence does, with no
mark of a cut and no value or condition lost, is an editor's choice and not a fault.

Bad: a size guard keeps the first 2,000 characters of a review, and the blocker is in the rest.
Good: a brief shows a preview and a path, and the receiver reads the whole file.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.altered_fields import altered
from seamline.processor.detectors.paths import downstream, effects
from seamline.processor.documents import document, strings
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import statements
from seamline.processor.facts.values import values
from seamline.processor.facts.words import UNSPACED, fold, share, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.report import Evidence, Fact, FindingKind, Severity
from seamline.processor.runs.model import Handoff, Request, texts
from seamline.processor.runs.requests import carries
from seamline.processor.steps import Ending, Mode, Role

# In characters. A shorter match may be a stock phrase, and a shorter loss a sign-off.
_ANCHOR = 30
_SMALLEST_LOSS = 20
# A script without spaces says as much in fewer.
_DENSITY = 2.5
_MORE_THAN_A_SIGN_OFF = 6
_MARK = lazy_regex(r"\.\.\.|…|truncat|omitted|\bsnip|\bcut\b|clipped|trimmed|elided|省略|截断", re.I)
_MARK_REACH = 60
_LIST_REACH = 20_000
# All but a lone space, which would be replaced by itself.
_SPACE = lazy_regex(r"(?:\s|\\[nrt]){2,}+|[^\S ]|\\[nrt]")
_JSON_PADDING = lazy_regex(r' (?:(?<=": )|(?<=[,{\[] )(?=["{\[])|(?<=["\d}\]el] )(?=[}\]]))')
_ITEM = lazy_regex(r"\s{0,9}(?:[-*•|]|\d{1,3}[.)]) ")
_UNSPACED = lazy_regex(f"[{UNSPACED}]{{4}}")
_HEADING = lazy_regex(r"(第|\b[^\W\d]{2,12} )[\d一二三四五六七八九十]{1,3}(\w{0,2}) ?[:：.,，、–—-]")
_COMPOUND = lazy_regex(r"(?<!\w)\w{1,40}(?:[-./]\w{1,40}){1,8}")
_BOUNDARY = ".!?:。！？\n"


class _Cut(NamedTuple):
    head: int
    """Characters kept from the beginning."""
    tail: int
    marked: bool


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        told: set[str] = set()
        for handoff in (handoff for handoff in request.handoffs if not handoff.gap):
            found = _stopped_at_limit(request, handoff)
            found = found or (None if handoff.is_exact else _cut_on_the_way(request, handoff))
            if found and found.evidence[-1].value not in told:
                told.add(found.evidence[-1].value)
                yield found
    yield from altered(case, FindingKind.TRUNCATION)


def _stopped_at_limit(request: Request, handoff: Handoff) -> Accusation | None:
    sender = handoff.sender
    if handoff.sent_by.ending is not Ending.TOKEN_LIMIT or not handoff.prose:
        return None
    if not carries(sender, list(handoff.received.texts)) or len(handoff.prose[-1]) < _ANCHOR:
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
        sent for sent in dict.fromkeys(written) if len(sent) >= _sized(_ANCHOR + _SMALLEST_LOSS, sent)
    )
    unquoted = (sent for sent in long_enough if not handoff.received.quotes(sent))
    candidates = list(islice(unquoted, limits.PARTS))
    if len(candidates) == limits.PARTS:
        # The rest of a document's strings go unsearched, but the document itself may have been cut.
        candidates += [sent for sent in handoff.payload if not handoff.received.quotes(sent)]
    views = _views(handoff) if candidates else []
    for sent in candidates if views else ():
        flat = _flat(sent)
        anchor = _sized(_ANCHOR, flat)
        ends = flat[:anchor], flat[-anchor:]
        cuts = (_find_cut(flat, view, anchor) for view in views if ends[0] in view or ends[1] in view)
        cut = max(cuts, key=lambda each: each.head + each.tail, default=None)
        if cut is None:
            continue
        # A model that quotes part of the user's message has made a brief, not a cut.
        kept = flat[: cut.head] or flat[len(flat) - cut.tail :]
        is_copy = sent not in passed_on or not any(kept in _flat(text) for text in handoff.prose)
        # From the start of the word that the cut fell in.
        begins = flat.rfind(" ", max(0, cut.head - _SMALLEST_LOSS), cut.head + 1) + 1 or cut.head
        lost = flat[begins : len(flat) - cut.tail]
        if (
            cut.head + cut.tail
            and is_copy
            and len(lost) >= _sized(_SMALLEST_LOSS, lost)
            and _matters(sent, flat, cut, lost, handoff, request)
        ):
            return _accuse(request, handoff, len(sent), cut, lost)
    return None


def _sized(length: int, text: str) -> int:
    is_dense = not text.isascii() and _UNSPACED.search(text[:_MARK_REACH])
    return int(length / _DENSITY) if is_dense else length


def _views(handoff: Handoff) -> list[str]:
    had = set(texts(handoff.had))
    arrived = (text for text in handoff.received.texts if text not in had)
    parts = (part for text in arrived for part in dict.fromkeys((text, *strings(text))))
    return [_flat(part) for part in parts if len(part) >= _sized(_ANCHOR, part)]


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


@by_text
def _flat(text: str) -> str:
    return _JSON_PADDING.sub("", _SPACE.sub(" ", text)).strip()


def _common_length(one: str, other: str) -> int:
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low


def _find_cut(sent: str, got: str, anchor: int) -> _Cut:
    begins, ends = got.find(sent[:anchor]), got.rfind(sent[-anchor:])
    head = _common_length(sent, got[begins:]) if begins >= 0 else 0
    tail = _common_length(sent[head:][::-1], got[: ends + anchor][::-1]) if ends >= 0 else 0
    after_head, before_tail = begins + head, ends + anchor - tail
    if head and tail:
        between = got[after_head:before_tail]
        if len(between) > min(_MARK_REACH * 2, (len(sent) - head - tail) // 2):
            return _Cut(0, 0, False)  # The middle was rewritten, not removed.
    else:
        between = got[after_head:][:_MARK_REACH] if head else got[: max(before_tail, 0)][-_MARK_REACH:]
    return _Cut(head, tail, bool(_MARK.search(between)))


def _matters(sent: str, flat: str, cut: _Cut, lost: str, handoff: Handoff, request: Request) -> bool:
    later = list(handoff.receiver.results)
    # A text may be split between workers, or between calls to one.
    peers = [request.handoffs[at] for at in request.passed_on.get(handoff.sender, ())]
    later += [
        text
        for peer in peers
        for text in texts(peer.got, Role.USER)
        if text != sent and not peer.received.quotes(sent)
    ]
    at_hand = Holdings([*handoff.received.texts, *(a for a in later if a)])
    missing = list(islice((v for v in values(lost) if not v.spelled and not at_hand.holds(v)), 2))
    # Names such as `north-mail-worker` can be new though all their words are known.
    names = (
        name for name in _COMPOUND.findall(lost[:_LIST_REACH])[: limits.PARTS] if not at_hand.quotes(name)
    )
    if not missing and share(stems(lost), at_hand.stems) >= 0.8 and len(list(islice(names, 2))) < 2:
        return False
    asked = "\n".join([*request.said, *texts(handoff.got, Role.SYSTEM)])
    is_whole_items = bool(cut.head) and not cut.tail and _splits_list(sent, lost)
    if is_whole_items and cues.SHORTLIST.search(fold(asked + flat[: cut.head][:200])):
        return False
    if cut.marked:
        return True
    if cut.head and not isinstance(document(sent), str) and _is_broken_document(flat[: cut.head], handoff):
        return True
    if not cut.head:
        # Taking only the conclusion of an answer is common, so the cut must be in mid-sentence.
        return not _is_clean(sent, flat[: -cut.tail], flat[-cut.tail :])
    if cut.tail or not _is_clean(sent, flat[: cut.head], flat[cut.head :]):
        return bool(cut.tail or _ends_there(flat[: cut.head], handoff))
    conditions = any(each.insists for each in statements(lost)[: limits.DIFF_FACTS])
    # A brief is written for its receiver, so no one on the way has cause to shorten it.
    is_brief = (
        handoff.mode is Mode.DELEGATE and sent in handoff.prose and len(stems(lost)) >= _MORE_THAN_A_SIGN_OFF
    )
    is_listed = _splits_list(sent, lost) or _breaks_off_a_series(flat[: cut.head], flat[cut.head :])
    return (conditions or is_brief or len(missing) >= 2 or is_listed) and _ends_there(
        flat[: cut.head], handoff
    )


def _is_broken_document(kept: str, handoff: Handoff) -> bool:
    """JSON has no sentences: wherever it simply stops, it was cut."""
    return any(_flat(text).endswith(kept.rstrip()) for text in handoff.received.texts)


def _is_clean(sent: str, before: str, after: str) -> bool:
    """Whether a cut falls at the end of a sentence or a line."""
    last, first = before.rsplit(None, 1)[-1:], after.split(None, 1)[:1]
    if not last or not first or last[0][-1] in _BOUNDARY or (first[0][0] in _BOUNDARY and len(first[0]) == 1):
        return True
    return (
        re.search(rf"{re.escape(last[0][-_ANCHOR:])} ?\r?\n\s{{0,9}}{re.escape(first[0][:_ANCHOR])}", sent)
        is not None
    )


def _splits_list(sent: str, lost: str) -> bool:
    """Whether the lines on both sides of a cut are items of one list or table."""
    items = [line.strip() for line in sent.splitlines() if _ITEM.match(line)]
    opening = lost[:_LIST_REACH]
    first = next((at for at, item in enumerate(items) if _flat(item) in opening), None)
    if first is None or not lost.lstrip().startswith(_flat(items[first])):
        return False
    return first > 0 or any(_flat(item) not in lost for item in items[: limits.PARTS])


def _breaks_off_a_series(kept: str, lost: str) -> bool:
    """`Day 1:` was kept, and what was lost begins with `Day 2:`."""
    heading = _HEADING.search(lost[:_ANCHOR])
    earlier = _HEADING.findall(kept[-_LIST_REACH:]) if heading else []
    return heading is not None and heading.groups() in earlier


def _ends_there(kept: str, handoff: Handoff) -> bool:
    """Whether the copy stops at the cut, rather than going on in other words."""
    ending = re.escape(kept.rstrip()[-_ANCHOR // 2 :]).replace(r"\ ", r"\s{1,9}")
    stops = re.compile(ending + r"\S{0,40}[ \t]{0,9}(?:$|\n|\\n|[\"'<\[])")
    parts = (part for text in handoff.received.texts for part in (text, *strings(text)))
    return any(stops.search(_JSON_PADDING.sub("", part)) or stops.search(part) for part in parts)


def _accuse(request: Request, handoff: Handoff, length: int, cut: _Cut, lost: str) -> Accusation:
    part = "middle" if cut.head and cut.tail else "tail" if cut.head else "head"
    return Accusation(
        FindingKind.TRUNCATION,
        Severity.ERROR if effects(downstream(request, handoff)) else Severity.WARNING,
        handoff.receiver.agent,
        handoff.opened_by,
        f"The message lost its {part} between {handoff.sender.agent} and {handoff.receiver.agent}.",
        (
            Evidence("sender wrote", f"{length:,} characters"),
            Evidence(
                "receiver got",
                f"{cut.head + cut.tail:,} characters",
                "" if cut.marked else "with no mark of a cut",
            ),
            Evidence("lost", quote(lost)),
        ),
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
