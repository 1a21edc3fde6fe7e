"""One way to `value_changed`: the sender wrote one thing, and the code on the way made another of it."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from rapidfuzz import fuzz

from seamline.processor.detectors.qualifiers import misread_marks, recast
from seamline.processor.detectors.retyped import garbled, retyped
from seamline.processor.detectors.slips import COPIED, Slip, slip
from seamline.processor.documents import document, leaves
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import squash
from seamline.processor.runs.model import Handoff, texts
from seamline.processor.steps import Role

_LATEST = 4
_MOST_GONE, _MOST_COME = 12, 40
_SAME_TEXT = 85
_SHORTEST_COMPARED, _LONGEST_COMPARED = 30, 20_000


def changed_in_transit(handoff: Handoff) -> tuple[Value, Value] | None:
    """What was sent, and what arrived in its place."""
    had = dict.fromkeys(texts(handoff.had))
    latest = texts(handoff.got, Role.USER, Role.ASSISTANT, Role.RESULT)[-_LATEST:]
    arrived = [text for text in latest if text not in had]
    whole = set(handoff.received.texts) if arrived else ()
    for sent in dict.fromkeys((*handoff.payload, *handoff.prose)) if arrived else ():
        for got in arrived if sent not in whole else ():
            is_parsed = _is_prose(sent) and not _is_prose(got) and not handoff.received.quotes(sent)
            pairs = _misparsed(sent, got, Holdings(had)) if is_parsed else iter(())
            for original, written in chain(pairs, _replacements(sent, got)):
                if written.kind is not ValueKind.NUMBER or not _is_rescaled(original, written, sent, got):
                    return original, written
    return None


def _is_prose(text: str) -> bool:
    return isinstance(document(text), str)


def _is_rescaled(original: Value, written: Value, sent: str, got: str) -> bool:
    is_slip = slip(original, written, [*values(sent), *values(got)], "") is Slip.MISCOPIED
    is_misread = written.amounts[0] in original.amounts[:2] and len(original.amounts) == 2
    if is_slip or is_misread or original.negative != written.negative:
        return False
    return original.unit != written.unit or original.field != written.field


def _misparsed(sent: str, got: str, had: Holdings) -> Iterator[tuple[Value, Value]]:
    """Prose was read into fields, and all its figures came through but one."""
    before, after = Holdings([sent]), Holdings([got])
    figures = [each for each in before.values[:_MOST_COME] if each.kind in COPIED and not each.spelled]
    gone = [each for each in figures if not after.holds(each)]
    if len(gone) <= 1 < len(figures):
        yield from misread_marks([sent], had, after)
        yield from recast(figures, after)
        come = (each for each in after.values[:_MOST_COME] if gone and not had.holds(each))
        yield from ((gone[0], each) for each in come if slip(gone[0], each, figures, "") is Slip.MISCOPIED)


def _replacements(sent: str, got: str) -> Iterator[tuple[Value, Value]]:
    before, after = Holdings([sent]), Holdings([got])
    fields = not _is_prose(sent) and not _is_prose(got)
    if not fields:
        sizes_fit = len(sent) <= len(got) * 1.2 and len(got) <= _LONGEST_COMPARED
        if not sizes_fit or sent in got or (len(sent) < _SHORTEST_COMPARED and not before.values):
            return
        if fuzz.partial_ratio(sent, got) < _SAME_TEXT:
            return
    elif document(sent) == document(got):
        return
    yield from recast(before.values, after)
    yield from retyped([sent], (), before, [got])
    yield from garbled(sent, got)
    gone = (value for value in before.values if not value.spelled and not after.holds(value))
    # `245050` is found in `2 450,50`, as a serial number would be.
    new = (
        v for v in after.values if not before.holds(v) or (v.amounts and v.identifies and v.text not in sent)
    )
    come = list(islice((v for v in new if not v.spelled), _MOST_COME))
    for original in islice(gone, _MOST_GONE) if come else ():
        is_timed = original.kind is ValueKind.TIME and cues.TIME_ZONE.search(sent + got)
        if (fields or original.kind in COPIED) and not is_timed:
            yield from ((original, each) for each in come if _is_in_its_place(original, each, fields=fields))
    if fields:
        yield from _flipped_flags(sent, got)


def _is_in_its_place(original: Value, written: Value, *, fields: bool) -> bool:
    if original.kind is not written.kind or (fields and original.field != written.field):
        return False
    around = [(squash(each.left[-16:]), squash(each.right[:16])) for each in (original, written)]
    return any(one == other and (one or fields) for one, other in zip(*around, strict=True))


def _flipped_flags(sent: str, got: str) -> Iterator[tuple[Value, Value]]:
    flags = {path: leaf for path, leaf, _ in leaves(document(sent)) if isinstance(leaf, bool)}
    counts = Counter(value.field for value in values(got))
    for path, leaf, _ in leaves(document(got)) if flags else ():
        if isinstance(leaf, bool) and flags.get(path, leaf) != leaf and counts[path] == 1:
            before, after = (next(v for v in values(text) if v.field == path) for text in (sent, got))
            yield before, after
