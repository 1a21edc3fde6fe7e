"""`handoff_unreceived` with no contract: work was handed over, and no agent took it up.

Silence is evidence only where the receiver would have been seen. So an open, sampled or torn trace, a pause
and a handover to a person support nothing, and an answer that came back settles the matter.
"""

from bisect import bisect_left
from collections.abc import Iterator

from seamline.processor import limits
from seamline.processor.declarations import Sending
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.addressing import (
    Address,
    address,
    as_a_topic,
    as_an_agent,
    core_name,
    has_only_things,
    is_human,
    is_person,
    is_taken_for_an_agent,
    is_the_same_job,
    names_in,
)
from seamline.processor.detectors.covering import undelivered
from seamline.processor.detectors.plans import never_started
from seamline.processor.detectors.promises import promised
from seamline.processor.detectors.queues import ANSWER_FIELDS, has_its_own_time, left_in_a_queue, swallowed
from seamline.processor.detectors.sight import Sight
from seamline.processor.detectors.transfers import (
    LONGEST_ACKNOWLEDGEMENT,
    TAKEN_ELSEWHERE,
    goes_to_a_person,
    passed_over,
    unanswered,
)
from seamline.processor.detectors.unreached import (
    SWITCHED_OFF,
    UNKNOWN,
    accuse_of_silence,
    died_at_the_start,
    following,
    refused,
)
from seamline.processor.dialects.gaps import has_content
from seamline.processor.documents import document
from seamline.processor.facts.words import fold, squash
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Action, Request, Turn
from seamline.processor.steps import Ending, Mode, StepKind

_EMPTY = frozenset(["", "none", "null", "undefined", "resultnone", "resultnull", "result", "output"])
_ENVELOPE = frozenset("status state ok success agent".split())
_QUEUED = lazy_regex(r"\b(?:(?:en)?queued|dispatched|submitted|published)\b")
_BARE_RECEIPTS = frozenset(
    "accepted 202accepted statusaccepted stateaccepted acceptedtrue statuspending".split()
)


def untaken(case: Case) -> Iterator[Accusation]:
    sight = Sight(case)
    if case.run.last_failure is not None:
        yield from died_at_the_start(sight)
    for request in case.run.requests:
        told = set()
        found = [*_calls(sight, request), *_sends(sight, request)]
        # What was only said adds nothing to a call that went nowhere.
        for rule in (never_started, promised):
            if not any(each and each.severity is not Severity.INFO for each in found):
                found += rule(sight, request)
        for each in sorted(filter(None, found), key=lambda each: each.severity is Severity.INFO):
            if each.edge not in told:
                told.add(each.edge)
                yield each


def _calls(sight: Sight, request: Request) -> Iterator[Accusation | None]:
    for action in request.actions:
        to = address(action)
        if action.step in sight.used if to else action.hands_over:
            yield passed_over(sight, action, to) if to and to.is_sure else None
            continue
        if not (to and to.is_sure):
            to = _in_the_light_of_the_run(sight, action, to)
        if not (to and to.is_sure) and (topic := as_a_topic(action)) and not action.failure:
            if (
                not is_person(topic.name)
                and not sight.is_followed(action, topic.name)
                and not sight.is_partial
            ):
                yield left_in_a_queue(sight, action, topic)
            continue
        if to and (dropped := swallowed(sight, action, to)):
            yield dropped
            continue
        if not to or not to.is_sure or core_name(to.name) == core_name(action.turn.agent):
            continue
        if is_human(to.name) or (is_person(to.name) and not is_taken_for_an_agent(action, to.name)):
            continue
        said = fold((action.failure.cause if action.failure else action.result)[:400])
        if action.failure or (len(said) < LONGEST_ACKNOWLEDGEMENT and _is_turned_away(said)):
            yield refused(sight, action, to, said) or _unposted(sight, action, to)
        elif _has_work_inside(sight, action):
            continue
        elif to.mode is Mode.TRANSFER:
            if not sight.is_excused(to.name, action.step):
                yield _unposted(sight, action, to) or unanswered(sight, action, to)
        elif not sight.may_have_taken(to.name, action):
            yield _unposted(sight, action, to) or _delegation(sight, action, to)


def _is_turned_away(said: str) -> bool:
    return bool(UNKNOWN.match(said) or SWITCHED_OFF.search(said))


def _in_the_light_of_the_run(sight: Sight, action: Action, to: Address | None) -> Address | None:
    """The call alone does not show that it is for an agent. Instructions or its siblings may."""
    if to and (_is_like_a_delegation(sight, action) or is_taken_for_an_agent(action, to.name)):
        return to._replace(is_sure=True)
    if action.step in sight.used:
        return to
    for name in (*names_in(action), *([to.name] if to else [])):
        known = name if name.endswith("_agent") and name in action.arguments else ""
        if name and name != action.tool and (known := sight.cast.agents.get(core_name(name), known)):
            is_only_asked = to and to.name == name and action.tool.startswith(("ask_", "consult_"))
            return to if is_only_asked else Address(known, Mode.DELEGATE)
    if not to and (named := as_an_agent(action)):
        return named._replace(is_sure=sight.has_peers(action))
    return to if to and to.name else None


def _unposted(sight: Sight, action: Action, to: Address) -> Accusation | None:
    if action.step.ending is Ending.FAILED or sight.may_have_taken(to.name, action):
        return None
    if sight.is_followed(action, to.name) or goes_to_a_person(sight, action, to):
        return None
    return left_in_a_queue(sight, action, to)


