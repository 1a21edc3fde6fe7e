"""Finds where a run first went wrong, and on which side of an agent: in what it got, or in what it made.

How this works: it walks back from each end of the run, which is an answer or a side effect, to the turns that
led there, and takes the earliest alarm among them. A finding's own `agent` is where the fault first shows,
which for a bad brief is its innocent receiver. So the side is told from the kind, and from which end of the
hop holds the span at fault. An agent's input is called right only if each hop into it could be compared.
"""

from dataclasses import dataclass
from enum import StrEnum

from seamline.processor.detectors.broken_terms import Where
from seamline.processor.diagnostic import name
from seamline.processor.dialects.gaps import has_content
from seamline.processor.facts.holdings import Holdings
from seamline.processor.inquiry.course import Course
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.inquiry.needles import needle
from seamline.processor.report import Finding, HandoffReport, Severity
from seamline.processor.report import FindingKind as Kind
from seamline.processor.runs.model import Turn, texts
from seamline.processor.settings import Content
from seamline.processor.steps import Mode, Role, StepKind


class Side(StrEnum):
    WRONG_INPUT = "wrong_input"
    WRONG_OUTPUT = "wrong_output"
    NEITHER = "neither"
    """The fault is in the system around the agents."""
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Divergence:
    finding: Finding
    side: Side
    agent: str
    """Who got the wrong input, or made the wrong output."""
    hop: int | None
    """The hop that it broke. None for a fault within one agent's work."""
    after_hop: int | None
    """For such a fault, the last hop that the agent had taken up."""
    input_checked: bool
    """Of a wrong output: all that the agent was handed could be compared, and no fault was found in it."""
    summary: str
    span_id: str
    """The step of `agent` at which it happened."""
    time: int


# In the message at a hop, so that either end can be at fault.
IN_THE_MESSAGE = frozenset(
    {
        Kind.CONTEXT_LOSS,
        Kind.VALUE_CHANGED,
        Kind.TRUNCATION,
        Kind.GOAL_DRIFT,
        Kind.STALE_CONTEXT,
        Kind.CONTRACT_VIOLATION,
    }
)
_GIVEN: dict[str, str] = {
    Kind.CONTAMINATION: "it was given data from another person's run",
    Kind.MISDELIVERY: "the message was not meant for it",
    Kind.MISSING_PERMISSION: "its task needs access that it was not given",
    Kind.DEFINITION_CONFLICT: "its version of one thing is not another agent's",
    Kind.HIDDEN_INSTRUCTION: "text that it read held an order, and it obeyed",
    Kind.STALE_CONTEXT: "what it worked from was out of date",
    Kind.CONTEXT_LOSS: "the handoff did not carry all that it needed",
    Kind.VALUE_CHANGED: "the message was altered after it was sent",
    Kind.TRUNCATION: "the message was cut on its way",
    Kind.GOAL_DRIFT: "the goal was replaced on its way",
    Kind.CONTRACT_VIOLATION: "what reached it breaks the contract",
}
_MADE: dict[str, str] = {
    Kind.FALSE_SUCCESS: "it called work done that was not",
    Kind.UNSUPPORTED_CLAIM: "it stated what nothing had given it",
    Kind.IGNORED_CONTEXT: "it acted against what it was given",
    Kind.UNRECORDED_WORK: "its account leaves out what it did",
    Kind.EXCESS_PRIVILEGE: "it went beyond what it was granted",
    Kind.MISSED_CHECKPOINT: "it went on without approval",
    Kind.RETRY_SPIRAL: "it kept trying what kept failing",
    Kind.LOOP: "it repeated work that brought nothing new",
    Kind.QUALITY_DROP: "its work scored too low",
    Kind.HANDOFF_UNRECEIVED: "it spoke of a handoff, and made none",
    Kind.STALE_CONTEXT: "it used a value that was out of date",
    Kind.CONTEXT_LOSS: "it left something out of its message",
    Kind.VALUE_CHANGED: "it wrote something other than what it had",
    Kind.TRUNCATION: "its message was unfinished",
    Kind.GOAL_DRIFT: "it handed on another task than the one asked for",
    Kind.CONTRACT_VIOLATION: "what it sent breaks the contract",
}
_AROUND: dict[str, str] = {
    Kind.HANDOFF_UNRECEIVED: "work that was due was not taken up",
    Kind.DEADLOCK: "agents waited on each other",
    Kind.WRITE_RACE: "two agents wrote the same state at once",
    Kind.RATE_LIMIT: "a shared limit ran out",
    Kind.BUDGET_EXCEEDED: "the run passed a limit",
}
_AT_THE_SENDER = {Where.AS_SENT, Where.NEVER_SENT, Where.NEVER_HAD}


