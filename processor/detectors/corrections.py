"""Values that the user gave, and replaced in a later message."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.accusation import Case
from seamline.processor.detectors.announcements import REPLACES
from seamline.processor.detectors.readings import (
    LONGEST,
    are_alike,
    are_near,
    is_same,
)
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import own_words
from seamline.processor.facts.units import is_money
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import ends_as_a_question, fold, language, sentences, squash, stems, words
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Request, answering

CORRECTS = lazy_regex(
    rf"\b(?:{REPLACES}|make (?:it|that)|(?:change|move|switch|push|bump|raise|lower|cut"
    r"|update)d? (?:\w+ ){0,4}to"
    r"|(?:can|could) we do(?= \d)|(?:has|have|'s|'ve) (?:been )?moved"
    r"|(?:is|are|'s|'re) now|(?:is|are|'s|'re) \S{1,30}(?: \w+)? now"
    r"|(?:down|(?:gone|went|is|are|'re) up|dropped|grown|risen) to|wrong|errado|rather|instead|i meant"
    r"|should (?:be|read)|typo|correction|plutot|mejor|invece|not \W?\w*\d"
    r"|(?:tomb|pass|mont|descend)\w{1,4} a(?= \d)|desormais|plus que|ya no|ahora (?:es|son|somos)|al final"
    r"|(?:baj|sub|pas)\w{1,5} a(?= \d)|agora (?:e|sao|somos)|afinal|(?:cai|pass|sub|mud)\w{1,4} (?:para|pra"
    r"|pro)|nur noch"
    r"|(?:sind|ist) (?:\w+ )?jetzt|statt|korrektur|anzi|(?:ora|adesso) (?:e|sono|siamo)|(?:scend"
    r"|sal)\w{1,4} a(?= \d))\b"
    r"|改[成为到]|変更|换成|变成|调整|[减增加降]到|になりました|ではなく|じゃなくて|訂正"
)
_IS_OFF = lazy_regex(
    r"^\W{0,2}(?:\w+ ){0,2}(?:can't|cannot|won't|no longer|(?:isn't|is not) (?:available|free|possible)"
    r"|fell through"
    r"|is (?:off|out|full|closed|unavailable)|n(?:e \w+|'\w+) plus|non \w+ piu|ya no|nao \w+ mais|nicht mehr"
    r"|fallt aus)\b|^.{0,4}(?:不行|取消|没有了|ではなく|じゃなく)"
)
_CUE_WORDS = stems(
    "sorry actually oops mistake correct right finalement fait realidad perdon desculpa verdade"
)
_CAPITALISED = r"[A-ZÀ-Þ][a-zß-ÿĀ-ž]{1,25}(?:['’]s(?= [A-Z]))?"
_A_NAME = lazy_regex(
    rf"\b{_CAPITALISED}(?:[ -](?:(?:d[aeiou]s?|del|della|of|van|von) )?{_CAPITALISED}){{0,3}}\b"
)
_WEEKDAY = lazy_regex(
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche|lunes"
    r"|martes|miercoles|jueves|viernes|sabado|domingo|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch)\b"
)
GOES_BACK = lazy_regex(
    r"\b(?:first|keep|stick|after all|never ?mind|as (?:before|it was|i said)|initial\w*|leave it"
    r"|scratch that|(?:had|said|was|one) before|go(?:ing)? back|undo|revert|original\w*|zuruck|revenons"
    r"|volv\w+|volt[ae]\w*"
    r"|(?:forget|ignore|disregard) (?:that|the|my|what)|al principio|primer[oa]?|como (?:estaba|antes|estava)"
    r"|dejal[oa]|manten\w*|olvid\w+|premiere?|au (?:debut|depart)|comme (?:avant|prevu)|gard(?:ez|ons|e)"
    r"|laissez|oubliez?|primeir[oa]|no inicio|deix[ae]|esquec\w+|erste[nmrs]?|ursprunglich\w*|wie (?:vorher"
    r"|zuerst|gehabt)|doch (?:bei|wieder)|bleib\w+|vergiss|prim[oa]|all'inizio|lasci\w+|eerste"
    r"|oorspronkelijk\w*)\b|还是|最初|一开始|算了|元に戻|やっぱり"
)
_ONE_FOR_ANOTHER = lazy_regex(
    r"\b([a-z]{3,20}),? (?:instead of|rather than|statt|au lieu d[eu]|en (?:vez|lugar) de|em vez d[eoa]"
    r"|invece di) (?:the )?([a-z]{3,20})\b"
)
_GOES_TO = lazy_regex(
    r"\b(?!limited|capped|restricted)(?:\w{2,20}ed|gone|went|grew|fell|rose)"
    r"((?: \w{1,20}){0,2}) to (?:just )?$"
)
_A_THING = lazy_regex(r"\b(?:the|my|our|his|her|their) (\w+)")
_ORDINAL = lazy_regex(r"(?:st|nd|rd|th)\b")
_NO = lazy_regex(r"(?:no|nope|wait|non|nein|nao|nee)\b ?[,.!-]")
ADDS = lazy_regex(
    r"\b(?:also|too|as well|another|second|both|add|plus|aussi|tambien|tambem|auch|anche)\b|也|还|再"
)


class Correction(NamedTuple):
    at: int
    old: Value
    new: Value
    is_plain: bool = True
    """The new value's own sentence says that it corrects, and the two are of one thing."""


