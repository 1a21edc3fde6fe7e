"""`value_changed`: a value was altered across a handoff.

The receiver is given a value that nothing the sender knew accounts for, in the place of one that the
sender did know and did not pass on. Rounding, conversion and arithmetic all account for a value. It is an
`error` once the wrong value goes into a tool that has effects, unless the sender may have had its reasons.

Bad: the order's total is $1,250.00, the brief says $125.00, and $125.00 is refunded.
Good: the brief says 1250 USD, or $1,125.00 after a 10% fee.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, product
from math import inf

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, Case
from seamline.processor.detectors.altered_fields import altered
from seamline.processor.detectors.coded import is_another_item
from seamline.processor.detectors.in_transit import changed_in_transit
from seamline.processor.detectors.misplaced import misplaced
from seamline.processor.detectors.paths import downstream, effects, effects_after, first_use, reached
from seamline.processor.detectors.qualifiers import clause, is_echoed, is_restated
from seamline.processor.detectors.reversed_bans import reversed_ban
from seamline.processor.detectors.slips import (
    COPIED,
    Slip,
    could_be_meant,
    has_another_part,
    is_chosen,
    is_given_as_on_record,
    is_near,
    is_only_a_start,
    is_rounded_to_packs,
    slip,
)
from seamline.processor.facts import cues, units
from seamline.processor.facts.arithmetic import explains_anything, is_computed, is_tallied
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import fold, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.lineage import USER
from seamline.processor.report import Change, Evidence, Fact, FindingKind, Severity
from seamline.processor.runs.model import Action, Handoff, Request, Turn, once_per_request, texts
from seamline.processor.steps import Message, Mode, Role

# A payload with more new values than this is a piece of work, such as a table of estimates, not a copy.
_MOST_NEW_VALUES = 12
# Among this many values of a kind, one is bound to look like any other.
_CROWD = 40
_NEAREST_OPERANDS = 5
# With more of a kind left out, or more that are new, the message sums up or works out, and is no copy.
_FEW_LEFT_OUT, _FEW_NEW = 6, 2
_DIGITS = lazy_regex(r"\d+")
_LONGEST_COMPARED = 20_000


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        told: set[str] = set()
        for handoff in (handoff for handoff in request.handoffs if not handoff.gap):
            pair = None if handoff.is_exact else changed_in_transit(handoff)
            found = _accuse(case, request, handoff, *pair, in_transit=True) if pair else None
            found = found or _miswritten(case, request, handoff)
            found = found or reversed_ban(request, handoff) or _misread(case, request, handoff)
            if found and found.changed[0].after.text not in told:
                told.add(found.changed[0].after.text)
                yield found
    yield from altered(case, FindingKind.VALUE_CHANGED)


def _miswritten(case: Case, request: Request, handoff: Handoff) -> Accusation | None:
    """The sender's own words hold the wrong value."""
    sender = handoff.sender
    if not (sender.calls or handoff.sending) or handoff.sent_by.gap:
        return None
    own = _written_by(request, sender)
    given, earlier, is_all = _in_mind(sender, handoff.sent_by.start)
    sources = Holdings([*(m.text for m in given if m.text not in own), *earlier])
    checked = (v for v in handoff.sent.values if v.kind in COPIED and v.kind is not ValueKind.NAME)
    new = [value for value in checked if not value.spelled and not sources.holds(value)]
    if len(new) > _MOST_NEW_VALUES:
        return None
    # With an image or compacted history in its input, the sender may have read the value there.
    is_blind = any(message.role is Role.ATTACHMENT for message in given)
    asked = list(dict.fromkeys(texts(tuple(given), Role.USER)))
    learnt = Holdings([*asked, *texts(tuple(given), Role.RESULT), *earlier])
    known = learnt.values
    if not is_blind and (pair := misplaced(request, handoff, asked, learnt, sources)):
        is_copied = all(each.unit for each in pair) and (bool(pair[0].field) or is_restated(*pair))
        is_a_debt = pair[0].negative and units.is_money(pair[0].unit)
        return _accuse(case, request, handoff, *pair, is_sure=is_copied and not is_a_debt)
    if not is_all:
        # The sender may have had it from longer ago than was searched.
        new = [value for value in new if case.lineage.origin(value).who == f"agent {sender.agent}"]
    rivals: dict[ValueKind, list[Value]] = {value.kind: [] for value in new if not is_blind}
    if not rivals:
        return None
    for value in (value for value in known if value.kind in rivals and not handoff.sent.holds(value)):
        rivals[value.kind].append(value)
    for kind, missing in rivals.items():
        if len(missing) > _CROWD:
            rivals[kind] = [value for value in missing if case.lineage.origin(value).who == USER][:_CROWD]
    context = "\n".join([*asked[-2:], *handoff.prose])[-_LONGEST_COMPARED:]
    # A fee or a rate may be in the instructions. Pages of worked examples would explain any number.
    policy = [value for value in Holdings(texts(tuple(given), Role.SYSTEM)).values if value.unit][
        :_MOST_NEW_VALUES
    ]
    operands = [
        *handoff.sent.values,
        *Holdings(texts(handoff.sent_by.outputs)).values,
        *reversed(known),
        *policy,
    ]
    ids = [each.text for each in handoff.sent.values if each.kind is ValueKind.ID][:_CROWD]
    for written in filter(handoff.received.holds, new):
        ranked = [(slip(original, written, known, context), original) for original in rivals[written.kind]]
        grade, original = max(ranked, key=lambda each: each[0], default=(Slip.NONE, written))
        # It may be a part of an address that its source had spelt in pieces.
        if grade is Slip.NONE or any(original.text in text.split(".")[1:] for text in ids):
            continue
        if not _stands_in_for(original, written, grade, rivals[written.kind], new):
            continue
        is_meant = could_be_meant(original, written) and not (
            original.label & written.label and is_restated(original, written)
        )
        if is_meant and is_only_a_start(original, written):
            continue
        # A long sum is the less likely story of the same digits reordered, or of a measure one digit off.
        is_reordered = grade is Slip.MISCOPIED and sorted(original.keys[0]) == sorted(written.keys[0])
        is_measure = bool(written.unit) and not units.is_money(written.unit) and is_near(original, written)
        if _was_worked_out(original, written, operands, deep=not (is_reordered or is_measure)):
            continue
        if is_tallied(written, earlier) and original.amounts[:1] != written.amounts[:1]:
            continue
        if _was_corrected(original, written, asked) or is_chosen(original, written, "".join(asked[-1:])):
            continue
        # Code reads sources that no span shows, so only a look-alike is a sign of a slip there.
        if not sender.calls and (grade is Slip.SAME_SLOT or is_another_item(request, sender, original)):
            continue
        use = first_use(request, handoff, written)
        if use and _is_next_of_its_own(case, request, sender, original, use[0]):
            continue
        if grade is Slip.SAME_SLOT:
            is_only = len({each.keys[0] for rank, each in ranked if rank}) == 1
            is_limit = (
                cues.UPPER_BOUND.search(fold(original.left[-20:])) and original.kind is ValueKind.NUMBER
            )
            was_revised = any(cues.REVISION.search(fold(text)) for text in asked[1:][-1:])
            is_used = use and (use[0].has_effect or (is_measure and effects_after(request, handoff)))
            if (
                was_revised
                or _has_read_on(original, earlier)
                or is_only_a_start(original, written)
                or has_another_part(original, written)
                or not (is_used and is_only)
                or (is_limit and not _is_limit_too(written))
            ):
                continue
        elif not use and not _is_repeated(request, handoff, written):
            continue
        if not any(_has_it_right(each, original, written) for each in effects(downstream(request, handoff))):
            is_sure = (grade is Slip.MISCOPIED and not is_meant) or is_given_as_on_record(
                original, written, known
            )
            return _accuse(case, request, handoff, original, written, is_sure=is_sure)
    return None