def alarms(dossier: Dossier) -> list[Finding]:
    return [each for each in dossier.report.findings if each.severity is not Severity.INFO]


def first_divergence(course: Course) -> Divergence | None:
    dossier = course.dossier
    found = alarms(dossier)
    leading = course.upstream(_ends(dossier))

    def order(finding: Finding) -> tuple[bool, int, bool]:
        turn = dossier.turn(finding.span_id)
        # At one step, what the agent was given comes before what it made of it.
        is_made = finding.kind not in _GIVEN or _side(course, finding) is not Side.WRONG_INPUT
        return turn is not None and turn not in leading, course.onset(finding), is_made

    return _divergence(course, min(found, key=order)) if found else None


def _ends(dossier: Dossier) -> list[Turn]:
    if not (run := dossier.run):
        return []
    answering = [max(request.turns, key=lambda turn: turn.end) for request in run.requests]
    return [*answering, *(turn for turn in run.turns if turn.effects)]


def _side(course: Course, finding: Finding) -> Side:
    kind, hop = finding.kind, course.hop_of(finding)
    if kind in IN_THE_MESSAGE and hop:
        return Side.WRONG_OUTPUT if _is_senders(course.dossier, finding, hop) else Side.WRONG_INPUT
    if kind == Kind.STALE_CONTEXT:
        step = course.dossier.step(finding.span_id)
        is_memory = not step or step.kind is StepKind.DECLARATION
        return Side.WRONG_INPUT if is_memory else Side.WRONG_OUTPUT
    if kind in IN_THE_MESSAGE:  # It was stopped, or found at fault, as it was sent.
        return Side.WRONG_OUTPUT
    if kind == Kind.HANDOFF_UNRECEIVED and _only_spoke(course.dossier, finding):
        return Side.WRONG_OUTPUT
    if kind in _AROUND:
        return Side.NEITHER
    return Side.WRONG_INPUT if kind in _GIVEN else Side.WRONG_OUTPUT if kind in _MADE else Side.UNKNOWN


def _only_spoke(dossier: Dossier, finding: Finding) -> bool:
    step, turn = dossier.step(finding.span_id), dossier.turn(finding.span_id)
    is_promised = any(row.label == "contract" for row in finding.evidence)
    return bool(
        step and turn and step.kind is StepKind.MODEL and not is_promised and step not in turn.asked_at
    )


def _is_senders(dossier: Dossier, finding: Finding, hop: HandoffReport) -> bool:
    """Whether the message was already wrong as its sender wrote it."""
    handoff = dossier.handoff(hop)
    if handoff and finding.span_id in (handoff.sent_by.span_id, handoff.anchors[0].span_id):
        return True
    if not handoff:
        return hop.had is not None and hop.had.span_id == finding.span_id
    if finding.kind == Kind.CONTRACT_VIOLATION:
        places = _places(finding)
        return bool(places - {Where.NEVER_HAD}) and places <= _AT_THE_SENDER
    if finding.kind != Kind.CONTEXT_LOSS or dossier.content is not Content.FULL:
        return False
    lost = [fact for fact in hop.diff.dropped if fact.accused]
    if not lost or any(needle(fact.text, fact.field).among(handoff.payload) for fact in lost):
        return False
    # A transfer is meant to carry the history, unless the sender's own words stand in for that.
    briefed = Holdings(texts(handoff.got, Role.USER, Role.ASSISTANT, Role.RESULT, Role.SYSTEM))
    is_briefed = any(map(briefed.quotes, handoff.prose))
    return is_briefed if hop.mode is Mode.TRANSFER and not handoff.sending else bool(handoff.payload)


