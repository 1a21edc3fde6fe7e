"""Whether two meanings of a term differ. Other words alone may be a paraphrase, so it takes more."""

from seamline.processor.detectors.closed_times import weekdays
from seamline.processor.detectors.definitions import Definition
from seamline.processor.detectors.holders import Held, figure_between
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.units import comparable
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import stems, words
from seamline.processor.lazy_regex import lazy_regex

_PERIODS = {"fortnight": "14 days", "quarter": "3 months", "half an hour": "30 minutes"}
_A_PERIOD = lazy_regex(
    r"\b(?:(?:an?|the|that) (?:[a-z]+ed |same |last |past )?|(?=half))(half an hour|fortnight|quarter|hour"
    r"|day|week|month|year)\b"
)
_WITH = lazy_regex(r"\b(?:inclu\w+|plus|y compris|einschliesslich|inklusive) ([^,;.]{3,60})")
_WITHOUT = lazy_regex(
    r"\b(?:exclu\w+|(?:not|n't|never) (?:includ|count)\w*|without|hors|ohne|sin|sem|senza) ([^,;.]{3,60})"
)
_CONTRARY = [
    (frozenset(one.split()), frozenset(other.split()))
    for one, other in (
        ("gross brut bruto brutto ttc", "net neto netto liquido ht"),
        ("including includes inclusive included plus", "excluding excludes exclusive excluded minus less"),
        ("calendar calendaires naturales", "business working fiscal ouvres habiles"),
        ("before avant antes", "after apres despues"),
        ("mean average", "median"),
    )
]
# A term is mostly tied to one event in the life of a customer, an order or a job. Each line is one event.
_EVENTS = [
    lazy_regex(rf"\b(?:{pattern})")
    for pattern in (
        r"log(?:ged|s|ging)?[ -]?(?:in|on)|sign(?:ed|s)?[ -]in|visit|session|open(?:ed|s) the app|connect[ea]"
        r"|angemeldet|inicia\w* sesion",
        r"sign(?:ed|s)?[ -]?up|regist(?:er|r)|creat\w+ an account|enrol|inscri",
        r"order(?:ed|s)?\b|bought|buys?\b|purchas|paid|pays?\b|payment|cash|money|transact|command|achet"
        r"|pay[eé]"
        r"|compr[oa]|pag[oa]|gekauft|bezahl|bestell",
        r"invoic|bill(?:ed|s|ing)|factur|fatur|rechnung",
        r"sign(?:ed|s|ature)\b(?![ -](?:in|up|off))|contract|contrat|vertrag",
        r"ship(?:ped|s|ment)|d[ie]spatch|le(?:aves?|ft) (?:the|our)|handed to|expedi|enviad|versand"
        r"|versendet",
        r"deliver|arriv|reach(?:es|ed) the|livr|entreg|geliefert|zugestellt",
        r"cancel|terminat|unsubscrib|resili|gekundigt|kundig",
        r"repl(?:y|ied|ies)|respon|answer|acknowledg|repon",
        r"confirm|accept|agree",
        r"merg(?:ed|es)|commit",
        r"deploy|releas|in production|live\b",
        r"click|download|fill\w* (?:in|out)|submit",
        r"budget|demo\b|meeting",
    )
]


def differ(one: Definition, other: Definition) -> bool:
    if _figures_differ(one, other):
        return True
    few, many = sorted((weekdays(each.said) for each in (one, other)), key=len)
    # A day or two that lie within the other's span may be only its ends.
    if few - many or (len(few) > 2 and few != many):
        return True
    if any(_taken_in(a) & _left_out(b) for a, b in ((one, other), (other, one))):
        return True
    ours, theirs = (_events(each) for each in (one, other))
    # One more event may be only detail, unless it comes with a figure where the other meaning has none.
    is_narrower = any(
        a > b and b and _figures(first) and not _figures(second)
        for a, b, first, second in ((ours, theirs, one, other), (theirs, ours, other, one))
    )
    if is_narrower or (ours - theirs and theirs - ours):
        return True
    first, second = set(words(one.said)), set(words(other.said))
    only_first, only_second = first - second, second - first
    shared = stems(one.said) & stems(other.said)
    is_otherwise_alike = len(stems(one.said) ^ stems(other.said)) <= len(shared) + 2
    # Gross and net are at odds in any words. `Before` and `after` are only if they speak of one thing.
    return any(
        (a & only_first and b & only_second) or (b & only_first and a & only_second)
        for a, b in (_CONTRARY if is_otherwise_alike else _CONTRARY[:1])
    )


def splits_a_case(one: Held, other: Held) -> bool:
    """Both agents were given a figure that one meaning takes in and the other leaves out."""
    figures = _figures(one.definition), _figures(other.definition)
    if any(len(each) != 1 for each in figures) or not _are_at_odds(figures[0][0], figures[1][0]):
        return False
    return bool(figure_between(one, figures[0][0], other, figures[1][0]))


def _figures(definition: Definition) -> list[Value]:
    said = _A_PERIOD.sub(lambda found: _PERIODS.get(found[1], f"1 {found[1]}"), definition.said)
    found = values(said)
    return [
        each
        for each in found
        if each.kind in (ValueKind.DATE, ValueKind.TIME) or (each.amounts and (each.unit or not each.spelled))
    ]


def _figures_differ(one: Definition, other: Definition) -> bool:
    """Each has a figure that the other has not, and the two measure the same."""
    ours, theirs = _figures(one), _figures(other)
    first, second = (Holdings(each.text for each in figures) for figures in (ours, theirs))
    only_ours, only_theirs = (
        [e for e in ours if not second.holds(e)],
        [e for e in theirs if not first.holds(e)],
    )
    pairs = [(a.unit, b.unit) for a in only_ours for b in only_theirs if _are_at_odds(a, b)]
    # `Urgent if over 3 days` and `urgent if over $500` may both hold.
    return any(a == b or comparable(a, b) or (one.is_named and other.is_named) for a, b in pairs)


def _are_at_odds(one: Value, other: Value) -> bool:
    if one.kind is not other.kind or bool(one.unit) != bool(other.unit):
        return False
    # `Under 13` is `12 or younger`.
    return bool(one.unit) or not one.amounts or abs(one.amounts[0] - other.amounts[0]) != 1


def _left_out(definition: Definition) -> frozenset[str]:
    return stems(" ".join(_WITHOUT.findall(definition.said))) - definition.name


def _taken_in(definition: Definition) -> frozenset[str]:
    return stems(" ".join(_WITH.findall(_WITHOUT.sub(",", definition.said)))) - _left_out(definition)


def _events(definition: Definition) -> set[int]:
    """Less the term's own words: any meaning of `late order` speaks of the order."""
    said = " ".join(word for word in definition.said.split() if not stems(word) & definition.name)
    return {at for at, event in enumerate(_EVENTS) if event.search(said)}
