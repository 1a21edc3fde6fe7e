"""Values that are all still there, but have changed places."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from seamline.processor.detectors.retyped import as_written
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_words, squash, stems, words
from seamline.processor.lazy_regex import lazy_regex

_MOST = 60
_LONGEST = 4000
# In `40 sheets of plasterboard`, the noun alone does not say what is counted.
_COUNTED = lazy_regex(r" ?\w+ (?:of|de|von|di) ([^\W\d]+(?: (?!and|et|y|e|und)[^\W\d]+)?)")
_ROLES = {
    **dict.fromkeys("from source origin".split(), "from"),
    **dict.fromkeys("to into destination target".split(), "to"),
}
_ENDS = {
    **_ROLES,
    **dict.fromkeys(
        "departure pickup depart origine origen origem desde de von start partenza".split(), "from"
    ),
    **dict.fromkeys("arrival dropoff dest arrivee vers destino hasta para nach ziel arrivo".split(), "to"),
}
_SIDES = {"wide": "width", "high": "height", "tall": "height", "long": "length", "deep": "depth"}
_FROM, _TO = "(?:from|de|depuis|desde|von|da)", "(?:to|into|a|vers|hasta|para|ate|nach)"
_PLACE = r"(?:the |my |our |l[ae] )?(\w{3,30})"
_UNSPACED_PLACE = "([一-鿿ァ-ー]{2})[一-鿿ァ-ー]{0,6}?"
_ROUTE = lazy_regex(
    rf"\b{_FROM} {_PLACE}(?: \w{{3,12}})? {_TO} {_PLACE}|[从從]{_UNSPACED_PLACE}[到至]{_UNSPACED_PLACE}"
    rf"|(?<![一-鿿ァ-ー]){_UNSPACED_PLACE}から{_UNSPACED_PLACE}[まへに]"
)
_ARROW = lazy_regex(r"\b(\w{3,30}) ?(?:→|->) ?(\w{3,30})")
_END_FIRST = lazy_regex(rf"\bto {_PLACE} from {_PLACE}")
# The way back is wanted too, or the way there has been gone already.
_BOTH_WAYS = lazy_regex(
    r"\b(?:return\w*|back|round|revers\w+|undo|(?:re|in)vert\w*|inbound|opposite|other way|home"
    r"|mistake\w*|accident\w*|(?:i|we)(?:'ve| have| just)? (?:\w{2,12}[^e]ed|sent|came|went|flew|drove|took)"
    r"|retour\w*|vuelta|regres\w+|volta|zuruck|ruck\w+|ritorno|erreur|error|engano|versehen\w*)\b"
    r"|往返|[返回]程|往復|帰り"
)
_SWAP = lazy_regex(
    r"\b(?:swap|switch|exchang|trade|rotat|revers|way a?round|mixed up|backwards|echang|invers|permut"
    r"|intercambi|al reves|troc|(?:ver)?tausch|scambi|invert)|交换|互换|对调|反了|入れ替|交換|逆"
)


def swaps(known: Sequence[Value], sent: Holdings) -> Iterator[tuple[Value, Value]]:
    """Pairs of what the sender knew and what it wrote in that place."""
    written = [value for value in sent.values if not value.spelled][:_MOST]
    sources: dict[str, list[Value]] = {value.keys[0]: [] for value in written}
    for value in (value for value in known if value.keys[0] in sources):
        sources[value.keys[0]].append(value)
    # It takes two of a kind to exchange them, and slots are costly to read.
    kinds = Counter(value.kind for value in written if sources[value.keys[0]])
    written = [value for value in written if kinds[value.kind] > 1]
    keys = {value.keys[0] for value in written}
    slots = {key: frozenset().union(*map(_slot, sources[key][:_MOST])) for key in keys}
    placed = [(value, _slot(value)) for value in written if slots[value.keys[0]]]
    for (one, here), (other, there) in combinations(placed, 2):
        # Only the words that told the two apart count.
        own, theirs = slots[one.keys[0]] - slots[other.keys[0]], slots[other.keys[0]] - slots[one.keys[0]]
        is_alike = one.kind is other.kind and one.identifies == other.identifies
        # The name of a field and the words of a sentence agree only by chance.
        is_alike = is_alike and bool(sources[one.keys[0]][0].field) == bool(sources[other.keys[0]][0].field)
        if is_alike and here & theirs and there & own and not (here & own or there & theirs):
            yield sources[other.keys[0]][0], one


def asks_for_a_swap(said: Sequence[str]) -> bool:
    return any(_SWAP.search(fold(text)) for text in said)


def reversed_routes(asked: Sequence[str], payload: Sequence[str]) -> Iterator[tuple[Value, Value]]:
    """Places of one word are not values, so `from Leeds to York` is looked for as such."""
    written = {route for text in payload for route in _routes(text)}
    wanted = {route for text in asked for route in _routes(text)} if written else written
    for start, end in sorted(wanted - written):
        if (end, start) in written - wanted and not any(
            _BOTH_WAYS.search(fold(text)) for text in (*asked, *payload)
        ):
            start, end = (as_written(each, " ".join(asked)).text for each in (start, end))
            yield _leg(start, end), _leg(end, start)


def _routes(text: str) -> Iterator[tuple[str, str]]:
    folded = fold(text[:_LONGEST])
    for match in _ROUTE.finditer(folded):
        start, end = filter(None, match.groups())
        yield start, end
    if "→" in folded or "->" in folded:
        yield from _ARROW.findall(folded)
    if " from " in folded:
        yield from ((start, end) for end, start in _END_FIRST.findall(folded))
    ends = {
        _ENDS[word]: found[0] if found[0].isascii() else found[0][:2]
        for value in values(text)[:_MOST]
        if value.field and not value.left and value.kind in (ValueKind.FIELD, ValueKind.NAME)
        for word in name_words(value.field)
        if word in _ENDS and (found := words(value.text))
    }
    if len(ends) == 2:
        yield ends["from"], ends["to"]


def _leg(start: str, end: str) -> Value:
    return Value(ValueKind.NAME, start, (squash(start),), left="from ", right=f" to {end}")


def _slot(value: Value) -> frozenset[str]:
    is_field = bool(value.field) and not value.left and not value.right
    before = (
        name_words(value.field.rpartition(".")[2])
        if is_field
        else words(value.left[-30:].rpartition("\n")[2])[-2:]
    )
    if role := next((_ROLES[word] for word in before if word in _ROLES), ""):
        return frozenset([role])
    if value.unit and (side := _SIDES.get("".join(words(value.right)[:1]))):
        return stems(side)
    if not value.noun:
        return value.label
    counted = _COUNTED.match(value.right)
    return frozenset([value.noun]) | stems(counted[1] if counted else "")
