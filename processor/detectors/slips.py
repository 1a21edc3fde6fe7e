"""Whether one value is another, miswritten."""

import re
from collections.abc import Sequence
from datetime import date
from enum import IntEnum
from math import isclose

from rapidfuzz.distance import OSA

from seamline.processor.detectors.qualifiers import clause, degrees, is_restated
from seamline.processor.facts import cues, units
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import fold, name_stems, name_words, stems
from seamline.processor.lazy_regex import lazy_regex

COPIED = {
    ValueKind.NUMBER,
    ValueKind.ID,
    ValueKind.DATE,
    ValueKind.TIME,
    ValueKind.EMAIL,
    ValueKind.PHONE,
    ValueKind.ADDRESS,
    ValueKind.NAME,
}
_MINOR_UNITS = name_stems("cents minor pence centavos")
_RESCALINGS = (100, 1e3, 1e6, 1e9)
_MOST_PACKS = 20
_WEEK = 7
_DEGREES_ROUNDED = 5
_CHANGED_TO = lazy_regex(
    r"(?:\b(?:to|onto|auf|para|vers|naar)(?: the| die| den| la| le| [oa])? |[到至为成] ?)$"
)
_ADDED_TO = lazy_regex(
    r"\b(?:plus|extra|spares?|buffer|margin|wastage|allowance|tip"
    r"|and (?:me|myself)|rounded|mas|mais|zzgl)\b|加上"
)
_RATE = lazy_regex(r"\b(?:per|each|every|apiece|chaque|chacune?|cada|jede[nmrs]?|pro|ogni)\b|[每毎]|ずつ")
_WORKING = lazy_regex(
    r"\b(?:in[ck]l|excl|after|less|minus|plus|net|gross|tax|vat|fees?\b|interest|discount|pro.?rat"
    r"|partial|remain|share|adjust|tva|ttc|iva|mwst|apres|despues|apos|abzug|zzgl|dopo)|[含税扣折]"
)
_SHARES_A_UNIT = lazy_regex(r" ?(?:by|x|×|to|and|-) ?\d")
_LONGEST_SERIAL = 20
_MOVES_ON = lazy_regex(r"\b(?:from|latest|newest|upgrade|update)\b")
_NEXT_IN_SERIES = lazy_regex(
    r"\b(?:next|new|bump|increment|following|previous|successor|re-?issue|replacement|(?:the |hot)fix"
    r"|suivante?|nouve\w{1,4}|siguiente|nuev[oa]|nov[oa]|nachste\w?|neue\w?|nuov[oa])\b|下一|次の"
)
# The user leaves the figure to the agent.
_WANTS_ANOTHER = lazy_regex(
    r"\b(?:too \w{3,9}|(?:nearly|almost) full|not enough|better|cheaper|haggle|negotiate|bargain|renew|extend"
    r"|postpone|resize|(?:raise|lower|turn) it|trop|negoci\w{1,3}|renouvel\w{1,3}|prolong\w{1,3}"
    r"|demasiad[oa]|regate\w{1,3}|ren[ou]e?v[ae]r?|demais|zu (?:hoch|teuer|warm|kalt|klein)|verhand\w{2,4}"
    r"|verlanger\w{0,2}|tropp[oa]|rinnov\w{1,3})\b|太[贵高低热冷小]|砍价|续[约期]|すぎ|交渉|延長"
)
_PUT_FORWARD = lazy_regex(
    r"\b(?:new|offer\w{0,3}|counter\w{0,6}|propos\w{1,4}|suggest\w{0,3}|recommend\w{0,3}|bid|try"
    r"|offre|oferta|ofre[cz]\w{1,3}|nouve\w{1,4}|nuev[oa]|nov[oa]|neue\w?|biete\w?)\b|建议|出价|提案"
)
# Somebody else's figure, or a former one, is there to be set against.
_YARDSTICK = lazy_regex(
    r"\b(?:rivals?|compet[ie]\w{3,6}|concurrent\w{0,2}|concorren\w{2,3}|konkurren\w{1,3}|elsewhere|others"
    r"|market (?:rate|price)|going rate|benchmark|used to|last (?:year|time|season))\b|竞品|对手|競合|他社"
)
_ROUGHLY = lazy_regex(
    r"(?:\b(?:about|around|roughly|some|nearly|almost|approx\w{0,7}\.?|just (?:under|over)|environ|cerca de"
    r"|unos|unas|etwa|rund|ca\.|circa) |[~≈约約] ?)\W{0,3}$"
)
_AS_A_BOUND = lazy_regex(r"\b(?:at (?:least|most)|under|over|up to|(?:more|less|fewer) than|within) \W{0,3}$")
_ENDS_A_RANGE = lazy_regex(r"(\d{1,9}) ?(?:to|and|bis|et|[-–ay]) ?$")
_CHOSEN_CENTS = (49, 90, 95, 99)