def _stands_in_for(
    original: Value, written: Value, grade: Slip, left_out: list[Value], new: list[Value]
) -> bool:
    """Among many figures some pair is alike by chance, so the likeness must be long or the clause a copy."""
    if grade is Slip.MISCOPIED and (original.identifies or not original.amounts):
        return True
    others = {each.keys[0] for each in left_out if units.agree(each.unit, written.unit)}
    fresh = {each.keys[0] for each in new if each.kind is written.kind}
    is_lone = len(fresh) <= _FEW_NEW
    is_named = bool(original.label & written.label)
    if is_lone and len(others) <= _FEW_LEFT_OUT:
        return True
    if grade is Slip.MISCOPIED and is_named:
        digits = min(len(each.keys[0].replace(".", "").strip("0")) for each in (original, written))
        is_in_a_column = original.field and sum(each.field == original.field for each in left_out) > _FEW_NEW
        if (is_lone and not is_in_a_column) or (digits > 2 and not could_be_meant(original, written)):
            return True
    return is_echoed(original, written) or (
        is_lone and is_named and bool(original.left) and is_restated(original, written)
    )


def _misread(case: Case, request: Request, handoff: Handoff) -> Accusation | None:
    """The answer came back right, and the caller miscopied a figure of it into a tool."""
    figures = [each for each in handoff.sent.values[:_CROWD] if each.unit and len(each.keys[0]) > 2]
    done = effects_after(request, handoff) if figures and handoff.mode is Mode.RETURN else []
    given = Holdings(each.arguments for each in done[:1] if each.asked_by is handoff.opened_by)
    had = handoff.received
    for original, written in product(figures, given.values[:_MOST_NEW_VALUES]):
        if not is_near(original, written) or given.holds(original) or had.holds(written):
            continue
        # The caller may set a figure of its own near the one that it heard.
        is_copy = sorted(original.keys[0]) == sorted(written.keys[0]) or is_echoed(original, written)
        is_slip = is_copy and had.holds(original) and slip(original, written, (), "") is Slip.MISCOPIED
        if not is_slip or is_chosen(original, written, ""):
            continue
        if not _was_worked_out(original, written, [*had.values[::-1]], deep=False):
            found = _accuse(case, request, handoff, original, written, is_sure=False)
            got = Evidence("tool got", found.evidence[1].value, f"first written by {handoff.receiver.agent}")
            return replace(found, step=handoff.opened_by, evidence=(found.evidence[0], got))
    return None