def _places(finding: Finding) -> set[str]:
    """Where a contract's terms were broken."""
    return {row.note for row in finding.evidence} & set(Where)


def _divergence(course: Course, finding: Finding) -> Divergence:
    dossier, hop, side = course.dossier, course.hop_of(finding), _side(course, finding)
    handoff = dossier.handoff(hop) if hop else None
    agent, span_id, time = finding.agent, finding.span_id, course.onset(finding)
    # These are laid at the door of the receiver, in whose work they first show.
    is_sent = side is Side.WRONG_OUTPUT and finding.kind in (*IN_THE_MESSAGE, Kind.MISSED_CHECKPOINT)
    never_had = side is Side.WRONG_INPUT and _places(finding) == {Where.NEVER_HAD}
    if hop and (is_sent or never_had) and (agent == hop.receiver or finding.kind in IN_THE_MESSAGE):
        agent = hop.sender
        if handoff:
            span_id, time = handoff.sent_by.span_id, max(handoff.sent_by.start, handoff.anchors[0].start)
    elif hop and side is Side.WRONG_INPUT and finding.kind in IN_THE_MESSAGE:
        agent, time = hop.receiver, course.arrival(hop)
        span_id = handoff.opened_by.span_id if handoff else span_id
    elif side is Side.WRONG_INPUT and finding.kind == Kind.HIDDEN_INSTRUCTION and hop:
        agent = hop.sender
    turn = dossier.turn(span_id)
    given = course.into(turn, time)
    is_seen = turn is not None and has_content(turn.exchanges[0].inputs) and not turn.exchanges[0].gap
    is_checked = side is Side.WRONG_OUTPUT and is_seen and not any(each.unknown for each in given)
    is_checked = is_checked and not any(_is_broken(dossier, each, finding) for each in given)
    passed_to = hop.receiver if hop and hop.sender == agent != hop.receiver else ""
    return Divergence(
        finding,
        side,
        agent,
        hop.hop if hop else None,
        given[-1].hop if given and not hop else None,
        is_checked,
        _summary(finding, side, name(agent), name(passed_to), is_checked=is_checked),
        span_id,
        time,
    )


def _is_broken(dossier: Dossier, hop: HandoffReport, but: Finding) -> bool:
    return any(each is not but and each.severity is not Severity.INFO for each in dossier.findings_at(hop))


def _summary(finding: Finding, side: Side, agent: str, passed_to: str, *, is_checked: bool) -> str:
    kind = finding.kind
    if side is Side.NEITHER:
        return f"The fault is in no one agent's input or output: {_AROUND[kind]}."
    if side is Side.UNKNOWN:
        return f"It shows at {agent}. Whether in its input or its output is unknown for this kind of finding."
    if side is Side.WRONG_INPUT and _places(finding) == {Where.NEVER_HAD}:
        said = f"{agent} got wrong input: it never had what the contract asks it to send."
    elif side is Side.WRONG_INPUT:
        said = f"{agent} got wrong input: {_GIVEN[kind]}."
    elif is_checked:
        said = f"{agent} made wrong output from right input: {_MADE[kind]}."
    else:
        said = f"{agent} made wrong output: {_MADE[kind]}. Whether its input was right is unknown."
    return f"{said} So {passed_to} got wrong input." if passed_to else said