def _is_like_a_delegation(sight: Sight, action: Action) -> bool:
    """Its siblings of the same form did start agents."""
    form = action.tool.partition("_")[0]
    siblings = action.turn.asked_at[action.asked_by][: limits.PARTS] if action.asked_by else ()
    return form in ("ask", "consult", "call") and any(
        each.step in sight.used and each.tool.partition("_")[0] == form for each in siblings
    )


def _has_work_inside(sight: Sight, action: Action) -> bool:
    inside = sight.run.tree.children.get(action.step, ()) if action.step.kind is StepKind.TOOL else ()
    return any(step.kind is not StepKind.OTHER for step in inside)


def _is_nothing(result: str) -> bool:
    """An empty list is an answer, and so is the sentence "None."."""
    parsed = document(result[:LONGEST_ACKNOWLEDGEMENT])
    if isinstance(parsed, dict) and (fields := ANSWER_FIELDS & parsed.keys()):
        return all(parsed[each] in ("", None) for each in fields) and parsed.keys() - fields <= _ENVELOPE
    return squash(result) in _EMPTY and not result.rstrip().endswith(("]", "."))


def _delegation(sight: Sight, action: Action, to: Address) -> Accusation | None:
    turn, step = action.turn, action.step
    later = following(action)
    if has_only_things(action) or any(
        each.tool == action.tool and each.asked_by is not action.asked_by and is_the_same_job(action, each)
        for each in later
    ):
        return None
    if sight.is_followed(action, to.name):
        return None
    is_queued = len(action.result) <= LONGEST_ACKNOWLEDGEMENT and _QUEUED.search(fold(action.result))
    is_queued_alone = is_queued and not TAKEN_ELSEWHERE.search(fold(action.result))
    if is_queued_alone or (squash(action.result) in _BARE_RECEIPTS and sight.has_peers(action)):
        if any(each.result and each.asked_by is not action.asked_by for each in later):
            return None  # It may have fetched the answer.
        # Others that were sent for in the same way did show up.
        has_peers = any(e.tool == action.tool and e.step in sight.used for e in turn.actions[: limits.PARTS])
        has_peers = has_peers or any(
            e.step in sight.used for e in turn.asked_at[action.asked_by][: limits.PARTS]
        )
        is_missed = (has_peers or sight.has_peers(action)) and not has_its_own_time(action)
        severity = Severity.WARNING if is_missed and sight.would_be_seen(to.name) else Severity.INFO
        row = Evidence("came back", quote(action.result), "no answer followed")
    elif _is_nothing(action.result) and _shows_results(action):
        severity, row = Severity.WARNING, Evidence("came back", quote(action.result), "nothing")
    else:
        return None
    fix = "treat a missing answer as a failure, and check that every agent that was sent for has answered."
    return accuse_of_silence(action, to, severity, [row], fix, sight.due(step))


def _shows_results(action: Action) -> bool:
    """The model's next call is whole, so an answer would be in it."""
    turn = action.turn
    following = turn.calls[turn.exchanges_until(action.start) :][:1]
    if not following or following[0].gap or action.step.gap or not has_content(following[0].inputs):
        return False
    if action.seen is not None:
        return squash(action.seen) in _EMPTY or _is_nothing(action.seen)
    beside = turn.asked_at[action.asked_by][: limits.PARTS]
    return any(each.seen for each in beside) or action.step.kind is StepKind.TOOL


def _sends(sight: Sight, request: Request) -> Iterator[Accusation]:
    for turn, sending, contracts in undelivered(sight.case, request):
        name, step = sending.recipient, sending.step
        is_timed = any(each.next_phase or each.deadline_seconds is not None for each in contracts)
        if is_timed or not name or sending.mode is Mode.RETURN or sight.is_excused(name, step):
            continue
        if not _was_answered(sight, turn, sending):
            yield Accusation(
                FindingKind.HANDOFF_UNRECEIVED,
                Severity.WARNING if sight.would_be_seen(name) else Severity.INFO,
                turn.agent,
                step,
                f"{turn.agent} sent a message to {name}, which never took it up.",
                (Evidence("sent", quote(sending.payload or sending.instructions), "no receive has its id"),),
                "check what carries the message, and that the receiver declares it and exports its spans.",
                edge=(turn.agent, name),
                subject=name,
                due=sight.due(step),
            )


def _was_answered(sight: Sight, turn: Turn, sending: Sending) -> bool:
    since = sending.step.start
    arrivals = (each for other in (turn, *sight.after(since)) for each in other.arrivals[-limits.PARTS :])
    if any(
        e.step.start >= since and core_name(e.sender) in ("", core_name(sending.recipient)) for e in arrivals
    ):
        return True
    at = bisect_left(turn.actions, since, key=lambda action: action.start)
    for action in turn.actions[max(0, at - 1) : at + 1]:
        is_its_call = action.start <= since <= action.step.end or core_name(sending.recipient) in squash(
            action.tool
        )
        if (
            is_its_call
            and action.result
            and not action.failure
            and not _QUEUED.search(fold(action.result[:200]))
        ):
            return True
    # A sender that waits has its answer once it passes work on.
    return sending.mode is Mode.DELEGATE and any(
        each.step.start > since and each.mode is not Mode.DELEGATE for each in turn.sendings[-1:]
    )
