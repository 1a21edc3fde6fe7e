"""Builds reports by hand, for the tests of how they are shown. The defaults are the manual's example."""

from dataclasses import replace
from typing import Any

from seamline.processor.report import (
    Change,
    Diff,
    Evidence,
    Fact,
    Finding,
    HandoffReport,
    Notice,
    Place,
    Report,
    Severity,
    Snapshot,
    Verdict,
)
from seamline.processor.steps import Mode, Source

TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736"
PARENT_ID = "b7ad6b7169203331"
HAD_ID = "00f067aa0ba902b7"
GOT_ID = "53995c3f42cd8ad8"
HANDOFF_ID = "a2fc864bd06ec8f1"
FINDING_ID = "0ed4c69369d4ee4b"
PLACE = Place(TRACE_ID, PARENT_ID, start=1_000, end=2_000, source=Source())
NOT_CAPTURED = Notice("content_not_captured", "The spans hold no messages.", "turn content capture on.")


def fact(text: str, origin: str = "the user", field: str = "", *, accused: bool = False) -> Fact:
    return Fact("id", text, field, origin, accused)


def handoff(**changes: Any) -> HandoffReport:
    brief = "Refund $125.00 for order A-1042."
    total = Fact("number", "$1,250.00", "total", "tool lookup_order", accused=True)
    example = HandoffReport(
        id=HANDOFF_ID,
        hop=1,
        sender="triage",
        receiver="refunds",
        mode=Mode.DELEGATE,
        verdict=Verdict.BROKEN,
        reason="",
        payload=brief,
        instructions="You issue refunds.",
        tools=("issue_refund",),
        memory_stores=(),
        had=Snapshot(HAD_ID, "9f2c41d07be3a586", 82, (("result", '{"total": "$1,250.00"}'),)),
        got=Snapshot(GOT_ID, "71aa03c95d6e48f2", 32, (("user", brief),)),
        diff=Diff(
            kept=(replace(fact("A-1042"), used_in="tool issue_refund"),),
            changed=(Change(total, Fact("number", "$125.00", "", "agent triage", accused=True)),),
        ),
        unknown=None,
        restricted=False,
        place=PLACE,
    )
    return replace(example, **changes)


def unknown_handoff(**changes: Any) -> HandoffReport:
    unseen = {"payload": "", "instructions": "", "had": None, "got": None, "diff": Diff()}
    return handoff(verdict=Verdict.UNKNOWN, unknown=NOT_CAPTURED, **unseen | changes)


def finding(**changes: Any) -> Finding:
    example = Finding(
        id=FINDING_ID,
        kind="value_changed",
        severity=Severity.ERROR,
        agent="refunds",
        edge=("triage", "refunds"),
        handoff_id=HANDOFF_ID,
        span_id=GOT_ID,
        message="The total changed in the handoff.",
        evidence=(
            Evidence("sender had", "$1,250.00", "from tool lookup_order"),
            Evidence("receiver got", "$125.00", "first written by triage"),
        ),
        consequence="It then reached tool issue_refund.",
        fix="pass the amount as a field.",
        fingerprint="c41e9a07d2b8",
        restricted=False,
        place=replace(PLACE, parent_span_id=HANDOFF_ID),
    )
    return replace(example, **changes)


def report(*parts: HandoffReport | Finding | Notice, **changes: Any) -> Report:
    example = Report(
        id="ticket-8841",
        tenant="",
        trace_ids=(TRACE_ID,),
        start=0,
        end=9_000,
        agents=("triage", "refunds"),
        model_calls=4,
        total_tokens=1200,
        handoffs=tuple(part for part in parts if isinstance(part, HandoffReport)),
        findings=tuple(part for part in parts if isinstance(part, Finding)),
        suspects=(),
        notices=tuple(part for part in parts if isinstance(part, Notice)),
    )
    return replace(example, **changes)
