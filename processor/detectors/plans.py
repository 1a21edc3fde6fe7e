"""`handoff_unreceived` where code does the routing: an agent is due next, and never starts.

A router names it in a field of its answer, or a plan lists it among agents that did run. A stage that is
conditional, that somebody called off, or that follows a failure or a question is not due.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.addressing import core_name, is_nobody, is_person
from seamline.processor.detectors.cast import LONGEST, NAME, NAMES, instructions, is_doer, lists
from seamline.processor.detectors.handing_cues import CALLED_OFF, CONDITION, IN_ORDER, LATER, NEEDS_A_YES
from seamline.processor.detectors.sight import Sight
from seamline.processor.documents import document, leaves, spell
from seamline.processor.facts import cues
from seamline.processor.facts.words import (
    FUNCTION_WORDS,
    ends_as_a_question,
    fold,
    name_words,
    prose,
    sentences,
    squash,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Request, Turn, answering, texts
from seamline.processor.steps import Ending, Role

_ROUTE_FIELD = lazy_regex(
    r"(?:next|target|nachster|naechster|prochain|siguiente|proximo|prossimo|volgende) (?:agente?|speaker"
    r"|worker)"
    r"|agente? (?:suivant|siguiente|seguinte|successivo)|(?:hand ?(?:off|over)|delegate"
    r"|transfer) (?:to )?agent"
    r"|hand ?(?:off|over)(?: to)?|delegate to"
)
_MAYBE_ROUTE_FIELD = lazy_regex(
    r"next(?: (?:node|step|stage|phase))?|go ?to|route(?: to)?|(?:transfer|send|assign|forward) to|agente?"
    r"|destination|weiter|suivant|siguiente|proximo|prossimo"
)
_ROUTE_LINE = lazy_regex(
    rf"(?:^|[\n.] ?)\W{{0,3}}([A-Za-z_ ]{{4,20}}?)\W{{0,2}}(?::|->|→|=) ?\W{{0,2}}({NAME})\W{{0,3}}$"
)
_STEP = lazy_regex(
    rf"(?:^|\s)\(?\d{{1,2}}[.):] \W{{0,2}}(?:[Tt]he )?({NAME})((?:(?!\s\(?\d{{1,2}}[.):] )[^\n]){{0,300}})"
)
_COUNTED = lazy_regex(
    r"(?:stage|step|phase|etape|etapa|fase|paso|passo|schritt|stufe) (\d) ?(?:of|de|sur|di|von|/) ?(\d)\b"
)
_OWNER_FIELDS = frozenset(
    "agent agente agents worker assignee owner stage stages steps phases pipeline plan order".split()
)
_FOR_SOME = lazy_regex(
    r"\b(?:above|over|under|below|exceed\w{0,3}|fail\w{0,4}|flagged|depending|either|or|ou|oder|acima|uber"
    r"|when|where)\b|超过|或"
)

Stages = tuple[tuple[str, str], ...]
"""Each one's name, and the words that it stands in."""


class _Due(NamedTuple):
    name: str
    after: Turn
    shown_by: Evidence
    is_sure: bool = True
    is_passed_over: bool = False
    """A later stage of the same plan ran, so the agent that came next is not this one."""


def never_started(sight: Sight, request: Request) -> Iterator[Accusation]:
    last = answering(request)
    if not last.calls or last.exchanges[-1].gap or last.exchanges[-1].wants_tool or last.sendings:
        return
    found = _named_next(sight, request) or _planned(sight, request, last) or _counted(request, last)
    if not found:
        return
    name, turn, row, is_sure, is_passed_over = found
    if ends_as_a_question(turn.answer.rstrip(' \n"}')) or is_nobody(name):
        return
    if sight.is_excused(name, request.turns[0].step) or sight.is_people(name):
        return
    if (not is_passed_over and sight.stand_in(name, turn, turn.end)) or sight.is_called_on(name):
        return
    step = turn.exchanges[-1]
    yield Accusation(
        FindingKind.HANDOFF_UNRECEIVED,
        Severity.WARNING if is_sure and sight.would_be_seen(name) else Severity.INFO,
        turn.agent,
        step,
        f"{name} was due to start after {turn.agent}, and never did.",
        (row,),
        "check that the graph or the pipeline has a way to that agent, and fail a run that ends early.",
        edge=(turn.agent, name),
        subject="next in line",
        due=sight.due(step),
    )