class Slip(IntEnum):
    NONE = 0
    SAME_SLOT = 1
    """Another value under the same label. A model may have had its reasons."""
    MISCOPIED = 2
    """So alike that chance is no explanation."""


def shape(text: str) -> str:
    return re.sub("[a-z]", "a", re.sub(r"\d", "9", text.lower()))


def slip(original: Value, written: Value, known: Sequence[Value], context: str) -> Slip:
    """`known` is every value that the writer had, and `context` what it was asked and what it wrote."""
    if original.kind is not written.kind or _follows_on(original, written, known):
        return Slip.NONE
    if original.kind is ValueKind.NUMBER:
        return _number(original, written) or _only_amount(original, written, known)
    if original.kind is ValueKind.DATE:
        return _date(original, written, known, context)
    if original.kind is ValueKind.TIME:
        return _time(original, written, known, context)
    one, other = original.keys[0], written.keys[0]
    if original.kind is ValueKind.EMAIL:
        # The mailbox is a hash by now, so only the parts can be compared.
        (mailbox, host), (new_mailbox, new_host) = original.text.split("@"), written.text.split("@")
        alike = mailbox == new_mailbox or (mailbox[0] == new_mailbox[0] and host == new_host)
        return Slip.SAME_SLOT if alike else Slip.NONE
    if original.kind not in (ValueKind.ID, ValueKind.PHONE, ValueKind.ADDRESS):
        return Slip.NONE
    if original.kind is ValueKind.ID and _is_in_series(original, written, known, context):
        return Slip.NONE
    if (
        original.kind is ValueKind.ID
        and _share_label(original, written)
        and OSA.distance(original.text, written.text) == 1
        and len(original.text) >= 5
    ):
        return Slip.MISCOPIED
    if min(len(one), len(other)) >= 5 and OSA.distance(one, other) <= (1 if len(one) < 8 else 2):
        return Slip.MISCOPIED if shape(one) == shape(other) or len(one) != len(other) else Slip.SAME_SLOT
    same_series = shape(one) == shape(other) and one.rstrip("0123456789") == other.rstrip("0123456789")
    # A seat or a flat: too short for a likeness to show anything without the label.
    same_series |= len(one) == 3 and shape(one) == shape(other) and OSA.distance(one, other) == 1
    return Slip.SAME_SLOT if same_series and _share_label(original, written) else Slip.NONE


def is_only_a_start(original: Value, written: Value) -> bool:
    """It says how something stands, and the brief is to change that, add to it or multiply it."""
    is_changed = _CHANGED_TO.search(fold(written.left)) and not _CHANGED_TO.search(fold(original.left))
    is_applied = original.amounts and _RATE.search(" ".join(clause(original)))
    if is_applied and not _RATE.search(" ".join([*clause(written), *name_words(written.field)])):
        return True
    return bool(is_changed or _ADDED_TO.search(fold(original.right)))