def corrections(case: Case) -> Iterator[Correction]:
    """A later message that has a new value in the place of one that the user had given."""
    standing: dict[ValueKind, list[Value]] = {}
    told: list[Value] = []
    heard: set[str] = set()
    asked = Holdings([])
    for request in case.run.requests if len(case.run.requests) > 1 else ():
        said = own_words("\n".join(request.said)[:LONGEST])
        folded = fold(said)
        given = _given(said, is_first=not standing)
        by_key = {key: old for each in standing.values() for old in each for key in old.keys}
        fresh = [
            each
            for each in given
            if not any(is_same(each, by_key[key]) for key in each.keys if key in by_key)
        ]
        for new_word, old_word in _ONE_FOR_ANOTHER.findall(folded)[: limits.LOOK_BACK]:
            if stems(old_word) & heard and not stems(new_word) <= heard:
                was, now = (Value(ValueKind.FIELD, each, (each,)) for each in (old_word, new_word))
                yield Correction(request.turns[0].start, was, now)
        heard |= stems(said)
        for new in [each for each in fresh if not _is_added(each, folded)] if standing or told else ():
            # Words that plainly correct may also be aimed at what the user was told.
            own = [each for each in standing.get(new.kind, ()) if are_alike(each, new)]
            old = _counterpart(new, own or (told if CORRECTS.search(folded) else []), said)
            if not old or _counterpart(old, fresh, "") is not new:
                continue
            again = [each for each in given if is_same(each, old)]
            if all(map(_is_taken_back, again)) and (again or _replaces(request, folded, old, new, asked)):
                standing[old.kind] = [each for each in standing.get(old.kind, ()) if not is_same(each, old)]
                is_plain = bool(again) or _plainly_corrects(said, old, new)
                yield Correction(request.turns[0].start, old, new, is_plain)
        for new in fresh:
            standing[new.kind] = [*standing.get(new.kind, ()), new][-limits.LOOK_BACK :]
        asked = _reply(request)
        told = [
            each
            for each in asked.values[: limits.LOOK_BACK]
            if each.kind is not ValueKind.NAME and not each.spelled and not each.identifies
        ]


def _plainly_corrects(said: str, old: Value, new: Value) -> bool:
    """People ramble: a cue anywhere in a message, and two values of a sort, come together by chance."""
    own = fold(next((each for each in sentences(said) if new.text in each), new.left + new.text + new.right))
    before, _, after = own.partition(fold(new.text))
    if new.kind in (ValueKind.NAME, ValueKind.FIELD):
        is_recalled = new.kind is ValueKind.NAME and stems(old.text) & stems(said)
        return bool(is_recalled or CORRECTS.search(before[-16:]) or _is_in_its_place(before, after))
    if new.identifies:
        return True
    if new.amounts and not _measure_the_same(old, new, before):
        return False
    is_the_same_count = not new.unit and new.noun and new.noun == old.noun and are_near(old, new)
    if is_the_same_count or before.endswith((" it to ", " that to ")):
        return True
    # `Move the dentist to Friday` is of another day than the party's.
    things = stems(" ".join(_A_THING.findall(re.split(r"[,;:] | so ", before)[-1])))
    is_cued = CORRECTS.search(own) or cues.CORRECTION.search(own) or _GOES_TO.search(before) or _NO.match(own)
    # A conversation has many sums, but few doses or distances.
    is_a_rival = new.unit and new.unit == old.unit and not is_money(new.unit) and are_near(old, new)
    return bool(is_cued or is_a_rival) and things <= stems(old.left + old.right)


def _measure_the_same(old: Value, new: Value, before: str) -> bool:
    ours, theirs = _measure(old), _measure(new)
    if bool(_ORDINAL.match(old.right)) != bool(_ORDINAL.match(new.right)) or (new.unit and not old.unit):
        return False
    is_named = bool(old.label & new.label and CORRECTS.search(before))
    return ours == theirs != "" or is_named or are_near(old, new)


def _is_added(new: Value, folded: str) -> bool:
    """Where the user plainly corrects, an `also` counts only in the value's own clause."""
    if not ADDS.search(folded):
        return False
    clause = re.split(r"[.!?;] ", new.left)[-1] + " " + re.split(r"[.,!?;]", new.right)[0]
    return not CORRECTS.search(folded) or bool(ADDS.search(fold(clause)))


