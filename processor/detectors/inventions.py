"""Values that went into a tool call, and that first appear in what another agent's model wrote."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.blanks import blanks, fills_a_blank
from seamline.processor.detectors.deeds_and_lookups import is_a_deed, is_a_lookup
from seamline.processor.detectors.shortfalls import is_work
from seamline.processor.documents import document, strings
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_words, sentences
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import named_to_act
from seamline.processor.runs.model import Action, Handoff, Request, Turn, once_per_request, texts
from seamline.processor.steps import Role, Step, StepKind

# The provider runs these itself, so what they gave the model is in no span.
_HOSTED = lazy_regex(
    r"web_?search|file_?search|google_?search|code_?(?:interpreter|execution)|grounding", re.I
)
_MOST_CANDIDATES = 40
_PHONE_DIGITS = 9
_MEASURED = (ValueKind.NUMBER, ValueKind.DATE, ValueKind.TIME)
_WORDED = (ValueKind.NAME, ValueKind.FIELD, ValueKind.TIME)
_PEOPLE = frozenset(
    "to recipient contact contact_name attention attn assignee approver approved_by signatory payee".split()
)
# These say that there is no value.
_ANSWER = lazy_regex(r"true|false|na|tb[cd]|(?:no|un|pending|missing|blank|empty|null|tobe|await)\w*")


class Invention(NamedTuple):
    value: Value
    """As its author wrote it."""
    turn: Turn
    step: Step
    hops: tuple[Handoff, ...]
    action: Action
    used: Value
    """As the tool got it."""

    @property
    def lookups(self) -> list[Action]:
        return lookups(self.turn, self.step)

    @property
    def sentence(self) -> str:
        parts = (part for text in texts(self.step.outputs) for part in strings(text))
        found = (each for part in parts for each in sentences(part) if self.value.text in each)
        return next(found, self.value.text)


def is_seen_whole(turn: Turn, step: Step) -> bool:
    """Everything that the model had before it is in the telemetry."""
    if step.kind is not StepKind.MODEL or step.gap or not texts(step.inputs, Role.USER, Role.RESULT):
        return False
    if any(message.role is Role.ATTACHMENT for message in step.inputs):
        return False
    before = [action for action in turn.actions if action.start < step.start]
    if any(action.step.gap or not (action.result or action.failure) for action in before):
        return False
    if any(each.start < step.start and (each.gap or not each.outputs) for each in turn.retrievals):
        return False
    called = {action.tool for action in before}
    return not any(_HOSTED.search(tool) and tool not in called for tool in step.tools_offered)


class _Record:
    """A request's texts, parted into those that its models wrote and those that came from elsewhere."""

    def __init__(self, request: Request) -> None:
        self._request = request

    @cached_property
    def given(self) -> Holdings:
        request = self._request
        results = (action.result for action in request.actions if not action.hands_over and not acts(action))
        fetched = (text for turn in request.turns for step in turn.retrievals for text in texts(step.outputs))
        told = (text for turn in request.turns for text in turn.instructions)
        return Holdings([*request.said, *request.history, *results, *fetched, *told])

    @cached_property
    def written(self) -> dict[str, tuple[Turn, Step, Value]]:
        """Who first wrote each value."""
        steps = [(step, turn) for turn in self._request.turns for step in turn.exchanges]
        first: dict[str, tuple[Turn, Step, Value]] = {}
        for step, turn in sorted(steps, key=lambda each: each[0].end):
            for value in (value for text in texts(step.outputs) for value in values(text)):
                first.setdefault(value.keys[0], (turn, step, value))
        return first


@once_per_request
def inventions(request: Request) -> list[Invention]:
    found = chain(_inventions(request), _worded(request)) if request.handoffs else ()
    return list(islice(found, _MOST_CANDIDATES))


def _inventions(request: Request) -> Iterator[Invention]:
    record = _Record(request)
    judged: set[str] = set()
    began = min(handoff.sent_by.end for handoff in request.handoffs)
    later = [action for action in request.actions if action.start >= began and not action.hands_over]
    room = limits.LOOK_AHEAD
    for action in sorted(later, key=lambda each: not each.has_effect):
        for used in action.given.values[: limits.PARTS]:
            key = used.keys[0]
            if key in judged or not _is_checkable(used):
                continue
            phone = key[-_PHONE_DIGITS:] if key.isdecimal() else key  # With no spaces, it reads as an id.
            origin = None if record.given.holds(used) else record.written.get(phone, record.written.get(key))
            if not origin:
                judged.add(key)
                continue
            turn, step, value = origin
            if step is action.asked_by or step.end > action.start or turn is action.turn:
                continue
            judged.add(key)
            room -= 1
            if room < 0:
                return
            if len(used.amounts) == 1:  # The tool took `340 000` for one number, which settles its reading.
                value = replace(value, keys=value.keys[:1], amounts=value.amounts[:1])
            if not is_seen_whole(turn, step) or _was_known(request, step, value):
                continue
            if hops := _spread(request, turn, step, value, action):
                yield Invention(value, turn, step, hops, action, used)


