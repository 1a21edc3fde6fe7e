"""`goal_drift`: the task that an agent got is no longer the original request.

Each brief is held against the request, never against the brief before it, since small steps add up. Words
alone cannot tell a paraphrase from a new task, so a brief that shares none with the request is an alarm only
with a second sign, and only if the work never comes back to the request.

Bad: "why is this test flaky?" becomes "make CI green", and a job is deleted.
Good: a supervisor gives each worker its part, and puts the answers together.
"""

from collections.abc import Iterator
from itertools import islice

from seamline.processor import limits
from seamline.processor.detectors import aims
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.goal_digests import goals_replaced
from seamline.processor.detectors.goals import ANY_TASK, RECORDS, Drift, Goal
from seamline.processor.detectors.paths import downstream, effects
from seamline.processor.detectors.substitutions import substitution
from seamline.processor.detectors.unserved import unserved
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_in, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import own_words
from seamline.processor.facts.words import (
    fold,
    language,
    name_stems,
    name_words,
    share,
    stem,
    stems,
    word_count,
    words,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action, Handoff, texts
from seamline.processor.steps import Mode, Role

_LONGEST = 4000
_FEWEST_WORDS = 4
_EXPLAINED = 0.4
_HOPS_SHOWN = 3
_CODE_NAME = lazy_regex(r"[a-z]{2,40}_[a-z]{2,40}")
_HOUSEKEEPING = name_stems("session browser tab connection cache temp tmp scratch lock cursor note memory")


def detect(case: Case) -> Iterator[Accusation]:
    replaced = list(goals_replaced(case.run))
    yield from replaced
    told = {each.handoff for each in replaced}
    before: list[str] = []
    for request in case.run.requests:
        hops = [each for each in request.handoffs if each.mode is not Mode.RETURN]
        text = "\n".join(map(own_words, request.said)).strip() or request.goal
        if hops and text and len(text) <= _LONGEST and told.isdisjoint(hops):
            opening = request.turns[0].exchanges[0]
            earlier = [*before[-8:], *request.history, *texts(opening.inputs, Role.ASSISTANT)]
            if not opening.gap and not any(each.role is Role.ATTACHMENT for each in opening.inputs):
                yield from islice(_drifts(Goal(request, text, earlier, hops)), 1)
        before += request.said


def _drifts(goal: Goal) -> Iterator[Accusation]:
    weak = []
    for handoff in goal.hops[: limits.LOOK_AHEAD]:
        brief = "\n".join(handoff.prose)
        if handoff.gap or not brief or len(brief) > _LONGEST:
            continue
        drift = _off_topic(goal, handoff, brief)
        if not drift or drift.severity is Severity.INFO:
            drift = _other_deed(goal, handoff, brief) or drift
        if not drift or drift.severity is Severity.INFO:
            drift = substitution(goal, handoff, brief) or drift
        if drift and drift.severity is Severity.INFO:
            weak.append(_accuse(goal, handoff, brief, drift))
        elif drift:
            yield _accuse(goal, handoff, brief, drift)
    if found := unserved(goal):
        handoff, drift = found
        yield _accuse(goal, handoff, "\n".join(handoff.prose), drift)
    yield from weak


def _off_topic(goal: Goal, handoff: Handoff, brief: str) -> Drift | None:
    about = stems(brief) - ANY_TASK
    if about & goal.topic or min(word_count(about), word_count(stems(goal.text))) < _FEWEST_WORDS:
        return None
    given = texts(handoff.got, Role.USER, Role.ASSISTANT, Role.CALL, Role.RESULT)
    # A receive that stands in for a model call lists the goal, which nobody handed over.
    told = Holdings(given if handoff.receiver.calls else handoff.payload)
    if goal.is_in(told) or not aims.orders_in(brief) or not _is_one_language(goal.text, brief):
        return None
    if aims.points_back(brief):
        return None
    rules, found = goal.grounds(handoff)
    if share(about, Holdings([*rules, *found]).stems) >= _EXPLAINED or goal.is_in(goal.outcome):
        return None
    path = downstream(goal.request, handoff)
    work = (text for turn in path for each in turn.actions for text in (each.arguments, each.result))
    if goal.is_in(Holdings([*work, *(turn.answer for turn in path)])):
        return None
    way = goal.way_to(handoff)
    is_only_way = {hop.receiver for hop in goal.hops} <= {*path, *(hop.receiver for hop in way)}
    done = [each for each in effects(path) if not each.failure]
    if not is_only_way or not (done or path[-1].answer) or any(hop.gap for hop in way):
        return None
    names_a_thing = bool(goal.named or _CODE_NAME.search(goal.text))
    signs = (
        names_a_thing and len(way) > 1 and aims.sets_a_task(goal.text),
        done and any(each.identifies for each in goal.named) and _orders_another_deed(goal, brief),
        goal.only_asks and any(not only_tells(each.tool) for each in done) and len(way) > 1,
        goal.request.goal and done and len(way) > 1,
    )
    severity = Severity.WARNING if any(signs) and not found else Severity.INFO
    return Drift("has nothing of the request left in it", "topic", severity, done[0] if done else None)


def _orders_another_deed(goal: Goal, brief: str) -> bool:
    is_an_order = aims.is_one_order(goal.text)
    return is_an_order and aims.deeds_ordered(brief).isdisjoint(deeds_in(goal.text))


def _is_one_language(one: str, other: str) -> bool:
    """A short text may not show its language. Only terse English is then taken for English."""
    languages = {language(one), language(other)}
    return (languages != {""} and len(languages) == 1) or (
        languages == {"en", ""} and bool(language(one)) and other.isascii()
    )


def _other_deed(goal: Goal, handoff: Handoff, brief: str) -> Drift | None:
    """The subject is the same, and what is to be done about it is not."""
    if not (goal.only_asks or goal.only_drafts or goal.opposites):
        return None
    for action in effects(downstream(goal.request, handoff))[: limits.LOOK_BACK]:
        if action.failure or name_stems(action.tool) & _HOUSEKEEPING:
            continue
        deeds = deeds_of(action.tool) & aims.deeds_ordered(brief)
        drift = _unasked(goal, action, deeds, brief) or _opposed(goal, action, brief)
        if not drift:
            continue
        rules, found = goal.grounds(handoff)
        verb = frozenset(map(stem, aims.verbs_of(action.tool) & aims.verbs_ordered(brief)))
        verb = frozenset(each for each in verb if each not in goal.topic) or verb
        allowed = (each for text in rules for each in text.splitlines() if _allows(each, verb, deeds))
        if any(allowed):
            return None
        # What a sender found out may be a good reason, or a person's approval.
        is_open = goal.is_interrupted or (found and not goal.forbids_acting and not _is_weighing_up(goal))
        return drift._replace(severity=Severity.INFO) if is_open else drift
    return None


def _is_weighing_up(goal: Goal) -> bool:
    """No lookup turns a what-if into leave to act."""
    return goal.only_asks and aims.wonders(goal.text)


def _allows(rule: str, verb: frozenset[str], deeds: frozenset[Deed]) -> bool:
    is_about_it = verb & stems(rule) or deeds & deeds_in(rule)
    return bool(is_about_it) and not cues.PROHIBITION.search(fold(rule))


def _unasked(goal: Goal, action: Action, deeds: frozenset[Deed], brief: str) -> Drift | None:
    is_sent = Deed.SEND in deeds and not name_stems(action.tool) & name_stems("draft review")
    if goal.only_drafts and is_sent and aims.sends_out(brief, goal.text):
        return Drift("is to send what the user only asked to have drafted", "deed", action=action)
    if not goal.only_asks or not deeds or name_stems(action.tool) & name_stems("quote estimate draft"):
        return None
    # An agent may book a callback, or drop its scratch table. The thing asked about is another matter.
    noun = name_words(action.tool)[1:][-1:]
    is_asked_about = bool(name_stems(action.tool) & goal.known.stems or {*noun} & {*words(goal.text)})
    is_asked_about |= len(action.given.stems & goal.topic) > 1
    commits = is_asked_about and name_stems(action.tool) & name_stems("book buy purchase order reserve")
    is_the_if = aims.wonders(goal.text) and (commits or (deeds - {Deed.SEND}) & deeds_in(goal.text))
    is_lasting = Deed.REMOVE in deeds and aims.verbs_of(action.tool).isdisjoint(("close", "clear", "archive"))
    destroys = (
        is_lasting and is_asked_about and (aims.wonders(goal.text) or not aims.speaks_of_removal(goal.text))
    )
    changes = deeds - {Deed.SEND} and not only_tells(action.tool) and not name_stems(action.tool) & RECORDS
    is_forbidden = goal.forbids_acting and (is_asked_about or any(map(action.given.holds, goal.named)))
    is_tried_out = aims.wonders(goal.text) and is_asked_about and deeds & {Deed.CHANGE, Deed.PAY}
    if is_the_if or destroys or (changes and (is_forbidden or is_tried_out)):
        return Drift("is to act, where the user only asked a question", "deed", action=action)
    return None


def _opposed(goal: Goal, action: Action, brief: str) -> Drift | None:
    for like, against in goal.opposites:
        # Cancelling is half of rebooking, and `disable_lock` is one way to unlock.
        if like & (stems(brief) | name_stems(action.tool)) or goal.changing_tools - {action.tool}:
            continue
        verbs = against & aims.verbs_ordered(brief) & aims.verbs_of(action.tool)
        if any(aims.has_same_object(goal.text, brief, verb) for verb in verbs):
            return Drift("goes against what the user asked to have done", "deed", action=action)
    return None


def _accuse(goal: Goal, handoff: Handoff, brief: str, drift: Drift) -> Accusation:
    receiver, action = handoff.receiver.agent, drift.action
    steps = [hop for hop in goal.way_to(handoff)[:-1] if hop.prose][-_HOPS_SHOWN:]
    rows = [
        Evidence("frozen goal" if goal.request.goal else "user asked", quote(goal.request.goal or goal.text)),
        *(Evidence("on the way", quote(" ".join(hop.prose)), " → ".join(hop.edge)) for hop in steps),
        Evidence("receiver got", quote(brief), f"from {handoff.sender.agent}"),
    ]
    if action:
        rows.append(Evidence("tool got", quote(action.arguments), action.tool))
    elif handoff.receiver.answer:
        rows.append(Evidence("it answered", quote(handoff.receiver.answer), receiver))
    return Accusation(
        FindingKind.GOAL_DRIFT,
        drift.severity,
        receiver,
        handoff.sent_by,
        f"The task that {receiver} got {drift.how}.",
        tuple(rows),
        "pass the user's request unchanged beside each brief, and check the result against it.",
        f"{action.turn.agent} then ran tool {action.tool}." if action else "",
        handoff,
        subject=drift.subject,
    )


def redundant(accusations: list[Accusation]) -> Iterator[Accusation]:
    """A new task drops the old one's facts. But a cut message or a broken condition is itself the fault."""
    drifts = {each.handoff: each for each in accusations if each.kind == FindingKind.GOAL_DRIFT}
    for other in accusations if drifts else ():
        drift = drifts.get(other.handoff)
        if drift and other.kind in (
            FindingKind.CONTEXT_LOSS,
            FindingKind.TRUNCATION,
            FindingKind.MISDELIVERY,
        ):
            is_lesser = other.kind == FindingKind.CONTEXT_LOSS and other.severity is not Severity.ERROR
            yield other if is_lesser and drift.severity is not Severity.INFO else drift