def _reply(request: Request) -> Holdings:
    return Holdings([answering(request).answer[:LONGEST]])


def _given(said: str, *, is_first: bool) -> list[Value]:
    folded = fold(said)
    given = [each for each in values(said) if not each.spelled and each.kind is not ValueKind.NAME]
    given += [each for each in _names(said) if not any(each.text in other.text for other in given)]
    given += [
        Value(
            ValueKind.FIELD,
            day[0],
            (day[0],),
            left=folded[: day.start()][-40:],
            right=folded[day.end() :][:40],
        )
        for day in islice(_WEEKDAY.finditer(folded), limits.PARTS)
        if is_first or len(folded.split()) < 6 or _is_in_its_place(folded[: day.start()], folded[day.end() :])
    ]
    return given[: limits.LOOK_BACK]


def _names(said: str) -> Iterator[Value]:
    """A place may be one word, or have a particle in it. German capitals do not mark a name."""
    for found in islice(_A_NAME.finditer(said), limits.LOOK_BACK):
        name, left = found[0], said[: found.start()][-40:]
        is_bare = " " not in name and (left.strip()[-1:] in ("", ".", "!", "?") or language(said) == "de")
        if (
            not is_bare
            and stems(name)
            and not _WEEKDAY.search(fold(name))
            and values(f"1 {name}")[0].kind is not ValueKind.DATE
        ):
            yield Value(ValueKind.NAME, name, (squash(name),), left=left, right=said[found.end() :][:40])


def _counterpart(value: Value, others: list[Value], said: str) -> Value | None:
    """The only one of its sort or, of several, the only one under its name or of its size."""
    alike = list({each.keys[0]: each for each in others if are_alike(each, value)}.values())
    alike = [each for each in alike if _measure(each) == _measure(value) != ""] or alike
    named = [each for each in alike if each.label & value.label]
    near = [each for each in alike if are_near(each, value)]
    recalled = [each for each in alike if each.kind is ValueKind.NAME and stems(each.text) & stems(said)]
    return next((each[0] for each in (alike, recalled, named, near) if len(each) == 1), None)


def _measure(value: Value) -> str:
    return value.unit or value.noun


def _is_taken_back(old: Value) -> bool:
    before = fold(old.left[-16:])
    is_denied = re.search(
        r"(?:\b(?:not|instead of|rather than|pas|no|nao|nicht|statt|non)|不是)\W{0,2}(?:\w{1,16} )?$", before
    )
    return bool(is_denied or _IS_OFF.search(fold(old.right)))


def _replaces(request: Request, folded: str, old: Value, new: Value, last_reply: Holdings) -> bool:
    if new.kind is ValueKind.NAME:
        is_its_turn = stems(old.text) & stems(folded) or words(old.left)[-1:] == words(new.left)[-1:]
        is_its_turn = is_its_turn or old.label & new.label
        return _is_in_its_place(fold(new.left), fold(new.right)) or bool(
            is_its_turn and CORRECTS.search(folded)
        )
    if CORRECTS.search(folded):
        return True
    is_a_rival = _measure(old) == _measure(new) != "" and are_near(old, new) and "?" not in folded
    known = stems(old.left + old.right) | _CUE_WORDS
    if is_a_rival and (goes := _GOES_TO.search(fold(new.left))) and stems(goes[1]) <= known:
        return True
    if "?" in folded and not old.label & new.label:
        return False
    if cues.CORRECTION.search(folded) or cues.REVISION.search(folded):
        # `Sorry` and `go ahead` come with any message, so the value must have no name of its own.
        return new.identifies or bool(old.label & new.label) or not new.label - _CUE_WORDS
    # With no such word, it must answer no question, and be said of no new thing.
    own = fold(re.split(r"[.!?;] |, so ", new.left)[-1] + " " + re.split(r"[.,!?;]", new.right)[0])
    is_an_answer = any(map(ends_as_a_question, last_reply.texts)) and not last_reply.holds(old)
    if is_an_answer or not stems(" ".join(_A_THING.findall(own))) <= known:
        return False
    if is_a_rival and stems(own) <= known and _NO.match(folded):
        return True
    # And the agent must repeat it alone, as settled, and of nothing else.
    reply = _reply(request)
    echo = next((each for each in reply.values if is_same(each, new)), None)
    if not echo or new.identifies or reply.holds(old) or (new.amounts and not are_near(old, new)):
        return False
    is_offered = re.match(r"[^.!,]*\?", echo.right)
    return not is_offered and (stems(echo.left + echo.right) & stems(folded)) <= known


def _is_in_its_place(before: str, after: str) -> bool:
    """Days and names come up for many reasons, so the words beside one must make it the correction."""
    return bool(
        re.search(
            r"\b(?:make (?:it|that)|change \w+ to|mejor(?: el)?|plutot|lieber(?: am)?|not) $", before[-30:]
        )
        or after.startswith((" instead", ", not "))
    )
