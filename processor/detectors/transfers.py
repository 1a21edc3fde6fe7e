"""`handoff_unreceived` where a transfer is acknowledged, and nobody follows or the wrong agent does."""

import re

from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.addressing import (
    Address,
    core_name,
    has_only_things,
    is_human,
    is_person,
    is_taken_for_an_agent,
    may_be_people,
)
from seamline.processor.detectors.covering import SECOND
from seamline.processor.detectors.sight import Sight
from seamline.processor.detectors.unreached import (
    accuse_of_silence,
)
from seamline.processor.documents import strings
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.words import fold, language, name_stems, prose, squash
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, Severity
from seamline.processor.runs.model import Action, Turn, texts
from seamline.processor.steps import Role

_SKEW = 30 * SECOND
_FEWEST_WORDS = 3
# Something outside the telemetry has answered for the work.
TAKEN_ELSEWHERE = lazy_regex(
    r"ticket|\bcase|protocol|position|\beta\b|wait|assigned|accepted|connected|joined|callback|call.?(?:id"
    r"|sid)|reference|scheduled|工单"
)
_WILL_FOLLOW = lazy_regex(
    r"\b(?:someone|colleague|member of|our team)\b|will (?:call|contact|get back|reach)", re.I
)
# These are spoken of whoever the receiver is.
_ANYBODY = "(?i)user|customer|client|caller|people|phone|number|live(?![ _](?:agent|chat|support))"
LONGEST_ACKNOWLEDGEMENT = 160


def unanswered(sight: Sight, action: Action, to: Address) -> Accusation | None:
    turn, step = action.turn, action.step
    later = sight.after(step.start)
    # The receiver's spans may go by another name, and its machine by another time.
    early = (each for each in sight.after(step.start - _SKEW) if each.step.trace_id != step.trace_id)
    if sight.is_followed(action, to.name) or any(core_name(e.agent) == core_name(to.name) for e in early):
        return None
    if not step.parent_id or _was_answered_unseen(sight, later):
        return None
    result = fold(prose(action.result[:1000]))
    if sight.chase(step, action.arguments):
        result = result.replace("accepted", "")
    if goes_to_a_person(sight, action, to) or TAKEN_ELSEWHERE.search(result):
        return None
    went_on = bool(turn.calls) and turn.calls[-1].start > action.start
    is_plain = not has_only_things(action) and _only_acknowledges(action, to) and turn.actions[-1] is action
    if (
        went_on
        and not is_plain
        and not (is_taken_for_an_agent(action, to.name) and _only_acknowledges(action, to))
    ):
        return None
    rows = [Evidence("came back", quote(action.result))] if action.result else []
    if later:
        asked = texts(later[0].exchanges[0].inputs, Role.USER)[-1:]
        rows.append(Evidence("next message", quote("".join(asked)), f"answered by {later[0].agent}"))
    is_seen = sight.would_be_seen(to.name) or not action.ran or step.transfer is not None
    # With no content, nothing tells a transfer tool that returns from an ordinary one.
    is_blind = went_on and not action.result and not step.transfer
    is_unsure = may_be_people(to.name) and not step.transfer and core_name(to.name) not in sight.last_seen
    is_unsure = is_unsure and not is_taken_for_an_agent(action, to.name)
    severity = Severity.WARNING if is_seen and not is_blind and not is_unsure else Severity.INFO
    fix = "check that the receiver is registered and running, and that its spans carry this run's id."
    return accuse_of_silence(action, to, severity, rows, fix, sight.due(step))


def _was_answered_unseen(sight: Sight, later: list[Turn]) -> bool:
    """The history that the next turn was given ends with words that no span of ours wrote."""
    replayed = texts(later[0].exchanges[0].inputs, Role.ASSISTANT)[-1:] if later else []
    return any(squash(text) not in sight.written for text in replayed)


def goes_to_a_person(sight: Sight, action: Action, to: Address) -> bool:
    if sight.is_run_by_humans(to.name) or is_human(re.sub(_ANYBODY, "", action.result[:1000])):
        return True
    if is_taken_for_an_agent(action, to.name) or to.name.lower().endswith("agent"):
        return False
    step = action.decided_in
    said = " ".join([*sight.cast.about(to.name), *texts(step.outputs, Role.ASSISTANT), action.turn.answer])
    return bool(_WILL_FOLLOW.search(action.turn.answer[:1000])) or is_person(
        re.sub(_ANYBODY, "", f"{action.result[:300]} {said}")
    )


def _only_acknowledges(action: Action, to: Address) -> bool:
    words = re.findall(r"\w+", fold(action.result.replace(to.name, "")))
    is_brief = len(action.result) <= LONGEST_ACKNOWLEDGEMENT
    known = re.compile(
        r"transfer\w*|hand(?:ed|ing|off|over)|(?:en)?queued|routed|dispatched|assistant|ok|accepted"
    )
    return not words or (is_brief and any(map(known.fullmatch, words)))


def _has_other_business(taker: Turn, action: Action, to: Address) -> bool:
    """Under whatever name, the receiver would have been given some word of the note or of the request."""
    opened, note = taker.exchanges[0], Holdings(strings(action.arguments)).stems
    if opened.gap or not (taker.named and taker.instructions and texts(opened.inputs, Role.USER)):
        return False
    asked = Holdings([*texts(action.decided_in.inputs, Role.USER), action.arguments])
    if len(note) < _FEWEST_WORDS or any(v.identifies and taker.opening.holds(v) for v in asked.values):
        return False
    own = taker.opening.stems | name_stems(taker.agent)
    is_alike = language("\n".join(taker.opening.texts)) == language("\n".join(asked.texts)) != ""
    return is_alike and own.isdisjoint(asked.stems | name_stems(to.name))


def passed_over(sight: Sight, action: Action, to: Address) -> Accusation | None:
    """Control went on to an agent that is known to be another than the one that was named."""
    taker = sight.taken_by.get(action.step)
    if not taker or core_name(taker.agent) == core_name(to.name) or sight.is_excused(to.name, action.step):
        return None
    if "back" in action.tool.lower() or core_name(taker.agent) in squash(action.result[:1000]):
        return None
    is_another = not sight.cast.may_be(to.name, taker) or _has_other_business(taker, action, to)
    if not is_another or goes_to_a_person(sight, action, to):
        return None
    severity = Severity.WARNING if sight.would_be_seen(to.name) else Severity.INFO
    rows = [Evidence("ran instead", "", taker.agent)]
    fix = "check that the graph has a way to that agent, and fail a transfer that it cannot follow."
    return accuse_of_silence(action, to, severity, rows, fix, sight.due(action.step))
