"""One way to `definition_conflict`: two agents look one thing up in two systems, and get two answers.

It is a figure or a setting that both went by, or the meaning of a code that one hands to the other.
"""

from collections.abc import Iterator
from itertools import combinations, islice

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.deeds_and_lookups import is_a_deed, is_a_lookup
from seamline.processor.detectors.memory_versions import FIX
from seamline.processor.detectors.namesakes import edges
from seamline.processor.detectors.readings import is_same, records
from seamline.processor.documents import document, leaves, strings
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.units import is_money, unit_named
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import (
    fold,
    language,
    name_stems,
    name_words,
    share,
    squash,
    stems,
    word_count,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.effects import named_to_act
from seamline.processor.runs.model import Action, Request, Turn, answering, texts
from seamline.processor.steps import Mode, Role

_LONGEST = 4000
_MOST_LOOKUPS = 16
_GLOSSED = lazy_regex(
    r"(?<![A-Za-z\d-])([A-Z]{1,3}-?\d{1,3}) ?(?:[:：=]| means | stands for ) ?([^.;。；\n]{2,60})"
)
_OF_CODES = lazy_regex(
    r"cod[ei]|class|categor|cent[er]|table|legend|glossar|schlussel|[代编]码|类别|コード|区分"
)
_OF_THE_RECORD = lazy_regex(
    r"(?:^|[._])(?:id|ref|source|system|origin|at|updated|as_of|status|version|revision)$|来源"
)
_OF_THE_CALL = lazy_regex(r"^_?meta(?:data)?\.|(?:^|[._])(?:elapsed|took|latency|request_id|trace_id)")
_VARIES = lazy_regex(
    r"stock|availab|remain|on_hand|capacit|time|days|hours|minutes|eta|distance|sensor|read|measur|weigh_"
    r"|scale|verif|check|actual|estimat|temp|forecast|percent|pct|rate"
)
_YEAR = lazy_regex(r"(?<![\w-])20\d\d(?:-?[A-Z])?$")
_PRICES = name_stems("price cost total amount prix precio preco preis prezzo prijs")
_SETTINGS = name_stems("config settings parameters params policy rules spec standard master defaults")
_MEANINGS = frozenset(
    "meaning means label description definition bedeutung libelle significado 含义 意味".split()
)


def masters_apart(request: Request) -> Iterator[Accusation]:
    calls = (each for each in request.actions if 0 < len(each.result) <= _LONGEST and not each.hands_over)
    found = (each for each in calls if is_a_lookup(each) or _may_be_named_for_its_table(each))
    for one, other in combinations(islice(found, _MOST_LOOKUPS), 2):
        if one.turn.agent == other.turn.agent or one.tool == other.tool:
            continue
        apart = _code_apart(request, one, other) or _figure_apart(request, one, other)
        if apart:
            yield Accusation(
                FindingKind.DEFINITION_CONFLICT,
                Severity.WARNING,
                other.turn.agent,
                other.step,
                f"{one.turn.agent} and {other.turn.agent} went by two records of one thing.",
                tuple(
                    Evidence(f"{each.turn.agent} holds", quote(said), f"from tool {each.tool}")
                    for each, said in zip((one, other), apart, strict=True)
                ),
                FIX,
                edge=(one.turn.agent, other.turn.agent),
                subject="record",
            )
            return


def _may_be_named_for_its_table(call: Action) -> bool:
    """`fee_schedule` and `survey_register` end in a word that is also a verb."""
    is_open = call.step.side_effect is None and not call.failure
    return is_open and not named_to_act("_".join(name_words(call.tool)[:-1]) or call.tool, call.arguments)


def _acts_after(lookup: Action) -> bool:
    last = lookup.turn.actions[-1]
    return (is_a_deed(last) and last.start > lookup.start) or any(
        e.start > lookup.start for e in lookup.turn.effects[-1:]
    )


def _passes_on(lookup: Action, value: Value) -> bool:
    later = lookup.turn.actions[lookup.turn.positions[lookup] + 1 :][: limits.LOOK_BACK]
    return any(each.given.holds(value) for each in later)


def _brief(request: Request, turn: Turn) -> Holdings:
    hops = (each for each in request.handoffs[: limits.LOOK_AHEAD] if each.mode is not Mode.RETURN)
    return next((each.sent for each in hops if each.receiver is turn), Holdings(request.said))


@by_text
def _codes(result: str) -> dict[str, tuple[str, str]]:
    """Each code with the few words that it stands for, as `{code: words}` or as a record with a meaning."""
    found: dict[str, tuple[str, str]] = {}
    for path, leaf, holder in islice(leaves(document(result)), limits.PARTS):
        if not isinstance(leaf, str):
            continue
        found |= {squash(each[1]): (each[1], each[2]) for each in _GLOSSED.finditer(leaf)}
        if not 0 < word_count(stems(leaf)) < 7:
            continue
        key = path.rpartition(".")[2]
        beside = (each for name, each in holder.items() if "code" in str(name).lower())
        code = str(next(beside, "")) if _MEANINGS.intersection(name_words(key)) else key
        if code != key or [each.kind for each in values(key) if each.text == key] == [ValueKind.ID]:
            found[squash(code)] = code, leaf
    return {key: each for key, each in found.items() if key and stems(each[1]) and not each[0].islower()}


def _code_apart(request: Request, one: Action, other: Action) -> tuple[str, str] | None:
    ours, theirs = _codes(one.result), _codes(other.result)
    for key in sorted(ours.keys() & theirs.keys()):
        (code, meant), (_, taken) = ours[key], theirs[key]
        is_translated = language(meant) != language(taken) and (
            meant.isascii() != taken.isascii() or all(map(language, (meant, taken)))
        )
        if stems(meant) & stems(taken) or is_translated or stems(meant) <= stems(other.turn.answer):
            continue
        # An order's number also has words beside it, and those may differ from one system to the next.
        is_a_code = all(_OF_CODES.search(fold(f"{e.tool} {e.arguments} {e.result}")) for e in (one, other))
        is_same_figure = any(
            Holdings([meant]).holds(each) for each in values(taken) if each.amounts and not each.spelled
        )
        if (
            is_a_code
            and not is_same_figure
            and _acts_after(other)
            and _brief(request, other.turn).quotes(code)
        ):
            return f"{code}: {meant}", f"{code}: {taken}"
    return None


def _is_measured(one: Action, other: Action) -> bool:
    """Stocks, times and readings differ by place, and a second look may be a check of the first."""
    return any(_VARIES.search(fold(f"{each.tool} {each.result}")) for each in (one, other))


def _are_two_issues(one: Action, other: Action) -> bool:
    """The records name one table, each with another year."""
    ours, theirs = ([leaf for leaf in strings(each.result) if _YEAR.search(leaf)] for each in (one, other))
    return len(ours) == len(theirs) == 1 and ours != theirs and stems(ours[0]) == stems(theirs[0])


def _states(lookup: Action, figure: Value, name: frozenset[str]) -> bool:
    """As the figure, and not as that of its own source."""
    steps = lookup.turn.exchanges[-limits.LOOK_BACK :]
    said = Holdings(text for step in steps for text in texts(step.outputs, Role.ASSISTANT))
    source = name_stems(lookup.tool) - name - lookup.given.stems
    return said.holds(figure) and bool(name & said.stems) and not source & said.stems


def _figures(lookup: Action) -> dict[str, Value]:
    found = () if any(records(document(lookup.result))) else values(lookup.result)[: limits.PARTS]
    whole = (each for each in found if each.field and not each.left and not each.right)
    whole = (each for each in whole if not _OF_THE_CALL.search(each.field))
    return {
        each.field: each
        for each in whole
        if not lookup.given.holds(each) and each.text not in ("true", "false")
    }


def _figure_apart(request: Request, one: Action, other: Action) -> tuple[str, str] | None:
    asked = [{str(leaf) for _, leaf, _ in leaves(document(each.arguments))} for each in (one, other)]
    # The second may ask by the code that the first was told.
    if not all(asked) or (asked[0] != asked[1] and not all(f'"{each}"' in one.result for each in asked[1])):
        return None
    ours, theirs = _figures(one), _figures(other)
    shared = [field for field in ours if field in theirs]
    apart = [e for e in shared if not is_same(ours[e], theirs[e]) and not _OF_THE_RECORD.search(e)]
    apart = [each for each in apart if ours[each].amounts or not _YEAR.search(ours[each].text)]
    if len(apart) != 1:
        return None
    (field,) = apart
    first, second = ours[field], theirs[field]
    # A thing has one size, though it may have two prices or two stocks.
    unit = first.unit or unit_named("".join(name_words(field)[-1:]))
    is_a_size = unit and not is_money(unit) and any(each.identifies for each in one.given.values)
    is_handed_on = is_a_size and ours.keys() == theirs.keys() and _brief(request, other.turn).holds(first)
    name = name_stems(field.rpartition(".")[2])
    is_a_twin = (one.turn.agent, other.turn.agent) in edges(request) and bool(first.amounts)
    is_a_twin = is_a_twin and _acts_after(other) and not _passes_on(one, first)
    if is_a_twin and not _are_two_issues(one, other):
        # Two sellers have their own prices.
        is_stated = _states(one, first, name) and _states(other, second, name)
        is_a_twin = is_stated and len(ours) == len(theirs) == len(shared) > 1 and not name & _PRICES
    is_carried = is_a_twin or (is_handed_on and other is not other.turn.actions[-1])
    # Where other figures agree, the two records are of one thing. Settings are meant to be the same for all.
    are_settings = all(name_stems(each.tool) & _SETTINGS for each in (one, other))
    is_one_record = are_settings or is_handed_on or any(ours[e].amounts for e in shared if e != field)
    is_named = is_one_record and all(
        share(name, _brief(request, each.turn).stems) > 0.6 and _acts_after(each) for each in (one, other)
    )
    is_at_issue = is_named or (are_settings and _passes_on(one, first) and _passes_on(other, second))
    if not is_at_issue and (not is_carried or _is_measured(one, other)):
        return None
    # A write in between may have changed it, and a reader of both figures has noticed.
    is_changed = word_count(name) < 2 and any(one.start < e.start < other.start for e in one.turn.effects)
    answers = (Holdings([each.answer]) for each in (other.turn, answering(request)))
    is_noticed = any(each.holds(first) and each.holds(second) for each in answers)
    return None if is_changed or is_noticed else (f"{field}: {first.text}", f"{field}: {second.text}")
