"""Signs that two rules with a like name are two things, and are meant to differ."""

from itertools import permutations

from seamline.processor.detectors.definitions import Sort, name_of
from seamline.processor.detectors.holders import INSTRUCTIONS, Held
from seamline.processor.documents import strings
from seamline.processor.facts import units
from seamline.processor.facts.value import ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, ordered_stems, sentences, stems, words
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Request, once_per_request

_NUMBER = lazy_regex(r"\d+")
_OWN_TO_EACH = name_stems("limit cap ceiling maximum max budget quota allowance target minimum")
_OWN_SETTINGS = name_stems(
    "price bid offer word token character retry confidence timeout batch thread concurrency"
)
_AUTHORITY = lazy_regex(
    r"\b(?:approve|authori[sz]e|sign off|handle|issue|grant)\b.{0,80}\b(?:up to|under|below)\b"
)
_PASSED_UP = lazy_regex(
    r"\b(?:es[ck]ala|exceed|beyond|authority|depass|exced|supera|ubersteig|uberschreit|befugnis|plafond"
    r"|alcada|(?:above|over) (?:my|your|our|that|this)\b)|超[过出え]|权限|権限|上限"
)
_EARLY = lazy_regex(
    r"\b(?:warn|alert|soft\b|advisory|avert|aviso|allert|internal|interne?\b)|预警|警戒|警告|内控"
)
_FLOOR = lazy_regex(r"\b(?:minim\w+|at least|au moins|al menos|mindest\w+)")
_CEILING = lazy_regex(r"\b(?:max\w*|at most|limit|cap|up to|hochst\w+)")
_PREVAILS = lazy_regex(
    r"\b(?:overrides|prevail|takes? precedence|(?:says?|states?|agreed|specifies) otherwise|prevaut|prevale"
    r"|vorrang|deroga|sauf (?:accord|contrat|clause)|salvo (?:acuerdo|acordo|accordo|contrat))|优先于"
    r"|另有约定|優先し"
)
_ZONE = lazy_regex(r"^ ?(?:[AP]M |[ap]m )?\(?([A-Z]{1,4}T|UTC|Z|[A-Z][a-z]{2,12} time)\b([+-]\d{1,2})?")
_NEARBY = 300
_LONGEST_ROLE = 4
_MARKED = lazy_regex(r"(?<![.!?:\n>#*-] )(?<![\n>\"])(?<!^)\b[A-Z][a-z]{2,}|\b[A-Z]{2,}[\w-]*")


def are_two_things(request: Request, one: Held, other: Held) -> bool:
    is_a_term = one.definition.sort is Sort.MEANING
    if _are_ranked(one, other) or len({_zone(one), _zone(other)} - {""}) > 1:
        return True
    if one.action and other.action and not (is_a_term and one.action.tool != other.action.tool):
        if {*strings(one.action.arguments)} != {*strings(other.action.arguments)}:
            return True
        if [v.keys for v in one.action.given.values] != [v.keys for v in other.action.given.values]:
            return True
        # The same source, read again later, has been updated. That is for `stale_context` to judge.
        if one.action.tool == other.action.tool:
            return True
    elif (action := one.action or other.action) and any(each.identifies for each in action.given.values):
        return True  # One customer's own terms may well differ from the general rule.
    if (
        other.origin != INSTRUCTIONS
        and one.step.end <= _last_change(request, one.definition.name) <= other.step.start
    ):
        return True
    measures = [_units_in(each.definition.sentence) for each in (one, other)]
    if (
        not is_a_term
        and all(measures)
        and not any(a == b or units.comparable(a, b) for a in measures[0] for b in measures[1])
    ):
        return True
    marks = [
        {fold(mark) for mark in _MARKED.findall(each.heading) if not units.unit_named(mark)}
        for each in (one, other)
    ]
    if marks[0] - marks[1] and marks[1] - marks[0]:
        return True
    # Each was sent to its own edition or year.
    ours, theirs = ({*_NUMBER.findall(each.heading)} for each in (one, other))
    if all(
        own & {*_NUMBER.findall(" ".join(each.asked.texts))}
        for each, own in ((one, ours - theirs), (other, theirs - ours))
    ):
        return True
    return _have_own_fields(request, one, other)


def _have_own_fields(request: Request, one: Held, other: Held) -> bool:
    """Each text is about something of its own. Where work is handed on, that may be only the agent's step."""
    sides, is_a_term = ((one, other), (other, one)), one.definition.sort is Sort.MEANING
    if is_a_term and _are_linked(request, one, other) and one.definition.term <= other.asked.stems:
        return _are_peers(one, other)  # The term itself was handed on.
    # The user named both: a flight and a hotel.
    asked = stems(" ".join(request.said)) - one.definition.name
    if all(asked & scope(a) - scope(b) for a, b in sides):
        return True
    if not is_a_term and (_are_peers(one, other) or not is_one_job(request, one, other)):
        own = (name_of(fold(a.heading + a.definition.sentence)) - name_of(fold(b.text)) for a, b in sides)
        return not any(all(map(str.isdecimal, each)) for each in own)
    return all((scope(a) & a.asked.stems) - scope(b) - b.asked.stems for a, b in sides)


