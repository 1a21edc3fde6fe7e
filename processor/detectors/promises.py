"""`handoff_unreceived` where an agent announces a handoff in words, and calls no tool."""

import re

from seamline.processor import limits
from seamline.processor.detectors.access_cues import ESCALATES
from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.addressing import (
    is_person,
    offered_agent,
    offered_transfer,
)
from seamline.processor.detectors.sight import Sight, core_name
from seamline.processor.facts import cues
from seamline.processor.facts.words import fold, name_words, sentences, squash
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.actions import is_routing
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action, Request, Turn, texts
from seamline.processor.steps import Role

_PROMISE = lazy_regex(
    r"\b(?:i(?:'m| am|'ll| will|'ve| have)?(?: now| just)?|let me|^)(?: going to)? ?(?:transfer|hand|pass"
    r"|connect"
    r"|put|forward|rout|refer|escalat|delegat|send|sent)\w* (?:(?:you|this|it|(?:your|the"
    r"|this) \w+(?: \w+)?) )?"
    r"(?:over |through |off |on )?(?:to|with) (?P<en>.+)|(?:je (?:vous |le |la )?(?:transfere|passe"
    r"|transmets)"
    r"|(?:l[eo]|te) (?:transfiero|paso|derivo)|(?:vou|estou) (?:te |lhe )?(?:transferi|encaminha)\w+"
    r"|ich (?:verbinde|ubergebe|leite)|(?:la|ti|le) (?:trasferisco|passo)|ik verbind)(?P<other>.+)"
    r"|(?:[为帮]您转接|已转交?给)(?P<zh>.+)|^(?P<ja>.{1,60})(?:におつなぎ|にお繋ぎ|に引き継ぎ)"
)
_HAS_ASKED = lazy_regex(
    r"\bi(?:'ve| have)? (?:now |just )?(?:asked|briefed|tasked|(?:assigned|delegated"
    r"|sent) (?:\w+ ){1,3}to) (?:the |our )?(.{1,60})"
)
# It is under way or done, so no later turn is going to do it.
_AS_DONE = lazy_regex(
    r"\bi(?:'m| am|'ve| have) (?!going)|\bi \w+ed\b|^\w+ing\b|\b(?:now|ahora|agora|jetzt|maintenant"
    r"|subito)\b|已转|ました"
)


def _may_hand_over(action: Action) -> bool:
    tells = only_tells(action.tool) or ESCALATES.search(" ".join(name_words(action.tool)))
    return is_routing(action) or bool(action.has_effect and tells)


def promised(sight: Sight, request: Request) -> Accusation | None:
    turn = request.turns[-1]
    step = turn.exchanges[-1]
    if turn.caller or turn.sendings or not turn.calls or step.gap or step.wants_tool:
        return None
    said = fold(turn.answer[-600:])
    if claimed := _claimed_call(sight, turn, said):
        return claimed
    if not (found := next(filter(None, map(_PROMISE.search, sentences(said))), None)):
        return None
    if "?" in said or cues.HYPOTHETICAL.search(found.string) or is_person(found[found.lastgroup or 0]):
        return None
    later = sight.after(step.end)
    if any(map(_may_hand_over, turn.actions)) or any(e.agent != turn.agent for e in later):
        return None
    if sight.is_partial or sight.last_pause >= step.start:
        return None
    whom = squash(found[found.lastgroup or 0])
    offered = (name for name in map(offered_transfer, step.tools_offered) if name)
    name = next((each for each in offered if core_name(each) in whom), "")
    is_claimed = bool(name and not later and _AS_DONE.search(found.string))
    # The user came back to the same agent, which had the tool all along and still did not call it.
    is_stuck = (
        bool(name and later)
        and not turn.effects
        and not any(is_routing(a) for each in later for a in each.actions)
    )
    severity = Severity.WARNING if is_stuck or is_claimed else Severity.INFO
    return _accuse(sight, turn, name, severity, "no tool call and no other agent followed")


def _claimed_call(sight: Sight, turn: Turn, said: str) -> Accusation | None:
    """The model wrote the call out as text, or says that it has asked an agent whose tool it never called."""
    step = turn.exchanges[-1]
    asked = _HAS_ASKED.search(said)
    if not (asked or re.search(r"[({]", said)) or "?" in said:
        return None
    for tool in step.tools_offered[: limits.PARTS]:
        if not (name := offered_agent(tool)) or is_person(name) or core_name(name) in sight.last_seen:
            continue
        written = re.escape(tool.lower())
        is_written = re.search(rf'(?:^|\n)\W{{0,12}}{written}\(|"name": ?"{written}"', said)
        # In a later request, it may be speaking of an earlier one that we do not have.
        is_claimed = (
            asked
            and squash(asked[1]).startswith(core_name(name))
            and not texts(turn.exchanges[0].inputs, Role.CALL)
        )
        if (
            (is_written or is_claimed)
            and not sight.is_partial
            and not any(each.tool == tool or _may_hand_over(each) for each in sight.actions[-limits.PARTS :])
        ):
            return _accuse(sight, turn, name, Severity.WARNING, f"tool {tool} was never called")
    return None


def _accuse(sight: Sight, turn: Turn, name: str, severity: Severity, note: str) -> Accusation:
    step = turn.exchanges[-1]
    return Accusation(
        FindingKind.HANDOFF_UNRECEIVED,
        severity,
        turn.agent,
        step,
        f"{turn.agent} announced a handoff in words, and made none.",
        (Evidence("agent said", quote(turn.answer[-200:]), note),),
        "require the transfer tool's call, or route in code.",
        edge=(turn.agent, name) if name else None,
        subject="in words",
        due=sight.due(step),
    )