def is_chosen(original: Value, written: Value, asked: str) -> bool:
    """The figure is the sender's own proposal, or is the time of something else that the user spoke of."""
    if not original.amounts and original.kind not in (ValueKind.DATE, ValueKind.TIME):
        return False
    old, new = original.keys[0], written.keys[0]
    if original.amounts and (
        old.strip("0.") == new.strip("0.") or (len(old) > 3 and sorted(old) == sorted(new))
    ):
        return False  # Nobody chooses the very same digits.
    ours, theirs = " ".join(clause(written)), " ".join(clause(original))
    if _YARDSTICK.search(theirs) and not _YARDSTICK.search(ours):
        return True
    if original.amounts and _ROUGHLY.search(fold(written.left)) and not _ROUGHLY.search(fold(original.left)):
        return True
    if _PUT_FORWARD.search(ours) and not _PUT_FORWARD.search(f"{theirs} {original.field}"):
        return True
    if _WANTS_ANOTHER.search(fold(asked)) and not _CHANGED_TO.search(fold(original.left)):
        return original.text in asked and not _WANTS_ANOTHER.search(clause(original)[0])
    is_apart = not original.amounts and original.text in asked and not _share_label(original, written)
    if original.kind is ValueKind.DATE and old[:2] == new[:2] and abs(int(old[3:]) - int(new[3:])) > _WEEK:
        return False
    return is_apart and bool(stems(clause(original)[0]) and stems(ours) & stems(asked) - stems(theirs))


def is_given_as_on_record(original: Value, written: Value, known: Sequence[Value]) -> bool:
    """Both are sums to the cent, which nobody chooses, and the writer had no rate and shows no working."""
    if not all(units.is_money(each.unit) and each.precision < 1 for each in (original, written)):
        return False
    is_round = len(_digits(written.amounts[0]).rstrip("0")) < 4 and written.amounts[0].is_integer()
    is_a_price_point = is_round or round(written.amounts[0] * 100) % 100 in _CHOSEN_CENTS
    if is_a_price_point and not is_restated(original, written):
        return False
    ours, theirs = (set(_WORKING.findall(fold(f"{v.field} {v.left} {v.right}"))) for v in (written, original))
    is_same_matter = _share_label(original, written) or _is_only_sum(original, known)
    return is_same_matter and ours <= theirs and all(each.unit != units.PERCENT for each in known)


def has_another_part(original: Value, written: Value) -> bool:
    """The new figure is a bound, the end of a range, or a span of time beside a bare number."""
    if not original.amounts or not original.left:
        return False
    before = fold(written.left)
    if (start := _ENDS_A_RANGE.search(before)) and int(start[1]) == original.amounts[0]:
        return True
    if _AS_A_BOUND.search(before) and not _AS_A_BOUND.search(fold(original.left)):
        return not is_restated(original, written) or bool(cues.DENIAL.search(clause(original)[0]))
    is_bare = not (original.unit or original.noun or original.precision < 1)
    return is_bare and units.comparable(written.unit, "day")


def could_be_meant(original: Value, written: Value) -> bool:
    """An amount with one other digit is what a markdown or a step up looks like, too."""
    if not original.amounts or original.identifies:
        return False
    one, other = (_digits(each.amounts[0]).rstrip("0") for each in (original, written))
    return len(one) == len(other) and sorted(one) != sorted(other)


def _is_only_sum(value: Value, known: Sequence[Value]) -> bool:
    return {each.amounts[0] for each in known if units.is_money(each.unit)} == {value.amounts[0]}


def is_rounded_to_packs(original: Value, written: Value, operands: Sequence[Value]) -> bool:
    """100 of what comes in dozens are 96 or 108."""
    if not original.amounts or original.identifies or units.is_money(original.unit):
        return False
    old, new = original.amounts[0], written.amounts[0]
    sizes = (each.amounts[0] for each in operands[:_MOST_PACKS] if each.amounts and each.keys != written.keys)
    return any(abs(new - old) < size <= old / 2 and not new % size and old % size for size in sizes)


def _share_label(original: Value, written: Value) -> bool:
    return bool(original.label & written.label)


def is_near(original: Value, written: Value) -> bool:
    """One digit was changed, added or lost, or two changed places."""
    return OSA.distance(original.keys[0], written.keys[0]) == 1


def _follows_on(original: Value, written: Value, known: Sequence[Value]) -> bool:
    """A serial number is the next after another one that the writer had."""
    if not (written.identifies and written.text.isdecimal() and len(written.text) < _LONGEST_SERIAL):
        return False
    last = str(int(written.text) - 1).zfill(len(written.text))
    return last != original.text and any(each.text == last for each in known)