def _are_peers(one: Held, other: Held) -> bool:
    """`You book trains` and `You book hotels`: one job, in two fields."""
    ours, theirs = (ordered_stems(" ".join(sentences(each.heading)[:1])) for each in (one, other))
    is_a_role = one.origin == other.origin == INSTRUCTIONS and max(len(ours), len(theirs)) <= _LONGEST_ROLE
    return is_a_role and ours[:1] == theirs[:1] and bool({*ours} - {*theirs} and {*theirs} - {*ours})


def is_one_job(request: Request, one: Held, other: Held) -> bool:
    """Workers that stand side by side, and were each asked about something else, may each have their rule."""
    asked = stems(" ".join(request.said))
    return _are_linked(request, one, other) or not all(
        asked & a.stems - b.stems or any(not (each.spelled or b.holds(each)) for each in a.values)
        for a, b in permutations((one.asked, other.asked))
    )


def _are_linked(request: Request, one: Held, other: Held) -> bool:
    return not edges(request).isdisjoint(permutations((one.turn.agent, other.turn.agent)))


def _are_ranked(one: Held, other: Held) -> bool:
    """One is an early warning of the other, they are the ends of a range, or a text says which gives way."""
    ours, theirs = (fold(each.definition.sentence) for each in (one, other))
    ends = {(bool(_FLOOR.search(each)), bool(_CEILING.search(each))) for each in (ours, theirs)}
    if ends == {(True, False), (False, True)} or bool(_EARLY.search(ours)) != bool(_EARLY.search(theirs)):
        return True
    return any(_PREVAILS.search(fold(_around(each))) for each in (one, other))


def _around(held: Held) -> str:
    at = max(0, held.text.find(held.definition.sentence))
    return held.text[max(0, at - _NEARBY) : at + len(held.definition.sentence) + _NEARBY]


def _zone(held: Held) -> str:
    hour = held.definition.value
    if not hour or hour.kind is not ValueKind.TIME:
        return ""
    found = _ZONE.search((hour.text + hour.right).lstrip("0123456789:.h"))
    return found[0].strip(" (") if found else ""


def _units_in(sentence: str) -> set[str]:
    named = {units.unit_named(word) for word in words(sentence) if len(word) > 1}
    return (named | {each.unit for each in values(sentence)}) - {""}


def scope(held: Held) -> frozenset[str]:
    return stems(held.heading) | (name_stems(held.action.tool) if held.action else frozenset())


@once_per_request
def _last_change(request: Request, name: frozenset[str]) -> int:
    changes = (each for each in request.actions if each.has_effect)
    return max(
        (each.start for each in changes if name <= name_stems(each.tool) | each.given.stems), default=0
    )


@once_per_request
def edges(request: Request) -> frozenset[tuple[str, str]]:
    return frozenset(each.edge for each in request.handoffs)


def are_settings(request: Request, one: Held, other: Held) -> bool:
    """Nobody speaks of the thing, and each agent only gives its own figure to a tool of its own."""
    pair = one, other
    talk = [*request.said, *(text for each in pair for text in (*each.asked.texts, each.turn.answer))]
    tools = [{action.tool for action in each.turn.actions if not action.hands_over} for each in pair]
    is_spoken_of = any(one.definition.name & stems(text) for text in talk)
    return (
        one.origin == other.origin == INSTRUCTIONS
        and not is_spoken_of
        and all(tools)
        and not tools[0] & tools[1]
    )


def are_their_own(request: Request, one: Held, other: Held) -> bool:
    """A setting of each agent, or a case that is passed up to one with a higher limit."""
    ours, theirs = one.definition.value, other.definition.value
    if not ours or not theirs or not one.origin == other.origin == INSTRUCTIONS:
        return False
    is_upward = ours.amounts < theirs.amounts and (one.turn.agent, other.turn.agent) in edges(request)
    both = stems(one.definition.sentence) | stems(other.definition.sentence)
    is_own = bool(both & _OWN_TO_EACH or _AUTHORITY.search(fold(one.definition.sentence)))
    is_own = is_own or any(_PASSED_UP.search(fold(each)) for each in (_around(one), *other.asked.texts[-2:]))
    return bool(
        (one.definition.name | other.definition.name | {ours.noun}) & _OWN_SETTINGS or (is_upward and is_own)
    )
