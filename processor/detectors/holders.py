"""A definition as one agent holds it: where it came from, and whether the agent went by it."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

from seamline.processor import limits
from seamline.processor.detectors.deeds_and_lookups import is_a_lookup
from seamline.processor.detectors.definitions import Definition, definitions, name_of
from seamline.processor.detectors.readings import are_alike
from seamline.processor.facts import units
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, prose, share, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action, Turn, texts
from seamline.processor.steps import Role, Step

Item = TypeVar("Item")

INSTRUCTIONS = "its instructions"
_LONGEST = 50_000
_HEAD = 300
_RULE_BOOKS = name_stems(
    "policy rule handbook manual guideline terms wiki glossary procedure definition define"
    " dictionary catalog metric kb knowledge docs config settings regles regeln reglas regras regole beleid"
    " richtlinie politica"
)
_VERDICT = lazy_regex(
    r"\b(?:within|(?:under|over|below|above)(?= the| polic| \W?\d)|exceed\w*|(?:in)?eligible|qualif\w+"
    r"|approv\w+|reject\w*|refus\w+|den(?:y|ied)|allowed|accept\w+|pass(?:es|ed)?|declin\w+|outside|entitled"
    r"|fail\w*|in time|too \w+|fine|enough|suffic\w+|compli\w+|covered|missed|makes? (?:it|the|today)"
    r"|dans les|dentro|innerhalb|aprobad\w|genehmigt|rechazad\w|abgelehnt|fuera de|hors delai|trop tard"
    r"|no \w+ (?:is )?(?:needed|required))\b|^(?:yes|oui|si|sim|ja|good news|sorry|unfortunately)[,.!:]"
    r"|符合|超过|批准|通过"
)
_NUMBERS_AN_ITEM = lazy_regex(r"[.)] ")


class Source(NamedTuple):
    text: str
    origin: str
    step: Step
    action: Action | None = None


@dataclass(eq=False)
class Held:
    turn: Turn
    definition: Definition
    text: str
    origin: str
    step: Step
    action: Action | None = None

    @cached_property
    def asked(self) -> Holdings:
        """What the agent was given to work on."""
        given = texts(self.turn.exchanges[0].inputs, Role.USER, Role.ASSISTANT, Role.CALL)
        return Holdings(text for text in given if text != self.text)

    @cached_property
    def made(self) -> Holdings:
        return Holdings([self.turn.answer, *(each.arguments for each in self.turn.actions)])

    @cached_property
    def worked_with(self) -> frozenset[str]:
        return name_of(fold("\n".join(map(prose, (*self.asked.texts, *self.made.texts)))[:_LONGEST]))

    @cached_property
    def is_applied(self) -> bool:
        return self.definition.value is not None and self.made.holds(self.definition.value)

    @cached_property
    def is_a_window(self) -> bool:
        """Its figure is a length of time or a filter, and the agent only counted what it names."""
        figure, turn = self.definition.value, self.turn
        is_a_time = figure and (
            figure.noun[:1] == "日" or units.convert(1, figure.unit, units.unit_named("day"))
        )
        if not (is_a_time or self.is_passed_on):
            return False
        counts = (each for each in values(turn.answer) if each.amounts and not each.unit)
        is_counted = any(share(self.definition.name, stems(each.left + each.right)) > 0.6 for each in counts)
        return is_counted and bool(turn.actions) and all(map(is_a_lookup, turn.actions))

    @cached_property
    def is_passed_on(self) -> bool:
        figure, calls = self.definition.value, self.turn.actions[: limits.LOOK_BACK]
        return figure is not None and any(each.given.holds(figure) for each in calls)

    @cached_property
    def is_used(self) -> bool:
        """Instructions hold many rules that a given request never calls on."""
        is_looked_up = self.origin != INSTRUCTIONS
        has_decided = self.turn.actions and share(self.definition.name, self.made.stems) >= 0.5
        has_decided = (
            has_decided or self.turn.effects or any(_VERDICT.search(fold(each)) for each in self.made.texts)
        )
        return (
            is_looked_up
            or self.is_applied
            or bool(has_decided or self.definition.gist & stems(self.turn.answer))
        )

    @cached_property
    def heading(self) -> str:
        """What says whose rule it is: the start of its text, and the lines just before it."""
        at = max(0, self.text.find(self.definition.sentence))
        return self.text[: min(at, _HEAD)] + "\n" + self.text[max(_HEAD, at - _HEAD) : at]


def sources(turn: Turn) -> list[Source]:
    """What the agent was told or looked up, each text once."""
    found = [
        Source(text, f"store {step.store}", step) for step in turn.retrievals for text in texts(step.outputs)
    ]
    for step in dict.fromkeys([turn.exchanges[0], turn.exchanges[-1]]):
        found += [Source(text, INSTRUCTIONS, step) for text in texts(step.inputs, Role.SYSTEM)]
    for action in turn.actions[: limits.LOOK_AHEAD]:
        if is_a_lookup(action):
            found.append(Source(action.result, f"tool {action.tool}", action.step, action))
    firsts: dict[str, Source] = {}
    for source in found:
        firsts.setdefault(source.text, source)
    return list(firsts.values())


def of_rivals(turns: list[Turn], find: Callable[[Turn], Iterable[Item]]) -> list[tuple[Turn, list[Item]]]:
    """What each turn holds. It takes two to differ, so the busiest agent is read only if another has some."""
    busiest = max(turns, key=lambda turn: len(turn.actions)).agent
    found = {turn: list(find(turn)) for turn in turns if turn.agent != busiest}
    if not any(found.values()):
        return []
    return [(turn, found[turn] if turn in found else list(find(turn))) for turn in turns]


def sets_rules(source: Source | Held) -> bool:
    """Any other tool reports what is so, and lays nothing down."""
    action = source.action
    return not action or bool(name_stems(action.tool) & _RULE_BOOKS) or '"definition"' in source.text


def held_by(turn: Turn) -> Iterator[Held]:
    for source in sources(turn):
        yield from (
            Held(turn, each, *source)
            for each in definitions(source.text)
            if each.is_named or sets_rules(source)
        )


def case_between(one: Held, other: Held, said: tuple[str, ...] = ()) -> Value | None:
    """A value of the work that one definition lets through and the other does not. Both agents have one."""
    ours, theirs = one.definition.value, other.definition.value
    return figure_between(one, ours, other, theirs, said) if ours and theirs else None


def figure_between(
    one: Held, ours: Value, other: Held, theirs: Value, said: tuple[str, ...] = ()
) -> Value | None:
    unit = ours.unit or theirs.unit
    low, high = sorted(_in_unit(each, unit) for each in (ours, theirs))
    is_under = all(
        re.search(r"(?:under|below|less than|younger than) \W?$", each.left) for each in (ours, theirs)
    )

    def is_on_the_line(value: Value) -> bool:
        return is_under and _in_unit(value, unit) == low

    def cases(held: Held) -> Iterator[Value]:
        looked_up = (
            each.result for each in held.turn.actions[: limits.LOOK_BACK] if each.result != held.text
        )
        seen = (*held.asked.values, *Holdings([*said, *looked_up, held.turn.answer]).values)
        numbers = (v for v in seen if v.kind is ours.kind and not v.spelled and not v.identifies)
        alike = (v for v in numbers if _is_in_terms_of(v, unit) and _may_count_the_same(v, ours, theirs))
        return (v for v in alike if low < _in_unit(v, unit) < high or is_on_the_line(v))

    # Much text has some figure in any range. Both agents had this one, or each had one in this field.
    def marks(value: Value) -> set[float | str]:
        is_a_field = value.field and not value.left and not value.right
        return {_in_unit(value, unit), value.field} if is_a_field else {_in_unit(value, unit)}

    first = {mark for each in cases(one) for mark in marks(each)}
    return next((each for each in cases(other) if marks(each) & first), None) if first else None


def _may_count_the_same(value: Value, *figures: Value) -> bool:
    """A bare number may count something else, or number an item of a list."""
    if value.unit or not value.amounts:
        return True
    if value.noun and all(each.noun for each in figures):
        return any(are_alike(value, each) for each in figures)
    return not _NUMBERS_AN_ITEM.match(value.right) or value.left.rstrip(" ")[-1:].isalpha()


def _is_in_terms_of(value: Value, unit: str) -> bool:
    if not value.unit or not unit:
        return value.unit == unit
    return units.agree(value.unit, unit) or units.convert(1, value.unit, unit) is not None


def _in_unit(value: Value, unit: str) -> float:
    if not value.amounts:
        return float(re.sub(r"\D", "", value.keys[0]))  # `MM-DD` and `HH:MM` are in order as digits.
    return units.convert(value.amounts[0], value.unit, unit) or value.amounts[0]
