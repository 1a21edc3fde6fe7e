"""`handoff_unreceived` where an agent hands over in words, and the one that it names never starts.

The name must be an agent's, and the words must state the handoff: an offer, a condition or a plan for
another day is none. Where code does the routing, such words are all that an agent can do.
"""

import re
from collections.abc import Iterator

from seamline.processor import limits
from seamline.processor.detectors.access_cues import ESCALATES
from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.addressing import core_name, is_person, offered_agent, offered_transfer
from seamline.processor.detectors.cast import named_as_agents
from seamline.processor.detectors.handing_cues import (
    CALLED_OFF,
    COMES_NEXT,
    CONDITION,
    HANDS_OVER,
    LATER,
    NEEDS_A_YES,
    POSSIBILITY,
)
from seamline.processor.detectors.sight import Sight
from seamline.processor.facts import cues
from seamline.processor.facts.words import (
    ends_as_a_question,
    fold,
    name_stems,
    name_words,
    sentences,
    squash,
    stems,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.actions import is_routing
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action, Request, Turn
from seamline.processor.steps import Role

_LAST_WORDS = 600
_CLAUSE_END = lazy_regex(r"[,;:，；、—]| - | (?:so|but|who|which|and|because|since) ")
_OF_THE_USER = lazy_regex(
    r"(?:transfer|pass|hand|connect|put)\w{0,4} you\b|je vous (?:transfere|passe|mets)|\b(?:l[eoa]|te|ti) "
    r"(?:transfiero|paso|derivo|trasferisco|passo)|vou (?:te|lhe) |verbinde|[为帮把]您转|おつなぎ|お繋ぎ"
)
_STILL_TO_COME = lazy_regex(
    r"\b(?:i(?:'ll| will|'m going to| am going to)|je vais|voy a|vou|ich werde)\b|我[会将]"
)
_AT_ONCE = lazy_regex(r"\b(?:now|right away|ahora|agora|jetzt|maintenant|subito)\b|现在|马上")
_WRITTEN_CALL = lazy_regex(r'(?:^|\n)\W{0,12}([\w.-]{1,80})\(|"name": ?"([\w.-]{1,80})"')


def promised(sight: Sight, request: Request) -> Iterator[Accusation]:
    for turn in request.turns[-limits.LOOK_BACK :]:
        step = turn.exchanges[-1]
        if turn.caller or turn.sendings or not turn.calls or step.gap or step.wants_tool:
            continue
        said = fold(turn.answer[-_LAST_WORDS:])
        found = _written_call(sight, turn, said) or _announced(sight, request, turn, said)
        if found and not sight.is_partial and sight.last_pause < step.start:
            yield found


def _announced(sight: Sight, request: Request, turn: Turn, said: str) -> Accusation | None:
    if not (HANDS_OVER.search(said) or COMES_NEXT.search(said)):
        return None
    stated = [each for each in sentences(said) if _states_a_handoff(each)]
    for sentence in stated:
        if name := _absent_agent(sight, sentence):
            return _judged(sight, request, turn, sentence, name)
    if not any(_OF_THE_USER.search(each) and not is_person(each) for each in stated):
        return None
    if any(map(_may_hand_over, turn.actions)) or sight.stand_in("", turn, turn.end):
        return None
    # It calls the receiver something else, and has a tool for only one.
    offered = [name for name in map(offered_transfer, turn.exchanges[-1].tools_offered) if name]
    name = offered[0] if len(offered) == 1 and not sight.is_excused(offered[0], turn.step) else ""
    chase = sight.chase(turn.exchanges[-1], said) if name else None
    return _accuse(sight, turn, name, bool(chase), "no tool call and no other agent followed")


def _states_a_handoff(sentence: str) -> bool:
    found = HANDS_OVER.search(sentence) or COMES_NEXT.search(sentence)
    if not found or ends_as_a_question(sentence) or CONDITION.search(sentence) or CALLED_OFF.search(sentence):
        return False
    if found[0].startswith(("hands", "passes")):
        return False  # It tells what some other agent does as a rule.
    before = sentence[: found.start()]
    if _STILL_TO_COME.search(before) and NEEDS_A_YES.search(before):
        return False  # `Say the word and I'll pass it on` is an offer.
    clause = _CLAUSE_END.split(before)[-1] + found[0]
    clause += _CLAUSE_END.split(sentence[found.end() :])[0]
    return not any(cue.search(clause) for cue in (POSSIBILITY, cues.DENIAL, LATER))


def _absent_agent(sight: Sight, sentence: str) -> str:
    spelled, words = squash(sentence), stems(sentence)
    for core, name in sight.cast.agents.items():
        own = name_stems(name) - {"agent"}
        is_named = core in spelled and (own <= words or not sentence.isascii())
        if is_named and core not in sight.last_seen:
            return name
    coded = (name for name in named_as_agents(sentence) if "_" in name and name not in sight.cast.tools)
    return next((name for name in coded if core_name(name) not in sight.last_seen), "")


def _judged(sight: Sight, request: Request, turn: Turn, sentence: str, name: str) -> Accusation | None:
    step, core = turn.exchanges[-1], core_name(name)
    if sight.is_people(name) or sight.stand_in(name, turn, turn.end) or _was_reached(sight, turn, name):
        return None
    tool = next((each for each in step.tools_offered if core_name(offered_agent(each)) == core), "")
    chase = sight.chase(step, turn.answer)
    replies = [text for each in sight.requests_after(step)[:1] for text in each.said]
    is_declined = any(cues.DENIAL.search(fold(text[:_LAST_WORDS])) for text in replies)
    said = fold(turn.answer[-_LAST_WORDS:])
    asks_leave = tool and NEEDS_A_YES.search(said.replace(sentence, ""))
    is_open = "?" in said or is_declined or asks_leave or LATER.search(sentence)
    if tool:
        # It had the tool all along. One that only says that it will may still call it, or be told not to.
        is_done = not _STILL_TO_COME.search(sentence) or _AT_ONCE.search(sentence)
        is_due = bool(HANDS_OVER.search(sentence) and is_done)
    else:
        is_due = any(each.action is None for each in request.handoffs) and not _ends_in_failure(turn)
    note = f"tool {tool} was never called" if tool else f"{name} has no span"
    return _accuse(sight, turn, name, bool(chase or (is_due and not is_open)), note)


def _ends_in_failure(turn: Turn) -> bool:
    return any(each.failure for each in turn.actions[-1:])


def _was_reached(sight: Sight, turn: Turn, name: str) -> bool:
    """Some call may have been the handoff, here or in an earlier request that we do not have."""
    core = core_name(name)
    earlier = (each.tool for each in turn.exchanges[0].inputs if each.role is Role.CALL)
    return (
        any(core in squash(tool) for tool in earlier)
        or sight.is_called_on(name)
        or any(_may_hand_over(each) and each.step not in sight.used for each in turn.actions)
    )


def _may_hand_over(action: Action) -> bool:
    is_to_a_customer = not {"sms", "customer", "user", "confirmation"}.isdisjoint(name_words(action.tool))
    tells = only_tells(action.tool) and not is_to_a_customer
    tells = tells or bool(ESCALATES.search(" ".join(name_words(action.tool))))
    return is_routing(action) or (action.has_effect and tells)


def _written_call(sight: Sight, turn: Turn, said: str) -> Accusation | None:
    """The model wrote the call out as text."""
    if not re.search(r"[({]", said) or "?" in said:
        return None
    written = {each[1] or each[2] for each in _WRITTEN_CALL.finditer(said)}
    for tool in turn.exchanges[-1].tools_offered[: limits.PARTS]:
        name = offered_agent(tool) if tool.lower() in written else ""
        if name and not sight.is_excused(name, turn.step) and not _was_reached(sight, turn, name):
            return _accuse(sight, turn, name, True, f"tool {tool} was never called")
    return None


def _accuse(sight: Sight, turn: Turn, name: str, is_sure: bool, note: str) -> Accusation:
    step = turn.exchanges[-1]
    chase = sight.chase(step, turn.answer)
    return Accusation(
        FindingKind.HANDOFF_UNRECEIVED,
        Severity.WARNING if is_sure and sight.would_be_seen(name) else Severity.INFO,
        turn.agent,
        step,
        f"{turn.agent} announced a handoff in words, and no agent took it up.",
        (Evidence("agent said", quote(turn.answer[-200:]), note), *([chase.evidence] if chase else [])),
        "require the transfer tool's call or route in code, and fail a run that ends early.",
        edge=(turn.agent, name) if name else None,
        subject="in words",
        due=sight.due(step),
    )