def _worded(request: Request) -> Iterator[Invention]:
    """A name, a word or a time is no rarity, so it is followed only into a blank or a field for people."""
    work = [action for action in request.actions if acts(action)]
    has_people = any(is_a_person(used) for each in work[: limits.LOOK_AHEAD] for used in each.given.values)
    for handoff in request.handoffs[: limits.LOOK_AHEAD]:
        turn, step = handoff.sender, handoff.sent_by
        looked = lookups(turn, step)[-limits.LOOK_BACK :] if work and work[-1].start >= step.end else []
        gaps = [each for each in looked if blanks(each.result)]
        calls = (a for a in work if a.start >= step.end and a.turn is not turn)
        for action in islice(calls, _MOST_CANDIDATES) if gaps or (looked and has_people) else ():
            for used in action.given.values[: limits.PARTS]:
                if used.kind not in _WORDED or not (
                    is_a_person(used) or (gaps and fills_a_blank(used, gaps))
                ):
                    continue
                if _ANSWER.fullmatch(used.keys[0]):
                    continue
                is_own = handoff.sent.holds(used) and not _was_known(request, step, used)
                is_own = is_own and is_seen_whole(turn, step) and not _given(request).holds(used)
                if is_own and (hops := _spread(request, turn, step, used, action)):
                    yield Invention(used, turn, step, hops, action, used)


@once_per_request
def _given(request: Request) -> Holdings:
    return _Record(request).given


def is_a_person(used: Value) -> bool:
    return used.kind is ValueKind.NAME and not (used.left or used.right) and used.field in _PEOPLE


def acts(action: Action) -> bool:
    """A tool whose name and answer do not tell has acted if the agent's work ended with it."""
    return is_a_deed(action) or (action.ran and not action.hands_over and is_work(action))


def lookups(turn: Turn, step: Step) -> list[Action]:
    before = (action for action in turn.actions if action.start < step.start)
    return [action for action in before if not action.hands_over and _has_read(action)]


def _has_read(action: Action) -> bool:
    """The last word of `patient_record` is no verb, if what comes back is a record."""
    if not action.has_effect or is_a_lookup(action):
        return True
    is_noun = action.step.side_effect is None and not named_to_act("_".join(name_words(action.tool)[:-1]))
    return is_noun and "_" in action.tool and len(strings(action.result)) > 1


def found_nothing(invention: Invention) -> bool:
    """Every lookup that it made failed or came back empty."""
    made = invention.lookups
    return bool(made) and all(action.failure or _is_empty(action.result) for action in made)


def _is_empty(result: str) -> bool:
    parsed = document(result)
    if isinstance(parsed, dict):
        return not any(parsed.values()) or (any(each == [] for each in parsed.values()) and len(parsed) < 3)
    return not parsed or (len(result) < 200 and bool(cues.NOT_FOUND.search(fold(result))))


def _is_checkable(value: Value) -> bool:
    return value.identifies or (value.kind in _MEASURED and not value.spelled)


def _was_known(request: Request, step: Step, value: Value) -> bool:
    receipts = (a.result for a in request.actions if a.start < step.end and acts(a))
    known = Holdings([*texts(step.inputs), *receipts])
    # A version and a variant that were read apart make a tag.
    version, _, variant = value.text.partition("-")
    is_a_tag = version.count(".") > 1 and variant and known.quotes(version) and known.quotes(variant)
    return known.holds(value) or bool(is_a_tag)


def _spread(request: Request, turn: Turn, step: Step, value: Value, action: Action) -> tuple[Handoff, ...]:
    """The hops from its author to the agent that used it."""
    ways: dict[Turn, tuple[Handoff, ...]] = {turn: ()}
    between = (h for h in request.handoffs if step.end <= h.sent_by.end <= action.start)
    for handoff in islice(between, limits.LOOK_AHEAD):
        is_new = handoff.sender in ways and handoff.receiver not in ways
        if is_new and (handoff.sent.holds(value) or handoff.received.holds(value)):
            ways[handoff.receiver] = (*ways[handoff.sender], handoff)
    return ways.get(action.turn, ())
