"""A run and what the detectors said of it, turned into a report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256

from seamline.processor import limits
from seamline.processor.cost.bill import Bill, usage_of
from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.diff import boundary_diff, scope_diff
from seamline.processor.documents import document, spell
from seamline.processor.field_diff import field_diff
from seamline.processor.inquiry.suspects import ranked
from seamline.processor.memo import by_text
from seamline.processor.notices import gap_notice, notices
from seamline.processor.report import (
    Finding,
    FindingKind,
    HandoffReport,
    Notice,
    Place,
    Report,
    Severity,
    Snapshot,
    Suspect,
    Verdict,
)
from seamline.processor.runs.joining import Group
from seamline.processor.runs.model import Handoff, Request, Run, texts
from seamline.processor.steps import Message, Mode, Role, Step
from seamline.processor.uses import Uses
from seamline.processor.weighing import RUN_TOO_LARGE

_SHOWN_MESSAGES = 8
_SHOWN_LENGTH = 1000
_PAYLOAD_LENGTH = 8000
_REASON_FIELDS = ("reason", "rationale", "why", "handoff_reason")


def added_span_id(kind: str, *anchors: Step) -> str:
    return sha256(":".join([kind, *(step.span_id for step in anchors)]).encode()).hexdigest()[:16]


def report(
    case: Case,
    tenant: str,
    accusations: Sequence[Accusation],
    limit: Notice | None,
    *,
    running: bool,
    failed: bool,
) -> Report:
    """`limit` is one that the run passes."""
    run = case.run
    accusations = sorted(accusations, key=lambda each: (each.step.start, each.step.span_id, each.kind))
    bill = Bill(run, case.settings, read_content=limit is None)
    accusations = [bill.with_waste(each) for each in accusations]
    cost = bill.cost() if case.settings.report_cost else None
    total = cost.total if cost else usage_of(run)
    by_handoff: dict[Handoff | None, list[Accusation]] = {}
    for each in accusations:
        by_handoff.setdefault(each.handoff, []).append(each)
    hops = (
        [(request, handoff) for request in run.requests for handoff in request.handoffs]
        if not running and not (limit and limit.kind == RUN_TOO_LARGE)
        else []
    )
    handoffs = {
        handoff: _handoff(case, request, handoff, hop, by_handoff.get(handoff, []), limit)
        for hop, (request, handoff) in enumerate(hops, 1)
    }
    findings = {(found := _finding(run, each, handoffs)).id: found for each in accusations}
    return Report(
        run.id,
        tenant,
        run.trace_ids,
        min(step.start for step in run.tree.steps),
        max(step.end for step in run.tree.steps),
        tuple(dict.fromkeys(turn.agent for turn in run.turns)),
        total.model_calls,
        total.tokens,
        tuple(handoffs.values()),
        tuple(findings.values()),
        tuple(dict.fromkeys(_suspects(case, accusations, failed=failed))),
        (limit, *notices(run)) if limit else notices(run),
        run.user,
        running,
        checked=limit is None,
        cost=cost,
        forked_from=run.forked_from,
    )


def unread_report(group: Group, tenant: str, notice: Notice) -> Report:
    """For a run that was too large to load."""
    steps = [step for piece in group.pieces for step in piece.steps]
    trace_ids = tuple(dict.fromkeys(step.trace_id for step in steps))
    start, end = min(step.start for step in steps), max(step.end for step in steps)
    return Report(
        group.id, tenant, trace_ids, start, end, (), 0, 0, (), (), (), (notice,), group.user, checked=False
    )


def _handoff(
    case: Case,
    request: Request,
    handoff: Handoff,
    hop: int,
    accusations: list[Accusation],
    limit: Notice | None,
) -> HandoffReport:
    unknown = gap_notice(handoff) or limit
    most = min(limits.DIFF_FACTS, limits.RUN_DIFF_FACTS // len(case.run.handoffs))
    uses = Uses(request, handoff)
    if unknown:
        diff = scope_diff(handoff)
    elif handoff.fields:
        diff = field_diff(handoff, handoff.fields, case.lineage, accusations, most, uses)
    else:
        diff = boundary_diff(handoff, request, case.lineage, accusations, most, uses)
    if any(each.severity is not Severity.INFO for each in accusations):
        verdict = Verdict.BROKEN
    elif unknown:
        verdict = Verdict.UNKNOWN
    else:
        verdict = Verdict.CHANGED if diff.dropped or diff.changed else Verdict.INTACT
    receiver = handoff.receiver
    is_return = handoff.mode is Mode.RETURN
    payload = "\n".join(handoff.payload)
    inferred = HandoffReport(
        added_span_id(f"handoff.{handoff.mode}", *handoff.anchors),
        hop,
        handoff.sender.agent,
        receiver.agent,
        handoff.mode,
        verdict,
        "" if is_return else _reason(handoff),
        _clip(payload, _PAYLOAD_LENGTH),
        _instructions("\n".join(texts(handoff.got, Role.SYSTEM))),
        handoff.opened_by.tools_offered or receiver.step.tools_offered,
        receiver.stores,
        _snapshot(handoff.sent_by, handoff.had),
        _snapshot(
            handoff.opened_by, tuple(message for message in handoff.got if message.role is not Role.SYSTEM)
        ),
        diff,
        unknown,
        handoff.sent_by.from_logs or handoff.opened_by.from_logs,
        _as_sampled(case.run, _place(case.run, handoff), handoff.opened_by),
        sha256(payload.encode(errors="replace")).hexdigest() if payload else "",
        sent_at=handoff.anchors[0].end,
        received_at=max(handoff.anchors[0].end, handoff.anchors[1].start),
        used_at=uses.first,
    )
    return _as_declared(inferred, handoff)


def _as_declared(shown: HandoffReport, handoff: Handoff) -> HandoffReport:
    sending, arrival = handoff.sending, handoff.arrival
    if arrival and (got := _snapshot(arrival.step, arrival.step.inputs)):
        shown = replace(shown, got=got)
    if not sending:
        return replace(shown, message_id=arrival.id) if arrival else shown
    tools, permissions, stores, variables = sending.grant
    return replace(
        shown,
        reason=quote(sending.reason) or shown.reason,
        payload=_clip(sending.payload, _PAYLOAD_LENGTH) or shown.payload,
        instructions=_instructions(sending.instructions) or shown.instructions,
        tools=shown.tools if tools is None else tools,
        memory_stores=shown.memory_stores if stores is None else stores,
        had=_snapshot(sending.step, sending.step.inputs + sending.step.outputs) or shown.had,
        input_digest=sending.digest or shown.input_digest,
        message_id=sending.id,
        commitment=sending.commitment,
        permissions=permissions or (),
        environment_variables=variables or (),
    )


def _clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


@by_text
def _instructions(text: str) -> str:
    """One copy for all the handoffs to an agent."""
    return _clip(text, _PAYLOAD_LENGTH)


@by_text
def _shown(text: str) -> str:
    return _clip(text, _SHOWN_LENGTH)


def _reason(handoff: Handoff) -> str:
    arguments = document(handoff.action.arguments) if handoff.action else None
    fields = arguments if isinstance(arguments, dict) else {}
    return next((quote(spell(fields[name])) for name in _REASON_FIELDS if fields.get(name)), "")


def _snapshot(step: Step, messages: tuple[Message, ...]) -> Snapshot | None:
    held = [message for message in messages if message.text]
    if not held:
        return None
    digest = sha256("\n".join([message.text for message in held]).encode(errors="replace")).hexdigest()
    shown = tuple((message.role.value, _shown(message.text)) for message in held[-_SHOWN_MESSAGES:])
    return Snapshot(step.span_id, digest, sum(len(message.text) for message in held), shown)


def _place(run: Run, handoff: Handoff) -> Place:
    """Beside the two agents, or inside the call that joins them, and timed so that a tree reads in order."""
    sender, receiver = handoff.sender, handoff.receiver
    if sending := handoff.sending:
        sent = sending.step
        taken = handoff.arrival.step.start if handoff.arrival else handoff.opened_by.start
        return Place(sent.trace_id, sent.span_id, sent.start, max(sent.start, taken), sent.source)
    if sender.caller is receiver:
        parent = sender.via or receiver.step
        return Place(
            parent.trace_id,
            parent.span_id,
            sender.step.end,
            max(sender.step.end, (sender.via or sender.step).end),
            parent.source,
        )
    end = min(receiver.step.start, receiver.start)
    if receiver.caller is sender:
        parent = receiver.via or sender.step
        start = parent.start if receiver.via else handoff.sent_by.end
        return Place(parent.trace_id, parent.span_id, min(start, end), end, parent.source)
    above = run.tree.common_ancestor(sender.step, receiver.step)
    if above is None and sender.step.trace_id != receiver.step.trace_id:
        # Each agent has a trace of its own, so the handoff opens the receiver's.
        above = run.tree.parent[receiver.step] or receiver.step
        return Place(above.trace_id, above.span_id, end, end, receiver.step.source)
    parent_id = above.span_id if above else receiver.step.parent_id or receiver.step.span_id
    return Place(
        receiver.step.trace_id,
        parent_id,
        min(sender.step.end, max(sender.end, end - 1000), end),
        end,
        receiver.step.source,
    )


def _as_sampled(run: Run, place: Place, nearby: Step) -> Place:
    """An added span shares the fate of its parent or, where that never came, of a span beside it."""
    parent = run.tree.by_id.get((place.trace_id, place.parent_span_id), nearby)
    if parent in run.tree.unsampled or parent.trace_state:
        return replace(place, sampled=parent not in run.tree.unsampled, trace_state=parent.trace_state)
    return place


def _finding(run: Run, accusation: Accusation, handoffs: dict[Handoff, HandoffReport]) -> Finding:
    step = accusation.step
    hop = handoffs.get(accusation.handoff) if accusation.handoff else None
    if hop:
        place = replace(hop.place, parent_span_id=hop.id)
    else:
        place = _as_sampled(run, Place(step.trace_id, step.span_id, step.end, step.end, step.source), step)
    # Two briefs can come from one model call, so a fault at a hop is anchored by both of its ends.
    anchors = accusation.handoff.anchors if accusation.handoff else (step,)
    return Finding(
        added_span_id(f"finding.{accusation.kind}", *anchors),
        str(accusation.kind),
        accusation.severity,
        accusation.agent,
        accusation.between,
        hop.id if hop else None,
        step.span_id,
        accusation.message,
        accusation.evidence,
        accusation.consequence,
        accusation.fix,
        accusation.fingerprint,
        step.from_logs or bool(hop and hop.restricted),
        place,
    )


def _suspects(case: Case, accusations: Sequence[Accusation], *, failed: bool) -> Iterator[Suspect]:
    """The authors of the findings, earliest first. If the run is known to have failed, others too."""
    run = case.run
    authors = {step: turn.agent for turn in run.turns for step in turn.exchanges + turn.tool_steps}
    alarms = [each for each in accusations if each.severity is not Severity.INFO]
    for each in alarms:
        yield Suspect(authors.get(each.step, each.agent), each.step.span_id, each.message)
    if failed:
        named = {each.step.span_id for each in alarms}
        has_leak = any(each.kind == FindingKind.CONTAMINATION for each in accusations)
        others = ranked(run, case.lineage, quotes=not has_leak)
        yield from (each for each in others if each.span_id not in named)
