"""Finds where a run first went wrong.

It walks back from each end of the run, which is an answer or a side effect, to the turns that led there, and
takes the earliest alarm among them. An agent's input is called right only if each hop into it was compared.
"""

from dataclasses import dataclass

from seamline.processor.diagnostic import name
from seamline.processor.dialects.gaps import has_content
from seamline.processor.inquiry.course import Course
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.inquiry.fault_side import End, Fault, Side, fault
from seamline.processor.report import Finding, FindingKind, HandoffReport, Severity
from seamline.processor.runs.model import Turn, answering


@dataclass(frozen=True)
class Divergence:
    finding: Finding
    side: Side
    agent: str
    """Who got the wrong input, or made the wrong output."""
    hop: int | None
    """The hop that it broke, or at which a loop began. None for a fault within one agent's work."""
    after_hop: int | None
    """For such a fault, the last hop that the agent had taken up."""
    input_checked: bool
    """Of a wrong output: all that the agent was handed could be compared, and no fault was found in it."""
    summary: str
    span_id: str
    """The step of `agent` at which it happened."""
    time: int


def first_divergence(course: Course) -> Divergence | None:
    dossier = course.dossier
    leading = course.upstream(_ends(dossier))

    def order(finding: Finding) -> tuple[bool, int]:
        turn = dossier.turn(finding.span_id)
        return turn is not None and turn not in leading, course.onset(finding)

    if not (alarms := [each for each in dossier.report.findings if each.severity is not Severity.INFO]):
        return None
    earliest = min(map(order, alarms))
    found = [_divergence(course, each) for each in alarms if order(each) == earliest]
    # At one step, what the agent was given comes before what it made of it.
    return min(found, key=lambda each: each.side is not Side.WRONG_INPUT)


def _ends(dossier: Dossier) -> list[Turn]:
    run = dossier.run
    return [*map(answering, run.requests), *(turn for turn in run.turns if turn.effects)] if run else []


def _divergence(course: Course, finding: Finding) -> Divergence:
    dossier, hop = course.dossier, course.hop_of(finding)
    found, handoff = fault(dossier, finding, hop), dossier.handoff(hop) if hop else None
    agent, span_id, time = finding.agent, finding.span_id, course.onset(finding)
    if hop and found.end is End.SENDER:
        agent = hop.sender
        if handoff:
            span_id, time = handoff.sent_by.span_id, max(handoff.sent_by.start, handoff.anchors[0].start)
    elif hop and found.end is End.RECEIVER:
        agent, time = hop.receiver, course.arrival(hop)
        span_id = handoff.opened_by.span_id if handoff else span_id
    turn = dossier.turn(span_id)
    given = course.into(turn, time)
    is_checked = found.side is Side.WRONG_OUTPUT and _is_sound(dossier, turn, given, finding)
    summary = _summary(found, name(agent), is_checked=is_checked)
    if hop and hop.sender == agent != hop.receiver and found.side in (Side.WRONG_INPUT, Side.WRONG_OUTPUT):
        summary += f" So {name(hop.receiver)} got wrong input."
    hop = hop or (course.made_by(span_id) if finding.kind == FindingKind.LOOP else None)
    number, after = hop.hop if hop else None, given[-1].hop if given and not hop else None
    return Divergence(finding, found.side, agent, number, after, is_checked, summary, span_id, time)


def _is_sound(dossier: Dossier, turn: Turn | None, given: list[HandoffReport], but: Finding) -> bool:
    if not turn or turn.exchanges[0].gap or not has_content(turn.exchanges[0].inputs):
        return False
    others = (each for hop in given for each in dossier.findings_at(hop) if each is not but)
    return not any(hop.unknown for hop in given) and all(each.severity is Severity.INFO for each in others)


def _summary(found: Fault, agent: str, *, is_checked: bool) -> str:
    if found.side is Side.NEITHER:
        return f"The fault is in no one agent's input or output: {found.why}."
    if found.side is Side.UNKNOWN:
        return f"It shows at {agent}. Whether in its input or in its output is unknown."
    if found.side is Side.WRONG_INPUT:
        return f"{agent} got wrong input: {found.why}."
    if is_checked:
        return f"{agent} made wrong output from right input: {found.why}."
    return f"{agent} made wrong output: {found.why}. Whether its input was right is unknown."
