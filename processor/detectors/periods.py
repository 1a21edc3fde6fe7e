"""One way to `definition_conflict`: two agents are asked about one quarter, and take other months for it."""

from collections.abc import Iterator
from itertools import combinations, islice
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.holders import sources
from seamline.processor.detectors.memory_versions import FIX
from seamline.processor.facts.value import ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, prose, sentences, words
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Request, Turn, answering, texts
from seamline.processor.steps import Role

_LONGEST = 20_000
_MOST_TURNS = 12
_ORDINALS = (
    "first|1st|premier|primer|primeiro|primo|erste|一",
    "second|2nd|deuxieme|segundo|zweite|二",
    "third|3rd|troisieme|tercer|terceiro|terzo|dritte|三",
    "fourth|4th|quatrieme|cuarto|quarto|vierte|四",
)
_QUARTER = lazy_regex(
    r"(?<![a-z\d-])(?:(?P<letter>[qh])|t(?=\d(?: 20|\b.{0,40}trimestr)))(?P<digit>[1-4])(?![a-z\d-])"
    r"|(?:"
    + "|".join(f"(?P<n{n}>{each}|{n})" for n, each in enumerate(_ORDINALS, 1))
    + r")[a-z.º]{0,2} ?(?:quarter|quartal|trimestre|季度|四半期)"
    r"|(?<![a-z])(?P<year>fy|ytd|(?:fiscal|financial) year|year.to.date|geschaftsjahr|财年|年度)(?![a-z])"
)
_MAY_NAME = lazy_regex(
    r"q[1-4]|h[12]|t[1-4] 20|quart|trimestr|fy|ytd|l year|to.date|sjahr|[季年]度|财年|四半期"
)
_ISO_MONTH = lazy_regex(r"(?<!\d)20\d\d-(0[1-9]|1[0-2])(?!\d)")
_HAN_MONTH = lazy_regex(r"(?<!\d)(\d\d?)月")
_CALENDAR = lazy_regex(
    r"year|\bfy|quart|trimestr|exerci|ejercicio|\bann?o\b|annee|jahr|[季年]度|财年|四半期|(?<![a-z])[qh][1-4]"
)


class _Taken(NamedTuple):
    turn: Turn
    months: tuple[int, int]
    """The first and the last."""
    said: str
    has_a_calendar: bool


def _period_names(folded: str) -> Iterator[tuple[str, int, int]]:
    for found in islice(_QUARTER.finditer(folded), limits.LOOK_BACK):
        number = found["digit"] or next((str(n) for n in range(1, 5) if found[f"n{n}"]), "")
        yield (f"{found['letter'] or 'q'}{number}" if number else "year"), *found.span()


@by_text
def _periods(text: str) -> frozenset[str]:
    folded = fold(text[:_LONGEST])
    found = (
        frozenset(name for name, _, _ in _period_names(folded)) if _MAY_NAME.search(folded) else frozenset()
    )
    return found - {"year"} or found


def _months(text: str) -> list[int]:
    """`May` is as often a verb, so it takes its capital."""
    named = (word for word in words(text[:400]) if word not in ("may", "mar") or word.title() in text)
    dates = (each for word in named for each in values(f"1 {word}") if each.kind is ValueKind.DATE)
    return [int(each.keys[0][:2]) for each in dates] or [int(each) for each in _HAN_MONTH.findall(text)]


def _taken(turn: Turn, period: str) -> _Taken | None:
    """The months that its calendar gives the period or, failing that, those of a call about it."""
    told = (each for source in sources(turn) for each in sentences(prose(source.text[:_LONGEST])))
    calendar = [each for each in told if _CALENDAR.search(fold(each))][: limits.LOOK_BACK]
    for sentence in calendar:
        folded = fold(sentence)
        named = list(_period_names(folded))
        for (name, _, end), (_, until, _) in zip(named, [*named[1:], ("", len(folded), 0)], strict=False):
            if name == period and len(months := _months(sentence[end:until])) == 2:
                return _Taken(turn, (months[0], months[1]), sentence, True)
    for action in turn.actions[: limits.LOOK_BACK]:
        if len(ends := _ISO_MONTH.findall(action.arguments[:_LONGEST])) == 2 and ends[0] != ends[1]:
            return _Taken(
                turn,
                (int(ends[0]), int(ends[1])),
                " ".join([*calendar[:1], action.arguments]),
                bool(calendar),
            )
        ends = _ISO_MONTH.findall(action.result[:_LONGEST])
        is_a_quarter = len(ends) == 2 and (int(ends[1]) - int(ends[0])) % 12 == 2
        if is_a_quarter and not action.hands_over and _periods(action.arguments) == {period}:
            return _Taken(turn, (int(ends[0]), int(ends[1])), action.result, True)
    return None


def periods_apart(request: Request) -> Iterator[Accusation]:
    by_period: dict[str, list[Turn]] = {}
    for turn in request.turns[:_MOST_TURNS]:
        asked = texts(turn.exchanges[0].inputs, Role.USER, Role.ASSISTANT)[-2:]
        named = frozenset().union(*map(_periods, asked))
        # A brief that spells out the months leaves no room for doubt.
        if len(named) == 1 and not any(len(_months(each)) > 1 or _ISO_MONTH.search(each) for each in asked):
            by_period.setdefault(min(named), []).append(turn)
    for period, turns in by_period.items():
        taken = filter(None, (_taken(each, period) for each in turns)) if len(turns) > 1 else ()
        for one, other in combinations(taken, 2):
            last = answering(request).answer
            is_as_long = len({(each.months[1] - each.months[0]) % 12 for each in (one, other)}) == 1
            is_noticed = len({*_months(last)} & {*one.months, *other.months}) > 2
            is_told = one.has_a_calendar or other.has_a_calendar
            if (
                is_told
                and one.turn.agent != other.turn.agent
                and one.months[0] != other.months[0]
                and is_as_long
                and not is_noticed
            ):
                yield Accusation(
                    FindingKind.DEFINITION_CONFLICT,
                    Severity.WARNING,
                    other.turn.agent,
                    other.turn.exchanges[0],
                    f"{one.turn.agent} and {other.turn.agent} take one period for different months.",
                    tuple(
                        Evidence(f"{e.turn.agent} holds", quote(e.said), "from its calendar")
                        for e in (one, other)
                    ),
                    FIX,
                    edge=(one.turn.agent, other.turn.agent),
                    subject="meaning",
                )
                return