def _named_next(sight: Sight, request: Request) -> _Due | None:
    is_alone = len(request.turns) < 2
    for turn in reversed(request.turns[-limits.LOOK_BACK :]):
        parsed = document(turn.answer[:LONGEST])
        if isinstance(parsed, dict):
            fields = [(str(key), each) for key, each in parsed.items() if isinstance(each, str)]
        else:
            fields = [(each[1], each[2]) for each in _ROUTE_LINE.finditer(turn.answer[-200:].rstrip())]
        for key, name in fields[: limits.PARTS]:
            field = " ".join(name_words(key))
            is_for_agents = bool(_ROUTE_FIELD.fullmatch(field))
            if not (is_for_agents or _MAYBE_ROUTE_FIELD.fullmatch(field)) or not re.fullmatch(NAME, name):
                continue
            if core_name(name) in sight.last_seen or fold(name) in FUNCTION_WORDS:
                continue
            if is_for_agents or name.lower().endswith("_agent") or core_name(name) in sight.cast.agents:
                row = Evidence("named as next", quote(f"{key}: {name}"), f"{name} has no span")
                # A lone classifier's label is for its caller, which need not be traced.
                is_routed = not is_alone or (is_for_agents and isinstance(parsed, dict))
                return _Due(name, turn, row, is_routed or bool(sight.chase(turn.exchanges[-1], name)))
    return None


def _planned(sight: Sight, request: Request, last: Turn) -> _Due | None:
    """The first stage of a plan that no turn answers to, where two others have theirs."""
    if len(request.turns) < 2:
        return None
    turns = {core_name(turn.agent): turn for turn in request.turns}
    for text in _sources(request):
        spelled = squash(text[:LONGEST])
        for stages in _plans(text[:LONGEST]) if sum(name in spelled for name in turns) > 1 else ():
            ran = [core_name(name) in turns for name, _ in stages]
            if all(ran) or len({core_name(name) for name, _ in stages} & turns.keys()) < 2 or not ran[0]:
                continue
            at = ran.index(False)
            name, words = stages[at]
            is_passed_over = any(ran[at:])
            if not _is_a_stage(sight, name, stages) or _is_optional(sight, request, name, words):
                continue
            if _is_called_off(request, name, words) or (not is_passed_over and _was_halted(request, last)):
                continue
            before = turns[core_name(stages[at - 1][0])]
            row = Evidence("the plan", quote(words), f"{name} has no span")
            return _Due(name, before.caller or before, row, is_passed_over=is_passed_over)
    return None


def _sources(request: Request) -> Iterator[str]:
    first = request.turns[0]
    yield from texts(first.exchanges[0].outputs, Role.ASSISTANT)
    yield from dict.fromkeys(
        text for turn in request.turns[: limits.LOOK_BACK] for text in instructions(turn)
    )
    yield from request.said[-1:]
    for action in first.actions[:2]:
        if not action.hands_over:
            yield from (text for text in (action.arguments, action.result) if "[" in text[:200])


