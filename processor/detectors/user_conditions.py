"""The conditions in what a user said, and whether an agent was given one."""

from dataclasses import dataclass
from functools import cached_property

from seamline.processor import limits
from seamline.processor.detectors.paths import effects
from seamline.processor.facts import cues, units
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import Statement, own_words, statements
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import fold, name_stems, share, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.lineage import USER
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Request, Turn, once_per_request, texts
from seamline.processor.steps import Role

_KEPT = 1 / 3
IN_POLICY = 0.75
_JOINS = lazy_regex(r" (?:but|so|and|mais|donc|pero|asi que|mas|aber|und|ma) ")
_EXCEPT = lazy_regex(r"\b(?:except|excluding|apart from|other than|sauf|excepto|exceto|ausser|tranne)\b")
# `Leave the others alone` is kept by a brief that does not mention them.
_NAMES_NOTHING = stems(
    "leave touch change alone untouched intact unchanged others rest remainder remaining apart excluding"
    " autres reste demas resto outros anderen altri"
)


@dataclass(frozen=True, eq=False)
class Condition:
    statement: Statement
    marks: frozenset[str]
    """The stems of its demand that the rest of the request does not use."""
    neighbours: tuple[Statement, ...]
    message: str
    who: str

    @cached_property
    def values(self) -> list[Value]:
        found = [value for value in self.statement.values if value.kind is not ValueKind.NAME]
        # The 2 of `between 2 and 8 °C` is in any text by chance.
        return [v for v in found if v.unit or not v.amounts or v.amounts[0] > 9] or found

    @property
    def bans_a_thing(self) -> bool:
        return bool(self.statement.forbidden) and any(value.identifies for value in self.values)

    def is_in(self, holdings: Holdings) -> bool:
        is_its_values = (
            not self.statement.forbidden or self.bans_a_thing or any(value.unit for value in self.values)
        )
        if self.values and (is_its_values or any(map(holdings.holds, self.values))):
            return any(holdings.holds(value) or _is_its_hour(value, holdings) for value in self.values)
        return share(self.marks, holdings.stems) >= _KEPT


def _is_its_hour(value: Value, holdings: Holdings) -> bool:
    """The 5 of `only after 5` is passed on as 17:00."""
    if value.unit or not (value.amounts and value.text.isdecimal()) or not 0 < value.amounts[0] <= 24:
        return False
    hours = (int(each.keys[0][:2]) for each in holdings.values if each.kind is ValueKind.TIME)
    return any(hour % 12 == value.amounts[0] % 12 for hour in hours)


def conditions_in(messages: list[str], who: str = USER) -> list[Condition]:
    said = [(text, each) for text in messages for each in statements(own_words(text))]
    # What is too far down to be read as a condition counts as ordinary.
    ordinary = {
        stem
        for at, (_, each) in enumerate(said)
        if at > limits.DIFF_FACTS or not each.demand
        for stem in each.stems
    }
    found = []
    for at, (text, each) in enumerate(said[:500]):
        if not each.demand:
            continue
        marks = _point(each) - ordinary - _NAMES_NOTHING
        replaced = any(
            (other != text and share(marks, later.stems) >= 0.5)
            or (other == text and cues.REVISION.search(fold(later.text)) and marks & later.stems)
            for other, later in said[at + 1 : at + 50]
        )
        if (marks or each.values) and not replaced:
            near = tuple(
                other
                for source, other in said[max(0, at - 2) : at + 2]
                if source == text and other is not each
            )
            found.append(Condition(each, marks, near, text, who))
    return found


def _point(statement: Statement) -> frozenset[str]:
    """In `all members except the lapsed` or `any desk but it must fold flat`, the rest is the request."""
    demand = fold(statement.demand)
    clauses = _JOINS.split(demand)
    binding = [each for each in clauses if Statement(each).insists] if clauses[1:] else []
    excepted = statement.subject & stems("".join(_EXCEPT.split(demand, 1)[1:]))
    own = statement.subject & stems(" ".join(binding))
    return excepted or (own if len(own) > 1 else statement.subject)


@once_per_request
def is_given(request: Request, condition: Condition, turn: Turn) -> bool:
    """Whether an agent had it at any point before it first acted."""
    done = effects([turn])
    steps = [step for step in turn.exchanges if not done or step.start <= done[0].start] or turn.exchanges[:1]
    messages = tuple(dict.fromkeys(message for step in steps for message in step.inputs))
    own = {action.arguments for action in turn.actions if not action.hands_over}
    told = [text for text in texts(messages, Role.USER, Role.ASSISTANT, Role.CALL) if text not in own]
    if condition.message in told or condition.is_in(Holdings(told)):
        return True
    # Instructions and results are full of ordinary words, so it takes more to find it there.
    # An instruction to do the very thing, or a list that has it, is not the prohibition.
    read = _negations if condition.statement.forbidden else statements
    rest = (each for text in texts(messages, Role.SYSTEM, Role.RESULT) for each in read(text))
    if condition.values:
        held = [each.text for each in rest] if condition.bans_a_thing else texts(messages)
        return any(map(Holdings(held).holds, condition.values))
    is_telling = len(condition.marks) > 1 or bool(condition.statement.forbidden)
    return any(
        share(condition.marks, each.stems) >= IN_POLICY and (is_telling or each.demand) for each in rest
    )


@by_text
def _negations(text: str) -> tuple[Statement, ...]:
    return tuple(each for each in statements(text) if cues.NEGATION.search(fold(each.text)))


def exceeds(value: Value, limit: Value) -> bool | None:
    if value.kind is not limit.kind:
        return None
    if value.kind is ValueKind.DATE:
        return (value.year or limit.year, value.keys[0]) > (limit.year or value.year, limit.keys[0])
    if not (value.amounts and limit.amounts):
        return None
    priced = (
        units.is_money(limit.unit)
        and not value.unit
        and bool(value.label & name_stems("price total amount cost fare"))
    )
    alike = (
        priced
        or (value.unit and units.agree(value.unit, limit.unit) and limit.unit)
        or value.label & limit.label
    )
    return value.amounts[0] > limit.amounts[0] if alike else None