@once_per_request
def _written_by(request: Request, turn: Turn) -> set[str]:
    return {text for step in turn.exchanges for text in texts(step.outputs)}


def _in_mind(turn: Turn, moment: int) -> tuple[list[Message], list[str], bool]:
    """An agent's first and latest inputs, what its tools answered meanwhile, and whether that is all."""
    until = turn.exchanges_until(moment)
    skipped = max(0, until - limits.LOOK_BACK)
    steps = turn.exchanges[: min(1, skipped)] + turn.exchanges[skipped:until]
    first, end = (
        bisect_left(turn.actions, time, key=lambda action: action.start)
        for time in (steps[1].start if skipped else -inf, moment)
    )
    given = dict.fromkeys(chain.from_iterable(step.inputs for step in steps))
    return list(given), [action.result for action in turn.actions[first:end]], not skipped


def _has_read_on(original: Value, results: list[str]) -> bool:
    """The sender looked something up after it had the count, and may have counted for itself there."""
    is_a_count = bool(original.amounts) and not original.unit and not original.identifies
    return is_a_count and bool(results) and not Holdings(results[-1:]).holds(original)


def _is_next_of_its_own(case: Case, request: Request, sender: Turn, original: Value, use: Action) -> bool:
    """The sender coined the first id too, and this tool is done with that one: the second is another item."""
    if not original.identifies or case.lineage.origin(original).who != f"agent {sender.agent}":
        return False
    until = bisect_left(request.actions, use.start, key=lambda action: action.start)
    earlier = request.actions[max(0, until - limits.LOOK_AHEAD) : until]
    return any(each.tool == use.tool and not each.failure and each.given.holds(original) for each in earlier)


def _has_it_right(action: Action, original: Value, written: Value) -> bool:
    if original.amounts and original.amounts[:1] == written.amounts[:1]:
        # The bare number is both of them, and a small one or a span of time recurs by chance.
        is_common = original.amounts[0] < 10 or units.comparable(original.unit, "day")
        is_chance = is_common and not original.label & written.label
        is_put_right = any(
            each.keys == original.keys and each.unit == original.unit != "" for each in action.given.values
        )
        return is_put_right or (
            is_chance and action.given.holds(original) and not action.given.quotes(written.unit)
        )
    return action.given.holds(original)