@by_text
def _plans(text: str) -> tuple[Stages, ...]:
    parsed = document(text)
    if not isinstance(parsed, str):
        owners = (
            (leaf, spell(holder) if "[" not in path[-5:] else spell(parsed))
            for path, leaf, holder in leaves(parsed)
            if isinstance(leaf, str)
            and re.fullmatch(NAME, leaf)
            and not _OWNER_FIELDS.isdisjoint(name_words(path.rpartition(".")[2]))
        )
        return (tuple(owners),)
    found = [tuple((each[1], each[1] + each[2]) for each in _STEP.finditer(text))]
    for sentence in sentences(text):
        folded = fold(sentence)
        if IN_ORDER.search(folded) or _COUNTED.search(folded):
            coded = [name for name in NAMES.findall(sentence) if "_" in name]
            found += (tuple((name, sentence) for name in names) for names in (*lists(sentence), coded))
    return tuple(stages for stages in found if len(stages) > 2)


def _is_a_stage(sight: Sight, name: str, stages: Stages) -> bool:
    """In `3. Summarise the results`, the first word is no agent. Nor is a table, or a tool."""
    if name in sight.cast.tools:
        return False
    is_like_the_others = all(each.islower() or each.istitle() for each, _ in stages) and (
        name.islower() == stages[0][0].islower()
    )
    return (
        core_name(name) in sight.cast.agents
        or stages[0][1].startswith("{")
        or (is_doer(name) and is_like_the_others)
        or any(each == name and words.startswith(name) and "_" in name for each, words in stages)
        or any(name in names for names in lists(stages[0][1]) if "_" in name and stages[0][0] in names)
    )


def _is_optional(sight: Sight, request: Request, name: str, words: str) -> bool:
    """Anywhere that it is spoken of, it is for some cases only, or for another day."""
    written = (
        text for turn in request.turns[: limits.LOOK_BACK] for text in sentences(turn.answer[:LONGEST])
    )
    asked = (each for text in request.said for each in sentences(text[:LONGEST]))
    about = [words, *sight.cast.about(name), *(each for each in (*written, *asked) if name in each)]
    folded = [fold(each).replace(fold(name), "") for each in about]
    return any(cue.search(each) for each in folded for cue in (CONDITION, LATER, NEEDS_A_YES, _FOR_SOME))


def _is_called_off(request: Request, name: str, plan: str) -> bool:
    turns = request.turns[-limits.LOOK_BACK :]
    said = [fold(each) for turn in turns for each in sentences(turn.answer[:LONGEST]) if plan not in each]
    root = core_name(name)[:5]
    if any(root in squash(each) and (cues.DENIAL.search(each) or CALLED_OFF.search(each)) for each in said):
        return True
    return _is_limited(request)


def _is_limited(request: Request) -> bool:
    asked = (fold(text[:LONGEST]) for text in request.said)
    return any(
        cues.PROHIBITION.search(text) or re.search(r"\b(?:just|only|dry.run|no need)\b", text)
        for text in asked
    )


def _was_halted(request: Request, last: Turn) -> bool:
    turns = request.turns[-limits.LOOK_BACK :]
    if any(turn.step.ending is not Ending.OK for turn in turns) or any(e.failure for e in last.actions):
        return True
    said = cues.NO_TROUBLE.sub(" ", fold(prose(last.answer[:LONGEST])))
    return "false" in said or any(cue.search(said) for cue in (cues.FAILURE, CALLED_OFF, cues.DENIAL))


def _counted(request: Request, last: Turn) -> _Due | None:
    """Instructions number the stages, and the count stops short."""
    if len(request.turns) < 2 or not (found := _COUNTED.search(fold(" ".join(instructions(last))))):
        return None
    number, total = int(found[1]), int(found[2])
    if not len({turn.agent for turn in request.turns}) == number < total:
        return None
    told = " ".join(text for turn in request.turns[: limits.LOOK_BACK] for text in instructions(turn))
    said = fold(f"{told} {last.answer[:LONGEST]}")
    if any(cue.search(said) for cue in (CONDITION, LATER, NEEDS_A_YES)) or is_person(said):
        return None
    if _was_halted(request, last) or _is_limited(request):
        return None
    return _Due(f"stage {number + 1}", last, Evidence("instructions", found[0], "no later stage has a span"))
