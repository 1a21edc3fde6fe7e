"""Tells on which side of which agent a finding lies: in what it got, or in what it made.

A finding's own `agent` is where the fault first shows, which for a bad brief is its innocent receiver. So the
side is told from the kind, and from which end of the hop holds the span at fault. Where that cannot be told,
the receiver got wrong input, which is true whoever is to blame.
"""

from enum import StrEnum
from typing import NamedTuple

from seamline.processor.detectors.broken_terms import Where
from seamline.processor.facts.holdings import Holdings
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.inquiry.needles import needle
from seamline.processor.report import Finding, HandoffReport
from seamline.processor.report import FindingKind as Kind
from seamline.processor.runs.model import Handoff, texts
from seamline.processor.settings import Content
from seamline.processor.steps import Message, Mode, Role, StepKind


class Side(StrEnum):
    WRONG_INPUT = "wrong_input"
    WRONG_OUTPUT = "wrong_output"
    NEITHER = "neither"
    """The fault is in the system around the agents."""
    UNKNOWN = "unknown"


class End(StrEnum):
    SENDER = "sender"
    RECEIVER = "receiver"


class Fault(NamedTuple):
    side: Side
    why: str
    end: End | None = None
    """Whose it is at the hop, if not that of the finding's own agent."""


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
    Kind.LOOP: "it set off rounds of work that brought nothing new",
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


def fault(dossier: Dossier, finding: Finding, hop: HandoffReport | None) -> Fault:
    kind = finding.kind
    if kind == Kind.STALE_CONTEXT:
        return _stale(dossier, finding, hop)
    if kind in IN_THE_MESSAGE and hop:
        return _in_message(dossier, finding, hop)
    if kind in IN_THE_MESSAGE:  # It was stopped, or found at fault, as it was sent.
        return Fault(Side.WRONG_OUTPUT, _MADE[kind])
    if kind in _AROUND and not (kind == Kind.HANDOFF_UNRECEIVED and _only_spoke(dossier, finding)):
        return Fault(Side.NEITHER, _AROUND[kind])
    if kind in _GIVEN:
        is_relayed = hop and kind == Kind.HIDDEN_INSTRUCTION
        return Fault(Side.WRONG_INPUT, _GIVEN[kind], End.SENDER if is_relayed else None)
    if kind in _MADE:
        step = dossier.step(finding.span_id)
        is_handover = hop and kind == Kind.MISSED_CHECKPOINT and not (step and step.kind is StepKind.TOOL)
        return Fault(Side.WRONG_OUTPUT, _MADE[kind], End.SENDER if is_handover else None)
    return Fault(Side.UNKNOWN, "")


def _in_message(dossier: Dossier, finding: Finding, hop: HandoffReport) -> Fault:
    kind, handoff = finding.kind, dossier.handoff(hop)
    places = {row.note for row in finding.evidence} & set(Where)
    if places == {Where.NEVER_HAD}:
        return Fault(Side.WRONG_INPUT, "it never had what the contract asks it to send", End.SENDER)
    if places and places <= {Where.LOST, Where.CHANGED}:
        return Fault(Side.WRONG_INPUT, "the message was damaged after it was sent", End.RECEIVER)
    is_readable = kind == Kind.CONTEXT_LOSS and dossier.content is Content.FULL
    if (
        _is_at_sender(finding, hop, handoff)
        or (places and places <= _AT_THE_SENDER)
        or (is_readable and handoff and _was_left_out(hop, handoff))
    ):
        return Fault(Side.WRONG_OUTPUT, _MADE[kind], End.SENDER)
    return Fault(Side.WRONG_INPUT, _GIVEN[kind], End.RECEIVER)


def _is_at_sender(finding: Finding, hop: HandoffReport, handoff: Handoff | None) -> bool:
    if handoff:
        return finding.span_id in (handoff.sent_by.span_id, handoff.anchors[0].span_id)
    return hop.had is not None and hop.had.span_id == finding.span_id


def _was_left_out(hop: HandoffReport, handoff: Handoff) -> bool:
    """The sender wrote a message that lacks it, as against one that lost it on the way."""
    lost = [fact for fact in hop.diff.dropped if fact.accused]
    if not lost or any(needle(fact.text, fact.field).among(handoff.payload) for fact in lost):
        return False
    if hop.mode is not Mode.TRANSFER or handoff.sending:
        return bool(handoff.payload)
    # A transfer is meant to carry the history, unless the sender's own words stand in for that.
    briefed = Holdings(texts(handoff.got, Role.USER, Role.ASSISTANT, Role.RESULT, Role.SYSTEM))
    return any(map(briefed.quotes, handoff.prose))


def _stale(dossier: Dossier, finding: Finding, hop: HandoffReport | None) -> Fault:
    """An agent is at fault only if it had the newer value, or the term of the old one, in view."""
    handoff = dossier.handoff(hop) if hop else None
    step, turn = dossier.step(finding.span_id), dossier.turn(finding.span_id)
    end = End.SENDER if hop and _is_at_sender(finding, hop, handoff) else None
    held: tuple[Message, ...] = ()
    if handoff and end:
        held = handoff.had
    elif step and turn and step.kind is not StepKind.DECLARATION:
        held = turn.exchanges[max(0, turn.exchanges_until(step.start) - 1)].inputs
    news = [row.value for row in finding.evidence if row.label in ("replaced by", "expired") and row.value]
    if news and dossier.content is not Content.FULL:
        return Fault(Side.WRONG_INPUT, _GIVEN[finding.kind], End.RECEIVER) if hop else Fault(Side.UNKNOWN, "")
    if any(needle(each).among(texts(held)) for each in news):
        return Fault(Side.WRONG_OUTPUT, _MADE[finding.kind], end)
    return Fault(Side.WRONG_INPUT, _GIVEN[finding.kind], end)


def _only_spoke(dossier: Dossier, finding: Finding) -> bool:
    step, turn = dossier.step(finding.span_id), dossier.turn(finding.span_id)
    is_promised = any(row.label == "contract" for row in finding.evidence)
    return bool(
        step and turn and step.kind is StepKind.MODEL and not is_promised and step not in turn.asked_at
    )