def _was_worked_out(original: Value, written: Value, operands: list[Value], *, deep: bool) -> bool:
    if not written.amounts or original.amounts[:1] == written.amounts[:1]:
        return False  # The same digits under another unit are a copy, whatever sum would give them too.
    if is_rounded_to_packs(original, written, operands):
        return True
    if original.unit == written.unit == units.PERCENT and original.label & written.label:
        # Rates that are listed side by side, each for its own thing, are not added up.
        listed = {each.keys for each in operands[:_CROWD] if _is_listed_with(each, original, written)}
        operands = [each for each in operands if each.keys not in listed]
    operands = [original, *operands]
    if not is_computed(written, operands, deep=deep):
        return False
    # In a table of like figures every figure is some sum of the others, so that shows nothing.
    is_one_digit = is_near(original, written) and len(original.keys[0]) >= 4
    if is_one_digit and original.label & written.label and explains_anything(written, operands):
        return is_computed(written, [original, *operands[1:][:_NEAREST_OPERANDS]], deep=False)
    return True


def _is_listed_with(rate: Value, original: Value, written: Value) -> bool:
    """`Day rate 10%; night rate 15%`: it is named as the other is, but for a word of the original's."""
    theirs, own, ours = (stems(" ".join(clause(each))) for each in (rate, original, written))
    return bool(ours & theirs and ours - theirs) and ours - theirs <= own


def _was_corrected(original: Value, written: Value, asked: list[str]) -> bool:
    """The user can put a value right without spelling it out again: `the last two digits are swapped`."""
    new_digits = set(_DIGITS.findall(written.text)) - set(_DIGITS.findall(original.text))
    if new_digits and not written.amounts and new_digits <= set(_DIGITS.findall(" ".join(asked[1:][-3:]))):
        return True  # `It is 24, not 42.`
    if len(asked) < 2 or Holdings(asked[-1:]).holds(original):
        return False
    return Holdings(asked[:-1]).holds(original) and bool(cues.CORRECTION.search(fold(asked[-1])))


def _is_limit_too(value: Value) -> bool:
    return bool(cues.UPPER_BOUND.search(fold(value.left[-20:])))


def _is_repeated(request: Request, handoff: Handoff, value: Value) -> bool:
    return any(Holdings([turn.answer]).holds(value) for turn in downstream(request, handoff))


def _shown(value: Value, *, in_context: bool) -> str:
    """Where the digits alone would not show the change, the words around them do."""
    if in_context and (value.left or value.right):
        return " ".join([*(value.left + value.text).split()[-3:], *value.right.split()[:2]])
    is_bare = value.text[0].isdigit() and value.text[-1].isdigit()
    return "-" * value.negative + value.text + (f" {value.unit}" if value.unit and is_bare else "")


def _accuse(
    case: Case,
    request: Request,
    handoff: Handoff,
    original: Value,
    written: Value,
    *,
    in_transit: bool = False,
    is_sure: bool = True,
) -> Accusation:
    use = first_use(request, handoff, written)
    field = (use[1].field if use else "") or written.field
    what = "A number" if written.kind is ValueKind.NUMBER else f"The {written.kind}"
    shown = [
        _shown(value, in_context=original.keys == written.keys or handoff.sent.holds(original))
        for value in (original, written)
    ]
    how = "changed between sending and receiving" if in_transit else "changed in the handoff"
    return Accusation(
        FindingKind.VALUE_CHANGED,
        Severity.ERROR if is_sure and use and use[0].has_effect else Severity.WARNING,
        handoff.receiver.agent,
        handoff.opened_by if in_transit else handoff.sent_by,
        f"{'The value of ' + field if field else what} {how}.",
        (
            Evidence("sender had", shown[0], str(case.lineage.origin(original))),
            Evidence(
                "receiver got",
                shown[1],
                "altered on the way" if in_transit else f"first written by {handoff.sender.agent}",
            ),
        ),
        "look at the code that carries or converts this message."
        if in_transit
        else "pass the value as a field; do not let the model retype it.",
        reached(use[0], use[1].field) if use else "",
        handoff,
        subject=written.kind,
        changed=(
            Change(
                Fact(original.kind.value, shown[0], original.field, case.lineage.origin(original).who, True),
                Fact(written.kind.value, shown[1], written.field, case.lineage.origin(written).who, True),
            ),
        ),
    )