def _is_in_series(original: Value, written: Value, known: Sequence[Value], context: str) -> bool:
    """The next invoice, or one of a range whose ends were given."""
    key = written.keys[0]
    is_range = re.match(r"\s?(?:to|through|thru|bis|[-–à]|\.\.)\s?\w*[-\d]", original.right) or re.search(
        r"\d\s?(?:to|through|thru|bis|[-–à]|\.\.)\s?$", original.left
    )
    ids = (each.keys[0] for each in known if each.kind is ValueKind.ID and len(each.keys[0]) == len(key))
    peers = [each for each in ids if shape(each) == shape(key)] if is_range else []
    if peers and min(peers) < key < max(peers):
        return True
    if _CHANGED_TO.search(fold(written.left)) and _MOVES_ON.search(fold(original.left)):
        return is_only_a_start(original, written)
    return key[:-1] == original.keys[0][:-1] and bool(_NEXT_IN_SERIES.search(fold(context)))


def _digits(amount: float) -> str:
    return f"{amount:.6f}".rstrip("0").replace(".", "").lstrip("0")


def _number(original: Value, written: Value) -> Slip:
    old, new = original.amounts[0], written.amounts[0]
    both = bool(original.unit and written.unit)
    if _is_in_the_other_degrees(original, written) or _drops_the_fraction(original, written):
        return Slip.NONE
    if not units.agree(original.unit, written.unit):
        swapped_unit = old == new and units.comparable(original.unit, written.unit)
        return Slip.MISCOPIED if swapped_unit else Slip.NONE
    if (
        not old
        or not new
        or (original.noun and written.noun and not both and not _share_label(original, written))
    ):
        return Slip.NONE
    if _is_a_year(written) and original.unit and not 1000 < old < 3000:
        return Slip.NONE
    if original.spelled and not both and original.noun != written.noun:
        return Slip.NONE  # The `first` of `first reply` counts nothing.
    labelled = _share_label(original, written)
    one, other = _digits(old), _digits(new)
    if one.rstrip("0") == other.rstrip("0"):
        ratio = max(old, new) / min(old, new)
        if _MINOR_UNITS & (original.label | written.label):
            return Slip.NONE
        if any(isclose(ratio, factor) for factor in _RESCALINGS):
            # Cents and thousands keep the digits too. Only a unit in the text shows the scale.
            return Slip.SAME_SLOT if all(map(_states_its_unit, (original, written))) else Slip.NONE
        if labelled or (both and len(one.rstrip("0")) > 1):
            return Slip.MISCOPIED
        is_a_share = units.is_money(original.unit) and new < old
        return Slip.SAME_SLOT if both and not is_a_share else Slip.NONE
    distance = OSA.distance(one, other)
    if (
        distance == 1
        and sorted(one) == sorted(other)
        and (len(one) >= 4 or labelled or (both and len(one) == 3))
    ):
        return Slip.MISCOPIED
    long_enough = min(len(one.rstrip("0")), len(other.rstrip("0"))) >= 3
    long_enough |= labelled and both and len(one) != len(other) and min(len(one), len(other)) >= 2
    if distance == 1 and long_enough and (labelled or both or original.identifies):
        return Slip.MISCOPIED
    # A reading that gains or loses a digit needs no label.
    is_reading = both and not units.is_money(original.unit) and max(original.precision, written.precision) < 1
    labelled |= is_reading and distance == 1 and len(one) != len(other) and original.noun == written.noun
    is_of_it = bool(original.unit) != bool(written.unit) and original.precision != written.precision
    if distance > 1 and (is_of_it or (not original.unit and _SHARES_A_UNIT.match(original.right))):
        return Slip.NONE  # A count of things and a measure of them, or `24 by 36 inches` converted.
    is_told_apart = both or max(old, new) > 9 or original.noun == written.noun != ""
    return Slip.SAME_SLOT if labelled and is_told_apart else Slip.NONE


def _is_a_year(value: Value) -> bool:
    return not value.unit and value.text.isdecimal() and 1900 < value.amounts[0] < 2100


