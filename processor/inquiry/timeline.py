"""All that a run did, across its traces, in order of time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from seamline.processor.inquiry.course import Course
from seamline.processor.inquiry.divergence import Divergence
from seamline.processor.inquiry.quoting import Quoter
from seamline.processor.inquiry.side_effects import is_side_effect, outcome
from seamline.processor.runs.model import Request, Turn, answering, texts
from seamline.processor.settings import Content
from seamline.processor.steps import Ending, Step


class Happening(StrEnum):
    """At one instant, they come in this order."""

    REQUEST = "request"
    HANDOFF = "handoff"
    MEMORY = "memory"
    AUTHORIZATION = "authorization"
    CHECKPOINT = "checkpoint"
    TOOL = "tool"
    MODEL = "model"
    """Only a call that failed, or stopped short."""
    UNRECEIVED = "unreceived"
    ANSWER = "answer"
    FINDING = "finding"


@dataclass(frozen=True)
class Moment:
    time: int
    what: Happening
    agent: str
    """At a handoff, the sender."""
    trace_id: str
    span_id: str
    subject: str = ""
    """The receiver, tool, store, checkpoint, or kind of finding."""
    status: str = ""
    """A verdict, an outcome or a severity."""
    text: str = ""
    result: str = ""
    hop: int | None = None
    side_effect: bool = False
    diverged: bool = False
    """The finding at which the run first diverged."""


def timeline(course: Course, divergence: Divergence | None, shown: Quoter) -> tuple[Moment, ...]:
    dossier = course.dossier
    moments = [*_hops(course, shown)]
    for request in dossier.run.requests if dossier.run else ():
        moments += _ends(request, shown)
        moments += (each for turn in request.turns for each in _work(turn, dossier.content, shown))
    moments += _findings(course, divergence)
    order = list(Happening)

    def place(each: Moment) -> tuple[int, int, int, bool]:
        is_at_hop = each.what is Happening.FINDING and each.hop is not None
        what = Happening.HANDOFF if is_at_hop else each.what
        return each.time, order.index(what), each.hop or 0, is_at_hop

    return tuple(sorted(moments, key=place))


def _at(
    step: Step, what: Happening, agent: str, subject: str = "", status: str = "", text: str = ""
) -> Moment:
    return Moment(step.start, what, agent, step.trace_id, step.span_id, subject, status, text)


def _hops(course: Course, shown: Quoter) -> Iterator[Moment]:
    for hop in course.dossier.report.handoffs:
        handoff = course.dossier.handoff(hop)
        is_worded = handoff is not None and not handoff.sending and len(handoff.prose) == 1
        said = handoff.prose[0] if handoff and is_worded else hop.payload
        span_id = handoff.anchors[1].span_id if handoff else hop.place.parent_span_id
        trace_id = handoff.anchors[1].trace_id if handoff else hop.place.trace_id
        place = (course.arrival(hop), Happening.HANDOFF, hop.sender, trace_id, span_id)
        yield Moment(*place, hop.receiver, hop.verdict.value, shown(said), hop=hop.hop)


def _ends(request: Request, shown: Quoter) -> Iterator[Moment]:
    first, last = request.turns[0], answering(request)
    said = shown("\n".join(request.said) or request.goal)
    began = min(
        [first.start, *(each.start for each in request.actions[:1]), *(s.start for s in first.retrievals)]
    )
    yield replace(_at(first.exchanges[0], Happening.REQUEST, first.agent, text=said), time=began)
    for turn, sending in request.unreceived:
        status = "stopped" if sending.stopped else ""
        yield _at(
            sending.step, Happening.UNRECEIVED, turn.agent, sending.recipient, status, shown(sending.payload)
        )
    if last.answer:
        step = last.exchanges[-1]
        yield replace(_at(step, Happening.ANSWER, last.agent, text=shown(last.answer)), time=step.end)


def _work(turn: Turn, content: Content, shown: Quoter) -> Iterator[Moment]:
    agent = turn.agent
    for action in (action for action in turn.actions if not action.hands_over):
        status = outcome(action, content)[0].value
        yield replace(
            _at(action.step, Happening.TOOL, agent, action.tool, status, shown(action.arguments)),
            time=action.start,
            result=shown.result(action),
            side_effect=is_side_effect(action),
        )
    for step in turn.retrievals:
        read = _at(step, Happening.MEMORY, agent, step.store, text=shown("\n".join(texts(step.inputs))))
        yield replace(read, result=shown("\n".join(texts(step.outputs))))
    for view in turn.memory:
        stores = ", ".join(dict.fromkeys(segment.store for segment in view.segments))
        yield _at(view.step, Happening.MEMORY, agent, stores, text=shown(view.decision))
    for asked in turn.authorizations:
        status = "allowed" if asked.allowed else "denied"
        yield _at(asked.step, Happening.AUTHORIZATION, agent, asked.tool, status, shown(asked.reason))
    for review in turn.checkpoints:
        yield _at(review.step, Happening.CHECKPOINT, agent, review.name, review.outcome)
    for call in (call for call in turn.calls if call.ending is not Ending.OK):
        yield _at(call, Happening.MODEL, agent, call.model, call.ending.value, shown(call.error))


def _findings(course: Course, divergence: Divergence | None) -> Iterator[Moment]:
    for finding in course.dossier.report.findings:
        hop, step = course.hop_of(finding), course.dossier.step(finding.span_id)
        if divergence and finding is divergence.finding and divergence.hop:
            hop = course.dossier.report.handoffs[divergence.hop - 1]
        # One that is at a hop stands under it, unless it is about what the receiver went on to do.
        time = step.start if step else finding.place.start
        is_under = hop is not None and time <= course.arrival(hop)
        yield Moment(
            course.arrival(hop) if hop and is_under else time,
            Happening.FINDING,
            finding.agent,
            step.trace_id if step else finding.place.trace_id,
            finding.span_id,
            finding.kind,
            finding.severity.value,
            finding.message,
            hop=hop.hop if hop and is_under else None,
            diverged=divergence is not None and finding is divergence.finding,
        )
