"""A definition as one agent holds it: where it came from, and whether the agent went by it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.definitions import Definition, definitions
from seamline.processor.facts import units
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value
from seamline.processor.facts.words import fold, name_stems, name_words, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action, Turn, texts
from seamline.processor.steps import Role, Step

INSTRUCTIONS = "its instructions"
_HEAD = 300
_RULE_BOOKS = name_stems("policy rule handbook manual guideline terms wiki glossary procedure")
_VERDICT = lazy_regex(
    r"\b(?:within|(?:under|over|below|above)(?= the| polic| \W?\d)|exceed\w*|(?:in)?eligible|qualif\w+"
    r"|approv\w+|reject\w*|refus\w+|den(?:y|ied)|allowed|accept\w+|pass(?:es|ed)?|declin\w+|outside|entitled"
    r"|fail\w*|in time|too \w+|fine|enough|suffic\w+|compli\w+|covered|missed|makes? (?:it|the|today)"
    r"|dans les|dentro|innerhalb|aprobad\w|genehmigt|rechazad\w|abgelehnt|fuera de|hors delai|trop tard"
    r"|no \w+ (?:is )?(?:needed|required))\b|^(?:yes|oui|si|sim|ja|good news|sorry|unfortunately)[,.!:]"
    r"|符合|超过|批准|通过"
)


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
    def is_applied(self) -> bool:
        return self.definition.value is not None and self.made.holds(self.definition.value)

    @cached_property
    def is_used(self) -> bool:
        """Instructions hold many rules that a given request never calls on."""
        is_looked_up = self.origin != INSTRUCTIONS
        has_decided = self.turn.effects or any(_VERDICT.search(fold(each)) for each in self.made.texts)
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
        # Opening a file changes nothing, though opening an account does.
        is_read = not action.has_effect or name_words(action.tool)[:1] == ["open"]
        if is_read and not action.hands_over and not action.failure:
            found.append(Source(action.result, f"tool {action.tool}", action.step, action))
    firsts: dict[str, Source] = {}
    for source in found:
        firsts.setdefault(source.text, source)
    return list(firsts.values())


def held_by(turn: Turn) -> Iterator[Held]:
    for source in sources(turn):
        # Any other tool reports what is so, and lays nothing down.
        sets_rules = not source.action or bool(name_stems(source.action.tool) & _RULE_BOOKS)
        yield from (
            Held(turn, each, *source) for each in definitions(source.text) if sets_rules or each.is_named
        )


def case_between(one: Held, other: Held) -> Value | None:
    """A value of the work that one definition lets through and the other does not. Both agents have one."""
    ours, theirs = one.definition.value, other.definition.value
    if not ours or not theirs:
        return None
    unit = ours.unit or theirs.unit
    low, high = sorted(_in_unit(each, unit) for each in (ours, theirs))

    def case(held: Held) -> Value | None:
        looked_up = (
            each.result for each in held.turn.actions[: limits.LOOK_BACK] if each.result != held.text
        )
        seen = (*held.asked.values, *Holdings(looked_up).values)
        numbers = (v for v in seen if v.kind is ours.kind and not v.spelled and not v.identifies)
        alike = (v for v in numbers if _is_in_terms_of(v, unit))
        return next((v for v in alike if low < _in_unit(v, unit) < high), None)

    return case(one) and case(other)


def _is_in_terms_of(value: Value, unit: str) -> bool:
    if not value.unit or not unit:
        return value.unit == unit
    return units.agree(value.unit, unit) or units.convert(1, value.unit, unit) is not None


def _in_unit(value: Value, unit: str) -> float:
    if not value.amounts:
        return float(re.sub(r"\D", "", value.keys[0]))  # `MM-DD` and `HH:MM` are in order as digits.
    return units.convert(value.amounts[0], value.unit, unit) or value.amounts[0]