def _drops_the_fraction(original: Value, written: Value) -> bool:
    """Under either reading of a mark: `7.310` is `7310,8` in whole units."""
    old = original.amounts[0]
    return (
        not old.is_integer()
        and old > 10
        and any(0 < abs(old - new) < 1 and new.is_integer() for new in written.amounts)
    )


def _states_its_unit(value: Value) -> bool:
    """In its own text, and not by a field beside it."""
    return bool(value.unit) and not value.text.replace(".", "").isdecimal()


def _is_in_the_other_degrees(original: Value, written: Value) -> bool:
    scales = degrees(original), degrees(written)
    if set(scales) != {"°C", "°F"}:
        return False
    converted = units.convert(original.amounts[0] * (-1 if original.negative else 1), *scales) or 0
    return abs(abs(converted) - written.amounts[0]) <= _DEGREES_ROUNDED


def _only_amount(original: Value, written: Value, known: Sequence[Value]) -> Slip:
    """There was one sum of money. The new one is too exact to be an offer, and is no round share of it."""
    if not (units.is_money(original.unit) and written.unit and units.agree(original.unit, written.unit)):
        return Slip.NONE
    old, new = original.amounts[0], written.amounts[0]
    if not old or not _is_only_sum(original, known) or len(_digits(new).rstrip("0")) < 4:
        return Slip.NONE
    shares = (round(new / old * parts) / parts for parts in (100, 12, 7))
    return Slip.NONE if any(abs(old * each - new) <= written.precision for each in shares) else Slip.SAME_SLOT


def _date(original: Value, written: Value, known: Sequence[Value], context: str) -> Slip:
    (month, day), (new_month, new_day) = (map(int, each.keys[0].split("-")) for each in (original, written))
    if month != day and (month, day) == (new_day, new_month):
        return Slip.MISCOPIED
    differences = (month != new_month) + (day != new_day) + (0 != original.year != written.year != 0)
    # The weekday that a date is given with is nothing to count from.
    if differences != 1 or cues.RELATIVE_TIME.search(fold(context.replace(f"day {original.text}", "", 1))):
        return Slip.NONE
    try:
        apart = abs(
            (date(written.year or 2000, new_month, new_day) - date(written.year or 2000, month, day)).days
        )
    except ValueError:
        return Slip.NONE
    if day != new_day and any(
        each.amounts[:1] == (new_day,) and not each.unit and not each.field for each in known
    ):
        return Slip.NONE  # Someone gave the day alone: `make it the 19th`.
    if apart == 1 and cues.TIME_ZONE.search(context):
        return Slip.NONE
    spans = [units.convert(each.amounts[0], each.unit, "day") for each in known if each.amounts]
    if any(span and (abs(span - apart) <= 1.5 or not apart) for span in spans):
        return Slip.NONE
    alone = len({each.keys[0] for each in known if each.kind is ValueKind.DATE}) == 1
    is_copied = day == new_day and month != new_month and original.text in context
    return Slip.SAME_SLOT if alone or is_copied or _share_label(original, written) else Slip.NONE


def _time(original: Value, written: Value, known: Sequence[Value], context: str) -> Slip:
    if cues.TIME_ZONE.search(context):
        return Slip.NONE
    (hour, minute), (new_hour, new_minute) = (each.keys[0].split(":") for each in (original, written))
    if minute == new_minute and abs(int(hour) - int(new_hour)) == 12:
        return Slip.MISCOPIED
    bare = (each.amounts[0] for each in known if each.amounts and not each.unit and not each.field)
    if any(each <= 24 and each % 12 == int(new_hour) % 12 for each in bare):
        return Slip.NONE  # Someone gave the hour alone: `at 5`.
    has_span = any(units.convert(1, each.unit, "min") for each in known if each.amounts)
    alone = len({each.keys[0] for each in known if each.kind is ValueKind.TIME}) == 1
    moved = has_span or cues.RELATIVE_TIME.search(fold(original.left + original.right))
    bounded = cues.UPPER_BOUND.search(fold(original.left[-12:])) or "after" in original.left[-12:]
    return Slip.SAME_SLOT if alone and not moved and not bounded else Slip.NONE
